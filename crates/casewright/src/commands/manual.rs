//! `casewright completions` and `casewright man`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use super::Exit;
use crate::{Cli, terminal};

pub fn completions(shell: Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "casewright", &mut script);
    terminal::print(String::from_utf8(script)?)?;
    Ok(Exit::Done)
}

pub fn man(folder: Option<PathBuf>) -> Result<Exit> {
    if let Some(folder) = folder {
        generate::output::create_folder(&folder)?;
        clap_mangen::generate_to(Cli::command(), &folder)
            .with_context(|| folder.display().to_string())?;
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command()).render(&mut page)?;
        terminal::print(String::from_utf8(page)?)?;
    }
    Ok(Exit::Done)
}
