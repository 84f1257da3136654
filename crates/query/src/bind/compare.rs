//! Each dialect's rules for comparing values, also of different types.

use sql::Dialect;
use sqlparser::ast::BinaryOperator as Operator;

use super::coerce::{literal, ordinal, unless_null};
use super::{Binder, unsupported};
use crate::datum::{Collation, DAY, Datum};
use crate::function::Function;
use crate::plan::{Arithmetic, Comparison, Expr, INPUTS, Type, Typed};

impl Binder<'_> {
    pub(super) fn compare(&self, operator: &Operator, a: Typed, b: Typed) -> Expr {
        self.guess_alike(&a, &b);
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
        // In SQLite this one stands for an explicit COLLATE BINARY.
        if self.dialect == Dialect::Sqlite && right == Some(Collation::Locale) {
            right
        } else if left != Some(Collation::usual(self.dialect)) || left_rules {
            left.or(right)
        } else {
            right.or(left)
        }
    }

    /// Two values of one kind, and whether the engine may compare them otherwise than we do.
    fn comparable(&self, a: Typed, b: Typed) -> (Typed, Typed, bool) {
        let is_plain = |ty: &Type| matches!(ty, Type::Text(_));
        let lenient = self.dialect != Dialect::Postgres;
        if lenient && (a.ty == Type::Json || b.ty == Type::Json) {
            let (json_first, other) =
                if a.ty == Type::Json { (true, &b.ty) } else { (false, &a.ty) };
            let to = if other.is_numeric() { Type::Float } else { self.unquoted(Expr::NULL).ty };
            let (a, b) = if json_first { (self.cast(a, &to), b) } else { (a, self.cast(b, &to)) };
            let (a, b, _) = self.comparable(a, b);
            return (a, b, true);
        }
        let is_uuid = |value| {
            self.dialect != Dialect::Sqlite
                && self.column_of(value).is_some_and(|column| column.source.ty == sql::Type::Uuid)
        };
        if a.ty == Type::Text(Collation::Opaque) && is_uuid(&a) {
            return (a, self.as_uuid(b), false);
        }
        if a.ty.is_text() && !b.ty.is_text()
            || a.ty == Type::Timestamp && b.ty == Type::Date
            || is_plain(&a.ty) && matches!(b.ty, Type::Bytes | Type::Json | Type::Array(_))
        {
            let (b, a, inexact) = self.comparable(b, a);
            return (a, b, inexact);
        }
        let sqlite = self.dialect == Dialect::Sqlite;
        // SQLite compares dates as text, and a date's text sorts just before that of its midnight.
        let just_before = |date: Expr| date.apply(Arithmetic::Subtract, Expr::whole(1).over(2));
        let rank =
            |value: &Typed, rank| unless_null(&value.expr, Expr::whole(rank)).typed(Type::INT);
        match (&a.ty, &b.ty) {
            (Type::Null, _) | (_, Type::Null) => (a, b, false),
            (Type::Date, Type::Timestamp) if sqlite => {
                (just_before(a.expr).typed(b.ty.clone()), b, false)
            }
            // Any text sorts before any bytes.
            (Type::Bytes, Type::Text(_)) if sqlite => (rank(&a, 1), rank(&b, 0), true),
            (Type::Bytes | Type::Json | Type::Array(_), Type::Text(_)) => {
                let b = self.cast(b, &a.ty);
                (a, b, false)
            }
            (Type::Seconds, Type::Months) | (Type::Months, Type::Seconds) => {
                let seconds = |value: Typed| match value.ty {
                    Type::Months => value.expr.times(30 * DAY).typed(Type::Seconds),
                    _ => value,
                };
                (seconds(a), seconds(b), false)
            }
            // MySQL reads `20240131` as a date.
            (Type::Date | Type::Timestamp, Type::Integer(..)) if self.dialect == Dialect::Mysql => {
                let digits =
                    b.expr.constant().and_then(|number| number.as_whole()).unwrap_or(0).to_string();
                let format = if digits.len() == 8 { "%Y%m%d" } else { "%Y%m%d%H%M%S" };
                match Function::Parse.apply(&[Datum::text(&digits), Datum::text(format)]) {
                    Some(moment @ Datum::Number(..)) => {
                        (a, Expr::Constant(moment).typed(Type::Timestamp), true)
                    }
                    _ => (a, unsupported(&"a comparison of a date with a number"), false),
                }
            }
            // No row of ours has MySQL's zero date, which sorts before all others.
            (Type::Date | Type::Timestamp, _)
                if !sqlite && literal(&b).is_some_and(|text| text.starts_with("0000-00-00")) =>
            {
                (a, Expr::whole(-800_000 * DAY).typed(Type::Timestamp), true)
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
                match Datum::read(text, &ty) {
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
                let converts =
                    is_column(&a) && b.ty != Type::Bytes && (clean || literal(&b).is_none());
                if sqlite && !converts {
                    // Any number sorts before any text.

                    return (rank(&a, 0), rank(&b, 1), true);
                }
                (a, self.number(b), !clean || sqlite && self.has_derived_names())
            }
        }
    }

    /// A derived table's column may lack the affinity by which SQLite converts text.
    fn has_derived_names(&self) -> bool {
        self.scopes.iter().flat_map(|scope| &scope.names).any(|name| name.place.is_none())
    }
}

fn is_column(value: &Typed) -> bool {
    matches!(value.expr, Expr::Column { source, .. } if source != INPUTS)
}
