//! SQL text in, and faults that say where they are.

use std::fmt;

use sql::Dialect;
pub use sql::syntax::Strings;
use sql::syntax::{self, parse, tokens};
use sql::walk::{Part, Tree};
use sqlparser::ast::{Expr, Ident, Query, Select, SetExpr, Value, ValueWithSpan};
use sqlparser::tokenizer::Span;

use crate::catalog::Input;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// From 1, within the text that was read.
    pub line: usize,
    pub cause: String,
    /// The SQL may well be right, but we do not understand it.
    pub unsupported: bool,
}

impl Fault {
    pub(crate) fn at(span: Span, cause: String) -> Self {
        Self { line: span.start.line.max(1) as usize, cause, unsupported: false }
    }

    pub(crate) fn unsupported(span: Span, what: &str) -> Self {
        Self { unsupported: true, ..Self::at(span, format!("{what} is not supported")) }
    }
}

impl From<syntax::Fault> for Fault {
    fn from(syntax::Fault { line, cause }: syntax::Fault) -> Self {
        Self { line, cause, unsupported: false }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.cause)
    }
}

impl std::error::Error for Fault {}

pub fn expression(dialect: Dialect, text: &str, strings: Strings) -> Result<Expr, Fault> {
    Ok(parse(dialect, &tokens(dialect, text, strings)?, strings, |parser| parser.parse_expr())?)
}

pub fn query(dialect: Dialect, text: &str) -> Result<Query, Fault> {
    let tokens = tokens(dialect, text, Strings::Kept)?;
    Ok(*parse(dialect, &tokens, Strings::Kept, |parser| parser.parse_query())?)
}

/// The name or number of a placeholder, without its sign.
pub fn placeholder(expr: &Expr) -> Option<&str> {
    let Expr::Value(ValueWithSpan { value: Value::Placeholder(name), .. }) = expr else {
        return None;
    };
    name.get(1..)
}

/// Visits the expressions in `tree` that are outside its subqueries, and then gives those.
pub fn outside_subqueries(tree: &impl Tree, mut visit: impl FnMut(&Expr)) -> Vec<Query> {
    let (mut depth, mut subqueries) = (0, Vec::new());
    tree.walk(&mut |part| match part {
        Part::Query(query) => {
            subqueries.extend((depth == 0).then(|| query.clone()));
            depth += 1;
        }
        Part::EndOfQuery => depth -= 1,
        Part::Expr(expr) if depth == 0 => visit(expr),
        _ => {}
    });
    subqueries
}

/// The columns that an expression names outside its subqueries, each once.
pub fn columns(expr: &Expr) -> Vec<Vec<Ident>> {
    let mut all = Vec::new();
    outside_subqueries(expr, |expr| {
        let path = match expr {
            Expr::Identifier(word) => vec![word.clone()],
            Expr::CompoundIdentifier(path) => path.clone(),
            _ => return,
        };
        if !all.contains(&path) {
            all.push(path);
        }
    });
    all
}

/// SQL that was read with [`Strings::Kept`], with a literal in place of each input.
pub fn with_inputs(
    dialect: Dialect,
    mut tree: impl Tree + ToString,
    inputs: &[Input],
    values: &[sql::Value],
) -> String {
    tree.each_expr_mut(|expr| {
        if let Some(name) = placeholder(expr)
            && let Some((input, value)) = inputs.iter().zip(values).find(|pair| name == pair.0.name)
        {
            *expr = Expr::Identifier(Ident::new(typed_literal(dialect, value, &input.ty)));
        }
    });
    tree.to_string()
}

/// The same of a query's text.
pub fn query_with_inputs(
    dialect: Dialect,
    text: &str,
    inputs: &[Input],
    values: &[sql::Value],
) -> String {
    let tree = (!inputs.is_empty()).then(|| query(dialect, text).ok()).flatten();
    tree.map_or_else(|| text.to_owned(), |tree| with_inputs(dialect, tree, inputs, values))
}

fn typed_literal(dialect: Dialect, value: &sql::Value, ty: &sql::Type) -> String {
    use sql::Type;
    let literal = sql::script::literal(dialect, value, ty);
    let name = match (dialect, ty) {
        (Dialect::Sqlite, _) => None,
        (_, Type::Date) => Some("DATE"),
        (_, Type::Time) => Some("TIME"),
        (Dialect::Mysql, Type::Timestamp { .. }) => Some("DATETIME"),
        (Dialect::Mysql, _) => None,
        (_, Type::Timestamp { zoned, .. }) => {
            Some(if *zoned { "TIMESTAMPTZ" } else { "TIMESTAMP" })
        }
        (_, Type::Bytes { .. }) => Some("BYTEA"),
        (_, Type::Json) => Some("JSONB"),
        (_, Type::Other { name, .. }) if name == "interval" => Some("INTERVAL"),
        (_, Type::Decimal { .. }) => Some("NUMERIC"),
        (_, Type::Float { .. }) => Some("FLOAT"),
        (_, Type::Int { max, .. }) => {
            Some(if *max > i32::MAX.into() { "BIGINT" } else { "INTEGER" })
        }
        _ => None,
    };
    name.map_or_else(|| format!("({literal})"), |name| format!("CAST({literal} AS {name})"))
}

/// The SELECTs that a query's body joins by UNION and its kin, apart from those in brackets.
pub fn selects(body: &SetExpr) -> Vec<&Select> {
    match body {
        SetExpr::Select(select) => vec![select],
        SetExpr::SetOperation { left, right, .. } => [selects(left), selects(right)].concat(),
        _ => Vec::new(),
    }
}
