//! Splits a run into parts that need not know of each other, and puts them together again.

mod merge;

use std::path::{Path, PathBuf};

use report::Shard;

use crate::output::sha256;
use crate::plan::Job;
use crate::{Request, paths};
pub use merge::merge;

/// Keeps the jobs of the shard that is asked for. Each in turn goes to the one with least to do.
pub fn select(request: &Request, jobs: &mut Vec<Job>) -> Option<Shard> {
    let (index, count) = request.shard?;
    let plan = plan(request, jobs);
    let mut loads = vec![0; count.min(jobs.len())];
    jobs.retain(|job| {
        let lightest = (0..loads.len()).min_by_key(|&shard| loads[shard]).unwrap_or(0);
        loads[lightest] += job.bytes;
        lightest + 1 == index
    });
    Some(Shard { index, count, plan, roll: None })
}

/// A hash of what all shards must agree on, beside the options that a report lists.
fn plan(request: &Request, jobs: &[Job]) -> String {
    let unit = |unit: &frontend::Unit| (paths::shown(&unit.source), unit.portable_flags());
    let job = |job: &Job| {
        let units: Vec<_> = [&job.unit].into_iter().chain(&job.unit.links).map(unit).collect();
        (job.read().map(sha256).ok(), job.unit.target.clone(), units)
    };
    let jobs: Vec<_> = jobs.iter().map(job).collect();
    let mut text = format!("{:?}", (jobs, request.confirm, request.export_proofs));
    // Shards run on several machines, so it must not matter where the checkout and the build are.
    let folders = request.sources.build.iter().map(PathBuf::as_path).chain([Path::new(".")]);
    for folder in folders.filter_map(|folder| folder.canonicalize().ok()) {
        text = text.replace(&*folder.to_string_lossy(), ".");
    }
    sha256(text)
}
