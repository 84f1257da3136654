//! What counts as an obligation, and how it reads.

use ir::*;

use crate::Sample;

fn program(body: &str) -> Program {
    let head = "#include <assert.h>\n#include <ctype.h>\n#include <sys/param.h>\n\
        #define LIMIT 9\n#define INSIDE(x) ((x) > 0 && (x) < LIMIT)\n#define IS_ODD(x) ((x) & 1)\n\
        #define CHECK(c) do { if (c) return -1; } while (0)\nint g(int);\n";
    Sample::new(format!("{head}int f(int a, int b, int c) {{\n{body}\n}}")).program()
}

/// The conditions of each decision.
fn decisions(program: &Program) -> Vec<Vec<&str>> {
    let text = |&id: &ConditionId| &*program.conditions[id].site.text;
    program
        .decisions
        .iter()
        .map(|decision| decision.conditions.iter().map(text).collect())
        .collect()
}

fn texts(sites: &[Site]) -> Vec<&str> {
    sites.iter().map(|site| &*site.text).collect()
}

#[test]
fn decisions_are_found_wherever_they_stand() {
    let program = program(
        "int x = !(a && !b); g(a > 1 || /* why */\n  b  == 2); return g(a || c) && b ? x : 0;",
    );
    assert_eq!(
        decisions(&program),
        [["a", "!b"], ["a > 1", "b == 2"], ["g(a || c)", "b"], ["a", "c"]]
    );
    assert_eq!(program.decisions[DecisionId(0)].site.text, "!(a && !b)");
}

#[test]
fn macros_read_as_written_or_as_expanded() {
    let program = program("if (IS_ODD(a + 1) || INSIDE(b)) return 1; CHECK(c == LIMIT); return 0;");
    let expected =
        [vec!["IS_ODD(a + 1)", "b > 0 (in INSIDE)", "b < 9 (in INSIDE)"], vec!["c == LIMIT"]];
    assert_eq!(decisions(&program), expected);
}

#[test]
fn constants_and_what_they_switch_off_are_no_obligations() {
    let program = program(
        "const int off = 0; static const char table[] = {0, 1};\n\
         if (off) { if (a) g(1); } if (sizeof a > 1 && b) g(2); if (table[0] && c) g(3);\n\
         while (1) { if (a || 1 || c) return 1; } if (b > 2) return 2;",
    );
    assert_eq!(decisions(&program), [["b"], ["a"]]);
    assert!(
        !texts(&program.statements).iter().any(|text| ["g(1)", "g(3)", "return 2"].contains(text))
    );
}

#[test]
fn system_macros_add_only_what_the_user_wrote() {
    let program = program("assert(a); assert(a && b); if (isdigit(c)) return MAX(a, b); return 0;");
    assert_eq!(decisions(&program), [vec!["a", "b"], vec!["isdigit(c)"]]);
    assert_eq!(texts(&program.statements), ["assert(a)", "return MAX(a, b)", "return 0"]);
}

#[test]
fn a_switch_has_its_cases_and_a_default() {
    let program = program("switch (a) { case LIMIT: case 1 ... 3: b++; c++; break; } return b;");
    assert_eq!(texts(&program.cases), ["case LIMIT", "case 1 ... 3", "default"]);
    assert_eq!(texts(&program.statements), ["switch (a)", "b++", "return b"]);
}

#[test]
fn nested_ifs_fold_and_hold_what_cannot_fault() {
    let mut sample = Sample::new(
        "int f(int a, int *p) { if (a == 1) { if (*p) if (a < 9) return 1; } return 0; }",
    );
    sample.unit.nested = true;
    let program = sample.program();
    assert_eq!(decisions(&program), [["a == 1", "*p", "a < 9"]]);
    assert_eq!(
        [1, 2].map(|index| program.decisions[DecisionId(0)].logic.is_held(index)),
        [false, true]
    );
}

#[test]
fn a_construct_that_cannot_be_lowered_keeps_its_obligations() {
    let program = program("__asm__(\"syscall\" : \"=a\"(a) : \"r\"(b ? 1 : 2)); return a && c;");
    assert_eq!(decisions(&program), [vec!["b"], vec!["a", "c"]]);
    assert_eq!(
        program.functions[crate::function(&program, "f")].code().unwrap().unsupported,
        ["inline assembly"]
    );
}

#[test]
fn a_fingerprint_follows_meaning_and_not_position() {
    let print = |text: &str| {
        let program = Sample::new(format!("#include <assert.h>\n{text}")).program();
        program.functions[crate::function(&program, "f")].fingerprint
    };
    let f = "int f(int a) { assert(a); return a > 1 ? table[a] : 0; }";
    let original = print(&format!("const int table[4] = {{1}}; {f}"));
    assert_eq!(
        original,
        print(&format!("int e(int a) {{ return a ? 7 : 8; }}\nconst int table[4] = {{1}};\n{f}"))
    );
    assert_ne!(original, print(&format!("const int table[4] = {{2}}; {f}")));
}
