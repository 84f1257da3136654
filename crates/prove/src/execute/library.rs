//! Functions without code: the C library's intrinsics, and stubs.

use ir::{
    Access, FloatOp, FunctionId, Int, IntOp, Intrinsic, Origin, Relation, Scalar, StubCallId, Word,
};

use super::Executor;
use super::calls::{Outcome, Site};
use super::contents::Region;
use super::memory::Contents;
use super::pointers::Kind;
use crate::graph::Node;
use crate::guard::Cause;

/// How many bytes a witness compares, and how many calls of one stub it tells apart at one place.
const MAX_COMPARED: Word = 32;
const MAX_CALLS: Word = 32;

/// Whether the function leaves all memory as it is, `errno` included.
pub(super) fn only_reads(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        Memcmp
            | Strcmp
            | Strncmp
            | Exit
            | AssertFail
            | Assume
            | Math("fabs" | "floor" | "ceil" | "trunc" | "round" | "fmin" | "fmax" | "copysign")
    )
}

impl Executor<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, site: Site) -> Outcome {
        use Intrinsic::*;
        let guard = site.guard;
        let result = match (intrinsic, site.arguments) {
            (AssertFail, _) => {
                self.require(guard, Node::FALSE);
                return None;
            }
            (Exit | Longjmp, _) => return None,
            (Assume, &[value]) => {
                let holds = self.trace.graph.compare_with(Relation::Ne, value, 0);
                self.require(guard, holds);
                let (cause, location) = (Cause::Test(site.location), Some(site.location));
                return Some((self.trace.guards.extend(guard, holds, cause, location)?, None));
            }
            (Memcpy | Memmove, &[to, from, size]) => {
                self.places(guard, from, size);
                self.write(guard, to, size, Contents::CopyOf(from));
                to
            }
            (Memset, &[to, byte, size]) => {
                self.write(guard, to, size, Contents::Fill(byte));
                to
            }
            (Math("fabs"), &[value]) => {
                let graph = &mut self.trace.graph;
                let zero = graph.constant(graph.ty(value), 0);
                let is_low = graph.compare(Relation::Le, value, zero);
                let negated = graph.float(FloatOp::Sub, zero, value);
                graph.ite(is_low, negated, value)
            }
            _ if self.is_proof() => return self.opaque(site, !only_reads(intrinsic)),
            (Barrier, _) => return Some((guard, None)),
            (Malloc, &[size]) => self.allocate(guard, size),
            (Calloc, &[count, each]) => {
                let size = self.trace.graph.int(IntOp::WrappingMul, count, each);
                let block = self.allocate(guard, size);
                self.write(guard, block, size, Contents::Fill(Node::FALSE));
                block
            }
            (Memcmp, &[a, b, limit]) => self.compare_bytes(site, [a, b], Some(limit), false),
            (Strncmp, &[a, b, limit]) => self.compare_bytes(site, [a, b], Some(limit), true),
            (Strcmp, &[a, b]) => self.compare_bytes(site, [a, b], None, true),
            (Setjmp, _) => Node::FALSE,
            _ => return Some((guard, None)),
        };
        Some((guard, Some(result)))
    }

    fn compare_bytes(
        &mut self,
        site: Site,
        sides: [Node; 2],
        limit: Option<Node>,
        is_text: bool,
    ) -> Node {
        let ty = Scalar::Int(Int { bits: self.program.target.int_bits, signed: true });
        let (access, zero) = (self.byte_access(), self.trace.graph.constant(ty, 0));
        let (mut guard, mut goes_on, mut layers) = (site.guard, Node::TRUE, Vec::new());
        for index in 0.. {
            let graph = &mut self.trace.graph;
            let is_inside =
                limit.map_or(Node::TRUE, |n| graph.compare_with(Relation::Gt, n, index));
            goes_on = graph.and(goes_on, is_inside);
            let Some(next) = self.trace.guards.extend(guard, goes_on, Cause::Given, None) else {
                break;
            };
            guard = next;
            if index == MAX_COMPARED {
                self.require(guard, Node::FALSE);
                break;
            }
            let [a, b] = sides.map(|side| {
                let pointer = self.trace.graph.offset_by(side, index);
                let byte = self.load(guard, pointer, &access);
                self.trace.graph.convert(byte, ty)
            });
            let graph = &mut self.trace.graph;
            let (same, difference) =
                (graph.compare(Relation::Eq, a, b), graph.int(IntOp::Sub, a, b));
            layers.push((goes_on, same, difference));
            let unended = [a, b].map(|byte| graph.compare(Relation::Ne, byte, zero));
            goes_on = graph.all(unended.into_iter().filter(|_| is_text).chain([same]));
        }
        let graph = &mut self.trace.graph;
        layers.into_iter().rfold(zero, |rest, (is_reached, same, difference)| {
            let here = graph.ite(same, rest, difference);
            graph.ite(is_reached, here, zero)
        })
    }

    /// A witness' call of a stub, whose result and outputs are inputs.
    pub(super) fn stub(&mut self, function: FunctionId, site: Site) -> Outcome {
        let (program, guard) = (self.program, site.guard);
        let (counter, access) = (self.unique(Kind::Calls(function), 0), self.byte_access());
        let number = self.load(guard, counter, &access);
        let next = self.trace.graph.int_by(IntOp::WrappingAdd, number, 1);
        self.store(guard, counter, &access, next);
        let numbers = self.trace.graph.range(number);
        let call = |number: Word| StubCallId { function, call: number as u32 };
        let signature = program.signature(function);
        let hidden = usize::from(program.has_hidden_result(function));
        if let Some(number) = numbers.value() {
            for &place in site.arguments.iter().take(hidden) {
                self.fill_from(site, place, Origin::StubResult(call(number)));
            }
            let arguments = site.arguments.iter().skip(hidden).zip(&signature.parameters);
            for (index, (&place, &ty)) in (0..).zip(arguments) {
                if program.types[ty].pointee().is_some_and(|ty| !program.types[ty].is_const) {
                    self.fill_from(site, place, Origin::StubOutput(call(number), index));
                }
            }
        }
        let Some(access) = Access::whole(program, signature.result) else {
            return Some((guard, None));
        };
        let count = (numbers.high - numbers.low + 1).min(MAX_CALLS);
        let is_listed =
            self.trace.graph.compare_with(Relation::Le, number, numbers.low + count - 1);
        self.require(guard, is_listed);
        let mut result = |this: &mut Self, number| {
            this.input(Region::Root(Origin::StubResult(call(number))), 0, &access)
        };
        Some((guard, Some(self.select(number, (numbers.low, 1, count), &mut result))))
    }

    /// Lets a stub write the rest of the local that `place` points into.
    fn fill_from(&mut self, site: Site, place: Node, origin: Origin) {
        let local = self.object(place).filter(|object| object.kind == Kind::Private);
        let Some(size) = local.and_then(|object| object.size) else { return };
        let start = self.trace.graph.displacement(place);
        let rest = self.trace.graph.int(IntOp::WrappingSub, size, start);
        let source = self.unique(Kind::Input(Region::Root(origin)), 0);
        self.write(site.guard, place, rest, Contents::CopyOf(source));
    }
}
