//! C source in, a program in the IR out.
//!
//! This is the only user of clang's view of C. It knows nothing of running, searching or suites.
//!
//! `read` turns libclang's tree into the typed tree of `ast`; `obligations` marks that tree;
//! `link` joins files and `library` models; `lower` makes the code and `probes` the native twin.

mod ast;
mod build_facts;
mod commands;
mod compile;
mod contracts;
mod dump;
mod files;
mod flags;
mod flows;
mod fold;
mod lex;
mod library;
mod link;
mod lower;
mod obligations;
mod probes;
mod read;
mod sysroot;
mod types;
mod unit;
mod validate;
mod words;

pub use commands::CompileCommands;
pub use compile::compile;
pub use dump::dump;
pub use files::{read_bytes, read_text};
pub use flags::stated_flags;
pub use flows::{MOST_PATHS, add_paths, add_uses};
pub use probes::log::{Log, Logged, read_probes};
pub use probes::standalone::{Standalone, standalone};
pub use probes::{PROBE_FILE_VARIABLE, PROBE_RUNTIME, probed};
pub use unit::{Claim, Compiled, Error, Stated, Unit};
pub use validate::validate;
