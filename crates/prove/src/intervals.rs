//! Ranges under assumptions: forward through the graph, then backward from what is assumed.

use ir::{IntOp, Scalar, Word};
use rustc_hash::FxHashMap;

use crate::graph::{Expr, Graph, Node};
use crate::range::{Range, is_tracked};

/// How many nodes one sweep visits before it settles for what it has.
const FUEL: u32 = 3000;
const MAX_DEPTH: u32 = 120;
/// How deeply case splits nest in each sweep. The first sweeps are plain, so that splits never
/// use up the fuel that a simple argument needs.
const SPLITS: [u32; 3] = [0, 0, 4];

/// A range, and the sweep in which it was last computed from the node's operands.
type Fact = (Range, u32);

pub struct Intervals<'g> {
    graph: &'g Graph,
    /// Leave out the runs that have undefined behaviour. No proof may do so.
    defined: bool,
    facts: FxHashMap<Node, Fact>,
    trail: Vec<(Node, Option<Fact>)>,
    sweep: u32,
    sweeps: u32,
    splits: u32,
    fuel: u32,
    depth: u32,
    /// How many nodes have been visited in all.
    pub work: usize,
}

impl<'g> Intervals<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        let (facts, trail) = Default::default();
        let (sweep, sweeps, splits, depth, work) = Default::default();
        Self { graph, defined: false, facts, trail, sweep, sweeps, splits, fuel: FUEL, depth, work }
    }

    pub fn without_undefined_behaviour(self) -> Self {
        Self { defined: true, ..self }
    }

    pub fn confine(&mut self, variable: Node, range: Range) {
        self.set(variable, (range, 0));
    }

    /// Assumes every one of `literals`; false if they cannot all hold.
    pub fn assume(&mut self, literals: &[Node]) -> bool {
        SPLITS.iter().all(|&splits| {
            self.begin(splits);
            literals.iter().all(|&literal| self.narrow(literal, Range::TRUE))
        })
    }

    pub fn range(&mut self, node: Node) -> Range {
        SPLITS[1..].iter().fold(Range::ALL, |_, &splits| {
            self.begin(splits);
            self.forward(node)
        })
    }

    fn begin(&mut self, splits: u32) {
        self.sweeps += 1;
        (self.sweep, self.splits, self.fuel) = (self.sweeps, splits, FUEL);
    }

    fn fact(&self, node: Node) -> Fact {
        self.facts.get(&node).copied().unwrap_or((self.graph.range(node), 0))
    }

    fn set(&mut self, node: Node, fact: Fact) {
        let before = self.facts.insert(node, fact);
        self.trail.push((node, before));
    }

    /// Runs `work` one level down; `None` if the fuel or the stack allowance is used up.
    fn descend<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.fuel == 0 || self.depth == MAX_DEPTH {
            return None;
        }
        (self.fuel, self.depth, self.work) = (self.fuel - 1, self.depth + 1, self.work + 1);
        let result = work(self);
        self.depth -= 1;
        Some(result)
    }

    /// Runs `work` as one side of a case split, and forgets what it learnt.
    fn case<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, sweep) = (self.trail.len(), self.sweep);
        self.splits -= 1;
        let result = work(self);
        for (node, before) in self.trail.drain(mark..).rev() {
            match before {
                Some(fact) => self.facts.insert(node, fact),
                None => self.facts.remove(&node),
            };
        }
        (self.splits, self.sweep) = (self.splits + 1, sweep);
        result
    }

    fn forward(&mut self, node: Node) -> Range {
        let (known, sweep) = self.fact(node);
        let (graph, expr) = (self.graph, self.graph.expr(node));
        if sweep == self.sweep || matches!(expr, Expr::Constant(_) | Expr::Variable) {
            return known;
        }
        let computed = self.descend(|this| match expr {
            Expr::Ite(test, then, otherwise) => match this.forward(test) {
                Range::TRUE => this.forward(then),
                Range::FALSE => this.forward(otherwise),
                _ if this.splits == 0 => this.forward(then).hull(this.forward(otherwise)),
                _ => {
                    this.arm(test, Range::TRUE, then).hull(this.arm(test, Range::FALSE, otherwise))
                }
            },
            _ => graph.transfer((expr, graph.ty(node)), this.defined, |at| this.forward(at)),
        });
        let range = computed.map_or(known, |computed| computed.meet(known));
        self.set(node, (range, self.sweep));
        range
    }

    fn arm(&mut self, test: Node, truth: Range, arm: Node) -> Range {
        self.case(|this| {
            if !this.narrow(test, truth) {
                return Range::EMPTY;
            }
            this.sweeps += 1;
            this.sweep = this.sweeps;
            this.forward(arm)
        })
    }

    /// Learns that `node` lies in `wanted`; false if it cannot.
    fn narrow(&mut self, node: Node, wanted: Range) -> bool {
        let range = self.forward(node).meet(wanted);
        if range.is_empty() {
            return false;
        }
        if range == self.graph.range(node) || !is_tracked(self.graph.ty(node)) {
            return true;
        }
        self.set(node, (range, self.sweep));
        self.descend(|this| this.backward(node, range)).unwrap_or(true)
    }

    fn backward(&mut self, node: Node, range: Range) -> bool {
        let graph = self.graph;
        match graph.expr(node) {
            Expr::Not(inner) => self.narrow(inner, Range::new(1 - range.high, 1 - range.low)),
            Expr::And(a, b) if range == Range::TRUE => {
                self.narrow(a, range) && self.narrow(b, range)
            }
            Expr::And(a, b) => match (self.forward(a), self.forward(b)) {
                (Range::TRUE, _) => self.narrow(b, range),
                (_, Range::TRUE) => self.narrow(a, range),
                _ => self.either(&[(a, range)], &[(a, Range::TRUE), (b, range)]),
            },
            Expr::Ite(test, then, otherwise) => {
                let cases = [(Range::TRUE, then), (Range::FALSE, otherwise)]
                    .map(|(truth, arm)| [(test, truth), (arm, range)]);
                let open = cases.map(|case| {
                    case.iter().all(|&(node, wanted)| !self.forward(node).meet(wanted).is_empty())
                });
                match open {
                    [true, true] => self.either(&cases[0], &cases[1]),
                    [first, _] => self.narrow_all(&cases[usize::from(!first)]),
                }
            }
            Expr::Compare(relation, left, right) => {
                let (holds, ty) = (range == Range::TRUE, graph.ty(left));
                let (a, b) = (self.forward(left), self.forward(right));
                if a.is_empty() || b.is_empty() {
                    return false;
                }
                let (a, b) = Range::restrict(relation, holds, ty, a, b);
                self.narrow(left, a) && self.narrow(right, b)
            }
            Expr::Convert(value) => {
                let keeps_value = match (graph.ty(value), graph.ty(node)) {
                    (Scalar::Int(_), ty @ Scalar::Int(_)) => {
                        self.forward(value).within(Range::of(ty))
                    }
                    (Scalar::Float(ir::Float::Single), Scalar::Float(_)) => true,
                    _ => false,
                };
                !keeps_value || self.narrow(value, range)
            }
            Expr::Int(op, left, right) if is_tracked(graph.ty(right)) => {
                self.invert(op, left, right, range)
            }
            _ => true,
        }
    }

    fn invert(&mut self, op: IntOp, left: Node, right: Node, result: Range) -> bool {
        use IntOp::*;
        let int = self.graph.int_of(left);
        let (a, b) = (self.forward(left), self.forward(right));
        if a.is_empty() || b.is_empty() {
            return false;
        }
        let faults_on_overflow = int.signed && matches!(op, Add | Sub | Mul | Shl);
        let is_exact = Range::is_defined(op, int, a, b)
            && Range::exact(op, int, a, b).within(Range::of(Scalar::Int(int)));
        if !(is_exact || self.defined && faults_on_overflow) {
            return true;
        }
        let exact = |op, x, y| Range::exact(op, int, x, y);
        let quotients =
            |by: Word| Range::new(-(-result.low).div_euclid(by), result.high.div_euclid(by));
        let multiples = |by: Word, slack_below: bool, slack_above: bool| {
            let slack = |wanted| if wanted { by - 1 } else { 0 };
            let low = result.low.saturating_mul(by).saturating_sub(slack(slack_below));
            Range::new(low, result.high.saturating_mul(by).saturating_add(slack(slack_above)))
        };
        let operands = match (op, b.value()) {
            (Add | WrappingAdd, _) => (exact(Sub, result, b), exact(Sub, result, a)),
            (Sub | WrappingSub, _) => (exact(Add, result, b), exact(Sub, a, result)),
            (Mul | WrappingMul, Some(by @ 1..)) => (quotients(by), b),
            (Mul, None) if a.value().is_some_and(|by| by > 0) => (a, quotients(a.low)),
            (Shl, Some(count @ 0..64)) => (quotients(1 << count), b),
            (Div, Some(by @ 1..)) => (multiples(by, result.low <= 0, result.high >= 0), b),
            (Shr, Some(count)) => (multiples(1 << count, false, true), b),
            _ => return true,
        };
        self.narrow(left, operands.0) && self.narrow(right, operands.1)
    }

    fn narrow_all(&mut self, wanted: &[(Node, Range)]) -> bool {
        wanted.iter().all(|&(node, range)| self.narrow(node, range))
    }

    /// Learns what follows from each of two cases, one of which holds.
    fn either(&mut self, first: &[(Node, Range)], second: &[(Node, Range)]) -> bool {
        if self.splits == 0 {
            return true;
        }
        let mark = self.trail.len();
        let learnt = self.case(|this| {
            let changed = |this: &Self| -> Vec<(Node, Range)> {
                this.trail[mark..].iter().map(|&(node, _)| (node, this.fact(node).0)).collect()
            };
            this.narrow_all(first).then(|| changed(this))
        });
        let Some(mut learnt) = learnt else { return self.narrow_all(second) };
        self.case(|this| {
            if this.narrow_all(second) {
                learnt.iter_mut().for_each(|(node, range)| *range = range.hull(this.fact(*node).0));
            }
        });
        for (node, range) in learnt {
            let (known, sweep) = self.fact(node);
            if !known.within(range) {
                self.set(node, (known.meet(range), sweep));
            }
        }
        true
    }
}
