//! Objects, and what pointers into them can be known to do.
//!
//! An object's address is a variable. Any other root is of unknown origin: in a proof it may point
//! into any global, into any local whose address has escaped, and wherever another such root does.

use ir::{FunctionId, GlobalId, Int, IntOp, Relation, Scalar, Storage, Word};

use super::Executor;
use super::contents::Region;
use crate::graph::{Expr, Node};
use crate::guard::Guard;
use crate::range::Range;

/// The largest object that a witness allocates, and the farthest that it indexes into an input.
const MAX_BYTES: Word = 1 << 12;
/// How many objects one pointer of a witness may choose between.
const MAX_TARGETS: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// A local or an allocation.
    Private,
    Global(GlobalId),
    Function(FunctionId),
    /// The rest are only in witnesses.
    Input(Region),
    /// How often a stub has been called.
    Calls(FunctionId),
}

#[derive(Clone, Copy)]
pub(super) struct Object {
    pub kind: Kind,
    pub size: Option<Node>,
    /// The time from which pointers of unknown origin may point into it.
    pub escaped: Option<u32>,
}

/// A pointer with one root, and when another pointer is equal to it.
pub(super) type Target = (Node, Node);

impl Executor<'_> {
    /// A size or a displacement.
    pub(super) fn bytes(&mut self, count: Word) -> Node {
        let int = Int { bits: self.program.target.pointer_bytes * 8, signed: true };
        self.trace.graph.constant(Scalar::Int(int), count)
    }

    pub(super) fn as_bytes(&mut self, count: Node) -> Node {
        let zero = self.bytes(0);
        self.trace.graph.convert(count, self.trace.graph.ty(zero))
    }

    pub(super) fn create(&mut self, kind: Kind, size: Option<Node>) -> Node {
        let address = self.arbitrary(Scalar::Pointer);
        // A symbol that is only declared may be weak, and so null.
        let is_declared = match kind {
            Kind::Global(global) => !self.is_defined(global),
            Kind::Function(function) => self.program.functions[function].code().is_none(),
            _ => false,
        };
        if !(is_declared && self.is_proof()) {
            let graph = &mut self.trace.graph;
            graph.confine(address, graph.range(address).without(Range::only(0)));
        }
        let escaped = (kind != Kind::Private).then_some(0);
        self.memory.objects.insert(address, Object { kind, size, escaped });
        address
    }

    pub(super) fn is_defined(&self, global: GlobalId) -> bool {
        !matches!(self.program.globals[global].storage, Storage::Undefined | Storage::Library)
    }

    /// The one object of this kind. A size of zero is an unknown one.
    pub(super) fn unique(&mut self, kind: Kind, size: u64) -> Node {
        if let Some(&address) = self.memory.unique.get(&kind) {
            return address;
        }
        let size = (size > 0).then(|| self.bytes(size.into()));
        let address = self.create(kind, size);
        self.memory.unique.insert(kind, address);
        address
    }

    pub(super) fn global(&mut self, global: GlobalId) -> Node {
        if self.is_proof() && self.program.unbound_globals.contains(&global) {
            let (ty, graph) = (self.lower(Scalar::Pointer), &mut self.trace.graph);
            return *self
                .memory
                .unique
                .entry(Kind::Global(global))
                .or_insert_with(|| graph.variable(ty));
        }
        self.unique(Kind::Global(global), self.program.types[self.program.globals[global].ty].size)
    }

    pub(super) fn function(&mut self, function: FunctionId) -> Node {
        if self.is_proof() && self.program.unbound_functions.contains(&function) {
            // Each mention may be by another name, as an alias has its target's number.
            return self.arbitrary(Scalar::Pointer);
        }
        self.unique(Kind::Function(function), 0)
    }

    pub(super) fn allocate(&mut self, guard: Guard, size: Node) -> Node {
        if self.trace.graph.value(size).is_none() {
            let size = self.coerce(size, Scalar::Pointer);
            let modest = self.trace.graph.compare_with(Relation::Le, size, MAX_BYTES);
            self.require(guard, modest);
        }
        let size = self.as_bytes(size);
        self.create(Kind::Private, Some(size))
    }

    pub(super) fn object(&self, pointer: Node) -> Option<Object> {
        self.memory.objects.get(&self.trace.graph.root(pointer)).copied()
    }

    /// From now on, `value` may come back without its root.
    pub(super) fn escape(&mut self, value: Node) {
        if let Some(object) = self.memory.objects.get_mut(&self.trace.graph.root(value))
            && object.escaped.is_none()
        {
            self.memory.time += 1;
            object.escaped = Some(self.memory.time);
        }
    }

    /// A choice between values that may be pointers.
    pub(super) fn choose(&mut self, test: Node, then: Node, otherwise: Node) -> Node {
        let otherwise = self.trace.graph.convert(otherwise, self.trace.graph.ty(then));
        if self.trace.graph.root(then) != self.trace.graph.root(otherwise) {
            self.escape(then);
            self.escape(otherwise);
        }
        self.trace.graph.ite(test, then, otherwise)
    }

    /// The cases of a witness' pointer, one for each root. Fixed addresses share the root zero.
    pub(super) fn targets(&mut self, pointer: Node) -> Vec<Target> {
        let graph = &mut self.trace.graph;
        let (root, bytes) = (graph.root(pointer), graph.displacement(pointer));
        let targets = match graph.expr(root) {
            Expr::Constant(address) => {
                let zero = graph.constant(graph.ty(root), 0);
                vec![(graph.offset_by(zero, address), Node::TRUE)]
            }
            Expr::Ite(..) if self.memory.targets.contains_key(&root) => {
                self.memory.targets[&root].clone()
            }
            Expr::Ite(test, then, otherwise) => {
                let targets = self.choice_of_targets(test, then, otherwise);
                self.memory.targets.insert(root, targets.clone());
                targets
            }
            _ => return vec![(pointer, Node::TRUE)],
        };
        let graph = &mut self.trace.graph;
        targets.into_iter().map(|(pointer, when)| (graph.offset(pointer, bytes), when)).collect()
    }

    fn choice_of_targets(&mut self, test: Node, then: Node, otherwise: Node) -> Vec<Target> {
        let (mut targets, mut others) = (self.targets(then), self.targets(otherwise));
        let graph = &mut self.trace.graph;
        for (pointer, when) in &mut targets {
            let twin = others.iter().position(|other| graph.root(other.0) == graph.root(*pointer));
            let (other, otherwise) = twin.map_or((*pointer, Node::FALSE), |at| others.remove(at));
            (*pointer, *when) =
                (graph.ite(test, *pointer, other), graph.ite(test, *when, otherwise));
        }
        let rest = others.into_iter().map(|(to, when)| (to, graph.ite(test, Node::FALSE, when)));
        targets.extend(rest);
        targets.truncate(MAX_TARGETS);
        targets
    }

    /// The places that an access of `size` bytes may touch. A witness is kept inside them.
    pub(super) fn places(&mut self, guard: Guard, pointer: Node, size: Node) -> Vec<Target> {
        if self.is_proof() {
            return vec![(pointer, Node::TRUE)];
        }
        let (mut places, mut valid) = (Vec::new(), Node::FALSE);
        for (pointer, when) in self.targets(pointer) {
            let Some(pointer) = self.in_object(pointer) else { continue };
            let limit = self.object(pointer).and_then(|object| object.size);
            let farthest = self.bytes(MAX_BYTES);
            let graph = &mut self.trace.graph;
            let start = graph.displacement(pointer);
            let inside = match limit {
                None if graph.value(start).and(graph.value(size)).is_some() => Node::TRUE,
                _ => self.fits(start, size, limit.unwrap_or(farthest)),
            };
            let here = self.trace.graph.and(when, inside);
            valid = self.trace.graph.or(valid, here);
            places.push((pointer, when));
        }
        self.require(guard, valid);
        if let [(_, when)] = &mut places[..] {
            *when = Node::TRUE;
        }
        places
    }

    fn in_object(&mut self, pointer: Node) -> Option<Node> {
        if self.object(pointer).is_some() {
            return Some(pointer);
        }
        let graph = &mut self.trace.graph;
        let (root, bytes) = (graph.root(pointer), graph.displacement(pointer));
        let address = graph.int_of(root).wrap(graph.value(root)? + graph.value(bytes)?) as u64;
        let page = Some(address - address % ir::PAGE).filter(|&page| page > 0)?;
        let root = self.unique(Kind::Input(Region::Root(ir::Origin::Page(page))), ir::PAGE);
        Some(self.trace.graph.offset_by(root, (address - page).into()))
    }

    /// Whether `size` bytes from `start` lie within the first `limit`.
    pub(super) fn fits(&mut self, start: Node, size: Node, limit: Node) -> Node {
        let [start, size, limit] = [start, size, limit].map(|n| self.coerce(n, Scalar::Pointer));
        let graph = &mut self.trace.graph;
        let last = graph.int(IntOp::WrappingSub, limit, size);
        let tests = [(size, limit), (start, last)].map(|(a, b)| graph.compare(Relation::Le, a, b));
        graph.all(tests)
    }

    /// The displacement of a pointer that is known to lie in its object, or just past it.
    fn position(&mut self, pointer: Node) -> Option<Node> {
        let size = self.trace.graph.value(self.object(pointer)?.size?)?;
        let bytes = self.trace.graph.displacement(pointer);
        self.trace.graph.range(bytes).within(Range::new(0, size)).then_some(bytes)
    }

    pub(super) fn compare_pointers(&mut self, relation: Relation, left: Node, right: Node) -> Node {
        let is_equality = matches!(relation, Relation::Eq | Relation::Ne);
        // Outside an object, addresses may wrap round, so their order is not that of the offsets.
        let is_linear = is_equality
            || !self.is_proof()
            || self.position(left).is_some() && self.position(right).is_some();
        let graph = &mut self.trace.graph;
        if graph.root(left) == graph.root(right) && is_linear {
            let (a, b) = (graph.displacement(left), graph.displacement(right));
            return graph.compare(relation, a, b);
        }
        if self.is_proof() {
            let is_null_test = is_equality && self.trace.graph.value(right) == Some(0);
            let is_inside = is_null_test && self.position(left).is_some();
            let left = if is_inside { self.trace.graph.root(left) } else { left };
            return self.trace.graph.compare(relation, left, right);
        }
        let tested = if relation == Relation::Ne { Relation::Eq } else { relation };
        let pairs = self.related(left, right);
        let graph = &mut self.trace.graph;
        let holds = pairs.into_iter().fold(Node::FALSE, |holds, (when, a, b)| {
            let here = graph.compare(tested, a, b);
            let here = graph.and(when, here);
            graph.or(holds, here)
        });
        graph.literal(holds, tested == relation)
    }

    /// When two pointers of a witness have the same root, and their displacements then.
    fn related(&mut self, left: Node, right: Node) -> Vec<(Node, Node, Node)> {
        let (left, right) = (self.targets(left), self.targets(right));
        let graph = &mut self.trace.graph;
        let pair = |(a, first): Target| {
            let &(b, second) = right.iter().find(|other| graph.root(other.0) == graph.root(a))?;
            Some((graph.and(first, second), graph.displacement(a), graph.displacement(b)))
        };
        left.into_iter().filter_map(pair).collect()
    }

    /// `left - right` in bytes.
    pub(super) fn distance(&mut self, left: Node, right: Node) -> Node {
        let graph = &mut self.trace.graph;
        let pairs = if graph.root(left) == graph.root(right) {
            vec![(Node::TRUE, graph.displacement(left), graph.displacement(right))]
        } else if self.is_proof() {
            // Adding the distance to one pointer gives the other.
            self.escape(left);
            self.escape(right);
            vec![(Node::TRUE, self.as_bytes(left), self.as_bytes(right))]
        } else {
            self.related(left, right)
        };
        let zero = self.bytes(0);
        let graph = &mut self.trace.graph;
        pairs.into_iter().fold(zero, |rest, (when, a, b)| {
            let bytes = graph.int(IntOp::WrappingSub, a, b);
            graph.ite(when, bytes, rest)
        })
    }
}
