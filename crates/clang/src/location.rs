//! Files, and places in them.

use std::ffi::OsString;
use std::hash::{Hash, Hasher};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr::null_mut;

use clang_sys::*;

use crate::TranslationUnit;
use crate::library::{bytes, call, text};

#[derive(Clone, Copy)]
pub struct File<'tu> {
    pub(crate) raw: CXFile,
    pub(crate) unit: &'tu TranslationUnit,
}

impl<'tu> File<'tu> {
    pub fn path(self) -> PathBuf {
        OsString::from_vec(bytes(call!(clang_getFileName(self.raw)))).into()
    }

    /// The bytes that clang read. Finding them takes time, so keep the result.
    pub fn contents(self) -> &'tu [u8] {
        let mut size = 0;
        let start = call!(clang_getFileContents(self.unit.raw, self.raw, &mut size));
        // SAFETY: the buffer has `size` bytes and lives as long as the translation unit.
        if start.is_null() {
            &[]
        } else {
            unsafe { std::slice::from_raw_parts(start.cast(), size) }
        }
    }

    pub fn is_system_header(self) -> bool {
        let start = call!(clang_getLocationForOffset(self.unit.raw, self.raw, 0));
        call!(clang_Location_isInSystemHeader(start)) != 0
    }
}

/// A header that is reached by two paths is two files.
impl PartialEq for File<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for File<'_> {}

impl Hash for File<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}

/// A byte of a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Position<'tu> {
    pub file: File<'tu>,
    pub offset: usize,
}

/// A token after macro expansion. It has up to three positions.
#[derive(Clone, Copy)]
pub struct Location<'tu> {
    pub(crate) raw: CXSourceLocation,
    pub(crate) unit: &'tu TranslationUnit,
}

macro_rules! position {
    ($location:ident, $function:ident) => {{
        let (mut raw, mut offset) = (null_mut(), 0);
        call!($function($location.raw, &mut raw, null_mut(), null_mut(), &mut offset));
        let file = File { raw, unit: $location.unit };
        (!raw.is_null()).then_some(Position { file, offset: offset as usize })
    }};
}

impl<'tu> Location<'tu> {
    /// Where its characters are, be that a macro's body; `None` if it was pasted or predefined.
    pub fn spelled(self) -> Option<Position<'tu>> {
        position!(self, clang_getSpellingLocation)
    }

    /// Whether the preprocessor made the token, by pasting or for `__LINE__` and its kin.
    pub fn is_made_up(self) -> bool {
        let (mut file, mut column) = (null_mut(), 0);
        call!(clang_getSpellingLocation(self.raw, &mut file, null_mut(), &mut column, null_mut()));
        // Each has a line of scratch space to itself, whereas a predefined one follows its `#define`.
        file.is_null() && column == 1
    }

    /// Where it stands outside macro bodies: in place or as an argument, or else the macro's name.
    pub fn written(self) -> Option<Position<'tu>> {
        position!(self, clang_getFileLocation)
    }

    /// Where the outermost macro that yields it is called.
    pub fn expanded(self) -> Option<Position<'tu>> {
        position!(self, clang_getExpansionLocation)
    }

    pub fn is_in_system_header(self) -> bool {
        call!(clang_Location_isInSystemHeader(self.raw)) != 0
    }

    pub fn token(self) -> String {
        let (unit, mut tokens, mut count) = (self.unit.raw, null_mut(), 0);
        let range = call!(clang_getRange(self.raw, self.raw));
        call!(clang_tokenize(unit, range, &mut tokens, &mut count));
        if count == 0 {
            return String::new();
        }
        let spelling = text(call!(clang_getTokenSpelling(unit, *tokens)));
        call!(clang_disposeTokens(unit, tokens, count));
        spelling
    }
}

impl PartialEq for Location<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw.int_data == other.raw.int_data
    }
}

impl Eq for Location<'_> {}

impl Hash for Location<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.int_data.hash(state);
    }
}
