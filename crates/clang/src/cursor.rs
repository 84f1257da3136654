//! Nodes of the syntax tree.

use std::hash::{Hash, Hasher};

use clang_sys::*;

use crate::library::{call, text};
use crate::{Location, TranslationUnit, Type};

#[derive(Clone, Copy)]
pub struct Cursor<'tu> {
    pub(crate) raw: CXCursor,
    pub(crate) unit: &'tu TranslationUnit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Cut to 64 bits.
    Int(i128),
    Float(f64),
}

impl<'tu> Cursor<'tu> {
    pub(crate) fn new(raw: CXCursor, unit: &'tu TranslationUnit) -> Option<Self> {
        let invalid = CXCursor_InvalidFile..=CXCursor_InvalidCode;
        (!invalid.contains(&raw.kind)).then_some(Self { raw, unit })
    }

    fn typed(self, raw: CXType) -> Type<'tu> {
        Type { raw, unit: self.unit }
    }

    fn located(self, raw: CXSourceLocation) -> Location<'tu> {
        Location { raw, unit: self.unit }
    }

    pub fn kind(self) -> CXCursorKind {
        self.raw.kind
    }

    pub fn is_expression(self) -> bool {
        call!(clang_isExpression(self.raw.kind)) != 0
    }

    pub fn is_statement(self) -> bool {
        call!(clang_isStatement(self.raw.kind)) != 0
    }

    pub fn children(self) -> Vec<Self> {
        extern "C" fn add(child: CXCursor, _: CXCursor, to: CXClientData) -> CXChildVisitResult {
            // SAFETY: `to` is the pair below.
            let (parent, found) = unsafe { &mut *to.cast::<(Cursor, Vec<Cursor>)>() };
            found.push(Cursor { raw: child, unit: parent.unit });
            CXChildVisit_Continue
        }
        let mut state: (Self, Vec<Self>) = (self, Vec::new());
        call!(clang_visitChildren(self.raw, add, (&raw mut state).cast()));
        state.1
    }

    /// The children that are expressions.
    pub fn operands(self) -> Vec<Self> {
        let mut children = self.children();
        children.retain(|child| child.is_expression());
        children
    }

    /// A name, or a string literal with its quotes and escapes.
    pub fn spelling(self) -> String {
        text(call!(clang_getCursorSpelling(self.raw)))
    }

    pub fn ty(self) -> Type<'tu> {
        self.typed(call!(clang_getCursorType(self.raw)))
    }

    /// The name of a declaration or a member, and otherwise the first token.
    pub fn location(self) -> Location<'tu> {
        self.located(call!(clang_getCursorLocation(self.raw)))
    }

    /// The first token, and the place after the last. An end in a macro's body is moved to the
    /// end of the macro's call.
    pub fn extent(self) -> (Location<'tu>, Location<'tu>) {
        let range = call!(clang_getCursorExtent(self.raw));
        let (start, end) = (call!(clang_getRangeStart(range)), call!(clang_getRangeEnd(range)));
        (self.located(start), self.located(end))
    }

    pub fn referenced(self) -> Option<Self> {
        Self::new(call!(clang_getCursorReferenced(self.raw)), self.unit)
    }

    /// A tentative definition of a variable does not count.
    pub fn definition(self) -> Option<Self> {
        Self::new(call!(clang_getCursorDefinition(self.raw)), self.unit)
    }

    pub fn is_definition(self) -> bool {
        call!(clang_isCursorDefinition(self.raw)) != 0
    }

    /// The same for every declaration of one entity.
    pub fn canonical(self) -> Self {
        Self { raw: call!(clang_getCanonicalCursor(self.raw)), ..self }
    }

    pub fn lexical_parent(self) -> Option<Self> {
        Self::new(call!(clang_getCursorLexicalParent(self.raw)), self.unit)
    }

    pub fn has_external_linkage(self) -> bool {
        call!(clang_getCursorLinkage(self.raw)) == CXLinkage_External
    }

    pub fn storage_class(self) -> CX_StorageClass {
        call!(clang_Cursor_getStorageClass(self.raw))
    }

    pub fn has_global_storage(self) -> bool {
        call!(clang_Cursor_hasVarDeclGlobalStorage(self.raw)) == 1
    }

    pub fn is_inline(self) -> bool {
        call!(clang_Cursor_isFunctionInlined(self.raw)) != 0
    }

    /// A declaration as clang prints it, with its macros expanded.
    pub fn printed(self) -> String {
        text(call!(clang_getCursorPrettyPrinted(self.raw, std::ptr::null_mut())))
    }

    pub fn attributes(self) -> Vec<Self> {
        if call!(clang_Cursor_hasAttrs(self.raw)) == 0 {
            return Vec::new();
        }
        let mut children = self.children();
        children.retain(|child| call!(clang_isAttribute(child.raw.kind)) != 0);
        children
    }

    pub fn initialiser(self) -> Option<Self> {
        Self::new(call!(clang_Cursor_getVarDeclInitializer(self.raw)), self.unit)
    }

    /// A function's parameters, or a call's arguments.
    pub fn arguments(self) -> Vec<Self> {
        let count = call!(clang_Cursor_getNumArguments(self.raw)).max(0) as u32;
        let argument =
            |index| Self { raw: call!(clang_Cursor_getArgument(self.raw, index)), ..self };
        (0..count).map(argument).collect()
    }

    pub fn aliased_type(self) -> Type<'tu> {
        self.typed(call!(clang_getTypedefDeclUnderlyingType(self.raw)))
    }

    pub fn enum_integer_type(self) -> Type<'tu> {
        self.typed(call!(clang_getEnumDeclIntegerType(self.raw)))
    }

    /// Sign-extended, whatever its type.
    pub fn enumerator_value(self) -> i64 {
        call!(clang_getEnumConstantDeclValue(self.raw))
    }

    pub fn field_offset_in_bits(self) -> Option<u64> {
        call!(clang_Cursor_getOffsetOfField(self.raw)).try_into().ok()
    }

    pub fn bit_width(self) -> Option<u32> {
        call!(clang_getFieldDeclBitWidth(self.raw)).try_into().ok()
    }

    pub fn unary_operator(self) -> CXUnaryOperatorKind {
        call!(clang_getCursorUnaryOperatorKind(self.raw))
    }

    pub fn binary_operator(self) -> CXBinaryOperatorKind {
        call!(clang_getCursorBinaryOperatorKind(self.raw))
    }

    pub fn operator_spelling(self) -> String {
        text(match self.kind() == CXCursor_UnaryOperator {
            true => call!(clang_getUnaryOperatorKindSpelling(self.unary_operator())),
            false => call!(clang_getBinaryOperatorKindSpelling(self.binary_operator())),
        })
    }

    /// Folds an expression, passing over side effects and undefined behaviour as clang does.
    pub fn evaluate(self) -> Option<Number> {
        let result = call!(clang_Cursor_Evaluate(self.raw));
        if result.is_null() {
            return None;
        }
        let kind = call!(clang_EvalResult_getKind(result));
        let number = if kind == CXEval_Float {
            Some(Number::Float(call!(clang_EvalResult_getAsDouble(result))))
        } else if kind != CXEval_Int {
            None
        } else if call!(clang_EvalResult_isUnsignedInt(result)) != 0 {
            Some(Number::Int(call!(clang_EvalResult_getAsUnsigned(result)).into()))
        } else {
            Some(Number::Int(call!(clang_EvalResult_getAsLongLong(result)).into()))
        };
        call!(clang_EvalResult_dispose(result));
        number
    }
}

impl PartialEq for Cursor<'_> {
    fn eq(&self, other: &Self) -> bool {
        call!(clang_equalCursors(self.raw, other.raw)) != 0
    }
}

impl Eq for Cursor<'_> {}

impl Hash for Cursor<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        call!(clang_hashCursor(self.raw)).hash(state);
    }
}
