//! `casewright db`

mod cover;
mod fill;
mod output;
mod run;
mod solve;
mod solving;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use sql::{Address, Dialect, Schema};

use super::Exit;

#[derive(Subcommand)]
pub enum Command {
    Solve(solve::Arguments),
    Cover(cover::Arguments),
    Fill(fill::Arguments),
    Run(run::Arguments),
}

pub fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Solve(arguments) => solve::run(&arguments),
        Command::Cover(arguments) => cover::run(&arguments),
        Command::Fill(arguments) => fill::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
    }
}

// URLs are parsed here and not by clap, which would show a bad one with its password.
#[derive(Args)]
struct Checking {
    /// Check the rows in this database, then roll back: postgres://... or mysql://...
    #[arg(long, value_name = "URL")]
    database: Option<String>,
}

impl Checking {
    fn address(&self) -> Result<Option<Address>> {
        self.database.as_deref().map(Address::parse).transpose()
    }
}

#[derive(Args)]
struct SchemaSource {
    /// A file of SQL that creates the schema, or the URL of a database that has it
    #[arg(value_name = "SCHEMA")]
    schema: String,
    /// postgres, mysql or sqlite; a URL tells its own
    #[arg(long)]
    dialect: Option<Dialect>,
}

impl SchemaSource {
    fn address(&self) -> Result<Option<Address>> {
        let is_url = self.schema.contains("://") || self.schema.starts_with("sqlite:");
        is_url.then(|| Address::parse(&self.schema)).transpose()
    }

    /// A live schema is known by the statements that would create it.
    fn evidence(&self, schema: &Schema) -> Result<query::Source> {
        let Some(address) = self.address()? else {
            return solving::source(Path::new(&self.schema));
        };
        Ok(query::Source {
            source: address.to_string(),
            sha256: generate::output::sha256(schema.definitions.join(";\n")),
        })
    }

    fn read(&self, database: Option<&Address>) -> Result<Schema> {
        if let Some(address) = self.address()? {
            let agrees = self.dialect.is_none_or(|dialect| dialect == address.dialect);
            ensure!(agrees, "--dialect does not agree with {address}");
            return Schema::from_database(&address);
        }
        let dialect = self.dialect.or(database.map(|address| address.dialect));
        let dialect = dialect.context("--dialect is needed: postgres, mysql or sqlite")?;
        Schema::read(Path::new(&self.schema), dialect)
    }
}
