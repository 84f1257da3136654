//! What to compare, and how.

use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Request {
    pub revisions: Revisions,
    pub mode: Mode,
    /// A shell command that builds the tests, in place of CMake or of compiling every file.
    pub build: Option<String>,
    pub cmake_arguments: Vec<String>,
    /// Where copies and builds are kept, if not in the user's cache folder.
    pub cache: Option<PathBuf>,
    /// After this long a test counts as hung.
    pub timeout: Duration,
}

#[derive(Clone, Debug)]
pub enum Revisions {
    /// The working tree of the checkout that holds `folder`, against the revision `base`.
    Git {
        folder: PathBuf,
        base: String,
    },
    Folders {
        before: PathBuf,
        after: PathBuf,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Build, trace the tests and search for witnesses.
    Run,
    /// Compare declarations only: nothing is built or run.
    Read,
}
