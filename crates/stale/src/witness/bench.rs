//! Running trials against both revisions, and telling true differences from accidents.

use std::collections::BTreeMap;

use anyhow::Result;

use super::driver::{Conditions, Driver, Ending, Heap, Marks, Ran, Seen};
use super::menu::Operation;
use super::trial::Trial;
use crate::{Effort, Sides};

/// In basic blocks.
const CONFIRMATION_BUDGET: i64 = 20_000_000;
const ISOLATED_TRIALS: usize = 1200;
const CANDIDATES: usize = 24;
const ROUNDS_OF_SIMPLIFYING: usize = 24;
const RECURRENCES: usize = 5;
const VARIANTS: usize = 120;

/// No sensible code needs much time or stack for values up to this size. Recursion may take
/// exponential time, and still be right.
const SMALL: u128 = 300;
const SMALL_FOR_RECURSION: u128 = 12;

pub struct Bench<'a> {
    drivers: Sides<Driver<'a>>,
    operations: &'a [Operation],
    /// Up to this size of trial, failing to finish is a difference.
    small: u128,
}

/// A trial cut off at the step where the revisions part.
#[derive(Clone)]
pub struct Candidate {
    pub trial: Trial,
    pub seen: Sides<Seen>,
}

#[derive(Default)]
pub struct Survey {
    /// By the changed functions that they enter: the count of those, and their marks.
    pub candidates: BTreeMap<(usize, Marks), Vec<Candidate>>,
    /// The trials that entered changed code and took a new path.
    pub novel: Vec<Trial>,
}

impl Candidate {
    pub fn marks(&self) -> Marks {
        &self.seen.before.marks | &self.seen.after.marks
    }

    /// Its results agree, so that no assertion on them would show the difference.
    fn is_only_in_callbacks(&self) -> bool {
        let Sides { before, after } = &self.seen;
        before.ending == after.ending && before.results().eq(after.results())
    }
}

impl<'a> Bench<'a> {
    pub fn new(drivers: Sides<Driver<'a>>, operations: &'a [Operation], recurses: bool) -> Self {
        Self { drivers, operations, small: if recurses { SMALL_FOR_RECURSION } else { SMALL } }
    }

    fn run(&self, trials: &[Trial], conditions: Conditions) -> Result<Vec<Sides<Ran>>> {
        let Sides { before, after } =
            Sides::in_parallel(|side| self.drivers[side].run(side, trials, conditions)).both()?;
        Ok(before.into_iter().zip(after).map(|(before, after)| Sides { before, after }).collect())
    }

    fn candidate(&self, trial: &Trial, ran: &Sides<Ran>) -> Option<Candidate> {
        let agree = |(old, new): &(&Seen, &Seen)| {
            old.ending == Ending::Returned && new.ending == old.ending && new.hash == old.hash
        };
        let index = ran.before.steps.iter().zip(&ran.after.steps).take_while(agree).count();
        let seen = Sides::of(|side| ran[side].steps.get(index).cloned().ok_or(())).both().ok()?;
        let trial = Trial { steps: trial.steps.get(..=index)?.to_vec(), ..*trial };
        let counts = seen.before.ending == Ending::Returned
            && (seen.after.ending != Ending::Exhausted || trial.size() <= self.small);
        Some(Candidate { trial, seen }).filter(|found| counts && !found.marks().is_empty())
    }

    /// Runs trials quickly, and adds to `efforts` under the marks of each.
    pub fn survey(
        &self,
        trials: &[Trial],
        isolated: bool,
        budget: i64,
        efforts: &mut BTreeMap<Marks, Effort>,
    ) -> Result<Survey> {
        let trials = if isolated { &trials[..trials.len().min(ISOLATED_TRIALS)] } else { trials };
        let all = self.run(trials, Conditions { heap: Heap::Plain, isolated, budget })?;
        let mut survey = Survey::default();
        for (trial, ran) in trials.iter().zip(&all) {
            let Some((old, new)) = ran.before.steps.last().zip(ran.after.steps.last()) else {
                continue;
            };
            let marks = &old.marks | &new.marks;
            if marks.is_empty() {
                continue;
            }
            let effort = efforts.entry(marks).or_default();
            if old.ending == Ending::Returned && new.ending != Ending::Exhausted {
                effort.sequences += 1;
                effort.calls += trial.steps.iter().map(|step| step.repeats as usize).sum::<usize>();
                let is_novel = ran.before.is_novel || ran.after.is_novel;
                survey.novel.extend(is_novel.then(|| trial.clone()));
            } else {
                effort.ignored += 1;
            }
            if let Some(candidate) = self.candidate(trial, ran) {
                let marks = candidate.marks();
                survey.candidates.entry((marks.len(), marks)).or_default().push(candidate);
            }
        }
        Ok(survey)
    }

    /// The simplest form of one of `candidates` that is a true difference.
    pub fn simplest(&self, candidates: &[Candidate]) -> Result<Option<Candidate>> {
        for found in self.confirm(&sample(candidates))? {
            // Each run of a trial that does not finish takes its whole budget.
            if found.seen.after.ending == Ending::Exhausted {
                return Ok(self.simplify(&found)?.or(Some(found)));
            }
            if self.recurs(&found)? {
                return self.reduce(found).map(Some);
            }
        }
        Ok(None)
    }

    fn reduce(&self, found: Candidate) -> Result<Candidate> {
        let mut simplest = found.clone();
        for _ in 0..ROUNDS_OF_SIMPLIFYING {
            let Some(simpler) = self.simplify(&simplest)? else { break };
            simplest = simpler;
        }
        Ok(if self.recurs(&simplest)? { simplest } else { found })
    }

    /// A simpler trial that shows as much.
    fn simplify(&self, found: &Candidate) -> Result<Option<Candidate>> {
        let is_as_good = |own: &Candidate| {
            own.marks().is_subset(&found.marks())
                && (found.is_only_in_callbacks() || !own.is_only_in_callbacks())
        };
        // Most of the time only the first few are needed.
        let variants = found.trial.simpler(self.operations);
        for some in variants[..variants.len().min(VARIANTS)].chunks(CANDIDATES) {
            if let Some(simpler) = self.confirm(some)?.into_iter().find(is_as_good) {
                return Ok(Some(simpler));
            }
        }
        Ok(None)
    }

    /// Whether the old code does the same every time. Each process has other addresses, and code
    /// that depends on them, or on chance, can seem steady in two.
    fn recurs(&self, found: &Candidate) -> Result<bool> {
        for _ in 0..RECURRENCES {
            let again = self.confirm(std::slice::from_ref(&found.trial))?;
            if again.first().is_none_or(|again| again.seen.before.hash != found.seen.before.hash) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Those `trials` on which the old code is steady whatever lies around its memory, and on
    /// which the new code differs. The best witness is first.
    fn confirm(&self, trials: &[Trial]) -> Result<Vec<Candidate>> {
        let patient = |trial: &Trial| Trial {
            budget: trial.budget.max(CONFIRMATION_BUDGET),
            ..trial.clone()
        };
        let trials: Vec<_> = trials.iter().map(patient).collect();
        let run = |heap| {
            self.run(&trials, Conditions { heap, isolated: true, budget: 3 * CONFIRMATION_BUDGET })
        };
        let both = run(Heap::FencedAbove)?.into_iter().zip(run(Heap::FencedBelow)?);
        let confirmed = trials.iter().zip(both).filter_map(|(trial, (above, below))| {
            // The new code may stray past only one end of a block.
            let found = self.candidate(trial, &above).or_else(|| self.candidate(trial, &below))?;
            let outcomes = |ran: &Sides<Ran>| {
                let steps = ran.before.steps.get(..found.trial.steps.len())?;
                Some(steps.iter().map(|seen| (seen.ending, seen.hash)).collect::<Vec<_>>())
            };
            (outcomes(&above)? == outcomes(&below)?).then_some(found)
        });
        let mut confirmed: Vec<_> = confirmed.collect();
        confirmed.sort_by_cached_key(|found| {
            let returns = found.seen.after.ending == Ending::Returned;
            (!returns, found.is_only_in_callbacks(), found.trial.cost())
        });
        Ok(confirmed)
    }
}

/// The simplest candidates, and a spread of the others in case those share a flaw.
fn sample(candidates: &[Candidate]) -> Vec<Trial> {
    let mut candidates: Vec<_> = candidates.iter().collect();
    candidates.sort_by_cached_key(|own| {
        let ending = own.seen.after.ending;
        (ending == Ending::Exhausted, ending != Ending::Returned, own.trial.cost())
    });
    candidates.dedup_by(|a, b| a.trial.steps == b.trial.steps);
    let stride = candidates.len() / CANDIDATES + 1;
    let all = candidates.into_iter().enumerate();
    let chosen = all.filter(|(index, _)| *index < CANDIDATES / 2 || index % stride == 0);
    chosen.map(|(_, candidate)| candidate.trial.clone()).collect()
}
