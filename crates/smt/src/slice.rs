//! Independence: constraints that share no variable can be solved apart.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Binary, Node, Term, Terms};

/// Disjoint sets of numbers that remember when they were joined, so that one structure answers for
/// every prefix of a path.
#[derive(Debug, Default)]
pub(crate) struct Groups {
    /// The parent, and the time of the link. Times grow towards a root, which is its own parent.
    links: Vec<(u32, u32)>,
    sizes: Vec<u32>,
}

impl Groups {
    pub fn add(&mut self) -> u32 {
        let group = self.links.len() as u32;
        self.links.push((group, u32::MAX));
        self.sizes.push(1);
        group
    }

    /// The representative of `member`, given only the joins made before `time`.
    #[inline]
    pub fn find(&self, mut member: u32, time: u32) -> u32 {
        while self.links[member as usize].1 < time {
            member = self.links[member as usize].0;
        }
        member
    }

    /// `time` must not be less than at an earlier call.
    pub fn join(&mut self, a: u32, b: u32, time: u32) -> u32 {
        let mut roots = [a, b].map(|member| self.find(member, u32::MAX) as usize);
        roots.sort_by_key(|&root| self.sizes[root]);
        let [small, large] = roots;
        if small != large {
            self.links[small] = (large as u32, time);
            self.sizes[large] += self.sizes[small];
        }
        large as u32
    }
}

impl Terms {
    /// Splits `assertions` into groups that have no variable in common, keeping their order.
    pub fn independent(&self, assertions: &[Term]) -> Vec<Vec<Term>> {
        let mut groups = Groups::default();
        let mut member = FxHashMap::default();
        for term in self.cone(assertions) {
            let operands = self.node(term).operands().filter(|&a| self.as_const(a).is_none());
            let joined = operands.map(|a| member[&a]).reduce(|a, b| groups.join(a, b, 0));
            member.insert(term, joined.unwrap_or_else(|| groups.add()));
        }
        let mut positions = FxHashMap::default();
        let mut parts: Vec<Vec<Term>> = Vec::new();
        for &assertion in assertions {
            let position =
                *positions.entry(groups.find(member[&assertion], 1)).or_insert_with(|| {
                    parts.push(Vec::new());
                    parts.len() - 1
                });
            parts[position].push(assertion);
        }
        parts
    }

    /// Booleans that all hold exactly when all of `assertions` do, each once, and none of them a
    /// conjunction or [`Term::TRUE`].
    pub fn conjuncts(&self, assertions: &[Term]) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut stack: Vec<Term> = assertions.iter().rev().copied().collect();
        let mut found = Vec::new();
        while let Some(term) = stack.pop() {
            match self.node(term) {
                _ if term == Term::TRUE || !seen.insert(term) => {}
                Node::Binary(Binary::And, a, b) => stack.extend([b, a]),
                _ => found.push(term),
            }
        }
        found
    }
}
