//! Each dialect's rules for values of different types.

use sql::Dialect;
use sqlparser::ast::BinaryOperator as Operator;

use super::{Binder, unsupported};
use crate::datum::{Collation, DAY, Datum};
use crate::function::Function;
use crate::plan::{Arithmetic, Comparison, Expr, INPUTS, Rounding, Type, Typed};

pub(super) fn literal(value: &Typed) -> Option<&str> {
    if let Expr::Constant(datum) = &value.expr { datum.as_text() } else { None }
}

/// `value`, or NULL where `other` is NULL.
fn unless_null(other: &Expr, value: Expr) -> Expr {
    other.clone().tested_for_null().choose(Expr::NULL, value)
}

pub(super) fn to_scale(value: Expr, digits: i32, how: Rounding) -> Expr {
    match 10i128.pow(digits.unsigned_abs().min(18)) {
        power if digits < 0 => value.over(power).rounded(how).times(power),
        power => value.times(power).rounded(how).over(power),
    }
}

/// The place of an enum's value among its labels.
pub(super) fn ordinal(value: Typed) -> Typed {
    let Type::Enum(labels) = &value.ty else { return value };
    let place = |rest, (place, label): (usize, &String)| {
        let pair = Box::new([value.expr.clone(), Expr::Constant(Datum::text(label))]);
        Expr::Compare(Comparison::Equal, value.ty.collation(), pair)
            .choose(Expr::whole(place as i128), rest)
    };
    labels.iter().enumerate().fold(Expr::NULL, place).typed(Type::INT)
}

impl Binder<'_> {
    pub(super) fn cast(&self, value: Typed, to: &Type) -> Typed {
        let lenient = self.dialect != Dialect::Postgres;
        if let Some(datum) = literal(&value).and_then(|text| read(text, to)) {
            let constant = Expr::Constant(datum);
            return match to {
                Type::Integer(..) | Type::Decimal(_) => {
                    self.cast(constant.typed(Type::Decimal(None)), to)
                }
                _ => constant.typed(to.clone()),
            };
        }
        let Typed { expr, ty: from } = value;
        let expr = match (&from, to) {
            (Type::Null, _) => expr,
            _ if from == *to || from.is_text() && to.is_text() => expr,
            (Type::Bool, Type::Text(_)) if !lenient => {
                let word = expr.clone().choose(self.string("true").expr, self.string("false").expr);
                unless_null(&expr, word)
            }
            _ if to.is_text() => Expr::Call(Function::ToText(from), vec![expr]),
            _ if from.is_text() && to.is_numeric() => {
                let number = Expr::Call(Function::ToNumber { lenient }, vec![expr]);
                return self.cast(number.typed(Type::Float), to);
            }
            _ if from.is_text() && to.is_moment() => {
                return self
                    .cast(Expr::Call(Function::ToMoment, vec![expr]).typed(Type::Timestamp), to);
            }
            (Type::Timestamp, Type::Date) => expr.over(DAY).rounded(Rounding::Down).times(DAY),
            (Type::Timestamp, Type::Time) => {
                let midnight = self.cast(expr.clone().typed(from), &Type::Date);
                expr.apply(Arithmetic::Subtract, midnight.expr)
            }
            (Type::Date, Type::Timestamp) => expr,
            (_, Type::Bool) if from.is_numeric() => expr.negated().negated(),
            _ if from.is_numeric() && to.is_numeric() => match (from.scale(), to.scale()) {
                (_, None) => expr,
                (Some(has), Some(keeps)) if has <= keeps => expr,
                (has, Some(keeps)) => {
                    let how = if self.dialect == Dialect::Sqlite {
                        Rounding::TowardZero
                    } else {
                        Rounding::Nearest
                    };
                    let inexact = has.is_none() && !matches!(expr, Expr::Constant(_));
                    return to_scale(expr, keeps as i32, how)
                        .typed(to.clone())
                        .approximate_if(inexact);
                }
            },
            _ => Expr::Unsupported(format!("a conversion from {from:?} to {to:?}").to_lowercase()),
        };
        expr.typed(to.clone())
    }

    pub(super) fn number(&self, value: Typed) -> Typed {
        match &value.ty {
            Type::Text(_) => self.cast(value, &Type::Float),
            ty if ty.is_numeric() || *ty == Type::Null => value,
            _ => unsupported(&"a date, time or enum used as a number"),
        }
    }

    pub(super) fn text(&self, value: Typed) -> Typed {
        if value.ty.is_text() { value } else { self.cast(value, &self.text_type()) }
    }

    /// Brings the branches of a CASE or a UNION to one type.
    pub(super) fn unify(&self, values: Vec<Typed>) -> (Vec<Expr>, Type) {
        let firm = |value: &&Typed| {
            let adapts = self.dialect == Dialect::Postgres && literal(value).is_some();
            value.ty != Type::Null && !adapts
        };
        let join = |a: Type, b: Type| match (&a, &b) {
            _ if a == b => a,
            (Type::Integer(low, high), Type::Integer(min, max)) => {
                Type::Integer(*low.min(min), *high.max(max))
            }
            _ if a.is_whole() && b.is_whole() => Type::BIGINT,
            _ if a.is_numeric() && b.is_numeric() => match a == Type::Float || b == Type::Float {
                true => Type::Float,
                false => Type::Decimal(a.scale().zip(b.scale()).map(|(a, b)| a.max(b))),
            },
            _ if a.is_moment() && b.is_moment() => Type::Timestamp,
            _ if a.is_text() && (a != self.text_type() || !b.is_text()) => a,
            _ if b.is_text() => b,
            _ => a,
        };
        let ty = values.iter().filter(firm).map(|value| value.ty.clone()).reduce(join);
        let loose = || values.iter().map(|value| value.ty.clone()).find(Type::is_text);
        let ty = ty.or_else(loose).unwrap_or(Type::Null);
        // SQLite keeps each value's own type, which one static type cannot always show.
        let differs = |value: &Typed| {
            let mixed =
                value.ty.is_text() != ty.is_text() || value.ty.is_moment() && value.ty != ty;
            self.dialect == Dialect::Sqlite && value.ty != Type::Null && mixed
        };
        let cast = |value: Typed| {
            let inexact = differs(&value);
            self.cast(value, &ty).approximate_if(inexact).expr
        };
        (values.into_iter().map(cast).collect(), ty)
    }

    pub(super) fn compare(&self, operator: &Operator, a: Typed, b: Typed) -> Expr {
        let (mut a, mut b, inexact) = self.comparable(a, b);
        let collation = self.collation(&a, &b);
        let ordered = !matches!(operator, Operator::Eq | Operator::NotEq);
        let labels = [&a.ty, &b.ty].into_iter().find(|ty| matches!(ty, Type::Enum(_))).cloned();
        let collation = match labels {
            Some(ty) if ordered => {
                (a, b) = (ordinal(a.expr.typed(ty.clone())), ordinal(b.expr.typed(ty)));
                None
            }
            _ => collation,
        };
        let test =
            |how, a: Typed, b: Typed| Expr::Compare(how, collation, Box::new([a.expr, b.expr]));
        let expr = match operator {
            Operator::Eq => test(Comparison::Equal, a, b),
            Operator::NotEq => test(Comparison::Equal, a, b).negated(),
            Operator::Lt => test(Comparison::Less, a, b),
            Operator::Gt => test(Comparison::Less, b, a),
            Operator::GtEq => test(Comparison::Less, a, b).negated(),
            Operator::LtEq => test(Comparison::Less, b, a).negated(),
            _ => return unsupported(&format!("{operator} as a comparison")).expr,
        };
        expr.typed(Type::Bool).approximate_if(inexact).expr
    }

    /// Whether two values are equal or both NULL.
    pub(super) fn same(&self, a: Typed, b: Typed) -> Expr {
        let nulls =
            Expr::And(vec![a.expr.clone().tested_for_null(), b.expr.clone().tested_for_null()]);
        Expr::Or(vec![self.compare(&Operator::Eq, a, b).tested_for_true(), nulls])
    }

    pub(super) fn collation(&self, a: &Typed, b: &Typed) -> Option<Collation> {
        let (left, right) = (a.ty.collation(), b.ty.collation());
        let left_rules = self.dialect == Dialect::Sqlite && is_column(a) && is_column(b);
        if left != Some(Collation::usual(self.dialect)) || left_rules {
            left.or(right)
        } else {
            right.or(left)
        }
    }

    /// Two values of one kind, and whether the engine may compare them otherwise than we do.
    fn comparable(&self, a: Typed, b: Typed) -> (Typed, Typed, bool) {
        if a.ty.is_text() && !b.ty.is_text() || a.ty == Type::Timestamp && b.ty == Type::Date {
            let (b, a, inexact) = self.comparable(b, a);
            return (a, b, inexact);
        }
        let sqlite = self.dialect == Dialect::Sqlite;
        // SQLite compares dates as text, and a date's text sorts just before that of its midnight.
        let just_before = |date: Expr| date.apply(Arithmetic::Subtract, Expr::whole(1).over(2));
        match (&a.ty, &b.ty) {
            (Type::Null, _) | (_, Type::Null) => (a, b, false),
            (Type::Date, Type::Timestamp) if sqlite => {
                (just_before(a.expr).typed(b.ty.clone()), b, false)
            }
            (x, y) if x.is_text() == y.is_text() => {
                let alike = x == y
                    || x.is_text()
                    || x.is_numeric() && y.is_numeric()
                    || x.is_moment() && y.is_moment();
                if alike {
                    (a, b, false)
                } else {
                    (a, unsupported(&"a comparison of a date or time with a number"), false)
                }
            }
            (Type::Date | Type::Timestamp | Type::Time, _) => {
                let text = literal(&b).unwrap_or_default();
                let ty = match (&a.ty, text.len()) {
                    (Type::Time, _) => Type::Time,
                    (Type::Date, _) if self.dialect == Dialect::Postgres => Type::Date,
                    (_, 10) => Type::Date,
                    _ => Type::Timestamp,
                };
                let canonical =
                    |datum: &Datum| crate::function::spell(datum, &ty).as_deref() == Some(text);
                match read(text, &ty) {
                    Some(datum) if canonical(&datum) => {
                        self.comparable(a, Expr::Constant(datum).typed(ty))
                    }
                    _ if sqlite => (self.text(a), b, true),
                    _ => (a, self.cast(b, &ty), true),
                }
            }
            (Type::Bool | Type::Seconds | Type::Months, _) if self.dialect == Dialect::Postgres => {
                let b = match a.ty {
                    Type::Bool => self.cast(b, &a.ty),
                    _ => self.interval(b, None),
                };
                if b.ty.is_text() {
                    (a, unsupported(&"this interval"), false)
                } else {
                    self.comparable(a, b)
                }
            }
            _ if sqlite && is_column(&b) && !is_column(&a) => (self.text(a), b, true),
            _ => {
                let clean = literal(&b)
                    .is_some_and(|text| text.len() < 13 && Datum::decimal(text).is_some());
                let converts = is_column(&a) && (clean || literal(&b).is_none());
                if sqlite && !converts {
                    // Any number sorts before any text.
                    let rank = |value: &Typed, rank| {
                        unless_null(&value.expr, Expr::whole(rank)).typed(Type::INT)
                    };
                    return (rank(&a, 0), rank(&b, 1), true);
                }
                (a, self.number(b), !clean || sqlite && self.has_derived_names())
            }
        }
    }

    /// A derived table's column may lack the affinity by which SQLite converts text.
    fn has_derived_names(&self) -> bool {
        self.scopes.iter().flat_map(|scope| &scope.names).any(|name| name.derived)
    }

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

fn is_column(value: &Typed) -> bool {
    matches!(value.expr, Expr::Column { source, .. } if source != INPUTS)
}

/// A string literal as a value of a type that is not text.
fn read(text: &str, ty: &Type) -> Option<Datum> {
    let text = text.trim();
    match ty {
        Type::Bool => match text.to_lowercase().as_str() {
            "t" | "true" | "y" | "yes" | "on" | "1" => Some(Datum::whole(1)),
            "f" | "false" | "n" | "no" | "off" | "0" => Some(Datum::whole(0)),
            _ => None,
        },
        Type::Date => {
            Some(Datum::whole(Datum::parse_moment(text)?.as_whole()?.div_euclid(DAY) * DAY))
        }
        Type::Timestamp => Datum::parse_moment(text),
        Type::Time => Datum::parse_time(text),
        _ if ty.is_numeric() => Datum::decimal(text),
        _ => None,
    }
}
