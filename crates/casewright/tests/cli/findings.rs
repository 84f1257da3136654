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
