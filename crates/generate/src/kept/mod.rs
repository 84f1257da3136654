//! What a run leaves for the next one, so that an edit changes little of a committed suite.

mod carry;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use carry::Carried;
use ir::{Event, FunctionId, Program};
use report::Status;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use suite::Block;

use crate::cache::Hashes;
use crate::draft::{Case, Draft};
use crate::findings::Found;
use crate::output::{Batch, sha256};
use crate::plan::Job;
use crate::subject::Subject;
use crate::{Goal, Request, assess, state, tools};

const FORMAT: u32 = 1;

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
    /// A hash of the project's files and macros that were compiled.
    #[serde(default)]
    code: String,
    /// How long and how widely the search could go; empty if it was interrupted.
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
    /// function has proofs, which are never carried over, or was not searched to the end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    gaps: Option<BTreeMap<usize, String>>,
}

#[derive(Serialize, Deserialize)]
struct Test {
    function: String,
    block: Block,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    doubt: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_outdated: bool,
}

/// One source in this run.
#[derive(Clone, Copy)]
pub struct Occasion<'a> {
    pub request: &'a Request,
    pub job: &'a Job,
    pub subject: &'a Subject,
    pub inputs: &'a Hashes,
}

impl Occasion<'_> {
    /// A test stays good whichever other functions are entries, and whatever the user's own cover.
    fn goal(self) -> String {
        let goal = Goal { functions: Vec::new(), ..self.request.goal.clone() };
        sha256(format!("{:?}", (goal, &self.job.unit.contracts)))
    }

    fn effort(self) -> String {
        let Request { time, total_time, goal, .. } = self.request;
        let limits = [
            (!goal.functions.is_empty(), " some functions"),
            (self.job.existing.is_some(), " cover"),
            (tools::missing_solver().is_some(), " no solver"),
        ];
        let limits: String = limits.iter().filter(|(holds, _)| *holds).map(|(_, it)| *it).collect();
        format!("{time:?} {total_time:?} {}{limits}", env!("CARGO_PKG_VERSION"))
    }

    /// It is the same for every target and machine, which a fingerprint is not.
    fn code(self) -> String {
        let own = self.inputs.iter().filter(|(path, _)| {
            *path == self.job.unit.source || !path.starts_with(crate::paths::SYSTEM)
        });
        let flags = self.job.unit.portable_flags();
        let macros = flags.iter().filter(|flag| flag.starts_with("-D") || flag.starts_with("-U"));
        let files: BTreeSet<&String> = own.map(|(_, hash)| hash).collect();
        sha256(format!("{:?}", (files, macros.collect::<Vec<_>>())))
    }
}

/// Where the state of a suite is, and where it waits while the suite is being replaced.
fn paths(out: &Path, suite: &Path) -> [PathBuf; 2] {
    let early = state::cache_folder(out).join(suite.with_extension("next.json"));
    [state::tests_folder(out).join(suite.with_extension("json")), early]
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
        occasion: Occasion,
        draft: &Draft,
        report: &report::File,
        findings: Vec<Found>,
        interrupted: bool,
    ) -> Self {
        let subject = occasion.subject;
        let program = &subject.program;
        let events = events(program);
        let covered: BTreeSet<&Event> =
            draft.cases.iter().flat_map(|case| &case.coverage).collect();
        let is_due = |it: &&report::Obligation| {
            !it.proofs.is_empty() || (draft.is_unfinished && it.status == Status::Open)
        };
        let due = report.obligations.iter().filter(is_due).map(|it| it.function.as_str());
        let due: BTreeSet<&str> =
            due.chain(draft.doubts.keys().map(|&id| subject.name(id))).collect();
        let gaps = |id| {
            let own = events.get(&id).into_iter().flatten().enumerate();
            let open = own.filter(|(_, event)| !covered.contains(event));
            open.filter_map(|(at, event)| Some((at, draft.misses.get(event)?.clone()))).collect()
        };
        let functions = program.functions.entries().filter(|(_, f)| f.code().is_some());
        let functions = functions.map(|(id, function)| {
            let settled = subject.scope.counted[id] && !due.contains(function.name.as_str());
            let stored =
                Function { fingerprint: fingerprint(function), gaps: settled.then(|| gaps(id)) };
            (function.name.clone(), stored)
        });
        let test = |case: &Case| Test {
            function: subject.name(case.entry).into(),
            block: case.block.clone(),
            doubt: case.doubt.clone(),
            is_outdated: case.is_outdated,
        };
        Self {
            format: FORMAT,
            target: report.target.clone(),
            goal: occasion.goal(),
            code: occasion.code(),
            effort: if interrupted { String::new() } else { occasion.effort() },
            confirmed: report.confirmed,
            outputs: report.outputs.clone(),
            functions: functions.collect(),
            findings,
            tests: draft.cases.iter().map(test).collect(),
            ..Self::default()
        }
    }
}
