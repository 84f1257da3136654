//! Sampling within the ranges that abstract interpretation finds a goal to need.

use ir::*;
use prove::{Destination, Interval};
use rustc_hash::FxHashSet;

use super::Tactic;
use crate::ledger::Goal;
use crate::search::{MILLISECOND, Search};

const SAMPLES: usize = 48;

#[derive(Default)]
pub struct Ranges {
    tried: FxHashSet<Goal>,
}

impl Tactic<'_> for Ranges {
    fn step(&mut self, search: &mut Search) -> bool {
        let Some((&goal, witness)) =
            search.archive.witnesses.iter().find(|(goal, _)| !self.tried.contains(goal))
        else {
            return false;
        };
        let (seed, program, entry) = (witness.seed.clone(), search.program, search.entry);
        self.tried.insert(goal);
        search.spent += 2 * MILLISECOND;
        let ranges = search
            .feedback
            .event(goal)
            .and_then(|event| prove::ranges(program, entry, Destination::Event(&event)));
        for round in 0..SAMPLES {
            let mut changes = Input::new();
            for (index, range) in ranges.iter().flatten().enumerate() {
                let Some(slot) = search.machine.inputs().shape.parameter(program, entry, index)
                else {
                    continue;
                };
                let pick = if round == 0 { 0 } else { search.rng.usize(..4) };
                changes.extend(match (*range, search.machine.shape().slots[slot].scalar()) {
                    (Interval::Int { low, high }, _) if low <= high => Some((
                        slot,
                        [0.clamp(low, high), low, high, search.rng.i128(low..=high)][pick],
                    )),
                    (Interval::Float { low, high }, Scalar::Float(float)) if low <= high => Some((
                        slot,
                        float.word(
                            [
                                0f64.clamp(low, high),
                                low,
                                high,
                                low + (high - low) * search.rng.f64(),
                            ][pick],
                        ),
                    )),
                    _ => None,
                });
            }
            if changes.is_empty() || !search.feedback.is_open(goal) {
                break;
            }
            search.attempt(&seed, &changes);
        }
        true
    }
}
