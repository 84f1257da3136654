//! How each part of a table's rows gets its value, so that most rows are valid as first drawn.

use sql::{ColumnId, KeyPart, Table, TableId, Value};

use super::Job;
use super::checks::inputs;
use super::parents::Parents;
use super::plan::{is_optional, shared_columns};
use super::source::{Source, fits};

/// What is chosen at once: a column, or all the columns of a reference.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Column(ColumnId),
    Reference(usize),
}

#[derive(Clone, PartialEq)]
pub enum Draw {
    /// At random, and now and then NULL if `sparse`.
    Any {
        sparse: bool,
    },
    /// The next value after every `stride` rows. Several such units count like the digits of a number.
    Counting {
        stride: u64,
    },
    Fixed(Value),
}

pub struct Link {
    pub draw: Draw,
    /// The columns that are NULL in a row without a parent; empty if there must be one.
    pub optional: Vec<ColumnId>,
    pub shared: Vec<ColumnId>,
}

pub struct Unique {
    pub name: String,
    /// Its index among the table's keys, if it must be evaluated rather than read off the row.
    pub computed: Option<usize>,
    pub columns: Vec<ColumnId>,
    pub nulls_equal: bool,
    /// Those that decide whether two rows clash, the filter's included.
    pub units: Vec<Unit>,
}

pub struct Layout {
    pub sources: Vec<Source>,
    /// `None` for a column that is generated or set by a reference.
    pub draws: Vec<Option<Draw>>,
    /// By reference; `None` for one whose parent is still to come in a first pass over a cycle.
    pub links: Vec<Option<Link>>,
    pub uniques: Vec<Unique>,
}

impl Layout {
    /// `unknown` lists the tables that have no rows yet. An error is why no row can be made.
    pub fn new(
        job: &Job,
        id: TableId,
        parents: &[Parents],
        unknown: &[TableId],
    ) -> Result<Self, String> {
        let table = &job.schema.tables[id];
        if let Some(why) = &table.closed {
            return Err(why.clone());
        }
        let source = |(column, limits): (&sql::Column, &super::source::Limits)| {
            Source::new(&table.name.name, column, limits.clone(), job.rows, job.seed)
        };
        let sources = table.columns.iter().zip(&job.dissected.tables[id].limits).map(source);
        let mut layout = Self {
            sources: sources.collect(),
            draws: Vec::new(),
            links: Vec::new(),
            uniques: Vec::new(),
        };
        let doubtful = job.doubtful_columns(id);
        for index in 0..table.foreign_keys.len() {
            let key = &table.foreign_keys[index];
            let pending = unknown.contains(&key.parent) && !job.plan.cut.contains(&(id, index));
            let link = (!pending).then(|| layout.link(job, id, index, parents, &doubtful));
            layout.links.push(link.transpose()?);
        }
        for column in 0..table.columns.len() {
            let draw = layout.draw(job, id, column, doubtful.contains(&column))?;
            layout.draws.push(draw);
        }
        layout.add_uniques(job, id, parents);
        Ok(layout)
    }

    fn link(
        &self,
        job: &Job,
        id: TableId,
        index: usize,
        parents: &[Parents],
        doubtful: &[ColumnId],
    ) -> Result<Link, String> {
        let table = &job.schema.tables[id];
        let (key, shared) = (&table.foreign_keys[index], shared_columns(table, index));
        let mut optional = key.columns.clone();
        optional.retain(|&column| is_optional(table, key) && self.may_be_null(table, column));
        if !key.match_full && optional.iter().any(|column| !shared.contains(column)) {
            optional.retain(|column| !shared.contains(column));
        }
        let orphan = key.parent != id && parents[key.parent].count() == 0;
        if orphan && optional.is_empty() {
            let parent = &job.schema.tables[key.parent].name;
            return Err(format!("{} needs a row in {parent}, which has none", key.name));
        }
        let draw = if orphan || optional.iter().any(|column| doubtful.contains(column)) {
            Draw::Fixed(Value::Null)
        } else if job.plan.aligned[id] {
            Draw::Counting { stride: 1 }
        } else {
            Draw::Any { sparse: !optional.iter().any(|c| job.plan.referenced[id].contains(c)) }
        };
        Ok(Link { draw, optional, shared })
    }

    pub fn may_be_null(&self, table: &Table, column: ColumnId) -> bool {
        table.columns[column].nullable && !self.sources[column].is_required()
    }

    fn draw(
        &self,
        job: &Job,
        id: TableId,
        at: ColumnId,
        doubtful: bool,
    ) -> Result<Option<Draw>, String> {
        let table = &job.schema.tables[id];
        let (column, source) = (&table.columns[at], &self.sources[at]);
        let mut links = table.foreign_keys.iter().zip(&self.links);
        // A reference that is always NULL leaves its other columns free.
        let linked = links.any(|(key, link)| {
            let sets =
                |link: &Link| !matches!(link.draw, Draw::Fixed(_)) || link.optional.contains(&at);
            key.columns.contains(&at) && key.parent != id && link.as_ref().is_some_and(sets)
        });
        if linked || column.generated.is_some() {
            return Ok(None);
        }
        let referenced = job.plan.referenced[id].contains(&at);
        let copied = job.plan.copied.contains(&(id, at)) && !doubtful && source.capacity() > 0;
        let nullable = self.may_be_null(table, at) && !referenced && !copied;
        let default = column.default.as_ref().and_then(|expr| Value::of_literal(expr, &column.ty));
        let default = default.filter(|value| fits(value, &column.ty));
        let careful = doubtful || source.capacity() == 0 || job.plan.quiet.contains(&(id, at));
        Ok(Some(match default {
            _ if column.counter.is_some() => Draw::Counting { stride: 1 },
            _ if doubtful && nullable => Draw::Fixed(Value::Null),
            Some(default) if careful => Draw::Fixed(default),
            _ if careful && nullable => Draw::Fixed(Value::Null),
            _ if source.capacity() == 0 => {
                return Err(format!(
                    "no value of the type {} is known for {}",
                    column.declared, column.name
                ));
            }
            // A trigger may hold it to a key of the same name, which counts in the same way.
            _ if careful && column.name.to_lowercase().ends_with("id") => {
                Draw::Counting { stride: 1 }
            }
            _ => Draw::Any { sparse: nullable },
        }))
    }

    pub fn units(&self, table: &Table, columns: &[ColumnId]) -> Vec<Unit> {
        let mut units = Vec::new();
        for &column in columns {
            let mut keys = table.foreign_keys.iter().zip(&self.links).enumerate();
            let linking =
                keys.find(|(_, (key, link))| link.is_some() && key.columns.contains(&column));
            let is_own_key = table.primary_key().is_some_and(|key| key.contains(&column));
            let unit = match linking.filter(|_| self.draws[column].is_none() || !is_own_key) {
                Some((index, _)) => Unit::Reference(index),
                None => Unit::Column(column),
            };
            if !units.contains(&unit) {
                units.push(unit);
            }
        }
        units
    }

    pub fn draw_of(&self, unit: Unit) -> Option<&Draw> {
        match unit {
            Unit::Column(column) => self.draws[column].as_ref(),
            Unit::Reference(index) => self.links[index].as_ref().map(|link| &link.draw),
        }
    }

    fn add_uniques(&mut self, job: &Job, id: TableId, parents: &[Parents]) {
        let (schema, table) = (job.schema, &job.schema.tables[id]);
        let mut wanted = Vec::new();
        for (index, key) in table.keys.iter().enumerate() {
            let read = |part: &KeyPart| match part {
                KeyPart::Column(column) => vec![*column],
                KeyPart::Expr(expr) => table.columns_in(schema.dialect, expr),
            };
            let columns = inputs(schema, id, key.parts.iter().flat_map(read).collect());
            let filter = key.filter.iter().flat_map(|expr| table.columns_in(schema.dialect, expr));
            let all = inputs(schema, id, columns.iter().copied().chain(filter).collect());
            let plain = key.filter.is_none() && key.columns().as_ref() == Some(&columns);
            let computed = (!plain && job.understands(id, &key.name)).then_some(index);
            wanted.push((key.name.clone(), computed, columns, key.nulls_equal, all));
        }
        for unread in table.unread.iter().filter(|unread| !unread.met_if_distinct.is_empty()) {
            let columns = inputs(schema, id, unread.met_if_distinct.clone());
            wanted.push((unread.name.clone(), None, columns.clone(), false, columns));
        }
        wanted.sort_by_key(|key| key.2.len());
        for (name, computed, columns, nulls_equal, all) in wanted {
            self.spread(job, id, &columns, parents);
            let units = self.units(table, &all);
            self.uniques.push(Unique { name, computed, columns, nulls_equal, units });
        }
    }

    /// Makes some units of a key count, so that rows seldom clash on it.
    fn spread(&mut self, job: &Job, id: TableId, columns: &[ColumnId], parents: &[Parents]) {
        let table = &job.schema.tables[id];
        let capacity = |unit: Unit| match unit {
            Unit::Column(column) => self.sources[column].capacity(),
            Unit::Reference(index) if table.foreign_keys[index].parent == id => job.rows,
            Unit::Reference(index) => parents[table.foreign_keys[index].parent].count() as u64,
        };
        let mut units: Vec<_> = (self.units(table, columns).into_iter())
            .map(|unit| (unit, capacity(unit), self.draw_of(unit).cloned()))
            .collect();
        let ample = |capacity: u64| capacity >= job.rows;
        if units.iter().any(|unit| ample(unit.1) && unit.2 == Some(Draw::Counting { stride: 1 })) {
            return;
        }
        units.retain(|unit| unit.1 > 0 && unit.2 != Some(Draw::Fixed(Value::Null)));
        let room = units.iter().fold(1, |room: u64, unit| room.saturating_mul(unit.1));
        let own = units.iter().rfind(|unit| matches!(unit.0, Unit::Column(_)) && ample(unit.1));
        let all_random = units.iter().all(|unit| matches!(unit.2, Some(Draw::Any { .. })));
        if let Some(own) = own {
            units = vec![own.clone()];
        } else if units.len() > 1 && all_random && room / 20 >= job.rows {
            return;
        }
        units.sort_by_key(|unit| std::cmp::Reverse(unit.1));
        let mut stride: u64 = 1;
        for (unit, capacity, _) in units {
            let draw = match unit {
                Unit::Column(column) => self.draws[column].as_mut(),
                Unit::Reference(index) => self.links[index].as_mut().map(|link| &mut link.draw),
            };
            if let Some(draw) = draw.filter(|_| stride < job.rows.max(2)) {
                *draw = Draw::Counting { stride };
            }
            stride = stride.saturating_mul(capacity);
        }
    }
}
