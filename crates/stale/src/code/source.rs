//! One file's text and tokens.

use std::ops::Range;

use clang::{Cursor, File, Token};

use crate::run::symbols::Point;
use crate::{Excerpt, Location};

pub struct Source<'tu> {
    pub file: File<'tu>,
    pub name: String,
    pub tokens: Vec<Token>,
    bytes: &'tu [u8],
    line_starts: Vec<usize>,
}

impl<'tu> Source<'tu> {
    pub fn new(file: File<'tu>, name: String) -> Self {
        let bytes = file.contents();
        let breaks = bytes.iter().enumerate().filter(|&(_, &byte)| byte == b'\n');
        let line_starts = [0].into_iter().chain(breaks.map(|(at, _)| at + 1)).collect();
        Self { file, name, tokens: file.tokens(), bytes, line_starts }
    }

    pub fn point(&self, offset: usize) -> Point {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        (line as u32, (offset - self.line_starts[line - 1] + 1) as u32)
    }

    pub fn points(&self, bytes: &Range<usize>) -> Range<Point> {
        self.point(bytes.start)..self.point(bytes.end)
    }

    /// The bytes that `cursor` is written in, if that is in this file.
    pub fn extent(&self, cursor: Cursor<'tu>) -> Option<Range<usize>> {
        let (start, end) = cursor.extent();
        let (start, end) = (start.written()?, end.written()?);
        (start.file == self.file && end.file == self.file)
            .then_some(start.offset..end.offset.max(start.offset))
    }

    /// The indices of the tokens that start in `bytes`.
    pub fn token_range(&self, bytes: &Range<usize>) -> Range<usize> {
        let index = |offset| self.tokens.partition_point(|token| token.offset < offset);
        index(bytes.start)..index(bytes.end.max(bytes.start))
    }

    pub fn texts(&self, bytes: &Range<usize>) -> Vec<String> {
        self.tokens[self.token_range(bytes)].iter().map(|token| token.text.clone()).collect()
    }

    /// Its string literals, without the names of included files.
    pub fn strings(&self) -> Vec<String> {
        let pairs = self.tokens.windows(2).filter(|pair| pair[0].text != "include");
        pairs.map(|pair| &pair[1].text).filter(|text| text.ends_with('"')).cloned().collect()
    }

    /// The whole lines of `bytes`.
    pub fn excerpt(&self, bytes: &Range<usize>) -> Excerpt {
        let Range { start: (first, _), end: (last, _) } = self.points(bytes);
        let end = self.line_starts.get(last as usize).map_or(self.bytes.len(), |&next| next);
        let text = String::from_utf8_lossy(&self.bytes[self.line_starts[first as usize - 1]..end]);
        let text = text.trim_end().replace('\r', "");
        Excerpt { location: Location { file: self.name.clone(), line: first }, text }
    }

    /// The name of each `#define`, and its bytes from the name on.
    pub fn macros(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        let directives =
            self.tokens.windows(3).filter(|w| w[0].text == "#" && w[1].text == "define");
        directives.map(|directive| {
            let start = directive[2].offset;
            let later = &self.line_starts[self.point(start).0 as usize..];
            let end =
                later.iter().find(|&&next| !self.bytes[..next].trim_ascii_end().ends_with(b"\\"));
            (directive[2].text.as_str(), start..end.map_or(self.bytes.len(), |&next| next - 1))
        })
    }
}
