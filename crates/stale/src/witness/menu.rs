//! The calls that a search may make: those that the tests make, and the rest of their classes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::shape::{Parameter, Shape, Value};
use crate::build::log::is_source;
use crate::code::{Code, Declaration, Kind};
use crate::diff::Status;
use crate::names::{self, Name, decayed, without_arguments};
use crate::study::{Case, Study};
use crate::{Side, Sides};

const MOST_OPERATIONS: usize = 120;
const MOST_CLASSES: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// Of the class that the operation makes.
    Constructor,
    Aggregate,
    Function(Sides<String>),
    /// This and the next take their object as the first parameter.
    Method(Sides<String>),
    Destructor,
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub form: Form,
    pub parameters: Vec<Parameter>,
    /// The class of the object that later steps can use, and how the result leads to it.
    pub makes: Option<(String, Holding)>,
    /// The method whose result, on the same object, is passed as the last argument.
    pub feeds_back: Option<Sides<String>>,
    /// A test calls it.
    pub is_entry: bool,
    /// It only says what state its object is in.
    pub is_observer: bool,
    /// Arguments that the tests passed, as far as they are known.
    pub seen: Vec<Vec<Option<Value>>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holding {
    Value,
    Reference,
    /// Plain or smart.
    Pointer,
}

#[derive(Default)]
pub struct Menu {
    pub operations: Vec<Operation>,
    /// For each class that may be in a result, the fields and calls that show its state.
    pub members: BTreeMap<String, Vec<Sides<String>>>,
    /// Some of it is declared in the file of tests itself.
    pub needs_test_file: bool,
}

struct Builder<'s, 'a> {
    study: &'s Study<'a>,
    code: &'a Code,
    menu: Menu,
    /// The classes to make objects of, with their template arguments.
    classes: Vec<String>,
}

impl Menu {
    pub fn new(study: &Study, cases: &[&Case]) -> Self {
        let code = study.code(Side::Before);
        let mut builder = Builder { study, code, menu: Menu::default(), classes: Vec::new() };
        let mut entries: BTreeMap<usize, Vec<&[u64]>> = BTreeMap::new();
        for case in cases {
            let trace = &case.instances.before.trace;
            let entity = |symbol: usize| &study.entities[study.symbols.before[symbol].0];
            let test_file =
                study.body_of(&case.paths.before).map(|body| &body.location(Side::Before).file);
            for edge in &trace.edges {
                let (caller, callee) = (edge.caller.map(entity), entity(edge.callee));
                let is_factory = caller
                    .is_some_and(|caller| Some(&caller.location(Side::Before).file) == test_file);
                let is_direct = caller.is_none_or(|caller| caller.is_harness)
                    || is_factory && callee.is_special();
                if is_direct
                    && !callee.is_harness
                    && case.paths.before.ran.contains(&study.symbols.before[edge.callee].0)
                {
                    entries.entry(edge.callee).or_default();
                }
            }
            for event in &trace.events {
                entries.entry(event.function).and_modify(|calls| calls.push(&event.registers));
            }
        }
        for (symbol, calls) in entries {
            builder.entry(symbol, &calls);
        }
        let mut next = 0;
        while let Some(class) = builder.classes.get(next).filter(|_| next < MOST_CLASSES).cloned() {
            builder.class(&class);
            next += 1;
        }
        builder.menu.operations.truncate(MOST_OPERATIONS);
        builder.menu
    }
}

/// The arguments of a traced call that were in its registers.
pub fn arguments(registers: &[u64], name: &Name, declaration: &Declaration) -> Vec<Option<Value>> {
    // An object that is returned may take a register too.
    let result = decayed(&declaration.result);
    let is_simple = result == "void"
        || result.ends_with('*')
        || declaration.result.ends_with('&')
        || Shape::number(result).is_some();
    let mut is_known = is_simple && registers.len() == 10;
    let (integers, reals) = registers.split_at(registers.len().min(6));
    let mut integers =
        integers.iter().skip(usize::from(!matches!(declaration.kind, Kind::Free | Kind::Static)));
    let mut reals = reals.iter();
    let mut argument = |ty: &String| match Shape::number(ty) {
        _ if !is_known => None,
        Some(Shape::Real) if ty == "float" => {
            Some(Value::Real(f32::from_bits(*reals.next()? as u32).into()))
        }
        Some(Shape::Real) if ty == "double" => Some(Value::Real(f64::from_bits(*reals.next()?))),
        Some(shape) if shape != Shape::Real => Some(shape.fit((*integers.next()?).into())),
        _ if ty.ends_with(['*', '&']) => (*integers.next()? == 0).then_some(Value::Null),
        _ => {
            is_known = false;
            None
        }
    };
    name.parameters.iter().map(&mut argument).collect()
}

impl Builder<'_, '_> {
    fn want(&mut self, class: &str) {
        if !self.classes.iter().any(|known| known == class) {
            self.classes.push(class.to_owned());
        }
    }

    fn receiver(class: &str) -> Parameter {
        Parameter { ty: format!("{class}&"), shape: Shape::Object(class.to_owned()) }
    }

    /// Adds an operation, unless it is there or a parameter is of a type that cannot be made.
    fn add(
        &mut self,
        form: Form,
        class: &str,
        types: &[String],
        result: &str,
    ) -> Option<&mut Operation> {
        let receiver =
            matches!(form, Form::Method(_) | Form::Destructor).then(|| Self::receiver(class));
        let own =
            types.iter().map(|ty| Parameter::of(ty, self.code)).collect::<Option<Vec<_>>>()?;
        let parameters: Vec<_> = receiver.into_iter().chain(own).collect();
        let makes = match form {
            Form::Constructor | Form::Aggregate => Some((class.to_owned(), Holding::Value)),
            Form::Function(_) => self.held(result),
            _ => None,
        };
        for parameter in &parameters {
            if let Shape::Object(class) = &parameter.shape {
                self.want(class);
            }
        }
        self.show(result);
        let is_same = |known: &Operation| {
            let mut pairs = known.parameters.iter().zip(&parameters);
            known.form == form
                && known.makes == makes
                && known.parameters.len() == parameters.len()
                && pairs.all(|(a, b)| a.shape == b.shape)
        };
        let operations = &mut self.menu.operations;
        let index = operations.iter().position(is_same).unwrap_or_else(|| {
            operations.push(Operation {
                form,
                parameters,
                makes,
                feeds_back: None,
                is_entry: false,
                is_observer: false,
                seen: Vec::new(),
            });
            operations.len() - 1
        });
        Some(&mut operations[index])
    }

    /// The object of the project that a result gives access to.
    fn held(&self, result: &str) -> Option<(String, Holding)> {
        let value = decayed(result);
        let is_smart =
            value.starts_with("std::unique_ptr<") || value.starts_with("std::shared_ptr<");
        let target = if is_smart { names::arguments(value).first().copied()? } else { value };
        let Shape::Object(class) = Shape::of(target, self.code)? else { return None };
        let is_pointer = is_smart || value.ends_with('*');
        Some((
            class,
            if is_pointer {
                Holding::Pointer
            } else if result.ends_with('&') {
                Holding::Reference
            } else {
                Holding::Value
            },
        ))
    }

    fn entry(&mut self, symbol: usize, calls: &[&[u64]]) -> Option<()> {
        let (number, name) = &self.study.symbols.before[symbol];
        let entity = &self.study.entities[*number];
        let is_class = self.code.classes.contains_key(&without_arguments(&name.scope));
        if name.is_local() || name.scope.contains(['$', '\'']) {
            return None;
        }
        if is_class {
            self.want(&name.scope);
        }
        let own = &entity.functions.before?.declaration;
        let is_in_tests = is_source(Path::new(&entity.location(Side::Before).file))
            && !is_class
            && self.is_test_file(&entity.location(Side::Before).file);
        if is_in_tests && name.parameters.is_empty() {
            return None;
        }
        self.menu.needs_test_file |= is_in_tests;
        let takes_function =
            name.parameters.iter().any(|ty| Shape::of(ty, self.code) == Some(Shape::Function));
        let explicit = if takes_function { "" } else { &name.template_arguments };
        let called = |prefix: &str| Sides {
            before: format!("{}{explicit}", names::qualified(prefix, &own.name)),
            after: match own.kind {
                Kind::Free if !prefix.is_empty() || own.is_ordinary() => entity.qualified(),
                _ => names::qualified(&self.study.diff.modern(prefix), &entity.name),
            } + explicit,
        };
        let form = match own.kind {
            Kind::Destructor => return None,
            Kind::Constructor if self.code.classes.get(&own.scope)?.is_abstract => return None,
            Kind::Constructor => Form::Constructor,
            Kind::Method => Form::Method(called("")),
            // An operator may be a friend, which only an unqualified name finds.
            Kind::Free if !own.is_ordinary() => Form::Function(called("")),
            Kind::Free | Kind::Static => Form::Function(called(&name.scope)),
        };
        if entity.status == Status::Removed
            && own.kind == Kind::Free
            && !self
                .study
                .entities
                .iter()
                .any(|e| e.name == own.name && e.functions.after.is_some())
        {
            return None;
        }
        let result = self.instantiate(&own.result, &name.scope);
        let defaults = self.code.defaults.get(&own.id()).map_or(0, Vec::len);
        for count in name.parameters.len().saturating_sub(defaults)..=name.parameters.len() {
            let Some(operation) =
                self.add(form.clone(), &name.scope, &name.parameters[..count], &result)
            else {
                continue;
            };
            operation.is_entry = true;
            let receiver = (own.kind == Kind::Method).then_some(None);
            let seen = calls.iter().map(|registers| {
                receiver.clone().into_iter().chain(arguments(registers, name, own)).collect()
            });
            operation.seen.extend(seen);
        }
        Some(())
    }

    fn is_test_file(&self, file: &str) -> bool {
        self.code.functions.iter().any(|function| {
            function.declaration.name == "TestBody" && function.location().file == file
        })
    }

    /// A member's type for the template arguments of `class`.
    fn instantiate(&self, ty: &str, class: &str) -> String {
        let mut ty = ty.to_owned();
        let arguments = names::arguments(class);
        // Inside its own template, a class is spelled with the names of its parameters.
        let value = decayed(decayed(&ty).trim_end_matches('*')).to_owned();
        if !arguments.is_empty()
            && without_arguments(&value) == without_arguments(class)
            && !value.contains("type-parameter")
        {
            ty = ty.replace(&value, class);
        }
        for (index, argument) in arguments.iter().enumerate().rev() {
            ty = ty.replace(&format!("type-parameter-0-{index}"), argument);
        }
        ty
    }

    /// The public methods of `class` and its bases that both revisions have, with their names.
    fn methods(&self, class: &str) -> Vec<(Declaration, Sides<String>)> {
        let family = |side: Side, class: &str| {
            let code = self.study.code(side);
            let mut bases: Vec<_> = code.ancestors(class).into_iter().collect();
            bases.sort_by_key(|base| std::cmp::Reverse(code.ancestors(base).len()));
            let classes = code
                .classes
                .get(class)
                .into_iter()
                .chain(bases.into_iter().filter_map(|base| code.classes.get(base)));
            classes.flat_map(|class| &class.methods).collect::<Vec<_>>()
        };
        let plain = without_arguments(class);
        let (old, new) =
            (family(Side::Before, &plain), family(Side::After, &self.study.diff.modern(&plain)));
        let mut owners = BTreeMap::new();
        let visible = old
            .into_iter()
            .filter(|own| *owners.entry(&own.name).or_insert(&own.scope) == &own.scope);
        let named = visible
            .filter(|own| own.is_public && matches!(own.kind, Kind::Method | Kind::Static))
            .filter_map(|own| {
                let exists =
                    |name: &String| new.iter().any(|other| other.name == *name && other.is_public);
                let after = [own.name.clone(), self.study.diff.modern(&own.name)]
                    .into_iter()
                    .find(exists)?;
                Some((own.clone(), Sides { before: own.name.clone(), after }))
            });
        // Iterators are shown as the range that they span.
        let is_iterator = |name: &str| {
            name.ends_with("begin") || ["end", "cend", "rend", "crend"].contains(&name)
        };
        named
            .filter(|(own, _)| !is_iterator(&own.name) && !own.name.starts_with("operator "))
            .collect()
    }

    fn class(&mut self, class: &str) -> Option<()> {
        let plain = without_arguments(class);
        let definition = self.code.classes.get(&plain)?;
        self.menu.needs_test_file |= is_source(Path::new(&definition.excerpt.location.file));
        let types = |builder: &Self, own: &Declaration| {
            own.parameters.iter().map(|ty| builder.instantiate(ty, class)).collect::<Vec<_>>()
        };
        if !definition.is_abstract {
            let constructors: Vec<_> =
                definition.methods.iter().filter(|own| own.kind == Kind::Constructor).collect();
            for own in constructors.iter().filter(|own| own.is_public) {
                self.add(Form::Constructor, class, &types(self, own), "");
            }
            if constructors.is_empty() {
                self.add(Form::Constructor, class, &[], "");
                if !definition.fields.is_empty()
                    && definition.bases.is_empty()
                    && definition.fields.iter().all(|field| field.is_public)
                {
                    let fields: Vec<_> = definition
                        .fields
                        .iter()
                        .map(|field| self.instantiate(&field.ty, class))
                        .collect();
                    self.add(Form::Aggregate, class, &fields, "");
                }
            }
            if definition.methods.iter().any(|own| own.kind == Kind::Destructor && own.is_public) {
                self.add(Form::Destructor, class, &[], "");
            }
        }
        let methods = self.methods(class);
        let getter = methods.iter().find(|(own, _)| {
            own.parameters.is_empty() && own.is_const && own.result == "const char *"
        });
        for (own, name) in &methods {
            let form = match own.kind {
                Kind::Static => Form::Function(Sides {
                    before: format!("{class}::{}", name.before),
                    after: format!("{}::{}", self.study.diff.modern(class), name.after),
                }),
                _ => Form::Method(name.clone()),
            };
            let Some(operation) =
                self.add(form, class, &types(self, own), &self.instantiate(&own.result, class))
            else {
                continue;
            };
            operation.is_observer |= own.is_const && own.parameters.is_empty();
            if let Some((_, getter)) =
                getter.filter(|_| own.kind == Kind::Method && own.parameters == ["const char *"])
            {
                let fed = Operation { feeds_back: Some(getter.clone()), ..operation.clone() };
                self.menu.operations.push(fed);
            }
        }
        self.show(class);
        Some(())
    }

    /// Notes how to show each class of the project that a value of type `ty` may hold.
    fn show(&mut self, ty: &str) {
        let value = decayed(decayed(ty).trim_end_matches('*'));
        names::arguments(value).into_iter().for_each(|argument| self.show(argument));
        let plain = without_arguments(value);
        let (Some(old), Some(new)) = (
            self.code.classes.get(&plain),
            self.study.code(Side::After).classes.get(&self.study.diff.modern(&plain)),
        ) else {
            return;
        };
        if self.menu.members.contains_key(value)
            || self.menu.members.len() >= 2 * MOST_CLASSES
            || value.contains("type-parameter")
        {
            return;
        }
        let mut shown = Vec::new();
        for field in old.fields.iter().filter(|field| field.is_public && !field.name.is_empty()) {
            let exists = |name: &String| {
                new.fields.iter().any(|other| other.name == *name && other.is_public)
            };
            let after =
                [field.name.clone(), self.study.diff.modern(&field.name)].into_iter().find(exists);
            shown.extend(
                after.map(|after| (Sides { before: field.name.clone(), after }, field.ty.clone())),
            );
        }
        let mut names = BTreeSet::new();
        for (own, name) in self.methods(value) {
            if own.is_const
                && own.parameters.is_empty()
                && own.is_ordinary()
                && own.result != "void"
                && names.insert(own.name)
            {
                shown.push((Sides::of(|side| format!("{}()", name[side])), own.result));
            }
        }
        self.menu
            .members
            .insert(value.to_owned(), shown.iter().map(|(member, _)| member.clone()).collect());
        shown.iter().for_each(|(_, ty)| self.show(&self.instantiate(ty, value)));
    }
}
