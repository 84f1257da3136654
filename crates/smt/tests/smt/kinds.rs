//! The kinds of constraint that real code gives, each of which the local solver must manage.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Rem, Shl, Shr, Sub};

use casewright_smt::local::Path;
use casewright_smt::{Answer, Binary, Model, Sort, Term, Terms, Unary};

use crate::local::all_hold;

thread_local!(static TERMS: RefCell<Terms> = RefCell::default());

/// A term with operators. Division and comparison are signed; shifts are not.
#[derive(Clone, Copy)]
struct X(Term);

trait Operand {
    fn like(self, other: X) -> X;
}

impl Operand for X {
    fn like(self, _: X) -> X {
        self
    }
}

impl Operand for i128 {
    fn like(self, other: X) -> X {
        build(|terms| terms.constant(terms.sort(other.0), self as u128))
    }
}

impl Operand for f64 {
    fn like(self, other: X) -> X {
        build(|terms| terms.float(terms.sort(other.0), self))
    }
}

fn build(make: impl FnOnce(&mut Terms) -> Term) -> X {
    X(TERMS.with_borrow_mut(make))
}

macro_rules! operators {
    ($($name:ident $method:ident $int:ident $float:ident),*) => {$(
        impl<T: Operand> $name<T> for X {
            type Output = X;
            fn $method(self, other: T) -> X {
                self.apply(Binary::$int, Binary::$float, other)
            }
        }
    )*};
}
operators!(Add add Add FloatAdd, Sub sub Sub FloatSub, Mul mul Mul FloatMul, Div div SDiv FloatDiv);
operators!(Rem rem SRem SRem, Shl shl Shl Shl, Shr shr LShr LShr);
operators!(BitAnd bitand And And, BitOr bitor Or Or, BitXor bitxor Xor Xor);

impl Not for X {
    type Output = X;
    fn not(self) -> X {
        build(|terms| terms.not(self.0))
    }
}

impl X {
    fn apply(self, int: Binary, float: Binary, other: impl Operand) -> X {
        let other = other.like(self);
        build(|terms| {
            terms.binary(if terms.sort(self.0).is_float() { float } else { int }, self.0, other.0)
        })
    }

    fn is(self, other: impl Operand) -> X {
        self.apply(Binary::Eq, Binary::FloatEq, other)
    }

    fn lt(self, other: impl Operand) -> X {
        self.apply(Binary::Slt, Binary::FloatLt, other)
    }

    fn gt(self, other: impl Operand) -> X {
        other.like(self).lt(self)
    }

    fn within(self, low: impl Operand, high: impl Operand) -> X {
        !self.lt(low) & !self.gt(high)
    }

    fn pick(self, a: X, b: impl Operand) -> X {
        let b = b.like(a);
        build(|terms| terms.ite(self.0, a.0, b.0))
    }

    fn signed(self, width: u8) -> X {
        build(|terms| terms.resize(self.0, width, true))
    }

    fn unsigned(self, width: u8) -> X {
        build(|terms| terms.resize(self.0, width, false))
    }

    fn unary(self, op: Unary, sort: Sort) -> X {
        build(|terms| terms.unary(op, self.0, sort))
    }
}

fn int(value: i128) -> X {
    build(|terms| terms.bits(32, value as u128))
}

#[derive(Default)]
struct Inputs(Model);

impl Inputs {
    fn input(&mut self, sort: Sort, bits: u128) -> X {
        let key = self.0.len() as u32;
        self.0.set(key, bits & sort.mask());
        build(|terms| terms.var(key, sort))
    }

    fn int(&mut self, width: u8, start: i128) -> X {
        self.input(Sort::Bits(width), start as u128)
    }

    fn byte(&mut self, start: i128) -> X {
        self.int(8, start).unsigned(32)
    }

    fn double(&mut self, start: f64) -> X {
        self.input(Sort::Float64, start.to_bits().into())
    }

    fn answer(&self, path: &[X], goal: X, budget: u64, seed: u64) -> Answer {
        TERMS.with_borrow(|terms| {
            let mut query: Vec<Term> = path.iter().map(|x| x.0).collect();
            assert!(all_hold(terms, &query, &self.0), "the start must be on the path");
            let answer =
                Path::new(terms, &query, &self.0).solve(terms, path.len(), &[goal.0], budget, seed);
            if let Answer::Sat(changes) = &answer {
                let mut model = self.0.clone();
                model.extend(changes.iter());
                query.push(goal.0);
                assert!(all_hold(terms, &query, &model));
            }
            answer
        })
    }

    /// Nine seeds in ten must succeed within `budget`.
    #[track_caller]
    fn solves(&self, path: &[X], goal: X, budget: u64) {
        let is_solved =
            |&seed: &u64| matches!(self.answer(path, goal, budget, seed), Answer::Sat(_));
        let solved = (0..20).filter(is_solved).count();
        assert!(solved >= 18, "{solved} of 20");
    }

    #[track_caller]
    fn gives(&self, path: &[X], goal: X, changes: &[(u32, u128)]) {
        assert_eq!(
            self.answer(path, goal, 5000, 0),
            Answer::Sat(changes.iter().copied().collect())
        );
    }

    #[track_caller]
    fn refutes(&self, path: &[X], goal: X) {
        assert_eq!(self.answer(path, goal, 50_000, 0), Answer::Unsat);
    }
}

#[test]
fn answers_are_on_the_boundary_and_change_little() {
    let mut inputs = Inputs::default();
    let (x, y, d) = (inputs.int(32, 0), inputs.int(32, 0), inputs.double(0.0));
    inputs.gives(&[], x.gt(100), &[(0, 101)]);
    inputs.gives(&[], !x.is(0), &[(0, 1)]);
    inputs.gives(&[], x.lt(-5), &[(0, -6i32 as u32 as u128)]);
    inputs.gives(&[], (x / 1000).is(48), &[(0, 48_000)]);
    inputs.gives(&[x.is(0)], (x + y * 3).gt(100), &[(1, 34)]);
    inputs.gives(&[], !(x & 0x10).is(0), &[(0, 16)]);
    inputs.gives(&[], d.gt(620.0), &[(2, 621f64.to_bits().into())]);
    inputs.gives(&[], !d.lt(0.25), &[(2, 1f64.to_bits().into())]);
}

#[test]
fn bounds_refute() {
    let mut inputs = Inputs::default();
    let (x, y, d) = (inputs.int(16, 1700).signed(32), inputs.int(32, 2000), inputs.double(700.0));
    inputs.refutes(&[x.gt(1600)], !x.gt(1200));
    inputs.refutes(&[x.within(0, 2000), y.within(0, 2000)], (x * y).gt(4_000_000));
    inputs.refutes(&[x.lt(y)], y.lt(x));
    inputs.refutes(&[(d - 1.0).gt(620.0)], !(d - 1.0).gt(590.0));
    inputs.refutes(&[y.within(1970, 2399), (y % 400).is(0)], !(y % 4).is(0));
}

#[test]
fn mixers_and_hashes() {
    let mix = |x: X| {
        let x = (x ^ x >> 30) * 0xBF58_476D_1CE4_E5B9;
        let x = (x ^ x >> 27) * 0x94D0_49BB_1331_11EB;
        x ^ x >> 31
    };
    let mut inputs = Inputs::default();
    let (x, seal, version) = (inputs.int(64, 0), inputs.int(64, 0), inputs.int(32, 0));
    inputs.solves(&[], mix(x).is(0x0123_4567_89AB_CDEF), 2000);
    let sealed = seal.is(mix(x + (version.unsigned(64) << 32)));
    inputs.solves(&[sealed, x.is(0)], version.gt(7), 2000);
    inputs.solves(&[], mix(x + 1).apply(Binary::URem, Binary::URem, 1000).is(3), 2000);
    let text = [0; 5].map(|start| inputs.byte(start));
    inputs.solves(
        &[],
        text.into_iter().fold(int(0), |hash, c| hash * 31 + c).is(99_162_322),
        20_000,
    );
}

#[test]
fn checksums() {
    let crc = |bytes: &[X]| {
        let bit = |crc: X, _| (crc & 0x8000).is(0).pick(crc << 1, crc << 1 ^ 0x1021) & 0xFFFF;
        bytes.iter().fold(int(0), |crc, &byte| (0..8).fold(crc ^ byte << 8, bit))
    };
    let mut inputs = Inputs::default();
    let frame = [0; 14].map(|start| inputs.byte(start));
    let is_intact = crc(&frame[..12]).is(frame[12] << 8 | frame[13]);
    inputs.solves(&[is_intact], frame[0].is(0x7E), 20_000);
    inputs.solves(&[], crc(&frame[..12]).is(0xBEEF), 50_000);
    let sum = frame.into_iter().fold(int(0), Add::add) & 0xFF;
    inputs.solves(&[sum.is(0)], frame[3].is(77), 5000);
}

#[test]
fn text_and_bytes() {
    let mut inputs = Inputs::default();
    let digits = [48; 5].map(|start| inputs.byte(start));
    let path = digits.map(|digit| digit.within(48, 57));
    let number = digits.into_iter().fold(int(0), |number, digit| number * 10 + (digit - 48));
    inputs.solves(&path, number.is(12_345), 5000);
    inputs.solves(&path, number.within(2950, 3050), 5000);
    let word = digits[..4].iter().fold(int(0), |word, &byte| word << 8 | byte);
    inputs.solves(&[], word.within(0x2000_1001, 0x2000_8000) & (word % 4).is(0), 5000);
    let table =
        build(|terms| terms.lookup(Sort::Bits(32), (0..256).map(|n| n * n % 251), digits[0].0));
    inputs.solves(&[], (table + digits[1]).is(500), 5000);
}

#[test]
fn sorted_arrays() {
    let mut inputs = Inputs::default();
    let array: Vec<X> = (0..16).map(|n| inputs.int(16, n).unsigned(32)).collect();
    let path: Vec<X> =
        array.windows(2).flat_map(|w| [w[1].gt(w[0]), !(w[1] - w[0]).gt(1024)]).collect();
    inputs.solves(&path, array[2].gt(500), 20_000);
    inputs.solves(&path, array[8].gt(5000), 50_000);
    inputs.solves(&path, (array[4] - array[3]).gt(511), 20_000);
}

#[test]
fn counts() {
    let mut inputs = Inputs::default();
    let line = [50; 48].map(|start| inputs.byte(start));
    let count = |test: fn(X) -> X| line.into_iter().fold(int(0), |n, x| test(x).pick(n + 1, n));
    let (dark, bright) = (count(|x| x.lt(8)), count(|x| x.is(255)));
    let marked = count(|x| x.within(120, 135));
    inputs.solves(&[], marked.is(29), 20_000);
    inputs.solves(&[], dark.is(16) & bright.is(16) & marked.is(16), 100_000);
    let (_, longest) = line.into_iter().fold((int(0), int(0)), |(run, longest), x| {
        let run = x.lt(8).pick(run + 1, 0);
        (run, run.gt(longest).pick(run, longest))
    });
    inputs.solves(&[], longest.gt(11), 100_000);
    inputs.solves(&[], dark.gt(9) & longest.is(1), 100_000);
}

#[test]
fn calendars() {
    let mut inputs = Inputs::default();
    let (year, day) = (inputs.int(32, 1971), inputs.int(32, 25));
    let path = [year.within(1970, 2399), day.within(25, 31)];
    inputs.solves(&path, (year % 4).is(0) & (year % 100).is(0) & !(year % 400).is(0), 10_000);
    let days = year * 365 + year / 4 - year / 100 + year / 400 + day;
    inputs.solves(&path, (days % 7).is(0) & day.is(31), 10_000);
}

#[test]
fn products() {
    let mut inputs = Inputs::default();
    let [v, u, s, a, g, m] = [0, 0, 1, 20, 0, 40].map(|start| inputs.int(32, start));
    let path = [
        v.within(0, 9000),
        u.within(0, v),
        s.within(1, 1_000_000),
        a.within(20, 150),
        g.within(-40, 40),
        m.within(40, 4000),
    ];
    let (net, wide) = ((a + g * 981 / 1000).signed(64), |x: X| x.signed(64));
    let (shed, available) = (wide(v) * wide(v) - wide(u) * wide(u), net * 2 * wide(s));
    inputs.solves(&path, net.gt(0) & shed.is(available) & u.gt(500) & s.gt(20_000), 100_000);
    let power = shed * wide(m) / 2 / wide(s);
    inputs.solves(
        &path,
        net.gt(0) & !shed.gt(available) & power.within(90_001, 90_499) & (m * g).lt(-30_000),
        200_000,
    );
    inputs.solves(&path, (v * v * 3 + v * 7).is(3 * 4321 * 4321 + 7 * 4321), 20_000);
    inputs.solves(&path, (v * m).is(1009 * 2003), 50_000);
    inputs.solves(&path, (v * v + u * u).is(s * s) & u.gt(10) & s.lt(20_000), 1_000_000);
}

#[test]
fn saturating_filters() {
    let mut inputs = Inputs::default();
    let [b0, b1, a1, mut x1, mut y1] =
        [1, 0, 0, 0, 0].map(|start| inputs.int(16, start).signed(64));
    let path = [a1.within(-16_383, 16_383)];
    let mut outputs = Vec::new();
    for _ in 0..4 {
        let x = inputs.int(16, 0).signed(64);
        let sum = b0 * x + b1 * x1 - a1 * y1;
        let wide = sum.lt(0).pick(sum - 8192, sum + 8192) / 16384;
        (x1, y1) = (x, (!wide.gt(32767)).pick((!wide.lt(-32768)).pick(wide, -32768), 32767));
        outputs.push(y1);
    }
    inputs.solves(
        &path,
        outputs[1].is(32767) & outputs[2].is(-32768) & outputs[3].is(32767),
        100_000,
    );
    inputs.solves(&path, x1.gt(1000) & y1.is(x1) & outputs[2].is(y1), 100_000);
}

#[test]
fn floats() {
    let mut inputs = Inputs::default();
    let [p, q, before, dt, target] =
        [100.0, 100.0, 0.0, 0.5, 0.0].map(|start| inputs.double(start));
    let path = [p.within(100.0, 1100.0), q.within(100.0, 1100.0), dt.within(0.001, 0.5)];
    let (rate, error) = ((p - before) / dt, p - target);
    inputs.solves(&path, (p - q).within(590.5, 620.0) & rate.within(0.5, 0.6), 20_000);
    inputs.solves(
        &path,
        error.unary(Unary::FloatAbs, Sort::Float64).lt(0.25) & rate.is(0.0),
        20_000,
    );
    let demand = error * 0.02 + rate * 0.1 + 0.5;
    inputs.solves(&path, (q / p).within(0.527, 0.529) & demand.within(0.0, 1.0), 20_000);
    inputs.solves(&[], (p * q + p / q).is(12.5), 50_000);
    inputs.solves(&[], (p * p - p).is(6.0), 50_000);
    inputs.solves(&[p.is(p), q.is(q)], !(p - q).is(p - q), 50_000);
    inputs.solves(&[p.gt(0.0)], (p + 1.0).is(p), 50_000);
    inputs.solves(&[], (p * 0.1).unary(Unary::FloatToSigned, Sort::Bits(32)).is(-77), 5000);
}
