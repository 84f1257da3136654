//! The rule `condition-change`: code that the test used to run, that is still there, and that it
//! now goes around.

use std::collections::BTreeMap;

use super::{Finding, refactoring};
use crate::code::{Function, Unit, UnitKind};
use crate::diff::Status;
use crate::study::{Case, Study};
use crate::{Category, Side, Sides};

pub struct Skip {
    pub finding: Finding,
    /// No call of the test reaches the code any more, and the new condition is in the same
    /// function. Anything less is also what a harmless restructuring can look like.
    pub is_certain: bool,
    /// Only a value of a `?:` is skipped, which matters only if some result shows it.
    pub is_slight: bool,
}

/// The units of a function that have one text.
struct Alike<'a> {
    first: &'a Unit,
    written: usize,
    ran: usize,
    runs: u64,
}

pub fn find(study: &Study, case: &Case) -> Option<Skip> {
    if case.instances.before.varies || case.instances.after.varies {
        return None;
    }
    let conditions: Vec<_> = case
        .changed
        .iter()
        .filter_map(|&number| Some((number, new_condition(study, case, number)?)))
        .collect();
    let &(first, first_condition) = conditions.first()?;
    let is_restructured = refactoring::recursion(study, case).is_some();
    let skips = case.paths.before.ran.intersection(&case.paths.after.ran).filter_map(|&number| {
        let own = conditions.iter().find(|(owner, _)| *owner == number);
        let (owner, condition) = own.copied().unwrap_or((first, first_condition));
        let (unit, is_whole) = skipped(study, case, number)?;
        // A loop that ends sooner runs its body less often, and still runs it.
        if !is_whole && (condition.kind == UnitKind::LoopCondition || own.is_none()) {
            return None;
        }
        let (guarding, guarded) =
            (study.entities[owner].functions.after?, study.entities[number].functions.after?);
        let (guard_place, place) = (guarding.place(&condition.words), guarded.place(&unit.words));
        let evidence = format!(
            "With the condition `{}` in {} ({guard_place}), {} `{}` ({place}).",
            guarding.quote(&condition.words),
            study.entities[owner].title(),
            if is_whole {
                "the test no longer reaches"
            } else {
                "some of the test's inputs no longer reach"
            },
            guarded.quote(&unit.words),
        );
        let finding = Finding::new(Category::ConditionChange, evidence)
            .at(Side::After, &guard_place, "the condition")
            .at(Side::After, &place, "the code that is skipped");
        let is_slight = unit.kind == UnitKind::Arm;
        let is_certain = is_whole && own.is_some() && !is_restructured && !is_slight;
        Some(Skip { finding, is_certain, is_slight })
    });
    skips.min_by_key(|skip| (!skip.is_certain, skip.is_slight))
}

fn is_condition(unit: &Unit) -> bool {
    matches!(unit.kind, UnitKind::Condition | UnitKind::LoopCondition)
}

/// A condition that the test evaluates, and that was added or altered.
fn new_condition<'a>(study: &Study<'a>, case: &Case, number: usize) -> Option<&'a Unit> {
    let entity = &study.entities[number];
    let Sides { before, after } = entity.both().filter(|_| entity.status.may_behave_otherwise())?;
    let mut old: Vec<_> =
        before.body.units.iter().map(|unit| study.diff.text(before, &unit.words)).collect();
    let counts = case.paths.after.counts(number, after);
    let is_predicate = |unit: &Unit| {
        let words = &after.body.words[unit.words.clone()];
        let compares = words
            .iter()
            .any(|word| ["<", "<=", ">", ">=", "==", "!="].contains(&word.text.as_str()));
        compares
            && (words[0].text == "return" && after.declaration.result == "bool"
                || words.iter().take(2).any(|word| word.text == "bool"))
    };
    let mut fresh = Vec::new();
    for unit in after.body.units.iter().filter(|unit| is_condition(unit) || is_predicate(unit)) {
        let words = &after.body.words[unit.words.clone()];
        let is_redefined = matches!(&entity.status, Status::Uses(name) if words.iter().any(|word| word.text == *name));
        match old.iter().position(|text| *text == study.diff.text(after, &unit.words)) {
            Some(index) if !is_redefined => drop(old.swap_remove(index)),
            _ => fresh.push(unit),
        }
    }
    fresh
        .into_iter()
        .filter(|unit| counts[unit.region] > 0)
        .min_by_key(|unit| unit.kind == UnitKind::LoopCondition)
}

/// A unit of the new function that runs less than it did, and whether it no longer runs at all.
fn skipped<'a>(study: &Study<'a>, case: &Case, number: usize) -> Option<(&'a Unit, bool)> {
    let functions = study.entities[number].both()?;
    let counts = Sides::of(|side| case.paths[side].counts(number, functions[side]));
    let units = Sides::of(|side| by_text(study, functions[side], &counts[side]));
    let less = units.after.iter().filter_map(|(text, new)| {
        // A value that was always computed may now be one of two.
        let was_plain = || {
            let mut ran = units.before.iter().filter(|(_, old)| old.ran > 0);
            ran.any(|((kind, old), _)| {
                *kind == UnitKind::Statement && format!("{old} ").contains(&format!(" {} ", text.1))
            }) && !units.before.keys().any(|(kind, _)| *kind == UnitKind::Arm)
        };
        if text.0 == UnitKind::Arm && new.ran == 0 && new.first.words.len() > 1 && was_plain() {
            return Some((new.first, true));
        }
        let old = units.before.get(text).filter(|old| old.written <= new.written)?;
        let is_whole = new.ran < old.ran;
        let is_partly = new.runs < old.runs && counts.before[0] == counts.after[0];
        (is_whole || is_partly).then_some((new.first, is_whole))
    });
    less.min_by_key(|(unit, is_whole)| {
        (unit.kind == UnitKind::Arm, !is_whole, unit.kind != UnitKind::Call, unit.words.start)
    })
}

fn by_text<'a>(
    study: &Study,
    function: &'a Function,
    counts: &[u64],
) -> BTreeMap<(UnitKind, String), Alike<'a>> {
    let mut found = BTreeMap::new();
    let is_bare_declaration = |unit: &Unit| {
        let words = &function.body.words[unit.words.clone()];
        let declares = function.body.locals.iter().any(|local| local.start == unit.words.start);
        declares && !words.iter().any(|word| matches!(word.text.as_str(), "=" | "(" | "{"))
    };
    // A declaration without a value compiles to nothing, and so never seems to run.
    for unit in function.body.units.iter().filter(|unit| !is_bare_declaration(unit)) {
        let runs = counts[unit.region];
        // A condition that moves between an `if`, a loop and a statement is still the same.
        let kind = if is_condition(unit) { UnitKind::Statement } else { unit.kind };
        let key = (kind, study.diff.text(function, &unit.words));
        let alike = found.entry(key).or_insert(Alike { first: unit, written: 0, ran: 0, runs: 0 });
        if runs < counts[alike.first.region] {
            alike.first = unit;
        }
        alike.written += 1;
        alike.ran += usize::from(runs > 0);
        alike.runs += runs;
    }
    found
}
