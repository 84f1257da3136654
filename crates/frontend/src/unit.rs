//! What the front end is given, and what it hands back.

use std::path::PathBuf;

/// One C file and how it is compiled.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unit {
    pub source: PathBuf,
    /// What relative paths in `source` and `flags` start from; empty for the current folder.
    pub directory: PathBuf,
    /// Without the compiler's name, the source and the output. Those that clang lacks are ignored.
    pub flags: Vec<String>,
    /// A target triple; `None` for this machine.
    pub target: Option<String>,
    /// Files whose definitions replace stubs. They take this unit's target.
    pub links: Vec<Unit>,
    /// Fold directly nested `if`s into one decision, and hold skipped conditions.
    pub nested: bool,
    pub contracts: Vec<Stated>,
    /// The causes for which `flags` may lack some that the build has.
    pub lost_flags: Vec<String>,
    /// The build's target, if clang does not have it.
    pub unknown_target: Option<String>,
}

/// A C expression that the user stated about a function, in terms of its parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Stated {
    /// A function that the unit does not define is passed over.
    pub function: String,
    pub claim: Claim,
    pub expression: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Precondition,
    /// It may use `result`.
    Postcondition {
        requirement: Option<String>,
    },
    /// How many elements a pointer parameter points to.
    Length {
        parameter: String,
    },
}

#[derive(Clone, Debug)]
pub struct Compiled {
    pub program: ir::Program,
    /// Every file that was read, sources and system headers included, as absolute paths.
    pub dependencies: Vec<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A tool is not installed. The message has the command that installs it.
    #[error("{0}")]
    Missing(String),
    /// Clang's own message.
    #[error("{0}")]
    Compile(String),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: std::io::Error },
    #[error("{}:{line}: this is not UTF-8; save the file in that encoding", path.display())]
    NotText { path: PathBuf, line: usize },
    #[error("{}: {cause}", path.display())]
    Invalid { path: PathBuf, cause: String },
    #[error("`{flag}` {cause}")]
    Flag { flag: String, cause: &'static str },
    #[error("`{expression}`, stated for {function}: {cause}")]
    Contract { function: String, expression: String, cause: String },
}
