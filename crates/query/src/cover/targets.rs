//! What the data for a query must show. Each target is itself a query, which gives a row exactly
//! when the data shows it.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use serde::Serialize;
use sqlparser::ast::{Expr, Query, Select, SelectItem, SetExpr, TableFactor};

use crate::bind::{Binder, conjuncts, is_recursive};
use crate::catalog::Catalog;
use crate::decision::{self, all, decompose};
use crate::text::{self, Strings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Rows,
    Condition,
    Join,
    Group,
    Aggregate,
}

#[derive(Clone, Serialize)]
pub struct Target {
    pub kind: Kind,
    /// The part of the query that it is about.
    pub text: String,
    pub shows: String,
    pub sql: String,
    /// A stronger form, to meet instead where that is possible.
    #[serde(skip)]
    pub richer: Option<String>,
}

/// What is around a SELECT.
#[derive(Clone, Default)]
pub struct Context {
    /// The start of each enclosing query, up to where the next goes.
    outer: Vec<String>,
    /// The common tables that are declared since.
    common: Vec<String>,
    recursive: bool,
}

impl Context {
    fn with(&self) -> String {
        if self.common.is_empty() {
            String::new()
        } else {
            format!(
                "WITH {}{} ",
                if self.recursive { "RECURSIVE " } else { "" },
                self.common.join(", ")
            )
        }
    }

    pub fn around(&self, select: &str) -> String {
        self.outer
            .iter()
            .rfold(self.with() + select, |inner, outer| format!("{outer} AND EXISTS ({inner})"))
    }

    /// Without the rows of the queries around.
    pub fn only_tables(&self) -> Self {
        Self { outer: Vec::new(), ..self.clone() }
    }

    /// The context of a subquery in a SELECT that ends in a condition.
    fn inside(&self, select: &str) -> Self {
        Self { outer: [&self.outer[..], &[self.with() + select]].concat(), ..Self::default() }
    }
}

pub fn rows(from: &str, conditions: impl IntoIterator<Item = String>) -> String {
    format!("SELECT 1 FROM {from} WHERE {}", all(conditions))
}

pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub fn filter(select: &Select) -> Vec<&Expr> {
    select.selection.iter().flat_map(conjuncts).collect()
}

pub fn bracketed<'e>(parts: impl IntoIterator<Item = &'e Expr>) -> Vec<String> {
    parts.into_iter().map(|part| decision::side(part, true)).collect()
}

pub fn projected(item: &SelectItem) -> Option<&Expr> {
    match item {
        SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => Some(expr),
        _ => None,
    }
}

pub struct Targets<'a> {
    catalog: &'a Catalog<'a>,
    found: Vec<Target>,
    /// The place in `found` of each target, by its text and its SQL.
    places: FxHashMap<(String, String), usize>,
    probes: RefCell<FxHashMap<String, Option<bool>>>,
}

pub fn targets(catalog: &Catalog, query: &Query) -> Vec<Target> {
    let mut targets = Targets {
        catalog,
        found: Vec::new(),
        places: FxHashMap::default(),
        probes: RefCell::default(),
    };
    targets.add(Kind::Rows, "the query", "gives a row", query.to_string());
    targets.query(query, &Context::default());
    targets.found
}

impl Targets<'_> {
    pub fn add(
        &mut self,
        kind: Kind,
        text: impl ToString,
        shows: impl ToString,
        sql: String,
    ) -> &mut Target {
        let (text, shows) = (text.to_string(), shows.to_string());
        let at = *self.places.entry((text.clone(), sql.clone())).or_insert_with(|| {
            self.found.push(Target { kind, text, shows, sql, richer: None });
            self.found.len() - 1
        });
        &mut self.found[at]
    }

    /// `None` if `expr` names a column that neither `from` nor the context has. Else whether the
    /// last column that it names may be NULL.
    pub fn probe(&self, context: &Context, from: &str, expr: &Expr) -> Option<bool> {
        let sql = context.around(&format!("SELECT 1 FROM {from} WHERE ({expr}) IS NULL"));
        let bind = |sql: &String| {
            let tree =
                text::expression(self.catalog.dialect, &format!("EXISTS ({sql})"), Strings::Kept)
                    .ok()?;
            Binder::new(self.catalog).last_column_may_be_null(&tree)
        };
        *self.probes.borrow_mut().entry(sql).or_insert_with_key(bind)
    }

    fn query(&mut self, query: &Query, context: &Context) {
        let mut context = context.clone();
        for (with, table) in query
            .with
            .iter()
            .flat_map(|with| with.cte_tables.iter().map(move |table| (with, table)))
        {
            let before = context.clone();
            let is_recursive = is_recursive(self.catalog.dialect, with, table);
            context.recursive |= is_recursive;
            context.common.push(table.to_string());
            self.query(&table.query, if is_recursive { &context } else { &before });
        }
        self.body(&query.body, &context);
    }

    fn body(&mut self, body: &SetExpr, context: &Context) {
        match body {
            SetExpr::Select(select) => self.select(select, context),
            SetExpr::Query(query) => self.query(query, context),
            SetExpr::SetOperation { left, right, .. } => {
                [left, right].into_iter().for_each(|side| self.body(side, context))
            }
            _ => {}
        }
    }

    fn select(&mut self, select: &Select, context: &Context) {
        if select.from.is_empty() {
            return self.subqueries(
                &[
                    select.projection.iter().filter_map(projected).cloned().collect(),
                    Vec::from_iter(select.selection.clone()),
                ]
                .concat(),
                context,
            );
        }
        let from = list(&select.from);
        let passing = rows(&from, bracketed(filter(select)));
        match &select.selection {
            Some(condition) => {
                self.decision(condition, context, &from, &|conditions| rows(&from, conditions))
            }
            None => drop(self.add(Kind::Rows, "FROM", "has a row", context.around(&passing))),
        }
        self.joins(select, context);
        self.groups(select, context);
        let mut choices = Vec::new();
        text::outside_subqueries(&select.projection, |expr| {
            if let Expr::Case { operand: None, conditions, .. } = expr {
                choices.push(conditions.clone());
            }
        });
        for arms in choices
            .iter()
            .filter(|arms| arms.iter().all(|arm| !super::groups::summarises(&arm.condition)))
        {
            let mut reached = bracketed(filter(select));
            for arm in arms {
                self.decision(&arm.condition, context, &from, &|conditions| {
                    rows(&from, reached.iter().cloned().chain(conditions))
                });
                reached.push(format!("({}) IS NOT TRUE", arm.condition));
            }
        }
        self.subqueries(&select.projection, &context.inside(&passing));
        for item in &select.from {
            self.factor(&item.relation, context, &passing);
            item.joins.iter().for_each(|join| self.factor(&join.relation, context, &passing));
        }
    }

    fn factor(&mut self, factor: &TableFactor, context: &Context, passing: &str) {
        match factor {
            TableFactor::Derived { lateral: true, subquery, .. } => {
                self.query(subquery, &context.inside(passing))
            }
            TableFactor::Derived { subquery, .. } => self.query(subquery, context),
            TableFactor::NestedJoin { table_with_joins, .. } => {
                let inner = text::expression(
                    self.catalog.dialect,
                    &format!("(SELECT 1 FROM {table_with_joins})"),
                    Strings::Kept,
                );
                inner.iter().for_each(|inner| self.subqueries(inner, context));
            }
            _ => {}
        }
    }

    pub fn subqueries(&mut self, tree: &impl sql::walk::Tree, context: &Context) {
        text::outside_subqueries(tree, |_| ()).iter().for_each(|query| self.query(query, context));
    }

    /// Each condition true, false and NULL while it decides. `select` makes the query whose clause
    /// is the conjunction of some conditions.
    pub fn decision(
        &mut self,
        whole: &Expr,
        context: &Context,
        from: &str,
        select: &dyn Fn(Vec<String>) -> String,
    ) {
        for condition in decompose(whole).1 {
            let expr = condition.expr;
            let others = || condition.others.iter().map(|other| other.sql());
            let with = |last: String| context.around(&select(others().chain([last]).collect()));
            self.add(Kind::Condition, expr, "true", with(decision::side(expr, true)));
            self.add(Kind::Condition, expr, "false", with(decision::side(expr, false)));
            let is_summary = super::groups::summarises(expr);
            let has_subquery = !text::outside_subqueries(expr, |_| ()).is_empty();
            let is_certain =
                matches!(expr, Expr::IsNull(_) | Expr::IsNotNull(_) | Expr::Exists { .. });
            if !is_certain
                && (has_subquery || is_summary && self.has_nullable_column(context, from, expr))
            {
                self.add(Kind::Condition, expr, "NULL", with(format!("({expr}) IS NULL")));
            }
            for path in text::columns(expr).into_iter().filter(|_| !is_certain && !is_summary) {
                let column = Expr::CompoundIdentifier(path.clone());
                if self.probe(context, from, &column) == Some(true) {
                    // The other conditions on the same column are NULL with it.
                    let apart = condition
                        .others
                        .iter()
                        .filter(|other| !text::columns(other.expr).contains(&path));
                    let conditions =
                        apart.map(|other| other.sql()).chain([format!("{column} IS NULL")]);
                    self.add(
                        Kind::Condition,
                        expr,
                        format!("{column} is NULL"),
                        context.around(&select(conditions.collect())),
                    );
                }
            }
            if has_subquery {
                let deciding = select(others().collect());
                let ends_in_filter =
                    deciding.ends_with(&all(others())) && !deciding.contains(" HAVING ");
                self.subqueries(
                    expr,
                    &context.inside(&if ends_in_filter { deciding } else { rows(from, []) }),
                );
            }
        }
    }

    pub fn has_nullable_column(&self, context: &Context, from: &str, expr: &Expr) -> bool {
        text::columns(expr)
            .into_iter()
            .any(|path| self.probe(context, from, &Expr::CompoundIdentifier(path)) == Some(true))
    }
}
