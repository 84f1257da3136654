//! What a suite for Unity needs, so that `unity.h` and the source leave each other alone.

use crate::names::Names;

/// The checks that Unity has with the same meaning, whatever its configuration.
pub const ASSERTIONS: &[(&str, &str)] = &[
    ("CHECK_TRUE(", "TEST_ASSERT_TRUE("),
    ("CHECK_FALSE(", "TEST_ASSERT_FALSE("),
    ("CHECK_INT(", "TEST_ASSERT_EQUAL_INT("),
    ("CHECK_UINT(", "TEST_ASSERT_EQUAL_UINT("),
    ("CHECK_HEX(", "TEST_ASSERT_EQUAL_UINT("),
    ("CHECK_NULL(", "TEST_ASSERT_NULL("),
    ("CHECK_NOT_NULL(", "TEST_ASSERT_NOT_NULL("),
    ("REQUIRE_NOT_NULL(", "TEST_ASSERT_NOT_NULL("),
    ("CHECK_POINTER(", "TEST_ASSERT_EQUAL_PTR("),
    ("CHECK_STRING(", "TEST_ASSERT_EQUAL_STRING("),
];

const GLUE: &str = "
void setUp(void) { cw_reset(); cw_running = 1; }
void tearDown(void) { cw_running = 0; }

static void cw_fail(int cw_line)
{
    cw_length = 0, cw_running = 0;
    UNITY_TEST_FAIL(cw_line ? (UNITY_LINE_TYPE)cw_line : Unity.CurrentTestLineNumber, cw_message);
}

static void cw_stop(int cw_line)
{
    cw_fail(cw_line);
    __builtin_trap();
}
";

/// The functions that Unity calls.
const HOOKS: [&str; 2] = ["setUp", "tearDown"];

/// The macros of `unity.h` that have no prefix of Unity's, or are nothing else.
const BARE_MACROS: [&str; 3] = ["UNITY", "isnan", "isinf"];

/// The parameters in its prototypes, which a macro of the source would replace.
const PARAMETERS: &str = "actual argc argv compare delta expected filename flags format Func \
    FuncLineNum FuncName input_number length line lineNumber mask message msg nibbles number \
    num_elements num_failures string style threshold";

/// It would include headers of the C library, whose names the source may use for its own things.
/// It needs only the widths of types from them.
const WITHOUT_LIBRARY: &str = "
/* Unity is kept from including the library's headers, which may not agree with the source. */
#ifndef UNITY_OUTPUT_CHAR
#ifndef UNITY_INCLUDE_CONFIG_H
#define UNITY_OUTPUT_CHAR(character)
#endif
#endif
";
const HEADERS: [&str; 5] = ["LIMITS", "MATH", "SETJMP", "STDDEF", "STDINT"];
const LIMITS: [(&str, &str); 3] = [
    ("UINT_MAX", "(__INT_MAX__ * 2U + 1)"),
    ("ULONG_MAX", "(__LONG_MAX__ * 2UL + 1)"),
    ("UINTPTR_MAX", "__UINTPTR_MAX__"),
];

/// As much of `unity.h` as a suite uses, to check its syntax where Unity is not at hand.
pub const OUTLINE: &str = "
#define UNITY
#define UNITY_LINE_TYPE unsigned
extern struct { UNITY_LINE_TYPE CurrentTestLineNumber; } Unity;
void setUp(void), tearDown(void), UnityFail(const char *message, UNITY_LINE_TYPE line);
void UnityDefaultTestRun(void (*Func)(void));
#define UNITY_TEST_FAIL(line, message) UnityFail(message, line)
#define UNITY_BEGIN() (void)0
#define UNITY_END() 0
#define RUN_TEST(test) UnityDefaultTestRun(test)
#define TEST_ASSERT_TRUE(actual) (void)!(actual)
#define TEST_ASSERT_FALSE(actual) (void)!(actual)
#define TEST_ASSERT_NULL(actual) (void)((actual) == NULL)
#define TEST_ASSERT_NOT_NULL(actual) (void)((actual) != NULL)
#define TEST_ASSERT_EQUAL_INT(expected, actual) (void)((long)(expected) == (long)(actual))
#define TEST_ASSERT_EQUAL_UINT TEST_ASSERT_EQUAL_INT
#define TEST_ASSERT_EQUAL_PTR TEST_ASSERT_EQUAL_INT
#define TEST_ASSERT_EQUAL_STRING TEST_ASSERT_EQUAL_INT
";

fn taken_hooks<'a>(names: &Names) -> impl Iterator<Item = &'a str> {
    HOOKS.into_iter().filter(|hook| names.is_identifier(hook))
}

/// What comes before the source. The tests reach its `setUp` through the same macro.
pub fn hooks_moved_aside(names: &Names) -> String {
    taken_hooks(names).map(|hook| format!("#define {hook} casewright_source_{hook}\n")).collect()
}

/// What comes after the source.
pub fn inclusion(names: &Names) -> String {
    let mut text = WITHOUT_LIBRARY.to_owned();
    for header in HEADERS {
        let name = format!("UNITY_EXCLUDE_{header}_H");
        text += &format!("#ifndef {name}\n#define {name}\n#endif\n");
    }
    for (name, value) in LIMITS {
        text += &format!("#undef {name}\n#define {name} {value}\n");
    }
    let is_in_the_way = |name: &&str| {
        let mut words = PARAMETERS.split(' ').chain(HOOKS).chain(["UNITY", "Unity"]);
        name.starts_with("TEST_") || name.starts_with("RUN_TEST") || words.any(|it| it == *name)
    };
    let mut before: Vec<&str> = names.macros().filter(is_in_the_way).collect();
    before.sort_unstable();
    let after = BARE_MACROS.into_iter().chain(LIMITS.map(|(name, _)| name));
    let after = after.filter(|name| names.is_identifier(name));
    text += &undefining(before.into_iter().chain(taken_hooks(names)));
    text + "#include \"unity.h\"\n" + &undefining(after) + &hooks_moved_aside(names)
}

/// What comes after the tests.
pub fn glue(names: &Names) -> String {
    undefining(taken_hooks(names)) + GLUE
}

fn undefining<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(|name| format!("#undef {name}\n")).collect()
}
