//! What `db solve` and `db cover` share: their options, and the output folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use clap::Args;
use generate::output::{Batch, read, sha256};
use query::{File, Heading, Source, Workshop};
use report::html;
use serde::Serialize;
use smt::Solver;
use sql::{Engine, Schema};

use super::Checking;

#[derive(Args)]
pub struct Solving {
    /// Where the data sets and the report go
    #[arg(long, value_name = "DIR", default_value = "casewright-out")]
    out: PathBuf,
    #[command(flatten)]
    pub checking: Checking,
    /// The most rows a table that the solver tries; large counts are met by copying rows
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u8).range(1..=20))]
    max_rows: u8,
    /// Another seed gives other values
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl Solving {
    /// Runs `work`; `None` if the user has interrupted it. `flag` and `sources` go into the report.
    pub fn run<T>(
        &self,
        schema: &Schema,
        flag: String,
        sources: Vec<Source>,
        work: impl FnOnce(&mut Workshop, &AtomicBool) -> Result<T>,
    ) -> Result<Option<(T, Heading)>> {
        check(&self.out.join("report.json"))?;
        let interrupted = crate::terminal::interruption()?;
        let mut solver = Solver::new(interrupted)?;
        let database = self.checking.address()?;
        let mut engine = Engine::open(schema, database.as_ref())?;
        let mut workshop =
            Workshop::new(&mut solver, engine.as_mut(), self.max_rows.into(), self.seed);
        let result = work(&mut workshop, interrupted)?;
        let mut flags = vec![flag, format!("--max-rows {}", self.max_rows)];
        flags.extend(database.map(|address| format!("--database {address}")));
        Ok((!interrupted.load(Ordering::Relaxed))
            .then(|| (result, workshop.heading(schema.dialect, flags, sources))))
    }

    /// Writes all files or none, and removes the data sets that an earlier run left beside them.
    pub fn write(&self, files: Vec<File>, report: &impl Serialize) -> Result<()> {
        let earlier = self.earlier_files();
        let (mut batch, mut written) = (Batch::default(), std::collections::BTreeSet::new());
        let reports = [
            ("report.json".into(), query::json(report)),
            ("report.html".into(), html::render_sql(report)),
        ];
        for (path, text) in files.into_iter().chain(reports) {
            let path = self.out.join(path);
            check(&path)?;
            batch.stage(path.clone(), text.as_bytes())?;
            written.insert(path);
        }
        batch.commit()?;
        for path in earlier.iter().filter(|&path| !written.contains(path) && check(path).is_ok()) {
            fs::remove_file(path)?;
            // This fails, as it should, unless the folder is now empty.
            path.parent().map(fs::remove_dir);
        }
        Ok(())
    }

    /// The files that the report in the output folder lists.
    fn earlier_files(&self) -> Vec<PathBuf> {
        let report: serde_json::Value =
            generate::output::load(&self.out.join("report.json")).unwrap_or_default();
        let parts =
            ["scenarios", "queries"].into_iter().filter_map(|key| report[key].as_array()).flatten();
        let files = |part: &serde_json::Value| {
            let folder = self.out.join(Path::new(part["name"].as_str()?).file_name()?);
            let numbers = 1..=part["rows"].as_array()?.len();
            Some(numbers.flat_map(move |number| {
                ["sql", "json"].map(|end| folder.join(format!("{number:03}.{end}")))
            }))
        };
        parts.filter_map(files).flatten().filter(|path| path.is_file()).collect()
    }
}

pub fn source(path: &Path) -> Result<Source> {
    Ok(Source { source: path.display().to_string(), sha256: sha256(read(path)?) })
}

fn check(path: &Path) -> Result<()> {
    let signature = match path.extension().and_then(|extension| extension.to_str()) {
        Some("sql") => sql::script::SIGNATURE,
        Some("html") => html::SIGNATURE,
        _ => query::JSON_SIGNATURE,
    };
    super::output::check(path, signature)
}
