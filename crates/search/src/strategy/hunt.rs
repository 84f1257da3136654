//! Looking for faults and broken postconditions on purpose.

use ir::*;
use rustc_hash::FxHashMap;
use smt::Answer;
use vm::Fork;

use super::operands;
use super::traced::{QUICK, Traced};
use crate::search::Search;

/// Tries to break each operation that can fault and each postcondition, on the paths found so far.
pub fn hunt_faults(search: &mut Search) {
    let has_contracts = !search.program.functions[search.entry].postconditions.is_empty();
    let mut tries: FxHashMap<(FunctionId, Label, Fork), u8> = FxHashMap::default();
    for seed in search.archive.corpus.clone() {
        if search.exhausted() {
            break;
        }
        let mut traced = Traced::new(search, &seed, false);
        for (index, constraint) in traced.trace.constraints.clone().into_iter().enumerate() {
            let in_contract = has_contracts
                && search.program.functions[constraint.at.function].provenance
                    == Provenance::Synthetic;
            let promised = in_contract || has_contracts && constraint.fork == Fork::Assumption;
            if !promised && !matches!(constraint.fork, Fork::Guard(_)) {
                continue;
            }
            let tries = tries
                .entry((constraint.at.function, constraint.at.label, constraint.fork))
                .or_default();
            if promised || *tries < 6 {
                let turn = traced.negation(index);
                let answer = traced.solve(search, index, &[turn], QUICK / 2);
                if promised && answer == Answer::Unknown {
                    traced.solve_completely(search, index, &[turn], search.effort(500_000));
                }
                *tries = tries.saturating_add(if answer == Answer::Unsat { 1 } else { 3 });
            }
        }
        // An assertion is a branch that is no obligation, so nothing else insists on its other side.
        for miss in std::mem::take(&mut traced.misses) {
            if search.archive.is_unseen(miss.goal)
                && search.feedback.event(miss.goal).is_none()
                && !search.exhausted()
            {
                let tries =
                    tries.entry((miss.at.function, miss.at.label, Fork::Branch(None))).or_default();
                *tries = tries.saturating_add(1);
                match traced.turn(search.program, &miss) {
                    _ if *tries > 4 => {}
                    Some((prefix, turn)) => _ = traced.solve(search, prefix, &[turn], QUICK),
                    None => _ = operands::flip(search, &seed, &miss),
                }
            }
        }
        // Nothing compares a result that the code forgets to check.
        for read in seed.reads.iter().filter(|read| !read.latent) {
            let slot = search.machine.shape().slots[read.slot];
            match search.machine.shape().regions[slot.region].origin {
                Origin::Allocations => drop(search.attempt(&seed, &[(read.slot, 1)])),
                Origin::StubResult(_) if slot.scalar() == Scalar::Pointer => {
                    drop(search.attempt(&seed, &[(read.slot, 0)]))
                }
                _ => {}
            }
        }
    }
}
