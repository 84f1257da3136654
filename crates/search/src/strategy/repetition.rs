//! Chaining by repetition, for counts and flags that a loop builds up: turns a comparison that
//! guards one of their definitions in round after round, or inserts another input's event.

use std::collections::BTreeSet;

use ir::*;

use super::agenda::Agenda;
use super::{Tactic, arrays, operands};
use crate::archive::Seed;
use crate::feedback::Miss;
use crate::ledger::Goal;
use crate::search::{MILLISECOND, Search, Work};

/// How many definitions deep a chain goes.
const DEPTH: usize = 4;
/// The most times that one comparison is turned in a row, as in a loop over an array.
const LONGEST_CHAIN: usize = 96;
const MOST_TRIES: u32 = 24;
const MOST_DONORS: usize = 40;

#[derive(Default)]
pub struct Repetition {
    agenda: Agenda,
}

impl Tactic<'_> for Repetition {
    fn step(&mut self, search: &mut Search) -> bool {
        let Some((goal, witness, tries)) = self
            .agenda
            .next(search, false)
            .or_else(|| self.agenda.next(search, true))
            .filter(|next| next.2 < MOST_TRIES)
        else {
            return false;
        };
        let misses = search.misses_of(&witness.seed);
        let Some(target) = misses.iter().rfind(|miss| miss.goal == goal) else { return true };
        operands::flip(search, &witness.seed, target);
        let Some(code) = search.program.functions[target.at.function].code() else { return true };
        let (labels, callees) = influences(search.program, code, target.at.label);
        search.spent += 20 * code.insts.len() as Work;

        let matters = |miss: &&Miss| {
            let inside = miss.at.function == target.at.function && labels.contains(&miss.at.label);
            miss.at.fuel > target.at.fuel
                && !search.feedback.is_vector(miss.goal)
                && (inside || callees.contains(&miss.at.function))
        };
        let steps: BTreeSet<Goal> = misses.iter().filter(matters).map(|miss| miss.goal).collect();
        let mut steps: Vec<Goal> = steps.into_iter().collect();
        search.rng.shuffle(&mut steps);
        if tries % 2 == 1 {
            borrow_event(search, &witness.seed, &steps);
            return true;
        }
        let end = search.spent + (2 + Work::from(tries)) * MILLISECOND;
        for step in steps {
            steer(search, &witness.seed, step, goal, end);
        }
        true
    }
}

/// Makes the run hit `step` at one more of its chances each time, while that leads no further from `goal`.
fn steer(search: &mut Search, start: &Seed, step: Goal, goal: Goal, end: Work) {
    let mut seed = Seed { input: start.input.clone(), reads: start.reads.clone(), ..*start };
    let mut passed = 0;
    for _ in 0..LONGEST_CHAIN {
        if !search.feedback.is_open(goal) || search.spent >= end || passed > 3 {
            return;
        }
        let misses = search.misses_of(&seed);
        let before = search.feedback.distance(goal).unwrap_or(f64::INFINITY);
        let Some(miss) = misses.iter().filter(|miss| miss.goal == step).nth(passed) else { return };
        if operands::flip(search, &seed, miss)
            && search.feedback.distance(goal).is_some_and(|after| after <= before)
        {
            seed = search.last_seed(&seed);
        } else {
            passed += 1;
        }
    }
}

/// Where the input is a list of events, inserts one that takes a step in another input which this one never takes.
fn borrow_event(search: &mut Search, seed: &Seed, steps: &[Goal]) {
    search.misses_of(seed);
    let mut untaken: Vec<Goal> = steps
        .iter()
        .copied()
        .filter(|&step| search.feedback.counters[step].hits == 0 && !search.archive.is_unseen(step))
        .collect();
    for _ in 0..MOST_DONORS {
        if untaken.is_empty() {
            break;
        }
        let known = search.archive.corpus.len();
        let donor =
            search.archive.corpus[search.rng.usize(..known).max(search.rng.usize(..known))].clone();
        let misses = search.misses_of(&donor);
        let Some(taken) = misses.iter().find(|miss| untaken.contains(&(miss.goal ^ 1))) else {
            continue;
        };
        untaken.retain(|&step| step != taken.goal ^ 1);
        let last = donor.reads.get((taken.at.reads as usize).wrapping_sub(1));
        if let Some(slot) =
            last.map(|read| search.machine.shape().slots[read.slot]).filter(|slot| slot.offset > 0)
        {
            arrays::graft(search, seed, &donor, slot);
        }
    }
}

/// The comparisons that decide which definitions reach the one at `label`, and the functions that supply its operands.
fn influences(
    program: &Program,
    code: &Code,
    label: Label,
) -> (BTreeSet<Label>, BTreeSet<FunctionId>) {
    let (mut labels, mut callees) = (BTreeSet::new(), BTreeSet::new());
    let (mut uses, mut seen) = (vec![label], BTreeSet::from([label]));
    for _ in 0..DEPTH {
        let used: Vec<&Inst> = uses.drain(..).map(|label| &code.insts[label as usize]).collect();
        let registers: Vec<Source> = used
            .iter()
            .filter(|inst| !matches!(inst, Inst::Call { .. } | Inst::Load { .. }))
            .flat_map(|inst| code.operands(inst))
            .map(Operand::source)
            .collect();
        let loaded = |stored: AccessId| {
            used.iter().any(|inst| matches!(inst, Inst::Load { access, .. } if *access == stored))
        };
        for (at, inst) in (0..).zip(&code.insts) {
            let defines = match *inst {
                Inst::Store { access, .. } => loaded(access),
                _ => code.written(inst).is_some_and(|to| registers.contains(&Source::Reg(to))),
            };
            if let (true, Inst::Call { call }) = (defines, inst) {
                callees.extend(program.callee(&code.calls[*call]));
            }
            if defines && seen.insert(at) {
                uses.push(at);
                // In source order, what guards a statement is the branches just before it.
                let guards = (0..=at).rev().filter(|&at| {
                    matches!(
                        code.insts[at as usize],
                        Inst::Branch { .. } | Inst::Compare { .. } | Inst::Switch { .. }
                    )
                });
                labels.extend(guards.take(3));
            }
        }
    }
    (labels, callees)
}
