//! What `gen` says when it cannot be sure: a build that disagrees with the VM, or no solver.

use crate::harness::{CASEWRIGHT, Project, Ran, obligations};

const CLAMP: &str = "int clamp(int a) { if (a > 9) { if (a > 5) return 9; } return a; }\n";

/// The functions in which an obligation has this status, and a reason with these words.
fn functions(project: &Project, status: &str, words: &str) -> Vec<String> {
    let report = project.report();
    let found = obligations(&report, status).into_iter();
    let found = found.filter(|it| it["reason"].as_str().unwrap().contains(words));
    let mut names: Vec<_> = found.map(|it| it["function"].as_str().unwrap().to_owned()).collect();
    names.dedup();
    names
}

#[test]
fn no_proof_counts_in_a_function_that_the_compilers_disagree_on() {
    let source = "#ifdef __clang__\nint limit(void) { return 100; }\n\
                  #else\nint limit(void) { return 300; }\n#endif\n\
                  int within(int a) { if (a > 200) { if (a < limit()) return 1; } return 0; }\n";
    let project = Project::new(&[("f.c", &format!("{source}{CLAMP}"))]);
    for _ in 0..2 {
        project.casewright("gen f.c --time 1m").exits(0);
        assert_eq!(functions(&project, "open", "expected 0 (gcc -O2)"), ["within"]);
        assert_eq!(functions(&project, "infeasible", ""), ["clamp"]);
        // The weakened test is kept, and passes from now on.
        project.write("f.c", project.read("f.c") + "\n");
    }
}

#[test]
fn one_refuted_proof_voids_the_others_of_its_file() {
    let source = "int sign(char c) { if (c < 0 || c > 127) return 1; return 0; }\n";
    let project = Project::new(&[("f.c", &format!("{source}{CLAMP}"))]);
    let clang = project.run("sh", "-c 'command -v clang-19'").stdout;
    project.write(
        "bin/clang-19",
        format!("#!/bin/sh\nexec {} -funsigned-char \"$@\"\n", clang.trim()),
    );
    let script =
        format!("chmod +x bin/*; PATH=$PWD/bin:$PATH exec '{CASEWRIGHT}' gen f.c --time 1m");
    Ran::of(project.command("sh").args(["-c", &script])).exits(0).says("A PROOF IS WRONG");
    assert_eq!(functions(&project, "open", "a test refutes a proof"), ["clamp"]);
    assert!(functions(&project, "infeasible", "").is_empty());
}

#[test]
fn a_solver_that_is_missing_or_mistyped_is_pointed_out() {
    let project = Project::new(&[("f.c", CLAMP)]);
    let ran = project.casewright_with_only(&["clang-19"], "gen f.c --no-confirm");
    ran.exits(0).says("no SMT solver found");
    let mut command = project.command(CASEWRIGHT);
    command.env("CASEWRIGHT_SOLVER", "zz3").args(["gen", "f.c", "--no-confirm"]);
    Ran::of(&mut command).exits(0).says("`zz3` was not found");
    assert!(!project.casewright("gen f.c --no-confirm").stdout.contains("solver"));
}
