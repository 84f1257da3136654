//! Keeps the runner's names and the source's apart, whatever the source calls things.
//!
//! The runner's own names start with `cw_` or `CW_`, and take another prefix if a name of the source
//! does. The macros that tests use are defined after the source, so that it never sees them. One of
//! those gives way to an identifier of the source: see [`Names::spell`] and [`Names::shield`].

use std::collections::HashSet;

use ir::*;

use crate::file::{is_constant, is_helper};
use crate::text;

/// Goes before a macro without arguments whose name the source uses.
const ASIDE: &str = "CASEWRIGHT_";

/// How the names of Unity's macros start.
const OF_UNITY: [&str; 3] = ["TEST_", "RUN_TEST", "UNITY_"];

pub struct Names<'a> {
    /// Those that a test may have to write.
    identifiers: HashSet<&'a str>,
    macros: HashSet<&'a str>,
    /// What stands for `cw_`.
    pub lower: String,
    /// What stands for `CW_`.
    pub upper: String,
}

impl<'a> Names<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut identifiers = HashSet::new();
        let functions = program.functions.iter().filter(|f| f.provenance != Provenance::Synthetic);
        identifiers.extend(functions.map(|function| function.name.as_str()));
        let visible = program.globals.iter().filter(|global| global.storage != Storage::Hidden);
        identifiers.extend(visible.map(|global| global.name.as_str()));
        for ty in program.types.iter() {
            identifiers.extend(ty.spelling.iter().flat_map(|name| text::identifiers(name)));
            match &ty.kind {
                TypeKind::Enum { names, .. } => identifiers.extend(names.iter().map(|it| &*it.0)),
                TypeKind::Record { fields, .. } => {
                    identifiers.extend(fields.iter().map(|field| field.name.as_str()));
                }
                _ => {}
            }
        }
        let macros: HashSet<&str> = program.macros.iter().map(String::as_str).collect();
        let stems = identifiers.iter().chain(&macros).filter_map(|name| name.split_once('_'));
        let stems: HashSet<&str> = stems.map(|(stem, _)| stem).collect();
        let is_free =
            |stem: &String| !stems.contains(&**stem) && !stems.contains(&*stem.to_uppercase());
        let mut choices =
            ["cw".into()].into_iter().chain((2..).map(|number| format!("cw{number}")));
        let lower = choices.find(is_free).expect("numbers do not run out") + "_";
        Self { identifiers, macros, upper: lower.to_uppercase(), lower }
    }

    pub fn is_identifier(&self, name: &str) -> bool {
        self.identifiers.contains(name)
    }

    pub fn is_macro(&self, name: &str) -> bool {
        self.macros.contains(name)
    }

    pub fn macros(&self) -> impl Iterator<Item = &'a str> {
        self.macros.iter().copied()
    }

    pub fn all(&self) -> impl Iterator<Item = &'a str> {
        self.identifiers.iter().copied().chain(self.macros())
    }

    /// A name of the runner's, or a standard macro, as this suite writes it.
    pub fn spell(&self, name: &str) -> String {
        match (name.strip_prefix("cw_"), name.strip_prefix("CW_")) {
            (Some(rest), _) => format!("{}{rest}", self.lower),
            (_, Some(rest)) => format!("{}{rest}", self.upper),
            _ if is_constant(name) && self.is_identifier(name) => format!("{ASIDE}{name}"),
            _ => name.into(),
        }
    }

    /// The converse of [`Self::spell`]; `None` for a name that is the source's.
    pub fn meaning(&self, written: &str) -> Option<String> {
        let prefixes = [(&*self.lower, "cw_"), (&*self.upper, "CW_"), (ASIDE, "")];
        let meant = prefixes.iter().find_map(|(here, usual)| {
            written.strip_prefix(here).map(|rest| format!("{usual}{rest}"))
        });
        meant.or_else(|| (self.spell(written) == written).then(|| written.into()))
    }

    /// Code that names nothing of the source's, as this suite writes it.
    pub fn respell(&self, code: &str) -> String {
        text::renamed(code, |name| self.spell(name))
    }

    /// Whether a macro would take this name of the source's for itself if a `(` came next.
    pub fn is_called_macro(&self, name: &str) -> bool {
        let is_own = name.starts_with("cw_") || name.starts_with("CW_");
        (is_helper(name) && !is_own) || OF_UNITY.iter().any(|start| name.starts_with(start))
    }

    /// A function of the source's, in a form that no macro takes for a use of itself.
    pub fn shield(&self, function: &str) -> String {
        if self.is_called_macro(function) { format!("({function})") } else { function.into() }
    }
}
