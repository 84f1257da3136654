//! Patterns: whether a text matches one, and texts made from one.

use std::cell::RefCell;
use std::rc::Rc;

use fastrand::Rng;
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};
use rustc_hash::FxHashMap;

/// The longest text that is made to meet a pattern or a length.
pub const LONGEST: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Syntax {
    Like { escape: Option<char> },
    Glob,
    Similar,
    Regex,
}

impl Syntax {
    /// The same pattern as a regular expression.
    pub fn regex(self, pattern: &str) -> String {
        let (mut regex, mut characters, mut in_class) = (String::new(), pattern.chars(), false);
        let literal = |character: char| regex::escape(&character.to_string());
        while let Some(character) = characters.next() {
            regex += &match (self, character) {
                (Syntax::Regex, _) => {
                    return pattern
                        .replace(r"\y", r"\b")
                        .replace(r"\Z", "$")
                        .replace("[[:<:]]", r"\b")
                        .replace("[[:>:]]", r"\b");
                }
                (Syntax::Like { escape: Some(escape) }, _) if character == escape => {
                    literal(characters.next().unwrap_or(escape))
                }
                (Syntax::Similar, '\\') => format!("\\{}", characters.next().unwrap_or('\\')),
                (Syntax::Glob | Syntax::Similar, _) if in_class || character == '[' => {
                    in_class = character != ']';
                    character.to_string()
                }
                (Syntax::Glob, '*') | (Syntax::Like { .. } | Syntax::Similar, '%') => ".*".into(),
                (Syntax::Glob, '?') | (Syntax::Like { .. } | Syntax::Similar, '_') => ".".into(),
                (Syntax::Similar, _) if character != '.' => character.to_string(),
                _ => literal(character),
            };
        }
        if self == Syntax::Regex { regex } else { format!("(?s)^(?:{regex})$") }
    }

    /// `None` if the pattern is not understood.
    pub(super) fn compiled(self, pattern: &str, ignore_case: bool) -> Option<Rc<Regex>> {
        type Compiled = FxHashMap<(Syntax, bool), FxHashMap<String, Option<Rc<Regex>>>>;
        thread_local!(static COMPILED: RefCell<Compiled> = RefCell::default());
        COMPILED.with_borrow_mut(|compiled| {
            let known = compiled.entry((self, ignore_case)).or_default();
            known.get(pattern).cloned().unwrap_or_else(|| {
                let regex =
                    RegexBuilder::new(&self.regex(pattern)).case_insensitive(ignore_case).build();
                known.entry(pattern.to_owned()).or_insert(regex.ok().map(Rc::new)).clone()
            })
        })
    }
}

#[derive(Clone)]
pub struct Pattern(Hir);

impl Pattern {
    pub fn new(syntax: Syntax, pattern: &str) -> Option<Self> {
        regex_syntax::parse(&syntax.regex(pattern)).ok().map(Self)
    }

    /// A text that matches, in which each repeat goes up to `slack` past its least.
    pub fn instance(&self, slack: u32, rng: &mut Rng) -> String {
        let mut text = String::new();
        write(&self.0, slack, rng, &mut text);
        text
    }
}

fn write(tree: &Hir, slack: u32, rng: &mut Rng, text: &mut String) {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(bytes) => text.push_str(&String::from_utf8_lossy(&bytes.0)),
        HirKind::Class(Class::Bytes(class)) => {
            text.extend(class.ranges().first().map(|range| char::from(range.start())));
        }
        HirKind::Class(Class::Unicode(class)) => {
            let has = |c: &char| class.ranges().iter().any(|r| (r.start()..=r.end()).contains(c));
            // Letters of one case and digits, where the class has them, read best.
            let mut among = |alphabet: &[u8]| {
                (0..60).map(|_| char::from(alphabet[rng.usize(..alphabet.len())])).find(has)
            };
            let found = among(b"abcdefghijklmnopqrstuvwxyz0123456789");
            let capital = found.filter(|_| has(&'a') || !has(&'A'));
            let found = capital.or_else(|| among(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"));
            text.extend(found.or_else(|| {
                let range = rng.choice(class.ranges())?;
                Some(rng.char(range.start().max(' ').min(range.end())..=range.end()))
            }));
        }
        HirKind::Repetition(repeat) => {
            let most = repeat.max.unwrap_or(u32::MAX).min(repeat.min.saturating_add(slack));
            for _ in 0..rng.u32(repeat.min..=most) {
                let before = text.len();
                write(&repeat.sub, slack / 2, rng, text);
                if text.len() > LONGEST || text.len() == before && repeat.min > 100 {
                    break;
                }
            }
        }
        HirKind::Capture(group) => write(&group.sub, slack, rng, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write(part, slack, rng, text)),
        HirKind::Alternation(ways) => write(&ways[rng.usize(..ways.len())], slack, rng, text),
    }
}
