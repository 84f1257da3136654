//! The operations of a class, and what shows the state of its objects.

use std::collections::{BTreeMap, BTreeSet};

use super::entries::instantiate;
use super::{Builder, Form, MOST_CLASSES, Operation};
use crate::code::{Class, Declaration, Field, Kind};
use crate::names::{self, without_arguments};
use crate::witness::shape::{Parameter, Shape, is_aggregate};
use crate::{Side, Sides};

impl<'a> Builder<'_, 'a> {
    /// The definition of `class`, if the tests see more than its name.
    pub(super) fn visible(&self, class: &str) -> Option<&'a Class> {
        self.code.class(class).filter(|own| {
            let file = &own.excerpt.location.file;
            file == self.view.test_file || self.view.headers.contains(file)
        })
    }

    /// The bases that have the address of the whole: first bases, with no table of virtual
    /// methods put before them.
    pub(super) fn bases(&self, class: &str) -> Vec<String> {
        let is_virtual = |class: &str| self.code.methods(class).iter().any(|own| own.is_virtual);
        let first_base = |class: &String| self.code.class(class)?.bases.first().cloned();
        let bases = std::iter::successors(first_base(&class.to_owned()), first_base);
        bases.take(MOST_CLASSES).filter(|base| is_virtual(base) == is_virtual(class)).collect()
    }

    /// The public methods of `class` and its bases that both revisions have, with their names.
    fn methods(&self, class: &str) -> Vec<(&'a Declaration, Sides<String>)> {
        let new = self.study.code(Side::After).methods(&self.study.diff.modern(class));
        let mut owners = BTreeMap::new();
        let visible = (self.code.methods(class).into_iter())
            .filter(|own| *owners.entry(&own.name).or_insert(&own.scope) == &own.scope);
        // Iterators are shown as the range that they span.
        let is_iterator = |name: &str| {
            name.ends_with("begin") || ["end", "cend", "rend", "crend"].contains(&name)
        };
        let exists = |name: &str| new.iter().any(|other| other.name == name && other.is_public);
        visible
            .filter(|own| own.is_public && matches!(own.kind, Kind::Method | Kind::Static))
            .filter(|own| !is_iterator(&own.name) && !own.name.starts_with("operator "))
            .filter_map(|own| Some((own, self.names(&own.name, exists)?)))
            .collect()
    }

    /// What a member is called in each revision, if the new one has it.
    fn names(&self, old: &str, exists: impl Fn(&str) -> bool) -> Option<Sides<String>> {
        let after =
            [old.to_owned(), self.study.diff.modern(old)].into_iter().find(|own| exists(own))?;
        Some(Sides { before: old.to_owned(), after })
    }

    fn parameters(&self, own: &Declaration, class: &str) -> Option<Vec<Parameter>> {
        let types: Vec<_> = own.parameters.iter().map(|ty| instantiate(ty, class)).collect();
        Parameter::all(&types, &own.parameter_names, self.code)
    }

    pub(super) fn class(&mut self, class: &str) {
        let Some(definition) = self.visible(class) else { return };
        self.menu.needs_test_file |= definition.excerpt.location.file == self.view.test_file;
        if !definition.is_abstract {
            self.makers(class, definition);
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
            let Some(parameters) = self.parameters(own, class) else { continue };
            let index = self.add(form, class, &parameters, &instantiate(&own.result, class));
            let operation = &mut self.menu.operations[index];
            operation.is_observer |= own.is_const && own.parameters.is_empty();
            if let Some((_, getter)) =
                getter.filter(|_| own.kind == Kind::Method && own.parameters == ["const char *"])
            {
                let fed = Operation { feeds_back: Some(getter.clone()), ..operation.clone() };
                self.menu.operations.push(fed);
            }
        }
        self.show(class);
    }

    fn makers(&mut self, class: &str, definition: &Class) {
        let of_kind = |kind| definition.methods.iter().filter(move |own| own.kind == kind);
        for own in of_kind(Kind::Constructor).filter(|own| own.is_public) {
            if let Some(parameters) = self.parameters(own, class) {
                self.add(Form::Constructor, class, &parameters, "");
            }
        }
        if of_kind(Kind::Destructor).any(|own| own.is_public) {
            self.add(Form::Destructor, class, &[], "");
        }
        let is_handed_out = |own: &Operation| own.is_entry && own.made() == Some(class);
        let is_handle = definition.methods.is_empty()
            && definition.fields.iter().any(|field| field.ty.ends_with('*'))
            && self.menu.operations.iter().any(is_handed_out);
        let starters = self.starters.remove(class).unwrap_or_default();
        if of_kind(Kind::Constructor).next().is_some() || is_handle && starters.is_empty() {
            return;
        }
        let (types, names): (Vec<_>, Vec<_>) = (definition.fields.iter())
            .map(|field| (instantiate(&field.ty, class), field.name.clone()))
            .unzip();
        let fields = Parameter::all(&types, &names, self.code);
        if let Some(fields) = fields.filter(|_| is_aggregate(definition) && starters.is_empty()) {
            self.add(Form::Aggregate, class, &fields, "");
        }
        let blank = self.add(Form::Constructor, class, &[], "");
        self.menu.operations[blank].starters = starters.into_iter().collect();
    }

    /// Notes how to show each class of the project that a value of type `ty` may hold.
    pub(super) fn show(&mut self, ty: &str) {
        let value = &names::familiar(names::pointee(ty));
        names::arguments(value).into_iter().for_each(|argument| self.show(argument));
        self.menu.enums.extend(self.enumerators(value).map(|all| (value.clone(), all)));
        let renamed = self.study.diff.modern(&without_arguments(value));
        let (Some(old), Some(new)) =
            (self.visible(value), self.study.code(Side::After).class(&renamed))
        else {
            return;
        };
        if self.menu.members.contains_key(value)
            || self.menu.members.len() >= 2 * MOST_CLASSES
            || value.contains("type-parameter")
        {
            return;
        }
        // Storage that a struct points to may hold anything until it is used.
        let is_storage = |field: &Field| {
            let element = field.ty.strip_suffix(" *").and_then(Shape::number);
            element.is_some() || field.ty.ends_with(']') && !is_aggregate(old)
        };
        let exists = |name: &str| new.fields.iter().any(|own| own.name == name && own.is_public);
        let mut shown: Vec<_> = (old.fields.iter())
            .filter(|field| field.is_public && !field.name.is_empty() && !is_storage(field))
            .filter_map(|field| Some((self.names(&field.name, exists)?, &field.ty)))
            .collect();
        let mut names = BTreeSet::new();
        for (own, name) in self.methods(value) {
            let tells = own.is_const && own.parameters.is_empty() && own.result != "void";
            if tells && own.is_ordinary() && names.insert(&own.name) {
                shown.push((Sides::of(|side| format!("{}()", name[side])), &own.result));
            }
        }
        let members = shown.iter().map(|(member, _)| member.clone()).collect();
        self.menu.members.insert(value.to_owned(), members);
        shown.iter().for_each(|(_, ty)| self.show(&instantiate(ty, value)));
    }
}
