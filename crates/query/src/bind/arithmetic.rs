//! Each dialect's arithmetic: the types of results, and what is an error.

use sql::Dialect;
use sqlparser::ast::BinaryOperator as Operator;

use super::Binder;
use super::coerce::literal;
use crate::plan::{Arithmetic, Expr, Rounding, Type, Typed};

impl Binder<'_> {
    /// Division by zero is an error in PostgreSQL, and NULL elsewhere.
    fn quotient(&self, a: Expr, b: Expr) -> Expr {
        let quotient = a.apply(Arithmetic::Divide, b.clone());
        match self.dialect {
            Dialect::Postgres => b.equals(Expr::whole(0)).choose(Expr::Error, quotient),
            _ => quotient,
        }
    }

    pub(super) fn divide(&self, a: &Type, b: &Type, quotient: Expr) -> Typed {
        let ty = match (self.dialect, a.scale()) {
            _ if *a == Type::Float || *b == Type::Float => Type::Float,
            (Dialect::Sqlite, _) => Type::Float,
            (Dialect::Mysql, Some(scale)) => Type::Decimal(Some(scale + 4)),
            _ => Type::Decimal(None),
        };
        quotient.typed(ty).approximate()
    }

    pub(super) fn arithmetic(&self, operator: &Operator, a: Typed, b: Typed) -> Typed {
        if let Some(result) = self.time_arithmetic(operator, &a, &b) {
            return result;
        }
        for (value, other) in [(&a, &b), (&b, &a)].into_iter().filter(|pair| pair.1.ty.is_numeric())
        {
            self.guess_type(value, &other.ty.declared());
        }
        let adapt = |value: Typed, other: &Type| match self.dialect {
            Dialect::Postgres if literal(&value).is_some() => self.cast(value, other),
            _ => self.number(value),
        };
        let a = adapt(a, &b.ty);
        let b = adapt(b, &a.ty);
        let (x, y) = (a.expr.clone(), b.expr.clone());
        let unsigned = [&a.ty, &b.ty].iter().any(|ty| matches!(ty, Type::Integer(0, _)));
        let scales = a.ty.scale().zip(b.ty.scale());
        let ty = match self.unify(vec![a.clone(), b.clone()]).1 {
            ty if !ty.is_whole() || self.dialect == Dialect::Postgres => ty,
            _ if unsigned && self.dialect == Dialect::Mysql => Type::Integer(0, u64::MAX.into()),
            _ => Type::BIGINT,
        };
        let truncated = |x, y| self.quotient(x, y).rounded(Rounding::TowardZero);
        let result = match operator {
            Operator::Plus => x.apply(Arithmetic::Add, y).typed(ty),
            Operator::Minus => x.apply(Arithmetic::Subtract, y).typed(ty),
            Operator::Multiply => x.apply(Arithmetic::Multiply, y).typed(match ty {
                Type::Decimal(_) => Type::Decimal(scales.map(|(a, b)| a + b).filter(|&s| s <= 12)),
                ty => ty,
            }),
            Operator::Divide if !ty.is_whole() || self.dialect == Dialect::Mysql => {
                return self.divide(&a.ty, &b.ty, self.quotient(x, y));
            }
            Operator::Divide => truncated(x, y).typed(ty),
            Operator::MyIntegerDivide => truncated(x, y).typed(Type::BIGINT),
            _ => {
                let whole = |value: Expr| match self.dialect {
                    Dialect::Sqlite => value.rounded(Rounding::TowardZero),
                    _ => value,
                };
                let (x, y) = (whole(x), whole(y));
                let taken = truncated(x.clone(), y.clone()).apply(Arithmetic::Multiply, y);
                return x
                    .apply(Arithmetic::Subtract, taken)
                    .typed(ty)
                    .approximate_if(scales.is_none());
            }
        };
        let inexact = scales.is_none() || result.ty.scale().is_none();
        let result = match result.ty {
            Type::Integer(low, high) if high < i64::MAX.into() || low == 0 => {
                Expr::Within(low, high, Box::new(result.expr)).typed(result.ty)
            }
            _ => result,
        };
        result.approximate_if(inexact)
    }
}
