//! The arena of terms.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::eval::entry;
use crate::{Binary, Node, Range, Run, Sort, Table, Term, Unary};

/// Terms, each stored once. Every builder simplifies, so what it returns need not have the shape
/// that was asked for. Operands of the wrong sort are a bug in the caller, and panic.
#[derive(Clone, Debug)]
pub struct Terms {
    nodes: Vec<Node>,
    sorts: Vec<Sort>,
    ranges: Vec<Range>,
    /// With a hash, so that growing and most probes need not touch the nodes.
    known: HashTable<(Term, u32)>,
    tables: Vec<Arc<[Run]>>,
    known_tables: FxHashMap<Arc<[Run]>, Table>,
}

impl Default for Terms {
    fn default() -> Self {
        Self::new()
    }
}

impl Terms {
    pub fn new() -> Self {
        let mut terms = Self {
            nodes: Vec::new(),
            sorts: Vec::new(),
            ranges: Vec::new(),
            known: HashTable::new(),
            tables: Vec::new(),
            known_tables: FxHashMap::default(),
        };
        terms.clear();
        terms
    }

    /// Forgets every term but [`Term::FALSE`] and [`Term::TRUE`], and keeps the memory.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.sorts.clear();
        self.ranges.clear();
        self.known.clear();
        self.tables.clear();
        self.known_tables.clear();
        self.constant(Sort::Bool, 0);
        self.constant(Sort::Bool, 1);
    }

    /// How many terms there are: one more than the greatest [`Term::index`].
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn node(&self, term: Term) -> Node {
        self.nodes[term.index()]
    }

    #[inline]
    pub fn sort(&self, term: Term) -> Sort {
        self.sorts[term.index()]
    }

    #[inline]
    pub fn width(&self, term: Term) -> u8 {
        self.sort(term).width()
    }

    /// Bounds that hold under every model.
    #[inline]
    pub fn range(&self, term: Term) -> Range {
        self.ranges[term.index()]
    }

    #[inline]
    pub fn as_const(&self, term: Term) -> Option<u128> {
        match self.node(term) {
            Node::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// In order; the first starts at zero.
    pub fn runs(&self, table: Table) -> &[Run] {
        &self.tables[table.0 as usize]
    }

    /// `roots` and all that they are made of, each once, operands first.
    pub fn cone(&self, roots: &[Term]) -> Vec<Term> {
        self.cone_until(roots, |_| false)
    }

    /// As [`Terms::cone`], but neither listing nor entering the terms that are `done`.
    pub fn cone_until(&self, roots: &[Term], done: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut order = Vec::new();
        let mut stack: Vec<_> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, entered)) = stack.pop() {
            if entered {
                order.push(term);
            } else if !done(term) && seen.insert(term) {
                stack.push((term, true));
                stack.extend(self.node(term).operands().rev().map(|operand| (operand, false)));
            }
        }
        order
    }

    /// The keys and sorts of the variables under `roots`, in order of key.
    pub fn variables(&self, roots: &[Term]) -> Vec<(u32, Sort)> {
        let variable = |term| match self.node(term) {
            Node::Var(key) => Some((key, self.sort(term))),
            _ => None,
        };
        let mut found: Vec<_> = self.cone(roots).into_iter().filter_map(variable).collect();
        found.sort_by_key(|&(key, _)| key);
        found
    }

    /// Stores a node as it is, unless its range leaves only one value.
    pub(crate) fn intern(&mut self, node: Node, sort: Sort) -> Term {
        let short = (FxBuildHasher.hash_one((node, sort)) >> 16) as u32;
        let spread = |short: u32| u64::from(short) << 32 | u64::from(short);
        let Self { known, nodes, sorts, .. } = self;
        let same = |&(term, hash): &(Term, u32)| {
            hash == short && nodes[term.index()] == node && sorts[term.index()] == sort
        };
        let term = Term(nodes.len() as u32);
        let slot = match known.entry(spread(short), same, |&(_, hash)| spread(hash)) {
            Entry::Occupied(found) => return found.get().0,
            Entry::Vacant(slot) => slot.insert((term, short)).bucket_index(),
        };
        let range = self.range_from(node, sort, |operand| self.range(operand));
        // A constant piece of a value stays a piece, so that the pieces can be joined again.
        let keep = matches!(node, Node::Const(_) | Node::Unary(Unary::Extract(1..), _));
        if let Some(bits) = range.single().filter(|_| !keep) {
            if let Ok(entry) = self.known.get_bucket_entry(slot) {
                entry.remove();
            }
            return self.constant(sort, bits);
        }
        self.nodes.push(node);
        self.sorts.push(sort);
        self.ranges.push(range);
        term
    }

    /// Bits beyond the sort's width are dropped.
    pub fn constant(&mut self, sort: Sort, bits: u128) -> Term {
        self.intern(Node::Const(bits & sort.mask()), sort)
    }

    pub fn bits(&mut self, width: u8, bits: u128) -> Term {
        self.constant(Sort::Bits(width), bits)
    }

    pub fn float(&mut self, sort: Sort, value: f64) -> Term {
        self.constant(sort, sort.float_bits(value))
    }

    pub fn bool(&self, value: bool) -> Term {
        if value { Term::TRUE } else { Term::FALSE }
    }

    /// A key must keep one sort until [`Terms::clear`].
    pub fn var(&mut self, key: u32, sort: Sort) -> Term {
        self.intern(Node::Var(key), sort)
    }

    /// `values[index]`, or the last value for an index past the end. There must be a value.
    pub fn lookup(
        &mut self,
        sort: Sort,
        values: impl IntoIterator<Item = u128>,
        index: Term,
    ) -> Term {
        let (low, high) = self.range(index).unsigned();
        let mut runs: Vec<Run> = Vec::new();
        for (first, value) in (0..=high).zip(values) {
            let value = value & sort.mask();
            if first <= low {
                runs.clear();
                runs.push(Run { first: 0, value });
            } else if runs.last().is_some_and(|run| run.value != value) {
                runs.push(Run { first, value });
            }
        }
        self.lookup_runs(sort, &runs, index)
    }

    pub(crate) fn lookup_runs(&mut self, sort: Sort, runs: &[Run], index: Term) -> Term {
        if let Some(index) = self.as_const(index) {
            return self.constant(sort, entry(runs, index));
        }
        match *runs {
            [] => panic!("a table must have an entry"),
            [only] => self.constant(sort, only.value),
            [below, above] => {
                let limit = self.constant(self.sort(index), above.first);
                let is_below = self.ult(index, limit);
                let [a, b] = [below, above].map(|run| self.constant(sort, run.value));
                self.ite(is_below, a, b)
            }
            _ => {
                let table = self.known_tables.get(runs).copied().unwrap_or_else(|| {
                    let table = Table(self.tables.len() as u32);
                    let runs: Arc<[Run]> = runs.into();
                    self.tables.push(runs.clone());
                    self.known_tables.insert(runs, table);
                    table
                });
                self.intern(Node::Lookup(table, index), sort)
            }
        }
    }

    /// Builds any node whose operands are terms of this arena: with [`Node::map`], a substitution.
    pub fn build(&mut self, node: Node, sort: Sort) -> Term {
        match node {
            Node::Const(bits) => self.constant(sort, bits),
            Node::Var(key) => self.var(key, sort),
            Node::Unary(op, a) => self.unary(op, a, sort),
            Node::Binary(op, a, b) => self.binary(op, a, b),
            Node::Ite(condition, a, b) => self.ite(condition, a, b),
            Node::Lookup(table, index) => {
                let runs = self.tables[table.0 as usize].clone();
                self.lookup_runs(sort, &runs, index)
            }
        }
    }
}

macro_rules! binary_builders {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(&mut self, left: Term, right: Term) -> Term {
            self.binary(Binary::$op, left, right)
        }
    )*};
}

/// Short names for [`Terms::unary`] and [`Terms::binary`].
impl Terms {
    binary_builders!(and And, or Or, xor Xor, add Add, sub Sub, mul Mul, concat Concat);
    binary_builders!(eq Eq, ult Ult, slt Slt);

    pub fn not(&mut self, term: Term) -> Term {
        self.unary(Unary::Not, term, self.sort(term))
    }

    pub fn neg(&mut self, term: Term) -> Term {
        let zero = self.constant(self.sort(term), 0);
        self.sub(zero, term)
    }

    pub fn ne(&mut self, left: Term, right: Term) -> Term {
        let same = self.eq(left, right);
        self.not(same)
    }

    pub fn ule(&mut self, left: Term, right: Term) -> Term {
        let greater = self.ult(right, left);
        self.not(greater)
    }

    pub fn sle(&mut self, left: Term, right: Term) -> Term {
        let greater = self.slt(right, left);
        self.not(greater)
    }

    pub fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let unmet = self.not(premise);
        self.or(unmet, conclusion)
    }

    pub fn all(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::TRUE, |all, term| self.and(all, term))
    }

    pub fn any(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(Term::FALSE, |any, term| self.or(any, term))
    }

    /// `width` bits, from bit `low` upwards.
    pub fn extract(&mut self, term: Term, low: u8, width: u8) -> Term {
        self.unary(Unary::Extract(low), term, Sort::Bits(width))
    }

    /// To `width` bits in all.
    pub fn zero_extend(&mut self, term: Term, width: u8) -> Term {
        self.unary(Unary::ZeroExtend, term, Sort::Bits(width))
    }

    /// To `width` bits in all.
    pub fn sign_extend(&mut self, term: Term, width: u8) -> Term {
        self.unary(Unary::SignExtend, term, Sort::Bits(width))
    }

    /// Extends or truncates to `width` bits.
    pub fn resize(&mut self, term: Term, width: u8, signed: bool) -> Term {
        match width <= self.width(term) {
            true => self.extract(term, 0, width),
            false if signed => self.sign_extend(term, width),
            false => self.zero_extend(term, width),
        }
    }

    /// A Boolean as 1 or 0 in `width` bits.
    pub fn flag(&mut self, condition: Term, width: u8) -> Term {
        let [zero, one] = [0, 1].map(|bit| self.bits(width, bit));
        self.ite(condition, one, zero)
    }

    pub fn nonzero(&mut self, term: Term) -> Term {
        let zero = self.constant(self.sort(term), 0);
        self.ne(term, zero)
    }
}
