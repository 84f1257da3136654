//! `CREATE TABLE` and `CREATE INDEX`.

use sqlparser::ast::Expr;

use super::constraint;
use super::cursor::{Cursor, Read};
use super::draft::{Bound, Constraint, Domain, Draft, DraftTable, Rule};
use crate::{Column, Dialect, Name, Type};

/// What SQLite's search and R-tree modules append to the names of the tables they keep for themselves.
const SHADOWS: &[&str] = &[
    "content", "segments", "segdir", "docsize", "stat", "data", "idx", "config", "node", "rowid",
    "parent",
];

impl Draft {
    /// Whether the statement made a table that the model keeps.
    pub fn create_table(&mut self, mut at: Cursor) -> Read<bool> {
        let optional = at.eat("if not exists");
        let place = at;
        let name = self.placed(at.name()?);
        if self.is_internal(&name) {
            return Ok(false);
        }
        if self.find(&name).is_some_and(|found| self.tables[found].table.name.schema == name.schema)
        {
            let twice = place.fault(format!("the table {name} is created twice"));
            return if optional { Ok(false) } else { Err(twice) };
        }
        let mut draft = DraftTable::default();
        draft.table.name = name;
        if at.eat("using") {
            virtual_table(&mut draft, at)?;
        } else if at.eat("partition of") {
            let parent = &self.tables[self.known(&mut at)?].table;
            draft.table.columns.clone_from(&parent.columns);
            let items = if at.sees("(") { at.group()?.items() } else { Vec::new() };
            for item in items.into_iter().filter(|item| constraint::starts(*item)) {
                self.add_item(&mut draft, item)?;
            }
            draft.partition_of = Some((parent.name.clone(), bound(&mut at)?));
        } else if at.sees("like") {
            self.add_item(&mut draft, at)?;
        } else if at.sees_any(&["as", "select", "of"]) {
            draft.table.closed = Some("its columns come from a query or a type".into());
        } else {
            self.body(&mut draft, &mut at)?;
        }
        self.partitioning(&mut draft, at)?;
        self.tables.push(draft);
        Ok(true)
    }

    pub fn is_internal(&self, name: &Name) -> bool {
        let shadows = |(owner, part)| {
            let owns = |draft: &DraftTable| draft.is_virtual && draft.table.name.name == owner;
            SHADOWS.contains(&part) && self.tables.iter().any(owns)
        };
        self.dialect == Dialect::Sqlite
            && (name.name.starts_with("sqlite_") || name.name.rsplit_once('_').is_some_and(shadows))
    }

    fn body(&self, draft: &mut DraftTable, at: &mut Cursor) -> Read<()> {
        let items = at.group()?.items();
        let mut stray = *at;
        stray.until(&["create", "alter", "insert", "drop", ")"]);
        if !stray.is_done() && at.after("on commit").is_none() {
            return Err(stray.expected("`;`"));
        }
        if let Some(mut collation) = at.after("collate") {
            collation.eat("=");
            draft.collation = Some(collation.ident()?);
        }
        if at.eat("inherits") {
            for mut parent in at.group()?.items() {
                let parent = &self.tables[self.known(&mut parent)?];
                draft.inherits.push(parent.table.name.clone());
                copy(draft, parent, |rule| matches!(rule, Rule::Check(_) | Rule::Unread { .. }));
            }
        }
        let inherited = draft.table.columns.len();
        for item in items {
            let again =
                { item }.ident().ok().and_then(|name| draft.table.column(self.dialect, &name));
            if again.is_some_and(|id| id >= inherited) && !constraint::starts(item) {
                return Err(item.fault(format!("the column {} is declared twice", item.peek())));
            }
            self.add_item(draft, item)?;
        }
        Ok(())
    }

    /// Adds a column or a constraint. A column replaces one of the same name.
    pub fn add_item(&self, draft: &mut DraftTable, mut item: Cursor) -> Read<()> {
        if constraint::starts(item) {
            draft.constraints.extend(constraint::read(item)?);
            return Ok(());
        }
        if item.eat("like") {
            let model = &self.tables[self.known(&mut item)?];
            let all = self.dialect == Dialect::Mysql || item.after("including").is_some();
            copy(draft, model, |rule| all && !matches!(rule, Rule::Foreign { .. }));
            return Ok(());
        }
        let line = item.line();
        let Domain { mut column, constraints } = self.column(item)?;
        let textual = matches!(column.ty, Type::Text { .. } | Type::Enum(_) | Type::Set(_));
        if let (Some(name), None, true) = (&draft.collation, &column.collation.name, textual) {
            self.collate(&mut column, name);
        }
        if self.dialect == Dialect::Mysql && column.declared.eq_ignore_ascii_case("serial") {
            let parts = vec![super::draft::column_expr(self.dialect, &column.name)];
            let rule = Rule::Key { primary: false, parts, filter: None, nulls_equal: false };
            draft.constraints.push(Constraint::new(None, line, rule));
        }
        draft.constraints.extend(constraints);
        match draft.table.column(self.dialect, &column.name) {
            Some(id) => draft.table.columns[id] = column,
            None => {
                let value = super::rows::default_value(&column);
                draft.table.existing.iter_mut().for_each(|row| row.push(value.clone()));
                draft.table.columns.push(column);
            }
        }
        Ok(())
    }

    fn partitioning(&self, draft: &mut DraftTable, at: Cursor) -> Read<()> {
        let Some(mut at) = at.after("partition by") else { return Ok(()) };
        let by_values = at.sees_any(&["range", "list"]);
        at.until(&["("]);
        let key = at.group()?;
        if self.dialect == Dialect::Postgres {
            draft.partition_key =
                key.items().into_iter().map(constraint::part).collect::<Read<_>>()?;
        } else if by_values {
            let key: Vec<_> = key.items().into_iter().map(Cursor::expr).collect::<Read<_>>()?;
            let mut bounds = Vec::new();
            for mut place in at.places() {
                if place.eat("values less than") {
                    let to = if place.sees("(") { limits(&mut place)? } else { vec![None] };
                    // Each starts where the one before ends, so the last stands for them all.
                    bounds = vec![Bound::Range { from: vec![None], to }];
                } else if place.eat("values in") {
                    bounds.push(Bound::List(limits(&mut place)?.into_iter().flatten().collect()));
                }
            }
            let rule = super::partition::admits(&key, &bounds).map(|e| Rule::Check(Box::new(e)));
            let (name, line) = (Some("partitions".to_owned()), at.line());
            draft.constraints.extend(rule.map(|rule| Constraint::new(name, line, rule)));
        }
        Ok(())
    }

    /// Reads what follows `CREATE UNIQUE INDEX`.
    pub fn create_unique_index(&mut self, mut at: Cursor) -> Read<()> {
        let line = at.line();
        at.eat("concurrently");
        at.eat("if not exists");
        let name = if at.sees("on") { None } else { Some(at.name()?.name) };
        at.until(&["on"]);
        at.expect("on")?;
        at.eat("only");
        if self.find_view(&{ at }.name()?).is_some() {
            return Ok(());
        }
        let table = self.known(&mut at)?;
        at.until(&["("]);
        let list = at.group()?;
        let nulls_equal = at.after("nulls not distinct").is_some();
        let rule = constraint::key(false, list, at.after("where"), nulls_equal);
        self.tables[table].constraints.push(Constraint::new(name, line, rule));
        Ok(())
    }
}

fn copy(draft: &mut DraftTable, model: &DraftTable, keep: impl Fn(&Rule) -> bool) {
    let own = &mut draft.table.columns;
    for column in &model.table.columns {
        if own.iter().all(|other| other.name != column.name) {
            own.push(column.clone());
        }
    }
    draft.constraints.extend(model.constraints.iter().filter(|c| keep(&c.rule)).cloned());
}

fn virtual_table(draft: &mut DraftTable, mut at: Cursor) -> Read<()> {
    let module = at.ident()?.to_lowercase();
    draft.is_virtual = true;
    if !["fts3", "fts4", "fts5"].contains(&&*module) {
        draft.table.closed = Some(format!("it is a virtual table of the module {module}"));
        return Ok(());
    }
    for mut item in if at.sees("(") { at.group()?.items() } else { Vec::new() } {
        let name = item.ident()?;
        if name.eq_ignore_ascii_case("content") && item.eat("=") {
            draft.table.closed = Some("it indexes text that is kept elsewhere".into());
        } else if !item.sees("=") && !name.eq_ignore_ascii_case("tokenize") {
            draft.table.columns.push(Column::new(&name, Type::TEXT));
        }
    }
    Ok(())
}

/// Reads `FOR VALUES ...` or `DEFAULT`.
pub fn bound(at: &mut Cursor) -> Read<Bound> {
    if at.eat("for values from") {
        let from = limits(at)?;
        at.expect("to")?;
        Ok(Bound::Range { from, to: limits(at)? })
    } else if at.eat("for values in") {
        Ok(Bound::List(limits(at)?.into_iter().flatten().collect()))
    } else if at.eat_any(&["default", "for values with"]).is_some() {
        Ok(Bound::Rest)
    } else {
        Err(at.expected("the bounds of a partition"))
    }
}

fn limits(at: &mut Cursor) -> Read<Vec<Option<Expr>>> {
    let limit = |item: Cursor| (!item.sees_any(&["minvalue", "maxvalue"])).then(|| item.expr());
    at.group()?.items().into_iter().map(|item| limit(item).transpose()).collect()
}
