//! Spares all work on a file when nothing that bears on it has changed, or lets that work go on
//! from where it stopped.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::Result;
use ir::Coverage;
use serde::{Deserialize, Serialize};

use crate::file::Finished;
use crate::output::{self, Batch, sha256};
use crate::plan::Job;
use crate::{Request, state, tools};

const FORMAT: u32 = 1;

/// Files with their hashes.
pub type Hashes = Vec<(PathBuf, String)>;

#[derive(Serialize, Deserialize)]
struct Entry<F> {
    format: u32,
    key: String,
    /// Of the suite, without its seal.
    suite: String,
    finished: F,
    /// What each test covers, if another run could do more. Events keep their numbers while nothing changes.
    unfinished: Option<Vec<Coverage>>,
}

/// The result of a run with the same inputs.
pub struct Cached {
    pub finished: Finished,
    /// What each test covers, if time or a tool was lacking, so that another run could do more.
    pub unfinished: Option<Vec<Coverage>>,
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
    let how = (how, tools::missing_solver());
    let what =
        (request.out.canonicalize().ok(), &job.name, &job.unit, &job.excluded, &job.existing);
    sha256(format!("{how:?}{what:?}"))
}

/// `suite` is the text that is on disk.
pub fn fetch(request: &Request, job: &Job, suite: &str) -> Option<Cached> {
    let entry: Entry<Finished> = state::load(&path(request, job))?;
    let unchanged =
        |(path, hash): &(PathBuf, String)| fs::read(path).is_ok_and(|b| sha256(b) == *hash);
    let mut outputs = entry.finished.report.iter().flat_map(|file| &file.outputs);
    let holds = entry.format == FORMAT
        && entry.key == key(request, job)
        && entry.suite == sha256(suite)
        && outputs.all(|output| request.out.join(output).exists())
        && entry.finished.inputs.iter().all(unchanged);
    holds.then_some(Cached { finished: entry.finished, unfinished: entry.unfinished })
}

pub fn store((request, job): (&Request, &Job), suite: &str, cached: &Cached) -> Result<()> {
    let entry = Entry {
        format: FORMAT,
        key: key(request, job),
        suite: sha256(suite),
        finished: &cached.finished,
        unfinished: cached.unfinished.clone(),
    };
    let mut batch = Batch::within(&request.out);
    batch.stage(path(request, job), &state::compact(&entry)?)?;
    batch.commit()
}
