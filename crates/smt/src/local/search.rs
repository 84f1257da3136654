//! Chooses which violated constraint to work on, and with which kind of move.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Literal;
use super::bounds::{Bounds, Support};
use super::order::{float_key, key, unkey};
use super::state::State;
use crate::{Answer, Range, Term, Terms};

/// How many moves are tried for one violated constraint before the best is made.
const CANDIDATES: u32 = 6;
/// The most combinations of values that are tried one by one.
const ENUMERABLE: u128 = 4096;

#[derive(Clone, Copy)]
enum Move {
    Inverse,
    Line,
    Bits,
}

/// What a move left to do. Less is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    is_unmet: bool,
    is_idle: bool,
    cost: u32,
    changes: usize,
}

pub(super) struct Search<'a> {
    pub terms: &'a Terms,
    pub state: &'a mut State,
    pub bounds: Bounds<'a>,
    pub random: fastrand::Rng,
    budget: u64,
    /// The work at which the present move gives up.
    pub move_limit: u64,
    /// The present move makes some choices at random.
    is_random: bool,
    /// It may go past the nearest value that would do.
    pub is_bold: bool,
    /// It skips changes that break another constraint.
    pub is_careful: bool,
    /// The terms that it could not change for that reason, and does not try again.
    pub stuck: FxHashSet<Term>,
    /// How often each constraint has been repaired in this attempt. Breaking it again costs more.
    repairs: FxHashMap<Term, u32>,
}

impl<'a> Search<'a> {
    pub fn new(
        terms: &'a Terms,
        state: &'a mut State,
        bounds: Bounds<'a>,
        budget: u64,
        seed: u64,
    ) -> Self {
        Self {
            terms,
            state,
            bounds,
            random: fastrand::Rng::with_seed(seed),
            budget,
            move_limit: 0,
            is_random: false,
            is_bold: false,
            is_careful: false,
            stuck: FxHashSet::default(),
            repairs: FxHashMap::default(),
        }
    }

    pub fn run(&mut self, goals: &[Literal]) -> Answer {
        for attempt in 0u32.. {
            // Long attempts let a repair ripple down an array; short ones get out of dead ends.
            let steps = [24, 8, 8, 128][attempt as usize % 4];
            if self.attempt(attempt, steps) {
                return Answer::Sat(self.polished());
            }
            self.state.undo(0);
            if self.bounds.is_contradictory {
                return Answer::Unsat;
            }
            if self.left() == 0 {
                break;
            }
            if attempt == 0
                && let Some(answer) = self.enumerate(goals)
            {
                return answer;
            }
        }
        Answer::Unknown
    }

    fn left(&self) -> u64 {
        self.budget.saturating_sub(self.work())
    }

    pub fn work(&self) -> u64 {
        self.state.work + self.bounds.work
    }

    /// Repairs one constraint after another. True once none is violated.
    fn attempt(&mut self, attempt: u32, steps: u32) -> bool {
        self.repairs.clear();
        let mut setbacks = 0;
        for _ in 0..steps {
            if self.state.violated.is_empty() || self.left() == 0 || self.bounds.is_contradictory {
                break;
            }
            let root = self.state.violated[self.random.usize(..self.state.violated.len())];
            let repairs = self.repairs.entry(root).or_default();
            *repairs += 1;
            setbacks += u32::from(*repairs > 1);
            if attempt == 0 && setbacks > 2 {
                break;
            }
            let is_fresh = attempt == 0 && *repairs == 1;
            self.repair(root, is_fresh);
        }
        self.state.violated.is_empty()
    }

    /// Tries several moves on `root`, and makes the one that leaves least to do.
    fn repair(&mut self, root: Term, is_fresh: bool) {
        let support = self.bounds.support(root);
        let (mark, violated) = (self.state.mark(), self.state.violated.len());
        let mut best: Option<(Score, Vec<(Term, u128)>)> = None;
        for candidate in 0..CANDIDATES {
            self.state.work += 8;
            self.move_limit = self.state.work + self.left().min(self.budget / 4 + 1000);
            self.is_random = candidate > 0 || !is_fresh;
            self.is_bold = !is_fresh && self.sometimes(3);
            self.is_careful = candidate == 1 || self.sometimes(4);
            self.stuck.clear();
            let has_failed =
                candidate > 1 && best.as_ref().is_some_and(|(score, _)| score.is_unmet);
            let kind = match candidate {
                2 if has_failed && support.has_xor => Move::Bits,
                3 | 5 if has_failed => Move::Line,
                _ if !is_fresh && self.sometimes(16) => Move::Line,
                _ => Move::Inverse,
            };
            let shakes = !is_fresh && self.sometimes(if has_failed { 2 } else { 5 });
            self.make_move(kind, root, &support, shakes);
            if self.is_met(root) && self.state.violated.len() < violated {
                return;
            }
            let cost = |term| 1 + 2 * self.repairs.get(term).copied().unwrap_or(0);
            let cost: u32 = self.state.violated.iter().map(cost).sum();
            let changed = self.state.changed(self.terms, mark);
            let (is_unmet, is_idle) = (!self.is_met(root), changed.is_empty());
            let score = Score { is_unmet, is_idle, cost, changes: changed.len() };
            if best.as_ref().is_none_or(|(least, _)| score < *least) {
                let values = changed.iter().map(|&(term, _)| (term, self.state.value(term)));
                best = Some((score, values.collect()));
            }
            self.state.undo(mark);
        }
        for (variable, value) in best.into_iter().flat_map(|(_, values)| values) {
            self.state.set(self.terms, variable, value);
        }
    }

    fn make_move(&mut self, kind: Move, root: Term, support: &Support, shakes: bool) {
        let is_free = |term: &Term| self.bounds.of(*term).single() != Some(self.key(*term));
        let mut free: Vec<Term> =
            support.variables.iter().copied().filter(is_free).take(64).collect();
        let wanted = self.state.wanted(root) == Some(true);
        if shakes && !free.is_empty() {
            let variable = free[self.random.usize(..free.len())];
            self.shake(variable);
        }
        match kind {
            Move::Bits if wanted => {
                if shakes {
                    self.random.shuffle(&mut free);
                }
                self.solve_bits(root, &free);
            }
            Move::Line => {
                self.random.shuffle(&mut free);
                for &variable in free.iter().take(3) {
                    if !self.is_met(root) {
                        self.line_search(root, variable);
                    }
                }
            }
            _ => {
                // Inverses that work at all work soon, though a long sum needs a few changes for each part.
                let allowance = (support.size * (4 + support.variables.len() as u64) + 1000)
                    << self.random.u8(..4).saturating_sub(1);
                self.move_limit = self.move_limit.min(self.state.work + allowance);
                // A second pass puts right what the first left over, as a remainder.
                let aim = Range::point(1, wanted.into());
                let mark = self.state.mark();
                if !self.drive(root, aim, 0) && self.state.mark() > mark {
                    self.drive(root, aim, 0);
                }
            }
        }
    }

    /// Gives a variable a random value, to get out of a dead end.
    fn shake(&mut self, variable: Term) {
        let (sort, bounds) = (self.terms.sort(variable), self.bounds.of(variable));
        let mut key = self.anywhere(variable, bounds);
        if sort.is_float() && self.sometimes(4) {
            let special = [0.0, -0.0, 1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e30, 1e300];
            key = float_key(sort, special[self.random.usize(..special.len())]);
        }
        if bounds.contains(key) {
            self.state.set(self.terms, variable, unkey(sort, key));
        }
    }

    /// Tries every value of the goals' variables, if they have few. The query is impossible if
    /// each combination violates a constraint that depends on nothing else.
    fn enumerate(&mut self, goals: &[Literal]) -> Option<Answer> {
        let supports = goals.iter().map(|&(atom, _)| self.bounds.support(atom));
        let mut variables: Vec<Term> =
            supports.flat_map(|support| support.variables.clone()).collect();
        variables.sort_unstable();
        variables.dedup();
        let ranges: Vec<Range> = variables.iter().map(|&term| self.bounds.of(term)).collect();
        let count = ranges
            .iter()
            .try_fold(1u128, |count, range| count.checked_mul(range.span.checked_add(1)?));
        let count = count.filter(|&count| count <= ENUMERABLE)?;
        let limit = self.left() / 4;
        let mut is_refuted = true;
        for mut combination in 0..count {
            self.state.undo(0);
            if self.left() <= limit {
                return None;
            }
            for (&variable, range) in variables.iter().zip(&ranges) {
                let key = range.at(combination % (range.span + 1));
                self.state.set(self.terms, variable, unkey(self.terms.sort(variable), key));
                combination /= range.span + 1;
            }
            if self.state.violated.is_empty() {
                return Some(Answer::Sat(self.polished()));
            }
            is_refuted = is_refuted
                && self.state.violated.iter().any(|&root| {
                    let support = self.bounds.support(root);
                    let is_tried = |term| variables.binary_search(term).is_ok();
                    support.is_complete && support.variables.iter().all(is_tried)
                });
        }
        self.state.undo(0);
        is_refuted.then_some(Answer::Unsat)
    }

    pub fn key(&self, term: Term) -> u128 {
        key(self.terms.sort(term), self.state.value(term))
    }

    pub fn is_met(&self, root: Term) -> bool {
        self.state.wanted(root).is_none_or(|holds| self.state.holds((root, holds)))
    }

    /// True once in `odds` times, in a move that makes choices at random.
    pub fn sometimes(&mut self, odds: u32) -> bool {
        self.is_random && self.random.u32(..odds) == 0
    }

    /// The option of least `distance`, or sometimes any.
    pub fn choose<T: Copy>(&mut self, options: &[T], distance: impl Fn(T) -> u128) -> Option<T> {
        match self.sometimes(2) {
            true => self.random.choice(options).copied(),
            false => options.iter().copied().min_by_key(|&option| distance(option)),
        }
    }
}
