//! The values of one column, within the limits that checks put on it alone.

use fastrand::Rng;
use sql::chrono::{DateTime, Datelike, NaiveDate, NaiveTime, Timelike};
use sql::{Column, Decimal, Plausible, Type, Value};

/// What every row's value must be, unless it is NULL.
#[derive(Clone, Default)]
pub struct Limits {
    /// As ordinals, included.
    pub low: Option<i128>,
    pub high: Option<i128>,
    pub shortest: u32,
    pub longest: Option<u32>,
    pub choices: Option<Vec<Value>>,
    pub required: bool,
}

pub struct Source {
    pub ty: Type,
    plausible: Plausible,
    limits: Limits,
    /// The ordinal at which numbered values start, if the plausible ones would leave the limits.
    first: Option<i128>,
}

impl Source {
    pub fn new(table: &str, column: &Column, mut limits: Limits, rows: u64, seed: u64) -> Self {
        let mut column = column.clone();
        if let Type::Text { length, .. } | Type::Bytes { length, .. } = &mut column.ty {
            *length = length.iter().chain(&limits.longest).min().copied();
        }
        if let (Type::Int { min, max }, true) = (&column.ty, limits.low.or(limits.high).is_some()) {
            limits.low = limits.low.max(Some(*min));
            limits.high = Some(limits.high.map_or(*max, |high| high.min(*max)));
        }
        limits.choices.iter_mut().for_each(|all| all.retain(|value| fits(value, &column.ty)));
        limits.choices.take_if(|all| all.is_empty());
        let plausible = Plausible::new(table, &column, seed);
        let mut source = Self { ty: column.ty, plausible, limits, first: None };
        if ![0, rows].iter().all(|&n| source.within(&source.plausible.nth(n))) {
            let from_top = source.limits.high.map(|high| high - i128::from(rows) + 1);
            let near_zero = from_top.map(|first| first.min(1));
            source.first = source.limits.low.max(near_zero.filter(|_| source.limits.low < Some(1)));
        }
        source
    }

    pub fn is_required(&self) -> bool {
        self.limits.required
    }

    fn within(&self, value: &Value) -> bool {
        let Limits { low, high, .. } = self.limits;
        low.or(high).is_none()
            || ordinal(value, &self.ty)
                .is_none_or(|n| low.is_none_or(|low| low <= n) && high.is_none_or(|high| n <= high))
    }

    pub fn capacity(&self) -> u64 {
        match (&self.limits.choices, self.first, self.limits.high) {
            (Some(choices), ..) => choices.len() as u64,
            (None, Some(first), Some(high)) => (high - first + 1).clamp(1, 1 << 40) as u64,
            _ => self.plausible.capacity(),
        }
    }

    pub fn nth(&self, n: u64) -> Value {
        let n = n % self.capacity().max(1);
        match (&self.limits.choices, self.first) {
            (Some(choices), _) => choices[n as usize].clone(),
            (None, Some(first)) => self.at(first + i128::from(n)),
            (None, None) => self.long_enough(self.plausible.nth(n)),
        }
    }

    pub fn any(&self, rng: &mut Rng) -> Value {
        if let Some(choice) = self.limits.choices.as_ref().and_then(|all| rng.choice(all)) {
            return choice.clone();
        }
        let value = self.plausible.any(rng);
        let reach = 100 * stride(&self.ty);
        match (self.within(&value), self.limits.low, self.limits.high) {
            (false, Some(low), high) => {
                let far = low + reach.max(low.abs().min(1_000_000));
                let near_top = high.filter(|&high| high < 0).map(|high| high - reach);
                let low = low.max(near_top.unwrap_or(low));
                self.at(rng.i128(low..=high.unwrap_or(far).min(far.max(low + reach)).max(low)))
            }
            (false, None, Some(high)) => self.at(high - rng.i128(0..=reach)),
            _ => self.long_enough(value),
        }
    }

    fn at(&self, ordinal: i128) -> Value {
        of_ordinal(ordinal, &self.ty).unwrap_or_else(|| self.plausible.nth(0))
    }

    fn long_enough(&self, value: Value) -> Value {
        let shortest = self.limits.shortest as usize;
        if size(&value).is_some_and(|size| size < shortest) {
            resized(value, shortest)
        } else {
            value
        }
    }
}

fn size(value: &Value) -> Option<usize> {
    match value {
        Value::Text(text) => Some(text.chars().count()),
        Value::Bytes(bytes) => Some(bytes.len()),
        _ => None,
    }
}

/// `value`, cut or padded to `length`.
pub fn resized(value: Value, length: usize) -> Value {
    use std::iter::repeat;
    match value {
        Value::Text(text) => {
            let padding = std::iter::once('-').chain(repeat('x'));
            Value::Text(text.chars().chain(padding).take(length).collect())
        }
        Value::Bytes(bytes) => {
            Value::Bytes(bytes.into_iter().chain(repeat(0)).take(length).collect())
        }
        value => value,
    }
}

pub fn fits(value: &Value, ty: &Type) -> bool {
    match (value, ty) {
        (Value::Int(n), Type::Int { min, max }) => (min..=max).contains(&n),
        (Value::Decimal(n), Type::Decimal { precision, scale, unsigned }) => {
            let whole = precision.map_or(28, |digits| digits.saturating_sub(scale.unwrap_or(0)));
            n.trunc().mantissa().abs() < 10_i128.pow(whole.min(28))
                && scale.is_none_or(|scale| n.normalize().scale() <= scale)
                && !(*unsigned && *n < Decimal::ZERO)
        }
        (Value::Text(text), Type::Enum(labels)) => labels.contains(text),
        (_, Type::Text { length: Some(most), .. } | Type::Bytes { length: Some(most), .. }) => {
            size(value).is_none_or(|size| size <= *most as usize)
        }
        _ => true,
    }
}

/// Floats are counted in these parts, which they hold exactly.
const FLOAT_PARTS: f64 = 1024.0;

fn scale(ty: &Type) -> u32 {
    if let Type::Decimal { scale, .. } = ty { scale.unwrap_or(2).min(8) } else { 0 }
}

/// The place of `value` among the evenly spaced values of `ty`, rounded down.
pub fn ordinal(value: &Value, ty: &Type) -> Option<i128> {
    Some(match value {
        Value::Int(n) => *n,
        Value::Decimal(n) => n.checked_mul(10_i64.pow(scale(ty)).into())?.floor().mantissa(),
        Value::Float(n) => (n * FLOAT_PARTS).floor().clamp(-1e30, 1e30) as i128,
        Value::Date(date) => date.num_days_from_ce().into(),
        Value::Time(time) => time.num_seconds_from_midnight().into(),
        Value::Timestamp(moment) => moment.and_utc().timestamp().into(),
        _ => return None,
    })
}

pub fn of_ordinal(n: i128, ty: &Type) -> Option<Value> {
    let value = match ty {
        Type::Int { .. } => Value::Int(n),
        Type::Decimal { .. } => {
            Value::Decimal(Decimal::try_from_i128_with_scale(n, scale(ty)).ok()?)
        }
        Type::Float { .. } => Value::Float(n as f64 / FLOAT_PARTS),
        Type::Date => Value::Date(NaiveDate::from_num_days_from_ce_opt(n.try_into().ok()?)?),
        Type::Time => {
            Value::Time(NaiveTime::from_num_seconds_from_midnight_opt(n.try_into().ok()?, 0)?)
        }
        Type::Timestamp { .. } => {
            Value::Timestamp(DateTime::from_timestamp(n.try_into().ok()?, 0)?.naive_utc())
        }
        _ => return None,
    };
    fits(&value, ty).then_some(value)
}

/// How many ordinals make a difference that people would notice.
pub fn stride(ty: &Type) -> i128 {
    match ty {
        Type::Float { .. } => FLOAT_PARTS as i128,
        Type::Time => 300,
        Type::Timestamp { .. } => 6 * 3600,
        _ => 10_i128.pow(scale(ty)),
    }
}
