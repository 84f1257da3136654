//! `casewright gen`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use clap::builder::RangedU64ValueParser;
use generate::{Earlier, FRAMEWORKS, Framework, Observer, Request};

use super::Exit;
use crate::options::{Compiling, Reporting, Searching, duration, one_of};
use crate::terminal::{self, Progress};

/// Write a test suite for each C file.
#[derive(Args)]
pub struct Arguments {
    /// The sources; with -p and none named, all of the project's
    #[arg(value_name = "FILE.c", required_unless_present = "build")]
    files: Vec<PathBuf>,
    /// Where suites and the report go
    #[arg(long, value_name = "DIR", default_value = "casewright-out")]
    out: PathBuf,
    /// Call only this function, and cover all that it reaches in its file; may be repeated
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// What the suites are written for
    #[arg(long, default_value = "plain", value_parser = one_of(FRAMEWORKS))]
    framework: Framework,
    /// The longest that the whole run takes, shared between files by size
    #[arg(long, value_name = "TIME", value_parser = duration)]
    total_time: Option<Duration>,
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(1..=1024))]
    jobs: Option<usize>,
    /// Do not build and run the suites
    #[arg(long)]
    no_confirm: bool,
    /// Do only the Ith of N parts of the files, for `casewright merge` to put together
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Replace earlier tests whose results have changed
    #[arg(long)]
    accept: bool,
    /// Keep nothing of an earlier run
    #[arg(long, conflicts_with = "accept")]
    fresh: bool,
    /// Write each solver proof to DIR/proofs as an SMT-LIB script
    #[arg(long)]
    export_proofs: bool,
    #[command(flatten)]
    compiling: Compiling,
    #[command(flatten)]
    searching: Searching,
    #[command(flatten)]
    reporting: Reporting,
}

fn shard(text: &str) -> Result<(usize, usize), String> {
    let parts = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
    let parts = parts.filter(|&(index, count)| (1..=count).contains(&index));
    parts.ok_or_else(|| "expected I/N, with I from 1 to N".into())
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    run_with(arguments, generate::run)
}

/// Lets `work` make the report that the arguments ask for, and concludes from it.
pub fn run_with(
    arguments: Arguments,
    work: impl FnOnce(&Request, Observer) -> Result<report::Report>,
) -> Result<Exit> {
    let request = Request {
        sources: arguments.compiling.sources(arguments.files),
        time: arguments.searching.time,
        goal: arguments.searching.goal(arguments.function),
        out: arguments.out,
        framework: arguments.framework,
        total_time: arguments.total_time,
        jobs: arguments.jobs,
        confirm: !arguments.no_confirm,
        shard: arguments.shard,
        earlier: match (arguments.fresh, arguments.accept) {
            (true, _) => Earlier::Discard,
            (_, true) => Earlier::AcceptChanges,
            _ => Earlier::Keep,
        },
        exports: arguments.reporting.emit.clone(),
        export_proofs: arguments.export_proofs,
    };
    let report = {
        let (bar, interrupted) = (Progress::start(), terminal::interruption()?);
        let progress =
            |source: &str, stage: &str, done| bar.show(format_args!("{source}: {stage}"), done);
        work(&request, Observer { interrupted, progress: &progress })?
    };
    arguments.reporting.conclude(&report, &request.out)
}
