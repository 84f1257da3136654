//! Plausible values, with keys that do not repeat.

use std::collections::BTreeMap;

use fastrand::Rng;
use sql::Plausible;

use crate::catalog::Catalog;
use crate::datum::Datum;
use crate::scope::Place;

pub struct Fresh {
    pub random: Rng,
    seed: u64,
    /// Each column's source of values, and how many distinct ones it has given.
    sources: BTreeMap<Place, (Plausible, u64)>,
}

impl Fresh {
    pub fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), seed, sources: BTreeMap::new() }
    }

    /// With `distinct`, one that the column has not had from here before.
    pub fn datum(&mut self, catalog: &Catalog, place: Place, distinct: bool) -> Datum {
        // Tables start at different values, so that a query which joins the wrong two is caught.
        let first = (catalog.rules(place.0).rows.len() + place.0 % 10 * 10) as u64;
        let start = || (catalog.plausible(place, self.seed), first);
        let (source, given) = self.sources.entry(place).or_insert_with(start);
        let value = if distinct { source.nth(*given) } else { source.any(&mut self.random) };
        *given += u64::from(distinct);
        catalog.column(place).datum(&value)
    }
}

impl Catalog<'_> {
    pub(crate) fn is_in_key(&self, (table, column): Place) -> bool {
        let rules = self.rules(table);
        let feeds = |key: usize| {
            rules
                .generated
                .iter()
                .any(|(own, expr)| *own == key && expr.reads().iter().any(|r| r.1 == column))
        };
        rules
            .uniques
            .iter()
            .flat_map(|unique| unique.key_columns())
            .any(|key| key == column || feeds(key))
    }

    pub(crate) fn is_reference(&self, (table, column): Place) -> bool {
        self.rules(table)
            .references
            .iter()
            .flat_map(|each| &each.pairs)
            .any(|pair| pair.child == column)
    }
}
