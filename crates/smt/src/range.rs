//! Conservative ranges of values.

use crate::eval::run_at;
use crate::node::{length, mask, sign_bit, signed};
use crate::{Binary, Node, Sort, Term, Terms, Unary};

/// The values from `start` to `start + span`, wrapping at the width. Being an arc on a circle, it
/// serves the signed and the unsigned reading alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub(crate) start: u128,
    pub(crate) span: u128,
    pub(crate) width: u8,
}

impl Range {
    pub(crate) fn full(width: u8) -> Self {
        Self { start: 0, span: mask(width), width }
    }

    pub(crate) fn point(width: u8, value: u128) -> Self {
        Self::arc(width, value, 0)
    }

    pub(crate) fn arc(width: u8, start: u128, span: u128) -> Self {
        if span >= mask(width) {
            Self::full(width)
        } else {
            Self { start: start & mask(width), span, width }
        }
    }

    /// From `low` upwards until `high` is met.
    pub(crate) fn between(width: u8, low: u128, high: u128) -> Self {
        Self::arc(width, low, high.wrapping_sub(low) & mask(width))
    }

    /// The whole numbers from `low` to `high`, reduced to the width.
    pub(crate) fn of_signed(width: u8, (low, high): (i128, i128)) -> Self {
        Self::arc(width, low as u128, high.abs_diff(low))
    }

    pub(crate) fn of_unsigned(width: u8, (low, high): (u128, u128)) -> Self {
        Self::arc(width, low, high - low)
    }

    pub(crate) fn end(self) -> u128 {
        self.start.wrapping_add(self.span) & mask(self.width)
    }

    pub fn is_full(self) -> bool {
        self.span == mask(self.width)
    }

    /// The only value, if there is just one.
    pub fn single(self) -> Option<u128> {
        (self.span == 0).then_some(self.start)
    }

    #[inline]
    pub fn contains(self, value: u128) -> bool {
        value.wrapping_sub(self.start) & mask(self.width) <= self.span
    }

    /// The least and greatest value, read as unsigned.
    #[inline]
    pub fn unsigned(self) -> (u128, u128) {
        if self.end() < self.start { (0, mask(self.width)) } else { (self.start, self.end()) }
    }

    /// The least and greatest value, read as signed.
    #[inline]
    pub fn signed(self) -> (i128, i128) {
        let (low, high) = (signed(self.width, self.start), signed(self.width, self.end()));
        let most = (mask(self.width) >> 1) as i128;
        if high < low { (!most, most) } else { (low, high) }
    }

    /// The fewest bits that hold every value as a signed number.
    pub(crate) fn signed_width(self) -> u8 {
        let (low, high) = self.signed();
        length((!low).max(high).max(0) as u128) + 1
    }

    /// The fewest bits that hold every value as an unsigned number.
    pub(crate) fn unsigned_width(self) -> u8 {
        length(self.unsigned().1).max(1)
    }

    pub(crate) fn is_natural(self) -> bool {
        self.unsigned().1 < sign_bit(self.width)
    }

    pub(crate) fn overlaps(self, other: Range) -> bool {
        self.contains(other.start) || other.contains(self.start)
    }

    pub(crate) fn offset(self, value: u128) -> u128 {
        value.wrapping_sub(self.start) & mask(self.width)
    }

    pub(crate) fn narrower(self, other: Range) -> Range {
        if other.span < self.span { other } else { self }
    }

    pub(crate) fn union(self, other: Range) -> Range {
        let reach = |from: Range, to: Range| {
            let span = from.offset(to.start).saturating_add(to.span).max(from.span);
            Range::arc(from.width, from.start, span)
        };
        reach(self, other).narrower(reach(other, self))
    }

    pub(crate) fn add(self, other: Range) -> Range {
        let span = self.span.saturating_add(other.span);
        Range::arc(self.width, self.start.wrapping_add(other.start), span)
    }

    pub(crate) fn neg(self) -> Range {
        Range::arc(self.width, self.end().wrapping_neg(), self.span)
    }

    pub(crate) fn not(self) -> Range {
        Range::arc(self.width, !self.end(), self.span)
    }

    /// The bounds of a signed sum, difference or product before it wraps.
    pub(crate) fn exact(self, op: Binary, other: Range) -> Option<(i128, i128)> {
        let ((a, b), (c, d)) = (self.signed(), other.signed());
        match op {
            Binary::Add => Some((a.checked_add(c)?, b.checked_add(d)?)),
            Binary::Sub => Some((a.checked_sub(d)?, b.checked_sub(c)?)),
            _ => corners((a, b), (c, d), i128::checked_mul),
        }
    }

    fn mul(self, other: Range) -> Range {
        let width = self.width;
        let ((a, b), (c, d)) = (self.unsigned(), other.unsigned());
        let full = Range::full(width);
        let unsigned = b.checked_mul(d).map_or(full, |top| Range::of_unsigned(width, (a * c, top)));
        let exact = self.exact(Binary::Mul, other);
        unsigned.narrower(exact.map_or(full, |bounds| Range::of_signed(width, bounds)))
    }

    fn unary(self, op: Unary, width: u8) -> Range {
        match op {
            Unary::Not => self.not(),
            Unary::ZeroExtend => Range::of_unsigned(width, self.unsigned()),
            Unary::SignExtend => Range::of_signed(width, self.signed()),
            Unary::Extract(0) => Range::arc(width, self.start, self.span),
            Unary::Extract(low) => {
                let ((a, b), (c, d)) = (self.unsigned(), self.signed());
                Range::of_unsigned(width, (a >> low, b >> low))
                    .narrower(Range::of_signed(width, (c >> low, d >> low)))
            }
            _ => Range::full(width),
        }
    }

    /// The outcome of a predicate on bit-vectors, if the ranges settle it.
    pub(crate) fn decide(self, op: Binary, other: Range) -> Option<bool> {
        fn less<T: Ord>((a, b): (T, T), (c, d): (T, T)) -> Option<bool> {
            if b < c { Some(true) } else { (a >= d).then_some(false) }
        }
        match op {
            Binary::Eq if !self.overlaps(other) => Some(false),
            Binary::Eq => (self.span == 0 && other.span == 0).then_some(true),
            Binary::Ult => less(self.unsigned(), other.unsigned()),
            Binary::Slt => less(self.signed(), other.signed()),
            _ => {
                let (low, high) = self.exact(op.checked()?, other)?;
                let (least, most) = Range::full(self.width).signed();
                let fits = least <= low && high <= most;
                if fits { Some(false) } else { (high < least || low > most).then_some(true) }
            }
        }
    }

    fn binary(self, op: Binary, other: Range, width: u8) -> Range {
        let full = Range::full(width);
        let ((a, b), (c, d)) = (self.unsigned(), other.unsigned());
        let unsigned = |low, high| Range::of_unsigned(width, (low, high));
        let ones = |value| mask(length(value).max(1)) & if value == 0 { 0 } else { u128::MAX };
        let last = u128::from(width - 1);
        match op {
            Binary::And | Binary::Or | Binary::Xor if self.span == 0 && other.span == 0 => {
                Range::point(width, op.apply(Sort::Bits(width), Sort::Bits(width), a, c))
            }
            Binary::And => unsigned(0, b.min(d)),
            Binary::Or => unsigned(a.max(c), ones(b | d).min(b.saturating_add(d))),
            Binary::Xor => unsigned(0, ones(b | d)),
            Binary::Add => self.add(other),
            Binary::Sub => self.add(other.neg()),
            Binary::Mul => self.mul(other),
            Binary::UDiv if c > 0 => unsigned(a / d, b / c),
            Binary::URem if b < c => self,
            Binary::URem => unsigned(0, if c > 0 { b.min(d - 1) } else { b }),
            Binary::SDiv => {
                let (low, high) = other.signed();
                corners(self.signed(), (low, high), i128::checked_div)
                    .filter(|_| low > 0 || high < 0)
                    .map_or(full, |bounds| Range::of_signed(width, bounds))
            }
            Binary::SRem => {
                let ((a, b), (c, d)) = (self.signed(), other.signed());
                let (low, high) = (a.min(0), b.max(0));
                if c <= 0 && d >= 0 {
                    return Range::of_signed(width, (low, high));
                }
                let most = (c.unsigned_abs().max(d.unsigned_abs()) - 1) as i128;
                Range::of_signed(width, (low.max(-most), high.min(most)))
            }
            Binary::Shl if d <= last => self.mul(unsigned(1 << c, 1 << d)),
            Binary::LShr => unsigned(if d > last { 0 } else { a >> d }, b >> c.min(last)),
            Binary::AShr => {
                let ((a, b), c, d) = (self.signed(), c.min(last), d.min(last));
                Range::of_signed(width, ((a >> c).min(a >> d), (b >> c).max(b >> d)))
            }
            Binary::Concat => unsigned(a << other.width | c, b << other.width | d),
            _ => self.decide(op, other).map_or(full, |holds| Range::point(1, holds.into())),
        }
    }
}

/// The extremes of an operation that is monotonic in each operand.
pub(crate) fn corners(
    (a, b): (i128, i128),
    (c, d): (i128, i128),
    op: impl Fn(i128, i128) -> Option<i128>,
) -> Option<(i128, i128)> {
    let (p, q, r, s) = (op(a, c)?, op(a, d)?, op(b, c)?, op(b, d)?);
    Some((p.min(q).min(r).min(s), p.max(q).max(r).max(s)))
}

impl Terms {
    /// The range of a node, given those of its operands. Nothing is known of floats.
    #[inline]
    pub(crate) fn range_from(&self, node: Node, sort: Sort, of: impl Fn(Term) -> Range) -> Range {
        let width = sort.width();
        match node {
            _ if sort.is_float() => Range::full(width),
            Node::Const(bits) => Range::point(width, bits),
            Node::Var(_) => Range::full(width),
            Node::Unary(op, a) => of(a).unary(op, width),
            Node::Binary(_, a, _) if self.sort(a).is_float() => Range::full(width),
            Node::Binary(Binary::Mul, a, b) if a == b => {
                let (low, high) = of(a).signed();
                let most = low.unsigned_abs().max(high.unsigned_abs());
                let size = Range::of_unsigned(width, (0, most));
                of(a).mul(of(a)).narrower(size.mul(size))
            }
            Node::Binary(op, a, b) => of(a).binary(op, of(b), width),
            Node::Ite(condition, a, b) => match of(condition).single() {
                Some(holds) => of(if holds == 1 { a } else { b }),
                None => of(a).union(of(b)),
            },
            Node::Lookup(table, index) => {
                let (runs, (low, high)) = (self.runs(table), of(index).unsigned());
                let reached = runs[run_at(runs, low)..=run_at(runs, high)].iter();
                let values = reached.map(|run| Range::point(width, run.value));
                values.reduce(Range::union).unwrap_or(Range::full(width))
            }
        }
    }
}
