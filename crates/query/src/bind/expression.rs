//! Operators, literals and predicates.

use sql::Dialect;
use sqlparser::ast::{self, BinaryOperator as Operator, Expr as Sql, UnaryOperator, Value};

use super::coerce::literal;
use super::{Binder, Bound, operands, unsupported};
use crate::datum::{Collation, Datum};
use crate::function::{Function, Syntax};
use crate::plan::{Expr, From, Query, Rounding, Type, Typed};

fn negate_if(negated: bool, expr: Expr) -> Expr {
    if negated { expr.negated() } else { expr }
}

/// The elements of `ARRAY[...]`, under any brackets and casts.
fn elements(array: &Sql) -> Option<&[Sql]> {
    match array {
        Sql::Nested(inner) | Sql::Cast { expr: inner, .. } => elements(inner),
        Sql::Array(array) => Some(&array.elem),
        _ => None,
    }
}

impl Binder<'_> {
    pub(super) fn condition(&mut self, sql: &Sql) -> Bound<Expr> {
        let value = self.expr(sql)?;
        Ok(match self.dialect {
            Dialect::Postgres => self.cast(value, &Type::Bool).expr,
            _ => self.number(value).expr,
        })
    }

    pub(super) fn all<'s>(&mut self, sql: impl IntoIterator<Item = &'s Sql>) -> Bound<Vec<Typed>> {
        sql.into_iter().map(|each| self.expr(each)).collect()
    }

    pub(super) fn expr(&mut self, sql: &Sql) -> Bound {
        Ok(match sql {
            Sql::Identifier(word) => self.column(std::slice::from_ref(word))?,
            Sql::CompoundIdentifier(path) => self.column(path)?,
            Sql::Nested(inner) | Sql::Prefixed { value: inner, .. } => self.expr(inner)?,
            Sql::Value(value) => self.literal(value)?,
            Sql::TypedString(typed) => {
                let value = self.literal(&typed.value)?;
                self.cast_as(value, &typed.data_type)
            }
            Sql::Cast { expr, data_type, .. }
            | Sql::Convert { expr, data_type: Some(data_type), .. } => {
                let value = self.expr(expr)?;
                self.cast_as(value, data_type)
            }
            Sql::Collate { expr, collation } => {
                let value = self.expr(expr)?;
                let collation = Collation::named(&collation.to_string(), self.dialect);
                // The other operand's collation would win over the usual one, unlike in SQL.
                let yields = collation == Collation::usual(self.dialect);
                self.cast(value, &Type::Text(collation)).approximate_if(yields)
            }
            Sql::UnaryOp { op: UnaryOperator::Plus, expr } => self.expr(expr)?,
            Sql::UnaryOp { op: UnaryOperator::Minus, expr } => {
                let value = self.expr(expr)?;
                match if value.ty.is_text() { self.number(value) } else { value } {
                    Typed { expr: Expr::Constant(Datum::Number(a, b)), ty } => {
                        Expr::Constant(Datum::Number(-a, b)).typed(ty)
                    }
                    Typed { expr, ty: Type::Integer(0, _) } => expr.times(-1).typed(Type::BIGINT),
                    Typed { expr, ty } => expr.times(-1).typed(ty),
                }
            }
            Sql::BinaryOp { left, op, right } if is_computed(op) => {
                let (a, b) = (self.expr(left)?, self.expr(right)?);
                match op {
                    Operator::StringConcat if self.dialect == Dialect::Mysql => {
                        unsupported(&"|| in MySQL")
                    }
                    Operator::StringConcat => self.concat(vec![a, b]),
                    Operator::BitwiseAnd => self.function("bitand", vec![a, b]),
                    Operator::BitwiseOr => self.function("bitor", vec![a, b]),
                    _ => self.arithmetic(op, a, b),
                }
            }
            Sql::Case { operand, conditions, else_result, .. } => {
                let mut tests = Vec::new();
                for arm in conditions {
                    tests.push(match operand {
                        Some(operand) => self.comparison(&Operator::Eq, operand, &arm.condition)?,
                        None => self.condition(&arm.condition)?,
                    });
                }
                let results =
                    conditions.iter().map(|arm| &arm.result).chain(else_result.as_deref());
                let results = self.all(results)?;
                self.case(tests, results)
            }
            Sql::Subquery(query) => {
                let mut query = self.query(query, false)?.0;
                if self.dialect == Dialect::Sqlite
                    && query.grouping.as_ref().is_none_or(|g| !g.keys.is_empty())
                {
                    query.limit.get_or_insert(1);
                }
                match &query.outputs[..] {
                    [only] => Typed { ty: only.ty.clone(), expr: Expr::Scalar(Box::new(query)) },
                    _ => unsupported(&"a subquery of several columns as a value"),
                }
            }
            Sql::Interval(interval) if interval.last_field.is_none() => {
                let value = self.expr(&interval.value)?;
                self.interval(
                    value,
                    interval.leading_field.as_ref().map(ToString::to_string).as_deref(),
                )
            }
            Sql::Extract { field, expr, .. } => {
                let value = self.expr(expr)?;
                self.extract(&field.to_string(), value)
            }
            Sql::Function(call) => self.call(call)?,
            Sql::Ceil { expr, .. } | Sql::Floor { expr, .. } => {
                let value = self.expr(expr)?;
                self.round(
                    value,
                    0,
                    if matches!(sql, Sql::Ceil { .. }) { Rounding::Up } else { Rounding::Down },
                )
            }
            Sql::Position { expr, r#in } => self.named("instr", [&**r#in, expr])?,
            Sql::Substring { expr, substring_from: Some(from), substring_for, .. } => {
                self.named("substr", [&**expr, from].into_iter().chain(substring_for.as_deref()))?
            }
            Sql::Trim { trim_where, trim_what, expr, trim_characters } => {
                let name = match trim_where {
                    Some(ast::TrimWhereField::Leading) => "ltrim",
                    Some(ast::TrimWhereField::Trailing) => "rtrim",
                    _ => "trim",
                };
                let unwanted = trim_characters.iter().flatten().chain(trim_what.as_deref());
                self.named(name, [&**expr].into_iter().chain(unwanted))?
            }
            _ => self.predicate(sql)?.typed(Type::Bool),
        })
    }

    fn named<'s>(&mut self, name: &str, arguments: impl IntoIterator<Item = &'s Sql>) -> Bound {
        let arguments = self.all(arguments)?;
        Ok(self.function(name, arguments))
    }

    /// `results` has one more than `tests` if there is an ELSE.
    pub(super) fn case(&self, tests: Vec<Expr>, results: Vec<Typed>) -> Typed {
        let (mut results, ty) = self.unify(results);
        let otherwise = results.split_off(tests.len()).pop().unwrap_or(Expr::NULL);
        let arms = tests.into_iter().zip(results);
        arms.rfold(otherwise, |rest, (test, result)| test.choose(result, rest))
            .typed(self.computed(ty))
    }

    /// In SQLite only a column has a collation of its own.
    pub(super) fn computed(&self, ty: Type) -> Type {
        if self.dialect == Dialect::Sqlite && ty.is_text() { self.text_type() } else { ty }
    }

    fn literal(&self, value: &ast::ValueWithSpan) -> Bound {
        Ok(match &value.value {
            Value::Null => Expr::NULL.typed(Type::Null),
            Value::Boolean(truth) => Expr::whole((*truth).into()).typed(Type::Bool),
            Value::Placeholder(name) => self.input(value, name)?,
            Value::Number(digits, _) => {
                let Some(number) = Datum::decimal(digits) else { return Ok(unsupported(digits)) };
                let scale = digits.split_once('.').map(|(_, part)| part.len() as u32);
                let ty = match (scale, number.as_whole().unwrap_or(0)) {
                    _ if digits.contains(['e', 'E']) => Type::Float,
                    (Some(_), _) if self.dialect == Dialect::Sqlite => Type::Float,
                    (None, ..=0x7fff_ffff) => Type::INT,
                    (None, ..=0x7fff_ffff_ffff_ffff) => Type::BIGINT,
                    _ => Type::Decimal(Some(scale.unwrap_or(0))),
                };
                let too_fine = !ty.is_whole() && digits.len() > 13
                    || number.as_fraction().is_some_and(|f| f.1 > 1 << 40);
                Expr::Constant(number).typed(ty).approximate_if(too_fine)
            }
            Value::HexStringLiteral(_) | Value::SingleQuotedByteStringLiteral(_) => {
                unsupported(value)
            }
            other => other
                .clone()
                .into_string()
                .map_or_else(|| unsupported(value), |text| self.string(&text)),
        })
    }

    fn cast_as(&self, value: Typed, data_type: &ast::DataType) -> Typed {
        match self.catalog.cast_target(data_type) {
            Some((Type::Seconds, _)) => self.interval(value, None),
            Some((ty, _))
                if self.dialect == Dialect::Sqlite && !ty.is_numeric() && !ty.is_text() =>
            {
                unsupported(&format!("a cast to {data_type} in SQLite"))
            }
            Some((ty @ Type::Text(_), Some(length))) if self.dialect != Dialect::Sqlite => {
                let whole = self.cast(value, &ty).expr;
                Expr::Call(Function::Left, vec![whole, Expr::whole(length as i128)]).typed(ty)
            }
            Some((ty, _)) => self.cast(value, &ty),
            None => unsupported(&format!("a cast to {data_type}")),
        }
    }

    fn predicate(&mut self, sql: &Sql) -> Bound<Expr> {
        Ok(match sql {
            Sql::UnaryOp { op: UnaryOperator::Not | UnaryOperator::BangNot, expr } => {
                self.condition(expr)?.negated()
            }
            Sql::BinaryOp { op: op @ (Operator::And | Operator::Or), .. } => {
                let parts = operands(sql, op).into_iter().map(|part| self.condition(part));
                let parts = parts.collect::<Bound<_>>()?;
                if *op == Operator::And { Expr::And(parts) } else { Expr::Or(parts) }
            }
            Sql::BinaryOp { left, op: Operator::Xor, right } => {
                self.condition(left)?.negated().equals(self.condition(right)?.negated()).negated()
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
            Sql::BinaryOp { left, op, right } => match pattern_operator(op) {
                Some((syntax, ignore_case, negated)) => {
                    negate_if(negated, self.matches(left, right, syntax, ignore_case)?)
                }
                None => self.comparison(op, left, right)?,
            },
            Sql::Between { expr, negated, low, high } => {
                let ends = vec![
                    self.comparison(&Operator::GtEq, expr, low)?,
                    self.comparison(&Operator::LtEq, expr, high)?,
                ];
                negate_if(*negated, Expr::And(ends))
            }
            Sql::In { expr, target: ast::InTarget::List(list), negated, .. } => {
                negate_if(*negated, self.among(expr, &Operator::Eq, list, false)?)
            }
            Sql::In { expr, target: ast::InTarget::Subquery(query), negated, .. } => {
                negate_if(*negated, self.quantified(expr, &Operator::Eq, query, false)?)
            }
            Sql::AnyOp { left, compare_op, right, .. } | Sql::AllOp { left, compare_op, right } => {
                let all = matches!(sql, Sql::AllOp { .. });
                match (&**right, elements(right)) {
                    (Sql::Subquery(query), _) => self.quantified(left, compare_op, query, all)?,
                    (_, Some(list)) => self.among(left, compare_op, list, all)?,
                    _ => unsupported(sql).expr,
                }
            }
            Sql::Exists { subquery, negated } => {
                negate_if(*negated, Expr::Exists(Box::new(self.query(subquery, false)?.0)))
            }
            Sql::Like { negated, any: false, expr, pattern, escape_char }
            | Sql::ILike { negated, any: false, expr, pattern, escape_char } => {
                let escape = match escape_char {
                    Some(escape) => {
                        literal(&self.expr(escape)?).and_then(|text| text.chars().next())
                    }
                    None => (self.dialect != Dialect::Sqlite).then_some('\\'),
                };
                let ignore_case =
                    matches!(sql, Sql::ILike { .. }) || self.dialect == Dialect::Sqlite;
                negate_if(
                    *negated,
                    self.matches(expr, pattern, Syntax::Like { escape }, ignore_case)?,
                )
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
        let (text, pattern) = (self.text(text), self.text(pattern));
        let folds = self.dialect != Dialect::Sqlite
            && self.collation(&text, &pattern).is_some_and(Collation::ignores_case);
        let function = Function::Matches { syntax, ignore_case: ignore_case || folds };
        Ok(Expr::Call(function, vec![text.expr, pattern.expr]))
    }

    fn row(&mut self, sql: &Sql) -> Bound<Vec<Typed>> {
        match sql {
            Sql::Tuple(fields) => self.all(fields),
            _ => self.all([sql]),
        }
    }

    fn comparison(&mut self, operator: &Operator, left: &Sql, right: &Sql) -> Bound<Expr> {
        let (a, b) = (self.row(left)?, self.row(right)?);
        Ok(self.compare_rows(operator, &a, &b))
    }

    fn compare_rows(&self, operator: &Operator, a: &[Typed], b: &[Typed]) -> Expr {
        let (([x, rest_a @ ..], [y, rest_b @ ..]), true) = ((a, b), a.len() == b.len()) else {
            return unsupported(&"a comparison of rows of different widths").expr;
        };
        let first = |operator| self.compare(operator, x.clone(), y.clone());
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

    fn among(&mut self, left: &Sql, operator: &Operator, list: &[Sql], all: bool) -> Bound<Expr> {
        let tests =
            list.iter().map(|item| self.comparison(operator, left, item)).collect::<Bound<_>>()?;
        Ok(if all { Expr::And(tests) } else { Expr::Or(tests) })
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

fn is_computed(operator: &Operator) -> bool {
    use Operator::*;
    matches!(
        operator,
        Plus | Minus
            | Multiply
            | Divide
            | Modulo
            | MyIntegerDivide
            | StringConcat
            | BitwiseAnd
            | BitwiseOr
    )
}

/// The syntax of an operator's pattern, whether it ignores case, and whether it is negated.
fn pattern_operator(operator: &Operator) -> Option<(Syntax, bool, bool)> {
    let like = Syntax::Like { escape: Some('\\') };
    Some(match operator {
        Operator::Glob => (Syntax::Glob, false, false),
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
