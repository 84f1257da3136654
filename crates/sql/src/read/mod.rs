//! Schemas from the files that pg_dump, mysqldump, Rails, sqlite3 and people write.
//!
//! Definitions are read here, token by token, because each engine has many clauses that do not
//! bear on rows and that `sqlparser` rejects. Expressions and queries are left to `sqlparser`.

mod alter;
mod column;
mod constraint;
mod cursor;
mod draft;
mod partition;
mod resolve;
mod rows;
mod split;
mod statement;
mod table;
mod trigger;
mod types;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use cursor::Cursor;
use draft::Draft;

use crate::syntax::Fault;
use crate::{Column, Dialect, Schema};

/// Of a file, in MiB.
const LARGEST: u64 = 64;

/// The text of a UTF-8 file, without a byte order mark.
pub fn text(path: &Path) -> Result<String> {
    let size = path.metadata().map_or(0, |found| found.len());
    ensure!(
        size <= LARGEST << 20,
        "{}: it is larger than the limit of {LARGEST} MiB",
        path.display()
    );
    let text = std::fs::read_to_string(path).with_context(|| path.display().to_string())?;
    Ok(text.trim_start_matches('\u{FEFF}').to_owned())
}

impl Schema {
    pub fn read(path: &Path, dialect: Dialect) -> Result<Self> {
        Self::parse(&text(path)?, dialect, &path.display().to_string())
    }

    /// Errors call the text `file`.
    pub fn parse(text: &str, dialect: Dialect, file: &str) -> Result<Self> {
        let mut draft = Draft::new(dialect);
        let schema = draft.read_text(text).and_then(|()| draft.resolve());
        let schema = schema.map_err(|fault| fault.in_file(file))?;
        ensure!(!schema.tables.is_empty(), "{file}: no table is created");
        Ok(schema)
    }
}

impl Column {
    /// A nullable column of a built-in type, such as `varchar(20)`. An error is the cause.
    pub fn of_type(name: &str, declared: &str, dialect: Dialect) -> Result<Self, String> {
        let read = || {
            let tokens = cursor::tokens(declared, 1, dialect)?;
            let mut at = Cursor::new(dialect, &tokens);
            let column = Draft::new(dialect).typed(name, &mut at)?.column;
            if at.is_done() { Ok(column) } else { Err(at.expected("the end of the type")) }
        };
        read().map_err(|fault: Fault| fault.cause)
    }
}
