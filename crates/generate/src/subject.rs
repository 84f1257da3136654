//! A compiled source, with the functions that are its entries and those whose obligations count.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use ir::{Criterion, FunctionId, Program};
use rustc_hash::FxHashMap;

use crate::assess::Scope;
use crate::plan::Job;
use crate::{Goal, suggest};

pub struct Subject {
    pub program: Program,
    /// The program before def-use pairs or paths were woven into it, if they were.
    pub plain: Option<Program>,
    pub dependencies: Vec<PathBuf>,
    pub scope: Scope,
    /// Those that the user named; empty for all.
    pub entries: Vec<FunctionId>,
    excluded: Vec<FunctionId>,
    by_name: FxHashMap<String, FunctionId>,
}

/// Fails, with the nearest name, unless each of `wanted` is `defined`.
pub fn check_functions(wanted: &[String], defined: &[String]) -> Result<()> {
    match wanted.iter().find(|name| !defined.contains(name)) {
        Some(name) => {
            let hint = suggest::hint(name, defined.iter().map(String::as_str));
            bail!("no function `{name}` is defined{hint}")
        }
        None => Ok(()),
    }
}

/// What a user can do about the error that most first runs meet.
fn advice(error: &frontend::Error) -> Option<String> {
    let how = "give the file's flags after `--`, as in `-- -Iinclude`, or its build folder to -p";
    error.to_string().contains("file not found").then(|| how.into())
}

impl Subject {
    pub fn compile(job: &Job, goal: &Goal) -> Result<Self> {
        let frontend::Compiled { mut program, dependencies } = frontend::compile(&job.unit)
            .map_err(|error| {
                let notes = job.unit.doubts().into_iter().chain(advice(&error));
                anyhow!(notes.fold(error.to_string(), |text, note| format!("{text}\nnote: {note}")))
            })?;
        let asks_for_main = goal.functions.iter().all(|name| name == "main");
        program.whole = program.whole.filter(|_| asks_for_main);
        let name = |id: FunctionId| &program.functions[id].name;
        let entries: Vec<_> = program
            .subjects()
            .filter(|&id| goal.functions.contains(name(id)) || program.whole == Some(id))
            .collect();
        let is_excluded = |id: &FunctionId| {
            !entries.contains(id) && job.excluded.iter().any(|pattern| pattern.matches(name(*id)))
        };
        let excluded: Vec<_> = program.subjects().filter(is_excluded).collect();
        let in_scope = program.in_scope(&entries, &excluded);
        let is_subject = |function: &ir::Function| function.provenance == ir::Provenance::Subject;
        let counted = program.functions.entries().map(|(id, it)| in_scope[id] && is_subject(it));
        let mut scope = Scope {
            criterion: goal.criterion,
            unique_cause_only: goal.unique_cause,
            counted: counted.collect(),
            unlisted: Vec::new(),
        };
        let by_name = program.subjects().map(|id| (name(id).clone(), id)).collect();
        let plain =
            matches!(goal.criterion, Criterion::DefUse | Criterion::Path).then(|| program.clone());
        for id in program.functions.ids().filter(|&id| scope.counted[id]) {
            if goal.criterion == Criterion::DefUse {
                frontend::add_uses(&mut program, id);
            } else if goal.criterion == Criterion::Path
                && !frontend::add_paths(&mut program, id, goal.loop_bound)
            {
                scope.unlisted.push(id);
            }
        }
        Ok(Self { program, plain, dependencies, scope, entries, excluded, by_name })
    }

    pub fn defined(&self) -> Vec<String> {
        self.program.subjects().map(|id| self.name(id).to_owned()).collect()
    }

    pub fn name(&self, function: FunctionId) -> &str {
        &self.program.functions[function].name
    }

    pub fn find(&self, name: &str) -> Option<FunctionId> {
        self.by_name.get(name).copied()
    }

    pub fn is_entry(&self, function: FunctionId) -> bool {
        self.scope.counted[function]
            && (self.entries.is_empty() || self.entries.contains(&function))
    }

    /// Whether `function` is no entry only because the user named others.
    pub fn is_passed_over(&self, function: FunctionId) -> bool {
        !self.is_entry(function) && !self.excluded.contains(&function)
    }

    pub fn options(&self, goal: &Goal, time: Duration) -> search::Options {
        search::Options {
            criterion: goal.criterion,
            entries: self.entries.clone(),
            excluded: self.excluded.clone(),
            strategies: goal.strategies.clone(),
            unique_cause_only: goal.unique_cause,
            seed: goal.seed,
            time,
            deadline: None,
            covered: ir::Coverage::new(),
        }
    }

    /// The functions whose contracts this source takes up.
    pub fn contracted(&self, job: &Job) -> Vec<String> {
        let is_tested =
            |name: &&String| self.find(name).is_some_and(|id| !self.excluded.contains(&id));
        job.unit.contracts.iter().map(|it| &it.function).filter(is_tested).cloned().collect()
    }
}
