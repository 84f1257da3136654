//! The ranges that an entry's parameters must lie in for a run to get somewhere.

use std::fmt;

use ir::{Event, FunctionId, Program, Scalar, Word};

use crate::intervals::Intervals;
use crate::prover::over_approximate;
use crate::range::{Range, float_of, is_tracked};
use crate::reason::label_of;
use crate::scope::Plan;

#[derive(Clone, Copy, Debug)]
pub enum Destination<'a> {
    Event(&'a Event),
    /// A line of the file under test. If several statements start on it, the last of them.
    Line(u32),
}

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Interval {
    /// Nothing is known, or the parameter is no number.
    Any,
    Int {
        low: Word,
        high: Word,
    },
    /// Never a NaN.
    Float {
        low: f64,
        high: f64,
    },
}

impl fmt::Display for Interval {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Interval::Any => write!(out, "any"),
            Interval::Int { low, high } if low == high => write!(out, "{low}"),
            Interval::Int { low, high } => write!(out, "[{low}, {high}]"),
            Interval::Float { low, high } => write!(out, "[{low:?}, {high:?}]"),
        }
    }
}

/// One interval for each declared parameter of `entry`: every run that meets the preconditions and
/// gets to `destination` without undefined behaviour starts within them. `None` if no run does.
pub fn ranges(
    program: &Program,
    entry: FunctionId,
    destination: Destination,
) -> Option<Vec<Interval>> {
    let parameters = &program.signature(entry).parameters;
    let events = match destination {
        Destination::Event(event) => vec![event.clone()],
        Destination::Line(line) => events_at(program, line),
    };
    let goals = events.first().and_then(|event| {
        let function = program.site(event).function;
        label_of(program, function, event)?;
        over_approximate(program, function, Plan::between(program, entry, function)?)
    });
    let Some(mut goals) = goals else { return Some(vec![Interval::Any; parameters.len()]) };
    let ways: Vec<_> =
        events.iter().filter_map(|event| goals.ways(program, event)).flatten().collect();
    let (trace, mut found) = (&goals.trace, None);
    for way in ways {
        let mut intervals = Intervals::new(&trace.graph).without_undefined_behaviour();
        if intervals.assume(&way.nodes()) {
            let all = found.get_or_insert_with(|| vec![Range::EMPTY; parameters.len()]);
            let values = &trace.starts[trace.occurrences[way.occurrence].start].parameters;
            all.iter_mut()
                .zip(values)
                .for_each(|(all, &value)| *all = all.hull(intervals.range(value)));
        }
    }
    let interval = |(range, &ty): (Range, &ir::TypeId)| match program.types[ty].scalar() {
        Some(ty @ Scalar::Int(_)) if is_tracked(ty) && range != Range::of(ty) => {
            Interval::Int { low: range.low, high: range.high }
        }
        Some(Scalar::Float(_)) if range.within(Range::NUMBERS) => {
            Interval::Float { low: float_of(range.low), high: float_of(range.high) }
        }
        _ => Interval::Any,
    };
    Some(found?.into_iter().zip(parameters).map(interval).collect())
}

/// Events of which one happens whenever `line` is reached.
fn events_at(program: &Program, line: u32) -> Vec<Event> {
    let is_here = |location: &ir::Location| location.file.0 == 0 && location.line == line;
    // The last statement to start on the line: the `S` of `if (x > 10) S;`.
    let statements = program.statements.entries().filter(|(_, site)| is_here(&site.location));
    if let Some((statement, _)) = statements.max_by_key(|(_, site)| site.location) {
        return vec![Event::Statement(statement)];
    }
    if let Some((case, _)) = program.cases.entries().find(|(_, site)| is_here(&site.location)) {
        return vec![Event::Case(case)];
    }
    if let Some((id, _)) = program.conditions.entries().find(|(_, it)| is_here(&it.site.location)) {
        return [true, false].map(|value| Event::Branch(id, value)).into();
    }
    let mut codes = program.subjects().filter_map(|id| program.functions[id].code());
    let run = codes.find_map(|code| {
        let label = code.locations.iter().position(is_here)?;
        code.insts[..=label].iter().rev().find_map(|inst| match inst {
            ir::Inst::Reach { statement } => Some(Event::Statement(*statement)),
            _ => None,
        })
    });
    run.into_iter().collect()
}
