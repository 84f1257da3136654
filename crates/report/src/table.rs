//! A decision's truth table as text.

use logic::Independence;

use crate::Decision;
use crate::style::{columns, shorten};

/// `T`, `F`, or `-` for a condition that is skipped.
pub fn letter(value: Option<bool>) -> &'static str {
    value.map_or("-", |value| if value { "T" } else { "F" })
}

pub fn independence(kind: Independence) -> &'static str {
    match kind {
        Independence::UniqueCause => "unique-cause",
        Independence::Masking => "masking",
    }
}

/// The rows that tests evaluate, then each condition's pair. `row_label` and `test_label` name
/// a row and a test by position.
pub fn truth_table(
    decision: &Decision,
    row_label: impl Fn(usize) -> String,
    test_label: impl Fn(usize) -> String,
) -> String {
    let label = |index: usize| format!("c{}", index + 1);
    let labels = (0..decision.conditions.len()).map(label);
    let header = ["row".into()].into_iter().chain(labels).chain(["result".into(), "tests".into()]);
    let mut rows = vec![header.collect::<Vec<String>>()];
    for (index, row) in decision.rows.iter().enumerate() {
        let mut cells = vec![row_label(index)];
        cells.extend(row.values.iter().chain([&Some(row.outcome)]).map(|v| letter(*v).into()));
        cells.push(row.tests.iter().map(|&test| test_label(test)).collect::<Vec<_>>().join(", "));
        rows.push(cells);
    }
    let pairs = decision.conditions.iter().enumerate().map(|(index, condition)| {
        let pair = condition.pair.map_or("no pair".into(), |pair| {
            let [yes, no] = pair.rows.map(&row_label);
            format!("rows {yes} and {no}, {}", independence(pair.independence))
        });
        vec![label(index), shorten(&condition.text, 60), pair]
    });
    columns(&rows, 2) + &columns(&pairs.collect::<Vec<_>>(), 2)
}
