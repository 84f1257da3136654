//! Reading parameters and local declarations.

use clang::Cursor;
use clang::sys::*;
use ir::*;

use super::symbols::attribute_name;
use super::{Binding, Reader};
use crate::ast::*;

impl<'tu> Reader<'_, 'tu> {
    /// Declares the parameters, and returns the steps that compute the sizes in their types.
    pub(super) fn parameters(&mut self, function: Cursor<'tu>) -> Vec<Expr> {
        let (parameters, mut steps) = (function.arguments(), Vec::new());
        for &parameter in &parameters {
            let declared = self.ty(parameter.ty());
            let ty = self.linker.types.decayed(declared);
            let variable = self.new_variable(parameter.spelling(), ty);
            self.frame.variables[variable].initialised = true;
            self.frame.bindings.insert(parameter, Binding::Variable(variable));
        }
        for parameter in parameters {
            self.compute_sizes(parameter, parameter.ty(), &mut steps);
        }
        steps
    }

    /// A variable of the `typeof` an array parameter is shown as an array; its initialiser tells.
    pub(super) fn variable_type(&mut self, declaration: Cursor<'tu>) -> TypeId {
        let ty = self.ty(declaration.ty());
        let is_pointer = declaration.initialiser().is_some_and(|value| {
            value.kind() != CXCursor_InitListExpr
                && value.kind() != CXCursor_CompoundLiteralExpr
                && super::initialisers::string_in(value).is_none()
        });
        if is_pointer { self.linker.types.decayed(ty) } else { ty }
    }

    pub(super) fn declaration(&mut self, cursor: Cursor<'tu>, steps: &mut Vec<Expr>) {
        match cursor.kind() {
            CXCursor_TypedefDecl => self.compute_sizes(cursor, cursor.aliased_type(), steps),
            CXCursor_VarDecl if cursor.storage_class() == CX_SC_Extern => {}
            CXCursor_VarDecl if cursor.has_global_storage() => _ = self.global(cursor),
            CXCursor_VarDecl => self.local(cursor, steps),
            _ => {}
        }
    }

    fn local(&mut self, cursor: Cursor<'tu>, steps: &mut Vec<Expr>) {
        let ty = self.variable_type(cursor);
        self.compute_sizes(cursor, cursor.ty(), steps);
        if cursor.attributes().into_iter().any(|attribute| attribute_name(attribute) == "cleanup") {
            steps.push(self.effect(Kind::Unsupported("the cleanup attribute".into(), Vec::new())));
        }
        if self.is_variable_length(ty) {
            let (size, pointer) = (self.size_of(ty), self.linker.types.pointer(ty));
            let object = self.make(Kind::Alloca(size.into()), pointer);
            let variable = self.keep(object, steps);
            self.frame.bindings.insert(cursor, Binding::Indirect(variable));
            return;
        }
        let variable = self.new_variable(cursor.spelling(), ty);
        self.frame.bindings.insert(cursor, Binding::Variable(variable));
        let step = match cursor.initialiser() {
            Some(value) => self.initialise(variable, value),
            None => self.effect(Kind::Forget(variable)),
        };
        steps.push(step);
    }

    fn initialise(&mut self, variable: VariableId, value: Cursor<'tu>) -> Expr {
        let ty = self.frame.variables[variable].ty;
        let mut initialiser = self.initialiser(ty, value);
        let declared = &self.linker.types[ty];
        let is_whole = match &initialiser.values[..] {
            [only] => {
                self.linker.types[only.ty].canonical == declared.canonical
                    && initialiser.writes.len() == 1
            }
            _ => false,
        };
        let is_fixed = declared.is_const && !declared.is_volatile;
        self.frame.variables[variable].initialised = true;
        if initialiser.values.iter().any(|value| self.depends_on_build(value)) {
            self.frame.varying.insert(variable);
        }
        match initialiser.values.pop_if(|_| is_whole) {
            Some(value) => {
                self.frame.variables[variable].constant = value.constant().filter(|_| is_fixed);
                self.set(variable, value)
            }
            None => self.effect(Kind::Initialise(variable, initialiser.into())),
        }
    }

    pub(super) fn compound_literal(&mut self, cursor: Cursor<'tu>, list: Cursor<'tu>) -> Expr {
        let ty = self.ty(cursor.ty());
        if self.frame.is_static {
            let global = self.linker.new_global("a compound literal".into(), ty, Storage::Hidden);
            let global = self.linker.program.globals.add(global);
            self.initialise_global(global, ty, list);
            return self.make(Kind::Global(global), ty);
        }
        let variable = self.new_variable(String::new(), ty);
        let (fill, place) = (self.initialise(variable, list), self.variable(variable));
        let address = self.address(place);
        let address = self.sequence(vec![fill, address]);
        self.deref(address)
    }

    /// Evaluates the lengths of the variable-length arrays that a declarator has in it.
    fn compute_sizes(
        &mut self,
        declaration: Cursor<'tu>,
        declared: clang::Type<'tu>,
        steps: &mut Vec<Expr>,
    ) {
        let inner = |ty: &clang::Type<'tu>| match ty.kind() {
            CXType_Pointer => Some(ty.pointee()),
            CXType_ConstantArray | CXType_VariableArray | CXType_IncompleteArray => {
                Some(ty.element())
            }
            _ => None,
        };
        let mut arrays: Vec<_> = std::iter::successors(Some(declared), inner).collect();
        arrays.retain(|ty| matches!(ty.kind(), CXType_ConstantArray | CXType_VariableArray));
        if arrays.iter().all(|ty| ty.kind() == CXType_ConstantArray) {
            return;
        }
        // The lengths come innermost first, after any `typeof` operand and before the initialiser.
        let mut lengths = declaration.operands();
        lengths.truncate(lengths.len().saturating_sub(declaration.initialiser().iter().count()));
        let Some(first) = lengths.len().checked_sub(arrays.len()) else { return };
        for (array, &length) in arrays.into_iter().rev().zip(&lengths[first..]) {
            let has_decayed = declaration.kind() == CXCursor_ParmDecl && array == declared;
            if array.kind() == CXType_ConstantArray || has_decayed {
                continue;
            }
            let length = self.value(length);
            let length = self.keep(length, steps);
            let (count, zero) = (self.get(length), self.int(0));
            let positive = self.compare(Relation::Gt, count, zero);
            steps.push(self.require(positive, Fault::OutOfBounds));
            let (ty, element) = (self.ty(array), self.ty(array.element()));
            let (each, count) = (self.size_of(element), self.get(length));
            let size = self.binary(Op::Mul, each, count);
            let size = self.keep(size, steps);
            self.frame.sizes.insert(self.linker.types[ty].canonical, size);
        }
    }
}
