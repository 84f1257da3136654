//! What a plan means, written once for any [`Domain`]: concrete values, or terms for a solver.

mod concrete;
mod index;
mod number;
mod recursion;
mod relation;
mod rules;
mod window;

use std::rc::Rc;

use crate::datum::{Collation, Datum};
use crate::function::Function;
use crate::plan::{Comparison, Expr, Query, Typed};
pub use concrete::{Concrete, Tables};
pub use index::Index;
pub use number::align;
pub use relation::Binding;

pub type Row<D> = Rc<[<D as Domain>::Value]>;

/// Truths, integers, and SQL values built from them.
pub trait Domain: Sized {
    type Bool: Copy + PartialEq;
    type Int: Copy + PartialEq;
    type Value: Clone;
    const TRUE: Self::Bool;
    const FALSE: Self::Bool;

    fn not(&self, a: Self::Bool) -> Self::Bool;
    fn and(&self, a: Self::Bool, b: Self::Bool) -> Self::Bool;
    fn or(&self, a: Self::Bool, b: Self::Bool) -> Self::Bool {
        self.not(self.and(self.not(a), self.not(b)))
    }

    fn int(&self, value: i128) -> Self::Int;
    fn known(&self, a: Self::Int) -> Option<i128>;
    fn sum(&self, parts: &[Self::Int]) -> Self::Int;
    fn multiply(&self, a: Self::Int, b: Self::Int) -> Self::Int;
    /// Rounds down. The divisor is positive.
    fn divide(&self, a: Self::Int, b: Self::Int) -> Self::Int;
    fn compare(&self, how: Comparison, a: Self::Int, b: Self::Int) -> Self::Bool;
    fn choose_int(&self, when: Self::Bool, a: Self::Int, b: Self::Int) -> Self::Int;
    fn indicator(&self, when: Self::Bool) -> Self::Int {
        self.choose_int(when, self.int(1), self.int(0))
    }
    fn is_negative(&self, a: Self::Int) -> Self::Bool {
        self.compare(Comparison::Less, a, self.int(0))
    }

    fn constant(&mut self, datum: &Datum) -> Self::Value;
    /// `None` if it is not known.
    fn datum<'v>(&self, value: &'v Self::Value) -> Option<&'v Datum>;
    fn number(&self, null: Self::Bool, fraction: Fraction<Self>) -> Self::Value;
    fn is_null(&self, value: &Self::Value) -> Self::Bool;
    /// Anything, if the value is NULL.
    fn fraction(&self, value: &Self::Value) -> Fraction<Self>;
    fn choose(&mut self, when: Self::Bool, a: &Self::Value, b: &Self::Value) -> Self::Value;
    fn compare_text(
        &mut self,
        how: Comparison,
        collation: Collation,
        pair: [&Self::Value; 2],
    ) -> Self::Bool;
    fn call(&mut self, function: &Function, arguments: &[Self::Value]) -> Self::Value;

    /// The rows that a table may hold, each with whether it does.
    fn table(&self, table: usize) -> Vec<(Self::Bool, Row<Self>)>;
    /// Notes that the engine would stop with an error.
    fn fail(&mut self, when: Self::Bool);
    /// Whether the work has grown past its limit. Results mean nothing from then on.
    fn exhausted(&self) -> bool;

    /// How many steps a recursion may take with rows that are not certain to be there.
    fn deepest(&self) -> usize {
        0
    }

    /// Whether the conjunct of this number is switched off.
    fn waived(&mut self, _part: usize) -> Self::Bool {
        Self::FALSE
    }

    /// Whether a subquery has a row, and its first value.
    fn subquery(machine: &mut Machine<Self>, query: &Query) -> (Self::Bool, Self::Value) {
        machine.first_row(query)
    }

    fn approximate(machine: &mut Machine<Self>, inner: &Typed) -> Self::Value {
        machine.value(&inner.expr)
    }
}

/// A numerator and a positive denominator.
pub type Fraction<D> = (<D as Domain>::Int, <D as Domain>::Int);

/// SQL's three truth values: unknown is neither `yes` nor `no`.
#[derive(Clone, Copy)]
pub struct Truth<B> {
    pub yes: B,
    pub no: B,
}

pub struct Machine<D: Domain> {
    pub domain: D,
    /// The current row of each source; `None` is a row of NULLs.
    pub rows: Vec<Option<Row<D>>>,
    /// When the engine gets as far as the current expression.
    reached: D::Bool,
    /// The rows that the innermost recursion has added last.
    latest: Vec<(D::Bool, Row<D>)>,
}

impl<D: Domain> Machine<D> {
    pub fn new(domain: D, inputs: Row<D>) -> Self {
        Self { domain, rows: vec![Some(inputs)], reached: D::TRUE, latest: Vec::new() }
    }

    pub fn set_row(&mut self, source: usize, row: Option<Row<D>>) {
        if self.rows.len() <= source {
            self.rows.resize(source + 1, None);
        }
        self.rows[source] = row;
    }

    fn when<T>(&mut self, condition: D::Bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.reached;
        self.reached = self.domain.and(outer, condition);
        let result = work(self);
        self.reached = outer;
        result
    }

    pub fn null(&mut self) -> D::Value {
        self.domain.constant(&Datum::Null)
    }

    pub fn cell(&mut self, source: usize, column: usize) -> D::Value {
        match self.rows.get(source) {
            Some(Some(row)) => row[column].clone(),
            _ => self.null(),
        }
    }

    /// Whether all of `conjuncts` are true.
    pub fn holds(&mut self, conjuncts: &[Expr]) -> D::Bool {
        let mut all = D::TRUE;
        for conjunct in conjuncts {
            let yes = self.truth(conjunct).yes;
            all = self.domain.and(all, yes);
            if all == D::FALSE {
                break;
            }
        }
        all
    }

    fn certain(&self, yes: D::Bool) -> Truth<D::Bool> {
        Truth { yes, no: self.domain.not(yes) }
    }

    fn unless_null(&self, null: D::Bool, holds: D::Bool) -> Truth<D::Bool> {
        let domain = &self.domain;
        let known = domain.not(null);
        Truth { yes: domain.and(known, holds), no: domain.and(known, domain.not(holds)) }
    }

    pub fn truth(&mut self, expr: &Expr) -> Truth<D::Bool> {
        let flip = |truth: Truth<D::Bool>| Truth { yes: truth.no, no: truth.yes };
        match expr {
            Expr::Not(inner) => flip(self.truth(inner)),
            Expr::And(parts) | Expr::Or(parts) => {
                let orient = |truth| if matches!(expr, Expr::Or(_)) { flip(truth) } else { truth };
                let mut all = self.certain(D::TRUE);
                for part in parts {
                    let part = orient(self.truth(part));
                    all.yes = self.domain.and(all.yes, part.yes);
                    all.no = self.domain.or(all.no, part.no);
                    if all.no == D::TRUE {
                        break;
                    }
                }
                orient(all)
            }
            Expr::IsNull(inner) => {
                let value = self.value(inner);
                self.certain(self.domain.is_null(&value))
            }
            Expr::IsTrue(inner) => {
                let yes = self.truth(inner).yes;
                self.certain(yes)
            }
            Expr::Compare(how, collation, pair) => {
                let (a, b) = (self.value(&pair[0]), self.value(&pair[1]));
                let null = self.domain.or(self.domain.is_null(&a), self.domain.is_null(&b));
                let holds = self.compare(*how, *collation, &a, &b);
                self.unless_null(null, holds)
            }
            Expr::Exists(query) => {
                let found = D::subquery(self, query).0;
                self.certain(found)
            }
            Expr::Part(part, inner) => {
                let (waived, truth) = (self.domain.waived(*part), self.truth(inner));
                let no = self.domain.and(self.domain.not(waived), truth.no);
                Truth { yes: self.domain.or(waived, truth.yes), no }
            }
            _ => {
                let value = self.value(expr);
                let domain = &self.domain;
                let numerator = domain.fraction(&value).0;
                let zero = domain.compare(Comparison::Equal, numerator, domain.int(0));
                self.unless_null(domain.is_null(&value), domain.not(zero))
            }
        }
    }

    pub fn value(&mut self, expr: &Expr) -> D::Value {
        match expr {
            Expr::Constant(datum) => self.domain.constant(datum),
            Expr::Column { source, column } => self.cell(*source, *column),
            Expr::Arithmetic(operator, pair) => {
                let (a, b) = (self.value(&pair[0]), self.value(&pair[1]));
                number::arithmetic(&self.domain, *operator, &a, &b)
            }
            Expr::Round(how, inner) => {
                let value = self.value(inner);
                number::round(&self.domain, *how, &value)
            }
            Expr::If(parts) => match self.truth(&parts[0]).yes {
                yes if yes == D::TRUE => self.value(&parts[1]),
                yes if yes == D::FALSE => self.value(&parts[2]),
                yes => {
                    let then = self.when(yes, |machine| machine.value(&parts[1]));
                    let otherwise = self.when(self.domain.not(yes), |m| m.value(&parts[2]));
                    self.domain.choose(yes, &then, &otherwise)
                }
            },
            Expr::Call(function, arguments) => {
                let values: Vec<_> = arguments.iter().map(|each| self.value(each)).collect();
                self.domain.call(function, &values)
            }
            Expr::Within(low, high, inner) => {
                let value = self.value(inner);
                let domain = &self.domain;
                let (number, less) =
                    (domain.fraction(&value).0, |a, b| domain.compare(Comparison::Less, a, b));
                let outside =
                    domain.or(less(number, domain.int(*low)), less(domain.int(*high), number));
                let counts = domain.and(self.reached, domain.not(domain.is_null(&value)));
                self.domain.fail(self.domain.and(counts, outside));
                value
            }
            Expr::Scalar(query) => D::subquery(self, query).1,
            Expr::Approximate(inner) => D::approximate(self, inner),
            Expr::Error | Expr::Grouping(_) | Expr::Unsupported(_) => {
                self.domain.fail(self.reached);
                self.null()
            }
            Expr::Not(_)
            | Expr::And(_)
            | Expr::Or(_)
            | Expr::IsNull(_)
            | Expr::IsTrue(_)
            | Expr::Compare(..)
            | Expr::Exists(_)
            | Expr::Part(..) => {
                let Truth { yes, no } = self.truth(expr);
                let domain = &self.domain;
                domain
                    .number(domain.not(domain.or(yes, no)), (domain.indicator(yes), domain.int(1)))
            }
        }
    }

    /// Anything, if either value is NULL.
    pub fn compare(
        &mut self,
        how: Comparison,
        collation: Option<Collation>,
        a: &D::Value,
        b: &D::Value,
    ) -> D::Bool {
        if let Some(collation) = collation {
            return self.domain.compare_text(how, collation, [a, b]);
        }
        let (a, b, _) =
            number::align(&self.domain, self.domain.fraction(a), self.domain.fraction(b));
        self.domain.compare(how, a, b)
    }

    /// Whether two values are equal or both NULL.
    pub fn same(&mut self, collation: Option<Collation>, a: &D::Value, b: &D::Value) -> D::Bool {
        let equal = self.compare(Comparison::Equal, collation, a, b);
        let domain = &self.domain;
        let (a, b) = (domain.is_null(a), domain.is_null(b));
        domain.or(domain.and(a, b), domain.and(domain.not(domain.or(a, b)), equal))
    }
}
