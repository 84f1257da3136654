//! Picks the pieces of `runner.c` that a suite uses.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use crate::text;

#[derive(Default)]
struct Piece {
    /// What comes before the source.
    code: String,
    /// The macros that tests use, which come after it.
    macros: String,
    /// Their names, and whether each takes arguments.
    defined: Vec<(&'static str, bool)>,
}

impl Piece {
    fn new(text: &'static str) -> Self {
        let (mut piece, mut comment) = (Self::default(), String::new());
        let mut goes_on = false;
        for line in text.split_inclusive('\n') {
            let head = line.strip_prefix("#define ");
            let head = head.filter(|head| !head.to_lowercase().starts_with("cw_"));
            let name = head.and_then(|head| head.split([' ', '(']).next());
            piece.defined.extend(name.map(|name| (name, line.contains(&format!(" {name}(")))));
            if line.starts_with("/*") {
                comment += line;
                continue;
            }
            let is_macro = goes_on || name.is_some();
            let part = if is_macro { &mut piece.macros } else { &mut piece.code };
            *part += &(std::mem::take(&mut comment) + line);
            goes_on = is_macro && line.ends_with("\\\n");
        }
        piece
    }
}

struct Runner {
    pieces: Vec<Piece>,
    by_name: HashMap<&'static str, usize>,
    /// Whether each macro takes arguments.
    macros: HashMap<&'static str, bool>,
}

static RUNNER: LazyLock<Runner> = LazyLock::new(|| {
    let (mut pieces, mut by_name) = (Vec::new(), HashMap::new());
    for piece in include_str!("runner.c").split("//: ").skip(1) {
        let (names, code) = piece.split_once('\n').expect("a piece has a heading");
        by_name.extend(names.split(' ').map(|name| (name, pieces.len())));
        pieces.push(Piece::new(code));
    }
    let macros = pieces.iter().flat_map(|piece| piece.defined.clone()).collect();
    Runner { pieces, by_name, macros }
});

pub fn is_helper(name: &str) -> bool {
    name.starts_with("cw_") || RUNNER.macros.contains_key(name)
}

/// Whether tests use a macro of this name that takes no arguments.
pub fn is_constant(name: &str) -> bool {
    RUNNER.macros.get(name) == Some(&false) || standard(name).is_some()
}

/// The pieces that define some names, and those that they need in turn.
pub struct Pieces(BTreeSet<usize>);

impl Pieces {
    pub fn defining<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut used = BTreeSet::new();
        let mut pending: Vec<&str> = names.into_iter().collect();
        while let Some(name) = pending.pop() {
            if let Some(&piece) = RUNNER.by_name.get(name).filter(|&&piece| used.insert(piece)) {
                let Piece { code, macros, .. } = &RUNNER.pieces[piece];
                pending.extend(text::identifiers(code).chain(text::identifiers(macros)));
            }
        }
        Self(used)
    }

    pub fn define(&self, name: &str) -> bool {
        RUNNER.by_name.get(name).is_some_and(|piece| self.0.contains(piece))
    }

    fn iter(&self) -> impl Iterator<Item = &'static Piece> {
        self.0.iter().map(|&piece| &RUNNER.pieces[piece])
    }

    pub fn code(&self) -> String {
        paragraphs(self.iter().map(|piece| piece.code.as_str()))
    }

    pub fn macros(&self) -> String {
        paragraphs(self.iter().map(|piece| piece.macros.as_str()))
    }

    pub fn macro_names(&self) -> impl Iterator<Item = &str> {
        self.iter().flat_map(|piece| &piece.defined).map(|(name, _)| *name)
    }
}

/// With a blank line before each, but for between single lines.
fn paragraphs<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    let mut after_short = false;
    for code in parts.map(|code| code.trim_start_matches('\n')).filter(|code| !code.is_empty()) {
        let is_short = code.lines().count() == 1;
        if !(is_short && after_short) {
            text.push('\n');
        }
        text += code;
        after_short = is_short;
    }
    text
}

/// A macro of the C library that tests use, whether or not the source includes its header.
pub struct Standard {
    name: &'static str,
    pub value: &'static str,
    /// Without this macro of the same header, the source has given the name a meaning of its own.
    pub companion: &'static str,
}

const fn of_header(companion: &'static str, name: &'static str, value: &'static str) -> Standard {
    Standard { name, value, companion }
}

const STANDARD_MACROS: &[Standard] = &[
    of_header("NULL", "NULL", "((void *)0)"),
    of_header("SCHAR_MAX", "INT_MAX", "__INT_MAX__"),
    of_header("SCHAR_MAX", "INT_MIN", "(-__INT_MAX__ - 1)"),
    of_header("INTMAX_MAX", "INT32_MAX", "2147483647"),
    of_header("INTMAX_MAX", "INT32_MIN", "(-2147483647 - 1)"),
    of_header("INTMAX_MAX", "INT64_MAX", "9223372036854775807"),
    of_header("INTMAX_MAX", "INT64_MIN", "(-9223372036854775807 - 1)"),
    of_header("HUGE_VAL", "NAN", "__builtin_nanf(\"\")"),
    of_header("HUGE_VAL", "INFINITY", "__builtin_inff()"),
];

pub fn standard(name: &str) -> Option<&'static Standard> {
    STANDARD_MACROS.iter().find(|standard| standard.name == name)
}
