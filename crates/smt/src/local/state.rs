//! The values of a path's terms, kept up to date as variables change.

use super::Literal;
use crate::node::{length, mask};
use crate::{Binary, Model, Node, Term, Terms, Unary};

/// A time after every constraint, and the end of a list.
pub(super) const NEVER: u32 = u32::MAX;

/// All that is kept for one term. A time is the position of a constraint on the path.
#[derive(Clone, Copy)]
struct Slot {
    value: u128,
    /// The bits that can ever be set.
    settable: u128,
    /// When the term is first used.
    since: u32,
    /// From when it must keep the value that it has at the start.
    required: u32,
    /// The first of its links.
    users: u32,
    /// Its size as a tree, up to a limit.
    size: u16,
    /// The value that the query's goal needs of it.
    goal: Option<bool>,
    start: bool,
}

const UNUSED: Slot = Slot {
    value: 0,
    settable: 0,
    since: NEVER,
    required: NEVER,
    users: NEVER,
    size: 0,
    goal: None,
    start: false,
};

/// A term's users are listed oldest first, so that a query stops where its prefix does.
struct Link {
    user: Term,
    time: u32,
    next: u32,
}

#[derive(Default)]
pub(super) struct State {
    slots: Vec<Slot>,
    links: Vec<Link>,
    /// A bit for each term that awaits evaluation.
    stale: Vec<u64>,
    prefix: u32,
    goals: Vec<Term>,
    /// The terms that have a link to a goal's term at the head of their list.
    borrowed: Vec<Term>,
    /// Earlier values, for undoing.
    trail: Vec<(Term, u128)>,
    /// The Booleans that do not have the value required of them.
    pub violated: Vec<Term>,
    /// Evaluations in this query.
    pub work: u64,
}

impl State {
    /// Evaluates the path. Returns its terms, operands first, each with the time of its first use.
    pub fn lay_out(
        &mut self,
        terms: &Terms,
        constraints: &[Term],
        start: &Model,
    ) -> Vec<(Term, u32)> {
        self.grow(terms);
        let mut order = Vec::new();
        let mut stack = Vec::new();
        for (time, &constraint) in (0..).zip(constraints) {
            let first = order.len();
            stack.push(constraint);
            while let Some(term) = stack.pop() {
                if self.since(term) == NEVER {
                    self.slots[term.index()].since = time;
                    order.push((term, time));
                    stack.extend(terms.node(term).operands());
                }
            }
            order[first..].sort_unstable();
        }
        for &(term, _) in &order {
            self.evaluate(terms, term, start);
        }
        for &(user, time) in order.iter().rev() {
            terms.node(user).operands().for_each(|operand| self.link(operand, user, time));
        }
        order
    }

    fn grow(&mut self, terms: &Terms) {
        self.slots.resize(terms.count(), UNUSED);
        self.stale.resize(terms.count().div_ceil(64), 0);
    }

    fn link(&mut self, operand: Term, user: Term, time: u32) {
        let next =
            std::mem::replace(&mut self.slots[operand.index()].users, self.links.len() as u32);
        self.links.push(Link { user, time, next });
    }

    fn evaluate(&mut self, terms: &Terms, term: Term, start: &Model) {
        let value = terms.compute(term, start, |operand| self.value(operand));
        let node = terms.node(term);
        let size = node.operands().map(|operand| self.size(operand)).fold(1, u16::saturating_add);
        let of = |operand| self.settable(operand);
        let settable = match node {
            Node::Const(bits) => bits,
            Node::Unary(op @ (Unary::ZeroExtend | Unary::Extract(_)), a) => {
                op.apply(terms.sort(a), terms.sort(term), of(a))
            }
            Node::Binary(Binary::Xor, a, b) | Node::Ite(_, a, b) => of(a) | of(b),
            Node::Binary(op @ (Binary::And | Binary::Or | Binary::Concat), a, b) => {
                op.apply(terms.sort(a), terms.sort(term), of(a), of(b))
            }
            Node::Binary(op @ (Binary::Shl | Binary::LShr), a, b)
                if terms.as_const(b).is_some() =>
            {
                op.apply(terms.sort(a), terms.sort(term), of(a), of(b))
            }
            _ => u128::MAX,
        } & mask(length(terms.range(term).unsigned().1).max(1));
        let slot = &mut self.slots[term.index()];
        *slot = Slot { value, settable, size, start: value == 1, ..*slot };
    }

    /// Records a literal of the path that holds at the start. False if it is there already.
    pub fn require(&mut self, (atom, _): Literal, time: u32) -> bool {
        let required = &mut self.slots[atom.index()].required;
        let is_new = *required == NEVER;
        *required = time.min(*required);
        is_new
    }

    /// Starts a query, whose goals must not contradict each other or the prefix outright.
    pub fn begin(&mut self, terms: &Terms, start: &Model, prefix: u32, goals: &[Literal]) {
        self.grow(terms);
        (self.prefix, self.work) = (prefix, 0);
        self.goals = goals.iter().map(|&(atom, _)| atom).collect();
        for term in terms.cone_until(&self.goals, |term| self.since(term) < prefix) {
            self.evaluate(terms, term, start);
            for operand in terms.node(term).operands() {
                self.link(operand, term, NEVER);
                self.borrowed.push(operand);
            }
        }
        for &(atom, holds) in goals {
            let is_new = self.slots[atom.index()].goal.replace(holds).is_none();
            if is_new && !self.holds((atom, holds)) {
                self.violated.push(atom);
            }
        }
    }

    /// Returns to how things were before [`State::begin`].
    pub fn end(&mut self) {
        self.undo(0);
        self.violated.clear();
        for goal in self.goals.drain(..) {
            self.slots[goal.index()].goal = None;
        }
        while let Some(operand) = self.borrowed.pop() {
            self.slots[operand.index()].users = self.links.pop().map_or(NEVER, |link| link.next);
        }
    }

    #[inline]
    pub fn value(&self, term: Term) -> u128 {
        self.slots[term.index()].value
    }

    pub fn settable(&self, term: Term) -> u128 {
        self.slots[term.index()].settable
    }

    pub fn size(&self, term: Term) -> u16 {
        self.slots[term.index()].size
    }

    pub fn since(&self, term: Term) -> u32 {
        self.slots.get(term.index()).map_or(NEVER, |slot| slot.since)
    }

    pub fn holds(&self, (atom, holds): Literal) -> bool {
        self.value(atom) == u128::from(holds)
    }

    /// The value that this query requires of a term, if any.
    #[inline]
    pub fn wanted(&self, term: Term) -> Option<bool> {
        let slot = &self.slots[term.index()];
        slot.goal.or((slot.required < self.prefix).then_some(slot.start))
    }

    /// Changes a variable, and evaluates again only what that reaches.
    pub fn set(&mut self, terms: &Terms, variable: Term, value: u128) {
        let none = Model::new();
        let mut word = variable.index() / 64;
        let mut pending = self.change(variable, value);
        while pending > 0 {
            while self.stale[word] == 0 {
                word += 1;
            }
            let term = Term(word as u32 * 64 + self.stale[word].trailing_zeros());
            self.stale[word] &= self.stale[word] - 1;
            let value = terms.compute(term, &none, |operand| self.value(operand));
            pending = pending - 1 + self.change(term, value);
        }
    }

    /// Returns how many terms became stale.
    #[inline]
    fn change(&mut self, term: Term, value: u128) -> usize {
        self.work += 1;
        let Slot { value: old, users: mut next, .. } = self.slots[term.index()];
        if old == value {
            return 0;
        }
        self.trail.push((term, old));
        self.store(term, value);
        let mut count = 0;
        while let Some(link) = self.links.get(next as usize) {
            if link.time >= self.prefix && link.time != NEVER {
                break;
            }
            let (word, bit) = (&mut self.stale[link.user.index() / 64], link.user.index() % 64);
            count += usize::from(*word >> bit & 1 == 0);
            *word |= 1 << bit;
            next = link.next;
        }
        count
    }

    /// `value` must differ from the present one.
    #[inline]
    fn store(&mut self, term: Term, value: u128) {
        self.slots[term.index()].value = value;
        match self.wanted(term) {
            Some(holds) if u128::from(holds) != value => self.violated.push(term),
            Some(_) => {
                if let Some(position) = self.violated.iter().rposition(|&other| other == term) {
                    self.violated.swap_remove(position);
                }
            }
            None => {}
        }
    }

    /// A point to [`State::undo`] to. The start is zero.
    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for position in (mark..self.trail.len()).rev() {
            let (term, value) = self.trail[position];
            self.store(term, value);
        }
        self.trail.truncate(mark);
    }

    /// Whether the one [`State::set`] since `mark` violated something that held.
    pub fn has_broken(&self, mark: usize) -> bool {
        let held = |&(term, old): &(Term, u128)| self.wanted(term).map(u128::from) == Some(old);
        self.trail[mark..].iter().any(held)
    }

    /// The variables that differ from what they were at `mark`, with those earlier values.
    pub fn changed(&self, terms: &Terms, mark: usize) -> Vec<(Term, u128)> {
        let is_variable = |&(term, _): &(Term, u128)| matches!(terms.node(term), Node::Var(_));
        let mut changed: Vec<_> = self.trail[mark..].iter().copied().filter(is_variable).collect();
        changed.sort_by_key(|&(term, _)| term);
        changed.dedup_by_key(|&mut (term, _)| term);
        changed.retain(|&(term, old)| self.value(term) != old);
        changed
    }
}
