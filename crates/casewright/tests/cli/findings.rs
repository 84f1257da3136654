//! Which faults are findings, and which rest on a guess.

use crate::harness::Project;

/// The kind and line of each finding in `source`, whose suite must pass.
#[track_caller]
fn findings(source: &str) -> Vec<(String, u64)> {
    let project = Project::new(&[("f.c", source)]);
    project.casewright("gen f.c --no-confirm --time 2s");
    project.build_and_run("casewright-out/test_f.c").exits(0);
    let report = project.report();
    let found = report["findings"].as_array().unwrap().iter();
    found.map(|f| (f["kind"].as_str().unwrap().to_owned(), f["line"].as_u64().unwrap())).collect()
}

#[test]
fn faults_from_valid_inputs_are_findings() {
    let found = findings(
        "#include <assert.h>
        #include <stdlib.h>
        int divide(short a) { return 100 / (a * 3 - 7779); }
        int add(int a) { return a + 100 < a; }
        int index_past(unsigned char i) { static const int t[10] = {1}; return i <= 10 ? t[i] : 0; }
        void asserts(int a) { assert(a != 4242); }
        unsigned shift(unsigned char n) { return 1u << n; }
        int unset(int a) { int x; if (a != 9) x = 1; return x; }
        void spin(unsigned char n) { unsigned char i = 0; while (i != n) i += n & 1 ? 0 : 1; }
        int *unchecked(void) { int *p = malloc(sizeof *p); *p = 1; return p; }",
    );
    let expected = [
        ("division-by-zero", 3),
        ("signed-overflow", 4),
        ("out-of-bounds", 5),
        ("failed-assertion", 6),
        ("bad-shift", 7),
        ("uninitialised-read", 8),
        ("endless-loop", 9),
        ("null-dereference", 10),
    ];
    assert_eq!(found, expected.map(|(kind, line)| (kind.to_owned(), line)));
}

#[test]
fn state_that_the_file_keeps_is_a_guess_beyond_one_number() {
    let found = findings(
        "struct settings { int divisor; };
        struct device { const struct settings *settings; int mode; unsigned count; int slots[4]; };
        void start(struct device *d, const struct settings *s) { d->settings = s; d->mode = 0; }
        int scaled(struct device *d) { return 1000 / d->settings->divisor; }
        int peek(struct device *d) { return d->mode == 5 ? d->slots[d->count] : 0; }
        void push(struct device *d, int value) { d->slots[d->count++] = value; }",
    );
    assert_eq!(found, [("out-of-bounds".to_owned(), 6)]);
}

#[test]
fn faults_from_guesses_are_not() {
    let found = findings(
        "#include <assert.h>
        struct node { struct node *next; unsigned value; };
        unsigned second(const struct node *n) { assert(n); return n->next->value; }
        char far(const char *text, unsigned at) { return text[at]; }
        static int ratio(int a) { return 100 / a; }
        int safe(void) { return ratio(5); }
        static unsigned char cursor, ring[4];
        void push(unsigned char c) { ring[cursor] = c; cursor = (cursor + 1) % 4; }
        void wait_for(volatile int *flag) { while (!*flag) {} }",
    );
    assert_eq!(found, []);
}

#[test]
fn two_faults_on_one_line_are_two_findings() {
    let found = findings("int f(unsigned char a, unsigned char b) { return 9 / a + 9 / b; }");
    assert_eq!(found, [("division-by-zero".to_owned(), 1), ("division-by-zero".to_owned(), 1)]);
}

#[test]
fn a_harmless_edit_keeps_the_findings() {
    let source = "int f(int a, int b) { if (a > 5) return 100 / (b - 77); return 1; }";
    let project = Project::new(&[("f.c", source)]);
    project.casewright("gen f.c").exits(0);
    let before = project.report()["findings"].as_array().unwrap().len();
    project.edit("f.c", "return 1;", "int one = 1; return one;");
    project.casewright("gen f.c").exits(0);
    assert!(before > 0 && project.report()["findings"].as_array().unwrap().len() == before);
}

#[test]
fn a_requirement_that_only_a_run_of_calls_breaks_is_violated() {
    let source = "int tick(int step) { static int count; if (step == 1) count++; return count; }";
    let stated = "[[function.tick.ensures]]\nid = 'R1'\nholds = 'result <= 3'";
    let project = Project::new(&[("f.c", source), ("casewright.toml", stated)]);
    project.casewright("gen f.c").exits(1);
    let reproducer = project.report()["findings"][0]["reproducer"].take();
    project
        .build_and_run(&format!("casewright-out/{}", reproducer.as_str().unwrap()))
        .exits(1)
        .says("is false");
}

#[test]
fn what_a_precondition_calls_is_not_covered_by_that() {
    let source = "int valid(int x) { if (x > 3) return 1; return 0; }
        int use(int x, int y) { if (y == 12345) return valid(x); return 0; }";
    let stated = "[function.use]\nrequires = ['valid(x) || valid(x + 10)']";
    let project = Project::new(&[("f.c", source), ("casewright.toml", stated)]);
    project.casewright("gen f.c --function use --fail-under 100").exits(0);
}
