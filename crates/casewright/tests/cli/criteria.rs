//! The criteria `path` and `def-use`.

use crate::harness::{Project, obligations};

const MID: &str = "int mid(int x, int y, int z)
{
    int m = z;
    if (y < z) {
        if (x < y) m = y;
        else if (x < z) m = x;
    } else {
        if (x > y) m = y;
        else if (x > z) m = x;
    }
    return m;
}
";

const TWICE: &str = "int twice(int a)
{
    int x = 1;
    if (a > 1000)
        x = 2;
    if (a > 2000)
        return x;
    return x > 1 ? 7 : 8;
}
";

const COUNT: &str = "int count(const int *values, int n)
{
    int found = 0;
    for (int i = 0; i < n; i++)
        if (values[i] == 4711)
            found++;
    return found;
}
";

/// The texts of the obligations of one kind that are covered, infeasible and open.
fn texts(project: &Project, kind: &str) -> [Vec<String>; 3] {
    let report = project.report();
    assert_eq!(report["confirmed"], true);
    ["covered", "infeasible", "open"].map(|status| {
        let of_kind = obligations(&report, status).into_iter().filter(|o| o["kind"] == kind);
        of_kind.map(|o| o["text"].as_str().unwrap().to_owned()).collect()
    })
}

#[test]
fn each_path_gets_a_test_or_a_proof() {
    let project = Project::new(&[("mid.c", MID), ("twice.c", TWICE)]);
    project.casewright("gen mid.c --criterion path --time 60s").exits(0);
    assert_eq!(texts(&project, "path").map(|texts| texts.len()), [6, 0, 0]);
    assert_eq!(project.report()["tests"], 6);

    project.casewright("gen twice.c --criterion path --time 60s").exits(0);
    let [mut covered, infeasible, open] = texts(&project, "path");
    covered.sort();
    let feasible = [
        "!(a > 1000), !(a > 2000), !(x > 1)",
        "a > 1000, !(a > 2000), x > 1",
        "a > 1000, a > 2000",
    ];
    assert_eq!(covered, feasible);
    assert_eq!((infeasible.len(), open.len()), (3, 0));
}

#[test]
fn the_loop_bound_decides_how_many_paths_there_are() {
    let project = Project::new(&[("count.c", COUNT)]);
    for (option, paths) in [("--loop-bound 0", 1), ("", 7), ("--loop-bound 4", 31)] {
        project.casewright(&format!("gen count.c --criterion path --time 60s {option}")).exits(0);
        assert_eq!(texts(&project, "path").map(|texts| texts.len()), [paths, 0, 0], "{option}");
    }
    let too_many = "gen count.c --criterion path --loop-bound 20 --fail-under 100";
    project.casewright(too_many).exits(1).says("try a lower --loop-bound");
}

#[test]
fn paths_through_a_loop_are_proved_infeasible() {
    let source = "int steps(int n, int up) {
        int sum = 0;
        for (int i = 0; i < n; i++) { if (up) sum++; else sum--; }
        return sum;
    }";
    let project = Project::new(&[("steps.c", source)]);
    project.casewright("gen steps.c --criterion path --time 60s").exits(0);
    assert_eq!(texts(&project, "path").map(|texts| texts.len()), [5, 2, 0]);
}

#[test]
fn each_def_use_pair_gets_a_test_or_a_proof() {
    let project = Project::new(&[("twice.c", TWICE), ("count.c", COUNT)]);
    project.casewright("gen twice.c --criterion def-use --time 60s").exits(0);
    let [covered, mut infeasible, open] = texts(&project, "def-use");
    infeasible.sort();
    let impossible =
        ["x from line 3 to line 7", "x from line 3 to x > 1", "x from line 5 to !(x > 1)"];
    assert_eq!(infeasible, impossible);
    assert_eq!((covered.len(), open.len()), (7, 0));

    // The second run starts from the first one's suite.
    for _ in 0..2 {
        project.casewright("gen count.c --criterion def-use --time 60s --fail-under 100").exits(0);
        let [covered, ..] = texts(&project, "def-use");
        assert!(covered.contains(&"found from line 6 to line 6".into()), "{covered:?}");
        project.write("count.c", format!("{COUNT}\n"));
    }
}

#[test]
fn a_deeply_nested_decision_gets_all_its_pairs() {
    let parameters: Vec<_> = (0..48).map(|n| format!("int a{n}")).collect();
    let decision =
        (1..48).fold("a0".to_owned(), |inner, n| format!("({inner} {} a{n})", ["||", "&&"][n % 2]));
    let source = format!("int f({}) {{ return {decision}; }}", parameters.join(", "));
    Project::new(&[("f.c", &source)])
        .casewright("gen f.c --no-confirm --time 1m --fail-under 100")
        .exits(0);
}
