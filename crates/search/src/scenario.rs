//! Tests that use static locals.
//!
//! A test can neither set nor reset those, so all such calls form one sequence. It is built
//! greedily: from the state so far, find the fewest calls that end in something new.

use std::collections::{HashSet, VecDeque};

use ir::*;
use vm::{Halt, Statics};

use crate::entry::Entry;
use crate::findings;
use crate::ledger::Ledger;
use crate::replay::Replayer;
use crate::search::{Context, MILLISECOND, Work, work_in};
use crate::simplify::Simplifier;

/// Enough for a 16-bit counter to wrap.
const MOST_REPEATS: u32 = 70_000;
const MOST_STATES: usize = 400;
const SEARCH_IN_A_STATE: Work = 2 * MILLISECOND;

/// A call that the scenario can make.
struct Step {
    /// By its place in the list of entries.
    entry: usize,
    input: Input,
    /// What it covered in the state in which it was found, until it has been tried for that.
    promises: Coverage,
    /// It has been seen to change the state.
    changes: bool,
}

/// Steps by their places in the pool, each with how often it is made in a row.
type Path = Vec<(usize, u32)>;

/// What a path should end in.
#[derive(Clone, Copy)]
enum Quarry<'q> {
    Coverage,
    /// A postcondition that does not hold, other than these.
    Breach(&'q [FunctionId]),
}

pub struct Scenario<'b, 'a> {
    context: &'b Context<'a>,
    entries: &'b mut [Entry],
    pool: Vec<Step>,
    state: Statics,
    /// The work that is left.
    budget: Work,
}

impl<'b, 'a> Scenario<'b, 'a> {
    /// `known` are the inputs that used static locals so far.
    pub fn new(
        context: &'b Context<'a>,
        entries: &'b mut [Entry],
        known: Vec<(FunctionId, Input, Coverage)>,
    ) -> Self {
        let step = |(function, input, promises)| {
            let entry = entries.iter().position(|entry| entry.function == function)?;
            Some(Step { entry, input, promises, changes: false })
        };
        let mut pool: Vec<Step> = known.into_iter().filter_map(step).collect();
        pool.sort_by_key(|step| !context.is_public(entries[step.entry].function));
        Self { context, entries, pool, state: Statics::default(), budget: 0 }
    }

    fn restart(&mut self) {
        (self.state, self.budget) = (Statics::default(), work_in(self.context.options.time) / 5);
    }

    pub fn build(&mut self, ledger: &mut Ledger) -> Vec<Test> {
        self.restart();
        let mut tests = Vec::new();
        while let Some(path) =
            self.promised(ledger).or_else(|| self.explore(ledger, Quarry::Coverage))
        {
            for (step, repeat) in path {
                let Some(test) = self.commit(ledger, step, repeat) else { return tests };
                ledger.cover(&test.coverage);
                tests.push(test);
            }
        }
        tests
    }

    /// The postconditions that only a run of calls breaks.
    pub fn break_contracts(&mut self, ledger: &Ledger, known: &[Finding]) -> Vec<Finding> {
        let check = |finding: &Finding| finding.contract.as_ref().map(|contract| contract.check);
        let (mut broken, mut found): (Vec<_>, _) =
            (known.iter().filter_map(check).collect(), Vec::new());
        loop {
            self.restart();
            let path = self.explore(ledger, Quarry::Breach(&broken));
            let Some(finding) = path.and_then(|path| self.reproduce(ledger, path)) else {
                return found;
            };
            broken.extend(check(&finding));
            found.push(finding);
        }
    }

    fn reproduce(&mut self, ledger: &Ledger, mut path: Path) -> Option<Finding> {
        let (last, count) = path.pop()?;
        path.extend((count > 1).then_some((last, count - 1)));
        let steps = path.into_iter().map(|(step, count)| self.commit(ledger, step, count));
        let preparation = steps.collect::<Option<_>>()?;
        let (input, state) = (self.pool[last].input.clone(), self.state.clone());
        let finding = self.with_replayer(ledger, self.pool[last].entry, |replayer| {
            replayer.machine.set_statics(state);
            replayer.run(&input);
            let sighting = findings::sighting(&replayer.machine, Fault::BrokenPostcondition);
            findings::confirm(ledger, replayer, sighting, input)
        })?;
        Some(Finding { preparation, ..finding })
    }

    fn with_replayer<T>(
        &mut self,
        ledger: &Ledger,
        entry: usize,
        act: impl FnOnce(&mut Replayer) -> T,
    ) -> T {
        let entry = &mut self.entries[entry];
        let mut replayer = Replayer::new(ledger, entry.function, std::mem::take(&mut entry.inputs));
        let result = act(&mut replayer);
        let setup = 20_000 + 10 * ledger.open.len() as Work;
        self.budget = self.budget.saturating_sub(setup + 3 * replayer.spent);
        entry.inputs = replayer.machine.into_inputs();
        result
    }

    /// Repeats a step from `state` until it ends in the quarry, up to `most` times. Returns how
    /// often it ran, the state that it left, and whether it did.
    fn repeat(
        &mut self,
        (ledger, quarry): (&Ledger, Quarry),
        step: usize,
        state: &Statics,
        most: u32,
    ) -> Option<(u32, Statics, bool)> {
        let (input, allowance) = (self.pool[step].input.clone(), self.budget / 24);
        self.with_replayer(ledger, self.pool[step].entry, |replayer| {
            let mut state = state.clone();
            for count in 1.. {
                replayer.machine.set_statics(state.clone());
                let run = replayer.run(&input);
                if let (Quarry::Breach(known), Err(Halt::Fault(_))) = (quarry, run.end) {
                    let broken = replayer.machine.broken_contract()?;
                    return (!known.contains(&broken.check)).then_some((count, state, true));
                }
                run.completed().then_some(())?;
                let new = matches!(quarry, Quarry::Coverage)
                    && replayer.feedback.events().any(|(_, event)| ledger.wants(&event));
                let before = std::mem::replace(&mut state, replayer.machine.statics_left());
                if new {
                    return replayer.test(&input).map(|_| (count, state, true));
                } else if count == most || state == before || replayer.spent > allowance {
                    return Some((count, state, false));
                }
            }
            None
        })
    }

    /// A step that still covers what it was found for. One that changes nothing goes first, since a
    /// state once left may never come back.
    fn promised(&mut self, ledger: &Ledger) -> Option<Path> {
        let start = self.state.clone();
        for changing in [false, true] {
            for index in 0..self.pool.len() {
                let step = &self.pool[index];
                if step.changes != changing
                    || !step.promises.iter().any(|event| ledger.wants(event))
                {
                    continue;
                }
                match self.repeat((ledger, Quarry::Coverage), index, &start, 1) {
                    Some((_, state, true)) if changing || state == start => {
                        return Some(vec![(index, 1)]);
                    }
                    Some((_, _, true)) => self.pool[index].changes = true,
                    _ => self.pool[index].promises.clear(),
                }
            }
        }
        None
    }

    /// The entries that could lead to the quarry.
    fn hunters(&self, ledger: &Ledger, quarry: Quarry) -> Vec<usize> {
        let (program, left) = (self.context.program, ledger.left());
        let open: Vec<_> = left.ids().filter(|&function| left[function] > 0).collect();
        let reaching = program.reaching(&open);
        let hunts = |&index: &usize| match (quarry, self.entries[index].function) {
            (Quarry::Coverage, function) => reaching[function],
            (Quarry::Breach(known), function) => program.functions[function]
                .postconditions
                .iter()
                .any(|it| !known.contains(&it.check)),
        };
        (0..self.entries.len()).filter(hunts).collect()
    }

    /// Searches from `state`, and adds what is found to the pool.
    fn search(&mut self, ledger: &Ledger, hunters: &[usize], state: &Statics) {
        for &index in hunters {
            if self.is_over() {
                break;
            }
            let entry = &mut self.entries[index];
            let found = entry.work(self.context, ledger, state, SEARCH_IN_A_STATE).stateful;
            let suspects = std::mem::take(&mut entry.lore.suspects.0).into_iter();
            let breaches = suspects.filter(|((_, _, contract), _)| contract.is_some());
            let all =
                found.into_iter().chain(breaches.map(|(_, (_, input))| (input, Coverage::new())));
            self.pool.extend(all.map(|(input, promises)| Step {
                entry: index,
                input,
                promises,
                changes: false,
            }));
            self.budget = self.budget.saturating_sub(SEARCH_IN_A_STATE);
        }
    }

    fn is_over(&self) -> bool {
        self.budget == 0 || self.context.must_stop()
    }

    /// The fewest calls from the present state that end in the quarry.
    fn explore(&mut self, ledger: &Ledger, quarry: Quarry) -> Option<Path> {
        let (start, hunters) = (self.state.clone(), self.hunters(ledger, quarry));
        let mut seen = HashSet::from([start.clone()]);
        let mut queue = VecDeque::from_iter((!hunters.is_empty()).then_some((start, Vec::new())));
        for visited in 0_usize.. {
            let (state, path) = queue.pop_front()?;
            // What the pool holds is tried before more is sought, as that is cheaper.
            let mut passes = vec![(false, 1), (visited < 24 || visited.is_power_of_two(), 1)];
            passes.extend((visited < 4).then_some((false, MOST_REPEATS)));
            let mut tried = 0;
            for (searches, most) in passes {
                if searches {
                    self.search(ledger, &hunters, &state);
                }
                for step in if most == 1 { tried } else { 0 }..self.pool.len() {
                    if self.is_over() {
                        return None;
                    }
                    let Some((count, next, ends)) =
                        self.repeat((ledger, quarry), step, &state, most)
                    else {
                        continue;
                    };
                    let longer = [&path[..], &[(step, count)]].concat();
                    if ends {
                        return Some(longer);
                    } else if seen.len() < MOST_STATES && seen.insert(next.clone()) {
                        queue.push_back((next, longer));
                    }
                }
                tried = self.pool.len();
            }
        }
        None
    }

    /// Makes the step a test, and moves on to the state that it leaves.
    fn commit(&mut self, ledger: &Ledger, step: usize, repeat: u32) -> Option<Test> {
        let (entry, input) = (self.pool[step].entry, self.pool[step].input.clone());
        let mut state = self.state.clone();
        let (test, state) = self.with_replayer(ledger, entry, |replayer| {
            let mut coverage = Coverage::new();
            for _ in 0..repeat {
                replayer.machine.set_statics(state);
                replayer.run(&input);
                coverage.extend(replayer.coverage());
                state = replayer.machine.statics_left();
            }
            let goals: Vec<_> = replayer
                .feedback
                .events()
                .filter(|(_, event)| ledger.wants(event))
                .map(|(goal, _)| goal)
                .collect();
            let keeps = |replayer: &mut Replayer, run: &vm::Run, _: &[_]| {
                let hits = goals.iter().all(|&goal| replayer.feedback.counters[goal].hits > 0);
                run.completed() && hits && replayer.machine.statics_left() == state
            };
            let plain = (repeat == 1)
                .then(|| Simplifier::new(replayer, input.clone(), keeps))
                .flatten()
                .map(Simplifier::plain);
            let test =
                plain.and_then(|plain| replayer.test(&plain)).or_else(|| replayer.test(&input))?;
            coverage = if repeat == 1 { test.coverage.clone() } else { coverage };
            Some((Test { repeat, coverage, stateful: true, ..test }, state))
        })?;
        self.state = state;
        Some(test)
    }
}
