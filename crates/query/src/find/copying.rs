//! Ways to copy related rows so that keys stay unique and references whole.

use std::collections::BTreeSet;

use super::Fresh;
use crate::datum::{DAY, Datum};
use crate::meaning::Tables;
use crate::scope::{Place, Scope};

/// Rows to copy together, and the values in them that each copy has anew.
#[derive(Default, PartialEq)]
pub struct Copying {
    /// Each a table and a place in it.
    pub rows: BTreeSet<(usize, usize)>,
    /// A value, and the linked columns in which it is renewed.
    renewed: BTreeSet<(Datum, BTreeSet<Place>)>,
    style: Style,
}

/// How a copy gets its new values.
#[derive(Clone, Copy, Default, PartialEq)]
enum Style {
    #[default]
    Plausible,
    /// The old with a number added, which keeps them like a pattern or in a range.
    Added,
    /// The same, but a text keeps its length: the number takes the place of its end.
    Overwritten,
}

impl Copying {
    pub fn random(scope: &Scope, tables: &Tables, fresh: &mut Fresh) -> Option<Self> {
        let (catalog, random) = (scope.catalog, &mut fresh.random);
        let own = |table: usize| catalog.rules(table).rows.len()..tables[&table].len();
        let filled = tables
            .keys()
            .copied()
            .filter(|&table| table != catalog.inputs && !own(table).is_empty());
        let table = random.choice(filled.collect::<Vec<_>>())?;
        let mut pending = vec![(table, random.usize(own(table)))];
        let (eagerness, with_children) = (random.f32() * 0.7 - 0.2, random.bool());
        let style = match random.u8(..6) {
            0 | 1 => Style::Added,
            2 => Style::Overwritten,
            _ => Style::Plausible,
        };
        let mut copying = Self { style, ..Self::default() };
        while let Some((table, row)) = pending.pop() {
            if !copying.rows.insert((table, row)) {
                continue;
            }
            let values = &tables[&table][row];
            let mut columns: Vec<usize> = scope.columns[&table]
                .iter()
                .copied()
                .filter(|_| random.f32() < eagerness)
                .collect();
            for unique in scope.uniques(table) {
                let keys: Vec<usize> = unique.key_columns().collect();
                if !keys.iter().any(|&c| {
                    columns.contains(&c) || copying.renewal((table, c), &values[c]).is_some()
                }) {
                    columns.extend(random.choice(keys));
                }
            }
            for column in columns.into_iter().filter(|&column| values[column] != Datum::Null) {
                let linked = scope.linked((table, column));
                let follows = |&&place: &&Place| {
                    place.0 != catalog.inputs && (with_children || !catalog.is_reference(place))
                };
                for &(other, at) in
                    linked.iter().filter(follows).filter(|place| tables.contains_key(&place.0))
                {
                    let holders =
                        own(other).filter(|&row| tables[&other][row][at] == values[column]);
                    pending.extend(
                        holders.filter(|_| (other, at) != (table, column)).map(|row| (other, row)),
                    );
                }
                copying.renewed.insert((values[column].clone(), linked));
            }
        }
        Some(copying)
    }

    /// More for copies that look more like real rows.
    pub fn variety(&self) -> f64 {
        if self.style == Style::Plausible { 1.0 + self.renewed.len() as f64 } else { 0.0 }
    }

    fn renewal(&self, place: Place, value: &Datum) -> Option<usize> {
        self.renewed.iter().position(|(old, places)| old == value && places.contains(&place))
    }

    /// `None` if a column runs out of values.
    pub fn apply(
        &self,
        scope: &Scope,
        tables: &Tables,
        times: usize,
        fresh: &mut Fresh,
    ) -> Option<Tables> {
        let (catalog, mut grown) = (scope.catalog, tables.clone());
        let mut columns: Vec<_> = self
            .renewed
            .iter()
            .map(|(old, places)| Renewal::new(scope, tables, old, places))
            .collect();
        for _ in 0..times {
            let new: Vec<_> = columns
                .iter_mut()
                .map(|each| each.next(scope, self.style, fresh))
                .collect::<Option<_>>()?;
            for &(table, row) in &self.rows {
                let mut values = tables[&table][row].to_vec();
                for &column in &scope.columns[&table] {
                    if let Some(at) = self.renewal((table, column), &values[column]) {
                        values[column] = Some(new[at].clone())
                            .filter(|new| catalog.column((table, column)).admits(new))?;
                    }
                }
                grown.entry(table).or_default().push(scope.finished(table, values));
            }
        }
        Some(grown)
    }
}

/// A source of values that some linked columns do not hold yet.
struct Renewal<'a> {
    old: &'a Datum,
    place: Place,
    taken: BTreeSet<Datum>,
    count: i128,
}

impl<'a> Renewal<'a> {
    fn new(scope: &Scope, tables: &Tables, old: &'a Datum, places: &BTreeSet<Place>) -> Self {
        let held = |&(table, column): &Place| {
            tables.get(&table).into_iter().flatten().map(move |row| row[column].clone())
        };
        let place = places.iter().copied().min_by_key(|&place| scope.catalog.is_reference(place));
        Self {
            old,
            place: place.unwrap_or_default(),
            taken: places.iter().flat_map(held).collect(),
            count: 0,
        }
    }

    fn next(&mut self, scope: &Scope, style: Style, fresh: &mut Fresh) -> Option<Datum> {
        let ty = &scope.catalog.column(self.place).ty;
        let step = if ty.is_moment() { DAY } else { 1 };
        for _ in 0..self.taken.len() + 2 {
            self.count += 1;
            let value = match self.old {
                Datum::Number(a, b) if style != Style::Plausible || ty.is_whole() => {
                    Datum::Number(a + b * step * self.count, *b)
                }
                Datum::Text(text) if style == Style::Overwritten => {
                    let number = self.count.to_string();
                    let kept = text.chars().count().saturating_sub(number.len());
                    Datum::text(text.chars().take(kept).chain(number.chars()).collect::<String>())
                }
                Datum::Text(text) if style == Style::Added => {
                    let (start, end) = text
                        .split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(text.len()));
                    Datum::text(format!("{start}{}{end}", self.count))
                }
                _ => fresh.datum(scope.catalog, self.place, true),
            };
            if self.taken.insert(value.clone()) {
                return Some(value);
            }
        }
        None
    }
}
