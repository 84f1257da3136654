//! Applies the user's reasons why gaps are acceptable, and finds those that no longer apply.

use ir::Criterion;
use report::{File, Kind, Obligation, Status};

use crate::Goal;
use crate::config::Justification;

pub fn apply(file: &mut File, justifications: &[Justification], goal: &Goal) {
    for justification in justifications {
        let matched = matches(&file.obligations, justification);
        let is_covered = |&index: &usize| file.obligations[index].status == Status::Covered;
        if matched.iter().all(is_covered) && is_in_view(file, justification, goal) {
            let what =
                justification.text.as_ref().map_or("the gap".into(), |text| format!("`{text}`"));
            file.errors.push(format!(
                "{}: {what} in {} is {}; remove this justification",
                justification.place,
                justification.function,
                if matched.is_empty() { "gone" } else { "covered now" },
            ));
        }
        for index in matched {
            let obligation = &mut file.obligations[index];
            if obligation.status == Status::Open {
                obligation.status = Status::Justified;
                obligation.reason.clone_from(&justification.reason);
            }
        }
    }
}

/// Whether this run has every obligation that the justification may be about.
fn is_in_view(file: &File, justification: &Justification, goal: &Goal) -> bool {
    let widest = if justification.value.is_some() { Kind::Branch } else { Kind::Mcdc };
    let has_kind = match justification.kind.unwrap_or(widest) {
        Kind::Statement => true,
        Kind::Branch => goal.criterion != Criterion::Statement,
        Kind::Mcdc => goal.criterion == Criterion::Mcdc,
        Kind::DefUse => goal.criterion == Criterion::DefUse,
        Kind::Path => goal.criterion == Criterion::Path,
    };
    let has_function =
        file.functions.iter().any(|function| function.name == justification.function);
    has_kind && (has_function || goal.functions.is_empty())
}

fn matches(obligations: &[Obligation], justification: &Justification) -> Vec<usize> {
    let squeezed =
        |text: &str| text.replace(char::is_whitespace, "").trim_end_matches(';').to_owned();
    let text = justification.text.as_deref().map(squeezed);
    let named = obligations.iter().enumerate().filter(|(_, obligation)| {
        obligation.function == justification.function
            && text.as_ref().is_none_or(|text| *text == squeezed(&obligation.text))
    });
    let named: Vec<_> = named.collect();
    let places = named.chunk_by(|(_, a), (_, b)| (a.line, a.column) == (b.line, b.column));
    let chosen =
        places.zip(1..).filter(|(_, nth)| justification.occurrence.is_none_or(|n| n.get() == *nth));
    chosen
        .flat_map(|(place, _)| place)
        .filter(|(_, o)| justification.kind.is_none_or(|kind| kind == o.kind))
        .filter(|(_, o)| justification.value.is_none_or(|value| o.value != Some(!value)))
        .map(|(index, _)| *index)
        .collect()
}
