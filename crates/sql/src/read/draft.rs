//! A schema while it is being read: things still refer to one another by name.

use rustc_hash::FxHashMap;

use sqlparser::ast::{Expr, Ident};
use sqlparser::tokenizer::TokenWithSpan;

use super::cursor::{Cursor, Read};
use crate::walk::Tree;
use crate::{Column, Dialect, Name, Table, View};

pub struct Draft {
    pub dialect: Dialect,
    pub tables: Vec<DraftTable>,
    /// Enums, domains and composite types.
    pub types: Vec<(Name, Domain)>,
    pub views: Vec<View>,
    pub triggers: Vec<DraftTrigger>,
    /// Bodies, by the lower-case name of the function or procedure.
    pub functions: FxHashMap<String, Vec<TokenWithSpan>>,
    /// PostgreSQL's nondeterministic collations.
    pub loose_collations: Vec<String>,
    /// Where `SET search_path` puts new tables.
    pub current_schema: Option<String>,
    pub definitions: Vec<String>,
}

/// A named type: a column whose checks call it `value`.
#[derive(Clone)]
pub struct Domain {
    pub column: Column,
    pub constraints: Vec<Constraint>,
}

#[derive(Default)]
pub struct DraftTable {
    /// All but its constraints and triggers.
    pub table: Table,
    pub constraints: Vec<Constraint>,
    /// MySQL's default for its text columns.
    pub collation: Option<String>,
    pub partition_key: Vec<Expr>,
    pub partition_of: Option<(Name, Bound)>,
    pub inherits: Vec<Name>,
    pub is_virtual: bool,
}

/// Which rows a partition takes. `None` is `MINVALUE` or `MAXVALUE`.
#[derive(Clone)]
pub enum Bound {
    Range {
        from: Vec<Option<Expr>>,
        to: Vec<Option<Expr>>,
    },
    List(Vec<Expr>),
    /// A default partition, or one of a set of hash partitions.
    Rest,
}

#[derive(Clone)]
pub struct Constraint {
    pub name: Option<String>,
    pub line: usize,
    pub deferrable: bool,
    /// A later statement may have dropped it.
    pub doubtful: bool,
    pub rule: Rule,
}

impl Constraint {
    pub fn new(name: Option<String>, line: usize, rule: Rule) -> Self {
        Self { name, line, deferrable: false, doubtful: false, rule }
    }
}

#[derive(Clone)]
pub enum Rule {
    Key {
        primary: bool,
        parts: Vec<Expr>,
        filter: Option<Box<Expr>>,
        nulls_equal: bool,
    },
    Foreign {
        columns: Vec<String>,
        parent: Name,
        parent_columns: Vec<String>,
        match_full: bool,
    },
    Check(Box<Expr>),
    Unread {
        why: String,
        words: Vec<String>,
        met_if_distinct: Vec<String>,
        met_if_apart: Vec<String>,
    },
}

pub struct DraftTrigger {
    pub name: String,
    pub table: Name,
    /// From `WHEN`, or else from the body, to the end.
    pub action: Vec<TokenWithSpan>,
}

impl Draft {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            tables: Vec::new(),
            types: Vec::new(),
            views: Vec::new(),
            triggers: Vec::new(),
            functions: FxHashMap::default(),
            loose_collations: Vec::new(),
            current_schema: None,
            definitions: Vec::new(),
        }
    }

    /// `name`, in the schema that is current if it names none.
    pub fn placed(&self, name: Name) -> Name {
        Name { schema: name.schema.or_else(|| self.current_schema.clone()), ..name }
    }

    pub fn find(&self, name: &Name) -> Option<usize> {
        let find = |name: &Name| name.find(self.dialect, self.tables.iter().map(|t| &t.table.name));
        find(&self.placed(name.clone())).or_else(|| find(name))
    }

    /// Reads the name of a table that must exist.
    pub fn known(&self, at: &mut Cursor) -> Read<usize> {
        let (place, name) = (*at, at.name()?);
        self.find(&name).ok_or_else(|| place.fault(format!("there is no table {name}")))
    }

    pub fn find_view(&self, name: &Name) -> Option<usize> {
        name.find(self.dialect, self.views.iter().map(|view| &view.name))
    }

    pub fn find_type(&self, name: &Name) -> Option<usize> {
        name.find(self.dialect, self.types.iter().map(|(name, _)| name))
    }
}

impl DraftTable {
    /// Reads the name of a column that must exist.
    pub fn known(&self, at: &mut Cursor) -> Read<usize> {
        let (place, name) = (*at, at.ident()?);
        let missing = || place.fault(format!("{} has no column {name}", self.table.name));
        self.table.column(at.dialect, &name).ok_or_else(missing)
    }
}

impl Rule {
    pub fn unread(why: String, text: Cursor) -> Self {
        Self::Unread {
            why,
            words: text.words(),
            met_if_distinct: Vec::new(),
            met_if_apart: Vec::new(),
        }
    }

    /// Gives the column `old` the name `new`, and says whether this rule names it.
    pub fn rename(&mut self, dialect: Dialect, old: &str, new: &str) -> bool {
        let names = match self {
            Self::Key { parts, filter, .. } => {
                let exprs = parts.iter_mut().chain(filter.as_deref_mut());
                return exprs.map(|e| rename(dialect, e, old, new)).filter(|&is| is).count() > 0;
            }
            Self::Check(expr) => return rename(dialect, expr, old, new),
            Self::Foreign { columns, .. } => columns,
            Self::Unread { words, .. } => words,
        };
        rename_among(dialect, names, old, new)
    }
}

pub fn rename_among(dialect: Dialect, names: &mut [String], old: &str, new: &str) -> bool {
    let same = names.iter_mut().filter(|name| dialect.same_name(name, old));
    same.map(|name| new.clone_into(name)).count() > 0
}

fn rename(dialect: Dialect, expr: &mut Expr, old: &str, new: &str) -> bool {
    let mut found = false;
    expr.each_expr_mut(|expr| {
        if matches!(expr, Expr::Identifier(ident) if dialect.same_name(&dialect.name(ident), old)) {
            (*expr, found) = (column_expr(dialect, new), true);
        }
    });
    found
}

pub fn column_expr(dialect: Dialect, name: &str) -> Expr {
    Expr::Identifier(Ident::with_quote(dialect.quote_mark(), name))
}
