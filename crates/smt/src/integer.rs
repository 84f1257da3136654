//! Formulas over Booleans and unbounded integers, for problems that have no machine words in them.
//!
//! [`Solver::integers`](crate::Solver::integers) solves them. Building takes `&self`, so that
//! terms can be written as nested calls.

use std::cell::RefCell;
use std::fmt::Write;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

/// An index into a [`Formula`]. A term's operands always have smaller indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    pub fn of(value: bool) -> Term {
        Term(value.into())
    }

    pub(crate) fn name(self) -> String {
        match self {
            Term::FALSE => "false".into(),
            Term::TRUE => "true".into(),
            Term(index) => format!("t{index}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Operator {
    Not,
    And,
    Ite,
    Equal,
    Less,
    Add,
    Multiply,
    Divide,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Node {
    Truth,
    Number(i128),
    Variable { sort: &'static str },
    Apply(Operator, Rc<[Term]>),
}

/// Equal terms are shared, and constants are folded.
pub struct Formula {
    nodes: RefCell<Vec<Node>>,
    shared: RefCell<FxHashMap<Node, Term>>,
}

impl Default for Formula {
    fn default() -> Self {
        Self { nodes: vec![Node::Truth; 2].into(), shared: RefCell::default() }
    }
}

impl Formula {
    /// How many terms have been built.
    pub fn size(&self) -> usize {
        self.nodes.borrow().len()
    }

    fn push(&self, node: Node) -> Term {
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(node);
        Term(nodes.len() as u32 - 1)
    }

    fn share(&self, node: Node) -> Term {
        *self.shared.borrow_mut().entry(node).or_insert_with_key(|node| self.push(node.clone()))
    }

    fn apply(&self, operator: Operator, operands: &[Term]) -> Term {
        self.share(Node::Apply(operator, operands.into()))
    }

    fn operands(&self, term: Term, of: Operator) -> Option<Rc<[Term]>> {
        match &self.nodes.borrow()[term.0 as usize] {
            Node::Apply(operator, operands) if *operator == of => Some(operands.clone()),
            _ => None,
        }
    }

    pub fn new_bool(&self) -> Term {
        self.push(Node::Variable { sort: "Bool" })
    }

    pub fn new_integer(&self) -> Term {
        self.push(Node::Variable { sort: "Int" })
    }

    pub fn number(&self, value: i128) -> Term {
        self.share(Node::Number(value))
    }

    pub fn as_number(&self, term: Term) -> Option<i128> {
        match self.nodes.borrow()[term.0 as usize] {
            Node::Number(value) => Some(value),
            _ => None,
        }
    }

    pub fn not(&self, term: Term) -> Term {
        match (term, self.operands(term, Operator::Not)) {
            (Term::FALSE | Term::TRUE, _) => Term::of(term == Term::FALSE),
            (_, Some(inner)) => inner[0],
            _ => self.apply(Operator::Not, &[term]),
        }
    }

    pub fn all(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        let mut terms: Vec<Term> = terms.into_iter().filter(|&term| term != Term::TRUE).collect();
        terms.sort_unstable();
        terms.dedup();
        match terms[..] {
            [] => Term::TRUE,
            [only] | [only @ Term::FALSE, ..] => only,
            _ => self.apply(Operator::And, &terms),
        }
    }

    pub fn any(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.not(self.all(terms.into_iter().map(|term| self.not(term))))
    }

    pub fn implies(&self, premise: Term, conclusion: Term) -> Term {
        self.any([self.not(premise), conclusion])
    }

    /// The branches are both Booleans or both integers.
    pub fn ite(&self, condition: Term, then: Term, otherwise: Term) -> Term {
        match (condition, then, otherwise) {
            (Term::TRUE, ..) => then,
            (Term::FALSE, ..) => otherwise,
            _ if then == otherwise => then,
            (_, Term::TRUE, _) => self.any([condition, otherwise]),
            (_, Term::FALSE, _) => self.all([self.not(condition), otherwise]),
            (_, _, Term::TRUE) => self.implies(condition, then),
            (_, _, Term::FALSE) => self.all([condition, then]),
            _ => self.apply(Operator::Ite, &[condition, then, otherwise]),
        }
    }

    /// One if `condition` holds, else zero.
    pub fn indicator(&self, condition: Term) -> Term {
        self.ite(condition, self.number(1), self.number(0))
    }

    /// The condition and the two values of a term that chooses between constants.
    fn choice(&self, term: Term) -> Option<[Term; 3]> {
        let parts = self.operands(term, Operator::Ite)?;
        self.as_number(parts[1]).and(self.as_number(parts[2]))?;
        Some([parts[0], parts[1], parts[2]])
    }

    pub fn equal(&self, a: Term, b: Term) -> Term {
        match (self.as_number(a), self.as_number(b), self.choice(a)) {
            _ if a == b => Term::TRUE,
            (Some(_), Some(_), _) => Term::FALSE,
            (_, Some(_), Some([when, x, y])) => self.ite(when, self.equal(x, b), self.equal(y, b)),
            _ => self.apply(Operator::Equal, &[a.min(b), a.max(b)]),
        }
    }

    pub fn less(&self, a: Term, b: Term) -> Term {
        match (self.as_number(a), self.as_number(b)) {
            _ if a == b => Term::FALSE,
            (Some(a), Some(b)) => Term::of(a < b),
            (_, Some(0)) if self.is_count(a) => Term::FALSE,
            _ => self.apply(Operator::Less, &[a, b]),
        }
    }

    /// Whether its form shows that it is never negative.
    fn is_count(&self, term: Term) -> bool {
        let parts = self.choice(term).map(|choice| choice[1..].into());
        match parts.or_else(|| self.operands(term, Operator::Add)) {
            Some(parts) => parts.iter().all(|&part| self.is_count(part)),
            None => self.as_number(term).is_some_and(|value| value >= 0),
        }
    }

    pub fn at_most(&self, a: Term, b: Term) -> Term {
        self.not(self.less(b, a))
    }

    pub fn within(&self, term: Term, low: i128, high: i128) -> Term {
        self.all([self.at_most(self.number(low), term), self.at_most(term, self.number(high))])
    }

    pub fn sum(&self, terms: impl IntoIterator<Item = Term>) -> Term {
        let (mut constant, mut rest) = (0i128, Vec::new());
        for term in terms {
            match self.as_number(term).and_then(|value| constant.checked_add(value)) {
                Some(total) => constant = total,
                None => rest.push(term),
            }
        }
        if constant != 0 || rest.is_empty() {
            rest.push(self.number(constant));
        }
        rest.sort_unstable();
        if let [only] = rest[..] { only } else { self.apply(Operator::Add, &rest) }
    }

    pub fn negate(&self, term: Term) -> Term {
        self.scale(term, -1)
    }

    pub fn scale(&self, term: Term, factor: i128) -> Term {
        self.multiply(term, self.number(factor))
    }

    pub fn multiply(&self, a: Term, b: Term) -> Term {
        match (self.as_number(a), self.as_number(b)) {
            (Some(x), Some(y)) if x.checked_mul(y).is_some() => return self.number(x * y),
            (Some(0), _) | (_, Some(1)) => return a,
            (_, Some(0)) | (Some(1), _) => return b,
            (None, None) => {
                if let Some(linear) = self.spread(a, b).or_else(|| self.spread(b, a)) {
                    return linear;
                }
            }
            _ => {}
        }
        self.apply(Operator::Multiply, &[a.min(b), a.max(b)])
    }

    /// The product as a linear term, if `count` is built from choices between constants.
    fn spread(&self, count: Term, factor: Term) -> Option<Term> {
        if self.as_number(count).is_some() {
            return Some(self.multiply(count, factor));
        }
        if let Some([when, x, y]) = self.choice(count) {
            return Some(self.ite(when, self.multiply(x, factor), self.multiply(y, factor)));
        }
        if let Some(parts) = self.operands(count, Operator::Multiply) {
            let constant = parts.iter().position(|&part| self.as_number(part).is_some())?;
            return Some(self.multiply(parts[constant], self.spread(parts[1 - constant], factor)?));
        }
        let parts = self.operands(count, Operator::Add)?;
        let products: Option<Vec<_>> = parts.iter().map(|&p| self.spread(p, factor)).collect();
        Some(self.sum(products?))
    }

    /// Rounds down if `b` is positive. The result is unspecified if `b` is zero.
    pub fn divide(&self, a: Term, b: Term) -> Term {
        match (self.as_number(a), self.as_number(b)) {
            (_, Some(1)) => a,
            (Some(a), Some(b @ 2..)) => self.number(a.div_euclid(b)),
            _ => self.apply(Operator::Divide, &[a, b]),
        }
    }

    /// SMT-LIB commands that assert `root`, and declare those of its variables that are not yet
    /// `declared`.
    pub(crate) fn assertion(&self, root: Term, declared: &mut FxHashSet<Term>) -> String {
        let nodes = self.nodes.borrow();
        let mut needed = vec![false; root.0 as usize + 1];
        needed[root.0 as usize] = true;
        for index in (0..needed.len()).rev() {
            if let (true, Node::Apply(_, operands)) = (needed[index], &nodes[index]) {
                operands.iter().for_each(|operand| needed[operand.0 as usize] = true);
            }
        }
        let spell = |term: Term| match nodes[term.0 as usize] {
            Node::Number(value @ ..0) => format!("(- {})", value.unsigned_abs()),
            Node::Number(value) => value.to_string(),
            _ => term.name(),
        };
        let (mut declarations, mut body, mut depth) = (String::new(), String::new(), 0);
        for index in (0..needed.len()).filter(|&index| needed[index]) {
            match &nodes[index] {
                Node::Variable { sort } if declared.insert(Term(index as u32)) => {
                    let _ = write!(declarations, "(declare-const t{index} {sort})");
                }
                Node::Apply(operator, operands) => {
                    let symbol = ["not", "and", "ite", "=", "<", "+", "*", "div"];
                    let _ = write!(body, "(let ((t{index} ({}", symbol[*operator as usize]);
                    operands.iter().for_each(|&operand| body.extend([" ", &spell(operand)]));
                    body.push_str("))) ");
                    depth += 1;
                }
                _ => {}
            }
        }
        format!("{declarations}(assert {body}{}{})\n", root.name(), ")".repeat(depth))
    }
}

/// Values for variables; a Boolean is zero or one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model(pub(crate) FxHashMap<Term, i128>);

impl Model {
    /// A variable that no assertion mentions is zero.
    pub fn value(&self, variable: Term) -> i128 {
        self.0.get(&variable).copied().unwrap_or((variable == Term::TRUE).into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Sat(Model),
    /// With some of the assumptions that are enough for this answer.
    Unsat(Vec<Term>),
    Unknown,
}
