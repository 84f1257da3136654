//! One entry function's part in a campaign: slices of search, and at the end its tests.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ir::*;
use vm::{Inputs, Statics};

use crate::archive::Seed;
use crate::ledger::Ledger;
use crate::misses::Misses;
use crate::recipe::Recipe;
use crate::replay::Replayer;
use crate::search::{Context, Lore, MILLISECOND, Search, Work};
use crate::select::{Candidate, Duty};
use crate::simplify::Simplifier;
use crate::{findings, strategy};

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
    pub lore: Lore,
    /// The functions in which its runs came near an open goal.
    pub near: BTreeSet<FunctionId>,
    pub rounds: u64,
    /// The work of its rounds since the last that closed a goal.
    pub fruitless: Work,
    pub elapsed: Duration,
}

#[derive(Default)]
pub struct Yield {
    pub candidates: Vec<Candidate>,
    /// Inputs that closed goals by way of static locals, with what they covered.
    pub stateful: Vec<(Input, Coverage)>,
    pub recipes: Vec<Arc<Recipe>>,
    pub experience: strategy::Experience,
    pub proofs: Vec<Proof>,
    pub misses: Misses,
    pub cut_short: bool,
}

impl Entry {
    pub fn new(function: FunctionId) -> Self {
        Self { function, ..Self::default() }
    }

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
        search.archive.wary = self.rounds % 2 == 1;
        search.ceiling = started + options.time.saturating_sub(self.elapsed);
        for (input, steps) in std::mem::take(&mut self.seeds) {
            search.attempt(&Seed { input, steps, ..Seed::default() }, &[]);
        }
        strategy::run(&mut search, budget / 2);
        if context.is_public(self.function)
            || !program.functions[self.function].postconditions.is_empty()
        {
            search.budget = search.spent + (budget / 8).min(100 * MILLISECOND);
            strategy::hunt_faults(&mut search);
        }

        let mut result = Yield {
            proofs: std::mem::take(&mut search.proofs),
            experience: std::mem::take(&mut search.experience),
            cut_short: context.must_stop() || Instant::now() >= search.ceiling,
            ..Yield::default()
        };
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
        self.fruitless =
            if search.closed > 0 { 0 } else { self.fruitless + search.spent.max(budget / 2) };
        (self.rounds, self.lore) = (self.rounds + 1, search.lore);
        self.lore.spent += search.spent;

        let mut replayer = Replayer::new(ledger, self.function, search.machine.into_inputs());
        replayer.machine.set_statics(statics.clone());
        for input in search.closers {
            let run = replayer.run(&input);
            let coverage = replayer.coverage();
            self.stateful |= run.stateful;
            if context.entries.len() > 1 {
                result.recipes.push(Arc::new(Recipe::new(
                    program,
                    self.function,
                    replayer.machine.shape(),
                    &input,
                    &coverage,
                )));
            }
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
    pub fn finish(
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
            let test = polish(&mut replayer, candidate, (!hurried()).then_some(duty))
                .map(|polished| polished.1);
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
            .filter_map(|(sighting, (_, input))| {
                findings::confirm(ledger, &mut replayer, sighting, input)
            })
            .collect();
        self.inputs = replayer.machine.into_inputs();
        (tests.into_iter().map(|test| test.1).collect(), findings)
    }
}

/// The test for a chosen input, made as plain as its duty allows, with the input that it runs.
pub fn polish(
    replayer: &mut Replayer,
    candidate: &Candidate,
    duty: Option<&Duty>,
) -> Option<(Input, Test)> {
    let plain = duty.and_then(|duty| {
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
        Some(
            Simplifier::new(replayer, candidate.input.clone(), keeps)?
                .on_boundaries(&duty.branches),
        )
    });
    plain
        .into_iter()
        .chain([candidate.input.clone()])
        .find_map(|input| replayer.test(&input).map(|test| (input, test)))
}
