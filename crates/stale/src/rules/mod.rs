//! From what a test ran in each revision to its verdict. The first rule that fits wins.

mod calls;
mod condition;
mod conversion;
mod instance;
mod outcome;
mod redirect;
mod refactoring;

use std::collections::BTreeSet;

pub use outcome::by_outcome;

use crate::code::is_assertion;
use crate::diff::Status;
use crate::study::{Case, Entity, Study};
use crate::{Category, Location, Related, Side, Sides, Verdict};

#[derive(Clone)]
pub struct Finding {
    pub verdict: Verdict,
    pub category: Category,
    pub evidence: String,
    pub related: Vec<Related>,
}

impl Finding {
    /// Valid, unless the category says otherwise.
    pub fn new(category: Category, evidence: impl Into<String>) -> Self {
        let verdict = category.verdict().unwrap_or(Verdict::Valid);
        Self { verdict, category, evidence: evidence.into(), related: Vec::new() }
    }

    fn at(mut self, side: Side, location: &Location, label: &str) -> Self {
        self.related.push(Related { side, location: location.clone(), label: label.to_owned() });
        self
    }

    fn about(self, entity: &Entity) -> Self {
        self.at(Side::After, entity.location(Side::After), "the changed function")
    }

    pub fn with_verdict(self, verdict: Verdict) -> Self {
        Self { verdict, ..self }
    }
}

/// A function with its place, for evidence.
fn cite(entity: &Entity, side: Side) -> String {
    match entity.name.as_str() {
        "TestBody" => entity.title(),
        _ => format!("{} ({})", entity.title(), entity.location(side)),
    }
}

/// The functions through which the test might behave otherwise: a witness must go through these.
pub fn suspects(study: &Study, case: &Case) -> BTreeSet<usize> {
    let changed = case
        .changed
        .iter()
        .copied()
        .filter(|&number| study.entities[number].status.may_behave_otherwise());
    let redirected =
        redirect::find(study, case).into_iter().flat_map(|redirect| [redirect.old, redirect.new]);
    changed.chain(redirected).filter(|&number| !study.entities[number].is_harness).collect()
}

/// The rules that need no run.
pub fn by_declarations(study: &Study, case: &Case) -> Option<Finding> {
    redirect::resolution(study, case)
        .or_else(|| redirect::destruction(study, case))
        .or_else(|| conversion::find(study, case, false))
}

/// `differs` holds the changed functions that a witness goes through, if there is one.
pub fn judge(study: &Study, case: &Case, differs: Option<&BTreeSet<usize>>) -> Finding {
    if let Some(finding) = by_declarations(study, case) {
        return finding;
    }
    let follows = was_adapted(study, case);
    if let Some(finding) =
        differs.filter(|_| !follows).and_then(|_| conversion::find(study, case, true))
    {
        return finding;
    }
    let skip = condition::find(study, case).filter(|_| !follows);
    if let Some(skip) = skip.as_ref().filter(|skip| skip.is_certain || differs.is_some()) {
        return skip.finding.clone();
    }
    if let Some(finding) = redirect::dispatch(study, case).filter(|_| !follows) {
        return finding;
    }
    match differs {
        Some(_) if follows => {
            return Finding::new(
                Category::Other,
                "The code behaves differently, and the test was edited along with it.",
            );
        }
        Some(through) => return behaviour(study, case, through),
        None => {}
    }
    let Some(&first) = case.changed.first() else {
        return Finding::new(Category::Unaffected, "It runs no function that changed.");
    };
    let skip = skip.filter(|skip| !skip.is_slight).map(|skip| skip.finding);
    refactoring::find(study, case).or(skip).unwrap_or_else(|| {
        let entity = &study.entities[first];
        Finding::new(Category::Other, format!("{}.", change(entity))).about(entity)
    })
}

/// What happened to a function, as a clause.
pub fn change(entity: &Entity) -> String {
    let cited = cite(entity, Side::After);
    match &entity.status {
        Status::Uses(name) => format!("{cited} uses `{name}`, which changed"),
        Status::Added => format!("{cited} is new"),
        Status::Removed => format!("{cited} is gone"),
        _ => format!("{cited} changed"),
    }
}

/// Whether the test's own values or assertions were edited, so that it follows the change.
fn was_adapted(study: &Study, case: &Case) -> bool {
    let harness = case
        .changed
        .iter()
        .map(|&number| &study.entities[number])
        .filter(|entity| entity.name == "TestBody");
    harness.filter_map(Entity::both).any(|functions| {
        let checks = Sides::of(|side| {
            let words = functions[side]
                .body
                .words
                .iter()
                .filter(|word| word.is_literal() || is_assertion(&word.text));
            // A suffix only follows a type.
            let mut texts: Vec<_> =
                words.map(|word| word.text.trim_end_matches(['u', 'U', 'l', 'L'])).collect();
            texts.sort_unstable();
            texts
        });
        checks.before != checks.after
    })
}

/// A function that is called through a pointer, and that another has taken the place of.
fn unnamed_replacement(study: &Study, case: &Case) -> Option<Finding> {
    let Sides { before, after } = &case.paths;
    let mut edited = case.changed.iter().map(|&number| &study.entities[number]);
    let only = |side: Side, ran: &BTreeSet<usize>, other| {
        let mut own = ran.difference(other).map(|&number| &study.entities[number]);
        let names = |caller: &Entity, name: &str| {
            let texts =
                |side: Side| caller.functions[side].into_iter().flat_map(|own| &own.body.words);
            let count = |side| texts(side).filter(|word| word.text == name).count();
            count(side) > count(side.other())
        };
        own.find(|own| !own.is_special() && edited.clone().any(|caller| names(caller, &own.name)))
    };
    let old = only(Side::Before, &before.ran, &after.ran)?;
    let new = only(Side::After, &after.ran, &before.ran)?;
    let evidence = format!(
        "{}, and {} now runs instead of {}, which gives another result for some input.",
        change(edited.next()?),
        cite(new, Side::After),
        cite(old, Side::Before)
    );
    Some(Finding::new(Category::CallReplacement, evidence).about(new))
}

/// The last two stale rules, for a test whose code has a witness.
fn behaviour(study: &Study, case: &Case, through: &BTreeSet<usize>) -> Finding {
    let mut edited: Vec<_> =
        case.changed.iter().copied().filter(|&number| !study.entities[number].is_harness).collect();
    edited.sort_by_key(|number| {
        (!through.contains(number), !study.entities[*number].status.may_behave_otherwise())
    });
    let replacement = edited.iter().find_map(|&number| {
        let entity = &study.entities[number];
        let difference = calls::Difference::of(study, number)?;
        let new = difference.gained.first()?;
        let is_new_function =
            new.targets.iter().any(|&target| !case.paths.before.ran.contains(&target));
        let instead = match difference.lost.first() {
            Some(old) => old.cite(study, Side::Before),
            None if is_new_function && difference.has_shrunk => "doing the work itself".into(),
            None => return None,
        };
        let evidence = format!(
            "{} now calls {} instead of {instead}, which gives another result for some input.",
            entity.title(),
            new.cite(study, Side::After)
        );
        Some(Finding::new(Category::CallReplacement, evidence).at(
            Side::After,
            &new.place,
            "the call",
        ))
    });
    replacement.or_else(|| unnamed_replacement(study, case)).unwrap_or_else(|| {
        let first = edited.first().or(through.first()).expect("a witness goes through a function");
        let entity = &study.entities[*first];
        let evidence = format!(
            "{}: some input now gives another result, and no assertion notices.",
            change(entity)
        );
        Finding::new(Category::OutputChange, evidence).about(entity)
    })
}
