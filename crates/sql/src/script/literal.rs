//! Values as SQL literals.

use std::fmt::Write;

use crate::{Dialect, Type, Value};

/// `value` as a literal for a column of type `ty`.
pub fn literal(dialect: Dialect, value: &Value, ty: &Type) -> String {
    let mut out = String::new();
    write_literal(&mut out, dialect, value, ty);
    out
}

pub fn write_literal(out: &mut String, dialect: Dialect, value: &Value, ty: &Type) {
    use Dialect::{Mysql, Postgres};
    // Writing to a string cannot fail.
    let _ = match (value, dialect, ty) {
        (Value::Bool(truth), Postgres, _) => write!(out, "{truth}"),
        (Value::Bool(truth), ..) => write!(out, "{}", u8::from(*truth)),
        (Value::Float(number), Postgres, _) if !number.is_finite() => write!(out, "'{number}'"),
        (Value::Null | Value::Int(_) | Value::Decimal(_) | Value::Float(_), ..) => {
            write!(out, "{value}")
        }
        (Value::Bytes(_), Postgres, _) => write!(out, "'\\x{value}'"),
        (Value::Bytes(_), ..) => write!(out, "X'{value}'"),
        (Value::Timestamp(_), Postgres, Type::Timestamp { zoned: true, .. }) => {
            write!(out, "'{value}+00'")
        }
        (Value::Date(_) | Value::Time(_) | Value::Timestamp(_), ..) => write!(out, "'{value}'"),
        (Value::Opaque(text), Mysql, Type::Other { name, .. }) if name == "geometry" => {
            write!(out, "ST_GeomFromText({})", quoted(dialect, text))
        }
        (Value::Text(text) | Value::Opaque(text), ..) => return write_text(out, dialect, text),
    };
}

/// `text` as a string literal.
pub fn quoted(dialect: Dialect, text: &str) -> String {
    let mut out = String::new();
    write_text(&mut out, dialect, text);
    out
}

/// The result means the same under any setting about backslashes, and holds no control character
/// for a client to change.
fn write_text(out: &mut String, dialect: Dialect, text: &str) {
    let awkward =
        |byte: u8| byte.is_ascii_control() || (byte == b'\\' && dialect != Dialect::Sqlite);
    if !text.bytes().any(awkward) {
        out.push('\'');
        out.extend(text.split_inclusive('\'').flat_map(|run| [run, repeat_of_quote(run)]));
        return out.push('\'');
    }
    let hex = Value::Bytes(text.into());
    out.push_str(&match dialect {
        Dialect::Mysql => format!("_utf8mb4 X'{hex}'"),
        Dialect::Sqlite => format!("CAST(X'{hex}' AS TEXT)"),
        Dialect::Postgres => {
            let escape = |c: char| match c {
                '\\' | '\'' => format!("{c}{c}"),
                _ if c.is_ascii_control() => format!("\\x{:02x}", c as u8),
                _ => c.to_string(),
            };
            format!("E'{}'", text.chars().map(escape).collect::<String>())
        }
    });
}

fn repeat_of_quote(run: &str) -> &'static str {
    if run.ends_with('\'') { "'" } else { "" }
}
