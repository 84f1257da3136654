//! Path conditions as a tree of literals, so that they cancel where paths join again.

use ir::{ConditionId, Location};
use rustc_hash::FxHashMap;

use crate::graph::{Graph, Node};

/// Past this many paths, a join is no longer taken apart to look for ones that cancel.
const MAX_PARTS: usize = 24;

/// The conjunction of the literals on the way to the root.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Guard(u32);

/// Where a literal comes from, in the user's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Condition(ConditionId, bool),
    Switch(Location),
    /// A test that is no obligation, as in a header or an assumption.
    Test(Location),
    /// One of several paths that parted here was taken.
    Paths(Location),
    /// The index of a start, and of one of its preconditions.
    Precondition(usize, usize),
    /// The outcome that is asked for.
    Goal,
    /// The analysis' own bookkeeping, which is never left out.
    Given,
}

struct Step {
    parent: Guard,
    literal: Node,
    cause: Cause,
    location: Option<Location>,
    depth: u32,
    /// For a join, the guards that it unites.
    parts: Vec<Guard>,
}

pub struct Guards {
    steps: Vec<Step>,
    interned: FxHashMap<(Guard, Node), Guard>,
}

impl Guard {
    pub const ALWAYS: Guard = Guard(0);
}

impl Default for Guards {
    fn default() -> Self {
        let (parent, literal, cause) = (Guard::ALWAYS, Node::TRUE, Cause::Given);
        let root = Step { parent, literal, cause, location: None, depth: 0, parts: Vec::new() };
        Self { steps: vec![root], interned: FxHashMap::default() }
    }
}

impl Guards {
    fn step(&self, guard: Guard) -> &Step {
        &self.steps[guard.0 as usize]
    }

    fn child(&mut self, step: Step) -> Guard {
        *self.interned.entry((step.parent, step.literal)).or_insert_with(|| {
            self.steps.push(step);
            Guard(self.steps.len() as u32 - 1)
        })
    }

    /// `None` if `literal` is plainly false.
    pub fn extend(
        &mut self,
        parent: Guard,
        literal: Node,
        cause: Cause,
        location: Option<Location>,
    ) -> Option<Guard> {
        let depth = self.step(parent).depth + 1;
        match literal {
            Node::FALSE => None,
            Node::TRUE => Some(parent),
            _ => Some(self.child(Step { parent, literal, cause, location, depth, parts: vec![] })),
        }
    }

    /// The steps from below `ancestor` down to `guard`.
    fn path(&self, ancestor: Guard, mut guard: Guard) -> Vec<&Step> {
        let mut steps = Vec::new();
        while guard != ancestor {
            steps.push(self.step(guard));
            guard = self.step(guard).parent;
        }
        steps.reverse();
        steps
    }

    /// The conditions that dominate `guard`, outermost first.
    pub fn literals(&self, guard: Guard) -> Vec<(Node, Cause)> {
        self.path(Guard::ALWAYS, guard).iter().map(|step| (step.literal, step.cause)).collect()
    }

    /// The nearest common ancestor, and the last step before it on each side.
    fn fork(&self, mut a: Guard, mut b: Guard) -> (Guard, [Node; 2]) {
        let mut last = [Node::TRUE; 2];
        while a != b {
            let (first, second) = (self.step(a), self.step(b));
            if first.depth >= second.depth {
                (a, last[0]) = (first.parent, first.literal);
            } else {
                (b, last[1]) = (second.parent, second.literal);
            }
        }
        (a, last)
    }

    fn below(&self, graph: &mut Graph, ancestor: Guard, guard: Guard) -> Node {
        graph.all(self.path(ancestor, guard).iter().map(|step| step.literal))
    }

    pub fn condition(&self, graph: &mut Graph, guard: Guard) -> Node {
        self.below(graph, Guard::ALWAYS, guard)
    }

    /// Whether `guard` holds, where `known` does.
    pub fn given(&self, graph: &mut Graph, guard: Guard, known: Guard) -> Node {
        match self.fork(guard, known) {
            (_, [a, b]) if graph.are_opposite(a, b) => Node::FALSE,
            (ancestor, _) => self.below(graph, ancestor, guard),
        }
    }

    /// The union of two guards that exclude each other, and what tells `a` from `b` under it.
    pub fn join(&mut self, graph: &mut Graph, a: Guard, b: Guard) -> (Guard, Node) {
        let (ancestor, [first, second]) = self.fork(a, b);
        let selector = match graph.are_opposite(first, second) {
            true => first,
            false => self.below(graph, ancestor, a),
        };
        let (mut parts, mut pending) = (Vec::new(), vec![a, b]);
        while let Some(guard) = pending.pop() {
            let step = self.step(guard);
            let is_sibling = |other: &Guard| {
                let other = self.step(*other);
                other.parent == step.parent && graph.are_opposite(other.literal, step.literal)
            };
            if let Some(sibling) = parts.iter().position(is_sibling) {
                parts.swap_remove(sibling);
                pending.push(step.parent);
            } else if step.parts.is_empty()
                || parts.len() + pending.len() + step.parts.len() > MAX_PARTS
                || parts.is_empty() && pending.is_empty()
            {
                parts.push(guard);
            } else {
                pending.extend(&step.parts);
            }
        }
        parts.sort();
        (self.unite(graph, parts), selector)
    }

    fn unite(&mut self, graph: &mut Graph, parts: Vec<Guard>) -> Guard {
        let parent = parts.iter().fold(parts[0], |all, &part| self.fork(all, part).0);
        let paths: Vec<Node> = parts.iter().map(|&part| self.below(graph, parent, part)).collect();
        let literal = graph.any(paths);
        if literal == Node::TRUE {
            return parent;
        }
        let location = self.path(parent, parts[0]).iter().find_map(|step| step.location);
        let (cause, depth) = (location.map_or(Cause::Given, Cause::Paths), self.step(parent).depth);
        self.child(Step { parent, literal, cause, location, depth: depth + 1, parts })
    }
}
