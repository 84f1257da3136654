//! `casewright db run`

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use db::run::{App, Permissions, Runner, Verdict};
use query::Workshop;
use query::solve::solve;
use query::spec::Spec;
use report::export::junit;
use sql::{Address, Engine};

use super::solve::Criterion;
use super::{Exit, output};
use crate::terminal;

/// The solver's bound on each table, as in `db solve`.
const MOST_ROWS: usize = 8;

/// Load each case's rows, send its inputs to the application, and check what follows.
#[derive(Args)]
pub struct Arguments {
    #[arg(value_name = "SPEC.toml")]
    spec: PathBuf,
    /// The application's database: postgres://..., mysql://... or sqlite:FILE
    #[arg(long, value_name = "URL")]
    database: String,
    /// Where the application listens
    #[arg(long, value_name = "URL")]
    app: String,
    #[arg(long, value_enum, default_value = "mcdc")]
    criterion: Criterion,
    /// Where junit.xml goes
    #[arg(long, value_name = "DIR", default_value = "casewright-out")]
    out: PathBuf,
    /// Run although the database holds data, which is left as it is
    #[arg(long)]
    allow_data: bool,
    /// After each case, also remove the rows that appeared during it, whoever inserted them
    #[arg(long)]
    remove_new_rows: bool,
    /// How long to wait for each reply
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = humantime::parse_duration)]
    timeout: Duration,
    /// Another seed gives other values
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let &Arguments { allow_data, remove_new_rows, timeout, seed, .. } = arguments;
    let spec = Spec::read(&arguments.spec)?;
    let runnable = spec
        .scenarios
        .iter()
        .any(|s| s.when.is_some() && (s.then.is_some() || s.otherwise.is_some()));
    ensure!(runnable, "{}: no scenario has both `when` and `then`", spec.file);
    let (database, app) =
        (Address::parse(&arguments.database)?, App::new(&arguments.app, timeout)?);
    let report = arguments.out.join("junit.xml");
    output::check(&report, output::SIGNATURE)?;
    let mut runner =
        Runner::open(&spec, &database, app, Permissions { allow_data, remove_new_rows })?;
    let interrupted = terminal::interruption()?;
    let solutions = {
        let mut solver = smt::Solver::new(interrupted)?;
        // Rows in the database would mislead the check; each case is checked there when it runs.
        let mut engine = Engine::open(&spec.schema, (!allow_data).then_some(&database))?;
        let mut workshop = Workshop::new(&mut solver, engine.as_mut(), MOST_ROWS, seed);
        solve(&spec, arguments.criterion.into(), &mut workshop)?
    };

    let mut suites = Vec::new();
    for (scenario, solution) in spec.scenarios.iter().zip(&solutions) {
        let mut cases = Vec::new();
        let mut record = |name: String, verdict| {
            let outcome = outcome(verdict);
            let shown =
                outcome.as_ref().map_or("passed".into(), |(kind, why)| format!("{kind}: {why}"));
            let printed = terminal::print(format_args!("{} {name} {shown}\n", scenario.name));
            cases.push((name, outcome));
            printed
        };
        match &solution.cases {
            Err(failure) => record("001".into(), Verdict::Error(failure.to_string()))?,
            Ok(solved) => {
                let wanted = solved.iter().take_while(|_| !interrupted.load(Ordering::Relaxed));
                for (index, case) in wanted.enumerate() {
                    record(format!("{:03}", index + 1), runner.run(scenario, case)?)?;
                }
            }
        }
        suites.push((scenario.name.clone(), cases));
    }
    terminal::print(runner.leftovers().map(|note| note + "\n").unwrap_or_default())?;
    if interrupted.load(Ordering::Relaxed) {
        return Ok(Exit::Interrupted);
    }
    let all = || suites.iter().flat_map(|suite| &suite.1).map(|case| case.1.as_ref().map(|o| o.0));
    let count = |kind| all().filter(|own| *own == kind).count();
    let failed = count(Some(junit::FAILURE)) + count(Some(junit::ERROR));
    let (passed, skipped) = (count(None), count(Some(junit::SKIPPED)));
    output::write(&report, &junit::of_suites(suites))?;
    terminal::print(format_args!("{passed} passed, {failed} failed, {skipped} skipped\n"))?;
    Ok(if failed == 0 { Exit::Done } else { Exit::CheckFailed })
}

fn outcome(verdict: Verdict) -> Option<(&'static str, String)> {
    match verdict {
        Verdict::Passed => None,
        Verdict::Failed(why) => Some((junit::FAILURE, why)),
        Verdict::Error(why) => Some((junit::ERROR, why)),
        Verdict::Skipped(why) => Some((junit::SKIPPED, why)),
    }
}
