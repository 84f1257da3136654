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
    name: String, //DBG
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
            name: format!("{}{patience}", std::any::type_name_of_val(&tactic).rsplit("::").next().unwrap()), //DBG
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
            runner(concolic::Aimed::complete(), 2.0, 20 * MILLISECOND),
        ],
        Strategy::Intervals => vec![
            runner(proofs::Proofs::new(false), 1.5, 3 * MILLISECOND),
            runner(ranges::Ranges::default(), 0.3, 60 * MILLISECOND),
        ],
        Strategy::Bounded => vec![
            runner(proofs::Proofs::new(true), 4.0, 6 * MILLISECOND),
            runner(bounded::WholeCall::default(), 1.5, 100 * MILLISECOND),
        ],
        Strategy::Chaining => vec![runner(repetition::Repetition::default(), 1.0, 0), runner(chaining::Chaining::new(program), 5.0, 4 * MILLISECOND)],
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
    let dearest = if options.strategies.is_empty() { work_in(options.time) / 12 } else { Work::MAX };
    // A proof is progress, but no sign that quick tactics still pay.
    let (mut progress_at, mut covered_at) = (search.spent, search.spent);
    while search.has_open_goals()
        && !search.exhausted()
        && search.spent - progress_at < patience >> if search.met_statics { 3 } else { 0 }
    {
        let stalled = search.spent - covered_at;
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
            runner.idle_at != Some(state)
                && (runner.patience < LAST_RESORT || search.price(*index) < dearest)
        });
        let order = |runner: &Runner| (runner.patience * size > stalled, runner.clock);
        let Some((index, runner)) =
            awake.min_by(|a, b| order(a.1).partial_cmp(&order(b.1)).expect("clocks are numbers"))
        else {
            break;
        };

        let (spent, closed, proved) = (search.spent, search.closed, search.proofs.len());
        let t0 = std::time::Instant::now(); //DBG
        runner.idle_at = (!runner.tactic.step(search)).then_some(state);
        search.spent += 300;
        search.note_return(index, search.spent - spent, search.closed - closed);
        let (work, gain) = ((search.spent - spent) as f64, (search.closed - closed) as f64);
        { let mut s = STATS.lock().unwrap(); let e = s.entry(runner.name.clone()).or_default(); e[0] += work / 1e6; e[1] += t0.elapsed().as_secs_f64() * 1e3; e[2] += gain; if stalled > 10 * MILLISECOND { e[3] += gain } } //DBG
        if std::env::var("TL").is_ok() && (gain > 0.0 || work > 1e6) { eprintln!("{:7.1} {} work {:.1} real {:?} gain {gain}", spent as f64 / 1e6, runner.name, work / 1e6, t0.elapsed()); } //DBG
        let fading = (-work / (20 * MILLISECOND) as f64).exp();
        runner.record = (runner.record.0 * fading + gain, runner.record.1 * fading + work);
        let bonus =
            1.0 + (runner.record.0 * MILLISECOND as f64 / (runner.record.1 + 1e5)).sqrt().min(3.0);
        // Time spent waiting earns no credit.
        runner.clock = runner.clock.max(now.unwrap_or(0.0)) + work / (runner.share * bonus);
        if gain > 0.0 {
            progress_at = search.spent;
            covered_at = if search.proofs.len() > proved { covered_at } else { search.spent };
        }
    }
}
pub static STATS: std::sync::Mutex<std::collections::BTreeMap<String, [f64; 4]>> = std::sync::Mutex::new(std::collections::BTreeMap::new()); //DBG
