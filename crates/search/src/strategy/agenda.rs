//! Taking open goals in turn.

use rustc_hash::FxHashMap;

use crate::archive::Witness;
use crate::ledger::{Goal, first_case};
use crate::search::{Search, Work};

/// Which witness each goal was last tried with, and how often it has been tried.
#[derive(Default)]
pub struct Agenda(FxHashMap<Goal, (u64, u32)>);

impl Agenda {
    /// The least tried goal whose witness is new, or any goal if `again`.
    pub fn next(&mut self, search: &mut Search, again: bool) -> Option<(Goal, Witness, u32)> {
        let tried = |goal: &Goal| self.0.get(goal).copied().unwrap_or_default();
        let witnesses = &search.archive.witnesses;
        search.spent += 30 * witnesses.len() as Work;
        let fresh =
            witnesses.iter().filter(|(goal, witness)| again || tried(goal).0 != witness.serial);
        let (&goal, witness) = fresh.min_by_key(|(goal, _)| {
            (tried(goal).1, search.feedback.function(**goal) != search.entry)
        })?;
        Some(self.take(goal, witness))
    }

    /// The goal that has had the fewest tries for what it would open up.
    pub fn next_gate(&mut self, search: &mut Search) -> Option<(Goal, Witness, u32)> {
        let (witnesses, feedback) = (&search.archive.witnesses, &search.feedback);
        let unapproached =
            |goal: &&Goal| feedback.is_wanted(**goal) && !witnesses.contains_key(goal);
        let branches = search.targets.partition_point(|&goal| goal < first_case(search.program));
        // Branches are numbered in source order, and what no run comes near lies behind the last gap.
        let worth = |goal: Goal| {
            let later = &search.targets[..branches];
            let later = later[later.partition_point(|&other| other <= goal | 1)..].iter();
            let function = feedback.function(goal);
            let behind = later
                .take_while(|&&other| feedback.function(other) == function)
                .filter(unapproached);
            let is_ours = function == search.entry || !search.context.is_entry(function);
            (2 * usize::from(feedback.is_wanted(goal)) + behind.take(60).count())
                * if is_ours { 4 } else { 1 }
        };
        let tries = |goal: Goal| self.0.get(&goal).map_or(0, |tried| tried.1 as usize);
        let (&goal, witness) =
            witnesses.iter().max_by_key(|(goal, _)| 1000 * worth(**goal) / (1 + tries(**goal)))?;
        search.spent += 400 * witnesses.len() as Work;
        Some(self.take(goal, witness))
    }

    fn take(&mut self, goal: Goal, witness: &Witness) -> (Goal, Witness, u32) {
        let tried = self.0.entry(goal).or_default();
        *tried = (witness.serial, tried.1 + 1);
        (goal, witness.clone(), tried.1 - 1)
    }
}
