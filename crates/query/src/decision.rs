//! An SQL condition as a decision over smaller conditions.

use logic::Expr as Shape;
use sqlparser::ast::{BinaryOperator, Expr, UnaryOperator};

use crate::bind::operands;

/// A part of a decision that is no AND, OR or NOT.
pub struct Condition<'a> {
    pub expr: &'a Expr,
    /// What the rest must be for this one to decide whether the whole is true.
    pub others: Vec<Other<'a>>,
}

#[derive(Clone)]
pub struct Other<'a> {
    pub expr: &'a Expr,
    test: &'static str,
}

impl Other<'_> {
    pub fn sql(&self) -> String {
        format!("({}){}", self.expr, self.test)
    }
}

/// SQL that is true when a condition is true, or else when it is false.
pub fn side(condition: &Expr, value: bool) -> String {
    if value { format!("({condition})") } else { format!("(NOT ({condition}))") }
}

pub fn decompose(expr: &Expr) -> (Shape, Vec<Condition<'_>>) {
    let mut conditions = Vec::new();
    (walk(expr, false, &[], &mut conditions), conditions)
}

fn walk<'a>(
    expr: &'a Expr,
    negated: bool,
    others: &[Other<'a>],
    found: &mut Vec<Condition<'a>>,
) -> Shape {
    match expr {
        Expr::Nested(inner) => walk(inner, negated, others, found),
        Expr::UnaryOp { op: UnaryOperator::Not, expr } => {
            Shape::Not(Box::new(walk(expr, !negated, others, found)))
        }
        Expr::BinaryOp { op: op @ (BinaryOperator::And | BinaryOperator::Or), .. } => {
            let and = *op == BinaryOperator::And;
            // NULL rejects a row as false does, so it too lets a neighbour decide.
            let test = match (and, negated) {
                (true, false) => "",
                (false, false) => " IS NOT TRUE",
                (true, true) => " IS NOT FALSE",
                (false, true) => " IS FALSE",
            };
            let parts = operands(expr, op);
            let shapes = parts.iter().enumerate().map(|(index, part)| {
                let rest = parts.iter().enumerate().filter(|other| other.0 != index);
                let others: Vec<_> = others
                    .iter()
                    .cloned()
                    .chain(rest.map(|(_, expr)| Other { expr, test }))
                    .collect();
                walk(part, negated, &others, found)
            });
            if and { Shape::And(shapes.collect()) } else { Shape::Or(shapes.collect()) }
        }
        _ => {
            found.push(Condition { expr, others: others.to_vec() });
            Shape::Condition(found.len() - 1)
        }
    }
}

/// All of `parts`, which are each a single operand; true if there are none.
pub fn all(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().reduce(|all, part| all + " AND " + &part).unwrap_or_else(|| "1 = 1".into())
}
