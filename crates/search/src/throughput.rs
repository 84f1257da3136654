//! The search's inner loop by itself, for measuring its speed.

use std::sync::atomic::AtomicBool;

use ir::{FunctionId, Program};

use crate::Options;
use crate::archive::Seed;
use crate::ledger::Ledger;
use crate::search::{Context, Search};

/// Runs `entry` on random inputs, each with feedback and an offer to the archive.
pub fn run_at_random(program: &Program, entry: FunctionId, runs: u32) {
    let (options, interrupted) = (Options::default(), AtomicBool::new(false));
    let context = Context::new(program, &options, &interrupted, vec![entry]);
    let ledger = Ledger::new(program, &options, &program.reachable(&[entry]));
    let mut search =
        Search::new(&context, &ledger, entry, Default::default(), Default::default(), 0);
    let Some(seed) = search.attempt(&Seed::default(), &[]) else { return };
    let mut changes = Vec::new();
    for _ in 0..runs {
        changes.clear();
        changes.extend(
            seed.reads.iter().map(|&read| (read.slot, search.random_value(read, &seed.reads, &[]))),
        );
        search.attempt(&seed, &changes);
    }
}
