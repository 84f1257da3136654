//! Spares all work on a file when nothing that bears on it has changed.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::file::Finished;
use crate::output::{self, Batch, sha256};
use crate::plan::Job;
use crate::{Request, state};

const FORMAT: u32 = 1;

/// Files with their hashes.
pub type Hashes = Vec<(PathBuf, String)>;

#[derive(Serialize, Deserialize)]
struct Entry<F> {
    format: u32,
    key: String,
    inputs: Hashes,
    /// Of the suite, without its seal.
    suite: String,
    finished: F,
}

pub fn hashes(paths: &[PathBuf]) -> Result<Hashes> {
    paths.iter().map(|path| Ok((path.clone(), sha256(output::read(path)?)))).collect()
}

fn path(request: &Request, job: &Job) -> PathBuf {
    state::cache_folder(&request.out).join(job.suite().with_extension("json"))
}

fn key(request: &Request, job: &Job) -> String {
    let program = env::current_exe().and_then(fs::metadata).and_then(|file| file.modified()).ok();
    let Request { goal, framework, time, total_time, confirm, export_proofs, .. } = request;
    let how = (program, goal, framework, time, total_time, confirm, export_proofs);
    let what =
        (request.out.canonicalize().ok(), &job.name, &job.unit, &job.excluded, &job.existing);
    sha256(format!("{how:?}{what:?}"))
}

/// The earlier result, if it would come out the same. `suite` is the text that is on disk.
pub fn fetch(request: &Request, job: &Job, suite: &str) -> Option<Finished> {
    let entry: Entry<Finished> = state::load(&path(request, job))?;
    let unchanged =
        |(path, hash): &(PathBuf, String)| fs::read(path).is_ok_and(|b| sha256(b) == *hash);
    let mut outputs = entry.finished.report.iter().flat_map(|file| &file.outputs);
    let holds = entry.format == FORMAT
        && entry.key == key(request, job)
        && entry.suite == sha256(suite)
        && outputs.all(|output| request.out.join(output).exists())
        && entry.inputs.iter().all(unchanged);
    holds.then_some(entry.finished)
}

pub fn store(
    (request, job): (&Request, &Job),
    inputs: Hashes,
    suite: &str,
    finished: &Finished,
) -> Result<()> {
    let entry =
        Entry { format: FORMAT, key: key(request, job), inputs, suite: sha256(suite), finished };
    let mut batch = Batch::within(&request.out);
    batch.stage(path(request, job), &state::compact(&entry)?)?;
    batch.commit()
}
