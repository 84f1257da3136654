//! Which vectors show that a condition affects its decision on its own.

use serde::{Deserialize, Serialize};

use crate::{Decision, Expr, Vector};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Independence {
    /// No other condition that both vectors observe differs.
    UniqueCause,
    /// Others may differ, if the condition decides the outcome in each vector.
    Masking,
}

/// Three-valued evaluation that also finds whether `condition` may still decide the result.
fn influence(expr: &Expr, vector: &[Option<bool>], condition: usize) -> (Option<bool>, bool) {
    match expr {
        Expr::Condition(index) => (vector[*index], *index == condition),
        Expr::Constant(value) => (Some(*value), false),
        Expr::Not(inner) => {
            let (value, decides) = influence(inner, vector, condition);
            (value.map(|value| !value), decides)
        }
        Expr::And(parts) | Expr::Or(parts) => {
            let dominant = matches!(expr, Expr::Or(_));
            let (mut value, mut decides, mut masked) = (Some(!dominant), false, false);
            for part in parts {
                let (part_value, part_decides) = influence(part, vector, condition);
                decides |= part_decides;
                masked |= !part_decides && part_value == Some(dominant);
                if value != Some(dominant) && part_value != Some(!dominant) {
                    value = part_value;
                }
            }
            (value, decides && !masked)
        }
    }
}

impl Decision {
    /// Whether no condition known in `prefix` masks `condition`.
    pub fn may_decide(&self, prefix: &[Option<bool>], condition: usize) -> bool {
        influence(self.expr(), prefix, condition).1
    }

    /// Whether `condition` is observed in a whole `vector`, and nothing masks it.
    pub fn decides(&self, vector: &[Option<bool>], condition: usize) -> bool {
        vector[condition].is_some() && self.may_decide(vector, condition)
    }

    /// Whether nothing but `condition` is known in both prefixes with different values.
    pub fn agree_apart_from(a: &[Option<bool>], b: &[Option<bool>], condition: usize) -> bool {
        let clash = |index: usize| matches!((a[index], b[index]), (Some(x), Some(y)) if x != y);
        (0..a.len()).all(|index| index == condition || !clash(index))
    }

    /// The pairs among whole `vectors` that show `condition` to be independent, as indices: first
    /// the vector in which it is true, then the one in which it is false.
    pub fn pairs<'a>(
        &self,
        vectors: &'a [Vector],
        condition: usize,
        kind: Independence,
    ) -> impl Iterator<Item = (usize, usize)> + 'a {
        let side = |value: bool| -> Vec<usize> {
            let shows = |v: &Vector| v[condition] == Some(value) && self.decides(v, condition);
            (0..vectors.len()).filter(|&index| shows(&vectors[index])).collect()
        };
        let (trues, falses) = (side(true), side(false));
        let width = falses.len();
        (0..trues.len() * width).map(move |at| (trues[at / width], falses[at % width])).filter(
            move |&(yes, no)| {
                kind == Independence::Masking
                    || Self::agree_apart_from(&vectors[yes], &vectors[no], condition)
            },
        )
    }

    /// Vectors that meet unique-cause MC/DC if all are feasible: one more than there are
    /// conditions, found without enumerating the truth table.
    pub fn plan(&self) -> Vec<Vector> {
        let mut rows: Vec<Vector> = Vec::new();
        for condition in 0..self.conditions() {
            for value in [true, false] {
                let mut row = self.start();
                isolate(self.expr(), condition, value, &mut row);
                let real = self.evaluated(&row);
                let observed = |i: usize| self.is_held(i) || real.iter().any(|step| step.0 == i);
                let row: Vector = (0..row.len()).map(|i| row[i].filter(|_| observed(i))).collect();
                if self.decides(&row, condition) && !rows.contains(&row) {
                    rows.push(row);
                }
            }
        }
        rows
    }
}

fn contains(expr: &Expr, condition: usize) -> bool {
    match expr {
        Expr::Condition(index) => *index == condition,
        Expr::Constant(_) => false,
        Expr::Not(inner) => contains(inner, condition),
        Expr::And(parts) | Expr::Or(parts) => parts.iter().any(|part| contains(part, condition)),
    }
}

/// Gives `condition` its value, and every other operand on the way to it the value that lets it
/// decide.
fn isolate(expr: &Expr, condition: usize, value: bool, row: &mut Vector) {
    match expr {
        Expr::Condition(index) => row[*index] = Some(value),
        Expr::Constant(_) => {}
        Expr::Not(inner) => isolate(inner, condition, value, row),
        Expr::And(parts) | Expr::Or(parts) => {
            for part in parts {
                if contains(part, condition) {
                    isolate(part, condition, value, row);
                } else {
                    force(part, matches!(expr, Expr::And(_)), row);
                }
            }
        }
    }
}

/// Makes `expr` yield `value`, always through its first operand so that rows are shared.
fn force(expr: &Expr, value: bool, row: &mut Vector) {
    match expr {
        Expr::Condition(index) => row[*index] = Some(value),
        Expr::Constant(_) => {}
        Expr::Not(inner) => force(inner, !value, row),
        Expr::And(parts) | Expr::Or(parts) => {
            let first = parts.iter().position(|part| part.conditions() > 0);
            let neutral = matches!(expr, Expr::And(_));
            for (index, part) in parts.iter().enumerate() {
                force(part, if Some(index) == first { value } else { neutral }, row);
            }
        }
    }
}
