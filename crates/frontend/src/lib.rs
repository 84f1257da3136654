//! C source in, a program in the IR out.
//!
//! This is the only user of clang's view of C. It knows nothing of running, searching or suites.

mod unit;

use std::path::Path;

pub use unit::{Claim, Compiled, Error, Stated, Unit};

fn unfinished(path: &Path) -> Error {
    Error::Invalid { path: path.into(), cause: "the front end cannot do this yet".into() }
}

pub fn compile(unit: &Unit) -> Result<Compiled, Error> {
    Err(unfinished(&unit.source))
}

/// The unit's source with probes, to stand in for the original under clang or GCC with the same
/// flags. It is bytes, as literals may be in any code page. Link it with [`PROBE_RUNTIME`].
pub fn probed(unit: &Unit, _program: &ir::Program) -> Result<Vec<u8>, Error> {
    Err(unfinished(&unit.source))
}

/// C text, to be compiled as a file of its own. It defines `void casewright_probe_flush(int tag)`,
/// which appends the events since the last flush to the file named by [`PROBE_FILE_VARIABLE`].
pub const PROBE_RUNTIME: &str = "";

/// The environment variable that names the probes' output.
pub const PROBE_FILE_VARIABLE: &str = "CASEWRIGHT_PROBES";

/// Each flush in the probes' output: its tag and its events.
pub fn read_probes(_text: &str, _program: &ir::Program) -> Vec<(i32, ir::Coverage)> {
    Vec::new()
}

impl Unit {
    /// The flags that bear on the code's meaning, with absolute paths and without the target, as
    /// both clang and GCC take them. A suite is built with these.
    pub fn portable_flags(&self) -> Vec<String> {
        self.flags.clone()
    }
}

/// The C files of a `compile_commands.json`.
pub struct CompileCommands(Vec<Unit>);

impl CompileCommands {
    /// `path` is the build folder or the file itself.
    pub fn load(path: &Path) -> Result<Self, Error> {
        Err(unfinished(path))
    }

    /// One for each C file, with an absolute `source`.
    pub fn units(&self) -> &[Unit] {
        &self.0
    }

    pub fn find(&self, source: &Path) -> Option<&Unit> {
        self.0.iter().find(|unit| unit.source == source)
    }
}
