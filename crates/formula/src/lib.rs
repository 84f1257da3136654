//! What each operation of the IR means as a solver term.
//!
//! This is the symbolic twin of the IR's arithmetic. It knows nothing of memory, paths or solvers.
//!
//! An integer of n bits is a bit-vector of n bits, so a `_Bool` is one bit and not a Boolean. A
//! pointer counts as a 64-bit address. Where an operation can fault it also gives a Boolean
//! `defined`, which is false exactly when it does; the value is then arbitrary.

mod float;
mod int;

use ir::{Float, Int, Relation, Scalar, Word};
use smt::{Binary, Sort, Term, Terms, Unary};

pub use float::{float_from_bits, float_op, float_to_bits, math};
pub use int::int_op;

const ADDRESS: Int = Int { bits: 64, signed: false };

pub fn sort(ty: Scalar) -> Sort {
    match ty {
        Scalar::Int(int) => Sort::Bits(int.bits),
        Scalar::Float(Float::Single) => Sort::Float32,
        Scalar::Float(Float::Double | Float::Extended) => Sort::Float64,
        Scalar::Pointer => Sort::Bits(ADDRESS.bits),
    }
}

/// A register's contents as a model holds them.
pub fn bits(ty: Scalar, word: Word) -> u128 {
    word as u128 & sort(ty).mask()
}

/// A model's value as a register holds it.
pub fn word(ty: Scalar, bits: u128) -> Word {
    match ty {
        Scalar::Int(int) => int.wrap(bits as Word),
        _ => (bits & sort(ty).mask()) as Word,
    }
}

pub fn constant(terms: &mut Terms, ty: Scalar, word: Word) -> Term {
    terms.constant(sort(ty), word as u128)
}

/// A Boolean. [`Terms::flag`] makes a `_Bool` of it.
pub fn compare(terms: &mut Terms, relation: Relation, ty: Scalar, left: Term, right: Term) -> Term {
    let is_float = matches!(ty, Scalar::Float(_));
    let (equal, less) = match ty {
        Scalar::Float(_) => (Binary::FloatEq, Binary::FloatLt),
        Scalar::Int(Int { signed: true, .. }) => (Binary::Eq, Binary::Slt),
        _ => (Binary::Eq, Binary::Ult),
    };
    match relation {
        Relation::Eq => terms.binary(equal, left, right),
        Relation::Lt => terms.binary(less, left, right),
        Relation::Gt => terms.binary(less, right, left),
        Relation::Le if is_float => terms.binary(Binary::FloatLe, left, right),
        Relation::Ge if is_float => terms.binary(Binary::FloatLe, right, left),
        Relation::Ne | Relation::Le | Relation::Ge => {
            let opposite = compare(terms, relation.negated(), ty, left, right);
            terms.not(opposite)
        }
    }
}

/// The value and `defined` of [`ir::convert`].
pub fn convert(terms: &mut Terms, from: Scalar, into: Scalar, value: Term) -> (Term, Term) {
    let int = |ty| if let Scalar::Int(int) = ty { int } else { ADDRESS };
    let converted = match (from, into) {
        (Scalar::Float(_), Scalar::Float(_)) => terms.unary(Unary::FloatToFloat, value, sort(into)),
        (Scalar::Float(_), Scalar::Int(into)) => return float::truncate(terms, value, into),
        (Scalar::Float(_), Scalar::Pointer) => {
            let bits = float_to_bits(terms, value);
            terms.resize(bits, ADDRESS.bits, false)
        }
        (_, Scalar::Float(_)) => {
            let op = if int(from).signed { Unary::SignedToFloat } else { Unary::UnsignedToFloat };
            terms.unary(op, value, sort(into))
        }
        _ => terms.resize(value, int(into).bits, int(from).signed),
    };
    (converted, Term::TRUE)
}
