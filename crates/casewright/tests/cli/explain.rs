//! `explain`, on the worked examples of the papers that it follows.

use crate::harness::Project;

#[test]
fn mid_has_six_paths_with_their_formulas() {
    let project = Project::copying(&["examples/mid.c"]);
    let ran = project.casewright("explain mid.c --function mid --time 1m").exits(0);
    let ran =
        ran.says("path     5: `y < z` false, 11: `x > y` true\n    formula  y >= z && x > y\n");
    assert_eq!(ran.stdout.matches("    formula  ").count(), 6, "{}", ran.stdout);
    let (_, partition) = ran.stdout.split_once("Partition of the input domain").unwrap();
    let paths: std::collections::BTreeSet<_> =
        partition.lines().filter(|line| line.contains("  path ")).collect();
    assert_eq!(paths.len(), 6, "{partition}");
}

#[test]
fn nested_ifs_go_from_40_to_100_percent() {
    Project::copying(&["examples/nested.c"])
        .casewright("explain nested.c --function nested --nested --time 1m")
        .exits(0)
        .says("MC/DC needs rows 1, 2, 3, 5, 9.")
        .says("With 5 tests: 2 of 5 rows (40%), 1 of 4 conditions.")
        .says("With 8 tests: 5 of 5 rows (100%), 4 of 4 conditions.")
        .says("a = 10, b = 19, c = 0, d = 4")
        .says("a = 10, b = 0, c = 7, d = 4")
        .says("a = 0, b = 19, c = 7, d = 4");
}

#[test]
fn a_line_gets_the_ranges_that_it_needs() {
    let source = "int f(int x, int y)\n{\n    if (x > 10) {\n        if (x < 5)\n            return 2;\n        return y;\n    }\n    return 0;\n}\n";
    let project = Project::new(&[("f.c", source)]);
    let line =
        |number: u32| project.casewright(&format!("explain f.c --function f --line {number}"));
    line(6).exits(0).says("x in [11, 2147483647], any y");
    line(5).exits(0).says("no input reaches it");
    line(40).exits(2).says("line 40 has no code");
}
