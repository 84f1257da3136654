//! `ALTER TABLE`, as dumps and migrations use it.

use super::column::set_default;
use super::cursor::{Cursor, Read};
use super::draft::{Constraint, Draft, DraftTable, Rule, rename_among};
use super::{constraint, table};
use crate::{ColumnId, Dialect, Name};

/// Actions that do not bear on which rows fit.
const IDLE: &[&str] = &[
    "owner",
    "set",
    "reset",
    "enable",
    "disable",
    "force",
    "no",
    "cluster",
    "replica",
    "validate",
    "inherit",
    "engine",
    "auto_increment",
    "comment",
    "default",
    "character",
    "charset",
    "collate",
    "convert",
    "algorithm",
    "lock",
    "order",
    "row_format",
    "alter constraint",
    "alter index",
];

impl Draft {
    /// Whether the statement is one that building the schema needs.
    pub fn alter_table(&mut self, mut at: Cursor) -> Read<bool> {
        let optional = at.eat("if exists");
        at.eat("only");
        let mut actions = at;
        let name = actions.name()?;
        // pg_dump also says ALTER TABLE of views and sequences.
        let absent = self.find(&name).is_none() && (optional || self.find_view(&name).is_some());
        if absent || actions.items().iter().all(|action| action.sees_any(IDLE)) {
            return Ok(!absent && actions.sees_any(&["inherit", "convert"]));
        }
        let id = self.known(&mut at)?;
        for action in at.items() {
            self.alter(id, action)?;
        }
        Ok(true)
    }

    fn alter(&mut self, id: usize, mut at: Cursor) -> Read<()> {
        let dialect = self.dialect;
        if at.sees_any(IDLE) {
            return Ok(());
        }
        if at.eat("attach partition") {
            let (partition, parent) = (self.known(&mut at)?, self.tables[id].table.name.clone());
            self.tables[partition].partition_of = Some((parent, table::bound(&mut at)?));
        } else if at.eat("detach partition") {
            let partition = self.known(&mut at)?;
            self.tables[partition].partition_of = None;
        } else if at.eat_any(&["rename to", "rename as"]).is_some() {
            self.rename_table(id, at.name()?);
        } else if at.eat_any(&["rename constraint", "rename index", "rename key"]).is_some() {
            let old = at.ident()?;
            at.expect("to")?;
            self.tables[id].rename_constraint(dialect, &old, &at.ident()?);
        } else if at.eat_any(&["rename column", "rename"]).is_some() {
            if at.after("to").is_none() {
                self.rename_table(id, at.name()?);
                return Ok(());
            }
            let column = self.tables[id].known(&mut at)?;
            at.expect("to")?;
            self.rename_column(id, column, &at.ident()?);
        } else if at.eat("drop") {
            self.tables[id].drop_part(at)?;
        } else if at.eat_any(&["alter column", "alter"]).is_some() {
            let column = self.tables[id].known(&mut at)?;
            self.alter_column(id, column, at)?;
        } else if let Some(verb) = at.eat_any(&["add", "modify", "change"]) {
            at.eat("column");
            let optional = at.eat("if not exists");
            if verb == "change" {
                let column = self.tables[id].known(&mut at)?;
                self.rename_column(id, column, &{ at }.ident()?);
            }
            let exists = |name: String| self.tables[id].table.column(dialect, &name).is_some();
            // The index that such a constraint takes over is already a key.
            let adopts = at.after("unique using index").or(at.after("primary key using index"));
            if adopts.is_some() || (optional && { at }.ident().is_ok_and(exists)) {
                return Ok(());
            }
            let items = if at.sees("(") { at.group()?.items() } else { vec![at] };
            let mut draft = std::mem::take(&mut self.tables[id]);
            items.into_iter().try_for_each(|item| self.add_item(&mut draft, item))?;
            self.tables[id] = draft;
        } else {
            let rule = Rule::unread("this form of ALTER TABLE is not understood".into(), at);
            let (name, line) = (Some(at.words().join(" ")), at.line());
            self.tables[id].constraints.push(Constraint::new(name, line, rule));
        }
        Ok(())
    }

    fn alter_column(&mut self, table: usize, id: ColumnId, mut at: Cursor) -> Read<()> {
        let mut column = self.tables[table].table.columns[id].clone();
        if at.eat("set default") {
            set_default(&mut column, at);
        } else if at.eat_any(&["drop default", "drop identity"]).is_some() {
            (column.default, column.counter) = (None, None);
        } else if at.eat("drop expression") {
            column.generated = None;
        } else if let Some(change) = at.eat_any(&["set not null", "drop not null"]) {
            column.nullable = change.starts_with("drop");
        } else if at.eat("add") {
            self.property(&mut column, &mut at)?;
        } else if at.eat("set generated") {
            column.counter = Some(crate::Counter::Own { always: at.sees("always") });
        } else if at.eat_any(&["type", "set data type"]).is_some() {
            let typed = self.typed(&column.name, &mut at)?;
            let new = typed.column;
            (column.ty, column.declared, column.collation) = (new.ty, new.declared, new.collation);
            self.tables[table].constraints.extend(typed.constraints);
        }
        self.tables[table].table.columns[id] = column;
        Ok(())
    }

    /// The parent, and its columns, of every reference to the table `id`.
    fn references_to(&mut self, id: usize) -> impl Iterator<Item = (&mut Name, &mut Vec<String>)> {
        let (dialect, name) = (self.dialect, self.tables[id].table.name.clone());
        let constraints = self.tables.iter_mut().flat_map(|draft| &mut draft.constraints);
        constraints.filter_map(move |constraint| match &mut constraint.rule {
            Rule::Foreign { parent, parent_columns, .. } => {
                parent.find(dialect, [&name]).map(|_| (parent, parent_columns))
            }
            _ => None,
        })
    }

    pub fn rename_table(&mut self, id: usize, new: Name) {
        let old = self.tables[id].table.name.clone();
        let new = Name { schema: new.schema.or_else(|| old.schema.clone()), ..new };
        self.references_to(id).for_each(|(parent, _)| parent.clone_from(&new));
        let own = self.triggers.iter_mut().filter(|t| t.table.find(self.dialect, [&old]).is_some());
        own.for_each(|trigger| trigger.table.clone_from(&new));
        self.tables[id].table.name = new;
    }

    fn rename_column(&mut self, table: usize, id: ColumnId, new: &str) {
        let dialect = self.dialect;
        let old = std::mem::replace(&mut self.tables[table].table.columns[id].name, new.to_owned());
        for constraint in &mut self.tables[table].constraints {
            constraint.rule.rename(dialect, &old, new);
        }
        for (_, columns) in self.references_to(table) {
            rename_among(dialect, columns, &old, new);
        }
    }
}

impl DraftTable {
    /// Reads what follows `DROP`.
    fn drop_part(&mut self, mut at: Cursor) -> Read<()> {
        let dialect = at.dialect;
        if at.eat("primary key") {
            self.constraints.retain(|c| !matches!(c.rule, Rule::Key { primary: true, .. }));
            return Ok(());
        }
        let of_constraint = constraint::starts(at);
        let kind = at.eat_any(&["column", "constraint", "foreign key", "check", "index", "key"]);
        let optional = at.eat("if exists");
        let name = { at }.ident()?;
        if of_constraint {
            // An index that we do not know is a plain one. A constraint may be any that the engine named.
            if !self.drop_constraint(dialect, &name) && !matches!(kind, Some("index" | "key")) {
                self.constraints.iter_mut().for_each(|each| each.doubtful |= each.name.is_none());
            }
        } else if !optional || self.table.column(dialect, &name).is_some() {
            let id = self.known(&mut at)?;
            self.table.columns.remove(id);
            self.table.existing.iter_mut().for_each(|row| drop(row.remove(id)));
            self.constraints.retain_mut(|c| !c.rule.rename(dialect, &name, &name));
        }
        Ok(())
    }

    /// Whether there was one of that name.
    pub fn drop_constraint(&mut self, dialect: Dialect, name: &str) -> bool {
        let place =
            self.constraints.iter().position(|each| each.is_called(dialect, &self.table, name));
        place.map(|place| self.constraints.remove(place)).is_some()
    }

    pub fn rename_constraint(&mut self, dialect: Dialect, old: &str, new: &str) {
        if let Some(found) =
            self.constraints.iter_mut().find(|each| each.is_called(dialect, &self.table, old))
        {
            found.name = Some(new.to_owned());
        }
    }
}
