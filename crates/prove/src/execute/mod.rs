//! The symbolic executor. It walks code in layout order, merges states where paths join, and
//! notes the condition under which each obligation is met.

mod calls;
mod contents;
mod invariants;
mod library;
mod loops;
mod memory;
mod pointers;
mod step;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use ir::{
    CaseId, Code, ConditionId, FunctionId, Int, Label, Program, Relation, Scalar, StatementId,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::contents::{InputRead, Region};
use self::memory::Memory;
use crate::flow::{Flow, Loop, Registers};
use crate::graph::{Graph, Node};
use crate::guard::{Guard, Guards};

/// The target of an edge that leaves the function.
const RETURN: Label = Label::MAX;
/// How many times its budget an execution may spend on code that it cannot skip.
const OVERDRAFT: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// Every real run is a solution. Only this function's obligations are noted.
    Proof(FunctionId),
    /// A solution should be a real run, which goes round each open-ended loop this often at most.
    Witness { unroll: u32 },
}

/// Something in the code that events are about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mark {
    Statement(StatementId),
    Condition(ConditionId),
    Case(CaseId),
}

/// One copy of a mark: unrolling and inlining make several.
pub struct Occurrence {
    pub mark: Mark,
    pub guard: Guard,
    /// The condition's value, or whether the switch takes the case.
    pub truth: Node,
    /// The values of the conditions before it in this evaluation of its decision.
    pub earlier: Vec<(ConditionId, Node)>,
    /// The two integers that a condition compares.
    pub comparison: Option<(Relation, Node, Node)>,
    /// An index into the trace's starts.
    pub start: usize,
    /// How many of the trace's requirements come before it.
    pub requirements: usize,
}

/// One call from outside.
pub struct Start {
    pub parameters: Vec<Node>,
    /// Each precondition's truth and text.
    pub preconditions: Vec<(Node, String)>,
}

/// What an execution leaves behind.
#[derive(Default)]
pub struct Trace {
    pub graph: Graph,
    pub guards: Guards,
    pub occurrences: Vec<Occurrence>,
    pub starts: Vec<Start>,
    /// In a proof, the instructions of its function that some path reaches.
    pub reached: FxHashSet<Label>,
    /// Control may take ways that are not in the trace, so it proves nothing.
    pub incomplete: bool,
    /// For a witness, what keeps it clear of undefined behaviour.
    pub requirements: Vec<Node>,
    pub inputs: Vec<InputRead>,
}

#[derive(Clone)]
struct State {
    guard: Guard,
    /// After a return, just the result.
    registers: Vec<Option<Node>>,
    observed: Vec<(ConditionId, Node)>,
}

#[derive(Clone)]
struct Edge {
    target: Label,
    /// It starts another round of a loop.
    repeats: bool,
    state: State,
}

/// One call of a function.
struct Frame<'f> {
    code: &'f Code,
    function: FunctionId,
    flow: &'f Flow,
    locals: Vec<Node>,
    is_noted: bool,
}

/// One pass over a stretch of code.
struct Pass {
    span: RangeInclusive<Label>,
    /// A test that could leave the stretch had a known outcome, as in a counted loop.
    is_counted: bool,
}

pub struct Executor<'p> {
    program: &'p Program,
    mode: Mode,
    pub trace: Trace,
    /// Functions that a proof must follow into, since they lead to its own.
    pub route: FxHashSet<FunctionId>,
    /// Whether unsequenced operands run right to left, and whether any were met.
    reversed: bool,
    order_matters: bool,
    in_contract: bool,
    memory: Memory,
    stack: Vec<FunctionId>,
    flows: FxHashMap<FunctionId, Rc<Flow>>,
    writers: FxHashMap<FunctionId, bool>,
    /// Loops that unrolling has failed on.
    open_ended: FxHashSet<(FunctionId, Label)>,
    steps: usize,
    /// Past this much work, calls are no longer followed nor loops unrolled.
    budget: usize,
}

impl<'p> Executor<'p> {
    pub fn new(program: &'p Program, mode: Mode, budget: usize) -> Self {
        Self {
            program,
            mode,
            trace: Trace::default(),
            route: FxHashSet::default(),
            reversed: false,
            order_matters: false,
            in_contract: false,
            memory: Memory::default(),
            stack: Vec::new(),
            flows: FxHashMap::default(),
            writers: FxHashMap::default(),
            open_ended: FxHashSet::default(),
            steps: 0,
            budget,
        }
    }

    /// Runs `function` from any state, and for a proof in both directions: an operand may never return.
    pub fn run(&mut self, function: FunctionId, with_preconditions: bool) {
        for reversed in [false, true] {
            (self.reversed, self.order_matters) = (reversed, false);
            self.memory = Memory::default();
            self.enter(function, with_preconditions);
            if !(self.order_matters && self.is_proof()) {
                break;
            }
        }
    }

    /// Whether execution is in a caller of the function that a proof is about, where detail
    /// matters little.
    fn is_on_the_way(&self) -> bool {
        matches!(self.mode, Mode::Proof(function) if !self.stack.contains(&function))
            && !self.in_contract
    }

    fn is_proof(&self) -> bool {
        matches!(self.mode, Mode::Proof(_))
    }

    fn spent(&self) -> usize {
        self.steps + self.trace.graph.size()
    }

    fn has_budget(&self) -> bool {
        self.spent() < self.budget
    }

    /// The type of the nodes that stand for `scalar`.
    fn lower(&self, scalar: Scalar) -> Scalar {
        match scalar {
            Scalar::Pointer => {
                Scalar::Int(Int { bits: self.program.target.pointer_bytes * 8, signed: false })
            }
            _ => scalar,
        }
    }

    fn arbitrary(&mut self, scalar: Scalar) -> Node {
        let ty = self.lower(scalar);
        self.trace.graph.variable(ty)
    }

    /// A witness must satisfy `holds` if it gets here. A proof goes on regardless.
    fn require(&mut self, guard: Guard, holds: Node) {
        if !self.is_proof() && holds != Node::TRUE {
            let Trace { graph, guards, requirements, .. } = &mut self.trace;
            let here = guards.condition(graph, guard);
            requirements.push(graph.ite(here, holds, Node::TRUE));
        }
    }

    /// Unites states whose guards exclude each other. There is at least one.
    fn merge(&mut self, mut states: Vec<State>, live: Option<&Registers>) -> State {
        let mut merged = states.pop().expect("a place is only visited once a path leads there");
        while let Some(state) = states.pop() {
            let Trace { graph, guards, .. } = &mut self.trace;
            let (guard, selector) = guards.join(graph, state.guard, merged.guard);
            merged.guard = guard;
            self.steps += 1 + state.registers.len() / 32;
            for (index, (ours, theirs)) in
                merged.registers.iter_mut().zip(state.registers).enumerate()
            {
                *ours = match (theirs, *ours) {
                    (a, b) if a == b => a,
                    _ if live.is_some_and(|live| !live.contains(index)) => None,
                    (Some(a), Some(b)) => Some(self.choose(selector, a, b)),
                    (a, b) if !self.is_proof() => a.or(b),
                    // Reading it gives an arbitrary value, which may be this pointer.
                    (a, b) => {
                        a.or(b).into_iter().for_each(|value| self.escape(value));
                        None
                    }
                };
            }
            for (condition, theirs) in state.observed {
                match merged.observed.iter_mut().find(|ours| ours.0 == condition) {
                    Some((_, ours)) => *ours = self.trace.graph.ite(selector, theirs, *ours),
                    None => merged.observed.push((condition, theirs)),
                }
            }
        }
        merged
    }

    /// Runs the code of `pass` once from `edges`; returns the edges that leave or repeat it.
    fn pass(
        &mut self,
        frame: &Frame,
        pass: &mut Pass,
        loops: &[Loop],
        edges: Vec<Edge>,
    ) -> Vec<Edge> {
        let mut pending: BTreeMap<Label, Vec<State>> = BTreeMap::new();
        let (mut edges, mut exits) = (edges, Vec::new());
        loop {
            for edge in edges.drain(..) {
                match !edge.repeats && pass.span.contains(&edge.target) {
                    true => pending.entry(edge.target).or_default().push(edge.state),
                    false => exits.push(edge),
                }
            }
            let Some((&label, _)) = pending.first_key_value() else { return exits };
            if self.spent() > self.budget.saturating_mul(OVERDRAFT) {
                self.trace.incomplete = true;
                return exits;
            }
            if self.trace.incomplete && self.is_proof() {
                return exits;
            }
            let inner = loops.iter().find(|inner| inner.span.contains(&label));
            let last = inner.map_or(label, |inner| *inner.span.end());
            let mut entering = Vec::new();
            while let Some(entry) = pending.first_entry().filter(|entry| *entry.key() <= last) {
                let (target, states) = entry.remove_entry();
                let state = self.merge(states, frame.flow.live(target));
                entering.push(Edge { target, repeats: false, state });
            }
            match inner {
                Some(inner) => edges = self.run_loop(frame, inner, entering),
                None => {
                    for Edge { target, state, .. } in entering {
                        self.block(frame, pass, target, state, &mut edges);
                    }
                }
            }
        }
    }
}
