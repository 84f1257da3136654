//! Closing goals by proof: with intervals, which cost microseconds, or with the solver.

use ir::*;
use prove::{Prover, Scope, Verdict};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Tactic;
use crate::ledger::Goal;
use crate::search::{MILLISECOND, Search, Work};

const BATCH: usize = 8;
/// What a unit of the prover's own work takes.
const STEP: Work = 100;

pub struct Proofs<'a> {
    with_solver: bool,
    provers: FxHashMap<FunctionId, Prover<'a>>,
    /// The targets that are this entry's to prove.
    own: Option<Vec<Goal>>,
    /// How often each goal has been tried.
    tries: FxHashMap<Goal, u32>,
    /// The functions in which something is proved, and so may have dead code.
    fruitful: FxHashSet<FunctionId>,
}

impl<'a> Proofs<'a> {
    pub fn new(with_solver: bool) -> Self {
        Self {
            with_solver,
            own: None,
            provers: FxHashMap::default(),
            tries: FxHashMap::default(),
            fruitful: FxHashSet::default(),
        }
    }

    /// The next goals to try, all in one function, and how often they have been tried.
    fn batch(&mut self, search: &Search) -> Option<(Vec<Goal>, u32)> {
        self.fruitful
            .extend(search.proofs.iter().map(|proof| search.program.site(&proof.event).function));
        let function = |goal: Goal| search.feedback.function(goal);
        let ours = |&goal: &Goal| {
            function(goal) == search.entry || !search.context.is_entry(function(goal))
        };
        let own =
            self.own.get_or_insert_with(|| search.targets.iter().copied().filter(ours).collect());
        // A goal that some run has hit cannot be impossible. Each entry proves its own.
        let approached = search
            .archive
            .witnesses
            .iter()
            .filter(|(_, witness)| witness.comparison.is_some())
            .map(|(&goal, _)| goal);
        let beyond = own.iter().copied().filter(|&goal| {
            !search.archive.witnesses.contains_key(&goal)
                && (self.fruitful.contains(&function(goal))
                    || function(goal) != search.entry
                    || search.spent > search.budget / 3)
        });
        let tries = |goal: Goal| self.tries.get(&goal).copied().unwrap_or(0);
        let goals: Vec<Goal> = approached
            .chain(beyond)
            .filter(|&goal| search.feedback.is_wanted(goal) && tries(goal) != u32::MAX)
            .filter(ours)
            .collect();
        let first = *goals.iter().min_by_key(|&&goal| tries(goal))?;
        let alike = goals
            .into_iter()
            .filter(|&goal| function(goal) == function(first) && tries(goal) == tries(first));
        Some((alike.take(if tries(first) == 0 { BATCH } else { 1 }).collect(), tries(first)))
    }
}

impl<'a> Tactic<'a> for Proofs<'a> {
    fn step(&mut self, search: &mut Search<'a>) -> bool {
        search.spent +=
            50 * (self.own.as_ref().map_or(0, Vec::len) + search.archive.witnesses.len()) as Work;
        let Some((mut goals, tries)) = self.batch(search) else { return false };
        let (context, function) = (search.context, search.feedback.function(goals[0]));
        goals.iter().for_each(|&goal| _ = self.tries.insert(goal, u32::MAX));
        goals.retain(|&goal| {
            search
                .feedback
                .event(goal)
                .is_some_and(|event| !search.lore.unprovable.contains(&(event, self.with_solver)))
        });
        let events: Vec<Event> =
            goals.iter().filter_map(|&goal| search.feedback.event(goal)).collect();
        if events.is_empty() {
            return true;
        }

        let prover = self.provers.entry(function).or_insert_with(|| {
            let is_unconstrained = context.program.functions[function].preconditions.is_empty();
            let scope = if is_unconstrained && context.is_entry(function) {
                Scope::AnyCaller
            } else {
                Scope::Entries(&context.called)
            };
            Prover::new(context.program, function, scope)
        });

        let work = (40_000u64 << (2 * tries).min(10)).min(search.budget / 400) as u32;
        let verdicts = match self.with_solver.then(|| search.take_solver()).flatten() {
            Some(mut solver) => {
                let verdicts = prover.prove_all(&events, &mut solver, search.effort(work));
                search.keep_solver(solver);
                search.spent += MILLISECOND / 2 * events.len() as Work;
                verdicts
            }
            None => events
                .iter()
                .map(|event| {
                    prover.prove_by_intervals(event).map_or(Verdict::Possible, Verdict::Proved)
                })
                .collect(),
        };
        search.spent += 10_000 + STEP * prover.take_work() as Work;
        for ((goal, event), verdict) in goals.into_iter().zip(events).zip(verdicts) {
            match verdict {
                Verdict::Proved(proof) => search.accept_proof(goal, proof),
                Verdict::Possible => _ = search.lore.unprovable.insert((event, self.with_solver)),
                Verdict::Unknown => {
                    search.spent += 600 * Work::from(work);
                    self.tries.insert(goal, if tries < 4 { tries + 1 } else { u32::MAX });
                }
            }
        }
        true
    }
}
