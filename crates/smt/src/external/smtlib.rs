//! Terms as SMT-LIB text.
//!
//! Shared parts are bound with `let`: Z3 4.8 takes quadratic time over chains of `define-fun`.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Binary, Node, Range, Rounding, Run, Sort, Term, Terms, Unary};

/// A file that any SMT-LIB solver can check, to the same answer as [`Solver::check`](crate::Solver::check).
pub fn script(terms: &Terms, assertions: &[Term]) -> String {
    let mut writer = Writer::default();
    let body = writer.assert(terms, assertions);
    format!("(set-logic {})\n{body}(check-sat)\n", logic(writer.has_floats))
}

pub(super) fn logic(has_floats: bool) -> &'static str {
    if has_floats { "QF_BVFP" } else { "QF_BV" }
}

/// Numbers terms in the order met, so that queries of the same shape give the same text.
#[derive(Default)]
pub(super) struct Writer {
    numbers: FxHashMap<Term, usize>,
    /// The terms that the solver knows by name.
    declared: FxHashSet<Term>,
    /// Each variable's key and name. A float is declared as its bits.
    pub variables: Vec<(u32, String)>,
    pub has_floats: bool,
}

/// One `assert` command and the declarations before it.
#[derive(Default)]
struct Command {
    declarations: String,
    bindings: String,
    depth: usize,
    facts: Vec<String>,
}

impl Writer {
    /// Commands that assert all of `assertions`.
    pub fn assert(&mut self, terms: &Terms, assertions: &[Term]) -> String {
        let mut command = self.bind(terms, assertions, false);
        command.facts.extend(assertions.iter().map(|&term| self.name(terms, term)));
        command.finish()
    }

    /// Commands after which each of the Booleans `roots` has a [`Writer::name`]. They constrain
    /// nothing.
    pub fn define(&mut self, terms: &Terms, roots: &[Term]) -> String {
        self.bind(terms, roots, true).finish()
    }

    pub fn knows(&self, term: Term) -> bool {
        self.numbers.contains_key(&term)
    }

    pub fn name(&self, terms: &Terms, term: Term) -> String {
        match terms.node(term) {
            Node::Const(bits) => constant(terms.sort(term), bits),
            Node::Var(_) if terms.sort(term).is_float() => {
                format!("({} t{})", to_fp(terms.sort(term)), self.numbers[&term])
            }
            _ => format!("t{}", self.numbers[&term]),
        }
    }

    /// With `define`, each Boolean is declared; without, `roots` are taken to be asserted.
    fn bind(&mut self, terms: &Terms, roots: &[Term], define: bool) -> Command {
        // An asserted bound may narrow the terms above its subject, but never the subject itself,
        // or it would justify itself.
        let mut asserted: FxHashMap<Term, Range> = FxHashMap::default();
        for (term, range) in roots.iter().filter(|_| !define).filter_map(|&a| terms.bound(a)) {
            let known = asserted.entry(term).or_insert(range);
            *known = known.meet(range).unwrap_or(range);
        }
        let mut ranges = FxHashMap::default();
        let mut command = Command::default();
        for term in terms.cone_until(roots, |term| self.declared.contains(&term)) {
            let (node, sort) = (terms.node(term), terms.sort(term));
            self.has_floats |= sort.is_float();
            if let Node::Const(_) = node {
                continue;
            }
            let next = self.numbers.len();
            let name = format!("t{}", self.numbers.entry(term).or_insert(next));
            let range_of = |term| ranges.get(&term).copied().unwrap_or_else(|| terms.range(term));
            let range = terms.range_from(node, sort, range_of);
            let operand = |term| Operand { text: self.name(terms, term), range: range_of(term) };
            let expression = match node {
                Node::Const(_) | Node::Var(_) => None,
                Node::Unary(Unary::ToBits, a) if matches!(terms.node(a), Node::Var(_)) => {
                    Some(format!("t{}", self.numbers[&a]))
                }
                Node::Unary(Unary::ToBits, a) => {
                    let (float, a) = (to_fp(terms.sort(a)), self.name(terms, a));
                    command.facts.push(format!("(= ({float} {name}) {a})"));
                    None
                }
                Node::Unary(op, a) => Some(unary(op, terms.sort(a), sort, &operand(a).text)),
                Node::Binary(op, a, b) => Some(binary(op, sort, range, operand(a), operand(b))),
                Node::Ite(c, a, b) => {
                    let [c, a, b] = [c, a, b].map(|term| self.name(terms, term));
                    Some(format!("(ite {c} {a} {b})"))
                }
                Node::Lookup(table, index) => {
                    Some(lookup(terms.runs(table), sort, &operand(index)))
                }
            };
            let bounded = asserted.get(&term).and_then(|bound| bound.meet(range));
            if sort != Sort::Bool {
                ranges.insert(term, bounded.unwrap_or(range));
            }
            match expression {
                Some(expression) if !(define && sort == Sort::Bool) => {
                    command.bindings += &format!("(let (({name} {expression}))\n");
                    command.depth += 1;
                }
                _ => {
                    command.facts.extend(expression.map(|value| format!("(= {name} {value})")));
                    command.declare(&name, sort);
                    self.declared.insert(term);
                    if let Node::Var(key) = node {
                        self.variables.push((key, name));
                    }
                }
            }
        }
        command
    }
}

impl Command {
    fn declare(&mut self, name: &str, sort: Sort) {
        self.declarations += &match sort {
            Sort::Bool => format!("(declare-fun {name} () Bool)\n"),
            _ => format!("(declare-fun {name} () (_ BitVec {}))\n", sort.width()),
        };
    }

    fn finish(self) -> String {
        let Self { declarations, bindings, depth, facts } = self;
        if facts.is_empty() {
            return declarations;
        }
        let (facts, close) = (facts.join(" "), ")".repeat(depth));
        format!("{declarations}(assert\n{bindings}(and true {facts}){close})\n")
    }
}

struct Operand {
    text: String,
    range: Range,
}

impl Operand {
    fn resized(&self, width: u16, signed: bool) -> String {
        resize(&self.text, self.range.width.into(), width, signed)
    }
}

fn resize(text: &str, from: u16, to: u16, signed: bool) -> String {
    match to.checked_sub(from) {
        Some(0) => text.to_owned(),
        Some(more) if signed => format!("((_ sign_extend {more}) {text})"),
        Some(more) => format!("((_ zero_extend {more}) {text})"),
        None => format!("((_ extract {} 0) {text})", to - 1),
    }
}

fn to_fp(sort: Sort) -> &'static str {
    if sort == Sort::Float32 { "(_ to_fp 8 24)" } else { "(_ to_fp 11 53)" }
}

fn constant(sort: Sort, bits: u128) -> String {
    let vector = format!("(_ bv{bits} {})", sort.width());
    match sort {
        Sort::Bool => (bits == 1).to_string(),
        Sort::Bits(_) => vector,
        Sort::Float32 | Sort::Float64 => format!("({} {vector})", to_fp(sort)),
    }
}

fn unary(op: Unary, from: Sort, to: Sort, a: &str) -> String {
    let width = to.width();
    let head = match op {
        Unary::Not if to == Sort::Bool => "not",
        Unary::Not => "bvnot",
        Unary::ZeroExtend | Unary::SignExtend => {
            return resize(a, from.width().into(), width.into(), op == Unary::SignExtend);
        }
        Unary::Extract(low) => &format!("(_ extract {} {low})", low + width - 1),
        Unary::FloatNeg => "fp.neg",
        Unary::FloatAbs => "fp.abs",
        Unary::FloatSqrt => "fp.sqrt RNE",
        Unary::FloatRound(Rounding::Down) => "fp.roundToIntegral RTN",
        Unary::FloatRound(Rounding::Up) => "fp.roundToIntegral RTP",
        Unary::FloatRound(Rounding::TowardZero) => "fp.roundToIntegral RTZ",
        Unary::FloatRound(Rounding::NearestEven) => "fp.roundToIntegral RNE",
        Unary::FloatRound(Rounding::NearestAway) => "fp.roundToIntegral RNA",
        Unary::IsNan => "fp.isNaN",
        Unary::FloatToFloat | Unary::SignedToFloat => &format!("{} RNE", to_fp(to)),
        Unary::UnsignedToFloat => &format!("{} RNE", to_fp(to).replace("to_fp", "to_fp_unsigned")),
        Unary::FloatToSigned => &format!("(_ fp.to_sbv {width}) RTZ"),
        Unary::FloatToUnsigned => &format!("(_ fp.to_ubv {width}) RTZ"),
        Unary::FromBits => to_fp(to),
        Unary::ToBits => unreachable!("SMT-LIB has no such operation, so it is declared"),
    };
    format!("({head} {a})")
}

fn binary(op: Binary, sort: Sort, range: Range, a: Operand, b: Operand) -> String {
    let (x, y, width) = (&a.text, &b.text, a.range.width);
    let zero = || constant(Sort::Bits(width), 0);
    let head = match op {
        Binary::And if sort == Sort::Bool => "and",
        Binary::Or if sort == Sort::Bool => "or",
        Binary::Xor if sort == Sort::Bool => "xor",
        Binary::And => "bvand",
        Binary::Or => "bvor",
        Binary::Xor => "bvxor",
        Binary::Add => "bvadd",
        Binary::Sub => "bvsub",
        Binary::Mul => {
            let (unsigned, signed) = (range.unsigned_width(), range.signed_width());
            return narrow("bvmul", &a, &b, unsigned.min(signed), signed < unsigned);
        }
        Binary::SDiv | Binary::SRem if !(a.range.is_natural() && b.range.is_natural()) => {
            // One more bit, for the quotient of the least value and minus one.
            let needed = a.range.signed_width().max(b.range.signed_width()) + 1;
            let head = if op == Binary::SDiv { "bvsdiv" } else { "bvsrem" };
            return narrow(head, &a, &b, needed.min(width), true);
        }
        Binary::UDiv | Binary::SDiv | Binary::URem | Binary::SRem => {
            // One more bit, which only the quotient by zero sets, and extension then spreads.
            let needed = a.range.unsigned_width().max(b.range.unsigned_width()) + 1;
            let head = if matches!(op, Binary::UDiv | Binary::SDiv) { "bvudiv" } else { "bvurem" };
            return narrow(head, &a, &b, needed.min(width), true);
        }
        Binary::Shl => "bvshl",
        Binary::LShr => "bvlshr",
        Binary::AShr => "bvashr",
        Binary::Concat => "concat",
        Binary::Eq => "=",
        Binary::Ult => "bvult",
        Binary::Slt => "bvslt",
        _ if op.checked().is_some() && a.range.decide(op, b.range) == Some(false) => {
            return "false".to_owned();
        }
        Binary::AddOverflows => {
            return format!("(xor (bvslt {y} {}) (bvslt (bvadd {x} {y}) {x}))", zero());
        }
        Binary::SubOverflows => {
            return format!("(xor (bvslt {} {y}) (bvslt (bvsub {x} {y}) {x}))", zero());
        }
        Binary::MulOverflows => {
            let wide = u16::from(a.range.signed_width()) + u16::from(b.range.signed_width());
            let product = format!("(bvmul {} {})", a.resized(wide, true), b.resized(wide, true));
            let kept = resize(&resize("p", wide, width.into(), true), width.into(), wide, true);
            return format!("(let ((p {product})) (not (= p {kept})))");
        }
        Binary::FloatAdd => "fp.add RNE",
        Binary::FloatSub => "fp.sub RNE",
        Binary::FloatMul => "fp.mul RNE",
        Binary::FloatDiv => "fp.div RNE",
        Binary::FloatEq => "fp.eq",
        Binary::FloatLt => "fp.lt",
        Binary::FloatLe => "fp.leq",
    };
    format!("({head} {x} {y})")
}

/// An operation done in fewer bits and extended again: its circuit grows as the width squared.
fn narrow(head: &str, a: &Operand, b: &Operand, width: u8, signed: bool) -> String {
    let [x, y] = [a, b].map(|operand| operand.resized(width.into(), signed));
    resize(&format!("({head} {x} {y})"), width.into(), a.range.width.into(), signed)
}

fn lookup(runs: &[Run], sort: Sort, index: &Operand) -> String {
    if let [only] = runs {
        return constant(sort, only.value);
    }
    let (below, above) = runs.split_at(runs.len() / 2);
    let limit = constant(Sort::Bits(index.range.width), above[0].first);
    let [below, above] = [below, above].map(|half| lookup(half, sort, index));
    format!("(ite (bvult {} {limit}) {below} {above})", index.text)
}

/// The values in a reply to `get-value`, in order.
pub(super) fn values(reply: &str) -> Option<Vec<u128>> {
    let mut found = Vec::new();
    for word in words(reply) {
        let (digits, radix) = match word.split_at_checked(2) {
            Some(("#x", digits)) => (digits, 16),
            Some(("#b", digits)) => (digits, 2),
            Some(("bv", digits)) => (digits, 10),
            _ if word == "true" => ("1", 2),
            _ if word == "false" => ("0", 2),
            _ => continue,
        };
        found.push(u128::from_str_radix(digits, radix).ok()?);
    }
    Some(found)
}

pub(super) fn words(reply: &str) -> impl Iterator<Item = &str> {
    reply.split(|c: char| c.is_whitespace() || c == '(' || c == ')').filter(|word| !word.is_empty())
}
