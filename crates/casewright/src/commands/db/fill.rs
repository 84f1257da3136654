//! `casewright db fill`

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use clap::{Args, value_parser};
use db::fill::{Filled, Request, fill};

use super::{Checking, Exit, SchemaSource, output};

/// Write a script that loads valid rows into every table.
#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    source: SchemaSource,
    /// Rows for each table
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u64).range(..=100_000_000))]
    rows: u64,
    /// The same seed gives the same rows
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Where the script goes, instead of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    checking: Checking,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let database = arguments.checking.address()?;
    let schema = arguments.source.read(database.as_ref())?;
    let Arguments { rows, seed, .. } = *arguments;
    let request = Request { schema: &schema, rows, seed, database: database.as_ref() };
    let filled = match &arguments.out {
        Some(path) => {
            let interrupted = crate::terminal::interruption()?;
            let filled =
                output::stream(path, |out| fill(&request, &mut Stoppable { out, interrupted }));
            if filled.is_err() && interrupted.load(Ordering::Relaxed) {
                return Ok(Exit::Interrupted);
            }
            filled
        }
        None => output::buffered(std::io::stdout().lock(), |out| fill(&request, out)),
    };
    let kind = |error: &anyhow::Error| error.downcast_ref().map(std::io::Error::kind);
    if filled.as_ref().is_err_and(|error| kind(error) == Some(ErrorKind::BrokenPipe)) {
        return Ok(Exit::Done);
    }
    anstream::stderr().write_all(summary(&filled?, &request).as_bytes())?;
    Ok(Exit::Done)
}

/// A stream that fails after an interrupt, so that the unfinished file is removed.
struct Stoppable<'a> {
    out: &'a mut dyn Write,
    interrupted: &'a AtomicBool,
}

impl Write for Stoppable<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        match self.interrupted.load(Ordering::Relaxed) {
            true => Err(ErrorKind::Other.into()),
            false => self.out.write(bytes),
        }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.out.flush()
    }
}

fn summary(filled: &Filled, request: &Request) -> String {
    let mut lines = Vec::new();
    if filled.checked_by.is_none() {
        lines.extend(filled.unread.iter().map(|unread| format!("not understood: {unread}")));
    } else {
        lines.extend(filled.unread.iter().map(|unread| format!("left to the engine: {unread}")));
    }
    lines.extend(filled.short.iter().map(|short| {
        format!("{} has {} of {} rows: {}", short.table, short.rows, request.rows, short.cause)
    }));
    let checked = match &filled.checked_by {
        Some(engine) => format!("checked in {engine}"),
        None => "not checked in an engine (use --database URL)".to_owned(),
    };
    let tables = request.schema.tables.len();
    lines.push(format!("{} rows for {tables} tables, {checked}\n", filled.rows));
    lines.join("\n")
}
