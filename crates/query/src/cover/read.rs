//! A file of queries, which end in `;` or stand one to a line.

use sql::Dialect;
use sql::syntax::{self, is_blank};
use sqlparser::ast::Query;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan, Whitespace};

use super::statement;
use crate::text::{Fault, Strings};

pub struct Entry {
    pub line: usize,
    pub text: String,
    /// What the statement reads; `None` if that is nothing.
    pub(super) query: Option<Query>,
    /// The names of its placeholders, but for those in `counts`.
    pub(super) parameters: Vec<String>,
    /// The placeholders of LIMIT and OFFSET, with the numbers that stand for them in `query`.
    pub(super) counts: Vec<(String, u8)>,
    /// From comments of the form `-- justified: WORDS => REASON`.
    pub(super) justifications: Vec<(String, String)>,
}

pub fn entries(dialect: Dialect, text: &str) -> Result<Vec<Entry>, Fault> {
    let tokens = syntax::tokens(dialect, text, Strings::Kept)?;
    let mut all = Vec::new();
    for chunk in tokens
        .split(|token| token.token == Token::SemiColon)
        .filter(|chunk| !chunk.iter().all(is_blank))
    {
        match entry(dialect, chunk) {
            Ok(whole) => all.push(whole),
            Err(_) => all.extend(by_line(dialect, chunk)?),
        }
    }
    Ok(all)
}

/// A statement ends before a line that starts another, if it is whole by then.
fn by_line(dialect: Dialect, tokens: &[TokenWithSpan]) -> Result<Vec<Entry>, Fault> {
    use Keyword::{
        BEGIN, COMMIT, DELETE, INSERT, REPLACE, ROLLBACK, SELECT, SET, SHOW, UPDATE, WITH,
    };
    let words: Vec<usize> = (0..tokens.len()).filter(|&at| !is_blank(&tokens[at])).collect();
    let (mut all, mut start, mut depth) = (Vec::new(), 0, 0);
    let mut first_fault = None;
    for pair in words.windows(2) {
        let (last, next) = (&tokens[pair[0]], &tokens[pair[1]]);
        depth += i32::from(last.token == Token::LParen) - i32::from(last.token == Token::RParen);
        let opens = match &next.token {
            Token::Word(word) => {
                [SELECT, WITH, INSERT, REPLACE, UPDATE, DELETE, SET, SHOW, BEGIN, COMMIT, ROLLBACK]
                    .contains(&word.keyword)
            }
            other => *other == Token::LParen,
        };
        if opens && depth == 0 && next.span.start.line > last.span.end.line {
            match entry(dialect, &tokens[start..=pair[0]]) {
                Ok(whole) => {
                    all.push(whole);
                    (start, first_fault) = (pair[0] + 1, None);
                }
                Err(fault) => drop(first_fault.get_or_insert(fault)),
            }
        }
    }
    // Among one-line queries, the fault is in the first line that is not whole.
    let one_line = !all.is_empty() || tokens.len() > syntax::MOST_TOKENS;
    all.push(
        entry(dialect, &tokens[start..])
            .map_err(|fault| first_fault.filter(|_| one_line).unwrap_or(fault))?,
    );
    Ok(all)
}

fn entry(dialect: Dialect, tokens: &[TokenWithSpan]) -> Result<Entry, Fault> {
    let statement =
        syntax::parse(dialect, tokens, Strings::Kept, |parser| parser.parse_statement())?;
    let justification = |token: &TokenWithSpan| {
        let Token::Whitespace(Whitespace::SingleLineComment { comment, .. }) = &token.token else {
            return None;
        };
        let (words, reason) = comment.trim().strip_prefix("justified:")?.rsplit_once("=>")?;
        Some((words.trim().to_owned(), reason.trim().to_owned()))
    };
    let text = statement.to_string();
    let mut query = statement::reading(dialect, statement)?;
    let counts = query.as_mut().map(statement::fix_counts).unwrap_or_default();
    let parameters = query.as_ref().map(statement::parameters).unwrap_or_default();
    Ok(Entry {
        line: tokens
            .iter()
            .find(|token| !is_blank(token))
            .map_or(1, |token| token.span.start.line as usize),
        text,
        query,
        parameters,
        counts,
        justifications: tokens.iter().filter_map(justification).collect(),
    })
}
