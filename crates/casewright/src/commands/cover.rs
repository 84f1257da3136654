//! `casewright cover`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use generate::Tests;

use super::Exit;

#[derive(Args)]
#[group(id = "cover")]
#[command(mut_arg("shard", |shard| shard.hide(true).conflicts_with("run")))]
pub struct Arguments {
    /// The shell command that builds and runs your tests; it runs in a copy of the project
    #[arg(long, value_name = "COMMAND")]
    run: String,
    /// Write only the report, and no tests
    #[arg(long)]
    measure_only: bool,
    /// Copy this folder; may be repeated [default: the Git checkout, or the folder that holds the sources and this one]
    #[arg(long, value_name = "DIR")]
    root: Vec<PathBuf>,
    #[command(flatten)]
    generating: super::generate::Arguments,
}

pub fn run(arguments: Arguments) -> Result<Exit> {
    let Arguments { run: command, measure_only, root: roots, generating } = arguments;
    let tests = Tests { command, roots, measure_only };
    super::generate::run_with(generating, |request, observer| {
        generate::cover(request, &tests, observer)
    })
}
