//! Types, with the typedefs that they were written with.
//!
//! libclang shows a parameter that was declared as an array or a function with that type, not
//! the pointer that it is, and so too each expression that takes its type from the parameter.

use std::hash::{Hash, Hasher};

use clang_sys::*;

use crate::library::{call, text};
use crate::{Cursor, TranslationUnit};

#[derive(Clone, Copy)]
pub struct Type<'tu> {
    pub(crate) raw: CXType,
    pub(crate) unit: &'tu TranslationUnit,
}

impl<'tu> Type<'tu> {
    fn with(self, raw: CXType) -> Self {
        Self { raw, ..self }
    }

    pub fn kind(self) -> CXTypeKind {
        self.raw.kind
    }

    pub fn spelling(self) -> String {
        text(call!(clang_getTypeSpelling(self.raw)))
    }

    pub fn canonical(self) -> Self {
        self.with(call!(clang_getCanonicalType(self.raw)))
    }

    pub fn unqualified(self) -> Self {
        self.with(call!(clang_getUnqualifiedType(self.raw)))
    }

    /// This and the next two do not look through typedefs.
    pub fn is_const(self) -> bool {
        call!(clang_isConstQualifiedType(self.raw)) != 0
    }

    pub fn is_volatile(self) -> bool {
        call!(clang_isVolatileQualifiedType(self.raw)) != 0
    }

    pub fn is_restrict(self) -> bool {
        call!(clang_isRestrictQualifiedType(self.raw)) != 0
    }

    /// In bytes; `None` if it is incomplete or variable.
    pub fn size(self) -> Option<u64> {
        call!(clang_Type_getSizeOf(self.raw)).try_into().ok()
    }

    pub fn align(self) -> Option<u32> {
        call!(clang_Type_getAlignOf(self.raw)).try_into().ok()
    }

    pub fn declaration(self) -> Option<Cursor<'tu>> {
        Cursor::new(call!(clang_getTypeDeclaration(self.raw)), self.unit)
    }

    /// What an elaborated type names.
    pub fn named(self) -> Self {
        self.with(call!(clang_Type_getNamedType(self.raw)))
    }

    /// What an atomic type holds.
    pub fn value(self) -> Self {
        self.with(call!(clang_Type_getValueType(self.raw)))
    }

    pub fn pointee(self) -> Self {
        self.with(call!(clang_getPointeeType(self.raw)))
    }

    pub fn element(self) -> Self {
        self.with(call!(clang_getArrayElementType(self.raw)))
    }

    pub fn length(self) -> Option<u64> {
        call!(clang_getArraySize(self.raw)).try_into().ok()
    }

    pub fn result(self) -> Self {
        self.with(call!(clang_getResultType(self.raw)))
    }

    pub fn parameters(self) -> Vec<Self> {
        let count = call!(clang_getNumArgTypes(self.raw)).max(0) as u32;
        (0..count).map(|index| self.with(call!(clang_getArgType(self.raw, index)))).collect()
    }

    /// Also true of a function without a prototype.
    pub fn is_variadic(self) -> bool {
        call!(clang_isFunctionTypeVariadic(self.raw)) != 0
    }

    /// A record's fields, unnamed ones included.
    pub fn fields(self) -> Vec<Cursor<'tu>> {
        extern "C" fn add(field: CXCursor, to: CXClientData) -> CXVisitorResult {
            // SAFETY: `to` is the vector below.
            unsafe { &mut *to.cast::<Vec<CXCursor>>() }.push(field);
            CXVisit_Continue
        }
        let mut found: Vec<CXCursor> = Vec::new();
        call!(clang_Type_visitFields(self.raw, add, (&raw mut found).cast()));
        found.into_iter().map(|raw| Cursor { raw, unit: self.unit }).collect()
    }
}

impl PartialEq for Type<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw.data == other.raw.data
    }
}

impl Eq for Type<'_> {}

impl Hash for Type<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.data[0].hash(state);
    }
}
