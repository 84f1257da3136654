//! Each format for CI, read by a program that consumes it.

use serde_json::Value;

use crate::harness::Project;

/// Only an overflow reaches line 4, which is a finding.
const SOURCE: &str = "\
int wraps(int a)
{
    if (a + 100 < a)
        return 1;
    return 0;
}
";

#[test]
fn real_consumers_read_every_format() {
    let project = Project::new(&[]);
    project.run("git", "init -q").exits(0);
    project
        .run(
            "git",
            "-c user.name=test -c user.email=test@example.org commit -q --allow-empty -m start",
        )
        .exits(0);
    project.write("r&d/wraps.c", SOURCE);
    project.run("git", "add .").exits(0);
    for _ in 0..2 {
        project
            .casewright("gen r&d/wraps.c --time 1s --emit junit,lcov,cobertura,sarif --out .")
            .exits(0);
    }

    project
        .run("genhtml", "lcov.info --branch-coverage --output-directory html")
        .exits(0)
        .says("(2 of 3 lines)")
        .says("(1 of 1 function)")
        .says("(1 of 2 branches)");
    project
        .run("diff-cover", "cobertura.xml --compare-branch HEAD")
        .exits(0)
        .says("r&d/wraps.c (66.7%): Missing lines 4");

    let text = project.read("findings.sarif");
    let sarif: serde_sarif::sarif::Sarif = serde_json::from_str(&text).unwrap();
    let read = serde_json::to_value(sarif).unwrap();
    assert_eq!(read, serde_json::from_str::<Value>(&text).unwrap(), "a key is not in the schema");
    let result = &read["runs"][0]["results"][0];
    assert_eq!(result["ruleId"], "signed-overflow");
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "r%26d/wraps.c"
    );

    let script = "import junitparser\nfor suite in junitparser.JUnitXml.fromfile('junit.xml'):\n  \
                  print(suite.name, suite.tests, suite.failures, [len(case.result) for case in suite])";
    let junit = || project.run("/usr/bin/python3", &shell_words::join(["-c", script])).exits(0);
    junit().says("r&d/wraps.c 1 0 [0]");
    project.edit("r&d/wraps.c", "return 0", "return 2");
    project.casewright("gen r&d/wraps.c --time 1s --emit junit --out .").exits(1);
    junit().says("r&d/wraps.c 1 1 [1]");
}

#[test]
fn no_green_report_outlives_a_run_in_which_every_source_failed() {
    let project = Project::new(&[("f.c", "int f(int a) { return a & 1; }\n")]);
    project.casewright("gen f.c --no-confirm --emit junit").exits(0);
    project.write("f.c", "oops");
    project.casewright("gen f.c --no-confirm --emit junit").exits(2);
    assert!(project.read("casewright-out/junit.xml").contains("errors=\"1\""));
    assert_eq!(project.json("casewright-out/report.json")["failures"][0]["source"], "f.c");
}

#[test]
fn the_report_records_all_that_was_read_and_asked_for() {
    let project = Project::new(&[
        ("f.c", "#include \"g.h\"\nint f(int a) { return g(a) & 1; }\n"),
        ("g.h", "int g(int);\n"),
        ("g.c", "int g(int a) { return a; }\n"),
        ("casewright.toml", "flags = []\n"),
    ]);
    project.casewright("gen f.c --link g.c --function f --time 3s --loop-bound 4").exits(0);
    let report = project.json("casewright-out/report.json");
    for name in ["g.h", "g.c", "casewright.toml"] {
        assert_eq!(report["inputs"][name], project.run("sha256sum", name).stdout[..64]);
    }
    let run = &report["run"];
    assert_eq!((&run["functions"][0], &run["time"]), (&"f".into(), &"3s".into()));
    assert_eq!(run["loop_bound"], 4);
    assert!(run["tools"][0].as_str().unwrap().starts_with("libclang: "), "{run}");
}
