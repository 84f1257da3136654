//! Tests that use static locals.
//!
//! A test can neither set nor reset those, so all such calls form one sequence. It is built
//! greedily: from the state so far, find the fewest calls that end in something new.

use std::collections::{HashSet, VecDeque};

use ir::*;
use vm::Statics;

use crate::entry::Entry;
use crate::ledger::Ledger;
use crate::replay::Replayer;
use crate::search::{Context, MILLISECOND, Work};
use crate::simplify::Simplifier;

/// Enough for a 16-bit counter to wrap.
const MOST_REPEATS: u32 = 70_000;
const MOST_STATES: usize = 400;
const SEARCH_IN_A_STATE: Work = 2 * MILLISECOND;

/// An entry, by its place in the list, and an input.
type Step = (usize, Input);

struct Builder<'b, 'a> {
    context: &'b Context<'a>,
    entries: &'b mut [Entry],
    pool: Vec<Step>,
    state: Statics,
    /// The work that is left.
    budget: Work,
}

pub fn build(
    context: &Context,
    ledger: &mut Ledger,
    entries: &mut [Entry],
    known: Vec<(FunctionId, Input)>,
) -> Vec<Test> {
    let place = |function| entries.iter().position(|entry| entry.function == function);
    let mut pool: Vec<Step> =
        known.into_iter().filter_map(|(function, input)| Some((place(function)?, input))).collect();
    pool.sort_by_key(|(entry, _)| !context.is_public(entries[*entry].function));
    let budget = context.options.time.as_nanos().min(1 << 50) as Work / 5;
    let mut builder = Builder { context, entries, pool, state: Statics::default(), budget };
    let mut tests = Vec::new();
    while let Some(path) = builder.next_calls(ledger) {
        for (step, repeat) in path {
            let Some(test) = builder.commit(ledger, step, repeat) else { return tests };
            ledger.cover(&test.coverage);
            tests.push(test);
        }
    }
    tests
}

impl Builder<'_, '_> {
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

    /// Repeats a step from `state` until it covers something new, up to `most` times. Returns how
    /// often it ran, the state that it left, and whether it did.
    fn repeat(
        &mut self,
        ledger: &Ledger,
        step: usize,
        state: &Statics,
        most: u32,
    ) -> Option<(u32, Statics, bool)> {
        let ((entry, input), allowance) = (self.pool[step].clone(), self.budget / 24);
        self.with_replayer(ledger, entry, |replayer| {
            let mut state = state.clone();
            for count in 1.. {
                replayer.machine.set_statics(state.clone());
                replayer.run(&input).completed().then_some(())?;
                let new = replayer.feedback.events().any(|(_, event)| ledger.wants(&event));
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

    /// Searches from `state`, and adds what is found to the pool.
    fn search(&mut self, ledger: &Ledger, state: &Statics) {
        let left = ledger.left();
        for (index, entry) in self.entries.iter_mut().enumerate() {
            let reachable = self.context.program.reachable(&[entry.function]);
            if self.budget > 0
                && reachable.ids().any(|function| reachable[function] && left[function] > 0)
            {
                let found = entry.work(self.context, ledger, state, SEARCH_IN_A_STATE).stateful;
                self.pool.extend(found.into_iter().map(|(input, _)| (index, input)));
                self.budget = self.budget.saturating_sub(SEARCH_IN_A_STATE);
            }
        }
    }

    fn next_calls(&mut self, ledger: &Ledger) -> Option<Vec<(Step, u32)>> {
        let steps = |path: &[(usize, u32)], pool: &[Step]| {
            path.iter().map(|&(step, count)| (pool[step].clone(), count)).collect()
        };
        // A call that changes nothing goes first, since a state once left may never come back.
        let start = self.state.clone();
        let mut changing = None;
        for step in 0..self.pool.len() {
            match self.repeat(ledger, step, &start, 1) {
                Some((_, state, true)) if state == start || self.budget == 0 => {
                    return Some(steps(&[(step, 1)], &self.pool));
                }
                Some((_, _, true)) => changing = changing.or(Some(step)),
                _ => {}
            }
        }
        if let Some(step) = changing {
            return Some(steps(&[(step, 1)], &self.pool));
        }

        let (mut seen, mut queue) =
            (HashSet::from([start.clone()]), VecDeque::from([(start, Vec::new())]));
        let mut visited = 0;
        while let Some((state, path)) = queue.pop_front() {
            if self.budget == 0
                || self.context.must_stop()
                || ledger.left().iter().all(|&left| left == 0)
            {
                break;
            }
            if visited < 24 || usize::is_power_of_two(visited) {
                self.search(ledger, &state);
            }
            let repeats: &[u32] = if visited < 4 { &[1, MOST_REPEATS] } else { &[1] };
            for (&most, step) in repeats
                .iter()
                .flat_map(|most| (0..self.pool.len()).map(move |step| (most, step)))
                .collect::<Vec<_>>()
            {
                let Some((count, next, new)) = self.repeat(ledger, step, &state, most) else {
                    continue;
                };
                let longer = [&path[..], &[(step, count)]].concat();
                if new {
                    return Some(steps(&longer, &self.pool));
                } else if seen.len() < MOST_STATES && seen.insert(next.clone()) {
                    queue.push_back((next, longer));
                }
            }
            visited += 1;
        }
        None
    }

    /// Makes the step a test, and moves on to the state that it leaves.
    fn commit(&mut self, ledger: &Ledger, (entry, input): Step, repeat: u32) -> Option<Test> {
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
