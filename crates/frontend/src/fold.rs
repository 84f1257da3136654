//! Folding constants. What would fault is left for the run to find.

use ir::*;

use crate::ast::{Expr, Kind, Op};
use crate::types::Types;

impl Op {
    pub fn on_ints(self, wraps: bool) -> IntOp {
        match self {
            Op::Add if wraps => IntOp::WrappingAdd,
            Op::Sub if wraps => IntOp::WrappingSub,
            Op::Mul if wraps => IntOp::WrappingMul,
            Op::Add => IntOp::Add,
            Op::Sub => IntOp::Sub,
            Op::Mul => IntOp::Mul,
            Op::Div => IntOp::Div,
            Op::Rem => IntOp::Rem,
            Op::And => IntOp::And,
            Op::Or => IntOp::Or,
            Op::Xor => IntOp::Xor,
            Op::Shl => IntOp::Shl,
            Op::Shr => IntOp::Shr,
        }
    }

    pub fn on_floats(self) -> FloatOp {
        match self {
            Op::Add => FloatOp::Add,
            Op::Sub => FloatOp::Sub,
            Op::Mul => FloatOp::Mul,
            _ => FloatOp::Div,
        }
    }
}

fn is_nonzero(scalar: Scalar, word: Word) -> bool {
    match scalar {
        Scalar::Float(float) => float.value(word) != 0.0,
        _ => word != 0,
    }
}

impl Types {
    /// The truth of a constant.
    pub fn truth(&self, expr: &Expr) -> Option<bool> {
        Some(is_nonzero(self[expr.ty].scalar()?, expr.constant()?))
    }

    pub fn convert(&self, from: Scalar, into: Scalar, word: Word) -> Option<Word> {
        match into {
            Scalar::Int(Int::BOOL) => Some(is_nonzero(from, word).into()),
            Scalar::Pointer => Some(self.address_int().wrap(word)),
            _ => convert(from, into, word).ok(),
        }
    }

    /// The value of a constant such as `1 << 31`, which ISO C leaves undefined. GCC defines it,
    /// and the headers that describe registers are full of it.
    pub fn shifted_into_sign(&self, op: Op, left: &Expr, right: &Expr) -> Option<Word> {
        let int =
            self.as_int(left.ty).filter(|int| op == Op::Shl && int.signed && int.bits <= 64)?;
        let (value, distance) = (left.constant()?, right.constant()?);
        let shifted =
            (value > 0 && (0..int.bits.into()).contains(&distance)).then(|| value << distance)?;
        (shifted >> (int.bits - 1) == 1).then(|| int.wrap(shifted))
    }

    /// The value of an operation on constants.
    pub fn fold(&self, kind: &Kind, ty: TypeId, wraps: bool) -> Option<Word> {
        let scalar = self[ty].scalar()?;
        // A `long double` is only approximated, so nothing may be concluded from one.
        let exact = |expr: &Expr| {
            let scalar = self[expr.ty].scalar().filter(|&s| s != Scalar::Float(Float::Extended));
            scalar.zip(expr.constant())
        };
        match kind {
            Kind::Convert(inner) if matches!(scalar, Scalar::Float(_)) => {
                self.convert(self[inner.ty].scalar()?, scalar, inner.constant()?)
            }
            Kind::Convert(inner) => {
                exact(inner).and_then(|(s, word)| self.convert(s, scalar, word))
            }
            Kind::Not(inner) => Some((!self.truth(inner)?).into()),
            Kind::Binary(op, left, right) => match (exact(left)?, right.constant()?) {
                ((Scalar::Float(float), a), b) => Some(float.apply(op.on_floats(), a, b)),
                ((Scalar::Int(int), a), b) if *op == Op::Shl && wraps => {
                    Int { signed: false, ..int }
                        .apply(IntOp::Shl, a, b)
                        .ok()
                        .map(|word| int.wrap(word))
                }
                ((Scalar::Int(int), a), b) => int.apply(op.on_ints(wraps), a, b).ok(),
                ((Scalar::Pointer, _), _) => None,
            },
            Kind::Compare(relation, left, right) => {
                Some(Word::from(match (exact(left)?, right.constant()?) {
                    ((Scalar::Float(float), a), b) => {
                        relation.holds(float.value(a), float.value(b))
                    }
                    ((Scalar::Int(int), a), b) => int.compare(*relation, a, b),
                    ((Scalar::Pointer, a), b) => relation.holds(a, b),
                }))
            }
            Kind::Logical { is_and, left, right, .. } => match self.truth(left)? {
                first if first != *is_and => Some(first.into()),
                _ => self.truth(right).map(Word::from),
            },
            Kind::Conditional { test, then, otherwise, .. } => match self.truth(test)? {
                true => then.as_ref()?.constant(),
                false => otherwise.constant(),
            },
            Kind::Sequence(all) => {
                let (last, before) = all.split_last()?;
                last.constant().filter(|_| before.iter().all(does_nothing))
            }
            Kind::Offset { pointer, index, stride } => {
                let distance = index.constant()?.wrapping_mul((*stride).into());
                Some(self.address_int().wrap(pointer.constant()?.wrapping_add(distance)))
            }
            Kind::Difference { left, right, stride } => {
                (left.constant()? - right.constant()?).checked_div((*stride).into())
            }
            Kind::Address(place) => self.fixed_address(place).map(|a| self.address_int().wrap(a)),
            _ => None,
        }
    }

    /// The address of a place that is reached from a constant, as in `&((T *)0)->member`.
    fn fixed_address(&self, place: &Expr) -> Option<Word> {
        match &place.kind {
            Kind::Deref(pointer) => pointer.constant(),
            Kind::Member { record, offset, .. } => {
                Some(self.fixed_address(record)? + Word::from(*offset))
            }
            Kind::Element { array, index, .. } => {
                let distance = index.constant()?.checked_mul(self[place.ty].size.into())?;
                self.fixed_address(array)?.checked_add(distance)
            }
            _ => None,
        }
    }
}

/// Recognises `(void)0` and `(void)variable`.
fn does_nothing(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Convert(inner) | Kind::Load(inner) => does_nothing(inner),
        Kind::Constant(_) | Kind::Variable(_) => true,
        _ => false,
    }
}
