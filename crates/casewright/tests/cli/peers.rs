//! Whole programs that were written for CREST, KLEE and Test-Comp.

use crate::harness::{Project, obligations};

const CREST: &str = r#"#include <crest.h>
#include <stdio.h>
int calls, limit = 10;
unsigned char key;
static int twice(int x) { calls++; return 2 * x; }
int main(void)
{
    short a;
    int b = 0;
    CREST_short(a);
    CREST_int(b);
    CREST_unsigned_char(key);
    if (twice(a) == b && a > limit && key == 200)
        printf("found after %d\n", calls);
}
"#;

const KLEE: &str = r#"#include "klee/klee.h"
static char page[3000];
int main()
{
    int x;
    klee_make_symbolic(page, sizeof page, "page");
    klee_make_symbolic(&x, sizeof x, "x");
    klee_assume(x > 100);
    if (x < 50)
        return 1;
    int step = klee_range(3, 7, "step");
    if (step == 7)
        return 2;
    if (page[2999] == 'z' && klee_int("n") == step)
        return 3;
    klee_assert(x != 12345);
    return 0;
}
"#;

const TEST_COMP: &str = r#"#include <assert.h>
extern int __VERIFIER_nondet_int(void);
extern unsigned char __VERIFIER_nondet_uchar(void);
extern void __VERIFIER_assume(int);
void reach_error(void) { assert(0); }
int total = 5;
int main(void)
{
    int x = __VERIFIER_nondet_int();
    __VERIFIER_assume(x < -10);
    total += __VERIFIER_nondet_uchar();
    if (total == 205 && x == -77)
        reach_error();
    if (total > 100)
        return 1;
    return 0;
}
"#;

const BUILD: &str = "-Icasewright-out/include casewright-out/test_prog.c";

#[test]
fn a_crest_program_is_run_from_main_with_its_globals_as_they_start() {
    let project = Project::new(&[("prog.c", CREST)]);
    project.casewright("gen prog.c --time 60s --fail-under 100").exits(0).says("passing natively");
    let report = project.report();
    assert!(report["test_cases"].as_array().unwrap().iter().all(|t| t["function"] == "main"));
    assert_eq!(report["warnings"].as_array().map_or(0, Vec::len), 0, "{report}");
    assert!(!project.read("casewright-out/test_prog.c").contains("limit ="));
    project.build_and_run(BUILD).exits(0);
}

#[test]
fn a_klee_program_keeps_to_its_assumptions() {
    let project = Project::new(&[("prog.c", KLEE)]);
    project.casewright("gen prog.c --time 60s --fail-under 100").exits(0).says("passing natively");
    let report = project.report();
    let infeasible = obligations(&report, "infeasible");
    let texts: Vec<_> = infeasible.iter().map(|o| o["text"].as_str().unwrap()).collect();
    assert_eq!(texts, ["x < 50", "return 1", "step == 7", "return 2"]);
    assert_eq!(report["findings"][0]["kind"], "failed-assertion");
    project.build_and_run(BUILD).exits(0);
}

#[test]
fn a_test_comp_program_also_gets_an_xml_suite() {
    let project = Project::new(&[("prog.c", TEST_COMP)]);
    project.casewright("gen prog.c").exits(0).says("passing natively");
    project.build_and_run("casewright-out/test_prog.c").exits(0);
    let read = |name: &str| project.read(&format!("casewright-out/test-suite/prog/{name}.xml"));
    let hash = project.run("sha256sum", "prog.c").stdout;
    assert!(read("metadata").contains(&format!("<programhash>{}</programhash>", &hash[..64])));
    let tests = project.report()["tests"].as_u64().unwrap();
    assert!(read("testcase-1").contains("<testcase>\n  <input>-"));
    let error = "<testcase coversError=\"true\">\n  <input>-77</input>\n  <input>200</input>\n";
    let last = read(&format!("testcase-{}", tests + 1));
    assert!(last.contains(error), "{last}");
}
