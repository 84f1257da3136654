//! The value of an argument.

use super::shape::Shape;

/// Each part of a list or text no longer than this is simplified by itself.
const SHORT: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Integer(i128),
    Real(f64),
    Text(Vec<u8>),
    /// Also what an optional value holds.
    List(Vec<Value>),
    /// With no parts, it stands for an argument that leaves nothing to choose.
    Tuple(Vec<Value>),
    /// In place of a text.
    Null,
    /// What an earlier step made.
    Object(usize),
}

impl Value {
    /// `number` as a value of `shape`, wrapped around as C++ would.
    pub fn fitted(number: i128, shape: &Shape) -> Self {
        let (least, greatest) = shape.limits();
        match shape {
            Shape::Real => Self::Real(number as f64),
            _ => Self::Integer(least + number.wrapping_sub(least).rem_euclid(greatest - least + 1)),
        }
    }

    pub fn parts(&self) -> &[Self] {
        match self {
            Self::List(parts) | Self::Tuple(parts) => parts,
            _ => &[],
        }
    }

    pub fn length(&self) -> Option<usize> {
        match self {
            Self::Text(bytes) => Some(bytes.len()),
            Self::List(items) => Some(items.len()),
            _ => None,
        }
    }

    /// Calls `visit` with itself and with each of its parts, however deep.
    pub fn each(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        self.parts().iter().for_each(|part| part.each(visit));
    }

    /// How far it is from the simplest value, its parts aside.
    pub fn size(&self) -> u128 {
        match self {
            Self::Integer(number) => number.unsigned_abs(),
            Self::Real(number) => number.abs().ceil() as u128,
            _ => self.length().unwrap_or(0) as u128,
        }
    }

    /// As the driver reads it.
    pub fn encode(&self, words: &mut Vec<i64>) {
        self.each(&mut |value| match value {
            Self::Integer(number) => words.push(*number as i64),
            Self::Real(number) => words.push(number.to_bits() as i64),
            Self::Text(bytes) => {
                words.push(bytes.len() as i64);
                words.extend(bytes.iter().copied().map(i64::from));
            }
            Self::List(items) => words.push(items.len() as i64),
            Self::Tuple(_) => {}
            Self::Null => words.push(-1),
            Self::Object(step) => words.push(*step as i64),
        });
    }

    /// Itself once each step has moved to its place in `places`, unless one that it needs has none.
    pub fn moved(&self, places: &[Option<usize>]) -> Option<Self> {
        let parts = || self.parts().iter().map(|part| part.moved(places)).collect::<Option<_>>();
        Some(match self {
            Self::Object(step) => Self::Object(places[*step]?),
            Self::List(_) => Self::List(parts()?),
            Self::Tuple(_) => Self::Tuple(parts()?),
            _ => self.clone(),
        })
    }

    /// Smaller values of the same shape.
    pub fn simpler(&self, shape: &Shape) -> Vec<Self> {
        let vary = |parts: &[Self], index: usize, shape: &Shape| {
            let with = |simpler| [&parts[..index], &[simpler], &parts[index + 1..]].concat();
            parts[index].simpler(shape).into_iter().map(with).collect::<Vec<_>>()
        };
        match (self, shape) {
            (Self::Integer(number), Shape::Integer { .. }) => {
                smaller(*number).map(Self::Integer).collect()
            }
            (Self::Real(number), _) => vec![Self::Real(number.trunc()), Self::Real(number / 2.0)],
            (Self::Text(bytes), _) => shorter(bytes).map(Self::Text).collect(),
            (
                Self::List(items),
                Shape::List(own) | Shape::Buffer(own) | Shape::Iterator(own) | Shape::Optional(own),
            ) => {
                let each = (0..items.len()).filter(|_| items.len() <= SHORT);
                let varied = each.flat_map(|index| vary(items, index, &own.shape));
                shorter(items).chain(varied).map(Self::List).collect()
            }
            (Self::Tuple(parts), Shape::Tuple(own)) => (0..parts.len().min(SHORT))
                .flat_map(|index| vary(parts, index, &own[index].shape))
                .map(Self::Tuple)
                .collect(),
            _ => Vec::new(),
        }
    }
}

/// Numbers from `number` towards zero, each once.
pub fn smaller(number: i128) -> impl Iterator<Item = i128> {
    let near = (0..8).map(|shift| number - (number >> shift));
    let all = near.chain([number / 10, number / 1000, 1, number - number.signum()]);
    all.filter(|own| own.abs() < number.abs())
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
}

/// `items` without a half, or without one.
fn shorter<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let (length, half) = (items.len(), items.len() / 2);
    let single = (0..length).filter(move |&at| length <= SHORT || at == 0 || at == length - 1);
    let gaps = [0..half, half..length].into_iter().chain(single.map(|at| at..at + 1));
    gaps.filter(|gap| !gap.is_empty()).map(|gap| [&items[..gap.start], &items[gap.end..]].concat())
}
