//! The value of a term under a model.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::node::sign_bit;
use crate::{Binary, Node, Rounding, Run, Sort, Term, Terms, Unary};

/// The bits of variables, by key. A variable that is not listed is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model(BTreeMap<u32, u128>);

impl Model {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn get(&self, key: u32) -> Option<u128> {
        self.0.get(&key).copied()
    }

    pub fn set(&mut self, key: u32, bits: u128) {
        self.0.insert(key, bits);
    }

    /// In order of key.
    pub fn iter(&self) -> impl Iterator<Item = (u32, u128)> + '_ {
        self.0.iter().map(|(&key, &bits)| (key, bits))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<(u32, u128)> for Model {
    fn from_iter<I: IntoIterator<Item = (u32, u128)>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl Extend<(u32, u128)> for Model {
    fn extend<I: IntoIterator<Item = (u32, u128)>>(&mut self, values: I) {
        self.0.extend(values);
    }
}

/// Evaluates many terms under one model, each shared part once.
pub struct Evaluator<'a> {
    terms: &'a Terms,
    model: &'a Model,
    values: FxHashMap<Term, u128>,
}

impl<'a> Evaluator<'a> {
    pub fn new(terms: &'a Terms, model: &'a Model) -> Self {
        Self { terms, model, values: FxHashMap::default() }
    }

    pub fn value(&mut self, root: Term) -> u128 {
        for term in self.terms.cone_until(&[root], |term| self.values.contains_key(&term)) {
            let value = self.terms.compute(term, self.model, |operand| self.values[&operand]);
            self.values.insert(term, value);
        }
        self.values[&root]
    }

    pub fn holds(&mut self, term: Term) -> bool {
        self.value(term) == 1
    }
}

impl Terms {
    /// For several terms, an [`Evaluator`] is quicker.
    pub fn eval(&self, term: Term, model: &Model) -> u128 {
        Evaluator::new(self, model).value(term)
    }

    /// The value of `term`, given those of its operands.
    #[inline]
    pub(crate) fn compute(&self, term: Term, model: &Model, of: impl Fn(Term) -> u128) -> u128 {
        let sort = self.sort(term);
        match self.node(term) {
            Node::Const(bits) => bits,
            Node::Var(key) => model.get(key).unwrap_or(0) & sort.mask(),
            Node::Unary(op, a) => op.apply(self.sort(a), sort, of(a)),
            Node::Binary(op, a, b) => op.apply(self.sort(a), sort, of(a), of(b)),
            Node::Ite(condition, a, b) => of(if of(condition) == 1 { a } else { b }),
            Node::Lookup(table, index) => entry(self.runs(table), of(index)),
        }
    }
}

/// The position of the run that holds `index`.
#[inline]
pub(crate) fn run_at(runs: &[Run], index: u128) -> usize {
    runs.partition_point(|run| run.first <= index) - 1
}

#[inline]
pub(crate) fn entry(runs: &[Run], index: u128) -> u128 {
    runs[run_at(runs, index)].value
}

impl Unary {
    #[inline]
    pub(crate) fn apply(self, from: Sort, to: Sort, a: u128) -> u128 {
        match self {
            Unary::Not => !a & to.mask(),
            Unary::ZeroExtend | Unary::FromBits | Unary::ToBits => a,
            Unary::SignExtend => from.signed(a) as u128 & to.mask(),
            Unary::Extract(low) => a >> low & to.mask(),
            Unary::FloatNeg => a ^ sign_bit(to.width()),
            Unary::FloatAbs => a & !sign_bit(to.width()),
            Unary::FloatSqrt => to.float_bits(from.float(a).sqrt()),
            Unary::FloatRound(rounding) => to.float_bits(match rounding {
                Rounding::Down => from.float(a).floor(),
                Rounding::Up => from.float(a).ceil(),
                Rounding::TowardZero => from.float(a).trunc(),
                Rounding::NearestEven => from.float(a).round_ties_even(),
                Rounding::NearestAway => from.float(a).round(),
            }),
            Unary::IsNan => u128::from(from.float(a).is_nan()),
            Unary::FloatToFloat => to.float_bits(from.float(a)),
            // Going through a double would round twice.
            Unary::SignedToFloat if to == Sort::Float32 => (from.signed(a) as f32).to_bits().into(),
            Unary::UnsignedToFloat if to == Sort::Float32 => (a as f32).to_bits().into(),
            Unary::SignedToFloat => to.float_bits(from.signed(a) as f64),
            Unary::UnsignedToFloat => to.float_bits(a as f64),
            Unary::FloatToSigned => {
                let most = (to.mask() >> 1) as i128;
                (from.float(a) as i128).clamp(!most, most) as u128 & to.mask()
            }
            Unary::FloatToUnsigned => (from.float(a) as u128).min(to.mask()),
        }
    }
}

impl Binary {
    /// `from` is the left operand's sort.
    #[inline]
    pub(crate) fn apply(self, from: Sort, to: Sort, a: u128, b: u128) -> u128 {
        let width = u128::from(from.width());
        let overflows = |exact: Option<i128>| {
            u128::from(exact.is_none_or(|exact| from.signed(exact as u128) != exact))
        };
        let bits = match self {
            Binary::And => a & b,
            Binary::Or => a | b,
            Binary::Xor => a ^ b,
            Binary::Add => a.wrapping_add(b),
            Binary::Sub => a.wrapping_sub(b),
            Binary::Mul => a.wrapping_mul(b),
            Binary::UDiv => a.checked_div(b).unwrap_or(u128::MAX),
            Binary::URem => a.checked_rem(b).unwrap_or(a),
            Binary::SDiv if b == 0 && from.signed(a) < 0 => 1,
            Binary::SDiv if b == 0 => u128::MAX,
            Binary::SDiv => from.signed(a).wrapping_div(from.signed(b)) as u128,
            Binary::SRem if b == 0 => a,
            Binary::SRem => from.signed(a).wrapping_rem(from.signed(b)) as u128,
            Binary::Shl | Binary::LShr if b >= width => 0,
            Binary::Shl => a << b,
            Binary::LShr => a >> b,
            Binary::AShr => (from.signed(a) >> b.min(width - 1)) as u128,
            Binary::Concat => a << (to.width() - from.width()) | b,
            Binary::Eq => {
                let nans = from.is_float() && from.float(a).is_nan() && from.float(b).is_nan();
                u128::from(a == b || nans)
            }
            Binary::Ult => u128::from(a < b),
            Binary::Slt => u128::from(from.signed(a) < from.signed(b)),
            Binary::AddOverflows => overflows(from.signed(a).checked_add(from.signed(b))),
            Binary::SubOverflows => overflows(from.signed(a).checked_sub(from.signed(b))),
            Binary::MulOverflows => overflows(from.signed(a).checked_mul(from.signed(b))),
            // A double has over twice a single's digits, so rounding twice does no harm here.
            Binary::FloatAdd => to.float_bits(from.float(a) + from.float(b)),
            Binary::FloatSub => to.float_bits(from.float(a) - from.float(b)),
            Binary::FloatMul => to.float_bits(from.float(a) * from.float(b)),
            Binary::FloatDiv => to.float_bits(from.float(a) / from.float(b)),
            Binary::FloatEq => u128::from(from.float(a) == from.float(b)),
            Binary::FloatLt => u128::from(from.float(a) < from.float(b)),
            Binary::FloatLe => u128::from(from.float(a) <= from.float(b)),
        };
        bits & to.mask()
    }
}
