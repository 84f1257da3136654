//! Concolic execution: run with terms beside values, negate a branch of the path condition, solve.

use std::sync::Arc;

use ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smt::local::Path;
use smt::{Answer, Term};
use vm::{Fork, Trace};

use super::{Tactic, operands};
use crate::archive::{Seed, Witness};
use crate::feedback::Miss;
use crate::ledger::Goal;
use crate::search::{MILLISECOND, Search, Work};

/// In evaluations of one term.
const QUICK: u64 = 6_000;
const THOROUGH: u64 = 200_000;
const MOST_DETOURS: u32 = 200;
const EVALUATION: Work = 30;
/// How many checks a forced input may be led back through.
const MOST_DIVERSIONS: usize = 4;

/// A traced run, ready for queries.
pub struct Traced {
    seed: Arc<Seed>,
    /// What was added to the seed for the traced run.
    added: Input,
    pub trace: Trace,
    pub misses: Vec<Miss>,
    /// The goals that it hit, each with how many misses came first.
    hit: FxHashMap<Goal, usize>,
    path: Path,
}

impl Traced {
    /// With `loose`, whatever a stub could have changed is a variable of its own.
    pub fn new(search: &mut Search, seed: &Arc<Seed>, loose: bool) -> Self {
        let latent = seed.reads.iter().filter(|read| read.latent && loose);
        let added: Input = latent.map(|read| (read.slot, read.value)).collect();
        let (trace, misses) = search.trace(seed, &added);
        let constraints: Vec<Term> =
            trace.constraints.iter().map(|constraint| constraint.holds).collect();
        let path = Path::new(&trace.terms, &constraints, &trace.start);
        search.spent += 200 * trace.terms.count() as Work;
        Self {
            seed: seed.clone(),
            added,
            hit: search
                .feedback
                .hit
                .iter()
                .copied()
                .zip(search.feedback.hit_times.iter().copied())
                .collect(),
            trace,
            misses,
            path,
        }
    }

    /// How many constraints come before a miss.
    fn before(&self, miss: &Miss) -> usize {
        self.trace.constraints.partition_point(|constraint| constraint.at.fuel > miss.at.fuel)
    }

    /// How many constraints come before a miss, and the one that would turn it into a hit.
    pub fn turn(&mut self, program: &Program, miss: &Miss) -> Option<(usize, Term)> {
        let index = self.before(miss);
        let constraint = *self
            .trace
            .constraints
            .get(index)
            .filter(|constraint| constraint.at.fuel == miss.at.fuel)?;
        match (constraint.fork, miss.arm) {
            (Fork::Switch { value, table }, Some(arm)) => {
                let table = &program.functions[miss.at.function].code()?.tables[table];
                Some((index, self.trace.takes(table, value, arm)))
            }
            _ => Some((index, self.negation(index))),
        }
    }

    /// The goals, with those of the first `prefix` constraints that they can affect.
    pub fn slice(&mut self, prefix: usize, goals: &[Term]) -> Vec<Term> {
        self.path.slice(&self.trace.terms, prefix, goals)
    }

    fn negation(&mut self, index: usize) -> Term {
        self.trace.terms.not(self.trace.constraints[index].holds)
    }

    fn try_model(&self, search: &mut Search, answer: &Answer) {
        if let Answer::Sat(model) = answer {
            search.attempt(
                &self.seed,
                &[self.added.clone(), self.trace.changes(search.machine.shape(), model)].concat(),
            );
        }
    }

    /// Solves in this process, and runs the solution.
    fn solve(&mut self, search: &mut Search, prefix: usize, goals: &[Term], budget: u64) -> Answer {
        let answer = self.path.solve(&self.trace.terms, prefix, goals, budget, search.rng.u64(..));
        search.spent += 3_000 + EVALUATION * self.path.work();
        self.try_model(search, &answer);
        answer
    }

    /// Solves with the solver process, and runs the solution.
    fn solve_completely(
        &mut self,
        search: &mut Search,
        prefix: usize,
        goals: &[Term],
        work: u32,
    ) -> Answer {
        let Some(mut solver) = search.take_solver() else { return Answer::Unknown };
        let slice = self.slice(prefix, goals);
        let answer = solver.check(&self.trace.terms, &slice, search.effort(work));
        search.keep_solver(solver);
        search.spent +=
            4 * MILLISECOND + if answer == Answer::Unknown { 300 * Work::from(work) } else { 0 };
        self.try_model(search, &answer);
        answer
    }

    /// The few moments at which a goal is best attempted: the nearest, the last and the first.
    pub fn chances(&self, goal: Goal) -> Vec<Miss> {
        let all = || self.misses.iter().filter(|miss| miss.goal == goal);
        let nearest = all().min_by(|a, b| a.distance.total_cmp(&b.distance));
        let mut chances: Vec<Miss> =
            [nearest, all().next_back(), all().next()].into_iter().flatten().copied().collect();
        let mut seen = FxHashSet::default();
        chances.retain(|miss| seen.insert(miss.at.fuel));
        chances
    }

    /// The constraints before `end`, latest first: the last of each place, then the first of each.
    fn turning_points(&self, end: usize) -> Vec<usize> {
        let place = |index: usize| {
            (self.trace.constraints[index].at.function, self.trace.constraints[index].at.label)
        };
        let forks = || {
            (0..end).filter(|&index| {
                !matches!(self.trace.constraints[index].fork, Fork::Guard(_) | Fork::Assumption)
            })
        };
        let (mut seen_last, mut seen_first) = (FxHashSet::default(), FxHashSet::default());
        let lasts: Vec<usize> =
            forks().rev().filter(|&index| seen_last.insert(place(index))).collect();
        let firsts: Vec<usize> = forks()
            .filter(|&index| seen_first.insert(place(index)) && !lasts.contains(&index))
            .collect();
        let mut points = lasts;
        for (rank, index) in firsts.into_iter().rev().enumerate() {
            points.insert(points.len().min(2 * rank + 1), index);
        }
        points
    }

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
        for _ in 0..MOST_DIVERSIONS {
            if !search.feedback.is_open(miss.goal) || search.feedback.distance(miss.goal).is_some()
            {
                return;
            }
            let strayed = Arc::new(search.last_seed(&self.seed));
            let mut strayed = Traced::new(search, &strayed, false);
            let lost = |other: &&Miss| {
                self.hit.contains_key(&other.goal) && !strayed.hit.contains_key(&other.goal)
            };
            let Some(diversion) = strayed.misses.iter().rfind(lost).copied() else { return };
            let Some((prefix, back)) = strayed.turn(search.program, &diversion) else { return };
            let terms = &mut strayed.trace.terms;
            let unchanged = fixed.iter().map(|&(key, sort, bits)| {
                let (variable, value) = (terms.var(key, sort), terms.constant(sort, bits));
                terms.eq(variable, value)
            });
            let goals: Vec<Term> = unchanged.chain([back]).collect();
            if !matches!(strayed.solve(search, prefix, &goals, QUICK), Answer::Sat(_)) {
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
    fn rescue(&mut self, search: &mut Search, goal: Goal, most: usize) {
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
            } else if traced.solve(search, prefix, &[turn], THOROUGH) == Answer::Unknown {
                traced.solve_completely(
                    search,
                    prefix,
                    &[turn],
                    (search.budget / 2_000).clamp(20_000, 3_000_000) as u32,
                );
                break;
            }
        }
        true
    }
}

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
        match turn {
            Some(turn) => {
                if !matches!(traced.solve(search, end, &[turn], budget), Answer::Sat(_)) {
                    traced.force(search, &miss, end, turn, budget);
                }
            }
            None if tries == 0 => alias(search, &seed, &miss),
            None => {}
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
            if !matches!(traced.solve(search, index, &all, budget), Answer::Sat(_)) && all.len() > 2
            {
                traced.solve(search, index, &[detour, turn.unwrap_or(Term::TRUE)], QUICK / 2);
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
                    traced.solve_completely(search, index, &[turn], 500_000);
                }
                *tries = tries.saturating_add(if answer == Answer::Unsat { 1 } else { 3 });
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
