//! What callers give to a search and get from it.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use ir::{Coverage, Criterion, Event, Finding, FunctionId, Proof, Test};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Strategy {
    Mutation,
    Avm,
    Concolic,
    Chaining,
    Genetic,
    Relaxation,
    Linear,
    Bounded,
    Intervals,
    Partition,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub criterion: Criterion,
    /// The functions that tests may call; empty for all that the file defines.
    pub entries: Vec<FunctionId>,
    /// Functions that are no entries and whose obligations do not count.
    pub excluded: Vec<FunctionId>,
    /// Empty for the default schedule.
    pub strategies: Vec<Strategy>,
    pub unique_cause_only: bool,
    pub seed: u64,
    /// The ceiling for each entry.
    pub time: Duration,
    pub deadline: Option<Instant>,
    /// What tests that already exist cover.
    pub covered: Coverage,
}

/// How a caller follows and stops a search.
#[derive(Clone, Copy)]
pub struct Control<'a> {
    /// Once set, the search returns what it has.
    pub interrupted: &'a AtomicBool,
    /// Told how many obligations are closed, and of how many.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// By entry, in source order, with the stateful ones last and in the order of their scenario.
    pub tests: Vec<Test>,
    pub findings: Vec<Finding>,
    pub proofs: Vec<Proof>,
    /// For statements, branches and cases that are neither covered nor proved: why, or the nearest miss.
    pub misses: BTreeMap<Event, String>,
    /// A time ceiling or an interruption cut the search short, so another run may differ.
    pub cut_short: bool,
}
