//! The domain of real values.

use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Domain, Machine, Row};
use crate::datum::{Collation, Datum};
use crate::function::Function;
use crate::plan::{Comparison, Expr};

/// The rows of each table that has any.
pub type Tables = BTreeMap<usize, Vec<Rc<[Datum]>>>;

/// An evaluation is given up after this many steps over rows.
const STEPS: u32 = 60_000_000;

pub struct Concrete<'a> {
    tables: &'a Tables,
    failed: Cell<bool>,
    steps: Cell<u32>,
}

impl<'a> Machine<Concrete<'a>> {
    pub fn over(tables: &'a Tables, inputs: Rc<[Datum]>) -> Self {
        Self::new(Concrete { tables, failed: false.into(), steps: 0.into() }, inputs)
    }

    /// `None` if the engine would stop with an error, or the value is beyond our limits.
    pub fn evaluate(&mut self, expr: &Expr) -> Option<Datum> {
        self.domain.failed.set(false);
        self.domain.steps.set(0);
        let value = self.value(expr);
        self.is_sound().then_some(value)
    }

    /// Whether nothing since the last evaluation began was an error, or beyond our limits.
    pub fn is_sound(&self) -> bool {
        !self.domain.failed.get() && !self.domain.exhausted()
    }

    pub fn satisfies(&mut self, condition: &Expr) -> bool {
        self.evaluate(condition).is_some_and(|value| value.truth() == Some(true))
    }
}

impl Expr {
    /// Its value, if it reads no column and no table.
    pub fn constant(&self) -> Option<Datum> {
        let is_closed = self.reads().is_empty() && self.queries().is_empty();
        is_closed.then(|| Machine::over(&Tables::new(), [].into()).evaluate(self))?
    }
}

impl Concrete<'_> {
    fn checked(&self, result: Option<i128>) -> i128 {
        let result = result.filter(|&value| value != i128::MIN);
        self.failed.set(self.failed.get() || result.is_none());
        result.unwrap_or(1)
    }
}

impl Comparison {
    fn accepts(self, order: Ordering) -> bool {
        order == if self == Comparison::Equal { Ordering::Equal } else { Ordering::Less }
    }
}

impl Domain for Concrete<'_> {
    type Bool = bool;
    type Int = i128;
    type Value = Datum;
    const TRUE: bool = true;
    const FALSE: bool = false;

    fn not(&self, a: bool) -> bool {
        !a
    }

    fn and(&self, a: bool, b: bool) -> bool {
        a && b
    }

    fn int(&self, value: i128) -> i128 {
        value
    }

    fn known(&self, a: i128) -> Option<i128> {
        Some(a)
    }

    fn sum(&self, parts: &[i128]) -> i128 {
        self.checked(parts.iter().try_fold(0i128, |sum, &part| sum.checked_add(part)))
    }

    fn multiply(&self, a: i128, b: i128) -> i128 {
        self.checked(a.checked_mul(b))
    }

    fn divide(&self, a: i128, b: i128) -> i128 {
        self.checked(a.checked_div_euclid(b))
    }

    fn compare(&self, how: Comparison, a: i128, b: i128) -> bool {
        how.accepts(a.cmp(&b))
    }

    fn choose_int(&self, when: bool, a: i128, b: i128) -> i128 {
        if when { a } else { b }
    }

    fn constant(&mut self, datum: &Datum) -> Datum {
        datum.clone()
    }

    fn datum<'v>(&self, value: &'v Datum) -> Option<&'v Datum> {
        Some(value)
    }

    fn number(&self, null: bool, (numerator, denominator): (i128, i128)) -> Datum {
        if null { Datum::Null } else { Datum::fraction(numerator, denominator) }
    }

    fn is_null(&self, value: &Datum) -> bool {
        *value == Datum::Null
    }

    fn fraction(&self, value: &Datum) -> (i128, i128) {
        value.as_fraction().unwrap_or((0, 1))
    }

    fn choose(&mut self, when: bool, a: &Datum, b: &Datum) -> Datum {
        if when { a.clone() } else { b.clone() }
    }

    fn compare_text(&mut self, how: Comparison, collation: Collation, pair: [&Datum; 2]) -> bool {
        let [Datum::Text(a), Datum::Text(b)] = pair else { return false };
        how.accepts(collation.order(a, b))
    }

    fn call(&mut self, function: &Function, arguments: &[Datum]) -> Datum {
        let result = function.apply(arguments);
        self.fail(result.is_none());
        result.unwrap_or(Datum::Null)
    }

    fn table(&self, table: usize) -> Vec<(bool, Row<Self>)> {
        self.tables.get(&table).into_iter().flatten().map(|row| (true, row.clone())).collect()
    }

    fn fail(&mut self, when: bool) {
        self.failed.set(self.failed.get() || when);
    }

    fn exhausted(&self) -> bool {
        self.steps.set(self.steps.get().saturating_add(1));
        self.steps.get() > STEPS
    }
}
