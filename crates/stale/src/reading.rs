//! Which files are read: those that changed, and those whose meaning may have changed with them.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::build::log::is_code;
use crate::code::read::Reader;
use crate::copy::{Copies, Revision};
use crate::diff::Diff;
use crate::names::{Name, is_word};
use crate::run::Suite;
use crate::{Side, Sides};

/// A project of so few translation units is read whole.
const FEW_UNITS: usize = 8;

pub fn code_files(revisions: &Sides<Revision>) -> BTreeSet<String> {
    let all = revisions.before.files.union(&revisions.after.files).filter(|file| is_code(file));
    all.map(|file| file.to_string_lossy().into_owned()).collect()
}

pub fn read(readers: &mut Sides<Reader>, files: &BTreeSet<String>, everywhere: bool) -> Result<()> {
    let Sides { before, after } = readers;
    let (before, after) =
        rayon::join(|| before.read(files, everywhere), || after.read(files, everywhere));
    before.and(after)
}

pub fn read_changes(
    readers: &mut Sides<Reader>,
    copies: &Copies,
    suites: Sides<&Suite>,
) -> Result<()> {
    let mut files = copies.changed.clone();
    if readers.after.unit_count() <= FEW_UNITS && !files.is_empty() {
        files.extend(code_files(&copies.revisions));
    }
    read(readers, &files, false)?;

    let mut hidden = BTreeSet::new();
    for side in Side::BOTH {
        for symbol in
            suites[side].symbols.iter().filter(|symbol| copies.changed.contains(&symbol.file))
        {
            let name = Name::parse(&symbol.name);
            let is_implicit = name.name == "operator="
                || name.scope.contains(name.name.trim_start_matches('~'))
                || name.name.starts_with("__");
            if !is_implicit
                && !name.is_local()
                && readers[side].code.function_of(symbol, &name).is_none()
            {
                hidden.insert(symbol.file.clone());
            }
        }
    }
    read(readers, &hidden, true)?;

    let mut known = BTreeSet::new();
    loop {
        let diff = Diff::new(Sides::of(|side| &readers[side].code));
        let edited = diff.pairs.iter().filter(|pair| pair.status.may_behave_otherwise());
        let vanishing = edited
            .filter_map(|pair| diff.function(pair, Side::After))
            .filter(|function| function.may_vanish);
        let names = diff
            .redefined_names()
            .map(|own| &own.name)
            .chain(vanishing.map(|function| &function.declaration.name));
        let names: BTreeSet<_> =
            names.filter(|&name| known.insert(name.clone())).cloned().collect();
        if names.is_empty() {
            return Ok(());
        }
        let mentions = |file: &String| {
            copies
                .revisions
                .after
                .read(file)
                .split(|c| !is_word(c))
                .any(|word| names.contains(word))
        };
        read(
            readers,
            &code_files(&copies.revisions).into_iter().filter(mentions).collect(),
            false,
        )?;
    }
}
