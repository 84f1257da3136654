//! Nodes as solver terms, made only when a query needs them.

use ir::{Int, IntOp, Relation, Scalar, Word};
use smt::{Binary, Model, Sort, Term, Terms};

use crate::graph::{BOOL, Expr, Graph, Node};
use crate::range::Range;

pub struct Encoder {
    pub terms: Terms,
    /// Each node's term, which for a `_Bool` is a Boolean, and whether it is defined.
    done: Vec<Option<(Term, Term)>>,
    /// Whether an undefined operation may give anything. A witness rules those out instead.
    is_proof: bool,
}

impl Encoder {
    pub fn new(is_proof: bool) -> Self {
        Self { terms: Terms::new(), done: Vec::new(), is_proof }
    }

    pub fn term(&mut self, graph: &Graph, root: Node) -> Term {
        self.done.resize(graph.size(), None);
        let mut pending = vec![root];
        while let Some(&node) = pending.last() {
            let before = pending.len();
            if self.done[node.index()].is_none() {
                pending.extend(
                    graph.expr(node).operands().filter(|at| self.done[at.index()].is_none()),
                );
                if pending.len() > before {
                    continue;
                }
                self.done[node.index()] = Some(self.encode(graph, node));
            }
            pending.pop();
        }
        self.known(root).0
    }

    pub fn all(&mut self, graph: &Graph, nodes: &[Node]) -> Term {
        let terms: Vec<Term> = nodes.iter().map(|&node| self.term(graph, node)).collect();
        self.terms.all(terms)
    }

    /// Seeks a solution in this process, for at most `budget` evaluations of a term.
    pub fn guess(&self, assertions: &[Term], budget: u64) -> Option<Model> {
        let variables = self.terms.variables(assertions);
        let mut model: Model = variables.into_iter().map(|(key, _)| (key, 0)).collect();
        let mut path = smt::local::Path::new(&self.terms, &[], &model);
        let smt::Answer::Sat(changes) = path.solve(&self.terms, 0, assertions, budget, 0) else {
            return None;
        };
        model.extend(changes.iter());
        Some(model)
    }

    /// The value that `model` gives to a variable, if it gives it any.
    pub fn value(graph: &Graph, model: &Model, variable: Node) -> Option<Word> {
        model.get(variable.index() as u32).map(|bits| formula::word(graph.ty(variable), bits))
    }

    fn known(&self, node: Node) -> (Term, Term) {
        self.done[node.index()].expect("operands are encoded first")
    }

    /// A node as the `formula` crate takes it.
    fn bits(&mut self, graph: &Graph, node: Node) -> Term {
        let term = self.known(node).0;
        if graph.ty(node) == BOOL { self.terms.flag(term, 1) } else { term }
    }

    fn encode(&mut self, graph: &Graph, node: Node) -> (Term, Term) {
        let ty = graph.ty(node);
        let term = match graph.expr(node) {
            Expr::Constant(word) if ty == BOOL => self.terms.bool(word == 1),
            Expr::Constant(word) => formula::constant(&mut self.terms, ty, word),
            Expr::Variable => self.variable(graph, node),
            Expr::Not(inner) => self.terms.not(self.known(inner).0),
            Expr::And(a, b) => self.terms.and(self.known(a).0, self.known(b).0),
            Expr::Ite(test, then, otherwise) => {
                let [test, then, otherwise] = [test, then, otherwise].map(|at| self.known(at).0);
                self.narrowly(graph, node, [then, otherwise], |terms, a, b| terms.ite(test, a, b))
            }
            Expr::Float(op, a, b) => {
                let [a, b] = [a, b].map(|at| self.known(at).0);
                formula::float_op(&mut self.terms, op, a, b)
            }
            Expr::Compare(relation, left, right) => {
                let [a, b] = [left, right].map(|at| self.bits(graph, at));
                formula::compare(&mut self.terms, relation, graph.ty(left), a, b)
            }
            Expr::Defined(operation) => self.known(operation).1,
            Expr::Offset(left, right) => {
                return self.int(graph, node, IntOp::WrappingAdd, [left, right]);
            }
            Expr::Int(IntOp::WrappingAdd, left, right) if ty != BOOL => {
                let operands = [left, right].map(|at| self.known(at).0);
                self.narrowly(graph, node, operands, |terms, a, b| terms.binary(Binary::Add, a, b))
            }
            Expr::Int(op, left, right) => return self.int(graph, node, op, [left, right]),
            Expr::Convert(value) => {
                let bits = self.bits(graph, value);
                let result = formula::convert(&mut self.terms, graph.ty(value), ty, bits);
                return self.partial(graph, node, result);
            }
        };
        (term, Term::TRUE)
    }

    /// Applies an operation whose low bits depend only on its operands' low bits, in no more bits
    /// than `node` needs. States and counters in unrolled loops need few.
    fn narrowly(
        &mut self,
        graph: &Graph,
        node: Node,
        operands: [Term; 2],
        apply: impl Fn(&mut Terms, Term, Term) -> Term,
    ) -> Term {
        let (range, terms) = (graph.range(node), &mut self.terms);
        let needed = (Word::BITS - range.high.leading_zeros()).max(1) as u8;
        match graph.ty(node) {
            Scalar::Int(int) if range.low >= 0 && needed < int.bits => {
                let [a, b] = operands.map(|operand| terms.extract(operand, 0, needed));
                let narrow = apply(terms, a, b);
                terms.zero_extend(narrow, int.bits)
            }
            _ => apply(terms, operands[0], operands[1]),
        }
    }

    fn int(&mut self, graph: &Graph, node: Node, op: IntOp, operands: [Node; 2]) -> (Term, Term) {
        let [a, b] = operands.map(|at| self.bits(graph, at));
        let [int, right] = operands.map(|at| graph.int_of(at));
        let (value, defined) = formula::int_op(&mut self.terms, op, int, a, b, right);
        let is_total = graph.is_total(op, operands[0], operands[1]);
        self.partial(graph, node, (value, if is_total { Term::TRUE } else { defined }))
    }

    fn partial(
        &mut self,
        graph: &Graph,
        node: Node,
        (bits, defined): (Term, Term),
    ) -> (Term, Term) {
        let mut value = if graph.ty(node) == BOOL { self.terms.nonzero(bits) } else { bits };
        if self.is_proof && defined != Term::TRUE {
            let anything = self.free(graph, node);
            value = self.terms.ite(defined, value, anything);
        }
        (value, defined)
    }

    fn free(&mut self, graph: &Graph, node: Node) -> Term {
        let ty = graph.ty(node);
        self.terms.var(node.index() as u32, if ty == BOOL { Sort::Bool } else { formula::sort(ty) })
    }

    /// A confined variable is clamped, so that no query needs to assert its range.
    fn variable(&mut self, graph: &Graph, node: Node) -> Term {
        let (ty, range, free) = (graph.ty(node), graph.range(node), self.free(graph, node));
        match ty {
            _ if range == Range::of(ty) => free,
            Scalar::Int(Int::BOOL) => self.terms.bool(range.low == 1),
            _ => {
                let terms = &mut self.terms;
                let [low, high] =
                    [range.low, range.high].map(|end| formula::constant(terms, ty, end));
                let ends = [(low, free), (free, high)]
                    .map(|(a, b)| formula::compare(terms, Relation::Le, ty, a, b));
                let inside = terms.all(ends);
                terms.ite(inside, free, low)
            }
        }
    }
}
