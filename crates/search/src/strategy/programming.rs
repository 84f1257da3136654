//! Solving a whole path at once as a mixed-integer program. `linear` (TAO) reads the program's
//! coefficients from the path condition; `relaxation` (Gupta, Mathur and Soffa) measures them, and
//! so also approaches what is not linear, a step for each new witness.

use std::collections::BTreeMap;

use ir::*;
use microlp::{ComparisonOp, OptimizationDirection, Problem};
use smt::{Model, Terms};

use super::Tactic;
use super::agenda::Agenda;
use super::traced::Traced;
use crate::linear::{Atom, Slopes};
use crate::search::{Search, Work};
use crate::values::number;

const MOST_ROWS: usize = 200;
const MOST_VARIABLES: usize = 64;
/// Further than this, a double no longer tells the solver's tolerances from whole numbers.
const FURTHEST_MOVE: f64 = 1e9;
/// Stands in for strictness between floats.
const MARGIN: f64 = 1e-4;

pub struct Programming {
    measured: bool,
    agenda: Agenda,
}

impl Programming {
    pub fn linear() -> Self {
        Self { measured: false, agenda: Agenda::default() }
    }

    pub fn relaxation() -> Self {
        Self { measured: true, agenda: Agenda::default() }
    }
}

/// `residual + slopes · move` must stand in `relation` to zero.
struct Row {
    relation: Relation,
    residual: f64,
    slopes: Slopes,
    margin: f64,
}

impl Tactic<'_> for Programming {
    fn step(&mut self, search: &mut Search) -> bool {
        let Some((goal, witness, _)) = self.agenda.next(search, false) else { return false };
        let mut traced = Traced::new(search, &witness.seed, false);
        let Some(miss) = traced.chances(goal).into_iter().next() else { return true };
        let Some((prefix, turn)) = traced.turn(search.program, &miss) else { return true };
        let mut atoms = Vec::new();
        for term in traced.slice(prefix, &[turn]) {
            Atom::split(&traced.trace.terms, term, true, &mut atoms);
        }

        let (terms, start, shape) =
            (&traced.trace.terms, &traced.trace.start, search.machine.shape());
        let row = |atom: &Atom| {
            let residual = atom.residual(terms, start);
            let slopes = if self.measured {
                measure(atom, residual, terms, start, shape)
            } else {
                atom.slopes(terms)?
            };
            let margin = if terms.sort(atom.left).is_float() { MARGIN } else { 1.0 };
            let finite = residual.is_finite() && slopes.values().all(|slope| slope.is_finite());
            (finite && !slopes.is_empty()).then_some(Row {
                relation: atom.relation,
                residual,
                slopes,
                margin,
            })
        };
        let rows: Vec<Row> = atoms.iter().rev().take(MOST_ROWS).filter_map(row).collect();
        let values: BTreeMap<u32, Word> =
            witness.seed.input.iter().map(|&(slot, value)| (slot.0, value)).collect();
        // An equality to be broken can be broken either way.
        let changes = [Relation::Gt, Relation::Lt]
            .into_iter()
            .find_map(|side| solve(&rows, side, &values, shape));
        search.spent +=
            50_000 + 5_000 * rows.iter().map(|row| row.slopes.len() as Work).sum::<Work>();
        if let Some(changes) = changes {
            search.attempt(&witness.seed, &changes);
        }
        true
    }
}

/// How the residual moves when each of its variables moves by one.
fn measure(atom: &Atom, residual: f64, terms: &Terms, start: &Model, shape: &Shape) -> Slopes {
    let slope = |(key, sort): (u32, smt::Sort)| {
        let (mut moved, bits) = (start.clone(), start.get(key)?);
        let at_top = matches!(shape.slots[SlotId(key)].scalar(), Scalar::Int(int) if int.wrap(bits as Word) == int.max());
        let step = if at_top { -1 } else { 1 };
        moved.set(
            key,
            if sort.is_float() {
                sort.float_bits(sort.float(bits) + 1.0)
            } else {
                bits.wrapping_add_signed(step) & sort.mask()
            },
        );
        Some((key, (atom.residual(terms, &moved) - residual) * step as f64))
            .filter(|slope| slope.1 != 0.0)
    };
    terms
        .variables(&[atom.left, atom.right])
        .into_iter()
        .take(MOST_VARIABLES)
        .filter_map(slope)
        .collect()
}

/// The smallest total move that meets every row.
fn solve(
    rows: &[Row],
    broken_equality: Relation,
    values: &BTreeMap<u32, Word>,
    shape: &Shape,
) -> Option<Input> {
    let mut problem = Problem::new(OptimizationDirection::Minimize);
    let mut moves = BTreeMap::new();
    for &key in rows.iter().flat_map(|row| row.slopes.keys()) {
        let (ty, now) = (shape.slots[SlotId(key)].scalar(), *values.get(&key)?);
        if moves.len() < MOST_VARIABLES && ty != Scalar::Pointer && !moves.contains_key(&key) {
            let room = |end: Word| (end.abs_diff(now) as f64).min(FURTHEST_MOVE);
            // A move is an upward part less a downward part, so that its size is linear.
            let parts = match ty {
                Scalar::Int(int) => {
                    [int.max(), int.min()].map(|end| problem.add_integer_var(1.0, (0.0, room(end))))
                }
                _ => [(); 2].map(|()| problem.add_var(1.0, (0.0, FURTHEST_MOVE))),
            };
            moves.insert(key, parts);
        }
    }
    for row in rows {
        let (op, margin) = match row.relation {
            Relation::Ne
                if row.residual > 0.0 || row.residual == 0.0 && broken_equality == Relation::Gt =>
            {
                (ComparisonOp::Ge, row.margin)
            }
            Relation::Gt => (ComparisonOp::Ge, row.margin),
            Relation::Lt | Relation::Ne => (ComparisonOp::Le, -row.margin),
            Relation::Eq => (ComparisonOp::Eq, 0.0),
            Relation::Ge => (ComparisonOp::Ge, 0.0),
            Relation::Le => (ComparisonOp::Le, 0.0),
        };
        let parts = row.slopes.iter().filter_map(|(key, &slope)| {
            moves.get(key).map(|&[up, down]| [(up, slope), (down, -slope)])
        });
        problem.add_constraint(parts.flatten().collect::<Vec<_>>(), op, margin - row.residual);
    }
    let mut options = microlp::SolveOptions::default();
    options.node_limit = Some(300);
    let solution = problem.solve_with(options).ok()?.into_solution().ok()?;
    let change = |(&key, &[up, down]): (&u32, &[microlp::Variable; 2])| {
        let (ty, distance) = (shape.slots[SlotId(key)].scalar(), solution[up] - solution[down]);
        let value = match ty {
            Scalar::Int(int) => int.wrap(values[&key].wrapping_add(distance.round() as Word)),
            Scalar::Float(float) => float.word(number(ty, values[&key])? + distance),
            Scalar::Pointer => return None,
        };
        Some((SlotId(key), value))
    };
    moves.iter().map(change).collect()
}
