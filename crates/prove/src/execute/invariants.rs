//! The ranges that a loop's variables keep, by iteration with widening and then narrowing.

use std::collections::BTreeSet;

use ir::{Constant, Inst, Reg, Scalar, Source, Word};

use super::{Edge, Executor, Frame, State};
use crate::flow::Loop;
use crate::graph::Node;
use crate::intervals::Intervals;
use crate::range::{Range, is_tracked};

/// Bounds move freely in the first iterations, then to the loop's constants, then to their type's.
const PLAIN: usize = 2;
const GENTLE: usize = 14;
/// The work after which a loop's ranges are widened at once, and after which they are given up.
const HURRY: usize = 20_000;
const GIVE_UP: usize = 100_000;
/// How many of the innermost dominating conditions are used.
const CONTEXT: usize = 32;

/// A register whose value passes from round to round, and what stands for it as a round starts.
#[derive(Clone, Copy)]
pub(super) struct Carried {
    pub reg: Reg,
    pub variable: Node,
}

impl Executor<'_> {
    /// Confines each variable to a range that holds `before` the loop and on each edge `again`.
    pub(super) fn confine(
        &mut self,
        frame: &Frame,
        of: &Loop,
        carried: &[Carried],
        before: &State,
        again: &[Edge],
    ) {
        let is_counter = |carried: &Carried| {
            let ty = frame.code.registers[carried.reg].ty;
            matches!(ty, Scalar::Int(_)) && is_tracked(ty)
        };
        let carried: Vec<Carried> = carried.iter().copied().filter(is_counter).collect();
        if carried.is_empty() || self.spent() > 4 * self.budget {
            return;
        }
        let mut work = 0;
        let found =
            self.fixed_point(&self.thresholds(frame, of), &carried, before, again, &mut work);
        self.steps += work / 16;
        for (carried, range) in carried.iter().zip(found.unwrap_or_default()) {
            if !range.is_empty() {
                self.trace.graph.confine(carried.variable, range);
            }
        }
    }

    fn fixed_point(
        &self,
        thresholds: &BTreeSet<Word>,
        carried: &[Carried],
        before: &State,
        again: &[Edge],
        work: &mut usize,
    ) -> Option<Vec<Range>> {
        let limits: Vec<Range> =
            carried.iter().map(|c| self.trace.graph.range(c.variable)).collect();
        let mut first = vec![Range::EMPTY; carried.len()];
        self.include(&mut first, before, carried, &limits, work);
        if first.iter().any(|range| range.is_empty()) {
            return None;
        }
        let mut ranges = first.clone();
        for iteration in 0.. {
            let mut next = first.clone();
            for edge in again {
                self.include(&mut next, &edge.state, carried, &ranges, work);
                if *work > GIVE_UP {
                    return None;
                }
            }
            // What one round makes of ranges that it keeps is kept too, and may be narrower.
            if next.iter().zip(&ranges).all(|(next, range)| next.within(*range)) {
                return Some(next);
            }
            let is_gentle = iteration < GENTLE && *work < HURRY;
            for ((range, next), limit) in ranges.iter_mut().zip(next).zip(&limits) {
                let widen = |end: Word, threshold: Option<&Word>, limit: Word| match threshold {
                    _ if iteration < PLAIN => end,
                    Some(&threshold) if is_gentle => threshold,
                    _ => limit,
                };
                if next.low < range.low {
                    range.low = widen(next.low, thresholds.range(..=next.low).last(), limit.low);
                }
                if next.high > range.high {
                    range.high = widen(next.high, thresholds.range(next.high..).next(), limit.high);
                }
                *range = range.meet(*limit);
            }
        }
        None
    }

    /// Adds to `all` what `state` may hold while the variables lie in `ranges`.
    fn include(
        &self,
        all: &mut [Range],
        state: &State,
        carried: &[Carried],
        ranges: &[Range],
        work: &mut usize,
    ) {
        let graph = &self.trace.graph;
        let mut intervals = Intervals::new(graph);
        carried.iter().zip(ranges).for_each(|(c, &range)| intervals.confine(c.variable, range));
        let literals = self.trace.guards.literals(state.guard);
        let nearest = &literals[literals.len().saturating_sub(CONTEXT)..];
        if intervals.assume(&nearest.iter().map(|literal| literal.0).collect::<Vec<_>>()) {
            for (all, carried) in all.iter_mut().zip(carried) {
                let limit = graph.range(carried.variable);
                *all = match state.registers[carried.reg.0 as usize] {
                    Some(value) if *all != limit => all.hull(intervals.range(value)),
                    _ => limit,
                };
            }
        }
        *work += intervals.work + 1;
    }

    /// The numbers that the loop compares with or assigns, and their neighbours.
    fn thresholds(&self, frame: &Frame, of: &Loop) -> BTreeSet<Word> {
        let operands = of.span.clone().flat_map(|at| match frame.code.insts[at as usize] {
            Inst::Branch { left, right, .. } | Inst::Compare { left, right, .. } => {
                vec![left, right]
            }
            Inst::Copy { from, .. } => vec![from],
            _ => Vec::new(),
        });
        let numbers = operands.filter_map(|operand| match operand.source() {
            Source::Constant(constant) => match self.program.constants[constant] {
                Constant::Word(Scalar::Int(int), word) if int.bits <= 64 => Some(word),
                _ => None,
            },
            Source::Reg(_) => None,
        });
        numbers.flat_map(|number| number - 1..=number + 1).chain([0]).collect()
    }
}
