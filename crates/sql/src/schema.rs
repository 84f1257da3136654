//! What a schema demands of rows. Names are as [`Dialect::name`] gives them.

use std::fmt;

use sqlparser::ast::{Expr, Ident, ObjectName, Query};

use crate::{Collation, Dialect, Row, Type};

/// An index into [`Schema::tables`].
pub type TableId = usize;
/// An index into [`Table::columns`].
pub type ColumnId = usize;

#[derive(Clone, Debug)]
pub struct Schema {
    pub dialect: Dialect,
    /// Partitions are not listed: their bounds and constraints are on their parent.
    pub tables: Vec<Table>,
    pub views: Vec<View>,
    /// The statements that build this schema in an empty database.
    pub definitions: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name {
    pub schema: Option<String>,
    pub name: String,
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub name: Name,
    pub columns: Vec<Column>,
    /// The primary key, unique constraints and unique indexes.
    pub keys: Vec<Key>,
    pub foreign_keys: Vec<ForeignKey>,
    /// Also the checks of domains, the bounds of partitions, and what triggers plainly refuse.
    pub checks: Vec<Check>,
    /// Those that fire on `INSERT`.
    pub triggers: Vec<Trigger>,
    /// Constraints that were not understood. Reports must name them.
    pub unread: Vec<Unread>,
    /// Rows that the schema itself inserts. A value that is not a constant is `Value::Null`.
    pub existing: Vec<Row>,
    /// Why no row can be inserted, if none can.
    pub closed: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub ty: Type,
    /// The type as the schema spells it.
    pub declared: String,
    pub nullable: bool,
    pub collation: Collation,
    pub default: Option<Expr>,
    pub counter: Option<Counter>,
    /// The engine computes this column, so scripts leave it out.
    pub generated: Option<Generated>,
    /// MySQL's `ON UPDATE CURRENT_TIMESTAMP`.
    pub stamped_on_update: bool,
}

/// What numbers a column by itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Counter {
    /// `serial`, an identity column, `AUTO_INCREMENT`, or SQLite's `INTEGER PRIMARY KEY`.
    Own { always: bool },
    /// `DEFAULT nextval('name')`, with the name as written there.
    Sequence(String),
}

#[derive(Clone, Debug)]
pub struct Generated {
    /// `None` if it was not understood.
    pub expr: Option<Expr>,
}

/// No two rows agree on all the parts, unless a part is NULL or `filter` is not true.
#[derive(Clone, Debug)]
pub struct Key {
    pub name: String,
    pub primary: bool,
    pub parts: Vec<KeyPart>,
    /// The `WHERE` of a partial index.
    pub filter: Option<Expr>,
    /// `NULLS NOT DISTINCT`.
    pub nulls_equal: bool,
    pub deferrable: bool,
    /// As for a [`Check`].
    pub doubtful: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum KeyPart {
    Column(ColumnId),
    /// MySQL's prefix `name(10)` is `substr(name, 1, 10)`; `name COLLATE NOCASE` is `lower(name)`.
    Expr(Box<Expr>),
}

#[derive(Clone, Debug)]
pub struct ForeignKey {
    pub name: String,
    pub columns: Vec<ColumnId>,
    pub parent: TableId,
    pub parent_columns: Vec<ColumnId>,
    /// `MATCH FULL`: the columns are all NULL or none is.
    pub match_full: bool,
    pub deferrable: bool,
    /// As for a [`Check`].
    pub doubtful: bool,
}

/// A row is refused if `expr` is false. Columns are bare identifiers.
#[derive(Clone, Debug)]
pub struct Check {
    pub name: String,
    pub expr: Expr,
    /// New rows are to meet it, but a table may hold some that do not, so no proof rests on it.
    pub doubtful: bool,
}

/// What can be told from the text of a trigger, and of the functions that it calls.
#[derive(Clone, Debug, Default)]
pub struct Trigger {
    pub name: String,
    /// It can raise an error in a way that is not among the table's checks.
    pub may_refuse: bool,
    pub inserts_into: Vec<TableId>,
    /// Columns that it assigns, in the new row or by `UPDATE`.
    pub writes: Vec<(TableId, ColumnId)>,
    /// Columns that it names, of its own table and of the tables that it names.
    pub mentions: Vec<(TableId, ColumnId)>,
}

#[derive(Clone, Debug, Default)]
pub struct Unread {
    pub name: String,
    pub why: String,
    /// The columns that its text names.
    pub columns: Vec<ColumnId>,
    /// It is a constraint between rows, which holds if no two rows agree on all of these.
    pub met_if_distinct: Vec<ColumnId>,
    /// It also holds for rows that agree on those, if their periods from one of these columns to
    /// the other lie apart; or, with one column, if their ranges in it do.
    pub met_if_apart: Vec<ColumnId>,
}

#[derive(Clone, Debug)]
pub struct View {
    pub name: Name,
    /// Empty unless the view renames its columns.
    pub columns: Vec<String>,
    /// The query, or why it could not be read.
    pub query: Result<Box<Query>, String>,
}

impl Name {
    pub fn of(dialect: Dialect, name: &ObjectName) -> Self {
        let mut parts = name.0.iter().rev().filter_map(|p| p.as_ident()).map(|i| dialect.name(i));
        Self { name: parts.next().unwrap_or_default(), schema: parts.next() }
    }

    pub fn quoted(&self, dialect: Dialect) -> String {
        match &self.schema {
            Some(schema) => format!("{}.{}", dialect.quote(schema), dialect.quote(&self.name)),
            None => dialect.quote(&self.name),
        }
    }

    /// Which of `names` this one means. An exact match comes before one by the default schema.
    pub fn find<'a>(
        &self,
        dialect: Dialect,
        names: impl IntoIterator<Item = &'a Name>,
    ) -> Option<usize> {
        let is_default = |schema: &str| dialect != Dialect::Postgres || schema == "public";
        let distance = |other: &Name| match (&self.schema, &other.schema) {
            (None, None) => Some(0),
            (Some(a), Some(b)) => dialect.same_name(a, b).then_some(0),
            (Some(schema), None) => is_default(schema).then_some(1),
            (None, Some(schema)) => Some(if is_default(schema) { 1 } else { 2 }),
        };
        (names.into_iter().enumerate())
            .filter(|(_, other)| dialect.same_name(&self.name, &other.name))
            .filter_map(|(index, other)| Some((distance(other)?, self.name != other.name, index)))
            .min()
            .map(|(.., index)| index)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.schema.as_deref() {
            None | Some("public") => f.write_str(&self.name),
            Some(schema) => write!(f, "{schema}.{}", self.name),
        }
    }
}

impl Schema {
    pub fn table(&self, name: &ObjectName) -> Option<TableId> {
        self.table_named(&Name::of(self.dialect, name))
    }

    pub fn table_named(&self, name: &Name) -> Option<TableId> {
        name.find(self.dialect, self.tables.iter().map(|table| &table.name))
    }

    pub fn view(&self, name: &ObjectName) -> Option<&View> {
        let names = self.views.iter().map(|view| &view.name);
        Name::of(self.dialect, name).find(self.dialect, names).map(|index| &self.views[index])
    }

    pub fn column(&self, table: TableId, name: &Ident) -> Option<ColumnId> {
        self.tables[table].column(self.dialect, &self.dialect.name(name))
    }
}

impl Table {
    pub fn column(&self, dialect: Dialect, name: &str) -> Option<ColumnId> {
        self.columns.iter().position(|column| dialect.same_name(&column.name, name))
    }

    pub fn primary_key(&self) -> Option<Vec<ColumnId>> {
        self.keys.iter().find(|key| key.primary)?.columns()
    }

    /// The columns that an `INSERT` gives values for.
    pub fn stored(&self) -> impl Iterator<Item = ColumnId> + Clone {
        (0..self.columns.len()).filter(|&id| self.columns[id].generated.is_none())
    }
}

impl Column {
    /// A nullable column with nothing else declared.
    pub fn new(name: &str, ty: Type) -> Self {
        Self {
            name: name.to_owned(),
            ty,
            declared: String::new(),
            nullable: true,
            collation: Collation::default(),
            default: None,
            counter: None,
            generated: None,
            stamped_on_update: false,
        }
    }
}

impl Key {
    /// `None` if a part is an expression.
    pub fn columns(&self) -> Option<Vec<ColumnId>> {
        let column = |part: &KeyPart| match part {
            KeyPart::Column(id) => Some(*id),
            KeyPart::Expr(_) => None,
        };
        self.parts.iter().map(column).collect()
    }
}
