//! Where the report of `casewright stale` goes, and in which forms.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use generate::output::{Batch, is_replaceable};
use judge::Opinions;
use stale::Report;
use stale_export::{Format, HTML, SARIF};

use crate::terminal::print;

const STANDARD_OUTPUT: &str = "-";

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Outputs {
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Write the stale and failing tests as SARIF, for code scanning; - prints it
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Write a web page with each test's calls before and after; - prints it
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Outputs {
    fn exports(&self) -> impl Iterator<Item = (&Path, Format)> {
        let all = [(&self.sarif, SARIF), (&self.html, HTML)];
        all.into_iter().filter_map(|(path, format)| Some((path.as_deref()?, format)))
    }

    /// Fails if an output would replace another, or a file of the user's.
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.sarif.is_none() || self.sarif != self.html,
            "--sarif and --html name one file"
        );
        for (path, format) in self.exports() {
            if path == Path::new(STANDARD_OUTPUT) {
                ensure!(!self.json, "--json and - both ask for the standard output");
            } else {
                ensure!(
                    is_replaceable(path, format.signature)?,
                    "{} is not a report that this command wrote, so it is left as it is",
                    path.display()
                );
            }
        }
        Ok(())
    }

    pub fn write(&self, report: &Report, opinions: Option<&Opinions>) -> Result<()> {
        let mut printed = match (self.json, opinions) {
            (true, Some(opinions)) => format!("{:#}\n", opinions.json(report)),
            (true, None) => serde_json::to_string_pretty(report)? + "\n",
            (false, Some(opinions)) => format!("{report}{}", opinions.text(report)),
            (false, None) => report.to_string(),
        };
        let mut files = Vec::new();
        for (path, format) in self.exports() {
            let text = (format.render)(report, opinions.unwrap_or(&Opinions::default()));
            match path == Path::new(STANDARD_OUTPUT) {
                true => printed = text,
                false => files.push((path, text)),
            }
        }
        // Printed first, so that a file that cannot be written does not cost the whole run.
        print(printed)?;
        self.check()?;
        let mut batch = Batch::default();
        files.iter().try_for_each(|(path, text)| batch.stage(path.into(), text.as_bytes()))?;
        batch.commit()
    }
}
