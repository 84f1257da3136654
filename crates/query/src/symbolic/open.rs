//! Databases of any size, for proofs.
//!
//! The rows here are *witnesses*: some of the rows of an unknown database, perhaps the same row
//! more than once. Every fact that is asserted is true of every valid database and some choice of
//! witnesses in it, so if the facts clash, no database meets the goal. Whatever we cannot compute
//! exactly as the engine does is an unknown that depends only on its arguments.

use std::collections::BTreeMap;
use std::rc::Rc;

use smt::integer::{Formula, Term};

use super::witness::Subqueries;
use super::{Origin, Symbol, Symbolic, World};
use crate::catalog::Limits;
use crate::datum::{Collation, DAY, Datum};
use crate::function::Function;
use crate::meaning::{Domain, Machine};
use crate::plan::{Expr, INPUTS, Query, Type, Typed};
use crate::scope::Scope;

/// Finer than any literal that a proof uses, so that there is room between any two.
const FINE: i128 = 10i128.pow(18);
const FUEL: usize = 150_000;
/// Parents are followed this many foreign keys up.
const GENERATIONS: usize = 4;

pub struct Open<'a> {
    pub(super) scope: &'a Scope<'a>,
    /// The variable that stands for each constant text.
    constants: BTreeMap<Rc<str>, Term>,
    ranks: BTreeMap<(Collation, Term), Term>,
    calls: Vec<(Function, Vec<Symbol>, Symbol)>,
    approximations: Vec<(Expr, Vec<Symbol>, Symbol)>,
    pub(super) subqueries: Subqueries,
}

pub type Proof<'f, 'a> = Symbolic<'f, Open<'a>>;
pub(super) type Prover<'f, 'a> = Machine<Proof<'f, 'a>>;

/// `None` if the goal is too large.
pub fn encode<'f, 'a>(
    formula: &'f Formula,
    scope: &'a Scope<'a>,
    goal: &Expr,
) -> Option<Proof<'f, 'a>> {
    let (constants, ranks, calls, approximations, subqueries) = Default::default();
    let world = Open { scope, constants, ranks, calls, approximations, subqueries };
    let mut machine = Machine::new(Symbolic::new(formula, world, FUEL, true), [].into());
    let inputs = machine.new_witness(scope.catalog.inputs, Term::TRUE);
    machine.set_row(INPUTS, Some(inputs));
    let holds = machine.truth(goal).yes;
    machine.domain.facts.push(holds);
    machine.add_parents();
    machine.instantiate();
    scope.columns.keys().for_each(|&table| machine.constrain(table));
    machine.domain.relate_texts();
    (!machine.domain.exhausted()).then_some(machine.domain)
}

/// Whether every collation and function treats a text as we do.
fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}

impl Proof<'_, '_> {
    /// Any value of a type. Texts have no [`Origin::Computed`], so that choices between them keep
    /// their parts.
    pub(super) fn unknown(&self, ty: &Type) -> Symbol {
        let formula = self.formula;
        let (null, variable) = (formula.new_bool(), formula.new_integer());
        let (size, parts) = match ty {
            _ if ty.is_text() => return self.symbol(null, variable, Origin::Sample([].into())),
            Type::Bool => {
                return self.number(null, (formula.indicator(formula.new_bool()), self.int(1)));
            }
            Type::Integer(..) => (1, 1),
            Type::Date => (DAY, 1),
            _ => (1, FINE),
        };
        self.number(null, (formula.scale(variable, size), self.int(parts)))
    }

    /// What the constants tell of each other, and of the functions that are applied to them.
    fn relate_texts(&mut self) {
        let formula = self.formula;
        let constants: Vec<_> =
            self.world.constants.clone().into_iter().filter(|(text, _)| is_plain(text)).collect();
        let mut collations: Vec<_> = self.world.ranks.keys().map(|key| key.0).collect();
        collations.dedup();
        for collation in collations.into_iter().filter(|&collation| collation != Collation::Opaque)
        {
            let ranked = |(text, term): &(Rc<str>, Term)| {
                Some((text.clone(), *self.world.ranks.get(&(collation, *term))?))
            };
            let ranked: Vec<_> = constants.iter().filter_map(ranked).take(200).collect();
            for (index, (text, rank)) in ranked.iter().enumerate() {
                for (earlier, lower) in &ranked[..index] {
                    if collation == Collation::Binary {
                        self.facts.push(formula.less(*lower, *rank));
                    } else if collation.order(earlier, text).is_ne() {
                        self.facts.push(formula.not(formula.equal(*lower, *rank)));
                    }
                }
            }
        }
        for (function, arguments, result) in self.world.calls.clone() {
            let Some(rest) = arguments[1..].iter().map(known).collect::<Option<Vec<_>>>() else {
                continue;
            };
            let exact = [Collation::Binary, Collation::Locale];
            let ranks = exact
                .into_iter()
                .filter_map(|c| Some((c, *self.world.ranks.get(&(c, arguments[0].term))?)));
            for (collation, rank) in
                ranks.filter(|_| function.is_exact() && !function.gives_text()).collect::<Vec<_>>()
            {
                for (text, term) in &constants {
                    let value = function.apply(&[&[Datum::Text(text.clone())], &rest[..]].concat());
                    if let (Some(Datum::Number(value, 1)), Some(&other)) =
                        (value, self.world.ranks.get(&(collation, *term)))
                    {
                        self.given(
                            formula.equal(rank, other),
                            formula.equal(result.term, self.int(value)),
                        );
                    }
                }
            }
        }
    }
}

/// The value of a constant that a proof may compute with.
fn known(symbol: &Symbol) -> Option<Datum> {
    match &symbol.origin {
        Origin::Constant(datum)
            if symbol.null == Term::FALSE && datum.as_text().is_none_or(is_plain) =>
        {
            Some(datum.clone())
        }
        _ => None,
    }
}

impl Prover<'_, '_> {
    /// A row of a table. It has one more column, which tells which row it is.
    pub(super) fn new_witness(&mut self, table: usize, present: Term) -> Rc<[Symbol]> {
        let (scope, formula) = (self.domain.world.scope, self.domain.formula);
        let mut row = Vec::new();
        for (index, column) in scope.catalog.tables[table].columns.iter().enumerate() {
            if !scope.has((table, index)) {
                row.push(self.null());
                continue;
            }
            let mut value = self.domain.unknown(&column.ty);
            if let Type::Decimal(Some(scale @ ..=18)) = column.ty {
                value.denominator = formula.number(10i128.pow(scale));
            }
            let name = format!("{}.{}", scope.catalog.tables[table].name, column.name);
            if !column.nullable {
                self.domain.constraint(
                    &format!("{name} NOT NULL"),
                    present,
                    formula.not(value.null),
                );
            }
            let fits = self.fits(column, &value);
            self.domain.constraint(
                &format!("the type of {name}"),
                formula.all([present, formula.not(value.null)]),
                fits,
            );
            row.push(value);
        }
        scope.generate(self, table, present, &mut row);
        row.push(self.domain.symbol(Term::FALSE, formula.new_integer(), Origin::Computed));
        let row: Rc<[Symbol]> = row.into();
        self.domain.tables.entry(table).or_default().push((present, row.clone()));
        row
    }

    fn fits(&mut self, column: &crate::catalog::Column, value: &Symbol) -> Term {
        let formula = self.domain.formula;
        match (&column.limits, formula.as_number(value.denominator)) {
            _ if !column.enforced => Term::TRUE,
            (Limits::Numbers { .. }, Some(parts))
                if column.ty.scale().is_some() && parts < FINE =>
            {
                let (low, high) = column.range(1, parts);
                formula.within(value.term, low, high)
            }
            (Limits::Labels(labels), _) => {
                let is = |label: &String| {
                    let label = self.domain.constant(&Datum::text(label));
                    self.same(column.ty.collation(), value, &label)
                };
                formula.any(labels.iter().map(is).collect::<Vec<_>>())
            }
            (Limits::Length(least, Some(most)), _) => {
                let length = self.domain.call(&Function::Length, std::slice::from_ref(value));
                formula.within(length.term, (*least).into(), (*most).into())
            }
            _ => Term::TRUE,
        }
    }

    fn add_parents(&mut self) {
        let scope = self.domain.world.scope;
        let mut done = BTreeMap::new();
        for _ in 0..GENERATIONS {
            for (table, rows) in self.domain.tables.clone() {
                let new = &rows[done.insert(table, rows.len()).unwrap_or(0)..];
                for (row, reference) in
                    new.iter().flat_map(|row| scope.references(table).map(move |r| (row, r)))
                {
                    if !self.has_room() || !reference.holds_always {
                        continue;
                    }
                    let present = self.domain.formula.new_bool();
                    let parent = (present, self.new_witness(reference.parent, present));
                    let (refers, is_parent) =
                        (self.refers(reference, row), self.is_parent(reference, &row.1, &parent));
                    self.domain.constraint(&reference.name, refers, is_parent);
                }
            }
        }
    }

    fn constrain(&mut self, table: usize) {
        let (scope, formula, rows) =
            (self.domain.world.scope, self.domain.formula, self.domain.table(table));
        for (row, (name, check)) in rows
            .iter()
            .flat_map(|row| scope.catalog.rules(table).checks.iter().map(move |c| (row, c)))
        {
            let passes = self.passes(row, check);
            self.domain.constraint(name, Term::TRUE, passes);
        }
        let uniques = scope.uniques(table).filter(|unique| unique.holds_always);
        let entries: Vec<_> = uniques
            .map(|unique| {
                (unique, rows.iter().map(|row| self.entry(row, unique)).collect::<Vec<_>>())
            })
            .collect();
        let columns = &scope.catalog.tables[table].columns;
        for (i, j) in (0..rows.len()).flat_map(|j| (0..j).map(move |i| (i, j))) {
            let (a, b) = (&rows[i].1, &rows[j].1);
            let one_row = formula.equal(a[columns.len()].term, b[columns.len()].term);
            for &column in &scope.columns[&table] {
                let same = self.same(columns[column].ty.collation(), &a[column], &b[column]);
                self.domain.given(formula.all([rows[i].0, rows[j].0, one_row]), same);
            }
            for (unique, entries) in &entries {
                let clash = self.clash(unique, &entries[i], &entries[j]);
                self.domain.constraint(&unique.name, clash, one_row);
            }
        }
    }

    pub(super) fn values_of(
        &mut self,
        reads: impl IntoIterator<Item = (usize, usize)>,
    ) -> Vec<Symbol> {
        reads.into_iter().map(|(source, column)| self.cell(source, column)).collect()
    }
}

impl World for Open<'_> {
    const IS_EXACT: bool = false;

    fn text(symbolic: &mut Symbolic<Self>, text: &Rc<str>) -> Term {
        *symbolic
            .world
            .constants
            .entry(text.clone())
            .or_insert_with(|| symbolic.formula.new_integer())
    }

    fn rank(symbolic: &mut Symbolic<Self>, collation: Collation, text: &Symbol) -> Term {
        if let Origin::Either(when, pair) = &text.origin {
            let [a, b] = [0, 1].map(|side| Self::rank(symbolic, collation, &pair[side]));
            return symbolic.formula.ite(*when, a, b);
        }
        *symbolic
            .world
            .ranks
            .entry((collation, text.term))
            .or_insert_with(|| symbolic.formula.new_integer())
    }

    fn call(symbolic: &mut Symbolic<Self>, function: &Function, arguments: &[Symbol]) -> Symbol {
        let constants: Option<Vec<_>> = arguments.iter().map(known).collect();
        if let Some(result) =
            constants.filter(|_| function.is_exact()).and_then(|values| function.apply(&values))
        {
            return symbolic.constant(&result);
        }
        if let Some(call) =
            symbolic.world.calls.iter().find(|call| call.0 == *function && call.1 == arguments)
        {
            return call.2.clone();
        }
        let formula = symbolic.formula;
        let mut result = symbolic.unknown(&match function {
            _ if function.gives_text() => Type::Text(Collation::Binary),
            Function::Matches { .. } => Type::Bool,
            Function::Field(_) => Type::BIGINT,
            _ if function.range().is_some() => Type::BIGINT,
            _ => Type::Float,
        });
        let null = formula.any(arguments.iter().map(|argument| argument.null));
        result.null = if function.is_total() { null } else { formula.any([null, result.null]) };
        if let Some((low, high)) = function.range() {
            symbolic.facts.push(formula.within(result.term, low, high));
        }
        symbolic.world.calls.push((function.clone(), arguments.to_vec(), result.clone()));
        result
    }

    /// A proof holds whether or not the engine gets as far as an error.
    fn fail(_: &mut Symbolic<Self>, _: Term) {}

    fn subquery(machine: &mut Machine<Symbolic<Self>>, query: &Query) -> (Term, Symbol) {
        machine.unknown_subquery(query)
    }

    fn approximate(machine: &mut Machine<Symbolic<Self>>, inner: &Typed) -> Symbol {
        let values = machine.values_of(inner.expr.reads());
        let domain = &mut machine.domain;
        if let Some(known) = domain
            .world
            .approximations
            .iter()
            .find(|known| known.0 == inner.expr && known.1 == values)
        {
            return known.2.clone();
        }
        let mut result = domain.unknown(&inner.ty);
        // Rounding changes a number, but not whether it is NULL.
        if matches!(inner.expr, Expr::Arithmetic(..) | Expr::Column { .. } | Expr::Constant(_)) {
            result.null = machine.value(&inner.expr).null;
        }
        machine.domain.world.approximations.push((inner.expr.clone(), values, result.clone()));
        result
    }
}
