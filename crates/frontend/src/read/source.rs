//! The text behind the syntax tree.

use std::path::PathBuf;

use clang::{Cursor, File, Position};
use ir::{FileId, Location, Table};
use rustc_hash::FxHashMap;

use crate::lex;

struct Known<'tu> {
    contents: &'tu [u8],
    is_system: bool,
    /// The file's number in the program and where its lines start, once a location is in it.
    lines: Option<(FileId, Vec<usize>)>,
}

#[derive(Default)]
pub struct Source<'tu> {
    files: FxHashMap<File<'tu>, Known<'tu>>,
}

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

fn line_starts(contents: &[u8]) -> Vec<usize> {
    let first = if contents.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    let ends_line = |&at: &usize| contents[at] == b'\n' || contents.get(at + 1) != Some(&b'\n');
    let ends = memchr::memchr2_iter(b'\n', b'\r', contents).filter(ends_line);
    [first].into_iter().chain(ends.map(|at| at + 1)).collect()
}

impl<'tu> Source<'tu> {
    fn known(&mut self, file: File<'tu>) -> &mut Known<'tu> {
        let new =
            || Known { contents: file.contents(), is_system: file.is_system_header(), lines: None };
        self.files.entry(file).or_insert_with(new)
    }

    pub fn contents(&mut self, file: File<'tu>) -> &'tu [u8] {
        self.known(file).contents
    }

    /// The file's text before `at`, and from there on.
    pub fn split(&mut self, at: Position<'tu>) -> (&'tu [u8], &'tu [u8]) {
        self.contents(at.file).split_at_checked(at.offset).unwrap_or_default()
    }

    /// The text from where a cursor's first token is spelled.
    pub fn spelled_from(&mut self, cursor: Cursor<'tu>) -> &'tu [u8] {
        cursor.extent().0.spelled().map_or(&[], |at| self.split(at).1)
    }

    pub fn locate(
        &mut self,
        at: Option<Position<'tu>>,
        files: &mut Table<FileId, PathBuf>,
    ) -> Location {
        let Some(at) = at else { return Location::default() };
        let known = self.known(at.file);
        let (file, starts) = known.lines.get_or_insert_with(|| {
            let path = at.file.path();
            let listed = files.ids().find(|&id| files[id] == path);
            (listed.unwrap_or_else(|| files.add(path)), line_starts(known.contents))
        });
        let line = starts.partition_point(|&start| start <= at.offset).max(1);
        let column = at.offset.saturating_sub(starts[line - 1]) + 1;
        Location { file: *file, line: line as u32, column: column as u32 }
    }

    pub fn is_from_system(&mut self, token: clang::Location<'tu>) -> bool {
        token.spelled().is_some_and(|at| self.known(at.file).is_system)
    }

    /// Whether a system header spells `operand` with `operator` before it. libclang does not say
    /// where an operator is.
    pub fn follows_system_operator(&mut self, operand: Cursor<'tu>, operator: &str) -> bool {
        let start = operand.extent().0.spelled();
        start.is_some_and(|at| {
            self.known(at.file).is_system && lex::ends_with(self.split(at).0, operator)
        })
    }
}
