//! Lines up two call sequences, so that a call made in both revisions has one row in both diagrams.

use similar::{Algorithm, DiffTag, capture_diff_slices};
use stale::{Call, Sides};

/// Rows that are kept on each side of a difference.
const CONTEXT: usize = 3;
const MOST_CALLS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Row {
    /// Indices into the two sequences. `same` if both revisions make this call.
    Calls { index: Sides<Option<usize>>, same: bool },
    /// Calls that are left out.
    Gap(Sides<usize>),
}

pub fn rows(calls: &Sides<Vec<Call>>) -> Vec<Row> {
    let pairs = pairs(calls);
    let changed = |calls: &[Call], index: Option<usize>| index.is_some_and(|it| calls[it].changed);
    let notable = |&(index, same): &(Sides<Option<usize>>, bool)| {
        !same || changed(&calls.before, index.before) || changed(&calls.after, index.after)
    };
    // The sequences are first shown where they part, which may be long after a changed function ran.
    let parting = pairs.iter().position(|&(_, same)| !same).unwrap_or(0);
    let start = parting.saturating_sub(MOST_CALLS / 4);

    let mut rows = Vec::new();
    let mut shown = 0;
    for (at, &(index, same)) in pairs.iter().enumerate() {
        let near = &pairs[at.saturating_sub(CONTEXT)..pairs.len().min(at + CONTEXT + 1)];
        let wanted = at >= start && shown < MOST_CALLS && near.iter().any(notable);
        if wanted || pairs.len() <= MOST_CALLS / 2 {
            rows.push(Row::Calls { index, same });
            shown += 1;
            continue;
        }
        if !matches!(rows.last(), Some(Row::Gap(_))) {
            rows.push(Row::Gap(Sides::default()));
        }
        if let Some(Row::Gap(hidden)) = rows.last_mut() {
            hidden.before += usize::from(index.before.is_some());
            hidden.after += usize::from(index.after.is_some());
        }
    }
    rows
}

fn pairs(calls: &Sides<Vec<Call>>) -> Vec<(Sides<Option<usize>>, bool)> {
    let [before, after] = [&calls.before, &calls.after].map(|calls| {
        calls
            .iter()
            .map(|it| (&it.owner, &it.function, &it.parameters, &it.arguments))
            .collect::<Vec<_>>()
    });
    let mut pairs = Vec::new();
    for step in capture_diff_slices(Algorithm::Myers, &before, &after) {
        let (tag, mut old, mut new) = step.as_tag_tuple();
        for _ in 0..old.len().max(new.len()) {
            pairs.push((Sides { before: old.next(), after: new.next() }, tag == DiffTag::Equal));
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use stale::Location;

    use super::*;

    fn call(name: u8) -> Call {
        Call {
            depth: 1,
            owner: "T".into(),
            function: name.to_string(),
            arguments: String::new(),
            parameters: Vec::new(),
            location: Location { file: "t.cc".into(), line: 1 },
            changed: name == 0,
        }
    }

    #[test]
    fn every_call_is_shown_or_counted_in_order_and_the_first_difference_is_shown() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let before: Vec<Call> =
                (0..random.usize(1..200)).map(|_| call(random.u8(..9))).collect();
            let mut after = before.clone();
            after.truncate(random.usize(1..300));
            for _ in 0..random.usize(..4) {
                after.insert(random.usize(..after.len()), call(random.u8(..20)));
            }
            let calls = Sides { before, after };
            let mut next = Sides::<usize>::default();
            let mut difference_shown = false;
            for row in rows(&calls) {
                let step = match row {
                    Row::Gap(hidden) => hidden,
                    Row::Calls { index: Sides { before, after }, same } => {
                        assert!(before.is_none_or(|it| it == next.before));
                        assert!(after.is_none_or(|it| it == next.after));
                        assert!(!same || calls.before[next.before] == calls.after[next.after]);
                        difference_shown |= !same;
                        Sides { before: before.iter().len(), after: after.iter().len() }
                    }
                };
                next = Sides { before: next.before + step.before, after: next.after + step.after };
            }
            assert_eq!((next.before, next.after), (calls.before.len(), calls.after.len()));
            assert_eq!(difference_shown, calls.before != calls.after);
        }
    }
}
