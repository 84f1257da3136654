//! The functions of JSON documents, which are held as their text.

use serde_json::Value;
use sql::Dialect;

use crate::datum::Datum;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Json {
    Valid,
    /// The one spelling that equal documents have.
    Normal,
    /// A document and one step: a key, or a position such as `[0]`. NULL if nothing is there.
    Member,
    /// A string without its quotes, and anything else as the dialect shows it.
    Unquote(Dialect),
    /// The dialect's name for the document's type.
    Kind(Dialect),
    Length(Dialect),
    /// Two documents.
    Contains,
    /// A document, and a key of it or a string in it.
    Has,
}

impl Json {
    pub fn gives_text(self) -> bool {
        matches!(self, Self::Normal | Self::Member | Self::Unquote(_) | Self::Kind(_))
    }

    /// `None` if the engine would stop with an error, as most do if the text is no JSON.
    pub(super) fn apply(self, document: &str, argument: Option<&str>) -> Option<Datum> {
        let truth = |truth: bool| Datum::whole(truth.into());
        let Some(document) = read(document) else {
            return (self == Self::Valid).then(|| truth(false));
        };
        Some(match (self, &document) {
            (Self::Valid, _) => truth(true),
            (Self::Member, _) => member(&document, argument?)
                .map_or(Datum::Null, |member| Datum::text(member.to_string())),
            (Self::Unquote(_), Value::String(text)) => Datum::text(text),
            (Self::Unquote(Dialect::Postgres | Dialect::Sqlite), Value::Null) => Datum::Null,
            (Self::Unquote(Dialect::Sqlite), Value::Bool(is)) => {
                Datum::text(u8::from(*is).to_string())
            }
            (Self::Normal | Self::Unquote(_), _) => Datum::text(document.to_string()),
            (Self::Kind(dialect), _) => Datum::text(kind(dialect, &document)),
            (Self::Length(_), Value::Array(all)) => Datum::whole(all.len() as i128),
            (Self::Length(Dialect::Mysql), Value::Object(all)) => Datum::whole(all.len() as i128),
            (Self::Length(Dialect::Postgres), _) => return None,
            (Self::Length(dialect), _) => truth(dialect == Dialect::Mysql),
            (Self::Contains, _) => truth(contains(&document, &read(argument?)?, true)),
            (Self::Has, Value::Object(all)) => truth(all.contains_key(argument?)),
            (Self::Has, _) => truth(contains(&document, &argument?.into(), true)),
        })
    }
}

pub fn read(text: &str) -> Option<Value> {
    let mut document: Value = serde_json::from_str(text).ok()?;
    document.sort_all_objects();
    Some(document)
}

/// Where a step leads in an array, also if it is a key of digits. A negative one counts from the end.
pub fn position(step: &str) -> Option<isize> {
    step.trim_matches(['[', ']']).parse().ok()
}

fn member<'a>(document: &'a Value, step: &str) -> Option<&'a Value> {
    let Value::Array(all) = document else { return document.get(step) };
    let place = position(step)?;
    all.get(if place < 0 { all.len().checked_add_signed(place)? } else { place as usize })
}

/// Only at the `top` does an array contain a lone element.
fn contains(whole: &Value, part: &Value, top: bool) -> bool {
    match (whole, part) {
        (Value::Object(own), Value::Object(wanted)) => (wanted.iter())
            .all(|(key, part)| own.get(key).is_some_and(|whole| contains(whole, part, false))),
        (Value::Array(own), Value::Array(wanted)) => {
            wanted.iter().all(|part| own.iter().any(|whole| contains(whole, part, false)))
        }
        (Value::Array(own), _) => top && !part.is_object() && own.contains(part),
        _ => whole == part,
    }
}

fn kind(dialect: Dialect, document: &Value) -> &'static str {
    let [postgres, mysql, sqlite] = match document {
        Value::Null => ["null", "NULL", "null"],
        Value::Bool(is) => ["boolean", "BOOLEAN", if *is { "true" } else { "false" }],
        Value::Number(number) if number.is_f64() => ["number", "DOUBLE", "real"],
        Value::Number(_) => ["number", "INTEGER", "integer"],
        Value::String(_) => ["string", "STRING", "text"],
        Value::Array(_) => ["array", "ARRAY", "array"],
        Value::Object(_) => ["object", "OBJECT", "object"],
    };
    match dialect {
        Dialect::Postgres => postgres,
        Dialect::Mysql => mysql,
        Dialect::Sqlite => sqlite,
    }
}

/// The steps of `$.a."b c"[0]`; `None` if it has a wildcard, or is no path.
pub fn steps(path: &str) -> Option<Vec<String>> {
    let (mut rest, mut steps) = (path.trim().strip_prefix('$')?, Vec::new());
    while !rest.is_empty() {
        let (step, after) = if let Some(quoted) = rest.strip_prefix(".\"") {
            quoted.split_once('"')?
        } else if let Some(place) = rest.strip_prefix('[') {
            let (place, after) = place.split_once(']')?;
            let place = if place == "last" { "-1" } else { place.trim_start_matches('#') };
            place.parse::<isize>().ok().map(|_| (place, after))?
        } else {
            let key = rest.strip_prefix('.')?;
            Some(key.split_at(key.find(['.', '[']).unwrap_or(key.len())))
                .filter(|(key, _)| !key.is_empty() && !key.contains('*'))?
        };
        steps.push(if rest.starts_with('[') { format!("[{step}]") } else { step.to_owned() });
        rest = after;
    }
    Some(steps)
}
