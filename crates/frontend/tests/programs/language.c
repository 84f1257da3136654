#include <assert.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "mix.h"

struct point { short x, y; };
struct shape {
    char name[4];
    struct point corners[2];
    struct { int kind; union { unsigned char bytes[4]; unsigned word; }; };
    unsigned flag : 1, : 3;
    signed level : 5;
    const char *label;
};

static void mix_shape(const struct shape *s)
{
    for (int i = 0; i < 4; i++)
        mix(s->name[i] + s->bytes[i]);
    mix(s->corners[0].x), mix(s->corners[0].y), mix(s->corners[1].x), mix(s->corners[1].y);
    mix(s->kind), mix(s->flag), mix(s->level), mix_text(s->label);
}

#define SHAPES { \
    { "abcd", 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, -3, "elided" }, \
    { .corners[1] = { 7 }, 8, .level = 15, "next", .name = { "x" } }, \
    { .word = 0x01020304, .bytes[1] = 9, .corners = { [0 ... 1].y = 3 } }, \
    [4].corners[0].y = 5, 6, [3] = { { 'a' }, { { 1 }, 2 } }, \
    [5] = { .corners = { { 1, 2 }, { 3, 4 } }, .corners[1] = { .y = 9 }, .label = &"offset"[2] } }

static struct shape shapes[] = SHAPES;
static int grid[3][4] = { [0 ... 1][1 ... 2] = 7, [2][0] = 1, 2 };
static int *cells[] = { &grid[1][2], grid[2] + 1, (int[]){ 4, 5 } + 1 };
static const long double third = 1.0L / 4;
int tentative;
int tentative;

CHECK(initialisers)
{
    struct shape local[] = SHAPES;
    struct point p = { 1, 2 }, pair[2] = { p, { .y = p.x } };
    int scalar = { 3 }, empty[2] = {};
    char text[6] = "a\0b\xff" "1";
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        mix_shape(&shapes[i]), mix_shape(local + i);
    for (int i = 0; i < 12; i++)
        mix(grid[i / 4][i % 4] + *cells[i % 3] + text[i % 6]);
    mix(pair[0].y + pair[1].y + pair[1].x + scalar + empty[1] + tentative);
    mix(L"aé\x1234" "5"[2] + u"\U0001F600"[1] + U"\U0001F600"[0] + "\a\b\t\n\v\f\r\"\\"[6]);
    mix_text(__func__);
    mix_real(third);
}

static struct point moved(struct point p, int by) { p.x += by; return p; }
static int old_style(c, f) char c; float f; { return c + (int)f; }
static int twice(int x) { return 2 * x; }
static int first(int values[static 2], int apply(int)) { __typeof__(values) next = values + 1; return apply(*next) + sizeof values; }

static double total(const char *kinds, va_list values)
{
    double sum = 0;
    for (; *kinds; kinds++)
        sum += *kinds == 'd' ? va_arg(values, double) : *kinds == 'p' ? va_arg(values, struct point).y : va_arg(values, long);
    return sum;
}

static double total_twice(const char *kinds, ...)
{
    va_list values, again;
    va_start(values, kinds);
    va_copy(again, values);
    double sum = total(kinds, values);
    sum += total(kinds, again);
    va_end(again);
    va_end(values);
    return sum;
}

CHECK(calls)
{
    struct point p = { 1, 2 }, q = moved(moved(p, 2), 3);
    int (*table[])(int) = { twice, &twice };
    p = p.x > q.x ? p : moved(q, 1);
    mix(p.x + q.x + moved(p, 1).x + old_style(300, 2.5) + (*table[1])(4) + first((int[]){ 1, 2 }, **twice));
    mix_real(total_twice("dpl", 1.5f, p, 7L));
}

#define UNTIL(done) for (; !(done);)
#define NOTHING

CHECK(control)
{
    static void *const targets[] = { &&even, &&odd };
    int i = 0, n = 5;
    for (i = 0;; i++)
        if (i > 2) break;
    for (;; i--)
        if (!i) break;
    for (NOTHING; i < 2; i++) mix(i);
    UNTIL(i == 4) i++;
    switch (n % 4) {
    case 0: do { mix(0);
    case 3:      mix(3); __attribute__((fallthrough));
    default:     mix(2);
    case 1:      mix(1);
            } while ((n -= 4) > 0);
    }
    switch ((unsigned)i - 5) { case -1: mix(7); break; case 1 ... 9: mix(8); }
again:
    goto *targets[i & 1];
even:
    mix(10);
odd:
    if (i-- > 0) goto again;
    if (0) { inside: mix(11); return; }
#pragma GCC unroll 2
    while (i < 3) i++;
    goto inside;
}

#define LARGER(a, b) ({ __typeof__(a) a_ = (a), b_ = (b); a_ > b_ ? a_ : b_; })
#define KIND(x) _Generic((x), long int: 1, unsigned: 2, uint8_t: 3, const char *: 4, default: 5)

CHECK(expressions)
{
    int zero = 0, n = 3, values[3] = { 4, 5, 6 }, *end = &values[3];
    unsigned char small = 250;
    _Bool flag = 0;
    enum { LOW = -1, HIGH = 1 << 30 } level = LOW;
    struct sigaction action;
    mix(LARGER(LARGER(n, 7), 5) + (zero ?: n) + ((n && values[0]) ?: 9) + 1[values] + (end - values) + end[-1]);
    mix(KIND(1L) + 10 * KIND(small) + 100 * KIND((const char *)"") + 1000 * KIND(1.0) + 10000 * KIND(1u));
    mix(__builtin_choose_expr(sizeof(int) == 4, n, 1.5) + offsetof(struct shape, corners[n - 2].y));
    mix((size_t)&((struct shape *)0)->word + _Alignof(double) + (level < 0) + (n && "text") + !(zero || !n));
    small += 10, small /= -1, flag--, flag += 0.5, n *= 1.5;
    mix(small + flag + n + (-1 < 0u) + (small == 508));
    mix((unsigned __int128)-1 / 3 >> 70);
    action.sa_handler = 0;
    mix(action.sa_handler == 0);
    assert(n > 0 && flag);
    for (int bits = 0; bits < 16; bits++) {
        if (bits & 1)
            if ((bits & 2) || values[bits % 3] > 4) {
                if (!(bits & 4 && bits > 8)) mix(bits);
            }
    }
}

static int trace(int n, int matrix[n][n]) { return matrix[0][0] + matrix[n - 1][n - 1] + sizeof *matrix; }

CHECK(variable_arrays)
{
    for (int n = 1; n < 4; n++) {
        typedef int row[n];
        int square[n][n], (*rows)[n] = square;
        row spare[2];
        for (int i = 0; i < n * n; i++)
            square[i / n][i % n] = spare[1][i % n] = i;
        mix(trace(n, square) + sizeof square + sizeof(row) + sizeof spare + spare[1][0] + (rows + n - square));
    }
}

static jmp_buf escape;
static int leave(int n) { if (n == 2) longjmp(escape, 7); return n; }

CHECK(jumps)
{
    volatile int n = 0;
    if (setjmp(escape) == 0)
        while (n < 5 && leave(n) >= 0) n++;
    mix(n);
}
