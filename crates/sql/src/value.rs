//! One SQL value, and its plain text.

use std::fmt;
use std::hash::{Hash, Hasher};

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};
use rust_decimal::Decimal;
use sqlparser::ast::{self, Expr, UnaryOperator};

use crate::{Collation, Type};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i128),
    Decimal(Decimal),
    Float(f64),
    Text(String),
    Bytes(Vec<u8>),
    Date(NaiveDate),
    Time(NaiveTime),
    /// In UTC if the column has a zone.
    Timestamp(NaiveDateTime),
    /// The text of a value that is only ever compared for equality: JSON, a UUID, an array.
    Opaque(String),
}

impl Value {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Reads `text` as an engine would for a column of type `ty`. Lengths and ranges are not checked.
    pub fn parse(text: &str, ty: &Type) -> Option<Self> {
        let bare = text.trim();
        Some(match ty {
            Type::Bool => match bare.to_ascii_lowercase().as_str() {
                "t" | "true" | "1" | "y" | "yes" | "on" => Self::Bool(true),
                "f" | "false" | "0" | "n" | "no" | "off" => Self::Bool(false),
                _ => return None,
            },
            Type::Int { .. } => Self::Int(bare.parse().ok()?),
            Type::Decimal { .. } => Self::Decimal(bare.parse().ok()?),
            Type::Float { .. } => Self::Float(bare.parse().ok()?),
            Type::Text { .. } | Type::Enum(_) | Type::Set(_) => Self::Text(text.to_owned()),
            Type::Bytes { .. } => {
                Self::Bytes(text.strip_prefix("\\x").map_or(Some(text.into()), unhex)?)
            }
            Type::Date => Self::Date(timestamp(bare, false)?.date()),
            Type::Time => Self::Time(bare.parse().ok()?),
            Type::Timestamp { zoned, .. } => Self::Timestamp(timestamp(bare, *zoned)?),
            _ => Self::Opaque(text.to_owned()),
        })
    }

    /// The value of a literal, perhaps signed, cast or in brackets, in a column of type `ty`.
    pub fn of_literal(expr: &Expr, ty: &Type) -> Option<Self> {
        let literal = match expr {
            Expr::Nested(expr) | Expr::Cast { expr, .. } | Expr::Prefixed { value: expr, .. } => {
                return Self::of_literal(expr, ty);
            }
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => {
                return Self::parse(&format!("-{}", Self::of_literal(expr, ty)?), ty);
            }
            Expr::TypedString(typed) => &typed.value.value,
            Expr::Value(value) => &value.value,
            _ => return None,
        };
        match literal {
            ast::Value::Null => Some(Self::Null),
            ast::Value::Boolean(truth) => Self::parse(if *truth { "1" } else { "0" }, ty),
            ast::Value::Number(digits, _) => Self::parse(digits, ty),
            ast::Value::HexStringLiteral(digits) => unhex(digits).map(Self::Bytes),
            text => Self::parse(&text.clone().into_string()?, ty),
        }
    }

    /// Feeds `state` so that values which `collation` holds equal hash alike.
    pub fn hash_under(&self, collation: &Collation, state: &mut impl Hasher) {
        match self {
            Self::Null => state.write_u8(0xFF),
            Self::Bool(truth) => i128::from(*truth).hash(state),
            Self::Int(number) => number.hash(state),
            Self::Decimal(number) if number.is_integer() => number.trunc().mantissa().hash(state),
            Self::Decimal(number) => number.hash(state),
            Self::Float(number) => (number + 0.0).to_bits().hash(state),
            Self::Text(text) | Self::Opaque(text) => {
                let trim = collation.ignores_trailing_spaces;
                let text = if trim { text.trim_end_matches(' ') } else { text };
                if collation.ignores_case {
                    text.to_lowercase().hash(state)
                } else {
                    text.hash(state)
                }
            }
            Self::Bytes(bytes) => bytes.hash(state),
            Self::Date(date) => date.hash(state),
            Self::Time(time) => time.hash(state),
            Self::Timestamp(moment) => moment.hash(state),
        }
    }
}

fn timestamp(text: &str, zoned: bool) -> Option<NaiveDateTime> {
    let text = text.replacen('T', " ", 1);
    if let Ok(moment) = DateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S%.f%#z") {
        return Some(if zoned { moment.naive_utc() } else { moment.naive_local() });
    }
    let (date, time) = text.split_once(' ').unwrap_or((&text, "00:00:00"));
    Some(NaiveDateTime::new(date.parse().ok()?, time.parse().ok()?))
}

pub fn unhex(digits: &str) -> Option<Vec<u8>> {
    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    (0..digits.len()).step_by(2).map(byte).collect()
}

/// Without quotes. Bytes are in hexadecimal, and a timestamp has a space before its time.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Null => f.write_str("NULL"),
            Self::Bool(truth) => truth.fmt(f),
            Self::Int(number) => number.fmt(f),
            Self::Decimal(number) => number.fmt(f),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Text(text) | Self::Opaque(text) => f.write_str(text),
            Self::Bytes(bytes) => bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}")),
            Self::Date(date) => date.fmt(f),
            Self::Time(time) => time.fmt(f),
            Self::Timestamp(moment) => moment.fmt(f),
        }
    }
}
