//! What a run leaves for the next one, so that an edit changes little of a committed suite.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use ir::{Event, FunctionId, Program, Table};
use report::style::count;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use suite::{Block, Verdict};

use crate::draft::{Case, Draft};
use crate::findings::Found;
use crate::native::Native;
use crate::output::{Batch, sha256};
use crate::plan::Job;
use crate::subject::Subject;
use crate::{Earlier, Request, assess, state};

const FORMAT: u32 = 1;

/// Marks a reason that was carried over, as the lines that it names may have moved.
const EARLIER: &str = " (from an earlier run)";

/// It is meant to be committed with the suite, so it holds no absolute path.
#[derive(Default, Serialize, Deserialize)]
pub struct Kept {
    format: u32,
    /// The source, from the suite's folder.
    pub include: String,
    target: String,
    /// A hash of the suite, without its seal.
    pub suite: String,
    /// A hash of what the tests were found for.
    goal: String,
    /// A hash of how long the search could take; empty if it was interrupted.
    effort: String,
    confirmed: bool,
    pub outputs: Vec<String>,
    functions: BTreeMap<String, Function>,
    findings: Vec<Found>,
    tests: Vec<Test>,
}

#[derive(Serialize, Deserialize)]
struct Function {
    fingerprint: String,
    /// Why each of its gaps is open, by position among its [`events`]. It is `None` if the
    /// function has proofs, which are never carried over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    gaps: Option<BTreeMap<usize, String>>,
}

#[derive(Serialize, Deserialize)]
struct Test {
    function: String,
    block: Block,
}

/// What an earlier run spares this one.
#[derive(Default)]
pub struct Carried {
    pub draft: Draft,
    pub findings: Vec<Found>,
    /// Functions that have been searched as they are now.
    pub settled: Vec<FunctionId>,
}

/// Where the state of a suite is, and where it waits while the suite is being replaced.
fn paths(out: &Path, suite: &Path) -> [PathBuf; 2] {
    let early = state::cache_folder(out).join(suite.with_extension("next.json"));
    [state::tests_folder(out).join(suite.with_extension("json")), early]
}

fn goal(request: &Request, job: &Job) -> String {
    let topping_up = if job.existing.is_some() { " cover" } else { "" };
    sha256(format!("{:?}{topping_up}", (&request.goal, &job.unit.contracts)))
}

fn effort(request: &Request) -> String {
    format!("{:?} {:?} {}", request.time, request.total_time, env!("CARGO_PKG_VERSION"))
}

fn fingerprint(function: &ir::Function) -> String {
    format!("{:016x}", function.fingerprint)
}

/// Each function's statements, branches and cases, in an order that edits elsewhere do not change.
fn events(program: &Program) -> FxHashMap<FunctionId, Vec<Event>> {
    let mut events = FxHashMap::<_, Vec<_>>::default();
    for event in assess::events(program) {
        events.entry(program.site(&event).function).or_default().push(event);
    }
    events
}

/// Marks the functions that are none of `others`, and cannot run any of them.
fn clear_of(program: &Program, others: &[FunctionId]) -> Table<FunctionId, bool> {
    program.reaching(others).iter().map(|runs_one| !runs_one).collect()
}

impl Kept {
    /// The state that belongs to the `suite` in `out`, whose text on disk is `text`.
    pub fn load(out: &Path, suite: &Path, text: &str) -> Option<Self> {
        let mut found = paths(out, suite).into_iter().filter_map(|path| state::load::<Self>(&path));
        found.find(|kept| kept.format == FORMAT && kept.suite == sha256(text))
    }

    pub fn stage(&self, batch: &mut Batch, out: &Path, suite: &Path) -> Result<()> {
        let [path, early] = paths(out, suite);
        batch.stage_around(early, path, &state::readable(self)?)
    }

    pub fn new(
        (request, job): (&Request, &Job),
        subject: &Subject,
        draft: &Draft,
        report: &report::File,
        findings: Vec<Found>,
        interrupted: bool,
    ) -> Self {
        let program = &subject.program;
        let events = events(program);
        let covered: BTreeSet<&Event> =
            draft.cases.iter().flat_map(|case| &case.coverage).collect();
        let proved = report.obligations.iter().filter(|o| !o.proofs.is_empty());
        let proved: BTreeSet<&str> =
            proved.map(|obligation| obligation.function.as_str()).collect();
        let gaps = |id| {
            let own = events.get(&id).into_iter().flatten().enumerate();
            let open = own.filter(|(_, event)| !covered.contains(event));
            open.filter_map(|(at, event)| Some((at, draft.misses.get(event)?.clone()))).collect()
        };
        let functions = program.functions.entries().filter(|(_, f)| f.code().is_some());
        let functions = functions.map(|(id, function)| {
            let settled = subject.scope.counted[id] && !proved.contains(function.name.as_str());
            let stored =
                Function { fingerprint: fingerprint(function), gaps: settled.then(|| gaps(id)) };
            (function.name.clone(), stored)
        });
        let test = |case: &Case| Test {
            function: subject.name(case.entry).into(),
            block: case.block.clone(),
        };
        Self {
            format: FORMAT,
            target: report.target.clone(),
            goal: goal(request, job),
            effort: if interrupted { String::new() } else { effort(request) },
            confirmed: report.confirmed,
            outputs: report.outputs.clone(),
            functions: functions.collect(),
            findings,
            tests: draft.cases.iter().map(test).collect(),
            ..Self::default()
        }
    }

    /// Runs the earlier tests against the source as it is now. If the draft that comes back has
    /// failing cases, their results have changed and the user has not accepted that.
    pub fn carry(
        self,
        (request, job): (&Request, &Job),
        subject: &Subject,
        native: &Native,
    ) -> Result<Carried> {
        let mut carried = Carried::default();
        let unchanged = self.unchanged(&subject.program);
        // A test that never ran and fails on the code that it came from is no sign of a change.
        let is_comparable = self.confirmed || unchanged.contains(&false);
        if !is_comparable || self.target != subject.program.target.triple {
            return Ok(carried);
        }
        let Some((mut draft, is_measured)) = self.replay(request, subject, native)? else {
            let tests = count(self.tests.len(), "earlier test");
            carried.draft.warnings.push(format!("{tests} could not be run, and were replaced"));
            return Ok(carried);
        };
        let mut changed: Vec<String> = Vec::new();
        if request.earlier == Earlier::AcceptChanges {
            let failing = draft.cases.extract_if(.., |case| case.failure.is_some());
            changed.extend(failing.map(|case| case.block.name));
            draft
                .warnings
                .extend(changed.iter().map(|name| format!("{name} changed, and was replaced")));
        }
        if draft.cases.iter().any(|case| case.failure.is_some()) {
            let findings = self.findings(subject, &unchanged);
            return Ok(Carried { draft, findings, settled: Vec::new() });
        }
        // A native run does not show which def-use pairs or paths a test covers, nor its XML.
        if self.goal != goal(request, job)
            || !is_measured
            || subject.program.derived_cases > 0
            || crate::peers::is_test_comp(&subject.program)
        {
            carried.draft.warnings = draft.warnings;
            return Ok(carried);
        }

        let steps =
            |blocks: &mut dyn Iterator<Item = &Block>| blocks.filter(|b| b.stateful).count();
        let whole = steps(&mut draft.cases.iter().map(|case| &case.block))
            == steps(&mut self.tests.iter().map(|test| &test.block));
        draft.cases.retain(|case| subject.is_entry(case.entry) && (whole || !case.block.stateful));

        // A function must be searched again if it has changed or may have lost a test.
        let names: BTreeSet<&str> =
            draft.cases.iter().map(|case| case.block.name.as_str()).collect();
        let lost = self.tests.iter().filter(|test| !names.contains(test.block.name.as_str()));
        let lost: Vec<Option<FunctionId>> = lost.map(|test| subject.find(&test.function)).collect();
        let changed = subject.program.subjects().filter(|&id| !unchanged[id]);
        let roots: Vec<_> = changed.chain(lost.iter().flatten().copied()).collect();
        let affected = subject.program.reachable(&roots);
        for case in draft.cases.iter_mut().filter(|case| affected[case.entry]) {
            case.block.comment.clear();
        }
        let may_settle = self.effort == effort(request)
            // The user's own tests may cover less than they did.
            && job.existing.is_none()
            && subject.entries.is_empty()
            && lost.iter().all(Option::is_some);
        if may_settle {
            carried.settled = self.settle(subject, &affected, &mut draft);
        }
        Ok(Carried { draft, findings: self.findings(subject, &unchanged), ..carried })
    }

    /// The tests that still build, each with its coverage or its failure, and whether probes
    /// measured that coverage. `None` if they could not be run.
    fn replay(
        &self,
        request: &Request,
        subject: &Subject,
        native: &Native,
    ) -> Result<Option<(Draft, bool)>> {
        let mut draft = Draft::default();
        let mut tests = Vec::new();
        for Test { function, block } in &self.tests {
            match subject.find(function) {
                Some(entry) => tests.push((entry, block.clone())),
                None => draft.warnings.push(format!("{} was removed with {function}", block.name)),
            }
        }
        if tests.is_empty() {
            return Ok(Some((draft, true)));
        }
        let (entries, blocks): (Vec<_>, Vec<_>) = tests.into_iter().unzip();
        let trial = request.confirm.then(|| native.run(&blocks)).transpose()?;
        let Some(trial) = trial.filter(|trial| trial.unconfirmed.is_none()) else {
            return Ok(None);
        };
        let is_measured = trial.coverage.is_some();
        let mut coverage = trial.coverage.unwrap_or_default().into_iter();
        for ((entry, block), verdict) in entries.into_iter().zip(blocks).zip(trial.verdicts) {
            let coverage = coverage.next().unwrap_or_default();
            let failure = match verdict {
                Verdict::Passed => None,
                Verdict::Failed(failures) => failures.into_iter().next().map(|f| f.message),
                Verdict::Broke(cause) => Some(cause),
                Verdict::DoesNotCompile(cause) => {
                    let name = &block.name;
                    draft
                        .warnings
                        .push(format!("{name} no longer compiles, and was replaced: {cause}"));
                    continue;
                }
            };
            draft.cases.push(Case { entry, block, coverage, xml: None, kept: true, failure });
        }
        Ok(Some((draft, is_measured)))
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
