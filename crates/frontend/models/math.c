#include "model.h"

double copysign(double, double), fabs(double);
double rint(double), round(double), trunc(double);

/* Some targets' double is a float. */
#define SMALLEST_NORMAL __DBL_MIN__
#define LARGEST_POWER (__DBL_MAX_EXP__ - 1)
#define FRACTION_BITS (__DBL_MANT_DIG__ - 1)

typedef union {
    double value;
    unsigned long long bits;
} Parts;

static double power_of_two(int exponent)
{
    return (Parts){ .bits = (unsigned long long)(exponent + LARGEST_POWER) << FRACTION_BITS }.value;
}

double frexp(double value, int *exponent)
{
    int scale = 0;
    if (value == 0 || !__builtin_isfinite(value)) {
        *exponent = 0;
        return value;
    }
    if (fabs(value) < SMALLEST_NORMAL) {
        value *= power_of_two(64);
        scale = 64;
    }
    Parts parts = { .bits = 0 };
    parts.value = value;
    long long excess = (long long)(parts.bits >> FRACTION_BITS & (2 * LARGEST_POWER + 1)) - (LARGEST_POWER - 1);
    *exponent = excess - scale;
    parts.bits -= (unsigned long long)excess << FRACTION_BITS;
    return parts.value;
}

double ldexp(double value, int by)
{
    int own;
    double fraction = frexp(value, &own);
    if (value == 0 || !__builtin_isfinite(value))
        return value;
    long long exponent = (long long)own + by;
    if (exponent > LARGEST_POWER + 1)
        value = copysign(__builtin_inf(), value);
    else if (exponent < -LARGEST_POWER - FRACTION_BITS - 2)
        value = copysign(0, value);
    else /* The first product is exact, so there is one rounding. */
        value = fraction * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
    if (value == 0 || __builtin_isinf(value))
        errno = ERANGE;
    return value;
}

double modf(double value, double *whole)
{
    *whole = trunc(value);
    return copysign(__builtin_isinf(value) ? 0 : value - *whole, value);
}

float modff(float value, float *whole)
{
    double wide, fraction = modf(value, &wide);
    *whole = wide;
    return fraction;
}

double scalbn(double value, int by) { return ldexp(value, by); }
float frexpf(float value, int *exponent) { return frexp(value, exponent); }
float ldexpf(float value, int by) { return ldexp(value, by); }
float scalbnf(float value, int by) { return ldexp(value, by); }
double fdim(double a, double b) { return a <= b ? 0 : a - b; }
float fdimf(float a, float b) { return a <= b ? 0 : a - b; }
long lround(double value) { return round(value); }
long lroundf(float value) { return round(value); }
long long llround(double value) { return round(value); }
long long llroundf(float value) { return round(value); }
long lrint(double value) { return rint(value); }
long lrintf(float value) { return rint(value); }
long long llrint(double value) { return rint(value); }
long long llrintf(float value) { return rint(value); }
int isnan(double value) { return __builtin_isnan(value); }
int isinf(double value) { return __builtin_isinf_sign(value); }
int finite(double value) { return __builtin_isfinite(value); }
