//! The texts, dates and numbers worth trying for a problem, drawn from its constants.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::breeding;
use super::mentions::Mentions;
use crate::catalog::Column;
use crate::datum::{Collation, DAY, Datum};
use crate::plan::{Expr, Type};
use crate::scope::{Place, Scope};

pub struct Samples {
    collation: Collation,
    /// In the collation's order, no two equal.
    pub texts: Vec<Rc<str>>,
    /// Places in `texts`, the most useful first.
    preferred: Vec<usize>,
    pub numbers: Vec<Datum>,
    pub moments: Vec<Datum>,
    /// The parts of one that a fraction is solved in.
    parts: i128,
    /// Floats are kept to quarters, which add and multiply without rounding.
    coarse: bool,
    tested_for_null: BTreeSet<usize>,
    /// The columns that the goal compares with a number up to 1.
    held_to_zero: BTreeSet<Place>,
}

impl Samples {
    /// With enough different texts for tables of `rows` rows.
    pub fn new(scope: &Scope, goal: &Expr, extra: &[Datum], rows: usize, seed: u64) -> Self {
        let catalog = scope.catalog;
        let mut mentions = Mentions::default();
        goal.visit(&mut |expr| mentions.note(expr));
        let tested_for_null = std::mem::take(&mut mentions.tested_for_null);
        let (mut own, mut roots) = (Vec::new(), vec![goal]);
        for (&table, columns) in &scope.columns {
            let rules = catalog.rules(table);
            let keys = scope
                .uniques(table)
                .flat_map(|unique| unique.keys.iter().map(|key| &key.expr).chain(&unique.filter));
            let expressions = rules
                .checks
                .iter()
                .map(|check| &check.1)
                .chain(rules.generated.iter().map(|g| &g.1));
            roots.extend(expressions.chain(keys));
            for &column in columns {
                own.extend(rules.rows.iter().map(|row| row[column].clone()));
                own.extend(catalog.special_values((table, column), rows + 2));
            }
        }
        roots[1..].iter().for_each(|expr| expr.visit(&mut |expr| mentions.note(expr)));
        let moments =
            if mentions.functions.is_empty() { Vec::new() } else { mentions.moments(catalog.now) };
        let mut all = mentions.texts.clone();
        all.extend(extra.iter().filter_map(Datum::as_text).map(str::to_owned));
        all.extend(["a", "b"].map(str::to_owned));
        all.extend(mentions.matches(rows + 1, seed));
        all.extend(breeding::breed(&roots, &mentions, rows));
        all.extend(mentions.spelt_moments(&moments));
        all.extend(mentions.preimages());
        all.extend(mentions.neighbours());
        all.extend(own.iter().filter_map(Datum::as_text).map(str::to_owned));
        all.extend(('c'..='z').take(rows + 4).chain(['0', '1', 'z']).map(String::from));
        all.extend(
            mentions
                .ordered
                .then(|| ["", "A", "zz", "zzz"].map(String::from))
                .into_iter()
                .flatten(),
        );

        let collation = Collation::usual(catalog.dialect);
        let exact = mentions
            .collations
            .iter()
            .any(|other| !other.ignores_case() && *other != Collation::Opaque);
        let collation =
            if collation.ignores_case() && exact { Collation::Padded } else { collation };
        if !collation.ignores_case() && mentions.collations.iter().any(|other| other.ignores_case())
        {
            all.extend(all.iter().map(|text| text.to_lowercase()).collect::<Vec<_>>());
        }
        let mut texts: Vec<Rc<str>> = all.iter().map(|text| text.as_str().into()).collect();
        texts.sort_by(|a, b| collation.order(a, b));
        texts.dedup_by(|a, b| collation.order(a, b).is_eq());

        let finest =
            mentions.numbers.iter().filter_map(Datum::as_fraction).map(|fraction| fraction.1).max();
        let parts =
            (2..12).map(|digits| 10i128.pow(digits)).find(|&parts| parts > finest.unwrap_or(1));
        let mut numbers = mentions.near(-(1 << 62)..=1 << 62);
        numbers.extend((0..=8).chain(
            mentions.texts.iter().filter_map(|text| text.parse::<i64>().ok().map(i128::from)),
        ));
        let mut samples = Self {
            collation,
            texts,
            preferred: Vec::new(),
            numbers: numbers.into_iter().map(Datum::whole).collect(),
            moments,
            parts: parts.unwrap_or(10i128.pow(12)),
            coarse: seed % 2 == 1,
            held_to_zero: held_to_zero(goal),
            tested_for_null,
        };
        let mut seen = BTreeSet::new();
        samples.preferred = all
            .iter()
            .filter_map(|text| samples.place(text).ok())
            .filter(|&place| seen.insert(place))
            .collect();
        samples
    }

    /// Where a text is, or would be, among the samples.
    pub fn place(&self, text: &str) -> Result<usize, usize> {
        self.texts.binary_search_by(|sample| self.collation.order(sample, text))
    }

    pub fn key(&self, text: &str) -> String {
        self.collation.key(text).into_owned()
    }

    pub fn needs_folding(&self, collation: Collation) -> bool {
        collation.ignores_case() && !self.collation.ignores_case()
    }

    pub fn admitted(&self, column: &Column) -> Vec<usize> {
        let admits = |&place: &usize| column.admits(&Datum::Text(self.texts[place].clone()));
        self.preferred.iter().copied().filter(admits).collect()
    }

    /// The fraction whose multiples a column of numbers is solved in.
    pub fn step(&self, column: &Column) -> (i128, i128) {
        match column.ty {
            Type::Date => (DAY, 1),
            Type::Float if self.coarse && column.parts().is_none_or(|parts| parts >= 100) => (1, 4),
            // Such a column cannot hold 0.1, and so is never equal to it.
            Type::Float if column.source.ty == (sql::Type::Float { single: true }) => (1, 1024),
            Type::Float | Type::Decimal(_) => {
                (1, column.parts().map_or(self.parts, |parts| parts.min(self.parts)))
            }
            _ => (1, 1),
        }
    }

    pub fn is_held_to_zero(&self, place: Place) -> bool {
        self.held_to_zero.contains(&place)
    }

    pub fn is_tested_for_null(&self, input: usize) -> bool {
        self.tested_for_null.contains(&input)
    }
}

fn held_to_zero(goal: &Expr) -> BTreeSet<Place> {
    let is_low = |side: &Expr| {
        side.constant().and_then(|value| value.as_whole()).is_some_and(|value| value <= 1)
    };
    goal.columns_under(
        |expr| matches!(expr, Expr::Compare(_, None, pair) if pair.iter().any(is_low)),
    )
}
