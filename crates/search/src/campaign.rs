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
use crate::scenario::Scenario;
use crate::search::{Context, MILLISECOND, Work, work_in};
use crate::select::{Candidate, select};
use crate::{Control, Options, Outcome};

/// For this many rounds, what earlier tests cover is sought too: faults are found along the way.
const EXPLORING_ROUNDS: u32 = 2;

/// Whether a test could pass the function its arguments.
pub fn is_callable(program: &Program, function: FunctionId) -> bool {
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
    stateful: Vec<(FunctionId, Input, Coverage)>,
    misses: Misses,
    outcome: Outcome,
}

impl Campaign<'_> {
    fn search(&mut self) {
        let ceiling = work_in(self.context.options.time);
        let count = self.entries.len().max(1) as Work;
        // A file's share grows with its entries, and most of them need little of it.
        let allowance = ceiling * 3 / 5 + ceiling / 25 * (count - 1);
        // The first round is short enough for every entry of a large file to be reached in time.
        let mut slice = ((allowance / 12).min(2 * ceiling) / count).max(MILLISECOND);
        for round in 0.. {
            if round == EXPLORING_ROUNDS {
                self.ledger.cover(&self.context.options.covered);
            }
            let spent: Work = self.entries.iter().map(|entry| entry.lore.spent).sum();
            let left = self.ledger.left();
            let claims = self.entries.iter().map(|entry| self.claim(entry, &left).min(slice));
            let claimed: Work = claims.sum();
            if claimed == 0 || spent >= allowance * 9 / 10 || self.context.must_stop() {
                break;
            }
            let affordable = (allowance - spent) as f64 * 1.5 / claimed as f64;
            self.round(slice, affordable.min(1.0));
            slice = slice.saturating_mul(3);
        }
    }

    /// The most work that an entry deserves next: more the more it could close, and none once it
    /// has spent that much for nothing.
    fn claim(&self, entry: &Entry, left: &Table<FunctionId, usize>) -> Work {
        let (context, ceiling) = (self.context, work_in(self.context.options.time));
        let helped = entry.near.iter().filter(|&&function| !context.is_entry(function));
        let open = left[entry.function] + helped.map(|&function| left[function]).sum::<usize>();
        let most = (ceiling * 3 / 5).saturating_sub(entry.lore.spent);
        // Where entries are few, each can afford to try for longer.
        let patience =
            ceiling / 40 + ceiling / 4 / self.entries.len() as Work + ceiling / 300 * open as Work;
        match entry.rounds {
            0 if open > 0 || context.is_public(entry.function) => most,
            _ if open == 0
                || entry.fruitless >= patience * 3 / 4
                || entry.elapsed >= context.options.time =>
            {
                0
            }
            _ => patience.min(most),
        }
    }

    /// Gives each entry this `share` of its claim, and of `slice` at most.
    fn round(&mut self, slice: Work, share: f64) {
        let (context, count) = (self.context, self.entries.len());
        let group = (count / 24).max(4);
        let publics = self.entries.iter().filter(|entry| context.is_public(entry.function)).count();
        let starts = (0..publics).step_by(group).chain((publics..count).step_by(group));
        for start in starts.take_while(|_| !context.must_stop()) {
            let members = start..(start + group).min(if start < publics { publics } else { count });
            let (ledger, left) = (&self.ledger, self.ledger.left());
            let budget = |entry| (self.claim(entry, &left).min(slice) as f64 * share) as Work;
            let budgets: Vec<Work> = self.entries[members.clone()].iter().map(budget).collect();
            let results: Vec<(FunctionId, Yield)> = self.entries[members]
                .par_iter_mut()
                .zip(budgets)
                .filter(|(_, budget)| *budget > 0)
                .map(|(entry, budget)| {
                    (entry.function, entry.work(context, ledger, &Statics::default(), budget))
                })
                .collect();
            results.into_iter().for_each(|(function, result)| self.merge(function, result));
            let left: usize = self.ledger.left().iter().sum();
            (self.control.progress)(self.total - left, self.total);
        }
    }

    fn merge(&mut self, function: FunctionId, result: Yield) {
        result.candidates.iter().for_each(|candidate| self.ledger.cover(&candidate.coverage));
        self.candidates.extend(result.candidates);
        self.ledger.recipes.extend(result.recipes);
        self.ledger.experience.merge(result.experience);
        for (input, coverage) in result.stateful {
            self.ledger.cover(&coverage);
            self.stateful.push((function, input, coverage));
        }
        result.proofs.iter().for_each(|proof| self.ledger.exclude(&proof.event));
        self.outcome.proofs.extend(result.proofs);
        self.misses.merge(result.misses);
        self.outcome.cut_short |= result.cut_short;
    }

    fn finish(mut self, mut ledger: Ledger, counted: &Table<FunctionId, bool>) -> Outcome {
        let (context, mut outcome) = (self.context, self.outcome);
        // Earlier tests may break the preconditions that a proof rests on.
        if !context.options.covered.is_empty() {
            outcome.proofs.retain(|proof| ledger.wants(&proof.event));
        }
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
        outcome.tests.iter().for_each(|test| ledger.cover(&test.coverage));
        outcome.proofs.iter().for_each(|proof| ledger.exclude(&proof.event));
        self.entries.retain(|entry| entry.stateful);
        let mut scenario = Scenario::new(context, &mut self.entries, self.stateful);
        outcome.tests.extend(scenario.build(&mut ledger));
        let broken = scenario.break_contracts(&ledger, &outcome.findings);
        outcome.findings.extend(broken);
        let identity = |finding: &Finding| {
            (
                finding.location,
                finding.fault,
                finding.contract.as_ref().map(|contract| contract.check),
            )
        };
        outcome.findings.sort_by_key(identity);
        outcome.findings.dedup_by_key(|finding| identity(finding));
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
    let entries =
        chosen.into_iter().filter(|&entry| counted[entry] && is_callable(program, entry)).collect();
    let context = Context::new(program, options, control.interrupted, entries);

    let ledger = Ledger::new(program, options, &counted);
    let mut given = ledger.clone();
    given.cover(&options.covered);
    let mut campaign = Campaign {
        context: &context,
        control,
        total: ledger.left().iter().sum(),
        ledger,
        entries: in_calling_order(&context).into_iter().map(Entry::new).collect(),
        candidates: Vec::new(),
        stateful: Vec::new(),
        misses: Misses::default(),
        outcome: Outcome::default(),
    };
    campaign.search();
    campaign.finish(given, &counted)
}
