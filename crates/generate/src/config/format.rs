//! The keys and values of `casewright.toml`, as docs/configuration.md describes them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use glob::Pattern;
use serde::Deserialize;
use toml::{Spanned, Value};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Document {
    pub flags: Flags,
    pub target: Option<String>,
    pub exclude: Vec<Glob>,
    pub exclude_functions: Vec<Glob>,
    pub files: Vec<Files>,
    pub function: BTreeMap<String, Function>,
    pub justify: Vec<Spanned<Justification>>,
}

type Flags = Option<Spanned<Vec<String>>>;

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(pub Pattern);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table; start each with [[files]]")]
pub struct Files {
    pub path: Spanned<Glob>,
    pub flags: Flags,
    #[serde(default)]
    pub link: Vec<PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table under [function.NAME]")]
pub struct Function {
    pub file: Option<Spanned<Glob>>,
    pub ranges: BTreeMap<String, Range>,
    pub sizes: BTreeMap<String, Term>,
    pub requires: Vec<String>,
    pub ensures: Vec<Postcondition>,
}

/// A number, or a C expression in a string.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Term(pub String);

#[derive(Debug, Deserialize)]
#[serde(try_from = "Vec<Term>")]
pub struct Range(pub [Term; 2]);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "{ id = \"...\", holds = \"...\" }")]
pub struct Postcondition {
    pub id: String,
    pub holds: String,
}

/// Why a gap is acceptable. It names code by its text, so it follows that code through edits.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table; start each with [[justify]]")]
pub struct Justification {
    pub file: PathBuf,
    pub function: String,
    /// `None` for every gap in the function.
    pub text: Option<String>,
    /// Which of the places in the function that have this text, from 1; `None` for all.
    pub occurrence: Option<std::num::NonZeroUsize>,
    pub kind: Option<report::Kind>,
    pub value: Option<bool>,
    pub reason: String,
    /// The file and line where it is written.
    #[serde(skip)]
    pub place: String,
}

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.contains('\\') {
            return Err(format!("write `/` between the folders of `{text}`"));
        }
        let pattern = Pattern::new(text.trim().trim_start_matches("./").trim_end_matches('/'));
        pattern.map(Self).map_err(|error| format!("in `{text}`, {}", error.msg))
    }
}

impl TryFrom<Value> for Term {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(expression) => Ok(Self(expression)),
            Value::Integer(number) => Ok(Self(number.to_string())),
            Value::Float(number) if number.is_finite() => Ok(Self(format!("{number:?}"))),
            _ => Err("expected a finite number, or a C expression in quotes"),
        }
    }
}

impl TryFrom<Vec<Term>> for Range {
    type Error = &'static str;

    fn try_from(ends: Vec<Term>) -> Result<Self, Self::Error> {
        let ends: [Term; 2] = ends.try_into().map_err(|_| "a range is [lowest, highest]")?;
        match ends.each_ref().map(|end| end.0.parse::<f64>()) {
            [Ok(low), Ok(high)] if low > high => Err("this range is empty: the lowest comes first"),
            _ => Ok(Self(ends)),
        }
    }
}

impl Term {
    pub fn operand(&self) -> String {
        let plain = self.0.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
        if plain { self.0.clone() } else { format!("({})", self.0) }
    }
}
