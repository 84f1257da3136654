//! The JSON files that a run leaves for later ones. Each starts with a hash of its own text, so
//! that one which is damaged or badly merged is passed over and not believed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::output::sha256;

const FOLDER: &str = ".casewright";

/// For what is committed with the suites.
pub fn tests_folder(out: &Path) -> PathBuf {
    out.join(FOLDER).join("tests")
}

/// For what is safe to delete.
pub fn cache_folder(out: &Path) -> PathBuf {
    out.join(FOLDER).join("cache")
}

/// Line ends and indentation do not count, as Git and formatters change them.
fn hash(text: &str) -> String {
    sha256(text.lines().map(str::trim).collect::<String>())
}

/// `object` is a JSON object with at least one key.
fn sealed(object: &str) -> Vec<u8> {
    let rest = &object[1..];
    format!("{{\n  \"seal\": \"{}\",{rest}\n", hash(rest)).into_bytes()
}

/// For a file that people see in diffs.
pub fn readable(state: &impl Serialize) -> Result<Vec<u8>> {
    Ok(sealed(&serde_json::to_string_pretty(state)?))
}

pub fn compact(state: &impl Serialize) -> Result<Vec<u8>> {
    Ok(sealed(&serde_json::to_string(state)?))
}

/// `None` if the file is missing, damaged or in another format.
pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    parse(&fs::read_to_string(path).ok()?)
}

/// The start of `text` up to its first comma, without spaces, and the rest.
fn first_field(text: &str) -> Option<(String, &str)> {
    text.split_once(',').map(|(first, rest)| (first.split_whitespace().collect(), rest))
}

/// Files without a seal start with the number of their format.
fn is_unsealed(first_field: &str) -> bool {
    first_field.strip_prefix("{\"format\":").is_some_and(|number| number.parse::<u32>().is_ok())
}

fn parse<T: DeserializeOwned>(text: &str) -> Option<T> {
    let (first, rest) = first_field(text)?;
    let is_whole = is_unsealed(&first) || first == format!("{{\"seal\":\"{}\"", hash(rest));
    serde_json::from_str(text).ok().filter(|_| is_whole)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::fuzz;

    #[test]
    fn damaged_state_is_passed_over_and_never_misread() {
        let state = json!({ "format": 1, "tests": [{ "lines": ["int a = 12;", "f(a, 3);"] }] });
        let read = |bytes: &[u8]| {
            let read: Value = parse(str::from_utf8(bytes).ok()?)?;
            Some(json!({ "format": read["format"], "tests": read["tests"] }))
        };
        let text = String::from_utf8(readable(&state).unwrap()).unwrap();
        for same in [text.replace('\n', "\r\n"), text.replace("  ", "\t"), state.to_string()] {
            assert_eq!(read(same.as_bytes()).as_ref(), Some(&state));
        }
        for sample in [text.into_bytes(), compact(&state).unwrap()] {
            // A file that has lost its whole seal cannot be told from one that never had any.
            let is_sealed = |bytes: &Vec<u8>| {
                first_field(&String::from_utf8_lossy(bytes))
                    .is_none_or(|(first, _)| !is_unsealed(&first))
            };
            let damaged = fuzz::mutations(&sample, 5000).filter(is_sealed);
            damaged.filter_map(|bytes| read(&bytes)).for_each(|read| assert_eq!(read, state));
        }
    }
}
