//! Parsing one file.

use std::ffi::{CString, c_uint};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

use clang_sys::*;

use crate::library::{self, call, text};
use crate::{Cursor, Error, File, Location};

pub struct TranslationUnit {
    index: CXIndex,
    pub(crate) raw: CXTranslationUnit,
}

pub struct Diagnostic<'tu> {
    pub location: Location<'tu>,
    pub message: String,
    /// As clang prints its first line: `a.c:1:2: error: ...`.
    pub rendered: String,
    /// It is a warning that a flag or a pragma has made an error.
    pub is_promoted: bool,
}

impl TranslationUnit {
    /// Each of `overlays` is read in place of the file at its path, which need not exist. A file
    /// with errors still parses: see [`Self::errors`].
    pub fn parse(
        source: &Path,
        flags: &[String],
        overlays: &[(&Path, &[u8])],
    ) -> Result<Self, Error> {
        library::load()?;
        let terminated = |bytes: &[u8]| CString::new(bytes).or(Err(Error::Failed));
        let source = terminated(source.as_os_str().as_bytes())?;
        let flags = flags.iter().map(|flag| terminated(flag.as_bytes()));
        let flags = flags.collect::<Result<Vec<_>, _>>()?;
        let arguments: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();
        let names = overlays.iter().map(|(path, _)| terminated(path.as_os_str().as_bytes()));
        let names = names.collect::<Result<Vec<_>, _>>()?;
        let mut unsaved: Vec<_> = (names.iter().zip(overlays))
            .map(|(name, (_, contents))| CXUnsavedFile {
                Filename: name.as_ptr(),
                Contents: contents.as_ptr().cast(),
                Length: contents.len() as _,
            })
            .collect();

        // Making an index registers LLVM's targets, which is not safe in two threads at once.
        static CREATING: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let index = {
            let _alone = CREATING.lock();
            call!(clang_createIndex(0, 0))
        };
        let mut unit = Self { index, raw: null_mut() };
        let status = call!(clang_parseTranslationUnit2(
            index,
            source.as_ptr(),
            arguments.as_ptr(),
            arguments.len() as _,
            unsaved.as_mut_ptr(),
            unsaved.len() as _,
            CXTranslationUnit_DetailedPreprocessingRecord,
            &mut unit.raw,
        ));
        if status == CXError_Success { Ok(unit) } else { Err(Error::Failed) }
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { raw: call!(clang_getTranslationUnitCursor(self.raw)), unit: self }
    }

    pub fn errors(&self) -> Vec<Diagnostic<'_>> {
        let error = |index| {
            let raw = call!(clang_getDiagnostic(self.raw, index));
            let is_error = call!(clang_getDiagnosticSeverity(raw)) >= CXDiagnostic_Error;
            let style = CXDiagnostic_DisplaySourceLocation | CXDiagnostic_DisplayColumn;
            let found = is_error.then(|| Diagnostic {
                location: Location { raw: call!(clang_getDiagnosticLocation(raw)), unit: self },
                message: text(call!(clang_getDiagnosticSpelling(raw))),
                rendered: text(call!(clang_formatDiagnostic(raw, style))),
                is_promoted: text(call!(clang_getDiagnosticOption(raw, null_mut())))
                    .starts_with("-W"),
            });
            call!(clang_disposeDiagnostic(raw));
            found
        };
        (0..call!(clang_getNumDiagnostics(self.raw))).filter_map(error).collect()
    }

    /// The source file, then each file that it includes, once for each time.
    pub fn files(&self) -> Vec<File<'_>> {
        extern "C" fn add(file: CXFile, _: *mut CXSourceLocation, depth: c_uint, to: CXClientData) {
            // SAFETY: `to` is the vector below.
            unsafe { &mut *to.cast::<Vec<(CXFile, c_uint)>>() }.push((file, depth));
        }
        let mut found: Vec<(CXFile, c_uint)> = Vec::new();
        call!(clang_getInclusions(self.raw, add, (&raw mut found).cast()));
        found.sort_by_key(|&(_, depth)| depth > 0);
        found.into_iter().map(|(raw, _)| File { raw, unit: self }).collect()
    }

    /// The target's triple, and the width of its pointers in bits.
    pub fn target(&self) -> (String, u32) {
        let info = call!(clang_getTranslationUnitTargetInfo(self.raw));
        let triple = text(call!(clang_TargetInfo_getTriple(info)));
        let width = call!(clang_TargetInfo_getPointerWidth(info));
        call!(clang_TargetInfo_dispose(info));
        (triple, width as u32)
    }
}

impl Drop for TranslationUnit {
    fn drop(&mut self) {
        call!(clang_disposeTranslationUnit(self.raw));
        call!(clang_disposeIndex(self.index));
    }
}
