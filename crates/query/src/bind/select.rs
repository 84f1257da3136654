//! Queries and their FROM clauses.

use sql::Dialect;
use sqlparser::ast::{
    self, BinaryOperator, JoinConstraint, JoinOperator, SelectItem, SetExpr, SetOperator, Spanned,
    TableFactor,
};

use sqlparser::tokenizer::Span;

use super::coerce::ordinal;
use super::{Binder, Bound, Name, Scope, unsupported};
use crate::plan::{Expr, From, Grouping, Join, JoinKind, Query, Sort, Typed};
use crate::text::Fault;

/// A view is not expanded below this many sources, so one that uses itself comes to an end.
const DEEPEST: usize = 120;

/// A query and the names of its columns.
type Named = (Query, Vec<String>);

/// How a join keeps rows without a partner, and whether its sides are swapped for that.
pub fn join_kind(operator: &JoinOperator) -> Option<(JoinKind, bool, &JoinConstraint)> {
    use JoinOperator as Op;
    Some(match operator {
        Op::Join(on) | Op::Inner(on) | Op::CrossJoin(on) | Op::StraightJoin(on) => {
            (JoinKind::Inner, false, on)
        }
        Op::Left(on) | Op::LeftOuter(on) => (JoinKind::Left, false, on),
        Op::Right(on) | Op::RightOuter(on) => (JoinKind::Left, true, on),
        Op::FullOuter(on) => (JoinKind::Full, false, on),
        _ => return None,
    })
}

fn refuse<T>(what: &(impl Spanned + ToString)) -> Bound<T> {
    Err(Fault::unsupported(what.span(), &what.to_string()))
}

fn cross(left: From, right: From, on: Vec<Expr>, kind: JoinKind) -> From {
    let sources = left.sources();
    let lateral =
        right.branches().flat_map(Query::outer_reads).any(|read| sources.contains(&read.0));
    From::Join(Box::new(Join { kind, left, right, on, lateral }))
}

impl Query {
    /// Its outputs, as columns of the source that it is bound to.
    pub(super) fn as_columns(&self, source: usize) -> Vec<Typed> {
        let column = |(column, output): (usize, &Typed)| {
            Expr::Column { source, column }.typed(output.ty.clone())
        };
        self.outputs.iter().enumerate().map(column).collect()
    }
}

impl Binder<'_> {
    /// With `labelled`, the conjuncts of WHERE are numbered where that is safe.
    pub(super) fn query(&mut self, query: &ast::Query, labelled: bool) -> Bound<Named> {
        let outer = self.common.len();
        self.common.extend(query.with.iter().flat_map(|with| with.cte_tables.clone()));
        let order = match query.order_by.as_ref().map(|order| &order.kind) {
            Some(ast::OrderByKind::Expressions(order)) => &order[..],
            _ => &[],
        };
        let (limit, offset) = match &query.limit_clause {
            Some(ast::LimitClause::LimitOffset { limit, offset, .. }) => {
                (limit.as_ref(), offset.as_ref().map(|o| &o.value))
            }
            Some(ast::LimitClause::OffsetCommaLimit { offset, limit }) => {
                (Some(limit), Some(offset))
            }
            None => (None, None),
        };
        let count = |sql: &ast::Expr| {
            sql.to_string().parse::<u64>().map(i128::from).or_else(|_| refuse(sql))
        };
        let fetched = query.fetch.as_ref().map(|fetch| match &fetch.quantity {
            _ if fetch.with_ties || fetch.percent => refuse(query),
            quantity => quantity.as_ref().map_or(Ok(1), count),
        });
        let (mut plan, names) = self.body(&query.body, order, labelled)?;
        plan.limit = limit.map(count).or(fetched).transpose()?;
        plan.offset = offset.map(count).transpose()?.unwrap_or(0);
        self.common.truncate(outer);
        Ok((plan, names))
    }

    fn body(&mut self, body: &SetExpr, order: &[ast::OrderByExpr], labelled: bool) -> Bound<Named> {
        let base = self.next_source;
        self.next_source += 2;
        self.scopes.push(Scope { base, ..Scope::default() });
        let (mut query, names) = match body {
            SetExpr::Select(select) => self.select(select, labelled)?,
            _ => self.compound(body)?,
        };
        let outputs: Vec<_> = names.iter().cloned().zip(query.outputs.iter().cloned()).collect();
        query.order = self.order(order, &outputs)?;
        let scope = self.scopes.pop().unwrap_or_default();
        let aggregates = scope.aggregates.unwrap_or_default();
        if !aggregates.is_empty() {
            query.grouping.get_or_insert_default().aggregates = aggregates;
        }
        self.next_source = base;
        Ok((Query { base, windows: scope.windows, ..query }, names))
    }

    /// UNION and its kin, VALUES, or a query in brackets, as a SELECT from a derived table.
    fn compound(&mut self, body: &SetExpr) -> Bound<Named> {
        let source = self.next_source;
        // EXCEPT and INTERSECT need three more for their test.
        self.next_source += 4;
        let branches: Bound<Vec<Named>> = match body {
            SetExpr::Query(inner) => self.query(inner, false).map(|only| vec![only]),
            SetExpr::SetOperation { left, right, .. } => {
                [left, right].into_iter().map(|side| self.body(side, &[], false)).collect()
            }
            SetExpr::Values(values) => (values.rows.iter())
                .map(|row| {
                    let (base, outputs) = (self.next_source, self.all(&row.content)?);
                    let names =
                        (1..=outputs.len()).map(|number| format!("column{number}")).collect();
                    Ok((Query { base, outputs, ..Query::default() }, names))
                })
                .collect(),
            _ => refuse(body),
        };
        let (mut branches, mut names): (Vec<_>, Vec<_>) = branches?.into_iter().unzip();
        let names = names.swap_remove(0);
        if branches.iter().any(|branch| branch.outputs.len() != names.len()) {
            return Err(Fault::at(
                body.span(),
                "the parts have different numbers of columns".into(),
            ));
        }
        for column in 0..names.len() {
            let (values, ty) =
                self.unify(branches.iter().map(|branch| branch.outputs[column].clone()).collect());
            for (branch, value) in branches.iter_mut().zip(values) {
                branch.outputs[column] = value.typed(ty.clone());
            }
        }
        let mut query = Query { outputs: branches[0].as_columns(source), ..Query::default() };
        if let SetExpr::SetOperation { op, set_quantifier, .. } = body {
            query.distinct = *set_quantifier != ast::SetQuantifier::All;
            if *op != SetOperator::Union {
                if !query.distinct {
                    return refuse(body);
                }
                let pairs = query.outputs.iter().cloned().zip(branches[1].as_columns(source + 3));
                let filter = pairs.map(|(a, b)| self.same(a, b)).collect();
                let from = From::Derived { source: source + 3, branches: branches.split_off(1) };
                let shared = Expr::Exists(Box::new(Query {
                    base: source + 1,
                    from,
                    filter,
                    ..Query::default()
                }));
                query.filter.push(if *op == SetOperator::Intersect {
                    shared
                } else {
                    shared.negated()
                });
            }
        }
        query.from = From::Derived { source, branches };
        Ok((query, names))
    }

    fn select(&mut self, select: &ast::Select, labelled: bool) -> Bound<Named> {
        let mut query = Query::default();
        for item in &select.from {
            let right = self.joined(item)?;
            query.from = match query.from {
                From::Unit => right,
                left => cross(left, right, Vec::new(), JoinKind::Inner),
            };
        }
        let alias = |item: &SelectItem| match item {
            SelectItem::ExprWithAlias { expr, alias } => Some((alias.value.clone(), expr.clone())),
            _ => None,
        };
        self.scope().aliases = select.projection.iter().filter_map(alias).collect();
        query.filter = match &select.selection {
            Some(condition) if labelled && select.having.is_none() => self.labelled(condition)?,
            Some(condition) => self.condition(condition)?.conjuncts(),
            None => Vec::new(),
        };
        self.scope().aggregates = Some(Vec::new());
        let mut outputs = Vec::new();
        for item in &select.projection {
            outputs.extend(self.outputs(item)?);
        }
        let keys = match &select.group_by {
            ast::GroupByExpr::Expressions(keys, modifiers) if modifiers.is_empty() => keys,
            other => return refuse(other),
        };
        let is_key =
            |alias: &String| keys.iter().any(|key| key.to_string().eq_ignore_ascii_case(alias));
        let aliases = self.scope().aliases.iter().map(|alias| alias.0.to_lowercase());
        let hiding: Vec<_> = aliases.filter(|alias| !is_key(alias)).collect();
        let key = |key| match key {
            &ast::Expr::Value(_) => self.output_or_expr(key, &outputs),
            _ => self.expr(key),
        };
        let keys = keys.iter().map(key).collect::<Bound<Vec<_>>>()?;
        if self.dialect == Dialect::Mysql {
            self.scope().hiding = hiding;
        }
        let having = select.having.as_ref().map(|having| self.condition(having)).transpose()?;
        self.scope().hiding.clear();
        if !keys.is_empty() || having.is_some() {
            let having = having.map(Expr::conjuncts).unwrap_or_default();
            query.grouping = Some(Grouping { keys, aggregates: Vec::new(), having });
        }
        match &select.distinct {
            Some(ast::Distinct::On(_)) => query.filter.push(unsupported(&"DISTINCT ON").expr),
            distinct => query.distinct = *distinct == Some(ast::Distinct::Distinct),
        }
        let names;
        (names, query.outputs) = outputs.into_iter().unzip();
        Ok((query, names))
    }

    fn outputs(&mut self, item: &SelectItem) -> Bound<Vec<(String, Typed)>> {
        let table = match item {
            SelectItem::ExprWithAlias { expr, alias } => {
                return Ok(vec![(alias.value.clone(), self.expr(expr)?)]);
            }
            SelectItem::UnnamedExpr(expr) => {
                let name = match expr {
                    ast::Expr::Identifier(word) => word.value.clone(),
                    ast::Expr::CompoundIdentifier(path) => path[path.len() - 1].value.clone(),
                    ast::Expr::Function(call) if self.dialect == Dialect::Postgres => {
                        call.name.to_string()
                    }
                    _ => expr.to_string(),
                };
                return Ok(vec![(name, self.expr(expr)?)]);
            }
            SelectItem::Wildcard(_) => None,
            SelectItem::QualifiedWildcard(
                ast::SelectItemQualifiedWildcardKind::ObjectName(name),
                _,
            ) => last_word(name),
            _ => return refuse(item),
        };
        let wanted = |name: &&Name| {
            table.map_or(!name.merged, |table| name.table.eq_ignore_ascii_case(table))
        };
        let names = self.scope().names.iter().filter(wanted);
        Ok(names.map(|name| (name.column.clone(), name.value.clone())).collect())
    }

    /// An output that is named by its number or its name, or else an expression.
    fn output_or_expr(&mut self, sql: &ast::Expr, outputs: &[(String, Typed)]) -> Bound {
        let output = match sql {
            ast::Expr::Value(number) => {
                number.to_string().parse().ok().and_then(|n: usize| outputs.get(n.checked_sub(1)?))
            }
            ast::Expr::Identifier(word) => {
                outputs.iter().find(|output| output.0.eq_ignore_ascii_case(&word.value))
            }
            _ => None,
        };
        output.map_or_else(|| self.expr(sql), |output| Ok(output.1.clone()))
    }

    pub(super) fn order(
        &mut self,
        order: &[ast::OrderByExpr],
        outputs: &[(String, Typed)],
    ) -> Bound<Vec<Sort>> {
        let sort = |item: &ast::OrderByExpr| {
            let descending = item.options.sort == Some(ast::OrderBySort::Desc);
            let nulls_first = item
                .options
                .nulls_first
                .unwrap_or(descending == (self.dialect == Dialect::Postgres));
            Ok(Sort {
                key: ordinal(self.output_or_expr(&item.expr, outputs)?),
                descending,
                nulls_first,
            })
        };
        order.iter().map(sort).collect()
    }

    fn joined(&mut self, item: &ast::TableWithJoins) -> Bound<From> {
        let start = self.scope().names.len();
        let mut left = self.factor(&item.relation)?;
        for join in &item.joins {
            let Some((kind, swapped, constraint)) = join_kind(&join.join_operator) else {
                return refuse(join);
            };
            let middle = self.scope().names.len();
            let right = self.factor(&join.relation)?;
            let names = &mut self.scope().names;
            for (index, name) in names.iter_mut().enumerate().skip(start) {
                name.nullable |=
                    kind == JoinKind::Full || kind == JoinKind::Left && swapped == (index < middle);
            }
            let shared: Vec<String> = match constraint {
                JoinConstraint::Using(list) | JoinConstraint::UsingAlias(list, _) => {
                    list.iter().filter_map(last_word).map(str::to_owned).collect()
                }
                JoinConstraint::Natural => {
                    let on_right = |name: &&Name| {
                        !name.merged && place(names, middle..names.len(), &name.column).is_some()
                    };
                    names[start..middle]
                        .iter()
                        .filter(on_right)
                        .map(|name| name.column.clone())
                        .collect()
                }
                _ => Vec::new(),
            };
            let mut on = match constraint {
                JoinConstraint::On(condition) => self.condition(condition)?.conjuncts(),
                _ => Vec::new(),
            };
            for (done, column) in shared.iter().enumerate() {
                let missing = || {
                    Fault::at(
                        join.span(),
                        format!("column {column} is not on both sides of the join"),
                    )
                };
                on.push(
                    self.merge(column, start + done, middle + done, kind, swapped)
                        .ok_or_else(missing)?,
                );
            }
            left =
                if swapped { cross(right, left, on, kind) } else { cross(left, right, on, kind) };
        }
        Ok(left)
    }

    /// Makes one column of the two that USING names, and returns their equality.
    fn merge(
        &mut self,
        column: &str,
        start: usize,
        middle: usize,
        kind: JoinKind,
        swapped: bool,
    ) -> Option<Expr> {
        let names = &mut self.scope().names;
        let places =
            [place(names, start..middle, column)?, place(names, middle..names.len(), column)?];
        let mut merged =
            Name { table: String::new(), ..names[places[usize::from(swapped)]].clone() };
        let [a, b] = places.map(|place| {
            names[place].merged = true;
            names[place].value.clone()
        });
        if kind == JoinKind::Full {
            merged.value = self.function("coalesce", vec![a.clone(), b.clone()]);
        }
        self.scope().names.insert(start, merged);
        Some(self.compare(&BinaryOperator::Eq, a, b))
    }

    fn factor(&mut self, factor: &TableFactor) -> Bound<From> {
        if let TableFactor::NestedJoin { table_with_joins, alias: None } = factor {
            return self.joined(table_with_joins);
        }
        let source = self.next_source;
        self.next_source += 1;
        let (name, alias, (query, mut columns)) = match factor {
            TableFactor::Derived { lateral, subquery, alias, .. } => {
                let hidden = self.scopes.split_off(self.scopes.len() - usize::from(!lateral));
                let named = self.query(subquery, false)?;
                self.scopes.extend(hidden);
                ("", alias, named)
            }
            TableFactor::Table { name, alias, args: None, .. } => {
                let word = last_word(name).unwrap_or_default();
                let is_it = |cte: &ast::Cte| {
                    name.0.len() == 1 && cte.alias.name.value.eq_ignore_ascii_case(word)
                };
                if let Some(at) = self.common.iter().rposition(is_it) {
                    (word, alias, self.common_table(at)?)
                } else if let Some(table) = self.catalog.schema.table(name) {
                    let names = self.columns_of(
                        table,
                        source,
                        alias.as_ref().map_or(word, |alias| &alias.name.value),
                    );
                    self.scope().names.extend(names);
                    return Ok(From::Table { source, table });
                } else if let Some(view) = self.catalog.schema.view(name) {
                    (
                        word,
                        alias,
                        self.view(view).map_err(|fault| {
                            Fault::unsupported(
                                name.span(),
                                &format!("view {name} ({})", fault.cause),
                            )
                        })?,
                    )
                } else {
                    return Err(Fault::at(name.span(), format!("there is no table {name}")));
                }
            }
            _ => return refuse(factor),
        };
        alias.iter().for_each(|alias| rename(&mut columns, alias));
        let table = alias.as_ref().map_or(name, |alias| &alias.name.value);
        let name = |(column, value)| Name {
            table: table.into(),
            column,
            value,
            merged: false,
            nullable: true,
            derived: true,
        };
        self.scope().names.extend(columns.into_iter().zip(query.as_columns(source)).map(name));
        Ok(From::Derived { source, branches: vec![query] })
    }

    fn view(&mut self, view: &sql::View) -> Bound<Named> {
        let query = view.query.as_ref().map_err(|why| Fault::at(Span::empty(), why.clone()))?;
        if self.next_source > DEEPEST {
            return Err(Fault::at(Span::empty(), "it is nested too deeply".into()));
        }
        let outside = (std::mem::take(&mut self.scopes), std::mem::take(&mut self.common));
        let (query, mut columns) = self.query(query, false)?;
        (self.scopes, self.common) = outside;
        columns.iter_mut().zip(&view.columns).for_each(|(column, new)| column.clone_from(new));
        Ok((query, columns))
    }

    /// A table of a WITH clause is bound anew wherever it is used, in sight of those before it.
    fn common_table(&mut self, at: usize) -> Bound<Named> {
        let later = self.common.split_off(at);
        let own_name = format!("there is no table {}", later[0].alias.name);
        let hidden = self.scopes.pop();
        let (query, mut columns) =
            self.query(&later[0].query, false).map_err(|fault| match fault.cause == own_name {
                true => Fault::unsupported(later[0].alias.name.span, "a recursive query"),
                false => fault,
            })?;
        rename(&mut columns, &later[0].alias);
        self.scopes.extend(hidden);
        self.common.extend(later);
        Ok((query, columns))
    }
}

fn last_word(name: &ast::ObjectName) -> Option<&str> {
    Some(&name.0.last()?.as_ident()?.value)
}

fn rename(columns: &mut [String], alias: &ast::TableAlias) {
    columns
        .iter_mut()
        .zip(&alias.columns)
        .for_each(|(column, new)| column.clone_from(&new.name.value));
}

fn place(names: &[Name], mut among: std::ops::Range<usize>, column: &str) -> Option<usize> {
    among.find(|&index| !names[index].merged && names[index].column.eq_ignore_ascii_case(column))
}
