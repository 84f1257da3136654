// Each piece defines the names on its first line. A suite gets the pieces that it uses, before
// its source is included, where neither can disturb the other's headers and macros. The macros that
// tests use are taken out and put after the source, so none of those may stand within an #if.
//: cw_size
typedef __SIZE_TYPE__ cw_size;
//: CW_SYMBOL
/* Library functions are declared by symbol, so that stubs and the source's own names pass them by. */
#define CW_QUOTE(text) #text
#define CW_LABEL(prefix, name) __asm__(CW_QUOTE(prefix) name)
#define CW_SYMBOL(name) CW_LABEL(__USER_LABEL_PREFIX__, name)
//: cw_message cw_length cw_say
static char cw_message[400];
static cw_size cw_length;

static void cw_say(const char *text)
{
    while (*text && cw_length + 1 < sizeof cw_message)
        cw_message[cw_length++] = *text++;
    cw_message[cw_length] = 0;
}
//: cw_say_char
static void cw_say_char(int c)
{
    char text[2] = { 0 };
    text[0] = (char)c;
    cw_say(text);
}
//: cw_say_uint
/* Without division, which on some processors needs a library. */
static void cw_say_uint(unsigned long long value)
{
    unsigned long long powers[20] = { 1 };
    int place = 0, digit;
    for (; place < 19 && powers[place] * 10 <= value; place++)
        powers[place + 1] = powers[place] * 10;
    for (; place >= 0; place--) {
        for (digit = '0'; value >= powers[place]; digit++)
            value -= powers[place];
        cw_say_char(digit);
    }
}
//: cw_say_int
static void cw_say_int(long long value)
{
    cw_say(value < 0 ? "-" : "");
    cw_say_uint(value < 0 ? -(unsigned long long)value : (unsigned long long)value);
}
//: cw_say_hex
static void cw_say_hex(unsigned long long value)
{
    int shift = 60;
    while (shift && !(value >> shift))
        shift -= 4;
    for (cw_say("0x"); shift >= 0; shift -= 4)
        cw_say_char("0123456789ABCDEF"[value >> shift & 15]);
}
//: cw_say_double
#if __STDC_HOSTED__
int cw_snprintf(char *, cw_size, const char *, ...) CW_SYMBOL("snprintf");
#endif

static void cw_say_double(double value)
{
#if __STDC_HOSTED__
    char text[32];
    cw_snprintf(text, sizeof text, "%.17g", value);
    cw_say(text);
#else
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    cw_say_hex(bits);
#endif
}
//: cw_say_text
static void cw_say_text(const char *text)
{
    int i;
    cw_say(text ? "\"" : "NULL");
    for (i = 0; text && i < 100 && text[i]; i++)
        cw_say_char(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
    cw_say(text ? "\"" : "");
}
//: cw_jump CW_SETJMP cw_longjmp
#if !defined __clang__ || defined __x86_64__ || defined __i386__
typedef void *cw_jump[5];
#define CW_SETJMP(jump) __builtin_setjmp(jump)
#define CW_LONGJMP(jump) __builtin_longjmp(jump, 1)
#else
typedef long double cw_jump[64];
int cw_library_setjmp(void *) CW_SYMBOL("setjmp") __attribute__((returns_twice));
void cw_library_longjmp(void *, int) CW_SYMBOL("longjmp") __attribute__((noreturn));
#define CW_SETJMP(jump) cw_library_setjmp(jump)
#define CW_LONGJMP(jump) cw_library_longjmp(jump, 1)
#endif

__attribute__((noinline, noreturn)) static void cw_longjmp(cw_jump jump) { CW_LONGJMP(jump); }
//: cw_print
#if __STDC_HOSTED__
long cw_write(int, const void *, cw_size) CW_SYMBOL("@WRITE@");
#else
void casewright_putchar(char c); /* Supply this to run the tests on a board. */
#endif

/* Prints the message as a line, and empties it. */
static void cw_print(void)
{
    cw_message[cw_length++] = '\n';
#if __STDC_HOSTED__
    cw_write(1, cw_message, cw_length);
#else
    for (cw_length = 0; cw_message[cw_length] != '\n'; cw_length++)
        casewright_putchar(cw_message[cw_length]);
    casewright_putchar('\n');
#endif
    cw_length = 0;
}
//: cw_memset
#if !__STDC_HOSTED__ /* Compilers call memset even where there is no library. */
void *cw_memset(void *, int, cw_size) CW_SYMBOL("memset") __attribute__((weak));
void *cw_memset(void *to, int byte, cw_size size)
{
    while (size--)
        ((volatile char *)to)[size] = (char)byte;
    return to;
}
#endif
//: cw_memcpy
#if !__STDC_HOSTED__ /* Compilers call memcpy even where there is no library. */
void *cw_memcpy(void *, const void *, cw_size) CW_SYMBOL("memcpy") __attribute__((weak));
void *cw_memcpy(void *to, const void *from, cw_size size)
{
    while (size--)
        ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}
#endif
//: cw_fail cw_stop
/* Report the message as a failure; cw_stop also ends the test. */
static void cw_fail(int line);
__attribute__((noreturn)) static void cw_stop(int line);
//: CW_DIFFERS
#define CW_DIFFERS(say, actual, expected) \
    (cw_say(what), cw_say(" is "), say(actual), cw_say(", expected "), say(expected), cw_fail(line))
//: CHECK_TRUE
#define CHECK_TRUE(actual) ((actual) ? (void)0 : (cw_say(#actual " is false"), cw_fail(__LINE__)))
//: CHECK_FALSE
#define CHECK_FALSE(actual) ((actual) ? (cw_say(#actual " is true"), cw_fail(__LINE__)) : (void)0)
//: CHECK_NULL
#define CHECK_NULL(actual) ((actual) ? (cw_say(#actual " is not NULL"), cw_fail(__LINE__)) : (void)0)
//: CHECK_NOT_NULL
#define CHECK_NOT_NULL(actual) ((actual) ? (void)0 : (cw_say(#actual " is NULL"), cw_fail(__LINE__)))
//: REQUIRE_NOT_NULL
#define REQUIRE_NOT_NULL(actual) ((actual) ? (void)0 : (cw_say(#actual " is NULL"), cw_stop(__LINE__)))
//: CHECK_INT cw_check_int
#define CHECK_INT(expected, actual) cw_check_int(expected, actual, #actual, __LINE__)
static void cw_check_int(long long expected, long long actual, const char *what, int line)
{
    if (actual != expected)
        CW_DIFFERS(cw_say_int, actual, expected);
}
//: CHECK_UINT
#define CHECK_UINT(expected, actual) cw_check_uint(expected, actual, #actual, __LINE__)
static void cw_check_uint(unsigned long long expected, unsigned long long actual, const char *what, int line)
{
    if (actual != expected)
        CW_DIFFERS(cw_say_uint, actual, expected);
}
//: CHECK_HEX cw_check_hex
#define CHECK_HEX(expected, actual) cw_check_hex(expected, actual, #actual, __LINE__)
static void cw_check_hex(unsigned long long expected, unsigned long long actual, const char *what, int line)
{
    if (actual != expected)
        CW_DIFFERS(cw_say_hex, actual, expected);
}
//: WIDE
#define WIDE(high, low) ((unsigned __int128)(high) << 64 | (low))
//: CHECK_WIDE
#define CHECK_WIDE(expected, actual) cw_check_wide(expected, actual, #actual, __LINE__)
static void cw_say_wide(unsigned __int128 value)
{
    cw_say("WIDE("), cw_say_hex(value >> 64), cw_say(", "), cw_say_hex(value), cw_say(")");
}

static void cw_check_wide(unsigned __int128 expected, unsigned __int128 actual, const char *what, int line)
{
    if (actual != expected)
        CW_DIFFERS(cw_say_wide, actual, expected);
}
//: CHECK_POINTER
#define CHECK_POINTER(expected, actual) cw_check_hex((cw_size)(expected), (cw_size)(actual), #actual, __LINE__)
//: cw_check_double
/* With no tolerance, the sign of a zero counts. Any NaN matches any other. */
static void cw_check_double(double expected, double actual, double tolerance, const char *what, int line)
{
    double margin = tolerance * ((expected < 0 ? -expected : expected) + tolerance);
    int equal = actual == expected && !__builtin_signbit(actual) == !__builtin_signbit(expected);
    int close = actual - expected < margin && expected - actual < margin;
    if (!equal && !close && (actual == actual || expected == expected))
        CW_DIFFERS(cw_say_double, actual, expected);
}
//: CHECK_DOUBLE
#define CHECK_DOUBLE(expected, actual) cw_check_double(expected, actual, 0, #actual, __LINE__)
//: CHECK_CLOSE
#define CHECK_CLOSE(expected, actual) cw_check_double(expected, actual, 1e-9, #actual, __LINE__)
//: CHECK_CLOSE_FLOAT
#define CHECK_CLOSE_FLOAT(expected, actual) cw_check_double(expected, actual, 1e-5, #actual, __LINE__)
//: CHECK_STRING cw_check_string
#define CHECK_STRING(expected, actual) cw_check_string(expected, (const char *)(actual), #actual, __LINE__)
static void cw_check_string(const char *expected, const char *actual, const char *what, int line)
{
    cw_size i = 0;
    while (actual && expected[i] && actual[i] == expected[i])
        i++;
    if (!actual || actual[i] != expected[i])
        CW_DIFFERS(cw_say_text, actual, expected);
}
//: CW_ARRAY
#define CW_ARRAY(type, ...) (const void *)(__typeof__(type)[]){ __VA_ARGS__ }
//: CW_SIZE
#define CW_SIZE(type, ...) sizeof((__typeof__(type)[]){ __VA_ARGS__ })
//: cw_check_array
/* Compares `size` bytes, in elements of `width` bytes. What is expected repeats after `period`. */
static void cw_check_array(const void *expected, cw_size period, const volatile void *actual,
                           cw_size size, cw_size width, const char *what, int line)
{
    cw_size at, index = 0, from = 0;
    for (at = 0; at < size; at += width, index++, from = from + width < period ? from + width : 0) {
        unsigned long long wanted = 0, found = 0;
        __builtin_memcpy(&wanted, (const char *)expected + from, width < 8 ? width : 8);
        __builtin_memcpy(&found, (const char *)actual + at, width < 8 ? width : 8);
        if (found != wanted) {
            cw_say("element "), cw_say_uint(index), cw_say(" from ");
            CW_DIFFERS(cw_say_hex, found, wanted);
            return;
        }
    }
}
//: CHECK_ARRAY
#define CHECK_ARRAY(actual, ...) \
    cw_check_array(CW_ARRAY(*(actual), __VA_ARGS__), -1, actual, CW_SIZE(*(actual), __VA_ARGS__), \
                   sizeof *(actual), #actual, __LINE__)
//: CHECK_EACH
#define CHECK_EACH(expected, actual, count) \
    cw_check_array(CW_ARRAY(*(actual), expected), 0, actual, (count) * sizeof *(actual), \
                   sizeof *(actual), #actual, __LINE__)
//: CHECK_BYTES
#define CHECK_BYTES(expected, actual) \
    cw_check_array(expected, -1, actual, sizeof expected - 1, 1, #actual, __LINE__)
//: CHECK_NO_RETURN cw_left
/* The call must end in a stub that never returns, such as that of exit(). */
#define CHECK_NO_RETURN(call) \
    do { \
        if (!CW_SETJMP(cw_left)) { \
            call; \
            cw_say(#call " returned"), cw_stop(__LINE__); \
        } \
    } while (0)
static cw_jump cw_left;
//: ALIGNED
#define ALIGNED __attribute__((__aligned__(16)))
//: MEMORY
/* Zeroed memory for the rest of the test. */
#define MEMORY(size) __builtin_memset(&(struct ALIGNED { char cw_bytes[size]; }){ { 0 } }, 0, size)
//: STATIC_MEMORY
/* Zeroed memory that is too large for the stack. */
#define STATIC_MEMORY(size) \
    __extension__({ static char cw_bytes[size] ALIGNED; __builtin_memset(cw_bytes, 0, size); })
//: HEAP_MEMORY
/* Zeroed memory that the code may free. */
#define HEAP_MEMORY(size) cw_calloc(1, size)
//: cw_calloc
void *cw_calloc(cw_size, cw_size) CW_SYMBOL("calloc");
//: cw_malloc
void *cw_malloc(cw_size) CW_SYMBOL("malloc");
//: cw_realloc
void *cw_realloc(void *, cw_size) CW_SYMBOL("realloc");
//: cw_strdup
char *cw_strdup(const char *) CW_SYMBOL("strdup");
//: cw_strndup
char *cw_strndup(const char *, cw_size) CW_SYMBOL("strndup");
//: cw_leaks
/* A test does not know how to free what the code under test allocated. */
__attribute__((weak)) int __lsan_is_turned_off(void) { return 1; }
//: AT
/* The value of a type at any address. */
#define AT(type, address) \
    (((struct __attribute__((__packed__, __may_alias__)) { __typeof__(type) cw_value; } *)(address))->cw_value)
//: SET_BYTES
#define SET_BYTES(array, text) __builtin_memcpy((void *)(array), text, sizeof text - 1)
//: SET_ARRAY
#define SET_ARRAY(array, ...) \
    __builtin_memcpy((void *)(array), CW_ARRAY(*(array), __VA_ARGS__), CW_SIZE(*(array), __VA_ARGS__))
//: SET_EACH
#define SET_EACH(array, count, value) \
    do { long cw_i; for (cw_i = 0; cw_i < (count); cw_i++) (array)[cw_i] = value; } while (0)
//: RESTORE
/* The first use saves the global, and later ones put that value back. */
#define RESTORE(global) \
    do { \
        static char cw_saved[sizeof global], cw_known; \
        if (cw_known) \
            __builtin_memcpy((void *)&global, cw_saved, sizeof global); \
        else \
            __builtin_memcpy(cw_saved, (void *)&global, sizeof global); \
        cw_known = 1; \
    } while (0)
//: MAP_REGISTERS
/* On a computer, puts zeroed memory at a page of fixed addresses. A board has its registers there. */
#define MAP_REGISTERS(page) cw_map_registers(page, __LINE__)
#if __STDC_HOSTED__ && defined __linux__
void *cw_mmap(cw_size, cw_size, int, int, int, long) CW_SYMBOL("mmap");
void __asan_get_shadow_mapping(cw_size *scale, cw_size *offset) __attribute__((weak));

static void cw_map_registers(cw_size page, int line)
{
    enum { read_write = 3, private_fixed_anonymous = 0x32 };
    cw_size scale, offset;
    if (__asan_get_shadow_mapping) {
        __asan_get_shadow_mapping(&scale, &offset);
        cw_mmap(((page >> scale) + offset) & ~(cw_size)4095, 4096, read_write, private_fixed_anonymous, -1, 0);
    }
    if (cw_mmap(page, 4096, read_write, private_fixed_anonymous, -1, 0) != (void *)page)
        cw_say("cannot map memory at "), cw_say_hex(page), cw_stop(line);
}
#else
#define cw_map_registers(page, line) ((void)0)
#endif
//: FAIL_ALLOCATION cw_allocation_fails cw_failings
/* The nth call of malloc, calloc or realloc from here on returns NULL. */
#define FAIL_ALLOCATION(n) (cw_allocations = 0, cw_failing[cw_failings++] = n)
static long cw_failing[@FAILINGS@], cw_failings, cw_allocations;

static int cw_allocation_fails(void)
{
    long i;
    cw_allocations++;
    for (i = 0; i < cw_failings; i++)
        if (cw_failing[i] == cw_allocations)
            return 1;
    return 0;
}
//: cw_unexpected
__attribute__((noreturn)) static void cw_unexpected(const char *stub)
{
    cw_say("unexpected call of "), cw_say(stub), cw_stop(0);
}
//: ALLOW_ANY_CALLS cw_any_calls
/* Stubs still answer as scripted, but the number, order and arguments of calls do not matter. */
#define ALLOW_ANY_CALLS() (cw_any_calls = 1)
static int cw_any_calls;
//: EXPECT_CALL EXPECT_AND_RETURN TIMES CALLED CHECK_ALL_CALLS_MADE cw_call cw_scripted cw_same
/* A test scripts the calls that its stubs must get, in order. Any other call fails it. */
#define EXPECT_CALL(call) (cw_expect(#call, __LINE__), (void)expect_##call)
#define EXPECT_AND_RETURN(call, result) (cw_expect(#call, __LINE__), *expect_##call = result)
#define TIMES(count) (cw_call->cw_times = count)
#define CALLED(stub) cw_called(#stub)
#define CHECK_ALL_CALLS_MADE() cw_all_calls_made()

static struct cw_call {
    const char *text;
    int line;
    long cw_times, made;
    struct cw_argument {
        const char *name;
        enum { cw_equal, cw_equal_text, cw_not_null, cw_ignored } match;
        union { long long integer; double real; const volatile void *pointer; } value;
    } arguments[@ARGUMENTS@];
    union { long double aligned; char bytes[@RESULT@]; } result;
} cw_script[@CALLS@], *cw_call;
static int cw_scripted, cw_scripting, cw_position;

/* Whether two texts start with the same identifier. */
static int cw_same(const char *one, const char *other)
{
    for (; *one == *other && *one && *one != '('; one++)
        other++;
    return (!*one || *one == '(') && (!*other || *other == '(');
}

static void cw_expect(const char *text, int line)
{
    if (cw_scripted == sizeof cw_script / sizeof *cw_script)
        cw_say("cw_script is too short"), cw_stop(line);
    cw_call = __builtin_memset(&cw_script[cw_scripted++], 0, sizeof *cw_call);
    cw_call->text = text, cw_call->line = line, cw_call->cw_times = 1;
    cw_scripting = 1, cw_position = 0;
}

static void cw_called(const char *stub)
{
    struct cw_call *call;
    cw_call = 0, cw_scripting = 0, cw_position = 0;
    for (call = cw_script; call < cw_script + cw_scripted; call++) {
        int is_due = call->made < call->cw_times;
        if ((is_due || cw_any_calls) && cw_same(call->text, stub))
            cw_call = call;
        if (is_due && (cw_call == call || !cw_any_calls))
            break;
    }
    if (!cw_call)
        cw_unexpected(stub);
    cw_call->made++;
}

static void cw_all_calls_made(void)
{
    struct cw_call *call;
    for (call = cw_script; call < cw_script + cw_scripted; call++)
        if (call->made < call->cw_times)
            cw_say("missing call of "), cw_say(call->text), cw_stop(call->line);
}
//: cw_argument
/* The next argument of the current call: what to fill in, what to compare with, or nothing. */
static struct cw_argument *cw_argument(const char *name)
{
    struct cw_argument *argument = &cw_call->arguments[cw_position++];
    argument->name = name;
    return cw_scripting || (argument->match != cw_ignored && !cw_any_calls) ? argument : 0;
}
//: IGNORE_ARGUMENT
#define IGNORE_ARGUMENT(name) cw_ignore(#name)
static void cw_ignore(const char *name)
{
    int i;
    for (i = 0; i < cw_position; i++)
        if (cw_same(cw_call->arguments[i].name, name))
            cw_call->arguments[i].match = cw_ignored;
}
//: INT_ARGUMENT
#define INT_ARGUMENT(name) cw_int_argument(#name, "argument " #name, name)
static void cw_int_argument(const char *name, const char *what, long long value)
{
    struct cw_argument *argument = cw_argument(name);
    if (cw_scripting)
        argument->value.integer = value;
    else if (argument)
        cw_check_int(argument->value.integer, value, what, cw_call->line);
}
//: FLOAT_ARGUMENT
#define FLOAT_ARGUMENT(name) cw_float_argument(#name, "argument " #name, name)
static void cw_float_argument(const char *name, const char *what, double value)
{
    struct cw_argument *argument = cw_argument(name);
    if (cw_scripting)
        argument->value.real = value;
    else if (argument)
        cw_check_double(argument->value.real, value, 1e-6, what, cw_call->line);
}
//: POINTER_ARGUMENT ANY_POINTER NOT_NULL SAME_TEXT
/* In a script, a pointer is compared by its address unless it is one of these. */
#define ANY_POINTER ((void *)&cw_matchers[0])
#define NOT_NULL ((void *)&cw_matchers[1])
#define SAME_TEXT(text) cw_same_text(text)
#define POINTER_ARGUMENT(name) cw_pointer_argument(#name, "argument " #name, (const volatile void *)name)
static const char *cw_matchers[2 + @ARGUMENTS@];

static void *cw_same_text(const char *text)
{
    const char **matcher = cw_matchers + 2;
    while (*matcher)
        matcher++;
    *matcher = text;
    return (void *)matcher;
}

static void cw_pointer_argument(const char *name, const char *what, const volatile void *value)
{
    struct cw_argument *argument = cw_argument(name);
    cw_size matcher = ((cw_size)value - (cw_size)cw_matchers) / sizeof *cw_matchers;
    if (cw_scripting && matcher < sizeof cw_matchers / sizeof *cw_matchers) {
        argument->match = matcher == 0 ? cw_ignored : matcher == 1 ? cw_not_null : cw_equal_text;
        argument->value.pointer = cw_matchers[matcher];
        cw_matchers[matcher] = 0;
    } else if (cw_scripting)
        argument->value.pointer = value;
    else if (argument && argument->match == cw_equal_text)
        cw_check_string((const char *)argument->value.pointer, (const char *)value, what, cw_call->line);
    else if (argument && argument->match == cw_equal)
        cw_check_hex((cw_size)argument->value.pointer, (cw_size)value, what, cw_call->line);
    else if (argument && !value)
        cw_say(what), cw_say(" is NULL"), cw_fail(cw_call->line);
}
//: RESULT
#define RESULT() cw_result()
static void *cw_result(void) { return &cw_call->result; }
//: cw_will_write cw_writes_planned WRITES WRITES_THROUGH
/* What the call that was scripted last writes: to a place, or through the argument of that name. */
#define WRITES() cw_write_through("", 0)
#define WRITES_THROUGH(name) cw_write_through(#name, (char *)name)
static struct cw_planned {
    struct cw_call *call;
    const char *through;
    cw_size offset, size;
    const void *bytes;
} cw_writes[@WRITES@];
static int cw_writes_planned;

static void cw_will_write(const char *through, cw_size offset, const void *bytes, cw_size size)
{
    struct cw_planned *write = &cw_writes[cw_writes_planned];
    if (cw_writes_planned++ == sizeof cw_writes / sizeof *cw_writes)
        cw_say("cw_writes is too short"), cw_stop(cw_call->line);
    write->call = cw_call, write->through = through, write->offset = offset;
    write->bytes = bytes, write->size = size;
}

static void cw_write_through(const char *name, char *pointer)
{
    struct cw_planned *write;
    for (write = cw_writes; write < cw_writes + cw_writes_planned; write++)
        if (write->call == cw_call && cw_same(write->through, name) && (pointer || !*name))
            __builtin_memcpy((void *)((cw_size)pointer + write->offset), write->bytes, write->size);
}
//: THEN_SET
#define THEN_SET(place, ...) \
    cw_will_write("", (cw_size)&place, CW_ARRAY(place, __VA_ARGS__), CW_SIZE(place, __VA_ARGS__))
//: THEN_WRITE_AT
#define THEN_WRITE_AT(name, offset, type, ...) \
    cw_will_write(#name, offset, CW_ARRAY(type, __VA_ARGS__), CW_SIZE(type, __VA_ARGS__))
//: THEN_WRITE
#define THEN_WRITE(name, type, ...) THEN_WRITE_AT(name, 0, type, __VA_ARGS__)
//: THEN_WRITE_FIELD
#define THEN_WRITE_FIELD(name, type, field, value) \
    THEN_WRITE_AT(name, __builtin_offsetof(type, field), ((type *)0)->field, value)
//: THEN_WRITE_EXTRA WRITES_THROUGH_EXTRAS
/* Writes through a variadic argument. `before` has a letter for each such argument before it. */
#define THEN_WRITE_EXTRA(before, offset, type, ...) \
    cw_will_write("." before, offset, CW_ARRAY(type, __VA_ARGS__), CW_SIZE(type, __VA_ARGS__))
#define WRITES_THROUGH_EXTRAS(last) \
    do { \
        struct cw_planned *cw_next; \
        for (cw_next = cw_writes; cw_next < cw_writes + cw_writes_planned; cw_next++) { \
            __builtin_va_list cw_extras; \
            __builtin_va_start(cw_extras, last); \
            cw_write_extra(cw_next, cw_extras); \
            __builtin_va_end(cw_extras); \
        } \
    } while (0)

static void cw_write_extra(struct cw_planned *write, __builtin_va_list extras)
{
    const char *kind = write->through;
    if (write->call != cw_call || *kind != '.')
        return;
    while (*++kind)
        switch (*kind) {
        case 'i': (void)__builtin_va_arg(extras, int); break;
        case 'l': (void)__builtin_va_arg(extras, long); break;
        case 'q': (void)__builtin_va_arg(extras, long long); break;
        case 'f': (void)__builtin_va_arg(extras, double); break;
        case 'L': (void)__builtin_va_arg(extras, long double); break;
        default: (void)__builtin_va_arg(extras, void *);
        }
    cw_write_through(write->through, __builtin_va_arg(extras, char *));
}
//: cw_was_set
/* Whether setjmp() has filled this buffer. One that a test made up is all zero. */
static int cw_was_set(const void *buffer)
{
    const cw_size *words = buffer;
    return words[0] || words[1] || words[2] || words[3];
}
//: cw_running
static int cw_running;
//: REAL
/* Linked files reach stubs by the library's own symbols. Outside a test, those are the library's. */
#define REAL(stub, symbol) ((__typeof__(stub) *)cw_dlsym((void *)-1, symbol))
void *cw_dlsym(void *, const char *) CW_SYMBOL("dlsym");
//: EXTRAS
#define EXTRAS(last, words) \
    do { \
        __builtin_va_list cw_extras; \
        cw_size cw_i; \
        __builtin_va_start(cw_extras, last); \
        for (cw_i = 0; cw_i < sizeof words / sizeof *words; cw_i++) \
            words[cw_i] = __builtin_va_arg(cw_extras, cw_size); \
        __builtin_va_end(cw_extras); \
    } while (0)
//: cw_run cw_failed cw_stopped cw_test_name
static void cw_reset(void);
static const char *cw_test_name;
static int cw_failed;
static cw_jump cw_stopped;

static void cw_stop(int line)
{
    cw_fail(line);
    cw_longjmp(cw_stopped);
}

/* Whether the test ran to its end. */
static int cw_run(void (*test)(void), const char *name)
{
    cw_test_name = name, cw_failed = 0;
    cw_reset();
    if (CW_SETJMP(cw_stopped))
        return cw_running = 0;
    cw_running = 1;
    test();
    cw_running = 0;
    return 1;
}
//: cw_plain
static void cw_fail(int line)
{
    char cause[sizeof cw_message];
    __builtin_memcpy(cause, cw_message, sizeof cause);
    cw_length = 0, cw_failed = 1;
    cw_say(__FILE__ ":");
    if (line)
        cw_say_uint(line), cw_say(":");
    cw_say(" "), cw_say(cw_test_name), cw_say(": "), cw_say(cause), cw_print();
}
//: cw_summary
#define RUN(test) (cw_run(test, #test), cw_tests++, cw_failures += cw_failed)
static unsigned cw_tests, cw_failures;

static int cw_summary(void)
{
    cw_say_uint(cw_tests), cw_say(cw_tests == 1 ? " test, " : " tests, ");
    cw_say_uint(cw_failures), cw_say(" failed"), cw_print();
    return cw_failures != 0;
}
//: cw_gtest
void casewright_report(const char *file, int line, const char *message);

static void cw_fail(int line)
{
    int was_running = cw_running;
    cw_running = 0;
    casewright_report(__FILE__, line, cw_message);
    cw_length = 0, cw_running = was_running;
}

void casewright_run(void (*test)(void)) { cw_run(test, ""); }
//: cw_confirm
int cw_setitimer(int, const long *, void *) CW_SYMBOL("setitimer");
void casewright_probe_flush(int) __attribute__((weak));

static void cw_confirm(int index, int tag, void (*test)(void), char **arguments)
{
    static const long processor_time[4] = { 0, 0, @SECONDS@, 0 };
    const char *digit;
    int first = 0, ended;
    for (digit = arguments[1]; *digit; digit++)
        first = first * 10 + *digit - '0';
    if (index < first)
        return;
    cw_say("\n#start "), cw_say_uint(index), cw_print();
    cw_setitimer(2, processor_time, 0);
    ended = cw_run(test, "#");
    if (casewright_probe_flush)
        casewright_probe_flush(tag);
    cw_say(ended ? "\n#end" : "\n#stopped"), cw_print();
}
