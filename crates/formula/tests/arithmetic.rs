//! Holds the terms, their evaluator and the real solver to the IR's arithmetic.

use std::sync::atomic::AtomicBool;

use casewright_formula as formula;
use fastrand::Rng;
use ir::{Float, FloatOp, Int, IntOp, Relation, Scalar, Word};
use smt::{Answer, Binary, Effort, Model, Solver, Term, Terms};

const INT_OPS: [IntOp; 13] = {
    use IntOp::*;
    [Add, Sub, Mul, WrappingAdd, WrappingSub, WrappingMul, Div, Rem, And, Or, Xor, Shl, Shr]
};
const FLOAT_OPS: [FloatOp; 4] = [FloatOp::Add, FloatOp::Sub, FloatOp::Mul, FloatOp::Div];
const RELATIONS: [Relation; 6] =
    [Relation::Eq, Relation::Ne, Relation::Lt, Relation::Le, Relation::Gt, Relation::Ge];

type Function = fn(f64, f64) -> f64;
const MATH: [(&str, usize, Function); 10] = [
    ("fabs", 1, |x, _| x.abs()),
    ("sqrt", 1, |x, _| x.sqrt()),
    ("floor", 1, |x, _| x.floor()),
    ("ceil", 1, |x, _| x.ceil()),
    ("trunc", 1, |x, _| x.trunc()),
    ("round", 1, |x, _| x.round()),
    ("nearbyint", 1, |x, _| x.round_ties_even()),
    ("fmin", 2, |x, y| if x == y { x } else { x.min(y) }),
    ("fmax", 2, |x, y| if x == y { x } else { x.max(y) }),
    ("copysign", 2, f64::copysign),
];

/// A random expression, built as a term and computed by the IR side by side.
struct Case {
    terms: Terms,
    random: Rng,
    model: Model,
    /// Each variable has its value.
    premises: Vec<Term>,
    /// Each term has the IR's value.
    claims: Vec<Term>,
}

impl Case {
    fn new(seed: u64) -> Self {
        let (terms, model, premises, claims) = Default::default();
        let mut case = Self { terms, random: Rng::with_seed(seed), model, premises, claims };
        let ty = case.scalar();
        case.expression(ty, 2);
        case
    }

    fn int(&mut self) -> Int {
        let bits = self.random.choice([1, 5, 8, 16, 32, 32, 64, 64, 128]).unwrap();
        Int { bits, signed: bits > 1 && self.random.bool() }
    }

    fn scalar(&mut self) -> Scalar {
        match self.random.u8(..8) {
            0 => Scalar::Float(Float::Single),
            1 => Scalar::Float(Float::Double),
            _ => Scalar::Int(self.int()),
        }
    }

    fn leaf(&mut self, ty: Scalar) -> (Term, Word) {
        let sign = if self.random.bool() { 1 } else { -1 };
        let power = self.random.choice([0, 0, 1, 3, 4, 7, 8, 15, 16, 31, 32, 63, 64, 127]).unwrap();
        let word = match (ty, self.random.u8(..8)) {
            (Scalar::Float(float), 1) => {
                let special = [0.0, f64::INFINITY, f64::NAN, 5e-324, 1e-45, f64::MAX];
                float.word(self.random.choice(special).unwrap().copysign(sign.into()))
            }
            (Scalar::Float(float), 2..) => {
                let near = 2f64.powi(power) + f64::from(self.random.i8(-4..=4)) / 2.0;
                float.word(near * f64::from(sign))
            }
            (_, 0) => formula::word(ty, self.random.u128(..)),
            _ => {
                let near = Word::wrapping_add(Word::from(sign) << power, self.random.i128(-1..=1));
                formula::word(ty, near as u128)
            }
        };
        let constant = formula::constant(&mut self.terms, ty, word);
        if self.random.u8(..4) == 0 {
            return (constant, word);
        }
        let key = self.model.len() as u32;
        self.model.set(key, formula::bits(ty, word));
        let variable = self.terms.var(key, formula::sort(ty));
        let [x, y] = [variable, constant].map(|term| match ty {
            Scalar::Float(_) => formula::float_to_bits(&mut self.terms, term),
            _ => term,
        });
        self.premises.push(self.terms.eq(x, y));
        (variable, word)
    }

    fn expression(&mut self, ty: Scalar, depth: u32) -> (Term, Word) {
        if depth == 0 {
            return self.leaf(ty);
        }
        let depth = self.random.u32(..depth);
        let ((term, defined), result) = match (ty, self.random.u8(..8)) {
            (_, 0..3) => {
                let from = self.scalar();
                let (term, word) = self.expression(from, depth);
                (formula::convert(&mut self.terms, from, ty, term), ir::convert(from, ty, word))
            }
            (Scalar::Int(int), 3) => {
                let (from, relation) = (self.scalar(), self.random.choice(RELATIONS).unwrap());
                let [(a, x), (b, y)] = [(); 2].map(|()| self.expression(from, depth));
                let holds = match from {
                    Scalar::Float(float) => relation.holds(float.value(x), float.value(y)),
                    Scalar::Int(from) => from.compare(relation, x, y),
                    Scalar::Pointer => unreachable!(),
                };
                let term = formula::compare(&mut self.terms, relation, from, a, b);
                ((self.terms.flag(term, int.bits), Term::TRUE), Ok(holds.into()))
            }
            (Scalar::Int(int), _) => {
                let op = self.random.choice(INT_OPS).unwrap();
                let right = if matches!(op, IntOp::Shl | IntOp::Shr) { self.int() } else { int };
                let [(a, x), (b, y)] =
                    [ty, Scalar::Int(right)].map(|ty| self.expression(ty, depth));
                (formula::int_op(&mut self.terms, op, int, a, b, right), int.apply(op, x, y))
            }
            (Scalar::Float(float), 3..5) => {
                let (name, arity, function) = self.random.choice(MATH).unwrap();
                let [(a, x), (b, y)] = [self.expression(ty, depth), self.leaf(ty)];
                let term = formula::math(&mut self.terms, name, &[a, b][..arity]).unwrap();
                ((term, Term::TRUE), Ok(float.word(function(float.value(x), float.value(y)))))
            }
            (Scalar::Float(float), _) => {
                let op = self.random.choice(FLOAT_OPS).unwrap();
                let [(a, x), (b, y)] = [(); 2].map(|()| self.expression(ty, depth));
                let term = formula::float_op(&mut self.terms, op, a, b);
                ((term, Term::TRUE), Ok(float.apply(op, x, y)))
            }
            (Scalar::Pointer, _) => unreachable!(),
        };
        let Ok(word) = result else {
            self.claims.push(self.terms.not(defined));
            return self.leaf(ty);
        };
        let expected = formula::constant(&mut self.terms, ty, word);
        self.claims.extend([defined, self.terms.binary(Binary::Eq, term, expected)]);
        (term, word)
    }
}

/// `CASEWRIGHT_TEST_SCALE` multiplies the number of seeds.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("CASEWRIGHT_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap())
}

#[test]
fn the_evaluator_agrees_with_the_ir() {
    for seed in seeds(50_000) {
        let Case { mut terms, model, claims, .. } = Case::new(seed);
        let all = terms.all(claims);
        assert_eq!(terms.eval(all, &model), 1, "seed {seed}");
    }
}

/// Both ways round, or premises that the solver misread as contradictory would prove anything.
#[test]
fn the_solver_agrees_with_the_ir() {
    let interrupted = AtomicBool::new(false);
    let mut solver = Solver::new(&interrupted).unwrap();
    let effort = Effort::work(100_000_000);
    for seed in seeds(600) {
        let Case { mut terms, premises, claims, .. } = Case::new(seed);
        let right = terms.all(claims);
        let wrong = terms.not(right);
        let mut check = |claim| solver.check(&terms, &[&premises[..], &[claim]].concat(), effort);
        assert!(matches!(check(right), Answer::Sat(_)), "seed {seed}");
        assert_eq!(check(wrong), Answer::Unsat, "seed {seed}");
    }
}

#[test]
fn arithmetic_on_promoted_bytes_is_plainly_defined() {
    let (mut terms, int) = (Terms::new(), Int { bits: 32, signed: true });
    let [a, b] = [0, 1].map(|key| {
        let byte = terms.var(key, formula::sort(Scalar::Int(Int::U8)));
        formula::convert(&mut terms, Scalar::Int(Int::U8), Scalar::Int(int), byte).0
    });
    let eight = terms.bits(32, 8);
    let cases = [
        (IntOp::Add, b),
        (IntOp::Sub, b),
        (IntOp::Mul, b),
        (IntOp::Div, eight),
        (IntOp::Shl, eight),
    ];
    for (op, right) in cases {
        assert_eq!(formula::int_op(&mut terms, op, int, a, right, int).1, Term::TRUE, "{op:?}");
    }
}
