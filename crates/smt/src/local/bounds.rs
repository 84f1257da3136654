//! Bounds that follow from the path and the goal. All that is derived here is certain, for a
//! contradiction is reported as a proof.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Literal;
use super::order::{float_partners, key, numbers};
use crate::node::{mask, sign_bit};
use crate::{Binary, Node, Range, Term, Terms, Unary};

/// How many terms one literal of the path, or of a goal, may narrow.
const PATH_REACH: usize = 12;
const GOAL_REACH: usize = 400;
/// How many terms under a goal are looked at, however small the budget.
const LEAST_CONE: usize = 64;

/// What was known at each point of the path.
#[derive(Default)]
pub(super) struct History {
    /// Ever narrower ranges, with the time of the constraint that gave each.
    ranges: FxHashMap<Term, Vec<(u32, Range)>>,
    orders: FxHashMap<(Term, Term), Vec<(u32, Orders)>>,
}

/// Which of less, equal and greater are possible between two terms: three bits for the unsigned
/// reading, and three for the signed.
type Orders = u8;
const EQUAL: Orders = 0b010_010;

/// What a literal says of the order of two terms that are not constants.
fn orders(terms: &Terms, (atom, holds): Literal) -> Option<((Term, Term), Orders)> {
    let Node::Binary(op, a, b) = terms.node(atom) else { return None };
    let less = if a < b { 0b001 } else { 0b100 };
    let ordering = if holds { less } else { less ^ 0b111 };
    let unequal_if_strict = if holds { 0b101 } else { 0b111 };
    let possible = match op {
        _ if terms.as_const(a).or(terms.as_const(b)).is_some() => return None,
        Binary::Eq if holds => EQUAL,
        Binary::Eq => !EQUAL,
        Binary::Ult => ordering | unequal_if_strict << 3,
        Binary::Slt => ordering << 3 | unequal_if_strict,
        _ => return None,
    };
    Some(((a.min(b), a.max(b)), possible))
}

trait Store {
    fn get(&self, terms: &Terms, term: Term) -> Range;
    fn put(&mut self, term: Term, range: Range);

    /// Narrows a literal's operands, and theirs, as far as `reach`. `None` on a contradiction.
    fn narrow(&mut self, terms: &Terms, (atom, holds): Literal, reach: usize) -> Option<()> {
        let mut stack = vec![(atom, Range::point(1, holds.into()))];
        for _ in 0..reach {
            let Some((term, limit)) = stack.pop() else { break };
            let old = self.get(terms, term);
            let range = old.meet(limit)?;
            if range != old {
                self.put(term, range);
            } else if term != atom {
                continue;
            }
            let of = |operand| self.get(terms, operand);
            match terms.node(term) {
                Node::Unary(op, a) => stack.push((a, operand_of(terms, op, a, of(a), range)?)),
                Node::Binary(op, a, b) => {
                    stack.push((a, side_of(terms, op, a, true, of(b), range)?));
                    stack.push((b, side_of(terms, op, b, false, of(a), range)?));
                }
                Node::Ite(condition, a, b) => {
                    let possible =
                        |arm, holds| of(arm).overlaps(range) && of(condition).contains(holds);
                    match (possible(a, 1), possible(b, 0)) {
                        (false, false) => return None,
                        (true, true) => {}
                        (holds, _) => stack.extend([
                            (if holds { a } else { b }, range),
                            (condition, Range::point(1, holds.into())),
                        ]),
                    }
                }
                _ => {}
            }
        }
        Some(())
    }
}

/// The range that holds under every model.
fn widest(terms: &Terms, term: Term) -> Range {
    match terms.node(term) {
        Node::Const(bits) => Range::point(terms.width(term), key(terms.sort(term), bits)),
        _ => terms.range(term),
    }
}

/// Every value of the operand `a`, now within `now`, that can give a result within `result`.
pub(super) fn operand_of(
    terms: &Terms,
    op: Unary,
    a: Term,
    now: Range,
    result: Range,
) -> Option<Range> {
    let (sort, width) = (terms.sort(a), now.width);
    let image = |start| Range::arc(result.width, start, mask(width));
    let cut = |part: Range| Range::arc(width, part.start, part.span);
    match (op, result.single()) {
        (Unary::Not, _) => Some(result.not()),
        (Unary::ZeroExtend, _) => result.common(image(0)).map(cut).reduce(Range::union),
        (Unary::SignExtend, _) => {
            result.common(image(sign_bit(width).wrapping_neg())).map(cut).reduce(Range::union)
        }
        (Unary::IsNan, Some(0)) => Some(numbers(sort)),
        (Unary::IsNan, Some(_)) => numbers(sort).complement(),
        (Unary::FloatNeg, _) => Some(result.not()),
        (Unary::FloatAbs, _) if !result.wraps() && result.end() >= sign_bit(width) => {
            Some(Range::between(width, !result.end(), result.end()))
        }
        _ => Some(Range::full(width)),
    }
}

/// Every value of `operand`, on the left or else the right, that can give a result within `result`
/// with some value in `other`. It is exact for sums and comparisons when `other` is one value.
pub(super) fn side_of(
    terms: &Terms,
    op: Binary,
    operand: Term,
    left: bool,
    other: Range,
    result: Range,
) -> Option<Range> {
    let sort = terms.sort(operand);
    let full = Range::full(sort.width());
    match (op, result.single(), other.single()) {
        (Binary::Add, ..) => Some(result.add(other.neg())),
        (Binary::Sub, ..) if left => Some(result.add(other)),
        (Binary::Sub, ..) => Some(other.add(result.neg())),
        (Binary::Xor, Some(x), Some(y)) => Some(Range::point(sort.width(), x ^ y)),
        (Binary::And, Some(1), _) | (Binary::And, Some(0), Some(1)) if sort.width() == 1 => {
            Some(result)
        }
        (Binary::Or, Some(0), _) | (Binary::Or, _, Some(0)) => Some(result),
        (Binary::Eq, ..) if sort.is_float() => Some(full),
        (Binary::Eq, Some(1), _) => Some(other),
        (Binary::Eq, Some(_), Some(_)) => other.complement(),
        (Binary::Ult | Binary::Slt, Some(holds), _) => other.partners(op, left, holds == 1),
        (Binary::FloatEq | Binary::FloatLt | Binary::FloatLe, Some(holds), other) => {
            let Some(other) = other else {
                return Some(if holds == 1 { numbers(sort) } else { full });
            };
            let partners = float_partners(op, sort, left, super::order::key_float(sort, other));
            if holds == 1 { partners } else { partners.map_or(Some(full), Range::complement) }
        }
        _ => Some(full),
    }
}

impl History {
    /// Adds a literal that holds together with all that were added before.
    pub fn record(&mut self, terms: &Terms, literal: Literal, time: u32) {
        Recorder { history: self, time }.narrow(terms, literal, PATH_REACH);
        if let Some((pair, possible)) = orders(terms, literal) {
            self.orders.entry(pair).or_default().push((time, possible));
        }
    }

    fn before(&self, terms: &Terms, term: Term, prefix: u32) -> Range {
        let entries = self.ranges.get(&term).map_or(&[][..], Vec::as_slice);
        let known = &entries[..entries.partition_point(|&(time, _)| time < prefix)];
        known.last().map_or_else(|| widest(terms, term), |&(_, range)| range)
    }
}

struct Recorder<'a> {
    history: &'a mut History,
    time: u32,
}

impl Store for Recorder<'_> {
    fn get(&self, terms: &Terms, term: Term) -> Range {
        self.history.before(terms, term, u32::MAX)
    }

    fn put(&mut self, term: Term, range: Range) {
        self.history.ranges.entry(term).or_default().push((self.time, range));
    }
}

/// What a Boolean depends on.
pub(super) struct Support {
    /// Those nearest to the Boolean come first.
    pub variables: Vec<Term>,
    /// False if the search for them was cut short.
    pub is_complete: bool,
    /// How many terms were seen.
    pub size: u64,
    pub has_xor: bool,
}

/// The bounds within one query.
pub(super) struct Bounds<'a> {
    terms: &'a Terms,
    history: &'a History,
    prefix: u32,
    ranges: FxHashMap<Term, Range>,
    supports: FxHashMap<Term, Rc<Support>>,
    /// The most terms to visit under one Boolean.
    limit: usize,
    /// In evaluations of a term.
    pub work: u64,
    /// Set once the query is known to have no solution.
    pub is_contradictory: bool,
}

impl Store for Bounds<'_> {
    fn get(&self, _: &Terms, term: Term) -> Range {
        self.of(term)
    }

    fn put(&mut self, term: Term, range: Range) {
        self.ranges.insert(term, range);
    }
}

impl<'a> Bounds<'a> {
    pub fn new(terms: &'a Terms, history: &'a History, prefix: u32) -> Self {
        let (ranges, supports) = Default::default();
        Self {
            terms,
            history,
            prefix,
            ranges,
            supports,
            limit: 0,
            work: 0,
            is_contradictory: false,
        }
    }

    pub fn of(&self, term: Term) -> Range {
        let before = || self.history.before(self.terms, term, self.prefix);
        self.ranges.get(&term).copied().unwrap_or_else(before)
    }

    /// Adds the goals. `None` if they cannot hold.
    pub fn assume(&mut self, goals: &[Literal], budget: u64) -> Option<()> {
        self.limit = (budget as usize / 16).clamp(LEAST_CONE, 1 << 20);
        let mut known = FxHashMap::default();
        for (pair, possible) in goals.iter().filter_map(|&goal| orders(self.terms, goal)) {
            let earlier = self.history.orders.get(&pair).into_iter().flatten();
            let earlier = earlier.filter(|&&(time, _)| time < self.prefix);
            let left = known.entry(pair).or_insert(Orders::MAX);
            *left = earlier.fold(*left & possible, |left, (_, possible)| left & possible);
            if *left & 0b111 == 0 || *left & 0b111_000 == 0 {
                return None;
            }
        }
        // Narrowing first catches the plainest contradictions before any cone is walked.
        goals.iter().try_for_each(|&goal| self.narrow(self.terms, goal, GOAL_REACH))?;
        for &goal in goals {
            self.support(goal.0);
            self.narrow(self.terms, goal, GOAL_REACH)?;
        }
        (!self.is_contradictory).then_some(())
    }

    /// Finds the variables under `root`, and carries their bounds up to it.
    pub fn support(&mut self, root: Term) -> Rc<Support> {
        if let Some(support) = self.supports.get(&root) {
            return support.clone();
        }
        let terms = self.terms;
        let mut seen = FxHashSet::default();
        let mut cone = vec![root];
        let mut next = 0;
        // Thousands of goals may share one cone, and walking it for each would dwarf the budget.
        let limit = if self.work > 32 * self.limit as u64 { LEAST_CONE } else { self.limit };
        while next < cone.len().min(limit) {
            let operands = terms.node(cone[next]).operands();
            cone.extend(operands.filter(|&a| terms.as_const(a).is_none() && seen.insert(a)));
            next += 1;
        }
        let is_variable = |term: &Term| matches!(terms.node(*term), Node::Var(_));
        let variables = cone.iter().copied().filter(is_variable).collect();
        let has_xor = cone.iter().any(|&t| matches!(terms.node(t), Node::Binary(Binary::Xor, ..)));
        let (is_complete, size) = (next == cone.len(), cone.len() as u64);
        let support = Rc::new(Support { variables, is_complete, size, has_xor });
        self.work += 4 * size;
        cone.sort_unstable();
        for term in cone {
            let derived = terms.range_from(terms.node(term), terms.sort(term), |a| self.of(a));
            let old = self.of(term);
            match old.meet(derived) {
                Some(range) if range == old => {}
                Some(range) => self.put(term, range),
                None => self.is_contradictory = true,
            }
        }
        self.supports.insert(root, support.clone());
        support
    }
}
