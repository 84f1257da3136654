//! What the expressions of a problem mention, and the texts and dates that this suggests.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{Datelike, NaiveDate, Weekday};

use crate::datum::{Collation, DAY, Datum};
use crate::function::pattern::{LONGEST, Pattern};
use crate::function::{Field, Function, Json, spell};
use crate::plan::{Comparison, Expr, INPUTS, Type};

#[derive(Default)]
pub struct Mentions {
    pub texts: Vec<String>,
    seen: BTreeSet<std::rc::Rc<str>>,
    /// Those of the texts that lead into a document.
    pub steps: BTreeSet<String>,
    pub numbers: BTreeSet<Datum>,
    pub patterns: Vec<(Function, String)>,
    pub functions: Vec<Function>,
    pub collations: BTreeSet<Collation>,
    pub ordered: bool,
    pub tested_for_null: BTreeSet<usize>,
}

impl Mentions {
    pub fn note(&mut self, expr: &Expr) {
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
                    let pattern = (function.clone(), pattern.to_string());
                    self.patterns.extend((!self.patterns.contains(&pattern)).then_some(pattern));
                }
                if let (Function::Json(Json::Member), [_, Expr::Constant(Datum::Text(step))]) =
                    (function, &arguments[..])
                {
                    self.steps.insert(step.to_string());
                }
                if !self.functions.contains(function) {
                    self.functions.push(function.clone());
                }
            }
            _ => {}
        }
        if matches!(expr, Expr::Constant(_) | Expr::Arithmetic(..) | Expr::Call(..)) {
            match expr.constant() {
                Some(Datum::Text(text)) if self.seen.insert(text.clone()) => {
                    self.texts.push(text.to_string())
                }
                Some(number @ Datum::Number(..)) => drop(self.numbers.insert(number)),
                _ => {}
            }
        }
    }

    pub fn calls(&self, test: impl Fn(&Function) -> bool) -> bool {
        self.functions.iter().any(test)
    }

    /// The whole constants in a range, and their neighbours.
    pub fn near(&self, range: std::ops::RangeInclusive<i128>) -> BTreeSet<i128> {
        let wholes =
            self.numbers.iter().filter_map(Datum::as_whole).filter(|whole| range.contains(whole));
        wholes
            .flat_map(|whole| [whole - 1, whole, whole + 1])
            .filter(|whole| range.contains(whole))
            .collect()
    }

    /// The lengths that a text may be asked to have.
    fn lengths(&self) -> BTreeSet<i128> {
        let measured = self.calls(|f| matches!(f, Function::Length | Function::Bytes));
        if measured { self.near(0..=LONGEST as i128) } else { BTreeSet::new() }
    }

    /// Texts of each wanted length that sort just before and just after each constant.
    pub fn neighbours(&self) -> Vec<String> {
        let (lengths, mut all) = (self.lengths(), Vec::new());
        for text in self.texts.iter().filter(|_| self.ordered).take(8) {
            let mut before = text.clone();
            let last = before.pop().and_then(|last| (' '..last).next_back());
            before.extend(last);
            for start in [&before, text] {
                let filled = |&length: &i128| {
                    start
                        .chars()
                        .chain(std::iter::repeat('x'))
                        .take(length as usize)
                        .collect::<String>()
                };
                all.extend(lengths.iter().take(12).map(filled));
            }
        }
        all
    }

    /// The texts that a function may turn into one of the constants.
    pub fn preimages(&self) -> Vec<String> {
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
                all.extend(text.split_whitespace().map(str::to_owned));
            }
        }
        if self.calls(|f| matches!(f, Function::ToNumber { .. })) {
            all.extend(self.near(-1_000_000_000..=1_000_000_000).iter().map(i128::to_string));
        }
        all
    }

    /// Up to `each` texts for every way to match the patterns and have a wanted length.
    pub fn matches(&self, each: usize, seed: u64) -> Vec<String> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut seeds = Vec::new();
        for (function, pattern) in &self.patterns {
            let Function::Matches { syntax, .. } = function else { continue };
            let Some(pattern) = Pattern::new(*syntax, pattern) else { continue };
            seeds.extend((0..each + 8).map(|round| pattern.instance(round as u32, &mut random)));
        }
        let shortest: Vec<_> = seeds.iter().step_by(each + 8).take(8).cloned().collect();
        for (a, b) in shortest.iter().flat_map(|a| shortest.iter().map(move |b| (a, b))) {
            seeds.extend([format!("{a}{b}"), format!("{a}x{b}")]);
            seeds.extend(shortest.iter().map(|c| format!("{a}{c}{b}")));
        }
        let lengths = self.lengths();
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

    /// Dates as SQLite keeps them, if a text is read as one or compared with one.
    pub fn spelt_moments(&self, moments: &[Datum]) -> Vec<String> {
        let dated: Vec<_> =
            self.texts.iter().filter_map(|text| Datum::parse_moment(text)?.as_whole()).collect();
        let near = dated
            .iter()
            .flat_map(|seconds| [-2, 2, -40, 40].map(|days| Datum::whole(seconds + days * DAY)));
        let read =
            moments.iter().filter(|_| self.calls(|f| *f == Function::ToMoment)).take(60).cloned();
        near.chain(read).filter_map(|moment| spell(&moment, &Type::Timestamp)).collect()
    }

    pub fn moments(&self, now: i128) -> Vec<Datum> {
        let mut seconds: Vec<i128> = self
            .numbers
            .iter()
            .filter_map(Datum::as_whole)
            .filter(|s| (400 * DAY..3_000_000 * DAY).contains(&s.abs()))
            .collect();
        let completed = self.texts.iter().flat_map(|text| {
            ["", "-01", "-01-01"].map(|rest| format!("{}{rest}", text.trim_end_matches(['%', '-'])))
        });
        seconds.extend(completed.filter_map(|text| Datum::parse_moment(&text)?.as_whole()));
        // Seconds since 1970 may be written as a text.
        seconds.extend(
            self.texts
                .iter()
                .filter(|text| text.len() == 10)
                .filter_map(|text| text.parse::<i128>().ok()),
        );
        let mut all: Vec<Datum> = seconds
            .iter()
            .flat_map(|s| [0, -1, 1, -40, 40, -400, 400].map(|days| Datum::whole(s + days * DAY)))
            .collect();
        if self.calls(|f| *f == Function::Field(Field::Year)) {
            // A small number may be an age.
            let ages = self.near(1..=120).into_iter().take(12);
            let born = |age: i128| {
                Function::AddMonths { spill: false }
                    .apply(&[now / DAY * DAY, -12 * age].map(Datum::whole))
            };
            all.extend(
                ages.flat_map(|age| {
                    [born(age), Some(Datum::whole((now / DAY - age * 1461 / 4 - 99) * DAY))]
                })
                .flatten(),
            );
        }
        let this_year = Datum::whole(now).as_moment().map_or(2020, |moment| moment.year());
        let mut years: BTreeSet<_> =
            self.near(1900..=2200).into_iter().map(|year| year as i32).collect();
        years.extend([this_year - 2, this_year - 1]);
        let named = seconds.iter().filter_map(|&seconds| Datum::whole(seconds).as_moment()).take(3);
        years.extend(named.flat_map(|moment| [moment.year() - 1, moment.year()]));
        if self.calls(|f| matches!(f, Function::Field(Field::Week | Field::DayOfYear))) {
            for (&year, week) in years
                .iter()
                .flat_map(|year| self.near(1..=53).into_iter().map(move |week| (year, week)))
            {
                let days = [Weekday::Wed, Weekday::Sat]
                    .map(|day| NaiveDate::from_isoywd_opt(year, week as u32, day));
                all.extend(days.into_iter().flatten().map(|date| Datum::moment(date.into())));
            }
        }
        let (mut days, mut later) = (self.near(1..=31), Vec::new());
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
            let mut dates = dates.map(|date| Datum::moment(date.into()));
            all.extend(dates.next());
            later.extend(dates);
        }
        // Each month comes once before any comes again.
        all.extend(later);
        all.truncate(400);
        all
    }
}
