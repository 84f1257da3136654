//! A file of queries, which end in `;` or stand one to a line.

use sql::Dialect;
use sqlparser::ast::{Query, Statement};
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan, Whitespace};

use crate::text::{self, Fault, Strings};

pub struct Entry {
    pub line: usize,
    pub text: String,
    /// `None` for a statement of another kind.
    pub query: Option<Query>,
    /// From comments of the form `-- justified: WORDS => REASON`.
    pub justifications: Vec<(String, String)>,
}

fn is_blank(token: &TokenWithSpan) -> bool {
    matches!(token.token, Token::Whitespace(_))
}

pub fn entries(dialect: Dialect, text: &str) -> Result<Vec<Entry>, Fault> {
    let tokens = text::tokens(dialect, text, Strings::Kept)?;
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
    use Keyword::{DELETE, INSERT, SELECT, SET, SHOW, UPDATE, WITH};
    let words: Vec<usize> = (0..tokens.len()).filter(|&at| !is_blank(&tokens[at])).collect();
    let (mut all, mut start, mut depth) = (Vec::new(), 0, 0);
    let mut first_fault = None;
    for pair in words.windows(2) {
        let (last, next) = (&tokens[pair[0]], &tokens[pair[1]]);
        depth += i32::from(last.token == Token::LParen) - i32::from(last.token == Token::RParen);
        let opens = match &next.token {
            Token::Word(word) => {
                [SELECT, WITH, INSERT, UPDATE, DELETE, SET, SHOW].contains(&word.keyword)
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
    let one_line = !all.is_empty() || tokens.len() > text::MOST_TOKENS;
    all.push(
        entry(dialect, &tokens[start..])
            .map_err(|fault| first_fault.filter(|_| one_line).unwrap_or(fault))?,
    );
    Ok(all)
}

fn entry(dialect: Dialect, tokens: &[TokenWithSpan]) -> Result<Entry, Fault> {
    let statement =
        text::parse(dialect, tokens.to_vec(), Strings::Kept, |parser| parser.parse_statement())?;
    let justification = |token: &TokenWithSpan| {
        let Token::Whitespace(Whitespace::SingleLineComment { comment, .. }) = &token.token else {
            return None;
        };
        let (words, reason) = comment.trim().strip_prefix("justified:")?.rsplit_once("=>")?;
        Some((words.trim().to_owned(), reason.trim().to_owned()))
    };
    Ok(Entry {
        line: tokens
            .iter()
            .find(|token| !is_blank(token))
            .map_or(1, |token| token.span.start.line as usize),
        text: statement.to_string(),
        query: if let Statement::Query(query) = statement { Some(*query) } else { None },
        justifications: tokens.iter().filter_map(justification).collect(),
    })
}
