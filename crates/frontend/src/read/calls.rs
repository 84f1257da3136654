//! Reading calls.

use clang::Cursor;
use clang::sys::*;
use ir::*;

use super::Reader;
use crate::ast::*;
use crate::library;
use crate::types::Arity;

/// The declaration of the function that `callee` names, if it is a name.
fn named(callee: Cursor) -> Option<Cursor> {
    match (callee.kind(), &callee.operands()[..]) {
        (CXCursor_DeclRefExpr, _) => {
            callee.referenced().filter(|d| d.kind() == CXCursor_FunctionDecl)
        }
        (CXCursor_ParenExpr | CXCursor_UnexposedExpr, &[inner]) => named(inner),
        _ => None,
    }
}

impl<'tu> Reader<'_, 'tu> {
    pub(super) fn call(
        &mut self,
        cursor: Cursor<'tu>,
        callee: Cursor<'tu>,
        arguments: &[Cursor<'tu>],
    ) -> Expr {
        let ty = self.value_type(cursor);
        let Some(declaration) = named(callee) else {
            let (callee, arguments) = (self.value(callee).into(), self.values(arguments));
            return self.make(Kind::Call { callee, arguments }, ty);
        };
        let name = declaration.spelling();
        if let ("__casewright_unsupported", &[reason]) = (&*name, arguments) {
            let literal = std::iter::successors(Some(reason), |cast| cast.operands().pop()).last();
            let reason = literal.unwrap_or(reason).spelling();
            return self.unsupported(reason.trim_matches('"'), Vec::new(), ty);
        }
        let is_reserved = name.starts_with("__") || name == "alloca";
        if is_reserved && declaration.definition().is_none() {
            if let Some(expr) = self.builtin(cursor, &name, arguments) {
                return self.convert(expr, ty);
            }
            if let Some(expr) = self.library_builtin(declaration, &name, arguments, ty) {
                return expr;
            }
            if name.starts_with("__builtin_") {
                let operands = self.values(arguments);
                return self.unsupported(name, operands, ty);
            }
        }
        let (function, arguments) = (self.function(declaration), self.values(arguments));
        if declaration.ty().canonical().kind() == CXType_FunctionNoProto {
            self.linker
                .infer_signature(function, arguments.iter().map(|argument| argument.ty).collect());
        }
        self.call_function(function, arguments, ty)
    }

    pub(super) fn call_function(
        &mut self,
        function: FunctionId,
        arguments: Vec<Expr>,
        ty: TypeId,
    ) -> Expr {
        let callee =
            self.make(Kind::Function(function), self.linker.program.functions[function].ty);
        self.make(Kind::Call { callee: callee.into(), arguments }, ty)
    }

    /// `__builtin_memcpy`, `__builtin___memcpy_chk` or `__memcpy_chk`, as a call of `memcpy`.
    fn library_builtin(
        &mut self,
        declaration: Cursor<'tu>,
        name: &str,
        arguments: &[Cursor<'tu>],
        ty: TypeId,
    ) -> Option<Expr> {
        let bare = name.strip_prefix("__builtin_");
        let checked =
            bare.unwrap_or(name).strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
        let plain = checked.or(bare).filter(|plain| library::is_builtin(plain))?;
        let declared = self.ty(declaration.ty());
        let Signature { result, mut parameters, variadic, .. } =
            self.linker.types[declared].signature()?.clone();
        let extra = match plain {
            _ if checked.is_none() => 0..0,
            "sprintf" | "vsprintf" => 1..3,
            "snprintf" | "vsnprintf" => 2..4,
            "printf" => 0..1,
            _ => parameters.len().checked_sub(1)?..parameters.len(),
        };
        let mut arguments = arguments.get(..extra.end).map(|_| arguments.to_vec())?;
        parameters.get(extra.clone())?;
        arguments.drain(extra.clone());
        parameters.drain(extra);
        let arity = if variadic { Arity::Variadic } else { Arity::Fixed };
        let signature = self.linker.types.function(result, parameters, arity);
        let (function, arguments) =
            (self.linker.library_function(plain, signature), self.values(arguments.as_slice()));
        Some(self.call_function(function, arguments, ty))
    }
}
