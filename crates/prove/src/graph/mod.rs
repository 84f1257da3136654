//! Values as one shared graph of C operations, each with the range that it has on any path.
//!
//! An operation outside its domain has an arbitrary value. A pointer is an unsigned integer.

mod build;

use ir::{FloatOp, Int, IntOp, Relation, Scalar, Word};
use rustc_hash::FxHashMap;

use crate::range::{Range, is_tracked, key};

pub const BOOL: Scalar = Scalar::Int(Int::BOOL);

/// A node is always newer than its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

impl Node {
    pub const FALSE: Node = Node(0);
    pub const TRUE: Node = Node(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Constant(Word),
    Variable,
    Not(Node),
    And(Node, Node),
    Ite(Node, Node, Node),
    Int(IntOp, Node, Node),
    Float(FloatOp, Node, Node),
    /// `Eq` or `Lt`, or for floats also `Le`.
    Compare(Relation, Node, Node),
    Convert(Node),
    /// A root, which is no `Offset`, plus a signed number of bytes.
    Offset(Node, Node),
    /// Whether an `Int` or `Convert` node is within its domain.
    Defined(Node),
}

impl Expr {
    pub fn operands(self) -> impl Iterator<Item = Node> {
        let operands = match self {
            Expr::Constant(_) | Expr::Variable => [None; 3],
            Expr::Not(a) | Expr::Convert(a) | Expr::Defined(a) => [Some(a), None, None],
            Expr::And(a, b)
            | Expr::Int(_, a, b)
            | Expr::Float(_, a, b)
            | Expr::Compare(_, a, b)
            | Expr::Offset(a, b) => [Some(a), Some(b), None],
            Expr::Ite(a, b, c) => [Some(a), Some(b), Some(c)],
        };
        operands.into_iter().flatten()
    }
}

pub struct Graph {
    nodes: Vec<(Expr, Scalar, Range)>,
    interned: FxHashMap<(Expr, Scalar), Node>,
}

impl Default for Graph {
    fn default() -> Self {
        let mut graph = Self { nodes: Vec::new(), interned: FxHashMap::default() };
        graph.constant(BOOL, 0);
        graph.constant(BOOL, 1);
        graph
    }
}

impl Graph {
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn expr(&self, node: Node) -> Expr {
        self.nodes[node.index()].0
    }

    pub fn ty(&self, node: Node) -> Scalar {
        self.nodes[node.index()].1
    }

    pub fn int_of(&self, node: Node) -> Int {
        match self.ty(node) {
            Scalar::Int(int) => int,
            _ => unreachable!("only integers and pointers are used as integers"),
        }
    }

    pub fn range(&self, node: Node) -> Range {
        self.nodes[node.index()].2
    }

    pub fn value(&self, node: Node) -> Option<Word> {
        match self.expr(node) {
            Expr::Constant(word) => Some(word),
            _ => None,
        }
    }

    /// The range of `expr` given those of its operands. With `defined`, values that only
    /// undefined behaviour gives are left out.
    pub fn transfer(
        &self,
        (expr, ty): (Expr, Scalar),
        defined: bool,
        mut range: impl FnMut(Node) -> Range,
    ) -> Range {
        let mut ranges = [Range::ALL; 3];
        for (slot, operand) in ranges.iter_mut().zip(expr.operands()) {
            *slot = range(operand);
            if slot.is_empty() {
                return Range::EMPTY;
            }
        }
        let [a, b, c] = ranges;
        match (expr, ty) {
            _ if !is_tracked(ty) => Range::ALL,
            (Expr::Constant(word), Scalar::Float(float)) => Range::only(key(float.value(word))),
            (Expr::Constant(word), _) => Range::only(word),
            (Expr::Not(_), _) => Range::new(1 - a.high, 1 - a.low),
            (Expr::And(..), _) => Range::new(a.low & b.low, a.high & b.high),
            (Expr::Ite(..), _) => b.hull(c),
            (Expr::Compare(relation, left, _), _) => Range::compare(relation, self.ty(left), a, b),
            (Expr::Convert(value), _) => a.convert(self.ty(value), ty),
            (Expr::Int(op, _, right), Scalar::Int(int)) if is_tracked(self.ty(right)) => {
                let exact = Range::exact(op, int, a, b);
                match Range::is_defined(op, int, a, b) {
                    true => exact.wrapped(int),
                    false if defined && int.signed => exact.meet(Range::of(ty)),
                    false => Range::of(ty),
                }
            }
            _ => Range::of(ty),
        }
    }

    fn add(&mut self, expr: Expr, ty: Scalar) -> Node {
        if let Some(&node) = self.interned.get(&(expr, ty)) {
            return node;
        }
        let range = self.transfer((expr, ty), false, |operand| self.range(operand));
        let node = match (expr, ty, range.value()) {
            (Expr::Constant(_), ..) | (_, Scalar::Float(_), _) | (.., None) => {
                self.push(expr, ty, range)
            }
            (.., Some(word)) => self.constant(ty, word),
        };
        self.interned.insert((expr, ty), node);
        node
    }

    fn push(&mut self, expr: Expr, ty: Scalar, range: Range) -> Node {
        self.nodes.push((expr, ty, range));
        Node(self.nodes.len() as u32 - 1)
    }

    pub fn constant(&mut self, ty: Scalar, word: Word) -> Node {
        let word = if let Scalar::Int(int) = ty { int.wrap(word) } else { word };
        self.add(Expr::Constant(word), ty)
    }

    pub fn variable(&mut self, ty: Scalar) -> Node {
        self.push(Expr::Variable, ty, Range::of(ty))
    }

    /// Confines an integer variable. Nodes that already use it keep their wider ranges.
    pub fn confine(&mut self, variable: Node, range: Range) {
        self.nodes[variable.index()].2 = range;
    }
}
