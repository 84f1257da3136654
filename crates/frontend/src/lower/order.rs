//! Operands that C lets a compiler evaluate in any order.
//!
//! Where the order may matter, each becomes a block, and the blocks are chained so that a
//! machine can run them forwards or backwards.

use ir::*;
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::ast::*;
use crate::link::Linker;

/// For each function, whether a call of it always comes back having changed nothing.
pub(super) struct Purity(Table<FunctionId, bool>);

impl Purity {
    pub(super) fn of(linker: &Linker, definitions: &[(FunctionId, Definition)]) -> Self {
        fn scan(expr: &Expr, callees: &mut Vec<FunctionId>, pure: &mut bool) {
            match &expr.kind {
                _ if !expr.acts || !*pure => return,
                Kind::Assign(place, _) | Kind::Update { place, .. } => {
                    *pure &= matches!(place.whole().kind, Kind::Variable(_));
                }
                Kind::Call { callee, .. } => match callee.function() {
                    Some(function) => callees.push(function),
                    None => *pure = false,
                },
                _ => {}
            }
            expr.kind.each_operand(&mut |operand| scan(operand, callees, pure));
        }
        use Intrinsic::*;
        let is_pure = |function: &Function| {
            matches!(
                function.body,
                Body::Intrinsic(
                    Memcmp | Strcmp | Strncmp | Math(_) | ParseFloat | AssertFail | Assume
                )
            )
        };
        let mut pure: Table<FunctionId, bool> =
            linker.program.functions.iter().map(is_pure).collect();
        let mut callers: FxHashMap<FunctionId, Vec<FunctionId>> = FxHashMap::default();
        for (id, definition) in definitions {
            let mut callees = Vec::new();
            pure[*id] = true;
            definition.root.each_expr(&mut |expr| scan(expr, &mut callees, &mut pure[*id]));
            callees.into_iter().for_each(|callee| callers.entry(callee).or_default().push(*id));
        }
        let mut impure: Vec<_> = pure.ids().filter(|&id| !pure[id]).collect();
        while let Some(callee) = impure.pop() {
            for caller in callers.remove(&callee).unwrap_or_default() {
                pure[caller] = false;
                impure.push(caller);
            }
        }
        Self(pure)
    }
}

/// What an operand does that another could notice.
#[derive(Default)]
struct Effects {
    /// It calls a function that may change memory or the world.
    disturbs: bool,
    calls: bool,
    reads: bool,
    writes: bool,
    /// The register variables that it uses, and those that it changes.
    used: Vec<VariableId>,
    changed: Vec<VariableId>,
}

impl Effects {
    fn affects(&self, other: &Effects) -> bool {
        self.disturbs && (other.calls || other.reads || other.writes)
            || self.writes && other.calls
            || self.changed.iter().any(|variable| other.used.contains(variable))
    }
}

impl Lowering<'_> {
    fn gather(&self, expr: &Expr, effects: &mut Effects) {
        let in_register = |place: &Expr| match place.kind {
            Kind::Variable(variable) if !self.definition.variables[variable].in_memory => {
                Some(variable)
            }
            _ => None,
        };
        match &expr.kind {
            Kind::Variable(_) => effects.used.extend(in_register(expr)),
            Kind::Load(place) => {
                effects.reads |= match place.whole().kind {
                    Kind::Global(global) => !self.linker.program.globals[global].read_only,
                    Kind::Text(_) => false,
                    _ => in_register(place).is_none(),
                }
            }
            Kind::Assign(place, _) | Kind::Update { place, .. } => match in_register(place) {
                Some(variable) => effects.changed.push(variable),
                None => effects.writes = true,
            },
            Kind::Call { callee, .. } => {
                let function = callee.function();
                let body = function.map(|function| &self.linker.program.functions[function].body);
                effects.calls |= !matches!(body, Some(Body::Intrinsic(Intrinsic::Math(_))));
                effects.disturbs |= !function.is_some_and(|function| self.purity.0[function]);
            }
            _ => {}
        }
        expr.kind.each_operand(&mut |operand| self.gather(operand, effects));
    }

    /// The indices of the operands whose order may matter.
    pub(super) fn entangled(&self, operands: &[&Expr]) -> Vec<usize> {
        let variable = operands.iter().filter(|operand| operand.constant().is_none());
        if variable.count() < 2 || !operands.iter().any(|operand| operand.acts) {
            return Vec::new();
        }
        let effects = operands.iter().map(|operand| {
            let mut effects = Effects::default();
            self.gather(operand, &mut effects);
            effects
        });
        let effects: Vec<_> = effects.collect();
        let clash = |a: usize, b: usize| {
            a != b && (effects[a].affects(&effects[b]) || effects[b].affects(&effects[a]))
        };
        (0..effects.len()).filter(|&a| (0..effects.len()).any(|b| clash(a, b))).collect()
    }

    /// Calls `lower` once with the index of each operand.
    pub(super) fn unsequenced(
        &mut self,
        operands: &[&Expr],
        lower: &mut dyn FnMut(&mut Self, usize),
    ) {
        let entangled = self.entangled(operands);
        let outer = std::mem::replace(&mut self.is_entangled, false);
        (0..operands.len())
            .filter(|index| !entangled.contains(index))
            .for_each(|index| lower(self, index));
        if !entangled.is_empty() {
            let (end, starts): (_, Vec<_>) =
                (self.label(), entangled.iter().map(|_| self.label()).collect());
            self.emit(Inst::JumpIfReversed { target: starts[starts.len() - 1] });
            for (position, index) in entangled.into_iter().enumerate() {
                self.bind(starts[position]);
                self.is_entangled = true;
                lower(self, index);
                self.emit(Inst::JumpIfReversed {
                    target: position.checked_sub(1).map_or(end, |at| starts[at]),
                });
            }
            self.bind(end);
        }
        self.is_entangled = outer;
    }

    /// The value of one of some unsequenced operands, safe from what the others do.
    pub(super) fn operand(&mut self, expr: &Expr) -> Operand {
        let (is_entangled, from) = (self.is_entangled, self.value(expr));
        match from.source() {
            Source::Reg(reg) if is_entangled && self.code.registers[reg].name.is_some() => {
                self.compute(self.scalar_of(from), |to| Inst::Copy { to, from })
            }
            _ => from,
        }
    }

    pub(super) fn pair(&mut self, left: &Expr, right: &Expr) -> [Operand; 2] {
        let (operands, mut values) = ([left, right], [None; 2]);
        self.unsequenced(&operands, &mut |lowering, which| {
            values[which] = Some(lowering.operand(operands[which]))
        });
        values.map(|value| value.expect("both operands were lowered"))
    }
}
