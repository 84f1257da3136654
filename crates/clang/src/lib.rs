//! A safe view of libclang, which is loaded when it is first needed.
//!
//! This crate knows nothing of what its users make of a syntax tree. Any thread may parse; a
//! parsed file stays on the thread that parsed it.

mod cpp;
mod cursor;
mod library;
mod location;
mod parse;
mod types;

/// The `CXCursor_*`, `CXType_*` and operator constants.
pub use clang_sys as sys;
pub use cpp::Token;
pub use cursor::{Cursor, Number};
pub use library::{compiler, own_headers};
pub use location::{File, Location, Position};
pub use parse::{Diagnostic, TranslationUnit};
pub use types::Type;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is missing; install it with `sudo apt-get install clang-19 libclang1-19`")]
    Missing(&'static str),
    #[error("clang refused its flags or crashed")]
    Failed,
}
