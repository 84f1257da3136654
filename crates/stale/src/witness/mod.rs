//! The search for calls on which the two revisions differ.
//!
//! One driver is generated for a file of tests and compiled against each revision. Both run the
//! same trials quickly; a trial on which they differ is then confirmed in fresh processes with a
//! fenced heap, and simplified. While none is, the trials that took new paths are varied.

mod bench;
mod callback;
mod difference;
mod driver;
mod menu;
mod planner;
mod pool;
pub mod registers;
mod render;
mod shape;
mod source;
pub mod suspects;
mod trial;
pub mod value;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bench::{Bench, Survey};
use driver::{Driver, Marks};
use menu::{Menu, View};
use planner::Planner;
use pool::Pool;
use source::Writer;

use crate::build::Build;
use crate::build::tools::Tools;
use crate::copy::Revision;
use crate::study::{Case, Study};
use crate::{Effort, Side, Sides};

/// In basic blocks, which run at some hundred million a second.
const SEARCH_BUDGET: i64 = 120_000_000;
const ROUNDS: usize = 3;
/// In one survey, sets of changed functions whose candidates all prove to be accidents.
const MOST_ACCIDENTS: usize = 16;
const ATTEMPTS_TO_COMPILE: usize = 4;

pub struct Witness {
    pub marks: Marks,
    cost: (usize, usize, u128),
    pub sentence: String,
    pub statements: Vec<String>,
}

#[derive(Default)]
pub struct Results {
    watched: BTreeSet<usize>,
    witnesses: Vec<Witness>,
    efforts: BTreeMap<Marks, Effort>,
}

impl Results {
    pub fn watching(suspects: impl IntoIterator<Item = usize>) -> Self {
        Self { watched: suspects.into_iter().collect(), ..Self::default() }
    }

    /// The simplest witness that enters changed code only through `suspects`.
    pub fn witness(&self, suspects: &BTreeSet<usize>) -> Option<&Witness> {
        self.witnesses.iter().filter(|own| own.marks.is_subset(suspects)).min_by_key(|own| own.cost)
    }

    pub fn effort(&self, suspects: &BTreeSet<usize>) -> Effort {
        let efforts = self.efforts.iter().filter(|(own, _)| !own.is_disjoint(suspects));
        efforts.fold(Effort::default(), |sum, (_, own)| Effort {
            sequences: sum.sequences + own.sequences,
            calls: sum.calls + own.calls,
            ignored: sum.ignored + own.ignored,
        })
    }
}

pub struct Search<'a> {
    pub study: &'a Study<'a>,
    pub revisions: &'a Sides<Revision>,
    pub builds: &'a Sides<Build>,
    pub tools: &'a Tools,
}

impl Search<'_> {
    /// Searches with what `cases` call, until there is a witness for each of `suspects`. The
    /// cases' tests are all in one file.
    pub fn run(
        &self,
        cases: &[&Case],
        suspects: &[&BTreeSet<usize>],
        results: &mut Results,
    ) -> Result<()> {
        let is_settled =
            |results: &Results| suspects.iter().all(|own| results.witness(own).is_some());
        let Some(view) = self.view(cases[0]).filter(|_| !is_settled(results)) else {
            return Ok(());
        };
        let menu = Menu::new(self.study, cases, &view);
        let Some((drivers, omitted)) = self.drivers(cases[0], &menu, &results.watched)? else {
            return Ok(());
        };
        let recurses = |case: &&Case| {
            case.changed.iter().any(|&own| case.paths.after.callees(own).contains(&own))
        };
        let bench = Bench::new(drivers, &menu.operations, cases.iter().any(recurses));
        let usable = (0..menu.operations.len()).filter(|index| !omitted.contains(index));
        let pool = Pool::new(self.study, cases, view.test_file);
        let mut planner = Planner::new(&menu, usable.collect(), &pool);
        let (mut trials, mut is_isolated) = (planner.plan(), false);
        for round in 1..=ROUNDS {
            let budget = if round == 1 { SEARCH_BUDGET } else { SEARCH_BUDGET / 4 };
            let mut survey = bench.survey(&trials, is_isolated, budget, &mut results.efforts)?;
            // Trials that share a process also share its globals, which can fake a difference and
            // hide the true one. So once a candidate is not confirmed, each gets its own.
            if !self.examine(&bench, &menu, &survey, results)? && !is_isolated {
                is_isolated = true;
                survey = bench.survey(&trials, is_isolated, budget, &mut results.efforts)?;
                self.examine(&bench, &menu, &survey, results)?;
            }
            if is_settled(results) || round == ROUNDS {
                break;
            }
            // The driver learns again from the old ones what is no longer new.
            let variations = planner.vary(&survey.novel);
            trials = [survey.novel, variations].concat();
        }
        Ok(())
    }

    /// Turns a survey's candidates into witnesses. Returns whether all causes were confirmed.
    fn examine(
        &self,
        bench: &Bench,
        menu: &Menu,
        survey: &Survey,
        results: &mut Results,
    ) -> Result<bool> {
        let mut accidents = 0;
        for ((_, marks), candidates) in &survey.candidates {
            if accidents == MOST_ACCIDENTS || results.witness(marks).is_some() {
                continue;
            }
            let Some(found) = bench.simplest(candidates)? else {
                accidents += 1;
                continue;
            };
            let (sentence, statements) =
                render::render(&self.study.diff, &menu.operations, &found.trial, &found.seen);
            let (marks, cost) = (found.marks(), found.trial.cost());
            results.witnesses.push(Witness { marks, cost, sentence, statements });
        }
        Ok(accidents == 0)
    }

    fn view(&self, case: &Case) -> Option<View<'_>> {
        let test_file = &self.study.body_of(&case.paths.before)?.location(Side::Before).file;
        let revision = &self.revisions.before;
        let compilation = self.builds.before.compilation_of(&revision.root.join(test_file))?;
        let headers = compilation.headers.iter().filter_map(|header| revision.relative(header));
        Some(View { test_file, headers: headers.collect() })
    }

    /// Both drivers, and the operations that one of them could not compile.
    fn drivers(
        &self,
        case: &Case,
        menu: &Menu,
        watched: &BTreeSet<usize>,
    ) -> Result<Option<(Sides<Driver<'_>>, BTreeSet<usize>)>> {
        let bodies = Sides::of(|side| self.study.body_of(&case.paths[side]).ok_or(()));
        let (Ok(bodies), false) = (bodies.both(), menu.operations.is_empty()) else {
            return Ok(None);
        };
        let drivers = Sides::of(|side| {
            let revision = &self.revisions[side];
            anyhow::Ok(Driver {
                revision,
                build: &self.builds[side],
                tools: self.tools,
                test_file: &bodies[side].location(side).file,
                program: revision.home.join(&case.instances[side].program),
                folder: tempfile::tempdir_in(&revision.home)?,
                marks: Vec::new(),
            })
        });
        let mut drivers = drivers.both()?;
        let has_c_linkage =
            self.revisions.after.read(drivers.after.test_file).contains("extern \"C\"");
        let (mut whole, mut omitted) = (menu.needs_test_file || has_c_linkage, BTreeSet::new());
        for _ in 0..ATTEMPTS_TO_COMPILE {
            let compile = |side| {
                drivers[side].compile(&Writer { study: self.study, menu, side }, whole, &omitted)
            };
            let Sides { before, after } = Sides::in_parallel(compile).both()?;
            if before.is_ok() && after.is_ok() {
                let marks =
                    Sides::in_parallel(|side| drivers[side].marks_for(self.study, side, watched))
                        .both()?;
                (drivers.before.marks, drivers.after.marks) = (marks.before, marks.after);
                return Ok(Some((drivers, omitted)));
            }
            let blamed: Vec<_> =
                [before, after].into_iter().filter_map(Result::err).flatten().collect();
            match (whole, blamed.is_empty()) {
                (false, _) => whole = true,
                (true, false) => omitted.extend(blamed),
                (true, true) => break,
            }
        }
        Ok(None)
    }
}
