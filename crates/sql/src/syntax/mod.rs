//! SQL text to `sqlparser`'s trees, with the forms that it lacks spelt in a way that it reads.

mod precedence;

use sqlparser::keywords::Keyword;
use sqlparser::parser::{Parser, ParserError, ParserOptions};
use sqlparser::tokenizer::{Span, Token, TokenWithSpan, Tokenizer, Whitespace};

use crate::Dialect;

/// Of one query or condition.
pub const MOST_TOKENS: usize = 20_000;
/// A chain of operators is a tree of this depth, and all that walks one needs stack for it.
const MOST_OPERATORS: usize = 2_000;

/// What is wrong with a text, and on which line.
#[derive(Clone, Debug)]
pub struct Fault {
    pub line: usize,
    pub cause: String,
}

impl Fault {
    pub fn in_file(self, file: impl std::fmt::Display) -> anyhow::Error {
        anyhow::anyhow!("{file}:{}: {}", self.line, self.cause)
    }
}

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
    tokenizer
        .tokenize_with_location()
        .map_err(|error| Fault { line: error.location.line.max(1) as usize, cause: error.message })
}

pub fn is_blank(token: &TokenWithSpan) -> bool {
    matches!(token.token, Token::Whitespace(_))
}

/// Reads all of `tokens` by `rule`.
pub fn parse<T>(
    dialect: Dialect,
    tokens: &[TokenWithSpan],
    strings: Strings,
    rule: impl FnOnce(&mut Parser<'static>) -> Result<T, ParserError>,
) -> Result<T, Fault> {
    let words = || tokens.iter().filter(|token| !is_blank(token));
    let line = |token: Option<&TokenWithSpan>| {
        token.map_or(1, |token| token.span.start.line.max(1) as usize)
    };
    for (count, most, what) in [
        (words().count(), MOST_TOKENS, "words and signs"),
        (words().filter(|token| is_operator(&token.token)).count(), MOST_OPERATORS, "operators"),
    ] {
        if count > most {
            return Err(Fault {
                line: line(words().next()),
                cause: format!("the SQL has more than {most} {what}"),
            });
        }
    }
    let options = ParserOptions::new().with_unescape(strings == Strings::Read);
    let mut parser = Parser::new(dialect.grammar())
        .with_options(options)
        .with_tokens_with_locations(precedence::bracketed(dialect, respelt(dialect, tokens)));
    let whole = rule(&mut parser).and_then(|tree| parser.expect_token(&Token::EOF).map(|_| tree));
    // sqlparser gives a place only as part of its message.
    whole.map_err(|error| {
        let message = match error {
            ParserError::TokenizerError(message) | ParserError::ParserError(message) => message,
            ParserError::RecursionLimitExceeded => "the SQL is nested too deeply".into(),
        };
        let (cause, place) = message.rsplit_once(" at Line: ").unwrap_or((&message, ""));
        let named = place.split(',').next().and_then(|line| line.parse().ok());
        Fault { line: named.unwrap_or(line(words().next_back())), cause: cause.to_owned() }
    })
}

fn is_operator(token: &Token) -> bool {
    use Keyword::*;
    match token {
        Token::Word(word) => {
            [AND, OR, XOR, IS, IN, LIKE, DIV, COLLATE, UNION, JOIN].contains(&word.keyword)
        }
        Token::Comma | Token::Period | Token::LParen => false,
        _ => !ends_operand(token),
    }
}

/// Whether an operator can follow.
fn ends_operand(token: &Token) -> bool {
    use Keyword::*;
    const LEADS: &[Keyword] = &[
        SELECT, DISTINCT, FROM, WHERE, ON, BY, HAVING, LIMIT, OFFSET, SET, AS, AND, OR, NOT, IS,
        IN, LIKE, ILIKE, BETWEEN, CASE, WHEN, THEN, ELSE, INTERVAL,
    ];
    match token {
        Token::Word(word) => !LEADS.contains(&word.keyword),
        other => matches!(
            other,
            Token::Number(..)
                | Token::SingleQuotedString(_)
                | Token::DoubleQuotedString(_)
                | Token::EscapedStringLiteral(_)
                | Token::HexStringLiteral(_)
                | Token::Placeholder(_)
                | Token::RParen
                | Token::RBracket
        ),
    }
}

/// The same SQL in tokens that `sqlparser` reads rightly. Each placeholder gets a name or a number.
fn respelt(dialect: Dialect, tokens: &[TokenWithSpan]) -> Vec<TokenWithSpan> {
    use Dialect::{Mysql, Postgres, Sqlite};
    use Token::{LParen, Mod, Placeholder, RParen, Word};
    let assigns = tokens.iter().any(|token| token.token == Token::Assignment);
    let (mut out, mut at, mut after_operand, mut count) = (Vec::new(), 0, false, 0usize);
    while let Some(TokenWithSpan { token, span }) = tokens.get(at) {
        let ahead = |by: usize| tokens.get(at + by).map_or(&Token::EOF, |token| &token.token);
        let gap = 1 + tokens[at + 1..].iter().take_while(|token| is_blank(token)).take(50).count();
        let is = |token: &Token, text: &str| matches!(token, Word(word) if word.quote_style.is_none() && word.value.eq_ignore_ascii_case(text));
        if let Placeholder(name) = token {
            count = count.max(
                name.get(1..).and_then(|number| number.parse::<u16>().ok()).map_or(0, usize::from),
            );
        }
        let mut numbered = || {
            count += 1;
            Placeholder(format!("{}{count}", if dialect == Postgres { '$' } else { '?' }))
        };
        let (taken, new) = match (dialect, after_operand, token, ahead(1)) {
            (_, _, Token::Whitespace(_), _) => {
                // Only adjacency counts from here on.
                out.push(TokenWithSpan::new(Token::Whitespace(Whitespace::Space), *span));
                at += 1;
                continue;
            }
            (.., Placeholder(name), _) if name == "?" => (1, vec![numbered()]),
            (_, false, Token::Question, _) => (1, vec![numbered()]),
            (_, true, Token::CustomBinaryOperator(sign), _) => (
                1,
                before_question_mark(sign)
                    .map_or_else(|| vec![token.clone()], |sign| vec![sign, numbered()]),
            ),
            (_, false, Mod, next) if is(next, "s") => (2, vec![numbered()]),
            (_, false, Mod, LParen) if *ahead(3) == RParen && is(ahead(4), "s") => {
                (5, vec![Placeholder(format!(":{}", ahead(2)))])
            }
            (_, false, Token::AtSign, Word(name)) => {
                (2, vec![Placeholder(format!("@{}", name.value))])
            }
            (Mysql, false, Word(name), _)
                if !assigns && name.quote_style.is_none() && name.value.rfind('@') == Some(0) =>
            {
                (1, vec![Placeholder(name.value.clone())])
            }
            (Mysql, _, Token::StringConcat, _) => (1, vec![Token::make_keyword("OR")]),
            (Mysql, _, Token::Overlap, _) => (1, vec![Token::make_keyword("AND")]),
            (Mysql, true, ..)
                if is(token, "mod") && ![Token::Comma, Token::EOF].contains(ahead(gap)) =>
            {
                (1, vec![Mod])
            }
            (Postgres | Sqlite, true, ..) if is(token, "isnull") => {
                (1, ["IS", "NULL"].map(Token::make_keyword).into())
            }
            (Sqlite, true, ..) if is(token, "not") && is(ahead(gap), "glob") => {
                (gap + 1, vec![Token::CustomBinaryOperator("NOT GLOB".into())])
            }
            (Postgres | Sqlite, _, Token::HexStringLiteral(digits), _) => {
                (1, vec![hexadecimal(digits, *span).unwrap_or_else(|| token.clone())])
            }
            _ => (1, vec![token.clone()]),
        };
        after_operand = new.last().is_some_and(ends_operand);
        out.extend(new.into_iter().map(|token| TokenWithSpan::new(token, *span)));
        at += taken;
    }
    out
}

/// PostgreSQL's tokenizer takes `=?` for one operator.
fn before_question_mark(sign: &str) -> Option<Token> {
    let known = [Token::Eq, Token::Neq, Token::Lt, Token::LtEq, Token::Gt, Token::GtEq];
    let sign = sign.strip_suffix('?')?.replace("!=", "<>");
    known.into_iter().find(|token| token.to_string() == sign)
}

/// `0x1F` is a number, but has the same token as the bytes `X'1F'`.
fn hexadecimal(digits: &str, span: Span) -> Option<Token> {
    let is_number = span.end.column.checked_sub(span.start.column)? as usize == digits.len() + 2;
    let number = i64::from_str_radix(digits, 16).ok().filter(|_| is_number)?;
    Some(Token::Number(number.to_string(), false))
}
