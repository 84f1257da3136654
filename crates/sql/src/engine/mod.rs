//! A real engine in which rows are tried and then taken back.

mod address;
mod connection;
mod live;

pub use address::Address;
use anyhow::{Context, Result, bail, ensure};
pub use connection::{Connection, TextRow};

use crate::{DataSet, Dialect, Schema, TableId, script};

/// A database that holds the schema. Nothing done through it is ever committed.
pub struct Engine {
    connection: Connection,
    product: String,
    occupied: Vec<TableId>,
    /// MySQL tables that a rollback leaves as they are, such as MyISAM's.
    untransactional: Vec<TableId>,
    /// Those of them that a temporary table of the same name now hides.
    hidden: Vec<TableId>,
    /// Those of the hidden that hold rows since the last rollback.
    used: Vec<TableId>,
    /// MySQL cannot roll a schema back, so the tables and views that we built are dropped.
    built: Vec<String>,
}

impl Engine {
    /// The database at `address`, or else embedded SQLite. `None` if there is no address and the
    /// schema is not SQLite's: an engine confirms only its own dialect.
    ///
    /// The database holds either the schema's tables or no table. A SQLite file is never opened.
    pub fn open(schema: &Schema, address: Option<&Address>) -> Result<Option<Self>> {
        if let Some(address) = address.filter(|address| address.dialect != schema.dialect) {
            bail!("the schema is for {}, so {address} cannot check it", schema.dialect);
        }
        let mut connection = match (schema.dialect, address) {
            (Dialect::Sqlite, _) => Connection::embedded()?,
            (_, Some(address)) => Connection::open(address)?,
            (_, None) => return Ok(None),
        };
        let mut engine = Self {
            product: connection.product()?,
            connection,
            occupied: Vec::new(),
            untransactional: Vec::new(),
            hidden: Vec::new(),
            used: Vec::new(),
            built: Vec::new(),
        };
        engine.prepare(schema)?;
        Ok(Some(engine))
    }

    /// Such as `MariaDB 10.11.6`.
    pub fn product(&self) -> &str {
        &self.product
    }

    /// Tables that held more rows than the schema puts there. Queries see those rows too.
    pub fn occupied(&self) -> &[TableId] {
        &self.occupied
    }

    /// Loads `data`, runs each query and rolls back. An error is the engine's refusal of the rows.
    pub fn evaluate(
        &mut self,
        schema: &Schema,
        data: &DataSet,
        queries: &[impl AsRef<str>],
    ) -> Result<Vec<Result<Vec<TextRow>>>> {
        let tables: Vec<_> = data.tables.keys().copied().collect();
        let statements = script::statements(schema, data);
        let loaded = self.apply(schema, &tables, &statements).and_then(|()| self.check_deferred());
        let answers =
            loaded.map(|()| queries.iter().map(|query| self.ask(query.as_ref())).collect());
        self.roll_back(schema)?;
        answers
    }

    /// Runs a query on the rows loaded so far.
    fn ask(&mut self, query: &str) -> Result<Vec<TextRow>> {
        match self.connection.dialect() {
            Dialect::Postgres => self.atomically(|connection| connection.query_briefly(query)),
            _ => self.connection.query_briefly(query),
        }
    }

    /// Runs `statements`, which insert into `tables`: all of them or, on an error, none.
    pub fn apply(
        &mut self,
        schema: &Schema,
        tables: &[TableId],
        statements: &[String],
    ) -> Result<()> {
        // What triggers write must be taken back too.
        let mut reached = tables.to_vec();
        let mut next = 0;
        while let Some(&table) = reached.get(next) {
            self.hide(schema, table)?;
            for trigger in &schema.tables[table].triggers {
                for target in trigger.inserts_into.iter().chain(trigger.writes.iter().map(|w| &w.0))
                {
                    if !reached.contains(target) {
                        reached.push(*target);
                    }
                }
            }
            next += 1;
        }
        self.atomically(|connection| statements.iter().try_for_each(|s| connection.execute(s)))
    }

    /// Makes the checks that a commit would.
    pub fn check_deferred(&mut self) -> Result<()> {
        ensure!(!self.connection.has_broken_references()?, "FOREIGN KEY constraint failed");
        match self.connection.dialect() {
            Dialect::Postgres => {
                self.atomically(|connection| connection.execute("SET CONSTRAINTS ALL IMMEDIATE"))
            }
            _ => Ok(()),
        }
    }

    /// Takes back all that was loaded.
    fn roll_back(&mut self, schema: &Schema) -> Result<()> {
        if schema.dialect != Dialect::Mysql {
            return self.connection.execute("ROLLBACK TO SAVEPOINT unloaded");
        }
        self.connection.execute("ROLLBACK")?;
        for table in std::mem::take(&mut self.used) {
            self.reset_copy(schema, table)?;
        }
        self.connection.execute("SET foreign_key_checks = 1")
    }

    fn atomically<T>(&mut self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.connection.execute("SAVEPOINT step")?;
        let result = work(&mut self.connection);
        let undone = match result {
            Ok(_) => Ok(()),
            Err(_) => self.connection.execute("ROLLBACK TO SAVEPOINT step"),
        };
        let released = undone.and_then(|()| self.connection.execute("RELEASE SAVEPOINT step"));
        result.and_then(|value| released.map(|()| value))
    }

    fn prepare(&mut self, schema: &Schema) -> Result<()> {
        let dialect = schema.dialect;
        if dialect != Dialect::Mysql {
            self.connection.execute("BEGIN")?;
        }
        let empty = self.connection.column(list_of_tables(dialect))?.is_empty();
        if empty {
            self.build(schema)?;
        }
        if dialect == Dialect::Mysql {
            self.connection.execute("SET autocommit = 0, foreign_key_checks = 1")?;
            let names = self.connection.column(UNTRANSACTIONAL)?.into_iter();
            let find = |name: String| {
                schema.tables.iter().position(|table| dialect.same_name(&table.name.name, &name))
            };
            self.untransactional = names.filter_map(find).collect();
        } else {
            self.connection.execute("SAVEPOINT unloaded")?;
        }
        if !empty {
            self.occupied = occupied(&mut self.connection, schema)?;
        }
        Ok(())
    }

    fn build(&mut self, schema: &Schema) -> Result<()> {
        let mysql = schema.dialect == Dialect::Mysql;
        if mysql {
            let elsewhere = schema.tables.iter().any(|table| table.name.schema.is_some());
            ensure!(!elsewhere, "the schema names its own database; load it there first");
            let names =
                schema.tables.iter().map(|t| &t.name).chain(schema.views.iter().map(|v| &v.name));
            self.built = names.map(|name| name.name.clone()).collect();
            self.connection.execute("SET foreign_key_checks = 0")?;
        } else if schema.dialect == Dialect::Postgres {
            self.connection.execute("SET check_function_bodies = false")?;
        } else {
            self.connection.execute("PRAGMA defer_foreign_keys = ON")?;
        }
        let mut first_refusal = None;
        for definition in &schema.definitions {
            let done = match schema.dialect {
                Dialect::Postgres => self.atomically(|connection| connection.execute(definition)),
                _ => self.connection.execute(definition),
            };
            // A view or an extension that this engine lacks matters only once it is used.
            let head = definition.lines().next().unwrap_or_default();
            let words = head.to_uppercase();
            let shapes_rows = ["TABLE ", "UNIQUE ", "TRIGGER "].iter().any(|w| words.contains(w));
            if let (Err(error), true, None) = (done, shapes_rows, &first_refusal) {
                first_refusal = Some(error.context(format!("{} refuses `{head}`", self.product)));
            }
        }
        if schema.dialect == Dialect::Sqlite {
            self.connection.execute("PRAGMA defer_foreign_keys = OFF")?;
        }
        first_refusal.map_or(Ok(()), Err)
    }

    /// Puts a temporary copy in front of a table that a rollback would leave changed.
    fn hide(&mut self, schema: &Schema, table: TableId) -> Result<()> {
        if !self.untransactional.contains(&table) || self.used.contains(&table) {
            return Ok(());
        }
        if !self.hidden.contains(&table) {
            self.reset_copy(schema, table)?;
            self.hidden.push(table);
        }
        self.used.push(table);
        Ok(())
    }

    /// Each statement here fails or does nothing unless the table that it meets is temporary.
    fn reset_copy(&mut self, schema: &Schema, table: TableId) -> Result<()> {
        let name = schema.tables[table].name.quoted(Dialect::Mysql);
        self.connection.execute(&format!("DROP TEMPORARY TABLE IF EXISTS {name}"))?;
        let shown = self.connection.query(&format!("SHOW CREATE TABLE {name}"))?.concat();
        let rest = shown.get(1).and_then(|text| text.as_deref()?.strip_prefix("CREATE TABLE"));
        let rest = rest.with_context(|| format!("{name} is not a table"))?;
        self.connection.execute(&format!("CREATE TEMPORARY TABLE{rest}"))?;
        let existing = &schema.tables[table].existing;
        if existing.is_empty() {
            return Ok(());
        }
        let rows = existing.iter().map(Vec::as_slice);
        self.connection.execute(&script::insert(Dialect::Mysql, &schema.tables[table], rows))
    }

    /// Drops what `build` made. The database held no table before.
    fn demolish(&mut self) -> Result<()> {
        self.connection.execute("ROLLBACK")?;
        self.connection.execute("SET foreign_key_checks = 0")?;
        let quote = |name: &str| Dialect::Mysql.quote(name);
        for row in self.connection.query("SHOW FULL TABLES")? {
            let [Some(name), Some(kind)] = &row[..] else { continue };
            if !self.built.iter().any(|built| built.eq_ignore_ascii_case(name)) {
                continue;
            }
            let kind = if kind == "VIEW" { "VIEW" } else { "TABLE" };
            self.connection.execute(&format!("DROP TEMPORARY TABLE IF EXISTS {}", quote(name)))?;
            self.connection.execute(&format!("DROP {kind} {}", quote(name)))?;
        }
        Ok(())
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // Closing the connection rolls back. An empty schema left behind serves the next run.
        if !self.built.is_empty() {
            let _ = self.demolish();
        }
    }
}

/// The tables that hold more rows than the schema itself puts there.
pub fn occupied(connection: &mut Connection, schema: &Schema) -> Result<Vec<TableId>> {
    let mut found = Vec::new();
    for (id, table) in schema.tables.iter().enumerate() {
        let name = table.name.quoted(schema.dialect);
        let query = format!("SELECT 1 FROM {name} LIMIT 1 OFFSET {}", table.existing.len());
        let lacking = || format!("the database lacks the schema's table {}", table.name);
        if !connection.query(&query).with_context(lacking)?.is_empty() {
            found.push(id);
        }
    }
    Ok(found)
}

fn list_of_tables(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Postgres => {
            "SELECT tablename FROM pg_tables
             WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"
        }
        Dialect::Mysql => "SHOW TABLES",
        Dialect::Sqlite => "SELECT name FROM sqlite_master",
    }
}

const UNTRANSACTIONAL: &str = "SELECT t.table_name FROM information_schema.tables t
    JOIN information_schema.engines e ON e.engine = t.engine
    WHERE t.table_schema = database() AND e.transactions <> 'YES'";
