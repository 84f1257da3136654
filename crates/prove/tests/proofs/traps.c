#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

void keep(int *), poke(void);
int shared;
static int hidden = 1;
volatile int port;
extern const int limit;
enum colour { RED, GREEN };

int aliases(int *p, int *q, char *bytes) {
    *p = 20; *q = 50;
    if (*p == 50)
        return 1; // live
    shared = 1; *p = 2;
    if (shared == 2)
        return 2; // live
    *p = 0; bytes[1] = 1;
    if (*p == 256)
        return 3; // live
    if (p == q)
        return 4; // live
    return 0;
}

int escapes(int **out, int *const *in, int n) {
    int a = 0, b = 0, c = 0, *last = &shared;
    keep(&a);
    a = 1; poke();
    if (a == 2)
        return 1; // live
    *out = &b; **in = 3;
    if (b == 3)
        return 2; // live
    while (n-- > 0) {
        c = 1; *last = 2;
        if (c == 2)
            return 3; // live
        last = &c;
    }
    return 0;
}

int anything(enum colour colour) {
    static int calls;
    if (port == 1 && port == 2)
        return 1; // live
    if (hidden != 1 && limit == 7 && calls == 9)
        return 2; // live
    if (colour > GREEN)
        return 3; // live
    return 0;
}

int undefined(int a, unsigned n, int *p, unsigned i) {
    static const int table[2] = {1, 2};
    int unset;
    if (a + 100 < a)
        return 1; // live
    if (a > 0 && a * 2 == 1)
        return 2; // live
    if ((1u << n) == 3)
        return 3; // live
    if (table[i] == 9)
        return 4; // live
    *p = 1;
    if (!p)
        return 5; // live
    if (p + 4 < p)
        return 6; // live
    if (unset == 5)
        return 7; // live
    return 0;
}

int wraps(uint8_t a, unsigned b) {
    uint8_t next = a + 1;
    if (next < a && b + 1 < b)
        return 1; // live
    return 0;
}

int floats(double x, long double y) {
    if (!(x < 1.0) && !(x >= 1.0))
        return 1; // live
    if (y > 1.0 && y < 1.0000000000000002)
        return 2; // live
    errno = 0;
    x = sqrt(x);
    if (errno)
        return 3; // live
    return 0;
}

int late(int n, int *cell) {
    int a = 0, b = 0, history[2] = {0, 0};
    *cell = 0;
    for (int i = 0; i < n; i++) {
        if (b == 5000 && history[1] == 1 && *cell == 1)
            return 1; // live
        b = a++;
        history[1] = history[0];
        history[0] = i > 900;
        if (history[1]) *cell = 1;
    }
    return 0;
}

int tangled(int n) {
    int x = 0;
    if (n & 1) goto second;
first:
    x += 2;
    if (x == 1001)
        return 1; // live
second:
    x += 1;
    if (x < n) goto first;
    if (x == 2998)
        return 2; // live
    return 0;
}

jmp_buf place;

int twice(void) {
    shared = 0;
    if (setjmp(place), shared == 1)
        return 1; // live
    shared = 1;
    longjmp(place, 1);
}

static int next(void) { return ++shared; }
static int minus(int a, int b) { return a - b; }

int unsequenced(void) {
    shared = 0;
    int difference = minus(next(), next());
    if (difference == 1)
        return 1; // live
    if (difference == -1)
        return 2; // live
    return 0;
}

int recursive(int n) {
    shared = n;
    if (n > 0) recursive(n - 1);
    if (shared != n)
        return 1; // live
    return 0;
}

int indirect(void (*callback)(void)) {
    hidden = 1; callback();
    if (hidden == 2)
        return 1; // live
    return 0;
}

int puns(float f, unsigned n, const char *text) {
    union { float f; uint32_t u; uint8_t b[4]; } u = {.u = 0};
    char buffer[4] = "";
    u.f = f;
    if (u.b[3] == 0x3f)
        return 1; // live
    u.u = 0; u.b[n & 3] = 1;
    if (u.u == 0x10000)
        return 2; // live
    memcpy(buffer, text, n);
    if (buffer[2] == 'x')
        return 3; // live
    return 0;
}

int assembly(void) {
    int x = 0;
    __asm__("inc %0" : "+r"(x));
    if (x == 1)
        return 1; // live
    return 0;
}

struct queue { atomic_int head; int tail; };

int atomics(struct queue *queue) {
    if (queue->head == 1 && queue->head == 2)
        return 1; // live
    if (atomic_load(&queue->head) != atomic_load(&queue->head))
        return 2; // live
    int *tail = &queue->tail, expected = *tail;
    if (!__sync_bool_compare_and_swap(tail, expected, 1))
        return 3; // live
    if (__atomic_load_n(tail, __ATOMIC_SEQ_CST) != __atomic_load_n(tail, __ATOMIC_SEQ_CST))
        return 4; // live
    return 0;
}

__attribute__((weak)) int board_revision(void) { return 1; }
__attribute__((weak)) const int board_pins = 8;
__attribute__((weak)) void optional(void);
extern int other_name __attribute__((alias("shared")));

int linked(void) {
    if (board_revision() == 2)
        return 1; // live
    if (board_pins == 16)
        return 2; // live
    if (!optional)
        return 3; // live
    shared = 1; other_name = 2;
    if (shared == 2)
        return 4; // live
    return 0;
}

static void reset(int **cell) { **cell = 0; }
static volatile struct { int ready; } device;

int implicit(void) {
    shared = 1;
    { __attribute__((cleanup(reset))) int *cell = &shared; }
    if (shared == 0)
        return 1; // live
    __typeof__(device) first = device, second = device;
    if (first.ready != second.ready)
        return 2; // live
    return 0;
}
