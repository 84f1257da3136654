//! The calls that an edited function gained and lost, by its text.

use crate::code::{CallSite, Declaration, Function, is_operator};
use crate::study::Study;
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
            None => {
                self.site.callee.as_ref().map_or(self.site.name.clone(), Declaration::qualified)
            }
        }
    }
}

/// The calls by name in `function`: not constructions, operators or calls through a variable.
pub fn named_calls<'a>(study: &Study, side: Side, function: &'a Function) -> Vec<Call<'a>> {
    let is_named = |site: &&CallSite| match &site.callee {
        Some(callee) => callee.is_ordinary(),
        None => {
            let is_variable =
                site.receiver.is_empty() && function.body.words[site.words.start].local.is_some();
            let is_class = study
                .code(side)
                .classes
                .keys()
                .any(|class| crate::names::unqualified(class) == site.name);
            site.name.starts_with(crate::names::is_word)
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
    study
        .diff
        .modern(&call.site.callee.as_ref().map_or(call.site.name.clone(), Declaration::qualified))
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

/// Whether all that a method does is to call another function with what it was given.
pub fn forwards(function: &Function) -> bool {
    use crate::code::UnitKind::*;
    let body = &function.body;
    let statements: Vec<_> = body.units.iter().filter(|unit| unit.kind == Statement).collect();
    let branches = body.units.iter().any(|unit| matches!(unit.kind, Condition | LoopCondition));
    let computes = |unit: &&crate::code::Unit| {
        let operators =
            ["+", "-", "/", "%", "!", "==", "!=", "<=", ">=", "++", "--", "+=", "-=", "^", "|"];
        body.words[unit.words.clone()].iter().any(|word| operators.contains(&word.text.as_str()))
    };
    let calls = body.units.iter().filter(|unit| unit.kind == Call).count();
    let is_only_a_call = |statement: &&crate::code::Unit| {
        let words = &statement.words;
        let start = words.start + usize::from(body.words[words.start].text == "return");
        body.units.iter().any(|unit| unit.kind == Call && unit.words == (start..words.end))
    };
    function.declaration.is_member()
        && statements.last().is_some_and(is_only_a_call)
        && function.declaration.is_ordinary()
        && (1..=2).contains(&statements.len())
        && (1..=2).contains(&calls)
        && !branches
        && !statements.iter().any(computes)
}
