//! Exact arithmetic on fractions.

use super::{Domain, Fraction};
use crate::datum::gcd;
use crate::plan::{Arithmetic, Comparison, Rounding};

/// Two numerators over one denominator.
pub fn align<D: Domain>(domain: &D, a: Fraction<D>, b: Fraction<D>) -> (D::Int, D::Int, D::Int) {
    if a.1 == b.1 {
        return (a.0, b.0, a.1);
    }
    let (for_a, for_b) = match (domain.known(a.1), domain.known(b.1)) {
        (Some(x), Some(y)) => (domain.int(y / gcd(x, y)), domain.int(x / gcd(x, y))),
        _ => (b.1, a.1),
    };
    (domain.multiply(a.0, for_a), domain.multiply(b.0, for_b), domain.multiply(a.1, for_a))
}

fn negate<D: Domain>(domain: &D, a: D::Int) -> D::Int {
    domain.multiply(a, domain.int(-1))
}

pub fn arithmetic<D: Domain>(
    domain: &D,
    operator: Arithmetic,
    a: &D::Value,
    b: &D::Value,
) -> D::Value {
    let mut null = domain.or(domain.is_null(a), domain.is_null(b));
    let (a, b) = (domain.fraction(a), domain.fraction(b));
    let fraction = match operator {
        Arithmetic::Add | Arithmetic::Subtract => {
            let (a, b, denominator) = align(domain, a, b);
            let b = if operator == Arithmetic::Add { b } else { negate(domain, b) };
            (domain.sum(&[a, b]), denominator)
        }
        Arithmetic::Multiply => (domain.multiply(a.0, b.0), domain.multiply(a.1, b.1)),
        Arithmetic::Divide => {
            let zero = domain.compare(Comparison::Equal, b.0, domain.int(0));
            let negative = domain.is_negative(b.0);
            null = domain.or(null, zero);
            let signed = |x| domain.choose_int(negative, negate(domain, x), x);
            let divisor = domain.sum(&[signed(b.0), domain.indicator(zero)]);
            (signed(domain.multiply(a.0, b.1)), domain.multiply(a.1, divisor))
        }
    };
    domain.number(null, fraction)
}

pub fn round<D: Domain>(domain: &D, how: Rounding, value: &D::Value) -> D::Value {
    let (numerator, denominator) = domain.fraction(value);
    let twice = |x| domain.multiply(x, domain.int(2));
    let down = |x| match how {
        Rounding::Nearest => {
            domain.divide(domain.sum(&[twice(x), denominator]), twice(denominator))
        }
        _ => domain.divide(x, denominator),
    };
    let mirrored = || negate(domain, down(negate(domain, numerator)));
    let whole = match how {
        _ if domain.known(denominator) == Some(1) => numerator,
        Rounding::Down => down(numerator),
        Rounding::Up => mirrored(),
        Rounding::TowardZero | Rounding::Nearest => {
            let negative = domain.is_negative(numerator);
            domain.choose_int(negative, mirrored(), down(numerator))
        }
    };
    domain.number(domain.is_null(value), (whole, domain.int(1)))
}
