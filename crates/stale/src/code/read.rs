//! Reading declarations through libclang, from as few translation units as will show them.

#![allow(non_upper_case_globals)]

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result};
use clang::sys::*;
use clang::{Cursor, File, TranslationUnit, Type};
use rayon::prelude::*;

use super::source::Source;
use super::{Class, Code, Declaration, Definition, DefinitionKind, Field, Function, Kind, body};
use crate::build::log::Invocation;
use crate::copy::Revision;
use crate::names;

/// A revision, and as much of its code as has been asked for.
pub struct Reader<'a> {
    revision: &'a Revision,
    units: Vec<(PathBuf, &'a Invocation)>,
    /// What the build added to each command.
    flags: Vec<String>,
    files: BTreeSet<String>,
    pub code: Code,
}

impl<'a> Reader<'a> {
    pub fn new(revision: &'a Revision, invocations: &'a [Invocation], flags: Vec<String>) -> Self {
        let units =
            invocations.iter().flat_map(|call| call.sources().map(move |source| (source, call)));
        let mut units: Vec<_> =
            units.filter(|(source, _)| source.starts_with(&revision.root)).collect();
        units.sort_by_key(|(source, call)| (call.headers.len(), source.clone()));
        let mut seen = BTreeSet::new();
        units.retain(|(source, _)| seen.insert(source.clone()));
        Self { revision, units, flags, files: BTreeSet::new(), code: Code::default() }
    }

    pub fn unit_count(&self) -> usize {
        self.units.len()
    }

    /// Adds what `files` define. A header is read in one unit that includes it, or if `everywhere`
    /// in each: macros may show different parts of it to different units.
    pub fn read(&mut self, files: &BTreeSet<String>, everywhere: bool) -> Result<()> {
        let mut wanted: Vec<_> =
            files.iter().filter(|&file| everywhere || !self.files.contains(file)).collect();
        wanted.sort_by_key(|file| {
            !self.units.iter().any(|(source, _)| *source == self.revision.root.join(file))
        });
        let mut chosen: Vec<(usize, BTreeSet<&str>)> = Vec::new();
        for file in wanted {
            let path = self.revision.root.join(file);
            let shows = |&unit: &usize| {
                self.units[unit].0 == path || self.units[unit].1.headers.contains(&path)
            };
            let reused = chosen.iter().map(|(unit, _)| *unit).find(shows).filter(|_| !everywhere);
            let all = reused.into_iter().chain((0..self.units.len()).filter(shows));
            for unit in all.take(if everywhere { usize::MAX } else { 1 }).collect::<Vec<_>>() {
                match chosen.iter_mut().find(|(own, _)| *own == unit) {
                    Some((_, files)) => drop(files.insert(file)),
                    None => chosen.push((unit, BTreeSet::from([file.as_str()]))),
                }
            }
        }
        let parts: Vec<_> = chosen
            .par_iter()
            .map(|(unit, files)| self.parse(*unit, files))
            .collect::<Result<_>>()?;
        self.files.extend(files.iter().cloned());
        self.code.absorb(parts);
        Ok(())
    }

    fn parse(&self, unit: usize, wanted: &BTreeSet<&str>) -> Result<Code> {
        let (source, call) = &self.units[unit];
        let mut flags = call.flags();
        flags.extend(self.flags.iter().cloned());
        flags.extend(["-Xclang".into(), format!("-working-directory={}", call.folder.display())]);
        flags.extend(call.is_cxx.then(|| "-xc++".into()));
        let name = self.revision.relative(source).unwrap_or_default();
        let parsed = TranslationUnit::parse(source, &flags, &[])
            .with_context(|| format!("cannot read {name}"))?;
        let mut scan = Scan {
            revision: self.revision,
            call,
            wanted,
            sources: HashMap::new(),
            code: Code::default(),
        };
        for file in parsed.files() {
            if let Some(source) =
                scan.source(file).filter(|source| wanted.contains(source.name.as_str()))
            {
                scan.macros(&source);
                scan.code.strings.insert(source.name.clone(), source.strings());
            }
        }
        scan.scope(parsed.cursor());
        Ok(scan.code)
    }
}

struct Scan<'a, 'tu> {
    revision: &'a Revision,
    call: &'a Invocation,
    wanted: &'a BTreeSet<&'a str>,
    /// `None` for a file outside the project.
    sources: HashMap<File<'tu>, Option<Rc<Source<'tu>>>>,
    code: Code,
}

impl<'tu> Scan<'_, 'tu> {
    fn source(&mut self, file: File<'tu>) -> Option<Rc<Source<'tu>>> {
        let open = || {
            let name = self.revision.relative(&self.call.folder.join(file.path()))?;
            (!is_framework(&name)).then(|| Rc::new(Source::new(file, name)))
        };
        self.sources.entry(file).or_insert_with(open).clone()
    }

    fn macros(&mut self, source: &Source) {
        self.code.definitions.extend(source.macros().map(|(name, bytes)| Definition {
            kind: DefinitionKind::Macro,
            scope: String::new(),
            name: name.to_owned(),
            words: source.texts(&(bytes.start + 1..bytes.end)),
            excerpt: source.excerpt(&bytes),
        }));
    }

    fn scope(&mut self, scope: Cursor<'tu>) {
        for cursor in scope.children() {
            let Some(source) = cursor.location().expanded().and_then(|at| self.source(at.file))
            else {
                continue;
            };
            let is_wanted = self.wanted.contains(source.name.as_str());
            match cursor.kind() {
                CXCursor_Namespace
                | CXCursor_LinkageSpec
                | CXCursor_UnexposedDecl
                | CXCursor_FriendDecl => self.scope(cursor),
                _ if is_class(cursor) && cursor.is_definition() => {
                    self.class(cursor, &source);
                    self.scope(cursor);
                }
                CXCursor_EnumDecl => {
                    let members = cursor
                        .children()
                        .into_iter()
                        .filter(|c| c.kind() == CXCursor_EnumConstantDecl);
                    self.code
                        .enums
                        .insert(spell(cursor.ty()), members.map(Cursor::spelling).collect());
                    self.scope(cursor);
                }
                _ if is_function(cursor) => {
                    self.defaults(cursor, &source);
                    if is_wanted && cursor.is_definition() {
                        self.code.functions.extend(function(cursor, &source));
                    }
                }
                _ if is_wanted => self.code.definitions.extend(definition(cursor, &source)),
                _ => {}
            }
        }
    }

    fn class(&mut self, cursor: Cursor<'tu>, source: &Source<'tu>) {
        let Some(bytes) = source.extent(cursor) else { return };
        let children = cursor.children();
        let of_kind = |kind| children.iter().filter(move |child| child.kind() == kind);
        let base = |base: &Cursor| {
            let named = base
                .ty()
                .canonical()
                .declaration()
                .filter(|&named| is_class(named) || named.kind() == CXCursor_ClassTemplate);
            named.map_or_else(|| names::without_arguments(&spell(base.ty())), path)
        };
        let class = Class {
            excerpt: source.excerpt(&bytes),
            bases: of_kind(CXCursor_CXXBaseSpecifier).map(base).collect(),
            base_types: of_kind(CXCursor_CXXBaseSpecifier).map(|base| spell(base.ty())).collect(),
            is_abstract: cursor.is_abstract(),
            methods: children
                .iter()
                .copied()
                .filter(|&child| is_function(child))
                .map(declaration)
                .collect(),
            fields: of_kind(CXCursor_FieldDecl)
                .map(|field| Field {
                    name: field.spelling(),
                    ty: spell(field.ty()),
                    is_public: field.is_public(),
                })
                .collect(),
        };
        self.code.classes.entry(path(cursor)).or_insert(class);
    }

    fn defaults(&mut self, function: Cursor<'tu>, source: &Source<'tu>) {
        let default = |parameter| {
            let words = source.texts(&source.extent(parameter)?);
            Some(words[words.iter().position(|word| word == "=")? + 1..].join(" "))
        };
        let defaults: Vec<_> = parameters(function).into_iter().filter_map(default).collect();
        if !defaults.is_empty() {
            self.code.defaults.insert(declaration(function).id(), defaults);
        }
    }
}

/// A copy of GoogleTest inside the project is not under test.
fn is_framework(file: &str) -> bool {
    file.contains("include/gtest/") || file.contains("include/gmock/")
}

fn function<'tu>(cursor: Cursor<'tu>, source: &Source<'tu>) -> Option<Function> {
    let bytes = source.extent(cursor)?;
    let name = cursor.location().expanded()?.offset.clamp(bytes.start, bytes.end);
    let tokens = &source.tokens[source.token_range(&(name..bytes.end))];
    let declaration = declaration(cursor);
    // The name of a test is in what stands for its parameters, and is no part of what it does.
    let opening = if declaration.name == "TestBody" { "{" } else { "(" };
    let start =
        tokens.iter().find(|token| token.text == opening).map_or(name, |token| token.offset);
    let specifiers = source.texts(&(bytes.start..name));
    let vanishes = |word: &String| {
        word.starts_with("conste") || word.contains("INLINE") || word.contains("always_inline")
    };
    Some(Function {
        declaration,
        excerpt: source.excerpt(&bytes),
        span: source.points(&bytes),
        may_vanish: specifiers.iter().any(vanishes),
        body: body::read(cursor, source, &(start..bytes.end)),
    })
}

fn definition<'tu>(cursor: Cursor<'tu>, source: &Source<'tu>) -> Option<Definition> {
    let (kind, meaning) = match cursor.kind() {
        CXCursor_FieldDecl => (DefinitionKind::Field, spell(cursor.ty())),
        CXCursor_VarDecl => (DefinitionKind::Variable, spell(cursor.ty())),
        CXCursor_EnumConstantDecl => {
            (DefinitionKind::Variable, cursor.enumerator_value().to_string())
        }
        CXCursor_TemplateTypeParameter => (DefinitionKind::Type, spell(cursor.ty())),
        CXCursor_TypedefDecl | CXCursor_TypeAliasDecl => {
            (DefinitionKind::Type, spell(cursor.aliased_type()))
        }
        _ => return None,
    };
    let (bytes, name) = (source.extent(cursor)?, cursor.location());
    // What a macro declares, such as the record of a test, follows from the macro.
    let start = name.expanded().filter(|&at| Some(at) == name.spelled())?.offset;
    let words = [meaning].into_iter().chain(source.texts(&(start + 1..bytes.end))).collect();
    Some(Definition {
        kind,
        scope: scope_of(cursor),
        name: cursor.spelling(),
        words,
        excerpt: source.excerpt(&bytes),
    })
}

pub(super) fn spell(ty: Type) -> String {
    names::portable(&ty.canonical().spelling())
}

fn is_class(cursor: Cursor) -> bool {
    matches!(cursor.declared_kind(), CXCursor_ClassDecl | CXCursor_StructDecl | CXCursor_UnionDecl)
}

pub(super) fn is_function(cursor: Cursor) -> bool {
    matches!(
        cursor.declared_kind(),
        CXCursor_FunctionDecl
            | CXCursor_CXXMethod
            | CXCursor_Constructor
            | CXCursor_Destructor
            | CXCursor_ConversionFunction
    )
}

/// The declaration as it is written, of which `cursor` may be an instantiation.
pub(super) fn pattern(mut cursor: Cursor) -> Cursor {
    while let Some(template) = cursor.template().filter(|&template| template != cursor) {
        cursor = template;
    }
    cursor
}

fn scope_of(cursor: Cursor) -> String {
    match cursor.semantic_parent() {
        Some(parent) if parent.kind() == CXCursor_TranslationUnit => String::new(),
        Some(parent) if parent.spelling().is_empty() => scope_of(parent),
        Some(parent) => path(parent),
        None => String::new(),
    }
}

fn path(cursor: Cursor) -> String {
    // An unnamed class is spelled with its place, which differs between the copies.
    let name = cursor.spelling();
    names::qualified(&scope_of(cursor), if name.contains(' ') { "(unnamed)" } else { &name })
}

fn parameters(function: Cursor) -> Vec<Cursor> {
    match function.kind() {
        CXCursor_FunctionTemplate => {
            function.children().into_iter().filter(|c| c.kind() == CXCursor_ParmDecl).collect()
        }
        _ => function.arguments(),
    }
}

pub(super) fn declaration(cursor: Cursor) -> Declaration {
    let kind = match cursor.declared_kind() {
        CXCursor_FunctionDecl => Kind::Free,
        CXCursor_Constructor => Kind::Constructor,
        CXCursor_Destructor => Kind::Destructor,
        _ if cursor.is_static_method() => Kind::Static,
        _ => Kind::Method,
    };
    let name = cursor.spelling();
    let is_special = matches!(kind, Kind::Constructor | Kind::Destructor);
    let canonical = cursor.ty().canonical();
    let written: Vec<_> = cursor.ty().parameters().into_iter().map(Type::spelling).collect();
    let types = canonical.parameters().into_iter().zip(&written);
    Declaration {
        scope: scope_of(cursor),
        name: if is_special { names::without_arguments(&name) } else { name },
        kind,
        parameters: types.map(|(ty, written)| names::wide(spell(ty), written)).collect(),
        written_parameters: written,
        parameter_names: parameters(cursor).into_iter().map(Cursor::spelling).collect(),
        result: spell(canonical.result()),
        is_const: cursor.is_const_method(),
        is_virtual: cursor.is_virtual(),
        is_pure: cursor.is_pure(),
        is_public: cursor.is_public(),
    }
}
