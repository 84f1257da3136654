//! Picks the pieces of `runner.c` that a suite uses.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use crate::text;

struct Runner {
    pieces: Vec<&'static str>,
    by_name: HashMap<&'static str, usize>,
}

static RUNNER: LazyLock<Runner> = LazyLock::new(|| {
    let (mut pieces, mut by_name) = (Vec::new(), HashMap::new());
    for piece in include_str!("runner.c").split("//: ").skip(1) {
        let (names, code) = piece.split_once('\n').expect("a piece has a heading");
        by_name.extend(names.split(' ').map(|name| (name, pieces.len())));
        pieces.push(code);
    }
    Runner { pieces, by_name }
});

pub fn is_helper(name: &str) -> bool {
    name.starts_with("cw_") || RUNNER.by_name.contains_key(name)
}

/// The pieces that define some names, and those that they need in turn.
pub struct Pieces(BTreeSet<usize>);

impl Pieces {
    pub fn defining<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut used = BTreeSet::new();
        let mut pending: Vec<&str> = names.into_iter().collect();
        while let Some(name) = pending.pop() {
            if let Some(&piece) = RUNNER.by_name.get(name).filter(|&&piece| used.insert(piece)) {
                pending.extend(text::identifiers(RUNNER.pieces[piece]));
            }
        }
        Self(used)
    }

    pub fn define(&self, name: &str) -> bool {
        RUNNER.by_name.get(name).is_some_and(|piece| self.0.contains(piece))
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        let mut after_short = false;
        for code in self.0.iter().map(|&piece| RUNNER.pieces[piece]) {
            let is_short = code.lines().count() == 1;
            if !(is_short && after_short) {
                text.push('\n');
            }
            text += code;
            after_short = is_short;
        }
        text
    }
}

/// Standard macros that tests use, for sources that include no header with them.
pub const STANDARD_MACROS: &[(&str, &str)] = &[
    ("NULL", "((void *)0)"),
    ("INT_MAX", "__INT_MAX__"),
    ("INT_MIN", "(-__INT_MAX__ - 1)"),
    ("INT32_MAX", "2147483647"),
    ("INT32_MIN", "(-2147483647 - 1)"),
    ("INT64_MAX", "9223372036854775807"),
    ("INT64_MIN", "(-9223372036854775807 - 1)"),
    ("NAN", "__builtin_nanf(\"\")"),
    ("INFINITY", "__builtin_inff()"),
];
