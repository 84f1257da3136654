//! A path condition as a C expression over the inputs.

use ir::*;
use smt::{Binary, Node, Term, Unary};
use vm::{Constraint, Fork, Trace};

use crate::linear::Atom;

/// Deeper terms, and longer paths, are cut short with an ellipsis.
const DEEPEST: usize = 7;
const MOST_CLAUSES: usize = 40;

pub struct Printer<'a> {
    pub program: &'a Program,
    pub entry: FunctionId,
    pub shape: &'a Shape,
    pub trace: &'a Trace,
}

enum Clause {
    /// The bounds that all linear comparisons of one integer come to.
    Bounds(u32, Option<Word>, Option<Word>),
    Text(String),
}

fn symbol(relation: Relation) -> &'static str {
    match relation {
        Relation::Eq => "==",
        Relation::Ne => "!=",
        Relation::Lt => "<",
        Relation::Le => "<=",
        Relation::Gt => ">",
        Relation::Ge => ">=",
    }
}

fn mirrored(relation: Relation) -> Relation {
    match relation {
        Relation::Lt => Relation::Gt,
        Relation::Le => Relation::Ge,
        Relation::Gt => Relation::Lt,
        Relation::Ge => Relation::Le,
        symmetric => symmetric,
    }
}

impl Printer<'_> {
    /// The branches' conditions. That no operation is undefined goes without saying.
    pub fn path_condition(&self, skipped: impl Fn(&Constraint) -> bool) -> String {
        let mut clauses: Vec<Clause> = Vec::new();
        for constraint in self
            .trace
            .constraints
            .iter()
            .filter(|c| !matches!(c.fork, Fork::Guard(_)) && !skipped(c))
        {
            let Some((key, low, high)) = self.bounds(constraint.holds) else {
                clauses.push(Clause::Text(self.condition(constraint)));
                continue;
            };
            match clauses
                .iter_mut()
                .find(|clause| matches!(clause, Clause::Bounds(known, ..) if *known == key))
            {
                Some(Clause::Bounds(_, from, to)) => {
                    (*from, *to) = (low.max(*from), high.into_iter().chain(*to).min())
                }
                _ => clauses.push(Clause::Bounds(key, low, high)),
            }
        }
        let mut texts: Vec<String> = Vec::new();
        for text in clauses.into_iter().map(|clause| self.clause(clause)) {
            texts.extend((!texts.contains(&text)).then_some(text));
        }
        if texts.len() > MOST_CLAUSES {
            texts.splice(MOST_CLAUSES / 2..texts.len() - MOST_CLAUSES / 2, ["...".into()]);
        }
        if texts.is_empty() { "true".into() } else { texts.join(" && ") }
    }

    fn name(&self, key: u32) -> String {
        vm::slot_name(self.program, self.entry, self.shape, SlotId(key))
    }

    fn clause(&self, clause: Clause) -> String {
        match clause {
            Clause::Text(text) => text,
            Clause::Bounds(key, Some(low), Some(high)) if low == high => {
                format!("{} == {low}", self.name(key))
            }
            Clause::Bounds(key, low, high) => {
                let ends = [(">=", low), ("<=", high)]
                    .map(|(op, end)| end.map(|end| format!("{} {op} {end}", self.name(key))));
                ends.into_iter().flatten().collect::<Vec<_>>().join(" && ")
            }
        }
    }

    /// Solves an inequality that is linear in one integer, where no wrap-around is defined.
    fn bounds(&self, term: Term) -> Option<(u32, Option<Word>, Option<Word>)> {
        let (terms, mut atoms) = (&self.trace.terms, Vec::new());
        Atom::split(terms, term, true, &mut atoms);
        let atom = atoms.pop().filter(|atom| {
            atoms.is_empty()
                && !terms.sort(atom.left).is_float()
                && terms.literal(term).0 != atom.left
        })?;
        let slopes: Vec<(u32, f64)> = atom.slopes(terms)?.into_iter().collect();
        let [(key, slope)] = slopes[..] else { return None };
        let Scalar::Int(int) = self.shape.slots[SlotId(key)].scalar() else { return None };
        let bare = [atom.left, atom.right]
            .iter()
            .all(|&side| matches!(terms.node(side), Node::Var(_) | Node::Const(_)));
        let residual = atom.residual(terms, &self.trace.start);
        if atom.unsigned == int.signed && bare || atom.unsigned && !bare || residual.abs() > 1e15 {
            return None;
        }
        let (now, slope, residual) =
            (int.wrap(self.trace.start.get(key)? as Word), slope as Word, residual as Word);
        let (slope, room) = match atom.relation {
            Relation::Le => (slope, -residual),
            Relation::Lt => (slope, -residual - 1),
            Relation::Ge => (-slope, residual),
            Relation::Gt => (-slope, residual - 1),
            Relation::Eq | Relation::Ne => return None,
        };
        let reach = room.checked_div_euclid(slope.abs())?;
        Some(if slope > 0 {
            (key, None, Some(now + reach))
        } else {
            (key, Some(now - reach), None)
        })
    }

    /// A comparison, with its operands in the order that the source has them.
    fn condition(&self, constraint: &Constraint) -> String {
        let inst = self.program.functions[constraint.at.function]
            .code()
            .and_then(|code| code.insts.get(constraint.at.label as usize));
        let swapped = match inst {
            Some(Inst::Branch { relation, ty: Scalar::Float(_), .. }) => {
                matches!(relation, Relation::Gt | Relation::Ge)
            }
            Some(Inst::Branch { relation, .. }) => matches!(relation, Relation::Gt | Relation::Le),
            _ => false,
        };
        let text = self.comparison(constraint.holds, swapped, 0);
        text.unwrap_or_else(|| self.term(constraint.holds, true, 0))
    }

    fn comparison(&self, term: Term, swapped: bool, depth: usize) -> Option<String> {
        let (terms, mut atoms) = (&self.trace.terms, Vec::new());
        let (inner, holds) = terms.literal(term);
        let Node::Binary(op, ..) = terms.node(inner) else { return None };
        if op.is_predicate() {
            Atom::split(terms, term, true, &mut atoms);
        }
        let Atom { relation, left, right, unsigned } = atoms.pop()?;
        let of_unsigned = |side: Term| matches!(terms.node(side), Node::Var(key) if matches!(self.shape.slots[SlotId(key)].scalar(), Scalar::Int(int) if !int.signed));
        let signed = !unsigned && !of_unsigned(left);
        let swapped = terms.as_const(left).is_some() || swapped && terms.as_const(right).is_none();
        let (relation, left, right) =
            if swapped { (mirrored(relation), right, left) } else { (relation, left, right) };
        let (left, right) = (self.side(left, signed, depth), self.side(right, signed, depth));
        // With a NaN, a failed `<` is not `>=`.
        Some(match !holds && matches!(op, Binary::FloatLt | Binary::FloatLe) {
            true => format!("!({left} {} {right})", symbol(relation.negated())),
            false => format!("{left} {} {right}", symbol(relation)),
        })
    }

    /// An operand of a comparison, which needs no parentheses around arithmetic.
    fn side(&self, term: Term, signed: bool, depth: usize) -> String {
        let text = self.term(term, signed, depth + 1);
        match self.trace.terms.node(term) {
            Node::Binary(
                Binary::Add
                | Binary::Sub
                | Binary::Mul
                | Binary::FloatAdd
                | Binary::FloatSub
                | Binary::FloatMul,
                ..,
            ) if depth < DEEPEST => text[1..text.len() - 1].into(),
            _ => text,
        }
    }

    fn term(&self, term: Term, signed: bool, depth: usize) -> String {
        let (terms, sort) = (&self.trace.terms, self.trace.terms.sort(term));
        let inner = |operand: Term| self.term(operand, signed, depth + 1);
        match terms.node(term) {
            Node::Const(bits) if sort.is_float() => format!("{:?}", sort.float(bits)),
            Node::Const(bits) if signed && sort.width() > 1 => sort.signed(bits).to_string(),
            Node::Const(bits) if bits > 0xFFFF => format!("{bits:#x}"),
            Node::Const(bits) => bits.to_string(),
            Node::Var(key) => self.name(key),
            _ if depth > DEEPEST => "...".into(),
            _ if self.comparison(term, false, DEEPEST).is_some() => {
                format!("({})", self.comparison(term, false, depth).unwrap_or_default())
            }
            Node::Unary(op, operand) => match op {
                Unary::Not => {
                    format!("{}{}", if sort == smt::Sort::Bool { "!" } else { "~" }, inner(operand))
                }
                Unary::FloatNeg => format!("-{}", inner(operand)),
                Unary::Extract(low) => format!("bits({}, {low}, {})", inner(operand), sort.width()),
                Unary::FloatAbs => format!("fabs({})", inner(operand)),
                Unary::FloatSqrt => format!("sqrt({})", inner(operand)),
                Unary::IsNan => format!("isnan({})", inner(operand)),
                Unary::FloatRound(_) | Unary::FloatToSigned | Unary::FloatToUnsigned => {
                    format!("whole({})", inner(operand))
                }
                Unary::FromBits | Unary::ToBits => format!("reinterpret({})", inner(operand)),
                _ => self.term(operand, signed, depth),
            },
            Node::Binary(Binary::Concat, high, low) => {
                format!("({} << {} | {})", inner(high), terms.width(low), inner(low))
            }
            Node::Binary(op, left, right) => {
                let op = match op {
                    Binary::And => ["&", "&&"][usize::from(sort == smt::Sort::Bool)],
                    Binary::Or => ["|", "||"][usize::from(sort == smt::Sort::Bool)],
                    Binary::Xor => "^",
                    Binary::Add | Binary::FloatAdd => "+",
                    Binary::Sub | Binary::FloatSub => "-",
                    Binary::Mul | Binary::FloatMul => "*",
                    Binary::UDiv | Binary::SDiv | Binary::FloatDiv => "/",
                    Binary::URem | Binary::SRem => "%",
                    Binary::Shl => "<<",
                    Binary::LShr | Binary::AShr => ">>",
                    _ => "overflows with",
                };
                format!("({} {op} {})", inner(left), inner(right))
            }
            Node::Ite(condition, yes, no) => {
                format!("({} ? {} : {})", inner(condition), inner(yes), inner(no))
            }
            Node::Lookup(_, index) => format!("table[{}]", inner(index)),
        }
    }
}
