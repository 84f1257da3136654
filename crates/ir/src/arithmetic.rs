//! What each scalar operation means on concrete values.

use serde::{Deserialize, Serialize};

use crate::{Fault, Float, Int, Scalar};

/// A register's contents. An integer is its mathematical value (an unsigned 128-bit one, its
/// bits); a float is its IEEE bits, zero-extended; a pointer's form is up to the machine, except
/// that null is zero and a fixed address is that address.
pub type Word = i128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntOp {
    /// These three, and `Shl`, fault on signed overflow.
    Add,
    Sub,
    Mul,
    WrappingAdd,
    WrappingSub,
    WrappingMul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    /// A shift's right operand keeps its own integer type.
    Shl,
    Shr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

/// As in C: with a NaN, only `Ne` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Relation {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Relation {
    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Relation::Eq => left == right,
            Relation::Ne => left != right,
            Relation::Lt => left < right,
            Relation::Le => left <= right,
            Relation::Gt => left > right,
            Relation::Ge => left >= right,
        }
    }

    /// The opposite, NaN aside.
    pub fn negated(self) -> Self {
        match self {
            Relation::Eq => Relation::Ne,
            Relation::Ne => Relation::Eq,
            Relation::Lt => Relation::Ge,
            Relation::Le => Relation::Gt,
            Relation::Gt => Relation::Le,
            Relation::Ge => Relation::Lt,
        }
    }
}

impl Int {
    pub const BOOL: Int = Int { bits: 1, signed: false };
    pub const U8: Int = Int { bits: 8, signed: false };
    pub const I64: Int = Int { bits: 64, signed: true };
    pub const U128: Int = Int { bits: 128, signed: false };

    pub fn min(self) -> Word {
        if self.signed { -1 << (self.bits - 1) } else { 0 }
    }

    /// For unsigned 128 bits this is only the largest value that a `Word` orders rightly.
    pub fn max(self) -> Word {
        Word::MAX >> (127u8 + u8::from(self.signed)).saturating_sub(self.bits)
    }

    /// Reduces `value` modulo two to the width.
    #[inline(always)]
    pub fn wrap(self, value: Word) -> Word {
        if self.bits <= 64 {
            let spare = 64 - u32::from(self.bits);
            let high = (value as u64) << spare;
            if self.signed { Word::from(high as i64 >> spare) } else { Word::from(high >> spare) }
        } else {
            let spare = 128 - u32::from(self.bits);
            let high = value << spare;
            if self.signed { high >> spare } else { (high as u128 >> spare) as Word }
        }
    }

    #[inline(always)]
    pub fn compare(self, relation: Relation, left: Word, right: Word) -> bool {
        if self.signed {
            relation.holds(left, right)
        } else {
            relation.holds(left as u128, right as u128)
        }
    }

    #[inline(always)]
    pub fn apply(self, op: IntOp, left: Word, right: Word) -> Result<Word, Fault> {
        let checked = |(exact, overflowed): (Word, bool)| {
            let wrapped = self.wrap(exact);
            let lost = self.signed && (overflowed || wrapped != exact);
            if lost { Err(Fault::SignedOverflow) } else { Ok(wrapped) }
        };
        match op {
            IntOp::Add => checked(left.overflowing_add(right)),
            IntOp::Sub => checked(left.overflowing_sub(right)),
            IntOp::Mul if self.bits <= 64 => checked((left.wrapping_mul(right), false)),
            IntOp::Mul => checked(left.overflowing_mul(right)),
            IntOp::WrappingAdd => Ok(self.wrap(left.wrapping_add(right))),
            IntOp::WrappingSub => Ok(self.wrap(left.wrapping_sub(right))),
            IntOp::WrappingMul => Ok(self.wrap(left.wrapping_mul(right))),
            IntOp::Div | IntOp::Rem => self.divide(op == IntOp::Rem, left, right),
            IntOp::And => Ok(left & right),
            IntOp::Or => Ok(left | right),
            IntOp::Xor => Ok(left ^ right),
            IntOp::Shl | IntOp::Shr if right as u128 >= u128::from(self.bits) => {
                Err(Fault::BadShift)
            }
            IntOp::Shl if self.signed && (left < 0 || left > self.max() >> right) => {
                Err(Fault::BadShift)
            }
            IntOp::Shl => Ok(self.wrap(left << right)),
            IntOp::Shr if self.signed => Ok(left >> right),
            IntOp::Shr => Ok((left as u128 >> right) as Word),
        }
    }

    fn divide(self, remainder: bool, left: Word, right: Word) -> Result<Word, Fault> {
        macro_rules! as_type {
            ($int:ty) => {{
                let (left, right) = (left as $int, right as $int);
                (if remainder { left % right } else { left / right }) as Word
            }};
        }
        match (self.signed, self.bits <= 64) {
            _ if right == 0 => Err(Fault::DivisionByZero),
            (true, _) if right == -1 && left == self.min() => Err(Fault::SignedOverflow),
            (true, true) => Ok(as_type!(i64)),
            (true, false) => Ok(as_type!(i128)),
            (false, true) => Ok(as_type!(u64)),
            (false, false) => Ok(as_type!(u128)),
        }
    }
}

impl Float {
    #[inline]
    pub fn value(self, word: Word) -> f64 {
        match self {
            Float::Single => f64::from(f32::from_bits(word as u32)),
            Float::Double | Float::Extended => f64::from_bits(word as u64),
        }
    }

    /// Rounds `value` to this type.
    #[inline]
    pub fn word(self, value: f64) -> Word {
        match self {
            Float::Single => Word::from((value as f32).to_bits()),
            Float::Double | Float::Extended => Word::from(value.to_bits()),
        }
    }

    /// A double has over twice a single's digits, so rounding twice gives the same result.
    #[inline]
    pub fn apply(self, op: FloatOp, left: Word, right: Word) -> Word {
        let (left, right) = (self.value(left), self.value(right));
        self.word(match op {
            FloatOp::Add => left + right,
            FloatOp::Sub => left - right,
            FloatOp::Mul => left * right,
            FloatOp::Div => left / right,
        })
    }
}

/// Converts between arithmetic types. A pointer on either side counts as a 64-bit address.
#[inline(always)]
pub fn convert(from: Scalar, into: Scalar, word: Word) -> Result<Word, Fault> {
    match (from, into) {
        (Scalar::Float(from), Scalar::Float(into)) => Ok(into.word(from.value(word))),
        (Scalar::Float(from), Scalar::Int(into)) => truncate(from.value(word), into),
        (Scalar::Int(Int::U128), Scalar::Float(Float::Single)) => {
            Ok(Word::from((word as u128 as f32).to_bits()))
        }
        (Scalar::Int(Int::U128), Scalar::Float(into)) => Ok(into.word(word as u128 as f64)),
        (_, Scalar::Float(Float::Single)) => Ok(Word::from((word as f32).to_bits())),
        (_, Scalar::Float(into)) => Ok(into.word(word as f64)),
        (_, Scalar::Int(into)) => Ok(into.wrap(word)),
        (_, Scalar::Pointer) => Ok(Word::from(word as u64)),
    }
}

fn truncate(value: f64, into: Int) -> Result<Word, Fault> {
    let whole = value.trunc();
    let past = 2f64.powi(i32::from(into.bits) - i32::from(into.signed));
    match whole >= into.min() as f64 && whole < past {
        true if into.signed => Ok(whole as Word),
        true => Ok(whole as u128 as Word),
        false => Err(Fault::BadConversion),
    }
}
