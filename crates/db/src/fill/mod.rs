//! `db fill`: valid rows for every table, written as they are made.

mod batch;
mod checks;
mod hints;
mod layout;
mod maker;
mod parents;

mod plan;
mod source;

use std::cell::RefCell;
use std::io::Write;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result};
use checks::Dissected;
use layout::Layout;
use maker::{Draft, Maker};
use parents::Parents;
use plan::Plan;
use query::Catalog;
use sql::{Address, ColumnId, Dialect, Engine, Schema, TableId, script};

/// The most rows in one `INSERT`.
const BATCH: u64 = 500;
/// Past this many rows in all, embedded SQLite is used only if it knows something that we do not.
const CHECKED_ROWS: u64 = 100_000;
/// How many rows in a row an engine may refuse before the table is given up.
const REFUSALS: u32 = 300;
/// How often a cycle's rows are made again before its keys must have settled.
const PASSES: usize = 5;

/// The solver is asked for one row at a time, so it need not heed an interrupt.
static NEVER_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Request<'a> {
    pub schema: &'a Schema,
    pub rows: u64,
    pub seed: u64,
    pub database: Option<&'a Address>,
}

#[derive(Default)]
pub struct Filled {
    pub rows: u64,
    /// The tables that got fewer rows than were asked for.
    pub short: Vec<Shortfall>,
    /// The constraints and triggers that were not understood, each with its table and why.
    pub unread: Vec<String>,
    /// The engine that accepted every row, if one was asked.
    pub checked_by: Option<String>,
}

pub struct Shortfall {
    pub table: String,
    pub rows: u64,
    pub cause: String,
}

/// What does not change during a run.
struct Job<'a> {
    schema: &'a Schema,
    rows: u64,
    seed: u64,
    plan: Plan,
    dissected: &'a Dissected,
    catalog: &'a Catalog<'a>,
    /// `None` if no solver is installed. Its process starts only when it is first asked.
    solver: RefCell<Option<smt::Solver<'static>>>,
}

impl Job<'_> {
    fn understands(&self, table: TableId, constraint: &str) -> bool {
        let mark = format!(": {constraint}: ");
        !self.catalog.unread(table).iter().any(|unread| unread.contains(&mark))
    }

    /// The columns that are best left NULL or at their default: those of checks that are not
    /// understood, and of references that would close a cycle.
    fn doubtful_columns(&self, id: TableId) -> Vec<ColumnId> {
        let table = &self.schema.tables[id];
        let conditions = self.dissected.tables[id].conditions.iter();
        let unknown =
            conditions.filter(|condition| !self.catalog.unread(condition.probe).is_empty());
        let unread = table.unread.iter().filter(|unread| unread.met_if_distinct.is_empty());
        let cut =
            (0..table.foreign_keys.len()).filter(|&index| self.plan.cut.contains(&(id, index)));
        let loose = cut.flat_map(|index| {
            let (own, shared) =
                (&table.foreign_keys[index].columns, plan::shared_columns(table, index));
            let alone = own.iter().any(|c| table.columns[*c].nullable && !shared.contains(c));
            own.iter()
                .filter(move |c| table.columns[**c].nullable && !(alone && shared.contains(c)))
        });
        let checked = unknown.flat_map(|c| &c.columns).chain(unread.flat_map(|u| &u.columns));
        checked.chain(loose).copied().collect()
    }

    fn unread(&self) -> Vec<String> {
        let mut all = Vec::new();
        for (id, table) in self.schema.tables.iter().enumerate() {
            all.extend_from_slice(self.catalog.unread(id));
            let guards = table.triggers.iter().filter(|trigger| trigger.may_refuse);
            all.extend(
                guards.map(|t| format!("{}: the trigger {} may refuse rows", table.name, t.name)),
            );
        }
        all.dedup();
        all
    }
}

/// Writes a script that loads `request.rows` rows into each table that can hold them.
pub fn fill(request: &Request, out: &mut dyn Write) -> Result<Filled> {
    let &Request { schema, rows, seed, database } = request;
    let dissected = Dissected::new(schema);
    let catalog = Catalog::new(&dissected.schema);
    let job = Job {
        schema,
        rows,
        seed,
        plan: Plan::new(schema),
        dissected: &dissected,
        catalog: &catalog,
        solver: RefCell::new(smt::Solver::new(&NEVER_INTERRUPTED).ok()),
    };
    let unread = job.unread();
    let large = rows.saturating_mul(schema.tables.len() as u64) > CHECKED_ROWS;
    let skipped =
        schema.dialect == Dialect::Sqlite && database.is_none() && large && unread.is_empty();
    let engine = if skipped { None } else { Engine::open(schema, database)? };
    let checked_by = engine.as_ref().map(|engine| engine.product().to_owned());
    let mut run = Run {
        job: &job,
        engine,
        out,
        parents: job.plan.referenced.iter().map(|columns| Parents::new(columns)).collect(),
        filled: Filled { unread, checked_by, ..Filled::default() },
    };
    run.out.write_all(script::opening(schema.dialect).as_bytes())?;
    for group in &job.plan.groups {
        match group[..] {
            [table] => run.table(table)?,
            _ => run.cycle(group)?,
        }
    }
    if let Some(engine) = &mut run.engine {
        engine.check_deferred().context("the engine would refuse to commit the rows")?;
    }
    run.out.write_all(script::CLOSING.as_bytes())?;
    Ok(run.filled)
}

struct Run<'a> {
    job: &'a Job<'a>,
    engine: Option<Engine>,
    out: &'a mut dyn Write,
    parents: Vec<Parents>,
    filled: Filled,
}

/// How many rows a table got, and why not more.
type Outcome = (u64, Option<String>);

impl Run<'_> {
    fn table(&mut self, id: TableId) -> Result<()> {
        let job = self.job;
        let (mut refusals, mut last) = (0, None);
        let outcome = self.make(id, &[], &mut |run, maker, drafts| {
            let statement = [batch::insert(job, id, drafts)];
            if run.attempt(&[id], &statement).is_ok() {
                refusals = 0;
                return run.write(&statement).map(|()| None);
            }
            drafts.retain(|draft| {
                let one = [batch::insert(job, id, std::slice::from_ref(draft))];
                let refusal = run.attempt(&[id], &one).err();
                refusals = if refusal.is_some() { refusals + 1 } else { 0 };
                refusal.iter().for_each(|_| maker.release(&draft.row));
                refusal.map(|error| last = Some(error)).is_none()
            });
            maker.varied |= refusals > REFUSALS / 10;
            if !drafts.is_empty() {
                run.write(&[batch::insert(job, id, drafts)])?;
            }
            Ok(last.as_ref().filter(|_| refusals > REFUSALS).map(|error| run.refusal(id, error)))
        })?;
        // Keys also run out when the engine refuses the rows that have them.
        let refused = last.filter(|_| refusals > 0).map(|error| self.refusal(id, &error));
        self.conclude(id, (outcome.0, outcome.1.map(|cause| refused.unwrap_or(cause))))
    }

    /// Each table's rows need the keys of the next. So they are made again, each time from the keys
    /// of the time before, until those no longer change.
    fn cycle(&mut self, group: &[TableId]) -> Result<()> {
        let job = self.job;
        let mut failure = "the references between these tables could not be closed".to_owned();
        for pass in 0..PASSES {
            let (mut inserts, mut outcomes, mut settled) = (Vec::new(), Vec::new(), pass > 0);
            for (place, &id) in group.iter().enumerate() {
                let fresh = Parents::new(&job.plan.referenced[id]);
                let before = std::mem::replace(&mut self.parents[id], fresh);
                let unknown = if pass == 0 { &group[place + 1..] } else { &[] };
                outcomes.push(self.make(id, unknown, &mut |_, _, drafts| {
                    inserts.extend((pass > 0).then(|| batch::insert(job, id, drafts)));
                    Ok(None)
                })?);
                settled &= before == self.parents[id];
            }
            if !settled {
                continue;
            }
            let statements = script::together(job.schema.dialect, inserts);
            if let Err(error) = self.attempt(group, &statements) {
                failure = self.refusal(group[0], &error);
                break;
            }
            self.write(&statements)?;
            return group
                .iter()
                .zip(outcomes)
                .try_for_each(|(&id, outcome)| self.conclude(id, outcome));
        }
        group.iter().try_for_each(|&id| {
            self.parents[id] = Parents::new(&job.plan.referenced[id]);
            self.conclude(id, (0, Some(failure.clone())))
        })
    }

    /// Hands the table's rows to `deliver` in batches. It removes those that it rejects, and may
    /// give a reason to stop.
    fn make(
        &mut self,
        id: TableId,
        unknown: &[TableId],
        deliver: &mut Deliver<Self>,
    ) -> Result<Outcome> {
        let job = self.job;
        let mut maker = match Layout::new(job, id, &self.parents, unknown) {
            Ok(layout) => Maker::new(job, id, layout),
            Err(why) => return Ok((0, Some(why))),
        };
        let refers_to_itself =
            job.schema.tables[id].foreign_keys.iter().any(|key| key.parent == id);
        let (mut made, mut stop) = (0, None);
        while made < job.rows && stop.is_none() {
            // A row can refer only to those of earlier batches.
            let most = if refers_to_itself { made.clamp(1, BATCH) } else { BATCH };
            let mut drafts = Vec::new();
            for _ in 0..most.min(job.rows - made) {
                match maker.next(&self.parents) {
                    Ok(draft) => drafts.push(draft),
                    Err(why) => {
                        stop = Some(why);
                        break;
                    }
                }
            }
            if !drafts.is_empty() {
                stop = deliver(self, &mut maker, &mut drafts)?.or(stop);
            }
            drafts.iter().for_each(|draft| self.parents[id].push(&draft.row));
            made += drafts.len() as u64;
        }
        Ok((made, stop.filter(|_| made < job.rows)))
    }

    fn attempt(&mut self, tables: &[TableId], statements: &[String]) -> Result<()> {
        self.engine
            .as_mut()
            .map_or(Ok(()), |engine| engine.apply(self.job.schema, tables, statements))
    }

    fn refusal(&self, id: TableId, error: &anyhow::Error) -> String {
        let triggers = self.job.schema.tables[id].triggers.iter().filter(|t| t.may_refuse);
        let names: Vec<_> = triggers.map(|trigger| &*trigger.name).collect();
        match &names[..] {
            [] => format!("the engine refuses its rows: {error:#}"),
            names => format!(
                "the engine refuses its rows: {error:#} (see the trigger {})",
                names.join(", ")
            ),
        }
    }

    fn write(&mut self, statements: &[String]) -> Result<()> {
        Ok(statements.iter().try_for_each(|statement| writeln!(self.out, "{statement};"))?)
    }

    fn conclude(&mut self, id: TableId, (rows, cause): Outcome) -> Result<()> {
        let table = &self.job.schema.tables[id];
        table.existing.iter().for_each(|row| self.parents[id].push(row));
        self.filled.rows += rows;
        let known = table.existing.len();
        let cause = cause.map(|cause| match known {
            0 => cause,
            _ => format!("{cause}, beside the {known} that it already holds"),
        });
        self.filled.short.extend(cause.map(|cause| Shortfall {
            table: table.name.to_string(),
            rows,
            cause,
        }));
        let advance = script::advance_sequences(self.job.schema.dialect, table);
        // No rollback undoes this, so an engine gets it only where a trigger draws on the sequence.
        if self.job.plan.fed[id] {
            self.attempt(&[], &advance)?;
        }
        self.write(&advance)
    }
}

type Deliver<'d, R> = dyn FnMut(&mut R, &mut Maker, &mut Vec<Draft>) -> Result<Option<String>> + 'd;
