//! The calls that a search may make: those that the tests make, and the rest of their classes.

mod classes;
mod entries;
mod fakes;

use std::collections::{BTreeMap, BTreeSet};

use super::shape::{Parameter, Passing, Shape};
use super::value::Value;
use crate::code::Code;
use crate::names::decayed;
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
    /// The class of the object that later steps can use, and how the call leads to it.
    pub makes: Option<(String, Holding)>,
    /// Operations of which one must follow, to set up the C struct that this one makes.
    pub starters: Vec<usize>,
    /// The definition of the class that it makes, if that is not the project's.
    pub fake: Option<String>,
    /// The method whose result, on the same object, is passed as the last argument.
    pub feeds_back: Option<Sides<String>>,
    /// Its result is a place in the range that this parameter starts.
    pub points_into: Option<usize>,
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
    /// The call sets the pointer that this parameter points to.
    Through(usize),
}

#[derive(Default)]
pub struct Menu {
    pub operations: Vec<Operation>,
    /// So many of the first operations are those through which the tests reach changed code.
    pub approaches: usize,
    /// For each class that may be in a result, the fields and calls that show its state.
    pub members: BTreeMap<String, Vec<Sides<String>>>,
    /// The enums that may be in a result, with their enumerators.
    pub enums: BTreeMap<String, Vec<String>>,
    /// For each class that is made, the bases that its objects can be passed as.
    bases: BTreeMap<String, Vec<String>>,
    /// Some of it is declared in the file of tests itself.
    pub needs_test_file: bool,
}

/// What a file of tests can see of the project.
pub struct View<'a> {
    pub test_file: &'a str,
    pub headers: BTreeSet<String>,
}

struct Builder<'s, 'a> {
    study: &'s Study<'a>,
    code: &'a Code,
    view: &'s View<'s>,
    menu: Menu,
    /// The classes to make objects of, with their template arguments.
    classes: Vec<String>,
    /// For each C struct, the operations with which the tests set it up.
    starters: BTreeMap<String, BTreeSet<usize>>,
}

impl Operation {
    pub fn made(&self) -> Option<&str> {
        self.makes.as_ref().map(|(class, _)| class.as_str())
    }

    /// The class of the first object that it is given.
    pub fn subject(&self) -> Option<&str> {
        self.parameters.iter().find_map(Parameter::class)
    }
}

impl Menu {
    pub fn new(study: &Study, cases: &[&Case], view: &View) -> Self {
        let mut builder = Builder {
            study,
            code: study.code(Side::Before),
            view,
            menu: Menu::default(),
            classes: Vec::new(),
            starters: BTreeMap::new(),
        };
        builder.entries(cases);
        for next in 0..MOST_CLASSES {
            let Some(class) = builder.classes.get(next).cloned() else { break };
            builder.class(&class);
        }
        builder.fakes();
        builder.menu.operations.truncate(MOST_OPERATIONS);
        builder.menu
    }

    /// Whether an object of class `made` can be passed as a `wanted`.
    pub fn serves(&self, made: &str, wanted: &str) -> bool {
        made == wanted
            || self.bases.get(made).is_some_and(|all| all.iter().any(|own| own == wanted))
    }
}

impl Builder<'_, '_> {
    /// The enumerators of `ty` that the new revision has too.
    fn enumerators(&self, ty: &str) -> Option<Vec<String>> {
        let diff = &self.study.diff;
        let new = diff.code.after.enums.get(&diff.modern(ty))?;
        let kept = self.code.enums.get(ty)?.iter().filter(|old| new.contains(&diff.modern(old)));
        Some(kept.cloned().collect())
    }

    fn want(&mut self, class: &str) {
        if !self.classes.iter().any(|known| known == class) {
            self.classes.push(class.to_owned());
        }
    }

    /// Adds an operation on or of `class`, unless it is there. Returns its index.
    fn add(&mut self, form: Form, class: &str, own: &[Parameter], result: &str) -> usize {
        let receiver = matches!(form, Form::Method(_) | Form::Destructor).then(|| Parameter {
            ty: format!("{class}&"),
            shape: Shape::Object(class.to_owned(), Passing::Itself),
        });
        let parameters: Vec<_> = receiver.into_iter().chain(own.iter().cloned()).collect();
        let makes = match form {
            Form::Constructor | Form::Aggregate => Some((class.to_owned(), Holding::Value)),
            Form::Function(_) => self.held(result).or_else(|| self.handed_out(own)),
            _ => None,
        };
        for parameter in &parameters {
            parameter.shape.classes().into_iter().for_each(|class| self.want(class));
            if parameter.is_output() {
                self.show(&parameter.ty);
            }
        }
        if let Some((class, _)) = &makes {
            self.want(class);
            self.menu.bases.insert(class.clone(), self.bases(class));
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
        operations.iter().position(is_same).unwrap_or_else(|| {
            operations.push(Operation {
                form,
                parameters,
                makes,
                starters: Vec::new(),
                fake: None,
                feeds_back: None,
                points_into: None,
                is_entry: false,
                is_observer: false,
                seen: Vec::new(),
            });
            operations.len() - 1
        })
    }

    /// The object of the project that a result gives access to.
    fn held(&self, result: &str) -> Option<(String, Holding)> {
        let Shape::Object(class, passing) = Parameter::of(result, self.code)?.shape else {
            return None;
        };
        let holding = match passing {
            Passing::Itself if result.ends_with('&') => Holding::Reference,
            Passing::Itself => Holding::Value,
            _ => Holding::Pointer,
        };
        Some((class, holding))
    }

    /// The object that a function hands out through a pointer to a pointer.
    fn handed_out(&self, parameters: &[Parameter]) -> Option<(String, Holding)> {
        parameters.iter().enumerate().find_map(|(index, own)| match &own.shape {
            Shape::Buffer(element) if element.shape == Shape::Null && own.is_mutable() => {
                Some((self.held(decayed(&element.ty))?.0, Holding::Through(index)))
            }
            _ => None,
        })
    }
}
