//! The command line: options, progress and exit codes. One module a command, and no logic.

mod commands;
mod options;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use commands::Exit;

/// Writes small, readable MC/DC test suites for C, with a proof or a reason for each gap.
#[derive(Parser)]
#[command(name = "casewright", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Gen(Box<commands::generate::Arguments>),
    /// Measure the tests that you have, and write those that are missing.
    Cover(Box<commands::cover::Arguments>),
    Explain(commands::explain::Arguments),
    Merge(commands::merge::Arguments),
    Stale(commands::stale::Arguments),
    /// Make database rows: for a condition, for queries, or for every table.
    #[command(subcommand)]
    Db(commands::db::Command),
    /// Check that the programs which Casewright needs are installed.
    Doctor,
    /// Print the completion script for a shell.
    Completions {
        shell: clap_complete::Shell,
    },
    /// Print the manual page, or write one for each command into a folder.
    Man {
        folder: Option<std::path::PathBuf>,
    },
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Gen(arguments) => commands::generate::run(*arguments),
        Command::Cover(arguments) => commands::cover::run(*arguments),
        Command::Explain(arguments) => commands::explain::run(arguments),
        Command::Merge(arguments) => commands::merge::run(arguments),
        Command::Stale(arguments) => commands::stale::run(arguments),
        Command::Db(command) => commands::db::run(command),
        Command::Doctor => commands::doctor::run(),
        Command::Completions { shell } => commands::manual::completions(shell),
        Command::Man { folder } => commands::manual::man(folder),
    };
    let exit = result.unwrap_or_else(|error| {
        terminal::error(format_args!("{error:#}"));
        Exit::BadInput
    });
    ExitCode::from(exit as u8)
}
