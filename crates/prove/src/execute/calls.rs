//! Calls: followed into the callee where that is affordable, and otherwise taken to do anything.

use std::rc::Rc;

use ir::{
    Access, Body, Call, Code, FunctionId, Inst, Intrinsic, Label, Location, Origin, Provenance,
    Relation, Scalar, Word,
};

use super::contents::Region;
use super::memory::Change;
use super::pointers::Kind;
use super::{Edge, Executor, Frame, Mode, Pass, RETURN, Start, State};
use crate::flow::Flow;
use crate::graph::Node;
use crate::guard::{Cause, Guard};

/// How deep calls are followed, and the longest callee that a proof follows without need.
const PROOF_DEPTH: usize = 5;
const WITNESS_DEPTH: usize = 12;
const MAX_CALLEE: usize = 500;
/// The same, in a caller of the function that the proof is about.
const MAX_BYSTANDER: usize = 40;
/// Library functions that return twice without being [`Intrinsic::Setjmp`].
const RETURNS_TWICE: [&str; 5] = ["setjmp", "savectx", "vfork", "getcontext", "swapcontext"];

/// When a call returns, and what; `None` if it never does.
pub(super) type Outcome = Option<(Guard, Option<Node>)>;

/// A call that is being made.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub guard: Guard,
    pub arguments: &'a [Node],
    pub location: Location,
}

impl<'p> Executor<'p> {
    /// Calls `function` from outside.
    pub(super) fn enter(&mut self, id: FunctionId, with_preconditions: bool) {
        let (program, mut preconditions) = (self.program, Vec::new());
        let (function, signature) = (&program.functions[id], program.signature(id));
        let mut arguments: Vec<Node> =
            (0..signature.parameters.len()).map(|index| self.parameter(id, index)).collect();
        self.in_contract = true;
        if !self.is_proof() {
            self.limit_buffers(id, &arguments);
        }
        for contract in function.preconditions.iter().filter(|_| with_preconditions) {
            let holds = match self.inline(contract.check, Guard::ALWAYS, &arguments) {
                Some((guard, Some(result))) => {
                    let returns = self.trace.guards.condition(&mut self.trace.graph, guard);
                    let holds = self.trace.graph.compare_with(Relation::Ne, result, 0);
                    self.trace.graph.and(returns, holds)
                }
                _ => Node::TRUE,
            };
            preconditions.push((holds, contract.text.clone()));
        }
        self.in_contract = false;
        self.trace.starts.push(Start { parameters: arguments.clone(), preconditions });
        if program.has_hidden_result(id) {
            let place = match self.is_proof() {
                true => self.arbitrary(Scalar::Pointer),
                false => self.local(signature.result),
            };
            arguments.insert(0, place);
        }
        self.inline(id, Guard::ALWAYS, &arguments);
    }

    fn parameter(&mut self, function: FunctionId, index: usize) -> Node {
        let ty = self.program.signature(function).parameters[index];
        let (region, size) =
            (Region::Root(Origin::Parameter(index as u32)), self.program.types[ty].size);
        match (Access::whole(self.program, ty), self.is_proof()) {
            (Some(access), true) => self.arbitrary(access.scalar),
            (Some(access), false) => self.input(region, 0, &access),
            (None, _) if !self.program.types[ty].is_record() => self.arbitrary(Scalar::Pointer),
            (None, true) => self.local(ty),
            (None, false) => self.unique(Kind::Input(region), size),
        }
    }

    /// Keeps a witness to what the parameters' declarations and the user say of their buffers.
    fn limit_buffers(&mut self, id: FunctionId, arguments: &[Node]) {
        let program = self.program;
        let declared =
            program.functions[id].parameters.iter().zip(&program.signature(id).parameters);
        for ((parameter, &ty), &argument) in declared.zip(arguments) {
            let Some(element) = program.types[ty].pointee() else { continue };
            let stated =
                parameter.stated_length.and_then(|f| self.inline(f, Guard::ALWAYS, arguments)?.1);
            let length = stated.or(parameter.declared_length.map(|n| self.bytes(n.into())));
            let size = length.map(|length| {
                let (length, each) = (self.as_bytes(length), program.types[element].size.max(1));
                self.trace.graph.int_by(ir::IntOp::WrappingMul, length, Word::from(each))
            });
            for (pointer, when) in self.targets(argument) {
                match self.memory.objects.get_mut(&pointer) {
                    Some(object) => object.size = size,
                    None if parameter.never_null => {
                        let is_set = self.trace.graph.not(when);
                        self.require(Guard::ALWAYS, is_set);
                    }
                    None => {}
                }
            }
        }
    }

    fn local(&mut self, ty: ir::TypeId) -> Node {
        let size = self.bytes(self.program.types[ty].size.into());
        self.create(Kind::Private, Some(size))
    }

    fn inline(&mut self, function: FunctionId, guard: Guard, arguments: &[Node]) -> Outcome {
        let code = self.program.functions[function].code()?;
        let flow = self.flows.entry(function).or_insert_with(|| Rc::new(Flow::new(code))).clone();
        let locals = code.locals.iter().map(|local| self.local(local.ty)).collect();
        let is_wanted = !self.is_proof() || self.mode == Mode::Proof(function);
        let frame =
            Frame { code, function, flow: &flow, locals, is_noted: is_wanted && !self.in_contract };
        let mut state =
            State { guard, registers: vec![None; code.registers.len()], observed: vec![] };
        let signature = self.program.signature(function);
        let count =
            signature.parameters.len() + usize::from(self.program.has_hidden_result(function));
        for (reg, &argument) in code.registers.ids().zip(arguments).take(count) {
            self.assign(&frame, &mut state, reg, argument);
        }
        let mut pass = Pass { span: 0..=RETURN - 1, is_counted: false };
        self.stack.push(function);
        let exits = self.pass(
            &frame,
            &mut pass,
            &flow.loops,
            vec![Edge { target: 0, repeats: false, state }],
        );
        self.stack.pop();
        self.unite(
            exits.into_iter().map(|edge| (edge.state.guard, edge.state.registers[0])).collect(),
        )
    }

    fn unite(&mut self, outcomes: Vec<(Guard, Option<Node>)>) -> Outcome {
        let state = |(guard, result)| State { guard, registers: vec![result], observed: vec![] };
        let states: Vec<State> = outcomes.into_iter().map(state).collect();
        let merged = (!states.is_empty()).then(|| self.merge(states, None))?;
        Some((merged.guard, merged.registers[0]))
    }

    /// False if the call never returns.
    pub(super) fn call(
        &mut self,
        frame: &Frame,
        state: &mut State,
        label: Label,
        call: &Call,
    ) -> bool {
        let arguments: Vec<Node> =
            call.arguments.iter().map(|&at| self.operand(frame, state, at)).collect();
        let location = frame.code.locations[label as usize];
        let site = Site { guard: state.guard, arguments: &arguments, location };
        let outcome = match self.program.callee(call) {
            Some(callee) => self.call_function(callee, site),
            None if self.is_proof() => self.opaque(site, true),
            None => {
                let pointer = self.operand(frame, state, call.callee);
                self.call_through(pointer, site)
            }
        };
        let Some((guard, result)) = outcome else { return false };
        state.guard = guard;
        if let Some(to) = call.result {
            let result = result.unwrap_or_else(|| self.arbitrary(frame.code.registers[to].ty));
            self.assign(frame, state, to, result);
        }
        true
    }

    fn call_through(&mut self, pointer: Node, site: Site) -> Outcome {
        let mut outcomes = Vec::new();
        for (target, when) in self.targets(pointer) {
            let Some(guard) = self.trace.guards.extend(site.guard, when, Cause::Given, None) else {
                continue;
            };
            match self.object(target).map(|object| object.kind) {
                Some(Kind::Function(callee)) => {
                    outcomes.extend(self.call_function(callee, Site { guard, ..site }));
                }
                _ => self.require(guard, Node::FALSE),
            }
        }
        self.unite(outcomes)
    }

    fn call_function(&mut self, id: FunctionId, site: Site) -> Outcome {
        let function = &self.program.functions[id];
        if self.returns_twice(id) && self.is_proof() {
            self.trace.incomplete = true;
            return None;
        }
        let outcome = match &function.body {
            Body::Intrinsic(intrinsic) => self.intrinsic(*intrinsic, site),
            Body::Stub if self.is_proof() => self.opaque(site, !function.returns_input()),
            Body::Stub => self.stub(id, site),
            Body::Code(code) if self.is_followed(id, code) => {
                self.inline(id, site.guard, site.arguments)
            }
            // A witness goes on, in the hope that the call does not matter.
            Body::Code(_) if !self.is_proof() => Some((site.guard, None)),
            Body::Code(_) => {
                self.trace.incomplete |= self.route.contains(&id) && !self.in_contract;
                let writes = self.may_write(id);
                self.opaque(site, writes)
            }
        };
        outcome.filter(|_| !function.never_returns || function.code().is_some())
    }

    pub(super) fn opaque(&mut self, site: Site, writes: bool) -> Outcome {
        site.arguments.iter().for_each(|&argument| self.escape(argument));
        if writes {
            self.scramble(site.guard, Change::Shared);
        }
        Some((site.guard, None))
    }

    fn returns_twice(&self, id: FunctionId) -> bool {
        let function = &self.program.functions[id];
        function.body == Body::Intrinsic(Intrinsic::Setjmp)
            || function.body == Body::Stub
                && RETURNS_TWICE.iter().any(|name| function.name.ends_with(name))
    }

    fn is_followed(&self, id: FunctionId, code: &Code) -> bool {
        if self.program.signature(id).variadic {
            return false;
        }
        if !self.is_proof() {
            return self.stack.len() < WITNESS_DEPTH && self.spent() < 2 * self.budget;
        }
        let is_affordable = self.stack.len() < PROOF_DEPTH
            && code.insts.len() <= if self.is_on_the_way() { MAX_BYSTANDER } else { MAX_CALLEE }
            && self.has_budget();
        // A model of the library is trusted only where it is plain arithmetic, like `abs`.
        let is_trusted = || {
            self.program.functions[id].provenance != Provenance::Library
                || code.registers.iter().all(|reg| matches!(reg.ty, Scalar::Int(_)))
                    && code.insts.iter().all(|inst| {
                        !matches!(inst, Inst::Load { .. } | Inst::Store { .. } | Inst::Call { .. })
                    })
        };
        let mut callees = code.calls.iter().filter_map(|call| self.program.callee(call));
        (is_affordable || self.route.contains(&id))
            && !self.stack.contains(&id)
            && !self.program.unbound_functions.contains(&id)
            && code.unsupported.is_empty()
            && is_trusted()
            && !callees.any(|callee| self.returns_twice(callee))
    }

    /// Whether a call may change memory.
    fn may_write(&mut self, id: FunctionId) -> bool {
        if let Some(&known) = self.writers.get(&id) {
            return known;
        }
        // A cycle of calls finds this answer.
        self.writers.insert(id, true);
        let program = self.program;
        let writes = match &program.functions[id].body {
            Body::Stub => true,
            _ if program.unbound_functions.contains(&id) => true,
            Body::Intrinsic(intrinsic) => !super::library::only_reads(*intrinsic),
            Body::Code(code) => {
                let is_write = |inst: &Inst| {
                    use Inst::*;
                    matches!(
                        inst,
                        Store { .. } | CopyObject { .. } | Zero { .. } | Unsupported { .. }
                    )
                };
                let mut callees = code.calls.iter().map(|call| program.callee(call));
                code.insts.iter().any(is_write)
                    || callees.any(|callee| callee.is_none_or(|it| self.may_write(it)))
            }
        };
        self.writers.insert(id, writes);
        writes
    }
}
