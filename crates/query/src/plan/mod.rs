//! SQL with its names resolved, its coercions spelt out and its many forms reduced to a few.
//!
//! A *source* is something that gives rows: a table in a FROM clause, a derived table, the
//! aggregates of a group. Sources are numbered by depth, as variables on a stack are, so equal
//! subqueries at equal depth have equal plans. Source 0 holds the inputs, or the row under a check.

mod simplify;
mod walk;

use std::rc::Rc;

use crate::datum::{Collation, Datum};
use crate::function::Function;
pub use simplify::simplify;

pub const INPUTS: usize = 0;

/// Dates, times and intervals are numbers of seconds. A Boolean is 0 or 1.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// Of a bare `NULL`.
    Null,
    Bool,
    /// With the range outside which arithmetic is an error.
    Integer(i128, i128),
    /// With its digits after the point, where they are fixed.
    Decimal(Option<u32>),
    Float,
    Date,
    Timestamp,
    Time,
    Seconds,
    Months,
    Text(Collation),
    /// PostgreSQL's, which is ordered as declared.
    Enum(Rc<[String]>),
    /// This and the types below are held as text too.
    Bytes,
    /// In MySQL and SQLite only a part of a document has this type. It is unquoted where it is used.
    Json,
    Array(Box<Type>),
}

impl Type {
    pub const INT: Type = Type::Integer(i32::MIN as i128, i32::MAX as i128);
    pub const BIGINT: Type = Type::Integer(i64::MIN as i128, i64::MAX as i128);

    /// `None` for the types whose values are numbers.
    pub fn collation(&self) -> Option<Collation> {
        match self {
            Type::Text(collation) => Some(*collation),
            Type::Enum(_) => Some(Collation::Locale),
            Type::Bytes => Some(Collation::Binary),
            Type::Json | Type::Array(_) => Some(Collation::Opaque),
            _ => None,
        }
    }

    pub fn is_text(&self) -> bool {
        self.collation().is_some()
    }

    pub fn is_whole(&self) -> bool {
        matches!(self, Type::Bool | Type::Integer(..))
    }

    pub fn is_numeric(&self) -> bool {
        self.is_whole() || matches!(self, Type::Decimal(_) | Type::Float)
    }

    pub fn is_moment(&self) -> bool {
        matches!(self, Type::Date | Type::Timestamp)
    }

    /// The type of a column that can hold any of its values.
    pub fn declared(&self) -> sql::Type {
        match self {
            Type::Bool => sql::Type::Bool,
            Type::Integer(..) => sql::Type::BIGINT,
            Type::Decimal(_) => {
                sql::Type::Decimal { precision: None, scale: None, unsigned: false }
            }
            Type::Float => sql::Type::Float { single: false },
            Type::Date => sql::Type::Date,
            Type::Time => sql::Type::Time,
            Type::Timestamp => sql::Type::Timestamp { zoned: false, digits: 6 },
            Type::Seconds | Type::Months => {
                sql::Type::Other { name: "interval".into(), argument: None }
            }
            Type::Enum(labels) => sql::Type::Enum(labels.to_vec()),
            Type::Bytes => sql::Type::Bytes { length: None, padded: false },
            Type::Json => sql::Type::Json,
            Type::Array(element) => sql::Type::Array(Box::new(element.declared())),
            Type::Null | Type::Text(_) => sql::Type::TEXT,
        }
    }

    /// The digits after the point, for the numbers that the engine computes exactly.
    pub fn scale(&self) -> Option<u32> {
        match self {
            Type::Decimal(scale) => *scale,
            _ => (self.is_whole() || *self == Type::Null).then_some(0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Less,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    /// Exact; NULL if the divisor is zero.
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    /// Halves go away from zero.
    Nearest,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Constant(Datum),
    Column {
        source: usize,
        column: usize,
    },
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    IsNull(Box<Expr>),
    IsTrue(Box<Expr>),
    Compare(Comparison, Option<Collation>, Box<[Expr; 2]>),
    Arithmetic(Arithmetic, Box<[Expr; 2]>),
    /// To a whole number.
    Round(Rounding, Box<Expr>),
    /// A condition, then the values where it is true and where it is not.
    If(Box<[Expr; 3]>),
    Call(Function, Vec<Expr>),
    Exists(Box<Query>),
    Scalar(Box<Query>),
    /// `GROUPING(keys)`. It becomes a constant in the query for each grouping set.
    Grouping(Vec<Expr>),
    /// The engine stops with an error if it evaluates this.
    Error,
    /// An integer that is an error outside this range.
    Within(i128, i128, Box<Expr>),
    /// The engine's value may differ from ours, so no proof may rest on it.
    Approximate(Box<Typed>),
    /// A numbered conjunct that a list of clashing constraints can name.
    Part(usize, Box<Expr>),
    /// SQL that is not understood. It is harmless if its value is never needed.
    Unsupported(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Typed {
    pub expr: Expr,
    pub ty: Type,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    /// Sources below this number belong to the queries around.
    pub base: usize,
    pub from: From,
    pub filter: Vec<Expr>,
    pub grouping: Option<Grouping>,
    /// Their values are the columns of [`Query::window_source`].
    pub windows: Vec<Window>,
    /// Conditions on the values of the windows, which DISTINCT ON makes.
    pub picks: Vec<Expr>,
    pub outputs: Vec<Typed>,
    pub distinct: bool,
    /// As the last branch of a derived table, it runs on the latest rows until it gives none.
    pub recursion: Option<Recursion>,
    pub order: Vec<Sort>,
    pub offset: i128,
    pub limit: Option<i128>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recursion {
    All,
    /// A row that the table already has is dropped.
    Distinct,
}

impl Query {
    pub fn aggregate_source(&self) -> usize {
        self.base
    }

    pub fn window_source(&self) -> usize {
        self.base + 1
    }

    pub fn is_cut(&self) -> bool {
        self.offset > 0 || self.limit.is_some()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum From {
    /// One row of no columns.
    #[default]
    Unit,
    Table {
        source: usize,
        table: usize,
    },
    /// The rows of all branches.
    Derived {
        source: usize,
        branches: Vec<Query>,
    },
    /// The rows that the recursion around has added last.
    Latest {
        source: usize,
        types: Vec<Type>,
    },
    Join(Box<Join>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub left: From,
    pub right: From,
    pub on: Vec<Expr>,
    /// The right side reads the left.
    pub lateral: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Full,
}

/// A group's other columns are those of its first row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grouping {
    /// With none, there is one group, even of no rows.
    pub keys: Vec<Typed>,
    /// Their values are the columns of [`Query::aggregate_source`].
    pub aggregates: Vec<Aggregate>,
    pub having: Vec<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    pub fold: Fold,
    pub argument: Typed,
    pub distinct: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Count,
    Sum,
    Min,
    Max,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    /// `None` numbers the rows.
    pub aggregate: Option<Aggregate>,
    pub partition: Vec<Typed>,
    pub order: Vec<Sort>,
    pub frame: Frame,
}

/// Which rows of its partition a window's aggregate sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    Before,
    UpToPeers,
    UpToRow,
    /// From and to so many places after the row; `None` is an end of the partition.
    Rows(Option<i128>, Option<i128>),
    /// The row at this place, counted from 0.
    Place(i128),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sort {
    pub key: Typed,
    pub descending: bool,
    pub nulls_first: bool,
}

impl Expr {
    pub const NULL: Expr = Expr::Constant(Datum::Null);

    pub fn whole(value: i128) -> Expr {
        Expr::Constant(Datum::whole(value))
    }

    pub fn typed(self, ty: Type) -> Typed {
        Typed { expr: self, ty }
    }

    pub fn negated(self) -> Expr {
        Expr::Not(Box::new(self))
    }

    pub fn tested_for_null(self) -> Expr {
        Expr::IsNull(Box::new(self))
    }

    pub fn tested_for_true(self) -> Expr {
        Expr::IsTrue(Box::new(self))
    }

    /// Of numbers, as is [`Expr::equals`].
    pub fn less(self, other: Expr) -> Expr {
        Expr::Compare(Comparison::Less, None, Box::new([self, other]))
    }

    pub fn equals(self, other: Expr) -> Expr {
        Expr::Compare(Comparison::Equal, None, Box::new([self, other]))
    }

    pub fn apply(self, operator: Arithmetic, other: Expr) -> Expr {
        Expr::Arithmetic(operator, Box::new([self, other]))
    }

    pub fn times(self, factor: i128) -> Expr {
        self.apply(Arithmetic::Multiply, Expr::whole(factor))
    }

    pub fn over(self, divisor: i128) -> Expr {
        self.apply(Arithmetic::Divide, Expr::whole(divisor))
    }

    pub fn rounded(self, how: Rounding) -> Expr {
        Expr::Round(how, Box::new(self))
    }

    pub fn choose(self, then: Expr, otherwise: Expr) -> Expr {
        Expr::If(Box::new([self, then, otherwise]))
    }

    /// True, unless this is an error.
    pub fn evaluated(self) -> Expr {
        Expr::Or(vec![self, Expr::whole(1)])
    }

    pub fn conjuncts(self) -> Vec<Expr> {
        match self {
            Expr::And(parts) => parts.into_iter().flat_map(Expr::conjuncts).collect(),
            _ => vec![self],
        }
    }
}

impl Typed {
    pub fn approximate(self) -> Typed {
        let ty = self.ty.clone();
        Expr::Approximate(Box::new(self)).typed(ty)
    }

    pub fn approximate_if(self, inexact: bool) -> Typed {
        if inexact { self.approximate() } else { self }
    }
}
