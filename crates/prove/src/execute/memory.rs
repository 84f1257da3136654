//! Memory as one log of guarded writes. A load looks back through it, so joins merge nothing.

use std::collections::BTreeSet;

use ir::{Access, Bits, Int, IntOp, Relation, Scalar, Word};
use rustc_hash::FxHashMap;

use super::Executor;
use super::contents::Region;
use super::pointers::{Kind, Object, Target};
use crate::graph::Node;
use crate::guard::Guard;

/// How many writes that may have set a place a proof tells apart.
const MAX_LAYERS: usize = 24;
/// How many copies of copies a load follows.
const MAX_COPIES: u32 = 16;

#[derive(Clone, Copy)]
pub(super) enum Contents {
    Scalar(Node, Option<Bits>),
    /// Every byte is this integer.
    Fill(Node),
    CopyOf(Node),
    Unknown,
    /// A witness must not read it.
    Indeterminate,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    /// So many bytes at a pointer.
    Span(Node, Node),
    /// Anywhere that is reached from a root.
    Root(Node),
    /// Anywhere that a pointer of unknown origin reaches.
    Shared,
}

#[derive(Clone, Copy)]
struct Write {
    time: u32,
    guard: Guard,
    when: Node,
    change: Change,
    contents: Contents,
}

/// A place as one kind of access sees it.
pub(super) type View<Place> = (Place, Scalar, Option<Bits>);

#[derive(Default)]
pub(super) struct Memory {
    writes: Vec<Write>,
    /// It only moves forward, even when writes are rolled back.
    pub time: u32,
    pub objects: FxHashMap<Node, Object>,
    pub unique: FxHashMap<Kind, Node>,
    pub targets: FxHashMap<Node, Vec<Target>>,
    /// What a place held at a time, so that reading it again gives the same.
    unknowns: FxHashMap<View<(u32, Node)>, Node>,
    pub inputs: FxHashMap<View<(Region, i64)>, Node>,
    copies: u32,
}

pub(super) struct Checkpoint {
    writes: usize,
    occurrences: usize,
    time: u32,
    nodes: usize,
}

impl Executor<'_> {
    pub(super) fn store(&mut self, guard: Guard, pointer: Node, access: &Access, value: Node) {
        self.escape(value);
        let size = self.bytes(access.size.into());
        self.write(guard, pointer, size, Contents::Scalar(value, access.bits));
    }

    pub(super) fn write(&mut self, guard: Guard, pointer: Node, size: Node, contents: Contents) {
        let size = self.as_bytes(size);
        for (pointer, when) in self.places(guard, pointer, size) {
            if self.is_read_only(pointer) {
                let elsewhere = self.trace.graph.not(when);
                self.require(guard, elsewhere);
            }
            self.log(guard, when, Change::Span(pointer, size), contents);
        }
    }

    pub(super) fn scramble(&mut self, guard: Guard, change: Change) {
        self.log(guard, Node::TRUE, change, Contents::Unknown);
    }

    fn log(&mut self, guard: Guard, when: Node, change: Change, contents: Contents) {
        self.memory.time += 1;
        self.memory.writes.push(Write { time: self.memory.time, guard, when, change, contents });
    }

    pub(super) fn load(&mut self, guard: Guard, pointer: Node, access: &Access) -> Node {
        if self.is_proof() && self.program.types[access.ty].is_volatile {
            return self.any_value(access);
        }
        self.load_before(self.memory.writes.len(), guard, pointer, access)
    }

    fn load_before(&mut self, end: usize, guard: Guard, pointer: Node, access: &Access) -> Node {
        let (size, mut value) = (self.bytes(access.size.into()), None);
        for (pointer, when) in self.places(guard, pointer, size) {
            let here = self.read(end, guard, (pointer, when), access);
            value = Some(value.map_or(here, |rest| self.choose(when, here, rest)));
        }
        value.unwrap_or_else(|| self.any_value(access))
    }

    /// What `pointer` leads to after the first `end` writes.
    fn read(&mut self, end: usize, guard: Guard, (pointer, when): Target, access: &Access) -> Node {
        let (mut layers, mut oldest) = (Vec::new(), None);
        let (root, object) = (self.trace.graph.root(pointer), self.object(pointer));
        let end = if self.is_read_only(pointer) { 0 } else { end };
        for index in (0..end).rev() {
            let write = self.memory.writes[index];
            self.steps += usize::from(index % 16 == 15);
            if !self.may_reach(&write, root, object) {
                continue;
            }
            let Some((touches, covers)) = self.overlap(&write, pointer, access) else { continue };
            let super::Trace { graph, guards, .. } = &mut self.trace;
            let happened = guards.given(graph, write.guard, guard);
            let hit = graph.all([happened, write.when, touches]);
            if hit == Node::FALSE {
                continue;
            }
            if self.is_proof() && layers.len() >= if self.has_budget() { MAX_LAYERS } else { 1 } {
                oldest = Some(self.unknown(write.time, pointer, access));
                break;
            }
            if (touches, covers) == (Node::TRUE, Node::FALSE)
                && self.is_partial(&write, root, access)
            {
                oldest = Some(self.read_bytewise(index + 1, guard, (pointer, when), access));
                break;
            }
            let known =
                (covers != Node::FALSE).then(|| self.written(index, guard, pointer, access));
            let value = match known.flatten() {
                Some(value) if covers == touches || !self.is_proof() => value,
                known => {
                    let unknown = self.unknown(write.time, pointer, access);
                    known.map_or(unknown, |value| self.choose(covers, value, unknown))
                }
            };
            layers.push((hit, value, !matches!(write.contents, Contents::Indeterminate)));
            if hit == Node::TRUE {
                oldest = Some(value);
                break;
            }
        }
        let mut value = oldest.unwrap_or_else(|| self.initial(guard, (pointer, when), access));
        let starts_set = oldest.is_some() || object.is_none_or(|it| it.kind != Kind::Private);
        let mut is_set = self.trace.graph.literal(Node::TRUE, starts_set);
        for (hit, written, sets) in layers.into_iter().rev() {
            value = if hit == Node::TRUE { written } else { self.choose(hit, written, value) };
            if !self.is_proof() {
                let sets = self.trace.graph.literal(Node::TRUE, sets);
                is_set = self.trace.graph.ite(hit, sets, is_set);
            }
        }
        // Inside a copy, this read may not be the one that counts.
        if self.memory.copies == 0 && !self.is_proof() {
            let is_set = self.trace.graph.ite(when, is_set, Node::TRUE);
            self.require(guard, is_set);
        }
        value
    }

    /// Whether `write` may change what is reached from `root`.
    fn may_reach(&self, write: &Write, root: Node, object: Option<Object>) -> bool {
        let written = match write.change {
            Change::Span(pointer, _) | Change::Root(pointer) => {
                Some(self.trace.graph.root(pointer))
            }
            Change::Shared => None,
        };
        if written == Some(root) || !self.is_proof() {
            return written == Some(root);
        }
        match (written.and_then(|written| self.memory.objects.get(&written)), object) {
            (Some(_), Some(_)) => false,
            (Some(written), None) => written.escaped.is_some(),
            (None, Some(read)) => read.escaped.is_some_and(|time| time < write.time),
            (None, None) => true,
        }
    }

    /// How many bytes `pointer` lies past the start of `write`, and the write's size.
    fn relative(&mut self, write: &Write, pointer: Node) -> Option<(Node, Node)> {
        let Change::Span(start, size) = write.change else { return None };
        let is_related = self.trace.graph.root(start) == self.trace.graph.root(pointer);
        is_related.then(|| (self.distance(pointer, start), size))
    }

    /// When `write` changes any of the bits that are read, and when it gives them all; `None` if
    /// it never changes any.
    fn overlap(&mut self, write: &Write, pointer: Node, access: &Access) -> Option<(Node, Node)> {
        let Some((start, size)) = self.relative(write, pointer) else {
            return Some((Node::TRUE, Node::FALSE));
        };
        let field = if let Contents::Scalar(_, bits) = write.contents { bits } else { None };
        let graph = &mut self.trace.graph;
        if let (Some(start), Some(size @ 0..)) = (graph.value(start), graph.value(size)) {
            let (read, set) =
                (extent(start, access.size.into(), access.bits), extent(0, size, field));
            let covers = graph.literal(Node::TRUE, set.start <= read.start && read.end <= set.end);
            return (read.start < set.end && set.start < read.end).then_some((Node::TRUE, covers));
        }
        let (zero, length) = (self.bytes(0), self.bytes(access.size.into()));
        let covers = match write.contents {
            Contents::Scalar(..) if size != length || field != access.bits => Node::FALSE,
            Contents::Scalar(..) => self.trace.graph.compare(Relation::Eq, start, zero),
            _ => self.fits(start, length, size),
        };
        if !self.is_proof() || access.size == 1 && field == access.bits && covers != Node::FALSE {
            return (covers != Node::FALSE).then_some((covers, covers));
        }
        let before = self.trace.graph.int(IntOp::WrappingSub, zero, start);
        let sides = [[start, size], [before, length]].map(|side| {
            let [gap, reach] = side.map(|bytes| self.coerce(bytes, Scalar::Pointer));
            self.trace.graph.compare(Relation::Lt, gap, reach)
        });
        let touches = self.trace.graph.any(sides);
        (touches != Node::FALSE).then_some((touches, covers))
    }

    fn is_partial(&self, write: &Write, root: Node, access: &Access) -> bool {
        matches!(write.change, Change::Span(start, _) if self.trace.graph.root(start) == root)
            && matches!(
                write.contents,
                Contents::Scalar(_, None) | Contents::Fill(_) | Contents::CopyOf(_)
            )
            && access.bits.is_none()
            && (2..=8).contains(&access.size)
    }

    fn read_bytewise(&mut self, end: usize, guard: Guard, at: Target, access: &Access) -> Node {
        let byte = self.byte_access();
        let ty = Scalar::Int(Int { bits: access.size * 8, signed: false });
        let mut whole = self.trace.graph.constant(ty, 0);
        for index in 0..Word::from(access.size) {
            let pointer = self.trace.graph.offset_by(at.0, index);
            let part = self.read(end, guard, (pointer, at.1), &byte);
            let graph = &mut self.trace.graph;
            let part = graph.convert(part, ty);
            let part = graph.int_by(IntOp::Shl, part, index * 8);
            whole = graph.int(IntOp::Or, whole, part);
        }
        self.extract(whole, 0, access).unwrap_or_else(|| self.any_value(access))
    }

    /// What the write at `index` leaves at `pointer`, provided that it covers the access.
    fn written(
        &mut self,
        index: usize,
        guard: Guard,
        pointer: Node,
        access: &Access,
    ) -> Option<Node> {
        let write = self.memory.writes[index];
        let (start, size) = self.relative(&write, pointer)?;
        let graph = &mut self.trace.graph;
        match write.contents {
            Contents::Scalar(value, field) => {
                let (start, size) = (graph.value(start).unwrap_or(0), graph.value(size)?);
                let (read, set) =
                    (extent(start, access.size.into(), access.bits), extent(0, size, field));
                let is_whole = read == set && field.is_none() && access.bits.is_none();
                if is_whole && self.trace.graph.ty(value) == self.lower(access.scalar) {
                    return Some(value);
                }
                let bits = self.bits_of(value, (set.end - set.start) as u8)?;
                self.extract(bits, read.start - set.start, access)
            }
            Contents::Fill(byte) if access.size <= 8 || graph.value(byte) == Some(0) => {
                let byte = graph.convert(byte, Scalar::Int(Int::U8));
                let byte = graph.convert(byte, Scalar::Int(Int { bits: 64, signed: false }));
                let all = graph.int_by(IntOp::WrappingMul, byte, 0x0101_0101_0101_0101);
                self.extract(all, access.bits.map_or(0, |bits| bits.shift.into()), access)
            }
            Contents::CopyOf(source)
                if self.memory.copies < MAX_COPIES && self.steps < 4 * self.budget =>
            {
                let source = self.trace.graph.offset(source, start);
                self.memory.copies += 1;
                let demands = self.trace.requirements.len();
                let value = self.load_before(index, guard, source, access);
                self.trace.requirements.truncate(demands);
                self.memory.copies -= 1;
                Some(value)
            }
            _ => None,
        }
    }

    /// What a place holds at `time`, where nothing more is known of it.
    pub(super) fn unknown(&mut self, time: u32, pointer: Node, access: &Access) -> Node {
        let view = ((time, pointer), access.scalar, access.bits);
        if let Some(&value) = self.memory.unknowns.get(&view) {
            return value;
        }
        let value = self.any_value(access);
        self.memory.unknowns.insert(view, value);
        value
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        let (writes, occurrences) = (self.memory.writes.len(), self.trace.occurrences.len());
        Checkpoint { writes, occurrences, time: self.memory.time, nodes: self.trace.graph.size() }
    }

    pub(super) fn roll_back(&mut self, start: &Checkpoint) {
        self.memory.writes.truncate(start.writes);
        self.trace.occurrences.truncate(start.occurrences);
    }

    /// What the writes since `start` change, in terms that are the same in every round of a loop.
    pub(super) fn changes_since(&self, start: &Checkpoint) -> impl Iterator<Item = Change> {
        let is_old = |node: Node| node.index() < start.nodes;
        self.memory.writes[start.writes..].iter().filter_map(move |write| {
            let (pointer, size) = match write.change {
                Change::Span(pointer, size) => (pointer, Some(size)),
                Change::Root(root) => (root, None),
                Change::Shared => return Some(Change::Shared),
            };
            let graph = &self.trace.graph;
            let is_fixed = |node: Node| is_old(node) || graph.value(node).is_some();
            let (root, kind) =
                (graph.root(pointer), self.object(pointer).map(|object| object.kind));
            let is_still = graph.expr(pointer).operands().skip(1).all(is_fixed) || pointer == root;
            match (kind, size) {
                // It was born in this round, and an earlier round's is another object.
                (Some(Kind::Private), _) if !is_old(root) => None,
                (None, _) if !is_fixed(root) => Some(Change::Shared),
                (_, Some(size)) if is_still && is_fixed(size) => Some(Change::Span(pointer, size)),
                _ => Some(Change::Root(root)),
            }
        })
    }

    pub(super) fn has_escaped_since(&self, start: &Checkpoint) -> bool {
        self.memory.objects.iter().any(|(address, object)| {
            address.index() < start.nodes && object.escaped.is_some_and(|time| time > start.time)
        })
    }

    /// Lets every object escape, and returns the changes that then cover all of memory.
    pub(super) fn expose_all(&mut self) -> BTreeSet<Change> {
        self.steps += self.memory.objects.len() / 16;
        let now = self.memory.time;
        self.memory.objects.values_mut().for_each(|object| _ = object.escaped.get_or_insert(now));
        BTreeSet::from([Change::Shared])
    }
}

/// The bits that a field, or else `size` whole bytes, take up at byte `start`.
fn extent(start: Word, size: Word, field: Option<Bits>) -> std::ops::Range<Word> {
    let (shift, width) = field.map_or((0, size * 8), |bits| (bits.shift.into(), bits.width.into()));
    start * 8 + shift..start * 8 + shift + width
}
