//! The domain of solver terms, in two worlds.
//!
//! [`bounded`] leaves out data sets, so its models are real and its refutations prove nothing.
//! [`open`] lets in more than can exist, so its refutations are proofs and its models mean nothing.

mod aggregates;
pub mod bounded;
mod breeding;
mod mentions;
pub mod open;
mod samples;
mod witness;

use std::rc::Rc;

use smt::integer::{Formula, Term};

use crate::datum::{Collation, Datum};
use crate::function::Function;
use crate::meaning::{Domain, Machine, Row};
use crate::plan::{Comparison, Query, Typed};

#[derive(Clone, PartialEq)]
pub struct Symbol {
    null: Term,
    /// A number's numerator, or the integer that stands for a text.
    term: Term,
    denominator: Term,
    origin: Origin,
}

/// What a value was made from, where that tells more than its term.
#[derive(Clone, PartialEq)]
enum Origin {
    Computed,
    Constant(Datum),
    /// A text in a table, which is one of the samples at these positions.
    Sample(Rc<[usize]>),
    Either(Term, Rc<[Symbol; 2]>),
    /// Each value with the condition under which it is the one.
    Choices(Rc<[(Term, Datum)]>),
}

/// What the two worlds do differently.
pub trait World: Sized {
    /// Whether constants that differ for us do so for the engine.
    const IS_EXACT: bool;

    fn text(symbolic: &mut Symbolic<Self>, text: &Rc<str>) -> Term;
    /// An integer that is equal and ordered as the text is.
    fn rank(symbolic: &mut Symbolic<Self>, collation: Collation, text: &Symbol) -> Term;
    fn call(symbolic: &mut Symbolic<Self>, function: &Function, arguments: &[Symbol]) -> Symbol;
    fn fail(symbolic: &mut Symbolic<Self>, when: Term);
    fn subquery(machine: &mut Machine<Symbolic<Self>>, query: &Query) -> (Term, Symbol);
    fn approximate(machine: &mut Machine<Symbolic<Self>>, inner: &Typed) -> Symbol;
}

type Slots = Vec<(Term, Rc<[Symbol]>)>;

pub struct Symbolic<'f, W> {
    pub formula: &'f Formula,
    world: W,
    tables: std::collections::BTreeMap<usize, Slots>,
    pub facts: Vec<Term>,
    /// A variable that switches on each named constraint, if they are to be told apart.
    pub switches: Option<Vec<(Cause, Term)>>,
    /// How many terms may be built.
    fuel: usize,
}

/// Something that can be one of a clashing set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Part(usize),
    Constraint(String),
}

impl<'f, W: World> Symbolic<'f, W> {
    fn new(formula: &'f Formula, world: W, fuel: usize, named: bool) -> Self {
        let (tables, facts) = Default::default();
        Self { formula, world, tables, facts, switches: named.then(Vec::new), fuel }
    }

    fn switch(&mut self, cause: impl FnOnce() -> Cause) -> Term {
        let Some(switches) = &mut self.switches else { return Term::TRUE };
        let cause = cause();
        switches.iter().find(|known| known.0 == cause).map(|known| known.1).unwrap_or_else(|| {
            switches.push((cause, self.formula.new_bool()));
            switches[switches.len() - 1].1
        })
    }

    fn given(&mut self, premise: Term, fact: Term) {
        self.facts.push(self.formula.implies(premise, fact));
    }

    fn constraint(&mut self, name: &str, premise: Term, fact: Term) {
        if fact != Term::TRUE {
            let switch = self.switch(|| Cause::Constraint(name.to_owned()));
            self.given(self.formula.all([switch, premise]), fact);
        }
    }

    fn symbol(&self, null: Term, term: Term, origin: Origin) -> Symbol {
        Symbol { null, term, denominator: self.formula.number(1), origin }
    }
}

impl<W: World> Domain for Symbolic<'_, W> {
    type Bool = Term;
    type Int = Term;
    type Value = Symbol;
    const TRUE: Term = Term::TRUE;
    const FALSE: Term = Term::FALSE;

    fn not(&self, a: Term) -> Term {
        self.formula.not(a)
    }

    fn and(&self, a: Term, b: Term) -> Term {
        self.formula.all([a, b])
    }

    fn int(&self, value: i128) -> Term {
        self.formula.number(value)
    }

    fn known(&self, a: Term) -> Option<i128> {
        self.formula.as_number(a)
    }

    fn sum(&self, parts: &[Term]) -> Term {
        self.formula.sum(parts.iter().copied())
    }

    fn multiply(&self, a: Term, b: Term) -> Term {
        self.formula.multiply(a, b)
    }

    fn divide(&self, a: Term, b: Term) -> Term {
        self.formula.divide(a, b)
    }

    fn compare(&self, how: Comparison, a: Term, b: Term) -> Term {
        match how {
            Comparison::Equal => self.formula.equal(a, b),
            Comparison::Less => self.formula.less(a, b),
        }
    }

    fn choose_int(&self, when: Term, a: Term, b: Term) -> Term {
        self.formula.ite(when, a, b)
    }

    fn constant(&mut self, datum: &Datum) -> Symbol {
        let (term, denominator) = match datum {
            Datum::Null => (self.int(0), 1),
            Datum::Number(numerator, denominator) => (self.int(*numerator), *denominator),
            Datum::Text(text) => (W::text(self, text), 1),
        };
        let (null, origin) = (Term::of(*datum == Datum::Null), Origin::Constant(datum.clone()));
        Symbol { null, term, denominator: self.int(denominator), origin }
    }

    fn datum<'v>(&self, value: &'v Symbol) -> Option<&'v Datum> {
        match &value.origin {
            Origin::Constant(datum) if W::IS_EXACT && value.null == Term::FALSE => Some(datum),
            _ => None,
        }
    }

    fn number(&self, null: Term, (term, denominator): (Term, Term)) -> Symbol {
        let origin = match (null, self.known(term), self.known(denominator)) {
            (Term::FALSE, Some(a), Some(b @ 1..)) => Origin::Constant(Datum::fraction(a, b)),
            _ => Origin::Computed,
        };
        Symbol { null, term, denominator, origin }
    }

    fn is_null(&self, value: &Symbol) -> Term {
        value.null
    }

    fn fraction(&self, value: &Symbol) -> (Term, Term) {
        (value.term, value.denominator)
    }

    fn choose(&mut self, when: Term, a: &Symbol, b: &Symbol) -> Symbol {
        let null = self.formula.ite(when, a.null, b.null);
        if when == Term::TRUE || b.null == Term::TRUE {
            return Symbol { null, ..a.clone() };
        }
        if when == Term::FALSE || a.null == Term::TRUE {
            return Symbol { null, ..b.clone() };
        }
        let (x, y, denominator) = crate::meaning::align(self, self.fraction(a), self.fraction(b));
        let origin = match (&a.origin, &b.origin) {
            (Origin::Computed, _) | (_, Origin::Computed) => Origin::Computed,
            _ => Origin::Either(when, Rc::new([a.clone(), b.clone()])),
        };
        Symbol { null, term: self.formula.ite(when, x, y), denominator, origin }
    }

    fn compare_text(&mut self, how: Comparison, collation: Collation, pair: [&Symbol; 2]) -> Term {
        let [a, b] = pair.map(|text| W::rank(self, collation, text));
        self.compare(how, a, b)
    }

    fn call(&mut self, function: &Function, arguments: &[Symbol]) -> Symbol {
        if arguments.iter().any(|argument| argument.null == Term::TRUE) {
            return self.constant(&Datum::Null);
        }
        W::call(self, function, arguments)
    }

    fn table(&self, table: usize) -> Vec<(Term, Row<Self>)> {
        self.tables.get(&table).cloned().unwrap_or_default()
    }

    fn fail(&mut self, when: Term) {
        W::fail(self, when);
    }

    fn exhausted(&self) -> bool {
        self.formula.size() > self.fuel
    }

    /// A chain that repeats no row is no longer than its table.
    fn deepest(&self) -> usize {
        self.tables.values().map(Vec::len).max().unwrap_or(0).clamp(1, 8) + 1
    }

    fn waived(&mut self, part: usize) -> Term {
        let switch = self.switch(|| Cause::Part(part));
        self.not(switch)
    }

    fn subquery(machine: &mut Machine<Self>, query: &Query) -> (Term, Symbol) {
        W::subquery(machine, query)
    }

    fn approximate(machine: &mut Machine<Self>, inner: &Typed) -> Symbol {
        W::approximate(machine, inner)
    }
}
