//! The calls that an edited function gained and lost, by its text.

use std::collections::BTreeSet;

use crate::code::{CallSite, Function, Kind, Unit, UnitKind, is_operator};
use crate::names::{self, familiar};
use crate::study::{Case, Study};
use crate::{Location, Side, Sides};

pub struct Call<'a> {
    pub site: &'a CallSite,
    pub place: Location,
    /// The entities that it may reach; none for a library's function.
    pub targets: Vec<usize>,
}

pub struct Difference<'a> {
    /// Calls of the project's functions come first.
    pub lost: Vec<Call<'a>>,
    pub gained: Vec<Call<'a>>,
    /// Some of the old text is gone.
    pub has_shrunk: bool,
}

impl Call<'_> {
    pub fn cite(&self, study: &Study, side: Side) -> String {
        match self.targets.first() {
            Some(&target) => super::cite(&study.entities[target], side),
            None => familiar(&self.name()),
        }
    }

    fn name(&self) -> String {
        self.site.callee.as_ref().map_or(self.site.name.clone(), |callee| callee.qualified())
    }
}

/// The calls by name in `function`: not constructions, operators or calls through a variable.
pub fn named_calls<'a>(study: &Study, side: Side, function: &'a Function) -> Vec<Call<'a>> {
    let is_named = |site: &&CallSite| match &site.callee {
        Some(callee) => callee.is_ordinary(),
        None => {
            let is_variable =
                site.receiver.is_empty() && function.body.words[site.words.start].local.is_some();
            let is_class =
                study.code(side).classes.keys().any(|class| names::unqualified(class) == site.name);
            site.name.starts_with(names::is_word)
                && !is_operator(&site.name)
                && !is_variable
                && !is_class
        }
    };
    let call = |site: &'a CallSite| Call {
        site,
        place: function.place(&site.words),
        targets: study
            .code(side)
            .targets(site)
            .into_iter()
            .map(|target| study.entity_of(side, target))
            .collect(),
    };
    function.body.calls.iter().filter(is_named).map(call).collect()
}

/// The same in both revisions for calls of the same function.
pub fn callee_key(study: &Study, call: &Call) -> String {
    study.diff.modern(&call.name())
}

impl<'a> Difference<'a> {
    pub fn of(study: &Study<'a>, entity: usize) -> Option<Self> {
        let functions = study.entities[entity].both()?;
        let Sides { before: mut lost, after: new } =
            Sides::of(|side| named_calls(study, side, functions[side]));
        let mut gained = Vec::new();
        for call in new {
            match lost.iter().position(|old| callee_key(study, old) == callee_key(study, &call)) {
                Some(index) => drop(lost.remove(index)),
                None => gained.push(call),
            }
        }
        lost.sort_by_key(|call| call.targets.is_empty());
        gained.sort_by_key(|call| call.targets.is_empty());
        let words = Sides::of(|side| {
            functions[side].body.words.iter().map(|word| study.diff.word(word)).collect::<Vec<_>>()
        });
        let count = |side: Side, text| words[side].iter().filter(|&&word| word == text).count();
        let has_shrunk =
            words.before.iter().any(|word| count(Side::Before, *word) > count(Side::After, *word));
        Some(Self { lost, gained, has_shrunk })
    }
}

/// The names of what `start` calls, and of what the forwarders among those call in turn. They are
/// names since a library's function has no entity.
pub fn ends(study: &Study, case: &Case, side: Side, start: usize) -> BTreeSet<String> {
    let function = |number: usize| study.entities[number].functions[side];
    let (mut seen, mut open, mut ends) = (BTreeSet::new(), vec![start], BTreeSet::new());
    while let Some(next) = open.pop() {
        let calls = function(next).into_iter().flat_map(|own| named_calls(study, side, own));
        ends.extend(calls.map(|call| study.diff.modern(&call.site.name)));
        let callees = case.paths[side].callees(next).into_iter();
        open.extend(callees.filter(|&own| function(own).is_some_and(forwards) && seen.insert(own)));
    }
    ends
}

/// Whether all that a method does is to call another function with what it was given.
pub fn forwards(function: &Function) -> bool {
    use UnitKind::*;
    let body = &function.body;
    let statements: Vec<_> = body.units.iter().filter(|unit| unit.kind == Statement).collect();
    let branches = body.units.iter().any(|unit| matches!(unit.kind, Condition | LoopCondition));
    let computes = |unit: &&Unit| {
        let operators =
            ["+", "-", "/", "%", "!", "==", "!=", "<=", ">=", "++", "--", "+=", "-=", "^", "|"];
        body.words[unit.words.clone()].iter().any(|word| operators.contains(&word.text.as_str()))
    };
    let calls = body.units.iter().filter(|unit| unit.kind == Call).count();
    let is_only_a_call = |statement: &&Unit| {
        let words = &statement.words;
        let start = words.start + usize::from(body.words[words.start].text == "return");
        body.units.iter().any(|unit| unit.kind == Call && unit.words == (start..words.end))
    };
    // As in `auto result = call(); return result;`.
    let returns_named_result = || {
        let [first, last] = statements[..] else { return false };
        let [keyword, result] = &body.words[last.words.clone()] else { return false };
        let declared = result.local.map(|local| &body.locals[local]);
        let is_result = |call: &Unit| {
            call.kind == Call
                && declared.is_some_and(|words| words.end == call.words.end)
                && first.words.contains(&call.words.start)
        };
        keyword.text == "return" && body.units.iter().any(is_result)
    };
    matches!(function.declaration.kind, Kind::Method | Kind::Static)
        && (statements.last().is_some_and(is_only_a_call) || returns_named_result())
        && (1..=2).contains(&statements.len())
        && (1..=2).contains(&calls)
        && !branches
        && !statements.iter().any(computes)
}
