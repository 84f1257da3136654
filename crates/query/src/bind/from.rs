//! FROM clauses: tables, views, derived tables, functions that give rows, and joins.

use sql::Dialect;
use sqlparser::ast::{
    self, BinaryOperator, FunctionArg, FunctionArgExpr, JoinConstraint, JoinOperator, Spanned,
    TableFactor,
};
use sqlparser::tokenizer::Span;

use super::array::Elements;
use super::common::never_null;
use super::select::{Named, refuse};
use super::{Binder, Bound, Name};
use crate::plan::{Expr, From, Join, JoinKind, Query, Type, Typed};
use crate::text::Fault;

/// The most rows of `generate_series`.
const LONGEST_SERIES: usize = 400;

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

pub fn cross(left: From, right: From, on: Vec<Expr>, kind: JoinKind) -> From {
    let sources = left.sources();
    let lateral =
        right.branches().flat_map(Query::outer_reads).any(|read| sources.contains(&read.0));
    From::Join(Box::new(Join { kind, left, right, on, lateral }))
}

impl Binder<'_> {
    pub(super) fn joined(&mut self, item: &ast::TableWithJoins) -> Bound<From> {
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
                        .map(|name| name.column.to_string())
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
        let mut merged = Name { table: "".into(), ..names[places[usize::from(swapped)]].clone() };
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
        let (name, alias, (query, columns)) = match factor {
            TableFactor::Derived { lateral, subquery, alias, .. } => {
                let hidden = self.scopes.split_off(self.scopes.len() - usize::from(!lateral));
                let named = self.query(subquery, false)?;
                self.scopes.extend(hidden);
                ("", alias, named)
            }
            TableFactor::Table { name, alias, args: None, .. } => {
                let word = last_word(name).unwrap_or_default();
                let common =
                    self.common.iter().rposition(|table| name.0.len() == 1 && table.is_named(word));
                if let Some(at) = common {
                    let (from, columns) = self.common_table(at, source)?;
                    let start = self.scope().names.len();
                    self.name_columns(word, alias, columns);
                    // No proof could close the targets that ask a recursion for NULL.
                    let catalog = self.catalog;
                    if from.branches().any(|branch| branch.recursion.is_some()) {
                        for (column, name) in self.scope().names[start..].iter_mut().enumerate() {
                            name.nullable =
                                !from.branches().all(|branch| never_null(catalog, branch, column));
                        }
                    }
                    return Ok(from);
                } else if let Some(table) = self.catalog.schema.table(name) {
                    let mut names = self.columns_of(
                        table,
                        source,
                        alias.as_ref().map_or(word, |alias| &alias.name.value),
                    );
                    for (name, new) in
                        names.iter_mut().zip(alias.iter().flat_map(|alias| &alias.columns))
                    {
                        name.column = new.name.value.as_str().into();
                    }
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
                } else if self.dialect == Dialect::Mysql && word.eq_ignore_ascii_case("dual") {
                    return Ok(From::Unit);
                } else if is_system(name) {
                    return refuse(name);
                } else {
                    return Err(Fault::at(name.span(), format!("there is no table {name}")));
                }
            }
            TableFactor::Table {
                name,
                alias,
                args: Some(ast::TableFunctionArgs { args, .. }),
                with_ordinality,
                ..
            }
            | TableFactor::Function { name, alias, args, with_ordinality, .. } => {
                let word = last_word(name).unwrap_or_default();
                (word, alias, self.rows_function(factor, word, unnamed(args), *with_ordinality)?)
            }
            TableFactor::UNNEST { alias, array_exprs, with_ordinality, .. } => (
                "unnest",
                alias,
                self.rows_function(
                    factor,
                    "unnest",
                    array_exprs.iter().collect(),
                    *with_ordinality,
                )?,
            ),
            _ => return refuse(factor),
        };
        let mut columns: Vec<_> = columns.into_iter().zip(query.as_columns(source)).collect();
        let is_call =
            !matches!(factor, TableFactor::Derived { .. } | TableFactor::Table { args: None, .. });
        // In PostgreSQL, the name of a function's rows also names their value.
        if let Some(alias) = alias.as_ref().filter(|alias| {
            is_call && alias.columns.is_empty() && self.dialect == Dialect::Postgres
        }) {
            let is_own = columns[0].0 != "value";
            columns.push((alias.name.value.clone(), columns[0].1.clone()));
            if is_own {
                columns.swap_remove(0);
            }
        }
        self.name_columns(name, alias, columns);
        Ok(From::Derived { source, branches: vec![query] })
    }

    /// Brings the columns of something that is no table into sight.
    fn name_columns(
        &mut self,
        name: &str,
        alias: &Option<ast::TableAlias>,
        mut columns: Vec<(String, Typed)>,
    ) {
        alias
            .iter()
            .for_each(|alias| rename(columns.iter_mut().map(|column| &mut column.0), alias));
        let table = alias.as_ref().map_or(name, |alias| &alias.name.value);
        let name = |(column, value): (String, _)| Name {
            table: table.into(),
            column: column.into(),
            value,
            merged: false,
            nullable: true,
            place: None,
        };
        self.scope().names.extend(columns.into_iter().map(name));
    }

    fn view(&mut self, view: &sql::View) -> Bound<Named> {
        let query = view.query.as_ref().map_err(|why| Fault::at(Span::empty(), why.clone()))?;
        let outside = (std::mem::take(&mut self.scopes), std::mem::take(&mut self.common));
        let (query, mut columns) = self.query(query, false)?;
        (self.scopes, self.common) = outside;
        columns.iter_mut().zip(&view.columns).for_each(|(column, new)| column.clone_from(new));
        Ok((query, columns))
    }

    /// The rows of `unnest`, `json_each`, `generate_series` and their kin.
    fn rows_function(
        &mut self,
        factor: &TableFactor,
        name: &str,
        arguments: Vec<&ast::Expr>,
        numbered: bool,
    ) -> Bound<Named> {
        let values = self.all(arguments)?;
        let elements = match (&*name.to_lowercase().replace("jsonb", "json"), &values[..]) {
            ("unnest", [array]) => self.elements(array),
            ("json_each", [document, path @ ..]) if self.dialect == Dialect::Sqlite => {
                Some(self.json_elements(document, path.first()))
            }
            ("json_array_elements", [document]) => Some(self.json_elements(document, None)),
            ("json_array_elements_text", [document]) => {
                let mut elements = self.json_elements(document, None);
                elements
                    .places
                    .iter_mut()
                    .for_each(|place| place.1 = self.unquoted(place.1.expr.clone()));
                Some(elements)
            }
            ("generate_series", [first, last, step @ ..]) => self.series(first, last, step.first()),
            _ => None,
        };
        let Some(Elements { mut places, beyond }) = elements else { return refuse(factor) };
        let ty = places.first().map_or(Type::Null, |place| place.1.ty.clone());
        // To a proof, this row stands for any others.
        let unknown = |present: &Expr| {
            present.clone().choose(Expr::NULL, Expr::NULL).typed(ty.clone()).approximate()
        };
        let last = beyond.unwrap_or(Expr::whole(0));
        let is_open = last != Expr::whole(0);
        places.push((last.clone(), unknown(&last)));
        let (base, count, sqlite) =
            (self.next_source + 3, places.len(), self.dialect == Dialect::Sqlite);
        let branch = |(index, (present, value)): (usize, (Expr, Typed))| {
            let number = Expr::whole(index as i128 + i128::from(!sqlite)).typed(Type::BIGINT);
            let number = number.approximate_if(is_open && index + 1 == count);
            let outputs =
                [value].into_iter().chain((numbered || sqlite).then_some(number)).collect();
            Query { base, filter: vec![present], outputs, ..Query::default() }
        };
        let branches: Vec<_> = places.into_iter().enumerate().map(branch).collect();
        let (base, source) = (self.next_source, self.next_source + 2);
        let query = Query {
            base,
            outputs: branches[0].as_columns(source),
            from: From::Derived { source, branches },
            ..Query::default()
        };
        let names = [
            if name.starts_with("json") || sqlite { "value" } else { name },
            if sqlite { "key" } else { "ordinality" },
        ];
        let names = names[..query.outputs.len()].iter().map(|&name| name.to_owned()).collect();
        Ok((query, names))
    }

    /// `None` unless its ends and its step are constants.
    fn series(&self, first: &Typed, last: &Typed, step: Option<&Typed>) -> Option<Elements> {
        let is_timed = step.is_some_and(|step| !step.ty.is_numeric());
        let [mut value, last] =
            [first, last].map(|end| if is_timed { self.moment(end.clone()) } else { end.clone() });
        let step =
            step.map_or(Expr::whole(1).typed(Type::INT), |step| self.interval(step.clone(), None));
        Expr::whole(0).less(step.expr.clone()).constant()?.truth().filter(|&rises| rises)?;
        // Ends that move with the clock are nothing to rest a proof on.
        let (mut places, mut moves) = (Vec::new(), false);
        for end in [&value, &last, &step] {
            end.expr.visit(&mut |expr| moves |= matches!(expr, Expr::Approximate(_)));
        }
        while !last.expr.clone().less(value.expr.clone()).constant()?.truth()? {
            let next = self.arithmetic(&BinaryOperator::Plus, value.clone(), step.clone());
            let now =
                std::mem::replace(&mut value, Expr::Constant(next.expr.constant()?).typed(next.ty));
            places.push((
                Expr::whole(1).typed(Type::Bool).approximate_if(moves).expr,
                now.approximate_if(moves),
            ));
            if places.len() > LONGEST_SERIES {
                return None;
            }
        }
        Some(Elements {
            places,
            beyond: moves.then(|| Expr::whole(0).typed(Type::Bool).approximate().expr),
        })
    }
}

/// Whether it names a table of the engine's own catalogue.
fn is_system(name: &ast::ObjectName) -> bool {
    let name = name.to_string().to_lowercase().replace(['"', '`'], "");
    ["information_schema.", "performance_schema.", "mysql.", "pg_", "sqlite_", "pragma_"]
        .iter()
        .any(|start| name.starts_with(start))
}

fn unnamed(arguments: &[FunctionArg]) -> Vec<&ast::Expr> {
    let exprs = arguments.iter().filter_map(|argument| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
        _ => None,
    });
    exprs.collect()
}

pub fn last_word(name: &ast::ObjectName) -> Option<&str> {
    Some(&name.0.last()?.as_ident()?.value)
}

pub fn rename<'c>(columns: impl Iterator<Item = &'c mut String>, alias: &ast::TableAlias) {
    columns.zip(&alias.columns).for_each(|(column, new)| column.clone_from(&new.name.value));
}

fn place(names: &[Name], mut among: std::ops::Range<usize>, column: &str) -> Option<usize> {
    among.find(|&index| !names[index].merged && names[index].column.eq_ignore_ascii_case(column))
}
