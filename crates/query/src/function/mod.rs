//! The functions that are not arithmetic, on concrete values. A solver sees them as tables.

pub mod array;
pub mod json;
pub mod pattern;

use std::fmt::Write;

use chrono::{Datelike, Days, Months, NaiveDate, NaiveDateTime};
use sql::{Dialect, Value};

use crate::datum::Datum;
use crate::plan::Type;
pub use json::Json;
pub use pattern::Syntax;

#[derive(Clone, Debug, PartialEq)]
pub enum Function {
    /// A text and a pattern.
    Matches {
        syntax: Syntax,
        ignore_case: bool,
    },
    Length,
    Bytes,
    Upper,
    Lower,
    Reverse,
    /// A text and the characters to remove.
    Trim {
        start: bool,
        end: bool,
    },
    Concat,
    /// A text, a position from 1, and perhaps a length.
    Substring(Dialect),
    Left,
    Right,
    Replace,
    /// A text and what to look for.
    Position {
        ignore_case: bool,
    },
    SplitPart,
    /// From a value of this type.
    ToText(Type),
    /// MySQL's: a text, a separator, and how many parts to keep from the start or the end.
    SubstringIndex,
    /// A text, the length that it is to have, and what to fill it with.
    Pad {
        start: bool,
    },
    Repeat,
    /// A text, a regular expression, and what its first match or all of them become.
    Rewrite {
        all: bool,
        ignore_case: bool,
    },
    /// The code of the first character.
    Code,
    /// From a text to its UTF-8 bytes, and back.
    Encode,
    Decode,
    /// From bytes to their digits in lower case, and back; NULL if they are no such digits.
    Hex,
    Unhex,
    /// A text and a format, as for `strptime`. NULL if they do not agree.
    Parse,
    Json(Json),
    /// An array of the arguments, which have this type.
    Array(Type),
    /// An array whose elements have this type, and a position from 1.
    Element(Type),
    Cardinality,
    /// Lenient reading takes the number that the text begins with, or zero.
    ToNumber {
        lenient: bool,
    },
    /// NULL if the text is no date.
    ToMoment,
    /// A moment and a format, as for `strftime`.
    Format,
    Field(Field),
    StartOf(Field),
    /// If the day is past the month's end, `spill` goes on into the next, as SQLite does.
    AddMonths {
        spill: bool,
    },
    BitAnd,
    BitOr,
    BitXor,
    Power,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Year,
    Quarter,
    Month,
    Day,
    /// Sunday is 0.
    Weekday,
    DayOfYear,
    /// As ISO 8601 counts them.
    Week,
}

impl Function {
    /// Whether every engine gives our result for printable ASCII, so that a proof may rest on it.
    pub fn is_exact(&self) -> bool {
        use Function::*;
        matches!(
            self,
            Length
                | Upper
                | Lower
                | Reverse
                | Concat
                | Substring(_)
                | Field(_)
                | StartOf(_)
                | AddMonths { .. }
        ) || matches!(self, Matches { syntax: Syntax::Like { .. }, .. })
    }

    /// Whether the result is NULL only if an argument is.
    pub fn is_total(&self) -> bool {
        use Function::*;
        matches!(
            self,
            Length
                | Bytes
                | Upper
                | Lower
                | Reverse
                | Matches { .. }
                | Trim { .. }
                | Position { .. }
                | Cardinality
                | Encode
                | Hex
        )
    }

    /// The least and greatest result, of those that give whole numbers.
    pub fn range(&self) -> Option<(i128, i128)> {
        Some(match self {
            Function::Length
            | Function::Bytes
            | Function::Position { .. }
            | Function::Cardinality => (0, i64::MAX.into()),
            Function::Field(Field::Quarter) => (1, 4),
            Function::Field(Field::Month) => (1, 12),
            Function::Field(Field::Day) => (1, 31),
            Function::Field(Field::Weekday) => (0, 6),
            _ => return None,
        })
    }

    pub fn gives_text(&self) -> bool {
        use Function::*;
        matches!(
            self,
            Upper | Lower | Reverse | Concat | Left | Right | Replace | SplitPart | Format
        ) || matches!(self, Trim { .. } | Substring(_) | ToText(_) | SubstringIndex | Pad { .. })
            || matches!(self, Repeat | Rewrite { .. } | Encode | Decode | Hex | Unhex | Array(_))
            || matches!(self, Json(how) if how.gives_text())
            || matches!(self, Element(ty) if ty.is_text())
    }

    /// NULL if any argument is, but for an array; `None` if the engine would stop with an error.
    pub fn apply(&self, arguments: &[Datum]) -> Option<Datum> {
        if arguments.contains(&Datum::Null) && !matches!(self, Function::Array(_)) {
            return Some(Datum::Null);
        }
        let text = |index: usize| arguments.get(index)?.as_text();
        let whole = |index: usize| arguments.get(index)?.as_whole();
        let count = |count: usize| Datum::whole(count as i128);
        let length = || Some(text(0)?.chars().count() as i128);
        let size =
            |index: usize| Some(whole(index)?.max(0) as usize).filter(|&n| n <= pattern::LONGEST);
        let kept = || Some(if whole(1)? < 0 { length()? + whole(1)? } else { whole(1)? });
        Some(match self {
            Function::Matches { syntax, ignore_case } => {
                count(syntax.compiled(text(1)?, *ignore_case)?.is_match(text(0)?).into())
            }
            Function::Length => Datum::whole(length()?),
            Function::Bytes => count(text(0)?.len()),
            Function::Upper => Datum::text(text(0)?.to_uppercase()),
            Function::Lower => Datum::text(text(0)?.to_lowercase()),
            Function::Reverse => Datum::text(text(0)?.chars().rev().collect::<String>()),
            Function::Trim { start, end } => {
                let (rest, unwanted) = (text(0)?, text(1)?);
                let rest = rest.trim_start_matches(|c| *start && unwanted.contains(c));
                Datum::text(rest.trim_end_matches(|c| *end && unwanted.contains(c)))
            }
            Function::Concat => Datum::text([text(0)?, text(1)?].concat()),
            Function::Substring(dialect) => {
                let start = match (dialect, whole(1)?) {
                    (Dialect::Postgres, start)
                    | (_, start @ 1..)
                    | (Dialect::Sqlite, start @ 0) => start - 1,
                    (_, 0) => length()?,
                    (_, back) => length()? + back,
                };
                let end = whole(2).map_or(i128::MAX, |count| start.saturating_add(count));
                match dialect {
                    Dialect::Mysql if start < 0 => Datum::text(""),
                    Dialect::Postgres if end < start => return None,
                    Dialect::Sqlite if end < start => slice(text(0)?, end, start),
                    _ => slice(text(0)?, start, end),
                }
            }
            Function::Left => slice(text(0)?, 0, kept()?),
            Function::Right => slice(text(0)?, length()? - kept()?, i128::MAX),
            Function::Replace if text(1)?.is_empty() => arguments[0].clone(),
            Function::Replace => Datum::text(text(0)?.replace(text(1)?, text(2)?)),
            Function::Position { ignore_case } => {
                let fold = |t: &str| if *ignore_case { t.to_lowercase() } else { t.to_owned() };
                let within = fold(text(0)?);
                count(within.find(&fold(text(1)?)).map_or(0, |at| within[..at].chars().count() + 1))
            }
            Function::SplitPart => {
                let index = usize::try_from(whole(2)? - 1).ok()?;
                Datum::text(text(0)?.split(text(1)?).nth(index).unwrap_or_default())
            }
            Function::SubstringIndex => {
                let (parts, wanted) = (text(0)?.split(text(1)?).collect::<Vec<_>>(), whole(2)?);
                let kept = parts.len().min(wanted.unsigned_abs() as usize);
                let start = if wanted < 0 { parts.len() - kept } else { 0 };
                Datum::text(parts[start..start + kept].join(text(1)?))
            }
            Function::Pad { start } => {
                let missing = size(1)?.saturating_sub(length()? as usize);
                let filling: String = text(2)?.chars().cycle().take(missing).collect();
                let parts = if *start { [&filling, text(0)?] } else { [text(0)?, &filling] };
                slice(&parts.concat(), 0, whole(1)?)
            }
            Function::Repeat => {
                Datum::text(text(0)?.repeat(size(1).filter(|_| length() < Some(100))?))
            }
            Function::Rewrite { all, ignore_case } => {
                // SQL refers to a group as `\1`.
                let group = Syntax::Regex.compiled(r"\\(\d)", false)?;
                let new = group.replace_all(&text(2)?.replace('$', "$$"), "$${$1}").into_owned();
                let regex = Syntax::Regex.compiled(text(1)?, *ignore_case)?;
                Datum::text(regex.replacen(text(0)?, usize::from(!all), new))
            }
            Function::Code => count(text(0)?.chars().next().map_or(0, |first| first as usize)),
            Function::Encode => Datum::bytes(text(0)?.as_bytes()),
            Function::Decode => Datum::text(String::from_utf8(arguments[0].as_bytes()?).ok()?),
            Function::Hex => Datum::text(Value::Bytes(arguments[0].as_bytes()?).to_string()),
            Function::Unhex => {
                sql::unhex(text(0)?).map_or(Datum::Null, |bytes| Datum::bytes(&bytes))
            }
            Function::Parse => {
                let day = NaiveDate::parse_from_str(text(0)?, text(1)?).map(NaiveDateTime::from);
                NaiveDateTime::parse_from_str(text(0)?, text(1)?)
                    .or(day)
                    .map_or(Datum::Null, Datum::moment)
            }
            Function::Json(how) => how.apply(text(0)?, text(1))?,
            Function::Array(ty) => Datum::text(array::write(
                &arguments.iter().map(|each| spell(each, ty)).collect::<Vec<_>>(),
            )),
            Function::Element(ty) => {
                let place = usize::try_from(whole(1)? - 1).unwrap_or(usize::MAX);
                let element = array::read(text(0)?)?.into_iter().nth(place).flatten();
                element.map_or(Some(Datum::Null), |element| Datum::read(&element, ty))?
            }
            Function::Cardinality => count(array::read(text(0)?)?.len()),
            Function::ToText(ty) => Datum::text(spell(&arguments[0], ty)?),
            Function::ToNumber { lenient: false } => Datum::decimal(text(0)?.trim())?,
            Function::ToNumber { lenient: true } => {
                let text = text(0)?.trim_start();
                let mut prefixes = (1..=text.len().min(40)).rev().filter_map(|end| text.get(..end));
                prefixes.find_map(Datum::decimal).unwrap_or(Datum::whole(0))
            }
            Function::ToMoment => Datum::parse_moment(text(0)?).unwrap_or(Datum::Null),
            Function::Format => {
                let mut written = String::new();
                write!(written, "{}", arguments[0].as_moment()?.format(text(1)?)).ok()?;
                Datum::text(written)
            }
            Function::Field(field) => Datum::whole(field.of(arguments[0].as_moment()?).into()),
            Function::StartOf(field) => {
                let day = arguments[0].as_moment()?.date();
                let month = match field {
                    Field::Year => 1,
                    Field::Quarter => day.month0() / 3 * 3 + 1,
                    _ => day.month(),
                };
                Datum::moment(NaiveDate::from_ymd_opt(day.year(), month, 1)?.into())
            }
            Function::AddMonths { spill } => {
                let from = arguments[0].as_moment()?;
                let months = Months::new(u32::try_from(whole(1)?.abs()).ok()?);
                let to = if whole(1)? < 0 {
                    from.checked_sub_months(months)
                } else {
                    from.checked_add_months(months)
                }?;
                let lost = if *spill { from.day() - to.day() } else { 0 };
                Datum::moment(to.checked_add_days(Days::new(lost.into()))?)
            }
            Function::BitAnd => Datum::whole(whole(0)? & whole(1)?),
            Function::BitOr => Datum::whole(whole(0)? | whole(1)?),
            Function::BitXor => Datum::whole(whole(0)? ^ whole(1)?),
            Function::Power => {
                let power = arguments[0].as_float()?.powf(arguments.get(1)?.as_float()?);
                Datum::decimal(&format!("{power:.9}"))?
            }
        })
    }
}

/// The characters from `start` up to `end`, counted from 0.
fn slice(text: &str, start: i128, end: i128) -> Datum {
    let inside = text.chars().zip(0..).filter(|(_, at)| (start..end).contains(at));
    Datum::text(inside.map(|(character, _)| character).collect::<String>())
}

/// A value as SQL writes it, without quotes.
pub fn spell(datum: &Datum, ty: &Type) -> Option<String> {
    let moment = |format| Some(datum.as_moment()?.format(format).to_string());
    match (datum, ty) {
        (Datum::Text(_), Type::Bytes) => Some(format!("\\x{}", Value::Bytes(datum.as_bytes()?))),
        (Datum::Text(text), _) => Some(text.to_string()),
        (_, Type::Date) => moment("%Y-%m-%d"),
        (_, Type::Timestamp) => moment("%Y-%m-%d %H:%M:%S%.f"),
        (_, Type::Time) => moment("%H:%M:%S%.f"),
        _ => datum.decimal_text(ty.scale()),
    }
}

impl Field {
    fn of(self, moment: NaiveDateTime) -> i64 {
        match self {
            Field::Year => moment.year().into(),
            Field::Quarter => (moment.month0() / 3 + 1).into(),
            Field::Month => moment.month().into(),
            Field::Day => moment.day().into(),
            Field::Weekday => moment.weekday().num_days_from_sunday().into(),
            Field::DayOfYear => moment.ordinal().into(),
            Field::Week => moment.iso_week().week().into(),
        }
    }
}
