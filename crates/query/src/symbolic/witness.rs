//! What is known of a subquery over a database of any size.
//!
//! Whether it has a row is an unknown. If it has, there are witnesses that make that row; and if
//! any witnesses make a row, it has one.

use smt::integer::Term;

use super::Symbol;
use super::open::Prover;
use crate::datum::Collation;
use crate::meaning::{Binding, Domain};
use crate::plan::{Aggregate, Expr, From, JoinKind, Query, Type};

/// With this many witnesses, no more are made where that is a choice.
const WITNESSES: usize = 48;
const INSTANCES: usize = 200;

type Rows = Vec<Option<std::rc::Rc<[Symbol]>>>;
type Bound<'f, 'a> = Binding<super::open::Proof<'f, 'a>>;

#[derive(Default)]
pub struct Subqueries {
    known: Vec<(Query, Vec<Symbol>, (Term, Symbol))>,
    claims: Vec<Claim>,
    /// What tells the rows of the FROM clause that is being witnessed from its other rows.
    identity: Identity,
    /// Some row has been left unknown, so identities no longer line up.
    pub(super) is_cut_short: bool,
}

pub(super) type Identity = Vec<(Option<Collation>, Symbol)>;

/// Something that holds of every row that passes a query's WHERE.
#[derive(Clone)]
struct Claim {
    query: Query,
    /// The rows of the queries around it.
    outer: Rows,
    kind: ClaimKind,
}

#[derive(Clone)]
pub(super) enum ClaimKind {
    Implies(Term),
    /// The row takes part in an aggregate of this value, where the term holds.
    Counts(Term, Box<Aggregate>, Box<Symbol>),
}

/// The rows that pass WHERE.
pub(super) fn ungrouped(query: &Query) -> Query {
    Query {
        base: query.base,
        from: query.from.clone(),
        filter: query.filter.clone(),
        ..Query::default()
    }
}

/// Keeps only the rows that stay whatever rows are added to the database.
fn keep_monotone(from: &mut From) {
    match from {
        From::Join(join) => {
            join.kind = JoinKind::Inner;
            keep_monotone(&mut join.left);
            keep_monotone(&mut join.right);
        }
        From::Derived { branches, .. } => {
            branches.retain(|branch| {
                let plain = branch.grouping.is_none() && branch.windows.is_empty();
                plain && !branch.is_cut() && branch.recursion.is_none()
            });
            for branch in branches {
                branch.distinct = false;
                keep_monotone(&mut branch.from);
            }
        }
        _ => {}
    }
}

impl<'f, 'a> Prover<'f, 'a> {
    pub(super) fn has_room(&self) -> bool {
        self.domain.tables.values().map(Vec::len).sum::<usize>() < WITNESSES
    }

    pub(super) fn unknown_subquery(&mut self, query: &Query) -> (Term, Symbol) {
        let own = query.from.sources();
        let outer =
            self.values_of(query.outer_reads().into_iter().filter(|read| !own.contains(&read.0)));
        let known = &self.domain.world.subqueries.known;
        if let Some(known) = known.iter().find(|known| known.0 == *query && known.1 == outer) {
            return known.2.clone();
        }
        let mut exists = self.domain.formula.new_bool();
        if query.offset == 0 && query.limit != Some(0) {
            match &query.grouping {
                Some(grouping) if !grouping.having.is_empty() => {}
                Some(grouping) if grouping.keys.is_empty() => exists = Term::TRUE,
                _ => self.claim(query, ClaimKind::Implies(exists)),
            }
        }
        let null = self.null();
        let first = self
            .apart(|own| own.witness(query, exists))
            .0
            .into_iter()
            .next()
            .unwrap_or(null.clone());
        let result = (exists, self.domain.choose(exists, &first, &null));
        self.domain.world.subqueries.known.push((query.clone(), outer, result.clone()));
        result
    }

    /// The result of `work`, and the identity of the rows that it made.
    pub(super) fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Identity) {
        let outer = std::mem::take(&mut self.domain.world.subqueries.identity);
        let result = work(self);
        (result, std::mem::replace(&mut self.domain.world.subqueries.identity, outer))
    }

    /// With no `part`, the row may differ from any other.
    fn identify(&mut self, exists: Term, collation: Option<Collation>, part: Option<Symbol>) {
        let (part, null) =
            (part.unwrap_or_else(|| self.domain.unknown(&Type::BIGINT)), self.null());
        let part = self.domain.choose(exists, &part, &null);
        self.domain.world.subqueries.identity.push((collation, part));
    }

    pub(super) fn claim(&mut self, query: &Query, kind: ClaimKind) {
        let mut query = ungrouped(query);
        keep_monotone(&mut query.from);
        self.domain.world.subqueries.claims.push(Claim { query, outer: self.rows.clone(), kind });
    }

    /// Applies each claim to the witnesses.
    pub(super) fn instantiate(&mut self) {
        let formula = self.domain.formula;
        for index in 0..INSTANCES {
            let Some(claim) = self.domain.world.subqueries.claims.get(index).cloned() else {
                break;
            };
            let tables = claim.query.from.tables();
            let sizes = tables.iter().map(|table| self.domain.table(table.1).len());
            if sizes.fold(1, usize::saturating_mul) > 10 * INSTANCES {
                continue;
            }
            self.rows = claim.outer;
            for row in self.groups(&claim.query) {
                self.enter(&row);
                let fact = match &claim.kind {
                    ClaimKind::Implies(exists) => *exists,
                    ClaimKind::Counts(when, how, result) => {
                        let value = self.value(&how.argument.expr);
                        formula.implies(*when, self.takes_part(how, result, &value))
                    }
                };
                self.domain.given(row.present, fact);
            }
        }
    }

    /// The outputs of a row that the query has if `exists`.
    fn witness(&mut self, query: &Query, exists: Term) -> Vec<Symbol> {
        if !self.has_room() {
            self.domain.world.subqueries.is_cut_short = true;
            return query.outputs.iter().map(|output| self.domain.unknown(&output.ty)).collect();
        }
        match &query.grouping {
            Some(grouping) => {
                self.apart(|own| own.group_witness(query, grouping, exists));
                // Where a key is NULL, it must still show which branch of a union the row is from.
                let mark = self.value(&Expr::whole(1));
                self.identify(exists, None, Some(mark));
                for key in &grouping.keys {
                    let value = self.value(&key.expr);
                    self.identify(exists, key.ty.collation(), Some(value));
                }
            }
            None => drop(self.passing_row(query, exists)),
        }
        let windows = query.windows.iter().map(|window| self.window_value(window)).collect();
        self.set_row(query.window_source(), Some(windows));
        query.outputs.iter().map(|output| self.value(&output.expr)).collect()
    }

    pub(super) fn passing_row(&mut self, query: &Query, exists: Term) -> Bound<'f, 'a> {
        let row = self.joined_row(&query.from, exists);
        self.require(&row, exists, &query.filter);
        row
    }

    pub(super) fn require(&mut self, row: &Bound<'f, 'a>, when: Term, conjuncts: &[Expr]) {
        self.enter(row);
        let holds = self.holds(conjuncts);
        self.domain.given(when, holds);
    }

    fn joined_row(&mut self, from: &From, exists: Term) -> Bound<'f, 'a> {
        let formula = self.domain.formula;
        match from {
            From::Unit => {
                // It may stand for any number of an array's elements.
                self.identify(exists, None, None);
                Binding::nulls(from)
            }
            From::Table { source, table } => {
                let row = self.new_witness(*table, exists);
                self.identify(exists, None, row.last().cloned());
                Binding::of(*source, (exists, row))
            }
            From::Latest { source, types } => {
                self.identify(exists, None, None);
                Binding::of(
                    *source,
                    (exists, types.iter().map(|ty| self.domain.unknown(ty)).collect()),
                )
            }
            From::Derived { source, branches } => {
                let (mut rest, mut row) = (exists, Vec::new());
                for (index, branch) in branches.iter().enumerate() {
                    let taken = if index + 1 == branches.len() {
                        rest
                    } else {
                        formula.all([rest, formula.new_bool()])
                    };
                    let values = self.witness(branch, taken);
                    row = match index {
                        0 => values,
                        _ => values
                            .iter()
                            .zip(&row)
                            .map(|(new, old)| self.domain.choose(rest, new, old))
                            .collect(),
                    };
                    rest = formula.all([rest, formula.not(taken)]);
                }
                Binding::of(*source, (exists, row.into()))
            }
            From::Join(join) => {
                let side = |optional: bool| if optional { formula.new_bool() } else { Term::TRUE };
                let (has_left, has_right) =
                    (side(join.kind == JoinKind::Full), side(join.kind != JoinKind::Inner));
                self.domain.given(exists, formula.any([has_left, has_right]));
                let left = self.joined_row(&join.left, formula.all([exists, has_left]));
                let left = self.nulled(left, has_left);
                self.enter(&left);
                if join.kind == JoinKind::Left {
                    let (from, filter) = (join.right.clone(), join.on.clone());
                    let base =
                        self.rows.len().max(from.sources().into_iter().max().unwrap_or(0) + 1);
                    let partners =
                        self.unknown_subquery(&Query { base, from, filter, ..Query::default() }).0;
                    self.domain.given(formula.all([exists, partners]), has_right);
                    self.enter(&left);
                }
                let right = self.joined_row(&join.right, formula.all([exists, has_right]));
                let both = left.beside(&self.nulled(right, has_right), exists);
                self.require(&both, formula.all([exists, has_left, has_right]), &join.on);
                both
            }
        }
    }

    /// The same rows where `kept` holds, and else NULLs.
    pub(super) fn nulled(&mut self, mut binding: Bound<'f, 'a>, kept: Term) -> Bound<'f, 'a> {
        let null = self.null();
        for row in binding.rows.iter_mut().filter_map(|row| row.1.as_mut()) {
            *row = row.iter().map(|value| self.domain.choose(kept, value, &null)).collect();
        }
        binding
    }
}
