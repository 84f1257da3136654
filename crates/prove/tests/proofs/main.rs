//! The prover on real C, through the real front end and solver.

mod cases;
mod exhaustive;
mod random;
mod witnesses;

use std::path::Path;
use std::sync::atomic::AtomicBool;

use frontend::{Stated, Unit};
use ir::{Event, FunctionId, Program};
use smt::{Effort, Solver};

const EFFORT: Effort = Effort::work(5_000_000);

fn solver() -> Solver<'static> {
    static NEVER: AtomicBool = AtomicBool::new(false);
    Solver::new(&NEVER).unwrap()
}

fn compile_file(source: &Path, contracts: Vec<Stated>) -> Program {
    let unit = Unit { source: source.into(), contracts, ..Unit::default() };
    frontend::compile(&unit).unwrap().program
}

fn compile(text: &str, contracts: Vec<Stated>) -> Program {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("unit.c");
    std::fs::write(&source, text).unwrap();
    compile_file(&source, contracts)
}

fn function(program: &Program, name: &str) -> FunctionId {
    program.subjects().find(|&id| program.functions[id].name == name).unwrap()
}

/// The last statement that starts on `line`.
fn statement(program: &Program, line: u32) -> Event {
    let here = program.statements.entries().filter(|(_, site)| site.location.line == line);
    let last = here.max_by_key(|(_, site)| site.location);
    Event::Statement(last.unwrap_or_else(|| panic!("no statement on line {line}")).0)
}
