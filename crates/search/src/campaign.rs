//! One file from start to finish: rounds of search over its entries, then tests.
//!
//! Entries work in groups. Those of a group see the same ledger and their results are merged in
//! order, so the outcome does not depend on how many run at once.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use ir::*;
use rayon::prelude::*;
use vm::{Inputs, Statics};

use crate::archive::Seed;
use crate::findings::{self, Sighting};
use crate::ledger::Ledger;
use crate::misses::Misses;
use crate::replay::Replayer;
use crate::search::{Context, Lore, MILLISECOND, Search, Work};
use crate::select::{Candidate, Duty, select};
use crate::simplify::Simplifier;
use crate::{Control, Options, Outcome, scenario, strategy};

/// How many inputs an entry carries from one round to the next, besides its witnesses.
const CARRIED: usize = 200;

/// What an entry keeps between rounds.
#[derive(Default)]
pub struct Entry {
    pub function: FunctionId,
    pub inputs: Inputs,
    /// Inputs to resume from, with the steps that each took.
    pub seeds: Vec<(Input, i64)>,
    /// Some run used static locals.
    pub stateful: bool,
    lore: Lore,
    /// The functions in which its runs came near an open goal.
    near: BTreeSet<FunctionId>,
    rounds: u64,
    idle_rounds: u32,
    spent: Work,
    elapsed: Duration,
}

#[derive(Default)]
pub struct Yield {
    pub candidates: Vec<Candidate>,
    /// Inputs that closed goals by way of static locals, with what they covered.
    pub stateful: Vec<(Input, Coverage)>,
    proofs: Vec<Proof>,
    misses: Misses,
    cut_short: bool,
}

impl Entry {
    /// Searches for up to `budget`.
    pub fn work(
        &mut self,
        context: &Context,
        ledger: &Ledger,
        statics: &Statics,
        budget: Work,
    ) -> Yield {
        let (program, options, started) = (context.program, context.options, Instant::now());
        let name = program.functions[self.function].name.bytes();
        let seed = name.fold(options.seed ^ self.rounds << 48, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        });
        let mut search = Search::new(
            context,
            ledger,
            self.function,
            std::mem::take(&mut self.inputs),
            statics.clone(),
            seed,
        );
        search.lore = std::mem::take(&mut self.lore);
        search.budget = budget;
        search.ceiling = started + options.time.saturating_sub(self.elapsed);
        for (input, steps) in std::mem::take(&mut self.seeds) {
            search.attempt(&Seed { input, steps, ..Seed::default() }, &[]);
        }
        strategy::run(&mut search, budget / 2);
        let cut_short = context.must_stop() || Instant::now() >= search.ceiling;
        if context.is_public(self.function)
            || !program.functions[self.function].postconditions.is_empty()
        {
            search.budget = search.spent + (budget / 8).min(100 * MILLISECOND);
            strategy::hunt_faults(&mut search);
        }

        let mut result =
            Yield { proofs: std::mem::take(&mut search.proofs), cut_short, ..Yield::default() };
        self.near.clear();
        for (&goal, witness) in &search.archive.witnesses {
            self.near.insert(search.feedback.function(goal));
            if let Some(event) =
                search.feedback.event(goal).filter(|_| !search.feedback.is_vector(goal))
            {
                result.misses.note(program, event, witness);
            }
        }
        let (corpus, mut seen) = (&search.archive.corpus, BTreeSet::new());
        let sample = corpus.iter().step_by(corpus.len().div_ceil(CARRIED).max(1));
        let carried = sample.chain(search.archive.witnesses.values().map(|witness| &witness.seed));
        self.seeds = carried
            .filter(|seed| seen.insert(&seed.input))
            .map(|seed| (seed.input.clone(), if seed.failure.is_some() { 0 } else { seed.steps }))
            .collect();
        self.idle_rounds = if search.closed > 0 { 0 } else { self.idle_rounds + 1 };
        (self.rounds, self.spent, self.lore) =
            (self.rounds + 1, self.spent + search.spent, search.lore);

        let mut replayer = Replayer::new(ledger, self.function, search.machine.into_inputs());
        replayer.machine.set_statics(statics.clone());
        for input in search.closers {
            let run = replayer.run(&input);
            let coverage = replayer.coverage();
            self.stateful |= run.stateful;
            match (run.completed() && replayer.test(&input).is_some(), run.stateful) {
                (true, false) => result.candidates.push(Candidate {
                    entry: self.function,
                    input,
                    coverage,
                    steps: run.steps,
                }),
                (true, true) => result.stateful.push((input, coverage)),
                (false, _) => {}
            }
        }
        self.inputs = replayer.machine.into_inputs();
        self.elapsed += started.elapsed();
        result
    }

    /// Turns this entry's chosen inputs into tests, and its suspects into findings.
    fn finish(
        &mut self,
        ledger: &Ledger,
        chosen: Vec<(&Candidate, &Duty)>,
        hurried: &(dyn Fn() -> bool + Sync),
    ) -> (Vec<Test>, Vec<Finding>) {
        if chosen.is_empty() && self.lore.suspects.0.is_empty() {
            return Default::default();
        }
        let mut replayer = Replayer::new(ledger, self.function, std::mem::take(&mut self.inputs));
        let mut tests = Vec::new();
        for (candidate, duty) in chosen {
            replayer.run(&candidate.input);
            let goals: Vec<_> = replayer
                .feedback
                .events()
                .filter(|(_, event)| duty.events.contains(event))
                .map(|(goal, _)| goal)
                .collect();
            let keeps = |replayer: &mut Replayer, run: &vm::Run, _: &[_]| {
                run.completed()
                    && !run.stateful
                    && goals.iter().all(|&goal| replayer.feedback.counters[goal].hits > 0)
            };
            let simplifier = (!hurried())
                .then(|| Simplifier::new(&mut replayer, candidate.input.clone(), keeps));
            let plain =
                simplifier.flatten().map(|simplifier| simplifier.on_boundaries(&duty.branches));
            let test = plain
                .and_then(|input| replayer.test(&input))
                .or_else(|| replayer.test(&candidate.input));
            let position = duty
                .events
                .iter()
                .map(|event| ledger.program.site(event))
                .map(|site| (site.function == self.function, site.location))
                .max();
            tests.extend(test.map(|test| (position, test)));
        }
        tests.sort_by_key(|test| test.0);
        let suspects =
            std::mem::take(&mut self.lore.suspects.0).into_iter().take_while(|_| !hurried());
        let findings = suspects
            .filter_map(|(sighting, (_, input))| findings::confirm(&mut replayer, sighting, input))
            .collect();
        self.inputs = replayer.machine.into_inputs();
        (tests.into_iter().map(|test| test.1).collect(), findings)
    }
}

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
        let is_due = |entry: &Entry| {
            let helps = |function: &FunctionId| {
                left[*function] > 0 && !self.context.entries.contains(function)
            };
            let first_call = round == 0 && self.context.is_public(entry.function);
            let has_time = entry.spent < most && entry.elapsed < self.context.options.time;
            first_call
                || has_time
                    && entry.idle_rounds < 2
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
    let mut counted = program.reachable(&chosen);
    options.excluded.iter().for_each(|&function| counted[function] = false);
    let entries =
        chosen.into_iter().filter(|&entry| counted[entry] && is_callable(program, entry)).collect();
    let context = Context { program, options, interrupted: control.interrupted, entries };

    let ledger = Ledger::new(program, options, &counted);
    let mut campaign = Campaign {
        context: &context,
        control,
        total: ledger.left().iter().sum(),
        ledger: ledger.clone(),
        entries: in_calling_order(&context)
            .into_iter()
            .map(|function| Entry { function, ..Entry::default() })
            .collect(),
        candidates: Vec::new(),
        stateful: Vec::new(),
        misses: Misses::default(),
        outcome: Outcome::default(),
    };
    campaign.search();
    campaign.finish(ledger, &counted)
}
