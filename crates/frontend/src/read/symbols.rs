//! Functions and variables with static storage, as the linker sees them.

use clang::Cursor;
use clang::sys::*;
use ir::*;

use super::linkage::{aliased, has_attribute};
use super::{Reader, Role};
use crate::{contracts, lex};

const NO_RETURN: &str = "((noreturn))";

/// An attribute's name, without the underscores that it may be written with.
pub(super) fn attribute_name(attribute: Cursor) -> String {
    attribute.extent().0.token().trim_matches('_').to_lowercase()
}

impl<'tu> Reader<'_, 'tu> {
    pub(super) fn function(&mut self, declaration: Cursor<'tu>) -> FunctionId {
        if let Some(&id) = self.functions.get(&declaration.canonical()) {
            return id;
        }
        if let Some(target) = aliased(declaration).filter(|_| !self.is_overridden(declaration)) {
            let id = self.function(target);
            self.functions.insert(declaration.canonical(), id);
            self.linker.program.functions[id].address_taken = true;
            self.linker.program.unbound_functions.push(id);
            return id;
        }
        let name = declaration.spelling();
        let is_public = declaration.has_external_linkage();
        // A system header's inline copy of a library function is only an optimisation.
        let definition = declaration
            .definition()
            .filter(|definition| !(is_public && definition.location().is_in_system_header()))
            .filter(|&definition| !self.is_overridden(definition));
        let known = self.linker.functions.get(&name).copied().filter(|_| is_public);
        let id = known.unwrap_or_else(|| {
            let function = self.describe(declaration, definition, name.clone());
            self.linker.program.functions.add(function)
        });
        if is_public {
            self.linker.functions.insert(name.clone(), id);
        }
        self.functions.insert(declaration.canonical(), id);
        if let Some(definition) = definition {
            if self.is_unbound(definition) {
                self.linker.program.unbound_functions.push(id);
            } else if self.options.role == Role::Linked
                && self.linker.program.unbound_functions.contains(&id)
            {
                self.linker.overridden.insert(name.clone());
            }
            let defined = known.map(|_| self.describe(declaration, Some(definition), name));
            if self.linker.define(id, defined, self.options.role == Role::Model) {
                self.pending.push_back((id, definition));
            }
        }
        id
    }

    fn describe(
        &mut self,
        declaration: Cursor<'tu>,
        definition: Option<Cursor<'tu>>,
        name: String,
    ) -> Function {
        let cursor = definition.unwrap_or(declaration);
        let is_static = !cursor.has_external_linkage();
        let provenance = match self.options.role {
            Role::Model if is_static => Provenance::Synthetic,
            Role::Model => Provenance::Library,
            _ if name.starts_with(contracts::PREFIX) => Provenance::Synthetic,
            Role::Subject if definition.is_some() && self.is_in_main_file(cursor) => {
                Provenance::Subject
            }
            _ if cursor.location().is_in_system_header() => Provenance::Library,
            _ if definition.is_none() && cursor.canonical().location().is_in_system_header() => {
                Provenance::Library
            }
            _ => Provenance::Project,
        };
        let ty = self.ty(cursor.ty());
        let count = self.linker.types[ty].signature().map_or(0, |s| s.parameters.len());
        let declared = cursor.arguments();
        let parameters = (0..count).map(|at| self.parameter(declared.get(at).copied())).collect();
        let mut function = Function {
            location: self.locate(cursor),
            is_static,
            // The attribute at the end may be that of a function which the result points to.
            never_returns: cursor.ty().canonical().spelling().ends_with(NO_RETURN)
                && !cursor.ty().result().canonical().spelling().contains(NO_RETURN),
            ..Function::stub(name, ty, parameters, provenance)
        };
        for attribute in cursor.attributes() {
            match &*attribute_name(attribute) {
                _ if attribute.kind() == CXCursor_AsmLabelAttr => {
                    function.symbol = attribute.spelling()
                }
                "noreturn" => function.never_returns = true,
                "constructor" | "destructor" | "used" | "interrupt" | "signal" => {
                    function.address_taken = true
                }
                "nonnull" => self.apply_nonnull(attribute, &mut function),
                _ => {}
            }
        }
        function
    }

    fn parameter(&mut self, declaration: Option<Cursor<'tu>>) -> Parameter {
        let mut parameter = Parameter::default();
        if let Some(declaration) = declaration {
            let ty = declaration.ty();
            let is_va_list = |ty: clang::Type| ty.element().spelling() == "struct __va_list_tag";
            parameter.name = declaration.spelling();
            parameter.declared_length =
                ty.canonical().length().filter(|_| !is_va_list(ty.canonical()));
            parameter.never_null = matches!(ty.kind(), CXType_ConstantArray | CXType_VariableArray)
                && ty.spelling().contains("static ")
                || has_attribute(declaration, &["nonnull"]);
        }
        parameter
    }

    fn apply_nonnull(&mut self, attribute: Cursor<'tu>, function: &mut Function) {
        let text = self.source.spelled_from(attribute);
        let next = lex::tokens(text).nth(1).unwrap_or_default();
        // The positions may be a macro's arguments, as in glibc's `__nonnull((1, 2))`.
        let call = attribute.extent().0.written().map_or(&[][..], |at| self.source.split(at).1);
        let name = lex::tokens(call).next().unwrap_or_default().to_ascii_lowercase();
        let is_direct = name.ends_with(b"nonnull");
        let listed = match next {
            b")" | b"," => Vec::new(),
            _ if is_direct && lex::tokens(call).nth(1) == Some(b"(") => {
                lex::bracketed(call, b",").concat()
            }
            b"(" => lex::bracketed(text, b",").concat(),
            _ => Vec::new(),
        };
        let types = &self.linker.types;
        let declared = types[function.ty].signature().into_iter().flat_map(|s| &s.parameters);
        for (index, (parameter, &ty)) in function.parameters.iter_mut().zip(declared).enumerate() {
            let is_meant =
                matches!(next, b")" | b",") || listed.contains(&(index + 1).to_string().as_bytes());
            parameter.never_null |= is_meant && types[ty].pointee().is_some();
        }
    }

    pub(super) fn global(&mut self, declaration: Cursor<'tu>) -> GlobalId {
        let canonical = declaration.canonical();
        if let Some(&id) = self.globals.get(&canonical) {
            return id;
        }
        let is_public = declaration.has_external_linkage();
        let own = self.variables.get(&canonical).copied();
        let at_file_scope = own.filter(|&definition| !self.is_overridden(definition));
        let definition = at_file_scope.or((!is_public).then_some(declaration));
        let cursor = definition.unwrap_or(declaration);
        let is_system = canonical.location().is_in_system_header();
        let storage = match definition {
            None if is_system => Storage::Library,
            None => Storage::Undefined,
            Some(_) if is_public => Storage::Public,
            Some(_)
                if at_file_scope.is_some() && self.options.role == Role::Subject && !is_system =>
            {
                Storage::Private
            }
            Some(_) => Storage::Hidden,
        };
        let ty = self.variable_type(cursor);
        let global = self.linker.new_global(cursor.spelling(), ty, storage);
        let initialiser = cursor.initialiser().filter(|_| definition.is_some());
        let (id, is_first_definition) =
            self.linker.declare(global, is_public, initialiser.is_some());
        self.globals.insert(canonical, id);
        let is_unbound = self.is_unbound(cursor);
        if is_unbound {
            self.linker.program.unbound_globals.push(id);
        } else if at_file_scope.is_some() && self.linker.program.unbound_globals.contains(&id) {
            self.linker.overridden.insert(cursor.spelling());
        }
        if let Some(value) = initialiser.filter(|_| is_first_definition) {
            // A static local may refer to the labels and types of its function.
            let outer = at_file_scope.map(|_| std::mem::take(&mut self.frame));
            let was_static = std::mem::replace(&mut self.frame.is_static, true);
            let constant = self.within(value, |reader| reader.initialise_global(id, ty, value));
            self.frame.is_static = was_static;
            if let Some(outer) = outer {
                self.frame = outer;
            }
            let is_fixed = self.linker.types[ty].is_const && !self.linker.types[ty].is_volatile;
            self.constants
                .extend(constant.filter(|_| is_fixed && !is_unbound).map(|word| (id, word)));
        }
        id
    }
}
