//! Inputs from one constraint system, checked against what the C says.

use casewright_prove::{Bounded, Bounds};
use ir::{Aim, Origin, Shape, Word};

use crate::{EFFORT, compile, function, solver, statement};

/// Values, with the origin and offset of their slots, on which `f` reaches its `return 1;`.
fn solve(text: &str) -> Option<Vec<(Origin, i64, Word)>> {
    let (program, mut shape) = (compile(text, vec![]), Shape::default());
    let line = text.lines().position(|line| line.contains("return 1;")).unwrap() as u32 + 1;
    let mut bounded = Bounded::new(&program, function(&program, "f"), Bounds::default());
    let input = bounded.solve(&statement(&program, line), &mut shape, &mut solver(), EFFORT)?;
    let place = |(slot, word)| {
        let ir::Slot { region, offset, .. } = shape.slots[slot];
        (shape.regions[region].origin, offset, word)
    };
    Some(input.into_iter().map(place).collect())
}

fn pointees(values: &[(Origin, i64, Word)]) -> Vec<Word> {
    let mut found: Vec<_> = values.iter().filter(|it| matches!(it.0, Origin::Pointee(_))).collect();
    found.sort_by_key(|it| it.1);
    found.into_iter().map(|it| it.2).collect()
}

#[test]
fn solves_a_quadratic_without_overflow() {
    let values = solve("int f(int x, int y) { if (3*x + y*y == 7)\n return 1;\n return 0; }");
    let [(_, _, x), (_, _, y)] = values.unwrap()[..] else { panic!("two parameters") };
    assert_eq!(3 * x + y * y, 7);
}

#[test]
fn finds_nothing_that_needs_undefined_behaviour() {
    assert_eq!(solve("int f(int a) { if (a + 100 < a)\n return 1;\n return 0; }"), None);
    assert_eq!(solve("int f(int *p) { *p = 0; if (!p)\n return 1;\n return 0; }"), None);
}

#[test]
fn counts_matches_in_one_query() {
    let text = "int f(const int *a) {
        int n = 0;
        for (int i = 0; i < 64; i++) if (a[i] == 1234) n++;
        if (n == 47)
            return 1;
        return 0;
    }";
    let elements = pointees(&solve(text).unwrap());
    assert_eq!(elements.iter().filter(|&&element| element == 1234).count(), 47);
}

#[test]
fn satisfies_a_flag_folded_in_a_loop() {
    let text = "int f(const unsigned *a) {
        _Bool ok = 1;
        for (unsigned i = 0; i < 4; i++) ok &= a[i] == 100 + i;
        if (ok)
            return 1;
        return 0;
    }";
    assert_eq!(pointees(&solve(text).unwrap()), [100, 101, 102, 103]);
}

#[test]
fn drives_a_state_machine_through_an_array_of_events() {
    let text = "struct machine { int state; };
    static void feed(struct machine *m, char event) {
        m->state = event == \"launch\"[m->state] ? m->state + 1 : 0;
    }
    int f(const char *events, int count) {
        struct machine m = {0};
        for (int i = 0; i < count && m.state < 6; i++) feed(&m, events[i]);
        if (m.state == 6)
            return 1;
        return 0;
    }";
    let events: String = pointees(&solve(text).unwrap()).iter().map(|&e| e as u8 as char).collect();
    assert!(events.contains("launch"), "{events:?}");
}

#[test]
fn sets_globals_stubs_and_null_pointers() {
    let text = "int mode; int sense(void); void fetch(int *out);
    int f(int *p) {
        int got;
        fetch(&got);
        if (!p && mode == 3 && sense() == 4 && sense() == 5 && got == 6)
            return 1;
        return 0;
    }";
    let describe = |(origin, _, word)| match origin {
        Origin::Parameter(_) => format!("{:?}", Aim::of(word)),
        Origin::StubResult(stub) => format!("call {} gives {word}", stub.call),
        Origin::StubOutput(_, argument) => format!("argument {argument} gets {word}"),
        _ => format!("global {word}"),
    };
    let found: Vec<String> = solve(text).unwrap().into_iter().map(describe).collect();
    let wanted =
        ["Address(0)", "global 3", "call 0 gives 4", "call 1 gives 5", "argument 0 gets 6"];
    assert_eq!(found, wanted);
}
