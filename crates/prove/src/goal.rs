//! Events as conjunctions of literals.

use ir::{Event, Program};
use rustc_hash::FxHashMap;

use crate::execute::{Mark, Trace};
use crate::graph::Node;
use crate::guard::Cause;

/// All that holds when an event happens at one occurrence, outermost first.
pub struct Way {
    pub occurrence: usize,
    pub literals: Vec<(Node, Cause)>,
}

impl Way {
    /// The literals that have one of `causes`, and those that are never left out.
    pub fn restricted(&self, causes: &[Cause]) -> Vec<Node> {
        let is_kept = |cause: &Cause| *cause == Cause::Given || causes.contains(cause);
        self.literals.iter().filter(|(_, cause)| is_kept(cause)).map(|&(node, _)| node).collect()
    }

    pub fn nodes(&self) -> Vec<Node> {
        self.literals.iter().map(|&(node, _)| node).collect()
    }
}

/// Where an event happens, and the outcome that it needs there; `None` for an empty prefix.
pub fn mark_of(program: &Program, event: &Event) -> Option<(Mark, bool)> {
    Some(match event {
        Event::Statement(statement) => (Mark::Statement(*statement), true),
        Event::Branch(condition, value) => (Mark::Condition(*condition), *value),
        Event::Case(case) => (Mark::Case(*case), true),
        Event::Vector(decision, vector) => {
            let last = vector.iter().rposition(Option::is_some)?;
            (Mark::Condition(program.decisions[*decision].conditions[last]), vector[last]?)
        }
    })
}

/// A finished trace, indexed by mark.
pub struct Goals {
    pub trace: Trace,
    by_mark: FxHashMap<Mark, Vec<usize>>,
}

impl Goals {
    pub fn new(trace: Trace) -> Self {
        let mut by_mark: FxHashMap<Mark, Vec<usize>> = FxHashMap::default();
        for (index, occurrence) in trace.occurrences.iter().enumerate() {
            by_mark.entry(occurrence.mark).or_default().push(index);
        }
        Self { trace, by_mark }
    }

    /// Every way for `event` to happen, in the order of execution; `None` if it is about nothing.
    pub fn ways(&mut self, program: &Program, event: &Event) -> Option<Vec<Way>> {
        let (mark, outcome) = mark_of(program, event)?;
        let Trace { graph, guards, occurrences, starts, .. } = &mut self.trace;
        let way = |&index: &usize| {
            let occurrence = &occurrences[index];
            let stated = starts[occurrence.start].preconditions.iter().enumerate();
            let mut literals: Vec<(Node, Cause)> = stated
                .map(|(number, stated)| (stated.0, Cause::Precondition(occurrence.start, number)))
                .chain(guards.literals(occurrence.guard))
                .collect();
            if let Event::Vector(_, vector) = event {
                for &(condition, truth) in &occurrence.earlier {
                    let Some(value) = vector[program.conditions[condition].index] else { continue };
                    literals
                        .push((graph.literal(truth, value), Cause::Condition(condition, value)));
                }
            }
            literals.push((graph.literal(occurrence.truth, outcome), Cause::Goal));
            Way { occurrence: index, literals }
        };
        Some(self.by_mark.get(&mark).into_iter().flatten().map(way).collect())
    }
}
