//! What values a column can hold, and their conversion to and from those of the schema.

use std::rc::Rc;

use sql::{Dialect, Plausible, Value};

use crate::datum::{Collation, DAY, Datum};
use crate::function::{array, json, spell};
use crate::plan::Type;

/// Numbers without a declared limit are solved within this, where a float is still exact.
const LARGE: i128 = 1 << 40;
/// From the year 1000 to the end of 9999, which every engine takes.
const YEARS: (i128, i128) = (-354_285 * DAY, 2_932_897 * DAY - 1);
/// How many values of a special form are known to be valid.
const EXAMPLES: u64 = 64;

pub struct Column {
    pub name: Rc<str>,
    pub ty: Type,
    pub nullable: bool,
    pub generated: bool,
    /// The engine numbers it if it is not given.
    pub counted: bool,
    pub limits: Limits,
    /// SQLite does not hold values to their declared limits.
    pub enforced: bool,
    pub source: sql::Column,
    /// For an input, the table whose values it should look like.
    pub named_after: Option<String>,
}

pub enum Limits {
    /// From `low` to `high` of the `parts` of one; any fraction if that is `None`.
    Numbers {
        low: i128,
        high: i128,
        parts: Option<i128>,
    },
    /// The least and the most characters or bytes.
    Length(u32, Option<u32>),
    Labels(Vec<String>),
    /// An array, each of whose elements fits this.
    Elements(Box<Column>),
    /// Texts of a special form, such as a UUID.
    Special,
}

impl Column {
    pub fn new(source: &sql::Column, dialect: Dialect) -> Self {
        use sql::Type as Declared;
        let sqlite = dialect == Dialect::Sqlite;
        let whole = |low, high| Limits::Numbers { low, high, parts: Some(1) };
        let collation =
            match (source.collation.ignores_case, source.collation.ignores_trailing_spaces) {
                (true, _) if dialect == Dialect::Mysql => Collation::NoCasePadded,
                (true, _) => Collation::NoCase,
                (false, true) => Collation::Padded,
                _ if source.collation.name.is_some() && dialect == Dialect::Mysql => {
                    Collation::Padded
                }
                _ => Collation::usual(dialect),
            };
        let (ty, limits) = match &source.ty {
            Declared::Bool if dialect == Dialect::Postgres => (Type::Bool, whole(0, 1)),
            Declared::Bool => (Type::BIGINT, whole(0, 1)),
            Declared::Int { min, max } => (Type::Integer(*min, *max), whole(*min, *max)),
            Declared::Decimal { precision, scale, unsigned } => {
                let scale = scale.or(precision.map(|_| 0));
                let parts = scale.map(|scale| 10i128.pow(scale.min(12)));
                let digits = precision.zip(scale).filter(|&(all, after)| all <= 26 && after <= 12);
                let high =
                    digits.map_or(LARGE * parts.unwrap_or(1), |(all, _)| 10i128.pow(all) - 1);
                let ty = if sqlite {
                    Type::Float
                } else {
                    Type::Decimal(scale.filter(|&scale| scale <= 12))
                };
                let mut column = Self::of(
                    source,
                    ty,
                    Limits::Numbers { low: if *unsigned { 0 } else { -high }, high, parts },
                );
                column.enforced = !sqlite && digits.is_some();
                return column;
            }
            Declared::Float { .. } => {
                (Type::Float, Limits::Numbers { low: -LARGE, high: LARGE, parts: None })
            }
            Declared::Text { length, .. } => (Type::Text(collation), Limits::Length(0, *length)),
            Declared::Bytes { length, padded } => {
                (Type::Bytes, Limits::Length(length.filter(|_| *padded).unwrap_or(0), *length))
            }
            Declared::Json if dialect == Dialect::Postgres => (Type::Json, Limits::Special),
            Declared::Array(element) => {
                let element = Self::new(&sql::Column::new("", (**element).clone()), dialect);
                (Type::Array(Box::new(element.ty.clone())), Limits::Elements(Box::new(element)))
            }
            Declared::Date => (Type::Date, whole(YEARS.0, YEARS.1)),
            Declared::Time => (Type::Time, whole(0, DAY - 1)),
            Declared::Timestamp { zoned: true, .. } if dialect == Dialect::Mysql => {
                (Type::Timestamp, whole(DAY, i32::MAX as i128 - DAY))
            }
            Declared::Timestamp { .. } => (Type::Timestamp, whole(YEARS.0, YEARS.1)),
            Declared::Enum(labels) if dialect == Dialect::Postgres => {
                (Type::Enum(labels[..].into()), Limits::Labels(labels.clone()))
            }
            Declared::Enum(labels) => (Type::Text(collation), Limits::Labels(labels.clone())),
            Declared::Other { name, .. } if name == "interval" => {
                (Type::Seconds, whole(-LARGE, LARGE))
            }
            _ => (Type::Text(Collation::Opaque), Limits::Special),
        };
        // MySQL's YEAR also holds 0.
        let is_year =
            dialect == Dialect::Mysql && source.declared.to_lowercase().starts_with("year");
        Self { enforced: !sqlite && !is_year, ..Self::of(source, ty, limits) }
    }

    fn of(source: &sql::Column, ty: Type, limits: Limits) -> Self {
        Self {
            name: source.name.as_str().into(),
            ty,
            nullable: source.nullable,
            generated: source.generated.is_some(),
            counted: source.counter.is_some(),
            limits,
            enforced: true,
            source: source.clone(),
            named_after: None,
        }
    }

    pub fn parts(&self) -> Option<i128> {
        if let Limits::Numbers { parts, .. } = self.limits { parts } else { None }
    }

    /// The least and greatest multiples of `size / parts` that fit.
    pub fn range(&self, size: i128, parts: i128) -> (i128, i128) {
        let Limits::Numbers { low, high, parts: own } = self.limits else { return (0, 0) };
        let down = |units: i128| units.saturating_mul(parts).div_euclid(own.unwrap_or(1) * size);
        (-down(-low), down(high))
    }

    pub fn has_few_values(&self) -> bool {
        matches!(self.limits, Limits::Labels(_) | Limits::Numbers { high: ..=1, .. })
    }

    pub fn examples(&self) -> impl Iterator<Item = Datum> {
        let source = Plausible::new("", &sql::Column::new("value", self.source.ty.clone()), 0);
        (0..source.capacity().min(EXAMPLES)).map(move |n| self.datum(&source.nth(n)))
    }

    /// Whether a value that is not NULL can be stored as it is.
    pub fn admits(&self, datum: &Datum) -> bool {
        match (&self.limits, datum) {
            (Limits::Numbers { parts, .. }, &Datum::Number(numerator, denominator)) => {
                let (low, high) = self.range(1, denominator);
                let on_grid = parts.is_none_or(|parts| parts % denominator == 0)
                    && (self.ty != Type::Date || numerator % DAY == 0);
                on_grid && (low..=high).contains(&numerator)
            }
            (&Limits::Length(least, most), Datum::Text(text)) => {
                let fits =
                    (least..=most.unwrap_or(u32::MAX)).contains(&(text.chars().count() as u32));
                let storable = if self.ty == Type::Bytes {
                    datum.as_bytes().is_some()
                } else {
                    !text.contains('\0')
                };
                storable && (fits || !self.enforced)
            }
            (Limits::Elements(column), Datum::Text(text)) => {
                array::read(text).is_some_and(|all| {
                    let fits = |each: &String| {
                        Datum::read(each, &column.ty).is_some_and(|each| column.admits(&each))
                    };
                    **text == array::write(&all) && all.iter().flatten().all(fits)
                }) || self.examples().any(|example| example == *datum)
            }
            (Limits::Labels(labels), Datum::Text(text)) => labels
                .iter()
                .any(|label| self.ty.collation().is_some_and(|by| by.order(label, text).is_eq())),
            (Limits::Special, Datum::Text(text)) => match &self.source.ty {
                sql::Type::Uuid => {
                    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
                        && text.bytes().all(|b| b"0123456789abcdef-".contains(&b))
                }
                sql::Type::Json if self.ty == Type::Json => {
                    Datum::read(text, &self.ty).as_ref() == Some(datum)
                }
                sql::Type::Json => json::read(text).is_some(),
                sql::Type::Set(labels) => {
                    // MySQL stores the members in the order of the type.
                    let mut labels = labels.iter();
                    text.is_empty() || text.split(',').all(|part| labels.any(|label| label == part))
                }
                sql::Type::Bits { length } => {
                    text.len() == *length as usize && text.bytes().all(|b| b"01".contains(&b))
                }
                sql::Type::Other { name, .. }
                    if name == "inet" && text.parse::<std::net::IpAddr>().is_ok() =>
                {
                    true
                }
                _ => self.examples().any(|example| example == *datum),
            },
            _ => false,
        }
    }

    /// An interval that we cannot read counts as an hour.
    pub fn datum(&self, value: &Value) -> Datum {
        match value {
            Value::Opaque(text) if self.ty == Type::Seconds => {
                crate::bind::seconds(text).unwrap_or(Datum::whole(3600))
            }
            Value::Opaque(text) => Datum::read(text, &self.ty).unwrap_or_else(|| Datum::text(text)),
            _ => Datum::of(value).unwrap_or(Datum::Null),
        }
    }

    pub fn value(&self, datum: &Datum) -> Value {
        let unit = if self.ty == Type::Seconds { " seconds" } else { "" };
        let text = spell(datum, &self.ty).map(|text| text + unit);
        // SQLite lets a foreign key be of another type than its parent's key.
        text.map_or(Value::Null, |text| {
            Value::parse(&text, &self.source.ty).unwrap_or(Value::Text(text))
        })
    }
}

/// A built-in type by its name, as a cast spells it.
pub fn type_named(spelt: &str, dialect: Dialect) -> Option<sql::Type> {
    let ty = match spelt.to_lowercase().trim_end_matches(" integer") {
        "signed" => sql::Type::BIGINT,
        "unsigned" => sql::Type::unsigned(64),
        "char" if dialect == Dialect::Mysql => sql::Type::TEXT,
        "binary" if dialect == Dialect::Mysql => Type::Bytes.declared(),
        _ => sql::Column::of_type("", spelt, dialect).ok()?.ty,
    };
    let is_known =
        !matches!(&ty, sql::Type::Other { name, .. } if name != "interval" && name != "inet");
    is_known.then_some(ty)
}

/// Whether any dialect knows this type. SQLite itself takes every word for one.
pub fn is_type(spelt: &str) -> bool {
    [Dialect::Postgres, Dialect::Mysql]
        .into_iter()
        .any(|dialect| type_named(spelt, dialect).is_some())
}
