//! Taking open goals in turn.

use rustc_hash::FxHashMap;

use crate::archive::Witness;
use crate::ledger::Goal;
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
        let tries = tried(&goal).1;
        self.0.insert(goal, (witness.serial, tries + 1));
        Some((goal, witness.clone(), tries))
    }
}
