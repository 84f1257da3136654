//! What differs between frameworks: the spelling of assertions, and who runs the tests.

use super::stubs::definition;
use super::unity;
use crate::names::Names;
use crate::{Block, File, Framework, text};

#[derive(Clone, Copy, PartialEq)]
pub enum Harness<'a> {
    Plain,
    Unity,
    Gtest,
    /// Runs each block alone, and tags its probes with the number at its position.
    Confirming(&'a [usize]),
}

impl Harness<'_> {
    pub fn of(framework: Framework) -> Self {
        match framework {
            Framework::Plain => Harness::Plain,
            Framework::Unity => Harness::Unity,
            Framework::Gtest => Harness::Gtest,
        }
    }

    /// What the suite needs although none of its code names it.
    pub fn pieces(self) -> &'static [&'static str] {
        match self {
            Harness::Plain | Harness::Confirming(_) => &["cw_plain"],
            Harness::Unity => &["NULL"],
            Harness::Gtest => &["cw_gtest"],
        }
    }

    pub fn storage(self) -> &'static str {
        if self == Harness::Gtest { "" } else { "static " }
    }

    pub fn statement(self, statement: &str) -> String {
        let mut assertions = unity::ASSERTIONS.iter().filter(|_| self == Harness::Unity);
        match assertions.find(|(own, _)| statement.trim_start().starts_with(own)) {
            Some((own, unitys)) => statement.replacen(own, unitys, 1),
            None => statement.into(),
        }
    }

    /// All that follows the blocks.
    pub fn ending(self, blocks: &[&Block], names: &Names) -> String {
        names.respell(&self.plain_ending(blocks, names))
    }

    fn plain_ending(self, blocks: &[&Block], names: &Names) -> String {
        let whole = scenario(names);
        let each = |runner: &str| -> Vec<String> {
            tests(blocks, &whole).map(|name| format!("{runner}({name});")).collect()
        };
        let steps = blocks.iter().filter(|block| block.stateful);
        let steps: Vec<_> = steps.map(|step| format!("cw_reset(), {}();", step.name)).collect();
        let mut scenario = String::new();
        if !steps.is_empty() {
            scenario += "\n/* These steps build on state that only calls can set, so they run in order and once. */";
            scenario += &definition(&format!("{}void {whole}(void)", self.storage()), &steps);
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
                scenario + &unity::glue(names) + &definition("int main(void)", &body.concat())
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

/// The name of the test that runs the stateful blocks as its steps.
fn scenario(names: &Names) -> String {
    text::unique("test_scenario", |name| names.is_identifier(name))
}

fn tests<'a>(blocks: &[&'a Block], scenario: &'a str) -> impl Iterator<Item = &'a str> {
    let alone = blocks.iter().filter(|block| !block.stateful).map(|block| block.name.as_str());
    alone.chain(blocks.iter().any(|block| block.stateful).then_some(scenario))
}

/// The C++ file that registers the tests of `NAME.c` with GoogleTest.
pub fn gtest_file(name: &str, blocks: &[&Block], names: &Names) -> File {
    let whole = scenario(names);
    let group = text::identifier(name.strip_prefix("test_").unwrap_or(name), "suite");
    let declarations: String =
        tests(blocks, &whole).map(|test| format!("void {test}(void);\n")).collect();
    let registered = tests(blocks, &whole).map(|test| {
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
