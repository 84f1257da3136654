//! A path's comparisons as linear functions of how far each input moves.

use std::collections::BTreeMap;

use smt::{Binary, Evaluator, Model, Node, Term, Terms, Unary};

use ir::Relation;

/// How much a value changes for each unit of change in a variable, by key.
pub type Slopes = BTreeMap<u32, f64>;

/// That `left` stands in `relation` to `right`.
#[derive(Clone, Copy, Debug)]
pub struct Atom {
    pub relation: Relation,
    pub left: Term,
    pub right: Term,
    pub unsigned: bool,
}

impl Atom {
    /// The comparisons that `term` is a conjunction of, as far as it is one.
    pub fn split(terms: &Terms, term: Term, holds: bool, atoms: &mut Vec<Atom>) {
        let (op, left, right) = match terms.node(term) {
            Node::Unary(Unary::Not, inner) => return Self::split(terms, inner, !holds, atoms),
            Node::Binary(op, left, right) => (op, left, right),
            _ => return,
        };
        let relation = match (op, holds) {
            (Binary::And, true) | (Binary::Or, false) => {
                return [left, right]
                    .into_iter()
                    .for_each(|part| Self::split(terms, part, holds, atoms));
            }
            (Binary::Eq | Binary::FloatEq, _) => Relation::Eq,
            (Binary::Slt | Binary::Ult | Binary::FloatLt, _) => Relation::Lt,
            (Binary::FloatLe, _) => Relation::Le,
            _ => return,
        };
        let relation = if holds { relation } else { relation.negated() };
        atoms.push(Atom { relation, left, right, unsigned: op == Binary::Ult });
    }

    /// `left - right` under a model.
    pub fn residual(&self, terms: &Terms, model: &Model) -> f64 {
        let (sort, mut evaluator) = (terms.sort(self.left), Evaluator::new(terms, model));
        let (left, right) = (evaluator.value(self.left), evaluator.value(self.right));
        match self.relation {
            _ if sort.is_float() => sort.float(left) - sort.float(right),
            Relation::Eq | Relation::Ne => sort.signed(left.wrapping_sub(right)) as f64,
            _ if self.unsigned => left as f64 - right as f64,
            _ => sort.signed(left) as f64 - sort.signed(right) as f64,
        }
    }

    /// The slopes of the residual, if it is linear short of overflow.
    pub fn slopes(&self, terms: &Terms) -> Option<Slopes> {
        let mut slopes = Slopes::new();
        let mut pending = vec![(self.left, 1.0), (self.right, -1.0)];
        for _ in 0..LARGEST_SUM {
            let Some((term, factor)) = pending.pop() else {
                slopes.retain(|_, slope| *slope != 0.0);
                return Some(slopes);
            };
            let constant = |term: Term| {
                let (sort, bits) = (terms.sort(term), terms.as_const(term)?);
                Some(if sort.is_float() { sort.float(bits) } else { sort.signed(bits) as f64 })
            };
            match terms.node(term) {
                Node::Const(_) => {}
                Node::Var(key) => *slopes.entry(key).or_default() += factor,
                Node::Unary(
                    Unary::ZeroExtend
                    | Unary::SignExtend
                    | Unary::FloatToFloat
                    | Unary::SignedToFloat
                    | Unary::UnsignedToFloat,
                    inner,
                ) => pending.push((inner, factor)),
                Node::Unary(Unary::FloatNeg, inner) => pending.push((inner, -factor)),
                Node::Binary(Binary::Add | Binary::FloatAdd, a, b) => {
                    pending.extend([(a, factor), (b, factor)])
                }
                Node::Binary(Binary::Sub | Binary::FloatSub, a, b) => {
                    pending.extend([(a, factor), (b, -factor)])
                }
                Node::Binary(Binary::Mul | Binary::FloatMul, a, b) => {
                    pending.push(
                        constant(b)
                            .map(|by| (a, factor * by))
                            .or(constant(a).map(|by| (b, factor * by)))?,
                    );
                }
                Node::Binary(Binary::FloatDiv, a, b) => pending.push((a, factor / constant(b)?)),
                Node::Binary(Binary::Shl, a, b) => pending.push((a, factor * constant(b)?.exp2())),
                _ => return None,
            }
        }
        None
    }
}

/// In nodes, counted once for each use.
const LARGEST_SUM: usize = 2000;
