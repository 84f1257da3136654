//! Expressions that are evaluated for a value or an effect.

use ir::*;

use super::Lowering;
use super::place::Place;
use crate::ast::*;

impl Lowering<'_> {
    /// The value of `expr`: for an aggregate its address, and for `void` something arbitrary.
    /// It may be a variable's own register.
    pub(super) fn value(&mut self, expr: &Expr) -> Operand {
        let outer =
            std::mem::replace(&mut self.location, self.definition.locations[expr.node as usize]);
        let value = self.evaluate(expr, true);
        self.location = outer;
        value.unwrap_or_else(|| self.word(self.linker.types.register(expr.ty), 0))
    }

    pub(super) fn discard(&mut self, expr: &Expr) {
        let outer =
            std::mem::replace(&mut self.location, self.definition.locations[expr.node as usize]);
        self.evaluate(expr, false);
        self.location = outer;
    }

    fn maybe(&mut self, expr: &Expr, is_used: bool) -> Option<Operand> {
        if is_used {
            return Some(self.value(expr));
        }
        self.discard(expr);
        None
    }

    /// `expr` without the conversions around it that change no value.
    pub(super) fn narrowest<'e>(&self, expr: &'e Expr) -> &'e Expr {
        let Kind::Convert(inner) = &expr.kind else { return expr };
        let keeps =
            match (self.linker.types.register(inner.ty), self.linker.types[expr.ty].scalar()) {
                (Scalar::Int(from), Some(Scalar::Int(into))) if from != into => {
                    from.bits < into.bits && (into.signed || !from.signed)
                }
                (from, into) => Some(from) == into,
            };
        if keeps { self.narrowest(inner) } else { expr }
    }

    pub(super) fn convert(&mut self, value: Operand, into: Scalar) -> Operand {
        let from = self.scalar_of(value);
        let is_exact = from != Scalar::Float(Float::Extended);
        let folded = self
            .as_word(value)
            .filter(|_| is_exact)
            .and_then(|word| self.linker.types.convert(from, into, word));
        let address = self.linker.types.address_int();
        match (from, into, folded) {
            _ if from == into => value,
            (_, _, Some(word)) => self.word(into, word),
            (_, Scalar::Int(Int::BOOL), _) => {
                let right = self.word(from, 0);
                self.compute(into, |to| Inst::Compare {
                    relation: Relation::Ne,
                    ty: from,
                    to,
                    left: value,
                    right,
                })
            }
            (_, Scalar::Pointer, _) if address.bits < 64 && from != Scalar::Int(address) => {
                let narrow = self.convert(value, Scalar::Int(address));
                self.convert(narrow, into)
            }
            _ => self.compute(into, |to| Inst::Convert { from, into, to, value }),
        }
    }

    fn evaluate(&mut self, expr: &Expr, is_used: bool) -> Option<Operand> {
        let ty = self.linker.types.register(expr.ty);
        let is_used = is_used && self.linker.types[expr.ty].kind != TypeKind::Void;
        Some(match &expr.kind {
            Kind::Constant(word) => self.word(ty, *word),
            Kind::Load(place) if self.linker.types[expr.ty].kind == TypeKind::Void => {
                self.place(place);
                return None;
            }
            Kind::Load(place) => {
                let place = self.place(place);
                self.load(&place)
            }
            Kind::Address(place) => {
                let is_decay = self.linker.types[expr.ty].pointee() != Some(place.ty);
                let memory = self.memory(place, u32::from(!is_decay));
                self.address(memory)
            }
            Kind::Convert(inner) if self.linker.types[expr.ty].kind == TypeKind::Void => {
                return self.maybe(inner, false);
            }
            Kind::Convert(inner) => {
                let value = self.number(self.narrowest(inner));
                self.convert(value, ty)
            }
            Kind::Not(_) | Kind::Compare(..) | Kind::Logical { .. } => {
                let value = self.truth(expr, ty);
                self.convert(value, ty)
            }
            Kind::Binary(op, left, right) => {
                let right =
                    if matches!(op, Op::Shl | Op::Shr) { self.narrowest(right) } else { right };
                let [left, right] = self.pair(left, right);
                self.arithmetic(*op, ty, left, right)
            }
            Kind::Offset { pointer, index, stride } => {
                let [base, index] = self.pair(pointer, self.narrowest(index));
                if self.as_word(index) == Some(0) {
                    self.check_pointer(base, 1);
                }
                self.offset(base, index, *stride)
            }
            &Kind::Difference { ref left, ref right, stride } => {
                let [left, right] = self.pair(left, right);
                self.compute(ty, |to| Inst::Difference { to, left, right, stride })
            }
            Kind::Conditional { test, then, otherwise, .. } => {
                return self.conditional(test, then.as_deref(), otherwise, is_used.then_some(ty));
            }
            Kind::Sequence(all) => {
                let (last, before) = all.split_last()?;
                before.iter().for_each(|step| self.discard(step));
                return self.maybe(last, is_used);
            }
            Kind::Assign(place, value) => {
                let (place, value) = self.place_and_value(place, value);
                let value = self.store(&place, value);
                return is_used.then(|| self.kept(&place, value));
            }
            Kind::Update { place, operand, result, yields_old } => {
                let (place, operand) = self.place_and_value(place, operand);
                let mut old = self.load(&place);
                if *yields_old && is_used && matches!(place, Place::Register(_)) {
                    old = self.compute(ty, |to| Inst::Copy { to, from: old });
                }
                self.update = Some([old, operand]);
                let new = self.value(result);
                let new = self.store(&place, new);
                return is_used.then(|| if *yields_old { old } else { self.kept(&place, new) });
            }
            Kind::Current => self.update?[0],
            Kind::Operand => self.update?[1],
            Kind::Call { callee, arguments } => return self.call(expr, callee, arguments, is_used),
            Kind::Block(block) => {
                self.stmt(block);
                return self
                    .yielded
                    .take()
                    .filter(|_| is_used)
                    .map(|value| self.convert(value, ty));
            }
            Kind::Alloca(size) => {
                let size = self.value(size);
                self.compute(ty, |to| Inst::Alloca { to, size })
            }
            Kind::VarArgs => self.compute(ty, |to| Inst::VarArgs { to }),
            _ if expr.is_place() => {
                let place = self.place(expr);
                self.load(&place)
            }
            _ => {
                self.act(expr);
                return None;
            }
        })
    }

    /// Lowers what has no value.
    fn act(&mut self, expr: &Expr) {
        match &expr.kind {
            Kind::Forget(variable) => self.forget(*variable),
            Kind::Initialise(variable, initialiser) => self.initialise(*variable, initialiser),
            Kind::Require(holds, fault) => {
                let holds = self.number(holds);
                self.emit(Inst::Require { holds, fault: *fault });
            }
            Kind::Barrier => self.barrier(),
            Kind::Unsupported(what, operands) => {
                operands.iter().for_each(|operand| self.discard(operand));
                self.unsupported(what.clone());
            }
            _ => {}
        }
    }

    /// The value of a scalar, perhaps in a narrower type than its own.
    fn number(&mut self, expr: &Expr) -> Operand {
        match expr.kind {
            Kind::Not(_) | Kind::Compare(..) | Kind::Logical { .. } => {
                self.truth(expr, Scalar::Int(Int::BOOL))
            }
            _ => self.value(expr),
        }
    }

    fn place_and_value(&mut self, place: &Expr, value: &Expr) -> (Place, Operand) {
        // A variable's register is made first, so that the value is the newest one.
        if let Kind::Variable(variable) = place.kind {
            self.home(variable);
            let value = self.value(value);
            return (self.variable(variable), value);
        }
        let (mut target, mut result) = (None, None);
        self.unsequenced(&[place, value], &mut |lowering, which| match which {
            0 => target = Some(lowering.place(place)),
            _ => result = Some(lowering.operand(value)),
        });
        target.zip(result).expect("both operands were lowered")
    }

    fn arithmetic(&mut self, op: Op, scalar: Scalar, left: Operand, right: Operand) -> Operand {
        let wraps = self.definition.wraps;
        match scalar {
            Scalar::Int(int) if op == Op::Shl && int.signed && wraps => {
                let unsigned = Scalar::Int(Int { signed: false, ..int });
                let left = self.convert(left, unsigned);
                let shifted = self.arithmetic(op, unsigned, left, right);
                self.convert(shifted, scalar)
            }
            Scalar::Int(ty) => {
                self.compute(scalar, |to| Inst::Int { op: op.on_ints(wraps), ty, to, left, right })
            }
            Scalar::Float(ty) => {
                self.compute(scalar, |to| Inst::Float { op: op.on_floats(), ty, to, left, right })
            }
            Scalar::Pointer => unreachable!("arithmetic on pointers is read as an offset"),
        }
    }

    fn conditional(
        &mut self,
        test: &Expr,
        then: Option<&Expr>,
        otherwise: &Expr,
        ty: Option<Scalar>,
    ) -> Option<Operand> {
        if let (Some(truth), Some(then)) = (self.linker.types.truth(test), then) {
            return self.maybe(if truth { then } else { otherwise }, ty.is_some());
        }
        let (result, [on_false, on_true, end]) =
            (ty.map(|ty| self.temporary(ty)), [(); 3].map(|()| self.label()));
        let tested = match then {
            Some(_) => {
                self.branch(test, [on_false, on_true]);
                None
            }
            None => Some(self.branch_keeping(test, [on_false, on_true])),
        };
        for (label, arm) in [(on_true, then), (on_false, Some(otherwise))] {
            self.bind(label);
            let value = arm.map_or(tested, |arm| self.maybe(arm, result.is_some()));
            if let Some((to, value)) = result.zip(value) {
                let value = self.convert(value, self.code.registers[to].ty);
                self.copy(to, value);
            }
            self.jump(end);
        }
        self.bind(end);
        result.map(Operand::from)
    }
}
