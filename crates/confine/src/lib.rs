//! Runs a program that may do anything, so that it can do no harm: it has no network, writes only
//! under given folders, and ends on time with all that it started.
//!
//! This crate knows nothing of compilers or tests.

mod restrict;
mod watch;

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot confine a program on this system: {0}")]
    Unavailable(String),
    #[error("cannot run {program}: {cause}")]
    Run { program: String, cause: io::Error },
}

#[derive(Debug)]
pub struct Output {
    /// `None` if it was killed for running too long.
    pub status: Option<ExitStatus>,
    /// The first [`OUTPUT_LIMIT`] bytes of each stream.
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

pub const OUTPUT_LIMIT: usize = 16 << 20;

impl Output {
    pub fn success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

/// Runs `command` with no input and no network. It can change files only under `writable`; on a
/// kernel without Landlock, not even there.
pub fn run(mut command: Command, writable: &[&Path], timeout: Duration) -> Result<Output, Error> {
    restrict::restrict(&mut command, writable)?;
    run_trusted(command, timeout)
}

/// Runs a tool such as a compiler, with only the limits on time and output.
pub fn run_trusted(command: Command, timeout: Duration) -> Result<Output, Error> {
    run_until(command, timeout, &|| false)
}

/// As [`run_trusted`], but its time is also up once `stop` says so.
pub fn run_until(
    mut command: Command,
    timeout: Duration,
    stop: &dyn Fn() -> bool,
) -> Result<Output, Error> {
    watch::watch(&mut command, timeout, stop).map_err(|cause| Error::Run {
        program: command.get_program().to_string_lossy().into_owned(),
        cause,
    })
}
