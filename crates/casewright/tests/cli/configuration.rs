//! `casewright.toml`: flags, exclusions, contracts and justifications.

use serde_json::json;

use crate::harness::{Project, obligations};

const SCALE: &str = "\
int scale(int level)
{
    if (level > 200)
        return 255;
    if (level == 77)
        return 101;
    return level / 2;
}
";

#[test]
fn mistakes_are_named_with_their_line() {
    let project = Project::new(&[("scale.c", SCALE)]);
    for (config, message) in [
        (
            "\u{feff}\r\nflgs = []\r\n",
            "casewright.toml:2: unknown key `flgs`; did you mean `flags`?",
        ),
        (
            "[function.scale]\nrequire = []",
            "casewright.toml:2: unknown key `require`; did you mean `requires`?",
        ),
        ("[function.scale]\nranges.level = [9, 1]", "casewright.toml:2: this range is empty"),
        ("[function.scale]\nrequires = ['levle > 0']", "levle"),
        ("flags = '-DX'", "casewright.toml:1"),
        ("\nflags = ['-I inc']", "casewright.toml:2: `-I inc` holds several words"),
        ("exclude = ['vendor\\a.c']", "casewright.toml:1: write `/`"),
        ("[justify]\nfile = 'scale.c'", "expected [[table]]"),
    ] {
        project.write("casewright.toml", config);
        project.casewright("gen scale.c").exits(2).says(message);
    }
    project.write("casewright.toml", "[function.scael]\nrequires = ['level > 0']");
    project.casewright("gen scale.c --no-confirm").exits(0).says("did you mean `scale`?");
}

#[test]
fn flags_and_exclusions_are_relative_to_the_configuration() {
    let project = Project::new(&[
        (
            "app/casewright.toml",
            "flags = ['-Iinc']\nexclude = ['vendor']\nexclude-functions = ['debug_*']\n[[files]]\npath = 'src/*.c'\nflags = ['-DSTEP=2']",
        ),
        ("app/inc/limit.h", "#define LIMIT 7\n"),
        (
            "app/src/a.c",
            "#include \"limit.h\"\nint a(int x) { return x > LIMIT ? STEP : 0; }\nint debug_a(int x) { return x ? 1 : 2; }\n",
        ),
        ("app/vendor/b.c", "not C at all"),
    ]);
    project.casewright("gen app/src/a.c app/vendor/b.c").exits(0).says("passing natively");
    assert_eq!(project.report()["functions"], json!([{ "name": "a", "line": 2, "hits": 2 }]));
}

#[test]
fn a_proof_names_the_precondition_that_it_rests_on() {
    let config = "[function.scale]\nranges.level = [0, 100]";
    let project = Project::new(&[("scale.c", SCALE), ("casewright.toml", config)]);
    project
        .casewright("gen scale.c --no-confirm --fail-under 100 --time 1m")
        .exits(0)
        .says("level >= 0 && level <= 100");
    assert_eq!(obligations(&project.report(), "infeasible")[0]["text"], "level > 200");
}

#[test]
fn a_stated_size_turns_an_overrun_into_a_finding() {
    let source = "int last(const unsigned char *data, unsigned n) { return n > 0 && n < 9 ? data[n] : 0; }\n";
    let project = Project::new(&[("last.c", source)]);
    project.casewright("gen last.c --no-confirm").exits(0);
    assert_eq!(project.report()["findings"], json!([]));
    project.write("casewright.toml", "[function.last]\nsizes.data = 'n'");
    project.casewright("gen last.c --no-confirm --time 1s").exits(0);
    assert_eq!(project.report()["findings"][0]["kind"], "out-of-bounds");
}

#[test]
fn requirements_are_traced_to_tests_and_a_violation_fails_the_run() {
    let config = "[function.scale]\nensures = [{ id = 'REQ-1', holds = 'result <= 255' }]";
    let project = Project::new(&[("scale.c", SCALE), ("casewright.toml", config)]);
    project.casewright("gen scale.c").exits(0).says("REQ-1 `result <= 255`: holds in 3 tests");
    assert_eq!(project.report()["requirements"][0]["tests"], json!([0, 1, 2]));
    assert!(project.read("casewright-out/test_scale.c").contains("REQ-1"));

    project.edit("casewright.toml", "result <= 255", "level != 133 || result == 0");
    project.casewright("gen scale.c").exits(1).says("level = 133");
    let report = project.report();
    assert_eq!(report["requirements"][0]["violated"], true);
    assert_eq!(report["findings"][0]["requirement"], "REQ-1");
}

#[test]
fn a_justification_follows_its_gap_until_that_is_covered_or_gone() {
    // Only an overflow makes the condition true, so it is neither covered nor infeasible.
    let source = "int wraps(int a)\n{\n    return a + 100 < a ? 1 : 0;\n}\n";
    let project = Project::new(&[("wraps.c", source)]);
    let run = || project.casewright("gen wraps.c --no-confirm --time 300ms --fail-under 100");
    run().exits(1).says("--fail-under is 100");

    let config = "[[justify]]\nfile = 'wraps.c'\nfunction = 'wraps'\ntext = 'a+100 < a'\nreason = 'Guards against wrapping.'";
    project.write("casewright.toml", config);
    project.edit("wraps.c", "int wraps", "\n\nint wraps");
    run().exits(0).says("wraps.c:5: `a + 100 < a` true: Guards against wrapping.");
    assert_eq!(obligations(&project.report(), "justified").len(), 1);

    project.edit("wraps.c", "(int a)", "(unsigned a)");
    run().exits(1).says("casewright.toml:1: `a+100 < a` in wraps is covered now");
    project.edit("wraps.c", "a + 100 < a", "a > 7");
    run().exits(1).says("is gone");
}

#[test]
fn a_contract_that_no_source_uses_is_reported() {
    let config = "[function.scale]\nensures = [{ id = 'REQ-1', holds = 'result <= 255' }]";
    let project = Project::new(&[("scale.c", SCALE), ("casewright.toml", config)]);
    let commands =
        json!([{ "directory": project.path(""), "file": "scale.c", "command": "cc -c scale.c" }]);
    project.write("compile_commands.json", commands.to_string());
    let run = |options| project.casewright(&format!("gen {options} --no-confirm --emit junit"));
    assert!(!run("-p .").exits(0).stdout.contains("not used"));

    let unused = "the contract of `scale` (REQ-1) was not used";
    project.write("casewright.toml", format!("exclude-functions = ['scale']\n{config}"));
    run("-p .").exits(1).says(unused).says("leaves that function out");
    project.write("casewright.toml", config);
    project.edit("scale.c", "int scale", "int brightness");
    run("scale.c").exits(0).says(unused);
    run("-p .").exits(1).says(unused);
    assert!(project.read("casewright-out/junit.xml").contains(unused));
    run("-p . --shard 1/1 --out shard").exits(0);
    project.casewright("merge shard").exits(1).says(unused);
}

#[test]
fn a_postcondition_may_use_macros_and_end_in_a_comment() {
    let config = "[function.scale]\nensures = [{ id = 'R', holds = 'result <= TOP // percent' }]";
    let source = format!("#define TOP 100\n{SCALE}");
    let project = Project::new(&[("scale.c", &source), ("casewright.toml", config)]);
    project.casewright("gen scale.c --no-confirm").exits(1);
    let reproducer = project.report()["findings"][0]["reproducer"].take();
    let reproducer = format!("casewright-out/{}", reproducer.as_str().unwrap());
    project.build_and_run(&reproducer).exits(1).says("is false");
    project.edit("scale.c", "TOP 100", "TOP 255");
    project.build_and_run(&reproducer).exits(0);
}
