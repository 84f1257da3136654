//! Quick, incomplete solving of concolic queries, in this process.
//!
//! A query starts from values that satisfy the path and not the goal. Bounds are propagated first,
//! which settles many impossible goals. Then the goal's wanted outcome is pushed down through
//! inverse operations to the variables, and whatever that breaks is repaired in the same way. Where
//! inverses fail, a numeric search or linear algebra over bits takes over. See Niemetz, Preiner and
//! Biere, "Precise and complete propagation based local search for satisfiability modulo theories".

mod bounds;
mod drive;
mod invert;
mod numeric;
mod order;
mod polish;
mod search;
mod state;

use crate::slice::Groups;
use crate::{Answer, Binary, Model, Node, Term, Terms, Unary};
use bounds::{Bounds, History};
use search::Search;
use state::{NEVER, State};

/// A Boolean that is not a negation, and the value that it must have.
type Literal = (Term, bool);

/// A path condition, prepared for many queries.
pub struct Path {
    constraints: Vec<Term>,
    start: Model,
    state: State,
    history: History,
    /// What does not hold at the start after all, with its place on the path.
    unmet: Vec<(u32, Literal)>,
    groups: Groups,
    /// For each term on the path, a member of its group; `NEVER` for a constant.
    members: Vec<u32>,
    work: u64,
}

impl Path {
    /// The `constraints` should hold under `start`; any that do not are added to each goal. The
    /// terms may grow, but not be cleared, while the path is in use.
    pub fn new(terms: &Terms, constraints: &[Term], start: &Model) -> Self {
        let mut path = Self {
            constraints: constraints.to_vec(),
            start: start.clone(),
            state: State::default(),
            history: History::default(),
            unmet: Vec::new(),
            groups: Groups::default(),
            members: vec![NEVER; terms.count()],
            work: 0,
        };
        for (term, time) in path.state.lay_out(terms, constraints, start) {
            let Self { groups, members, .. } = &mut path;
            members[term.index()] = match terms.node(term) {
                Node::Var(_) => groups.add(),
                node => node
                    .operands()
                    .map(|operand| members[operand.index()])
                    .filter(|&member| member != NEVER)
                    .reduce(|a, b| if a == b { a } else { groups.join(a, b, time) })
                    .unwrap_or(NEVER),
            };
        }
        for (time, &constraint) in (0..).zip(constraints) {
            for literal in literals(terms, &[constraint]) {
                if !path.state.holds(literal) {
                    path.unmet.push((time, literal));
                } else if path.state.require(literal, time) {
                    path.history.record(terms, literal, time);
                }
            }
        }
        path
    }

    /// Seeks values under which the first `prefix` constraints and all `goals` hold. A model lists
    /// only the variables that differ from the start. [`Answer::Unsat`] is certain.
    ///
    /// `budget` counts evaluations of one term. Most queries that can be solved here take under
    /// 5,000, and few need over 200,000. The answer depends on nothing but the arguments and the path.
    pub fn solve(
        &mut self,
        terms: &Terms,
        prefix: usize,
        goals: &[Term],
        budget: u64,
        seed: u64,
    ) -> Answer {
        let prefix = prefix as u32;
        let mut wanted = literals(terms, goals);
        wanted.extend(self.unmet_before(prefix).map(|&(_, literal)| literal));
        let mut bounds = Bounds::new(terms, &self.history, prefix);
        if bounds.assume(&wanted, budget).is_none() {
            self.work = bounds.work;
            return Answer::Unsat;
        }
        self.state.begin(terms, &self.start, prefix, &wanted);
        let mut search = Search::new(terms, &mut self.state, bounds, budget, seed);
        let answer = search.run(&wanted);
        self.work = search.work();
        self.state.end();
        answer
    }

    /// How much of its budget the last [`Path::solve`] used. Tidying a solution may exceed it.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// The same query for [`Solver::check`](crate::Solver::check): those of the first `prefix`
    /// constraints that the goals can affect, then the goals.
    pub fn slice(&self, terms: &Terms, prefix: usize, goals: &[Term]) -> Vec<Term> {
        let time = prefix as u32;
        let mut sought: Vec<Term> =
            self.unmet_before(time).map(|&(time, _)| self.constraints[time as usize]).collect();
        sought.extend(goals);
        let on_path = |term| self.state.since(term) < time;
        let group = |term: Term| {
            let member = self.members[term.index()];
            (member != NEVER).then(|| self.groups.find(member, time))
        };
        let beyond = terms.cone_until(&sought, on_path);
        let edge = beyond.iter().flat_map(|&term| terms.node(term).operands());
        let touched: rustc_hash::FxHashSet<u32> =
            edge.chain(sought.clone()).filter(|&term| on_path(term)).filter_map(group).collect();
        let affected = |term: &Term| group(*term).is_some_and(|group| touched.contains(&group));
        self.constraints[..prefix].iter().copied().filter(affected).chain(sought).collect()
    }

    fn unmet_before(&self, prefix: u32) -> impl Iterator<Item = &(u32, Literal)> {
        self.unmet.iter().take_while(move |&&(time, _)| time < prefix)
    }
}

/// Takes conjunctions apart, also those that are negated disjunctions.
fn literals(terms: &Terms, constraints: &[Term]) -> Vec<Literal> {
    let mut stack: Vec<Literal> = constraints.iter().rev().map(|&term| (term, true)).collect();
    let mut opened = rustc_hash::FxHashSet::default();
    let mut found = Vec::new();
    while let Some((term, holds)) = stack.pop() {
        match (terms.node(term), holds) {
            (Node::Unary(Unary::Not, atom), _) => stack.push((atom, !holds)),
            (Node::Binary(Binary::And, a, b), true) | (Node::Binary(Binary::Or, a, b), false) => {
                if opened.insert((term, holds)) {
                    stack.extend([(b, holds), (a, holds)]);
                }
            }
            _ => found.push((term, holds)),
        }
    }
    found
}
