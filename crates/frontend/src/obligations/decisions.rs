//! Splitting a decision into its conditions.

use ir::*;

use super::{Decided, Flow, Walker};
use crate::ast::*;

/// A condition, and whether it is no mere part of a macro's expansion.
type Leaf<'a> = (&'a Expr, bool);

/// The outcome of `logic`, if no condition can change it.
fn fixed(logic: &logic::Expr) -> Option<bool> {
    match logic {
        logic::Expr::Condition(_) => None,
        logic::Expr::Constant(value) => Some(*value),
        logic::Expr::Not(inner) => fixed(inner).map(|value| !value),
        logic::Expr::And(parts) | logic::Expr::Or(parts) => {
            let dominant = matches!(logic, logic::Expr::Or(_));
            let values: Vec<_> = parts.iter().map(fixed).collect();
            match values.contains(&Some(dominant)) {
                true => Some(dominant),
                false => (!values.contains(&None)).then_some(!dominant),
            }
        }
    }
}

impl Walker<'_, '_, '_> {
    /// Adds the conjunction of `parts` as one decision, and returns its outcome if that is fixed.
    pub(super) fn decision(
        &mut self,
        parts: &[&Expr],
        is_whole: bool,
        keeps_value: bool,
    ) -> Option<bool> {
        if self.flow == Flow::Off {
            let compound = parts.iter().filter(|part| part.is_decision() || parts.len() > 1);
            compound.for_each(|part| self.switch_off(part, is_whole));
            return None;
        }
        let mut leaves = Vec::new();
        let logic = match parts {
            [only] => self.split(only, is_whole, &mut leaves),
            _ => self.join(true, parts.iter().map(|&part| (part, is_whole)), &mut leaves),
        };
        let outcome = fixed(&logic);
        if !leaves.is_empty() {
            self.add(parts, is_whole, logic, &leaves, keeps_value);
        }
        for (leaf, _) in leaves {
            self.expr(leaf);
        }
        outcome
    }

    fn add(
        &mut self,
        parts: &[&Expr],
        is_whole: bool,
        logic: logic::Expr,
        leaves: &[Leaf],
        keeps_value: bool,
    ) {
        let id = DecisionId::new(self.program.decisions.len());
        let mut conditions = Vec::new();
        for (index, &(leaf, is_whole)) in leaves.iter().enumerate() {
            let text = self.texts.expression(leaf.node, is_whole);
            let site = self.site(leaf.node, text);
            conditions.push(self.program.conditions.add(Condition { site, decision: id, index }));
        }
        let site = match parts {
            [only] if only.node == leaves[0].0.node => {
                self.program.conditions[conditions[0]].site.clone()
            }
            _ => {
                let mut text = |part: &&Expr| {
                    let is_whole = is_whole || self.is_written_out(part);
                    let text = self.texts.expression(part.node, is_whole);
                    let is_loose = matches!(
                        part.kind,
                        Kind::Logical { is_and: false, .. } | Kind::Conditional { .. }
                    );
                    if parts.len() > 1 && is_loose { format!("({text})") } else { text }
                };
                let text = parts.iter().map(&mut text).collect::<Vec<_>>().join(" && ");
                self.site(parts[0].node, text)
            }
        };
        let is_held =
            |index: usize| self.nested && leaves.len() > 1 && self.is_harmless(leaves[index].0);
        let logic = logic::Decision::new(logic).holding(is_held);
        self.program.decisions.add(Decision { site, logic, conditions });
        let (parts, leaves) =
            (parts.iter().map(|part| part.node), leaves.iter().map(|leaf| leaf.0.node));
        let decided = Decided { id, parts: parts.collect(), leaves: leaves.collect(), keeps_value };
        self.marks.decisions.insert(decided.parts[0], decided);
    }

    /// Notes the conditions of `expr`, which is never evaluated.
    pub(super) fn switch_off(&mut self, expr: &Expr, is_whole: bool) {
        match &expr.kind {
            _ if self.types.truth(expr).is_some() => {}
            Kind::Not(inner) if inner.is_decision() => self.switch_off(inner, is_whole),
            Kind::Logical { left, right, counted: true, .. } => {
                let is_whole = self.is_written_out(expr);
                self.switch_off(left, is_whole);
                self.switch_off(right, is_whole);
            }
            _ => {
                let text = self.texts.expression(expr.node, is_whole);
                let site = self.site(expr.node, text);
                self.program.switched_off.push(site);
            }
        }
    }

    /// Whether the outermost `&&` or `||` of `expr` stands in the user's text.
    fn is_written_out(&mut self, expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Not(inner) => self.is_written_out(inner),
            Kind::Logical { is_and, left, right, .. } => {
                self.texts.joins(left.node, if *is_and { b'&' } else { b'|' }, right.node)
            }
            _ => false,
        }
    }

    fn split<'e>(
        &mut self,
        expr: &'e Expr,
        is_whole: bool,
        leaves: &mut Vec<Leaf<'e>>,
    ) -> logic::Expr {
        match &expr.kind {
            Kind::Constant(_) => logic::Expr::Constant(self.types.truth(expr) == Some(true)),
            Kind::Not(inner) if inner.is_decision() => {
                logic::Expr::Not(self.split(inner, is_whole, leaves).into())
            }
            Kind::Logical { is_and, left, right, counted: true } => {
                let is_whole = self.is_written_out(expr);
                self.join(*is_and, [(&**left, is_whole), (&**right, is_whole)].into_iter(), leaves)
            }
            _ => {
                leaves.push((expr, is_whole));
                logic::Expr::Condition(leaves.len() - 1)
            }
        }
    }

    /// Operands that a constant before them keeps from being evaluated are left out.
    fn join<'e>(
        &mut self,
        is_and: bool,
        mut operands: impl Iterator<Item = Leaf<'e>>,
        leaves: &mut Vec<Leaf<'e>>,
    ) -> logic::Expr {
        let mut parts = Vec::new();
        for (operand, is_whole) in operands.by_ref() {
            let part = self.split(operand, is_whole, leaves);
            let decides = fixed(&part) == Some(!is_and);
            match part {
                logic::Expr::And(inner) if is_and => parts.extend(inner),
                logic::Expr::Or(inner) if !is_and => parts.extend(inner),
                other => parts.push(other),
            }
            if decides {
                break;
            }
        }
        operands.for_each(|(operand, is_whole)| self.switch_off(operand, is_whole));
        if is_and { logic::Expr::And(parts) } else { logic::Expr::Or(parts) }
    }

    /// Whether evaluating `expr` has no effect and cannot fault.
    fn is_harmless(&self, expr: &Expr) -> bool {
        let scalar = |expr: &Expr| self.types[expr.ty].scalar();
        let mut harmless = match &expr.kind {
            Kind::Variable(variable) => self.definition.variables[*variable].initialised,
            Kind::Load(place) => !self.types[place.ty].is_volatile,
            Kind::Global(_) | Kind::Member { .. } | Kind::Constant(_) | Kind::Not(_) => true,
            Kind::Element { index, length, .. } => index
                .constant()
                .zip(*length)
                .is_some_and(|(index, length)| (0..length.into()).contains(&index)),
            Kind::Convert(inner) => !matches!(
                (scalar(inner), scalar(expr)),
                (Some(Scalar::Float(_)), Some(Scalar::Int(_)))
            ),
            Kind::Compare(relation, left, _) => {
                matches!(relation, Relation::Eq | Relation::Ne)
                    || scalar(left) != Some(Scalar::Pointer)
            }
            Kind::Binary(op, _, right) => match (scalar(expr), op) {
                (Some(Scalar::Int(int)), Op::Add | Op::Sub | Op::Mul) => {
                    !int.signed || self.definition.wraps
                }
                (Some(Scalar::Int(_)), Op::Div | Op::Rem) => {
                    right.constant().is_some_and(|by| by > 0)
                }
                (Some(Scalar::Int(int)), Op::Shl | Op::Shr) => {
                    (*op == Op::Shr || !int.signed)
                        && right.constant().is_some_and(|by| (0..int.bits.into()).contains(&by))
                }
                _ => true,
            },
            _ => false,
        };
        expr.kind.each_operand(&mut |operand| harmless = harmless && self.is_harmless(operand));
        harmless
    }
}
