//! Interval arithmetic on C scalars.

use ir::{Int, IntOp, Relation, Scalar, Word};

/// The values from `low` to `high`. Floats stand in it as their [`key`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: Word,
    pub high: Word,
}

const INFINITY: Word = f64::INFINITY.to_bits() as Word;
const NAN: Word = INFINITY + 1;

/// An integer that orders as `value` does, with one key for both zeros and NaN above infinity.
pub fn key(value: f64) -> Word {
    match Word::from(value.abs().to_bits()) {
        _ if value.is_nan() => NAN,
        magnitude if value < 0.0 => -magnitude,
        magnitude => magnitude,
    }
}

pub fn float_of(key: Word) -> f64 {
    f64::from_bits(key.unsigned_abs() as u64).copysign(key as f64)
}

/// Whether a `Word` has room to reason about the type. Nothing is claimed of wider integers.
pub fn is_tracked(ty: Scalar) -> bool {
    !matches!(ty, Scalar::Int(int) if int.bits > 64)
}

impl Range {
    pub const ALL: Range = Range::new(Word::MIN, Word::MAX);
    pub const EMPTY: Range = Range::new(1, 0);
    pub const FALSE: Range = Range::only(0);
    pub const TRUE: Range = Range::only(1);
    pub const NUMBERS: Range = Range::new(-INFINITY, INFINITY);

    pub const fn new(low: Word, high: Word) -> Self {
        Self { low, high }
    }

    pub const fn only(value: Word) -> Self {
        Self::new(value, value)
    }

    pub fn of(ty: Scalar) -> Self {
        match ty {
            Scalar::Int(int) if is_tracked(ty) => Self::new(int.min(), int.max()),
            Scalar::Float(_) => Self::new(-INFINITY, NAN),
            _ => Self::ALL,
        }
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn value(self) -> Option<Word> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn contains(self, value: Word) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn within(self, other: Self) -> bool {
        self.is_empty() || other.low <= self.low && self.high <= other.high
    }

    pub fn meet(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn hull(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self::new(self.low.min(other.low), self.high.max(other.high)),
        }
    }

    /// Drops `other` if it is a single value at either end.
    pub fn without(self, other: Self) -> Self {
        let at = |end: Word| Word::from(other.value() == Some(end));
        Self::new(self.low + at(self.low), self.high - at(self.high))
    }

    /// The values modulo two to the width of `int`.
    pub fn wrapped(self, int: Int) -> Self {
        let ends = Self::new(int.wrap(self.low), int.wrap(self.high));
        let unbroken = self.high.checked_sub(self.low) == Some(ends.high - ends.low);
        if unbroken { ends } else { Self::of(Scalar::Int(int)) }
    }

    fn corners(self, other: Self, op: impl Fn(Word, Word) -> Option<Word>) -> Self {
        let corner = |left, right| op(left, right).map_or(Self::ALL, Self::only);
        let edge = |left| corner(left, other.low).hull(corner(left, other.high));
        edge(self.low).hull(edge(self.high))
    }

    /// The results of `op` in unbounded integers, wherever it has any.
    pub fn exact(op: IntOp, int: Int, left: Self, right: Self) -> Self {
        let natural = left.low >= 0 && right.low >= 0;
        let counts = right.meet(Self::new(0, Word::from(int.bits) - 1));
        match op {
            IntOp::Add | IntOp::WrappingAdd => left.corners(right, Word::checked_add),
            IntOp::Sub | IntOp::WrappingSub => left.corners(right, Word::checked_sub),
            IntOp::Mul | IntOp::WrappingMul => left.corners(right, Word::checked_mul),
            IntOp::Div => [Self::new(Word::MIN, -1), Self::new(1, Word::MAX)]
                .map(|sign| right.meet(sign))
                .into_iter()
                .filter(|divisors| !divisors.is_empty())
                .fold(Self::EMPTY, |all, by| all.hull(left.corners(by, Word::checked_div))),
            IntOp::Rem if natural && left.high < right.low => left,
            IntOp::Rem => {
                let most = right.low.abs().max(right.high.abs()) - 1;
                Self::new(-most, most).meet(left.hull(Self::only(0)))
            }
            IntOp::Shl | IntOp::Shr if counts.is_empty() => Self::EMPTY,
            IntOp::Shl => left.corners(counts, |value, count| value.checked_mul(1 << count)),
            IntOp::Shr => left.corners(counts, |value, count| Some(value >> count)),
            IntOp::And | IntOp::Or | IntOp::Xor => Self::bitwise(op, int, left, right),
        }
    }

    fn bitwise(op: IntOp, int: Int, left: Self, right: Self) -> Self {
        if let Some(Ok(value)) = left.value().zip(right.value()).map(|(a, b)| int.apply(op, a, b)) {
            return Self::only(value);
        }
        let ones = || ((left.high.max(right.high) as u128 + 1).next_power_of_two() - 1) as Word;
        match (op, left.low >= 0, right.low >= 0) {
            (IntOp::And, true, true) => Self::new(0, left.high.min(right.high)),
            (IntOp::And, true, false) => Self::new(0, left.high),
            (IntOp::And, false, true) => Self::new(0, right.high),
            (IntOp::Or, true, true) => Self::new(left.low.max(right.low), ones()),
            (IntOp::Xor, true, true) => Self::new(0, ones()),
            _ => Self::of(Scalar::Int(int)),
        }
    }

    /// Whether `op` is defined on all of these operands.
    pub fn is_defined(op: IntOp, int: Int, left: Self, right: Self) -> bool {
        let fits = || Self::exact(op, int, left, right).within(Self::of(Scalar::Int(int)));
        let count_fits = right.within(Self::new(0, Word::from(int.bits) - 1));
        match op {
            IntOp::Add | IntOp::Sub | IntOp::Mul => !int.signed || fits(),
            IntOp::Div | IntOp::Rem => {
                !(right.contains(0) || int.signed && right.contains(-1) && left.low == int.min())
            }
            IntOp::Shl => count_fits && (!int.signed || left.low >= 0 && fits()),
            IntOp::Shr => count_fits,
            _ => true,
        }
    }

    /// The truth values of a comparison.
    pub fn compare(relation: Relation, ty: Scalar, left: Self, right: Self) -> Self {
        let can = |holds| {
            let (left, right) = Self::restrict(relation, holds, ty, left, right);
            !left.is_empty() && !right.is_empty()
        };
        Self::new(Word::from(!can(false)), Word::from(can(true)))
    }

    /// What is left of both operands once a comparison is known to be `holds`.
    pub fn restrict(
        relation: Relation,
        holds: bool,
        ty: Scalar,
        left: Self,
        right: Self,
    ) -> (Self, Self) {
        let relation = if holds { relation } else { relation.negated() };
        let (left, right) = match ty {
            _ if !is_tracked(ty) => return (left, right),
            Scalar::Float(_) if holds => (left.meet(Self::NUMBERS), right.meet(Self::NUMBERS)),
            // A NaN on one side makes the comparison false whatever the other is.
            Scalar::Float(_) if left.contains(NAN) || right.contains(NAN) => return (left, right),
            _ => (left, right),
        };
        let below = |small: Self, large: Self, gap: Word| {
            let under = small.meet(Self::new(Word::MIN, large.high - gap));
            (under, large.meet(Self::new(small.low + gap, Word::MAX)))
        };
        let swap = |(a, b)| (b, a);
        match relation {
            Relation::Eq => (left.meet(right), left.meet(right)),
            Relation::Ne => (left.without(right), right.without(left)),
            Relation::Lt => below(left, right, 1),
            Relation::Le => below(left, right, 0),
            Relation::Gt => swap(below(right, left, 1)),
            Relation::Ge => swap(below(right, left, 0)),
        }
    }

    pub fn convert(self, from: Scalar, into: Scalar) -> Self {
        let rounded = |word, float: ir::Float| {
            let value = ir::convert(from, into, word).expect("any number converts to a float");
            key(float.value(value))
        };
        match (from, into) {
            _ if !is_tracked(from) || !is_tracked(into) => Self::of(into),
            (Scalar::Int(_), Scalar::Int(int)) => self.wrapped(int),
            (Scalar::Int(_), Scalar::Float(float)) => {
                Self::new(rounded(self.low, float), rounded(self.high, float))
            }
            (Scalar::Float(ir::Float::Single), Scalar::Float(_)) => self,
            (Scalar::Float(_), Scalar::Int(_)) if self.within(Self::NUMBERS) => {
                let whole = Self::new(float_of(self.low) as Word, float_of(self.high) as Word);
                if whole.within(Self::of(into)) { whole } else { Self::of(into) }
            }
            _ => Self::of(into),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_operation_covers_its_concrete_results() {
        use IntOp::*;
        for signed in [false, true] {
            let int = Int { bits: 3, signed };
            let values = || int.min()..=int.max();
            let ranges: Vec<Range> = values()
                .flat_map(|low| (low..=int.max()).map(move |high| Range::new(low, high)))
                .collect();
            for op in [Add, Sub, Mul, WrappingAdd, WrappingMul, Div, Rem, And, Or, Xor, Shl, Shr] {
                for (&left, &right) in
                    ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b)))
                {
                    let defined = Range::is_defined(op, int, left, right);
                    let results = Range::exact(op, int, left, right);
                    for a in left.low..=left.high {
                        for b in right.low..=right.high {
                            match int.apply(op, a, b) {
                                Ok(value) => assert!(results.wrapped(int).contains(value)),
                                Err(_) => assert!(!defined, "{op:?} {a} {b}"),
                            }
                        }
                    }
                }
            }
        }
    }
}
