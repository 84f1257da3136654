//! What memory holds before the code writes to it: constants, inputs, or anything.

use ir::{Access, Float, GlobalId, Int, IntOp, Origin, Relation, Scalar, Storage, Word};

use super::Executor;
use super::pointers::{Kind, Target};
use crate::graph::{BOOL, Expr, Graph, Node};
use crate::guard::Guard;
use crate::range::Range;

/// How many elements of a constant table, and of an input, a variable index may choose between.
const MAX_ENTRIES: Word = 1024;
const MAX_INPUTS: Word = 32;

/// An [`ir::Region`] that has not been given a number yet.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Region {
    Root(Origin),
    /// What the input with this index points to.
    Pointee(usize),
}

/// A scalar that the caller controls.
pub struct InputRead {
    /// Its value; for a pointer, whether it is null.
    pub variable: Node,
    pub region: Region,
    pub offset: i64,
    pub access: Access,
}

impl Executor<'_> {
    pub(super) fn byte_access(&self) -> Access {
        Access::whole(self.program, self.program.byte).expect("a byte is a scalar")
    }

    pub(super) fn is_read_only(&self, pointer: Node) -> bool {
        matches!(self.object(pointer).map(|object| object.kind),
            Some(Kind::Global(global)) if self.program.globals[global].read_only)
    }

    fn stored_as(&self, access: &Access) -> Scalar {
        match (self.lower(access.scalar), access.bits) {
            (Scalar::Int(int), Some(bits)) => Scalar::Int(Int { bits: bits.width, ..int }),
            (scalar, _) => scalar,
        }
    }

    pub(super) fn any_value(&mut self, access: &Access) -> Node {
        let value = self.arbitrary(self.stored_as(access));
        self.coerce(value, access.scalar)
    }

    /// The `width` bits that storing `value` leaves, as an unsigned integer.
    pub(super) fn bits_of(&mut self, value: Node, width: u8) -> Option<Node> {
        let (graph, ty) = (&mut self.trace.graph, Scalar::Int(Int { bits: width, signed: false }));
        match graph.ty(value) {
            Scalar::Int(_) => Some(graph.convert(value, ty)),
            _ => Some(graph.constant(ty, graph.value(value)?)),
        }
    }

    /// What `access` reads in an unsigned integer, from bit `low` upwards.
    pub(super) fn extract(&mut self, bits: Node, low: Word, access: &Access) -> Option<Node> {
        let stored = self.stored_as(access);
        let graph = &mut self.trace.graph;
        let bits = if low == 0 { bits } else { graph.int_by(IntOp::Shr, bits, low) };
        let value = match stored {
            Scalar::Float(Float::Extended) => return None,
            Scalar::Float(_) => {
                let whole = Int { bits: access.size * 8, signed: false };
                graph.constant(stored, whole.wrap(graph.value(bits)?))
            }
            BOOL if access.bits.is_none() => {
                let byte = graph.convert(bits, Scalar::Int(Int::U8));
                graph.range(byte).within(Range::of(BOOL)).then(|| graph.convert(byte, BOOL))?
            }
            _ => graph.convert(bits, stored),
        };
        Some(self.coerce(value, access.scalar))
    }

    pub(super) fn initial(
        &mut self,
        guard: Guard,
        (pointer, when): Target,
        access: &Access,
    ) -> Node {
        let Some(object) = self.object(pointer) else { return self.unknown(0, pointer, access) };
        let source = match object.kind {
            Kind::Global(id) if self.has_known_contents(id) => Err(id),
            Kind::Global(id) if !self.is_proof() => Ok(Region::Root(Origin::Global(id))),
            Kind::Input(region) => Ok(region),
            Kind::Calls(_) => return self.trace.graph.constant(access.scalar, 0),
            _ => return self.unknown(0, pointer, access),
        };
        let mut element = |this: &mut Self, offset: Word| match source {
            Ok(region) => this.input(region, offset as i64, access),
            Err(global) => (this.constant_at(global, offset, access))
                .unwrap_or_else(|| this.unknown(0, pointer, access)),
        };
        let graph = &mut self.trace.graph;
        let bytes = graph.displacement(pointer);
        if let Some(offset) = graph.value(bytes) {
            return element(self, offset);
        }
        let (step, phase) = congruence(graph, bytes, 8);
        let step = step.max(if source.is_ok() { access.size.into() } else { 1 });
        let size = object.size.and_then(|size| graph.value(size)).unwrap_or(Word::MAX);
        let inside = graph.range(bytes).meet(Range::new(0, size - Word::from(access.size)));
        let first = inside.low + (phase - inside.low).rem_euclid(step);
        let count = (inside.high - first).div_euclid(step) + 1;
        let count = if source.is_ok() { count.min(MAX_INPUTS) } else { count };
        if !(1..=MAX_ENTRIES).contains(&count) || !self.has_budget() {
            return self.unknown(0, pointer, access);
        }
        let value = self.select(bytes, (first, step, count), &mut element);
        let graph = &mut self.trace.graph;
        let ends = [(Relation::Ge, first), (Relation::Le, first + (count - 1) * step)];
        let ends = ends.map(|(relation, end)| graph.compare_with(relation, bytes, end));
        let is_listed = graph.all(ends);
        if self.is_proof() {
            let beyond = self.unknown(0, pointer, access);
            return self.choose(is_listed, value, beyond);
        }
        let is_listed = self.trace.graph.ite(when, is_listed, Node::TRUE);
        self.require(guard, is_listed);
        value
    }

    /// The element at `index`, which is one of `count` numbers that lie `step` apart from `first`.
    pub(super) fn select(
        &mut self,
        index: Node,
        (first, step, count): (Word, Word, Word),
        element: &mut impl FnMut(&mut Self, Word) -> Node,
    ) -> Node {
        self.steps += 1;
        if count == 1 {
            return element(self, first);
        }
        let (half, middle) = (count / 2, first + count / 2 * step);
        let low = self.select(index, (first, step, half), element);
        let high = self.select(index, (middle, step, count - half), element);
        if low == high {
            return low;
        }
        let is_low = self.trace.graph.compare_with(Relation::Lt, index, middle);
        self.choose(is_low, low, high)
    }

    fn has_known_contents(&self, id: GlobalId) -> bool {
        let global = &self.program.globals[id];
        global.read_only && global.elsewhere.is_none() && self.is_defined(id)
            || global.storage == Storage::Hidden && !self.is_proof()
    }

    fn constant_at(&mut self, global: GlobalId, offset: Word, access: &Access) -> Option<Node> {
        let global = &self.program.globals[global];
        let (size, width) = (u64::from(access.size), u64::from(self.program.target.pointer_bytes));
        let start = u64::try_from(offset).ok()?;
        if start + size > self.program.types[global.ty].size {
            return None;
        }
        let touches = |entry: &&(u64, _)| entry.0 < start + size && start < entry.0 + width;
        if let Some(&(at, pointer)) = global.pointers.iter().find(touches) {
            let is_whole = at == start && access.scalar == Scalar::Pointer;
            return is_whole.then(|| self.constant(pointer));
        }
        let byte = |at: u64| Word::from(*global.bytes.get(at as usize).unwrap_or(&0));
        let word = (start..start + size).rev().fold(0, |word, at| word << 8 | byte(at));
        let ty = Scalar::Int(Int { bits: access.size * 8, signed: false });
        let bits = self.trace.graph.constant(ty, word);
        self.extract(bits, access.bits.map_or(0, |bits| bits.shift.into()), access)
    }

    /// The value of an input of a witness. A pointer is null, or has an object of its own.
    pub(super) fn input(&mut self, region: Region, offset: i64, access: &Access) -> Node {
        let view = ((region, offset), access.scalar, access.bits);
        if let Some(&value) = self.memory.inputs.get(&view) {
            return value;
        }
        let is_pointer = access.scalar == Scalar::Pointer;
        let variable = self.arbitrary(if is_pointer { BOOL } else { self.stored_as(access) });
        let pointee = Region::Pointee(self.trace.inputs.len());
        self.trace.inputs.push(InputRead { variable, region, offset, access: *access });
        let value = if is_pointer {
            let types = &self.program.types;
            let signature = types[access.ty].pointee().and_then(|ty| types[ty].signature());
            let own = match signature.and_then(|signature| signature.stand_in) {
                Some(stand_in) => self.function(stand_in),
                None => self.unique(Kind::Input(pointee), 0),
            };
            let graph = &mut self.trace.graph;
            let null = graph.constant(graph.ty(own), 0);
            graph.ite(variable, null, own)
        } else {
            self.coerce(variable, access.scalar)
        };
        self.memory.inputs.insert(view, value);
        value
    }
}

/// A step and a phase: the displacement `node` is the phase plus a multiple of the step.
fn congruence(graph: &Graph, node: Node, depth: u32) -> (Word, Word) {
    fn gcd(a: Word, b: Word) -> Word {
        if b == 0 { a.abs() } else { gcd(b, a % b) }
    }
    let of = |operand| congruence(graph, operand, depth - 1);
    let (step, phase) = match graph.expr(node) {
        Expr::Constant(value) => (0, value),
        _ if depth == 0 => (1, 0),
        Expr::Int(IntOp::WrappingMul, left, right) => match (of(left), graph.value(right)) {
            ((step, phase), Some(by)) => (step * by.abs(), phase * by),
            _ => (1, 0),
        },
        Expr::Int(IntOp::WrappingAdd, left, right) => {
            let (a, b) = (of(left), of(right));
            (gcd(a.0, b.0), a.1 + b.1)
        }
        Expr::Ite(_, then, otherwise) => {
            let (a, b) = (of(then), of(otherwise));
            (gcd(gcd(a.0, b.0), a.1 - b.1), a.1)
        }
        _ => (1, 0),
    };
    if step.max(phase.abs()) < 1 << 40 { (step, phase) } else { (1, 0) }
}
