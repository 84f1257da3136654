//! Moves that treat a comparison as a black box, for terms that have no usable inverse.

use super::order::{float_key, unkey};
use super::search::Search;
use crate::{Binary, Node, Range, Term};

/// A variable's position, as an offset into its domain, and what the comparison made of it.
#[derive(Clone, Copy)]
struct Probe {
    offset: u128,
    /// The left operand less the right.
    difference: f64,
    holds: bool,
}

/// One variable against one comparison.
#[derive(Clone, Copy)]
struct Line {
    root: Term,
    variable: Term,
    domain: Range,
    signed: bool,
}

impl Search<'_> {
    /// Moves one variable to where the comparison `root` holds, or else comes nearest to that:
    /// by secants and doubling steps until the difference changes sign, and then by bisection.
    pub(super) fn line_search(&mut self, root: Term, variable: Term) {
        let bounds = self.bounds.of(variable);
        let signed = bounds.is_full() || bounds.wraps();
        let domain = self.domain(variable, signed);
        let line = Line { root, variable, domain, signed };
        let here = self.probe(line, domain.offset(domain.nearest(self.key(variable))));
        let mut best = here;
        let sort = self.terms.sort(variable);
        let origin = self.position(line, here);
        let unit = if sort.is_float() { (origin.abs() / 1024.0).max(1.0 / 1024.0) } else { 1.0 };
        let mut last = here;
        let mut step = if self.random.bool() { unit } else { -unit };
        let mut next = origin + step;
        let mut setbacks = 0;
        for _ in 0..40 {
            if best.holds || setbacks > 8 || self.state.work > self.move_limit {
                break;
            }
            let probe = self.probe(line, self.offset(line, next));
            if probe.holds || probe.difference * best.difference < 0.0 {
                best = self.bisect(line, best, probe);
                break;
            }
            let (from, to) = (self.position(line, last), self.position(line, probe));
            let secant = to - probe.difference * (to - from) / (probe.difference - last.difference);
            let improves =
                probe.difference.abs() < best.difference.abs() || best.difference.is_nan();
            if improves {
                best = probe;
            } else {
                setbacks += 1;
                step *= -8.0;
            }
            let centre = self.position(line, best);
            let is_useful = secant.is_finite() && (improves || setbacks == 1);
            next = if is_useful { secant } else { centre + step };
            if self.offset(line, next) == best.offset {
                next = centre + step;
            }
            last = probe;
        }
        let key = domain.at(best.offset);
        self.state.set(self.terms, variable, unkey(sort, key));
    }

    /// `outside` does not hold; `beyond` holds or has the other sign.
    fn bisect(&mut self, line: Line, mut outside: Probe, mut beyond: Probe) -> Probe {
        let mut found = beyond.holds.then_some(beyond);
        while outside.offset.abs_diff(beyond.offset) > 1 && self.state.work <= self.move_limit {
            let middle = self.probe(line, outside.offset.midpoint(beyond.offset));
            found = if middle.holds { Some(middle) } else { found };
            if middle.holds || middle.difference * outside.difference < 0.0 {
                beyond = middle;
            } else {
                outside = middle;
            }
        }
        found.unwrap_or(if outside.difference.abs() < beyond.difference.abs() {
            outside
        } else {
            beyond
        })
    }

    fn position(&self, line: Line, probe: Probe) -> f64 {
        self.number(self.terms.sort(line.variable), line.domain.at(probe.offset), line.signed)
    }

    /// The offset nearest to a number.
    fn offset(&self, Line { variable, domain, signed, .. }: Line, position: f64) -> u128 {
        let sort = self.terms.sort(variable);
        let low = self.number(sort, domain.start, signed);
        let key = match position {
            _ if sort.is_float() => float_key(sort, position),
            ..0.0 => position.round() as i128 as u128 & sort.mask(),
            _ => position.round() as u128 & sort.mask(),
        };
        match position {
            _ if position <= low => 0,
            _ if position >= self.number(sort, domain.end(), signed) => domain.span,
            _ => domain.offset(key).min(domain.span),
        }
    }

    fn probe(&mut self, line: Line, offset: u128) -> Probe {
        let mark = self.state.mark();
        let sort = self.terms.sort(line.variable);
        self.state.set(self.terms, line.variable, unkey(sort, line.domain.at(offset)));
        let probe =
            Probe { offset, difference: self.difference(line.root), holds: self.is_met(line.root) };
        self.state.undo(mark);
        probe
    }

    /// Never zero while the comparison fails, so that it always has a sign.
    fn difference(&self, root: Term) -> f64 {
        let Node::Binary(op, a, b) = self.terms.node(root) else { return 1.0 };
        let (sort, x, y) = (self.terms.sort(a), self.state.value(a), self.state.value(b));
        let difference = match op {
            _ if sort.is_float() => sort.float(x) - sort.float(y),
            Binary::Ult if x < y => -((y - x) as f64),
            Binary::Ult => (x - y) as f64,
            _ => sort.signed(x).saturating_sub(sort.signed(y)) as f64,
        };
        let tie = if sort.is_float() { 1e-100 } else { 0.5 };
        match op {
            _ if difference != 0.0 => difference,
            Binary::FloatLe => -tie,
            _ => tie,
        }
    }

    /// Solves an equation as if each bit of it were an exclusive or of the variables' bits, which
    /// is so for CRCs, parities and shift registers.
    pub(super) fn solve_bits(&mut self, root: Term, variables: &[Term]) {
        let Node::Binary(Binary::Eq, a, b) = self.terms.node(root) else { return };
        let residue = |search: &Self| search.state.value(a) ^ search.state.value(b);
        let start = residue(self);
        // Each row is a change in the residue, with the set of flips that makes it.
        let mut rows: Vec<(u128, u128)> = Vec::new();
        let mut flips: Vec<(Term, u8)> = Vec::new();
        let reduce = |rows: &[(u128, u128)], row: (u128, u128)| {
            rows.iter().fold(row, |row, by| {
                if row.0 ^ by.0 < row.0 { (row.0 ^ by.0, row.1 ^ by.1) } else { row }
            })
        };
        for &variable in variables {
            let (value, bounds) = (self.state.value(variable), self.bounds.of(variable));
            for bit in (0..bounds.width).filter(|bit| bounds.contains(value ^ 1 << bit)) {
                if self.state.work > self.move_limit || flips.len() == 128 {
                    return;
                }
                let mark = self.state.mark();
                self.state.set(self.terms, variable, value ^ 1 << bit);
                let row = reduce(&rows, (residue(self) ^ start, 1 << flips.len()));
                let breaks = self.state.has_broken(mark);
                self.state.undo(mark);
                if row.0 == 0 || (breaks && self.is_careful) {
                    continue;
                }
                rows.push(row);
                flips.push((variable, bit));
                if let (0, chosen) = reduce(&rows, (start, 0)) {
                    for (_, &(variable, bit)) in
                        flips.iter().enumerate().filter(|(i, _)| chosen >> i & 1 == 1)
                    {
                        self.state.set(self.terms, variable, self.state.value(variable) ^ 1 << bit);
                    }
                    return;
                }
            }
        }
    }
}
