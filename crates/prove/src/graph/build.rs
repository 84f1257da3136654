//! Constructors that simplify as they build.

use ir::{FloatOp, Int, IntOp, Relation, Scalar, Word};

use super::{BOOL, Expr, Graph, Node};
use crate::range::{Range, is_tracked};

impl Graph {
    pub fn not(&mut self, node: Node) -> Node {
        match self.expr(node) {
            Expr::Not(inner) => inner,
            _ => self.add(Expr::Not(node), BOOL),
        }
    }

    /// `node` if `holds`, else its negation.
    pub fn literal(&mut self, node: Node, holds: bool) -> Node {
        if holds { node } else { self.not(node) }
    }

    pub fn are_opposite(&self, a: Node, b: Node) -> bool {
        self.expr(a) == Expr::Not(b) || self.expr(b) == Expr::Not(a)
    }

    pub fn and(&mut self, a: Node, b: Node) -> Node {
        match (a.min(b), a.max(b)) {
            (Node::FALSE, _) => Node::FALSE,
            (Node::TRUE, other) => other,
            (a, b) if a == b => a,
            (a, b) if self.are_opposite(a, b) => Node::FALSE,
            (a, b) => self.add(Expr::And(a, b), BOOL),
        }
    }

    pub fn or(&mut self, a: Node, b: Node) -> Node {
        let (not_a, not_b) = (self.not(a), self.not(b));
        let neither = self.and(not_a, not_b);
        self.not(neither)
    }

    pub fn all(&mut self, nodes: impl IntoIterator<Item = Node>) -> Node {
        nodes.into_iter().fold(Node::TRUE, |all, node| self.and(all, node))
    }

    pub fn any(&mut self, nodes: impl IntoIterator<Item = Node>) -> Node {
        nodes.into_iter().fold(Node::FALSE, |any, node| self.or(any, node))
    }

    pub fn ite(&mut self, test: Node, then: Node, otherwise: Node) -> Node {
        let ty = self.ty(then);
        match (self.expr(test), then, otherwise) {
            _ if test == Node::TRUE || then == otherwise => then,
            _ if test == Node::FALSE => otherwise,
            (Expr::Not(inner), ..) => self.ite(inner, otherwise, then),
            (_, Node::TRUE, _) => self.or(test, otherwise),
            (_, _, Node::FALSE) => self.and(test, then),
            (_, Node::FALSE, _) | (_, _, Node::TRUE) => {
                let (then, otherwise) = (self.not(then), self.not(otherwise));
                let opposite = self.ite(test, then, otherwise);
                self.not(opposite)
            }
            _ if self.root(then) == self.root(otherwise) => {
                let (near, far) = (self.displacement(then), self.displacement(otherwise));
                let bytes = self.ite(test, near, far);
                self.offset(self.root(then), bytes)
            }
            _ => self.add(Expr::Ite(test, then, otherwise), ty),
        }
    }

    /// Whether `op` is defined on all values of its operands.
    pub fn is_total(&self, op: IntOp, left: Node, right: Node) -> bool {
        use IntOp::*;
        let int = self.int_of(left);
        match is_tracked(self.ty(left)) && is_tracked(self.ty(right)) {
            true => Range::is_defined(op, int, self.range(left), self.range(right)),
            false => matches!(op, WrappingAdd | WrappingSub | WrappingMul | And | Or | Xor),
        }
    }

    pub fn int(&mut self, op: IntOp, left: Node, right: Node) -> Node {
        use IntOp::*;
        let (ty, int) = (self.ty(left), self.int_of(left));
        let constants = (self.value(left), self.value(right));
        if let (Some(a), Some(b)) = constants
            && let Ok(word) = int.apply(op, a, b)
        {
            return self.constant(ty, word);
        }
        let op = match (op, self.is_total(op, left, right)) {
            (Add, true) => WrappingAdd,
            (Sub, true) => WrappingSub,
            (Mul, true) => WrappingMul,
            _ => op,
        };
        match (op, constants) {
            (WrappingAdd | WrappingMul | And | Or | Xor, (Some(_), None)) => {
                self.int(op, right, left)
            }
            (WrappingAdd | WrappingSub | Or | Xor | Shr, (_, Some(0)))
            | (WrappingMul | Div, (_, Some(1))) => left,
            (WrappingSub | Xor, _) if left == right => self.constant(ty, 0),
            (WrappingAdd, (_, Some(more))) => match self.expr(left) {
                Expr::Int(WrappingAdd, inner, first) if self.value(first).is_some() => {
                    let first = self.value(first).unwrap_or_default();
                    self.int_by(op, inner, first.wrapping_add(more))
                }
                _ => self.add(Expr::Int(op, left, right), ty),
            },
            (And | Or, _) => match (self.truth_in(left), self.truth_in(right)) {
                // Flags that are folded with `&` and `|` stay Boolean.
                (Some(a), Some(b)) => {
                    let truth = if op == And { self.and(a, b) } else { self.or(a, b) };
                    self.convert(truth, ty)
                }
                _ => self.add(Expr::Int(op, left, right), ty),
            },
            _ => self.add(Expr::Int(op, left, right), ty),
        }
    }

    pub fn int_by(&mut self, op: IntOp, left: Node, right: Word) -> Node {
        let right = self.constant(self.ty(left), right);
        self.int(op, left, right)
    }

    /// The Boolean of which `node` is the integer form.
    fn truth_in(&self, node: Node) -> Option<Node> {
        match self.expr(node) {
            _ if self.ty(node) == BOOL => Some(node),
            Expr::Constant(0) => Some(Node::FALSE),
            Expr::Constant(1) => Some(Node::TRUE),
            Expr::Convert(inner) if self.ty(inner) == BOOL && self.int_of(node).bits > 1 => {
                Some(inner)
            }
            _ => None,
        }
    }

    pub fn float(&mut self, op: FloatOp, left: Node, right: Node) -> Node {
        match (self.ty(left), self.value(left), self.value(right)) {
            (ty @ Scalar::Float(float), Some(a), Some(b)) => {
                self.constant(ty, float.apply(op, a, b))
            }
            (ty, ..) => self.add(Expr::Float(op, left, right), ty),
        }
    }

    pub fn compare(&mut self, relation: Relation, left: Node, right: Node) -> Node {
        let is_float = matches!(self.ty(left), Scalar::Float(_));
        match relation {
            Relation::Gt => self.compare(Relation::Lt, right, left),
            Relation::Ge => self.compare(Relation::Le, right, left),
            Relation::Ne | Relation::Le if relation == Relation::Ne || !is_float => {
                let opposite = self.compare(relation.negated(), left, right);
                self.not(opposite)
            }
            _ if is_float => self.add(Expr::Compare(relation, left, right), BOOL),
            _ => self.compare_ints(relation, left, right),
        }
    }

    pub fn compare_with(&mut self, relation: Relation, left: Node, right: Word) -> Node {
        let right = self.constant(self.ty(left), right);
        self.compare(relation, left, right)
    }

    fn compare_ints(&mut self, relation: Relation, left: Node, right: Node) -> Node {
        let int = self.int_of(left);
        let widened = |node| match self.expr(node) {
            Expr::Convert(inner) if self.is_widening(inner, self.ty(node)) => Some(inner),
            _ => None,
        };
        let fits = |word, narrow| Range::of(self.ty(narrow)).contains(word);
        match (widened(left), self.value(left), widened(right), self.value(right)) {
            _ if left == right => self.constant(BOOL, Word::from(relation == Relation::Eq)),
            (_, Some(a), _, Some(b)) => self.constant(BOOL, int.compare(relation, a, b).into()),
            (_, Some(_), ..) if relation == Relation::Eq => self.compare(relation, right, left),
            (.., Some(word)) if relation == Relation::Eq && int == Int::BOOL => {
                self.literal(left, word == 1)
            }
            (Some(narrow), .., Some(word)) if fits(word, narrow) => {
                self.compare_with(relation, narrow, word)
            }
            (_, Some(word), Some(narrow), _) if fits(word, narrow) => {
                self.compare_with(Relation::Gt, narrow, word)
            }
            (Some(a), _, Some(b), _) if self.ty(a) == self.ty(b) => self.compare(relation, a, b),
            _ => self
                .compare_arms(relation, left, right)
                .unwrap_or_else(|| self.add(Expr::Compare(relation, left, right), BOOL)),
        }
    }

    /// A comparison that each arm of a choice decides is a matter of the choice alone.
    fn compare_arms(&mut self, relation: Relation, left: Node, right: Node) -> Option<Node> {
        let Expr::Ite(test, then, otherwise) = self.expr(left) else { return None };
        let decide = |arm| {
            Range::compare(relation, self.ty(arm), self.range(arm), self.range(right)).value()
        };
        let (then, otherwise) = (decide(then)?, decide(otherwise)?);
        let (then, otherwise) = (self.constant(BOOL, then), self.constant(BOOL, otherwise));
        Some(self.ite(test, then, otherwise))
    }

    /// Whether every value of the integer `node`'s type is one of `into`.
    fn is_widening(&self, node: Node, into: Scalar) -> bool {
        matches!((self.ty(node), into), (Scalar::Int(_), Scalar::Int(_)))
            && is_tracked(into)
            && Range::of(self.ty(node)).within(Range::of(into))
    }

    pub fn convert(&mut self, node: Node, into: Scalar) -> Node {
        let from = self.ty(node);
        if let Some(Ok(word)) = self.value(node).map(|word| ir::convert(from, into, word)) {
            return self.constant(into, word);
        }
        match self.expr(node) {
            _ if from == into => node,
            Expr::Convert(inner) if self.is_widening(inner, from) => self.convert(inner, into),
            _ => self.add(Expr::Convert(node), into),
        }
    }

    /// Whether the operation that made `node` is within its domain.
    pub fn defined(&mut self, node: Node) -> Node {
        let total = match (self.expr(node), self.ty(node)) {
            (Expr::Int(op, left, right), _) => self.is_total(op, left, right),
            (Expr::Convert(value), Scalar::Int(_)) => matches!(self.ty(value), Scalar::Int(_)),
            _ => true,
        };
        if total { Node::TRUE } else { self.add(Expr::Defined(node), BOOL) }
    }

    /// What `pointer` is derived from.
    pub fn root(&self, pointer: Node) -> Node {
        match self.expr(pointer) {
            Expr::Offset(root, _) => root,
            _ => pointer,
        }
    }

    /// How many bytes `pointer` lies past its root.
    pub fn displacement(&mut self, pointer: Node) -> Node {
        match self.expr(pointer) {
            Expr::Offset(_, bytes) => bytes,
            _ => self.constant(Scalar::Int(Int { signed: true, ..self.int_of(pointer) }), 0),
        }
    }

    pub fn offset(&mut self, pointer: Node, bytes: Node) -> Node {
        let (root, before) = (self.root(pointer), self.displacement(pointer));
        let bytes = self.convert(bytes, self.ty(before));
        let bytes = self.int(IntOp::WrappingAdd, before, bytes);
        match self.value(bytes) {
            Some(0) => root,
            _ => self.add(Expr::Offset(root, bytes), self.ty(root)),
        }
    }

    pub fn offset_by(&mut self, pointer: Node, bytes: Word) -> Node {
        let bytes = self.constant(Scalar::Int(Int::I64), bytes);
        self.offset(pointer, bytes)
    }
}
