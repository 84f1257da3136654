//! Calls, and the functions of numbers and of NULL.

use sql::Dialect;
use sqlparser::ast::{
    self, BinaryOperator as Operator, FunctionArg, FunctionArgExpr, FunctionArguments,
};

use super::coerce::to_scale;
use super::{Binder, Bound, is_aggregate, unsupported};

use crate::function::Function;
use crate::plan::{Arithmetic, Expr, Rounding, Type, Typed};

/// A call's name in lower case, its arguments, and whether they follow DISTINCT. `*` is no
/// argument; `None` stands for forms that are not understood.
pub fn signature(call: &ast::Function) -> Option<(String, Vec<&ast::Expr>, bool)> {
    let name = call.name.0.last()?.as_ident()?.value.to_lowercase();
    let list = match &call.args {
        FunctionArguments::None => return Some((name, Vec::new(), false)),
        FunctionArguments::List(list) => list,
        FunctionArguments::Subquery(_) => return None,
    };
    let mut arguments = Vec::new();
    for argument in &list.args {
        match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => arguments.push(expr),
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => {}
            _ => return None,
        }
    }
    Some((name, arguments, list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct)))
}

impl Binder<'_> {
    pub(super) fn call(&mut self, call: &ast::Function) -> Bound {
        let Some((name, arguments, distinct)) = signature(call) else {
            return Ok(unsupported(call));
        };
        if call.over.is_some() || is_aggregate(&name, arguments.len()) {
            return self.summary(call, &name, &arguments, distinct);
        }
        let unit = arguments.first().filter(|_| name == "timestampdiff" || name == "timestampadd");
        let mut values: Vec<_> = unit.iter().map(|word| self.string(&word.to_string())).collect();
        values.extend(self.all(arguments.iter().copied().skip(values.len()))?);
        Ok(self.function(&name, values))
    }

    pub(super) fn round(&self, value: Typed, digits: i32, how: Rounding) -> Typed {
        let value = self.number(value);
        let ty = match &value.ty {
            _ if self.dialect == Dialect::Sqlite && how == Rounding::Nearest => Type::Float,
            Type::Decimal(_) => Type::Decimal(Some(digits.max(0) as u32)),
            Type::Integer(..) if self.dialect == Dialect::Postgres => Type::Float,
            ty => ty.clone(),
        };
        let inexact = value.ty.scale().is_none();
        to_scale(value.expr, digits, how).typed(ty).approximate_if(inexact)
    }

    pub(super) fn coalesce(&self, values: Vec<Typed>) -> Typed {
        let tests = values
            .iter()
            .rev()
            .skip(1)
            .rev()
            .map(|value| value.expr.clone().tested_for_null().negated());
        self.case(tests.collect(), values)
    }

    /// PostgreSQL passes over NULLs; the others give NULL.
    fn extreme(&self, operator: &Operator, a: Typed, b: Typed) -> Typed {
        let missing = if self.dialect == Dialect::Postgres { &b } else { &a };
        let takes_a = vec![
            missing.expr.clone().tested_for_null(),
            self.compare(operator, a.clone(), b.clone()),
        ];
        self.case(vec![Expr::Or(takes_a)], vec![a, b])
    }

    pub(super) fn function(&self, name: &str, values: Vec<Typed>) -> Typed {
        let constant = |expr: &Expr| match expr {
            Expr::Constant(datum) => i32::try_from(datum.as_whole()?).ok(),
            _ => None,
        };
        let one = |test: Expr| test.choose(Expr::whole(1), Expr::whole(0));
        let known = match (name, &values[..]) {
            ("coalesce" | "ifnull", [_, ..]) => Some(self.coalesce(values.clone())),
            ("isnull", [value]) => Some(value.expr.clone().tested_for_null().typed(Type::Bool)),
            ("nullif", [a, b]) => {
                let equal = self.compare(&Operator::Eq, a.clone(), b.clone());
                Some(equal.choose(Expr::NULL, a.expr.clone()).typed(self.computed(a.ty.clone())))
            }
            ("if" | "iif", [test, a, b]) => {
                Some(self.case(vec![self.number(test.clone()).expr], vec![a.clone(), b.clone()]))
            }
            ("greatest" | "max" | "least" | "min", [_, ..]) if values.len() <= 6 => {
                let operator =
                    if matches!(name, "greatest" | "max") { Operator::Gt } else { Operator::Lt };
                values.iter().cloned().reduce(|a, b| self.extreme(&operator, a, b))
            }
            ("num_nulls" | "num_nonnulls", _) => {
                let test = |value: &Typed| value.expr.clone().tested_for_null();
                let counts = values
                    .iter()
                    .map(|v| one(if name == "num_nulls" { test(v) } else { test(v).negated() }));
                counts.reduce(|a, b| a.apply(Arithmetic::Add, b)).map(|sum| sum.typed(Type::INT))
            }
            ("abs" | "sign", [value]) => {
                let Typed { expr, ty } = self.number(value.clone());
                let (negative, positive) =
                    (expr.clone().less(Expr::whole(0)), Expr::whole(0).less(expr.clone()));
                Some(match name {
                    "abs" => negative.choose(expr.clone().times(-1), expr).typed(ty),
                    _ => positive.apply(Arithmetic::Subtract, negative).typed(ty),
                })
            }
            ("mod", [a, b]) => Some(
                self.arithmetic(&Operator::Modulo, a.clone(), b.clone())
                    .approximate_if(self.dialect == Dialect::Sqlite),
            ),
            ("ceiling", [value]) => Some(self.round(value.clone(), 0, Rounding::Up)),
            ("round" | "trunc" | "truncate", [value, digits @ ..]) => {
                let how = if name == "round" { Rounding::Nearest } else { Rounding::TowardZero };
                let digits = digits.first().map_or(Some(0), |digits| constant(&digits.expr));
                digits.map(|digits| self.round(value.clone(), digits, how))
            }
            ("sqrt", [value]) => {
                Some(self.function(
                    "pow",
                    vec![value.clone(), Expr::whole(1).over(2).typed(Type::Float)],
                ))
            }
            ("bitand" | "bitor" | "bitxor" | "pow" | "power", [a, b]) => {
                let (function, ty) = match name {
                    "bitand" => (Function::BitAnd, Type::BIGINT),
                    "bitor" => (Function::BitOr, Type::BIGINT),
                    "bitxor" => (Function::BitXor, Type::BIGINT),
                    _ => (Function::Power, Type::Float),
                };
                Some(
                    Expr::Call(function, [a, b].map(|each| self.number(each.clone()).expr).into())
                        .typed(ty),
                )
            }
            ("likely" | "unlikely" | "any_value", [value]) => Some(value.clone()),
            ("field", [value, rest @ ..]) => {
                let place = |rest, (index, own): (usize, &Typed)| {
                    self.compare(&Operator::Eq, value.clone(), own.clone())
                        .choose(Expr::whole(index as i128 + 1), rest)
                };
                Some(rest.iter().enumerate().rfold(Expr::whole(0), place).typed(Type::INT))
            }
            ("typeof", [value]) => {
                let kind = match &value.ty {
                    Type::Bytes => "blob",
                    ty if ty.is_whole() => "integer",
                    ty if ty.is_numeric() => "real",
                    _ => "text",
                };
                let is_null = value.expr.clone().tested_for_null();
                Some(
                    self.case(vec![is_null], vec![self.string("null"), self.string(kind)])
                        .approximate(),
                )
            }
            ("grouping", [_, ..]) => Some(
                Expr::Grouping(values.iter().map(|key| key.expr.clone()).collect())
                    .typed(Type::INT),
            ),
            _ => (self.array_function(name, &values))
                .or_else(|| self.string_function(name, &values))
                .or_else(|| self.json_function(name, &values))
                .or_else(|| self.time_function(name, &values)),
        };
        known.unwrap_or_else(|| unsupported(&format!("the function {name}")))
    }
}
