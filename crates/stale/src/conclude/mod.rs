//! From the findings on each instance to the report.

mod calls;
mod changes;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::LazyLock;

use crate::code::is_assertion;
use crate::copy::Revision;
use crate::rules::{self, Finding};
use crate::run::Instance;
use crate::study::{Case, Entity, Path, Study};
use crate::witness::{Results, Witness};
use crate::{Category, Effort, FORMAT, Group, Outcome, Report, Side, Sides, Test, Verdict};

/// What a new test did in the old revision.
static ABSENT: LazyLock<Instance> = LazyLock::new(Instance::default);

pub struct Conclusion<'a> {
    pub study: &'a Study<'a>,
    pub revisions: &'a Sides<Revision>,
    /// `None` if nothing ran.
    pub results: Option<&'a Results>,
}

/// One instance, with its verdict.
struct Judged<'a> {
    case: Case<'a>,
    finding: Finding,
    witness: Option<&'a Witness>,
    effort: Option<Effort>,
}

/// The lines of files, each read once.
struct Lines<'a> {
    revisions: &'a Sides<Revision>,
    read: Sides<RefCell<HashMap<String, Rc<[String]>>>>,
}

impl Lines<'_> {
    fn of(&self, side: Side, file: &str) -> Rc<[String]> {
        let load = || self.revisions[side].read(file).lines().map(str::to_owned).collect();
        self.read[side].borrow_mut().entry(file.to_owned()).or_insert_with(load).clone()
    }
}

impl<'a> Conclusion<'a> {
    pub fn report(&self) -> Report {
        let lines = Lines { revisions: self.revisions, read: Sides::default() };
        let mut by_test: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (old, new) in self.study.instances() {
            by_test.entry(&new.test).or_default().push((old, new));
        }
        let (changes, numbers) = changes::list(self.study);
        let (mut tests, mut causes) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for (name, instances) in by_test {
            let judged = instances.into_iter().map(|(old, new)| self.judge(old, new, &lines));
            let gravest = judged
                .min_by_key(|own| {
                    (own.finding.verdict, own.finding.category, own.witness.is_none())
                })
                .expect("a test has an instance");
            let Finding { verdict, category, evidence, .. } = gravest.finding.clone();
            if verdict != Verdict::Unaffected {
                causes.entry((verdict, category, evidence)).or_default().push(name.clone());
            }
            tests.push(self.test(gravest, &numbers, &lines));
        }
        let group = |((verdict, category, cause), tests)| Group { verdict, category, cause, tests };
        Report {
            format: FORMAT,
            before: self.revisions.before.name.clone(),
            after: self.revisions.after.name.clone(),
            ran: self.results.is_some(),
            groups: causes.into_iter().map(group).collect(),
            tests,
            changes,
        }
    }

    fn judge(&self, old: Option<&'a Instance>, new: &'a Instance, lines: &Lines) -> Judged<'a> {
        let study = self.study;
        let case = study.case(Sides { before: old.unwrap_or(&ABSENT), after: new });
        let plain = |case, finding| Judged { case, finding, witness: None, effort: None };
        if let Some(finding) = rules::by_outcome(old, new) {
            return plain(case, finding);
        }
        let Some(results) = self.results else {
            let finding = rules::by_declarations(study, &case).unwrap_or_else(|| {
                match case.changed.first() {
                    Some(&first) => Finding::new(
                        Category::Other,
                        format!(
                            "{}, and the test may reach it.",
                            rules::change(&study.entities[first])
                        ),
                    )
                    .with_verdict(Verdict::Undecided),
                    None => Finding::new(
                        Category::Unaffected,
                        "Its source leads to no function that changed.",
                    ),
                }
            });
            return plain(case, finding);
        };
        let suspects = rules::suspects(study, &case);
        let witness = results.witness(&suspects);
        let mut finding = rules::judge(study, &case, witness.map(|witness| &witness.marks));
        let is_test_as_it_was = case.changed.iter().all(|&own| {
            !study.entities[own].is_harness || !study.entities[own].status.may_behave_otherwise()
        });
        if finding.verdict == Verdict::Valid && is_test_as_it_was && !new.varies {
            let Sides { before, after } =
                Sides::of(|side| self.assertions(side, &case.paths[side], lines));
            if after < before {
                finding = Finding::new(
                    Category::Other,
                    format!("It now executes {after} of the {before} assertions that it used to."),
                )
                .with_verdict(Verdict::Stale);
            }
        }
        let effort = (witness.is_none() && !suspects.is_empty()).then(|| results.effort(&suspects));
        Judged {
            witness: witness.filter(|_| finding.verdict == Verdict::Stale),
            case,
            finding,
            effort,
        }
    }

    /// How many assertions of the source a path executed. The blocks of each are all at its name.
    fn assertions(&self, side: Side, path: &Path, lines: &Lines) -> usize {
        let mut places = BTreeSet::new();
        for &number in path.ran.iter().filter(|&&number| self.study.entities[number].is_harness) {
            let file = &self.study.entities[number].location(side).file;
            let text = lines.of(side, file);
            let at = |(line, column): (u32, u32)| {
                text.get((line as usize).checked_sub(1)?)?.get((column as usize).checked_sub(1)?..)
            };
            places.extend(
                path.points(number)
                    .filter(|&point| at(point).is_some_and(is_assertion))
                    .map(|point| (file, point)),
            );
        }
        places.len()
    }

    fn test(&self, judged: Judged, numbers: &BTreeMap<usize, Vec<usize>>, lines: &Lines) -> Test {
        let Judged { case, finding, witness, effort } = judged;
        let instance = case.instances.after;
        let bodies = Sides::of(|side| self.study.body_of(&case.paths[side]));
        let matters = finding.verdict != Verdict::Unaffected;
        let mut evidence = finding.evidence;
        if let Some(effort) = effort.filter(|_| finding.verdict == Verdict::Valid) {
            evidence += &format!(" {effort}");
        }
        if instance.varies && instance.outcome == Outcome::Passed {
            evidence += " It takes different paths in different runs.";
        }
        let ran = case.paths.before.ran.union(&case.paths.after.ran).filter(|_| matters);
        let changes: BTreeSet<_> =
            ran.filter_map(|entity| numbers.get(entity)).flatten().copied().collect();
        Test {
            name: instance.test.clone(),
            verdict: finding.verdict,
            category: finding.category,
            evidence,
            witness: witness.map(|witness| witness.sentence.clone()).unwrap_or_default(),
            case: witness.map(|witness| pasteable(&instance.test, witness)).unwrap_or_default(),
            outcome: instance.outcome,
            // A test that crashed has left no trace.
            location: bodies.after.or(bodies.before).map(|body| body.location(Side::After).clone()),
            related: finding.related,
            effort,
            calls: Sides::of(|side| {
                if matters { calls::sequence(self.study, side, &case) } else { Vec::new() }
            }),
            assertions: Sides::of(|side| self.assertions(side, &case.paths[side], lines)),
            changes: changes.into_iter().collect(),
            source: Sides::of(|side| {
                bodies[side]
                    .filter(|_| matters)
                    .map(|body| source(side, body, lines))
                    .unwrap_or_default()
            }),
        }
    }
}

fn source(side: Side, body: &Entity, lines: &Lines) -> String {
    if let Some(function) = body.functions[side] {
        return function.excerpt.text.clone();
    }
    let location = body.location(side);
    let all = lines.of(side, &location.file);
    let rest = all.get((location.line as usize).saturating_sub(1)..).unwrap_or_default();
    let is_end = |(index, line): (usize, &String)| {
        line.starts_with('}') || index == 0 && line.trim_end().ends_with('}')
    };
    rest[..rest.iter().enumerate().position(is_end).map_or(0, |end| end + 1)].join("\n")
}

/// The case has a suite of its own, since the test's suite may have a fixture.
fn pasteable(test: &str, witness: &Witness) -> String {
    let (suite, name) = test.split_once('.').unwrap_or((test, "Case"));
    let body: String =
        witness.statements.iter().map(|statement| format!("  {statement}\n")).collect();
    format!("TEST({suite}Witness, {name}) {{\n{body}}}\n")
}
