//! What the proofs rule out, directly or because every path to it is ruled out.

use ir::{Code, DecisionId, Event, Inst, Label, Program, Proof};
use logic::{Vector, extends};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Shown;
use super::mcdc::Vectors;

/// How many proofs one reason quotes.
const QUOTED: usize = 3;

pub struct Exclusions<'a> {
    proofs: &'a [Proof],
    /// Statements, branches and cases, with the proofs that they rest on.
    events: FxHashMap<Event, Vec<usize>>,
    prefixes: FxHashMap<DecisionId, Vec<(&'a Vector, usize)>>,
}

impl<'a> Exclusions<'a> {
    /// Also returns the proofs that a test refutes.
    pub fn new(
        program: &Program,
        proofs: &'a [Proof],
        shown: &Shown,
        vectors: &Vectors,
    ) -> (Self, Vec<usize>) {
        let mut this = Self { proofs, events: <_>::default(), prefixes: <_>::default() };
        let mut refuted = Vec::new();
        for (index, proof) in proofs.iter().enumerate() {
            match &proof.event {
                Event::Vector(decision, prefix) => {
                    let mut seen = vectors.get(decision).into_iter().flatten();
                    match seen.any(|(vector, _)| extends(vector, prefix)) {
                        true => refuted.push(index),
                        false => this.prefixes.entry(*decision).or_default().push((prefix, index)),
                    }
                }
                event if shown.contains_key(event) => refuted.push(index),
                event => drop(this.events.insert(event.clone(), vec![index])),
            }
        }
        for code in program.subjects().filter_map(|id| program.functions[id].code()) {
            this.spread(code, shown);
        }
        (this, refuted)
    }

    pub fn of(&self, event: &Event) -> Option<&[usize]> {
        self.events.get(event).map(Vec::as_slice)
    }

    pub fn prefixes(&self, decision: DecisionId) -> &[(&'a Vector, usize)] {
        self.prefixes.get(&decision).map_or(&[], Vec::as_slice)
    }

    /// The reasons of `proofs` and the preconditions that they rest on; `otherwise` if none.
    pub fn reason(&self, proofs: &[usize], otherwise: &str) -> String {
        let proofs = || proofs.iter().map(|&index| &self.proofs[index]);
        let reasons = distinct(proofs().map(|proof| proof.reason.as_str()));
        let mut reason = match reasons.len() {
            0 => otherwise.to_owned(),
            1..=QUOTED => reasons.join("; "),
            all => format!("{}; and {} more", reasons[..QUOTED].join("; "), all - QUOTED),
        };
        let given = distinct(proofs().flat_map(|p| &p.preconditions).map(String::as_str));
        if !given.is_empty() {
            reason += &format!(" (given the precondition `{}`)", given.join("` and `"));
        }
        reason
    }

    /// Rules out what only lies behind edges that are ruled out.
    fn spread(&mut self, code: &Code, shown: &Shown) {
        // Anything can follow a construct that the IR lacks, a jump included.
        if !code.unsupported.is_empty() {
            return;
        }
        let mut cuts = Vec::new();
        let mut live_events = FxHashSet::default();
        let live = flood(code, 0, |target, event| match event.as_ref().and_then(|e| self.of(e)) {
            Some(proofs) => {
                cuts.push((target, proofs[0]));
                false
            }
            None => {
                live_events.extend(event);
                true
            }
        });
        let dead = (0..code.insts.len() as Label).filter(|at| !live.contains(at));
        let mut implied: FxHashMap<Event, Vec<usize>> = dead
            .flat_map(|at| edges(code, at))
            .filter_map(|(_, event)| event)
            .filter(|e| !live_events.contains(e) && !shown.contains_key(e) && self.of(e).is_none())
            .map(|event| (event, Vec::new()))
            .collect();
        if implied.is_empty() {
            return;
        }
        for (start, proof) in cuts.into_iter().filter(|(start, _)| !live.contains(start)) {
            flood(code, start, |target, event| {
                if let Some(proofs) = event.and_then(|event| implied.get_mut(&event)) {
                    proofs.push(proof);
                }
                !live.contains(&target)
            });
        }
        self.events.extend(implied);
    }
}

fn distinct<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = FxHashSet::default();
    texts.filter(|text| seen.insert(*text)).collect()
}

/// The instructions that `start` leads to over the edges that `follow` accepts.
fn flood(
    code: &Code,
    start: Label,
    mut follow: impl FnMut(Label, Option<Event>) -> bool,
) -> FxHashSet<Label> {
    let (mut reached, mut pending) = (FxHashSet::default(), vec![start]);
    while let Some(at) = pending.pop() {
        if reached.insert(at) {
            let next = edges(code, at).into_iter();
            pending.extend(next.filter_map(|(to, event)| follow(to, event).then_some(to)));
        }
    }
    reached
}

/// Where the instruction may lead, and what happens on the way.
fn edges(code: &Code, at: Label) -> Vec<(Label, Option<Event>)> {
    match code.insts.get(at as usize) {
        None => Vec::new(),
        Some(&Inst::Reach { statement }) => vec![(at + 1, Some(Event::Statement(statement)))],
        Some(&Inst::Branch { targets, condition, .. }) => [false, true]
            .map(|value| (targets[usize::from(value)], condition.map(|c| Event::Branch(c, value))))
            .into(),
        Some(&Inst::Switch { table, .. }) => {
            let all = code.tables[table].exits();
            all.map(|(target, case)| (target, case.map(Event::Case))).collect()
        }
        Some(_) => code.successors(at).into_iter().map(|to| (to, None)).collect(),
    }
}

/// `event` in source terms: "`a > b` true".
pub fn claim(program: &Program, event: &Event) -> String {
    match event {
        Event::Branch(_, value) => format!("`{}` {value}", program.site(event).text),
        Event::Vector(decision, vector) => {
            let conditions = program.decisions[*decision].conditions.iter().zip(vector);
            let known = conditions.filter_map(|(&id, value)| Some(Event::Branch(id, (*value)?)));
            known.map(|branch| claim(program, &branch)).collect::<Vec<_>>().join(" with ")
        }
        _ => format!("`{}`", program.site(event).text),
    }
}
