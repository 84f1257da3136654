//! Conditions. Each becomes one branch on the operands that the source compares.

use ir::*;
use logic::Step;

use super::Lowering;
use crate::ast::*;
use crate::obligations::Decided;

struct Comparison {
    relation: Relation,
    ty: Scalar,
    left: Operand,
    right: Operand,
}

fn find_leaves<'e>(expr: &'e Expr, nodes: &[NodeId], found: &mut Vec<&'e Expr>) {
    match &expr.kind {
        _ if nodes.get(found.len()) == Some(&expr.node) => found.push(expr),
        Kind::Not(_) | Kind::Logical { .. } => {
            expr.kind.each_operand(&mut |inner| find_leaves(inner, nodes, found))
        }
        _ => {}
    }
}

impl Lowering<'_> {
    /// Jumps to the first of `targets` if `test` is false, and to the second if it is true.
    pub(super) fn branch(&mut self, test: &Expr, targets: [Label; 2]) {
        if let Some(decided) = self.definition.marks.decisions.get(&test.node) {
            return self.decide(decided, &[test], targets);
        }
        let [on_false, on_true] = targets;
        match &test.kind {
            Kind::Constant(_) => {
                self.jump(targets[usize::from(self.linker.types.truth(test) == Some(true))])
            }
            Kind::Not(inner) => self.branch(inner, [on_true, on_false]),
            Kind::Logical { is_and, left, right, .. } => {
                let next = self.label();
                self.branch(left, if *is_and { [on_false, next] } else { [next, on_true] });
                self.bind(next);
                self.branch(right, targets);
            }
            _ => self.condition(test, targets, None),
        }
    }

    /// Branches on the `a` of `a ?: b`, and returns its value.
    pub(super) fn branch_keeping(&mut self, test: &Expr, targets: [Label; 2]) -> Operand {
        let decided = self.definition.marks.decisions.get(&test.node);
        let condition =
            decided.map(|decided| self.linker.program.decisions[decided.id].conditions[0]);
        let left = self.value(test);
        let Comparison { relation, ty, left, right } = self.against_zero(left, false);
        self.emit(Inst::Branch { relation, ty, left, right, targets, condition });
        left
    }

    /// Lowers the decision that is the conjunction of `parts`.
    pub(super) fn decide(&mut self, decided: &Decided, parts: &[&Expr], targets: [Label; 2]) {
        let Decision { logic, conditions, .. } = self.linker.program.decisions[decided.id].clone();
        let mut leaves = Vec::new();
        parts.iter().for_each(|part| find_leaves(part, &decided.leaves, &mut leaves));
        let starts: Vec<_> = leaves.iter().map(|_| self.label()).collect();
        // A held condition that is skipped on the way to a step is evaluated on a detour.
        let mut detours: Vec<(usize, Step, Label)> = Vec::new();
        let route = |lowering: &mut Self, detours: &mut Vec<_>, from: usize, step: Step| {
            let (end, direct) = match step {
                Step::Test(index) => (index, starts[index]),
                Step::Outcome(outcome) => (starts.len(), targets[usize::from(outcome)]),
            };
            let Some(held) = (from + 1..end).find(|&index| logic.is_held(index)) else {
                return direct;
            };
            let known = detours
                .iter()
                .find(|&&(at, to, _)| (at, to) == (held, step))
                .map(|detour| detour.2);
            known.unwrap_or_else(|| {
                detours.push((held, step, lowering.label()));
                lowering.labels - 1
            })
        };
        for (index, leaf) in leaves.into_iter().enumerate() {
            self.bind(starts[index]);
            let onward = logic.after(index).map(|step| route(self, &mut detours, index, step));
            self.condition(leaf, onward, Some(conditions[index]));
            for (_, step, label) in
                detours.extract_if(.., |detour| detour.0 == index).collect::<Vec<_>>()
            {
                self.bind(label);
                let onward = route(self, &mut detours, index, step);
                self.condition(leaf, [onward; 2], Some(conditions[index]));
            }
        }
    }

    fn condition(&mut self, test: &Expr, targets: [Label; 2], condition: Option<ConditionId>) {
        let outer =
            std::mem::replace(&mut self.location, self.definition.locations[test.node as usize]);
        let Comparison { relation, ty, left, right } = self.comparison(test, false);
        self.emit(Inst::Branch { relation, ty, left, right, targets, condition });
        self.location = outer;
    }

    /// The value of `!`, a comparison, `&&` or `||`: as a `_Bool`, or as `wanted` if that is as cheap.
    pub(super) fn truth(&mut self, expr: &Expr, wanted: Scalar) -> Operand {
        let bool = Scalar::Int(Int::BOOL);
        if !expr.is_decision() && !matches!(expr.kind, Kind::Logical { .. }) {
            let Comparison { relation, ty, left, right } = self.comparison(expr, false);
            return self.compute(bool, |to| Inst::Compare { relation, ty, to, left, right });
        }
        let (to, [on_false, on_true, end]) =
            (self.temporary(wanted), [(); 3].map(|()| self.label()));
        self.branch(expr, [on_false, on_true]);
        for (label, value) in [(on_true, 1), (on_false, 0)] {
            self.bind(label);
            let from = self.word(wanted, value);
            self.emit(Inst::Copy { to, from });
            self.jump(end);
        }
        self.bind(end);
        to.into()
    }

    fn against_zero(&mut self, left: Operand, negated: bool) -> Comparison {
        let (ty, relation) =
            (self.scalar_of(left), if negated { Relation::Eq } else { Relation::Ne });
        Comparison { relation, ty, left, right: self.word(ty, 0) }
    }

    /// A comparison that holds exactly when `test` is true or, if `negated`, false.
    fn comparison(&mut self, test: &Expr, negated: bool) -> Comparison {
        let test = self.narrowest(test);
        let is_truth = |expr: &Expr| matches!(expr.kind, Kind::Not(_) | Kind::Compare(..));
        let value = match &test.kind {
            Kind::Not(inner) if !test.is_decision() => return self.comparison(inner, !negated),
            Kind::Convert(inner)
                if is_truth(inner) || self.linker.types.as_int(test.ty) == Some(Int::BOOL) =>
            {
                return self.comparison(inner, negated);
            }
            Kind::Compare(relation @ (Relation::Eq | Relation::Ne), left, right)
                if right.constant() == Some(0) && is_truth(self.narrowest(left)) =>
            {
                return self.comparison(left, negated != (*relation == Relation::Eq));
            }
            Kind::Compare(relation, left, right) => {
                let [left, right] = self.compared(left, right);
                let (relation, ty) = (*relation, self.scalar_of(left));
                // With a NaN, an ordering and its opposite are both false.
                if !negated
                    || !matches!(ty, Scalar::Float(_))
                    || matches!(relation, Relation::Eq | Relation::Ne)
                {
                    return Comparison {
                        relation: if negated { relation.negated() } else { relation },
                        ty,
                        left,
                        right,
                    };
                }
                self.compute(Scalar::Int(Int::BOOL), |to| Inst::Compare {
                    relation,
                    ty,
                    to,
                    left,
                    right,
                })
            }
            Kind::Not(_) | Kind::Logical { .. } => self.truth(test, Scalar::Int(Int::BOOL)),
            _ => self.value(test),
        };
        self.against_zero(value, negated)
    }

    /// The operands of a comparison, in their own narrower type if both fit it.
    fn compared(&mut self, left: &Expr, right: &Expr) -> [Operand; 2] {
        let narrow = [left, right].map(|side| self.narrowest(side));
        let fits = |side: &Expr, int: Int| match side.constant() {
            Some(word) => (int.min()..=int.max()).contains(&word),
            None => self.linker.types.as_int(side.ty) == Some(int),
        };
        let mut candidates = narrow.iter().filter(|side| side.constant().is_none());
        let common = candidates.next().and_then(|side| self.linker.types.as_int(side.ty));
        match common.filter(|&int| narrow.iter().all(|side| fits(side, int))) {
            Some(int) => {
                self.pair(narrow[0], narrow[1]).map(|side| self.convert(side, Scalar::Int(int)))
            }
            None => self.pair(left, right),
        }
    }
}
