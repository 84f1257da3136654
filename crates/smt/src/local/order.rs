//! Values as points on a line. A float's key orders it: negative NaNs, the numbers, positive NaNs.
//! Any other value is its own key. In this module's siblings, every [`Range`] is one of keys.

use crate::node::{length, mask, sign_bit};
use crate::{Binary, Range, Sort};

#[inline]
pub(super) fn key(sort: Sort, bits: u128) -> u128 {
    match sort.is_float() {
        true if bits & sign_bit(sort.width()) == 0 => bits | sign_bit(sort.width()),
        true => !bits & sort.mask(),
        false => bits,
    }
}

#[inline]
pub(super) fn unkey(sort: Sort, key: u128) -> u128 {
    match sort.is_float() {
        true if key & sign_bit(sort.width()) == 0 => !key & sort.mask(),
        true => key ^ sign_bit(sort.width()),
        false => key,
    }
}

pub(super) fn float_key(sort: Sort, value: f64) -> u128 {
    key(sort, sort.float_bits(value))
}

pub(super) fn key_float(sort: Sort, key: u128) -> f64 {
    sort.float(unkey(sort, key))
}

/// Every float but the NaNs.
pub(super) fn numbers(sort: Sort) -> Range {
    Range::between(sort.width(), float_key(sort, f64::NEG_INFINITY), float_key(sort, f64::INFINITY))
}

/// The left operands, or else the right ones, for which a float comparison with `other` holds.
pub(super) fn float_partners(op: Binary, sort: Sort, left: bool, other: f64) -> Option<Range> {
    let (first, last) = numbers(sort).unsigned();
    let (low, high) = match other {
        _ if other.is_nan() => return None,
        0.0 => (float_key(sort, -0.0), float_key(sort, 0.0)),
        _ => (float_key(sort, other), float_key(sort, other)),
    };
    let (low, high) = match (op, left) {
        (Binary::FloatLt, true) => (first, low - 1),
        (Binary::FloatLt, false) => (high + 1, last),
        (Binary::FloatLe, true) => (first, high),
        (Binary::FloatLe, false) => (low, last),
        _ => (low, high),
    };
    (low <= high).then(|| Range::between(sort.width(), low, high))
}

impl Range {
    pub(super) fn complement(self) -> Option<Range> {
        let rest =
            Range::between(self.width, self.end().wrapping_add(1), self.start.wrapping_sub(1));
        (!self.is_full()).then_some(rest)
    }

    pub(super) fn at(self, offset: u128) -> u128 {
        self.start.wrapping_add(offset) & mask(self.width)
    }

    /// Whether it runs through the greatest unsigned value to zero.
    pub(super) fn wraps(self) -> bool {
        self.end() < self.start
    }

    /// Whether it runs through the greatest signed value to the least.
    pub(super) fn wraps_signed(self) -> bool {
        self.end() ^ sign_bit(self.width) < self.start ^ sign_bit(self.width)
    }

    /// The parts, at most two, that are also in `other`. Unlike [`Range::meet`], it is exact.
    pub(super) fn common(self, other: Range) -> impl Iterator<Item = Range> {
        let part = |inner: Range, outer: Range| {
            outer.contains(inner.start).then(|| match outer.is_full() {
                true => inner,
                false => {
                    Range { span: inner.span.min(outer.span - outer.offset(inner.start)), ..inner }
                }
            })
        };
        let parts = match (self.is_full(), other.is_full() || self.start == other.start) {
            (true, _) => [Some(other), None],
            (_, true) => [part(self, other), None],
            _ => [part(self, other), part(other, self)],
        };
        parts.into_iter().flatten()
    }

    /// How far outside `value` is, the shorter way round.
    pub(super) fn gap(self, value: u128) -> u128 {
        if self.contains(value) {
            return 0;
        }
        let up = self.start.wrapping_sub(value) & mask(self.width);
        up.min(value.wrapping_sub(self.end()) & mask(self.width))
    }

    /// The value that is first met on the way from `value`, so the boundary of a comparison.
    /// Whether numbers are signed is guessed from the range's shape.
    pub(super) fn nearest(self, value: u128) -> u128 {
        if self.contains(value) {
            return value;
        }
        let (sign, top) = (sign_bit(self.width), mask(self.width));
        let (unsigned, signed) = (value < self.start, value ^ sign < self.start ^ sign);
        let is_below = match (self.wraps(), self.wraps_signed()) {
            (false, true) => unsigned,
            (true, false) => signed,
            (false, false) if unsigned == signed || (self.end() == top && self.start != sign) => {
                unsigned
            }
            _ => self.start.wrapping_sub(value) & top == self.gap(value),
        };
        if is_below { self.start } else { self.end() }
    }
}

/// The greatest value up to `limit` with no bits outside `allowed`.
pub(super) fn submask_below(allowed: u128, limit: u128) -> u128 {
    match length(limit & !allowed) {
        0 => limit,
        top => (limit | mask(top)) & allowed,
    }
}

/// The least value from `limit` on with no bits outside `allowed`; zero if there is none.
pub(super) fn submask_above(allowed: u128, limit: u128) -> u128 {
    match submask_below(allowed, limit) {
        below if below == limit => limit,
        below => (below | !allowed).wrapping_add(1) & allowed,
    }
}

/// The least number from `low` to `high` that passes a test which all greater ones pass too.
pub(super) fn first(
    mut low: u128,
    mut high: u128,
    mut test: impl FnMut(u128) -> bool,
) -> Option<u128> {
    if !test(high) {
        return None;
    }
    while low < high {
        let middle = low + (high - low) / 2;
        if test(middle) { high = middle } else { low = middle + 1 }
    }
    Some(low)
}

/// `value` rounded down and up to ever more decimal places.
pub(super) fn roundings(value: f64) -> impl Iterator<Item = f64> {
    (0..10).flat_map(move |places| {
        let scale = 10f64.powi(places);
        let (down, up) = ((value * scale).floor(), (value * scale).ceil());
        let nearest = (value * scale).round();
        // Adding zero turns a negative zero into a plain one.
        [nearest, if nearest == down { up } else { down }].map(|whole| whole / scale + 0.0)
    })
}
