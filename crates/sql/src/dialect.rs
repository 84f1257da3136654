//! The three dialects, and how each spells a name.

use std::fmt;
use std::str::FromStr;

use sqlparser::ast::Ident;
use sqlparser::dialect::{MySqlDialect, PostgreSqlDialect, SQLiteDialect};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    Postgres,
    /// MySQL and MariaDB.
    Mysql,
    Sqlite,
}

impl Dialect {
    pub fn grammar(self) -> &'static dyn sqlparser::dialect::Dialect {
        match self {
            Self::Postgres => &PostgreSqlDialect {},
            Self::Mysql => &MySqlDialect {},
            Self::Sqlite => &SQLiteDialect {},
        }
    }

    /// The name that `ident` stands for. PostgreSQL lowers a name that is not quoted.
    pub fn name(self, ident: &Ident) -> String {
        match (self, ident.quote_style) {
            (Self::Postgres, None) => ident.value.to_ascii_lowercase(),
            _ => ident.value.clone(),
        }
    }

    /// Whether two results of [`Self::name`] mean the same thing.
    pub fn same_name(self, a: &str, b: &str) -> bool {
        a == b || (self != Self::Postgres && a.eq_ignore_ascii_case(b))
    }

    pub fn quote_mark(self) -> char {
        if self == Self::Mysql { '`' } else { '"' }
    }

    pub fn quote(self, name: &str) -> String {
        let mark = self.quote_mark();
        format!("{mark}{}{mark}", name.replace(mark, &format!("{mark}{mark}")))
    }
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "postgres" | "postgresql" => Ok(Self::Postgres),
            "mysql" | "mariadb" => Ok(Self::Mysql),
            "sqlite" | "sqlite3" => Ok(Self::Sqlite),
            _ => Err(format!("unknown dialect `{name}`; use postgres, mysql or sqlite")),
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Postgres => "postgres",
            Self::Mysql => "mysql",
            Self::Sqlite => "sqlite",
        })
    }
}
