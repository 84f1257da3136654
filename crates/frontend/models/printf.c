#include "model.h"

typedef struct {
    char *text;
    size_t size, length;
} Output;

typedef struct {
    _Bool left, plus, space, alternate, zero;
    int width, precision; /* the precision is negative if there is none */
} Style;

static void put(Output *out, char character)
{
    if (out->length + 1 < out->size)
        out->text[out->length] = character;
    out->length++;
}

static void repeat(Output *out, char character, long count)
{
    for (; count > 0 && out->length + 1 < out->size; count--)
        put(out, character);
    if (count > 0)
        out->length += count;
}

/* Writes `prefix`, `zeros` zeros and `length` characters of `body`, padded to the style's width. */
static void put_field(Output *out, const Style *style, const char *prefix, long zeros, const char *body, long length)
{
    long padding = style->width - zeros - length;
    for (const char *at = prefix; *at; at++)
        padding--;
    repeat(out, ' ', style->left || style->zero ? 0 : padding);
    while (*prefix)
        put(out, *prefix++);
    repeat(out, '0', zeros + (style->zero && !style->left && padding > 0 ? padding : 0));
    for (long at = 0; at < length; at++)
        put(out, body[at]);
    repeat(out, ' ', style->left ? padding : 0);
}

static void put_integer(Output *out, Style *style, char conversion, unsigned long long value, const char *sign)
{
    char digits[22];
    int length = 0, base = conversion == 'o' ? 8 : LOWER(conversion) == 'x' ? 16 : 10;
    if (style->alternate && base == 16 && value)
        sign = conversion == 'x' ? "0x" : "0X";
    for (; value; value /= base) {
        int digit = value % base;
        digits[sizeof digits - ++length] = digit < 10 ? '0' + digit : conversion - 'x' + 'a' + digit - 10;
    }
    long zeros = (style->precision < 0 ? 1 : style->precision) - length;
    if (zeros <= 0)
        zeros = style->alternate && base == 8;
    style->zero &= style->precision < 0;
    put_field(out, style, sign, zeros, digits + sizeof digits - length, length);
}

static void put_float(Output *out, const Style *style, char conversion, double value)
{
    char format[40];
    Output spec = { format, sizeof format, 0 };
    put(&spec, '%');
    repeat(&spec, '-', style->left);
    repeat(&spec, '+', style->plus);
    repeat(&spec, ' ', style->space);
    repeat(&spec, '#', style->alternate);
    repeat(&spec, '0', style->zero);
    put_integer(&spec, &(Style){ .precision = 0 }, 'u', style->width, "");
    if (style->precision >= 0)
        put_integer(&spec, &(Style){ .precision = 1 }, 'u', style->precision, ".");
    put(&spec, conversion);
    put(&spec, 0);
    size_t room = out->length < out->size ? out->size - out->length : 0;
    out->length += casewright_format_float(room ? out->text + out->length : NULL, room, format, value);
}

static int read_count(const char **format)
{
    int count = 0;
    while (IS_DIGIT(**format))
        count = count * 10 + (*(*format)++ - '0');
    return count;
}

int vsnprintf(char *text, size_t size, const char *format, va_list arguments)
{
    Output out = { text, size, 0 };
    for (; *format; format++) {
        if (*format != '%') {
            put(&out, *format);
            continue;
        }
        Style style = { .precision = -1 };
        for (;;) {
            char flag = *++format;
            _Bool *set = flag == '-' ? &style.left : flag == '+' ? &style.plus : flag == ' ' ? &style.space
                : flag == '#' ? &style.alternate : flag == '0' ? &style.zero : NULL;
            if (!set)
                break;
            *set = 1;
        }
        style.width = *format == '*' ? (format++, va_arg(arguments, int)) : read_count(&format);
        if (style.width < 0) {
            style.left = 1;
            style.width = -style.width;
        }
        if (*format == '.')
            style.precision = *++format == '*' ? (format++, va_arg(arguments, int)) : read_count(&format);
        char modifier = *format;
        size_t bytes = integer_size(&format);
        switch (*format) {
        case 'd':
        case 'i': {
            long long value = bytes <= sizeof(int) ? va_arg(arguments, int)
                : bytes == sizeof(long) ? va_arg(arguments, long) : va_arg(arguments, long long);
            value = bytes == 1 ? (signed char)value : bytes == sizeof(short) ? (short)value : value;
            const char *sign = value < 0 ? "-" : style.plus ? "+" : style.space ? " " : "";
            put_integer(&out, &style, 'd', value < 0 ? -(unsigned long long)value : value, sign);
            break;
        }
        case 'o':
        case 'u':
        case 'x':
        case 'X': {
            unsigned long long value = bytes <= sizeof(int) ? va_arg(arguments, unsigned)
                : bytes == sizeof(long) ? va_arg(arguments, unsigned long) : va_arg(arguments, unsigned long long);
            put_integer(&out, &style, *format, value & -1ull >> (64 - 8 * bytes), "");
            break;
        }
        case 'p': {
            __UINTPTR_TYPE__ address = (__UINTPTR_TYPE__)va_arg(arguments, void *);
            style.alternate = 1;
            style.zero &= address != 0;
            if (address)
                put_integer(&out, &style, 'x', address, "");
            else
                put_field(&out, &style, "(nil)", 0, "", 0);
            break;
        }
        case 'c':
        case 's': {
            if (modifier == 'l')
                __casewright_unsupported("wide characters in a format");
            char character;
            const char *body = &character;
            long length = *format == 'c';
            if (length)
                character = va_arg(arguments, int);
            else
                for (body = va_arg(arguments, const char *); length != style.precision && body[length];)
                    length++;
            style.zero = 0;
            put_field(&out, &style, "", 0, body, length);
            break;
        }
        case 'a':
        case 'A':
        case 'e' ... 'g':
        case 'E' ... 'G':
            put_float(&out, &style, *format, modifier == 'L' ? (double)va_arg(arguments, long double) : va_arg(arguments, double));
            break;
        case '%':
            put(&out, '%');
            break;
        default:
            __casewright_unsupported("this conversion in a format");
        }
    }
    if (size)
        text[out.length < size ? out.length : size - 1] = 0;
    return out.length;
}

int vsprintf(char *text, const char *format, va_list arguments)
{
    return vsnprintf(text, __INT_MAX__, format, arguments);
}

int snprintf(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    return vsnprintf(text, size, format, arguments);
}

int sprintf(char *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    return vsprintf(text, format, arguments);
}
