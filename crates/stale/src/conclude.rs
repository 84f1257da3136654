//! From the findings on each instance to the report.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path as FilePath;
use std::rc::Rc;
use std::sync::LazyLock;

use crate::code::is_assertion;
use crate::copy::Revision;
use crate::diff::Status;
use crate::rules::{self, Finding};
use crate::run::Instance;
use crate::study::{Case, Entity, Path, Study};
use crate::witness::registers::arguments;
use crate::witness::value::Value;
use crate::witness::{Results, Witness};
use crate::{
    Call, Category, Change, Effort, FORMAT, Group, Outcome, Report, Side, Sides, Test, Verdict,
    names,
};

const CALLS_SHOWN: usize = 120;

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
        let (changes, numbers) = self.changes();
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
        if let Some(finding) = by_outcome(old, new) {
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
        let (witness, through) = results.witness(&suspects).unzip();
        let mut finding = rules::judge(study, &case, through.as_ref());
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
            calls: Sides::of(|side| if matters { self.calls(side, &case) } else { Vec::new() }),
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

    fn calls(&self, side: Side, case: &Case) -> Vec<Call> {
        let other = &case.paths[side.other()];
        let events = case.instances[side].trace.events.iter();
        let calls = events.filter_map(|event| {
            let (number, name) = &self.study.symbols[side][event.function];
            let entity = &self.study.entities[*number];
            let location = entity.location(side).clone();
            let known = entity.functions[side]
                .filter(|_| !name.is_local())
                .map(|f| arguments(&event.registers, name, &f.declaration));
            let argument = |(index, ty): (usize, &String)| match known
                .as_ref()
                .and_then(|known| known[index].as_ref())
            {
                Some(Value::Integer(value)) if ty == "bool" => (*value != 0).to_string(),
                Some(Value::Integer(value)) => value.to_string(),
                Some(Value::Real(value)) => format!("{value:?}"),
                Some(Value::Null) => "nullptr".into(),
                _ => names::without_arguments(&names::familiar(ty)),
            };
            let owner = match self
                .study
                .code(side)
                .classes
                .contains_key(&names::without_arguments(&name.scope))
            {
                _ if entity.is_harness => "test".to_owned(),
                true => name.scope.clone(),
                false => FilePath::new(&location.file).file_name()?.to_string_lossy().into_owned(),
            };
            // The class that a test's macro declares has nothing of its own to build.
            let is_glue =
                entity.is_special() && entity.scope.ends_with("_Test") && event.depth == 0;
            Some((
                is_glue,
                Call {
                    depth: event.depth,
                    owner,
                    function: name.name.clone(),
                    arguments: name
                        .parameters
                        .iter()
                        .enumerate()
                        .map(argument)
                        .collect::<Vec<_>>()
                        .join(", "),
                    parameters: name.parameters.clone(),
                    location,
                    changed: entity.status != Status::Same || !other.ran.contains(number),
                },
            ))
        });
        let mut in_glue = false;
        let kept = calls.filter_map(|(is_glue, call)| {
            in_glue = is_glue || in_glue && call.depth > 0;
            (!is_glue).then(|| Call { depth: call.depth - usize::from(in_glue), ..call })
        });
        kept.take(CALLS_SHOWN).collect()
    }

    /// All changes, and for each entity those that bear on it.
    fn changes(&self) -> (Vec<Change>, BTreeMap<usize, Vec<usize>>) {
        let Study { diff, entities, .. } = self.study;
        let (mut changes, mut numbers) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        let mut add = |name: String,
                       excerpts: Sides<Option<&crate::Excerpt>>,
                       bears: &mut dyn Iterator<Item = usize>| {
            bears.for_each(|entity| numbers.entry(entity).or_default().push(changes.len()));
            changes.push(Change {
                name,
                before: excerpts.before.cloned(),
                after: excerpts.after.cloned(),
            });
        };
        let is_glue =
            |entity: &Entity| entity.scope.ends_with("_Test") && entity.name != "TestBody";
        for (number, entity) in entities
            .iter()
            .enumerate()
            .filter(|(_, own)| own.status != Status::Same && !is_glue(own))
        {
            add(
                entity.signature.clone(),
                Sides::of(|side| Some(&entity.functions[side]?.excerpt)),
                &mut [number].into_iter(),
            );
        }
        for (both, own) in diff.redefined.iter().zip(diff.redefined_names()) {
            let mut users = (0..entities.len())
                .filter(|&number| entities[number].status == Status::Uses(own.name.clone()));
            add(
                names::qualified(&own.scope, &own.name),
                Sides::of(|side| Some(&both[side]?.excerpt)),
                &mut users,
            );
        }
        // A change of bases or of `virtual` is in no function's text.
        for (name, new) in &diff.code.after.classes {
            let outline = |class: &'a crate::code::Class| {
                (
                    &class.base_types,
                    class.methods.iter().map(|own| (&own.name, own.is_virtual)).collect::<Vec<_>>(),
                )
            };
            if let Some(old) =
                diff.code.before.classes.get(name).filter(|old| outline(old) != outline(new))
            {
                let mut members =
                    (0..entities.len()).filter(|&number| entities[number].scope == *name);
                add(
                    name.clone(),
                    Sides { before: Some(&old.excerpt), after: Some(&new.excerpt) },
                    &mut members,
                );
            }
        }
        (changes, numbers)
    }
}

/// The verdicts that follow from how the test ended in each revision.
fn by_outcome(old: Option<&Instance>, new: &Instance) -> Option<Finding> {
    let happened = match new.outcome {
        Outcome::Failed => Some("It fails"),
        Outcome::Crashed => Some("It crashes"),
        Outcome::Hung => Some("It hangs"),
        Outcome::Flaky => Some("It is flaky: it varies between runs, and passes only in some"),
        Outcome::NotRun | Outcome::Passed | Outcome::Skipped => None,
    };
    let was = old.map(|old| old.outcome);
    if let Some(happened) = happened {
        let already = if was == Some(new.outcome) { ", as it did before the change" } else { "" };
        let detail =
            if new.message.is_empty() { String::new() } else { format!(": {}", new.message) };
        return Some(Finding::new(Category::Failing, format!("{happened}{already}{detail}.")));
    }
    Some(match (was, new.outcome) {
        (None, _) => Finding::new(Category::Other, "The test is new."),
        (Some(Outcome::Passed), Outcome::Skipped) => {
            Finding::new(Category::Other, "It used to run, and now skips itself.")
                .with_verdict(Verdict::Stale)
        }
        (_, Outcome::Skipped) => Finding::new(Category::Unaffected, "It skips itself."),
        (Some(Outcome::Passed | Outcome::NotRun), _) => return None,
        (Some(Outcome::Flaky), _) => {
            Finding::new(Category::Other, "It passes now; before the change it was flaky.")
        }
        (Some(_), _) => {
            Finding::new(Category::Other, "It passes now, and did not before the change.")
        }
    })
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
