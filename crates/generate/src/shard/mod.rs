//! Splits a run into parts that need not know of each other, and puts them together again.

mod merge;

use report::Shard;

use crate::Request;
use crate::output::sha256;
use crate::plan::Job;
pub use merge::merge;

/// Keeps the jobs of the shard that is asked for. Each in turn goes to the one with least to do.
pub fn select(request: &Request, jobs: &mut Vec<Job>) -> Option<Shard> {
    let (index, count) = request.shard?;
    // Nothing in it depends on where the checkout is, as shards run on several machines.
    let sources = jobs.iter().map(|job| (&job.name, job.read().map(sha256).ok(), &job.unit.target));
    let plan = sha256(format!("{:?}", (sources.collect::<Vec<_>>(), &request.goal.functions)));
    let mut loads = vec![0; count.min(jobs.len())];
    jobs.retain(|job| {
        let lightest = (0..loads.len()).min_by_key(|&shard| loads[shard]).unwrap_or(0);
        loads[lightest] += job.bytes;
        lightest + 1 == index
    });
    Some(Shard { index, count, plan })
}
