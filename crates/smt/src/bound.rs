//! What a comparison with a constant says about the other side.

use crate::node::{mask, sign_bit};
use crate::{Binary, Node, Range, Term, Terms, Unary};

impl Range {
    /// The left operands, or else the right ones, for which an ordering has the outcome `holds`
    /// against some value in `self`. `None` if there are none.
    pub(crate) fn partners(self, op: Binary, left: bool, holds: bool) -> Option<Range> {
        let width = self.width;
        let (least, (low, high)) = match op {
            Binary::Slt => {
                let (low, high) = self.signed();
                (sign_bit(width), (low as u128 & mask(width), high as u128 & mask(width)))
            }
            _ => (0, self.unsigned()),
        };
        let most = least.wrapping_sub(1) & mask(width);
        match (left, holds) {
            (true, true) if high == least => None,
            (true, true) => Some(Range::between(width, least, high.wrapping_sub(1))),
            (true, false) => Some(Range::between(width, low, most)),
            (false, true) if low == most => None,
            (false, true) => Some(Range::between(width, low.wrapping_add(1), most)),
            (false, false) => Some(Range::between(width, least, high)),
        }
    }

    /// A range that holds all that is in both. `None` if nothing is.
    pub(crate) fn meet(self, other: Range) -> Option<Range> {
        let from = |inner: Range, outer: Range| {
            let room = outer.span - outer.offset(inner.start);
            Range { span: inner.span.min(room), ..inner }
        };
        match (other.contains(self.start), self.contains(other.start)) {
            (false, false) => None,
            _ if self.is_full() => Some(other),
            _ if other.is_full() => Some(self),
            (true, true) => Some(self.narrower(other)),
            (true, false) => Some(from(self, other)),
            (false, true) => Some(from(other, self)),
        }
    }
}

impl Terms {
    /// A Boolean without its negation, and the value that makes the whole true.
    #[inline]
    pub fn literal(&self, term: Term) -> (Term, bool) {
        match self.node(term) {
            Node::Unary(Unary::Not, atom) => (atom, false),
            _ => (term, true),
        }
    }

    /// The bit-vector that `assertion` compares with a constant, and where that leaves it.
    pub(crate) fn bound(&self, assertion: Term) -> Option<(Term, Range)> {
        let (atom, holds) = self.literal(assertion);
        let Node::Binary(op, a, b) = self.node(atom) else { return None };
        let (subject, limit) = if self.as_const(a).is_some() { (b, a) } else { (a, b) };
        self.as_const(limit).filter(|_| !self.sort(a).is_float())?;
        let range = match op {
            Binary::Eq if holds => self.range(limit),
            Binary::Ult | Binary::Slt => self.range(limit).partners(op, subject == a, holds)?,
            _ => return None,
        };
        Some((subject, range))
    }
}
