//! Which of many rows can have a key, so that not all pairs need be compared.

use std::iter::Chain;
use std::ops::Range;
use std::vec::IntoIter;

use rustc_hash::FxHashMap;

use super::{Domain, Machine};
use crate::datum::{Collation, Datum};
use crate::plan::Typed;

/// Up to this many rows, comparing all is quicker.
const FEW: usize = 12;

/// The same for all values that are equal; `None` if one of them is not known.
pub type Key = Option<Vec<Datum>>;

#[derive(Default)]
pub struct Index {
    known: FxHashMap<Vec<Datum>, Vec<usize>>,
    unknown: Vec<usize>,
    count: usize,
}

impl Index {
    pub fn new(count: usize, mut key: impl FnMut(usize) -> Key) -> Self {
        let mut index = Self { count, ..Self::default() };
        for row in (0..count).filter(|_| count > FEW) {
            match key(row) {
                Some(key) => index.known.entry(key).or_default().push(row),
                None => index.unknown.push(row),
            }
        }
        index
    }

    /// The rows that may have this key, in order.
    pub fn rows(&self, key: impl FnOnce() -> Key) -> Chain<Range<usize>, IntoIter<usize>> {
        let Some(key) = (!self.known.is_empty()).then(key).flatten() else {
            return (0..self.count).chain(Vec::new());
        };
        let mut rows =
            [self.known.get(&key).map_or(&[][..], Vec::as_slice), &self.unknown].concat();
        rows.sort_unstable();
        (0..0).chain(rows)
    }
}

impl<D: Domain> Machine<D> {
    pub fn key<'v>(
        &self,
        values: impl IntoIterator<Item = (&'v D::Value, Option<Collation>)>,
    ) -> Key
    where
        D::Value: 'v,
    {
        values
            .into_iter()
            .map(|(value, collation)| Some(self.domain.datum(value)?.key(collation)))
            .collect()
    }

    pub fn key_of(&self, values: &[D::Value], types: &[Typed]) -> Key {
        self.key(values.iter().zip(types.iter().map(|typed| typed.ty.collation())))
    }
}
