//! The operations that the tests call.

use std::collections::{BTreeMap, BTreeSet};

use super::{Builder, Form, MOST_OPERATIONS};
use crate::code::{DefinitionKind, Kind};
use crate::diff::Status;
use crate::names::{self, familiar, without_arguments};
use crate::run::Instance;
use crate::study::{Case, Entity};
use crate::witness::registers::arguments;
use crate::witness::shape::{Parameter, Passing, Shape};
use crate::{Side, Sides};

/// Parts of the names of functions that set a struct up.
const STARTING: [&str; 8] = ["init", "setup", "create", "open", "start", "begin", "reset", "clear"];

impl<'a> Builder<'_, 'a> {
    pub(super) fn entries(&mut self, cases: &[&Case]) {
        let mut called: BTreeMap<usize, Vec<&[u64]>> = BTreeMap::new();
        for case in cases {
            let ran = |symbol: &usize| {
                case.paths.before.ran.contains(&self.study.symbols.before[*symbol].0)
            };
            for symbol in self.called_by(case.instances.before).into_iter().filter(ran) {
                called.entry(symbol).or_default();
            }
            for event in &case.instances.before.trace.events {
                called.entry(event.function).and_modify(|calls| calls.push(&event.registers));
            }
        }
        let approaches: BTreeSet<_> = cases.iter().flat_map(|case| case.approaches()).collect();
        let (near, aside): (Vec<_>, Vec<_>) = (called.iter())
            .partition(|(symbol, _)| approaches.contains(&self.study.symbols.before[**symbol].0));
        let mut added = BTreeMap::new();
        let mut add = |builder: &mut Self, entries: &[(&usize, &Vec<&[u64]>)]| {
            for &(&symbol, calls) in entries {
                added.extend(builder.entry(symbol, calls).map(|index| (symbol, index)));
            }
        };
        add(self, &near);
        self.menu.approaches = self.menu.operations.len();
        add(self, &aside[..aside.len().min(MOST_OPERATIONS / 2)]);
        cases.iter().for_each(|case| self.note_starters(case.instances.before, &added));

        // What one function of a C module does to its state may show only through another.
        let instances = self.study.suites.before.instances.iter();
        let others: BTreeSet<_> = instances.flat_map(|own| self.called_by(own)).collect();
        let globals: BTreeSet<_> = (cases.iter().flat_map(|case| &case.changed))
            .flat_map(|&number| self.globals(&self.study.entities[number]))
            .collect();
        let classes = self.classes.clone();
        for symbol in others.into_iter().filter(|symbol| !called.contains_key(symbol)) {
            let entity = self.entity(symbol);
            let Some(own) = entity.functions.before.map(|function| &function.declaration) else {
                continue;
            };
            let is_wanted = |ty: &String| {
                let parameter = Parameter::of(ty, self.code);
                parameter.is_some_and(|own| classes.iter().any(|class| own.class() == Some(class)))
            };
            let shares = own.parameters.iter().chain([&own.result]).any(is_wanted)
                || self.globals(entity).any(|name| globals.contains(name));
            let file = &entity.location(Side::Before).file;
            if own.kind == Kind::Free && shares && !self.is_other_test_file(file) {
                self.entry(symbol, &[]);
            }
        }
    }

    fn entity(&self, symbol: usize) -> &Entity<'a> {
        &self.study.entities[self.study.symbols.before[symbol].0]
    }

    /// The project's symbols that a test calls itself.
    fn called_by(&self, instance: &Instance) -> Vec<usize> {
        let direct = instance.trace.edges.iter().filter(|edge| {
            let callee = self.entity(edge.callee);
            let is_direct = |caller: &Entity| {
                let is_factory = caller.location(Side::Before).file == self.view.test_file;
                caller.is_harness || is_factory && callee.is_special()
            };
            !callee.is_harness && edge.caller.is_none_or(|caller| is_direct(self.entity(caller)))
        });
        direct.map(|edge| edge.callee).collect()
    }

    fn is_other_test_file(&self, file: &str) -> bool {
        let tests = self.study.entities.iter().filter(|entity| entity.name == "TestBody");
        file != self.view.test_file
            && tests.into_iter().any(|test| test.location(Side::Before).file == file)
    }

    /// The variables outside all functions that `entity` names and can change.
    fn globals(&self, entity: &Entity<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
        let words = entity.functions.before.map_or(&[][..], |function| &function.body.words);
        let variables = self.code.definitions.iter().filter(move |own| {
            own.kind == DefinitionKind::Variable
                && !own.words[0].starts_with(|first: char| !first.is_alphabetic())
                && !own.words[0].starts_with("const ")
                && words.iter().any(|word| word.local.is_none() && word.text == own.name)
        });
        variables.map(|own| own.name.as_str())
    }

    /// A C struct is given values by the first function that a test hands it to, and other values
    /// may break what the rest rely on. `added` has the operation of each symbol.
    fn note_starters(&mut self, instance: &Instance, added: &BTreeMap<usize, usize>) {
        let mut met = BTreeSet::new();
        for &index in instance.trace.events.iter().filter_map(|event| added.get(&event.function)) {
            let operation = &self.menu.operations[index];
            let Form::Function(name) = &operation.form else { continue };
            let name = name.before.to_lowercase();
            for parameter in &operation.parameters {
                let Shape::Object(class, Passing::Pointer) = &parameter.shape else { continue };
                let mut fields = self.code.class(class).into_iter().flat_map(|own| &own.fields);
                let is_managed = fields.any(|field| field.ty.ends_with('*'))
                    || STARTING.iter().any(|word| name.contains(word));
                if met.insert(class.as_str()) && parameter.is_mutable() && is_managed {
                    self.starters.entry(class.clone()).or_default().insert(index);
                }
            }
            met.extend(operation.made());
        }
    }

    /// Adds a call of `symbol` for each number of arguments that it takes. Returns the last.
    fn entry(&mut self, symbol: usize, calls: &[&[u64]]) -> Option<usize> {
        let study = self.study;
        let (number, name) = &study.symbols.before[symbol];
        let (entity, scope) = (&study.entities[*number], familiar(&name.scope));
        let class = self.code.class(&scope);
        if name.is_local() || scope.contains(['$', '\'']) || class.is_some_and(|own| own.is_mock())
        {
            return None;
        }
        if class.is_some() {
            self.want(&scope);
        }
        let own = &entity.functions.before?.declaration;
        let is_in_tests =
            class.is_none() && entity.location(Side::Before).file == self.view.test_file;
        let has_successor = || {
            study
                .entities
                .iter()
                .any(|other| other.name == own.name && other.functions.after.is_some())
        };
        let is_gone =
            entity.status == Status::Removed && own.kind == Kind::Free && !has_successor();
        if is_gone || is_in_tests && name.parameters.is_empty() {
            return None;
        }
        let parameters = Parameter::all(&name.parameters, &own.parameter_names, self.code);
        let is_unnamable =
            |own: &Parameter| matches!(own.shape, Shape::Function(_) | Shape::Iterator(_));
        let is_deduced = parameters.iter().flatten().any(is_unnamable);
        let explicit = if is_deduced { "" } else { &familiar(&name.template_arguments) };
        let called = |prefix: &str| Sides {
            before: format!("{}{explicit}", names::qualified(prefix, &own.name)),
            after: match own.kind {
                Kind::Free if !prefix.is_empty() || own.is_ordinary() => entity.qualified(),
                _ => names::qualified(&study.diff.modern(prefix), &entity.name),
            } + explicit,
        };
        let form = match own.kind {
            Kind::Destructor => return None,
            Kind::Constructor if class?.is_abstract => return None,
            Kind::Constructor => Form::Constructor,
            Kind::Method => Form::Method(called("")),
            // An operator may be a friend, which only an unqualified name finds.
            Kind::Free if !own.is_ordinary() => Form::Function(called("")),
            Kind::Free | Kind::Static => Form::Function(called(&scope)),
        };
        let template =
            if class.is_some() { &scope } else { &format!("_{}", name.template_arguments) };
        let result = instantiate(&own.result, template);
        let receivers = usize::from(own.kind == Kind::Method);
        let defaults = self.code.defaults.get(&own.id()).map_or(0, Vec::len);
        let mut last = None;
        for count in name.parameters.len().saturating_sub(defaults)..=name.parameters.len() {
            let Some(parameters) =
                Parameter::all(&name.parameters[..count], &own.parameter_names, self.code)
            else {
                continue;
            };
            self.menu.needs_test_file |= is_in_tests;
            let index = *last.insert(self.add(form.clone(), &scope, &parameters, &result));
            let operation = &mut self.menu.operations[index];
            operation.is_entry = true;
            operation.is_observer |= matches!(&parameters[..], [only]
                if own.kind == Kind::Free && only.class().is_some() && only.is_pointer() && !only.is_mutable());
            let range = (0..count).find(|&index| {
                matches!(parameters[index].shape, Shape::Iterator(_))
                    && own.parameters.get(index) == Some(&own.result)
            });
            operation.points_into = range.map(|index| index + receivers);
            operation.seen.extend(calls.iter().map(|registers| {
                std::iter::repeat_n(None, receivers)
                    .chain(arguments(registers, name, own))
                    .collect()
            }));
        }
        last
    }
}

/// A member's type for the template arguments of `class`.
pub(super) fn instantiate(ty: &str, class: &str) -> String {
    let mut ty = ty.to_owned();
    let arguments = names::arguments(class);
    // Inside its own template, a class is spelled with the names of its parameters.
    let value = names::pointee(&ty).to_owned();
    if !arguments.is_empty()
        && without_arguments(&value) == without_arguments(class)
        && !value.contains("type-parameter")
    {
        ty = ty.replace(&value, class);
    }
    for (index, argument) in arguments.iter().enumerate().rev() {
        ty = ty.replace(&format!("type-parameter-0-{index}"), argument);
    }
    familiar(&ty)
}
