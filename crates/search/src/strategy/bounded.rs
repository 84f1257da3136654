//! One constraint system for the whole call (INKA), solved for a goal with no path chosen first.

use prove::{Bounded, Bounds};
use rustc_hash::FxHashMap;

use super::Tactic;
use crate::archive::Seed;
use crate::ledger::Goal;
use crate::search::{MILLISECOND, Search, Work};

const MOST_TRIES: u32 = 4;

#[derive(Default)]
pub struct WholeCall<'a> {
    system: Option<Bounded<'a>>,
    tries: FxHashMap<Goal, u32>,
}

impl<'a> Tactic<'a> for WholeCall<'a> {
    fn step(&mut self, search: &mut Search<'a>) -> bool {
        let tries = |goal: Goal| self.tries.get(&goal).copied().unwrap_or(0);
        let goals = search
            .archive
            .witnesses
            .keys()
            .copied()
            .filter(|&goal| tries(goal) < MOST_TRIES && search.feedback.is_wanted(goal));
        // A solution for a late goal often passes the earlier ones.
        let Some(goal) = goals
            .rev()
            .min_by_key(|&goal| (tries(goal), search.feedback.function(goal) != search.entry))
        else {
            return false;
        };
        let round = tries(goal);
        self.tries.insert(goal, round + 1);
        let (Some(event), Some(mut solver)) = (search.feedback.event(goal), search.take_solver())
        else {
            return true;
        };
        let size = (search.budget / 8_000).clamp(2_000, Bounds::default().size as Work);
        let system = self.system.get_or_insert_with(|| {
            search.spent += 100 * size;
            Bounded::new(
                search.program,
                search.entry,
                Bounds { size: size as usize, ..Bounds::default() },
            )
        });
        let work = (150_000u64 << (2 * round)).min(search.budget / 600) as u32;
        let effort = search.modest_effort(work);
        let asked = solver.statistics().queries;
        let input = system.solve(&event, &mut search.machine.inputs().shape, &mut solver, effort);
        let work = if solver.statistics().queries > asked { work } else { 0 };
        search.keep_solver(solver);
        search.spent +=
            10 * MILLISECOND + if input.is_some() { 200 } else { 700 } * Work::from(work);
        if let Some(input) = input {
            self.tries.insert(goal, MOST_TRIES);
            search.attempt(&Seed::default(), &input);
        }
        true
    }
}
