//! Calls.

use ir::*;

use super::Lowering;
use crate::ast::{Expr, Kind};
use crate::types::Arity;

impl Lowering<'_> {
    pub(super) fn call(
        &mut self,
        expr: &Expr,
        callee: &Expr,
        arguments: &[Expr],
        is_used: bool,
    ) -> Option<Operand> {
        let function = match &callee.kind {
            Kind::Function(function) => Some(*function),
            _ => None,
        };
        let operands: Vec<_> =
            arguments.iter().chain(function.is_none().then_some(callee)).collect();
        let mut values = vec![None; operands.len()];
        self.unsequenced(&operands, &mut |lowering, which| {
            values[which] = Some(lowering.argument(operands[which]))
        });
        let mut arguments: Vec<_> = values.into_iter().flatten().collect();

        // The function's own signature counts, where a declaration without a prototype differs.
        let (callee, returned) = match function {
            Some(function) => {
                let signature = self.linker.signature(function).clone();
                if arguments.len() < signature.parameters.len() {
                    self.fault(Fault::BadCall);
                    return None;
                }
                if !signature.variadic {
                    arguments.truncate(signature.parameters.len());
                }
                for (index, &ty) in signature.parameters.iter().enumerate() {
                    arguments[index] =
                        self.convert(arguments[index], self.linker.types.register(ty));
                    let declared = self.linker.program.functions[function].parameters.get(index);
                    if declared.is_some_and(|parameter| parameter.never_null) {
                        self.check_pointer(arguments[index], 1);
                    }
                }
                (self.constant(Constant::Function(function)), signature.result)
            }
            None => {
                // A named function that is cast to another type is checked as any pointer is.
                let mut pointer = arguments.pop()?;
                if self.as_constant(pointer).is_some() {
                    pointer = self.compute(Scalar::Pointer, |to| Inst::Copy { to, from: pointer });
                }
                (pointer, expr.ty)
            }
        };
        let record = self.linker.types.is_aggregate(returned).then(|| self.scratch(returned));
        arguments.splice(..0, record);
        let result =
            self.linker.types[returned].scalar().filter(|_| is_used).map(|ty| self.temporary(ty));
        let is_range = |&id: &FunctionId| {
            self.linker.program.functions[id].name == "klee_range" && self.linker.is_undefined(id)
        };
        let range = function.filter(is_range).and(arguments.first_chunk().copied());
        let call = self.code.calls.add(Call { callee, arguments, result });
        self.emit(Inst::Call { call });
        if let Some((value, [begin, end])) = result.zip(range) {
            self.assume(Relation::Ge, value.into(), begin);
            self.assume(Relation::Lt, value.into(), end);
        }

        let value = result.map(Operand::from).or(record);
        if function.is_some_and(|function| self.linker.program.functions[function].never_returns) {
            self.fault(Fault::Unreachable);
        } else if is_used && value.is_none() {
            self.fault(Fault::BadCall);
        }
        value
            .filter(|_| is_used)
            .map(|value| self.convert(value, self.linker.types.register(expr.ty)))
    }

    /// Rejects the input unless the relation holds.
    fn assume(&mut self, relation: Relation, left: Operand, right: Operand) {
        let (ty, int) = (self.scalar_of(left), self.linker.types.int());
        let right = self.convert(right, ty);
        let compare = |to| Inst::Compare { relation, ty, to, left, right };
        let holds = self.compute(Scalar::Int(Int::BOOL), compare);
        let arguments = vec![self.convert(holds, self.linker.types.register(int))];
        self.call_intrinsic("casewright_assume", Intrinsic::Assume, arguments);
    }

    pub(super) fn barrier(&mut self) {
        self.call_intrinsic("casewright_barrier", Intrinsic::Barrier, Vec::new());
    }

    /// A call that is not in the source, with `int` arguments and no result.
    fn call_intrinsic(&mut self, name: &str, intrinsic: Intrinsic, arguments: Vec<Operand>) {
        let (void, int) = (self.linker.types.void(), self.linker.types.int());
        let signature = self.linker.types.function(void, vec![int; arguments.len()], Arity::Fixed);
        let function = self.linker.library_function(name, signature);
        self.linker.program.functions[function].body = Body::Intrinsic(intrinsic);
        let callee = self.constant(Constant::Function(function));
        let call = self.code.calls.add(Call { callee, arguments, result: None });
        self.emit(Inst::Call { call });
    }

    /// A record is passed as the address of a copy.
    fn argument(&mut self, argument: &Expr) -> Operand {
        let from = self.operand(argument);
        if !self.linker.types.is_aggregate(argument.ty)
            || matches!(argument.kind, Kind::Call { .. })
        {
            return from;
        }
        let to = self.scratch(argument.ty);
        self.emit(Inst::CopyObject { to, from, ty: argument.ty });
        to
    }
}
