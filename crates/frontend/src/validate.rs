//! Checking that a program keeps the rules of the IR.

use ir::*;

/// Whether the types of an instruction's operands agree.
fn is_well_typed(program: &Program, function: FunctionId, code: &Code, inst: &Inst) -> bool {
    let of = |operand: Operand| program.scalar_of(code, operand);
    let all = |operands: &[Operand], ty: Scalar| operands.iter().all(|&operand| of(operand) == ty);
    let is_int = |operand| matches!(of(operand), Scalar::Int(_));
    let pointer = Scalar::Pointer;
    match *inst {
        Inst::Copy { to, from } => of(to.into()) == of(from),
        Inst::Int { op: IntOp::Shl | IntOp::Shr, ty, to, left, right } => {
            all(&[to.into(), left], Scalar::Int(ty)) && is_int(right)
        }
        Inst::Int { ty, to, left, right, .. } => all(&[to.into(), left, right], Scalar::Int(ty)),
        Inst::Float { ty, to, left, right, .. } => {
            all(&[to.into(), left, right], Scalar::Float(ty))
        }
        Inst::Compare { ty, to, left, right, .. } => {
            all(&[left, right], ty) && of(to.into()) == Scalar::Int(Int::BOOL)
        }
        Inst::Branch { ty, left, right, .. } => all(&[left, right], ty),
        Inst::Convert { from, into, to, value } => {
            of(value) == from && of(to.into()) == into && into != Scalar::Int(Int::BOOL)
        }
        Inst::Offset { to, base, index, .. } => all(&[to.into(), base], pointer) && is_int(index),
        Inst::Difference { to, left, right, stride } => {
            all(&[left, right], pointer) && is_int(to.into()) && stride > 0
        }
        Inst::CheckIndex { index: one, .. } | Inst::Require { holds: one, .. } => is_int(one),
        Inst::CheckPointer { pointer: one, .. } => of(one) == pointer,
        Inst::Local { to, .. } | Inst::VarArgs { to } => of(to.into()) == pointer,
        Inst::Alloca { to, size } => of(to.into()) == pointer && is_int(size),
        Inst::Load { to, address, access, .. } => {
            of(address) == pointer && of(to.into()) == program.accesses[access].scalar
        }
        Inst::Store { value, address, access, .. } => {
            of(address) == pointer && of(value) == program.accesses[access].scalar
        }
        Inst::CopyObject { to, from, .. } => all(&[to, from], pointer),
        Inst::Zero { address, .. } => of(address) == pointer,
        Inst::Switch { value, table } => {
            let table = &code.tables[table];
            of(value) == Scalar::Int(table.ty)
                && table.arms.windows(2).all(|pair| pair[0].high < pair[1].low)
        }
        Inst::Call { call } => {
            let call = &code.calls[call];
            let Some(callee) = program.callee(call) else { return of(call.callee) == pointer };
            let (given, taken): (Vec<_>, _) =
                (call.arguments.iter().map(|&a| of(a)).collect(), arriving(program, callee));
            let signature = program.signature(callee);
            (given == taken || signature.variadic && given.starts_with(&taken))
                && call.result.is_none_or(|to| {
                    Some(of(to.into())) == program.types[signature.result].scalar()
                })
        }
        Inst::Return { value: Some(value) } => {
            Some(of(value)) == program.types[program.signature(function).result].scalar()
        }
        _ => true,
    }
}

/// The types of the registers in which a function's arguments arrive.
fn arriving(program: &Program, function: FunctionId) -> Vec<Scalar> {
    let signature = program.signature(function);
    let record = program.has_hidden_result(function).then_some(Scalar::Pointer);
    let declared = signature
        .parameters
        .iter()
        .map(|&ty| program.types[ty].scalar().unwrap_or(Scalar::Pointer));
    record.into_iter().chain(declared).collect()
}

/// Says what is wrong, if anything: operands whose types disagree, a register that nothing
/// writes, a jump out of the code, or an obligation that no instruction reports.
pub fn validate(program: &Program) -> Result<(), String> {
    let mut reported = Coverage::new();
    for (id, function) in program.functions.entries() {
        let Some(code) = function.code() else { continue };
        let arriving = arriving(program, id);
        let mut is_set: Table<Reg, bool> =
            code.registers.ids().map(|reg| reg.index() < arriving.len()).collect();
        for inst in &code.insts {
            code.written(inst).into_iter().for_each(|reg| is_set[reg] = true);
        }
        let ends = matches!(
            code.insts.last(),
            Some(
                Inst::Return { .. } | Inst::Jump { .. } | Inst::Branch { .. } | Inst::Switch { .. }
            )
        );
        if !ends
            || !code.registers.iter().map(|register| register.ty).take(arriving.len()).eq(arriving)
        {
            return Err(format!("{} starts or ends wrongly", function.name));
        }
        for (index, inst) in code.insts.iter().enumerate() {
            let is_known =
                |operand: Operand| !matches!(operand.source(), Source::Reg(reg) if !is_set[reg]);
            let stays_inside =
                code.targets(inst).iter().all(|label| (*label as usize) < code.insts.len());
            if !stays_inside
                || !code.operands(inst).all(is_known)
                || !is_well_typed(program, id, code, inst)
            {
                return Err(format!(
                    "{}, line {}: {index}: {inst:?}",
                    function.name, code.locations[index].line
                ));
            }
            match *inst {
                Inst::Reach { statement } => reported.extend([Event::Statement(statement)]),
                Inst::Branch { condition, .. } => {
                    reported.extend(condition.map(|id| Event::Branch(id, true)))
                }
                Inst::Switch { table, .. } => {
                    reported.extend(
                        code.tables[table].exits().filter_map(|exit| exit.1).map(Event::Case),
                    );
                }
                _ => {}
            }
        }
    }
    let statements = program.statements.ids().map(Event::Statement);
    let conditions = program.conditions.ids().map(|id| Event::Branch(id, true));
    match statements
        .chain(conditions)
        .chain(program.cases.ids().map(Event::Case))
        .find(|event| !reported.contains(event))
    {
        Some(event) => Err(format!("no instruction reports {:?}", program.site(&event))),
        None => Ok(()),
    }
}
