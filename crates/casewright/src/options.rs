//! Options that several commands share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use generate::{CRITERIA, Criterion, STRATEGIES, Strategy};
use report::export::{Export, OPTIONAL};
use report::summary::Summary;
use report::{Failure, Report};

use crate::commands::Exit;
use crate::terminal;

/// Parses one of the named values.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    names: impl Into<Vec<(&'static str, T)>>,
) -> impl TypedValueParser<Value = T> {
    let names = names.into();
    PossibleValuesParser::new(names.iter().map(|(name, _)| *name)).map(move |chosen| {
        names.iter().find(|(name, _)| *name == chosen).expect("clap has checked the name").1
    })
}

/// `10s`, `1m 30s`, or a number of seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = seconds.or_else(|| humantime::parse_duration(text).ok());
    let time = time.filter(|time| !time.is_zero() && *time <= YEAR);
    time.ok_or_else(|| "expected a time such as 500ms, 10s or 5m".into())
}

fn percent(text: &str) -> Result<f64, String> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|n| (0.0..=100.0).contains(n)).ok_or_else(|| "expected 0 to 100".into())
}

/// How C files are compiled.
#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct Compiling {
    /// Take each file's flags from compile_commands.json in this folder
    #[arg(short = 'p', long, value_name = "BUILD_DIR")]
    pub build: Option<PathBuf>,
    /// Use this file's functions instead of stubs
    #[arg(long, value_name = "FILE.c")]
    link: Vec<PathBuf>,
    /// Use this target's sizes and signedness, such as arm-linux-gnueabihf or msp430
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Read this instead of the nearest casewright.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Compiler flags, such as -Iinclude -DNDEBUG
    #[arg(last = true, value_name = "COMPILER FLAGS")]
    flags: Vec<String>,
}

impl Compiling {
    pub fn sources(self, files: Vec<PathBuf>) -> generate::Sources {
        let Self { build, link: links, target, config, flags } = self;
        generate::Sources { files, build, links, flags, target, config }
    }
}

/// What tests must show, and how they are looked for.
#[derive(Args)]
#[command(next_help_heading = "Searching")]
pub struct Searching {
    /// What to cover; branch includes statement, and the others include branch
    #[arg(long, default_value = "mcdc", value_parser = one_of(CRITERIA))]
    criterion: Criterion,
    /// How often a path may go round each loop, for --criterion path
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u32).range(..=100))]
    loop_bound: u32,
    /// Treat directly nested ifs as one decision, and hold skipped conditions fixed
    #[arg(long)]
    nested: bool,
    /// Accept no masking pair
    #[arg(long)]
    unique_cause: bool,
    /// Use only this strategy; may be repeated
    #[arg(long, value_name = "NAME", value_parser = one_of(STRATEGIES))]
    strategy: Vec<Strategy>,
    /// The same seed gives the same suite, unless time runs out
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The longest that one function is searched
    #[arg(long, default_value = "10s", value_parser = duration)]
    pub time: Duration,
}

impl Searching {
    pub fn goal(self, functions: Vec<String>) -> generate::Goal {
        let Self {
            criterion, loop_bound, nested, unique_cause, strategy: strategies, seed, ..
        } = self;
        generate::Goal { functions, criterion, loop_bound, nested, unique_cause, strategies, seed }
    }
}

/// What is made of a report.
#[derive(Args)]
#[command(next_help_heading = "Reporting")]
pub struct Reporting {
    /// Exit 1 unless this share of obligations is covered, infeasible or justified
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_under: Option<f64>,
    /// Also write the report in these formats
    #[arg(long, value_name = "FORMAT", value_delimiter = ',')]
    #[arg(value_parser = one_of(OPTIONAL.map(|export| (export.name, export))))]
    pub emit: Vec<Export>,
}

impl Reporting {
    /// Prints the summary of `report`, whose files are in `folder`, and judges it.
    pub fn conclude(&self, report: &Report, folder: &Path) -> Result<Exit> {
        for Failure { source, cause } in &report.failures {
            match cause.contains(source) {
                true => terminal::error(cause),
                false => terminal::error(format_args!("{source}: {cause}")),
            }
        }
        // The message of a lone source that failed says all there is to say.
        if !report.files.is_empty() || report.failures.len() > 1 {
            terminal::print(Summary { report, folder })?;
        }
        if let Some(report::TestRun { command, failure: Some(why) }) = &report.run.test_run {
            terminal::error(format_args!(
                "`{command}` failed, so it may cover less than it should: {why}"
            ));
        }
        let tally = report.tally();
        let missed = self.fail_under.filter(|&floor| tally.percent() < floor);
        if let Some(floor) = missed {
            let closed = tally.percent_text();
            terminal::error(format_args!(
                "{closed} of obligations are closed, and --fail-under is {floor}"
            ));
        }
        Ok(if report.run.interrupted {
            Exit::Interrupted
        } else if !report.failures.is_empty() {
            Exit::BadInput
        } else if missed.is_some() || report.has_failed_checks() {
            Exit::CheckFailed
        } else {
            Exit::Done
        })
    }
}
