//! The tests that need a search, and the files of tests that it starts from.

use std::collections::{BTreeMap, BTreeSet};

use crate::diff::Status;
use crate::study::{Case, Study};
use crate::{Outcome, Side, Sides, rules};

/// Each costs a compilation in both revisions. Past so many, only an edited function earns one.
const FEW_DRIVERS: usize = 4;

/// One search has trials enough for about so many edited functions.
const EDITS_IN_A_SEARCH: usize = 8;

/// A case, with the functions through which it might behave otherwise.
pub type Suspect<'a> = (Case<'a>, BTreeSet<usize>);

pub fn suspect_cases<'a>(study: &Study<'a>) -> Vec<Suspect<'a>> {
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

/// The cases of each search. All of one search are in one file of tests.
pub fn searches<'c, 'a>(study: &Study<'a>, cases: &'c [Suspect<'a>]) -> Vec<Vec<&'c Suspect<'a>>> {
    let mut searches = BTreeMap::<_, Vec<_>>::new();
    for (file, group) in driver_groups(study, cases).into_iter().enumerate() {
        let mut turns = BTreeMap::new();
        for suspect in group {
            let edits =
                suspect.1.iter().filter(|&&own| study.entities[own].status == Status::Edited);
            let turn = |&edit: &usize| {
                let next = turns.len() / EDITS_IN_A_SEARCH;
                *turns.entry(edit).or_insert(next)
            };
            searches.entry((file, edits.map(turn).max().unwrap_or(0))).or_default().push(suspect);
        }
    }
    searches.into_values().collect()
}

/// The cases by their file of tests, for files that together reach the changed functions.
fn driver_groups<'c, 'a>(study: &Study<'a>, cases: &'c [Suspect<'a>]) -> Vec<Vec<&'c Suspect<'a>>> {
    let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for suspect in cases {
        if let Some(body) = study.body_of(&suspect.0.paths.after) {
            by_file.entry(&body.location(Side::After).file).or_default().push(suspect);
        }
    }
    let (mut groups, mut chosen): (Vec<_>, Vec<_>) = (by_file.into_values().collect(), Vec::new());
    let is_small = groups.len() <= FEW_DRIVERS;
    let mut covered = BTreeSet::new();
    while !groups.is_empty() {
        if chosen.len() == FEW_DRIVERS {
            let all = cases.iter().flat_map(|(_, suspects)| suspects);
            covered
                .extend(all.filter(|&&own| matches!(study.entities[own].status, Status::Uses(_))));
        }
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
pub fn files_for_drivers(study: &Study) -> BTreeSet<String> {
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
