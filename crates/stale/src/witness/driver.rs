//! Building a driver against one revision, and running trials in it, confined.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use tempfile::TempDir;

use super::source::{GENERATED, Writer};
use super::trial::Trial;
use crate::Side;
use crate::build::plain::defines_tests;
use crate::build::tools::Tools;
use crate::build::{Build, attempt};
use crate::copy::Revision;
use crate::names::Name;
use crate::run::symbols::Modules;
use crate::study::Study;

/// The driver keeps its own, shorter limits.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Driver<'a> {
    pub revision: &'a Revision,
    pub build: &'a Build,
    pub tools: &'a Tools,
    /// The file of tests whose view of the project the driver shares, and their program.
    pub test_file: &'a str,
    pub program: PathBuf,
    pub folder: TempDir,
    /// For each traced function, one more than its entity if that is watched, or else 0.
    pub marks: Vec<i64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Heap {
    Plain,
    FencedAbove,
    FencedBelow,
}

#[derive(Clone, Copy)]
pub struct Conditions {
    pub heap: Heap,
    /// Each trial gets a fresh process.
    pub isolated: bool,
    /// In basic blocks, for all trials together.
    pub budget: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Returned,
    Undefined,
    /// Out of time, stack or memory.
    Exhausted,
    /// With the signal, or 0 for a call of `exit`.
    Crashed(i32),
}

/// The watched entities that a trial has entered from code that is not watched.
pub type Marks = BTreeSet<usize>;

/// What one step did.
#[derive(Clone, Debug)]
pub struct Seen {
    pub ending: Ending,
    pub marks: Marks,
    pub hash: u64,
    /// Expressions and their values; only with a fenced heap.
    pub values: Vec<(String, String)>,
}

impl Seen {
    /// The values other than those that a callback was given.
    pub fn results(&self) -> impl Iterator<Item = &(String, String)> {
        self.values.iter().filter(|(path, _)| !path.contains("callback"))
    }
}

/// What one trial did; nothing, if the budget did not reach it.
#[derive(Clone, Default)]
pub struct Ran {
    pub steps: Vec<Seen>,
    /// It took a path that none before it had.
    pub is_novel: bool,
}

impl Driver<'_> {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Fails with the generated lines that the compiler objects to, counted from 0.
    pub fn compile(
        &self,
        writer: &Writer,
        whole: bool,
        omitted: &BTreeSet<usize>,
    ) -> Result<Result<(), BTreeSet<usize>>> {
        let source = self.revision.root.join(self.test_file);
        let link = self.build.programs.iter().find(|link| link.output == self.program);
        let (Some(compilation), Some(link)) = (self.build.compilation_of(&source), link) else {
            return Ok(Err(BTreeSet::new()));
        };
        let preamble =
            writer.preamble(&self.revision.read(self.test_file), &source, self.test_file, whole);
        let header = self.tools.folder.join("driver.h");
        let text = format!(
            "{preamble}#include {:?}\n{}",
            header.to_string_lossy(),
            writer.generated(omitted)
        );
        fs::write(self.path("driver.cc"), text)?;

        let mut flags = compilation.flags();
        if let Some(at) = flags.iter().position(|flag| flag == "-include-pch").filter(|_| !whole) {
            flags.drain(at..at + 2);
        }
        let standard = flags.iter().rev().find_map(|flag| flag.strip_prefix("-std="));
        let is_older = standard.is_some_and(|standard| {
            ["98", "03", "0x", "11", "1y", "14"].iter().any(|year| standard.ends_with(year))
        });
        let mut compile = self.tools.compiler();
        compile
            .current_dir(&compilation.folder)
            .arg("-iquote")
            .arg(source.parent().unwrap_or(&source));
        compile.args(flags).args(is_older.then_some("-std=gnu++17")).args(self.tools.flags());
        compile
            .args(["-ferror-limit=0", "-c"])
            .arg(self.path("driver.cc"))
            .arg("-o")
            .arg(self.path("driver.o"));

        // Other files of tests are needed only for helpers that this one may call.
        let is_left_out = |argument: &&String| {
            let path = link.path(argument);
            let made = self
                .build
                .invocations
                .iter()
                .find(|call| call.output == path && !call.links_program());
            let origin = made.and_then(|call| call.sources().next()).unwrap_or(path);
            let is_input = !argument.starts_with('-') && crate::build::log::is_source(&origin);
            is_input && (origin == source || !whole && defines_tests(&self.revision.read(&origin)))
        };
        let mut combine = self.tools.compiler();
        combine
            .current_dir(&link.folder)
            .arg(self.path("driver.o"))
            .arg(self.tools.folder.join("driver.o"));
        combine
            .args(link.arguments.iter().filter(|argument| !is_left_out(argument)))
            .args(self.tools.flags());
        combine.args(["-Wl,--wrap=main", "-o"]).arg(self.path("driver"));

        for command in [compile, combine] {
            if let Err(said) = attempt(command)? {
                let marker = format!("{GENERATED}:");
                let line =
                    |rest: &str| rest.split(':').next()?.parse::<usize>().ok()?.checked_sub(1);
                // Notes about other candidates name lines that are not at fault.
                let blames = said
                    .lines()
                    .filter(|row| !row.contains("note:") || row.contains("requested here"));
                return Ok(Err(blames
                    .filter_map(|row| line(row.split_once(&marker)?.1))
                    .collect()));
            }
        }
        Ok(Ok(()))
    }

    /// What the driver wrote, or `None` if it did not end well, as when the project's start-up
    /// needs what confinement denies.
    fn execute(&self, plan: Option<Vec<i64>>) -> Result<Option<String>> {
        let scratch = tempfile::tempdir_in(self.folder.path())?;
        let mut command = Command::new(self.path("driver"));
        command
            .current_dir(scratch.path())
            .arg(scratch.path().join("output"))
            .env("TMPDIR", scratch.path());
        // The allocator's caches would skip the filling of fresh and freed memory.
        command.env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");
        if let Some(plan) = plan {
            let mut bytes = Vec::with_capacity(plan.len() * 8);
            plan.iter().for_each(|word| bytes.extend_from_slice(&word.to_ne_bytes()));
            fs::write(scratch.path().join("plan"), bytes)?;
            command.arg(scratch.path().join("plan"));
        }
        if !confine::run(command, &[scratch.path()], PATIENCE)?.success() {
            return Ok(None);
        }
        Ok(Some(String::from_utf8_lossy(&fs::read(scratch.path().join("output"))?).into_owned()))
    }

    /// The marks that make the driver report which of the `watched` entities a trial enters.
    pub fn marks_for(
        &self,
        study: &Study,
        side: Side,
        watched: &BTreeSet<usize>,
    ) -> Result<Vec<i64>> {
        let (mut modules, mut functions) = (Modules::default(), Vec::new());
        for line in self.execute(None)?.unwrap_or_default().lines() {
            modules.note(line);
            functions.extend(line.strip_prefix("f ").map(|word| modules.address(word)));
        }
        let places =
            modules.resolve(functions.iter().flatten().copied().collect(), self.revision)?;
        let traced: BTreeMap<_, _> = study.suites[side]
            .symbols
            .iter()
            .map(|symbol| &symbol.name)
            .zip(&study.symbols[side])
            .collect();
        let mark = |address: &Option<_>| {
            let symbol = &places.get(address.as_ref()?)?.function;
            let read = study.code(side).function_of(symbol, &Name::parse(&symbol.name));
            let entity = read
                .map(|function| study.entity_of(side, function))
                .or(traced.get(&symbol.name).map(|(entity, _)| *entity));
            Some(*watched.get(&entity?)? as i64 + 1)
        };
        Ok(functions.iter().map(|address| mark(address).unwrap_or(0)).collect())
    }

    pub fn run(&self, side: Side, trials: &[Trial], conditions: Conditions) -> Result<Vec<Ran>> {
        // Undefined behaviour in the new code is a difference only if a result shows it.
        let stops_at_undefined = side == Side::Before;
        let mut plan = vec![
            conditions.heap as i64,
            conditions.isolated.into(),
            stops_at_undefined.into(),
            conditions.budget,
        ];
        plan.push(self.marks.len() as i64);
        plan.extend(&self.marks);
        trials.iter().for_each(|trial| trial.encode(&mut plan));
        let mut results = vec![Ran::default(); trials.len()];
        // Code that writes wildly can damage a line.
        for (trial, seen) in self.execute(Some(plan))?.unwrap_or_default().lines().filter_map(parse)
        {
            if let Some(ran) = results.get_mut(trial) {
                ran.is_novel |= seen.is_none();
                ran.steps.extend(seen);
            }
        }
        Ok(results)
    }
}

/// A trial's number, with one of its steps or else with the news that it is novel.
fn parse(line: &str) -> Option<(usize, Option<Seen>)> {
    let mut words = line.splitn(5, ' ');
    let (trial, ending) = (words.next()?.parse().ok()?, words.next()?);
    let marks = words.next()?.split_terminator(',').map(|mark| mark.parse().ok());
    let marks = marks.collect::<Option<_>>()?;
    let hash = u64::from_str_radix(words.next()?, 16).ok()?;
    let ending = match ending {
        "n" => return Some((trial, None)),
        "r" => Ending::Returned,
        "u" => Ending::Undefined,
        "c" => Ending::Crashed(hash as i32),
        _ => Ending::Exhausted,
    };
    let values = words.next()?.split('\x1e').filter_map(|entry| entry.split_once('\x1f'));
    let values = values.map(|(path, value)| (path.to_owned(), value.to_owned())).collect();
    Some((trial, Some(Seen { ending, marks, hash, values })))
}
