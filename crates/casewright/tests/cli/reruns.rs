//! Running again: what is kept, what is reported, and what is never overwritten.

use std::os::unix::fs::MetadataExt;

use crate::harness::{Project, obligations};

const SUITE: &str = "casewright-out/test_pump.c";
const PUMP: &str = "\
#include \"pump.h\"
int rate(int level)
{
    if (level > HIGH)
        return 9;
    return 1;
}

int alarm_on(int heat, int flow)
{
    return heat > 90 && flow == 0;
}
";

fn generated() -> Project {
    let project = Project::new(&[("pump.c", PUMP), ("pump.h", "#define HIGH 50\n")]);
    project.casewright("gen pump.c").exits(0);
    project
}

#[test]
fn nothing_is_redone_until_something_that_was_read_changes() {
    let project = generated();
    let state = || {
        project.path("casewright-out/.casewright/tests/test_pump.json").metadata().unwrap().ino()
    };
    let (report, written) = (project.read("casewright-out/report.json"), state());
    project.casewright("gen pump.c").exits(0);
    assert_eq!((project.read("casewright-out/report.json"), state()), (report, written));

    project.write("pump.h", "#define HIGH 5000\n");
    project.casewright("gen pump.c").exits(1).says("has changed");
}

#[test]
fn an_edit_adds_only_the_tests_that_it_needs() {
    let project = generated();
    let (before, tests) = (project.read(SUITE), project.report()["test_cases"].take());
    project.edit("pump.c", "int rate", "/* Litres a second. */\n\nint rate");
    project.casewright("gen pump.c").exits(0);
    assert_eq!(project.read(SUITE), before);

    project.edit(
        "pump.c",
        "    return 1;",
        "    if (level == -7)\n        return 0;\n    return 1;",
    );
    project.casewright("gen pump.c --fail-under 100").exits(0);
    let report = project.report();
    let names = |tests: &serde_json::Value| -> Vec<_> {
        tests.as_array().unwrap().iter().map(|test| test["name"].clone()).collect()
    };
    let mut added = names(&report["test_cases"]);
    added.retain(|name| !names(&tests).contains(name));
    assert_eq!(added, ["test_rate_level_eq_minus_7_true"]);
    assert_eq!(report["tests"], names(&tests).len() + 1);
    project.build_and_run(SUITE).exits(0);
}

#[test]
fn a_changed_result_is_reported_until_it_is_accepted() {
    let project = generated();
    let before = project.read(SUITE);
    project.edit("pump.c", "return 9", "return 8");
    for _ in 0..2 {
        project
            .casewright("gen pump.c")
            .exits(1)
            .says("test_rate_level_gt_high_true has changed")
            .says("--accept");
        assert_eq!(project.read(SUITE), before);
    }
    project.casewright("gen pump.c --accept").exits(0);
    assert!(obligations(&project.report(), "open").is_empty());
    project.build_and_run(SUITE).exits(0);
}

#[test]
fn the_tests_of_a_function_go_with_it() {
    let project = generated();
    project.edit("pump.c", "int rate(int level)", "int speed(int level)");
    project.edit("pump.c", "int flow)", "int flow, int spare)");
    project
        .casewright("gen pump.c --fail-under 100")
        .exits(0)
        .says("was removed with rate")
        .says("no longer compiles");
    project.build_and_run(SUITE).exits(0);
}

#[test]
fn files_of_the_user_are_never_replaced() {
    let project = generated();
    let suite = project.read(SUITE);
    project.write(SUITE, suite.replace('\n', "\r\n"));
    project.casewright("gen pump.c").exits(0);

    for (text, message) in [
        (format!("/* Reviewed. */\n{suite}"), "has been edited"),
        (format!("{suite}/* Reviewed. */\n"), "has been edited"),
        ("int main(void) { return 0; }\n".into(), "was not written by Casewright"),
    ] {
        project.write(SUITE, &text);
        project.casewright("gen pump.c --fresh").exits(2).says(message);
        assert_eq!(project.read(SUITE), text);
    }
    project.write("mine/report.json", "{}");
    project.casewright("gen pump.c --out mine").exits(2).says("mine/report.json");
    assert_eq!(project.read("mine/report.json"), "{}");
}
