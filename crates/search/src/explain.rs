//! The search for one entry, told step by step: each test with its path and path formula, and
//! how the paths divide the input domain.

use std::time::Instant;

use ir::*;
use prove::Interval;
use vm::{Comparison, Observer, Point, Setting, Statics};

use crate::archive::Seed;
use crate::entry::{Entry, polish};
use crate::feedback::Feedback;
use crate::formula_text::Printer;
use crate::ledger::Ledger;
use crate::replay::{MOST_FUEL, Replayer};
use crate::search::{Context, MILLISECOND, Search, work_in};
use crate::select::select;
use crate::strategy::{Partition, Tactic, value_at};
use crate::{Control, Options, Strategy};

const LONGEST_PATH: usize = 400;
const MOST_PARTS: usize = 24;

#[derive(Clone, Debug)]
pub struct Explained {
    pub test: Test,
    /// The branches and cases taken, in order; of a long path, the start.
    pub path: Vec<Event>,
    /// What the inputs must satisfy to take this path, as a C expression.
    pub formula: String,
}

/// A box of the input domain in which every sample took one path.
#[derive(Clone, Debug)]
pub struct Part {
    pub ranges: Vec<(String, Interval)>,
    pub path: Vec<Event>,
}

#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// What concolic search alone finds from all zeros, aiming at branches, in the order found.
    pub first_pass: Vec<Explained>,
    /// What the criterion needs besides.
    pub added: Vec<Explained>,
    pub proofs: Vec<Proof>,
    pub parts: Vec<Part>,
    /// How many more parts there are, whose samples may take several paths.
    pub unsettled_parts: usize,
}

/// Lists branches as they are really evaluated, which a held condition need not be.
struct PathWatcher<'f, 'a> {
    feedback: &'f mut Feedback<'a>,
    path: Vec<Event>,
    skipped: Vec<i64>,
}

impl Observer for PathWatcher<'_, '_> {
    fn compared(&mut self, at: Point, condition: Option<ConditionId>, comparison: Comparison) {
        let Some(condition) = condition else { return };
        let goal = crate::ledger::branch_goal(condition, comparison.holds);
        let before = self.feedback.counters[goal].hits;
        self.feedback.compared(at, Some(condition), comparison);
        if self.feedback.counters[goal].hits == before {
            self.skipped.push(at.fuel);
        } else if self.path.len() < LONGEST_PATH {
            self.path.push(Event::Branch(condition, comparison.holds));
        }
    }

    fn switched(&mut self, _: Point, table: &JumpTable, _: Word, arm: Option<usize>) {
        let case = arm.map_or(table.default_case, |arm| table.arms[arm].case);
        self.path.extend(case.filter(|_| self.path.len() < LONGEST_PATH).map(Event::Case));
    }
}

fn path_and_formula(
    replayer: &mut Replayer,
    entry: FunctionId,
    input: &Input,
    exact: bool,
) -> (Vec<Event>, String) {
    replayer.feedback.clear();
    let mut watcher =
        PathWatcher { feedback: &mut replayer.feedback, path: Vec::new(), skipped: Vec::new() };
    let (_, trace) = replayer.machine.trace(
        &[input],
        Setting { fuel: MOST_FUEL, exact, perturbed: false },
        &mut watcher,
    );
    let printer = Printer {
        program: replayer.program,
        entry,
        shape: replayer.machine.shape(),
        trace: &trace,
    };
    (
        watcher.path,
        printer.path_condition(|constraint| watcher.skipped.contains(&constraint.at.fuel)),
    )
}

fn explained(replayer: &mut Replayer, entry: FunctionId, input: &Input, test: Test) -> Explained {
    let (path, formula) = path_and_formula(replayer, entry, input, true);
    Explained { test, path, formula }
}

pub fn explain(
    program: &Program,
    function: FunctionId,
    options: &Options,
    control: Control,
) -> Explanation {
    let counted = program.reachable(&[function]);
    let context = |options| Context::new(program, options, control.interrupted, vec![function]);
    let budget = work_in(options.time) / 4;
    let (mut entry, mut explanation) = (Entry::new(function), Explanation::default());

    let concolic = Options {
        criterion: Criterion::Branch,
        strategies: vec![Strategy::Concolic],
        entries: vec![function],
        ..options.clone()
    };
    let ledger = Ledger::new(program, &concolic, &counted);
    let found = entry.work(&context(&concolic), &ledger, &Statics::default(), budget / 8);
    let mut replayer = Replayer::new(&ledger, function, std::mem::take(&mut entry.inputs));
    for input in found
        .candidates
        .into_iter()
        .map(|candidate| candidate.input)
        .chain(found.stateful.into_iter().map(|found| found.0))
    {
        explanation.first_pass.extend(
            replayer.test(&input).map(|test| explained(&mut replayer, function, &input, test)),
        );
    }
    entry.inputs = replayer.machine.into_inputs();

    let covered = explanation
        .first_pass
        .iter()
        .flat_map(|explained| explained.test.coverage.clone())
        .collect();
    let rest = Options { covered, entries: vec![function], ..options.clone() };
    let (context, mut ledger) = (context(&rest), Ledger::new(program, &rest, &counted));
    ledger.cover(&rest.covered);
    let found = entry.work(&context, &ledger, &Statics::default(), budget);
    let mut search =
        Search::new(&context, &ledger, function, entry.inputs, Statics::default(), options.seed);
    (search.budget, search.ceiling) = (50 * MILLISECOND, Instant::now() + options.time);
    search.attempt(&Seed::default(), &[]);
    let mut partition = Partition::default();
    while partition.uniform.len() < MOST_PARTS && !search.exhausted() && partition.step(&mut search)
    {
    }

    let mut replayer = Replayer::new(&ledger, function, search.machine.into_inputs());
    for (index, duty) in select(&context, &found.candidates, &found.proofs, &counted) {
        let polished = polish(&mut replayer, &found.candidates[index], Some(&duty));
        explanation
            .added
            .extend(polished.map(|(input, test)| explained(&mut replayer, function, &input, test)));
    }
    for (part, sample) in &partition.uniform {
        let range = |(&(slot, ty), &(low, high)): (&(SlotId, Scalar), &(Word, Word))| {
            let interval = match ty {
                Scalar::Float(float) => Interval::Float {
                    low: float.value(value_at(ty, low)),
                    high: float.value(value_at(ty, high)),
                },
                Scalar::Int(int) if (low, high) == (int.min(), int.max()) => Interval::Any,
                _ => Interval::Int { low, high },
            };
            (vm::slot_name(program, function, replayer.machine.shape(), slot), interval)
        };
        let ranges = partition.dimensions.iter().zip(part).map(range).collect();
        explanation.parts.push(Part {
            ranges,
            path: path_and_formula(&mut replayer, function, sample, false).0,
        });
    }
    Explanation { proofs: found.proofs, unsettled_parts: partition.pending.len(), ..explanation }
}
