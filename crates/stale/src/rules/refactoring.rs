//! The eight valid rules: what kind of change it was, when no difference was found.

use std::collections::BTreeSet;

use super::calls::{Call, Difference, callee_key, ends, forwards, named_calls};
use super::{Finding, cite, instance};
use crate::code::{Function, Kind, Word};
use crate::diff::Status;
use crate::study::{Case, Entity, Study};
use crate::{Category, Side, Sides};

pub fn find(study: &Study, case: &Case) -> Option<Finding> {
    let rules = [
        recursion,
        mediator,
        delegation,
        instance::receiver_changed,
        instance::handed_over,
        instance::rebound,
        helper,
        renaming,
        order,
        variables,
    ];
    rules.iter().find_map(|rule| rule(study, case))
}

/// The edited functions that the test ran, each with its number.
pub(super) fn edited<'s, 'a>(
    study: &'s Study<'a>,
    case: &'s Case,
) -> impl Iterator<Item = (usize, &'s Entity<'a>, Sides<&'a Function>)> {
    let entities = case.changed.iter().map(|&number| (number, &study.entities[number]));
    entities
        .filter(|(_, entity)| entity.status == Status::Edited)
        .filter_map(|(number, entity)| Some((number, entity, entity.both()?)))
}

/// The functions that `start` names in one revision, and those that the changed ones among them name.
fn reach(study: &Study, side: Side, start: usize, others: &BTreeSet<usize>) -> BTreeSet<usize> {
    let (mut found, mut open) = (BTreeSet::new(), vec![start]);
    while let Some(next) = open.pop() {
        let Some(function) = study.entities[next].functions[side] else { continue };
        for call in named_calls(study, side, function) {
            // A call that may go to several functions is not known to be recursive.
            let is_certain = call.targets.len() == 1 || call.site.receiver.is_empty();
            let fresh =
                call.targets.iter().copied().filter(|&target| is_certain && found.insert(target));
            open.extend(fresh.filter(|target| {
                study.entities[*target].status != Status::Same || !others.contains(target)
            }));
        }
    }
    found
}

pub fn recursion(study: &Study, case: &Case) -> Option<Finding> {
    let shared = case.paths.before.ran.intersection(&case.paths.after.ran).copied().collect();
    edited(study, case).find_map(|(number, entity, _)| {
        let shapes = Sides::of(|side| {
            let mut parts = reach(study, side, number, &shared);
            parts.retain(|part| {
                study.entities[*part].status != Status::Same || !shared.contains(part)
            });
            parts.insert(number);
            let functions =
                || parts.iter().filter_map(|&part| study.entities[part].functions[side]);
            let recursive = parts
                .iter()
                .filter(|&&part| reach(study, side, part, &shared).contains(&part))
                .count();
            let lambdas = functions().filter(|function| has_recursive_lambda(function)).count();
            (functions().map(|function| function.body.loops).sum::<usize>(), recursive + lambdas)
        });
        let ((old_loops, old_recursive), (new_loops, new_recursive)) =
            (shapes.before, shapes.after);
        let change = if new_recursive > old_recursive && new_loops < old_loops {
            "A loop became recursion"
        } else if new_recursive < old_recursive && new_loops > old_loops {
            "Recursion became a loop"
        } else {
            return None;
        };
        Some(
            Finding::new(
                Category::RecursionReplacement,
                format!("{change} in {}.", cite(entity, Side::After)),
            )
            .about(entity),
        )
    })
}

/// Whether a variable's own initialiser calls it, or a lambda's parameter is passed to itself.
fn has_recursive_lambda(function: &Function) -> bool {
    let body = &function.body;
    body.words.windows(3).enumerate().any(|(index, words)| {
        let is_recursive = |local: usize| {
            body.locals[local].contains(&index)
                && words[0].point > body.words[body.locals[local].start].point
                && body.words[body.locals[local].start..index]
                    .iter()
                    .any(|word| word.local == Some(local))
                || words[2].local == Some(local)
        };
        words[1].text == "(" && words[0].local.is_some_and(is_recursive)
    })
}

fn mediator(study: &Study, case: &Case) -> Option<Finding> {
    let is_forwarder =
        |side: Side, number: usize| study.entities[number].functions[side].is_some_and(forwards);
    let ends = |side, start| ends(study, case, side, start);
    let mut found = Vec::new();
    for (side, other, verb) in
        [(Side::After, Side::Before, "now goes"), (Side::Before, Side::After, "no longer goes")]
    {
        for arrow in &case.paths[side].arrows {
            let Some(caller) = arrow.caller.filter(|caller| case.paths[other].ran.contains(caller))
            else {
                continue;
            };
            let (from, through) = (&study.entities[caller], &study.entities[arrow.callee]);
            let is_swapped =
                side == Side::After && study.diff.renamed_classes.contains(&through.scope);
            let is_other_object = !study.code(side).is_a(&from.scope, &through.scope);
            if !(is_forwarder(side, arrow.callee) && is_other_object)
                || case.paths[other].callees(caller).contains(&arrow.callee) && !is_swapped
            {
                continue;
            }
            // The chain must exist in the other revision too, or the work itself was moved.
            let is_library = case.paths[side]
                .callees(arrow.callee)
                .iter()
                .all(|&callee| study.entities[callee].is_special());
            let is_chain = !ends(side, arrow.callee).is_disjoint(&ends(other, caller))
                || from.function().is_none();
            if is_chain && !(is_library && side == Side::After && !is_swapped) {
                let evidence = format!(
                    "A call in {} {verb} through {}, which only passes it along.",
                    from.title(),
                    cite(through, side)
                );
                found.push(Finding::new(Category::MediatorAdjustment, evidence).at(
                    side,
                    through.location(side),
                    "the mediator",
                ));
            }
        }
    }
    found.into_iter().next()
}

/// The calls that edited functions gained, of functions that they did not name before.
fn new_calls<'s, 'a>(
    study: &'s Study<'a>,
    case: &'s Case,
) -> Vec<(&'s Entity<'a>, Call<'a>, Option<String>)> {
    let mut found = Vec::new();
    for (number, entity, functions) in edited(study, case) {
        let Some(Difference { lost, gained, has_shrunk }) = Difference::of(study, number) else {
            continue;
        };
        let replaced = lost.first().map(|call| call.cite(study, Side::Before));
        let kept = named_calls(study, Side::After, functions.after).into_iter();
        let kept: Vec<_> =
            kept.filter(|own| !gained.iter().any(|new| std::ptr::eq(new.site, own.site))).collect();
        let is_old = |new: &Word| {
            functions.before.body.words.iter().any(|old| old.text == new.text && old.text != "std")
        };
        let does_work = |call: &Call| {
            // Such as `Shared()` in `Shared().Find()`, which only says on which object.
            let is_accessor =
                kept.iter().any(|own| own.site.receiver == call.site.words) && lost.is_empty();
            let is_detail = call.targets.is_empty()
                && functions.after.body.words[call.site.receiver.clone()]
                    .first()
                    .is_some_and(is_old)
                && lost.is_empty()
                && functions.after.body.loops >= functions.before.body.loops;
            has_shrunk && !is_accessor && !is_detail
        };
        found.extend(
            gained.into_iter().filter(does_work).map(|call| (entity, call, replaced.clone())),
        );
    }
    // A function written for the change says more about it than one that was there.
    found.sort_by_key(|(_, call, _)| {
        (
            !call.targets.iter().any(|&target| study.entities[target].status == Status::Added),
            call.targets.is_empty(),
        )
    });
    found
}

/// Whether a call goes to a method of another of the project's classes.
fn is_delegation(study: &Study, from: &Entity, call: &Call) -> bool {
    let code = study.code(Side::After);
    let is_foreign =
        |scope: &str| code.classes.contains_key(scope) && !code.is_a(&from.scope, scope);
    match &call.site.callee {
        Some(callee) => callee.kind != Kind::Free && is_foreign(&callee.scope),
        None => {
            let scopes =
                || call.targets.iter().map(|&target| study.entities[target].scope.as_str());
            scopes().next().is_some()
                && (scopes().all(is_foreign)
                    || !call.site.receiver.is_empty() && scopes().any(is_foreign))
        }
    }
}

fn delegation(study: &Study, case: &Case) -> Option<Finding> {
    let calls = new_calls(study, case);
    let is_added = |call: &Call| {
        call.targets.iter().any(|&target| study.entities[target].status == Status::Added)
    };
    let any_added = calls.iter().any(|(_, call, _)| is_added(call));
    let named = calls
        .iter()
        .find(|(from, call, _)| is_delegation(study, from, call) && is_added(call) == any_added);
    // Work that a library's object now does.
    let is_on_object = |call: &Call| call.targets.is_empty() && !call.site.receiver.is_empty();
    let all_on_objects = calls.iter().all(|(_, call, old)| is_on_object(call) && old.is_none());
    let named = named.or(calls.first().filter(|_| all_on_objects));
    let named = named.map(|(from, call, _)| (*from, call.cite(study, Side::After)));
    // A function object is called without a name.
    let (from, to) = named.or_else(|| {
        edited(study, case).find_map(|(number, from, _)| {
            let mut callees =
                case.paths.after.callees(number).into_iter().map(|callee| &study.entities[callee]);
            let functor =
                callees.find(|to| to.name == "operator()" && to.status == Status::Added)?;
            Some((from, cite(functor, Side::After)))
        })
    })?;
    let evidence = format!("{} now hands its work to {to}.", cite(from, Side::After));
    Some(Finding::new(Category::DelegatedCall, evidence).about(from))
}

fn helper(study: &Study, case: &Case) -> Option<Finding> {
    let (from, call, replaced) = new_calls(study, case).into_iter().next()?;
    let instead = replaced.unwrap_or("doing the work itself".into());
    let evidence = format!(
        "{} now calls {} instead of {instead}.",
        from.title(),
        call.cite(study, Side::After)
    );
    Some(Finding::new(Category::HelperReplacement, evidence).at(
        Side::After,
        &call.place,
        "the call",
    ))
}

fn renaming(study: &Study, case: &Case) -> Option<Finding> {
    let renamed = case.changed.iter().map(|&number| &study.entities[number]).filter_map(|entity| {
        let Status::Renamed(old, new) = &entity.status else { return None };
        Some((*new != entity.qualified(), entity, old, new))
    });
    let (_, entity, old, new) = renamed.min_by_key(|(is_user, ..)| *is_user)?;
    Some(
        Finding::new(
            Category::MethodRenaming,
            format!("{old} is now called {new}; the code is the same."),
        )
        .about(entity),
    )
}

fn order(study: &Study, case: &Case) -> Option<Finding> {
    edited(study, case).find_map(|(_, entity, functions)| {
        let is_reordered = |items: Sides<Vec<String>>| {
            let sorted = Sides::of(|side| {
                let mut sorted: Vec<_> = items[side].iter().collect();
                sorted.sort();
                sorted
            });
            items.before != items.after && sorted.before == sorted.after
        };
        let words = Sides::of(|side| {
            functions[side].body.words.iter().map(|word| study.diff.word(word).to_owned()).collect()
        });
        // Reordering may take a temporary, so what both revisions have is compared.
        let units = Sides::of(|side| {
            functions[side]
                .body
                .units
                .iter()
                .map(|unit| study.diff.text(functions[side], &unit.words))
                .collect::<Vec<_>>()
        });
        let kept = Sides::of(|side| {
            units[side]
                .iter()
                .filter(|text| units.before.contains(text) && units.after.contains(text))
                .cloned()
                .collect()
        });
        let calls = Sides::of(|side| {
            let mut calls = named_calls(study, side, functions[side]);
            // A call happens after those in its arguments.
            calls.sort_by_key(|call| call.site.words.end);
            calls.iter().map(|call| callee_key(study, call)).collect()
        });
        [words, kept, calls].into_iter().any(is_reordered).then(|| {
            let evidence =
                format!("{} does the same things in another order.", cite(entity, Side::After));
            Finding::new(Category::OrderChange, evidence).about(entity)
        })
    })
}

fn variables(study: &Study, case: &Case) -> Option<Finding> {
    let mut entities = case.changed.iter().map(|&number| &study.entities[number]);
    if entities.clone().any(|entity| entity.status.may_behave_otherwise()) {
        return None;
    }
    entities.find_map(|entity| {
        let Status::VariablesRenamed(old, new) = &entity.status else { return None };
        let evidence = format!(
            "Only names of variables changed in {}, such as `{old}` to `{new}`.",
            cite(entity, Side::After)
        );
        Some(Finding::new(Category::VariableRenaming, evidence).about(entity))
    })
}
