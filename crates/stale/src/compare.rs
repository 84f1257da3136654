//! The stages in order: copy, build, trace, read, search, conclude.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Result, ensure};

use crate::build::log::{is_header, is_source};
use crate::build::tools::Tools;
use crate::build::{Build, build};
use crate::cache::Cache;
use crate::code::read::Reader;
use crate::conclude::Conclusion;
use crate::copy::{self, Copies, Revision};
use crate::diff::Diff;
use crate::names::{Name, is_word};
use crate::run::{Runner, Suite};
use crate::study::{Case, Study};
use crate::witness::{Results, Search};
use crate::{Mode, Outcome, Report, Request, Side, Sides, rules, unrun};

/// A project of so few translation units is read whole.
const FEW_UNITS: usize = 8;

/// Each costs as much as compiling a file of tests twice.
const MOST_DRIVERS: usize = 4;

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
    for group in driver_groups(&study, &cases) {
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

fn code_files(revisions: &Sides<Revision>) -> BTreeSet<String> {
    let all = revisions
        .before
        .files
        .union(&revisions.after.files)
        .filter(|file| is_source(file) || is_header(file));
    all.map(|file| file.to_string_lossy().into_owned()).collect()
}

fn read(readers: &mut Sides<Reader>, files: &BTreeSet<String>, everywhere: bool) -> Result<()> {
    let Sides { before, after } = readers;
    let (before, after) =
        rayon::join(|| before.read(files, everywhere), || after.read(files, everywhere));
    before.and(after)
}

/// Reads the files that changed, and those whose meaning may have changed with them.
fn read_changes(readers: &mut Sides<Reader>, copies: &Copies, suites: Sides<&Suite>) -> Result<()> {
    let mut files = copies.changed.clone();
    if readers.after.unit_count() <= FEW_UNITS && !files.is_empty() {
        files.extend(code_files(&copies.revisions));
    }
    read(readers, &files, false)?;

    let mut hidden = BTreeSet::new();
    for side in Side::BOTH {
        for symbol in
            suites[side].symbols.iter().filter(|symbol| copies.changed.contains(&symbol.file))
        {
            let name = Name::parse(&symbol.name);
            let is_implicit = name.name == "operator="
                || name.scope.contains(name.name.trim_start_matches('~'))
                || name.name.starts_with("__");
            if !is_implicit
                && !name.is_local()
                && readers[side].code.function_of(symbol, &name).is_none()
            {
                hidden.insert(symbol.file.clone());
            }
        }
    }
    read(readers, &hidden, true)?;

    let mut known = BTreeSet::new();
    loop {
        let diff = Diff::new(Sides::of(|side| &readers[side].code));
        let edited = diff.pairs.iter().filter(|pair| pair.status.may_behave_otherwise());
        let vanishing = edited
            .filter_map(|pair| diff.function(pair, Side::After))
            .filter(|function| function.may_vanish);
        let names = diff
            .redefined_names()
            .map(|own| &own.name)
            .chain(vanishing.map(|function| &function.declaration.name));
        let names: BTreeSet<_> =
            names.filter(|&name| known.insert(name.clone())).cloned().collect();
        if names.is_empty() {
            return Ok(());
        }
        let mentions = |file: &String| {
            copies
                .revisions
                .after
                .read(file)
                .split(|c| !is_word(c))
                .any(|word| names.contains(word))
        };
        read(
            readers,
            &code_files(&copies.revisions).into_iter().filter(mentions).collect(),
            false,
        )?;
    }
}

/// A case, with the functions through which it might behave otherwise.
type Suspect<'a> = (Case<'a>, BTreeSet<usize>);

fn suspect_cases<'a>(study: &Study<'a>) -> Vec<Suspect<'a>> {
    let passing = study
        .instances()
        .into_iter()
        .filter_map(|(before, after)| Some(Sides { before: before?, after }));
    let passing = passing.filter(|both| {
        both.before.outcome == Outcome::Passed && both.after.outcome == Outcome::Passed
    });
    let suspect = |instances| {
        let case = study.case(instances);
        let suspects = rules::suspects(study, &case);
        (!suspects.is_empty()).then_some((case, suspects))
    };
    passing.filter_map(suspect).collect()
}

/// The cases by their file of tests, for the few files that reach the most changed functions.
fn driver_groups<'c, 'a>(study: &Study<'a>, cases: &'c [Suspect<'a>]) -> Vec<Vec<&'c Suspect<'a>>> {
    let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for suspect in cases {
        if let Some(body) = study.body_of(&suspect.0.paths.after) {
            by_file.entry(&body.location(Side::After).file).or_default().push(suspect);
        }
    }
    let (mut groups, mut chosen): (Vec<_>, Vec<_>) = (by_file.into_values().collect(), Vec::new());
    let is_small = groups.len() <= MOST_DRIVERS;
    let mut covered = BTreeSet::new();
    while chosen.len() < MOST_DRIVERS && !groups.is_empty() {
        // Of files that reach the same, the one that runs the least else is nearest to the change.
        groups.sort_by_cached_key(|group: &Vec<&Suspect>| {
            let fresh: BTreeSet<_> =
                group.iter().flat_map(|(_, suspects)| suspects.difference(&covered)).collect();
            (
                fresh.len(),
                std::cmp::Reverse(group.iter().map(|(case, _)| case.paths.after.ran.len()).min()),
            )
        });
        let best = groups.pop().expect("there is one");
        let known = covered.len();
        covered.extend(best.iter().flat_map(|(_, suspects)| suspects.iter().copied()));
        if covered.len() == known && !is_small {
            break;
        }
        chosen.push(best);
    }
    chosen
}

/// The files of the tests that get a driver, and of the functions that those tests call.
fn files_for_drivers(study: &Study) -> BTreeSet<String> {
    let cases = suspect_cases(study);
    let mut files = BTreeSet::new();
    for (case, _) in driver_groups(study, &cases).into_iter().flatten() {
        for side in Side::BOTH {
            let direct = case.paths[side].arrows.iter().filter(|arrow| {
                arrow.caller.is_none_or(|caller| study.entities[caller].is_harness)
            });
            files.extend(
                direct.map(|arrow| study.entities[arrow.callee].location(side).file.clone()),
            );
        }
    }
    files
}
