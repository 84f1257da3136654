//! The rule `instance-switch`: the same method runs on another object of the same class.

use super::calls::{Call, Difference, callee_key, named_calls};
use super::refactoring::edited;
use super::{Finding, cite};
use crate::code::{Function, Kind, Word};
use crate::diff::Status;
use crate::names::{pointee, unqualified, without_arguments};
use crate::study::{Case, Study};
use crate::{Category, Side, Sides};

/// What a call's receiver is, with each local variable followed by how it is declared.
fn receiver(study: &Study, function: &Function, call: &Call) -> String {
    let words = function.body.words[call.site.receiver.clone()].iter();
    let parts = words.map(|word| {
        match word.local.filter(|&local| local >= function.declaration.parameters.len()) {
            Some(local) => study.diff.text(function, &function.body.locals[local]),
            None => study.diff.word(word).to_owned(),
        }
    });
    parts.collect::<Vec<_>>().join(" ")
}

pub fn receiver_changed(study: &Study, case: &Case) -> Option<Finding> {
    edited(study, case).find_map(|(number, entity, functions)| {
        let calls = Sides::of(|side| {
            let is_method = |call: &Call| {
                call.site
                    .callee
                    .as_ref()
                    .map_or(!call.targets.is_empty(), |callee| callee.kind == Kind::Method)
            };
            let calls = named_calls(study, side, functions[side]).into_iter().filter(is_method);
            let name = |call: &Call| study.diff.modern(&call.site.name);
            calls
                .map(|call| ((name(&call), receiver(study, functions[side], &call)), call))
                .collect::<Vec<_>>()
        });
        let only = |side: Side| {
            let count = |side: Side, key| calls[side].iter().filter(|(own, _)| own == key).count();
            calls[side]
                .iter()
                .filter(|(key, _)| count(side, key) > count(side.other(), key))
                .map(|(_, call)| call)
                .collect::<Vec<_>>()
        };
        let is_same_method = |old: &Call, new: &Call| {
            callee_key(study, old) == callee_key(study, new)
                || old.targets.iter().any(|target| new.targets.contains(target))
        };
        let (olds, news) = (only(Side::Before), only(Side::After));
        let (old, new) = olds
            .iter()
            .find_map(|old| Some((old, news.iter().find(|new| is_same_method(old, new))?)))?;
        let is_only_call = Difference::of(study, number)?.gained.is_empty();
        if new.targets.is_empty() && !is_only_call {
            return None;
        }
        let quote = |side: Side, call: &Call| match call.site.receiver.is_empty() {
            true => "this".to_owned(),
            false => functions[side].quote(&call.site.receiver),
        };
        let (old, now) = (quote(Side::Before, old), quote(Side::After, new));
        let objects = if old == now {
            format!("another `{now}`")
        } else {
            format!("`{now}` instead of `{old}`")
        };
        let evidence =
            format!("{} now calls {} on {objects} ({}).", entity.title(), new.site.name, new.place);
        Some(Finding::new(Category::InstanceSwitch, evidence).at(
            Side::After,
            &new.place,
            "the call",
        ))
    })
}

/// The class of the project that a variable is of, or points to, without its scope.
fn class_of(study: &Study, side: Side, function: &Function, variable: &Word) -> Option<String> {
    let code = study.code(side);
    let is_class = |name: &String| code.classes.keys().any(|class| unqualified(class) == name);
    match variable.local {
        Some(local) => {
            // In `Stack a, b` the type is before the first.
            let start = function.body.locals[local].start;
            let statement = function.body.units.iter().find(|unit| unit.words.contains(&start));
            let words = &function.body.words[statement.map_or(start, |unit| unit.words.start)..];
            let written = words.iter().take_while(|word| word.local.is_none());
            written.map(|word| word.text.clone()).find(is_class)
        }
        None => {
            let ty = &code.definitions.iter().find(|own| own.name == variable.text)?.words[0];
            Some(unqualified(&without_arguments(pointee(ty))).to_owned()).filter(is_class)
        }
    }
}

/// A function that names another object of the same class, for other code to call methods on.
pub fn handed_over(study: &Study, case: &Case) -> Option<Finding> {
    edited(study, case).find_map(|(_, entity, functions)| {
        let Sides { before, after } = Sides::of(|side| &functions[side].body.words);
        let swaps: Vec<_> =
            before.iter().zip(after).filter(|(old, new)| old.text != new.text).collect();
        let is_same_class = |&(old, new): &(&Word, &Word)| {
            let class = class_of(study, Side::Before, functions.before, old);
            class.is_some() && class == class_of(study, Side::After, functions.after, new)
        };
        // Objects that only trade places are used in another order.
        let is_traded =
            swaps.iter().all(|(old, _)| swaps.iter().any(|(_, new)| new.text == old.text));
        let fits = before.len() == after.len() && !is_traded && swaps.iter().all(is_same_class);
        let (old, new) = swaps.first().filter(|_| fits)?;
        let cited = cite(entity, Side::After);
        let evidence = format!("{cited} now uses `{}` instead of `{}`.", new.text, old.text);
        Some(Finding::new(Category::InstanceSwitch, evidence).about(entity))
    })
}

/// A reference or a pointer that is declared to lead to another object.
pub fn rebound(study: &Study, case: &Case) -> Option<Finding> {
    study.diff.redefined.iter().find_map(|both| {
        let (old, new) = both.before.zip(both.after)?;
        let ty = &new.words[0];
        let is_alias = *ty == old.words[0] && ty.trim_end_matches("const").ends_with(['&', '*']);
        study.code(Side::After).class(pointee(ty)).filter(|_| is_alias)?;
        let mut entities = case.changed.iter().map(|&number| &study.entities[number]);
        let user = entities.find(|own| own.status == Status::Uses(new.name.clone()))?;
        let (cited, place) = (cite(user, Side::After), &new.excerpt.location);
        let evidence =
            format!("{cited} uses `{}` ({place}), which now leads to another object.", new.name);
        Some(Finding::new(Category::InstanceSwitch, evidence).about(user))
    })
}
