//! Floating-point operations.

use ir::{FloatOp, Int};
use smt::{Binary, Rounding, Sort, Term, Terms, Unary};

pub fn float_op(terms: &mut Terms, op: FloatOp, left: Term, right: Term) -> Term {
    let operation = match op {
        FloatOp::Add => Binary::FloatAdd,
        FloatOp::Sub => Binary::FloatSub,
        FloatOp::Mul => Binary::FloatMul,
        FloatOp::Div => Binary::FloatDiv,
    };
    terms.binary(operation, left, right)
}

/// The bits that storing a float leaves in memory.
pub fn float_to_bits(terms: &mut Terms, value: Term) -> Term {
    terms.unary(Unary::ToBits, value, Sort::Bits(terms.width(value)))
}

/// The float that 32 or 64 bits of memory hold.
pub fn float_from_bits(terms: &mut Terms, bits: Term) -> Term {
    let sort = if terms.width(bits) == 32 { Sort::Float32 } else { Sort::Float64 };
    terms.unary(Unary::FromBits, bits, sort)
}

pub(crate) fn truncate(terms: &mut Terms, value: Term, into: Int) -> (Term, Term) {
    let sort = terms.sort(value);
    let least = into.min() as f64;
    let past = 2f64.powi(i32::from(into.bits) - i32::from(into.signed));
    // Where `least - 1` rounds to `least`, no float lies between the two.
    let [under, least, past] = [least - 1.0, least, past].map(|bound| terms.float(sort, bound));
    let lower = if under == least { Binary::FloatLe } else { Binary::FloatLt };
    let above = terms.binary(lower, under, value);
    let below = terms.binary(Binary::FloatLt, value, past);
    let op = if into.signed { Unary::FloatToSigned } else { Unary::FloatToUnsigned };
    (terms.unary(op, value, Sort::Bits(into.bits)), terms.and(above, below))
}

/// The function that [`ir::Intrinsic::Math`] names, if terms can express it exactly.
///
/// C leaves open which of two zeros of opposite sign `fmin` and `fmax` return; here it is the first.
pub fn math(terms: &mut Terms, name: &str, arguments: &[Term]) -> Option<Term> {
    let sort = terms.sort(*arguments.first()?);
    Some(match (name, arguments) {
        (_, &[x]) => {
            let op = match name {
                "fabs" => Unary::FloatAbs,
                "sqrt" => Unary::FloatSqrt,
                "floor" => Unary::FloatRound(Rounding::Down),
                "ceil" => Unary::FloatRound(Rounding::Up),
                "trunc" => Unary::FloatRound(Rounding::TowardZero),
                "round" => Unary::FloatRound(Rounding::NearestAway),
                "rint" | "nearbyint" => Unary::FloatRound(Rounding::NearestEven),
                _ => return None,
            };
            terms.unary(op, x, sort)
        }
        ("fmin" | "fmax", &[x, y]) => {
            let (low, high) = if name == "fmin" { (y, x) } else { (x, y) };
            let beaten = terms.binary(Binary::FloatLt, low, high);
            let missing = terms.unary(Unary::IsNan, x, Sort::Bool);
            let second = terms.or(missing, beaten);
            terms.ite(second, y, x)
        }
        ("copysign", &[x, y]) => {
            let [x, y] = [x, y].map(|value| float_to_bits(terms, value));
            let top = sort.width() - 1;
            let (sign, size) = (terms.extract(y, top, 1), terms.extract(x, 0, top));
            let bits = terms.concat(sign, size);
            float_from_bits(terms, bits)
        }
        _ => return None,
    })
}
