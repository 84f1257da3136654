//! Choosing arguments: from the tests and the code's constants outwards.

use std::collections::BTreeSet;

use clang::Number;
use fastrand::Rng;

use super::shape::{Shape, Value};
use crate::Side;
use crate::code::Function;
use crate::study::{Case, Study};

const TEXTS: [&[u8]; 16] = [
    b"",
    b"a",
    b" ",
    b"ab",
    b"Abc",
    b" a b ",
    b"0",
    b"-12",
    b"3.5",
    b"a,b",
    b"A",
    b"a\tb\n",
    b"\xc3\xa9",
    b"a/b.c",
    b"aba",
    b"%s\\\"",
];
const LONGEST_TEXT: i128 = 70_000;
const MOST_CONSTANTS: usize = 80;

/// The constants of the code that the tests run.
#[derive(Default)]
pub struct Pool {
    /// Those of changed code come first.
    pub integers: Vec<i128>,
    reals: Vec<f64>,
    texts: Vec<Vec<u8>>,
}

impl Pool {
    pub fn new(study: &Study, cases: &[&Case]) -> Self {
        let changed = cases.iter().flat_map(|case| &case.changed);
        let unrun = (0..study.entities.len())
            .filter(|&number| study.entities[number].status.may_behave_otherwise());
        let ran = cases.iter().flat_map(|case| &case.paths.before.ran);
        let (mut pool, mut seen) = (Self::default(), BTreeSet::new());
        for number in
            changed.copied().chain(unrun).chain(ran.copied()).filter(|&number| seen.insert(number))
        {
            for side in Side::BOTH {
                study.entities[number].functions[side].inspect(|function| pool.add(function));
            }
        }
        // A constant that is named, or that initialises a field, is in no function.
        let definitions =
            study.diff.redefined.iter().flat_map(|both| both.before.into_iter().chain(both.after));
        for word in
            definitions.chain(&study.code(Side::After).definitions).flat_map(|own| &own.words)
        {
            pool.integers.extend(word.trim_end_matches(['u', 'U', 'l', 'L']).parse::<i128>());
            pool.texts.extend(unquote(word));
        }
        let mut seen = BTreeSet::new();
        pool.integers
            .retain(|&number| number.unsigned_abs() <= u64::MAX.into() && seen.insert(number));
        pool.integers.truncate(MOST_CONSTANTS);
        pool.texts.truncate(MOST_CONSTANTS);
        pool.texts.extend(TEXTS.map(<[u8]>::to_vec));
        pool
    }

    fn add(&mut self, function: &Function) {
        for number in &function.body.numbers {
            match *number {
                Number::Int(number) => self.integers.push(number),
                Number::Float(number) => self.reals.push(number),
            }
        }
        self.texts.extend(function.body.words.iter().filter_map(|word| unquote(&word.text)));
    }

    /// Values to try one by one for a parameter, the likeliest first.
    pub fn sweep(&self, shape: &Shape) -> Vec<Value> {
        let around = |number: i128| [number, number + 1, number - 1, -number];
        let numbers = || {
            let (least, greatest) = shape.limits();
            // Past a limit on a divisor or a length, the first trouble is often at a square.
            let squares =
                (self.integers.iter().take(6).filter(|limit| (2..50_000).contains(*limit)))
                    .flat_map(|&limit| limit..limit + 12)
                    .chain(2..60)
                    .map(|root| root * root);
            (self.integers.iter().flat_map(|&number| around(number)))
                .chain(-12..40)
                .chain([least, least + 1, greatest, greatest - 1])
                .chain((6..64).flat_map(|bits| around(1 << bits)))
                .chain((2..19).flat_map(|digits| around(10_i128.pow(digits))))
                .chain(squares)
                .chain(40..260)
                .filter(move |number| (least..=greatest).contains(number))
        };
        match shape {
            Shape::Bool | Shape::Integer { .. } => {
                let mut seen = BTreeSet::new();
                numbers().filter(|&number| seen.insert(number)).map(Value::Integer).collect()
            }
            Shape::Real => {
                let reals =
                    self.reals.iter().flat_map(|&real| [real, -real, real * 1.001, real * 0.999]);
                let halves =
                    numbers().take(200).flat_map(|number| [number as f64, number as f64 + 0.5]);
                reals.chain(halves).chain([1e-9, 1e-300, 1e300]).map(Value::Real).collect()
            }
            Shape::Enum(members) => {
                members.iter().map(|(_, value)| Value::Integer((*value).into())).collect()
            }
            Shape::CString | Shape::String => {
                let lengths = self
                    .integers
                    .iter()
                    .flat_map(|&number| [number, number + 1])
                    .chain([17, 33, 65, 257, 1025, 65537]);
                let long = lengths
                    .filter(|length| (2..LONGEST_TEXT).contains(length))
                    .take(40)
                    .map(|length| {
                        Value::text(
                            &(b'a'..=b'z').cycle().take(length as usize).collect::<Vec<_>>(),
                        )
                    });
                let null = (*shape == Shape::CString).then_some(Value::Null);
                let single = (1..=255).map(|byte| Value::text(&[b'a', byte, b'b']));
                self.texts
                    .iter()
                    .map(|text| Value::text(text))
                    .chain(null)
                    .chain(long)
                    .chain(single)
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// `used` holds the numbers that the sequence has passed so far.
    pub fn integer(&self, random: &mut Rng, used: &[i128]) -> i128 {
        let constant = |random: &mut Rng| random.choice(&self.integers).copied().unwrap_or(1);
        let nudge = [0, 0, 1, -1][random.usize(..4)];
        match random.u32(..100) {
            0..28 => constant(random) + nudge,
            28..50 => random.i128(-3..20),
            50..62 => random.i128(0..1200),
            62..76 => random.choice(used).copied().unwrap_or(0) + nudge,
            76..84 => {
                let (a, b) = (constant(random), constant(random));
                [a + b, a - b, i128::from(a.wrapping_mul(b) as i64), a * random.i128(2..10)]
                    [random.usize(..4)]
                    + nudge
            }
            84..88 => (1 << [7, 8, 15, 16, 31, 32, 63][random.usize(..7)]) + nudge,
            _ => {
                let bits = if random.bool() { random.u32(4..32) } else { random.u32(4..64) };
                random.i128(0..1 << bits) * if random.u32(..4) == 0 { -1 } else { 1 }
            }
        }
    }

    /// A value of any shape but an object's.
    pub fn value(&self, shape: &Shape, random: &mut Rng, used: &[i128]) -> Value {
        match shape {
            Shape::Bool => Value::Integer(random.bool().into()),
            Shape::Integer { .. } => shape.fit(self.integer(random, used)),
            Shape::Real => Value::Real(match random.choice(&self.reals) {
                Some(&real) if random.u32(..4) == 0 => real,
                _ => {
                    self.integer(random, used) as f64
                        / [1.0, 1.0, 2.0, 4.0, 10.0, 1000.0][random.usize(..6)]
                }
            }),
            Shape::Enum(members) => Value::Integer(members[random.usize(..members.len())].1.into()),
            Shape::CString if random.u32(..12) == 0 => Value::Null,
            Shape::CString | Shape::String => Value::text(&self.text(random)),
            Shape::List(_, element) | Shape::Buffer(_, element) => {
                let length =
                    if random.u32(..8) == 0 { random.usize(..70) } else { random.usize(..6) };
                let mut items: Vec<_> =
                    (0..length).map(|_| self.value(element, random, used)).collect();
                if random.u32(..3) == 0 {
                    items.sort_by_key(
                        |item| if let Value::Integer(number) = item { *number } else { 0 },
                    );
                }
                Value::List(items)
            }
            Shape::Object(_) | Shape::Function => Value::Null,
        }
    }

    fn text(&self, random: &mut Rng) -> Vec<u8> {
        let pick = |random: &mut Rng| &self.texts[random.usize(..self.texts.len())];
        let mut text = pick(random).clone();
        for _ in 0..random.usize(..4).saturating_sub(1) {
            let at = random.usize(..=text.len());
            match random.u32(..5) {
                0 => drop(text.splice(at..at, pick(random).iter().copied())),
                1 => text.truncate(at),
                2 => text.insert(at, random.u8(b' '..=b'~')),
                3 => text.insert(at, (self.integer(random, &[]) as u8).max(1)),
                _ => text.extend_from_within(..),
            }
        }
        text
    }
}

/// The bytes of a string literal, if it has only simple escapes.
fn unquote(word: &str) -> Option<Vec<u8>> {
    serde_json::from_str::<String>(word)
        .ok()
        .map(String::into_bytes)
        .filter(|text| !text.contains(&0))
}
