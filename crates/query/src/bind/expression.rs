//! Literals, operators and casts.

use sql::Dialect;
use sqlparser::ast::{self, BinaryOperator as Operator, Expr as Sql, UnaryOperator, Value};

use super::coerce::literal;
use super::{Binder, Bound, unsupported};
use crate::column::Limits;
use crate::datum::{Collation, Datum};
use crate::function::Function;
use crate::plan::{Arithmetic, Expr, Rounding, Type, Typed};

impl Binder<'_> {
    pub(super) fn condition(&mut self, sql: &Sql) -> Bound<Expr> {
        // sqlparser lets XOR bind too tightly, so it is understood only where that cannot matter.
        if let Sql::BinaryOp { left, op: Operator::Xor, right } = sql {
            let (a, b) = self.bounded(|own| Ok((own.condition(left)?, own.condition(right)?)))?;
            return Ok(a.negated().equals(b.negated()).negated());
        }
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
        let value = self.bounded(|own| own.unbounded(sql))?;
        let only_joins = matches!(
            sql,
            Sql::Nested(_)
                | Sql::Exists { .. }
                | Sql::BinaryOp { op: Operator::And | Operator::Or, .. }
        );
        if !only_joins {
            value.expr.visit(&mut |_| self.steps += 1);
        }
        Ok(value)
    }

    fn unbounded(&mut self, sql: &Sql) -> Bound {
        Ok(match sql {
            Sql::Nested(inner) if matches!(**inner, Sql::BinaryOp { op: Operator::Xor, .. }) => {
                self.condition(inner)?.typed(Type::Bool)
            }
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
            Sql::Convert { expr, charset: Some(set), .. }
                if set.to_string().to_lowercase().starts_with("utf8") =>
            {
                let value = self.expr(expr)?;
                self.cast(value, &self.text_type())
            }
            Sql::AtTimeZone { timestamp, time_zone } => {
                let (moment, zone) = (self.expr(timestamp)?, self.expr(time_zone)?);
                match literal(&zone).map(str::to_lowercase).as_deref() {
                    Some("utc" | "gmt" | "etc/utc") => self.cast(moment, &Type::Timestamp),
                    _ => unsupported(&"a time zone other than UTC"),
                }
            }
            Sql::Array(array) => {
                let elements = self.all(&array.elem)?;
                self.array(elements)
            }
            Sql::CompoundFieldAccess { root, access_chain } => self.access(root, access_chain)?,
            Sql::BinaryOp { left, op, right } if super::json::is_operator(op) => {
                let (a, b) = (self.expr(left)?, self.expr(right)?);
                self.document_operator(op, a, b)
            }
            Sql::Collate { expr, collation } => {
                let value = self.expr(expr)?;
                let collation = Collation::named(&collation.to_string(), self.dialect);
                // The other operand's collation would win over the usual one, unlike in SQL.
                let yields = collation == Collation::usual(self.dialect);
                let yields = yields && self.dialect != Dialect::Postgres;
                // Under SQLite's usual collation texts are equal as under this one, which does not yield.
                let collation = if yields && self.dialect == Dialect::Sqlite {
                    Collation::Locale
                } else {
                    collation
                };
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
                    Operator::StringConcat => self.concat(vec![a, b]),
                    Operator::BitwiseAnd => self.function("bitand", vec![a, b]),
                    Operator::BitwiseOr => self.function("bitor", vec![a, b]),
                    Operator::PGBitwiseXor | Operator::BitwiseXor => {
                        self.function("bitxor", vec![a, b])
                    }
                    Operator::PGExp => self.function("pow", vec![a, b]),
                    Operator::PGBitwiseShiftLeft | Operator::PGBitwiseShiftRight => {
                        let power = b
                            .expr
                            .constant()
                            .and_then(|by| by.as_whole())
                            .filter(|by| (0..63).contains(by));
                        let Some(power) = power else { return Ok(unsupported(sql)) };
                        let how = if *op == Operator::PGBitwiseShiftLeft {
                            Arithmetic::Multiply
                        } else {
                            Arithmetic::Divide
                        };
                        let shifted = self.number(a).expr.apply(how, Expr::whole(1 << power));
                        shifted.rounded(Rounding::Down).typed(Type::BIGINT).approximate()
                    }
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
        if self.dialect == Dialect::Sqlite && matches!(ty, Type::Text(_)) {
            self.text_type()
        } else {
            ty
        }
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
            Value::HexStringLiteral(digits) if self.dialect != Dialect::Postgres => {
                let even = format!("{}{digits}", "0".repeat(digits.len() % 2));
                let bytes =
                    |bytes: Vec<u8>| Expr::Constant(Datum::bytes(&bytes)).typed(Type::Bytes);
                sql::unhex(&even).map_or_else(|| unsupported(value), bytes)
            }
            Value::SingleQuotedByteStringLiteral(bits) if self.dialect == Dialect::Mysql => {
                let number = |number: u64| Expr::whole(number.into()).typed(Type::BIGINT);
                u64::from_str_radix(bits, 2).map_or_else(|_| unsupported(value), number)
            }
            Value::HexStringLiteral(_) => unsupported(value),
            Value::SingleQuotedByteStringLiteral(bits) => self.string(bits),
            other => other
                .clone()
                .into_string()
                .map_or_else(|| unsupported(value), |text| self.string(&text)),
        })
    }

    fn cast_as(&self, value: Typed, data_type: &ast::DataType) -> Typed {
        let Some(target) = self.catalog.cast_target(data_type) else {
            return unsupported(&format!("a cast to {data_type}"));
        };
        self.guess_type(&value, &target.source.ty);
        let (ty, sqlite) = (&target.ty, self.dialect == Dialect::Sqlite);
        match (ty, &target.limits) {
            (Type::Seconds, _) => self.interval(value, None),
            _ if sqlite && !ty.is_numeric() && !ty.is_text() => {
                unsupported(&format!("a cast to {data_type} in SQLite"))
            }
            (Type::Text(_), Limits::Length(_, Some(length))) if !sqlite => {
                let whole = self.cast(value, ty).expr;
                Expr::Call(Function::Left, vec![whole, Expr::whole((*length).into())])
                    .typed(ty.clone())
            }
            (Type::Bytes, Limits::Length(_, Some(_))) => {
                unsupported(&format!("a cast to {data_type}"))
            }
            // MySQL wraps a negative number around, which we avoid.
            (&Type::Integer(0, high), _) if !matches!(value.ty, Type::Integer(0.., _)) => {
                Expr::Within(0, high, Box::new(self.cast(value, ty).expr))
                    .typed(ty.clone())
                    .approximate()
            }
            _ if target.source.ty == sql::Type::Uuid && !sqlite => {
                self.cast(self.as_uuid(value), ty)
            }
            _ => self.cast(value, ty),
        }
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
            | BitwiseXor
            | PGBitwiseXor
            | PGBitwiseShiftLeft
            | PGBitwiseShiftRight
            | PGExp
    )
}
