//! `casewright explain`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Exit;
use crate::options::{Compiling, Searching};
use crate::terminal;

/// Show the paths, formulas and truth tables behind one function's tests.
#[derive(Args)]
pub struct Arguments {
    /// The source
    #[arg(value_name = "FILE.c")]
    file: PathBuf,
    /// The function to explain
    #[arg(long, value_name = "NAME")]
    function: String,
    /// Also show the ranges that inputs must lie in to reach this line
    #[arg(long, value_name = "N")]
    line: Option<u32>,
    #[command(flatten)]
    compiling: Compiling,
    #[command(flatten)]
    searching: Searching,
}

pub fn run(Arguments { file, function, line, compiling, searching }: Arguments) -> Result<Exit> {
    let time = searching.time;
    let (sources, goal) = (compiling.sources(vec![file]), searching.goal(vec![function]));
    let explanation = generate::explain(&sources, &goal, time, line, terminal::interruption()?)?;
    terminal::print(explanation.to_string().trim_start())?;
    Ok(Exit::Done)
}
