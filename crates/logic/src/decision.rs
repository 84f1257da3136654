//! A Boolean expression over numbered conditions, and the paths through it.

use std::ops::Not;

use serde::{Deserialize, Serialize};

/// A set of truth values: two for C, three for SQL.
pub trait Truth: Copy + Eq + Not<Output = Self> {
    fn of(value: bool) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self {
        !(!self).and(!other)
    }
}

impl Truth for bool {
    fn of(value: bool) -> Self {
        value
    }

    fn and(self, other: Self) -> Self {
        self && other
    }
}

/// Conditions are numbered from zero, left to right, and each stands once.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Expr {
    Condition(usize),
    Constant(bool),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
}

impl Expr {
    /// The value when every condition is evaluated.
    pub fn evaluate<T: Truth>(&self, value: &impl Fn(usize) -> T) -> T {
        match self {
            Expr::Condition(index) => value(*index),
            Expr::Constant(constant) => T::of(*constant),
            Expr::Not(inner) => !inner.evaluate(value),
            Expr::And(parts) => parts.iter().fold(T::of(true), |all, p| all.and(p.evaluate(value))),
            Expr::Or(parts) => parts.iter().fold(T::of(false), |any, p| any.or(p.evaluate(value))),
        }
    }

    pub fn conditions(&self) -> usize {
        match self {
            Expr::Condition(_) => 1,
            Expr::Constant(_) => 0,
            Expr::Not(inner) => inner.conditions(),
            Expr::And(parts) | Expr::Or(parts) => parts.iter().map(Expr::conditions).sum(),
        }
    }

    /// Records where each condition leads, right to left, and returns the first step.
    fn wire(&self, exits: [Step; 2], steps: &mut [[Step; 2]]) -> Step {
        let [on_false, on_true] = exits;
        match self {
            Expr::Condition(index) => {
                steps[*index] = exits;
                Step::Test(*index)
            }
            Expr::Constant(value) => exits[usize::from(*value)],
            Expr::Not(inner) => inner.wire([on_true, on_false], steps),
            Expr::And(parts) => parts.iter().rfold(on_true, |on, p| p.wire([on_false, on], steps)),
            Expr::Or(parts) => parts.iter().rfold(on_false, |on, p| p.wire([on, on_true], steps)),
        }
    }
}

/// The value of each condition in one evaluation; `None` where it was skipped. A vector that
/// stops short of an outcome is a *prefix*.
pub type Vector = Vec<Option<bool>>;

/// Whether `vector` has every value that `prefix` has.
pub fn extends(vector: &Vector, prefix: &Vector) -> bool {
    prefix.iter().zip(vector).all(|(wanted, value)| wanted.is_none() || wanted == value)
}

/// What short circuit does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Test(usize),
    Outcome(bool),
}

/// An expression that is evaluated left to right with short circuit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decision {
    expr: Expr,
    first: Step,
    /// For each condition, what follows when it is false and when it is true.
    steps: Vec<[Step; 2]>,
    held: Vec<bool>,
}

impl Decision {
    pub fn new(expr: Expr) -> Self {
        let count = expr.conditions();
        let mut steps = vec![[Step::Outcome(false); 2]; count];
        let first = expr.wire([Step::Outcome(false), Step::Outcome(true)], &mut steps);
        Self { expr, first, steps, held: vec![false; count] }
    }

    /// Marks the conditions that are observed, and so held fixed in a pair, even where short
    /// circuit skips them.
    pub fn holding(mut self, held: impl Fn(usize) -> bool) -> Self {
        self.held = (0..self.conditions()).map(held).collect();
        self
    }

    pub fn expr(&self) -> &Expr {
        &self.expr
    }

    pub fn conditions(&self) -> usize {
        self.steps.len()
    }

    pub fn is_held(&self, condition: usize) -> bool {
        self.held[condition]
    }

    /// What follows when `condition` is false, and when it is true.
    pub fn after(&self, condition: usize) -> [Step; 2] {
        self.steps[condition]
    }

    /// The prefix in which nothing has been evaluated.
    pub fn start(&self) -> Vector {
        vec![None; self.conditions()]
    }

    fn walk(&self, vector: &[Option<bool>], mut visit: impl FnMut(usize, bool)) -> Step {
        let mut step = self.first;
        while let Step::Test(index) = step {
            let Some(value) = vector[index] else { break };
            visit(index, value);
            step = self.steps[index][usize::from(value)];
        }
        step
    }

    /// `None` while the prefix leaves the outcome undecided.
    pub fn outcome(&self, vector: &[Option<bool>]) -> Option<bool> {
        match self.walk(vector, |_, _| ()) {
            Step::Outcome(outcome) => Some(outcome),
            Step::Test(_) => None,
        }
    }

    /// The conditions that short circuit really evaluates, with their values.
    pub fn evaluated(&self, vector: &[Option<bool>]) -> Vec<(usize, bool)> {
        let mut found = Vec::new();
        self.walk(vector, |index, value| found.push((index, value)));
        found
    }

    /// The condition that is observed after `prefix`; `None` when the vector is whole.
    pub fn next(&self, prefix: &[Option<bool>]) -> Option<usize> {
        let real = self.walk(prefix, |_, _| ());
        (0..self.conditions())
            .find(|&index| real == Step::Test(index) || self.held[index] && prefix[index].is_none())
    }

    /// Every whole vector that extends `prefix` and has no prefix that `excluded` rejects, true
    /// before false; `None` if there are more than `limit`.
    pub fn completions(
        &self,
        prefix: Vector,
        limit: usize,
        excluded: impl Fn(&Vector) -> bool,
    ) -> Option<Vec<Vector>> {
        let (mut whole, mut pending) = (Vec::new(), vec![prefix]);
        while let Some(vector) = pending.pop() {
            if excluded(&vector) {
                continue;
            }
            match self.next(&vector) {
                None if whole.len() == limit => return None,
                None => whole.push(vector),
                Some(index) => pending.extend([false, true].map(|value| {
                    let mut longer = vector.clone();
                    longer[index] = Some(value);
                    longer
                })),
            }
        }
        Some(whole)
    }
}
