//! Concolic execution: run with terms beside values, negate a branch of the path condition, solve.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smt::Answer;

use super::Tactic;
use super::agenda::Agenda;
use super::traced::{QUICK, Traced};
use crate::ledger::Goal;
use crate::search::{MILLISECOND, Search};

/// The budget of a query before it goes to the solver process.
const THOROUGH: u64 = 200_000;

/// Solves for each open goal on the path of its witness.
pub struct Aimed {
    agenda: Agenda,
    last: Option<Traced>,
    complete: bool,
}

impl Aimed {
    pub fn local() -> Self {
        Self { agenda: Agenda::default(), last: None, complete: false }
    }

    pub fn complete() -> Self {
        Self { complete: true, ..Self::local() }
    }
}

impl Tactic<'_> for Aimed {
    fn step(&mut self, search: &mut Search) -> bool {
        let Some((goal, witness, tries)) = self.agenda.next(search, false) else { return false };
        let known = self.last.take().filter(|traced| Arc::ptr_eq(&traced.seed, &witness.seed));
        let traced =
            self.last.insert(known.unwrap_or_else(|| Traced::new(search, &witness.seed, false)));
        if witness.comparison.is_none() {
            traced.rescue(search, goal, if self.complete { 0 } else { 6 });
            return true;
        }
        for miss in traced.chances(goal) {
            let Some((prefix, turn)) =
                traced.turn(search.program, &miss).filter(|_| search.feedback.is_open(goal))
            else {
                continue;
            };
            if !self.complete {
                traced.solve(search, prefix, &[turn], QUICK << tries.min(2));
                continue;
            }
            let local = traced.solve(search, prefix, &[turn], THOROUGH);
            let effort =
                search.modest_effort((search.stride() / 600).clamp(20_000, 3_000_000) as u32);
            let is_hard = local == Answer::Unknown;
            let answer = if is_hard {
                traced.solve_completely(search, prefix, &[turn], effort)
            } else {
                local
            };
            if answer == Answer::Unsat {
                search.archive.note_dead_end(goal);
            }
            if is_hard {
                break;
            }
        }
        true
    }
}

/// Generational search: turns each branch of each new input where that would show something new.
#[derive(Default)]
pub struct Explorer {
    done: Vec<bool>,
    tries: FxHashMap<(Goal, u32), u8>,
}

impl Tactic<'_> for Explorer {
    fn step(&mut self, search: &mut Search) -> bool {
        self.done.resize(search.archive.corpus.len(), false);
        let Some(newest) = self.done.iter().rposition(|done| !done) else { return false };
        self.done[newest] = true;
        let mut traced = Traced::new(search, &search.archive.corpus[newest].clone(), false);
        let (end, mut last) = (search.spent + 2 * MILLISECOND, true);
        for miss in std::mem::take(&mut traced.misses).iter().rev() {
            // No distance leads to a new path or def-use pair, so any turn may be the one.
            if search.program.derived_cases > 0 && miss.hits < 4 {
                if let Some((prefix, turn)) = traced.turn(search.program, miss) {
                    traced.solve(search, prefix, &[turn], QUICK / 2);
                }
                continue;
            }
            let open = search.feedback.is_open(miss.goal);
            let promising = open || search.archive.is_novel(miss.goal, miss.hits + 1) || last;
            let Some((prefix, turn)) =
                promising.then(|| traced.turn(search.program, miss)).flatten()
            else {
                continue;
            };
            let tries = self.tries.entry((miss.goal, miss.hits.min(16))).or_default();
            let most = if open || search.archive.is_unseen(miss.goal) { 12 } else { 3 };
            if (*tries < most || last) && search.spent < end {
                *tries = tries.saturating_add(1);
                traced.solve(search, prefix, &[turn], QUICK / 2);
            }
            last = false;
        }
        if traced.seed.failure.is_some() && !traced.trace.constraints.is_empty() {
            let last = traced.trace.constraints.len() - 1;
            let turn = traced.negation(last);
            traced.solve(search, last, &[turn], QUICK);
        }
        true
    }
}
