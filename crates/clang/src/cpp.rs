//! What C++ adds to cursors, and the tokens of a whole file.

#![allow(non_upper_case_globals)]

use std::ptr::null_mut;

use clang_sys::*;

use crate::library::{call, text};
use crate::{Cursor, File};

/// A token as it stands in a file, before preprocessing.
#[derive(Clone, Debug)]
pub struct Token {
    pub text: String,
    pub offset: usize,
}

impl Cursor<'_> {
    /// The class or namespace that it belongs to, wherever it is written.
    pub fn semantic_parent(self) -> Option<Self> {
        Self::new(call!(clang_getCursorSemanticParent(self.raw)), self.unit)
    }

    /// The template, or the member of a class template, that it was made from.
    pub fn template(self) -> Option<Self> {
        Self::new(call!(clang_getSpecializedCursorTemplate(self.raw)), self.unit)
    }

    /// What a template declares; for anything else, its own kind.
    pub fn declared_kind(self) -> CXCursorKind {
        match call!(clang_getTemplateCursorKind(self.raw)) {
            CXCursor_NoDeclFound => self.kind(),
            kind => kind,
        }
    }

    /// Also true of a method that only inherits `virtual`.
    pub fn is_virtual(self) -> bool {
        call!(clang_CXXMethod_isVirtual(self.raw)) != 0
    }

    pub fn is_pure(self) -> bool {
        call!(clang_CXXMethod_isPureVirtual(self.raw)) != 0
    }

    pub fn is_static_method(self) -> bool {
        call!(clang_CXXMethod_isStatic(self.raw)) != 0
    }

    pub fn is_const_method(self) -> bool {
        call!(clang_CXXMethod_isConst(self.raw)) != 0
    }

    pub fn is_abstract(self) -> bool {
        call!(clang_CXXRecord_isAbstract(self.raw)) != 0
    }

    /// Neither private, protected nor deleted.
    pub fn is_public(self) -> bool {
        !matches!(call!(clang_getCXXAccessSpecifier(self.raw)), CX_CXXPrivate | CX_CXXProtected)
            && call!(clang_getCursorAvailability(self.raw)) != CXAvailability_NotAvailable
    }
}

impl File<'_> {
    /// Its tokens without comments, those of directives and of skipped blocks included.
    pub fn tokens(self) -> Vec<Token> {
        let unit = self.unit.raw;
        let at = |offset: usize| call!(clang_getLocationForOffset(unit, self.raw, offset as _));
        let range = call!(clang_getRange(at(0), at(self.contents().len())));
        let (mut tokens, mut count) = (null_mut(), 0);
        call!(clang_tokenize(unit, range, &mut tokens, &mut count));
        let token = |index| {
            // SAFETY: there are `count` tokens.
            let raw: CXToken = unsafe { *tokens.add(index) };
            let (place, mut offset) = (call!(clang_getTokenLocation(unit, raw)), 0);
            call!(clang_getFileLocation(place, null_mut(), null_mut(), null_mut(), &mut offset));
            (call!(clang_getTokenKind(raw)) != CXToken_Comment).then(|| Token {
                text: text(call!(clang_getTokenSpelling(unit, raw))),
                offset: offset as usize,
            })
        };
        let found = (0..count as usize).filter_map(token).collect();
        call!(clang_disposeTokens(unit, tokens, count));
        found
    }
}
