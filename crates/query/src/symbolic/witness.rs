//! What is known of a subquery over a database of any size.
//!
//! Whether it has a row is an unknown. If it has, there are witnesses that make that row; and if
//! any witnesses make a row, it has one.

use smt::integer::Term;

use super::Symbol;
use super::open::Prover;
use crate::datum::Collation;
use crate::meaning::{Binding, Domain};
use crate::plan::{
    Aggregate, Comparison, Expr, Fold, Frame, From, Grouping, JoinKind, Query, Type, Typed, Window,
};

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
    is_cut_short: bool,
}

type Identity = Vec<(Option<Collation>, Symbol)>;

/// Something that holds of every row that passes a query's WHERE.
#[derive(Clone)]
struct Claim {
    query: Query,
    /// The rows of the queries around it.
    outer: Rows,
    kind: ClaimKind,
}

#[derive(Clone)]
enum ClaimKind {
    Implies(Term),
    /// The row takes part in an aggregate of this value, where the term holds.
    Counts(Term, Box<Aggregate>, Box<Symbol>),
}

/// One row of a group.
struct Member {
    identity: Identity,
    value: Symbol,
}

struct Group<'q> {
    query: &'q Query,
    keys: Vec<(&'q Typed, Symbol)>,
    exists: Term,
    size: Term,
}

/// The rows that pass WHERE.
fn ungrouped(query: &Query) -> Query {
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
    fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Identity) {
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

    fn claim(&mut self, query: &Query, kind: ClaimKind) {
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

    /// What one value of a group tells of an aggregate's result.
    fn takes_part(&mut self, how: &Aggregate, result: &Symbol, value: &Symbol) -> Term {
        let (formula, collation) = (self.domain.formula, how.argument.ty.collation());
        let fact = match how.fold {
            Fold::Count => formula.less(formula.number(0), result.term),
            Fold::Sum => Term::TRUE,
            Fold::Min => formula.not(self.compare(Comparison::Less, collation, value, result)),
            Fold::Max => formula.not(self.compare(Comparison::Less, collation, result, value)),
        };
        formula.any([value.null, formula.all([formula.not(result.null), fact])])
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

    /// For the current row.
    fn window_value(&mut self, window: &Window) -> Symbol {
        let formula = self.domain.formula;
        let has_own_row = match window.frame {
            Frame::UpToPeers | Frame::UpToRow => true,
            Frame::Rows(from, to) => {
                from.is_none_or(|from| from <= 0) && to.is_none_or(|to| to >= 0)
            }
            Frame::Before | Frame::Place(_) => false,
        };
        let counts = window.aggregate.as_ref().is_none_or(|how| how.fold == Fold::Count);
        let ty = window
            .aggregate
            .as_ref()
            .map(|how| &how.argument.ty)
            .filter(|&ty| !counts && *ty != Type::Bool);
        let mut result = self.domain.unknown(ty.unwrap_or(&Type::BIGINT));
        if counts {
            result.null = Term::FALSE;
            let least = i128::from(has_own_row && window.aggregate.is_none());
            self.domain.facts.push(formula.at_most(formula.number(least), result.term));
        }
        if let Some(how) = window.aggregate.as_ref().filter(|_| has_own_row) {
            let own = self.value(&how.argument.expr);
            let fact = self.takes_part(how, &result, &own);
            self.domain.facts.push(fact);
        }
        result
    }

    fn passing_row(&mut self, query: &Query, exists: Term) -> Bound<'f, 'a> {
        let row = self.joined_row(&query.from, exists);
        self.require(&row, exists, &query.filter);
        row
    }

    fn require(&mut self, row: &Bound<'f, 'a>, when: Term, conjuncts: &[Expr]) {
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
    fn nulled(&mut self, mut binding: Bound<'f, 'a>, kept: Term) -> Bound<'f, 'a> {
        let null = self.null();
        for row in binding.rows.iter_mut().filter_map(|row| row.1.as_mut()) {
            *row = row.iter().map(|value| self.domain.choose(kept, value, &null)).collect();
        }
        binding
    }

    fn group_witness(&mut self, query: &Query, grouping: &Grouping, exists: Term) {
        let formula = self.domain.formula;
        let filled = if grouping.keys.is_empty() {
            self.unknown_subquery(&ungrouped(query)).0
        } else {
            Term::TRUE
        };
        let first = self.passing_row(query, formula.all([exists, filled]));
        let keys = grouping.keys.iter().map(|key| (key, self.value(&key.expr))).collect();
        let group = Group { query, keys, exists, size: formula.new_integer() };
        let (zero, one) = (formula.number(0), formula.number(1));
        self.domain.facts.push(formula.ite(
            filled,
            formula.at_most(one, group.size),
            formula.equal(group.size, zero),
        ));
        let (mut counts, mut results) = (Vec::<(&Typed, [Term; 2])>::new(), Vec::new());
        for how in &grouping.aggregates {
            if how.argument.expr == Expr::NULL {
                // Either the argument is NULL, or nothing reads the result.
                results.push(if how.fold == Fold::Count {
                    self.value(&Expr::whole(0))
                } else {
                    self.null()
                });
                continue;
            }
            if !counts.iter().any(|known| *known.0 == how.argument) {
                let distinct = grouping
                    .aggregates
                    .iter()
                    .any(|other| other.distinct && other.argument == how.argument);
                counts.push((&how.argument, self.counts(&group, &how.argument, distinct)));
            }
            let [values, distinct] =
                counts.iter().find(|known| *known.0 == how.argument).expect("just added").1;
            let result = match how.fold {
                Fold::Count => self
                    .domain
                    .number(Term::FALSE, (if how.distinct { distinct } else { values }, one)),
                _ => self.summary(&group, how, formula.equal(values, zero)),
            };
            self.enter(&first);
            let value = self.value(&how.argument.expr);
            let fact = self.takes_part(how, &result, &value);
            self.domain.given(formula.all([exists, filled]), fact);
            if grouping.keys.is_empty() {
                self.claim(
                    query,
                    ClaimKind::Counts(exists, how.clone().into(), result.clone().into()),
                );
            }
            results.push(result);
        }
        let results = Binding::of(query.aggregate_source(), (exists, results.into()));
        let row = self.nulled(first, filled).beside(&results, exists);
        self.require(&row, exists, &grouping.having);
    }

    /// A row that the group has if `when`. `None` if there is no room for more witnesses.
    fn member(&mut self, group: &Group, argument: &Typed, when: Term) -> Option<(Term, Member)> {
        let when = self.has_room().then(|| self.domain.and(group.exists, when))?;
        let identity = self.apart(|own| own.passing_row(group.query, when)).1;
        for (key, wanted) in &group.keys {
            let value = self.value(&key.expr);
            let same = self.same(key.ty.collation(), &value, wanted);
            self.domain.given(when, same);
        }
        Some((when, Member { identity, value: self.value(&argument.expr) }))
    }

    fn may_differ(&mut self, a: &Member, b: &Member) -> Term {
        if self.domain.world.subqueries.is_cut_short {
            return Term::TRUE;
        }
        let same: Vec<_> =
            a.identity.iter().zip(&b.identity).map(|(a, b)| self.same(a.0, &a.1, &b.1)).collect();
        self.domain.not(self.domain.formula.all(same))
    }

    /// How many values of a group are not NULL, and how many of those are different.
    fn counts(&mut self, group: &Group, argument: &Typed, counts_distinct: bool) -> [Term; 2] {
        let (formula, collation) = (self.domain.formula, argument.ty.collation());
        let constant = matches!(argument.expr, Expr::Constant(_));
        let (values, distinct) =
            (if constant { group.size } else { formula.new_integer() }, formula.new_integer());
        let at_least = |count, least: usize| formula.at_most(formula.number(least as i128), count);
        let chain = [
            at_least(distinct, 0),
            formula.at_most(distinct, values),
            formula.at_most(values, group.size),
        ];
        self.domain.facts.extend(chain);
        self.domain.given(at_least(values, 1), at_least(distinct, 1));
        let mut members: Vec<Member> = Vec::new();
        for number in 1..=3 {
            let Some((when, member)) = self.member(group, argument, at_least(values, number))
            else {
                break;
            };
            self.domain.given(when, formula.not(member.value.null));
            for earlier in &members {
                let differs = self.may_differ(earlier, &member);
                let same = self.same(collation, &earlier.value, &member.value);
                self.domain.given(when, differs);
                self.domain
                    .given(formula.all([when, at_least(distinct, number)]), formula.not(same));
            }
            members.push(member);
        }
        if !constant
            && let Some((when, member)) =
                self.member(group, argument, formula.less(values, group.size))
        {
            self.domain.given(when, member.value.null);
        }
        let repeats = formula.less(distinct, values);
        if counts_distinct
            && let Some((when, a)) = self.member(group, argument, repeats)
            && let Some((_, b)) = self.member(group, argument, repeats)
        {
            let (differs, same) =
                (self.may_differ(&a, &b), self.same(collation, &a.value, &b.value));
            self.domain.given(when, formula.all([differs, same, formula.not(a.value.null)]));
        }
        [values, distinct]
    }

    /// A least or greatest value is some member's; a sum has the sign of some member.
    fn summary(&mut self, group: &Group, how: &Aggregate, null: Term) -> Symbol {
        let (formula, argument) = (self.domain.formula, &how.argument);
        let ty = if how.fold == Fold::Sum && argument.ty == Type::Bool {
            &Type::BIGINT
        } else {
            &argument.ty
        };
        let result = Symbol { null, ..self.domain.unknown(ty) };
        if how.fold != Fold::Sum {
            if let Some((when, member)) = self.member(group, argument, formula.not(null)) {
                let same = self.same(argument.ty.collation(), &member.value, &result);
                self.domain.given(when, same);
            }
            return result;
        }
        for sign in [1, -1] {
            let beyond = |value: &Symbol, sign| {
                formula.less(formula.number(0), formula.scale(value.term, sign))
            };
            let reaches = formula.all([formula.not(null), formula.not(beyond(&result, -sign))]);
            if let Some((when, Member { value, .. })) = self.member(group, argument, reaches) {
                let strictly = formula.implies(beyond(&result, sign), beyond(&value, sign));
                self.domain.given(
                    when,
                    formula.all([
                        formula.not(value.null),
                        formula.not(beyond(&value, -sign)),
                        strictly,
                    ]),
                );
            }
        }
        result
    }
}
