//! A revision's declarations and bodies, as plain data.

mod body;
pub mod read;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::names::{self, Name};
use crate::run::symbols::{Point, Symbol};
use crate::{Excerpt, Location};

#[derive(Default)]
pub struct Code {
    /// Those that are defined in the files that were asked for, in order of file and place.
    pub functions: Vec<Function>,
    /// The indices of the functions of each name.
    namesakes: BTreeMap<String, Vec<usize>>,
    pub definitions: Vec<Definition>,
    /// By qualified name, without template arguments. These come from all files that were seen.
    pub classes: BTreeMap<String, Class>,
    pub enums: BTreeMap<String, Vec<String>>,
    /// For each file that was asked for, its string literals, wherever they stand.
    pub strings: BTreeMap<String, Vec<String>>,
    /// By [`Declaration::id`], the default arguments of each function that has any.
    pub defaults: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Free,
    Method,
    Static,
    Constructor,
    Destructor,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    /// Without template arguments.
    pub scope: String,
    pub name: String,
    pub kind: Kind,
    /// Canonical types; a template's own are `type-parameter-DEPTH-INDEX`.
    pub parameters: Vec<String>,
    /// As they are written.
    pub written_parameters: Vec<String>,
    pub parameter_names: Vec<String>,
    pub result: String,
    pub is_const: bool,
    pub is_virtual: bool,
    pub is_pure: bool,
    pub is_public: bool,
}

pub struct Function {
    pub declaration: Declaration,
    pub excerpt: Excerpt,
    pub span: Range<Point>,
    /// Calls of it may leave no trace: they may be evaluated or inlined by the compiler.
    pub may_vanish: bool,
    pub body: Body,
}

#[derive(Default)]
pub struct Body {
    /// The tokens from the parameter list on.
    pub words: Vec<Word>,
    /// Stretches that run from start to end or not at all. The first is the function's entry.
    pub regions: Vec<Region>,
    pub units: Vec<Unit>,
    pub calls: Vec<CallSite>,
    pub loops: usize,
    /// For each local variable, by its number, the words of its declaration.
    pub locals: Vec<Range<usize>>,
    pub numbers: Vec<clang::Number>,
}

#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub point: Point,
    /// The parameter or local variable that it names, in order of declaration.
    pub local: Option<usize>,
}

pub struct Region {
    pub span: Range<Point>,
    /// A region that must have run if this one has.
    pub after: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnitKind {
    Statement,
    Call,
    Condition,
    LoopCondition,
    /// One of the two values of a `?:`.
    Arm,
}

/// A simple statement, a call or a condition.
pub struct Unit {
    pub kind: UnitKind,
    pub words: Range<usize>,
    pub region: usize,
}

pub struct CallSite {
    pub name: String,
    /// `None` in a template, where it depends on the arguments, and for a pointer's target.
    pub callee: Option<Declaration>,
    pub point: Point,
    pub words: Range<usize>,
    /// Empty for a free function, and for a method of the same object.
    pub receiver: Range<usize>,
    pub receiver_type: String,
    /// Before any conversion.
    pub argument_types: Vec<String>,
}

pub struct Class {
    pub excerpt: Excerpt,
    pub bases: Vec<String>,
    /// The same with their template arguments.
    pub base_types: Vec<String>,
    pub is_abstract: bool,
    pub methods: Vec<Declaration>,
    pub fields: Vec<Field>,
}

#[derive(PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub ty: String,
    pub is_public: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DefinitionKind {
    Field,
    Variable,
    Type,
    Macro,
}

/// A name whose meaning a function takes on by using it.
pub struct Definition {
    pub kind: DefinitionKind,
    pub scope: String,
    pub name: String,
    /// Its type and its value.
    pub words: Vec<String>,
    pub excerpt: Excerpt,
}

impl Declaration {
    pub fn qualified(&self) -> String {
        names::qualified(&self.scope, &self.name)
    }

    /// Tells it from its overloads.
    pub fn id(&self) -> String {
        let suffix = if self.is_const { " const" } else { "" };
        format!("{}({}){suffix}", self.qualified(), self.parameters.join(", "))
    }

    /// For the user.
    pub fn signature(&self) -> String {
        format!("{}({})", self.qualified(), self.written_parameters.join(", "))
    }

    pub fn is_member(&self) -> bool {
        self.kind != Kind::Free
    }

    /// It is called by name: it is no constructor, destructor or operator.
    pub fn is_ordinary(&self) -> bool {
        !matches!(self.kind, Kind::Constructor | Kind::Destructor) && !is_operator(&self.name)
    }
}

pub fn is_operator(name: &str) -> bool {
    name.strip_prefix("operator").is_some_and(|rest| !rest.starts_with(names::is_word))
}

pub fn is_assertion(text: &str) -> bool {
    text.starts_with("EXPECT_") || text.starts_with("ASSERT_")
}

impl Class {
    /// GoogleMock wrote some of its methods.
    pub fn is_mock(&self) -> bool {
        self.methods.iter().any(|own| own.name.starts_with("gmock_"))
    }
}

impl Word {
    pub fn is_literal(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_digit())
            || self.text.ends_with(['"', '\''])
            || ["true", "false", "nullptr", "NULL"].contains(&self.text.as_str())
    }
}

impl Function {
    pub fn location(&self) -> &Location {
        &self.excerpt.location
    }

    /// Some of its words as they are spaced in the source, on one line.
    pub fn quote(&self, words: &Range<usize>) -> String {
        let (mut text, mut end) = (String::new(), None);
        for word in &self.body.words[words.clone()] {
            if end.is_some_and(|end| end != word.point) {
                text.push(' ');
            }
            text.push_str(&word.text);
            end = Some((word.point.0, word.point.1 + word.text.len() as u32));
        }
        report::style::shorten(&text, 80)
    }

    pub fn place(&self, words: &Range<usize>) -> Location {
        let line = self.body.words.get(words.start).map_or(self.span.start.0, |word| word.point.0);
        Location { file: self.location().file.clone(), line }
    }

    /// The smallest statement, call or condition around `point`.
    pub fn unit_at(&self, point: Point) -> Option<&Unit> {
        let word = self.body.words.partition_point(|word| word.point <= point).checked_sub(1)?;
        let around = self.body.units.iter().filter(|unit| unit.words.contains(&word));
        around.min_by_key(|unit| unit.words.len())
    }
}

impl Code {
    /// Adds what other translation units hold. What several of them show is kept once.
    fn absorb(&mut self, parts: Vec<Self>) {
        for part in parts {
            self.functions.extend(part.functions);
            self.definitions.extend(part.definitions);
            self.classes.extend(part.classes);
            self.enums.extend(part.enums);
            self.strings.extend(part.strings);
            self.defaults.extend(part.defaults);
        }
        let key = |f: &Function| (f.location().file.clone(), f.span.start, f.declaration.id());
        self.functions.sort_by_cached_key(key);
        self.functions.dedup_by_key(|function| key(function));
        self.namesakes.clear();
        for (index, function) in self.functions.iter().enumerate() {
            self.namesakes.entry(function.declaration.name.clone()).or_default().push(index);
        }
        let mut seen = BTreeSet::new();
        self.definitions
            .retain(|d| seen.insert((d.excerpt.location.clone(), d.scope.clone(), d.name.clone())));
        self.definitions.sort_by(|a, b| a.excerpt.location.cmp(&b.excerpt.location));
    }

    /// The index of the function that `symbol` was compiled from, or that it is local to.
    pub fn function_of(&self, symbol: &Symbol, name: &Name) -> Option<usize> {
        let start = self.functions.partition_point(|f| f.location().file < symbol.file);
        let begun = self.functions[start..]
            .partition_point(|f| f.location().file == symbol.file && f.span.start.0 <= symbol.line);
        let in_file = self.functions[start..][..begun].iter();
        let fits = |function: &Function| {
            let own = &function.declaration;
            let is_named =
                || own.name == name.name || is_operator(&own.name) && is_operator(&name.name);
            symbol.line <= function.span.end.0
                && (is_named() || name.is_local() || name.is_mangled())
        };
        // Macros can put many functions on one line.
        let scope = names::without_arguments(&name.scope);
        let found = in_file.enumerate().filter(|(_, function)| fits(function)).min_by_key(
            |(_, function)| {
                let own = &function.declaration;
                (own.scope != scope, own.parameters.len() != name.parameters.len())
            },
        );
        found.map(|(index, _)| start + index)
    }

    /// The class of this name, which may have template arguments.
    pub fn class(&self, name: &str) -> Option<&Class> {
        self.classes.get(&names::without_arguments(name))
    }

    /// The methods of `class` and of its bases, the nearest first.
    pub fn methods(&self, class: &str) -> Vec<&Declaration> {
        let mut bases: Vec<_> =
            self.ancestors(&names::without_arguments(class)).into_iter().collect();
        bases.sort_by_key(|base| std::cmp::Reverse(self.ancestors(base).len()));
        let family = [class].into_iter().chain(bases).filter_map(|own| self.class(own));
        family.flat_map(|own| &own.methods).collect()
    }

    /// The bases of `class`, and theirs.
    pub fn ancestors(&self, class: &str) -> BTreeSet<&str> {
        let mut found = BTreeSet::new();
        let mut open = Vec::from_iter(self.classes.get(class));
        while let Some(next) = open.pop() {
            let fresh = next.bases.iter().filter(|base| found.insert(base.as_str()));
            open.extend(fresh.filter_map(|base| self.classes.get(base)));
        }
        found
    }

    /// Whether `class` is `base` or derives from it.
    pub fn is_a(&self, class: &str, base: &str) -> bool {
        class == base || self.ancestors(class).contains(base)
    }

    pub fn is_fixture(&self, class: &str) -> bool {
        self.ancestors(class).iter().any(|base| base.starts_with("testing::Test"))
    }

    /// The functions that a call may mean, as far as the source says.
    pub fn targets(&self, call: &CallSite) -> Vec<usize> {
        let fits = |own: &Declaration| match &call.callee {
            Some(callee) if callee.is_virtual => {
                own.parameters == callee.parameters && self.is_a(&own.scope, &callee.scope)
            }
            Some(callee) => own.id() == callee.id(),
            None => call.receiver.is_empty() || own.is_member(),
        };
        let namesakes = self.namesakes.get(&call.name).into_iter().flatten().copied();
        namesakes.filter(|&index| fits(&self.functions[index].declaration)).collect()
    }
}
