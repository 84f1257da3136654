//! Column types, reduced to what decides which values fit.

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// MySQL's `BOOLEAN` is `tinyint(1)`, so it is an `Int`.
    Bool,
    /// Both bounds are included.
    Int {
        min: i128,
        max: i128,
    },
    /// `precision` and `scale` are `None` where any number of digits fits.
    Decimal {
        precision: Option<u32>,
        scale: Option<u32>,
        unsigned: bool,
    },
    Float {
        single: bool,
    },
    /// `length` counts characters. `padded` is `CHAR(n)`.
    Text {
        length: Option<u32>,
        padded: bool,
    },
    Bytes {
        length: Option<u32>,
        padded: bool,
    },
    Date,
    Time,
    /// `zoned` values are in UTC: `timestamptz`, and MySQL's `TIMESTAMP` (1970 to 2038 only).
    /// `digits` is how many digits of a second are kept.
    Timestamp {
        zoned: bool,
        digits: u32,
    },
    /// Values are `Value::Text`. The labels are in the type's order.
    Enum(Vec<String>),
    /// MySQL's `SET`. Values are `Value::Text`: labels joined by commas.
    Set(Vec<String>),
    /// This and the types below hold `Value::Opaque`.
    Uuid,
    Json,
    Bits {
        length: u32,
    },
    Array(Box<Type>),
    /// A PostgreSQL composite type, by its fields.
    Record(Vec<Type>),
    /// By its lower-case name and first argument: `inet`, `interval`, `tsvector`, `vector(3)`.
    Other {
        name: String,
        argument: Option<String>,
    },
}

impl Type {
    pub const TEXT: Self = Self::Text { length: None, padded: false };
    pub const BIGINT: Self = Self::signed(64);

    pub const fn signed(bits: u32) -> Self {
        Self::Int { min: -(1 << (bits - 1)), max: (1 << (bits - 1)) - 1 }
    }

    pub const fn unsigned(bits: u32) -> Self {
        Self::Int { min: 0, max: (1 << bits) - 1 }
    }
}

/// How text compares.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Collation {
    /// As declared on the column or its table; `None` is the database's default.
    pub name: Option<String>,
    /// MySQL's `_ci` collations and its default, SQLite's `NOCASE`, PostgreSQL's `citext`.
    pub ignores_case: bool,
    /// MySQL's `PAD SPACE`, SQLite's `RTRIM`, PostgreSQL's `CHAR(n)`.
    pub ignores_trailing_spaces: bool,
}
