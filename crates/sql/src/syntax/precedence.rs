//! Brackets around the operators that bind more tightly in MySQL and SQLite than in `sqlparser`.

use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::{ends_operand, is_blank};
use crate::Dialect;

/// `1 + doc->>'n'` becomes `1 + (doc->>'n')`, and MySQL's `!x` becomes `(NOT x)`.
pub fn bracketed(dialect: Dialect, mut tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    if dialect == Dialect::Postgres {
        return tokens;
    }
    let words: Vec<usize> = (0..tokens.len()).filter(|&at| !is_blank(&tokens[at])).collect();
    let kinds: Vec<_> = words.iter().map(|&at| &tokens[at].token).collect();
    let is_arithmetic = |at: Option<usize>| {
        use Token::{Div, Minus, Mod, Mul, Plus, StringConcat};
        matches!(
            at.and_then(|at| kinds.get(at)),
            Some(Plus | Minus | Mul | Div | Mod | StringConcat)
        )
    };
    // The first and the last word of what is to be in brackets.
    let (mut spans, mut at) = (Vec::new(), 0);
    while at < kinds.len() {
        let mut last = at;
        if dialect == Dialect::Mysql && *kinds[at] == Token::ExclamationMark {
            spans.extend(operand_end(&kinds, at + 1).map(|last| (at, last)));
        } else if let Some(path) = name_end(&kinds, at) {
            last = path;
            while let Some([Token::Arrow | Token::LongArrow, step]) = kinds.get(last + 1..last + 3)
                && ends_operand(step)
                && !matches!(step, Token::Word(_))
            {
                last += 2;
            }
            if last > path && (is_arithmetic(at.checked_sub(1)) || is_arithmetic(Some(last + 1))) {
                spans.push((at, last));
            }
        }
        at = last + 1;
    }
    let mut brackets = Vec::new();
    for (first, last) in spans {
        let start = &mut tokens[words[first]].token;
        if *start == Token::ExclamationMark {
            *start = Token::make_keyword("NOT");
        }
        brackets.extend([(words[first], Token::LParen), (words[last] + 1, Token::RParen)]);
    }
    brackets.sort_by_key(|bracket| bracket.0);
    for (at, bracket) in brackets.into_iter().rev() {
        tokens.insert(at, TokenWithSpan::new(bracket, tokens[at.saturating_sub(1)].span));
    }
    tokens
}

/// The last word of the name, such as `t.doc`, that starts at `at`.
fn name_end(kinds: &[&Token], at: usize) -> Option<usize> {
    match kinds.get(at..)? {
        [Token::Word(_), Token::Period, Token::Word(_), ..] => name_end(kinds, at + 2),
        [Token::Word(_), ..] => Some(at),
        _ => None,
    }
}

/// The same of a name, a call, or what is in brackets.
fn operand_end(kinds: &[&Token], at: usize) -> Option<usize> {
    let name = name_end(kinds, at);
    let opening = name.map_or(at, |last| last + 1);
    if kinds.get(opening) != Some(&&Token::LParen) {
        return name;
    }
    let mut depth = 0;
    (opening..kinds.len()).find(|&at| {
        depth += i32::from(*kinds[at] == Token::LParen) - i32::from(*kinds[at] == Token::RParen);
        depth == 0
    })
}
