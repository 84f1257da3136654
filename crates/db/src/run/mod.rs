//! `db run`: each case's rows go into a database, its inputs to an application, and the reply and
//! the rows afterwards are checked.

mod http;
mod ledger;

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
pub use http::App;
use ledger::Rows;
use query::solve::Case;
use query::spec::{Scenario, Spec, Sql, Then, When};
use sql::engine::{Connection, occupied};
use sql::{Address, Dialect, TableId, Value, script};

/// How much of a reply a failure quotes.
const QUOTED: usize = 200;

pub enum Verdict {
    Passed,
    /// The application did not do what the scenario says.
    Failed(String),
    /// The case could not be run.
    Error(String),
    Skipped(String),
}

#[derive(Clone, Copy)]
pub struct Permissions {
    /// Run although the database holds data.
    pub allow_data: bool,
    /// Also remove the rows that appear during a case, whoever inserts them.
    pub remove_new_rows: bool,
}

pub struct Runner<'a> {
    spec: &'a Spec,
    app: App,
    connection: Connection,
    remove_new_rows: bool,
    /// Whether the database holds rows that the cases were not solved for.
    holds_data: bool,
    /// The tables in which cases have left rows.
    left: BTreeSet<TableId>,
}

impl<'a> Runner<'a> {
    pub fn open(
        spec: &'a Spec,
        database: &Address,
        app: App,
        permissions: Permissions,
    ) -> Result<Self> {
        let dialect = spec.schema.dialect;
        ensure!(database.dialect == dialect, "{} is for {dialect}, not for {database}", spec.file);
        let mut connection = Connection::open(database)?;
        let occupied = occupied(&mut connection, &spec.schema)?;
        ensure!(
            occupied.is_empty() || permissions.allow_data,
            "{database} already holds data, in {}; use an empty database, or --allow-data",
            names(spec, occupied.iter())
        );
        let (remove_new_rows, holds_data) = (permissions.remove_new_rows, !occupied.is_empty());
        Ok(Self { spec, app, connection, remove_new_rows, holds_data, left: BTreeSet::new() })
    }

    /// What the user should know of rows that are still in the database.
    pub fn leftovers(&self) -> Option<String> {
        (!self.left.is_empty()).then(|| {
            format!(
                "rows are left in {}: the application inserted them, or rows that refer to them; \
                 --remove-new-rows removes those after each case",
                names(self.spec, self.left.iter())
            )
        })
    }

    /// An error means that the database may still hold the case's rows.
    pub fn run(&mut self, scenario: &Scenario, case: &Case) -> Result<Verdict> {
        let Some(when) = &scenario.when else {
            return Ok(Verdict::Skipped("the scenario has no `when`".into()));
        };
        let then = if case.holds { &scenario.then } else { &scenario.otherwise };
        let Some(then) = then else {
            let missing = if case.holds { "then" } else { "otherwise" };
            return Ok(Verdict::Skipped(format!("the scenario has no `{missing}`")));
        };
        let schema = &self.spec.schema;
        self.begin()?;
        let before = Rows::read(&mut self.connection, schema)?;
        let (ours, loaded) = self.load(case, &before)?;
        let verdict = loaded.and_then(|()| self.exercise(scenario, case, when, then));
        let verdict = verdict.unwrap_or_else(|error| {
            let hint = self.leftovers().map(|hint| format!("; {hint}")).unwrap_or_default();
            Verdict::Error(format!("{error:#}{hint}"))
        });
        self.clean(ours, &before).context("cannot remove the rows of a case")?;
        Ok(verdict)
    }

    /// Starts a transaction that sees no rows but its own arrive.
    fn begin(&mut self) -> Result<()> {
        let statements: &[_] = match self.connection.dialect() {
            Dialect::Postgres => &["BEGIN ISOLATION LEVEL REPEATABLE READ"],
            Dialect::Mysql => &["SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "BEGIN"],
            Dialect::Sqlite => &["BEGIN IMMEDIATE"],
        };
        statements.iter().try_for_each(|statement| self.connection.execute(statement))
    }

    /// Ends the open transaction. Returns the rows that it added, triggers' included, and whether
    /// those are all of the case's.
    fn load(&mut self, case: &Case, before: &Rows) -> Result<(Rows, Result<()>)> {
        let (schema, connection) = (&self.spec.schema, &mut self.connection);
        let statements =
            [script::statements(schema, &case.data), script::sequences(schema, &case.data)];
        let loaded = statements.concat().iter().try_for_each(|s| connection.execute(s));
        // MyISAM keeps what came before an error, so in MySQL that is deleted like the rest.
        let mut ours = Rows::default();
        if loaded.is_ok() || schema.dialect == Dialect::Mysql {
            ours = Rows::read(connection, schema)?.since(before);
        }
        let loaded = loaded.and_then(|()| connection.execute("COMMIT"));
        if loaded.is_err() {
            connection.execute("ROLLBACK")?;
            if schema.dialect == Dialect::Mysql {
                connection.execute("SET foreign_key_checks = 1")?;
            }
        }
        Ok((ours, loaded.context("the database refuses the case's rows")))
    }

    fn clean(&mut self, ours: Rows, before: &Rows) -> Result<()> {
        let schema = &self.spec.schema;
        self.begin()?;
        let connection = &mut self.connection;
        let doomed =
            if self.remove_new_rows { Rows::read(connection, schema)?.since(before) } else { ours };
        doomed.remove(connection, schema)?;
        self.left.extend(Rows::read(connection, schema)?.since(before).tables());
        self.holds_data |= !self.left.is_empty();
        connection.execute("COMMIT")
    }

    fn value(&mut self, sql: &Sql, case: &Case, around: [&str; 2]) -> Result<Option<String>> {
        let text = self.spec.with_inputs(sql, &case.inputs)?;
        let values = self.connection.column(&format!("SELECT {}{text}{}", around[0], around[1]));
        Ok(values.with_context(|| format!("{}:{}", self.spec.file, sql.line))?.pop())
    }

    fn is_true(&mut self, sql: &Sql, case: &Case) -> Result<bool> {
        Ok(self.value(sql, case, ["CASE WHEN ", " THEN 1 END"])?.is_some())
    }

    fn exercise(
        &mut self,
        scenario: &Scenario,
        case: &Case,
        when: &When,
        then: &Then<Sql>,
    ) -> Result<Verdict> {
        let spec = self.spec;
        ensure!(
            self.is_true(&scenario.given, case)? == case.holds,
            "with the rows that are in the database, `given` is not {}",
            case.holds
        );
        let mut expected = case.expect.clone();
        if self.holds_data {
            for ((_, value), (_, sql)) in expected.iter_mut().zip(&scenario.expect) {
                *value = self.value(sql, case, ["", ""])?.map_or(Value::Null, Value::Text);
            }
        }
        let inputs: Vec<_> =
            spec.inputs.iter().map(|input| &*input.name).zip(&case.inputs).collect();
        let follow = then.status.is_none_or(|status| !(300..400).contains(&status));
        let reply = self.app.send(when, spec.schema.dialect, &inputs, follow)?;

        let values: Vec<_> =
            expected.iter().map(|(name, value)| (&**name, value)).chain(inputs).collect();
        let mut faults = Vec::new();
        if let Some(status) = then.status.filter(|&status| status != reply.status) {
            faults.push(format!("the status is {}, not {status}", reply.status));
        }
        for (texts, wanted, verb) in
            [(&then.contains, true, "lacks"), (&then.lacks, false, "contains")]
        {
            let texts = texts
                .iter()
                .map(|template| http::filled(template, spec.schema.dialect, &values, |text| text));
            let wrong = texts.filter(|text| !text.is_empty() && reply.has(text) != wanted);
            faults.extend(wrong.map(|text| format!("the reply {verb} {text:?}")));
        }
        if let Some(rows) = &then.rows
            && !self.is_true(rows, case)?
        {
            faults.push(format!("the rows afterwards do not meet `{}`", rows.text));
        }
        if faults.is_empty() {
            return Ok(Verdict::Passed);
        }
        let inputs =
            values[expected.len()..].iter().map(|(name, value)| format!("{name} = {value}"));
        let start: String = reply.body.chars().take(QUOTED).collect();
        let inputs = inputs.collect::<Vec<_>>().join(", ");
        Ok(Verdict::Failed(format!("{} (inputs: {inputs}; reply: {start:?})", faults.join("; "))))
    }
}

fn names<'t>(spec: &Spec, tables: impl Iterator<Item = &'t TableId>) -> String {
    tables.map(|&id| spec.schema.tables[id].name.to_string()).collect::<Vec<_>>().join(", ")
}
