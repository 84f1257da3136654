//! Integer operations.

use ir::{Int, IntOp};
use smt::{Binary, Term, Terms};

/// The value and `defined` of [`Int::apply`]. `right_ty` differs from `ty` only for a shift.
pub fn int_op(
    terms: &mut Terms,
    op: IntOp,
    ty: Int,
    left: Term,
    right: Term,
    right_ty: Int,
) -> (Term, Term) {
    let (operation, overflow) = match op {
        IntOp::Add => (Binary::Add, Some(Binary::AddOverflows)),
        IntOp::Sub => (Binary::Sub, Some(Binary::SubOverflows)),
        IntOp::Mul => (Binary::Mul, Some(Binary::MulOverflows)),
        IntOp::WrappingAdd => (Binary::Add, None),
        IntOp::WrappingSub => (Binary::Sub, None),
        IntOp::WrappingMul => (Binary::Mul, None),
        IntOp::And => (Binary::And, None),
        IntOp::Or => (Binary::Or, None),
        IntOp::Xor => (Binary::Xor, None),
        IntOp::Div | IntOp::Rem => return divide(terms, op, ty, left, right),
        IntOp::Shl | IntOp::Shr => return shift(terms, op, ty, left, right, right_ty),
    };
    let faults = match overflow {
        Some(overflow) if ty.signed => terms.binary(overflow, left, right),
        _ => Term::FALSE,
    };
    (terms.binary(operation, left, right), terms.not(faults))
}

fn divide(terms: &mut Terms, op: IntOp, ty: Int, left: Term, right: Term) -> (Term, Term) {
    let operation = match (op, ty.signed) {
        (IntOp::Div, true) => Binary::SDiv,
        (IntOp::Div, false) => Binary::UDiv,
        (_, true) => Binary::SRem,
        (_, false) => Binary::URem,
    };
    let mut defined = terms.nonzero(right);
    if ty.signed {
        let [least, minus_one] = [ty.min(), -1].map(|word| terms.bits(ty.bits, word as u128));
        let (not_least, not_minus_one) = (terms.ne(left, least), terms.ne(right, minus_one));
        let fits = terms.or(not_least, not_minus_one);
        defined = terms.and(defined, fits);
    }
    (terms.binary(operation, left, right), defined)
}

fn shift(
    terms: &mut Terms,
    op: IntOp,
    ty: Int,
    left: Term,
    right: Term,
    right_ty: Int,
) -> (Term, Term) {
    // In nine bits or more, a negative count read as unsigned exceeds every width.
    let width = right_ty.bits.max(9);
    let count = terms.resize(right, width, right_ty.signed);
    let limit = terms.bits(width, ty.bits.into());
    let mut defined = terms.ult(count, limit);
    let count = terms.resize(count, ty.bits, false);
    if op == IntOp::Shl && ty.signed {
        let most = terms.bits(ty.bits, ty.max() as u128);
        let room = terms.binary(Binary::LShr, most, count);
        let fits = terms.ule(left, room);
        defined = terms.and(defined, fits);
    }
    let operation = match op {
        IntOp::Shl => Binary::Shl,
        _ if ty.signed => Binary::AShr,
        _ => Binary::LShr,
    };
    (terms.binary(operation, left, count), defined)
}
