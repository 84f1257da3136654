//! Pushes a wanted range of values down a term to its variables.

use super::bounds::side_of;
use super::invert::Side;
use super::order::{float_key, key_float, numbers, roundings, submask_above, submask_below, unkey};
use super::search::Search;
use crate::node::{length, mask};
use crate::{Binary, Node, Range, Table, Term};

/// Terms below this depth are left to the numeric search, which keeps the stack small.
const DEEPEST: u32 = 300;

impl Search<'_> {
    /// Changes variables so that `term` comes within `aim`, or nearer to it. True if it is within.
    pub(super) fn drive(&mut self, term: Term, aim: Range, depth: u32) -> bool {
        if aim.contains(self.key(term)) {
            return true;
        }
        self.state.work += 4;
        if depth > DEEPEST || self.state.work > self.move_limit || !self.is_movable(term) {
            return false;
        }
        let bounds = self.bounds.of(term);
        let within = self.part(term, aim, bounds).unwrap_or_else(|| {
            Range::point(aim.width, bounds.nearest(aim.nearest(self.key(term))))
        });
        if within.contains(self.key(term)) {
            return false;
        }
        let mark = self.state.mark();
        match self.terms.node(term) {
            Node::Const(_) => {}
            Node::Var(_) => self.assign(term, within),
            Node::Unary(op, a) => {
                if let Some(aim) = self.invert_unary(op, term, a, within) {
                    self.drive(a, aim, depth + 1);
                }
            }
            Node::Binary(op, a, b) => {
                let side = Side { op, whole: term, operand: a, other: b, is_left: true };
                self.drive_binary(side, within, depth + 1);
            }
            Node::Ite(condition, a, b) => {
                self.drive_choice(term, condition, [b, a], within, depth + 1)
            }
            Node::Lookup(table, index) => self.drive_lookup(table, term, index, within, depth + 1),
        }
        if self.is_careful && self.state.mark() == mark {
            self.stuck.insert(term);
        }
        aim.contains(self.key(term))
    }

    fn is_movable(&self, term: Term) -> bool {
        self.bounds.of(term).single() != Some(self.key(term)) && !self.stuck.contains(&term)
    }

    fn assign(&mut self, variable: Term, aim: Range) {
        let sort = self.terms.sort(variable);
        let mut chosen = self.pick(variable, aim);
        if sort.is_float() && key_float(sort, chosen).is_nan() {
            chosen =
                Some(float_key(sort, f64::NAN)).filter(|&nan| aim.contains(nan)).unwrap_or(chosen);
        } else if sort.is_float() && !self.sometimes(3) {
            let plain = roundings(key_float(sort, chosen)).map(|value| float_key(sort, value));
            chosen = plain.into_iter().find(|&key| aim.contains(key)).unwrap_or(chosen);
        }
        let mark = self.state.mark();
        self.state.set(self.terms, variable, unkey(sort, chosen));
        if self.is_careful && self.state.has_broken(mark) {
            self.state.undo(mark);
        }
    }

    fn drive_binary(&mut self, mut side: Side, aim: Range, depth: u32) {
        let is_boolean = self.terms.sort(side.operand).width() == 1;
        if let Some((source, aim)) = self.unshift(side, aim) {
            self.drive(source, aim, depth);
            return;
        }
        let is_simpler = self.state.size(side.other) < self.state.size(side.operand);
        let has_choice = self.is_movable(side.operand) && self.is_movable(side.other);
        let flips = if has_choice {
            is_simpler != self.sometimes(2)
        } else {
            !self.is_movable(side.operand)
        };
        if flips {
            side = side.flipped();
        }
        if has_choice
            && matches!(side.op, Binary::And | Binary::Or | Binary::Xor | Binary::Concat)
            && !is_boolean
        {
            // Both operands must work towards the same value.
            let point = Range::point(aim.width, self.pick(side.whole, aim));
            return self.drive_sides(side, point, depth);
        }
        if has_choice {
            // Going twice into an operand that will not yield takes exponential time on a chain.
            if self.make_room(side, aim, depth) {
                return self.drive_sides(side, aim, depth);
            }
        }
        if let Some(aim) = self.invert(side, aim) {
            self.drive(side.operand, aim, depth);
        }
    }

    fn drive_sides(&mut self, side: Side, aim: Range, depth: u32) {
        for side in [side, side.flipped()] {
            if aim.contains(self.key(side.whole)) {
                return;
            }
            if let Some(aim) = self.invert(side, aim) {
                self.drive(side.operand, aim, depth);
            }
        }
    }

    /// Moves the other operand first, where this one could not reach the aim alone. False if that
    /// was needed and failed.
    fn make_room(&mut self, side: Side, aim: Range, depth: u32) -> bool {
        let Side { op, operand, other, is_left, .. } = side;
        let sort = self.terms.sort(other);
        let now = self.state.value(other);
        let room = match op {
            Binary::Mul if aim.span == 0 && (now == 0 || self.sometimes(2)) => {
                let product = sort.signed(aim.start).unsigned_abs();
                self.divisor(product, other, 1).map(|divisor| Range::point(aim.width, divisor))
            }
            Binary::Mul if now == 0 => Range::point(aim.width, 0).complement(),
            _ if sort.is_float() => {
                let now = sort.float(now);
                let absorbs = now == 0.0 && matches!(op, Binary::FloatMul | Binary::FloatDiv);
                let wants_number = op.is_predicate() || aim.overlaps(numbers(sort));
                let ordinary =
                    Range::between(sort.width(), float_key(sort, 1.0), float_key(sort, 1e6));
                (wants_number && (absorbs || !now.is_finite())).then_some(ordinary)
            }
            _ => side_of(self.terms, op, other, !is_left, self.bounds.of(operand), aim),
        };
        room.is_none_or(|room| self.drive(other, room, depth))
    }

    /// Undoes `x ^ x >> k` and `x ^ x << k`: each round puts `k` more bits right.
    fn unshift(&mut self, side: Side, aim: Range) -> Option<(Term, Range)> {
        let (source, shifted) = (side.operand.min(side.other), side.operand.max(side.other));
        let Node::Binary(shift @ (Binary::Shl | Binary::LShr | Binary::AShr), x, by) =
            self.terms.node(shifted)
        else {
            return None;
        };
        let by = self.terms.as_const(by).filter(|_| side.op == Binary::Xor && x == source)?;
        let (sort, wanted) = (self.terms.sort(source), self.pick(side.whole, aim));
        let rounds = 0..u128::from(sort.width()).div_ceil(by);
        let value = rounds.fold(wanted, |x, _| wanted ^ shift.apply(sort, sort, x, by));
        Some((source, Range::point(sort.width(), value)))
    }

    fn drive_choice(
        &mut self,
        whole: Term,
        condition: Term,
        arms: [Term; 2],
        aim: Range,
        depth: u32,
    ) {
        let taken = self.state.value(condition) as usize;
        let gap = |search: &Self, arm: usize| aim.gap(search.key(arms[arm]));
        let is_ready = gap(self, 1 - taken) == 0;
        let prefers_other = is_ready || gap(self, 1 - taken) < gap(self, taken);
        let order = if prefers_other != self.sometimes(3) {
            [1 - taken, taken]
        } else {
            [taken, 1 - taken]
        };
        let mut reachable = order.into_iter().filter(|&arm| {
            self.bounds.of(arms[arm]).overlaps(aim)
                && self.bounds.of(condition).contains(arm as u128)
        });
        for arm in [reachable.next(), reachable.next()].into_iter().flatten() {
            let mark = self.state.mark();
            let selects = Range::point(1, arm as u128);
            if self.drive(arms[arm], aim, depth) && self.drive(condition, selects, depth) {
                // The condition and the arm may share variables.
                self.drive(arms[arm], aim, depth);
            }
            if aim.contains(self.key(whole)) {
                return;
            }
            if arm != taken {
                self.state.undo(mark);
            }
        }
    }

    fn drive_lookup(&mut self, table: Table, whole: Term, index: Term, aim: Range, depth: u32) {
        let (runs, sort) = (self.terms.runs(table), self.terms.sort(whole));
        let (bounds, now) = (self.bounds.of(index), self.state.value(index));
        self.state.work += runs.len() as u64 / 2;
        let lasts = runs[1..].iter().map(|run| run.first - 1).chain([mask(bounds.width)]);
        let options: Vec<(u128, Range)> = (runs.iter().zip(lasts))
            .map(|(run, last)| (run.value, Range::between(bounds.width, run.first, last)))
            .filter(|(_, indices)| indices.overlaps(bounds))
            .map(|(value, indices)| (aim.gap(super::order::key(sort, value)), indices))
            .collect();
        let least = options.iter().map(|&(gap, _)| gap).min();
        let best: Vec<Range> =
            options.iter().filter(|&&(gap, _)| Some(gap) == least).map(|&(_, run)| run).collect();
        if let Some(indices) = self.choose(&best, |indices| indices.gap(now)) {
            self.drive(index, indices, depth);
        }
    }

    /// The part of `aim` within `bounds` that is nearest to the term's value.
    pub(super) fn part(&self, term: Term, aim: Range, bounds: Range) -> Option<Range> {
        let (sort, now) = (self.terms.sort(term), self.key(term));
        let lacks_numbers = |part: Range| sort.is_float() && !part.overlaps(numbers(sort));
        // Of two equally near parts, the one above has the plainer values.
        let is_below = |part: Range| part.nearest(now) != part.start;
        aim.common(bounds).min_by_key(|&part| (lacks_numbers(part), part.gap(now), is_below(part)))
    }

    /// A key in `aim` for the term to take: the nearest that it can, unless the move is bold.
    pub(super) fn pick(&mut self, term: Term, mut aim: Range) -> u128 {
        let sort = self.terms.sort(term);
        if sort.is_float() {
            aim = self.part(term, aim, numbers(sort)).unwrap_or(aim);
        }
        if aim.span == 0 {
            return aim.start;
        }
        let mut now = self.key(term);
        if sort.is_float() && key_float(sort, now).is_nan() {
            now = float_key(sort, 0.0);
        }
        let chosen = match sort.is_float() {
            _ if self.is_bold && self.sometimes(2) => self.anywhere(term, aim),
            true => now.clamp(aim.unsigned().0, aim.unsigned().1),
            false => aim.nearest(now),
        };
        if sort.is_float() {
            return if aim.contains(chosen) { chosen } else { aim.start };
        }
        let settable = self.state.settable(term);
        let options = [submask_above(settable, chosen), submask_below(settable, chosen)];
        options.into_iter().find(|&value| aim.contains(value)).unwrap_or(chosen)
    }

    /// A random key in `range`: as likely at any scale of distance from the term's value as
    /// uniform, and sometimes an end.
    pub(super) fn anywhere(&mut self, term: Term, range: Range) -> u128 {
        let sort = self.terms.sort(term);
        let near = range.nearest(self.key(term));
        let uniform = range.at(self.random.u128(..=range.span));
        let chosen = match self.random.u8(..8) {
            0 if self.random.bool() => range.start,
            0 => range.end(),
            1..3 if sort.is_float() => {
                let (low, high) = (key_float(sort, range.start), key_float(sort, range.end()));
                let (low, high) = (low.max(-1e4), high.min(1e4));
                float_key(sort, low + (high - low) * self.random.f64())
            }
            3.. if sort.is_float() => {
                let from =
                    Some(key_float(sort, near)).filter(|from| from.is_finite()).unwrap_or(0.0);
                let scale = from.abs().max(1.0) * 2f64.powi(self.random.i32(-12..8));
                float_key(sort, from + scale * (2.0 * self.random.f64() - 1.0))
            }
            1..3 => uniform,
            _ => {
                let scale = self.random.u8(1..=length(range.span).clamp(1, 20));
                let step = self.random.u128(1..=mask(scale));
                let (up, down) = (near.wrapping_add(step), near.wrapping_sub(step));
                let rises = !range.contains(down & sort.mask()) || self.random.bool();
                (if rises { up } else { down }) & sort.mask()
            }
        };
        if range.contains(chosen) { chosen } else { uniform }
    }
}
