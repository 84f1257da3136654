//! What probes write: a line for each event, as `KIND KEY ID VALUES`.
//!
//! The code under test shares a process with the probes, and a full disk can cut a line short. So
//! a line counts only if it is whole and names an event that the program has.

use std::collections::{BTreeMap, BTreeSet};

use ir::{Coverage, Event, Id, Program};
use rustc_hash::FxHashMap;

struct Line<'a> {
    kind: &'a str,
    key: usize,
    id: usize,
    values: &'a str,
}

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let [kind, key, id, values] = text.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some(Self { kind, key: key.parse().ok()?, id: id.parse().ok()?, values })
    }

    fn event(&self, program: &Program) -> Option<Event> {
        let id = self.id;
        match (self.kind, self.values) {
            ("s", "") => program.statements.get(id).map(|_| Event::Statement(Id::new(id))),
            ("c", "") => {
                (id < program.cases.len() - program.derived_cases).then(|| Event::Case(Id::new(id)))
            }
            ("f" | "t", "") => {
                program.conditions.get(id).map(|_| Event::Branch(Id::new(id), self.kind == "t"))
            }
            ("v", values) => {
                let value =
                    |digit| [None, Some(false), Some(true)].get(usize::from(digit ^ b'0')).copied();
                let vector: Vec<_> = values.bytes().map(value).collect::<Option<_>>()?;
                let logic = &program.decisions.get(id)?.logic;
                (vector.len() == logic.conditions() && logic.outcome(&vector).is_some())
                    .then(|| Event::Vector(Id::new(id), vector))
            }
            _ => None,
        }
    }
}

/// Each line without its end; `None` for a last one that has no end.
fn lines(text: &str) -> impl Iterator<Item = Option<&str>> {
    text.split_inclusive('\n').map(|line| line.strip_suffix('\n'))
}

/// Each flush in the output of [`crate::probed`]: its tag and its events.
pub fn read_probes(text: &str, program: &Program) -> Vec<(i32, Coverage)> {
    let (mut flushes, mut coverage) = (Vec::new(), Coverage::new());
    for line in lines(text).flatten() {
        if let Some(tag) = line.strip_prefix("= ") {
            let events = std::mem::take(&mut coverage);
            flushes.extend(tag.parse().ok().map(|tag| (tag, events)));
        } else {
            coverage.extend(Line::parse(line).and_then(|line| line.event(program)));
        }
    }
    flushes
}

/// What [`crate::standalone`] probes wrote. There, a tab and a program's name end each line.
#[derive(Default)]
pub struct Log<'a> {
    by_key: FxHashMap<usize, Vec<(Line<'a>, &'a str)>>,
    /// How many lines could not be read.
    pub damaged: usize,
}

/// What a [`Log`] says of one file.
#[derive(Default)]
pub struct Logged {
    /// By the name of the program that ran.
    pub coverage: BTreeMap<String, Coverage>,
    /// Which of [`crate::Standalone::assumed`] did not hold.
    pub differing: BTreeSet<usize>,
}

impl<'a> Log<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut log = Self::default();
        let parse = |line: &'a str| {
            let (fields, name) = line.split_once('\t').filter(|(_, name)| !name.contains('\t'))?;
            Some((Line::parse(fields)?, name))
        };
        for line in lines(text) {
            match line.and_then(parse) {
                Some(entry) => log.by_key.entry(entry.0.key).or_default().push(entry),
                None => log.damaged += 1,
            }
        }
        log
    }

    pub fn of(&self, program: &Program, key: usize) -> Logged {
        let mut logged = Logged::default();
        for (line, name) in self.by_key.get(&key).into_iter().flatten() {
            if line.kind == "m" {
                logged.differing.insert(line.id);
            } else if let Some(event) = line.event(program) {
                logged.coverage.entry((*name).into()).or_default().insert(event);
            }
        }
        logged
    }
}
