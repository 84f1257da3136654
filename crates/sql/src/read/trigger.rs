//! What the text of a trigger tells about the rows that it refuses, changes and adds.

use rustc_hash::FxHashMap;

use sqlparser::ast::{BinaryOperator, Expr};
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::cursor::Cursor;
use super::draft::DraftTrigger;
use super::partition::joined;
use crate::walk::Tree;
use crate::{Check, Dialect, Schema, TableId, Trigger};

const REFUSALS: &[&str] = &["raise", "signal", "assert"];
const MESSAGES: &[&str] =
    &["raise notice", "raise warning", "raise info", "raise log", "raise debug"];

pub fn add(
    schema: &mut Schema,
    table: TableId,
    draft: &DraftTrigger,
    functions: &FxHashMap<String, Vec<TokenWithSpan>>,
) {
    let dialect = schema.dialect;
    let mut action = Cursor::new(dialect, &draft.action);
    let when = action.eat("when").then(|| action.until(&["begin", "execute"]));
    // The action, then each function that it calls, directly or not.
    let mut texts = vec![action];
    let mut seen = Vec::new();
    let mut next = 0;
    while let Some(&text) = texts.get(next) {
        for word in text.words().into_iter().map(|word| word.to_lowercase()) {
            if let Some(body) = functions.get(&word).filter(|_| !seen.contains(&word)) {
                texts.push(Cursor::new(dialect, body));
                seen.push(word);
            }
        }
        next += 1;
    }
    let mut trigger = Trigger { name: draft.name.clone(), ..Trigger::default() };
    effects(schema, table, &texts, &mut trigger);

    let main = usize::from(dialect == Dialect::Postgres).min(texts.len() - 1);
    let reader = Guards { schema, table, trigger: &trigger };
    let outer: Vec<_> = when.iter().map(|&when| reader.condition(when)).collect();
    let refusals = match dialect {
        Dialect::Sqlite => reader.of_selects(texts[main]),
        _ => reader.of_program(texts[main]),
    };
    trigger.may_refuse = texts[main + 1..].iter().any(|text| text.places().any(refuses));
    let table = &mut schema.tables[table];
    for (path, message) in refusals {
        let known: Option<Vec<_>> = outer.iter().cloned().chain(path).collect();
        match known.map(|path| joined(path, &BinaryOperator::And)) {
            None => trigger.may_refuse = true,
            Some(None) => {
                table.closed =
                    Some(format!("the trigger {} refuses every row{message}", draft.name));
            }
            Some(Some(refused)) => table.checks.push(Check {
                name: format!("the trigger {}{message}", draft.name),
                expr: Expr::IsNotTrue(Box::new(refused)),
                // An UPDATE may lead to what an INSERT may not.
                doubtful: true,
            }),
        }
    }
    table.triggers.push(trigger);
}

fn refuses(at: Cursor) -> bool {
    at.sees_any(REFUSALS) && !at.sees_any(MESSAGES)
}

fn effects(schema: &Schema, own: TableId, texts: &[Cursor], trigger: &mut Trigger) {
    let column = |table: TableId, name: &str| {
        Some((table, schema.tables[table].column(schema.dialect, name)?))
    };
    let mut tables = vec![own];
    for mut at in texts.iter().flat_map(|text| text.places()) {
        let assigning = [";", "then", "else", "begin", "set", "into"];
        let before = at;
        if let Some(lead) = at.eat_any(&assigning).filter(|_| at.eat("new .")) {
            let name = at.ident().unwrap_or_default();
            if lead == "into" || at.sees_any(&["=", ":="]) {
                trigger.writes.extend(column(own, &name));
            }
            continue;
        }
        at = before;
        let verb = at.eat_any(&["insert", "replace", "update", "from", "join"]);
        if matches!(verb, Some("insert" | "replace")) {
            at.until(&["into", ";"]);
            at.eat("into");
        }
        let named = verb.and_then(|_| schema.table_named(&at.name().ok()?));
        let Some(table) = named else { continue };
        tables.push(table);
        match verb {
            Some("insert" | "replace") => trigger.inserts_into.push(table),
            Some("update") => {
                let list = at.after("set").map(|mut list| list.until(&["where", "from", ";"]));
                let names = list.into_iter().flat_map(Cursor::items);
                trigger.writes.extend(names.filter_map(|mut at| column(table, &at.ident().ok()?)));
            }
            _ => {}
        }
    }
    for word in texts.iter().flat_map(|text| text.words()) {
        trigger.mentions.extend(tables.iter().filter_map(|&table| column(table, &word)));
    }
    trigger.mentions.sort_unstable();
    trigger.mentions.dedup();
}

/// The conditions that lead to a refusal, and its message. `None` is a condition that is not
/// about the new row alone.
type Refusal = (Vec<Option<Expr>>, String);

struct Guards<'a> {
    schema: &'a Schema,
    table: TableId,
    trigger: &'a Trigger,
}

impl Guards<'_> {
    fn condition(&self, mut at: Cursor) -> Option<Expr> {
        let (dialect, table) = (at.dialect, &self.schema.tables[self.table]);
        let mut tokens = Vec::new();
        let mut columns = Vec::new();
        while !at.is_done() {
            let token = if at.eat("new .") {
                let name = at.ident().ok()?;
                columns.push(table.column(dialect, &name)?);
                Token::make_word(&name, Some(dialect.quote_mark()))
            } else if at.eat("old .") {
                at.take(1);
                Token::make_keyword("NULL")
            } else if at.eat("tg_op") {
                Token::SingleQuotedString("INSERT".into())
            } else if at.sees("select") {
                return None;
            } else {
                at.take(1).peek().clone()
            };
            tokens.push(TokenWithSpan::wrap(token));
        }
        let expr = Cursor::new(dialect, &tokens).expr().ok()?;
        let mut names = 0;
        expr.each_expr(|expr| {
            names += usize::from(matches!(expr, Expr::Identifier(_) | Expr::CompoundIdentifier(_)));
        });
        let changed = columns.iter().any(|&id| self.trigger.writes.contains(&(self.table, id)));
        (names == columns.len() && !changed).then(|| Expr::Nested(Box::new(expr)))
    }

    /// SQLite's `SELECT RAISE(...) WHERE c` and `SELECT CASE WHEN c THEN RAISE(...) END`.
    fn of_selects(&self, mut at: Cursor) -> Vec<Refusal> {
        let mut found = Vec::new();
        at.eat("begin");
        while !at.is_done() {
            let mut statement = at.until(&[";"]);
            at.eat(";");
            let count = statement.places().filter(|at| refuses(*at)).count();
            let before = found.len();
            let filter = statement.after("where").map(|filter| self.condition(filter));
            let plain = statement.after("from").is_none() && statement.eat("select");
            if plain && refuses(statement) {
                found.push((filter.into_iter().collect(), message(statement)));
            } else if plain && statement.eat("case") {
                let mut earlier: Vec<_> = filter.into_iter().collect();
                while statement.eat("when") {
                    let test = self.condition(statement.until(&["then"]));
                    if statement.eat("then") && refuses(statement) {
                        found.push((
                            [&earlier[..], std::slice::from_ref(&test)].concat(),
                            message(statement),
                        ));
                    }
                    earlier.push(not(test));
                    statement.until(&["when"]);
                }
            }
            if found.len() - before < count {
                found.push((vec![None], String::new()));
            }
        }
        found
    }

    /// Follows `IF` and `RETURN` through PL/pgSQL or a MySQL stored program.
    fn of_program(&self, mut at: Cursor) -> Vec<Refusal> {
        let mut found = Vec::new();
        // For each open IF, the tests of its branches so far; ELSE is the lack of a last one.
        let mut open: Vec<Vec<Option<Expr>>> = Vec::new();
        let mut passed = Vec::new();
        if at.places().any(|at| at.sees_any(&["exception when", "handler for"])) {
            passed.push(None);
        }
        while !at.is_done() {
            if let Some(word) = at.eat_any(&["if", "elsif", "elseif", "else"]) {
                let mut branch =
                    if word == "if" { Vec::new() } else { open.pop().unwrap_or_default() };
                let last = branch.pop();
                branch.extend(last.map(not));
                if word != "else" {
                    branch.push(self.condition(at.until(&["then"])));
                    at.eat("then");
                }
                open.push(branch);
            } else if at.eat("end if") {
                open.pop();
            } else if at.eat_any(&["begin", ";"]).is_none() {
                let statement = at.until(&[";"]);
                let path: Option<Vec<_>> = open.concat().into_iter().collect();
                if statement.sees("return") {
                    match path.map(|path| joined(path, &BinaryOperator::And)) {
                        Some(None) => break,
                        taken => passed.push(not(taken.flatten())),
                    }
                } else if refuses(statement) && !statement.sees("assert") {
                    found.push(([passed.clone(), open.concat()].concat(), message(statement)));
                } else if statement.sees_any(&["for", "foreach", "while", "loop", "case", "repeat"])
                    || statement.places().any(refuses)
                    || statement.after("then").is_some_and(|_| statement.after("case").is_none())
                {
                    // Control flow that is not followed: nothing after it is certain.
                    passed.push(None);
                    found.extend(
                        statement.places().any(refuses).then(|| (vec![None], String::new())),
                    );
                }
            }
        }
        found
    }
}

fn not(test: Option<Expr>) -> Option<Expr> {
    test.map(|test| Expr::Nested(Box::new(Expr::IsNotTrue(Box::new(test)))))
}

/// The longest string of the statement, which is its message and not its error code.
fn message(mut statement: Cursor) -> String {
    let strings = statement.until(&["where", "when"]).places().filter_map(|at| at.string());
    strings.max_by_key(|text| text.len()).map_or_else(String::new, |text| format!(" ({text})"))
}
