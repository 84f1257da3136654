//! The search for calls on which the two revisions differ.
//!
//! One driver is generated for a file of tests and compiled against each revision. Both run the
//! same trials quickly; a trial on which they differ is then confirmed in fresh processes with a
//! fenced heap, and simplified.

mod callback;
mod difference;
mod driver;
mod menu;
mod planner;
mod pool;
pub mod registers;
mod render;
mod shape;
mod source;
mod trial;
pub mod value;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use driver::{Conditions, Driver, Ending, Heap, Seen};
use menu::{Menu, View};
use planner::Planner;
use pool::Pool;
use source::Writer;
use trial::Trial;

use crate::build::Build;
use crate::build::tools::Tools;
use crate::copy::Revision;
use crate::study::{Case, Study};
use crate::{Effort, Side, Sides};

/// In basic blocks, which run at some hundred million a second.
const SEARCH_BUDGET: i64 = 120_000_000;
const CONFIRMATION_BUDGET: i64 = 20_000_000;
const ISOLATED_TRIALS: usize = 1200;
const CANDIDATES: usize = 24;
const MOST_CAUSES: usize = 16;
const ROUNDS_OF_SIMPLIFYING: usize = 24;
const VARIANTS: usize = 120;
const ATTEMPTS_TO_COMPILE: usize = 4;

pub struct Witness {
    marks: u64,
    cost: (usize, usize, u128),
    pub sentence: String,
    pub statements: Vec<String>,
}

/// A set of changed functions is a word with a bit for each.
#[derive(Default)]
pub struct Results {
    bits: BTreeMap<usize, u32>,
    witnesses: Vec<Witness>,
    efforts: BTreeMap<u64, Effort>,
}

impl Results {
    pub fn watching(suspects: impl IntoIterator<Item = usize>) -> Self {
        let distinct: BTreeSet<_> = suspects.into_iter().collect();
        Self { bits: distinct.into_iter().zip((0..u64::BITS).cycle()).collect(), ..Self::default() }
    }

    fn marks(&self, entities: &BTreeSet<usize>) -> u64 {
        entities
            .iter()
            .filter_map(|entity| self.bits.get(entity))
            .fold(0, |marks, bit| marks | 1 << bit)
    }

    /// The simplest witness that enters changed code only through `suspects`, and those of them
    /// that it does enter.
    pub fn witness(&self, suspects: &BTreeSet<usize>) -> Option<(&Witness, BTreeSet<usize>)> {
        let allowed = self.marks(suspects);
        let witness = self
            .witnesses
            .iter()
            .filter(|own| own.marks & !allowed == 0)
            .min_by_key(|own| own.cost)?;
        let entered = suspects
            .iter()
            .copied()
            .filter(|&entity| self.marks(&[entity].into()) & witness.marks != 0);
        Some((witness, entered.collect()))
    }

    pub fn effort(&self, suspects: &BTreeSet<usize>) -> Effort {
        let marks = self.marks(suspects);
        let efforts = self.efforts.iter().filter(|(own, _)| **own & marks != 0);
        efforts.fold(Effort::default(), |sum, (_, own)| Effort {
            sequences: sum.sequences + own.sequences,
            calls: sum.calls + own.calls,
            ignored: sum.ignored + own.ignored,
        })
    }
}

pub struct Search<'a> {
    pub study: &'a Study<'a>,
    pub revisions: &'a Sides<Revision>,
    pub builds: &'a Sides<Build>,
    pub tools: &'a Tools,
}

/// A trial cut off at the step where the revisions part.
struct Candidate {
    trial: Trial,
    seen: Sides<Seen>,
}

impl Candidate {
    fn marks(&self) -> u64 {
        self.seen.before.marks | self.seen.after.marks
    }

    fn of(trial: &Trial, steps: Sides<&[Seen]>) -> Option<Self> {
        let agree = |(old, new): &(&Seen, &Seen)| {
            old.ending == Ending::Returned && new.ending == old.ending && new.hash == old.hash
        };
        let index = steps.before.iter().zip(steps.after).take_while(agree).count();
        let (before, after) = (steps.before.get(index)?.clone(), steps.after.get(index)?.clone());
        let trial = Trial { steps: trial.steps.get(..=index)?.to_vec(), ..*trial };
        let counts = before.ending == Ending::Returned
            && (after.ending != Ending::Exhausted || trial.is_small());
        Some(Self { trial, seen: Sides { before, after } })
            .filter(|found| counts && found.marks() != 0)
    }
}

impl Search<'_> {
    /// Searches with what `cases` call. Their tests are all in one file.
    pub fn run(&self, cases: &[&Case], results: &mut Results) -> Result<()> {
        let Some(view) = self.view(cases[0]) else { return Ok(()) };
        let menu = Menu::new(self.study, cases, &view);
        let Some((drivers, omitted)) = self.drivers(cases[0], &menu, &results.bits)? else {
            return Ok(());
        };
        let usable = (0..menu.operations.len()).filter(|index| !omitted.contains(index));
        let trials = Planner::new(&menu, usable.collect(), &Pool::new(self.study, cases)).plan();
        // Trials that share a process also share its globals, which can fake a difference and hide
        // the true one. So if a candidate is not confirmed, each trial gets a process of its own.
        for (isolated, trials) in
            [(false, &trials[..]), (true, &trials[..trials.len().min(ISOLATED_TRIALS)])]
        {
            let conditions = Conditions { heap: Heap::Plain, isolated, budget: SEARCH_BUDGET };
            let ran =
                Sides::in_parallel(|side| drivers[side].run(side, trials, conditions)).both()?;
            let mut candidates: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for (index, trial) in trials.iter().enumerate() {
                let steps = Sides::of(|side| &ran[side][index][..]);
                count(trial, steps, &mut results.efforts);
                if let Some(candidate) = Candidate::of(trial, steps) {
                    candidates
                        .entry((candidate.marks().count_ones(), candidate.marks()))
                        .or_default()
                        .push(candidate);
                }
            }
            let mut all_confirmed = true;
            for ((_, marks), candidates) in candidates.into_iter().take(MOST_CAUSES) {
                if results.witnesses.iter().any(|known| known.marks & !marks == 0) {
                    continue;
                }
                match confirm(&drivers, &sample(candidates))? {
                    Some(found) => results.witnesses.push(self.witness(&drivers, &menu, found)?),
                    None => all_confirmed = false,
                }
            }
            if all_confirmed {
                break;
            }
        }
        Ok(())
    }

    fn view(&self, case: &Case) -> Option<View<'_>> {
        let test_file = &self.study.body_of(&case.paths.before)?.location(Side::Before).file;
        let revision = &self.revisions.before;
        let compilation = self.builds.before.compilation_of(&revision.root.join(test_file))?;
        let headers = compilation.headers.iter().filter_map(|header| revision.relative(header));
        Some(View { test_file, headers: headers.collect() })
    }

    /// Both drivers, and the operations that one of them could not compile.
    fn drivers(
        &self,
        case: &Case,
        menu: &Menu,
        bits: &BTreeMap<usize, u32>,
    ) -> Result<Option<(Sides<Driver<'_>>, BTreeSet<usize>)>> {
        let bodies = Sides::of(|side| self.study.body_of(&case.paths[side]).ok_or(()));
        let (Ok(bodies), false) = (bodies.both(), menu.operations.is_empty()) else {
            return Ok(None);
        };
        let drivers = Sides::of(|side| {
            let revision = &self.revisions[side];
            anyhow::Ok(Driver {
                revision,
                build: &self.builds[side],
                tools: self.tools,
                test_file: &bodies[side].location(side).file,
                program: revision.home.join(&case.instances[side].program),
                folder: tempfile::tempdir_in(&revision.home)?,
                marks: Vec::new(),
            })
        });
        let mut drivers = drivers.both()?;
        let has_c_linkage =
            self.revisions.after.read(drivers.after.test_file).contains("extern \"C\"");
        let (mut whole, mut omitted) = (menu.needs_test_file || has_c_linkage, BTreeSet::new());
        for _ in 0..ATTEMPTS_TO_COMPILE {
            let compile = |side| {
                drivers[side].compile(&Writer { study: self.study, menu, side }, whole, &omitted)
            };
            let Sides { before, after } = Sides::in_parallel(compile).both()?;
            if before.is_ok() && after.is_ok() {
                let marks =
                    Sides::in_parallel(|side| drivers[side].marks_for(self.study, side, bits))
                        .both()?;
                (drivers.before.marks, drivers.after.marks) = (marks.before, marks.after);
                return Ok(Some((drivers, omitted)));
            }
            let blamed: Vec<_> =
                [before, after].into_iter().filter_map(Result::err).flatten().collect();
            match (whole, blamed.is_empty()) {
                (false, _) => whole = true,
                (true, false) => omitted.extend(blamed),
                (true, true) => break,
            }
        }
        Ok(None)
    }

    fn witness(
        &self,
        drivers: &Sides<Driver>,
        menu: &Menu,
        mut found: Candidate,
    ) -> Result<Witness> {
        // Each run of a trial that does not finish takes its whole budget.
        let rounds =
            if found.seen.after.ending == Ending::Exhausted { 1 } else { ROUNDS_OF_SIMPLIFYING };
        for _ in 0..rounds {
            let mut variants = found.trial.simpler(&menu.operations);
            variants.truncate(VARIANTS);
            match confirm(drivers, &variants)? {
                Some(simpler) if simpler.marks() & !found.marks() == 0 => found = simpler,
                _ => break,
            }
        }
        let (sentence, statements) =
            render::render(&self.study.diff, &menu.operations, &found.trial, &found.seen);
        Ok(Witness { marks: found.marks(), cost: found.trial.cost(), sentence, statements })
    }
}

fn count(trial: &Trial, steps: Sides<&[Seen]>, efforts: &mut BTreeMap<u64, Effort>) {
    let Some((old, new)) = steps.before.last().zip(steps.after.last()) else { return };
    let effort = efforts.entry(old.marks | new.marks).or_default();
    if old.ending == Ending::Returned && new.ending != Ending::Exhausted {
        effort.sequences += 1;
        effort.calls += trial.steps.iter().map(|step| step.repeats as usize).sum::<usize>();
    } else {
        effort.ignored += 1;
    }
}

/// The simplest candidates, and a spread of the others in case those share a flaw.
fn sample(mut candidates: Vec<Candidate>) -> Vec<Trial> {
    let gravity = |own: &Candidate| {
        (own.seen.after.ending == Ending::Exhausted, own.seen.after.ending != Ending::Returned)
    };
    candidates.sort_by_key(|own| (gravity(own), own.trial.cost()));
    candidates.dedup_by(|a, b| a.trial.steps == b.trial.steps);
    let stride = candidates.len() / CANDIDATES + 1;
    let chosen = candidates
        .into_iter()
        .enumerate()
        .filter(|(index, _)| *index < CANDIDATES / 2 || index % stride == 0);
    chosen.map(|(_, candidate)| candidate.trial).collect()
}

/// The simplest of `trials` on which the old code is steady whatever lies around its memory, and
/// on which the new code differs.
fn confirm(drivers: &Sides<Driver>, trials: &[Trial]) -> Result<Option<Candidate>> {
    let trials: Vec<_> = trials
        .iter()
        .map(|trial| Trial { budget: trial.budget.max(CONFIRMATION_BUDGET), ..trial.clone() })
        .collect();
    let run = |heap| {
        let conditions = Conditions { heap, isolated: true, budget: 3 * CONFIRMATION_BUDGET };
        Sides::in_parallel(|side| drivers[side].run(side, &trials, conditions)).both()
    };
    let (above, below) = (run(Heap::FencedAbove)?, run(Heap::FencedBelow)?);
    let confirmed = trials.iter().enumerate().filter_map(|(index, trial)| {
        let [first, second] = [&above, &below]
            .map(|ran| Candidate::of(trial, Sides::of(|side| &ran[side][index][..])));
        // The new code may stray past only one end of a block.
        let found = first.or(second)?;
        let steps = found.trial.steps.len();
        let outcomes = |ran: &Sides<Vec<Vec<Seen>>>| {
            Some(
                ran.before[index]
                    .get(..steps)?
                    .iter()
                    .map(|seen| (seen.ending, seen.hash))
                    .collect::<Vec<_>>(),
            )
        };
        (outcomes(&above)? == outcomes(&below)?).then_some(found)
    });
    Ok(confirmed
        .min_by_key(|found| (found.seen.after.ending != Ending::Returned, found.trial.cost())))
}
