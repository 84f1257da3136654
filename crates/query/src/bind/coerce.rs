//! Each dialect's rules for bringing a value to another type.

use sql::Dialect;

use super::{Binder, unsupported};
use crate::column::Limits;
use crate::datum::{DAY, Datum};
use crate::function::{Function, Json, Syntax};
use crate::plan::{Arithmetic, Comparison, Expr, Rounding, Type, Typed};

pub(super) fn literal(value: &Typed) -> Option<&str> {
    if let Expr::Constant(datum) = &value.expr { datum.as_text() } else { None }
}

/// `value`, or NULL where `other` is NULL.
pub(super) fn unless_null(other: &Expr, value: Expr) -> Expr {
    other.clone().tested_for_null().choose(Expr::NULL, value)
}

pub(super) fn to_scale(value: Expr, digits: i32, how: Rounding) -> Expr {
    match 10i128.pow(digits.unsigned_abs().min(18)) {
        power if digits < 0 => value.over(power).rounded(how).times(power),
        power => value.times(power).rounded(how).over(power),
    }
}

/// The place of an enum's value among its labels, from 1.
pub(super) fn ordinal(value: Typed) -> Typed {
    let Type::Enum(labels) = &value.ty else { return value };
    let place = |rest, (place, label): (usize, &String)| {
        let pair = Box::new([value.expr.clone(), Expr::Constant(Datum::text(label))]);
        Expr::Compare(Comparison::Equal, value.ty.collation(), pair)
            .choose(Expr::whole(place as i128 + 1), rest)
    };
    labels.iter().enumerate().fold(Expr::NULL, place).typed(Type::INT)
}

impl Binder<'_> {
    pub(super) fn cast(&self, value: Typed, to: &Type) -> Typed {
        let lenient = self.dialect != Dialect::Postgres;
        self.guess_type(&value, &to.declared());
        match literal(&value).filter(|_| !lenient && to.is_moment()) {
            Some("now") => return self.now(to),
            Some("today") => return self.cast(self.now(&Type::Date), to),
            _ => {}
        }
        let is_read = matches!(value.ty, Type::Text(_))
            && (!to.is_text() || !lenient && !matches!(to, Type::Text(_)));
        if let Some(datum) =
            literal(&value).filter(|_| is_read).and_then(|text| Datum::read(text, to))
        {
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
            _ if from == *to => expr,
            (Type::Array(_), Type::Array(element)) => {
                return self.cast_array(expr.typed(from), element);
            }
            (Type::Json, _) if lenient => return self.cast(self.unquoted(expr), to),
            (Type::Text(_), Type::Json) => Expr::Call(Function::Json(Json::Normal), vec![expr]),
            (_, Type::Bytes) => {
                Expr::Call(Function::Encode, vec![self.text(expr.typed(from)).expr])
            }
            (Type::Bytes, Type::Text(_)) if !lenient => {
                Expr::Call(Function::ToText(from), vec![expr])
            }
            (Type::Bytes, Type::Text(_)) => Expr::Call(Function::Decode, vec![expr]),
            _ if from.is_text() && to.is_text() => expr,
            (_, Type::Bool) if from.is_text() && !lenient => {
                let is = |words| {
                    self.like(
                        expr.clone().typed(self.text_type()),
                        self.string(words),
                        Syntax::Regex,
                        true,
                    )
                };
                let no = is("^(f|false|n|no|off|0)$")
                    .choose(Expr::whole(0), unless_null(&expr, Expr::Error));
                return is("^(t|true|y|yes|on|1)$")
                    .choose(Expr::whole(1), no)
                    .typed(Type::Bool)
                    .approximate();
            }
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
                let moment = Expr::Call(Function::ToMoment, vec![expr.clone()]);
                let read = match lenient {
                    true => moment,
                    false => moment
                        .clone()
                        .tested_for_null()
                        .choose(unless_null(&expr, Expr::Error), moment),
                };
                return self.cast(read.typed(Type::Timestamp), to);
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
        self.guess_number(&value);
        match (&value.ty, self.enum_labels(&value)) {
            (_, Some(labels)) => ordinal(value.expr.typed(labels)),
            // MySQL reads `0x1F` as a number where one is wanted.
            (Type::Bytes, _) if literal(&value).is_some_and(|bytes| bytes.chars().count() <= 8) => {
                let bytes = literal(&value).unwrap_or_default().chars();
                Expr::whole(bytes.fold(0, |all, byte| all << 8 | byte as i128))
                    .typed(Type::BIGINT)
                    .approximate()
            }
            (Type::Text(_) | Type::Json | Type::Bytes, _) => self.cast(value, &Type::Float),
            (ty, _) if ty.is_numeric() || *ty == Type::Null => value,
            _ => unsupported(&"a date, time or enum used as a number"),
        }
    }

    /// MySQL compares a column's enum as text, but sorts and counts with its place.
    pub(super) fn enum_labels(&self, value: &Typed) -> Option<Type> {
        let is_candidate = self.dialect == Dialect::Mysql && value.ty.is_text();
        match &is_candidate.then(|| self.column_of(value))??.limits {
            Limits::Labels(labels) => Some(Type::Enum(labels[..].into())),
            _ => None,
        }
    }

    pub(super) fn text(&self, value: Typed) -> Typed {
        match value.ty {
            Type::Text(_) | Type::Enum(_) => value,
            _ => self.cast(value, &self.text_type()),
        }
    }

    /// A literal as the engine spells the UUID that it stands for.
    pub(super) fn as_uuid(&self, value: Typed) -> Typed {
        let digits =
            literal(&value).map(|text| text.to_ascii_lowercase().replace(['-', '{', '}'], ""));
        let Some(digits) = digits.filter(|digits| digits.len() == 32 && digits.is_ascii()) else {
            return value;
        };
        self.string(&[0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]).join("-"))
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
            (Type::Json, _) if self.dialect != Dialect::Postgres => b,
            (_, Type::Json) if self.dialect != Dialect::Postgres => a,
            (_, Type::Bytes) => b,
            _ if a.is_text() && (a != self.text_type() || !b.is_text()) => a,
            _ if b.is_text() => b,
            _ => a,
        };
        let ty = values.iter().filter(firm).map(|value| value.ty.clone()).reduce(join);
        let loose = || values.iter().map(|value| value.ty.clone()).find(Type::is_text);
        let ty = ty.or_else(loose).unwrap_or(Type::Null);
        // SQLite keeps each value's own type, which one static type cannot always show.
        let differs = |value: &Typed| {
            let mixed = value.ty.is_text() != ty.is_text()
                || (value.ty.is_moment() || ty == Type::Bytes) && value.ty != ty;
            self.dialect == Dialect::Sqlite && value.ty != Type::Null && mixed
        };
        let cast = |value: Typed| {
            let inexact = differs(&value);
            self.cast(value, &ty).approximate_if(inexact).expr
        };
        (values.into_iter().map(cast).collect(), ty)
    }
}
