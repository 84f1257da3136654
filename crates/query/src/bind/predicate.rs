//! Comparisons, patterns and the logic that joins them.

use sql::Dialect;
use sqlparser::ast::{self, BinaryOperator as Operator, Expr as Sql, UnaryOperator};

use super::coerce::literal;
use super::{Binder, Bound, operands, unsupported};
use crate::column::Limits;
use crate::datum::Collation;
use crate::function::{Function, Syntax};
use crate::plan::{Expr, From, Query, Type, Typed};

fn negate_if(negated: bool, expr: Expr) -> Expr {
    if negated { expr.negated() } else { expr }
}

impl Binder<'_> {
    pub(super) fn predicate(&mut self, sql: &Sql) -> Bound<Expr> {
        Ok(match sql {
            Sql::UnaryOp { op: UnaryOperator::Not | UnaryOperator::BangNot, expr } => {
                self.condition(expr)?.negated()
            }
            Sql::BinaryOp { op: op @ (Operator::And | Operator::Or), .. } => {
                let parts = operands(sql, op).into_iter().map(|part| self.condition(part));
                let parts = parts.collect::<Bound<_>>()?;
                if *op == Operator::And { Expr::And(parts) } else { Expr::Or(parts) }
            }
            Sql::BinaryOp { op: Operator::Xor, .. } => {
                unsupported(&"XOR without brackets around its operands").expr
            }
            Sql::BinaryOp { left, op: Operator::Overlaps, right } => {
                match (&self.row(left)?[..], &self.row(right)?[..]) {
                    ([a, b], [c, d]) => self.overlaps([a, b], [c, d]),
                    _ => unsupported(sql).expr,
                }
            }
            Sql::BinaryOp { left, op: Operator::AtAt, right } => self.text_search(left, right)?,
            Sql::MatchAgainst { columns, match_value, .. } => {
                let path = |name: &ast::ObjectName| {
                    name.0.iter().filter_map(|part| part.as_ident().cloned()).collect::<Vec<_>>()
                };
                let first =
                    self.column(&columns.first().map(path).unwrap_or_else(|| vec!["".into()]))?;
                let words = self.expr(&Sql::Value(match_value.clone()))?;
                self.has_words(first, &words)
            }
            Sql::MemberOf(member) => {
                let (value, array) = (self.expr(&member.value)?, self.expr(&member.array)?);
                self.function(
                    "json_contains",
                    vec![array, self.function("json_quote", vec![value])],
                )
                .expr
            }
            Sql::IsNull(inner) | Sql::IsUnknown(inner) => self.expr(inner)?.expr.tested_for_null(),
            Sql::IsNotNull(inner) | Sql::IsNotUnknown(inner) => {
                self.expr(inner)?.expr.tested_for_null().negated()
            }
            Sql::IsTrue(inner) => self.condition(inner)?.tested_for_true(),
            Sql::IsNotTrue(inner) => self.condition(inner)?.tested_for_true().negated(),
            Sql::IsFalse(inner) => self.condition(inner)?.negated().tested_for_true(),
            Sql::IsNotFalse(inner) => self.condition(inner)?.negated().tested_for_true().negated(),
            Sql::IsNotDistinctFrom(left, right)
            | Sql::BinaryOp { left, op: Operator::Spaceship | Operator::Is, right } => {
                self.sameness(left, right)?
            }
            Sql::IsDistinctFrom(left, right)
            | Sql::BinaryOp { left, op: Operator::IsNot, right } => {
                self.sameness(left, right)?.negated()
            }
            Sql::BinaryOp { left, op, right } => self.comparison(op, left, right)?,
            Sql::Between { expr, negated, low, high } => {
                let ends = vec![
                    self.comparison(&Operator::GtEq, expr, low)?,
                    self.comparison(&Operator::LtEq, expr, high)?,
                ];
                negate_if(*negated, Expr::And(ends))
            }
            Sql::In { expr, target: ast::InTarget::List(list), negated, .. } => {
                negate_if(*negated, self.among(expr, list)?)
            }
            Sql::In { expr, target: ast::InTarget::Subquery(query), negated, .. } => {
                negate_if(*negated, self.quantified(expr, &Operator::Eq, query, false)?)
            }
            Sql::In {
                expr, target: ast::InTarget::Table { name, args: None }, negated, ..
            } => {
                let rows = crate::text::query(self.dialect, &format!("SELECT * FROM {name}"))?;
                negate_if(*negated, self.quantified(expr, &Operator::Eq, &rows, false)?)
            }
            Sql::AnyOp { left, compare_op, right, .. } | Sql::AllOp { left, compare_op, right } => {
                let all = matches!(sql, Sql::AllOp { .. });
                if let Sql::Subquery(query) = &**right {
                    return self.quantified(left, compare_op, query, all);
                }
                let (value, array) = (self.expr(left)?, self.expr(right)?);
                let array = self.array_like(array, &value);
                self.quantify(&array, all, &|element| {
                    self.operate(compare_op, value.clone(), element)
                })
            }
            Sql::Exists { subquery, negated } => {
                negate_if(*negated, Expr::Exists(Box::new(self.query(subquery, false)?.0)))
            }
            Sql::Like { negated, any, expr, pattern, escape_char }
            | Sql::ILike { negated, any, expr, pattern, escape_char } => {
                let escape = match escape_char {
                    Some(escape) => {
                        literal(&self.expr(escape)?).and_then(|text| text.chars().next())
                    }
                    None => (self.dialect != Dialect::Sqlite).then_some('\\'),
                };
                let ignore_case =
                    matches!(sql, Sql::ILike { .. }) || self.dialect == Dialect::Sqlite;
                let (text, pattern) = (self.expr(expr)?, self.expr(pattern)?);
                let test = |pattern| {
                    negate_if(
                        *negated,
                        self.like(text.clone(), pattern, Syntax::Like { escape }, ignore_case),
                    )
                };
                if *any {
                    self.quantify(&self.array_like(pattern, &self.string("")), false, &test)
                } else {
                    test(pattern)
                }
            }
            Sql::SimilarTo { negated, expr, pattern, escape_char: None } => {
                negate_if(*negated, self.matches(expr, pattern, Syntax::Similar, false)?)
            }
            Sql::RLike { negated, expr, pattern, .. } => {
                negate_if(*negated, self.matches(expr, pattern, Syntax::Regex, false)?)
            }
            _ => unsupported(sql).expr,
        })
    }

    fn sameness(&mut self, left: &Sql, right: &Sql) -> Bound<Expr> {
        let (a, b) = (self.expr(left)?, self.expr(right)?);
        Ok(self.same(a, b))
    }

    fn matches(
        &mut self,
        text: &Sql,
        pattern: &Sql,
        syntax: Syntax,
        ignore_case: bool,
    ) -> Bound<Expr> {
        let (text, pattern) = (self.expr(text)?, self.expr(pattern)?);
        Ok(self.like(text, pattern, syntax, ignore_case))
    }

    pub(super) fn like(
        &self,
        text: Typed,
        pattern: Typed,
        syntax: Syntax,
        ignore_case: bool,
    ) -> Expr {
        self.guess_type(&pattern, &sql::Type::TEXT);
        // PostgreSQL matches a `char(n)` with the spaces that fill it.
        let padded = self
            .column_of(&text)
            .filter(|column| matches!(column.source.ty, sql::Type::Text { padded: true, .. }));
        let text = match padded.map(|column| &column.limits) {
            Some(Limits::Length(_, Some(length))) if self.dialect == Dialect::Postgres => {
                self.function("rpad", vec![text, Expr::whole((*length).into()).typed(Type::INT)])
            }
            _ => text,
        };
        let [text, pattern] = self.alike_strings([text, pattern]);
        let folds = self.dialect != Dialect::Sqlite
            && self.collation(&text, &pattern).is_some_and(Collation::ignores_case);
        let function = Function::Matches { syntax, ignore_case: ignore_case || folds };
        Expr::Call(function, vec![text.expr, pattern.expr])
    }

    /// A comparison, or an operator that matches a pattern.
    fn operate(&self, operator: &Operator, a: Typed, b: Typed) -> Expr {
        match pattern_operator(operator) {
            Some((syntax, ignore_case, negated)) => {
                negate_if(negated, self.like(a, b, syntax, ignore_case))
            }
            None if *operator == Operator::PGStartsWith => {
                self.function("starts_with", vec![a, b]).expr
            }
            None => self.compare(operator, a, b),
        }
    }

    /// `to_tsvector(text) @@ to_tsquery(words)` and its kin.
    fn text_search(&mut self, text: &Sql, words: &Sql) -> Bound<Expr> {
        let mut argument = |sql: &Sql, ending: &str| {
            let call = if let Sql::Function(call) = sql { super::signature(call) } else { None };
            let inner =
                call.filter(|call| call.0.ends_with(ending)).and_then(|mut call| call.1.pop());
            self.expr(inner.unwrap_or(sql))
        };
        let (text, words) = (argument(text, "to_tsvector")?, argument(words, "to_tsquery")?);
        Ok(self.has_words(text, &words))
    }

    /// A full-text search, which we take to ask for its words in order.
    fn has_words(&self, text: Typed, words: &Typed) -> Expr {
        let Some(words) = literal(words).filter(|words| !words.contains(['-', '!'])) else {
            return unsupported(&"a full-text search for anything but given words").expr;
        };
        let words: Vec<_> =
            words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let pattern = self.string(&format!("(^| ){}( |$)", words.join(" ")));
        self.like(text, pattern, Syntax::Regex, true).typed(Type::Bool).approximate().expr
    }

    fn row(&mut self, sql: &Sql) -> Bound<Vec<Typed>> {
        match sql {
            Sql::Tuple(fields) => self.all(fields),
            _ => self.all([sql]),
        }
    }

    pub(super) fn comparison(
        &mut self,
        operator: &Operator,
        left: &Sql,
        right: &Sql,
    ) -> Bound<Expr> {
        let (a, b) = (self.row(left)?, self.row(right)?);
        Ok(self.compare_rows(operator, &a, &b))
    }

    fn compare_rows(&self, operator: &Operator, a: &[Typed], b: &[Typed]) -> Expr {
        let (([x, rest_a @ ..], [y, rest_b @ ..]), true) = ((a, b), a.len() == b.len()) else {
            return unsupported(&"a comparison of rows of different widths").expr;
        };
        let first = |operator| self.operate(operator, x.clone(), y.clone());
        if rest_a.is_empty() {
            return first(operator);
        }
        let rest = self.compare_rows(operator, rest_a, rest_b);
        let strict = match operator {
            Operator::Eq => return Expr::And(vec![first(operator), rest]),
            Operator::NotEq => return Expr::Or(vec![first(operator), rest]),
            Operator::Lt | Operator::LtEq => &Operator::Lt,
            _ => &Operator::Gt,
        };
        Expr::Or(vec![first(strict), Expr::And(vec![first(&Operator::Eq), rest])])
    }

    fn among(&mut self, left: &Sql, list: &[Sql]) -> Bound<Expr> {
        let tests = list.iter().map(|item| self.comparison(&Operator::Eq, left, item));
        Ok(Expr::Or(tests.collect::<Bound<_>>()?))
    }

    /// ANY is true if some row passes, unknown if none does but some row may, and else false.
    fn quantified(
        &mut self,
        left: &Sql,
        operator: &Operator,
        rows: &ast::Query,
        all: bool,
    ) -> Bound<Expr> {
        let (base, source) = (self.next_source, self.next_source + 2);
        self.next_source = source + 1;
        let (left, rows) = (self.row(left)?, self.query(rows, false)?.0);
        self.next_source = base;
        let test = negate_if(all, self.compare_rows(operator, &left, &rows.as_columns(source)));
        let from = From::Derived { source, branches: vec![rows] };
        let some = |test| {
            Expr::Exists(Box::new(Query {
                base,
                from: from.clone(),
                filter: vec![test],
                ..Query::default()
            }))
        };
        let unknown = Expr::And(vec![Expr::NULL, some(test.clone().tested_for_null())]);
        Ok(negate_if(all, Expr::Or(vec![some(test), unknown])))
    }
}

/// The syntax of an operator's pattern, whether it ignores case, and whether it is negated.
fn pattern_operator(operator: &Operator) -> Option<(Syntax, bool, bool)> {
    let like = Syntax::Like { escape: Some('\\') };
    Some(match operator {
        Operator::Glob => (Syntax::Glob, false, false),
        Operator::Custom(name) if name == "NOT GLOB" => (Syntax::Glob, false, true),
        Operator::Regexp | Operator::PGRegexMatch => (Syntax::Regex, false, false),
        Operator::PGRegexIMatch => (Syntax::Regex, true, false),
        Operator::PGRegexNotMatch => (Syntax::Regex, false, true),
        Operator::PGRegexNotIMatch => (Syntax::Regex, true, true),
        Operator::PGLikeMatch => (like, false, false),
        Operator::PGILikeMatch => (like, true, false),
        Operator::PGNotLikeMatch => (like, false, true),
        Operator::PGNotILikeMatch => (like, true, true),
        _ => return None,
    })
}
