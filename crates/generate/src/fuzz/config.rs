use std::fs;

use toml::{Table, Value};

use super::mutations;
use crate::config::Config;

const SAMPLE: &str = r#"flags = ["-Iinclude", "-DA=1"]
exclude = ["vendor", "**/*_made.c"]
exclude-functions = ["debug_*"]

[[files]]
path = "*.c"
flags = ["-DB"]
link = ["lib.c"]

[function.brake]
ranges = { speed = [1, 3.5], "p->x" = ["DRY", "ICE"] }
sizes.data = 4
requires = ["limit >= 0"]
ensures = [{ id = "R-7", holds = "result > 0" }]

[[justify]]
file = "a.c"
function = "brake"
text = "a < b"
kind = "branch"
value = true
occurrence = 2
reason = "Never."
"#;

fn length(value: Option<&Value>) -> usize {
    match value {
        Some(Value::Array(items)) => items.len(),
        Some(Value::Table(items)) => items.len(),
        _ => 0,
    }
}

/// Whatever is accepted is held to what a reader that knows no keys finds in it.
#[test]
fn a_damaged_configuration_is_read_whole_or_refused_with_its_line() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().canonicalize().unwrap();
    let (path, source) = (folder.join("casewright.toml"), folder.join("a.c"));
    fs::write(&source, "").unwrap();
    let mut accepted = 0;
    for bytes in mutations(SAMPLE.as_bytes(), 2000) {
        let text = String::from_utf8_lossy(&bytes);
        let config = match Config::parse(&text, &path) {
            Ok(config) => config,
            Err(error) => {
                let error = error.to_string();
                let rest = error.strip_prefix(&format!("{}:", path.display())).expect(&error);
                let line: usize = rest.split(':').next().unwrap().parse().expect(&error);
                assert!(line <= text.split('\n').count(), "{error}");
                continue;
            }
        };
        accepted += 1;
        let table: Table = text.parse().unwrap();
        let functions = table.get("function").and_then(Value::as_table).into_iter().flatten();
        let is_here = |file: &Value| file.as_str() == Some("a.c");
        let functions = functions.filter(|(_, function)| function.get("file").is_none_or(is_here));
        let stated = functions.flat_map(|(_, function)| function.as_table().expect(&text).values());
        let stated: usize = stated.map(|value| length(Some(value))).sum();
        assert_eq!(config.contracts(&source).len(), stated, "{text}");
        assert_eq!(config.justifications(&source).len(), length(table.get("justify")), "{text}");
        assert_eq!(config.excluded_functions().len(), length(table.get("exclude-functions")));
        let flags = table.get("flags").and_then(Value::as_array).into_iter().flatten();
        for flag in flags.filter_map(Value::as_str).filter(|flag| flag.starts_with("-DA")) {
            assert!(config.flags(&source).any(|kept| kept.contains(flag)), "{text}");
        }
        config.idle_patterns(std::slice::from_ref(&source));
    }
    assert!(accepted > 100, "{accepted}");
}
