#include "model.h"

typedef unsigned long long Magnitude;

/* Reads at most `width` characters after any space. `largest` is the type's greatest value. */
Magnitude casewright_read_integer(const char *text, char **end, int base, size_t width, Magnitude largest, int is_signed)
{
    if (base < 0 || base == 1 || base > 36) {
        errno = EINVAL;
        return 0;
    }
    const char *start = text;
    while (IS_SPACE(*start))
        start++;
    int negative = *start == '-', overflowed = 0;
    size_t at = negative || *start == '+';
    if ((base == 0 || base == 16) && at + 2 < width && start[at] == '0'
        && (start[at + 1] == 'x' || start[at + 1] == 'X') && digit_value(start[at + 2]) < 16) {
        base = 16;
        at += 2;
    } else if (base == 0) {
        base = start[at] == '0' ? 8 : 10;
    }
    Magnitude value = 0, limit = largest + (is_signed && negative);
    size_t first = at;
    for (int digit; at < width && (digit = digit_value(start[at])) < base; at++) {
        if (value > (limit - digit) / base)
            overflowed = 1;
        value = value * base + digit;
    }
    if (end)
        *end = (char *)(at > first ? start + at : text);
    if (overflowed) {
        errno = ERANGE;
        return limit;
    }
    return negative ? -value : value;
}

long strtol(const char *text, char **end, int base) { return casewright_read_integer(text, end, base, -1, __LONG_MAX__, 1); }
long long strtoll(const char *text, char **end, int base) { return casewright_read_integer(text, end, base, -1, __LONG_LONG_MAX__, 1); }
unsigned long strtoul(const char *text, char **end, int base) { return casewright_read_integer(text, end, base, -1, -1ul, 0); }
unsigned long long strtoull(const char *text, char **end, int base) { return casewright_read_integer(text, end, base, -1, -1ull, 0); }
long long strtoimax(const char *text, char **end, int base) { return strtoll(text, end, base); }
unsigned long long strtoumax(const char *text, char **end, int base) { return strtoull(text, end, base); }
int atoi(const char *text) { return strtol(text, NULL, 10); }
long atol(const char *text) { return strtol(text, NULL, 10); }
long long atoll(const char *text) { return strtoll(text, NULL, 10); }

/* The length of `word` if `text` starts with it in either case within `width`, or else zero. */
static size_t word_length(const char *text, const char *word, size_t width)
{
    size_t at = 0;
    for (; word[at]; at++)
        if (at >= width || LOWER(text[at]) != word[at])
            return 0;
    return at;
}

/* The length of the digits, point and exponent at the start of `text`. */
static size_t number_length(const char *text, int base, size_t width, int *is_zero)
{
    size_t at = 0, digits = 0;
    for (int points = 0; at < width; at++) {
        if (digit_value(text[at]) < base) {
            digits++;
            *is_zero &= text[at] == '0';
        } else if (text[at] != '.' || points++) {
            break;
        }
    }
    if (!digits)
        return 0;
    if (at + 1 < width && LOWER(text[at]) == (base == 16 ? 'p' : 'e')) {
        size_t next = at + 1 + (text[at + 1] == '-' || text[at + 1] == '+');
        while (next < width && IS_DIGIT(text[next]))
            at = ++next;
    }
    return at;
}

double casewright_read_float(const char *text, char **end, size_t width)
{
    const char *start = text;
    while (IS_SPACE(*start))
        start++;
    size_t sign = *start == '-' || *start == '+', length;
    const char *body = start + sign;
    int is_zero = 1, is_number = 0;
    width -= sign;
    if ((length = word_length(body, "nan", width))) {
        size_t close = 4;
        while (width > close && body[3] == '(' && (digit_value(body[close]) < 36 || body[close] == '_'))
            close++;
        if (width > close && body[3] == '(' && body[close] == ')')
            length = close + 1;
    } else if (!(length = word_length(body, "infinity", width)) && !(length = word_length(body, "inf", width))) {
        is_number = 1;
        if (word_length(body, "0x", width) && (length = number_length(body + 2, 16, width - 2, &is_zero)))
            length += 2;
        else
            length = number_length(body, 10, width, &is_zero);
    }
    if (end)
        *end = (char *)(length ? body + length : text);
    if (!length)
        return 0;
    double value = casewright_parse_float(start, sign + length);
    if (is_number && !is_zero && !__builtin_isnormal(value))
        errno = ERANGE;
    return value;
}

double strtod(const char *text, char **end) { return casewright_read_float(text, end, -1); }
long double strtold(const char *text, char **end) { return strtod(text, end); }
double atof(const char *text) { return strtod(text, NULL); }

float strtof(const char *text, char **end)
{
    double value = strtod(text, end);
    if (__builtin_isnormal(value) && !__builtin_isnormal((float)value))
        errno = ERANGE;
    return value;
}
