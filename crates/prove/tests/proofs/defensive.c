#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct link { int state; uint8_t flags; unsigned mode : 2; struct link *next; int count; };
void notify(int);
_Noreturn void panic(void);

int mask(uint8_t control) {
    unsigned mode = control & 3;
    if (mode > 3)
        return 1; // dead: mode lies in [0, 3], so mode > 3 is never true, line 11
    return 0;
}

int implied(unsigned pressure, int on) {
    if (on && pressure > 1600) {
        if (pressure > 1200)
            return 1;
        return 2; // dead: pressure > 1200 follows from pressure > 1600, line 17
    }
    return 0;
}

int stops(int x) {
    if (x < 0) {
        panic();
        return 1; // dead: panic does not return, line 27
    }
    if (x > 9)
        exit(1);
    if (x < 0 || x > 9)
        return 2; // dead
    return 0;
}

int repeated(struct link *link) {
    if (!link || link->next->state != 2)
        return 0;
    link->count++;
    if (!link)
        return 1; // dead
    if (link->flags & 1) {
        link->count = 0;
        if (!(link->flags & 1))
            return 2; // dead
    }
    if (link->mode > 3)
        return 3; // dead
    return 4;
}

static int clamp(int v) { return v < 0 ? 0 : v > 100 ? 100 : v; }
static void fill(int *out, int v) { *out = clamp(v); }

int clamped(int v) {
    int out;
    fill(&out, v);
    if (out < 0 || out > 100)
        return 1; // dead
    return 0;
}

int selects(unsigned v) {
    switch (v & 3) {
    case 0: return 1;
    case 1: case 2: return 2;
    case 3: return 3;
    default:
        return 4; // dead
    }
}

int counts(const uint8_t *bytes, int n) {
    int i, state = 0, level = 0, limit = 7;
    for (i = 0; i < n; i++) {
        if (i < 0)
            return 1; // dead
        if (state == 0 && bytes[i]) state = 1;
        else if (state == 1) state = 2;
        else state = 0;
        if (level < 10) level++;
        notify(i);
    }
    if (i < n || state > 2 || level > 10 || limit != 7)
        return 2; // dead
    return 0;
}

int unrolled(const uint8_t *bytes) {
    int low = 0, high = 0;
    for (int i = 0; i < 6; i++)
        if (bytes[i] < 128) low++; else high++;
    if (low + high != 6)
        return 1; // dead
    return 0;
}

int long_loop(void) {
    int i = 0;
    while (i < 100000) i++;
    if (i != 100000)
        return 1; // dead
    return 0;
}

int other_field(struct link *link, int n) {
    if (link->state != 1)
        return 0;
    while (n-- > 0) link->count++;
    if (link->state != 1)
        return 1; // dead
    return 2;
}

static const uint8_t steps[4] = {1, 2, 4, 8};

int table(unsigned i) {
    notify(0);
    if (i < 4 && steps[i] == 3)
        return 1; // dead
    return 0;
}

int private_local(int *p) {
    int buffer[2] = {1, 2};
    struct link copy, zero;
    memset(&zero, 0, sizeof zero);
    copy = zero;
    *p = 5;
    notify(1);
    if (buffer[1] != 2 || copy.next || copy.mode)
        return 1; // dead
    return 0;
}

int mean(int16_t a, int16_t b) {
    if (a <= b && (a + b) / 2 > b)
        return 1; // dead: (a + b) / 2 > b contradicts a <= b, line 138
    return 0;
}

int floats(float x, _Bool flag) {
    if (x > 2.0f && x < 1.0)
        return 1; // dead
    if (flag + 0 > 1)
        return 2; // dead
    return 0;
}
