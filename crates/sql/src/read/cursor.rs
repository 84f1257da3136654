//! A place among the tokens of a statement.

use sqlparser::ast::{Expr, Ident};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::Fault;
use crate::syntax::{self, Strings};
use crate::{Dialect, Name};

pub type Read<T> = Result<T, Fault>;

/// The tokens of `text`, which starts on line `line` of its file, without blanks.
pub fn tokens(text: &str, line: usize, dialect: Dialect) -> Read<Vec<TokenWithSpan>> {
    let before = line as u64 - 1;
    let mut tokens = syntax::tokens(dialect, text, Strings::Read)
        .map_err(|fault| Fault { line: fault.line + line - 1, ..fault })?;
    tokens.retain(|token| !syntax::is_blank(token));
    for token in &mut tokens {
        token.span.start.line += before;
        token.span.end.line += before;
    }
    Ok(tokens)
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub dialect: Dialect,
    pub tokens: &'a [TokenWithSpan],
    /// Of the last token that was passed.
    line: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(dialect: Dialect, tokens: &'a [TokenWithSpan]) -> Self {
        Self { dialect, tokens, line: 1 }
    }

    pub fn is_done(&self) -> bool {
        self.tokens.is_empty()
    }

    pub fn line(&self) -> usize {
        self.tokens.first().map_or(self.line, |token| token.span.start.line as usize)
    }

    pub fn fault(&self, cause: impl Into<String>) -> Fault {
        Fault { line: self.line(), cause: cause.into() }
    }

    pub fn expected(&self, what: &str) -> Fault {
        match self.peek() {
            Token::EOF => self.fault(format!("expected {what}")),
            found => self.fault(format!("expected {what}, found `{found}`")),
        }
    }

    pub fn peek(&self) -> &'a Token {
        self.tokens.first().map_or(&Token::EOF, |token| &token.token)
    }

    /// Moves past `count` tokens, and returns them.
    pub fn take(&mut self, count: usize) -> Self {
        let (taken, rest) = self.tokens.split_at(count.min(self.tokens.len()));
        let part = Self { tokens: taken, line: self.line(), ..*self };
        self.line = taken.last().map_or(self.line, |token| token.span.end.line as usize);
        self.tokens = rest;
        part
    }

    /// Whether `phrase` comes next: keywords in any case, and punctuation, with spaces between.
    pub fn sees(&self, phrase: &str) -> bool {
        phrase.split(' ').enumerate().all(|(at, wanted)| {
            match self.tokens.get(at).map(|token| &token.token) {
                Some(Token::Word(word)) => {
                    word.quote_style.is_none() && word.value.eq_ignore_ascii_case(wanted)
                }
                Some(other) => {
                    match (other, wanted) {
                        // These are asked of nearly every token.
                        (_, ",") => *other == Token::Comma,
                        (_, "(") => *other == Token::LParen,
                        _ => {
                            !wanted.starts_with(char::is_alphabetic) && other.to_string() == wanted
                        }
                    }
                }
                None => false,
            }
        })
    }

    pub fn sees_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.sees(phrase))
    }

    pub fn eat(&mut self, phrase: &str) -> bool {
        self.sees(phrase) && !self.take(phrase.split(' ').count()).is_done()
    }

    pub fn eat_any<'p>(&mut self, phrases: &[&'p str]) -> Option<&'p str> {
        phrases.iter().copied().find(|phrase| self.eat(phrase))
    }

    pub fn expect(&mut self, phrase: &str) -> Read<()> {
        if self.eat(phrase) { Ok(()) } else { Err(self.expected(&format!("`{phrase}`"))) }
    }

    /// Moves past one token, or all that is in one pair of brackets; false if it is not closed.
    pub fn skip(&mut self) -> bool {
        let mut depth = 0;
        let end = self.tokens.iter().position(|token| {
            match token.token {
                Token::LParen | Token::LBracket => depth += 1,
                Token::RParen | Token::RBracket => depth -= 1,
                _ => {}
            }
            depth <= 0
        });
        self.take(end.map_or(usize::MAX, |end| end + 1));
        end.is_some()
    }

    /// Moves up to the first of `phrases` outside brackets, and returns what came before.
    pub fn until(&mut self, phrases: &[&str]) -> Self {
        let mut ahead = *self;
        while !ahead.is_done() && !ahead.sees_any(phrases) {
            ahead.skip();
        }
        self.take(self.tokens.len() - ahead.tokens.len())
    }

    /// What follows `phrase`, if it stands outside brackets.
    pub fn after(mut self, phrase: &str) -> Option<Self> {
        self.until(&[phrase]);
        self.eat(phrase).then_some(self)
    }

    /// Each place from here on, inside brackets too.
    pub fn places(self) -> impl Iterator<Item = Self> {
        (0..self.tokens.len()).map(move |at| Self { tokens: &self.tokens[at..], ..self })
    }

    /// Moves past a pair of round brackets, and returns what is in them.
    pub fn group(&mut self) -> Read<Self> {
        let mut inside = *self;
        inside.expect("(")?;
        let opening = *self;
        if !self.skip() {
            return Err(opening.fault("this bracket is never closed"));
        }
        Ok(inside.take(inside.tokens.len() - self.tokens.len() - 1))
    }

    /// The parts between commas.
    pub fn items(mut self) -> Vec<Self> {
        let mut items = Vec::new();
        let mut more = !self.is_done();
        while more {
            items.push(self.until(&[","]));
            more = self.eat(",");
        }
        items
    }

    pub fn ident(&mut self) -> Read<String> {
        let name = match self.peek() {
            Token::Word(word) => self.name_of(word),
            Token::SingleQuotedString(name) | Token::DoubleQuotedString(name) => name.clone(),
            _ => return Err(self.expected("a name")),
        };
        self.take(1);
        Ok(name)
    }

    fn name_of(&self, word: &sqlparser::tokenizer::Word) -> String {
        let ident = Ident { quote_style: word.quote_style, ..Ident::new(&word.value) };
        self.dialect.name(&ident)
    }

    pub fn name(&mut self) -> Read<Name> {
        let mut name = Name { schema: None, name: self.ident()? };
        while self.eat(".") {
            name = Name { schema: Some(name.name), name: self.ident()? };
        }
        Ok(name)
    }

    /// `(a, b)`
    pub fn idents(&mut self) -> Read<Vec<String>> {
        self.group()?.items().iter_mut().map(Self::ident).collect()
    }

    /// Every word from here on, as a name.
    pub fn words(self) -> Vec<String> {
        let word = |token: &TokenWithSpan| match &token.token {
            Token::Word(word) => Some(self.name_of(word)),
            _ => None,
        };
        self.tokens.iter().filter_map(word).collect()
    }

    pub fn string(&self) -> Option<&'a str> {
        match self.peek() {
            Token::SingleQuotedString(text)
            | Token::DoubleQuotedString(text)
            | Token::EscapedStringLiteral(text) => Some(text),
            Token::DollarQuotedString(quoted) => Some(&quoted.value),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<u32> {
        match self.peek() {
            Token::Number(digits, _) => digits.parse().ok(),
            _ => None,
        }
    }

    /// Reads all the tokens by one of `sqlparser`'s rules.
    pub fn parse<T>(self, rule: fn(&mut Parser<'static>) -> Result<T, ParserError>) -> Read<T> {
        syntax::parse(self.dialect, self.tokens, Strings::Read, rule)
    }

    pub fn expr(self) -> Read<Expr> {
        self.parse(Parser::parse_expr)
    }

    /// The tokens as text, for people to read.
    pub fn text(self) -> String {
        let mut text = String::new();
        for token in self.tokens {
            let is_word = matches!(token.token, Token::Word(_));
            if is_word && text.ends_with(|c: char| c.is_alphanumeric() || c == ')') {
                text.push(' ');
            }
            text += &token.token.to_string();
        }
        text
    }
}
