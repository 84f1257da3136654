#define _GNU_SOURCE
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mix.h"

#define COUNT(array) (int)(sizeof array / sizeof *array)
#define SIGN(x) ({ int value = (x); (value > 0) - (value < 0); })

static const char *const words[] = { "", "a", "abc", "ABd", "cabcab", ",a,,b c,", "\xe9" };

CHECK(strings)
{
    for (int i = 0; i < COUNT(words) * COUNT(words); i++) {
        const char *a = words[i / COUNT(words)], *b = words[i % COUNT(words)];
        char text[32] = "0123456789", *rest, *copy = strndup(a, 4);
        mix(strlen(a)), mix(strnlen(a, 2)), mix(strspn(a, b)), mix(strcspn(a, b)), mix_text(copy), free(copy);
        mix_text(strchr(a, *b)), mix_text(strrchr(a, *b)), mix_text(strstr(a, b)), mix_text(strpbrk(a, b));
        mix_text(strcasestr(a, b)), mix_text(memchr(a, *b, strlen(a))), mix_text(memmem(a, strlen(a), b, strlen(b)));
        mix(SIGN(strcasecmp(a, b))), mix(SIGN(strncasecmp(a, b, 2))), mix(SIGN(strcoll(a, b)));
        mix_text(strncpy(text, a, 4)), mix(text[3]), mix_text(strncat(strcat(strcpy(text, a), b), a, 2));
        for (char *token = strtok_r(text, ", ", &rest); token; token = strtok_r(NULL, ", ", &rest))
            mix_text(token);
        mix(stpcpy(rest = text, a) - text);
        while (rest)
            mix_text(strsep(&rest, b));
    }
}

CHECK(characters)
{
    int (*const tests[])(int) = { isalnum, isalpha, isblank, iscntrl, isdigit, isgraph, islower, isprint, ispunct, isspace, isupper, isxdigit };
    for (int c = -128; c < 256; c++) {
        for (int i = 0; i < COUNT(tests); i++)
            mix(!tests[i](c));
        mix(isalpha(c)), mix(ispunct(c)), mix(tolower(c)), mix(toupper(c)), mix(_tolower(c));
    }
}

static const char *const numbers[] = {
    "", " ", "0", "-0", "+12x", " \t-077", "0x", "0x1fG", "z", "-", "9223372036854775807", "9223372036854775808",
    "-9223372036854775808", "-9223372036854775809", "18446744073709551616", "1.5e3", ".5.", "1e", "1e+", ".", "1e999",
    "1e-999", "0x1.8p1", "0x.p", "-inf", "Infinity!", "nan(1a)", "nan(", "0e5", "1e50",
};

CHECK(conversions)
{
    for (int i = 0; i < COUNT(numbers); i++) {
        const char *text = numbers[i];
        char *end;
        for (int base = 0; base <= 36; base += base ? 2 + base / 16 * 18 : 8) {
            errno = 0, mix(strtol(text, &end, base)), mix(end - text), mix(errno);
            errno = 0, mix(strtoull(text, &end, base)), mix(end - text), mix(errno);
        }
        errno = 0, mix_real(strtod(text, &end)), mix(end - text), mix(errno);
        errno = 0, mix_real(strtof(text, NULL)), mix(errno), mix(atoi(text));
    }
    mix(htons(0x1234) + ntohl(0x12345678) + abs(-3) + div(7, -2).rem);
}

#define PRINT(...) (mix(snprintf(text, sizeof text, __VA_ARGS__)), mix_text(text))

CHECK(printing)
{
    const char *const formats[] = { "%d", "%5i|", "%-5d|", "%+05d", "% .3d", "%.0d", "%#o", "%#.0o", "%#8x", "%#08X", "%08.3u", "%hhd", "%hu", "%3c" };
    const int values[] = { 0, 7, -42, 70000, -2147483647 - 1 };
    char text[24];
    for (int i = 0; i < COUNT(formats) * COUNT(values); i++)
        PRINT(formats[i / COUNT(values)], values[i % COUNT(values)]);
    PRINT("%lld %zu %lx%%", -0x7fffffffffffffffll - 1, sizeof text, -1l);
    PRINT("%*s|%-*.*s|%.0s", -4, "ab", 5, 2, "xyz", "q");
    PRINT("%f %+.2e %g", 1.5, -12345.678, 1e-5);
    PRINT("%010.3f|%-8Lg|%a", 3.14159, 2.5L, 1.0);
    PRINT("%30.14g", 0.1);
    PRINT("%p %p", (void *)0, (void *)0x1f);
    mix(snprintf(NULL, 0, "%d %f", 123, 1.0)), mix(sprintf(text, "%s=%d", "k", 5)), mix_text(text);
}

CHECK(scanning)
{
    const char *const lines[] = { "", "  ", "12", "12 ab", "-7,0x1f,xyz", "1234567", "a-c]% 5", "010 2.5e1 w", "x" };
    for (int i = 0; i < COUNT(lines); i++) {
        int a = 0, n = 0;
        unsigned b = 0;
        short c = 0;
        double real = 0;
        char text[16] = "", one = 0;
        mix(sscanf(lines[i], "%d %3s%n", &a, text, &n)), mix(a + n), mix_text(text);
        mix(sscanf(lines[i], "%i,%x,%c", &a, &b, &one)), mix(a + b + one);
        mix(sscanf(lines[i], "%2hd%*2d%u", &c, &b)), mix(c + b);
        mix(sscanf(lines[i], "%[]a-c-]%% %d", text, &a)), mix(a), mix_text(text);
        mix(sscanf(lines[i], "%[^ ] %lf", text, &real)), mix_real(real), mix_text(text);
    }
}

static int by_tens(const void *a, const void *b) { return *(const int *)a / 10 - *(const int *)b / 10; }

CHECK(sorting)
{
    int values[] = { 52, 11, 93, 50, 17, 4, 98, 31, 55 }, key = 30;
    qsort(values, COUNT(values), sizeof *values, by_tens);
    for (int i = 0; i < COUNT(values); i++)
        mix(values[i]);
    mix(*(int *)bsearch(&key, values, COUNT(values), sizeof *values, by_tens));
}

CHECK(mathematics)
{
    const double values[] = { 0, -0.0, 1, -2.5, 0.1, 5e-324, 3e-310, 1.7e308, INFINITY };
    const int powers[] = { 0, 3, -1, 1023, -1074, -1075, 2097, -2098, 2147483647 };
    for (int i = 0; i < COUNT(values); i++) {
        int exponent;
        double whole;
        mix_real(frexp(values[i], &exponent)), mix(exponent), mix_real(modf(values[i], &whole)), mix_real(whole);
        for (int j = 0; j < COUNT(powers); j++)
            mix_real(ldexp(values[i], powers[j]));
    }
    mix(lround(values[3]) + lrint(values[3]));
}
