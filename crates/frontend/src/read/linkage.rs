//! What attributes and pragmas tell the linker about a name.

use clang::sys::*;
use clang::{Cursor, TranslationUnit};
use memchr::memmem;
use rustc_hash::FxHashSet;

use super::Reader;
use super::symbols::attribute_name;
use crate::lex;

pub(super) fn has_attribute(declaration: Cursor, names: &[&str]) -> bool {
    declaration.attributes().into_iter().any(|it| names.contains(&&*attribute_name(it)))
}

/// The names in `#pragma weak`, which libclang does not show.
pub(super) fn weak_by_pragma(unit: &TranslationUnit) -> FxHashSet<String> {
    let mut names = FxHashSet::default();
    for text in
        unit.files().into_iter().filter(|file| !file.is_system_header()).map(|file| file.contents())
    {
        for at in memmem::find_iter(text, b"weak") {
            if ["pragma", "_Pragma(\""].iter().any(|start| lex::ends_with(&text[..at], start)) {
                names.extend(
                    lex::tokens(&text[at..])
                        .nth(1)
                        .map(|name| String::from_utf8_lossy(name).into_owned()),
                );
            }
        }
    }
    names
}

/// The definition of the function that `declaration` is an alias of.
pub(super) fn aliased(declaration: Cursor) -> Option<Cursor> {
    has_attribute(declaration, &["alias"]).then_some(())?;
    let printed = declaration.printed();
    let (name, _) = printed.split_once("alias(\"")?.1.split_once('"')?;
    let mut siblings = declaration.lexical_parent()?.children().into_iter();
    siblings.find(|it| {
        it.kind() == CXCursor_FunctionDecl && it.is_definition() && it.spelling() == name
    })
}

impl<'tu> Reader<'_, 'tu> {
    /// Whether the linker has a say in what the declared name stands for.
    pub(super) fn is_unbound(&self, declaration: Cursor<'tu>) -> bool {
        has_attribute(declaration, &["weak", "weakref", "alias"])
            || !self.weak.is_empty() && self.weak.contains(&declaration.spelling())
    }

    /// Whether a weak definition gives way to that of a linked file.
    pub(super) fn is_overridden(&self, definition: Cursor<'tu>) -> bool {
        self.is_unbound(definition) && self.linker.overridden.contains(&definition.spelling())
    }
}
