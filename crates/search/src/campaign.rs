//! One file from start to finish: rounds of search over its entries, then tests.
//!
//! Entries work in groups. Those of a group see the same ledger and their results are merged in
//! order, so the outcome does not depend on how many run at once.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use ir::*;
use rayon::prelude::*;
use vm::Statics;

use crate::entry::{Entry, Yield};
use crate::findings::Sighting;
use crate::ledger::Ledger;
use crate::misses::Misses;
use crate::search::{Context, MILLISECOND, Work};
use crate::select::{Candidate, select};
use crate::{Control, Options, Outcome, scenario};

/// Whether a test could pass the function its arguments.
fn is_callable(program: &Program, function: FunctionId) -> bool {
    let signature = program.signature(function);
    let passable =
        |&ty: &TypeId| !matches!(program.types[ty].kind, TypeKind::VaList | TypeKind::Unsupported);
    program.functions[function].code().is_some()
        && signature.parameters.iter().chain([&signature.result]).all(passable)
}

/// The public entries, then the static ones with callers before their callees.
fn in_calling_order(context: &Context) -> Vec<FunctionId> {
    let program = context.program;
    let (mut order, mut statics): (Vec<_>, Vec<_>) =
        context.entries.iter().partition(|&&entry| context.is_public(entry));
    let mut depths: Table<FunctionId, u32> = program.functions.iter().map(|_| u32::MAX).collect();
    let mut queue: std::collections::VecDeque<(FunctionId, u32)> =
        order.iter().map(|&entry| (entry, 0)).collect();
    while let Some((function, depth)) = queue.pop_front() {
        if depths[function] == u32::MAX {
            depths[function] = depth;
            let calls =
                program.functions[function].code().into_iter().flat_map(|code| code.calls.iter());
            queue.extend(
                calls.filter_map(|call| program.callee(call)).map(|callee| (callee, depth + 1)),
            );
        }
    }
    // One that nothing calls by name is a callback, and as good as public.
    statics.sort_by_key(|&entry| depths[entry].wrapping_add(1));
    order.extend(statics);
    order
}

struct Campaign<'a> {
    context: &'a Context<'a>,
    control: Control<'a>,
    ledger: Ledger<'a>,
    total: usize,
    entries: Vec<Entry>,
    candidates: Vec<Candidate>,
    stateful: Vec<(FunctionId, Input)>,
    misses: Misses,
    outcome: Outcome,
}

impl Campaign<'_> {
    fn search(&mut self) {
        let ceiling = self.context.options.time.as_nanos().min(1 << 50) as Work;
        let count = self.entries.len().max(1) as Work;
        // A file's share grows with its entries, and most of them need little of it.
        let allowance = ceiling * 3 / 5 + ceiling / 25 * (count - 1);
        let mut slice = (allowance / count / 12).max(MILLISECOND);
        for round in 0.. {
            let spent: Work = self.entries.iter().map(|entry| entry.spent).sum();
            let due =
                self.due(round, ceiling * 3 / 5).into_iter().filter(|&due| due).count() as Work;
            if due == 0 || spent >= allowance * 9 / 10 || self.context.must_stop() {
                break;
            }
            self.round(round, slice.min((allowance - spent) * 3 / 2 / due), ceiling * 3 / 5);
            slice *= 3;
        }
    }

    /// Which entries have something left to try.
    fn due(&self, round: u32, most: Work) -> Vec<bool> {
        let left = self.ledger.left();
        // Where entries are few, each can afford to try once more.
        let patience = if self.entries.len() <= 4 { 3 } else { 2 };
        let is_due = |entry: &Entry| {
            let helps =
                |function: &FunctionId| left[*function] > 0 && !self.context.is_entry(*function);
            let first_call = round == 0 && self.context.is_public(entry.function);
            let has_time = entry.spent < most && entry.elapsed < self.context.options.time;
            first_call
                || has_time
                    && entry.idle_rounds < patience
                    && (left[entry.function] > 0 || entry.near.iter().any(helps))
        };
        self.entries.iter().map(is_due).collect()
    }

    fn round(&mut self, round: u32, slice: Work, most: Work) {
        let group = (self.entries.len() / 24).max(4);
        let publics =
            self.entries.iter().filter(|entry| self.context.is_public(entry.function)).count();
        let starts =
            (0..publics).step_by(group).chain((publics..self.entries.len()).step_by(group));
        for start in starts.take_while(|_| !self.context.must_stop()) {
            let members = start..(start + group).min(if start < publics {
                publics
            } else {
                self.entries.len()
            });
            let (due, context, ledger) = (self.due(round, most), self.context, &self.ledger);
            let results: Vec<(FunctionId, Yield)> = self.entries[members.clone()]
                .par_iter_mut()
                .zip(&due[members])
                .filter(|(_, due)| **due)
                .map(|(entry, _)| {
                    (
                        entry.function,
                        entry.work(
                            context,
                            ledger,
                            &Statics::default(),
                            slice.min(most - entry.spent),
                        ),
                    )
                })
                .collect();
            results.into_iter().for_each(|(function, result)| self.merge(function, result));
            (self.control.progress)(
                self.total - self.ledger.left().iter().sum::<usize>(),
                self.total,
            );
        }
    }

    fn merge(&mut self, function: FunctionId, result: Yield) {
        result.candidates.iter().for_each(|candidate| self.ledger.cover(&candidate.coverage));
        self.candidates.extend(result.candidates);
        self.ledger.recipes.extend(result.recipes);
        for (input, coverage) in result.stateful {
            self.ledger.cover(&coverage);
            self.stateful.push((function, input));
        }
        result.proofs.iter().for_each(|proof| self.ledger.exclude(&proof.event));
        self.outcome.proofs.extend(result.proofs);
        self.misses.merge(result.misses);
        self.outcome.cut_short |= result.cut_short;
    }

    fn finish(mut self, mut ledger: Ledger, counted: &Table<FunctionId, bool>) -> Outcome {
        let (context, mut outcome) = (self.context, self.outcome);
        let duties = select(context, &self.candidates, &outcome.proofs, counted);
        let mut sighted: BTreeSet<Sighting> = BTreeSet::new();
        self.entries.sort_by_key(|entry| context.program.functions[entry.function].location);
        for entry in &mut self.entries {
            entry.lore.suspects.0.retain(|&sighting, (guesses, _)| {
                !sighted.contains(&sighting) && (*guesses > 0 || sighted.insert(sighting))
            });
        }
        // Simplifying may go on for a little while after the search has had to stop.
        let grace = Instant::now() + Duration::from_millis(500 + 2 * duties.len() as u64);
        let hurried = || context.must_stop() && Instant::now() > grace;
        let finish = |entry: &mut Entry| {
            let chosen = duties.iter().map(|(&index, duty)| (&self.candidates[index], duty));
            let chosen =
                chosen.filter(|(candidate, _)| candidate.entry == entry.function).collect();
            entry.finish(&ledger, chosen, &hurried)
        };
        let finished: Vec<_> = self.entries.par_iter_mut().map(finish).collect();
        for (tests, findings) in finished {
            outcome.tests.extend(tests);
            outcome.findings.extend(findings);
        }
        outcome.findings.sort_by_key(|finding| {
            (
                finding.location.line,
                finding.fault,
                finding.contract.as_ref().map(|contract| contract.check),
            )
        });
        outcome.findings.dedup_by_key(|finding| {
            (finding.location.line, finding.fault, finding.contract.clone())
        });

        outcome.tests.iter().for_each(|test| ledger.cover(&test.coverage));
        outcome.proofs.iter().for_each(|proof| ledger.exclude(&proof.event));
        self.entries.retain(|entry| entry.stateful);
        outcome.tests.extend(scenario::build(
            context,
            &mut ledger,
            &mut self.entries,
            self.stateful,
        ));
        outcome.misses = self.misses.explain(&ledger);
        outcome.cut_short |= context.must_stop();
        outcome
    }
}

/// Finds tests, findings and proofs for one file, on the current thread pool.
pub fn generate(program: &Program, options: &Options, control: Control) -> Outcome {
    let chosen: Vec<FunctionId> = if options.entries.is_empty() {
        program.subjects().collect()
    } else {
        options.entries.clone()
    };
    let counted = program.in_scope(&chosen, &options.excluded);
    let mut entries: Vec<_> =
        chosen.into_iter().filter(|&entry| counted[entry] && is_callable(program, entry)).collect();
    entries.sort_unstable();
    let context = Context { program, options, interrupted: control.interrupted, entries };

    let ledger = Ledger::new(program, options, &counted);
    let mut campaign = Campaign {
        context: &context,
        control,
        total: ledger.left().iter().sum(),
        ledger: ledger.clone(),
        entries: in_calling_order(&context).into_iter().map(Entry::new).collect(),
        candidates: Vec::new(),
        stateful: Vec::new(),
        misses: Misses::default(),
        outcome: Outcome::default(),
    };
    campaign.search();
    campaign.finish(ledger, &counted)
}
