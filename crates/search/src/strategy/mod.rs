//! The strategies, and the schedule that shares an entry's work among them.

mod agenda;
mod arrays;
mod avm;
mod borrowing;
mod bounded;
mod chaining;
mod concolic;
mod detours;
mod experience;
mod genetic;
mod hunt;
mod mutation;
mod operands;
mod partition;
mod programming;
mod proofs;
mod ranges;
mod repetition;
mod traced;

pub use experience::Experience;
pub use hunt::hunt_faults;
pub use partition::{Partition, value_at};

use crate::Strategy;
use crate::archive::Seed;
use crate::search::{MILLISECOND, Search, Work, work_in};

/// One way to make progress. A strategy has one or several.
pub trait Tactic<'a> {
    /// Does a small piece of work. Returns false if there is none until the archive changes.
    fn step(&mut self, search: &mut Search<'a>) -> bool;
}

struct Runner<'a> {
    tactic: Box<dyn Tactic<'a> + 'a>,
    /// Its claim on the work, before what it achieves is counted.
    share: f64,
    /// It waits until the search has gone this long without closing a goal.
    patience: Work,
    /// Work done, scaled by its claim at the time. Whoever has the least goes next.
    clock: f64,
    /// Goals closed and work done, with the past fading.
    record: (f64, f64),
    /// How things stood when it last had nothing to do.
    idle_at: Option<(u64, usize, usize, u32)>,
}

/// Tactics that wait this long are given up for a file in which they do not pay.
const LAST_RESORT: Work = 20 * MILLISECOND;

/// A dear tactic sits out the short slices, in which its one step would starve the other entries.
const DEAREST_IN_SLICES: Work = 30;

const DEFAULT: &[Strategy] = &[
    Strategy::Mutation,
    Strategy::Concolic,
    Strategy::Avm,
    Strategy::Intervals,
    Strategy::Bounded,
    Strategy::Chaining,
    Strategy::Genetic,
    Strategy::Linear,
    Strategy::Relaxation,
    Strategy::Partition,
];

fn runners<'a>(program: &'a ir::Program, chosen: &[Strategy]) -> Vec<Runner<'a>> {
    fn runner<'a>(tactic: impl Tactic<'a> + 'a, share: f64, patience: Work) -> Runner<'a> {
        Runner {
            tactic: Box::new(tactic),
            share,
            patience,
            clock: 0.0,
            record: (0.0, 0.0),
            idle_at: None,
        }
    }
    let tactics = |strategy: &Strategy| match strategy {
        Strategy::Mutation => vec![
            runner(operands::Operands::default(), 3.0, 0),
            runner(mutation::Havoc::default(), 3.0, 0),
            runner(borrowing::Borrowing::default(), 2.0, 0),
        ],
        Strategy::Avm => vec![runner(avm::Avm::default(), 0.7, 0)],
        Strategy::Concolic => vec![
            runner(concolic::Aimed::local(), 6.0, 0),
            runner(concolic::Explorer::default(), 2.0, 0),
            runner(detours::Detours::default(), 2.0, 0),
            runner(concolic::Aimed::complete(), 2.0, 40 * MILLISECOND),
        ],
        Strategy::Intervals => vec![
            runner(proofs::Proofs::new(false), 1.5, 3 * MILLISECOND),
            runner(ranges::Ranges::default(), 0.3, 60 * MILLISECOND),
        ],
        Strategy::Bounded => vec![
            runner(proofs::Proofs::new(true), 4.0, 6 * MILLISECOND),
            runner(bounded::WholeCall::default(), 1.5, 150 * MILLISECOND),
        ],
        Strategy::Chaining => vec![
            runner(repetition::Repetition::default(), 1.0, 0),
            runner(chaining::Chaining::new(program), 5.0, 4 * MILLISECOND),
        ],
        Strategy::Genetic => vec![runner(genetic::Genetic::default(), 1.0, 5 * MILLISECOND)],
        Strategy::Relaxation => {
            vec![runner(programming::Programming::relaxation(), 0.3, 60 * MILLISECOND)]
        }
        Strategy::Linear => vec![runner(programming::Programming::linear(), 0.3, 30 * MILLISECOND)],
        Strategy::Partition => vec![runner(Partition::default(), 0.2, 100 * MILLISECOND)],
    };
    (if chosen.is_empty() { DEFAULT } else { chosen }).iter().flat_map(tactics).collect()
}

/// Searches until nothing is open, the budget is spent, or nothing has been closed for `patience`.
/// Code with static locals gets less, since what it lacks may be a matter of state.
pub fn run<'a>(search: &mut Search<'a>, patience: Work) {
    let mut runners = runners(search.program, &search.context.options.strategies);
    if search.archive.corpus.is_empty() {
        search.attempt(&Seed::default(), &[]);
    }
    // What is dear on a small function is dearer still on a large one.
    let size = 1 + search.program.functions[search.entry]
        .code()
        .map_or(0, |code| code.insts.len() as Work / 500);
    let options = search.context.options;
    // The most that a goal may have cost a tactic in this file, for it to be given work in this slice.
    let slice = search.budget.max(MILLISECOND);
    let dearest = |runner: &Runner| match runner.patience {
        _ if !options.strategies.is_empty() => Work::MAX,
        0 => Work::MAX,
        1..LAST_RESORT => DEAREST_IN_SLICES * slice,
        _ => (work_in(options.time) / 12).min(DEAREST_IN_SLICES * slice),
    };
    // `stalled` is the work of the quick tactics since a run last closed a goal.
    let (mut progress_at, mut stalled) = (search.spent, 0);
    while search.has_open_goals()
        && !search.exhausted()
        && search.spent - progress_at < patience >> if search.met_statics { 3 } else { 0 }
    {
        let state = (
            search.archive.serial,
            search.archive.corpus.len(),
            search.closed,
            (stalled / MILLISECOND + 1).ilog2(),
        );
        let now = runners
            .iter()
            .filter(|r| r.idle_at.is_none() && r.patience == 0)
            .map(|r| r.clock)
            .reduce(f64::min);
        let awake = runners.iter_mut().enumerate().filter(|(index, runner)| {
            runner.idle_at != Some(state) && search.price(*index) < dearest(runner)
        });
        let order = |runner: &Runner| (runner.patience * size > stalled, runner.clock);
        let Some((index, runner)) =
            awake.min_by(|a, b| order(a.1).partial_cmp(&order(b.1)).expect("clocks are numbers"))
        else {
            break;
        };

        let (spent, closed, proved) = (search.spent, search.closed, search.proofs.len());
        runner.idle_at = (!runner.tactic.step(search)).then_some(state);
        search.spent += 300;
        search.note_return(index, search.spent - spent, search.closed - closed);
        let (work, gain) = ((search.spent - spent) as f64, (search.closed - closed) as f64);
        let fading = (-work / (20 * MILLISECOND) as f64).exp();
        runner.record = (runner.record.0 * fading + gain, runner.record.1 * fading + work);
        let bonus =
            1.0 + (runner.record.0 * MILLISECOND as f64 / (runner.record.1 + 1e5)).sqrt().min(3.0);
        // A long step that paid is no reason to wait, and time spent waiting earns no credit.
        let work = if gain > 0.0 { work.min(2.0 * MILLISECOND as f64) } else { work };
        runner.clock = runner.clock.max(now.unwrap_or(0.0)) + work / (runner.share * bonus);
        progress_at = if gain > 0.0 { search.spent } else { progress_at };
        if gain > 0.0 && search.proofs.len() == proved {
            stalled = 0;
        } else if runner.patience < LAST_RESORT {
            stalled += search.spent - spent;
        }
    }
}
