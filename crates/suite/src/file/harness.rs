//! What differs between frameworks: the spelling of assertions, and who runs the tests.

use super::stubs::definition;
use crate::{Block, File, text};

/// The test that runs the stateful blocks as its steps.
const SCENARIO: &str = "test_scenario";

#[derive(Clone, Copy, PartialEq)]
pub enum Harness<'a> {
    Plain,
    Unity,
    Gtest,
    /// Runs each block alone, and tags its probes with the number at its position.
    Confirming(&'a [usize]),
}

/// The checks that Unity has with the same meaning, whatever its configuration.
const UNITY_ASSERTIONS: &[(&str, &str)] = &[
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

const UNITY_GLUE: &str = "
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

impl Harness<'_> {
    /// The pieces of the runner that no code names.
    pub fn pieces(self) -> &'static [&'static str] {
        match self {
            Harness::Plain | Harness::Confirming(_) => &["cw_plain"],
            Harness::Unity => &[],
            Harness::Gtest => &["cw_gtest"],
        }
    }

    pub fn storage(self) -> &'static str {
        if self == Harness::Gtest { "" } else { "static " }
    }

    pub fn statement(self, statement: &str) -> String {
        let mut assertions = UNITY_ASSERTIONS.iter().filter(|_| self == Harness::Unity);
        match assertions.find(|(own, _)| statement.trim_start().starts_with(own)) {
            Some((own, unitys)) => statement.replacen(own, unitys, 1),
            None => statement.into(),
        }
    }

    /// All that follows the blocks.
    pub fn ending(self, blocks: &[&Block]) -> String {
        let each = |runner: &str| -> Vec<String> {
            tests(blocks).map(|name| format!("{runner}({name});")).collect()
        };
        let steps = blocks.iter().filter(|block| block.stateful);
        let steps: Vec<_> = steps.map(|step| format!("cw_reset(), {}();", step.name)).collect();
        let mut scenario = String::new();
        if !steps.is_empty() {
            scenario += "\n/* These steps build on state that only calls can set, so they run in order and once. */";
            scenario += &definition(&format!("{}void {SCENARIO}(void)", self.storage()), &steps);
        }
        match self {
            Harness::Plain => {
                let body = [each("RUN"), vec!["return cw_summary();".into()]].concat();
                scenario + &definition("int main(void)", &body)
            }
            Harness::Unity => {
                let body = [
                    vec!["UNITY_BEGIN();".into()],
                    each("RUN_TEST"),
                    vec!["return UNITY_END();".into()],
                ];
                scenario + UNITY_GLUE + &definition("int main(void)", &body.concat())
            }
            Harness::Gtest => scenario,
            Harness::Confirming(tags) => {
                let runs = blocks.iter().zip(tags).enumerate().map(|(position, (block, tag))| {
                    format!("cw_confirm({position}, {tag}, {}, cw_arguments);", block.name)
                });
                let body: Vec<String> = runs.chain(["return 0;".into()]).collect();
                definition("int main(int cw_count, char **cw_arguments)", &body)
            }
        }
    }
}

fn tests<'a>(blocks: &[&'a Block]) -> impl Iterator<Item = &'a str> {
    let alone = blocks.iter().filter(|block| !block.stateful).map(|block| block.name.as_str());
    alone.chain(blocks.iter().any(|block| block.stateful).then_some(SCENARIO))
}

/// The C++ file that registers the tests of `NAME.c` with GoogleTest.
pub fn gtest_file(name: &str, blocks: &[&Block]) -> File {
    let group = text::identifier(name.strip_prefix("test_").unwrap_or(name), "suite");
    let declarations: String = tests(blocks).map(|test| format!("void {test}(void);\n")).collect();
    let registered = tests(blocks).map(|test| {
        let short = test.strip_prefix("test_").unwrap_or(test);
        format!("TEST({group}_test, {short}) {{ casewright_run({test}); }}\n")
    });
    let opening = text::comment(&[format!(
        "Runs the tests of {name}.c. Compile that file as C, and link it with this one."
    )]);
    let registered: String = registered.collect();
    let text = format!(
        r#"{opening}
#include <gtest/gtest.h>

extern "C" {{
void casewright_run(void (*test)(void));
{declarations}
void casewright_report(const char *file, int line, const char *message)
{{
    ADD_FAILURE_AT(file, line ? line : -1) << message;
}}
}}

{registered}
int main(int argc, char **argv)
{{
    testing::InitGoogleTest(&argc, argv);
    return RUN_ALL_TESTS();
}}
"#
    );
    File { name: format!("{name}_gtest.cc"), text }
}
