#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdatomic.h>

#include "mix.h"

static const long long edges[] = { 1, -1, 2, 0x80, 0x12345678, INT_MAX, INT_MIN, UINT_MAX, LLONG_MAX, LLONG_MIN + 8 };
enum { EDGES = sizeof edges / sizeof *edges };

CHECK(bits)
{
    for (int i = 0; i < EDGES; i++) {
        long long x = edges[i];
        mix(__builtin_clz(x)), mix(__builtin_clzll(x)), mix(__builtin_ctz(x)), mix(__builtin_ctzl(x));
        mix(__builtin_popcount(x)), mix(__builtin_popcountll(x)), mix(__builtin_parity(x)), mix(__builtin_ffs(x - 1));
        mix(__builtin_bswap16(x)), mix(__builtin_bswap32(x)), mix(__builtin_bswap64(x));
    }
    mix(__builtin_clz(8) + __builtin_constant_p(3) + __builtin_types_compatible_p(int, long));
}

CHECK(overflow)
{
    for (int i = 0; i < EDGES * EDGES; i++) {
        long long a = edges[i / EDGES], b = edges[i % EDGES], wide;
        unsigned long large;
        int plain;
        unsigned char small;
        mix(__builtin_add_overflow(a, b, &wide)), mix(wide);
        mix(__builtin_mul_overflow((unsigned long)a, (unsigned long)b, &large)), mix(large);
        mix(__builtin_mul_overflow((unsigned)a, (unsigned)b, &plain)), mix(plain);
        mix(__builtin_sub_overflow((int)a, (unsigned)b, &small)), mix(small);
        mix(__builtin_smul_overflow(a, b, &plain)), mix(plain);
    }
}

CHECK(classes)
{
    const double all[] = { 0.0, -0.0, 1, -2.5, DBL_MIN / 2, -DBL_MAX, INFINITY, -HUGE_VAL, NAN, 1e-40 };
    for (int i = 0; i < 10; i++) {
        double x = all[i];
        mix(!isnan(x)), mix(isinf(x)), mix(!isfinite(x)), mix(!isnormal(x)), mix(!signbit(x));
        mix(fpclassify(x)), mix(fpclassify((float)x)), mix(!signbit((float)x));
        mix(isgreater(x, 0.0) + 2 * islessgreater(x, 1.0) + 4 * isunordered(1.0, x));
        if (!(x < 1))
            mix_real(-x);
    }
}

CHECK(atomics)
{
    int value = INT_MAX, expected = 3, other = 8, cells[4], *pointer = cells;
    char flag = 0;
    _Atomic unsigned char counter = 255;
    atomic_int shared;
    mix(__atomic_fetch_add(&value, 1, __ATOMIC_SEQ_CST)), mix(__atomic_nand_fetch(&value, -1, __ATOMIC_RELAXED));
    mix(__atomic_compare_exchange_n(&value, &expected, 5, 0, 5, 5)), mix(expected);
    mix(__atomic_compare_exchange(&value, &expected, &other, 0, 5, 5)), mix(__atomic_load_n(&value, 5));
    mix(__atomic_exchange_n(&value, 6, 5)), __atomic_store_n(&other, 2, 5), __atomic_load(&other, &expected, 5);
    mix(__sync_val_compare_and_swap(&value, 6, 7)), mix(__sync_bool_compare_and_swap(&value, 6, 9));
    mix(__sync_sub_and_fetch(&value, expected)), mix(__sync_fetch_and_or(&value, 64)), __sync_synchronize();
    mix(__atomic_test_and_set(&flag, 5)), mix(__atomic_test_and_set(&flag, 5)), mix(value);
    mix(__atomic_add_fetch(&pointer, sizeof(int), 5) - cells);
    counter += 2, counter++, mix(counter);
    atomic_init(&shared, 4), mix(atomic_fetch_sub(&shared, 1)), atomic_store(&shared, atomic_load(&shared) * 2);
    mix(atomic_compare_exchange_strong(&shared, &expected, 1)), mix(expected), mix(atomic_exchange(&shared, 0));
    __asm__ volatile("" ::: "memory");
}
