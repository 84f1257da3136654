//! The rule `type-mismatch`: a parameter has another type.

use super::{Finding, cite};
use crate::names::decayed;
use crate::study::{Case, Study};
use crate::{Category, Side, Sides};

/// Arguments that happen to be of the new type are not converted, so those count only if some
/// input `differs`.
pub fn find(study: &Study, case: &Case, differs: bool) -> Option<Finding> {
    case.changed.iter().filter(|number| case.paths.after.ran.contains(number)).find_map(|&number| {
        let entity = &study.entities[number];
        let functions = entity.both()?;
        let Sides { before: old, after: new } = Sides::of(|side| &functions[side].declaration);
        let types = Sides::of(|side| {
            let all = functions[side].declaration.parameters.iter();
            all.map(|ty| value_type(&study.diff.modern(ty))).collect::<Vec<_>>()
        });
        let callers = case.paths.after.arrows.iter().filter(|arrow| arrow.callee == number);
        let callers = callers.filter_map(|arrow| study.entities[arrow.caller?].functions.after);
        let calls = callers.flat_map(|caller| &caller.body.calls);
        let calls: Vec<_> = calls.filter(|call| call.name == new.name).collect();
        let is_converted = |&index: &usize| {
            let (was, is) = (&types.before[index], &types.after[index]);
            let passed = calls.iter().filter_map(|call| call.argument_types.get(index));
            let passed: Vec<_> = passed.map(|ty| value_type(ty)).collect();
            let is_deduced = is.contains("type-parameter") && passed.iter().all(|ty| ty == was);
            // A parameter that was inserted or removed shifts the others, and converts nothing.
            let is_in_place = types.before.len() == types.after.len();
            let is_shifted =
                !is_in_place && old.parameter_names.get(index) != new.parameter_names.get(index);
            was != is
                && !is_deduced
                && !is_shifted
                && (differs && is_in_place || passed.is_empty() || passed.iter().any(|ty| ty != is))
        };
        let index = (0..types.before.len().min(types.after.len())).find(is_converted)?;
        let written = [new, old].map(|own| own.written_parameters.get(index));
        // The same alias may stand for another type.
        let [now, was] = match written {
            [Some(now), Some(was)] if now != was => [now, was],
            _ => [&types.after[index], &types.before[index]],
        };
        let evidence = format!(
            "Parameter {} of {} is now `{now}` instead of `{was}`, so its arguments are converted on the way in.",
            index + 1,
            cite(entity, Side::After),
        );
        Some(Finding::new(Category::TypeMismatch, evidence).about(entity))
    })
}

/// A type without what does not affect the values that it holds.
fn value_type(spelled: &str) -> String {
    let text = decayed(spelled).replace("const ", "");
    text.split_once('[').map_or(text.clone(), |(element, _)| format!("{} *", element.trim()))
}
