//! `casewright db cover`

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Instant;

use anyhow::Result;
use clap::Args;
use query::Catalog;
use query::cover::{self, Report};

use super::SchemaSource;
use super::solving::{Solving, source};
use crate::commands::Exit;
use crate::terminal::{self, Progress};

/// Find few data sets that show every condition, join and aggregate of each query at work.
#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    source: SchemaSource,
    /// Queries that end in `;` or stand one to a line
    #[arg(value_name = "QUERIES.sql")]
    queries: PathBuf,
    #[command(flatten)]
    solving: Solving,
    /// Exit with 1 if less than this share of the targets is covered, infeasible or justified
    #[arg(long, value_name = "PERCENT")]
    fail_under: Option<f64>,
    /// Put the time that each query took into the report
    #[arg(long)]
    timings: bool,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let solving = &arguments.solving;
    let schema = arguments.source.read(solving.checking.address()?.as_ref())?;
    let mut catalog = Catalog::new(&schema);
    let (file, text) =
        (arguments.queries.display().to_string(), sql::read::text(&arguments.queries)?);
    let entries = cover::read(&mut catalog, &file, &text)?;
    let sources = vec![arguments.source.evidence(&schema)?, source(&arguments.queries)?];
    let covered = solving.run(
        &schema,
        format!("--dialect {}", schema.dialect),
        sources,
        |workshop, interrupted| {
            let (progress, mut queries, mut files) = (Progress::start(), Vec::new(), Vec::new());
            for (index, entry) in
                entries.iter().enumerate().take_while(|_| !interrupted.load(Ordering::Relaxed))
            {
                progress.show(format!("line {}", entry.line), index as f64 / entries.len() as f64);
                let start = Instant::now();
                let (mut query, own) = cover::cover(&mut catalog, index + 1, entry, workshop);
                query.milliseconds =
                    arguments.timings.then(|| start.elapsed().as_secs_f64() * 1000.0);
                queries.push(query);
                files.extend(own);
            }
            Ok((queries, files))
        },
    )?;
    let Some(((queries, files), heading)) = covered else { return Ok(Exit::Interrupted) };
    let report = Report { heading, queries };
    solving.write(files, &report)?;
    terminal::print(&report)?;
    let falls_short = arguments.fail_under.is_some_and(|least| report.tally().percent() < least);
    Ok(if falls_short { Exit::CheckFailed } else { Exit::Done })
}
