//! Names and comments for tests, from what each is there to show.
//!
//! They hold no line numbers, so that code which only moves leaves a committed suite as it is.

use std::cmp::Reverse;

use report::style::shorten;
use report::{Kind, Obligation};
use rustc_hash::FxHashSet;

use crate::assess::Assessment;

/// How many things one test's comment lists.
const LISTED: usize = 4;
const SLUG_LENGTH: usize = 40;

const OPERATORS: [(&str, &str); 19] = [
    ("->", ""),
    ("<<", "shl"),
    (">>", "shr"),
    ("<=", "le"),
    (">=", "ge"),
    ("==", "eq"),
    ("!=", "ne"),
    ("++", ""),
    ("--", ""),
    ("&&", "and"),
    ("||", "or"),
    ("<", "lt"),
    (">", "gt"),
    ("!", "not"),
    ("&", "and"),
    ("|", "or"),
    ("+", "plus"),
    ("-", "minus"),
    ("%", "mod"),
];

/// Something that a test shows.
#[derive(Clone, Copy)]
struct Role<'a> {
    obligation: &'a Obligation,
    value: Option<bool>,
    /// How many tests could stand in for this one, itself included.
    supply: usize,
    /// The other test of its pair.
    partner: Option<usize>,
}

pub struct Roles<'a> {
    /// The function that each test calls.
    entries: &'a [&'a str],
    /// For each test, the most telling first.
    roles: Vec<Vec<Role<'a>>>,
}

impl<'a> Roles<'a> {
    pub fn new(assessment: &'a Assessment, entries: &'a [&'a str]) -> Self {
        let mut roles = vec![Vec::new(); entries.len()];
        for obligation in assessment.obligations.iter().filter(|o| !o.existing) {
            let role = Role {
                obligation,
                value: obligation.value,
                supply: obligation.hits,
                partner: None,
            };
            let (Some(pair), Some((decision, _))) = (obligation.pair, obligation.condition) else {
                obligation.tests.iter().for_each(|&test| roles[test].push(role));
                continue;
            };
            for (side, value) in [true, false].into_iter().enumerate() {
                roles[obligation.tests[side]].push(Role {
                    value: Some(value),
                    supply: assessment.decisions[decision].rows[pair.rows[side]].tests.len(),
                    partner: Some(obligation.tests[1 - side]),
                    ..role
                });
            }
        }
        for (roles, entry) in roles.iter_mut().zip(entries) {
            roles.sort_by_key(|Role { obligation, supply, .. }| {
                let rank = [Kind::Path, Kind::Branch, Kind::Mcdc, Kind::DefUse]
                    .map(|k| k != obligation.kind);
                let place = Reverse((obligation.line, obligation.column));
                (*supply, rank, obligation.function != *entry, place)
            });
        }
        Self { entries, roles }
    }

    /// A distinct name for each test. One that has a name in `given` keeps it.
    pub fn names(&self, given: &[Option<&str>], mut taken: Taken) -> Vec<String> {
        taken.extend(given.iter().flatten().map(|&name| name.to_owned()));
        let name = |(test, given): (usize, &Option<&str>)| {
            given.map_or_else(|| unique(&self.base_name(test), &mut taken), str::to_owned)
        };
        given.iter().enumerate().map(name).collect()
    }

    fn base_name(&self, test: usize) -> String {
        let mut words = vec!["test".to_owned(), self.entries[test].to_owned()];
        match self.roles[test].first() {
            Some(role) => {
                words.extend(slug(&role.obligation.text));
                words.extend(role.value.map(|value| value.to_string()));
            }
            None => words.push("runs".to_owned()),
        }
        words.join("_")
    }

    /// The lines of a test's comment: what it is named for, its pairs, and what only it shows.
    pub fn purpose(&self, test: usize, names: &[String]) -> Vec<String> {
        let roles = &self.roles[test];
        let same = |a: &Role, b: &Role| {
            let key = |r: &Role| (r.obligation.line, r.obligation.column, r.value);
            key(a) == key(b) && a.obligation.text == b.obligation.text
        };
        let needed = |role: &&Role| role.supply == 1 && role.obligation.kind != Kind::Statement;
        let mut chosen: Vec<&Role> = Vec::new();
        for role in roles.first().into_iter().chain(roles.iter().filter(needed)) {
            match chosen.iter().position(|other| same(other, role)) {
                Some(at) if role.partner.is_some() => chosen[at] = role,
                None if chosen.len() < LISTED => chosen.push(role),
                _ => {}
            }
        }
        chosen.into_iter().map(|role| self.sentence(test, role, names)).collect()
    }

    fn sentence(&self, test: usize, role: &Role, names: &[String]) -> String {
        let text = shorten(&role.obligation.text, 70);
        let mut sentence = match role.value {
            Some(value) => format!("`{text}` is {value}"),
            None if role.obligation.kind == Kind::DefUse => format!("Carries {text}"),
            None if role.obligation.kind == Kind::Path => {
                format!("Takes the path `{}`", role.obligation.text)
            }
            None => format!("Reaches `{text}`"),
        };
        if role.obligation.function != self.entries[test] {
            sentence += &format!(" in {}", role.obligation.function);
        }
        match role.partner {
            Some(partner) if partner != test => {
                format!("{sentence}; pairs with {}.", names[partner])
            }
            _ => sentence + ".",
        }
    }
}

pub type Taken = FxHashSet<String>;

/// Takes `base`, or else the first of `base_2`, `base_3`... that is free.
pub fn unique(base: &str, taken: &mut Taken) -> String {
    let name = suite::unique(base, |name| taken.contains(name));
    taken.insert(name.clone());
    name
}

/// C text as the words of an identifier: `p->speed > MAX` gives p, speed, gt, max.
fn slug(mut text: &str) -> Vec<String> {
    let (mut words, mut length) = (Vec::new(), 0);
    while let Some(first) = text.chars().next() {
        let end = text.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(text.len());
        let (used, word) = match OPERATORS.iter().find(|(sign, _)| text.starts_with(sign)) {
            Some((sign, word)) => (sign.len(), *word),
            None => (end.max(first.len_utf8()), &text[..end]),
        };
        text = &text[used..];
        length += word.len();
        if length > SLUG_LENGTH && !words.is_empty() {
            break;
        }
        if !word.is_empty() {
            words.push(word.to_ascii_lowercase());
        }
    }
    words
}
