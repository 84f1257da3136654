//! What each instruction does to a symbolic state.

use ir::{Constant, Float, Inst, IntOp, Label, Operand, Reg, Relation, Scalar, Source, TableId};

use super::memory::{Change, Contents};
use super::{Edge, Executor, Frame, Mark, Occurrence, Pass, RETURN, State};
use crate::graph::{BOOL, Node};
use crate::guard::{Cause, Guard};

/// No proof may rest on these: they are only approximated by doubles.
const INEXACT: Scalar = Scalar::Float(Float::Extended);

impl Executor<'_> {
    /// Runs from `label` to the next jump or join, and adds the ways on to `edges`.
    pub(super) fn block(
        &mut self,
        frame: &Frame,
        pass: &mut Pass,
        mut label: Label,
        mut state: State,
        edges: &mut Vec<Edge>,
    ) {
        loop {
            self.steps += 1;
            if frame.is_noted && self.is_proof() {
                self.trace.reached.insert(label);
            }
            let edge = |target, state| Edge { target, repeats: target <= label, state };
            let inst = frame.code.insts.get(label as usize);
            let ways = match *inst.unwrap_or(&Inst::Return { value: None }) {
                Inst::Jump { target } => return edges.push(edge(target, state)),
                Inst::JumpIfReversed { target } if self.reversed => {
                    self.allow_any_order(state.guard);
                    return edges.push(Edge { target, repeats: false, state });
                }
                Inst::Return { value } => {
                    let result = value.map(|value| self.operand(frame, &state, value));
                    state = State { guard: state.guard, registers: vec![result], observed: vec![] };
                    return edges.push(edge(RETURN, state));
                }
                Inst::Branch { relation, ty, left, right, targets, condition } => {
                    let [a, b] = [left, right].map(|at| self.operand_as(frame, &state, at, ty));
                    let truth = self.compare(relation, ty, a, b);
                    if let Some(condition) = condition {
                        let comparison = matches!(ty, Scalar::Int(_)).then_some((relation, a, b));
                        self.observe(frame, &mut state, condition, truth, comparison);
                    }
                    pass.is_counted |= self.trace.graph.value(truth).is_some()
                        && targets.iter().any(|target| !pass.span.contains(target));
                    let location = frame.code.locations[label as usize];
                    let mut way = |value: bool| {
                        let cause = condition
                            .map_or(Cause::Test(location), |id| Cause::Condition(id, value));
                        let literal = self.trace.graph.literal(truth, value);
                        let guards = &mut self.trace.guards;
                        let guard = guards.extend(state.guard, literal, cause, Some(location))?;
                        Some((targets[usize::from(value)], guard))
                    };
                    way(true).into_iter().chain(way(false)).collect()
                }
                Inst::Switch { value, table } => self.switch(frame, &state, label, value, table),
                inst => {
                    if !self.step(frame, &mut state, label, inst) {
                        return;
                    }
                    label += 1;
                    match frame.flow.live(label).is_some() || !pass.span.contains(&label) {
                        true => return edges.push(Edge { target: label, repeats: false, state }),
                        false => continue,
                    }
                }
            };
            self.steps += ways.len() * (state.registers.len() / 64);
            let copies = std::iter::repeat_n(state, ways.len());
            let fork = |((target, guard), state)| edge(target, State { guard, ..state });
            return edges.extend(ways.into_iter().zip(copies).map(fork));
        }
    }

    fn note(
        &mut self,
        frame: &Frame,
        mark: Mark,
        guard: Guard,
        truth: Node,
    ) -> Option<&mut Occurrence> {
        if !frame.is_noted {
            return None;
        }
        let (earlier, start) = (Vec::new(), self.trace.starts.len() - 1);
        let requirements = self.trace.requirements.len();
        let occurrences = &mut self.trace.occurrences;
        occurrences.push(Occurrence {
            mark,
            guard,
            truth,
            earlier,
            comparison: None,
            start,
            requirements,
        });
        occurrences.last_mut()
    }

    fn observe(
        &mut self,
        frame: &Frame,
        state: &mut State,
        condition: ir::ConditionId,
        truth: Node,
        comparison: Option<(Relation, Node, Node)>,
    ) {
        let conditions = &self.program.conditions;
        let ir::Condition { decision, index, .. } = conditions[condition];
        let is_sibling = |id: ir::ConditionId| conditions[id].decision == decision;
        state.observed.retain(|&(id, _)| !is_sibling(id) || conditions[id].index < index);
        if let Some(noted) = self.note(frame, Mark::Condition(condition), state.guard, truth) {
            noted.earlier =
                state.observed.iter().copied().filter(|seen| is_sibling(seen.0)).collect();
            noted.comparison = comparison;
            if index + 1 < self.program.decisions[decision].conditions.len() {
                state.observed.push((condition, truth));
            }
        }
    }

    fn switch(
        &mut self,
        frame: &Frame,
        state: &State,
        label: Label,
        value: Operand,
        table: TableId,
    ) -> Vec<(Label, Guard)> {
        let (table, location) = (&frame.code.tables[table], frame.code.locations[label as usize]);
        let value = self.operand_as(frame, state, value, Scalar::Int(table.ty));
        let (mut ways, mut rest, mut unmatched) = (Vec::new(), Some(state.guard), Node::TRUE);
        for arm in &table.arms {
            let graph = &mut self.trace.graph;
            let matches = if arm.low == arm.high {
                graph.compare_with(Relation::Eq, value, arm.low)
            } else {
                let above = graph.compare_with(Relation::Ge, value, arm.low);
                let below = graph.compare_with(Relation::Le, value, arm.high);
                graph.and(above, below)
            };
            let misses = graph.not(matches);
            unmatched = graph.and(unmatched, misses);
            let [taken, passed] = [matches, misses].map(|literal| {
                self.trace.guards.extend(rest?, literal, Cause::Switch(location), Some(location))
            });
            ways.extend(taken.map(|guard| (arm.target, guard)));
            rest = passed;
            if let Some(case) = arm.case {
                self.note(frame, Mark::Case(case), state.guard, matches);
            }
        }
        if let Some(case) = table.default_case {
            self.note(frame, Mark::Case(case), state.guard, unmatched);
        }
        ways.extend(rest.map(|guard| (table.default, guard)));
        ways
    }

    /// Runs an instruction that does not jump; false if no path goes on from it.
    fn step(&mut self, frame: &Frame, state: &mut State, label: Label, inst: Inst) -> bool {
        let (program, guard) = (self.program, state.guard);
        let size_of = |ty: ir::TypeId| i128::from(program.types[ty].size);
        match inst {
            Inst::Require { holds, fault: ir::Fault::UninitialisedRead } if self.is_proof() => {
                self.doubt_next_read(frame, state, label, holds);
            }
            Inst::CheckPointer { .. } => {}
            Inst::CheckIndex { .. } | Inst::Require { .. } if self.is_proof() => {}
            Inst::CheckIndex { index, length } => {
                let index = self.operand_as(frame, state, index, Scalar::Pointer);
                let inside = self.trace.graph.compare_with(Relation::Lt, index, length.into());
                self.require(guard, inside);
            }
            Inst::Require { holds, .. } => {
                let holds = self.operand(frame, state, holds);
                let holds = self.trace.graph.compare_with(Relation::Ne, holds, 0);
                self.require(guard, holds);
            }
            Inst::Forget { local } => {
                let size = self.bytes(size_of(frame.code.locals[local].ty));
                self.write(guard, frame.locals[local.0 as usize], size, Contents::Indeterminate);
            }
            Inst::Store { value, address, offset, access } => {
                let access = &program.accesses[access];
                let value = match access.scalar {
                    INEXACT if self.is_proof() => self.arbitrary(INEXACT),
                    scalar => self.operand_as(frame, state, value, scalar),
                };
                let address = self.address(frame, state, address, offset);
                self.store(guard, address, access, value);
            }
            Inst::CopyObject { to, from, ty } => {
                let [to, from] = [to, from].map(|at| self.address(frame, state, at, 0));
                let size = self.bytes(size_of(ty));
                // What is copied from a volatile object is not what it held before or after.
                let contents = match self.is_proof() && self.has_volatile_part(ty) {
                    true => Contents::Unknown,
                    false => Contents::CopyOf(from),
                };
                self.write(guard, to, size, contents);
            }
            Inst::Zero { address, ty } => {
                let (address, size) =
                    (self.address(frame, state, address, 0), self.bytes(size_of(ty)));
                self.write(guard, address, size, Contents::Fill(Node::FALSE));
            }
            Inst::JumpIfReversed { .. } => self.allow_any_order(guard),
            Inst::Call { call } => return self.call(frame, state, label, &frame.code.calls[call]),
            Inst::Reach { statement } => {
                state.observed.clear();
                self.note(frame, Mark::Statement(statement), guard, Node::TRUE);
            }
            Inst::Unsupported { .. } => {
                self.trace.incomplete = true;
                return false;
            }
            _ => {
                let (to, value) = self.compute(frame, state, inst);
                self.assign(frame, state, to, value);
            }
        }
        true
    }

    /// A compiler chooses the order of each expression's operands afresh, so around each operand a
    /// proof forgets all that the others could have written.
    fn allow_any_order(&mut self, guard: Guard) {
        self.order_matters = true;
        if self.is_proof() {
            let objects: Vec<Node> = self.memory.objects.keys().copied().collect();
            self.steps += objects.len() / 8;
            objects.into_iter().for_each(|object| self.escape(object));
            self.scramble(guard, Change::Shared);
        }
    }

    /// A variable that has no value holds zero in its register, which no proof may rest on.
    fn doubt_next_read(&mut self, frame: &Frame, state: &mut State, label: Label, is_set: Operand) {
        let is_set = self.operand(frame, state, is_set);
        let is_set = self.trace.graph.compare_with(Relation::Ne, is_set, 0);
        let mut rest = frame.code.insts[label as usize..].iter();
        let reader = rest.find(|inst| !matches!(inst, Inst::Require { .. }));
        for operand in reader.into_iter().flat_map(|inst| frame.code.operands(inst)) {
            if let (Source::Reg(reg), false) = (operand.source(), is_set == Node::TRUE) {
                let value = self.operand(frame, state, operand);
                let anything = self.arbitrary(frame.code.registers[reg].ty);
                state.registers[reg.0 as usize] = Some(self.choose(is_set, value, anything));
            }
        }
    }

    fn has_volatile_part(&self, ty: ir::TypeId) -> bool {
        let ty = &self.program.types[ty];
        ty.is_volatile
            || match &ty.kind {
                ir::TypeKind::Array { element, .. } => self.has_volatile_part(*element),
                ir::TypeKind::Record { fields, .. } => {
                    fields.iter().any(|field| self.has_volatile_part(field.ty))
                }
                _ => false,
            }
    }

    fn compute(&mut self, frame: &Frame, state: &State, inst: Inst) -> (Reg, Node) {
        let guard = state.guard;
        match inst {
            Inst::Copy { to, from } => (to, self.operand(frame, state, from)),
            Inst::Int { op, ty, to, left, right } => {
                let left = self.operand_as(frame, state, left, Scalar::Int(ty));
                let right = match op {
                    IntOp::Shl | IntOp::Shr => self.operand(frame, state, right),
                    _ => self.operand_as(frame, state, right, Scalar::Int(ty)),
                };
                let value = self.trace.graph.int(op, left, right);
                (to, self.checked(guard, value))
            }
            Inst::Float { op, ty, to, left, right } => {
                let ty = Scalar::Float(ty);
                let [a, b] = [left, right].map(|at| self.operand_as(frame, state, at, ty));
                (to, self.trace.graph.float(op, a, b))
            }
            Inst::Compare { relation, ty, to, left, right } => {
                let [a, b] = [left, right].map(|at| self.operand_as(frame, state, at, ty));
                (to, self.compare(relation, ty, a, b))
            }
            Inst::Convert { from: INEXACT, into, to, .. } if self.is_proof() => {
                (to, self.arbitrary(into))
            }
            Inst::Convert { from, into, to, value } => {
                let value = self.operand_as(frame, state, value, from);
                self.escape(value);
                let value = self.coerce(value, into);
                (to, self.checked(guard, value))
            }
            Inst::Offset { to, base, index, stride } => {
                let base = self.address(frame, state, base, 0);
                let (index, zero) = (self.operand(frame, state, index), self.bytes(0));
                let graph = &mut self.trace.graph;
                let index = graph.convert(index, graph.ty(zero));
                let bytes = graph.int_by(IntOp::WrappingMul, index, stride.into());
                (to, graph.offset(base, bytes))
            }
            Inst::Difference { to, left, right, stride } => {
                let [a, b] = [left, right].map(|at| self.address(frame, state, at, 0));
                let bytes = self.distance(a, b);
                (to, self.trace.graph.int_by(IntOp::Div, bytes, stride.into()))
            }
            Inst::Local { to, local } => (to, frame.locals[local.0 as usize]),
            Inst::Alloca { to, size } => {
                let size = self.operand(frame, state, size);
                (to, self.allocate(guard, size))
            }
            Inst::VarArgs { to } => (to, self.arbitrary(Scalar::Pointer)),
            Inst::Load { to, address, offset, access } => {
                let address = self.address(frame, state, address, offset);
                (to, self.load(guard, address, &self.program.accesses[access]))
            }
            _ => unreachable!("{inst:?} computes no value"),
        }
    }

    fn checked(&mut self, guard: Guard, value: Node) -> Node {
        if !self.is_proof() {
            let defined = self.trace.graph.defined(value);
            self.require(guard, defined);
        }
        value
    }

    fn compare(&mut self, relation: Relation, ty: Scalar, left: Node, right: Node) -> Node {
        match ty {
            INEXACT if self.is_proof() => self.arbitrary(BOOL),
            Scalar::Pointer => self.compare_pointers(relation, left, right),
            _ => self.trace.graph.compare(relation, left, right),
        }
    }

    pub(super) fn coerce(&mut self, value: Node, scalar: Scalar) -> Node {
        let ty = self.lower(scalar);
        self.trace.graph.convert(value, ty)
    }

    pub(super) fn assign(&mut self, frame: &Frame, state: &mut State, to: Reg, value: Node) {
        state.registers[to.0 as usize] = Some(self.coerce(value, frame.code.registers[to].ty));
    }

    pub(super) fn operand(&mut self, frame: &Frame, state: &State, operand: Operand) -> Node {
        match operand.source() {
            Source::Reg(reg) => state.registers[reg.0 as usize]
                .unwrap_or_else(|| self.arbitrary(frame.code.registers[reg].ty)),
            Source::Constant(constant) => self.constant(self.program.constants[constant]),
        }
    }

    pub(super) fn constant(&mut self, constant: Constant) -> Node {
        match constant {
            Constant::Word(scalar, word) => {
                let ty = self.lower(scalar);
                self.trace.graph.constant(ty, word)
            }
            Constant::Global { global, offset } => {
                let root = self.global(global);
                self.trace.graph.offset_by(root, offset.into())
            }
            Constant::Function(function) => self.function(function),
        }
    }

    fn operand_as(&mut self, frame: &Frame, state: &State, operand: Operand, ty: Scalar) -> Node {
        let value = self.operand(frame, state, operand);
        self.coerce(value, ty)
    }

    fn address(&mut self, frame: &Frame, state: &State, base: Operand, offset: i32) -> Node {
        let base = self.operand_as(frame, state, base, Scalar::Pointer);
        self.trace.graph.offset_by(base, offset.into())
    }
}
