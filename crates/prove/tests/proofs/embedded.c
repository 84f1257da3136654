/* Idioms of firmware in which code looks dead and is not. */
#include <stdatomic.h>
#include <stdint.h>

struct stamp { unsigned high, low; };
extern volatile struct stamp now;

int torn_read(void) {
    struct stamp first = now, second = now;
    if (first.low != second.low)
        return 1; // live
    return 0;
}

static int next(int *n) { return (*n)++; }
static int less(int a, int b) { return a - b; }

int orders_differ(void) {
    int n = 0;
    int by_arguments = less(next(&n), next(&n)), by_operands = next(&n) - next(&n);
    if (by_arguments != by_operands)
        return 1; // live
    return 0;
}

struct timer { uint64_t ticks : 40; };

int wraps_in_gcc(const struct timer *timer) {
    if (timer->ticks + 1 == 0)
        return 1; // live
    return 0;
}

#define ASM __asm__ volatile
#define NOP ASM("nop")

int asm_by_macro(void) {
    int flags = 0;
    ASM("movl $1, %0" : "=r"(flags));
    if (flags)
        return 1; // live
    return 0;
}

int nop_by_macro(unsigned char a) {
    NOP;
    if (a > 300)
        return 1; // dead
    return 0;
}

typedef void (*entry)(void) __attribute__((noreturn));
entry find_entry(int slot);

int boot(int slot) {
    if (!find_entry(slot))
        return 1; // live
    return 0;
}

#define SKIP_FIRST 1

int jumps_in(unsigned char n, int a) {
    if (SKIP_FIRST)
        goto inside;
    while (n > 0) {
        a++; // live
    inside:
        n /= 2;
    }
    if (a)
        return 1; // live
    return 0;
}

static const int decade = __DATE__[9] - '0';

int dated(unsigned char digit) {
    const char month = __DATE__[0];
    if (month == 'J')
        return 1; // live
    if (digit > 4 && digit < 7 && digit > decade)
        return 2; // live
    return 0;
}

#pragma weak hook
int hook(void) { return 0; }
#pragma weak setting
const int setting = 0;

void default_handler(void) {}
void timer_handler(void) __attribute__((weak, alias("default_handler")));

int overridden(void) {
    if (hook())
        return 1; // live
    if (setting)
        return 2; // live
    if (timer_handler != default_handler)
        return 3; // live
    return 0;
}

typedef float lanes __attribute__((vector_size(16)));
static lanes low, high, chosen;

static lanes choose(int n, unsigned char k) {
    if (n > 1000)
        return high; // live
    return low;
}

void use_lanes(int n) { chosen = choose(n, 1); }

void reset(void);
struct vector { uintptr_t entry; };
static const struct vector thumb = { (uintptr_t)reset + 1 };
static const struct vector *const vectors[] = { &thumb };

int has_entry(void) {
    if (vectors[0]->entry)
        return 1; // live
    return 0;
}

int done, data;
atomic_int ready;

int waits(void) {
    done = 0;
    while (!done)
        __asm__ volatile("" ::: "memory");
    return 1; // live
}

int consumes(void) {
    data = 0;
    while (!atomic_load(&ready)) {}
    if (data)
        return 1; // live
    data = 0;
    while (!ready) {}
    if (data)
        return 2; // live
    return 0;
}

static int mode(int level) {
    if (level > 5)
        return 1; // live
    return 0;
}

__attribute__((constructor)) static void start(void) { mode(9); }
int stop(void) { return mode(0); }
