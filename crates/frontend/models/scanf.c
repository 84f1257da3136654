#include "model.h"

unsigned long long casewright_read_integer(const char *, char **, int, size_t, unsigned long long, int);
double casewright_read_float(const char *, char **, size_t);

/* Whether `character` is in the set that follows `[`. Also finds the set's `]`. */
static int is_in_set(const char *set, unsigned char character, const char **end)
{
    int is_negated = *set == '^', found = 0;
    const char *first = set + is_negated, *at = first;
    for (; *at && (*at != ']' || at == first); at++) {
        if (*at == '-' && at != first && at[1] && at[1] != ']' && (unsigned char)at[-1] <= (unsigned char)at[1])
            found |= IN_RANGE(character, (unsigned char)at[-1], (unsigned char)at[1]);
        else
            found |= character == (unsigned char)*at;
    }
    *end = at;
    return found != is_negated;
}

/* glibc swallows a `0x` or an exponent's start that no digit follows, and versions differ on
 * what comes of that. */
static void refuse_partial_number(const char *end, const char *letters)
{
    for (; *letters; letters++)
        if (LOWER(*end) == *letters)
            __casewright_unsupported("sscanf of a number that breaks off");
}

int vsscanf(const char *text, const char *format, va_list arguments)
{
    const char *at = text;
    int assigned = 0;
    for (; *format; format++) {
        int is_conversion = *format == '%' && *++format != '%';
        if (!is_conversion) {
            if (IS_SPACE(*format) || *format == '%')
                while (IS_SPACE(*at))
                    at++;
            if (IS_SPACE(*format))
                continue;
            if (*at != *format)
                return *at || assigned ? assigned : -1;
            at++;
            continue;
        }
        int is_kept = *format != '*';
        size_t width = 0;
        for (format += !is_kept; IS_DIGIT(*format); format++)
            width = width * 10 + (*format - '0');
        char modifier = *format;
        size_t bytes = integer_size(&format);
        void *to = is_kept ? va_arg(arguments, void *) : NULL;
        char conversion = *format, *end = (char *)at;
        if (conversion == 'n') {
            if (is_kept)
                store_integer(to, bytes, at - text);
            continue;
        }
        if (!width)
            width = conversion == 'c' ? 1 : -1;
        while (conversion != 'c' && conversion != '[' && IS_SPACE(*at))
            at++;
        if (!*at)
            return assigned ? assigned : -1;
        switch (LOWER(conversion)) {
        case 'd':
        case 'i':
        case 'o':
        case 'u':
        case 'x': {
            int is_signed = conversion == 'd' || conversion == 'i';
            int base = conversion == 'i' ? 0 : conversion == 'o' ? 8 : LOWER(conversion) == 'x' ? 16 : 10;
            unsigned long long largest = (bytes > sizeof(long) ? -1ull : -1ul) >> is_signed;
            unsigned long long value = casewright_read_integer(at, &end, base, width, largest, is_signed);
            if (end == at)
                return assigned;
            if (!value && base % 16 == 0 && (size_t)(end - at) < width)
                refuse_partial_number(end, "x");
            if (is_kept)
                store_integer(to, bytes, value);
            break;
        }
        case 'a':
        case 'e' ... 'g': {
            double value = casewright_read_float(at, &end, width);
            if (end == at)
                return assigned;
            if ((size_t)(end - at) < width)
                refuse_partial_number(end, "eipx");
            if (is_kept && modifier == 'L')
                *(long double *)to = value;
            else if (is_kept && modifier == 'l')
                *(double *)to = value;
            else if (is_kept)
                *(float *)to = value;
            break;
        }
        case 'c':
        case 's':
        case '[': {
            const char *set = format + 1;
            size_t length = 0;
            if (modifier == 'l' || conversion == 'C' || conversion == 'S')
                __casewright_unsupported("wide characters in a format");
            for (; length < width && at[length]; length++) {
                if (conversion == 's' ? IS_SPACE(at[length]) : conversion == '[' && !is_in_set(set, at[length], &format))
                    break;
                if (is_kept)
                    ((char *)to)[length] = at[length];
            }
            if (!length || !*format)
                return assigned;
            if (is_kept && conversion != 'c')
                ((char *)to)[length] = 0;
            end = (char *)at + length;
            break;
        }
        default:
            __casewright_unsupported("this conversion in a format");
        }
        at = end;
        assigned += is_kept;
    }
    return assigned;
}

int sscanf(const char *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    return vsscanf(text, format, arguments);
}
