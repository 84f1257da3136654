//! Queries.

use sql::Dialect;
use sqlparser::ast::{self, SelectItem, SetExpr, SetOperator, Spanned};

use super::coerce::ordinal;
use super::common::Common;
use super::from::{cross, last_word};
use super::{Binder, Bound, Name, Scope, group_keys, grouping};
use crate::plan::{Expr, Frame, From, Grouping, JoinKind, Query, Sort, Typed, Window};
use crate::text::{self, Fault};

/// What a SELECT costs, where an operator costs 1.
const SELECT_STEPS: usize = 200;

/// A query and the names of its columns.
pub type Named = (Query, Vec<String>);

pub fn refuse<T>(what: &(impl Spanned + ToString)) -> Bound<T> {
    Err(Fault::unsupported(what.span(), &what.to_string()))
}

/// Whether an output calls a function such as `unnest`, which makes any number of rows of each.
fn expands(outputs: &Vec<SelectItem>) -> bool {
    const PARTS: &[&str] = &[
        "unnest",
        "generate_s",
        "_elements",
        "_each",
        "_object_keys",
        "_to_table",
        "regexp_matches",
        "_recordset",
        "_path_query",
    ];
    let mut found = false;
    text::outside_subqueries(outputs, |expr| {
        if let ast::Expr::Function(call) = expr {
            let name = call.name.to_string().to_lowercase();
            found |= PARTS.iter().any(|part| name.contains(part));
        }
    });
    found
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
        self.common.extend(query.with.iter().flat_map(|with| Common::all(self.dialect, with)));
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
        let (mut plan, names) = self.bounded(|own| own.body(&query.body, order, labelled))?;
        // SQLite spells the lack of a limit so.
        let limit = limit.filter(|limit| limit.to_string() != "-1");
        plan.limit = limit.map(count).or(fetched).transpose()?;
        plan.offset = offset.map(count).transpose()?.unwrap_or(0);
        self.common.truncate(outer);
        Ok((plan, names))
    }

    pub(super) fn body(
        &mut self,
        body: &SetExpr,
        order: &[ast::OrderByExpr],
        labelled: bool,
    ) -> Bound<Named> {
        let base = self.next_source;
        self.next_source += 2;
        self.steps += SELECT_STEPS;
        self.scopes.push(Scope { base, ..Scope::default() });
        let (mut query, names) = match body {
            SetExpr::Select(select) => self.select(select, labelled)?,
            _ => self.compound(body)?,
        };
        let outputs: Vec<_> = names.iter().cloned().zip(query.outputs.iter().cloned()).collect();
        query.order = self.order(order, &outputs)?;
        let select = if let SetExpr::Select(select) = body { Some(&**select) } else { None };
        if let Some(ast::Distinct::On(keys)) = select.and_then(|select| select.distinct.as_ref()) {
            let partition =
                keys.iter().map(|key| self.output_or_expr(key, &outputs)).collect::<Bound<_>>()?;
            let window = Window {
                aggregate: None,
                partition,
                order: query.order.clone(),
                frame: Frame::UpToRow,
            };
            query.picks.push(self.register(None, Some(window)).equals(Expr::whole(1)));
        }
        let scope = self.scopes.pop().unwrap_or_default();
        let aggregates = scope.aggregates.unwrap_or_default();
        if !aggregates.is_empty() {
            query.grouping.get_or_insert_default().aggregates = aggregates;
        }
        self.next_source = base;
        let query = Query { base, windows: scope.windows, ..query };
        match select {
            Some(select) => Ok((grouping::expanded(self.dialect, query, &select.group_by)?, names)),
            None => Ok((query, names)),
        }
    }

    /// UNION and its kin, VALUES, or a query in brackets, as a SELECT from a derived table.
    fn compound(&mut self, body: &SetExpr) -> Bound<Named> {
        let source = self.next_source;
        // EXCEPT and INTERSECT need three more for their test.
        self.next_source += 4;
        let branches: Bound<Vec<Named>> = match body {
            SetExpr::Query(inner) => self.query(inner, false).map(|only| vec![only]),
            SetExpr::SetOperation { left, right, .. } => [left, right]
                .into_iter()
                .map(|side| self.bounded(|own| own.body(side, &[], false)))
                .collect(),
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
        let Some(names) = names.drain(..).next() else { return refuse(body) };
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
        if self.dialect == Dialect::Postgres && expands(&select.projection) {
            query.from = cross(query.from, self.any_rows(), Vec::new(), JoinKind::Inner);
        }
        let alias = |item: &SelectItem| match item {
            SelectItem::ExprWithAlias { expr, alias } => Some((alias.value.clone(), expr.clone())),
            _ => None,
        };
        self.scope().named_windows.clone_from(&select.named_window);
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
        let keys = group_keys(&select.group_by);
        let is_key =
            |alias: &String| keys.iter().any(|key| key.to_string().eq_ignore_ascii_case(alias));
        let aliases = self.scope().aliases.iter().map(|alias| alias.0.to_lowercase());
        let hiding: Vec<_> = aliases.filter(|alias| !is_key(alias)).collect();
        let key = |key| match key {
            &ast::Expr::Value(_) => self.output_or_expr(key, &outputs),
            _ => self.expr(key),
        };
        let keys = keys.iter().copied().map(key).collect::<Bound<Vec<_>>>()?;
        if self.dialect == Dialect::Mysql {
            self.scope().hiding = hiding;
        }
        let having = select.having.as_ref().map(|having| self.condition(having)).transpose()?;
        self.scope().hiding.clear();
        let is_grouped = !matches!(&select.group_by, ast::GroupByExpr::Expressions(written, _) if written.is_empty());
        if is_grouped || having.is_some() {
            let having = having.map(Expr::conjuncts).unwrap_or_default();
            query.grouping = Some(Grouping { keys, aggregates: Vec::new(), having });
        }
        query.distinct = select.distinct == Some(ast::Distinct::Distinct);
        let names;
        (names, query.outputs) = outputs.into_iter().unzip();
        Ok((query, names))
    }

    /// One row to a search, and any number to a proof, which assumes nothing of a query that is cut.
    fn any_rows(&mut self) -> From {
        let source = self.next_source;
        self.next_source += 1;
        let row = Query { base: self.next_source, limit: Some(1), ..Query::default() };
        From::Derived { source, branches: vec![row] }
    }

    fn outputs(&mut self, item: &SelectItem) -> Bound<Vec<(String, Typed)>> {
        let table = match item {
            SelectItem::ExprWithAlias { expr, alias } => {
                return Ok(vec![(alias.value.clone(), self.expr(expr)?)]);
            }
            SelectItem::UnnamedExpr(expr) => {
                let mut named = expr;
                while let ast::Expr::Nested(inner) | ast::Expr::Cast { expr: inner, .. } = named {
                    named = inner;
                }
                let name = match if self.dialect == Dialect::Postgres { named } else { expr } {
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
        Ok(names.map(|name| (name.column.to_string(), name.value.clone())).collect())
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
            let key = self.output_or_expr(&item.expr, outputs)?;
            let ty = self.enum_labels(&key).unwrap_or(key.ty);
            Ok(Sort { key: ordinal(key.expr.typed(ty)), descending, nulls_first })
        };
        order.iter().map(sort).collect()
    }
}
