//! From names to indexes, once the whole file is read.

use sqlparser::ast::{self, BinaryOperator, Expr};

use super::cursor::Read;
use super::draft::{Constraint, Draft, DraftTable, Rule, column_expr};
use super::{Fault, partition, rows, trigger};
use crate::walk::Tree;
use crate::{
    Check, ColumnId, Counter, Dialect, ForeignKey, Key, KeyPart, Schema, Table, TableId, Type,
    Unread,
};

impl Draft {
    pub fn resolve(mut self) -> Read<Schema> {
        let roots: Vec<_> = (0..self.tables.len()).map(|id| self.root(id)).collect();
        let kept: Vec<_> = (0..roots.len()).filter(|&id| roots[id] == id).collect();
        let id_of = |draft: usize| kept.partition_point(|&kept| kept < roots[draft]);
        let mut schema = Schema {
            dialect: self.dialect,
            tables: kept.iter().map(|&id| self.tables[id].table.clone()).collect(),
            views: std::mem::take(&mut self.views),
            definitions: std::mem::take(&mut self.definitions),
        };
        let inherited: Vec<_> = self
            .tables
            .iter()
            .flat_map(|draft| &draft.inherits)
            .filter_map(|name| self.find(name))
            .collect();
        // A reference may name only its parent, so all the keys come first.
        for references in [false, true] {
            for (index, draft) in self.tables.iter().enumerate() {
                let turn = |c: &&Constraint| matches!(c.rule, Rule::Foreign { .. }) == references;
                for constraint in draft.constraints.iter().filter(turn) {
                    let parent = match &constraint.rule {
                        Rule::Foreign { parent, .. } => self.find(parent).map(id_of),
                        _ => None,
                    };
                    let whole = roots[index] == index && !inherited.contains(&index);
                    let place = Place { table: id_of(index), parent, whole };
                    add(&mut schema, &place, &self.confined(draft, constraint))?;
                }
            }
        }
        for (table, &id) in schema.tables.iter_mut().zip(&kept) {
            self.add_partitions(table, id);
            finish(self.dialect, table);
        }
        for draft in &self.triggers {
            if let Some(table) = self.find(&draft.table) {
                trigger::add(&mut schema, id_of(table), draft, &self.functions);
            }
        }
        Ok(schema)
    }

    fn parent(&self, id: usize) -> Option<usize> {
        self.find(&self.tables[id].partition_of.as_ref()?.0)
    }

    fn root(&self, id: usize) -> usize {
        let ancestors = std::iter::successors(Some(id), |&id| self.parent(id));
        ancestors.take(self.tables.len()).last().unwrap_or(id)
    }

    /// A partition's check, as one that only its own rows must meet.
    fn confined(&self, draft: &DraftTable, constraint: &Constraint) -> Constraint {
        let mut constraint = constraint.clone();
        if let (Some((parent, bound)), Rule::Check(expr)) =
            (&draft.partition_of, &mut constraint.rule)
            && let Some(parent) = self.find(parent)
            && let Some(own) = partition::takes(&self.tables[parent].partition_key, bound)
        {
            let sides = vec![Expr::IsNotTrue(Box::new(own)), Expr::Nested(expr.clone())];
            partition::joined(sides, &BinaryOperator::Or).into_iter().for_each(|e| **expr = e);
        }
        constraint
    }

    fn add_partitions(&self, table: &mut Table, id: usize) {
        match self.admitted(id, 0) {
            Some(Some(expr)) => table.checks.push(Check {
                name: format!("the partitions of {}", table.name),
                expr: Expr::IsTrue(Box::new(Expr::Nested(Box::new(expr)))),
                doubtful: false,
            }),
            Some(None) => {}
            None => table.closed = Some("it has no partition".into()),
        }
    }

    /// The condition for a row to find a partition: `None` if none can, `Some(None)` if all do.
    fn admitted(&self, id: usize, depth: usize) -> Option<Option<Expr>> {
        let key = &self.tables[id].partition_key;
        if key.is_empty() || depth > self.tables.len() {
            return Some(None);
        }
        let mut ways = Vec::new();
        for child in (0..self.tables.len()).filter(|&child| self.parent(child) == Some(id)) {
            let (_, bound) = self.tables[child].partition_of.as_ref()?;
            if let Some(below) = self.admitted(child, depth + 1) {
                let both = partition::takes(key, bound).into_iter().chain(below).collect();
                ways.push(partition::joined(both, &BinaryOperator::And));
            }
        }
        let any = |ways: Option<Vec<_>>| partition::joined(ways?, &BinaryOperator::Or);
        (!ways.is_empty()).then(|| any(ways.into_iter().collect()))
    }
}

struct Place {
    table: TableId,
    /// The table that the constraint refers to.
    parent: Option<TableId>,
    /// A key or a reference binds all rows: not only those of one partition, or those that are in
    /// no table that inherits from this one.
    whole: bool,
}

impl Constraint {
    /// Its name, or the one that PostgreSQL would give it.
    pub fn name_in(&self, dialect: Dialect, table: &Table) -> String {
        if let Some(name) = &self.name {
            return name.clone();
        }
        let named = |exprs: &[Expr]| {
            let ids = exprs.iter().flat_map(|expr| table.columns_in(dialect, expr));
            ids.map(|id| table.columns[id].name.clone()).collect::<Vec<_>>()
        };
        let (columns, ending) = match &self.rule {
            Rule::Key { primary: true, .. } => (Vec::new(), "pkey"),
            Rule::Key { parts, .. } => (named(parts), "key"),
            Rule::Foreign { columns, .. } => (columns.clone(), "fkey"),
            Rule::Check(expr) => {
                let columns = named(std::slice::from_ref(expr));
                (if columns.len() == 1 { columns } else { Vec::new() }, "check")
            }
            Rule::Unread { .. } => return format!("the constraint on line {}", self.line),
        };
        [vec![table.name.name.clone()], columns, vec![ending.to_owned()]].concat().join("_")
    }

    /// Whether `name` is its own, or one that the engine would have given it.
    pub fn is_called(&self, dialect: Dialect, table: &Table, name: &str) -> bool {
        let own = self.name_in(dialect, table);
        let of_index = match (&self.name, &self.rule, dialect) {
            (None, Rule::Key { primary: false, parts, .. }, Dialect::Mysql) => {
                let first = parts.iter().flat_map(|part| table.columns_in(dialect, part)).next();
                first.map(|id| table.columns[id].name.clone())
            }
            (None, Rule::Key { .. }, _) => own.strip_suffix("key").map(|stem| format!("{stem}idx")),
            _ => None,
        };
        [own].iter().chain(&of_index).any(|known| dialect.same_name(known, name))
    }
}

impl Table {
    /// The columns that `expr` names, each once.
    pub fn columns_in(&self, dialect: Dialect, expr: &Expr) -> Vec<ColumnId> {
        let mut found = Vec::new();
        expr.each_expr(|expr| {
            if let Expr::Identifier(ident) = expr {
                let id = self.column(dialect, &dialect.name(ident));
                found.extend(id.filter(|id| !found.contains(id)));
            }
        });
        found
    }
}

fn add(schema: &mut Schema, place: &Place, constraint: &Constraint) -> Read<()> {
    let dialect = schema.dialect;
    let fault = |cause| Fault { line: constraint.line, cause };
    let ids = |table: &Table, names: &[String]| -> Read<Vec<_>> {
        let missing = |name| fault(format!("{} has no column {name}", table.name));
        names.iter().map(|name| table.column(dialect, name).ok_or_else(|| missing(name))).collect()
    };
    let table = &schema.tables[place.table];
    let (name, deferrable) = (constraint.name_in(dialect, table), constraint.deferrable);
    let doubtful = constraint.doubtful || !place.whole;
    let tidy = |expr: &Expr| tidied(dialect, table, expr).map_err(fault);
    match &constraint.rule {
        Rule::Check(expr) => {
            let expr = tidy(expr)?;
            let table = &mut schema.tables[place.table];
            // MariaDB's JSON is text with this check.
            match table.columns_in(dialect, &expr)[..] {
                [id] if is_json_valid(&expr, true) => {
                    table.columns[id].ty = Type::Json;
                    // Before SQLite 3.45, `json_valid(NULL)` is false.
                    if dialect == Dialect::Sqlite && is_json_valid(&expr, false) {
                        let expr = Expr::IsNotNull(Box::new(column_expr(
                            dialect,
                            &table.columns[id].name,
                        )));
                        table.checks.push(Check { name, expr, doubtful: true });
                    }
                }
                _ => table.checks.push(Check { name, expr, doubtful: constraint.doubtful }),
            }
        }
        Rule::Key { primary, parts, filter, nulls_equal } => {
            let part = |expr| {
                let expr = tidy(expr)?;
                Ok(match (&expr, &table.columns_in(dialect, &expr)[..]) {
                    (Expr::Identifier(_), [id]) => KeyPart::Column(*id),
                    (Expr::Value(name), _) => Err(fault(format!("there is no column {name}")))?,
                    _ => KeyPart::Expr(Box::new(expr)),
                })
            };
            let parts = parts.iter().map(part).collect::<Read<Vec<_>>>()?;
            let filter = filter.as_deref().map(tidy).transpose()?;
            let keys = &mut schema.tables[place.table].keys;
            if !doubtful || !keys.iter().any(|key| key.parts == parts && key.filter == filter) {
                let (primary, nulls_equal) = (*primary, *nulls_equal);
                keys.push(Key { name, primary, parts, filter, nulls_equal, deferrable, doubtful });
            }
        }
        Rule::Foreign { columns, parent: parent_name, parent_columns, match_full } => {
            let missing = || fault(format!("{name} refers to {parent_name}, which is not a table"));
            let parent = place.parent.ok_or_else(missing)?;
            let parent_columns = match &parent_columns[..] {
                [] => schema.tables[parent].primary_key().unwrap_or_default(),
                names => ids(&schema.tables[parent], names)?,
            };
            let columns = ids(table, columns)?;
            if columns.len() != parent_columns.len() {
                return Err(fault(format!("{name} does not match a key of {parent_name}")));
            }
            let keys = &mut schema.tables[place.table].foreign_keys;
            let same = |key: &&mut ForeignKey| {
                (&key.columns, key.parent, &key.parent_columns)
                    == (&columns, parent, &parent_columns)
            };
            match keys.iter_mut().find(same) {
                Some(known) => known.doubtful &= doubtful,
                None => keys.push(ForeignKey {
                    name,
                    columns,
                    parent,
                    parent_columns,
                    match_full: *match_full,
                    deferrable,
                    doubtful,
                }),
            }
        }
        Rule::Unread { why, words, met_if_distinct, met_if_apart } => {
            let among = |words: &[String]| {
                let named = |id: &usize| {
                    words.iter().any(|word| dialect.same_name(word, &table.columns[*id].name))
                };
                (0..table.columns.len()).filter(named).collect()
            };
            let (columns, met_if_distinct) = (among(words), among(met_if_distinct));
            let met_if_apart =
                met_if_apart.iter().filter_map(|word| table.column(dialect, word)).collect();
            let unread = Unread { name, why: why.clone(), columns, met_if_distinct, met_if_apart };
            schema.tables[place.table].unread.push(unread);
        }
    }
    Ok(())
}

/// `json_valid(x)`; with `or_null`, also `x IS NULL OR json_valid(x)`.
fn is_json_valid(expr: &Expr, or_null: bool) -> bool {
    match expr {
        Expr::Nested(inner) => is_json_valid(inner, or_null),
        Expr::BinaryOp { left, op: BinaryOperator::Or, right } if or_null => {
            matches!(**left, Expr::IsNull(_)) && is_json_valid(right, false)
        }
        Expr::Function(call) => call.name.to_string().eq_ignore_ascii_case("json_valid"),
        _ => false,
    }
}

/// `expr` with columns as bare identifiers and strings as plain literals.
fn tidied(dialect: Dialect, table: &Table, expr: &Expr) -> Result<Expr, String> {
    const NOT_COLUMNS: &[&str] =
        &["rowid", "tableoid", "true", "false", "year", "month", "day", "hour", "minute", "second"];
    let mut expr = expr.clone();
    let mut fault = None;
    expr.each_expr_mut(|expr| match expr {
        Expr::Prefixed { value, .. } => *expr = (**value).clone(),
        Expr::CompoundIdentifier(parts) if parts.len() == 2 => {
            *expr = Expr::Identifier(parts[1].clone());
        }
        Expr::Identifier(ident) if table.column(dialect, &dialect.name(ident)).is_none() => {
            let word = ident.value.to_lowercase();
            if dialect == Dialect::Sqlite && ident.quote_style == Some('"') {
                *expr = Expr::value(ast::Value::SingleQuotedString(ident.value.clone()));
            } else if !NOT_COLUMNS.contains(&&*word) && !word.starts_with("current_") {
                fault.get_or_insert(format!("{} has no column {}", table.name, ident.value));
            }
        }
        _ => {}
    });
    fault.map_or(Ok(expr), Err)
}

fn finish(dialect: Dialect, table: &mut Table) {
    let key = table.primary_key().unwrap_or_default();
    for &id in &key {
        let column = &mut table.columns[id];
        column.nullable = false;
        let is_rowid = key.len() == 1 && column.declared.eq_ignore_ascii_case("integer");
        if dialect == Dialect::Sqlite && is_rowid {
            column.counter = Some(Counter::Own { always: false });
        }
    }
    if table.stored().next().is_none() && table.closed.is_none() {
        table.closed = Some("it has no column to insert".into());
    }
    rows::number(table);
}
