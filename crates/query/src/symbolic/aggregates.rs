//! What is known of the aggregates of a group or a window of any size, from a few of its rows.

use smt::integer::Term;

use super::Symbol;
use super::open::Prover;
use super::witness::{ClaimKind, Identity, ungrouped};
use crate::meaning::{Binding, Domain};
use crate::plan::{Aggregate, Comparison, Expr, Fold, Frame, Grouping, Query, Type, Typed, Window};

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

impl Prover<'_, '_> {
    /// What one value of a group tells of an aggregate's result.
    pub(super) fn takes_part(&mut self, how: &Aggregate, result: &Symbol, value: &Symbol) -> Term {
        let (formula, collation) = (self.domain.formula, how.argument.ty.collation());
        let fact = match how.fold {
            Fold::Count => formula.less(formula.number(0), result.term),
            Fold::Sum => Term::TRUE,
            Fold::Min => formula.not(self.compare(Comparison::Less, collation, value, result)),
            Fold::Max => formula.not(self.compare(Comparison::Less, collation, result, value)),
        };
        formula.any([value.null, formula.all([formula.not(result.null), fact])])
    }

    /// For the current row.
    pub(super) fn window_value(&mut self, window: &Window) -> Symbol {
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

    pub(super) fn group_witness(&mut self, query: &Query, grouping: &Grouping, exists: Term) {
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
