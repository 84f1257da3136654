//! Which values of one operand give a wanted result, the other operand staying as it is. These are
//! guesses: the search checks every one.

use super::bounds::{operand_of, side_of};
use super::order::{first, float_key, key, key_float, numbers, unkey};
use super::search::Search;
use crate::node::{length, mask, sign_bit};
use crate::{Binary, Range, Sort, Term, Unary};

/// One operand of a binary term, with its fellow.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub op: Binary,
    pub whole: Term,
    pub operand: Term,
    pub other: Term,
    pub is_left: bool,
}

impl Side {
    pub fn flipped(self) -> Side {
        Side { operand: self.other, other: self.operand, is_left: !self.is_left, ..self }
    }
}

impl Search<'_> {
    pub(super) fn invert_unary(
        &mut self,
        op: Unary,
        whole: Term,
        a: Term,
        aim: Range,
    ) -> Option<Range> {
        let (from, to) = (self.terms.sort(a), self.terms.sort(whole));
        let (width, now) = (from.width(), self.state.value(a));
        let point = |bits| Range::point(width, key(from, bits));
        match op {
            Unary::Extract(low) => {
                // Where the operand fits the low bits, a range can go down as a range.
                let bounds = self.bounds.of(a);
                let mut plain = [aim.unsigned(), (aim.signed().0 as u128, aim.signed().1 as u128)]
                    .into_iter()
                    .zip([!aim.wraps(), !aim.wraps_signed()])
                    .filter(|&(_, is_whole)| is_whole && low == 0)
                    .map(|((low, high), _)| Range::between(width, low, high))
                    .filter(|range| range.overlaps(bounds));
                let spliced = now & !(to.mask() << low) | self.pick(whole, aim) << low;
                let fits = bounds.span <= to.mask() || !bounds.contains(spliced);
                plain.next().filter(|_| fits).or(Some(point(spliced)))
            }
            Unary::FromBits | Unary::ToBits => Some(point(unkey(to, self.pick(whole, aim)))),
            Unary::FloatAbs => {
                let size = aim.meet(Range::between(width, sign_bit(width), mask(width)))?;
                let is_negative = (now >= sign_bit(width)) != self.sometimes(4);
                let sides = if is_negative { [size.not(), size] } else { [size, size.not()] };
                sides.into_iter().find(|side| side.overlaps(self.bounds.of(a)))
            }
            Unary::Not | Unary::ZeroExtend | Unary::SignExtend | Unary::IsNan | Unary::FloatNeg => {
                operand_of(self.terms, op, a, self.bounds.of(a), aim)
            }
            _ if to.is_float() && !aim.overlaps(numbers(to)) => match op {
                Unary::FloatSqrt => Some(Range::point(width, float_key(from, -1.0))),
                _ => from.is_float().then(|| numbers(from).complement())?,
            },
            _ => {
                let signed = matches!(op, Unary::SignedToFloat | Unary::FloatToSigned);
                let mut domain = self.domain(a, signed);
                if op == Unary::FloatSqrt {
                    domain = domain.meet(Range::between(width, sign_bit(width), mask(width)))?;
                }
                let bias = if signed && !to.is_float() { sign_bit(to.width()) } else { 0 };
                let result = |x| key(to, op.apply(from, to, unkey(from, x))) ^ bias;
                Some(self.preimage(domain, self.ordered(whole, aim, bias), result).0)
            }
        }
    }

    pub(super) fn invert(&mut self, side: Side, aim: Range) -> Option<Range> {
        use Binary::*;
        let Side { op, whole, operand, other, is_left } = side;
        let (sort, to) = (self.terms.sort(operand), self.terms.sort(whole));
        let (width, now, fixed) =
            (sort.width(), self.state.value(operand), self.state.value(other));
        let point = |bits| Some(Range::point(width, bits));
        let apply = move |x| match is_left {
            true => op.apply(sort, to, x, fixed),
            false => op.apply(sort, to, fixed, x),
        };
        match op {
            Eq if sort.is_float() && aim.start == 1 => point(self.key(other)),
            Eq if sort.is_float() => point(self.key(other))?.complement(),
            Add | Sub | Eq | Ult | Slt | FloatEq | FloatLt | FloatLe => {
                side_of(self.terms, op, operand, is_left, point(self.key(other))?, aim)
            }
            And => {
                let wanted = self.pick(whole, aim);
                point(wanted | now & !fixed)
            }
            Or => {
                let wanted = self.pick(whole, aim);
                point(now & wanted | wanted & !fixed & self.state.settable(operand))
            }
            Xor => {
                let settable = self.state.settable(operand);
                point((self.pick(whole, aim) ^ fixed) & settable)
            }
            Concat if is_left => point(self.pick(whole, aim) >> self.terms.width(other)),
            Concat => point(self.pick(whole, aim)),
            Shl | LShr | AShr if !is_left => {
                let counts = (0..=u128::from(width)).filter(|&by| aim.contains(apply(by)));
                let counts: Vec<u128> = counts.collect();
                self.state.work += u64::from(width);
                point(self.choose(&counts, |by| by.abs_diff(now))?)
            }
            Shl | LShr | AShr if fixed >= u128::from(width) => None,
            Shl => {
                let lost = if fixed == 0 { 0 } else { now & !(sort.mask() >> fixed) };
                point(self.pick(whole, aim) >> fixed | lost)
            }
            LShr | AShr if !self.sometimes(2) && !self.is_bold => {
                let kept = self.pick(whole, aim) << fixed | now & ((1 << fixed) - 1);
                match aim.span == 0 && self.bounds.of(operand).contains(kept & sort.mask()) {
                    true => point(kept),
                    false => Some(self.monotone(side, aim, op == AShr, apply).0),
                }
            }
            LShr | AShr => Some(self.monotone(side, aim, op == AShr, apply).0),
            Mul => self.factor(side, aim),
            URem | SRem if is_left => self.dividend(side, aim),
            URem | SRem => {
                // Any divisor of the difference that exceeds the remainder will do.
                let wanted = self.pick(whole, aim);
                let difference = sort.signed(fixed.wrapping_sub(wanted)).unsigned_abs();
                let size = sort.signed(wanted).unsigned_abs();
                point(self.divisor(difference, operand, size + 1).unwrap_or(size + 1))
            }
            UDiv | SDiv | FloatAdd | FloatSub | FloatMul | FloatDiv => {
                if sort.is_float() && !aim.overlaps(numbers(sort)) {
                    return Some(aim);
                }
                Some(self.monotone(side, aim, op == SDiv, apply).0)
            }
            AddOverflows | SubOverflows | MulOverflows => {
                // Nothing overflows near zero, save the negation of the least value.
                let (sign, other) = (sign_bit(width), Range::point(width, fixed));
                let centre =
                    if op == SubOverflows && other.start == sign { sort.mask() } else { 0 };
                let reach = |step: u128| {
                    let at =
                        |offset: u128| centre.wrapping_add(offset.wrapping_mul(step)) & sort.mask();
                    let limit =
                        if step == 1 { (sign - 1).wrapping_sub(centre) } else { centre ^ sign };
                    let limit = limit & sort.mask();
                    at(first(1, limit.max(1), |offset| apply(at(offset)) == 1)
                        .map_or(limit, |n| n - 1))
                };
                self.state.work += u64::from(width);
                let safe = Range::between(width, reach(u128::MAX), reach(1));
                if aim.start == 0 { Some(safe) } else { safe.complement() }
            }
        }
    }

    /// The bounds of a term, as one stretch on which its numbers are in order.
    pub(super) fn domain(&self, term: Term, signed: bool) -> Range {
        let (sort, bounds) = (self.terms.sort(term), self.bounds.of(term));
        if sort.is_float() {
            let most = if sort == Sort::Float32 { f32::MAX.into() } else { f64::MAX };
            let finite =
                Range::between(sort.width(), float_key(sort, -most), float_key(sort, most));
            return self.part(term, bounds, finite).unwrap_or(finite);
        }
        let start = if signed { sign_bit(sort.width()) } else { 0 };
        let wraps = if signed { bounds.wraps_signed() } else { bounds.wraps() };
        if wraps { Range { start, ..Range::full(sort.width()) } } else { bounds }
    }

    /// The ends of `aim`, or of its part nearer to the term's value, once `bias` puts keys in order.
    fn ordered(&self, term: Term, aim: Range, bias: u128) -> (u128, u128) {
        let sort = self.terms.sort(term);
        let aim = match sort.is_float() {
            true => self.part(term, aim, numbers(sort)).unwrap_or(aim),
            false => aim,
        };
        let (low, high, now) = (aim.start ^ bias, aim.end() ^ bias, self.key(term) ^ bias);
        match low <= high {
            true => (low, high),
            false if now.abs_diff(low) <= now.abs_diff(high) => (low, sort.mask()),
            false => (0, high),
        }
    }

    /// The part of `domain` that a monotonic function maps to `low..=high`, or else the point that
    /// comes nearest. Says which.
    fn preimage(
        &mut self,
        domain: Range,
        (low, high): (u128, u128),
        result: impl Fn(u128) -> u128,
    ) -> (Range, bool) {
        self.state.work += u64::from(length(domain.span));
        let rises = result(domain.start) <= result(domain.end());
        let at = |offset| domain.at(if rises { offset } else { domain.span - offset });
        let Some(from) = first(0, domain.span, |offset| result(at(offset)) >= low) else {
            return (Range::point(domain.width, at(domain.span)), false);
        };
        let to = match first(from, domain.span, |offset| result(at(offset)) > high) {
            Some(past) if past == from => {
                let under = at(from.saturating_sub(1));
                let is_nearer = low.abs_diff(result(under)) <= result(at(from)).abs_diff(high);
                let nearest = if is_nearer != self.sometimes(3) { under } else { at(from) };
                return (Range::point(domain.width, nearest), false);
            }
            past => past.map_or(domain.span, |past| past - 1),
        };
        (Range::arc(domain.width, at(if rises { from } else { to }), to - from), true)
    }

    fn monotone(
        &mut self,
        side: Side,
        aim: Range,
        signed: bool,
        apply: impl Fn(u128) -> u128,
    ) -> (Range, bool) {
        let sort = self.terms.sort(side.operand);
        let (width, sign) = (sort.width(), sign_bit(sort.width()));
        let bias = if signed { sign } else { 0 };
        let ends = self.ordered(side.whole, aim, bias);
        let result = |x| key(sort, apply(unkey(sort, x))) ^ bias;
        let domain = self.domain(side.operand, signed);
        let halves = match side.op {
            _ if side.is_left => return self.preimage(domain, ends, result),
            Binary::UDiv => [(1, sort.mask()); 2],
            Binary::SDiv => [(1, sign - 1), (sign, sort.mask())],
            Binary::FloatDiv => [(sign + 1, sort.mask()), (0, sign - 2)],
            _ => return self.preimage(domain, ends, result),
        };
        // A quotient is monotonic in the divisor only on each side of zero.
        let mut best = None;
        for (low, high) in halves {
            if let Some(half) = domain.meet(Range::between(width, low, high)) {
                let found = self.preimage(half, ends, result);
                if found.1 {
                    return found;
                }
                best.get_or_insert(found);
            }
        }
        best.unwrap_or((domain, false))
    }

    /// By division if the product need not wrap, and otherwise by the modular inverse.
    fn factor(&mut self, side: Side, aim: Range) -> Option<Range> {
        let sort = self.terms.sort(side.operand);
        let fixed = Some(self.state.value(side.other)).filter(|&fixed| fixed != 0)?;
        let bounds = self.bounds.of(side.operand);
        let looks_signed = aim.wraps() || bounds.is_full() || !bounds.wraps_signed();
        let signed = looks_signed && !aim.wraps_signed();
        let most = (sort.mask() >> 1) as i128;
        let saturating = |x: u128| match signed {
            true => {
                sort.signed(x).saturating_mul(sort.signed(fixed)).clamp(!most, most) as u128
                    & sort.mask()
            }
            false => x.saturating_mul(fixed).min(sort.mask()),
        };
        let (near, is_exact) = self.monotone(side, aim, signed, saturating);
        if is_exact && !self.sometimes(8) {
            return Some(near);
        }
        let (wanted, zeros) = (self.pick(side.whole, aim), fixed.trailing_zeros());
        let odd = fixed >> zeros;
        let inverse =
            (0..6).fold(odd, |x, _| x.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(x))));
        let root = (wanted >> zeros).wrapping_mul(inverse) & sort.mask() >> zeros;
        let fits = wanted.trailing_zeros() >= zeros && bounds.contains(root);
        // Only a product with a constant is likely to be meant to wrap.
        let may_wrap = self.terms.as_const(side.other).is_some() || self.sometimes(4);
        Some(if fits && may_wrap { Range::point(sort.width(), root) } else { near })
    }

    /// A value of `term` from `least` on, within its bounds, that divides `product`.
    pub(super) fn divisor(&mut self, product: u128, term: Term, least: u128) -> Option<u128> {
        let (product, bounds) = (u64::try_from(product).ok()?, self.bounds.of(term));
        let least = u64::try_from(least.max(bounds.unsigned().0).max(1)).ok()?;
        // Of two factors one is at most the root, and the bounds limit how small it can be.
        let root = product.isqrt();
        let lowest = least.min((u128::from(product) / bounds.unsigned().1.max(1)) as u64).max(1);
        let from =
            if self.sometimes(2) && lowest < root { self.random.u64(lowest..root) } else { lowest };
        let mut found = Vec::new();
        for small in (from..=root).take(256) {
            if product % small == 0 {
                found.extend([small, product / small].map(u128::from));
            }
        }
        self.state.work += 64;
        found.retain(|&divisor| divisor >= least.into() && bounds.contains(divisor));
        let now = self.state.value(term);
        self.choose(&found, |divisor| divisor.abs_diff(now))
    }

    /// The nearest value that leaves the wanted remainder.
    fn dividend(&mut self, side: Side, aim: Range) -> Option<Range> {
        let sort = self.terms.sort(side.operand);
        let (now, fixed) = (self.state.value(side.operand), self.state.value(side.other));
        let wanted = self.pick(side.whole, aim);
        let bounds = self.bounds.of(side.operand);
        let from = if self.sometimes(2) {
            self.anywhere(side.operand, bounds)
        } else {
            bounds.nearest(now)
        };
        let base = from.wrapping_sub(side.op.apply(sort, sort, from, fixed)).wrapping_add(wanted);
        let options = [base, base.wrapping_add(fixed), base.wrapping_sub(fixed), wanted];
        let works = |&x: &u128| bounds.contains(x) && side.op.apply(sort, sort, x, fixed) == wanted;
        let found = options.into_iter().map(|x| x & sort.mask()).find(works)?;
        Some(Range::point(sort.width(), found))
    }

    /// A float's value, or an integer's under the given reading, for arithmetic on distances.
    pub(super) fn number(&self, sort: Sort, key: u128, signed: bool) -> f64 {
        match signed {
            _ if sort.is_float() => key_float(sort, key),
            true => sort.signed(key) as f64,
            false => key as f64,
        }
    }
}
