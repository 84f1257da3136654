//! Measures the tests that a user already has, by running their own command in a probed copy of
//! their project. The rest of the run is that of `gen`, which then has less to find.

mod mirror;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use frontend::Log;
use ir::Coverage;
use rayon::prelude::*;
use report::style::count;
use report::{Failure, Report, TestRun};

use crate::output::{self, sha256};
use crate::plan::{self, Job, Plan};
use crate::run::{self, Observer};
use crate::subject::Subject;
use crate::{Request, paths};
use mirror::Mirror;

/// How much of a failed command's output is shown.
const TAIL_LINES: usize = 30;

/// The tests that a user has.
#[derive(Clone, Debug)]
pub struct Tests {
    /// A shell command that builds and runs them.
    pub command: String,
    /// The folders that it needs; empty for the project that the sources are in.
    pub roots: Vec<PathBuf>,
    /// Add no tests.
    pub measure_only: bool,
}

/// What those tests cover in one source.
#[derive(Debug)]
pub(crate) struct Existing {
    /// By the name of the test program.
    pub coverage: BTreeMap<String, Coverage>,
    /// Of the source that was measured.
    pub sha256: String,
    pub warnings: Vec<String>,
    pub measure_only: bool,
}

/// A source whose copy has its probes.
struct Probed {
    program: ir::Program,
    key: usize,
    sha256: String,
    assumed: Vec<(String, bool)>,
}

/// Reports what `tests` cover, and writes a suite for each source with the tests that are missing.
pub fn cover(request: &Request, tests: &Tests, observer: Observer) -> Result<Report> {
    let start = Instant::now();
    let time_left = || request.total_time.map(|total| total.saturating_sub(start.elapsed()));
    let mut plan = plan::plan(&request.sources, &request.goal)?;
    let jobs = std::mem::take(&mut plan.jobs);
    run::check_exports(request)?;
    jobs.iter().try_for_each(|job| job.read().map(drop))?;

    (observer.progress)("the project", "copying", 0.0);
    let scratch = tempfile::Builder::new().prefix("casewright-").tempdir()?;
    let folder = scratch.path().canonicalize()?;
    let mirror = Mirror::copy(roots(request, tests, &jobs)?, folder.join("copy"))?;
    let log = folder.join("events");
    fs::write(&log, "")?;
    let probed: Vec<Result<Probed>> = run::pool(request.jobs)?.install(|| {
        let probe = |(key, job): (usize, &Job)| {
            ensure!(
                !observer.interrupted.load(Relaxed),
                "the run was interrupted before this file"
            );
            (observer.progress)(&job.name, "probing", 0.0);
            probe(request, job, &mirror, (&log, key))
        };
        jobs.par_iter().enumerate().map(probe).collect()
    });

    let mut test_run = TestRun { command: tests.command.clone(), failure: None };
    if probed.iter().any(Result::is_ok) {
        (observer.progress)(&tests.command, "running", 0.0);
        test_run.failure = execute(&tests.command, &mirror, time_left(), observer)?;
    }
    let events = output::read(&log)?;
    let events = String::from_utf8_lossy(&events);
    let log = Log::new(&events);
    if log.damaged > 0 {
        let lines = count(log.damaged, "line");
        plan.warnings.push(format!(
            "your tests may cover more than is shown: the probes' log has {lines} cut short, \
             as on a full disk"
        ));
    }
    let (mut measured, mut failures) = (Vec::new(), Vec::new());
    for (job, probed) in jobs.into_iter().zip(probed) {
        match probed {
            Ok(probed) => measured.push(Job { existing: Some(probed.read(&log, tests)), ..job }),
            Err(error) => failures.push(Failure { source: job.name, cause: format!("{error:#}") }),
        }
    }
    let ran = measured.iter().flat_map(|job| &job.existing).any(|it| !it.coverage.is_empty());
    if !ran && !measured.is_empty() {
        match &test_run.failure {
            Some(failure) => bail!("`{}` ran no code of the sources: {failure}", tests.command),
            None => bail!(
                "`{}` ran no code of the sources; it must build the tests as well as run them",
                tests.command
            ),
        }
    }
    drop(scratch);
    let before = run::Before { failures, test_run: Some(test_run), spent: start.elapsed() };
    run::complete(request, Plan { jobs: measured, ..plan }, before, observer)
}

/// The folders to copy. The project is the Git checkout that holds the sources and the current
/// folder, or else the least folder that does.
fn roots(request: &Request, tests: &Tests, jobs: &[Job]) -> Result<Vec<PathBuf>> {
    let here = env::current_dir()?;
    let mut roots = tests.roots.clone();
    if roots.is_empty() {
        let within = here.join("file");
        let least = paths::common_folder(jobs.iter().map(|job| &job.unit.source).chain([&within]));
        let checkout = least.ancestors().find(|folder| folder.join(".git").exists());
        roots.push(checkout.unwrap_or(least).into());
    }
    roots.extend(request.sources.build.clone().filter(|build| build.is_dir()));
    roots.push(here);
    let real = |root: &PathBuf| root.canonicalize().with_context(|| root.display().to_string());
    roots.iter().map(real).collect()
}

fn probe(
    request: &Request,
    job: &Job,
    mirror: &Mirror,
    (log, key): (&Path, usize),
) -> Result<Probed> {
    let source = &job.unit.source;
    ensure!(mirror.holds(source), "it is in no folder that --root names");
    let sha256 = sha256(job.read()?);
    let program = Subject::compile(job, &request.goal)?.program;
    let probed = frontend::standalone(&job.unit, &program, log, key)?;
    // Beside the source, so that it finds the same headers.
    let header = source.with_file_name(format!(".casewright-{}", output::sha256(&job.name)));
    mirror.replace(&header, &probed.text)?;
    mirror.replace(source, format!("#include \"{}\"\n", header.display()).as_bytes())?;
    Ok(Probed { program, key, sha256, assumed: probed.assumed })
}

impl Probed {
    fn read(self, log: &Log, tests: &Tests) -> Existing {
        let logged = log.of(&self.program, self.key);
        let differing = logged.differing.iter().filter_map(|&index| self.assumed.get(index));
        let warning = |(name, defined): &(String, bool)| {
            let (there, here) = if *defined { ("without", "with") } else { ("with", "without") };
            format!(
                "the tests build it {there} {name}, but it was measured {here}; \
                 give the build's flags with -p or after --"
            )
        };
        let mut warnings: Vec<_> = differing.map(warning).collect();
        if logged.coverage.is_empty() && self.program.subjects().next().is_some() {
            warnings.push("the test command ran none of its code".into());
        }
        let Self { sha256, .. } = self;
        Existing { coverage: logged.coverage, sha256, warnings, measure_only: tests.measure_only }
    }
}

/// Runs the user's command in the copy. If it fails, says how, with the end of its output.
fn execute(
    script: &str,
    mirror: &Mirror,
    limit: Option<Duration>,
    observer: Observer,
) -> Result<Option<String>> {
    let mut command = Command::new("sh");
    command.arg("-c").arg(mirror.redirect_word(OsStr::new(&format!("exec 2>&1\n{script}"))));
    command.current_dir(mirror.path(&env::current_dir()?));
    command.envs(env::vars_os().map(|(name, value)| (name, mirror.redirect_word(&value))));
    let stop = || observer.interrupted.load(Relaxed);
    let output = confine::run_until(command, limit.unwrap_or(Duration::MAX), &stop)?;
    let ending = match output.status {
        Some(status) if status.success() => return Ok(None),
        Some(status) => format!("it ended with {status}"),
        None if stop() => "it was interrupted".into(),
        None => "--total-time ran out".into(),
    };
    let printed =
        mirror.restore(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    let lines: Vec<&str> = printed.lines().collect();
    let tail = lines[lines.len().saturating_sub(TAIL_LINES)..].iter();
    Ok(Some(tail.fold(ending, |text, line| format!("{text}\n  {line}"))))
}
