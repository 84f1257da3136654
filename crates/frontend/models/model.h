/* Shared by the models of the C library, which behave as glibc does in the C locale.
 *
 * A model calls no public function that the user might also define, except intrinsics and
 * those of later files. Each public definition starts its line, which is how it is found. */

typedef __SIZE_TYPE__ size_t;
typedef __builtin_va_list va_list;

#define NULL ((void *)0)
#define va_start __builtin_va_start
#define va_arg __builtin_va_arg
#define EINVAL 22
#define ERANGE 34
#define errno (*__errno_location())

int *__errno_location(void);
void *malloc(size_t);
void *memcpy(void *, const void *, size_t);
void *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t);
int strcmp(const char *, const char *);
int strncmp(const char *, const char *, size_t);
int casewright_format_float(char *, size_t, const char *, double);
double casewright_parse_float(const char *, size_t);
/* Stops the run, naming what is not modelled. */
void __casewright_unsupported(const char *);

#define IN_RANGE(c, low, high) ((c) >= (low) && (c) <= (high))
#define IS_DIGIT(c) IN_RANGE(c, '0', '9')
#define IS_SPACE(c) ((c) == ' ' || IN_RANGE(c, '\t', '\r'))
#define LOWER(c) (IN_RANGE(c, 'A', 'Z') ? (c) + ('a' - 'A') : (c))

/* 36 if `c` is a digit in no base. */
static int digit_value(int c)
{
    if (IS_DIGIT(c))
        return c - '0';
    if (IN_RANGE(c, 'a', 'z'))
        return c - 'a' + 10;
    return IN_RANGE(c, 'A', 'Z') ? c - 'A' + 10 : 36;
}

/* Reads a length modifier of printf or scanf, and returns the size of the integer that it means. */
static size_t integer_size(const char **format)
{
    char first = **format;
    switch (first) {
    case 'h':
    case 'l':
        if (*++*format != first)
            return first == 'h' ? sizeof(short) : sizeof(long);
        ++*format;
        return first == 'h' ? 1 : sizeof(long long);
    case 'j':
    case 'q':
    case 'L':
        ++*format;
        return sizeof(long long);
    case 'z':
    case 't':
        ++*format;
        return sizeof(size_t);
    default:
        return sizeof(int);
    }
}

static void store_integer(void *to, size_t size, unsigned long long value)
{
    if (size == 1)
        *(unsigned char *)to = value;
    else if (size == sizeof(int))
        *(int *)to = value;
    else if (size == sizeof(short))
        *(short *)to = value;
    else if (size == sizeof(long))
        *(long *)to = value;
    else
        *(long long *)to = value;
}
