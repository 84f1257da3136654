//! Values that look right for a column, going by its name and type.

mod opaque;
mod text;
mod words;

use std::hash::BuildHasher;

use chrono::{Days, NaiveDate, NaiveTime, TimeDelta};
use fastrand::Rng;
use rust_decimal::Decimal;
use rustc_hash::FxBuildHasher;
use text::Style;

use crate::{Column, Type, Value};

const FIRST_DAY: NaiveDate = NaiveDate::from_ymd_opt(2024, 1, 1).unwrap();
const DAY: u64 = 86_400;
/// More values than any run asks for.
const PLENTY: u64 = 1 << 40;

/// Usual ranges of numbers. The first entry that has one of a name's words decides.
const RANGES: &[(&[&str], i128, i128)] = &[
    (&["id"], 1, 1000),
    (&["year"], 1990, 2025),
    (&["month"], 1, 12),
    (&["day", "days"], 1, 28),
    (&["hour", "hours"], 0, 23),
    (&["age"], 18, 80),
    (&["is", "has", "active", "enabled", "deleted", "flag"], 0, 1),
    (&["rating", "stars", "priority", "level", "version", "status", "type"], 1, 5),
    (&["quantity", "qty", "count", "position", "rank"], 1, 20),
    (&["lat", "latitude"], -80, 80),
    (&["lon", "lng", "longitude"], -170, 170),
    (&["price", "cost", "amount", "total", "balance", "fee"], 5, 500),
    (&["salary"], 30_000, 120_000),
    (&["port"], 1024, 9000),
];

/// A source of values for one column. Every value fits the column's type.
#[derive(Clone, Debug)]
pub struct Plausible {
    ty: Type,
    style: Style,
    usual: (i128, i128),
    /// How many days before 2024 the usual dates begin.
    days_back: u64,
    salt: u64,
    /// The sources of an array's elements or a record's fields.
    parts: Vec<Plausible>,
}

impl Plausible {
    pub fn new(table: &str, column: &Column, seed: u64) -> Self {
        let words = text::words(&column.name);
        let has = |word: &&str| words.iter().any(|own| own == word);
        let named = RANGES.iter().find(|(names, ..)| names.iter().any(has));
        let usual = match named {
            _ if column.declared.eq_ignore_ascii_case("tinyint(1)") => (0, 1),
            _ if column.declared.to_lowercase().starts_with("bool") => (0, 1),
            Some(&(_, low, high)) => (low, high),
            None => (1, 100),
        };
        let part = |ty: &Type| Self::new(table, &Column::new(&column.name, ty.clone()), seed);
        Self {
            ty: column.ty.clone(),
            style: Style::of(table, &words, length(&column.ty)),
            usual,
            days_back: if ["birth", "birthday", "dob", "born"].iter().any(has) {
                14_600
            } else {
                0
            },
            salt: mix(FxBuildHasher.hash_one((table, &column.name)) ^ mix(seed)),
            parts: match &column.ty {
                Type::Array(element) => vec![part(element)],
                Type::Record(fields) => fields.iter().map(part).collect(),
                _ => Vec::new(),
            },
        }
    }

    /// How many different values [`Self::nth`] has; 0 for a type of which no literal is known.
    pub fn capacity(&self) -> u64 {
        let power = |base: u64, exponent: usize| base.saturating_pow(exponent.min(64) as u32);
        let count = match &self.ty {
            Type::Bool => 2,
            Type::Int { min, max } => (max - min + 1).min(PLENTY.into()) as u64,
            Type::Decimal { precision, .. } => power(10, precision.unwrap_or(18) as usize),
            Type::Float { single: true } => 1 << 23,
            Type::Text { .. } => power(36, length(&self.ty)),
            Type::Bytes { .. } => power(256, length(&self.ty)),
            Type::Bits { length } => power(2, *length as usize),
            Type::Date => 2_900_000,
            Type::Time => DAY,
            Type::Timestamp { .. } => 5000 * DAY,
            Type::Enum(labels) => labels.len() as u64,
            Type::Set(labels) => power(2, labels.len()),
            Type::Array(_) | Type::Record(_) => {
                self.parts.iter().map(Self::capacity).min().unwrap_or(1).max(1)
            }
            Type::Other { name, .. } if opaque::nth(name, None, 0).is_none() => 0,
            _ => PLENTY,
        };
        count.min(PLENTY)
    }

    /// The `n`th value. Those below [`Self::capacity`] all differ, under any collation; then they
    /// repeat. NULL if the capacity is 0.
    pub fn nth(&self, n: u64) -> Value {
        let Some(n) = n.checked_rem(self.capacity()) else { return Value::Null };
        match &self.ty {
            Type::Bool => Value::Bool(n == 0),
            Type::Int { min, max } => {
                let first = self.usual.0.max(1).clamp(*min, *max);
                Value::Int(min + (first - min + i128::from(n)) % (max - min + 1))
            }
            Type::Decimal { scale, .. } => {
                let units = i128::from((n + 1) % self.capacity());
                Value::Decimal(Decimal::from_i128_with_scale(units, scale.unwrap_or(0).min(28)))
            }
            Type::Float { .. } => Value::Float(n as f64 + 1.5),
            Type::Text { .. } => Value::Text(self.style.fitted(n, length(&self.ty))),
            Type::Bytes { length, padded } => {
                let size = length.map_or(8, |length| if *padded { length } else { length.min(8) });
                let bytes = self.salt.wrapping_add(n).to_le_bytes();
                Value::Bytes(bytes.into_iter().cycle().take(size as usize).collect())
            }
            Type::Date => Value::Date(day(n) - Days::new(self.days_back)),
            Type::Time => Value::Time(NaiveTime::MIN + seconds(9 * 3600 + n * 60 + n / 1440)),
            Type::Timestamp { .. } => {
                // A day apart for as long as MySQL's TIMESTAMP lasts.
                let start = day(n % 5000).and_time(NaiveTime::MIN);
                Value::Timestamp(start + seconds((9 * 3600 + n / 5000) % DAY))
            }
            Type::Enum(labels) => Value::Text(labels[n as usize].clone()),
            Type::Set(labels) => {
                let members = labels.iter().enumerate().filter(|(bit, _)| (n + 1) >> bit & 1 == 1);
                Value::Text(members.map(|(_, label)| &**label).collect::<Vec<_>>().join(","))
            }
            Type::Uuid => Value::Opaque(opaque::uuid(self.salt, n)),
            Type::Json => Value::Opaque(Style::Json.nth(n)),
            Type::Bits { length } => Value::Opaque(format!("{n:00$b}", *length as usize)),
            Type::Array(_) => Value::Opaque(format!("{{{}}}", self.listed(n))),
            Type::Record(_) => Value::Opaque(format!("({})", self.listed(n))),
            Type::Other { name, argument } => {
                opaque::nth(name, argument.as_deref(), n).map_or(Value::Null, Value::Opaque)
            }
        }
    }

    /// A value such as the column usually holds.
    pub fn any(&self, rng: &mut Rng) -> Value {
        let (low, high) = self.usual;
        match &self.ty {
            Type::Int { min, max } => Value::Int(match (low.max(*min), high.min(*max)) {
                (low, high) if low <= high => rng.i128(low..=high),
                _ => rng.i128((*min).max(0).min(*max)..=(*max).min(min.max(&0) + 120)),
            }),
            Type::Decimal { precision, scale, unsigned } => {
                let (scale, precision) = (scale.unwrap_or(2), precision.unwrap_or(20));
                let shown = if precision > scale { scale.min(2) } else { scale.min(18) };
                let most = 10_i128.pow((precision + shown).saturating_sub(scale).min(20)) - 1;
                let unit = 10_i128.pow(shown);
                let high = (high * unit).min(most);
                let low = (low * unit).max(if *unsigned { 0 } else { -most });
                let units = rng.i128(if low < high { low } else { 0 }..=high);
                Value::Decimal(Decimal::from_i128_with_scale(units, shown))
            }
            // Quarters are exact in every float type.
            Type::Float { .. } => Value::Float(rng.i128(low * 4..=high * 4) as f64 / 4.0),
            Type::Text { .. } => {
                let (n, length) = (rng.u64(..self.style.variety()), length(&self.ty));
                if length <= text::SHORT {
                    return self.nth(n);
                }
                let mut text = self.style.nth(n);
                if text.len() > length && matches!(self.style, Style::Email) {
                    return self.nth(n);
                }
                text.truncate(text[..length.min(text.len())].trim_end().len());
                Value::Text(text)
            }
            Type::Date => self.nth(rng.u64(..if self.days_back > 0 { 7000 } else { 730 })),
            Type::Time => self.nth(rng.u64(..36) * 15),
            Type::Timestamp { .. } => {
                let start = (FIRST_DAY - Days::new(self.days_back)).and_time(NaiveTime::MIN);
                Value::Timestamp(start + seconds(rng.u64(..730 * DAY)))
            }
            Type::Uuid | Type::Bytes { .. } => self.nth(rng.u64(..)),
            _ => self.nth(rng.u64(..360)),
        }
    }

    fn listed(&self, n: u64) -> String {
        let quoted = |part: &Self| match part.nth(n) {
            Value::Null => String::new(),
            bytes @ Value::Bytes(_) => format!("\"\\\\x{bytes}\""),
            value => {
                format!("\"{}\"", value.to_string().replace('\\', "\\\\").replace('"', "\\\""))
            }
        };
        self.parts.iter().map(quoted).collect::<Vec<_>>().join(",")
    }
}

fn length(ty: &Type) -> usize {
    match ty {
        Type::Text { length: Some(length), .. } | Type::Bytes { length: Some(length), .. } => {
            *length as usize
        }
        _ => usize::MAX,
    }
}

fn day(n: u64) -> NaiveDate {
    FIRST_DAY + Days::new(n % 2_900_000)
}

fn seconds(count: u64) -> TimeDelta {
    TimeDelta::seconds(count as i64)
}

/// SplitMix64's step, which maps no two numbers to the same one.
fn mix(n: u64) -> u64 {
    let n = n.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let n = (n ^ (n >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let n = (n ^ (n >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    n ^ (n >> 31)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn numbered_texts_differ_and_fit_at_every_length() {
        for name in ["name", "email", "country", "currency", "lang", "zip", "code", "city", "ip"] {
            for length in 1..=24 {
                let ty = Type::Text { length: Some(length), padded: false };
                let source = Plausible::new("users", &Column::new(name, ty), 0);
                let mut seen = HashSet::new();
                for n in 0..source.capacity().min(2000) {
                    let text = source.nth(n).to_string();
                    assert!(text.len() <= length as usize, "{name}({length}): {text}");
                    assert!(seen.insert(text.to_lowercase()), "{name}({length}) repeats {text}");
                }
            }
        }
    }
}
