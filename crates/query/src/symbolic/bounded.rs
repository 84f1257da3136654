//! Tables of at most so many rows, whose texts come from a sorted list of samples.
//!
//! A text is solved as a multiple of its place in that list, so comparing texts is comparing integers.
//! A function is a table over the values that its arguments can take.

use std::collections::BTreeMap;
use std::rc::Rc;

use smt::integer::{Formula, Model, Term};

pub use super::samples::Samples;
use super::{Origin, Symbol, Symbolic, World};
use crate::datum::{Collation, DAY, Datum};
use crate::function::{Field, Function};
use crate::meaning::{Domain, Machine, Tables};
use crate::plan::{Comparison, Expr, Query, Type, Typed};
use crate::scope::{Place, Scope};

/// A function's table has at most this many entries.
const ENTRIES: usize = 2_000;
/// From one sample's number to the next. Other texts lie between, at most `STRIDE` apart.
const GAP: i128 = 1 << 20;
const STRIDE: i128 = 1 << 9;

pub struct Bounded {
    samples: Rc<Samples>,
    cells: Vec<Cell>,
    /// The numbers of the texts that are no samples, by their keys in the collation.
    others: BTreeMap<String, i128>,
}

/// How to read one value from a model.
struct Cell {
    place: Place,
    present: Term,
    null: Term,
    variable: Term,
    /// What one of the variable is worth, for a number.
    step: Option<(i128, i128)>,
}

pub type Encoding<'f> = Symbolic<'f, Bounded>;

pub struct Problem<'a> {
    pub scope: &'a Scope<'a>,
    pub goal: &'a Expr,
    pub samples: Rc<Samples>,
    /// How many rows may be added to each table.
    pub bounds: &'a BTreeMap<usize, usize>,
    /// Values that every new row has.
    pub pinned: &'a [(Place, Datum)],
}

impl Problem<'_> {
    /// `None` if it takes more than `fuel` terms.
    pub fn encode<'f>(
        &self,
        formula: &'f Formula,
        fuel: usize,
        named: bool,
    ) -> Option<Encoding<'f>> {
        let (scope, catalog) = (self.scope, self.scope.catalog);
        let world =
            Bounded { samples: self.samples.clone(), cells: Vec::new(), others: BTreeMap::new() };
        let mut machine = Machine::new(Symbolic::new(formula, world, fuel, named), [].into());
        for &table in scope.columns.keys() {
            let constants = |row: &Rc<[Datum]>| {
                (Term::TRUE, row.iter().map(|d| machine.domain.constant(d)).collect::<Rc<[_]>>())
            };
            let mut slots: Vec<_> = catalog.rules(table).rows.iter().map(constants).collect();
            let (is_inputs, mut previous) = (table == catalog.inputs, Term::TRUE);
            for _ in 0..if is_inputs { 1 } else { self.bounds.get(&table).copied().unwrap_or(0) } {
                let present = if is_inputs { Term::TRUE } else { formula.new_bool() };
                // Rows are alike, so those that are present may as well come first.
                machine.domain.given(present, std::mem::replace(&mut previous, present));
                let columns = 0..catalog.tables[table].columns.len();
                let mut row: Vec<_> =
                    columns.map(|c| self.cell(&mut machine.domain, (table, c), present)).collect();
                scope.generate(&mut machine, table, present, &mut row);
                slots.push((present, row.into()));
            }
            if is_inputs {
                machine.set_row(crate::plan::INPUTS, Some(slots[0].1.clone()));
            }
            machine.domain.tables.insert(table, slots);
        }
        let holds = machine.truth(self.goal).yes;
        machine.domain.facts.push(holds);
        for &table in scope.columns.keys() {
            for (name, holds) in scope.constraints(&mut machine, table) {
                machine.domain.constraint(name, Term::TRUE, holds);
            }
        }
        (!machine.domain.exhausted()).then_some(machine.domain)
    }

    fn cell(&self, encoding: &mut Encoding, place: Place, present: Term) -> Symbol {
        if let Some((_, datum)) = self.pinned.iter().find(|pin| pin.0 == place) {
            return encoding.constant(datum);
        }
        let (formula, column) = (encoding.formula, self.scope.catalog.column(place));
        if !self.scope.has(place) || column.generated {
            return encoding.constant(&Datum::Null);
        }
        let nullable = column.nullable
            && (place.0 != self.scope.catalog.inputs || self.samples.is_tested_for_null(place.1));
        let (null, variable) =
            (if nullable { formula.new_bool() } else { Term::FALSE }, formula.new_integer());
        let (symbol, step, fits) = if column.ty.is_text() {
            let admitted: Rc<[usize]> = self.samples.admitted(column).into();
            let mut sorted = admitted.to_vec();
            sorted.sort_unstable();
            let runs = sorted.chunk_by(|a, b| a + 1 == *b);
            let fits =
                formula.any(runs.map(|run| {
                    formula.within(variable, run[0] as i128, run[run.len() - 1] as i128)
                }));
            (
                encoding.symbol(null, formula.scale(variable, GAP), Origin::Sample(admitted)),
                None,
                fits,
            )
        } else {
            let (size, parts) = self.samples.step(column);
            let (low, high) = column.range(size, parts);

            // Numbered rows start at 1, unless the goal minds the numbers below that.
            let low = if column.counted && !self.samples.is_held_to_zero(place) {
                low.max(1)
            } else {
                low
            };
            let symbol =
                encoding.number(null, (formula.scale(variable, size), formula.number(parts)));
            (symbol, Some((size, parts)), formula.within(variable, low, high))
        };
        encoding.facts.push(formula.any([formula.not(present), null, fits]));
        encoding.world.cells.push(Cell { place, present, null, variable, step });
        symbol
    }

    /// The new rows of a model, after those that the schema itself inserts.
    pub fn decode(&self, encoding: &Encoding, model: &Model) -> Tables {
        let catalog = self.scope.catalog;
        let mut tables = Tables::new();
        for (&table, slots) in &encoding.tables {
            let mut rows = catalog.rules(table).rows.clone();
            for &(present, _) in slots[rows.len()..].iter().filter(|slot| model.value(slot.0) == 1)
            {
                let mut row = vec![Datum::Null; catalog.tables[table].columns.len()];
                self.pinned
                    .iter()
                    .filter(|pin| pin.0.0 == table)
                    .for_each(|pin| row[pin.0.1] = pin.1.clone());
                let cells = encoding
                    .world
                    .cells
                    .iter()
                    .filter(|cell| cell.present == present && cell.place.0 == table);
                for cell in cells.filter(|cell| model.value(cell.null) == 0) {
                    let value = model.value(cell.variable);
                    row[cell.place.1] = match cell.step {
                        Some((size, parts)) => Datum::fraction(value * size, parts),
                        None => self
                            .samples
                            .texts
                            .get(value as usize)
                            .cloned()
                            .map_or(Datum::Null, Datum::Text),
                    };
                }
                rows.push(self.scope.finished(table, row));
            }
            tables.insert(table, rows);
        }
        tables
    }
}

impl Encoding<'_> {
    /// The variables that tell whether each new row is present.
    pub fn presences(&self) -> Vec<Term> {
        self.tables
            .values()
            .flatten()
            .map(|slot| slot.0)
            .filter(|&present| present != Term::TRUE)
            .collect()
    }

    /// The values that an argument can take, the most useful first, each with its condition.
    fn choices(
        &mut self,
        function: &Function,
        index: usize,
        argument: &Symbol,
    ) -> Vec<(Term, Datum)> {
        let (formula, samples) = (self.formula, self.world.samples.clone());
        match &argument.origin {
            Origin::Constant(datum) => vec![(Term::TRUE, datum.clone())],
            Origin::Choices(choices) => choices.to_vec(),
            Origin::Sample(places) => {
                let is = |place: usize| {
                    formula.equal(argument.term, formula.number(GAP * place as i128))
                };
                places
                    .iter()
                    .map(|&place| (is(place), Datum::Text(samples.texts[place].clone())))
                    .collect()
            }
            Origin::Either(when, pair) => {
                let mut all = Vec::new();
                for (when, side) in [*when, formula.not(*when)].into_iter().zip(pair.iter()) {
                    let choices = self.choices(function, index, side).into_iter();
                    all.extend(
                        choices.map(|(condition, datum)| (formula.all([when, condition]), datum)),
                    );
                }
                merged(formula, all)
            }
            Origin::Computed => {
                let test = |how, datum: &Datum| {
                    let (a, b) = datum.as_fraction().unwrap_or((0, 1));
                    let (x, y, _) = crate::meaning::align(
                        self,
                        self.fraction(argument),
                        (self.int(a), self.int(b)),
                    );
                    self.compare(how, x, y)
                };
                let condition = |datum: &Datum| match steady_span(function, datum) {
                    Some([start, end]) => formula.all([
                        formula.not(test(Comparison::Less, &start)),
                        test(Comparison::Less, &end),
                    ]),
                    None => test(Comparison::Equal, datum),
                };
                let values = if index == 0 && takes_moment(function) {
                    &samples.moments
                } else {
                    &samples.numbers
                };
                let mut choices: Vec<_> =
                    values.iter().map(|datum| (condition(datum), datum.clone())).collect();
                let mut seen = std::collections::BTreeSet::new();
                choices.retain(|choice| seen.insert(choice.0));
                choices
            }
        }
    }
}

fn takes_moment(function: &Function) -> bool {
    use Function::*;
    matches!(
        function,
        Field(_) | StartOf(_) | AddMonths { .. } | Format | ToText(Type::Date | Type::Timestamp)
    )
}

/// The month or day around a moment, if the function has one value all through it.
fn steady_span(function: &Function, moment: &Datum) -> Option<[Datum; 2]> {
    match function {
        Function::StartOf(_) | Function::Field(Field::Year | Field::Quarter | Field::Month) => {
            let start = Function::StartOf(Field::Month).apply(std::slice::from_ref(moment))?;
            let end =
                Function::AddMonths { spill: false }.apply(&[start.clone(), Datum::whole(1)])?;
            Some([start, end])
        }
        Function::Field(_) => {
            let day = moment.as_whole()?.div_euclid(DAY);
            Some([day, day + 1].map(|day| Datum::whole(day * DAY)))
        }
        _ => None,
    }
}

/// One choice for each value, in the order in which the values first come.
fn merged(formula: &Formula, choices: Vec<(Term, Datum)>) -> Vec<(Term, Datum)> {
    let (mut conditions, mut order) = (BTreeMap::<Datum, Vec<Term>>::new(), Vec::new());
    for (condition, datum) in choices {
        let all = conditions.entry(datum.clone()).or_default();
        if all.is_empty() {
            order.push(datum);
        }
        all.push(condition);
    }
    order
        .into_iter()
        .map(|datum| (formula.any(conditions[&datum].iter().copied()), datum))
        .collect()
}

impl World for Bounded {
    const IS_EXACT: bool = true;

    /// A text that is no sample gets a number between those of its neighbours.
    fn text(symbolic: &mut Encoding, text: &Rc<str>) -> Term {
        let Bounded { samples, others, .. } = &mut symbolic.world;
        let number = samples.place(text).map(|place| GAP * place as i128).unwrap_or_else(|gap| {
            let (key, end) = (samples.key(text), GAP * gap as i128);
            let low = others
                .range(..key.clone())
                .next_back()
                .map_or(end - GAP, |other| *other.1.max(&(end - GAP)));
            let high = others.range(key.clone()..).next().map_or(end, |other| *other.1.min(&end));
            let step = STRIDE.min((high - low) / 2);
            let number = match (low == end - GAP, high == end) {
                (true, false) => high - step,
                (false, true) => low + step,
                _ => (low + high) / 2,
            };
            *others.entry(key).or_insert(number)
        });
        symbolic.int(number)
    }

    /// Samples are ordered by the problem's usual collation. Under another that ignores case, a
    /// text is compared in lower case; the evaluator catches what that gets wrong.
    fn rank(symbolic: &mut Encoding, collation: Collation, text: &Symbol) -> Term {
        match symbolic.world.samples.needs_folding(collation) {
            true => symbolic.call(&Function::Lower, std::slice::from_ref(text)).term,
            false => text.term,
        }
    }

    fn call(symbolic: &mut Encoding, function: &Function, arguments: &[Symbol]) -> Symbol {
        let formula = symbolic.formula;
        let each = arguments.iter().enumerate();
        let mut lists: Vec<_> =
            each.map(|(index, argument)| symbolic.choices(function, index, argument)).collect();
        while lists.iter().map(Vec::len).product::<usize>() > ENTRIES {
            lists.iter_mut().max_by_key(|list| list.len()).map(Vec::pop);
        }
        let mut combinations = vec![(Term::TRUE, Vec::new())];
        for list in &lists {
            let extend = |(so_far, values): &(Term, Vec<Datum>)| {
                let with = |(condition, datum): &(Term, Datum)| {
                    (
                        formula.all([*so_far, *condition]),
                        [&values[..], std::slice::from_ref(datum)].concat(),
                    )
                };
                list.iter().map(with).collect::<Vec<_>>()
            };
            combinations = combinations.iter().flat_map(extend).collect();
        }
        let results = combinations
            .into_iter()
            .filter_map(|(when, values)| Some((when, function.apply(&values)?)));
        let mut results = merged(formula, results.collect());
        let mut null = formula.any(arguments.iter().map(|argument| argument.null));
        symbolic.facts.push(formula.any(results.iter().map(|result| result.0).chain([null])));
        if let Some(at) = results.iter().position(|result| result.1 == Datum::Null) {
            null = formula.any([null, results.remove(at).0]);
        }
        // Texts that come in order leave the most room between their numbers.
        let sorted: std::collections::BTreeSet<_> =
            results.iter().map(|result| &result.1).collect();
        sorted.into_iter().for_each(|datum| drop(symbolic.constant(datum)));
        let mut value = symbolic.constant(&Datum::Null);
        for (when, datum) in results.iter().rev() {
            let constant = symbolic.constant(datum);
            value =
                symbolic.choose(*when, &Symbol { origin: Origin::Computed, ..constant }, &value);
        }
        Symbol { null, origin: Origin::Choices(results.into()), ..value }
    }

    fn fail(symbolic: &mut Encoding, when: Term) {
        symbolic.facts.push(symbolic.formula.not(when));
    }

    fn subquery(machine: &mut Machine<Encoding>, query: &Query) -> (Term, Symbol) {
        machine.first_row(query)
    }

    fn approximate(machine: &mut Machine<Encoding>, inner: &Typed) -> Symbol {
        machine.value(&inner.expr)
    }
}
