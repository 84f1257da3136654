//! Keys, references, checks and exclusions.

use sqlparser::ast::Expr;
use sqlparser::tokenizer::Token;

use super::cursor::{Cursor, Read, tokens};
use super::draft::{Constraint, Rule, column_expr};
use crate::Dialect;

/// Whether an item of `CREATE TABLE` or `ALTER TABLE ADD` is something else than a column.
pub fn starts(at: Cursor) -> bool {
    let common = ["constraint", "primary key", "unique", "foreign key", "check", "period for"];
    at.sees_any(&common)
        || at.sees_any(match at.dialect {
            Dialect::Mysql => {
                &["key", "index", "fulltext", "spatial", "vector key", "vector index"]
            }
            Dialect::Postgres => &["exclude using", "exclude ("],
            Dialect::Sqlite => &[],
        })
}

/// Reads the constraints of one item: one, none for a plain index, or several in SQLite, which
/// needs no comma between them.
pub fn read(mut at: Cursor) -> Read<Vec<Constraint>> {
    const KINDS: &[&str] = &["primary key", "unique", "foreign key", "check", "exclude"];
    let line = at.line();
    let named = at.eat("constraint") && !at.sees_any(KINDS);
    let mut name = if named { Some(at.ident()?) } else { None };
    let rule = match at.eat_any(KINDS) {
        Some("check") => check(at.group()?)?,
        Some("exclude") => exclusion(at)?,
        Some(kind) => {
            at.eat_any(&["key", "index"]);
            at.eat_any(&["nulls distinct", "if not exists"]);
            let nulls_equal = at.eat("nulls not distinct");
            if !at.sees_any(&["(", "using"]) {
                name = name.or(Some(at.ident()?));
            }
            at.until(&["("]);
            if kind == "foreign key" {
                let columns = at.idents()?;
                at.expect("references")?;
                references(columns, &mut at)?
            } else {
                key(kind == "primary key", at.group()?, None, nulls_equal)
            }
        }
        None if named && !at.sees("not null") => return Err(at.expected("a constraint")),
        None => return Ok(Vec::new()),
    };
    let rest = at.until(&["constraint", "primary key", "unique", "foreign key", "check"]);
    let deferrable = rest.after("initially deferred").is_some()
        || (rest.after("deferrable").is_some() && rest.after("not deferrable").is_none());
    let mut found = vec![Constraint { deferrable, ..Constraint::new(name, line, rule) }];
    if rest.after("not enforced").is_some() {
        found.clear();
    }
    if !at.is_done() {
        found.extend(read(at)?);
    }
    Ok(found)
}

pub fn check(text: Cursor) -> Read<Rule> {
    // No syntax that the parser lacks ends like this.
    let dangling = text.places().last().is_none_or(|last| {
        last.sees_any(&[
            "and", "or", "not", "in", "like", "between", "=", "<", ">", "<=", ">=", "<>",
        ])
    });
    match text.expr() {
        Ok(expr) => Ok(Rule::Check(Box::new(expr))),
        Err(_) if dangling => Err(text.fault("this CHECK ends before its condition does")),
        Err(fault) => Ok(Rule::unread(format!("cannot read its condition: {}", fault.cause), text)),
    }
}

/// Reads what follows `REFERENCES`.
pub fn references(columns: Vec<String>, at: &mut Cursor) -> Read<Rule> {
    let parent = at.name()?;
    let parent_columns = if at.sees("(") { at.idents()? } else { Vec::new() };
    let mut match_full = false;
    while let Some(clause) = at.eat_any(&["match", "on delete", "on update", "on insert"]) {
        match_full |= clause == "match" && at.sees("full") && at.dialect == Dialect::Postgres;
        at.eat_any(&["set", "no"]);
        at.skip();
        if at.sees("(") {
            at.skip();
        }
    }
    Ok(Rule::Foreign { columns, parent, parent_columns, match_full })
}

pub fn key(primary: bool, list: Cursor, filter: Option<Cursor>, nulls_equal: bool) -> Rule {
    let (overlapping, items): (Vec<_>, Vec<_>) =
        list.items().into_iter().partition(|item| item.after("without overlaps").is_some());
    if !overlapping.is_empty() {
        let met_if_distinct = items.into_iter().flat_map(Cursor::words).collect();
        let met_if_apart = overlapping[0].words();
        let why = "WITHOUT OVERLAPS is not modelled".to_owned();
        return Rule::Unread { why, words: list.words(), met_if_distinct, met_if_apart };
    }
    let parts: Read<Vec<_>> = items.into_iter().map(part).collect();
    match (parts, filter.map(Cursor::expr).transpose()) {
        (Ok(parts), Ok(filter)) => {
            Rule::Key { primary, parts, filter: filter.map(Box::new), nulls_equal }
        }
        (Err(fault), _) | (_, Err(fault)) => Rule::Unread {
            why: format!("cannot read its key: {}", fault.cause),
            words: list.words(),
            met_if_distinct: list.words(),
            met_if_apart: Vec::new(),
        },
    }
}

/// One part of an index, less its order and operator class.
pub fn part(item: Cursor) -> Read<Expr> {
    let dialect = item.dialect;
    let parsed = |text: String| Cursor::new(dialect, &tokens(&text, item.line(), dialect)?).expr();
    let mut at = item;
    if dialect == Dialect::Sqlite && at.string().is_none() {
        let head = at.until(&["collate", "asc", "desc", "autoincrement"]);
        if head.tokens.len() > 1 {
            return head.expr();
        }
        at = item;
    }
    if matches!(at.peek(), Token::LParen) {
        return at.group()?.expr();
    }
    let name = at.name()?.name;
    let column = column_expr(dialect, &name);
    let quoted = dialect.quote(&name);
    if at.sees("(") {
        return match at.group()?.number().filter(|_| dialect == Dialect::Mysql) {
            Some(length) => parsed(format!("substr({quoted}, 1, {length})")),
            None => { item }.take(item.tokens.len() - at.tokens.len()).expr(),
        };
    }
    if at.sees("collate nocase") { parsed(format!("lower({quoted})")) } else { Ok(column) }
}

/// Rows that differ in the columns compared by `=` never exclude each other.
fn exclusion(mut at: Cursor) -> Read<Rule> {
    at.until(&["("]);
    let list = at.group()?;
    let equal = list.items().into_iter().filter(|item| item.after("with =").is_some());
    let mut met_if_distinct: Vec<_> = equal.flat_map(Cursor::words).collect();
    if met_if_distinct.is_empty() {
        met_if_distinct = list.words();
    }
    let why = "exclusion constraints are not modelled".to_owned();
    let met_if_apart = list.items().into_iter().find(|item| item.after("with &&").is_some());
    let met_if_apart = met_if_apart.map(Cursor::words).unwrap_or_default();
    Ok(Rule::Unread { why, words: list.words(), met_if_distinct, met_if_apart })
}
