//! Each strategy, alone, solves the kind of problem that it is known for.

use crate::harness::{Project, obligations};

/// Every branch of `f` in `source` is covered by `strategy` alone, and the suite passes natively.
#[track_caller]
fn covers(strategy: &str, source: &str) -> Project {
    let project = Project::new(&[("f.c", source)]);
    let arguments = format!(
        "gen f.c --function f --criterion branch --time 60s --no-confirm --strategy {strategy}"
    );
    project.casewright(&arguments).exits(0);
    let report = project.report();
    assert_eq!(obligations(&report, "open"), Vec::<&serde_json::Value>::new());
    assert_eq!(obligations(&report, "infeasible").len(), 0);
    project.build_and_run("casewright-out/test_f.c").exits(0);
    project
}

const LINEAR_PATH: &str = "int f(int x, int y, int z) {
    if (3 * x - 2 * y > 40) if (x + y + z == 1000) if (5 * z - x < -77) if (y > 300) return 1;
    return 0;
}";

#[test]
fn mutation_copies_compared_operands() {
    covers(
        "mutation",
        "int f(const unsigned *p) { return p[0] == 0xCAFEF00D && p[3] == 77 ? 1 : 0; }",
    );
}

#[test]
fn concolic_passes_a_checksum() {
    covers(
        "concolic",
        "int f(const unsigned char *m) {
            unsigned short sum = 0x1234;
            for (int i = 0; i < 6; i++) sum = sum * 31 + m[i];
            if (sum != (m[6] << 8 | m[7])) return -1;
            if (m[0] == 'G' && m[1] == 'O') return 1;
            return 0;
        }",
    );
}

#[test]
fn concolic_indexes_a_table() {
    covers(
        "concolic",
        "static const int table[8] = {3, 1, 4, 1, 5, 92, 6, 5};
        int f(unsigned char i, unsigned char j) { if (i + j < 8 && table[i + j] == 92) return 1; return 0; }",
    );
}

#[test]
fn concolic_makes_two_pointers_meet() {
    covers(
        "concolic",
        "int f(int *x, int *y) { *x = 20; *y = 50; if (*x == 50) return 1; return 0; }",
    );
}

#[test]
fn avm_descends_on_integers_and_floats() {
    covers("avm", "int f(short y) { int x = 2 * y; if (x >= 10) return 1; return 0; }");
    covers("avm", "int f(double x) { if (x * 3.0 + 1.5 == 91.875) return 1; return 0; }");
}

#[test]
fn chaining_sets_a_flag_in_a_loop() {
    covers(
        "chaining",
        "int f(const int *a) {
            int all = 1;
            for (int i = 0; i < 10; i++) if (a[i] != 1000 + i) all = 0;
            if (all) return 1;
            return 0;
        }",
    );
}

#[test]
fn chaining_steers_a_callee_through_its_records_to_success() {
    covers(
        "chaining",
        "unsigned next_word(void);
        struct entry { unsigned id; int found; };
        static int scan(struct entry *entry) {
            unsigned key = 0x5A5A5A5A, id = 0;
            int named = 0, committed = 0;
            for (int i = 0; i < 6; i++) {
                unsigned word = next_word() ^ key;
                key = word * 31 + 7;
                if (word >> 24 == 0x11) { named = 1; id = word & 0xFFFF; }
                else if (word == 0x22000000) { committed = 1; entry->found = named; entry->id = id; }
                else break;
            }
            return committed ? 0 : -1;
        }
        int f(void) {
            struct entry first = {0}, second = {0};
            if (scan(&first) || !first.found) return -1;
            if (scan(&second) || !second.found) return -2;
            return first.id == second.id + 300 ? 1 : 0;
        }",
    );
}

#[test]
fn genetic_drives_a_state_machine() {
    covers(
        "genetic",
        "int f(const unsigned char *events) {
            int state = 0;
            for (int i = 0; i < 16; i++) state += (events[i] & 7) == (state * 5 + 3) % 8;
            if (state >= 14) return 1;
            return 0;
        }",
    );
}

#[test]
fn relaxation_solves_a_linear_path() {
    covers("relaxation", LINEAR_PATH);
}

#[test]
fn linear_solves_a_linear_path() {
    covers("linear", LINEAR_PATH);
}

#[test]
fn bounded_solves_whole_functions() {
    covers("bounded", "int f(int X, int Y) { if (3 * X + Y * Y == 7) return 1; return 0; }");
    covers(
        "bounded",
        "int f(const unsigned char *a) {
            int matches = 0;
            for (int i = 0; i < 64; i++) if (a[i] == 42) matches++;
            if (matches == 47) return 1;
            return 0;
        }",
    );
}

#[test]
fn intervals_find_ranges_and_refute_empty_ones() {
    covers("intervals", "int f(int x, int y) { if (x > 10) return y; return 0; }");
    let project =
        Project::new(&[("f.c", "int f(int x) { if (x > 10) if (x < 5) return 1; return 0; }")]);
    project.casewright("gen f.c --no-confirm --strategy intervals").exits(0);
    let report = project.report();
    assert!(obligations(&report, "open").is_empty());
    assert!(obligations(&report, "infeasible").iter().any(|o| o["text"] == "x < 5"));
}

#[test]
fn partition_finds_the_six_paths_of_mid() {
    let project = Project::copying(&["examples/mid.c"]);
    project.casewright("gen mid.c --no-confirm --strategy partition").exits(0);
    let report = project.report();
    assert!(obligations(&report, "open").is_empty());
    assert_eq!(report["tests"], 6);
}
