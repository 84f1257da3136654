//! `gen` on single files: suites, obligations and findings.

use serde_json::{Value, json};

use crate::harness::{CASEWRIGHT, Project, Ran, obligations, repository};

fn of_kind<'a>(report: &'a Value, status: &str, kind: &str) -> Vec<&'a Value> {
    obligations(report, status).into_iter().filter(|it| it["kind"] == kind).collect()
}

#[test]
fn the_example_gets_a_suite_that_llvm_cov_counts_as_complete() {
    let project = Project::copying(&["examples/brake.c"]);
    project.casewright("gen brake.c").exits(0).says("passing natively");
    let counts = project.referee("brake.c", "casewright-out/test_brake.c", &[]);
    assert_eq!(counts["mcdc"], json!([3, 3]));
    assert_eq!(counts["branches"][0], counts["branches"][1]);

    let report = project.report();
    assert_eq!(of_kind(&report, "covered", "branch").len(), 2 * 4 + 3);
    assert_eq!(of_kind(&report, "covered", "mcdc").len(), 3);
    assert!(report["tests"].as_u64().unwrap() <= 7);
    let suite = project.read("casewright-out/test_brake.c");
    assert!(suite.contains("test_brake_speed_gt_limit_false"), "{suite}");
    assert!(suite.contains("`speed > limit` is false; pairs with test_brake_"), "{suite}");
}

#[test]
fn each_criterion_has_its_own_obligations() {
    let project = Project::copying(&["examples/brake.c"]);
    for (criterion, expected) in
        [("mcdc", [true, true]), ("branch", [true, false]), ("statement", [false; 2])]
    {
        project
            .casewright(&format!(
                "gen brake.c --no-confirm --criterion {criterion} --fail-under 100"
            ))
            .exits(0);
        let has = |kind| !of_kind(&project.report(), "covered", kind).is_empty();
        assert!(has("statement"));
        assert_eq!([has("branch"), has("mcdc")], expected, "{criterion}");
    }
}

#[test]
fn all_that_is_known_to_be_infeasible_is_proved_and_can_be_rechecked() {
    let project = Project::copying(&["benchmarks/units/valve_guard.c"]);
    project
        .casewright(
            "gen valve_guard.c --function valve_guard --unique-cause --export-proofs --time 1m",
        )
        .exits(0);
    let report = project.report();
    assert_eq!(obligations(&report, "open"), Vec::<&Value>::new());
    assert_eq!(of_kind(&report, "infeasible", "branch").len(), 12);
    assert_eq!(of_kind(&report, "infeasible", "mcdc").len(), 14);
    let scripts = report["proofs"].as_array().unwrap().iter().filter_map(|p| p["script"].as_str());
    let verdicts: Vec<_> =
        scripts.map(|path| project.run("z3", &format!("casewright-out/{path}")).stdout).collect();
    assert!(!verdicts.is_empty() && verdicts.iter().all(|v| v == "unsat\n"), "{verdicts:?}");
}

#[test]
fn a_masking_pair_is_accepted_only_where_unique_cause_is_impossible() {
    let source = "int pick(int m, int a, int b) { return (m > 0 && a) || (m <= 0 && b); }\n";
    let project = Project::new(&[("pick.c", source)]);
    project.casewright("gen pick.c --no-confirm --time 1m").exits(0).says("masking pair");
    let report = project.report();
    let pairs = of_kind(&report, "covered", "mcdc");
    let kinds: Vec<_> =
        pairs.iter().map(|it| it["pair"]["independence"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["unique-cause", "unique-cause", "masking", "unique-cause"]);

    project.casewright("gen pick.c --no-confirm --time 1m --unique-cause").exits(0);
    let report = project.report();
    let texts: Vec<_> =
        of_kind(&report, "infeasible", "mcdc").iter().map(|it| &it["text"]).collect();
    assert_eq!(texts, ["m <= 0"]);
}

const HELPERS: &str = "\
static int sign(int v) { if (v < 0) return -1; return v > 0; }
int magnitude(unsigned char c) { return sign(c); }
int other(int x) { return x > 3 ? 1 : 2; }
";

#[test]
fn what_only_a_direct_call_reaches_is_marked() {
    let project = Project::new(&[("h.c", HELPERS)]);
    project.casewright("gen h.c --no-confirm").exits(0).says("only by a direct call");
    let report = project.report();
    let marked = of_kind(&report, "covered", "branch")
        .into_iter()
        .filter(|it| it["direct_call_only"] == true);
    assert_eq!(
        marked.map(|it| json!([it["text"], it["value"]])).collect::<Vec<_>>(),
        [json!(["v < 0", true])]
    );
}

#[test]
fn a_named_function_brings_the_obligations_of_all_that_it_reaches() {
    let project = Project::new(&[("h.c", HELPERS)]);
    project.casewright("gen h.c --no-confirm --function magnitude --time 1m").exits(0);
    let report = project.report();
    let names = |list: &str, key: &str| -> Vec<Value> {
        report[list].as_array().unwrap().iter().map(|it| it[key].clone()).collect()
    };
    assert_eq!(names("functions", "name"), ["sign", "magnitude"]);
    assert!(names("test_cases", "function").iter().all(|name| name == "magnitude"));
    assert_eq!(of_kind(&report, "infeasible", "branch").len(), 1);
}

#[test]
fn a_fault_is_a_finding_with_a_reproducer_outside_the_suite() {
    let source = "unsigned share(unsigned total, unsigned n)\n{\n    if (n > 9)\n        return 0;\n    return total / n;\n}\n";
    let project = Project::new(&[("share.c", source)]);
    project.casewright("gen share.c").exits(0).says("share.c:5: division by zero in share");
    let finding = &project.report()["findings"][0];
    assert_eq!(
        json!([finding["kind"], finding["function"], finding["line"]]),
        json!(["division-by-zero", "share", 5])
    );
    let reproducer = format!("casewright-out/{}", finding["reproducer"].as_str().unwrap());
    project.build_and_run(&format!("-fsanitize=undefined {reproducer}")).says("division by zero");
    project.build_and_run("casewright-out/test_share.c").exits(0);

    project.edit("share.c", "    return total", "\n\n    return total");
    project.casewright("gen share.c").exits(0).says("share.c:7: division by zero in share");
    assert_eq!(project.report()["findings"].as_array().unwrap().len(), 1);

    project.edit("share.c", "n > 9", "n - 1 > 8");
    project.casewright("gen share.c").exits(0);
    assert_eq!(project.report()["findings"], json!([]));
    assert!(!project.path(&reproducer).exists());
}

#[test]
fn the_benchmark_prints_coverage_and_killed_mutants() {
    let project = Project::new(&[]);
    let mut command = project.command(repository("benchmarks/units.py"));
    command.args(["gear_select", "--time", "1m", "--casewright", CASEWRIGHT]);
    Ran::of(&mut command).exits(0).says("52/52 (100%) | 26/26 (100%)");
}
