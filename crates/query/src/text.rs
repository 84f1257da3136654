//! SQL text in, and faults that say where they are.

use std::fmt;
use std::ops::ControlFlow;

use sql::Dialect;
use sqlparser::ast::{
    Expr, Ident, Query, Select, SetExpr, Value, ValueWithSpan, Visit, Visitor,
    visit_expressions_mut,
};
use sqlparser::parser::{Parser, ParserError, ParserOptions};
use sqlparser::tokenizer::{Span, Token, TokenWithSpan, Tokenizer};

/// Longer chains of operators than this would overflow the stack of what walks them.
pub const MOST_TOKENS: usize = 20_000;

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

    /// sqlparser gives a place only as part of its message.
    pub(crate) fn of_parser(error: &ParserError, otherwise: usize) -> Self {
        let message = error.to_string();
        let message = message.trim_start_matches("sql parser error: ");
        let (cause, place) = message.rsplit_once(" at Line: ").unwrap_or((message, ""));
        let line = place.split(',').next().and_then(|line| line.parse().ok());
        Self { line: line.unwrap_or(otherwise), cause: cause.to_owned(), unsupported: false }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.cause)
    }
}

impl std::error::Error for Fault {}

/// What becomes of the escapes in strings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strings {
    /// They are read, so that the tree holds values.
    Read,
    /// They are kept, so that the tree prints as SQL that means the same.
    Kept,
}

pub fn tokens(dialect: Dialect, text: &str, strings: Strings) -> Result<Vec<TokenWithSpan>, Fault> {
    let mut tokenizer =
        Tokenizer::new(dialect.grammar(), text).with_unescape(strings == Strings::Read);
    tokenizer.tokenize_with_location().map_err(|error| Fault::of_parser(&error.into(), 1))
}

/// Reads all of `tokens` by `rule`.
pub fn parse<T>(
    dialect: Dialect,
    tokens: Vec<TokenWithSpan>,
    strings: Strings,
    rule: impl FnOnce(&mut Parser) -> Result<T, ParserError>,
) -> Result<T, Fault> {
    let words = || tokens.iter().filter(|token| !matches!(token.token, Token::Whitespace(_)));
    let end = words().next_back().map_or(Span::empty(), |token| token.span);
    if words().count() > MOST_TOKENS {
        return Err(Fault::at(end, format!("the SQL has more than {MOST_TOKENS} words and signs")));
    }
    let options = ParserOptions::new().with_unescape(strings == Strings::Read);
    let mut parser =
        Parser::new(dialect.grammar()).with_options(options).with_tokens_with_locations(tokens);
    let whole = rule(&mut parser).and_then(|tree| parser.expect_token(&Token::EOF).map(|_| tree));
    whole.map_err(|error| Fault::of_parser(&error, end.start.line.max(1) as usize))
}

pub fn expression(dialect: Dialect, text: &str, strings: Strings) -> Result<Expr, Fault> {
    parse(dialect, tokens(dialect, text, strings)?, strings, |parser| parser.parse_expr())
}

/// Visits the expressions in `tree` that are outside its subqueries, and then gives those.
pub fn outside_subqueries(tree: &impl Visit, visit: impl FnMut(&Expr)) -> Vec<Query> {
    struct Shallow<F> {
        depth: usize,
        visit: F,
        subqueries: Vec<Query>,
    }
    impl<F: FnMut(&Expr)> Visitor for Shallow<F> {
        type Break = ();

        fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
            self.subqueries.extend((self.depth == 0).then(|| query.clone()));
            self.depth += 1;
            ControlFlow::Continue(())
        }

        fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
            self.depth -= 1;
            ControlFlow::Continue(())
        }

        fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
            if self.depth == 0 {
                (self.visit)(expr);
            }
            ControlFlow::Continue(())
        }
    }
    let mut shallow = Shallow { depth: 0, visit, subqueries: Vec::new() };
    let _ = tree.visit(&mut shallow);
    shallow.subqueries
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

/// An expression that was read with [`Strings::Kept`], with a literal in place of each input.
pub fn with_inputs(
    dialect: Dialect,
    mut tree: Expr,
    inputs: &[sql::Column],
    values: &[sql::Value],
) -> String {
    let _ = visit_expressions_mut(&mut tree, |expr| {
        if let Expr::Value(ValueWithSpan { value: Value::Placeholder(name), .. }) = expr
            && let Some((input, value)) =
                inputs.iter().zip(values).find(|pair| name.get(1..) == Some(&pair.0.name))
        {
            *expr = Expr::Identifier(Ident::new(typed_literal(dialect, value, &input.ty)));
        }
        ControlFlow::<()>::Continue(())
    });
    tree.to_string()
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
