//! Running a revision's tests, each in a process of its own, and tracing them.

pub mod symbols;
pub mod trace;

use std::collections::HashMap;
use std::ffi::CStr;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use symbols::{Modules, Symbol};
use trace::{Raw, Table, Trace};

use crate::Outcome;
use crate::build::Build;
use crate::copy::Revision;

/// A test that varies shows it only when it is repeated, which is done while it is cheap.
const RUNS: usize = 6;
const RUNS_OF_A_FAILURE: usize = 3;
const TIME_FOR_REPEATS: Duration = Duration::from_secs(2);

/// A test has hung when it takes this much longer than it did in the old revision.
const SLOWDOWN: u32 = 30;
const GRACE: Duration = Duration::from_secs(5);

#[derive(Default, Serialize, Deserialize)]
pub struct Suite {
    pub symbols: Vec<Symbol>,
    pub instances: Vec<Instance>,
}

/// One test, with one parameter or type.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Instance {
    /// Relative to the revision's home.
    pub program: PathBuf,
    /// As GoogleTest names it.
    pub name: String,
    /// As the source names it.
    pub test: String,
    pub outcome: Outcome,
    /// Why it did not pass.
    pub message: String,
    pub time: Duration,
    /// It took other paths in other runs.
    pub varies: bool,
    pub trace: Trace,
}

pub struct Runner<'a> {
    pub revision: &'a Revision,
    pub timeout: Duration,
    /// The old revision's results, when this is the new one.
    pub baseline: Option<&'a Suite>,
}

impl Runner<'_> {
    pub fn run(&self, build: &Build) -> Result<Suite> {
        let modules = Mutex::new(Modules::default());
        let earlier = self.baseline.iter().flat_map(|suite| &suite.instances);
        let earlier =
            earlier.map(|old| ((old.program.as_path(), old.name.as_str()), old)).collect();
        // The tests of one program may share files, so only programs run side by side.
        let ran =
            build.programs.par_iter().map(|link| self.program(&link.output, &earlier, &modules));
        let ran: Vec<_> = ran.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let addresses = ran.iter().flat_map(|(_, raw)| raw.addresses()).collect();
        let modules = modules.into_inner().expect("no holder panics");
        let places = modules.resolve(addresses, self.revision)?;
        let mut table = Table::default();
        let resolve = |(instance, raw): (Instance, Raw)| Instance {
            trace: raw.resolve(&places, &mut table),
            ..instance
        };
        let instances = ran.into_iter().map(resolve).collect();
        Ok(Suite { symbols: table.symbols, instances })
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().starts_with("GTEST_") {
                command.env_remove(name);
            }
        }
        // As CTest does; with no build system, data files are beside the sources.
        let is_cmake = self.revision.home.join("build/CMakeCache.txt").exists();
        let folder = program.parent().filter(|_| is_cmake).unwrap_or(&self.revision.project);
        command.current_dir(folder).arg("--gtest_color=no");
        command
    }

    fn program(
        &self,
        program: &Path,
        earlier: &HashMap<(&Path, &str), &Instance>,
        modules: &Mutex<Modules>,
    ) -> Result<Vec<(Instance, Raw)>> {
        let mut list = self.command(program);
        list.arg("--gtest_list_tests");
        let listed = confine::run_trusted(list, self.timeout.max(GRACE))?;
        let name = program.strip_prefix(&self.revision.home).unwrap_or(program);
        ensure!(
            listed.success(),
            "in {}, {} cannot list its tests: {}\n{}",
            self.revision.name,
            name.display(),
            ending(&listed).1,
            String::from_utf8_lossy(&listed.stderr)
        );
        let tests = parse_list(&String::from_utf8_lossy(&listed.stdout));
        let share = TIME_FOR_REPEATS / tests.len().max(1) as u32;
        let run = |(instance, test): (String, String)| {
            let limit = match earlier.get(&(name, instance.as_str())) {
                Some(old) if old.outcome == Outcome::Hung => GRACE,
                Some(old) if old.outcome == Outcome::Passed => GRACE + old.time * SLOWDOWN,
                _ => self.timeout,
            };
            let instance =
                Instance { program: name.into(), name: instance, test, ..Instance::default() };
            self.repeat(program, instance, limit.min(self.timeout), share, modules)
        };
        tests.into_iter().map(run).collect()
    }

    fn repeat(
        &self,
        program: &Path,
        mut instance: Instance,
        limit: Duration,
        share: Duration,
        modules: &Mutex<Modules>,
    ) -> Result<(Instance, Raw)> {
        let (start, mut whole) = (Instant::now(), Raw::default());
        let most = if self.baseline.is_some() { RUNS } else { RUNS_OF_A_FAILURE };
        for run in 0..most {
            let scratch = tempfile::tempdir_in(&self.revision.home)?;
            let file = scratch.path().join("casewright-trace");
            let mut command = self.command(program);
            command.arg(format!("--gtest_filter={}", instance.name));
            command.env("CASEWRIGHT_TRACE", &file).env("TEST_TMPDIR", scratch.path().join(""));
            let (outcome, message) = ending(&confine::run_trusted(command, limit)?);
            let text = String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).into_owned();
            let raw = Raw::parse(&text, &mut modules.lock().expect("no holder panics"));
            let message = self.revision.localise(&message);
            if run == 0 {
                (instance.outcome, instance.message, whole) = (outcome, message, raw);
                instance.time = start.elapsed();
            } else if (outcome == Outcome::Passed) != (instance.outcome == Outcome::Passed) {
                instance.outcome = Outcome::Flaky;
                instance.message.push_str(&message);
            } else {
                instance.varies |= whole.merge(raw);
            }
            let is_settled = match instance.outcome {
                Outcome::Failed | Outcome::Crashed => {
                    run + 1 >= RUNS_OF_A_FAILURE && start.elapsed() > share
                }
                Outcome::Passed => start.elapsed() + instance.time > share,
                _ => true,
            };
            if is_settled {
                break;
            }
        }
        Ok((instance, whole))
    }
}

fn ending(output: &confine::Output) -> (Outcome, String) {
    let said = String::from_utf8_lossy(&output.stdout);
    let Some(status) = output.status else {
        return (Outcome::Hung, "it was stopped at the time limit".into());
    };
    if let Some(signal) = status.signal() {
        return (Outcome::Crashed, signal_name(signal));
    }
    if status.success() {
        let skipped = said.contains("[  SKIPPED ]");
        return (if skipped { Outcome::Skipped } else { Outcome::Passed }, String::new());
    }
    let failure = said.lines().skip_while(|line| !line.ends_with(": Failure"));
    let failure: Vec<_> =
        failure.take_while(|line| !line.starts_with('[')).take(6).map(str::trim).collect();
    match said.contains("[  FAILED  ]") {
        true => (Outcome::Failed, failure.join(" ").trim().to_owned()),
        false => (Outcome::Crashed, status.to_string()),
    }
}

pub fn signal_name(signal: i32) -> String {
    // SAFETY: the result is a terminated string, and is copied before this thread asks again.
    unsafe { CStr::from_ptr(libc::strsignal(signal)) }.to_string_lossy().to_lowercase()
}

/// Each enabled instance in GoogleTest's list, with the name of its test in the source.
fn parse_list(text: &str) -> Vec<(String, String)> {
    let (mut tests, mut suite) = (Vec::new(), None);
    for line in text.lines() {
        let (name, remark) = line.split_once("  # ").unwrap_or((line, ""));
        if let Some((test, (whole, own))) = name.strip_prefix("  ").zip(suite) {
            let instance = format!("{whole}.{test}");
            if !instance.split(['.', '/']).any(|part| part.starts_with("DISABLED_")) {
                tests.push((instance, format!("{own}.{}", test.split('/').next().unwrap_or(test))));
            }
        } else {
            // `Prefix/Suite`, and after a typed suite also `/Type`.
            let whole = name.strip_suffix('.').filter(|name| !name.contains(' '));
            let from_end = usize::from(remark.starts_with("TypeParam"));
            suite = whole.map(|whole| (whole, whole.rsplit('/').nth(from_end).unwrap_or(whole)));
        }
    }
    tests
}
