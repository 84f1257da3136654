//! Running again: what is kept, what is reported, and what is never overwritten.

use std::os::unix::fs::MetadataExt;

use crate::harness::{Project, obligations};
use crate::projects::LOCK;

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

#[test]
fn losing_the_last_call_of_a_stub_is_a_changed_result() {
    let source = "void unlock(void);\nint f(int a) { unlock(); return a & 3; }\n\
                  int g(int a) { return a > 3 ? 10 : 20; }\n";
    let project = Project::new(&[("pump.c", source)]);
    project.casewright("gen pump.c").exits(0);
    let before = project.read(SUITE);
    project.edit("pump.c", "unlock(); return", "return");
    project.edit("pump.c", "10 : 20", "11 : 20");
    let ran = project.casewright("gen pump.c").exits(1);
    ran.says("missing call of unlock").says("is 11, expected 10");
    assert_eq!(project.read(SUITE), before);
}

#[test]
fn tests_of_changed_code_that_cannot_be_run_are_replaced_only_on_request() {
    let project = generated();
    let held = |options: &str| {
        let before = project.read(SUITE);
        let ran = project.casewright(&format!("gen pump.c {options}")).exits(1);
        ran.says("earlier tests of it cannot be run").says("--accept");
        assert_eq!(project.read(SUITE), before);
    };
    project.edit("pump.c", "return 9", "return 8");
    held("--target msp430");
    project.casewright("gen pump.c --target msp430 --accept").exits(0);
    project.edit("pump.c", "int rate", "/* Litres a second. */\nint rate");
    project.casewright("gen pump.c --target msp430").exits(0);
    project.write("pump.h", "#define HIGH 60\n");
    held("--target msp430");
}

#[test]
fn kept_tests_stay_independent_when_an_edit_makes_them_share_a_global() {
    let source = "int seen, also, *alias = &also;\nint f(int a) { return a & 1; }\n\
                  int g(int a) { return a & 2; }\n";
    let project = Project::new(&[("pump.c", source)]);
    project.casewright("gen pump.c").exits(0);
    project.edit("pump.c", "return a & 1;", "seen = *alias = 1; return a & 1;");
    project.edit("pump.c", "return a & 2;", "return (a & 2) + seen + also;");
    project.casewright("gen pump.c").exits(0).says("passing natively");
    project.build_and_run(SUITE).exits(0);
}

#[test]
fn a_namesake_does_not_take_over_another_source_s_suite() {
    let project = generated();
    let before = project.read(SUITE);
    project.write("spare/pump.c", "int spare(int a) { return a & 1; }\n");
    project.casewright("gen spare/pump.c").exits(2).says("holds the tests of pump.c");
    assert_eq!(project.read(SUITE), before);
    std::fs::remove_file(project.path("pump.c")).unwrap();
    project.casewright("gen spare/pump.c --no-confirm").exits(0);
}

#[test]
fn naming_a_function_or_measuring_keeps_the_other_tests() {
    let project = generated();
    let before = project.read(SUITE);
    project.write("mine.c", "#include \"pump.c\"\nint main(void) { return rate(0) - 1; }\n");
    for command in [
        "gen pump.c --function rate",
        "cover pump.c --run 'cc mine.c && ./a.out'",
        "gen pump.c",
        "gen pump.c --function rate --no-confirm",
    ] {
        project.casewright(&format!("{command} --fail-under 100")).exits(0);
        assert_eq!(project.read(SUITE), before, "{command}");
    }

    // Tests that were kept aside give way to a precondition that came in the meantime.
    project.write("casewright.toml", "[function.alarm_on]\nranges.heat = [1000, 2000]");
    project.casewright("gen pump.c --function rate").exits(0);
    assert!(project.read(SUITE).contains("/* heat */ 91"));
    project.casewright("gen pump.c").exits(0);
    assert!(!project.read(SUITE).contains("/* heat */ 91"));
}

#[test]
fn a_cross_suite_is_confirmed_once_the_tools_are_there() {
    let project = Project::new(&[("pump.c", "int f(int a) { return a > 1 ? 5 : 6; }\n")]);
    let command = "gen pump.c --target arm-linux-gnueabihf";
    let ran = project.casewright_with_only(&["clang-19", "z3"], command);
    ran.exits(0).says("unconfirmed");
    project.casewright(command).exits(0).says("passing natively");
}

#[test]
fn the_next_run_goes_on_with_what_the_total_time_cut_off() {
    let project = Project::new(&[("pump.c", &format!("{LOCK}int f(int a) {{ return a & 1; }}\n"))]);
    let state = "casewright-out/.casewright/tests/test_pump.json";
    let run = || {
        project.casewright("gen pump.c --time 1h --total-time 2s --no-confirm").exits(0);
        project.path(state).metadata().unwrap().modified().unwrap()
    };
    let (first, tests) = (run(), project.report()["test_cases"].take());
    assert!(project.json(state)["functions"]["unlock"].get("gaps").is_none());
    assert_ne!(run(), first);
    let report = project.report();
    assert_eq!((&report["test_cases"], &report["cut_short"]), (&tests, &true.into()));
    assert_eq!(report["warnings"], serde_json::json!([]));
}
