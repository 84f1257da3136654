//! The front end, held to real compilers. One module a topic.

mod builds;
mod faults;
mod native;
mod obligations;
mod random;

use casewright_frontend::{Error, Unit, compile, validate};
use ir::*;
use tempfile::TempDir;
use vm::{Halt, Machine, Observer, Setting};

/// A C file in a folder of its own.
struct Sample {
    folder: TempDir,
    unit: Unit,
}

impl Sample {
    fn new(text: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::Builder::new().prefix("with space ").tempdir().unwrap();
        let unit =
            Unit { source: "a.c".into(), directory: folder.path().into(), ..Unit::default() };
        let sample = Self { folder, unit };
        sample.write("a.c", text);
        sample
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn program(&self) -> Program {
        let program = compile(&self.unit).unwrap_or_else(|error| panic!("{error}")).program;
        validate(&program).unwrap();
        program
    }

    fn error(&self) -> Error {
        compile(&self.unit).expect_err("it should be refused")
    }
}

fn function(program: &Program, name: &str) -> FunctionId {
    program.functions.ids().find(|&id| program.functions[id].name == name).expect(name)
}

/// Runs a function that needs no input.
fn run(
    program: &Program,
    entry: FunctionId,
    reversed: bool,
    observer: &mut impl Observer,
) -> Result<Option<Word>, Halt> {
    let setting = Setting { fuel: 50_000_000, exact: true, perturbed: reversed };
    Machine::new(program, entry, Default::default()).run(&[], setting, observer).end
}

fn result(program: &Program, name: &str) -> Result<Option<Word>, Halt> {
    run(program, function(program, name), false, &mut ())
}
