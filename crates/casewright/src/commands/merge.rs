//! `casewright merge`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Exit;
use crate::options::Reporting;

/// Put the shards of one run together.
#[derive(Args)]
pub struct Arguments {
    /// The output folder of every shard
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    /// Where suites and the report go
    #[arg(long, value_name = "DIR", default_value = "casewright-out")]
    out: PathBuf,
    #[command(flatten)]
    reporting: Reporting,
}

pub fn run(Arguments { shards, out, reporting }: Arguments) -> Result<Exit> {
    reporting.conclude(&generate::merge(&shards, &out, &reporting.emit)?, &out)
}
