//! Documents, arrays and texts that take the conditions on one column through their outcomes.
//!
//! A *trait* is an expression that applies functions to a single column. Values are bred by small
//! changes that its constants suggest, and one is kept if its traits are unlike those of all before.
//! Those with the most traits as they are wanted breed first.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::mentions::Mentions;
use crate::datum::Datum;
use crate::function::{Function, Json, array, json};
use crate::meaning::{Machine, Tables};
use crate::plan::Expr;

/// For one column.
const MOST_KEPT: usize = 120;
/// Of those children of one value that are no better than it.
const MOST_CHILDREN: usize = 40;
const MOST_TRIED: usize = 6_000;
/// The longest array that is made to meet a length.
const LONGEST: i128 = 24;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Text,
    Array,
    Document,
}

struct Trait<'a> {
    expr: &'a Expr,
    source: usize,
    /// `None` if simpler samples do for it alone.
    kind: Option<Kind>,
    /// Whether it is wanted true, if it is a condition.
    wanted: bool,
}

enum Change {
    /// What goes before and after a text.
    Wrap(String, String),
    Append(Vec<Option<String>>),
    /// The steps to a part of a document, and what is merged into that.
    Merge(Vec<String>, Value),
}

/// Plain texts are bred only once one row a table has failed, since simpler samples mostly do.
pub fn breed(roots: &[&Expr], all: &Mentions, rows: usize) -> Vec<String> {
    let least = if rows > 1 { Kind::Text } else { Kind::Array };
    let mut columns = BTreeMap::new();
    if all.calls(|function| kind_of(function) >= Some(least)) {
        roots.iter().for_each(|root| find_traits(root, true, &mut columns));
    }
    let bred = |(&column, traits): (&usize, &Vec<Trait>)| {
        let kinds: BTreeSet<_> =
            traits.iter().filter_map(|each| each.kind).filter(|&kind| kind >= least).collect();
        let of_kind = |kind| {
            let own = traits.iter().filter(|each| each.kind.unwrap_or(Kind::Text) == kind);
            of_column(kind, column, &own.collect::<Vec<_>>(), all)
        };
        kinds.into_iter().flat_map(of_kind).collect::<Vec<_>>()
    };
    columns.iter().flat_map(bred).collect()
}

fn kind_of(function: &Function) -> Option<Kind> {
    use Function::*;
    match function {
        Json(_) => Some(Kind::Document),
        Element(_) | Cardinality => Some(Kind::Array),
        Position { .. }
        | SplitPart
        | SubstringIndex
        | Replace
        | Rewrite { .. }
        | Substring(_)
        | Left
        | Right
        | Hex
        | Code => Some(Kind::Text),
        _ => None,
    }
}

fn find_traits<'a>(expr: &'a Expr, wanted: bool, columns: &mut BTreeMap<usize, Vec<Trait<'a>>>) {
    let is_logic = matches!(
        expr,
        Expr::And(_) | Expr::Or(_) | Expr::Not(_) | Expr::IsTrue(_) | Expr::Part(..)
    );
    if !is_logic
        && expr.queries().is_empty()
        && let [(source, column)] = Vec::from_iter(expr.reads())[..]
    {
        let (mut kind, mut matches) = (None, false);
        expr.visit(&mut |inner| {
            if let Expr::Call(function, _) = inner {
                kind = kind.max(kind_of(function));
                matches |= matches!(
                    function,
                    Function::Matches { .. } | Function::Length | Function::Bytes
                );
            }
        });
        if kind.is_some() || matches {
            columns.entry(column).or_default().push(Trait { expr, source, kind, wanted });
        }
        return;
    }
    expr.inner()
        .into_iter()
        .for_each(|inner| find_traits(inner, wanted != matches!(expr, Expr::Not(_)), columns));
}

fn of_column(kind: Kind, column: usize, traits: &[&Trait], all: &Mentions) -> Vec<String> {
    let changes: Vec<_> = traits.iter().flat_map(|each| changes(kind, each.expr, all)).collect();
    let tables = Tables::new();
    let mut machine = Machine::over(&tables, [].into());
    let mut outcomes = BTreeSet::new();
    // With how many traits it has as they are wanted, if it is new.
    let mut judged = |text: String| {
        let row: std::rc::Rc<[Datum]> = vec![Datum::text(&text); column + 1].into();
        let value = |each: &&Trait| {
            machine.set_row(each.source, Some(row.clone()));
            machine.evaluate(each.expr)
        };
        // A document on which the engine would fail is of no use, but a text may yet be mended.
        let all: Vec<_> = traits.iter().map(value).collect();
        let suits = |(value, each): &(&Option<Datum>, &&Trait)| {
            **value == Some(Datum::whole(each.wanted.into()))
        };
        let score = all.iter().zip(traits).filter(suits).count();
        ((kind == Kind::Text || !all.contains(&None)) && outcomes.insert(all))
            .then_some((score, text))
    };
    let mut starts: Vec<String> = match kind {
        Kind::Text => vec!["a".into(), String::new()],
        Kind::Array => vec!["{}".into()],
        Kind::Document => vec!["{}".into(), "[]".into(), "\"a\"".into()],
    };
    if kind == Kind::Text {
        // A pattern's instance, with its digits as low and as high as can be.
        let digits = |text: &String| {
            ["0", "9"].map(|digit| text.replace(|c: char| c.is_ascii_digit(), digit))
        };
        starts.extend(all.matches(1, 0).iter().flat_map(digits));
    }
    let start = |text: &String| judged(text.clone()).unwrap_or((0, text.clone()));
    let mut pending: Vec<_> = starts.iter().map(start).collect();
    let (mut kept, mut tried) = (starts, BTreeSet::new());
    while let Some(best) = (0..pending.len()).rev().max_by_key(|&at| pending[at].0) {
        let ((least, parent), before) = (pending.remove(best), kept.len());
        for child in changes.iter().filter_map(|change| change.applied(&parent)) {
            if tried.len() >= MOST_TRIED {
                return kept;
            }
            let has_room = kept.len() < MOST_KEPT.min(before + MOST_CHILDREN);
            let new = tried.insert(child.clone()).then(|| judged(child)).flatten();
            if let Some((score, child)) = new.filter(|new| has_room || new.0 > least) {
                kept.push(child.clone());
                pending.push((score, child));
            }
        }
        if kept.len() >= MOST_KEPT {
            pending.retain(|each| each.0 > least);
        }
    }
    kept
}

/// The steps from a column to the part of a document that `expr` is.
fn path(expr: &Expr) -> Option<Vec<String>> {
    match expr {
        Expr::Call(Function::Json(Json::Member), arguments) => {
            let step = arguments[1].constant().and_then(|step| Some(step.as_text()?.to_owned()));
            Some([path(&arguments[0])?, vec![step.unwrap_or("a".into())]].concat())
        }
        Expr::Call(Function::Json(Json::Normal), arguments) => path(&arguments[0]),
        Expr::If(parts) => path(&parts[2]),
        _ => matches!(expr, Expr::Column { .. }).then(Vec::new),
    }
}

fn changes(kind: Kind, expr: &Expr, all: &Mentions) -> Vec<Change> {
    let mut own = Mentions::default();
    expr.visit(&mut |inner| own.note(inner));
    let numbers = own.near(-1 << 40..=1 << 40);
    let mut texts = [own.texts.clone(), own.matches(1, 0)].concat();
    if kind == Kind::Text {
        texts.extend(
            own.texts.iter().filter_map(|digits| {
                Some(Datum::bytes(&sql::unhex(digits)?).as_text()?.to_owned())
            }),
        );
        texts.extend(numbers.iter().take(9).map(i128::to_string));
        texts.extend(own.near(1..=12).iter().take(6).map(|&length| "x".repeat(length as usize)));
        let pairs =
            texts.iter().flat_map(|a| own.texts.iter().take(6).map(move |b| format!("{a}{b}")));
        let parts = texts.iter().cloned().chain(pairs);
        return parts
            .flat_map(|part| {
                [Change::Wrap(String::new(), part.clone()), Change::Wrap(part, String::new())]
            })
            .collect();
    }
    // It may be compared with another column, which has the problem's samples.
    texts.extend(["a", "b"].map(String::from));
    texts.extend(all.texts.iter().filter(|text| !all.steps.contains(*text)).take(6).cloned());
    let lengths = own.near(1..=LONGEST).into_iter().map(|length| length as usize);
    if kind == Kind::Array {
        texts.extend(numbers.iter().chain(&[1, 2]).map(i128::to_string));
        let filled = |length| {
            [b'a', b'1'].map(|first| {
                (0..length).map(|at| Some(char::from(first + at as u8 % 9).into())).collect()
            })
        };
        let lists = texts.into_iter().map(|text| array::read(&text).unwrap_or(vec![Some(text)]));
        return lists
            .chain(lengths.flat_map(filled))
            .chain([vec![None]])
            .map(Change::Append)
            .collect();
    }
    let mut values: Vec<Value> = Vec::new();
    // SQLite tells a number from its text, so the kind that the condition has comes first.
    let as_numbers = numbers.iter().map(|&number| json!(number as i64)).chain(
        own.numbers
            .iter()
            .filter(|n| n.as_fraction().is_some_and(|f| f.1 > 1))
            .map(|n| json!(n.as_float())),
    );
    values.extend(as_numbers);
    let keyed = own.calls(|function| *function == Function::Json(Json::Has));
    for text in &texts {
        let read = json::read(text);
        values.extend(
            [json!(text)].into_iter().chain(read.clone()).chain(read.map(|part| json!([part]))),
        );
        values.extend(keyed.then(|| json!({ text: 1 })));
    }
    values.extend([
        json!(1),
        json!(true),
        json!(false),
        json!({}),
        json!([]),
        json!([1]),
        Value::Null,
    ]);
    values.extend(lengths.map(|length| (1..=length).collect()));
    let mut paths = BTreeSet::new();
    expr.visit(&mut |inner| {
        if let Expr::Call(Function::Json(how), arguments) = inner {
            paths.extend(if *how == Json::Member { path(inner) } else { path(&arguments[0]) });
        }
    });
    // The first elements of an array stand for the rest, unless one is asked for by itself.
    let is_far = |path: &&Vec<String>| {
        !is_condition(expr) && path.iter().any(|step| json::position(step) > Some(1))
    };
    let deepest_first = paths.iter().rev().filter(|path| !is_far(path));
    deepest_first
        .flat_map(|path| values.iter().map(|value| Change::Merge(path.clone(), value.clone())))
        .collect()
}

fn is_condition(expr: &Expr) -> bool {
    match expr {
        Expr::Approximate(inner) => is_condition(&inner.expr),
        Expr::Not(inner) => is_condition(inner),
        _ => matches!(
            expr,
            Expr::Compare(..) | Expr::IsNull(_) | Expr::Call(Function::Matches { .. }, _)
        ),
    }
}

impl Change {
    fn applied(&self, text: &str) -> Option<String> {
        Some(match self {
            Change::Wrap(before, after) => format!("{before}{text}{after}"),
            Change::Append(more) => array::write(&[&array::read(text)?[..], more].concat()),
            Change::Merge(steps, value) => {
                let mut document = json::read(text)?;
                merge(steps.iter().try_fold(&mut document, |part, step| enter(part, step))?, value);
                json::read(&document.to_string())?.to_string()
            }
        })
    }
}

/// A member, which is made if it is not there.
fn enter<'a>(part: &'a mut Value, step: &str) -> Option<&'a mut Value> {
    let place =
        json::position(step).filter(|&place| place < 128).map(|place| place.max(0) as usize);
    if part.is_null() {
        *part = if place.is_some() { json!([]) } else { json!({}) };
    }
    match part {
        Value::Object(members) if !step.starts_with('[') => {
            Some(members.entry(step).or_insert(Value::Null))
        }
        Value::Array(elements) => {
            elements.resize(elements.len().max(place? + 1), Value::Null);
            elements.get_mut(place?)
        }
        _ => None,
    }
}

fn merge(part: &mut Value, value: &Value) {
    match (part, value) {
        (Value::Object(own), Value::Object(new)) => {
            new.iter().for_each(|(key, value)| merge(own.entry(key).or_insert(Value::Null), value));
        }
        (Value::Array(own), Value::Array(new)) => own.extend(new.iter().cloned()),
        (part, _) => part.clone_from(value),
    }
}
