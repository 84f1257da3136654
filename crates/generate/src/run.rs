//! Runs every job on one pool of threads, and gathers the report.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Result, anyhow};
use rayon::{ThreadPool, ThreadPoolBuilder};
use report::export::{ALWAYS, JSON};
use report::{Failure, Report};

use crate::budget::Budget;
use crate::file::{Finished, Task};
use crate::output::{self, Batch};
use crate::plan::{self, Job, Plan};
use crate::{
    CRITERIA, FRAMEWORKS, Request, STRATEGIES, justify, name_of, paths, peers, roll, shard, tools,
};

/// Lowering and term building recurse as deep as the user's expressions nest.
const STACK_BYTES: usize = 256 << 20;

/// How a caller follows and stops a run.
#[derive(Clone, Copy)]
pub struct Observer<'a> {
    /// Once set, the run finishes with what it has.
    pub interrupted: &'a AtomicBool,
    /// Told a source, what is being done to it, and how far along the run is, from 0 to 1.
    pub progress: &'a (dyn Fn(&str, &str, f64) + Sync),
}

pub(crate) fn pool(threads: Option<usize>) -> Result<ThreadPool> {
    Ok(ThreadPoolBuilder::new()
        .num_threads(threads.unwrap_or(0))
        .stack_size(STACK_BYTES)
        .build()?)
}

/// Writes a suite for each source, and the report. A source that fails is listed in that.
pub fn run(request: &Request, observer: Observer) -> Result<Report> {
    let plan = plan::plan(&request.sources, &request.goal)?;
    check_exports(request)?;
    complete(request, plan, Before::default(), observer)
}

pub(crate) fn check_exports(request: &Request) -> Result<()> {
    request.exports.iter().chain(&ALWAYS).try_for_each(|e| output::check_export(&request.out, e))
}

/// What came of a run before its jobs begin.
#[derive(Default)]
pub(crate) struct Before {
    /// Of the sources that got no job.
    pub failures: Vec<Failure>,
    pub test_run: Option<report::TestRun>,
    /// How much of `--total-time` is gone.
    pub spent: Duration,
}

/// The rest of a run, once it has its jobs.
pub(crate) fn complete(
    request: &Request,
    Plan { mut jobs, mut warnings, mut roll, config }: Plan,
    Before { mut failures, test_run, spent }: Before,
    observer: Observer,
) -> Result<Report> {
    warnings.extend(tools::missing_solver().map(String::from));
    let is_alone = jobs.len() + failures.len() == 1;
    let shard = shard::select(request, &mut jobs);
    jobs.iter_mut().try_for_each(|job| peers::supply_headers(job, &request.out))?;
    output::sweep(&request.out);
    let (results, tools) = thread::scope(|scope| {
        let tools = scope.spawn(|| if request.confirm { tools::versions() } else { Vec::new() });
        (
            run_all(request, &jobs, is_alone, spent, observer),
            tools.join().expect("it does not panic"),
        )
    });

    let (mut files, mut inputs) = (Vec::new(), BTreeMap::from_iter(config));
    for (job, result) in results? {
        match result {
            Ok(finished) => {
                roll.defined.extend(finished.defined);
                roll.contracted.extend(finished.contracted);
                inputs.extend(finished.inputs.into_iter().filter(|it| it.0 != job.unit.source));
                files.extend(finished.report.map(|mut file| {
                    justify::apply(&mut file, &job.justifications, &request.goal);
                    file
                }));
            }
            Err(error) => {
                failures.push(Failure { source: job.name.clone(), cause: format!("{error:#}") })
            }
        }
    }
    let goal = &request.goal;
    let typed = |time| humantime::format_duration(time).to_string();
    let run = report::Run {
        criterion: name_of(CRITERIA, &goal.criterion),
        nested: goal.nested,
        unique_cause: goal.unique_cause,
        strategies: goal.strategies.iter().map(|strategy| name_of(STRATEGIES, strategy)).collect(),
        seed: goal.seed,
        framework: name_of(FRAMEWORKS, &request.framework),
        functions: goal.functions.clone(),
        loop_bound: Some(goal.loop_bound),
        time: Some(typed(request.time)),
        total_time: request.total_time.map(typed),
        tools,
        shard: shard.map(|shard| report::Shard { roll: Some(roll.clone()), ..shard }),
        test_run,
        interrupted: observer.interrupted.load(Relaxed),
    };
    let inputs = listed(inputs, &request.out)?;
    let mut report = Report { warnings, inputs, ..Report::new(run, files, failures) };
    let named = if request.shard.is_none() { roll::call(&roll, &mut report) } else { Ok(()) };
    // Where all failed, an earlier report must not pass for this one. A slip makes no new folder.
    let is_expected = request.out.exists() || !request.exports.is_empty();
    let has_news = !report.files.is_empty() || (is_expected && !report.failures.is_empty());
    let is_partial = report.run.interrupted && !report.failures.is_empty();
    if is_partial && request.out.join(JSON.file).exists() {
        report.warnings.push("the earlier report is left as it was".into());
    } else if has_news || request.shard.is_some() {
        let mut batch = Batch::within(&request.out);
        batch.report(&request.out, &report, &request.exports)?;
        batch.commit()?;
    }
    named.map(|()| report)
}

/// Hashes by the names that a report gives their files, without those that the run wrote itself.
fn listed(hashes: BTreeMap<PathBuf, String>, out: &Path) -> Result<BTreeMap<String, String>> {
    let (here, out) = (env::current_dir()?, std::path::absolute(out)?);
    let name = |path: &Path| match path.starts_with(paths::SYSTEM) {
        true => paths::shown(path),
        false => pathdiff::diff_paths(path, &here).unwrap_or(path.into()).display().to_string(),
    };
    let read = hashes.into_iter().filter(|(path, _)| !peers::is_supplied(path, &out));
    Ok(read.map(|(path, hash)| (name(&path), hash)).collect())
}

/// Each thread takes files from a queue, and once that is empty helps with the entries of the
/// others. Files are not tasks of the pool, or a thread that waits for an entry would start one.
fn run_all<'a>(
    request: &Request,
    jobs: &'a [Job],
    is_alone: bool,
    spent: Duration,
    observer: Observer,
) -> Result<Vec<(&'a Job, Result<Finished>)>> {
    let pool = pool(request.jobs)?;
    let all_bytes = jobs.iter().map(|job| job.bytes).sum();
    let time_left = request.total_time.map(|total| total.saturating_sub(spent));
    let budget = Budget::new(time_left, all_bytes, pool.current_num_threads());
    let (queue, bytes_done) = (Mutex::new(jobs.iter()), AtomicU64::new(0));
    let work = |job: &'a Job, allowance| {
        let own = AtomicU64::new(0);
        let progress = |stage: &str, fraction: f64| {
            let now = (fraction * job.bytes as f64) as u64;
            let gain = now.saturating_sub(own.fetch_max(now, Relaxed));
            let done = bytes_done.fetch_add(gain, Relaxed) + gain;
            (observer.progress)(&job.name, stage, done as f64 / all_bytes as f64);
        };
        let interrupted = observer.interrupted;
        let task = Task { request, job, is_alone, allowance, interrupted, progress: &progress };
        let result = catch_unwind(AssertUnwindSafe(|| task.run())).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Err(anyhow!("internal error, which is a bug in Casewright: {text}"))
        });
        progress("done", 1.0);
        (job, result)
    };
    let results = pool.broadcast(|worker| {
        let take = || {
            let mut queue = queue.lock().expect("holders do not panic");
            queue.next().map(|job| (job, budget.allow(worker.index(), job.bytes, request.confirm)))
        };
        std::iter::from_fn(take).map(|(job, allowance)| work(job, allowance)).collect::<Vec<_>>()
    });
    Ok(results.into_iter().flatten().collect())
}
