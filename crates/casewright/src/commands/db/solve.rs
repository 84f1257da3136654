//! `casewright db solve`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use query::solve::{self, Report};
use query::spec::Spec;

use super::solving::{Solving, source};
use crate::commands::Exit;
use crate::terminal;

/// Find rows, inputs and expected values for each scenario of a specification.
#[derive(Args)]
pub struct Arguments {
    #[arg(value_name = "SPEC.toml")]
    spec: PathBuf,
    #[arg(long, value_enum, default_value = "given")]
    criterion: Criterion,
    #[command(flatten)]
    solving: Solving,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Criterion {
    /// One case, in which the precondition holds
    Given,
    /// Also the cases on both sides of each condition
    Mcdc,
}

impl From<Criterion> for solve::Criterion {
    fn from(criterion: Criterion) -> Self {
        match criterion {
            Criterion::Given => Self::Given,
            Criterion::Mcdc => Self::Mcdc,
        }
    }
}

pub fn run(Arguments { spec: path, criterion, solving }: &Arguments) -> Result<Exit> {
    let spec = Spec::read(path)?;
    let sources = vec![source(path)?, source(&spec.schema_file)?];
    let flag = format!("--criterion {}", format!("{criterion:?}").to_lowercase());
    let solved = solving.run(&spec.schema, flag, sources, |workshop, _| {
        solve::solve(&spec, (*criterion).into(), workshop)
    })?;
    let Some((solutions, heading)) = solved else { return Ok(Exit::Interrupted) };
    let (report, files) = Report::of(&spec, &solutions, heading);
    solving.write(files, &report)?;
    terminal::print(&report)?;
    Ok(if solutions.iter().all(|solution| solution.cases.is_ok()) {
        Exit::Done
    } else {
        Exit::CheckFailed
    })
}
