//! The bounds of partitions, as a condition on the rows of their parent.

use sqlparser::ast::{BinaryOperator as Op, Expr, InTarget, Value};

use super::draft::Bound;

/// True of the rows that one of `bounds` takes; `None` if that is every row.
pub fn admits(key: &[Expr], bounds: &[Bound]) -> Option<Expr> {
    let each: Option<Vec<_>> = bounds.iter().map(|bound| takes(key, bound)).collect();
    joined(each?, &Op::Or).map(|any| Expr::IsTrue(Box::new(any)))
}

pub fn takes(key: &[Expr], bound: &Bound) -> Option<Expr> {
    match bound {
        Bound::Rest => None,
        Bound::List(values) => {
            let is_null = |e: &Expr| matches!(e, Expr::Value(value) if value.value == Value::Null);
            let (nulls, values): (Vec<_>, Vec<_>) = values.iter().cloned().partition(is_null);
            let expr =
                Box::new(if let [one] = key { one.clone() } else { Expr::Tuple(key.to_vec()) });
            let null = (!nulls.is_empty()).then(|| Expr::IsNull(expr.clone()));
            let listed = (!values.is_empty()).then_some(InTarget::List(values));
            let listed =
                listed.map(|target| Expr::In { expr, target, negated: false, global: false });
            joined(listed.into_iter().chain(null).collect(), &Op::Or)
        }
        Bound::Range { from, to } => {
            let sides = [beyond(key, from, &Op::Gt, &Op::GtEq), beyond(key, to, &Op::Lt, &Op::Lt)];
            joined(sides.into_iter().flatten().collect(), &Op::And)
        }
    }
}

/// Compares `key` with `limit` from the left, as rows compare.
fn beyond(key: &[Expr], limit: &[Option<Expr>], strict: &Op, last: &Op) -> Option<Expr> {
    let (first, value) = (key.first()?, limit.first()?.as_ref()?);
    let compare = |op: &Op| binary(first.clone(), op, value.clone());
    Some(match beyond(&key[1..], &limit[1..], strict, last) {
        Some(rest) => binary(compare(strict), &Op::Or, binary(compare(&Op::Eq), &Op::And, rest)),
        None => compare(last),
    })
}

/// Balanced, so that thousands of partitions make a shallow tree.
pub fn joined(mut parts: Vec<Expr>, op: &Op) -> Option<Expr> {
    if parts.len() < 2 {
        return parts.pop();
    }
    let right = parts.split_off(parts.len() / 2);
    Some(binary(joined(parts, op)?, op, joined(right, op)?))
}

fn binary(left: Expr, op: &Op, right: Expr) -> Expr {
    let (left, right) = (Box::new(left), Box::new(right));
    Expr::Nested(Box::new(Expr::BinaryOp { left, op: op.clone(), right }))
}
