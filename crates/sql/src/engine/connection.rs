//! One interface to the three drivers.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use mysql::prelude::Queryable;
use postgres::SimpleQueryMessage;
use rusqlite::OpenFlags;
use rusqlite::types::ValueRef;

use super::Address;
use crate::{Dialect, Value, script};

const PATIENCE: Duration = Duration::from_secs(10);
const QUERY_TIME: Duration = Duration::from_secs(30);

/// A row as the engine prints it; `None` is NULL. PostgreSQL prints `t` and `f` for truth values.
pub type TextRow = Vec<Option<String>>;

pub struct Connection(Driver);

enum Driver {
    Postgres(Box<postgres::Client>),
    Mysql(mysql::Conn),
    Sqlite(rusqlite::Connection),
}

impl Connection {
    pub fn open(address: &Address) -> Result<Self> {
        let driver = || -> Result<Driver> {
            // A driver's complaint about a URL may quote it.
            let malformed = || anyhow!("the URL is malformed, or has an unknown parameter");
            Ok(match address.dialect {
                Dialect::Postgres => {
                    let mut config: postgres::Config =
                        address.url().parse().map_err(|_| malformed())?;
                    if let (None, Ok(password)) =
                        (config.get_password(), std::env::var("PGPASSWORD"))
                    {
                        config.password(password);
                    }
                    let client = config.connect_timeout(PATIENCE).connect(postgres::NoTls);
                    Driver::Postgres(Box::new(client.map_err(from_postgres)?))
                }
                Dialect::Mysql => {
                    let options = mysql::Opts::from_url(&address.url()).map_err(|_| malformed())?;
                    let password = options.get_pass().map(str::to_owned);
                    let options = mysql::OptsBuilder::from_opts(options)
                        .pass(password.or_else(|| std::env::var("MYSQL_PWD").ok()))
                        .prefer_socket(false)
                        .tcp_connect_timeout(Some(PATIENCE));
                    Driver::Mysql(mysql::Conn::new(options).map_err(from_mysql)?)
                }
                Dialect::Sqlite => {
                    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE;
                    let file = rusqlite::Connection::open_with_flags(address.path(), flags);
                    Driver::Sqlite(file.map_err(from_sqlite)?)
                }
            })
        };
        driver().and_then(Self::set_up).with_context(|| format!("cannot open {address}"))
    }

    /// A private SQLite database, which moves to a temporary file if it grows large.
    pub fn embedded() -> Result<Self> {
        Self::set_up(Driver::Sqlite(rusqlite::Connection::open("")?))
    }

    fn set_up(driver: Driver) -> Result<Self> {
        let mut connection = Self(driver);
        let settings = script::settings(connection.dialect());
        settings.iter().try_for_each(|setting| connection.execute(setting))?;
        Ok(connection)
    }

    pub fn dialect(&self) -> Dialect {
        match self.0 {
            Driver::Postgres(_) => Dialect::Postgres,
            Driver::Mysql(_) => Dialect::Mysql,
            Driver::Sqlite(_) => Dialect::Sqlite,
        }
    }

    /// The engine's name and version.
    pub fn product(&mut self) -> Result<String> {
        let (name, query) = match self.dialect() {
            Dialect::Postgres => ("PostgreSQL", "SHOW server_version"),
            Dialect::Mysql => ("MySQL", "SELECT version()"),
            Dialect::Sqlite => ("SQLite", "SELECT sqlite_version()"),
        };
        let version = self.column(query)?.concat();
        let name = if version.contains("MariaDB") { "MariaDB" } else { name };
        Ok(format!("{name} {}", version.split([' ', '-']).next().unwrap_or_default()))
    }

    /// Runs one statement.
    pub fn execute(&mut self, statement: &str) -> Result<()> {
        self.query(statement).map(drop)
    }

    /// The values in the first column of a query's rows, less the NULLs.
    pub fn column(&mut self, query: &str) -> Result<Vec<String>> {
        Ok(self.query(query)?.into_iter().filter_map(|row| row.into_iter().next()?).collect())
    }

    /// Runs one statement. An error is the engine's own message.
    pub fn query(&mut self, statement: &str) -> Result<Vec<TextRow>> {
        match &mut self.0 {
            Driver::Postgres(client) => {
                let row = |message| match message {
                    SimpleQueryMessage::Row(row) => {
                        Some((0..row.len()).map(|at| row.get(at).map(str::to_owned)).collect())
                    }
                    _ => None,
                };
                let messages = client.simple_query(statement).map_err(from_postgres)?;
                Ok(messages.into_iter().filter_map(row).collect())
            }
            Driver::Mysql(connection) => {
                let cell = |value| match value {
                    mysql::Value::Bytes(bytes) => Some(String::from_utf8_lossy(&bytes).into()),
                    _ => None,
                };
                let row = |row: mysql::Row| row.unwrap().into_iter().map(cell).collect();
                connection.query_map(statement, row).map_err(from_mysql)
            }
            Driver::Sqlite(connection) => query_sqlite(connection, statement).map_err(from_sqlite),
        }
    }

    /// Runs a query that may never end, such as a recursive one, within a transaction.
    pub(super) fn query_briefly(&mut self, query: &str) -> Result<Vec<TextRow>> {
        match &self.0 {
            Driver::Postgres(_) => self.query(&format!(
                "SET LOCAL statement_timeout = {}; {query}",
                QUERY_TIME.as_millis()
            )),
            // MySQL bounds recursion by itself.
            Driver::Mysql(_) => self.query(query),
            Driver::Sqlite(connection) => {
                let end = Instant::now() + QUERY_TIME;
                connection.progress_handler(100_000, Some(move || Instant::now() > end))?;
                let rows = query_sqlite(connection, query).map_err(from_sqlite);
                connection.progress_handler(0, None::<fn() -> bool>)?;
                rows
            }
        }
    }

    /// Whether SQLite holds a violation of a deferred foreign key, which would stop a commit.
    pub(super) fn has_broken_references(&mut self) -> Result<bool> {
        let deferring = self.dialect() == Dialect::Sqlite;
        Ok(deferring && self.query("PRAGMA foreign_key_check").is_ok_and(|rows| !rows.is_empty()))
    }
}

fn query_sqlite(
    connection: &rusqlite::Connection,
    statement: &str,
) -> rusqlite::Result<Vec<TextRow>> {
    let mut prepared = connection.prepare(statement)?;
    let width = prepared.column_count();
    let cell = |value: ValueRef| match value {
        ValueRef::Null => None,
        ValueRef::Integer(number) => Some(number.to_string()),
        ValueRef::Real(number) => Some(Value::Float(number).to_string()),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            Some(String::from_utf8_lossy(bytes).into())
        }
    };
    prepared
        .query_map([], |row| (0..width).map(|at| row.get_ref(at).map(cell)).collect())?
        .collect()
}

fn from_postgres(error: postgres::Error) -> anyhow::Error {
    match error.as_db_error() {
        Some(refusal) => anyhow!("{}", refusal.message()),
        None => error.into(),
    }
}

fn from_mysql(error: mysql::Error) -> anyhow::Error {
    match error {
        mysql::Error::MySqlError(refusal) => anyhow!("{}", refusal.message),
        mysql::Error::IoError(error) => error.into(),
        mysql::Error::DriverError(error) => error.into(),
        error => error.into(),
    }
}

fn from_sqlite(error: rusqlite::Error) -> anyhow::Error {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => anyhow!(msg),
        error => anyhow!("{error}"),
    }
}
