//! Which statements bear on rows, and those that are not about a table.

use sqlparser::parser::Parser;

use super::cursor::{Cursor, Read, tokens};
use super::draft::{Constraint, Domain, Draft, DraftTrigger, Rule};
use super::split::{Piece, split};
use crate::{Column, Dialect, Type, View};

/// First words of statements that do not change which rows fit.
const IDLE: &[&str] = &[
    "abort",
    "analyze",
    "attach",
    "begin",
    "call",
    "checkpoint",
    "close",
    "cluster",
    "comment",
    "commit",
    "deallocate",
    "declare",
    "delete",
    "detach",
    "discard",
    "end",
    "execute",
    "explain",
    "flush",
    "grant",
    "import",
    "listen",
    "load",
    "lock",
    "notify",
    "optimize",
    "pragma",
    "prepare",
    "reassign",
    "refresh",
    "reindex",
    "release",
    "reset",
    "revoke",
    "rollback",
    "savepoint",
    "security",
    "select",
    "show",
    "start",
    "truncate",
    "unlock",
    "update",
    "use",
    "vacuum",
    "with",
];
/// What can be created or dropped. Those up to `rule` are read.
const OBJECTS: &[&str] = &[
    "table",
    "unique index",
    "view",
    "trigger",
    "type",
    "domain",
    "function",
    "procedure",
    "collation",
    "rule",
    "index",
    "sequence",
    "schema",
    "extension",
    "aggregate",
    "cast",
    "operator",
    "text search",
    "database",
    "event",
    "role",
    "user",
    "group",
    "policy",
    "publication",
    "subscription",
    "server",
    "foreign data",
    "language",
    "statistics",
    "tablespace",
    "conversion",
    "access method",
    "transform",
    "package",
];
/// Those that are not read, but that a PostgreSQL table may need.
const NEEDED: &[&str] =
    &["sequence", "schema", "extension", "aggregate", "cast", "operator", "text search"];

impl Draft {
    pub fn read_text(&mut self, text: &str) -> Read<()> {
        split(text, self.dialect)?.iter().try_for_each(|piece| self.read_piece(piece))
    }

    fn read_piece(&mut self, piece: &Piece) -> Read<()> {
        let first = piece.text.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        if IDLE.iter().any(|word| word.eq_ignore_ascii_case(first)) {
            return Ok(());
        }
        let tokens = tokens(&piece.text, piece.line, self.dialect)?;
        if self.statement(Cursor::new(self.dialect, &tokens), piece)? {
            self.definitions.push(piece.text.clone());
        }
        Ok(())
    }

    /// Whether building the schema needs the statement.
    fn statement(&mut self, mut at: Cursor, piece: &Piece) -> Read<bool> {
        if at.eat("create") {
            self.create(at)
        } else if at.eat_any(&["alter table", "alter ignore table"]).is_some() {
            self.alter_table(at)
        } else if at.eat_any(&["alter type", "alter domain"]).is_some() {
            self.alter_type(at)
        } else if let Some(mut new) = at.after("rename to").filter(|_| at.eat("alter index")) {
            at.eat("if exists");
            let (old, new) = (at.name()?.name, new.ident()?);
            self.tables
                .iter_mut()
                .for_each(|draft| draft.rename_constraint(at.dialect, &old, &new));
            Ok(true)
        } else if at.eat("alter") {
            Ok(at.sees_any(&["sequence", "index"]) && at.after("owner").is_none())
        } else if at.eat("drop") {
            self.drop_object(at)
        } else if at.eat("rename table") {
            for mut item in at.items() {
                let id = self.known(&mut item)?;
                item.expect("to")?;
                self.rename_table(id, item.name()?);
            }
            Ok(true)
        } else if at.eat_any(&["insert", "replace"]).is_some() {
            self.insert(at)
        } else if at.eat("copy") {
            self.copy(at, &piece.data).map(|()| false)
        } else if at.eat("set") {
            let Some(mut path) = at.after("search_path") else { return Ok(false) };
            path.skip();
            let usual = |name: &String| !["", "public", "$user", "default"].contains(&&**name);
            self.current_schema = path.ident().ok().filter(usual);
            Ok(self.current_schema.is_some() || at.words().iter().any(|word| word == "public"))
        } else if at.eat("do") {
            self.block(at, piece).map(|()| self.dialect == Dialect::Postgres)
        } else {
            Err(at.expected("a statement"))
        }
    }

    /// Migration tools wrap definitions in `DO` so that they can run twice.
    fn block(&mut self, at: Cursor, piece: &Piece) -> Read<()> {
        let Some(body) = at.places().filter_map(|at| at.string()).max_by_key(|text| text.len())
        else {
            return Ok(());
        };
        let tokens = tokens(body, piece.line, self.dialect)?;
        let mut at = Cursor::new(self.dialect, &tokens);
        while !at.is_done() {
            at.until(&["create", "alter"]);
            let inner = at.until(&[";"]);
            // The block may well test first for what makes this fail.
            let _ = self.statement(inner, piece);
        }
        Ok(())
    }

    fn create(&mut self, mut at: Cursor) -> Read<bool> {
        let start = at;
        let modifiers = at.until(OBJECTS);
        let object = at.eat_any(OBJECTS).ok_or_else(|| start.expected("what to create"))?;
        match object {
            "table" if modifiers.sees_any(&["temp", "temporary", "foreign"]) => return Ok(false),
            "table" => return self.create_table(at),
            "unique index" => self.create_unique_index(at)?,
            "view" => self.create_view(at)?,
            "trigger" => self.create_trigger(at)?,
            "type" | "domain" => self.create_type(object, at)?,
            "function" | "procedure" => {
                at.eat("if not exists");
                let name = at.name()?.name.to_lowercase();
                let quoted = at.after("as").filter(|_| self.dialect == Dialect::Postgres);
                let body = match quoted.and_then(|at| Some((at.string()?, at.line()))) {
                    // A body in another language may not be SQL at all.
                    Some((text, line)) => tokens(text, line, self.dialect).unwrap_or_default(),
                    None => at.tokens.to_vec(),
                };
                self.functions.insert(name, body);
                return Ok(true);
            }
            "collation" => {
                at.eat("if not exists");
                let name = at.name()?.name;
                if at.text().to_lowercase().replace('\'', "").contains("deterministic=false") {
                    self.loose_collations.push(name);
                }
            }
            "rule" => {
                if let Some(mut target) = at.after("on insert to")
                    && let Some(table) = self.find(&target.name()?)
                {
                    let why = "rules that rewrite an INSERT are not modelled".to_owned();
                    let rule = Rule::unread(why, target.take(0));
                    let (line, name) = (at.line(), Some(at.ident()?));
                    let constraint = Constraint::new(name, line, rule);
                    self.tables[table].constraints.push(constraint);
                }
            }
            _ => return Ok(self.dialect == Dialect::Postgres && NEEDED.contains(&object)),
        }
        Ok(true)
    }

    fn create_view(&mut self, mut at: Cursor) -> Read<()> {
        at.eat("if not exists");
        let name = self.placed(at.name()?);
        let columns = if at.sees("(") { at.idents()? } else { Vec::new() };
        let mut body = at.after("as").ok_or_else(|| at.expected("`AS`"))?;
        let endings = ["with no data", "with data", "with check", "with local", "with cascaded"];
        let query = body.until(&endings).parse(Parser::parse_query).map_err(|fault| fault.cause);
        self.views.retain(|view| view.name != name);
        self.views.push(View { name, columns, query });
        Ok(())
    }

    fn create_trigger(&mut self, mut at: Cursor) -> Read<()> {
        at.eat("if not exists");
        let name = at.name()?.name;
        let events = at.until(&["on"]);
        at.expect("on")?;
        let table = self.placed(at.name()?);
        if self.dialect == Dialect::Postgres {
            at.until(&["when", "execute"]);
        }
        at.eat("for each row");
        self.triggers.retain(|other| (&other.name, &other.table) != (&name, &table));
        if events.after("insert").is_some() {
            self.triggers.push(DraftTrigger { name, table, action: at.tokens.to_vec() });
        }
        Ok(())
    }

    fn create_type(&mut self, object: &str, mut at: Cursor) -> Read<()> {
        let name = self.placed(at.name()?);
        at.eat("as");
        let plain = |ty| Domain { column: Column::new("value", ty), constraints: Vec::new() };
        let domain = if object == "domain" {
            let mut domain = self.typed("value", &mut at)?;
            self.options(&mut domain, at)?;
            domain
        } else if at.eat("enum") {
            let items = at.group()?.items();
            plain(Type::Enum(items.iter().filter_map(Cursor::string).map(Into::into).collect()))
        } else if at.sees("(") && at.places().all(|at| !at.sees("=")) {
            let fields = at.group()?.items().into_iter().map(|field| self.column(field));
            plain(Type::Record(fields.map(|field| Ok(field?.column.ty)).collect::<Read<_>>()?))
        } else {
            return Ok(());
        };
        self.types.retain(|(other, _)| *other != name);
        self.types.push((name, domain));
        Ok(())
    }

    /// The change also reaches the columns that already have the type.
    fn alter_type(&mut self, mut at: Cursor) -> Read<bool> {
        let name = at.name()?;
        let Some(id) = self.find_type(&name).filter(|_| !at.sees("owner")) else {
            return Ok(false);
        };
        let mut domain = self.types[id].1.clone();
        let (old, known) = (domain.column.ty.clone(), domain.constraints.len());
        let labels: Vec<_> = at.places().filter_map(|at| at.string()).collect();
        let is_named = |declared: &str| {
            let last = declared.rsplit('.').next().unwrap_or_default();
            last.trim_matches('"').eq_ignore_ascii_case(&name.name)
        };
        if at.eat("rename to") {
            self.types[id].0.name = at.ident()?;
        } else if let (Type::Enum(all), [label, other @ ..]) = (&mut domain.column.ty, &labels[..])
        {
            let place = |label: &str| all.iter().position(|own| own == label);
            match (place(label), other.first()) {
                (Some(place), Some(new)) if at.sees("rename") => all[place] = (*new).to_owned(),
                (Some(_), _) => {}
                (None, neighbour) => {
                    let after = usize::from(at.after("after").is_some());
                    let place = neighbour.and_then(|n| place(n)).map_or(all.len(), |p| p + after);
                    all.insert(place, (*label).to_owned());
                }
            }
        } else if at.eat_any(&["add", "set"]).is_some() && !at.sees_any(&["schema", "attribute"]) {
            self.options(&mut domain, at)?;
        } else if at.sees("drop not null") && !domain.column.nullable {
            // A column does not say whether its NOT NULL is its own or its domain's.
            let mut columns = self.tables.iter().flat_map(|draft| &draft.table.columns);
            if columns.any(|column| is_named(&column.declared)) {
                return Err(
                    at.fault("a domain in use cannot lose its NOT NULL here; declare it without")
                );
            }
            domain.column.nullable = true;
        } else if at.sees("drop constraint") {
            // Each table has copies of the domain's checks, which only their line tells from its own.
            let lines: Vec<_> = domain.constraints.iter().map(|each| each.line).collect();
            let copies = self.tables.iter_mut().flat_map(|draft| &mut draft.constraints);
            for each in copies.chain(&mut domain.constraints) {
                each.doubtful |= lines.contains(&each.line);
            }
        }
        for draft in &mut self.tables {
            for column in draft.table.columns.iter_mut().filter(|c| c.ty == old) {
                if is_named(&column.declared) {
                    column.ty = domain.column.ty.clone();
                    column.nullable &= domain.column.nullable;
                    for mut constraint in domain.constraints[known..].iter().cloned() {
                        constraint.rule.rename(self.dialect, "value", &column.name);
                        draft.constraints.push(constraint);
                    }
                }
            }
        }
        self.types[id].1 = domain;
        Ok(true)
    }

    /// Only a drop of what this file made is kept for building the schema.
    fn drop_object(&mut self, mut at: Cursor) -> Read<bool> {
        at.eat("materialized");
        let object = at.eat_any(&["table", "view", "index", "trigger"]);
        at.eat("concurrently");
        at.eat("if exists");
        let size = |draft: &Self| {
            let constraints: usize = draft.tables.iter().map(|t| t.constraints.len() + 1).sum();
            constraints + draft.views.len() + draft.triggers.len()
        };
        let (before, dialect) = (size(self), self.dialect);
        for mut item in at.items().into_iter().filter(|_| object.is_some()) {
            let name = item.name()?;
            let on = item.after("on").and_then(|mut on| on.name().ok());
            let within = |table: &crate::Name| on.as_ref().is_none_or(|on| on.name == table.name);
            match (object, self.find(&name), self.find_view(&name)) {
                (Some("table"), Some(id), _) => {
                    self.triggers.retain(|trigger| trigger.table.name != name.name);
                    let refers = |each: &Constraint| matches!(&each.rule, Rule::Foreign { parent, .. } if parent.find(dialect, [&name]).is_some());
                    let cascades = dialect == Dialect::Postgres && at.after("cascade").is_some();
                    for draft in self.tables.iter_mut().filter(|_| cascades) {
                        draft.constraints.retain(|each| !refers(each));
                    }
                    self.tables.remove(id);
                }
                (Some("view"), _, Some(id)) => drop(self.views.remove(id)),
                (Some("trigger"), ..) => {
                    self.triggers.retain(|t| t.name != name.name || !within(&t.table));
                }
                (Some("index"), ..) => (self.tables.iter_mut())
                    .filter(|draft| within(&draft.table.name))
                    .for_each(|draft| _ = draft.drop_constraint(dialect, &name.name)),
                _ => {}
            }
        }
        Ok(size(self) < before)
    }
}
