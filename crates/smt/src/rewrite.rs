//! Simplification while building. Every rule keeps the value under every model, and recurses only
//! to a depth that the width bounds.

use crate::node::mask;
use crate::{Binary, Node, Range, Sort, Term, Terms, Unary};

impl Terms {
    /// `sort` is that of the result.
    pub fn unary(&mut self, op: Unary, a: Term, sort: Sort) -> Term {
        use Unary::*;
        let (from, width) = (self.sort(a), sort.width());
        match op {
            ZeroExtend | SignExtend => assert!(from.width() <= width && width <= 128),
            Extract(low) => assert!(width > 0 && low + width <= from.width()),
            _ => {}
        }
        match (op, self.node(a)) {
            (_, Node::Const(bits)) => return self.constant(sort, op.apply(from, sort, bits)),
            (ZeroExtend | SignExtend | Extract(_) | FloatToFloat, _) if from == sort => return a,
            (Not, Node::Unary(Not, x))
            | (FloatNeg, Node::Unary(FloatNeg, x))
            | (FromBits, Node::Unary(ToBits, x))
            | (ToBits, Node::Unary(FromBits, x)) => return x,
            (ZeroExtend | SignExtend, Node::Unary(inner @ (ZeroExtend | SignExtend), x))
                if inner == op || inner == ZeroExtend =>
            {
                return self.unary(inner, x, sort);
            }
            (ZeroExtend, Node::Unary(Extract(0), x))
                if self.range(x).unsigned_width() <= from.width() =>
            {
                return self.resize(x, width, false);
            }
            (SignExtend, Node::Unary(Extract(0), x))
                if self.range(x).signed_width() <= from.width() =>
            {
                return self.resize(x, width, true);
            }
            (Extract(low), Node::Unary(Extract(base), x)) => {
                return self.extract(x, base + low, width);
            }
            (Extract(low), Node::Unary(inner @ (ZeroExtend | SignExtend), x)) => {
                if low + width <= self.width(x) {
                    return self.extract(x, low, width);
                } else if low == 0 {
                    return self.unary(inner, x, sort);
                }
            }
            (Extract(low), Node::Binary(Binary::Concat, high, rest)) => {
                let seam = self.width(rest);
                if low >= seam {
                    return self.extract(high, low - seam, width);
                } else if low + width <= seam {
                    return self.extract(rest, low, width);
                }
            }
            (IsNan, Node::Unary(SignedToFloat | UnsignedToFloat, _)) => return Term::FALSE,
            _ => {}
        }
        if let Some((condition, x, y)) = self.choice(a) {
            let [x, y] = [x, y].map(|bits| self.constant(sort, op.apply(from, sort, bits)));
            return self.ite(condition, x, y);
        }
        self.intern(Node::Unary(op, a), sort)
    }

    pub fn binary(&mut self, op: Binary, mut a: Term, mut b: Term) -> Term {
        let from = self.sort(a);
        let sort = if op == Binary::Concat {
            let width = from.width().saturating_add(self.width(b));
            assert!(width <= 128, "a bit-vector has at most 128 bits");
            Sort::Bits(width)
        } else {
            assert_eq!(from, self.sort(b), "the operands of {op:?} differ in sort");
            if op.is_predicate() { Sort::Bool } else { from }
        };
        match (self.as_const(a), self.as_const(b)) {
            (Some(x), Some(y)) => return self.constant(sort, op.apply(from, sort, x, y)),
            (Some(_), None) if op.commutes() => (a, b) = (b, a),
            (None, None) if op == Binary::Eq && a > b => (a, b) = (b, a),
            _ => {}
        }
        let simpler = self.over_choices(op, a, b, sort).or_else(|| match op {
            Binary::Concat => self.join(a, b, sort.width()),
            _ if from.is_float() => self.float_rule(op, a, b),
            Binary::And | Binary::Or | Binary::Xor => self.logic(op, a, b),
            Binary::Eq | Binary::Ult | Binary::Slt => self.comparison(op, a, b),
            _ if op.is_predicate() => self.overflow(op, a, b),
            _ => self.arithmetic(op, a, b),
        });
        simpler.unwrap_or_else(|| self.intern(Node::Binary(op, a, b), sort))
    }

    pub fn ite(&mut self, condition: Term, a: Term, b: Term) -> Term {
        let sort = self.sort(a);
        assert!(self.sort(condition) == Sort::Bool && sort == self.sort(b));
        match self.node(condition) {
            Node::Const(holds) => return if holds == 1 { a } else { b },
            Node::Unary(Unary::Not, opposite) => return self.ite(opposite, b, a),
            _ => {}
        }
        let [a, b] = [(a, true), (b, false)].map(|(arm, holds)| match self.node(arm) {
            Node::Ite(inner, x, _) if inner == condition && holds => x,
            Node::Ite(inner, _, y) if inner == condition => y,
            _ => arm,
        });
        match (a, b) {
            _ if a == b => a,
            (Term::TRUE, _) => self.or(condition, b),
            (_, Term::FALSE) => self.and(condition, a),
            (_, Term::TRUE) => self.implies(condition, a),
            (Term::FALSE, _) => {
                let unmet = self.not(condition);
                self.and(unmet, b)
            }
            _ => self
                .conditional_sum(condition, a, b)
                .unwrap_or_else(|| self.intern(Node::Ite(condition, a, b), sort)),
        }
    }

    /// `c ? x + k : x` as `x + (c ? k : 0)`, so that a count is a plain sum.
    fn conditional_sum(&mut self, condition: Term, a: Term, b: Term) -> Option<Term> {
        let Node::Binary(Binary::Add, base, step) = self.node(a.max(b)) else { return None };
        if base != a.min(b) || !matches!(self.node(step), Node::Const(_) | Node::Ite(..)) {
            return None;
        }
        let zero = self.constant(self.sort(base), 0);
        let [x, y] = [a, b].map(|arm| if arm == base { zero } else { step });
        let step = self.ite(condition, x, y);
        Some(self.add(base, step))
    }

    /// The parts of a choice between two constants.
    fn choice(&self, term: Term) -> Option<(Term, u128, u128)> {
        let Node::Ite(condition, a, b) = self.node(term) else { return None };
        Some((condition, self.as_const(a)?, self.as_const(b)?))
    }

    /// Folds an operation into choices between constants, which is what C's truth values are.
    fn over_choices(&mut self, op: Binary, a: Term, b: Term, sort: Sort) -> Option<Term> {
        let from = self.sort(a);
        let (condition, left, right) = match (self.choice(a), self.choice(b)) {
            (None, None) => return None,
            (Some((c, x, y)), None) => (c, [x, y], [self.as_const(b)?; 2]),
            (None, Some((c, x, y))) => (c, [self.as_const(a)?; 2], [x, y]),
            (Some((c, p, q)), Some((d, x, y))) if c == d => (c, [p, q], [x, y]),
            (Some((_, p, q)), Some((_, x, y))) => {
                let bitwise = matches!(op, Binary::And | Binary::Or | Binary::Xor);
                if p | q | x | y > 1 || !(bitwise || op == Binary::Eq) || from.is_float() {
                    return None;
                }
                let [a, b] = [a, b].map(|flag| self.nonzero(flag));
                let holds = self.binary(op, a, b);
                return Some(if bitwise { self.flag(holds, sort.width()) } else { holds });
            }
        };
        let [x, y] = [0, 1].map(|i| self.constant(sort, op.apply(from, sort, left[i], right[i])));
        Some(self.ite(condition, x, y))
    }

    fn join(&mut self, high: Term, rest: Term, width: u8) -> Option<Term> {
        let seam = self.width(rest);
        match self.node(high) {
            Node::Const(0) => return Some(self.zero_extend(rest, width)),
            Node::Unary(Unary::Extract(low), whole)
                if low >= seam && self.extract(whole, low - seam, seam) == rest =>
            {
                return Some(self.extract(whole, low - seam, width));
            }
            Node::Unary(Unary::ZeroExtend, inner) => {
                let joined = self.concat(inner, rest);
                return Some(self.zero_extend(joined, width));
            }
            _ => {}
        }
        None
    }

    fn float_rule(&mut self, op: Binary, a: Term, b: Term) -> Option<Term> {
        match op {
            Binary::Eq if a == b => Some(Term::TRUE),
            Binary::FloatLt if a == b => Some(Term::FALSE),
            Binary::FloatEq | Binary::FloatLe if a == b => {
                let nan = self.unary(Unary::IsNan, a, Sort::Bool);
                Some(self.not(nan))
            }
            _ => None,
        }
    }

    fn opposite(&self, a: Term, b: Term) -> bool {
        self.node(a.max(b)) == Node::Unary(Unary::Not, a.min(b))
    }

    /// `(x op c) op constant` as `x op (c op constant)`.
    fn regroup(&mut self, op: Binary, a: Term, constant: Term) -> Option<Term> {
        match self.node(a) {
            Node::Binary(inner, x, c) if inner == op && self.as_const(c).is_some() => {
                let both = self.binary(op, c, constant);
                Some(self.binary(op, x, both))
            }
            _ => None,
        }
    }

    fn logic(&mut self, op: Binary, a: Term, b: Term) -> Option<Term> {
        let sort = self.sort(a);
        let ones = sort.mask();
        if let Some(bits) = self.as_const(b) {
            let used = mask(self.range(a).unsigned_width());
            return match op {
                Binary::And if bits & used == used => Some(a),
                Binary::And if bits & used == 0 => Some(self.constant(sort, 0)),
                Binary::Or if bits & used == used => Some(b),
                Binary::Or | Binary::Xor if bits == 0 => Some(a),
                Binary::Xor if bits == ones => Some(self.not(a)),
                _ => self.regroup(op, a, b),
            };
        }
        if a == b {
            return Some(if op == Binary::Xor { self.constant(sort, 0) } else { a });
        }
        if self.opposite(a, b) {
            return Some(self.constant(sort, if op == Binary::And { 0 } else { ones }));
        }
        match (op, self.node(a), self.node(b)) {
            // Where two paths meet again, the condition that split them drops out.
            (Binary::Or, Node::Binary(Binary::And, p, x), Node::Binary(Binary::And, q, y))
                if p == q && self.opposite(x, y) =>
            {
                Some(p)
            }
            (Binary::And | Binary::Or, Node::Binary(inner, x, y), _)
                if inner == op && (x == b || y == b) =>
            {
                Some(a)
            }
            (Binary::Xor, Node::Binary(Binary::Xor, x, y), _) if x == b || y == b => {
                Some(if x == b { y } else { x })
            }
            _ => None,
        }
    }

    fn arithmetic(&mut self, op: Binary, a: Term, b: Term) -> Option<Term> {
        use Binary::*;
        let sort = self.sort(a);
        match (op, self.as_const(b), self.node(a), self.node(b)) {
            (Add | Sub | Shl | LShr | AShr, Some(0), ..) | (Mul | UDiv, Some(1), ..) => Some(a),
            (SDiv, Some(1), ..) if sort.width() > 1 => Some(a),
            (Shl | LShr, Some(by), ..) if by >= sort.width().into() => Some(self.constant(sort, 0)),
            (Sub, Some(bits), ..) => {
                let negated = self.constant(sort, bits.wrapping_neg());
                Some(self.add(a, negated))
            }
            (Add | Mul, Some(_), ..) => self.regroup(op, a, b),
            (Sub, ..) if a == b => Some(self.constant(sort, 0)),
            (Sub, _, Node::Binary(Add, x, y), _) if x == b || y == b => {
                Some(if x == b { y } else { x })
            }
            (Sub, _, _, Node::Binary(Sub, x, y)) if x == a => Some(y),
            (Add, _, Node::Binary(Sub, x, y), _) if y == b => Some(x),
            (URem, ..) if self.range(a).decide(Ult, self.range(b)) == Some(true) => Some(a),
            _ => None,
        }
    }

    fn comparison(&mut self, op: Binary, a: Term, b: Term) -> Option<Term> {
        if a == b {
            return Some(self.bool(op == Binary::Eq));
        }
        if let Some(holds) = self.range(a).decide(op, self.range(b)) {
            return Some(self.bool(holds));
        }
        let sort = self.sort(a);
        if sort == Sort::Bool {
            let differ = self.xor(a, b);
            return Some(self.not(differ));
        }
        if let Some(narrow) = self.narrowed(op, a, b) {
            return Some(narrow);
        }
        if op != Binary::Eq {
            return None;
        }
        let bits = self.as_const(b)?;
        match self.node(a) {
            Node::Binary(Binary::Sub | Binary::Xor, x, y)
                if bits == 0 && !self.is_peelable(x) && !self.is_peelable(y) =>
            {
                Some(self.eq(x, y))
            }
            Node::Binary(inner @ (Binary::Add | Binary::Xor), x, c)
                if self.as_const(c).is_some() && !self.is_peelable(x) =>
            {
                let moved = if inner == Binary::Add { self.sub(b, c) } else { self.xor(b, c) };
                Some(self.eq(x, moved))
            }
            _ => None,
        }
    }

    /// Whether the rules for equality could go on into `term`, and so without bound.
    fn is_peelable(&self, term: Term) -> bool {
        let operand = match self.node(term) {
            Node::Unary(Unary::ZeroExtend | Unary::SignExtend, inner) => inner,
            _ => term,
        };
        matches!(self.node(operand), Node::Binary(Binary::Add | Binary::Sub | Binary::Xor, ..))
    }

    /// Compares extended values in the width that they came from.
    fn narrowed(&mut self, op: Binary, a: Term, b: Term) -> Option<Term> {
        let source = |term| match self.node(term) {
            Node::Const(_) => Some(0),
            Node::Unary(Unary::ZeroExtend | Unary::SignExtend, inner) => Some(self.width(inner)),
            _ => None,
        };
        let width = source(a)?.max(source(b)?);
        let fit = |needs: fn(Range) -> u8| needs(self.range(a)).max(needs(self.range(b))) <= width;
        let op = match op {
            Binary::Slt if fit(Range::unsigned_width) => Binary::Ult,
            _ if fit(Range::unsigned_width) || fit(Range::signed_width) => op,
            _ => return None,
        };
        let [a, b] = [a, b].map(|term| self.extract(term, 0, width));
        Some(self.binary(op, a, b))
    }

    /// With a constant operand, overflow is a matter of bounds on the other.
    fn overflow(&mut self, op: Binary, a: Term, b: Term) -> Option<Term> {
        if let Some(holds) = self.range(a).decide(op, self.range(b)) {
            return Some(self.bool(holds));
        }
        let sort = self.sort(a);
        let constant = sort.signed(self.as_const(b)?);
        let (least, most) = Range::full(sort.width()).signed();
        let (low, high) = match (op, constant) {
            (_, 0) => return Some(Term::FALSE),
            (Binary::AddOverflows, 1..) => (least, most - constant),
            (Binary::AddOverflows, _) => (least - constant, most),
            (Binary::SubOverflows, 1..) => (least + constant, most),
            (Binary::SubOverflows, _) => (least, most + constant),
            (_, 1..) => (least / constant, most / constant),
            (_, -1) => (-most, most),
            _ => (most / constant, least / constant),
        };
        let [low, high] = [low, high].map(|bound| self.constant(sort, bound as u128));
        let (below, above) = (self.slt(a, low), self.slt(high, a));
        Some(self.or(below, above))
    }
}
