//! Choosing arguments: from the tests and the code's constants outwards.

use std::collections::BTreeSet;

use clang::Number;
use fastrand::Rng;

use super::shape::Shape;
use super::value::Value;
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
const MOST_TEXTS: usize = 300;

/// The constants of the code that the tests run.
#[derive(Default)]
pub struct Pool {
    /// Those of changed code come first.
    pub integers: Vec<i128>,
    reals: Vec<f64>,
    texts: Vec<Vec<u8>>,
}

/// The source of one trial's choices.
pub struct Dice {
    pub random: Rng,
    /// Only a few small values are drawn, so that keys meet and limits are reached.
    pub is_narrow: bool,
    /// The arguments that the trial has passed so far.
    pub used: Vec<Value>,
}

impl Dice {
    fn reuse(&mut self) -> Option<Value> {
        self.random.choice(&self.used).cloned()
    }
}

impl Pool {
    pub fn new(study: &Study, cases: &[&Case], test_file: &str) -> Self {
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
        // The parameters of tests are in no function.
        let strings = study.code(Side::Before).strings.get(test_file).into_iter().flatten();
        pool.texts.extend(strings.filter_map(|word| unquote(word)));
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
        let mut seen = BTreeSet::new();
        pool.texts.retain(|text| seen.insert(text.clone()));
        pool.texts.truncate(MOST_TEXTS);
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
            Shape::Enum(members) => (0..members.len() as i128).map(Value::Integer).collect(),
            Shape::CString | Shape::String | Shape::InputStream => {
                let lengths = self
                    .integers
                    .iter()
                    .flat_map(|&number| [number, number + 1])
                    .chain([17, 33, 65, 257, 1025, 65537]);
                let long =
                    lengths.filter(|length| (2..LONGEST_TEXT).contains(length)).take(40).map(
                        |length| Value::Text((b'a'..=b'z').cycle().take(length as usize).collect()),
                    );
                let null = (*shape == Shape::CString).then_some(Value::Null);
                let single = (1..=255)
                    .flat_map(|byte| [vec![b'a', byte, b'b'], vec![byte]])
                    .map(Value::Text);
                self.texts
                    .iter()
                    .cloned()
                    .map(Value::Text)
                    .chain(null)
                    .chain(long)
                    .chain(single)
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn integer(&self, dice: &mut Dice) -> i128 {
        let used = if let Some(Value::Integer(number)) = dice.reuse() { number } else { 0 };
        let random = &mut dice.random;
        let constant = |random: &mut Rng| random.choice(&self.integers).copied().unwrap_or(1);
        let nudge = [0, 0, 1, -1][random.usize(..4)];
        match random.u32(..100) {
            _ if dice.is_narrow => random.i128(0..5),
            0..28 => constant(random) + nudge,
            28..50 => random.i128(-3..20),
            50..62 => random.i128(0..1200),
            62..76 => used + nudge,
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

    /// A value of a shape that has no parts.
    pub fn value(&self, shape: &Shape, dice: &mut Dice) -> Value {
        match shape {
            Shape::Bool => Value::Integer(dice.random.bool().into()),
            Shape::Integer { .. } => Value::fitted(self.integer(dice), shape),
            Shape::Real => Value::Real(match dice.random.choice(&self.reals) {
                Some(&real) if dice.random.u32(..4) == 0 => real,
                _ => {
                    self.integer(dice) as f64
                        / [1.0, 1.0, 2.0, 4.0, 10.0, 1000.0][dice.random.usize(..6)]
                }
            }),
            Shape::Enum(members) => Value::Integer(dice.random.i128(0..members.len() as i128)),
            Shape::CString if dice.random.u32(..12) == 0 => Value::Null,
            Shape::CString | Shape::String | Shape::InputStream => Value::Text(self.text(dice)),
            _ => Value::Tuple(Vec::new()),
        }
    }

    fn text(&self, dice: &mut Dice) -> Vec<u8> {
        if dice.is_narrow {
            return (0..dice.random.usize(..3)).map(|_| dice.random.u8(b'a'..=b'b')).collect();
        }
        let mut text = match dice.reuse() {
            Some(Value::Text(used)) if used.len() < 100 && dice.random.bool() => used,
            _ => self.known_text(&mut dice.random).clone(),
        };
        for _ in 0..dice.random.usize(..4) {
            self.edit(&mut text, dice);
        }
        text
    }

    fn known_text(&self, random: &mut Rng) -> &Vec<u8> {
        &self.texts[random.usize(..self.texts.len())]
    }

    pub fn edit(&self, text: &mut Vec<u8>, dice: &mut Dice) {
        let byte = (self.integer(dice) as u8).max(1);
        let random = &mut dice.random;
        let at = random.usize(..=text.len());
        let end = random.usize(at..=text.len());
        match random.u32(..10) {
            0 => drop(text.splice(at..at, self.known_text(random).iter().copied())),
            1 => text.truncate(at),
            2 => text.insert(at, random.u8(b' '..=b'~')),
            3 => text.insert(at, byte),
            4 => drop(text.splice(at..end.min(at + 1), [byte])),
            5 => drop(text.drain(at..end)),
            6 => drop(text.splice(at..at, text[at..end].to_vec())),
            7 => {
                let letters = text[at..end].iter_mut().filter(|own| own.is_ascii_alphabetic());
                letters.for_each(|letter| *letter ^= b'a' ^ b'A');
            }
            _ => *text = self.renumbered(text, dice),
        }
    }

    /// `text` with other numbers in place of some of those that it holds.
    fn renumbered(&self, text: &[u8], dice: &mut Dice) -> Vec<u8> {
        let runs = text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        let is_small = dice.random.bool();
        let mut replace = |run: &[u8]| match run[0].is_ascii_digit() && dice.random.u32(..4) > 0 {
            true if is_small => dice.random.u8(..3).to_string().into_bytes(),
            true => self.integer(dice).to_string().into_bytes(),
            false => run.to_vec(),
        };
        runs.flat_map(&mut replace).collect()
    }
}

/// The bytes of a string literal, if it has only simple escapes.
fn unquote(word: &str) -> Option<Vec<u8>> {
    let raw = || Some(word.strip_prefix("R\"(")?.strip_suffix(")\"")?.to_owned());
    let text = serde_json::from_str::<String>(word.trim_start_matches('L')).ok().or_else(raw)?;
    Some(text.into_bytes()).filter(|text| !text.contains(&0))
}
