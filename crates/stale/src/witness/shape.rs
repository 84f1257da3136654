//! The types that the search can make values of, and those values.

use crate::code::Code;
use crate::names::{self, decayed};

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Bool,
    Integer {
        bits: u32,
        signed: bool,
    },
    Real,
    Enum(Vec<(String, i64)>),
    /// `char *`, which can be null.
    CString,
    /// `std::string` or `std::string_view`.
    String,
    /// A standard container of numbers, with the type of its elements.
    List(String, Box<Shape>),
    /// A pointer to numbers, with their type.
    Buffer(String, Box<Shape>),
    /// An object of the project, by value, reference or pointer.
    Object(String),
    Function,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// As declared.
    pub ty: String,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Integer(i128),
    Real(f64),
    /// Characters or numbers.
    List(Vec<Value>),
    Null,
    /// What an earlier step made.
    Object(usize),
}

impl Shape {
    pub fn number(ty: &str) -> Option<Self> {
        let words: Vec<_> = ty.split(' ').collect();
        let has = |word| words.contains(&word);
        if !words.iter().all(|word| {
            ["signed", "unsigned", "char", "short", "int", "long", "bool", "float", "double"]
                .contains(word)
        }) {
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

    pub fn of(ty: &str, code: &Code) -> Option<Self> {
        let value = decayed(ty);
        let template =
            names::without_arguments(value).replace("__cxx11::", "").replace("__1::", "");
        if value.contains("(*)")
            || value.contains("(&)")
            || value.contains(['$', '\''])
            || template == "std::function"
        {
            return Some(Self::Function);
        }
        if let Some(target) = value.strip_suffix('*').map(decayed) {
            return match Self::of(target, code)? {
                _ if target == "char" => Some(Self::CString),
                object @ Self::Object(_) if !target.ends_with('*') => Some(object),
                _ => Some(Self::Buffer(target.to_owned(), Self::number(target)?.into())),
            };
        }
        let element = names::arguments(value).first().copied();
        match template.as_str() {
            "std::basic_string" | "std::basic_string_view" => {
                (element == Some("char")).then_some(Self::String)
            }
            "std::string" => Some(Self::String),
            "std::vector" | "std::deque" | "std::list" | "std::set" => {
                let element = element?;
                Some(Self::List(element.to_owned(), Self::number(element)?.into()))
            }
            _ if code.classes.contains_key(&template) => Some(Self::Object(value.to_owned())),
            _ => Self::number(value).or_else(|| {
                code.enums.get(value).filter(|all| !all.is_empty()).cloned().map(Self::Enum)
            }),
        }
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

    /// `number` as a value of this type, wrapped around as C++ would.
    pub fn fit(&self, number: i128) -> Value {
        let (least, greatest) = self.limits();
        match self {
            Self::Real => Value::Real(number as f64),
            _ => {
                Value::Integer(least + number.wrapping_sub(least).rem_euclid(greatest - least + 1))
            }
        }
    }
}

impl Parameter {
    pub fn of(ty: &str, code: &Code) -> Option<Self> {
        // libclang shows an array parameter as it was declared.
        let ty = ty
            .split_once('[')
            .map_or(ty.to_owned(), |(element, _)| format!("{} *", element.trim()));
        Some(Self { shape: Shape::of(&ty, code)?, ty })
    }

    pub fn is_pointer(&self) -> bool {
        decayed(&self.ty).ends_with('*')
    }

    /// Whether the callee can write through it.
    pub fn is_output(&self) -> bool {
        let target =
            self.ty.strip_suffix(['&', '*']).map(str::trim).filter(|target| !target.ends_with('&'));
        target.is_some_and(|target| decayed(target) == target)
            && !matches!(self.shape, Shape::Object(_) | Shape::Function)
    }
}

impl Value {
    pub fn text(bytes: &[u8]) -> Self {
        Self::List(bytes.iter().map(|&byte| Self::Integer(byte.into())).collect())
    }

    /// How far it is from the simplest value.
    pub fn size(&self) -> u128 {
        match self {
            Self::Integer(number) => number.unsigned_abs(),
            Self::Real(number) => number.abs().ceil() as u128,
            Self::List(items) => items.len() as u128,
            Self::Null | Self::Object(_) => 0,
        }
    }

    /// As the driver reads it: a length, and that many words.
    pub fn encode(&self, words: &mut Vec<i64>) {
        let word = |value: &Self| match *value {
            Self::Integer(number) => number as i64,
            Self::Real(number) => number.to_bits() as i64,
            Self::Object(step) => step as i64,
            Self::List(_) | Self::Null => 0,
        };
        match self {
            Self::Null => words.push(-1),
            Self::List(items) => {
                words.extend([items.len() as i64].into_iter().chain(items.iter().map(word)))
            }
            single => words.extend([1, word(single)]),
        }
    }
}
