//! The texts, dates and numbers worth trying for a problem, drawn from its constants.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use chrono::{Datelike, NaiveDate};
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::catalog::Column;
use crate::datum::{Collation, DAY, Datum};
use crate::function::Function;
use crate::plan::{Comparison, Expr, INPUTS, Type};
use crate::scope::Scope;

/// The longest text that is made to meet a length.
const LONGEST: i128 = 10_000;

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
}

/// What the expressions of a problem mention.
#[derive(Default)]
struct Mentions {
    texts: Vec<String>,
    numbers: BTreeSet<Datum>,
    patterns: Vec<(Function, String)>,
    functions: Vec<Function>,
    collations: BTreeSet<Collation>,
    ordered: bool,
    tested_for_null: BTreeSet<usize>,
}

impl Mentions {
    fn note(&mut self, expr: &Expr) {
        match expr {
            Expr::Compare(how, Some(collation), _) => {
                self.collations.insert(*collation);
                self.ordered |= *how == Comparison::Less;
            }
            Expr::IsNull(inner) => {
                if let Expr::Column { source: INPUTS, column } = **inner {
                    self.tested_for_null.insert(column);
                }
            }
            Expr::Call(function, arguments) => {
                if let (Function::Matches { .. }, Some(Datum::Text(pattern))) =
                    (function, arguments.get(1).and_then(Expr::constant))
                {
                    self.patterns.push((function.clone(), pattern.to_string()));
                }
                self.functions.push(function.clone());
            }
            _ => {}
        }
        if matches!(expr, Expr::Constant(_) | Expr::Arithmetic(..) | Expr::Call(..)) {
            match expr.constant() {
                Some(Datum::Text(text)) => self.texts.push(text.to_string()),
                Some(number @ Datum::Number(..)) => drop(self.numbers.insert(number)),
                _ => {}
            }
        }
    }

    fn calls(&self, test: impl Fn(&Function) -> bool) -> bool {
        self.functions.iter().any(test)
    }

    /// The whole constants in a range, and their neighbours.
    fn near(&self, range: std::ops::RangeInclusive<i128>) -> BTreeSet<i128> {
        let wholes =
            self.numbers.iter().filter_map(Datum::as_whole).filter(|whole| range.contains(whole));
        wholes
            .flat_map(|whole| [whole - 1, whole, whole + 1])
            .filter(|whole| range.contains(whole))
            .collect()
    }

    /// The texts that a function may turn into one of the constants.
    fn preimages(&self) -> Vec<String> {
        let mut all = Vec::new();
        let cuts = self.calls(|f| {
            f.gives_text() && !matches!(f, Function::Upper | Function::Lower)
                || matches!(f, Function::Position { .. })
        });
        for text in &self.texts {
            if self.collations.len() > 1
                || self.calls(|f| matches!(f, Function::Upper | Function::Lower))
            {
                all.extend([text.to_lowercase(), text.to_uppercase()]);
            }
            if self.ordered {
                all.extend(["a", "b", "c"].map(|more| format!("{text}{more}")));
            }
            if cuts {
                all.extend([format!("{text}x"), format!(" {text}"), text.chars().rev().collect()]);
                all.extend(
                    self.near(1..=12)
                        .iter()
                        .take(6)
                        .map(|&start| "x".repeat(start as usize) + text),
                );
                for separator in
                    self.texts.iter().filter(|other| !other.is_empty() && *other != text).take(8)
                {
                    all.extend(text.split(separator.as_str()).map(str::to_owned));
                    all.push(format!("x{separator}{text}"));
                }
            }
            if self.calls(|f| *f == Function::Concat) {
                let (start, end) = text.split_at(text.chars().next().map_or(0, char::len_utf8));
                all.extend([start.to_owned(), end.to_owned()]);
            }
        }
        if self.calls(|f| matches!(f, Function::ToNumber { .. })) {
            all.extend(self.near(-1_000_000_000..=1_000_000_000).iter().map(i128::to_string));
        }
        all
    }

    /// Up to `each` texts for every way to match the patterns and have a wanted length.
    fn matches(&self, each: usize, seed: u64) -> Vec<String> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut seeds = Vec::new();
        for (function, pattern) in &self.patterns {
            let Function::Matches { syntax, .. } = function else { continue };
            let Ok(tree) = regex_syntax::parse(&syntax.regex(pattern)) else { continue };
            for round in 0..each + 8 {
                let mut text = String::new();
                instance(&tree, round as u32 / 2, &mut random, &mut text);
                seeds.push(text);
            }
        }
        let shortest: Vec<_> = seeds.iter().step_by(each + 8).take(8).cloned().collect();
        for (a, b) in shortest.iter().flat_map(|a| shortest.iter().map(move |b| (a, b))) {
            seeds.extend([format!("{a}{b}"), format!("{a}x{b}")]);
            seeds.extend(shortest.iter().map(|c| format!("{a}{c}{b}")));
        }
        let measured = self.calls(|f| matches!(f, Function::Length | Function::Bytes));
        let lengths = if measured { self.near(0..=LONGEST) } else { BTreeSet::new() };
        let mut padded = Vec::new();
        for seed in seeds.iter().map(String::as_str).chain(["a", "b", "c", ""]) {
            for missing in lengths
                .iter()
                .filter_map(|&length| (length as usize).checked_sub(seed.chars().count()))
            {
                let places =
                    [seed.len()].into_iter().chain(seed.char_indices().map(|(at, _)| at).take(12));
                padded.extend(
                    places.map(|at| [&seed[..at], &"x".repeat(missing), &seed[at..]].concat()),
                );
            }
        }
        let mut kinds = BTreeMap::<_, BTreeSet<String>>::new();
        let is_new = |text: &String| {
            let test = |(f, pattern): &(Function, String)| {
                f.apply(&[Datum::text(text), Datum::text(pattern)])
            };
            let length =
                Some(text.chars().count() as i128).filter(|length| lengths.contains(length));
            let kind = kinds
                .entry((length, self.patterns.iter().map(test).collect::<Vec<_>>()))
                .or_default();
            kind.len() < each && kind.insert(text.clone())
        };
        seeds.into_iter().chain(padded).filter(is_new).take(400).collect()
    }

    fn moments(&self, now: i128) -> Vec<Datum> {
        let mut seconds: Vec<i128> = self
            .numbers
            .iter()
            .filter_map(Datum::as_whole)
            .filter(|s| s.abs() > 400 * DAY)
            .collect();
        let completed = self.texts.iter().flat_map(|text| {
            ["", "-01", "-01-01"].map(|rest| format!("{}{rest}", text.trim_end_matches(['%', '-'])))
        });
        seconds.extend(completed.filter_map(|text| Datum::parse_moment(&text)?.as_whole()));
        let mut all: Vec<Datum> = seconds
            .iter()
            .flat_map(|s| [0, -1, 1, -40, 40, -400, 400].map(|days| Datum::whole(s + days * DAY)))
            .collect();
        let this_year = Datum::whole(now).as_moment().map_or(2020, |moment| moment.year());
        let mut years: BTreeSet<_> =
            self.near(1900..=2200).into_iter().map(|year| year as i32).collect();
        years.extend([this_year - 2, this_year - 1]);
        let mut days = self.near(1..=31);
        days.extend(
            self.texts
                .iter()
                .filter_map(|text| text.parse::<i128>().ok())
                .filter(|day| (1..=31).contains(day)),
        );
        for (&year, month) in
            years.iter().flat_map(|year| (1..=12u32).map(move |month| (year, month)))
        {
            let wanted = days.contains(&month.into()) || month == 1;
            let days =
                days.iter().map(|&day| day as u32).chain(1..=7).filter(|&day| wanted || day == 1);
            let dates = days.filter_map(|day| NaiveDate::from_ymd_opt(year, month, day));
            all.extend(dates.map(|date| Datum::moment(date.into())));
        }
        all.truncate(400);
        all
    }
}

/// Appends a text that matches; repeats go up to `extra` past their least.
fn instance(tree: &Hir, extra: u32, random: &mut fastrand::Rng, text: &mut String) {
    match tree.kind() {
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let has = |c: &char| {
                class.ranges().iter().any(|range| (range.start()..=range.end()).contains(c))
            };
            let families = ['a'..='z', '0'..='9', 'A'..='Z', ' '..='~']
                .map(|all| all.filter(has).collect::<Vec<_>>());
            let readable = families.into_iter().find_map(|family| random.choice(family));
            text.extend(readable.or(class.ranges().first().map(|range| range.start())));
        }
        HirKind::Repetition(repeat) => {
            let count =
                (repeat.min + extra).min(repeat.max.unwrap_or(u32::MAX)).min(LONGEST as u32);
            (0..count).for_each(|_| instance(&repeat.sub, extra.min(2), random, text));
        }
        HirKind::Capture(group) => instance(&group.sub, extra, random, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| instance(part, extra, random, text)),
        HirKind::Alternation(ways) => {
            instance(&ways[random.usize(..ways.len())], extra, random, text)
        }
        _ => {}
    }
}

impl Samples {
    /// With enough different texts for tables of `rows` rows.
    pub fn new(scope: &Scope, goal: &Expr, extra: &[Datum], rows: usize, seed: u64) -> Self {
        let catalog = scope.catalog;
        let mut mentions = Mentions::default();
        goal.visit(&mut |expr| mentions.note(expr));
        let tested_for_null = std::mem::take(&mut mentions.tested_for_null);
        let mut own = Vec::new();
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
            expressions.chain(keys).for_each(|expr| expr.visit(&mut |expr| mentions.note(expr)));
            for &column in columns {
                own.extend(rules.rows.iter().map(|row| row[column].clone()));
                own.extend(catalog.special_values((table, column), rows + 2));
            }
        }
        let mut all = mentions.texts.clone();
        all.extend(extra.iter().filter_map(Datum::as_text).map(str::to_owned));
        all.extend(["a", "b"].map(str::to_owned));
        all.extend(mentions.matches(rows + 1, seed));
        all.extend(mentions.preimages());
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
            moments: if mentions.functions.is_empty() {
                Vec::new()
            } else {
                mentions.moments(catalog.now)
            },
            parts: parts.unwrap_or(10i128.pow(12)),
            coarse: seed % 2 == 1,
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
            Type::Float | Type::Decimal(_) => {
                (1, column.parts().map_or(self.parts, |parts| parts.min(self.parts)))
            }
            _ => (1, 1),
        }
    }

    pub fn is_tested_for_null(&self, input: usize) -> bool {
        self.tested_for_null.contains(&input)
    }
}
