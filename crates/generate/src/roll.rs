//! Checks that the functions which the user named, as entries or in contracts, turned up in some
//! source of the run.

use anyhow::Result;
use report::{Report, Roll};

use crate::subject::check_functions;
use crate::suggest;

/// Adds to `report` each contract that was not used. An entry that is missing is bad input.
pub fn call(roll: &Roll, report: &mut Report) -> Result<()> {
    // A source that failed may be the one that has them.
    if !report.failures.is_empty() {
        return Ok(());
    }
    check_functions(&report.run.functions, &Vec::from_iter(roll.defined.iter().cloned()))?;
    let unused = roll.contracts.iter().filter(|(name, _)| !roll.contracted.contains(*name));
    let message = |(name, contract): (&String, &String)| {
        if roll.defined.contains(name) {
            return format!("{contract} was not used: the configuration leaves that function out");
        }
        let free = roll.defined.difference(&roll.contracted).map(String::as_str);
        let near = suggest::nearest(name, free).filter(|(edits, _)| *edits <= 2);
        let hint = suggest::hint(name, near.map(|(_, near)| near));
        format!("{contract} was not used: no source of this run defines that function{hint}")
    };
    let notes = if roll.is_whole { &mut report.errors } else { &mut report.warnings };
    notes.extend(unused.map(message));
    Ok(())
}
