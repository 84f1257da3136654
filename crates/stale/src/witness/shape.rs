//! The types that the search can make values of.

use crate::code::{Class, Code, Kind};
use crate::names::{self, decayed};

/// Deeper than this, a type probably holds itself.
const MOST_NESTING: usize = 5;
const LONGEST_ARRAY: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Bool,
    Integer {
        bits: u32,
        signed: bool,
    },
    Real,
    /// Its value is an index into these names.
    Enum(Vec<String>),
    /// `char *` or `wchar_t *`, which can be null.
    CString,
    /// `std::string` or `std::string_view`.
    String,
    /// A standard container.
    List(Box<Parameter>),
    /// A pointer to the first of some elements.
    Buffer(Box<Parameter>),
    /// The start of a `std::vector`.
    Iterator(Box<Parameter>),
    /// The end of the text, buffer or vector that the previous parameter starts.
    End,
    /// What is made from a fixed row of parts in braces: a pair, an array, a plain struct.
    Tuple(Vec<Parameter>),
    Optional(Box<Parameter>),
    /// An object of the project that an earlier step made.
    Object(String, Passing),
    /// A pointer for the callee to set.
    Null,
    InputStream,
    OutputStream,
    /// With its result and its parameters, unless it is a lambda given to a template.
    Function(Option<(String, Vec<String>)>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Passing {
    /// By value or by reference.
    Itself,
    Pointer,
    Shared,
    /// The callee takes it over.
    Unique,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// As declared.
    pub ty: String,
    pub shape: Shape,
}

impl Shape {
    pub fn number(ty: &str) -> Option<Self> {
        let words: Vec<_> = ty.split(' ').collect();
        let has = |word| words.contains(&word);
        let known = "signed unsigned char wchar_t short int long bool float double";
        if !words.iter().all(|word| known.split(' ').any(|known| known == *word)) {
            return None;
        }
        let bits =
            [("char", 8), ("short", 16), ("long", 64)].into_iter().find(|(word, _)| has(word));
        Some(match ty {
            "bool" => Self::Bool,
            _ if has("float") || has("double") => Self::Real,
            _ => {
                Self::Integer { bits: bits.map_or(32, |(_, bits)| bits), signed: !has("unsigned") }
            }
        })
    }

    /// `depth` counts the types that it is a part of.
    fn of(ty: &str, code: &Code, depth: usize) -> Option<Self> {
        let value = decayed(ty);
        let part = |ty: &str| Parameter::part(ty, code, depth + 1);
        let tuple = |types: &[&str]| types.iter().map(|ty| part(ty)).collect::<Option<_>>();
        let row = |element: &str, length: &str| {
            let length: usize = length.trim_end_matches(['u', 'U', 'l', 'L']).parse().ok()?;
            (length <= LONGEST_ARRAY).then(|| Some(Self::Tuple(vec![part(element)?; length])))?
        };
        let template = names::without_arguments(value);
        let arguments = names::arguments(value);
        if template.contains(['$', '\'']) {
            return Some(Self::Function(None));
        }
        if template == "std::function" || template.ends_with(')') {
            let signature = if template == "std::function" { arguments.first()? } else { value };
            return Some(Self::Function(Some(names::signature(signature)?)));
        }
        if let Some((element, length)) = value.strip_suffix(']').and_then(|own| own.split_once('['))
        {
            return row(element, length);
        }
        if let Some(target) = value.strip_suffix('*').map(decayed) {
            return Self::pointer(target, code, depth);
        }
        let owned = |passing| {
            let class = decayed(arguments.first()?);
            code.class(class).map(|_| Self::Object(class.to_owned(), passing))
        };
        match (template.strip_prefix("std::").unwrap_or_default(), &arguments[..]) {
            ("string" | "string_view", _) => Some(Self::String),
            ("istream" | "istringstream", _) => Some(Self::InputStream),
            ("ostream" | "ostringstream", _) => Some(Self::OutputStream),
            ("vector" | "deque" | "list" | "set" | "multiset" | "unordered_set", [element, ..]) => {
                Some(Self::List(part(element)?.into()))
            }
            ("map" | "multimap" | "unordered_map", [key, mapped, ..]) => {
                Some(Self::List(part(&format!("std::pair<{key}, {mapped}>"))?.into()))
            }
            ("array", [element, length]) => row(element, length),
            ("pair" | "tuple", parts) => tuple(parts).map(Self::Tuple),
            ("chrono::duration", [count, ..]) => tuple(&[count]).map(Self::Tuple),
            ("complex", [half]) => tuple(&[half, half]).map(Self::Tuple),
            ("optional", [inner]) => Some(Self::Optional(part(inner)?.into())),
            ("unique_ptr", _) => owned(Passing::Unique),
            ("shared_ptr", _) => owned(Passing::Shared),
            (_, [_, vector]) if template == "__gnu_cxx::__normal_iterator" && depth == 0 => {
                let element = vector.strip_prefix("std::vector<")?.strip_suffix('>')?;
                Some(Self::Iterator(part(element)?.into()))
            }
            _ => match code.class(value) {
                Some(class) => (depth > 0)
                    .then(|| Self::record(class, code, depth))
                    .flatten()
                    .or(Some(Self::Object(value.to_owned(), Passing::Itself))),
                None => Self::number(value).or_else(|| {
                    code.enums.get(value).filter(|all| !all.is_empty()).cloned().map(Self::Enum)
                }),
            },
        }
    }

    fn pointer(target: &str, code: &Code, depth: usize) -> Option<Self> {
        let element = match target {
            "char" | "wchar_t" => return Some(Self::CString),
            _ if code.class(target).is_some() => {
                return Some(Self::Object(target.to_owned(), Passing::Pointer));
            }
            _ if depth > 0 => return None,
            "void" => Parameter::part("unsigned char", code, 1)?,
            _ => Parameter::part(target, code, 1)?,
        };
        Some(Self::Buffer(Box::new(match element.shape {
            Self::Object(..) => Parameter { shape: Self::Null, ..element },
            _ => element,
        })))
    }

    /// A struct that is no more than its fields.
    fn record(class: &Class, code: &Code, depth: usize) -> Option<Self> {
        let fields = class.fields.iter().map(|field| Parameter::part(&field.ty, code, depth + 1));
        let fields = is_aggregate(class).then(|| fields.collect::<Option<Vec<_>>>())??;
        let points = |field: &Parameter| matches!(field.shape, Self::Object(_, Passing::Pointer));
        (!fields.iter().any(points)).then_some(Self::Tuple(fields))
    }

    /// The least and the greatest value of an integer type.
    pub fn limits(&self) -> (i128, i128) {
        match *self {
            Self::Bool => (0, 1),
            Self::Integer { bits, signed: true } => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
            Self::Integer { bits, signed: false } => (0, (1 << bits) - 1),
            _ => (i64::MIN.into(), i64::MAX.into()),
        }
    }

    /// The classes of the objects that a value of this shape needs.
    pub fn classes(&self) -> Vec<&str> {
        match self {
            Self::Object(class, _) => vec![class],
            Self::List(part) | Self::Buffer(part) | Self::Iterator(part) | Self::Optional(part) => {
                part.shape.classes()
            }
            Self::Tuple(parts) => parts.iter().flat_map(|part| part.shape.classes()).collect(),
            _ => Vec::new(),
        }
    }
}

pub fn is_aggregate(class: &Class) -> bool {
    !class.fields.is_empty()
        && class.bases.is_empty()
        && class.fields.iter().all(|field| field.is_public)
        && class.methods.iter().all(|own| own.kind != Kind::Constructor && !own.is_virtual)
}

impl Parameter {
    pub fn of(ty: &str, code: &Code) -> Option<Self> {
        Self::part(ty, code, 0)
    }

    pub fn part(ty: &str, code: &Code, depth: usize) -> Option<Self> {
        let ty = names::familiar(ty);
        let shape = (depth < MOST_NESTING).then(|| Shape::of(&ty, code, depth))??;
        Some(Self { shape, ty })
    }

    /// A function's parameters. Only their names say that two of them belong together.
    pub fn all(types: &[String], names: &[String], code: &Code) -> Option<Vec<Self>> {
        let is_named = |index: usize, words: &[&str]| {
            let name = names.get(index).map(|name| name.to_lowercase()).unwrap_or_default();
            words.iter().any(|word| name == *word || word.len() > 1 && name.contains(word))
        };
        let mut all: Vec<Self> = Vec::new();
        for (index, ty) in types.iter().enumerate() {
            let mut own = Self::of(ty, code)?;
            let is_count = |ty: &String| matches!(Shape::number(ty), Some(Shape::Integer { .. }));
            let is_counted = types.get(index + 1).is_some_and(is_count)
                && is_named(index + 1, &["n", "count", "num", "len"]);
            let follows =
                all.last().is_some_and(|last| last.ty == own.ty && last.shape == own.shape);
            match &own.shape {
                Shape::Iterator(_) if follows => own.shape = Shape::End,
                Shape::CString | Shape::Buffer(_)
                    if follows && is_named(index, &["end", "last"]) =>
                {
                    own.shape = Shape::End;
                }
                Shape::Object(class, Passing::Pointer) if is_counted => {
                    let element = Self::part(class, code, 1)?;
                    if matches!(element.shape, Shape::Tuple(_)) {
                        own.shape = Shape::Buffer(element.into());
                    }
                }
                _ => {}
            }
            all.push(own);
        }
        Some(all)
    }

    pub fn is_pointer(&self) -> bool {
        decayed(&self.ty).ends_with('*')
    }

    pub fn is_wide(&self) -> bool {
        self.ty.contains("wchar_t")
    }

    /// Whether the callee can write through it.
    pub fn is_mutable(&self) -> bool {
        let target =
            self.ty.strip_suffix(['&', '*']).map(str::trim).filter(|target| !target.ends_with('&'));
        target.is_some_and(|target| decayed(target) == target)
    }

    /// Whether its value after the call is one of the call's results.
    pub fn is_output(&self) -> bool {
        match self.shape {
            Shape::Object(..) | Shape::Function(_) | Shape::End | Shape::InputStream => false,
            Shape::Iterator(_) => true,
            _ => self.is_mutable(),
        }
    }

    /// The class, if it is one object of the project.
    pub fn class(&self) -> Option<&str> {
        if let Shape::Object(class, _) = &self.shape { Some(class) } else { None }
    }
}
