//! A file cut into statements, as the engine's own client would cut it.

use super::Fault;
use crate::Dialect;

/// One statement, without its terminator.
#[derive(Clone, Debug)]
pub struct Piece {
    /// Of its first word, from 1.
    pub line: usize,
    /// Comments are blanks here, and line breaks are kept.
    pub text: String,
    /// The lines that follow `COPY ... FROM stdin`.
    pub data: Vec<String>,
}

/// Cuts `text` at semicolons, minding quotes, comments, `DELIMITER`, psql's commands and the
/// bodies of triggers. The last statement needs no terminator.
pub fn split(text: &str, dialect: Dialect) -> Result<Vec<Piece>, Fault> {
    let text = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
    let mut splitter = Splitter {
        dialect,
        rest: &text,
        line: 1,
        delimiter: ";",
        current: Piece { line: 1, text: String::new(), data: Vec::new() },
        words: Vec::new(),
        blocks: 0,
        in_version_comment: false,
        pieces: Vec::new(),
    };
    while !splitter.rest.is_empty() {
        splitter.step()?;
    }
    splitter.end_statement();
    Ok(splitter.pieces)
}

struct Splitter<'a> {
    dialect: Dialect,
    rest: &'a str,
    line: usize,
    delimiter: &'a str,
    current: Piece,
    /// The words of the current statement.
    words: Vec<&'a str>,
    /// How many `BEGIN`s and `CASE`s of a trigger's or function's body are open.
    blocks: usize,
    in_version_comment: bool,
    pieces: Vec<Piece>,
}

impl<'a> Splitter<'a> {
    fn step(&mut self) -> Result<(), Fault> {
        let (rest, fresh) = (self.rest, self.current.text.is_empty());
        let mysql = self.dialect == Dialect::Mysql;
        let postgres = self.dialect == Dialect::Postgres;
        let line = &rest[..if fresh { rest.find('\n').unwrap_or(rest.len()) } else { 0 }];
        let first = rest.chars().next().unwrap_or_default();
        let dashes = rest.strip_prefix("--");
        if let Some((_, new)) = line.split_once([' ', '\t']).filter(|(word, new)| {
            mysql && word.eq_ignore_ascii_case("delimiter") && !new.trim().is_empty()
        }) {
            self.delimiter = new.split_whitespace().next().unwrap_or(";");
            self.blank(line.len());
        } else if dashes.is_some_and(|after| !mysql || fresh || !after.starts_with(|c| c > ' '))
            || (mysql && first == '#')
            || (postgres && first == '\\')
            || (self.dialect == Dialect::Sqlite && fresh && first == '.')
        {
            let word = line.split(' ').next().unwrap_or_default();
            if ["\\i", "\\ir", "\\include", ".read"].contains(&word) {
                return Err(self.fault("another file is included here; join the files into one"));
            }
            self.blank(rest.find('\n').unwrap_or(rest.len()));
        } else if rest.starts_with("/*") {
            self.comment()?;
        } else if self.in_version_comment && rest.starts_with("*/") {
            self.in_version_comment = false;
            self.blank(2);
        } else if rest.starts_with(self.delimiter) && self.blocks == 0 {
            self.take(self.delimiter.len());
            self.end_statement();
        } else if matches!(first, '\'' | '"') || (first == '`' && !postgres) {
            let after_e = postgres
                && self.words.last().is_some_and(|word| {
                    word.eq_ignore_ascii_case("e") && self.current.text.ends_with(word)
                });
            self.quoted(first, (mysql && first != '`') || after_e)?;
        } else if first == '[' && self.dialect == Dialect::Sqlite {
            self.quoted(']', false)?;
        } else if let Some(tag) = dollar_tag(rest).filter(|_| postgres) {
            let end = rest[tag.len()..].find(tag);
            self.keep(end.ok_or_else(|| self.fault("this quote is never closed"))? + 2 * tag.len());
        } else if first.is_alphanumeric() || first == '_' {
            let within = |c: char| c.is_alphanumeric() || c == '_' || (postgres && c == '$');
            self.word(&rest[..rest.find(|c| !within(c)).unwrap_or(rest.len())]);
        } else if first.is_whitespace() {
            self.blank(first.len_utf8());
        } else {
            self.keep(first.len_utf8());
        }
        Ok(())
    }

    fn fault(&self, cause: &str) -> Fault {
        Fault { line: self.line, cause: cause.to_owned() }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.line += taken.matches('\n').count();
        taken
    }

    fn keep(&mut self, length: usize) {
        if self.current.text.is_empty() {
            self.current.line = self.line;
        }
        let taken = self.take(length);
        self.current.text.push_str(taken);
    }

    fn blank(&mut self, length: usize) {
        let taken = self.take(length);
        if !self.current.text.is_empty() {
            let breaks = "\n".repeat(taken.matches('\n').count());
            self.current.text.push_str(if breaks.is_empty() { " " } else { &breaks });
        }
    }

    fn word(&mut self, word: &'a str) {
        let is = |name: &str| word.eq_ignore_ascii_case(name);
        let said = |name: &str| self.words.iter().take(8).any(|w| w.eq_ignore_ascii_case(name));
        let after = |name: &str| self.words.last().is_some_and(|w| w.eq_ignore_ascii_case(name));
        let opens = match self.dialect {
            Dialect::Sqlite => is("begin") && self.blocks == 0 && said("trigger"),
            Dialect::Postgres => is("atomic") && after("begin"),
            Dialect::Mysql => false,
        };
        if !self.current.text.ends_with('.') {
            if opens || (self.blocks > 0 && is("case")) {
                self.blocks += 1;
            } else if is("end") {
                self.blocks = self.blocks.saturating_sub(1);
            }
        }
        self.words.push(word);
        self.keep(word.len());
    }

    fn quoted(&mut self, close: char, escapes: bool) -> Result<(), Fault> {
        let mut chars = self.rest.char_indices().skip(1).peekable();
        while let Some((at, c)) = chars.next() {
            if c == '\\' && escapes {
                chars.next();
            } else if c == close && chars.next_if(|next| next.1 == close).is_none() {
                self.keep(at + 1);
                return Ok(());
            }
        }
        Err(self.fault("this quote is never closed"))
    }

    fn comment(&mut self) -> Result<(), Fault> {
        // MySQL runs what is in `/*!50003 ... */`. MariaDB skips what is for MySQL 5.7 and later.
        if let Some(after) =
            self.rest.strip_prefix("/*!").filter(|_| self.dialect == Dialect::Mysql)
        {
            let digits = after.bytes().take(6).take_while(u8::is_ascii_digit).count();
            if !after[..digits].parse().is_ok_and(|n: u32| (50_700..100_000).contains(&n)) {
                self.in_version_comment = true;
                self.blank(3 + digits);
                return Ok(());
            }
        }
        let (mut depth, mut at) = (1, 2);
        while depth > 0 {
            match self.rest.as_bytes().get(at..at + 2) {
                Some(b"*/") => (depth, at) = (depth - 1, at + 2),
                Some(b"/*") if self.dialect == Dialect::Postgres => {
                    (depth, at) = (depth + 1, at + 2)
                }
                Some(_) => at += 1,
                None => return Err(self.fault("this comment is never closed")),
            }
        }
        self.blank(at);
        Ok(())
    }

    fn end_statement(&mut self) {
        let said = |name: &str| self.words.iter().position(|w| w.eq_ignore_ascii_case(name));
        let mut data = Vec::new();
        if said("copy") == Some(0) && said("stdin").is_some() {
            let end = self.rest.find("\n\\.").unwrap_or(self.rest.len());
            data = self.take(end).split('\n').skip(1).map(str::to_owned).collect();
        }
        let text = std::mem::take(&mut self.current.text).trim_end().to_owned();
        if !text.is_empty() {
            self.pieces.push(Piece { line: self.current.line, text, data });
        }
        self.words.clear();
    }
}

/// `$$` or `$name$`, if `text` starts with one.
fn dollar_tag(text: &str) -> Option<&str> {
    let name = text.strip_prefix('$')?;
    let end = name.find(|c: char| !c.is_alphanumeric() && c != '_')?;
    name[end..].starts_with('$').then(|| &text[..end + 2])
}
