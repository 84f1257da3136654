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

/// Three-valued evaluation that also appends the conditions which may still decide the result.
fn influencers(expr: &Expr, vector: &[Option<bool>], found: &mut Vec<usize>) -> Option<bool> {
    match expr {
        Expr::Condition(index) => {
            found.push(*index);
            vector[*index]
        }
        Expr::Constant(value) => Some(*value),
        Expr::Not(inner) => influencers(inner, vector, found).map(|value| !value),
        Expr::And(parts) | Expr::Or(parts) => {
            let (dominant, first) = (matches!(expr, Expr::Or(_)), found.len());
            let mut value = Some(!dominant);
            for part in parts {
                let start = found.len();
                let part_value = influencers(part, vector, found);
                match (value == Some(dominant), part_value == Some(dominant)) {
                    (true, true) => found.truncate(first),
                    (true, false) => found.truncate(start),
                    (false, true) => drop(found.drain(first..start)),
                    (false, false) => {}
                }
                if value != Some(dominant) && part_value != Some(!dominant) {
                    value = part_value;
                }
            }
            value
        }
    }
}

impl Decision {
    /// The conditions, in order, that no condition known in `prefix` masks.
    pub fn deciders(&self, prefix: &[Option<bool>]) -> Vec<usize> {
        let mut found = Vec::new();
        influencers(self.expr(), prefix, &mut found);
        found
    }

    /// Whether no condition known in `prefix` masks `condition`.
    pub fn may_decide(&self, prefix: &[Option<bool>], condition: usize) -> bool {
        self.deciders(prefix).contains(&condition)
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
