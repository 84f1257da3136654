//! The search for rows that meet a goal: ever larger bounds, a proof if there are none, and
//! replication if there must be many.

mod bounds;
mod complete;
mod copying;
mod fresh;
mod grow;
mod polish;

use std::ops::RangeInclusive;
use std::rc::Rc;

use smt::integer::{Answer, Formula, Term};
use smt::{Effort, Integers, Solver};

use crate::bind::Goal;
use crate::meaning::Tables;
use crate::plan::{Expr, Query};
use crate::scope::Scope;
use crate::symbolic::bounded::{Problem, Samples};
use crate::symbolic::{Cause, Symbolic, open};
use bounds::Bounds;
pub use complete::complete;
pub use fresh::Fresh;

const EFFORT: Effort = Effort::work(3_000_000);
const BRIEF: Effort = Effort::work(300_000);
/// Formulas of up to this many terms are cheap enough to try before narrower ones.
const SMALL: usize = 4_000;
const LARGE: usize = 80_000;
/// A search ends once it has built this many terms, or the solver has given up this often.
const ALL_TERMS: usize = 400_000;
const ALL_UNKNOWNS: usize = 3;

/// Why there are no rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// In no database, whatever its size, since these clash.
    Impossible(Vec<String>),
    /// Not with this many rows in each table, where these clash.
    NotWithin(usize, Vec<String>),
    /// The search could not tell.
    Unknown(String),
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Failure::Impossible(_) => write!(out, "impossible in any database"),
            Failure::NotWithin(rows, _) => {
                write!(out, "no solution found: not within {rows} rows a table")
            }
            Failure::Unknown(why) => out.write_str(why),
        }
    }
}

impl Failure {
    pub fn clash(&self) -> &[String] {
        match self {
            Failure::Impossible(clash) | Failure::NotWithin(_, clash) => clash,
            Failure::Unknown(_) => &[],
        }
    }
}

pub struct Search<'s, 'i> {
    pub solver: &'s mut Solver<'i>,
    pub scope: &'s Scope<'s>,
    pub fresh: &'s mut Fresh,
    pub most_rows: usize,
    /// Whether the solver is to show that no fewer rows will do.
    pub smallest: bool,
    /// Another seed gives other rows.
    pub seed: u64,
}

#[derive(Default)]
struct Spent {
    terms: usize,
    unknowns: usize,
    tried: Vec<Bounds>,
    /// The largest number of rows a table for which the solver found nothing.
    refuted: usize,
}

enum Attempt {
    Found(Tables),
    Refuted,
    TooLarge,
    Unknown,
}

impl Search<'_, '_> {
    /// The columns of the scope for rows that meet `goal`, with values that look plausible.
    pub fn find(&mut self, goal: &Goal) -> Result<Tables, Failure> {
        let (mut spent, wanted) = (Spent::default(), &goal.guarded());
        let early =
            if goal.expr.queries().iter().any(|query| query.grouping.is_some()) { 2 } else { 1 };
        if let Some(tables) = self.within(wanted, 1..=early.min(self.most_rows), &mut spent) {
            return Ok(tables);
        }
        if let Some(clash) = self.prove(goal) {
            return Err(Failure::Impossible(clash));
        }
        let found = (self.replicated(wanted, grow::Scaled::Counts))
            .or_else(|| self.within(wanted, early + 1..=self.useful_rows(wanted), &mut spent))
            .or_else(|| self.replicated(wanted, grow::Scaled::Sums));
        found.ok_or_else(|| match spent.refuted {
            0 => Failure::Unknown("the solver could not decide it within its limits".into()),
            rows => Failure::NotWithin(rows, self.clash_within(goal, rows)),
        })
    }

    /// A goal that counts nothing seldom needs more rows than it names tables.
    fn useful_rows(&self, goal: &Expr) -> usize {
        let queries = goal.queries();
        let counts = |query: &&Query| {
            query.grouping.is_some()
                || query.is_cut()
                || query.recursion.is_some()
                || !query.windows.is_empty()
        };
        let named: usize = queries.iter().map(|query| query.from.tables().len()).sum();
        if self.smallest || queries.iter().any(counts) {
            self.most_rows
        } else {
            self.most_rows.min(named + 2)
        }
    }

    /// Rows that meet `goal` if one a table is enough.
    pub fn glance(&mut self, goal: &Expr) -> Option<Tables> {
        self.within(goal, 1..=1, &mut Spent::default())
    }

    fn replicated(&mut self, goal: &Expr, scaled: grow::Scaled) -> Option<Tables> {
        let small = grow::scale_down(goal, scaled)?;
        let start = self.within(&small, 1..=8, &mut Spent::default())?;
        grow::grow(self.scope, goal, start, self.fresh)
    }

    fn samples(&self, goal: &Expr, rows: usize) -> Rc<Samples> {
        Rc::new(Samples::new(self.scope, goal, &[], rows, self.seed))
    }

    fn within(
        &mut self,
        goal: &Expr,
        sizes: RangeInclusive<usize>,
        spent: &mut Spent,
    ) -> Option<Tables> {
        for rows in sizes {
            let (samples, even) = (self.samples(goal, rows), bounds::even(self.scope, goal, rows));
            let later = bounds::uneven(self.scope, goal, rows).into_iter().chain([even.clone()]);
            for (bounds, fuel) in
                [(even.clone(), SMALL)].into_iter().chain(later.map(|bounds| (bounds, LARGE)))
            {
                if spent.terms > ALL_TERMS || spent.unknowns >= ALL_UNKNOWNS {
                    return None;
                }
                let covers = |tried: &Bounds| {
                    bounds.iter().all(|(table, rows)| tried.get(table) >= Some(rows))
                };
                if spent.tried.iter().any(covers) {
                    continue;
                }
                let problem = Problem {
                    scope: self.scope,
                    goal,
                    samples: samples.clone(),
                    bounds: &bounds,
                    pinned: &[],
                };
                match self.attempt(&problem, fuel, usize::MAX, spent) {
                    Attempt::Found(tables) => {
                        let tables = self.fewer(goal, rows, tables, spent);
                        return Some(polish::polish(self.scope, goal, tables, self.fresh));
                    }
                    Attempt::TooLarge => continue,
                    Attempt::Unknown => spent.unknowns += 1,
                    Attempt::Refuted if bounds.is_empty() => spent.refuted = self.most_rows,
                    Attempt::Refuted if bounds == even => spent.refuted = rows,
                    Attempt::Refuted => {}
                }
                spent.tried.push(bounds);
            }
        }
        None
    }

    /// More rows in one table may mean fewer in all.
    fn fewer(&mut self, goal: &Expr, rows: usize, tables: Tables, spent: &mut Spent) -> Tables {
        let catalog = self.scope.catalog;
        let new = tables.iter().filter(|table| *table.0 != catalog.inputs);
        let total: usize =
            new.map(|(&table, rows)| rows.len() - catalog.rules(table).rows.len()).sum();
        if !self.smallest || total <= rows + 1 || total > 6 {
            return tables;
        }
        let (samples, bounds) =
            (self.samples(goal, total - 1), bounds::even(self.scope, goal, total - 1));
        let problem = Problem { scope: self.scope, goal, samples, bounds: &bounds, pinned: &[] };
        match self.attempt(&problem, SMALL / 4, total - 1, spent) {
            Attempt::Found(fewer) => fewer,
            _ => tables,
        }
    }

    fn attempt(
        &mut self,
        problem: &Problem,
        fuel: usize,
        most_in_all: usize,
        spent: &mut Spent,
    ) -> Attempt {
        let formula = Formula::default();
        let encoding = problem.encode(&formula, fuel, false);
        spent.terms += formula.size();
        let Some(encoding) = encoding else { return Attempt::TooLarge };
        let facts = formula.all(encoding.facts.iter().copied());
        if facts == Term::FALSE {
            return Attempt::Refuted;
        }
        let present = encoding.presences();
        let total = formula.sum(present.iter().map(|&row| formula.indicator(row)));
        let mut session = self.solver.integers(&formula);
        session.assert(facts);
        if most_in_all < present.len() {
            session.assert(formula.at_most(total, formula.number(most_in_all as i128)));
        }
        let mut best = None;
        loop {
            let model = match session.check(&[], if best.is_some() { BRIEF } else { EFFORT }) {
                Answer::Sat(model) => model,
                Answer::Unsat(_) => return best.unwrap_or(Attempt::Refuted),
                Answer::Unknown => return best.unwrap_or(Attempt::Unknown),
            };
            let tables = problem.decode(&encoding, &model);
            if !polish::meets(problem.scope, problem.goal, &tables) {
                return best.unwrap_or(Attempt::Unknown);
            }
            let count: i128 = present.iter().map(|&row| model.value(row)).sum();
            if !self.smallest || count == 0 {
                return Attempt::Found(tables);
            }
            best = Some(Attempt::Found(tables));
            session.assert(formula.less(total, formula.number(count)));
        }
    }

    fn prove(&mut self, goal: &Goal) -> Option<Vec<String>> {
        let formula = Formula::default();
        let proof = open::encode(&formula, self.scope, &goal.expr)?;
        clash(self.solver.integers(&formula), &proof, goal)
    }

    fn clash_within(&mut self, goal: &Goal, rows: usize) -> Vec<String> {
        let formula = Formula::default();
        let (samples, bounds) =
            (self.samples(&goal.expr, rows), bounds::even(self.scope, &goal.expr, rows));
        let problem =
            Problem { scope: self.scope, goal: &goal.expr, samples, bounds: &bounds, pinned: &[] };
        let encoding = self.smallest.then(|| problem.encode(&formula, LARGE, true)).flatten();
        encoding
            .and_then(|encoding| clash(self.solver.integers(&formula), &encoding, goal))
            .unwrap_or_default()
    }
}

/// A set of named constraints that clash, from which none can be left out; `None` if the whole is
/// not shown to clash.
fn clash<W>(mut session: Integers, encoding: &Symbolic<W>, goal: &Goal) -> Option<Vec<String>> {
    let mut switches = encoding.switches.clone().unwrap_or_default();
    switches.sort();
    session.assert(encoding.formula.all(encoding.facts.iter().copied()));
    let all: Vec<Term> = switches.iter().map(|switch| switch.1).collect();
    let Answer::Unsat(mut needed) = session.check(&all, EFFORT) else { return None };
    for candidate in all.iter().rev() {
        let rest: Vec<Term> = needed.iter().copied().filter(|other| other != candidate).collect();
        if rest.len() < needed.len()
            && let Answer::Unsat(fewer) = session.check(&rest, BRIEF)
        {
            needed = fewer;
        }
    }
    let name = |(cause, _): (Cause, Term)| match cause {
        Cause::Part(part) => goal.parts[part].clone(),
        Cause::Constraint(name) => name,
    };
    Some(switches.into_iter().filter(|switch| needed.contains(&switch.1)).map(name).collect())
}
