//! Mutation guided by compared operands: put into an input what it was compared with.

use std::sync::Arc;

use ir::*;
use rustc_hash::FxHashMap;

use super::Tactic;
use crate::archive::Seed;
use crate::feedback::Miss;
use crate::ledger::Goal;
use crate::search::Search;
use crate::values::{boundaries, transfers};

/// How many slots to try for each operand: that hold its value, and that it may merely follow.
const CANDIDATES: [usize; 2] = [4, 2];
/// How often to aim at a goal that this entry has merely not seen.
const MOST_TRIES: u8 = 3;

#[derive(Default)]
pub struct Operands {
    next_seed: usize,
    tried_up_to: u64,
    tries: FxHashMap<Goal, u8>,
}

impl Operands {
    fn next(&mut self, search: &Search) -> Option<(Arc<Seed>, Option<Goal>)> {
        if let Some(seed) = search.archive.corpus.get(self.next_seed) {
            self.next_seed += 1;
            return Some((seed.clone(), None));
        }
        let fresh = search
            .archive
            .witnesses
            .iter()
            .filter(|(_, witness)| witness.serial > self.tried_up_to);
        let (&goal, witness) = fresh.min_by_key(|(_, witness)| witness.serial)?;
        self.tried_up_to = witness.serial;
        Some((witness.seed.clone(), Some(goal)))
    }
}

impl Tactic<'_> for Operands {
    fn step(&mut self, search: &mut Search) -> bool {
        let Some((seed, only)) = self.next(search) else { return false };
        let mut visits: FxHashMap<Goal, u8> = FxHashMap::default();
        for miss in search
            .misses_of(&seed)
            .iter()
            .rev()
            .filter(|miss| only.is_none_or(|goal| goal == miss.goal))
        {
            let open = search.feedback.is_open(miss.goal);
            if open || search.archive.is_novel(miss.goal, miss.hits + 1) {
                let tries = if open {
                    visits.entry(miss.goal).or_default()
                } else {
                    self.tries.entry(miss.goal + (miss.hits as usize) * (1 << 32)).or_default()
                };
                if *tries < MOST_TRIES - u8::from(open) && search.spent < search.budget {
                    *tries += 1;
                    flip(search, &seed, miss);
                }
            }
        }
        true
    }
}

/// Tries single changes until one turns the missed comparison, and says whether the last did.
pub fn flip(search: &mut Search, seed: &Seed, miss: &Miss) -> bool {
    let reads = &seed.reads[..seed.reads.len().min(miss.at.reads as usize)];
    let changes = match miss.comparison.ty {
        Scalar::Pointer => redirections(search, seed, miss),
        ty => {
            let sides = boundaries(&miss.comparison, !miss.comparison.holds);
            let [left, right] =
                sides.map(|side| transfers(search.machine.shape(), reads, ty, side));
            let by_kind = left.into_iter().zip(right).zip(CANDIDATES);
            by_kind
                .flat_map(|((left, right), most)| left.take(most).chain(right.take(most)))
                .collect()
        }
    };
    search.spent += 8 * reads.len() as u64;
    changes.into_iter().any(|change| {
        search.attempt(seed, &[change]);
        search.feedback.counters[miss.goal].hits > miss.hits
    })
}

/// Makes a slot that holds one of two compared pointers equal to the other, or different.
fn redirections(search: &mut Search, seed: &Seed, miss: &Miss) -> Input {
    // Pointers mean something only in the run that made them.
    search.misses_of(seed);
    let aims =
        [miss.comparison.left, miss.comparison.right].map(|pointer| search.machine.aim(pointer));
    let reads = &seed.reads[..seed.reads.len().min(miss.at.reads as usize)];
    let mut changes = Input::new();
    for (own, other) in [(aims[0], aims[1]), (aims[1], aims[0])] {
        let shape = search.machine.shape();
        let holds_it = |read: &&vm::Read| {
            let same_object = |own: Aim| match (own, Aim::of(read.value)) {
                (Aim::Into(ours, _), Aim::Into(theirs, _)) => ours == theirs,
                (ours, theirs) => ours == theirs,
            };
            shape.slots[read.slot].access.scalar == Scalar::Pointer && own.is_some_and(same_object)
        };
        let holders: Vec<vm::Read> = reads.iter().rev().filter(holds_it).take(2).copied().collect();
        for read in holders {
            let aim = match (own, other, Aim::of(read.value)) {
                _ if own == other => {
                    search.other_aims(read, &[]).into_iter().max_by_key(|&aim| aim != Aim::NULL)
                }
                (Some(Aim::Into(_, now)), Some(Aim::Into(region, offset)), Aim::Into(_, start)) => {
                    Some(Aim::Into(region, offset - now + start))
                }
                (Some(Aim::NULL), ..) if aims[1] == Some(Aim::NULL) && read.value == 0 => None,
                _ => other,
            };
            changes.extend(aim.map(|aim| (read.slot, aim.word())));
        }
    }
    changes.dedup();
    changes
}
