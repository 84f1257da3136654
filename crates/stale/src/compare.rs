//! The stages in order: copy, build, trace, read, search, conclude.

use std::fs;

use anyhow::{Result, ensure};

use crate::build::tools::Tools;
use crate::build::{Build, build};
use crate::cache::Cache;
use crate::code::read::Reader;
use crate::conclude::Conclusion;
use crate::copy::{self, Revision};
use crate::reading::{code_files, read, read_changes};
use crate::run::{Runner, Suite};
use crate::study::Study;
use crate::witness::suspects::{files_for_drivers, searches, suspect_cases};
use crate::witness::{Results, Search};
use crate::{Mode, Outcome, Report, Request, Side, Sides, unrun};

/// Compares the revisions. `progress` is told of each stage, and of the fraction that is done.
pub fn compare(request: &Request, progress: &(dyn Fn(&str, f64) + Sync)) -> Result<Report> {
    progress("copying", 0.0);
    let cache = Cache::open(request.cache.as_deref())?;
    let tools = Tools::find(&cache)?;
    let copies = copy::make(request, &cache, &tools.folder)?;
    let revisions = &copies.revisions;
    if request.mode == Mode::Read {
        progress("reading", 0.1);
        return without_running(revisions);
    }

    progress("building", 0.05);
    tools.prepare()?;
    let builds = Sides::in_parallel(|side| build(&revisions[side], request, &tools)).both()?;
    ensure!(
        !builds.after.programs.is_empty(),
        "{} has no GoogleTest tests that get built; if they need more, see --cmake-arg and --build",
        revisions.after.name
    );
    progress("tracing the tests", 0.55);
    let suites = trace(request, revisions, &builds)?;
    let suites = Sides::of(|side| &suites[side]);

    progress("reading the changes", 0.7);
    let mut readers =
        Sides::of(|side| Reader::new(&revisions[side], &builds[side].invocations, tools.flags()));
    read_changes(&mut readers, &copies, suites)?;
    let needed = files_for_drivers(&Study::new(Sides::of(|side| &readers[side].code), suites));
    read(&mut readers, &needed, false)?;
    let study = Study::new(Sides::of(|side| &readers[side].code), suites);

    progress("searching for witnesses", 0.85);
    let cases = suspect_cases(&study);
    let mut results =
        Results::watching(cases.iter().flat_map(|(_, suspects)| suspects.iter().copied()));
    let search = Search { study: &study, revisions, builds: &builds, tools: &tools };
    for group in searches(&study, &cases) {
        let (cases, suspects): (Vec<_>, Vec<_>) =
            group.iter().map(|(case, own)| (case, own)).unzip();
        search.run(&cases, &suspects, &mut results)?;
    }
    Ok(Conclusion { study: &study, revisions, results: Some(&results) }.report())
}

fn without_running(revisions: &Sides<Revision>) -> Result<Report> {
    let invocations = Sides::of(|side| unrun::invocations(&revisions[side]));
    let mut readers =
        Sides::of(|side| Reader::new(&revisions[side], &invocations[side], Vec::new()));
    read(&mut readers, &code_files(revisions), false)?;
    let suites = Sides::of(|side| unrun::suite(&readers[side].code));
    ensure!(!suites.after.instances.is_empty(), "{} has no GoogleTest tests", revisions.after.name);
    let study = Study::new(Sides::of(|side| &readers[side].code), Sides::of(|side| &suites[side]));
    Ok(Conclusion { study: &study, revisions, results: None }.report())
}

/// Runs the tests, but those of the old revision only if their traces are not kept.
fn trace(
    request: &Request,
    revisions: &Sides<Revision>,
    builds: &Sides<Build>,
) -> Result<Sides<Suite>> {
    let run = |side, baseline: Option<&Suite>| {
        let revision: &Revision = &revisions[side];
        let suite = Runner { revision, timeout: request.timeout, baseline }.run(&builds[side])?;
        fs::write(revision.current(), serde_json::to_vec(&suite)?)?;
        anyhow::Ok(suite)
    };
    let kept = fs::read(revisions.before.current())
        .ok()
        .and_then(|json| serde_json::from_slice::<Suite>(&json).ok());
    // A failure may have been the machine's fault, or the time limit's.
    let is_lasting = |suite: &Suite| {
        suite.instances.iter().all(|own| !matches!(own.outcome, Outcome::Hung | Outcome::Flaky))
    };
    let before = match kept.filter(is_lasting) {
        Some(suite) => suite,
        None => run(Side::Before, None)?,
    };
    let after = run(Side::After, Some(&before))?;
    Ok(Sides { before, after })
}
