//! Reaching a goal by another path than its witness takes, and getting a run that fails to its end.

use std::sync::Arc;

use ir::*;
use rustc_hash::FxHashSet;
use smt::{Answer, Sort, Term};
use vm::Fork;

use super::agenda::Agenda;
use super::traced::{QUICK, Traced};
use super::{Tactic, operands};
use crate::archive::Seed;
use crate::feedback::Miss;
use crate::ledger::Goal;
use crate::search::Search;

const MOST_DETOURS: u32 = 200;
/// How many checks a changed input may be led back through.
const MOST_DIVERSIONS: usize = 5;

/// For a goal that its witness's path cannot reach: turns an earlier branch as well, lets stubs
/// change memory, or makes two pointers meet.
#[derive(Default)]
pub struct Detours {
    agenda: Agenda,
}

impl Tactic<'_> for Detours {
    fn step(&mut self, search: &mut Search) -> bool {
        let Some((goal, witness, tries)) =
            self.agenda.next(search, false).or_else(|| self.agenda.next(search, true))
        else {
            return false;
        };
        if tries > MOST_DETOURS {
            return false;
        }
        // Later tries start from other inputs, since the nearest may be a dead end.
        let budget = QUICK << (tries / 2).min(5);
        let other = search.archive.corpus[search.rng.usize(..search.archive.corpus.len())].clone();
        let elsewhere =
            tries % 2 == 1 && search.misses_of(&other).iter().any(|miss| miss.goal == goal);
        let seed = if elsewhere { other } else { witness.seed };
        let mut traced = Traced::new(search, &seed, true);
        let Some(miss) = search.rng.choice(traced.chances(goal)) else {
            traced.rescue(search, goal, 16);
            return true;
        };
        let (end, turn) =
            (traced.before(&miss), traced.turn(search.program, &miss).map(|turn| turn.1));
        if let Some(turn) = turn {
            if !matches!(traced.solve(search, end, &[turn], budget), Answer::Sat(_)) {
                traced.force(search, &miss, end, turn, budget);
            }
        } else if tries == 0 {
            alias(search, &seed, &miss);
        }
        let points = traced.turning_points(end);
        let skip = if tries < 2 { 0 } else { search.rng.usize(..=points.len().saturating_sub(8)) };
        for &index in points.iter().skip(skip).take(8) {
            if !search.feedback.is_open(goal) {
                break;
            }
            let detour = traced.negation(index);
            let rest =
                traced.trace.constraints[index + 1..end].iter().map(|constraint| constraint.holds);
            let all: Vec<Term> = std::iter::once(detour).chain(rest.take(40)).chain(turn).collect();
            let mut turned = |goals: &[Term], budget| {
                matches!(traced.solve(search, index, goals, budget), Answer::Sat(_))
            };
            if (turned(&all, budget)
                || all.len() > 2 && turned(&[detour, turn.unwrap_or(Term::TRUE)], QUICK / 2))
                && tries > 0
            {
                traced.lead_back(search, goal, traced.trace.constraints[index].at.fuel, &[]);
            }
        }
        // The path condition says nothing of which objects there are.
        let shapes = traced
            .misses
            .iter()
            .filter(|other| other.at.fuel > miss.at.fuel && other.comparison.ty == Scalar::Pointer);
        for other in search.rng.choose_multiple(shapes.copied(), 3) {
            if search.feedback.is_open(goal) && operands::flip(search, &seed, &other) {
                traced.lead_back(search, goal, other.at.fuel, &[]);
            }
        }
        true
    }
}

/// A comparison that no number decides may be decided by where pointers point.
fn alias(search: &mut Search, seed: &Seed, miss: &Miss) {
    operands::flip(search, seed, miss);
    let shape = search.machine.shape();
    let reads = seed.reads.iter().take(miss.at.reads as usize).rev();
    let pointers: Vec<vm::Read> = reads
        .filter(|read| shape.slots[read.slot].scalar() == Scalar::Pointer)
        .take(4)
        .copied()
        .collect();
    for read in pointers {
        for aim in search.other_aims(read, &seed.reads) {
            search.attempt(seed, &[(read.slot, aim.word())]);
        }
    }
}

impl Traced {
    /// Solves for a goal without regard to most of the path, and then mends the checks that this
    /// breaks while leaving those values alone: a payload first, then its checksum.
    fn force(&mut self, search: &mut Search, miss: &Miss, end: usize, turn: Term, budget: u64) {
        let nearby = self.trace.constraints[..end]
            .iter()
            .rev()
            .filter(|c| c.at.function == miss.at.function);
        let goals: Vec<Term> =
            nearby.take(24).map(|constraint| constraint.holds).chain([turn]).collect();
        let solved = [&goals[..], &[turn]].into_iter().find_map(|goals| {
            match self.solve(search, 0, goals, budget) {
                Answer::Sat(model) => Some(model),
                _ => None,
            }
        });
        let Some(model) = solved else { return };
        let involved = self.trace.terms.variables(&[turn]);
        let fixed: Vec<_> = involved
            .into_iter()
            .filter_map(|(key, sort)| Some((key, sort, model.get(key)?)))
            .collect();
        self.lead_back(search, miss.goal, i64::MAX, &fixed);
    }

    /// The last run was changed at the moment `since`, and no longer gets as far as `goal`. Turns
    /// the checks at which it parts from this run, leaving the `fixed` variables alone.
    fn lead_back(&self, search: &mut Search, goal: Goal, since: i64, fixed: &[(u32, Sort, u128)]) {
        for _ in 0..MOST_DIVERSIONS {
            if !search.feedback.is_open(goal) || search.feedback.distance(goal).is_some() {
                return;
            }
            let strayed = Arc::new(search.last_seed(&self.seed));
            let mut strayed = Traced::new(search, &strayed, false);
            let later = || {
                strayed
                    .misses
                    .iter()
                    .filter(|miss| miss.at.fuel < since && self.hit.contains_key(&miss.goal))
            };
            let lost = later().rfind(|miss| !strayed.hit.contains_key(&miss.goal));
            let new =
                later().find(|miss| miss.arm.is_none() && !self.hit.contains_key(&(miss.goal ^ 1)));
            let choice = if since == i64::MAX { lost.or(new) } else { new.or(lost) };
            let Some(diversion) = choice.copied() else { return };
            let turned = match strayed.turn(search.program, &diversion) {
                Some((prefix, back)) => {
                    let terms = &mut strayed.trace.terms;
                    let unchanged = fixed.iter().map(|&(key, sort, bits)| {
                        let (variable, value) = (terms.var(key, sort), terms.constant(sort, bits));
                        terms.eq(variable, value)
                    });
                    let goals: Vec<Term> = unchanged.chain([back]).collect();
                    matches!(strayed.solve(search, prefix, &goals, QUICK), Answer::Sat(_))
                }
                None => operands::flip(search, &strayed.seed, &diversion),
            };
            if !turned {
                return;
            }
        }
    }

    /// Sends a run that has hit `goal` out the way that completed runs go, at the first chance.
    /// That ends a dispatch loop, for one.
    fn leave(&mut self, search: &mut Search, goal: Goal, depth: usize) -> bool {
        let Some(&time) = self.hit.get(&goal) else { return false };
        let usual = |goal: Goal| search.archive.on_completed.get(goal).copied().unwrap_or(0);
        let mut seen = FxHashSet::default();
        let exits = self.misses[time.min(self.misses.len())..].iter();
        let mut exits: Vec<Miss> = exits
            .filter(|miss| {
                !self.hit.contains_key(&miss.goal) && usual(miss.goal) > 0 && seen.insert(miss.goal)
            })
            .copied()
            .collect();
        exits.sort_by_key(|miss| std::cmp::Reverse(usual(miss.goal)));
        for exit in exits.iter().take(2) {
            let moved = match self.turn(search.program, exit) {
                Some((prefix, turn)) => {
                    matches!(self.solve(search, prefix, &[turn], QUICK), Answer::Sat(_))
                }
                None => operands::flip(search, &self.seed, exit),
            };
            if !search.feedback.is_open(goal) {
                return true;
            } else if moved && depth > 1 && search.feedback.distance(goal) == Some(0.0) {
                let further = Arc::new(search.last_seed(&Seed::default()));
                return Traced::new(search, &further, false).leave(search, goal, depth - 1);
            }
        }
        false
    }

    /// Tries to lead a run that failed around its failure.
    pub fn rescue(&mut self, search: &mut Search, goal: Goal, most: usize) {
        if most > 0 && self.leave(search, goal, MOST_DIVERSIONS) {
            return;
        }
        let count = self.trace.constraints.len();
        let last = count.checked_sub(1).filter(|&last| {
            matches!(self.trace.constraints[last].fork, Fork::Guard(_) | Fork::Assumption)
        });
        for index in last.into_iter().chain(self.turning_points(count)).take(most) {
            if !search.feedback.is_open(goal) {
                break;
            }
            let turn = self.negation(index);
            self.solve(search, index, &[turn], QUICK);
        }
    }
}
