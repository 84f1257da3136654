//! What is proved and what must not be. In the C files, a line that ends in `// dead` must be
//! proved unreachable, with the reason if one follows, and one that ends in `// live` must not.

use casewright_prove::{Destination, Prover, Scope, Verdict, ranges};
use frontend::{Claim, Stated};
use ir::{Event, Program};

use crate::{EFFORT, compile, function, solver, statement};

fn check(text: &str, program: &Program, scope: Scope) {
    let (mut solver, mut wrong, mut checked) = (solver(), Vec::new(), 0);
    for (number, line) in (1..).zip(text.lines()) {
        let Some((_, expected)) = line.split_once("// ") else { continue };
        let event = statement(program, number);
        let mut prover = Prover::new(program, program.site(&event).function, scope);
        let found = match prover.prove_all(&[event], &mut solver, EFFORT).remove(0) {
            Verdict::Proved(proof) => proof.reason.replace("never reached", "dead"),
            _ => "live".into(),
        };
        if found != expected && (expected != "dead" || found == "live") {
            wrong.push(format!("{number}: {line}\n    but {found}"));
        }
        checked += 1;
    }
    assert!(checked > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn defensive_code_is_proved_dead() {
    let text = include_str!("defensive.c");
    check(text, &compile(text, vec![]), Scope::AnyCaller);
}

#[test]
fn nothing_is_proved_that_some_run_could_reach() {
    let text = include_str!("traps.c");
    check(text, &compile(text, vec![]), Scope::AnyCaller);
}

#[test]
fn nothing_is_proved_that_hardware_the_linker_or_another_compiler_could_reach() {
    check_from_public_functions(include_str!("embedded.c"), vec![]);
}

fn check_from_public_functions(text: &str, contracts: Vec<Stated>) {
    let program = compile(text, contracts);
    let is_public = |&id: &ir::FunctionId| !program.functions[id].is_static;
    let entries: Vec<_> = program.subjects().filter(is_public).collect();
    check(text, &program, Scope::Entries(&entries));
}

fn precondition(function: &str, expression: &str) -> Stated {
    Stated { function: function.into(), claim: Claim::Precondition, expression: expression.into() }
}

#[test]
fn entries_limit_the_calls_that_count() {
    let contracts = vec![precondition("gain", "x < 10"), precondition("strict", "x > 0")];
    check_from_public_functions(include_str!("entries.c"), contracts);
}

#[test]
fn a_proof_names_only_what_it_rests_on() {
    let text = "int f(int x, int y) {\nif (x > 20)\nreturn 1;\nif (y > 5 && y < 3)\nreturn 2;\nreturn 0; }";
    let program = compile(text, vec![precondition("f", "x < 10"), precondition("f", "y != 0")]);
    let entries = [function(&program, "f")];
    let mut prover = Prover::new(&program, entries[0], Scope::Entries(&entries));
    let stated = prover.prove_by_intervals(&statement(&program, 3)).unwrap();
    assert_eq!((stated.preconditions, stated.entries), (vec!["x < 10".into()], entries.into()));
    let general = prover.prove_by_intervals(&statement(&program, 5)).unwrap();
    assert_eq!((general.preconditions, general.entries), (vec![], vec![]));
}

#[test]
fn coupled_conditions_rule_out_vectors_with_a_script() {
    let text = "int f(unsigned m, int on) { return (m % 2 == 1 && on) || (m & 1) == 0; }";
    let program = compile(text, vec![]);
    let decision = program.decisions.ids().next().unwrap();
    let vectors = [[Some(false), None, Some(false)], [Some(true), Some(false), Some(false)]];
    let events = vectors.map(|vector| Event::Vector(decision, vector.into()));
    let mut prover = Prover::new(&program, function(&program, "f"), Scope::AnyCaller);
    let verdicts = prover.prove_all(&events, &mut solver(), EFFORT);
    let [Verdict::Proved(proof), Verdict::Possible] = &verdicts[..] else { panic!("{verdicts:?}") };
    assert_eq!(proof.reason, "(m & 1) == 0 follows from !(m % 2 == 1), line 1");
    assert!(proof.script.as_ref().unwrap().contains("(check-sat)"));
}

#[test]
fn ranges_flow_back_from_the_goal() {
    let text = "int f(int x, int y, double z) {
        if (x > 10)
            return 1;
        x = y * 2;
        if (x >= 10 && z < 0.5 && z >= -1)
            return 2;
        if (y == -3 || y == -7)
            return 3;
        if (y > 0 && y < 0)
            return 4;
        return 0;
    }";
    let program = compile(text, vec![]);
    let at = |line| {
        let found = ranges(&program, function(&program, "f"), Destination::Line(line))?;
        Some(found.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "))
    };
    assert_eq!(at(3).unwrap(), "[11, 2147483647] any any");
    assert_eq!(at(6).unwrap(), "[-2147483648, 10] [5, 1073741823] [-1.0, 0.49999999999999994]");
    assert_eq!(at(8).unwrap(), "[-2147483648, 10] [-7, -3] any");
    assert_eq!(at(10), None);
}
