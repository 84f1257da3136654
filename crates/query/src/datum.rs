//! The values that are computed with. What a number stands for is told by its static type.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::rc::Rc;

use chrono::{DateTime, NaiveDateTime, NaiveTime, Timelike};
use sql::Value;

use crate::function::{array, json};
use crate::plan::Type;

pub const DAY: i128 = 86_400;
const NANOS: i128 = 1_000_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Datum {
    Null,
    /// A fraction in lowest terms, with a positive denominator.
    Number(i128, i128),
    Text(Rc<str>),
}

pub fn gcd(mut a: i128, mut b: i128) -> i128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.abs().max(1)
}

impl Datum {
    pub const fn whole(value: i128) -> Datum {
        Datum::Number(value, 1)
    }

    pub fn fraction(numerator: i128, denominator: i128) -> Datum {
        if denominator == 1 {
            return Datum::whole(numerator);
        }
        let common = gcd(numerator, denominator);
        Datum::Number(numerator / common, denominator / common)
    }

    pub fn text(text: impl AsRef<str>) -> Datum {
        Datum::Text(text.as_ref().into())
    }

    /// Bytes are held as a text with one character for each, so that they are measured, cut and
    /// ordered as texts are.
    pub fn bytes(bytes: &[u8]) -> Datum {
        Datum::text(bytes.iter().copied().map(char::from).collect::<String>())
    }

    pub fn as_bytes(&self) -> Option<Vec<u8>> {
        self.as_text()?.chars().map(|character| u8::try_from(character).ok()).collect()
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Datum::Text(text) = self { Some(text) } else { None }
    }

    /// A value that is the same for all that the collation holds equal.
    pub fn key(&self, collation: Option<Collation>) -> Datum {
        self.as_text()
            .zip(collation)
            .map_or_else(|| self.clone(), |(text, by)| Datum::text(by.key(text)))
    }

    pub fn as_fraction(&self) -> Option<(i128, i128)> {
        if let Datum::Number(a, b) = *self { Some((a, b)) } else { None }
    }

    /// Rounded down.
    pub fn as_whole(&self) -> Option<i128> {
        self.as_fraction().map(|(a, b)| a.div_euclid(b))
    }

    pub fn as_float(&self) -> Option<f64> {
        self.as_fraction().map(|(a, b)| a as f64 / b as f64)
    }

    pub fn truth(&self) -> Option<bool> {
        self.as_fraction().map(|(numerator, _)| numerator != 0)
    }

    /// Reads `12`, `-1.50` or `2e3`.
    pub fn decimal(text: &str) -> Option<Datum> {
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, part) = digits.split_once('.').unwrap_or((digits, ""));
        if !part.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let units: i128 = format!("{whole}{part}").parse().ok()?;
        let shift = exponent.parse::<i32>().ok()?.checked_sub(part.len() as i32)?;
        let power = 10i128.checked_pow(shift.unsigned_abs())?;
        Some(if shift < 0 {
            Datum::fraction(units, power)
        } else {
            Datum::whole(units.checked_mul(power)?)
        })
    }

    /// With `scale` digits after the point, or else as many as it needs, up to 15.
    pub fn decimal_text(&self, scale: Option<u32>) -> Option<String> {
        let (numerator, denominator) = self.as_fraction()?;
        let needed = || (0..15).find(|&digits| 10i128.pow(digits) % denominator == 0).unwrap_or(15);
        let digits = scale.unwrap_or_else(needed);
        let power = 10i128.checked_pow(digits)?;
        let units = numerator.abs().checked_mul(power)?.checked_add(denominator / 2)? / denominator;
        let sign = if numerator < 0 && units > 0 { "-" } else { "" };
        Some(match digits as usize {
            0 => format!("{sign}{units}"),
            width => format!("{sign}{}.{:0width$}", units / power, units % power),
        })
    }

    pub fn moment(moment: NaiveDateTime) -> Datum {
        let seconds = i128::from(moment.and_utc().timestamp());
        Datum::fraction(seconds * NANOS + i128::from(moment.nanosecond()), NANOS)
    }

    pub fn time(time: NaiveTime) -> Datum {
        Datum::moment(DateTime::UNIX_EPOCH.date_naive().and_time(time))
    }

    pub fn as_moment(&self) -> Option<NaiveDateTime> {
        let (numerator, denominator) = self.as_fraction()?;
        let nanos = numerator.checked_mul(NANOS)? / denominator;
        let seconds = i64::try_from(nanos.div_euclid(NANOS)).ok()?;
        Some(DateTime::from_timestamp(seconds, nanos.rem_euclid(NANOS) as u32)?.naive_utc())
    }

    /// Reads a date, with or without a time. One with an offset is brought to UTC.
    pub fn parse_moment(text: &str) -> Option<Datum> {
        Datum::of(&Value::parse(text, &sql::Type::Timestamp { zoned: true, digits: 6 })?)
    }

    pub fn parse_time(text: &str) -> Option<Datum> {
        text.parse().ok().map(Datum::time)
    }

    /// Reads a literal as PostgreSQL does for a type.
    pub fn read(text: &str, ty: &Type) -> Option<Datum> {
        let bare = text.trim();
        match ty {
            Type::Bool | Type::Bytes => Datum::of(&Value::parse(text, &ty.declared())?),
            Type::Date => {
                Some(Datum::whole(Datum::parse_moment(bare)?.as_whole()?.div_euclid(DAY) * DAY))
            }
            Type::Timestamp => Datum::parse_moment(bare),
            Type::Time => Datum::parse_time(bare),
            Type::Json => Some(Datum::text(json::read(text)?.to_string())),
            Type::Array(_) => Some(Datum::text(array::write(&array::read(text)?))),
            _ if ty.is_numeric() => Datum::decimal(bare),
            _ => ty.is_text().then(|| Datum::text(text)),
        }
    }

    /// `None` for a number that is out of our range.
    pub fn of(value: &Value) -> Option<Datum> {
        Some(match value {
            Value::Null => Datum::Null,
            Value::Bool(truth) => Datum::whole((*truth).into()),
            Value::Int(number) => Datum::whole(*number),
            Value::Decimal(number) => {
                Datum::fraction(number.mantissa(), 10i128.pow(number.scale()))
            }
            Value::Float(number) => Datum::decimal(&format!("{number:.9}"))?,
            Value::Text(text) | Value::Opaque(text) => Datum::text(text),
            Value::Bytes(bytes) => Datum::bytes(bytes),
            Value::Date(date) => Datum::moment((*date).into()),
            Value::Time(time) => Datum::time(*time),
            Value::Timestamp(moment) => Datum::moment(*moment),
        })
    }
}

/// When two texts are equal, and how they are ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Collation {
    /// By bytes.
    Binary,
    /// Equal by bytes. The order is the server's; we take that of bytes, and prove nothing by it.
    Locale,
    /// Trailing spaces do not count.
    Padded,
    /// Letter case does not count.
    NoCase,
    /// Neither counts, as is usual in MySQL.
    NoCasePadded,
    /// Of a type that we hold as text, such as an address: different texts may be one value.
    Opaque,
}

impl Collation {
    pub fn ignores_case(self) -> bool {
        matches!(self, Collation::NoCase | Collation::NoCasePadded)
    }

    fn significant(self, text: &str) -> &str {
        let padded = matches!(self, Collation::Padded | Collation::NoCasePadded);
        if padded { text.trim_end_matches(' ') } else { text }
    }

    /// A text whose bytes compare as the collation does.
    pub fn key(self, text: &str) -> Cow<'_, str> {
        let text = self.significant(text);
        match self {
            Collation::NoCase => text.to_ascii_lowercase().into(),
            Collation::NoCasePadded => text.to_uppercase().into(),
            _ => text.into(),
        }
    }

    pub fn order(self, a: &str, b: &str) -> Ordering {
        if self == Collation::NoCasePadded && a.is_ascii() && b.is_ascii() {
            let upper = |byte: u8| byte.to_ascii_uppercase();
            return self
                .significant(a)
                .bytes()
                .map(upper)
                .cmp(self.significant(b).bytes().map(upper));
        }
        self.key(a).cmp(&self.key(b))
    }
}
