//! Random expressions. One seed gives one expression, over variables or over constants, where
//! nothing but folding can happen.

use casewright_smt::Binary::*;
use casewright_smt::{Model, Rounding, Sort, Term, Terms, Unary};
use fastrand::Rng;

/// Mostly values at which something changes.
pub fn value(random: &mut Rng, sort: Sort) -> u128 {
    if sort.is_float() {
        let plain = [0.0, 0.5, 1.0, 2.5, 127.0, 128.0, 1e10, 1e-40, f64::INFINITY, f64::NAN];
        let sign = if random.bool() { 1.0 } else { -1.0 };
        return sort.float_bits(sign * random.choice(plain).unwrap());
    }
    let near = match random.u8(..4) {
        0 => random.u128(..),
        1 => 1 << random.u8(..sort.width()),
        2 => 1 << (sort.width() - 1),
        _ => 0,
    };
    near.wrapping_add_signed(random.i128(-2..=2)) & sort.mask()
}

pub struct Expressions<'a> {
    pub terms: &'a mut Terms,
    random: Rng,
    widths: &'a [u8],
    has_floats: bool,
    /// Reused, so that rules for shared operands are reached.
    made: Vec<Term>,
}

impl<'a> Expressions<'a> {
    pub fn new(terms: &'a mut Terms, seed: u64, widths: &'a [u8], leaves: &[Term]) -> Self {
        let has_floats = leaves.iter().any(|&leaf| terms.sort(leaf).is_float());
        Self { terms, random: Rng::with_seed(seed), widths, has_floats, made: leaves.to_vec() }
    }

    pub fn any(&mut self, depth: u32) -> Term {
        let sort = if self.random.u8(..3) == 0 { Sort::Bool } else { self.vector() };
        self.of(sort, depth)
    }

    fn vector(&mut self) -> Sort {
        Sort::Bits(*self.random.choice(self.widths).unwrap())
    }

    fn float(&mut self) -> Sort {
        if self.random.bool() { Sort::Float32 } else { Sort::Float64 }
    }

    pub fn of(&mut self, sort: Sort, depth: u32) -> Term {
        if depth == 0 || self.random.u8(..5) == 0 {
            return self.leaf(sort);
        }
        let term = match sort {
            _ if self.random.u8(..8) == 0 => {
                let [c, a, b] = [Sort::Bool, sort, sort].map(|sort| self.of(sort, depth - 1));
                self.terms.ite(c, a, b)
            }
            Sort::Bool => self.boolean(depth - 1),
            Sort::Bits(width) => self.bits(width, depth - 1),
            _ => self.real(sort, depth - 1),
        };
        self.made.push(term);
        term
    }

    fn leaf(&mut self, sort: Sort) -> Term {
        let same: Vec<Term> =
            self.made.iter().copied().filter(|&t| self.terms.sort(t) == sort).collect();
        match (self.random.u8(..3), self.random.choice(same), sort) {
            (1.., Some(term), _) => term,
            (1.., None, Sort::Bits(width)) => {
                self.terms.resize(self.made[0], width, self.random.bool())
            }
            (1.., None, Sort::Bool) => self.boolean(0),
            _ => self.terms.constant(sort, value(&mut self.random, sort)),
        }
    }

    fn binary(&mut self, ops: &[casewright_smt::Binary], sort: Sort, depth: u32) -> Term {
        let (a, b) = (
            self.of(sort, depth),
            self.of(sort, depth.saturating_sub(self.random.clone().u32(..3))),
        );
        let (a, b) = if self.random.bool() { (a, b) } else { (b, a) };
        self.terms.binary(*self.random.choice(ops).unwrap(), a, b)
    }

    fn unary(&mut self, ops: &[Unary], from: Sort, to: Sort, depth: u32) -> Term {
        let a = self.of(from, depth);
        self.terms.unary(*self.random.choice(ops).unwrap(), a, to)
    }

    fn boolean(&mut self, depth: u32) -> Term {
        let (vector, float) = (self.vector(), self.float());
        match self.random.u8(..if self.has_floats { 14 } else { 8 }) {
            0 if depth > 0 => self.unary(&[Unary::Not], Sort::Bool, Sort::Bool, depth),
            1 | 2 if depth > 0 => self.binary(&[And, Or, Xor, Eq], Sort::Bool, depth),
            3 => self.binary(&[AddOverflows, SubOverflows, MulOverflows], vector, depth),
            8 => self.unary(&[Unary::IsNan], float, Sort::Bool, depth),
            9.. => self.binary(&[Eq, FloatEq, FloatLt, FloatLe], float, depth),
            _ => self.binary(&[Eq, Ult, Slt], vector, depth),
        }
    }

    fn bits(&mut self, width: u8, depth: u32) -> Term {
        let (sort, other) = (Sort::Bits(width), self.vector());
        match self.random.u8(..14) {
            0 => self.unary(&[Unary::Not], sort, sort, depth),
            1..4 => {
                let a = self.of(other, depth);
                match other.width().checked_sub(width) {
                    Some(spare) if self.random.bool() => {
                        self.terms.extract(a, self.random.u8(..=spare), width)
                    }
                    _ => self.terms.resize(a, width, self.random.bool()),
                }
            }
            4 if width > 1 => {
                let seam = self.random.u8(1..width);
                let (a, b) = (self.of(sort, depth), self.leaf(sort));
                let (high, low) =
                    (self.terms.extract(a, seam, width - seam), self.terms.extract(b, 0, seam));
                self.terms.concat(high, low)
            }
            5 => {
                let count = self.random.usize(1..8);
                let values: Vec<u128> = (0..count).map(|_| value(&mut self.random, sort)).collect();
                let index = self.of(other, depth);
                self.terms.lookup(sort, values, index)
            }
            6 => {
                let condition = self.of(Sort::Bool, depth);
                self.terms.flag(condition, width)
            }
            7 | 8 => self.binary(&[And, Or, Xor], sort, depth),
            9 | 10 => self.binary(&[Add, Sub], sort, depth),
            _ => self.binary(&[Mul, Mul, UDiv, URem, SDiv, SRem, Shl, LShr, AShr], sort, depth),
        }
    }

    fn real(&mut self, sort: Sort, depth: u32) -> Term {
        use Unary::*;
        let (vector, float) = (self.vector(), self.float());
        let round =
            FloatRound(self.random.choice([Rounding::Down, Rounding::NearestAway]).unwrap());
        match self.random.u8(..6) {
            0 => self.unary(&[FloatNeg, FloatAbs, FloatSqrt, round], sort, sort, depth),
            1 => self.unary(&[FloatToFloat], float, sort, depth),
            2 => self.unary(&[SignedToFloat, UnsignedToFloat], vector, sort, depth),
            _ => self.binary(&[FloatAdd, FloatSub, FloatMul, FloatDiv], sort, depth),
        }
    }
}

/// Variables numbered from zero, and values for them.
pub fn variables(terms: &mut Terms, random: &mut Rng, sorts: &[Sort]) -> (Vec<Term>, Model) {
    let leaves = (0..).zip(sorts).map(|(key, &sort)| terms.var(key, sort)).collect();
    (leaves, (0..).zip(sorts).map(|(key, &sort)| (key, value(random, sort))).collect())
}
