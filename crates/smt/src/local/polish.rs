//! Makes a solution plainer, and nearer to the start.

use super::order::{first, roundings};
use super::search::Search;
use crate::{Model, Node, Term};

impl Search<'_> {
    /// Nothing may be violated.
    pub(super) fn polished(&mut self) -> Model {
        let limit = 2 * self.state.work + 2000;
        for (variable, start) in self.state.changed(self.terms, 0) {
            if self.state.work < limit && !self.accepts(variable, start) {
                self.simplify(variable, start);
            }
        }
        let entry = |(variable, _)| match self.terms.node(variable) {
            Node::Var(key) => Some((key, self.state.value(variable))),
            _ => None,
        };
        self.state.changed(self.terms, 0).into_iter().filter_map(entry).collect()
    }

    fn simplify(&mut self, variable: Term, start: u128) {
        let (sort, now) = (self.terms.sort(variable), self.state.value(variable));
        if sort.is_float() {
            let plain = roundings(sort.float(now)).map(|value| sort.float_bits(value));
            plain.into_iter().any(|bits| bits == now || self.accepts(variable, bits));
            return;
        }
        let away = sort.signed(now.wrapping_sub(start));
        let at = |steps: u128| {
            start.wrapping_add(steps.wrapping_mul(away.signum() as u128)) & sort.mask()
        };
        // If one step back fails, the value is on a boundary already.
        first(0, away.unsigned_abs() - 1, |steps| self.accepts(variable, at(steps)));
    }

    /// Sets a variable, unless that violates something.
    fn accepts(&mut self, variable: Term, value: u128) -> bool {
        let mark = self.state.mark();
        self.state.set(self.terms, variable, value);
        let holds = self.state.violated.is_empty();
        if !holds {
            self.state.undo(mark);
        }
        holds
    }
}
