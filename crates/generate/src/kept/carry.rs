//! Which earlier tests stay, which stand in the way, and what need not be searched again.

use std::collections::BTreeSet;
use std::mem;

use anyhow::Result;
use ir::{Coverage, FunctionId, Program, Table};
use report::style::count;
use suite::Verdict;

use super::{Kept, Occasion, Test, events, fingerprint};
use crate::draft::{Case, Draft};
use crate::findings::Found;
use crate::native::Native;
use crate::subject::Subject;
use crate::{Earlier, peers};

/// Marks a reason that was carried over, as the lines that it names may have moved.
const EARLIER: &str = " (from an earlier run)";

/// What an earlier run spares this one.
#[derive(Default)]
pub struct Carried {
    pub draft: Draft,
    pub findings: Vec<Found>,
    /// Functions that have been searched as they are now.
    pub settled: Vec<FunctionId>,
    /// The tests have passed natively on the code as it is now.
    pub have_passed: bool,
    /// How many tests of code that has changed could not be run.
    pub unchecked: usize,
}

impl Carried {
    /// Whether the suite must stay as it is until the user accepts a change.
    pub fn is_held(&self) -> bool {
        self.unchecked > 0 || self.draft.cases.iter().any(|case| case.failure.is_some())
    }
}

/// What became of running the earlier tests again.
enum Replay {
    /// There was no need, as nothing has changed and their coverage is known.
    Known,
    /// There was no point: they never ran, so a failure on the same code is no sign of a change.
    Pointless,
    Ran {
        has_probes: bool,
    },
    Impossible(String),
}

/// Marks the functions that are none of `others`, and cannot run any of them.
fn clear_of(program: &Program, others: &[FunctionId]) -> Table<FunctionId, bool> {
    program.reaching(others).iter().map(|runs_one| !runs_one).collect()
}

impl Kept {
    /// Runs the earlier tests against the source as it is now, unless what they cover is `known`.
    pub fn carry(
        self,
        occasion: Occasion,
        native: &Native,
        known: Option<Vec<Coverage>>,
    ) -> Result<Carried> {
        let Occasion { request, subject, .. } = occasion;
        let (program, unchanged) = (&subject.program, self.unchanged(&subject.program));
        let is_same_target = self.target == program.target.triple;
        let mut draft = self.draft(occasion);
        let replay = match known {
            Some(known) => {
                draft.cases.iter_mut().zip(known).for_each(|(case, it)| case.coverage = it);
                Replay::Known
            }
            None if !is_same_target => Replay::Impossible(format!("it is for {}", self.target)),
            None if !self.confirmed && !unchanged.contains(&false) => Replay::Pointless,
            None if !request.confirm => Replay::Impossible("--no-confirm".into()),
            None => replay(&mut draft, native)?,
        };
        let mut unchecked = 0;
        if let Replay::Impossible(why) = &replay
            && request.confirm
            && request.earlier == Earlier::Keep
            && self.code != occasion.code()
        {
            unchecked = draft.cases.iter().filter(|case| !unchanged[case.entry]).count();
            draft.unconfirmed = (unchecked > 0).then(|| why.clone());
        }
        if request.earlier == Earlier::AcceptChanges {
            for case in draft.cases.extract_if(.., |case| case.failure.is_some()) {
                draft.warnings.push(format!("{} changed, and was replaced", case.block.name));
            }
        }
        let (have_passed, is_measured) = match replay {
            Replay::Known => (self.confirmed, true),
            // A native run does not show which def-use pairs or paths a test covers.
            Replay::Ran { has_probes } => (true, has_probes && program.derived_cases == 0),
            Replay::Pointless | Replay::Impossible(_) => (false, false),
        };
        let findings = self.findings(subject, &unchanged);
        let mut carried = Carried { draft, findings, settled: Vec::new(), have_passed, unchecked };
        if carried.is_held() {
            return Ok(carried);
        }

        // Nor does it give a test's XML.
        let can_count = is_measured && !peers::is_test_comp(program);
        let is_same_goal = self.goal == occasion.goal();
        let Carried { draft, findings, .. } = &mut carried;
        let all = draft.cases.len();
        draft.cases.retain_mut(|case| match subject.is_passed_over(case.entry) {
            true => {
                case.coverage.clear();
                have_passed || (is_same_target && unchanged[case.entry])
            }
            false => subject.is_entry(case.entry) && can_count && !case.is_outdated,
        });
        if matches!(replay, Replay::Impossible(_)) && draft.cases.len() < all {
            let tests = count(all - draft.cases.len(), "earlier test");
            draft.warnings.push(format!("{tests} could not be run, and were replaced"));
        }
        let steps = draft.cases.iter().filter(|case| case.block.stateful).count();
        if steps < self.tests.iter().filter(|test| test.block.stateful).count() {
            draft.drop_scenario(subject);
        }
        findings.retain(|found| {
            let stays = |entry| can_count || subject.is_passed_over(entry);
            is_same_goal && is_same_target && subject.find(&found.entry).is_some_and(stays)
        });
        if can_count && is_same_goal {
            carried.settled = self.review(occasion, &unchanged, &mut carried.draft);
        }
        Ok(carried)
    }

    /// The tests whose functions are still there, with no coverage yet.
    fn draft(&self, occasion: Occasion) -> Draft {
        let (mut draft, is_other_goal) = (Draft::default(), self.goal != occasion.goal());
        for Test { function, block, doubt, is_outdated } in &self.tests {
            match occasion.subject.find(function) {
                Some(entry) => draft.cases.push(Case {
                    kept: true,
                    doubt: doubt.clone(),
                    is_outdated: *is_outdated || is_other_goal,
                    ..Case::new(entry, block.clone(), Coverage::new())
                }),
                None => draft.warnings.push(format!("{} was removed with {function}", block.name)),
            }
        }
        draft
    }

    /// Clears the comments that an edit may have outdated, and returns what needs no new search.
    fn review(
        &self,
        occasion: Occasion,
        unchanged: &Table<FunctionId, bool>,
        draft: &mut Draft,
    ) -> Vec<FunctionId> {
        let subject = occasion.subject;
        // A function must be searched again if it has changed or may have lost a test.
        let names: BTreeSet<&str> =
            draft.cases.iter().map(|case| case.block.name.as_str()).collect();
        let lost = self.tests.iter().filter(|test| !names.contains(test.block.name.as_str()));
        let lost: Vec<Option<FunctionId>> = lost.map(|test| subject.find(&test.function)).collect();
        let changed = subject.program.subjects().filter(|&id| !unchanged[id]);
        let roots: Vec<_> = changed.chain(lost.iter().flatten().copied()).collect();
        let affected = subject.program.reachable(&roots);
        for case in &mut draft.cases {
            if affected[case.entry] && subject.is_entry(case.entry) {
                case.block.comment.clear();
            }
        }
        let may_settle = self.effort == occasion.effort()
            // The user's own tests may cover less than they did.
            && occasion.job.existing.is_none()
            && subject.entries.is_empty()
            && lost.iter().all(Option::is_some);
        if may_settle { self.settle(subject, &affected, draft) } else { Vec::new() }
    }

    /// Marks the functions that neither have changed nor may call one that has.
    fn unchanged(&self, program: &Program) -> Table<FunctionId, bool> {
        let same = |function: &ir::Function| {
            let stored =
                self.functions.get(&function.name).map(|stored| stored.fingerprint.clone());
            stored == function.code().map(|_| fingerprint(function))
        };
        let changed: Vec<_> =
            program.functions.ids().filter(|&id| !same(&program.functions[id])).collect();
        clear_of(program, &changed)
    }

    /// The functions that need no new search. The reasons for their gaps go into `draft`.
    fn settle(
        &self,
        subject: &Subject,
        affected: &Table<FunctionId, bool>,
        draft: &mut Draft,
    ) -> Vec<FunctionId> {
        let program = &subject.program;
        let gaps =
            |id| self.functions.get(subject.name(id))?.gaps.as_ref().filter(|_| !affected[id]);
        let counted = program.subjects().filter(|&id| subject.scope.counted[id]);
        let due: Vec<_> = counted.clone().filter(|&id| gaps(id).is_none()).collect();
        // A proof may rest on who calls a function, so the callers of what is due stay entries.
        let (clear, events) = (clear_of(program, &due), events(program));
        let settled: Vec<_> = counted.filter(|&id| clear[id]).collect();
        for &id in &settled {
            let miss = |(&at, why): (&usize, &String)| {
                let why = format!("{}{EARLIER}", why.trim_end_matches(EARLIER));
                Some((events.get(&id)?.get(at)?.clone(), why))
            };
            draft.misses.extend(gaps(id).into_iter().flatten().filter_map(miss));
        }
        settled
    }

    fn findings(&self, subject: &Subject, unchanged: &Table<FunctionId, bool>) -> Vec<Found> {
        let holds = |found: &&Found| subject.find(&found.entry).is_some_and(|id| unchanged[id]);
        self.findings.iter().filter(holds).cloned().collect()
    }
}

/// Gives each case its coverage or its failure, and removes those that no longer build.
fn replay(draft: &mut Draft, native: &Native) -> Result<Replay> {
    if draft.cases.is_empty() {
        return Ok(Replay::Ran { has_probes: true });
    }
    let trial = native.run(&draft.blocks())?;
    if let Some(why) = trial.unconfirmed {
        return Ok(Replay::Impossible(why));
    }
    let has_probes = trial.coverage.is_some();
    let mut coverage = trial.coverage.unwrap_or_default().into_iter();
    for (case, verdict) in mem::take(&mut draft.cases).into_iter().zip(trial.verdicts) {
        let coverage = coverage.next().unwrap_or_default();
        let failure = match verdict {
            Verdict::Passed => None,
            Verdict::Failed(failures) => failures.into_iter().next().map(|f| f.message),
            Verdict::Broke(cause) => Some(cause),
            Verdict::DoesNotCompile(cause) => {
                let name = &case.block.name;
                draft
                    .warnings
                    .push(format!("{name} no longer compiles, and was replaced: {cause}"));
                continue;
            }
        };
        draft.cases.push(Case { coverage, failure, ..case });
    }
    Ok(Replay::Ran { has_probes })
}
