//! Reading libclang's syntax tree into [`crate::ast`]. Every quirk of libclang ends here.

// libclang's constants keep their C names.
#![allow(non_upper_case_globals)]

mod assembly;
mod atomics;
mod build;
mod builtins;
mod calls;
mod declarations;
mod expr;
mod generic;
mod initialisers;
mod linkage;
mod source;
mod statics;
mod stmt;
mod symbols;
mod text;
mod types;

use std::ops::Range;

use clang::sys::*;
use clang::{Cursor, File, TranslationUnit};
use ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::source::Source;
pub use self::text::Texts;
use crate::ast::{Case, Definition, Expr, LabelId, Variable, VariableId};
use crate::link::{Linker, TagIdentity};
use crate::obligations;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Subject,
    Linked,
    /// A model of the C library.
    Model,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub role: Role,
    pub wraps: bool,
    pub nested: bool,
}

/// What a local name stands for.
#[derive(Clone, Copy)]
enum Binding {
    Variable(VariableId),
    /// A variable-length array, whose address is in the variable.
    Indirect(VariableId),
}

/// The state of reading one function or one static initialiser.
#[derive(Default)]
struct Frame<'tu> {
    function: Option<Cursor<'tu>>,
    /// Its `asm` statements with their text, once one has been met.
    assembly: Option<Vec<(Cursor<'tu>, String)>>,
    /// The `const` variables whose values depend on the build.
    varying: FxHashSet<VariableId>,
    /// What new nodes are attributed to.
    at: Option<(Cursor<'tu>, Location)>,
    /// For each node.
    cursors: Vec<Cursor<'tu>>,
    locations: Vec<Location>,
    variables: Vec<Variable>,
    bindings: FxHashMap<Cursor<'tu>, Binding>,
    /// The variable that holds the size of each variable-length array type.
    sizes: FxHashMap<TypeId, VariableId>,
    labels: LabelId,
    named_labels: FxHashMap<clang::Location<'tu>, LabelId>,
    computed_labels: Vec<LabelId>,
    /// The switches being read, each with the type of its value.
    switches: Vec<(Int, Vec<Case>)>,
    folded: Vec<Expr>,
    result: TypeId,
    /// The enumerators that `return` statements name.
    returned: Vec<(String, Word)>,
    /// Compound literals have static storage.
    is_static: bool,
}

pub struct Reader<'a, 'tu> {
    linker: &'a mut Linker,
    options: Options,
    source: Source<'tu>,
    main: Option<File<'tu>>,
    /// The file-scope definitions of functions and variables, in order.
    definitions: Vec<Cursor<'tu>>,
    /// The best definition of each variable, tentative or not, by canonical declaration.
    variables: FxHashMap<Cursor<'tu>, Cursor<'tu>>,
    typedefs: Vec<Cursor<'tu>>,
    /// The names that a pragma makes weak.
    weak: FxHashSet<String>,
    known_types: FxHashMap<clang::Type<'tu>, TypeId>,
    variable_arrays: FxHashSet<TypeId>,
    tagged: Vec<(TagIdentity, TypeId)>,
    functions: FxHashMap<Cursor<'tu>, FunctionId>,
    globals: FxHashMap<Cursor<'tu>, GlobalId>,
    /// The values of `const` scalars that this file defines.
    constants: FxHashMap<GlobalId, Word>,
    /// Functions whose bodies are still to be read.
    pending: std::collections::VecDeque<(FunctionId, Cursor<'tu>)>,
    frame: Frame<'tu>,
}

impl<'a, 'tu> Reader<'a, 'tu> {
    pub fn new(linker: &'a mut Linker, unit: &'tu TranslationUnit, options: Options) -> Self {
        let (mut definitions, mut variables) = (Vec::new(), FxHashMap::default());
        let mut typedefs = Vec::new();
        for cursor in unit.cursor().children() {
            match cursor.kind() {
                CXCursor_TypedefDecl => typedefs.push(cursor),
                CXCursor_MacroDefinition if options.role == Role::Subject => {
                    linker.program.macros.push(cursor.spelling())
                }
                CXCursor_VarDecl if cursor.storage_class() == CX_SC_Register => {}
                CXCursor_FunctionDecl if cursor.is_definition() => definitions.push(cursor),
                CXCursor_FunctionDecl
                    if !cursor.location().is_in_system_header()
                        && linkage::has_attribute(cursor, &["alias"]) =>
                {
                    definitions.push(cursor)
                }
                CXCursor_VarDecl
                    if cursor.is_definition() || cursor.storage_class() != CX_SC_Extern =>
                {
                    variables.insert(cursor.canonical(), cursor.definition().unwrap_or(cursor));
                    definitions.push(cursor);
                }
                _ => {}
            }
        }
        Self {
            linker,
            options,
            source: Source::default(),
            main: unit.files().first().copied(),
            definitions,
            variables,
            typedefs,
            weak: linkage::weak_by_pragma(unit),
            known_types: FxHashMap::default(),
            variable_arrays: FxHashSet::default(),
            tagged: Vec::new(),
            functions: FxHashMap::default(),
            globals: FxHashMap::default(),
            constants: FxHashMap::default(),
            pending: Default::default(),
            frame: Frame::default(),
        }
    }

    fn is_in_main_file(&self, declaration: Cursor<'tu>) -> bool {
        declaration.location().expanded().map(|at| at.file) == self.main
    }

    /// Reads all that a compiler may emit code for, and whatever that refers to.
    pub fn read_all(self) {
        self.read(|reader, cursor| {
            let is_emitted = cursor.kind() == CXCursor_VarDecl || !cursor.is_inline();
            reader.is_in_main_file(cursor) || is_emitted && !cursor.location().is_in_system_header()
        });
    }

    /// Reads the functions with these names, and whatever they refer to.
    pub fn read_named(self, names: &[String]) {
        self.read(|_, cursor| names.contains(&cursor.spelling()));
    }

    fn read(mut self, wanted: impl Fn(&Self, Cursor<'tu>) -> bool) {
        let mut roots = std::mem::take(&mut self.definitions);
        roots.retain(|&cursor| wanted(&self, cursor));
        // Functions first, so that their numbers follow the source.
        let (functions, variables): (Vec<_>, Vec<_>) =
            roots.into_iter().partition(|cursor| cursor.kind() == CXCursor_FunctionDecl);
        for function in functions {
            self.function(function);
        }
        for variable in variables {
            self.global(variable);
        }
        while let Some((id, cursor)) = self.pending.pop_front() {
            let mut definition = self.definition(cursor);
            self.linker.program.functions[id].named_result = self.named_result();
            let is_public_inline = cursor.is_inline() && cursor.has_external_linkage();
            if is_public_inline && self.options.role == Role::Subject {
                self.linker.program.inline_functions.push(id);
            }
            if self.linker.program.functions[id].provenance == Provenance::Subject {
                let (program, types) = (&mut self.linker.program, &self.linker.types);
                let mut texts =
                    text::Texts { source: &mut self.source, cursors: &self.frame.cursors };
                let nested = self.options.nested;
                definition.marks =
                    obligations::mark(program, types, id, &definition, &mut texts, nested);
            }
            self.linker.definitions.push((id, definition));
        }
        self.linker.tagged.extend(self.tagged);
    }

    /// For each function whose name is `wanted`, the bytes that each of its nodes spans.
    pub fn spans(mut self, wanted: impl Fn(&str) -> bool) -> FxHashMap<String, Vec<Range<usize>>> {
        let span = |cursor: &Cursor| {
            let offset = |at: clang::Location| at.expanded().map_or(0, |at| at.offset);
            let (start, end) = cursor.extent();
            offset(start)..offset(end)
        };
        let mut found = FxHashMap::default();
        for cursor in std::mem::take(&mut self.definitions) {
            let name = cursor.spelling();
            if cursor.kind() == CXCursor_FunctionDecl && wanted(&name) {
                self.definition(cursor);
                found.insert(name, self.frame.cursors.iter().map(span).collect());
            }
        }
        found
    }

    fn definition(&mut self, function: Cursor<'tu>) -> Definition {
        self.frame = Frame {
            function: Some(function),
            result: self.ty(function.ty().result()),
            ..Frame::default()
        };
        self.enter(function);
        let prologue = self.parameters(function);
        let body = function.children().into_iter().rfind(|child| child.is_statement());
        let root = self.stmt(body.unwrap_or(function));
        Definition {
            variables: std::mem::take(&mut self.frame.variables),
            prologue,
            root,
            locations: std::mem::take(&mut self.frame.locations),
            labels: self.frame.labels,
            computed_labels: std::mem::take(&mut self.frame.computed_labels),
            folded: std::mem::take(&mut self.frame.folded),
            wraps: self.options.wraps,
            marks: Default::default(),
        }
    }

    fn locate(&mut self, cursor: Cursor<'tu>) -> Location {
        self.source.locate(cursor.location().written(), &mut self.linker.program.files)
    }

    fn enter(&mut self, cursor: Cursor<'tu>) {
        self.frame.at = Some((cursor, self.locate(cursor)));
    }

    /// Runs `read` with new nodes attributed to `cursor`.
    fn within<T>(&mut self, cursor: Cursor<'tu>, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.frame.at;
        self.enter(cursor);
        let result = read(self);
        self.frame.at = outer;
        result
    }
}
