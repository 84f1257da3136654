//! `casewright stale`

mod judging;
mod outputs;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use stale::{Mode, Request, Revisions, Verdict};

use self::judging::Judge;
use self::outputs::Outputs;
use super::Exit;
use crate::terminal::Progress;

/// Find GoogleTest tests that still pass after a change, but no longer test.
#[derive(Args)]
pub struct Arguments {
    /// The git revision to compare the working tree with
    #[arg(long, value_name = "REV", default_value = "HEAD", conflicts_with = "before")]
    base: String,
    /// Compare two folders instead: the old revision
    #[arg(long, value_name = "DIR", requires = "after")]
    before: Option<PathBuf>,
    /// The new revision
    #[arg(long, value_name = "DIR", requires = "before")]
    after: Option<PathBuf>,
    /// A shell command that builds the tests with $CC and $CXX, for a project without CMake
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    /// An argument for CMake's configuration, such as -DWITH_TESTS=ON
    #[arg(long, value_name = "ARG", allow_hyphen_values = true, conflicts_with = "build")]
    cmake_arg: Vec<String>,
    /// After this long a test counts as hung
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = humantime::parse_duration)]
    timeout: Duration,
    /// Where copies and builds are kept [default: $XDG_CACHE_HOME/casewright/stale]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Build and run nothing: list the tests that may reach a change, for --judge to decide
    #[arg(long)]
    no_run: bool,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    judge: Judge,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let revisions = match arguments.before.zip(arguments.after) {
        Some((before, after)) => Revisions::Folders { before, after },
        None => Revisions::Git { folder: ".".into(), base: arguments.base },
    };
    let request = Request {
        revisions,
        mode: if arguments.no_run { Mode::Read } else { Mode::Run },
        build: arguments.build,
        cmake_arguments: arguments.cmake_arg,
        cache: arguments.cache,
        timeout: arguments.timeout,
    };
    arguments.outputs.check()?;
    let server = arguments.judge.server()?;
    let progress = Progress::start();
    let mut report = stale::compare(&request, &|stage, done| progress.show(stage, done))?;
    let opinions = server.map(|server| arguments.judge.ask(&server, &mut report, &progress));
    drop(progress);
    arguments.outputs.write(&report, opinions.as_ref())?;
    judging::check(&report, opinions.as_ref())?;
    Ok(if report.count(Verdict::Stale) > 0 { Exit::CheckFailed } else { Exit::Done })
}
