#pragma once
#define HUGE_VAL __builtin_huge_val()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define M_PI 3.14159265358979323846
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf(x)
#define isnan(x) __builtin_isnan(x)
#define signbit(x) __builtin_signbit(x)

#define __ONE(name) double name(double); float name##f(float);
#define __TWO(name) double name(double, double); float name##f(float, float);
__ONE(acos) __ONE(asin) __ONE(atan) __ONE(cbrt) __ONE(ceil) __ONE(cos) __ONE(cosh) __ONE(exp)
__ONE(fabs) __ONE(floor) __ONE(log) __ONE(log10) __ONE(log2) __ONE(rint) __ONE(round) __ONE(sin)
__ONE(sinh) __ONE(sqrt) __ONE(tan) __ONE(tanh) __ONE(trunc)
__TWO(atan2) __TWO(copysign) __TWO(fmax) __TWO(fmin) __TWO(fmod) __TWO(hypot) __TWO(pow)
#undef __ONE
#undef __TWO
double frexp(double, int *), ldexp(double, int), modf(double, double *);
float frexpf(float, int *), ldexpf(float, int), modff(float, float *);
long lround(double), lroundf(float), lrint(double), lrintf(float);
