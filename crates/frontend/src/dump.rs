//! The IR as text, for people and for fingerprints.

use std::fmt::Write;
use std::hash::{Hash, Hasher};

use ir::*;
use rustc_hash::{FxHashSet, FxHasher};

fn scalar(scalar: Scalar) -> String {
    match scalar {
        Scalar::Int(Int { bits, signed }) => format!("{}{bits}", if signed { 'i' } else { 'u' }),
        Scalar::Float(float) => format!("{float:?}").to_lowercase(),
        Scalar::Pointer => "pointer".into(),
    }
}

fn constant(program: &Program, constant: Constant) -> String {
    match constant {
        Constant::Word(Scalar::Float(float), word) => format!("{:?}", float.value(word)),
        Constant::Word(_, word) => word.to_string(),
        Constant::Global { global, offset } => {
            format!("&({}){offset:+}", program.globals[global].name)
        }
        Constant::Function(function) => program.functions[function].name.clone(),
    }
}

/// One instruction. The text has names in it, but no number that a change elsewhere would alter.
fn instruction(program: &Program, code: &Code, inst: &Inst) -> String {
    let show = |operand: Operand| match operand.source() {
        Source::Reg(reg) => {
            format!("{}%{}", code.registers[reg].name.as_deref().unwrap_or(""), reg.0)
        }
        Source::Constant(id) => constant(program, program.constants[id]),
    };
    let set = |to: Reg, value: String| format!("{} = {value}", show(to.into()));
    let place = |address, offset: i32, access: AccessId| {
        let Access { scalar: ty, bits, .. } = program.accesses[access];
        let bits =
            bits.map_or(String::new(), |bits| format!(" bits {}+{}", bits.shift, bits.width));
        format!("{}[{}{offset:+}{bits}]", scalar(ty), show(address))
    };
    match *inst {
        Inst::Copy { to, from } => set(to, show(from)),
        Inst::Int { op, ty, to, left, right } => {
            set(to, format!("{op:?} {} {}, {}", scalar(Scalar::Int(ty)), show(left), show(right)))
        }
        Inst::Float { op, ty, to, left, right } => {
            set(to, format!("{op:?} {ty:?} {}, {}", show(left), show(right)))
        }
        Inst::Compare { relation, ty, to, left, right } => {
            set(to, format!("{relation:?} {} {}, {}", scalar(ty), show(left), show(right)))
        }
        Inst::Convert { from, into, to, value } => {
            set(to, format!("{} {} as {}", scalar(from), show(value), scalar(into)))
        }
        Inst::Offset { to, base, index, stride } => {
            set(to, format!("{} + {} * {stride}", show(base), show(index)))
        }
        Inst::Difference { to, left, right, stride } => {
            set(to, format!("({} - {}) / {stride}", show(left), show(right)))
        }
        Inst::CheckPointer { pointer, align } => format!("check {} % {align}", show(pointer)),
        Inst::CheckIndex { index, length } => format!("check {} < {length}", show(index)),
        Inst::Require { holds, fault } => format!("require {} else {}", show(holds), fault.name()),
        Inst::Local { to, local } => {
            let Local { name, ty } = &code.locals[local];
            set(to, format!("&{name}${} of {} bytes", local.0, program.types[*ty].size))
        }
        Inst::Forget { local } => format!("forget ${}", local.0),
        Inst::Alloca { to, size } => set(to, format!("alloca {}", show(size))),
        Inst::VarArgs { to } => set(to, "varargs".into()),
        Inst::Load { to, address, offset, access } => set(to, place(address, offset, access)),
        Inst::Store { value, address, offset, access } => {
            format!("{} = {}", place(address, offset, access), show(value))
        }
        Inst::CopyObject { to, from, ty } => {
            format!("copy {} bytes from {} to {}", program.types[ty].size, show(from), show(to))
        }
        Inst::Zero { address, ty } => {
            format!("zero {} bytes at {}", program.types[ty].size, show(address))
        }
        Inst::Jump { target } => format!("jump {target}"),
        Inst::JumpIfReversed { target } => format!("if reversed jump {target}"),
        Inst::Branch { relation, ty, left, right, targets: [no, yes], condition } => {
            let text = condition
                .map_or(String::new(), |id| format!("  ; {}", program.conditions[id].site.text));
            format!(
                "if {relation:?} {} {}, {} then {yes} else {no}{text}",
                scalar(ty),
                show(left),
                show(right)
            )
        }
        Inst::Switch { value, table } => {
            let table = &code.tables[table];
            let arms = table
                .arms
                .iter()
                .map(|arm| format!("{}..={} => {}, ", arm.low, arm.high, arm.target));
            format!("switch {}: {}else {}", show(value), arms.collect::<String>(), table.default)
        }
        Inst::Call { call } => {
            let Call { callee, ref arguments, result } = code.calls[call];
            let arguments: Vec<_> = arguments.iter().map(|&argument| show(argument)).collect();
            let call = format!("{}({})", show(callee), arguments.join(", "));
            result.map_or(call.clone(), |to| set(to, call))
        }
        Inst::Return { value } => format!("return {}", value.map_or(String::new(), show)),
        Inst::Reach { .. } => "reach".into(),
        Inst::Unsupported { construct } => {
            format!("unsupported: {}", code.unsupported[construct as usize])
        }
    }
}

/// Every global and function of a program.
pub fn dump(program: &Program) -> String {
    let spelling = |ty: TypeId| program.types[ty].spelling.as_deref().unwrap_or("?");
    let mut text = String::new();
    for Global { name, ty, storage, bytes, pointers, .. } in program.globals.iter() {
        let start = bytes[..bytes.len().min(32)].escape_ascii();
        _ = writeln!(
            text,
            "{storage:?} {name}: {} = \"{start}\", {} pointers",
            spelling(*ty),
            pointers.len()
        );
    }
    for Function { name, ty, provenance, body, .. } in program.functions.iter() {
        _ = write!(text, "{provenance:?} {name}: {}", spelling(*ty));
        let Body::Code(code) = body else {
            _ = writeln!(text, " = {body:?}");
            continue;
        };
        for (index, (inst, at)) in code.insts.iter().zip(&code.locations).enumerate() {
            _ = write!(text, "\n{index:5} L{:<5} {}", at.line, instruction(program, code, inst));
        }
        text.push('\n');
    }
    text
}

/// Hashes what a function's own code means: its instructions, and the layouts and initial
/// values that they rest on. The functions that it calls count by name.
pub fn fingerprint(program: &Program, function: FunctionId) -> u64 {
    let function = &program.functions[function];
    let mut hasher = FxHasher::default();
    let (mut types, mut globals) = (vec![function.ty], Vec::new());
    for contract in function.preconditions.iter().chain(&function.postconditions) {
        (&contract.text, &contract.requirement).hash(&mut hasher);
    }
    if let Some(code) = function.code() {
        for inst in &code.insts {
            let callee = if let Inst::Call { call } = inst {
                program.callee(&code.calls[*call])
            } else {
                None
            };
            // A failed assertion is told where it stands.
            if callee.is_some_and(|id| {
                program.functions[id].body == Body::Intrinsic(Intrinsic::AssertFail)
            }) {
                continue;
            }
            instruction(program, code, inst).hash(&mut hasher);
            for operand in code.operands(inst) {
                if let Source::Constant(id) = operand.source()
                    && let Constant::Global { global, .. } = program.constants[id]
                {
                    globals.push(global);
                }
            }
        }
    }
    let mut seen = FxHashSet::default();
    while let Some(global) = globals.pop() {
        if seen.insert(global) {
            let Global { ty, bytes, elsewhere, pointers, read_only, storage, .. } =
                &program.globals[global];
            // `__LINE__` changes when the function only moves.
            let is_line = elsewhere.is_some() && program.types[*ty].scalar().is_some();
            (if is_line { &[][..] } else { bytes }, read_only, *storage as u8).hash(&mut hasher);
            types.push(*ty);
            for &(offset, pointer) in pointers {
                (offset, constant(program, pointer)).hash(&mut hasher);
                globals.extend(if let Constant::Global { global, .. } = pointer {
                    Some(global)
                } else {
                    None
                });
            }
        }
    }
    types.into_iter().for_each(|ty| hash_type(program, ty, 2, &mut hasher));
    hasher.finish()
}

/// Follows at most `depth` pointers.
fn hash_type(program: &Program, ty: TypeId, depth: u32, hasher: &mut FxHasher) {
    let ty = &program.types[ty];
    (&ty.spelling, ty.size, ty.scalar(), ty.is_const, ty.is_volatile).hash(hasher);
    match &ty.kind {
        TypeKind::Enum { names, .. } => names.hash(hasher),
        TypeKind::Pointer(pointee) if depth > 1 => hash_type(program, *pointee, depth - 1, hasher),
        TypeKind::Array { element, .. } => hash_type(program, *element, depth, hasher),
        TypeKind::Record { fields, .. } => fields.iter().for_each(|field| {
            (&field.name, field.offset, field.bits).hash(hasher);
            hash_type(program, field.ty, depth, hasher);
        }),
        TypeKind::Function(signature) => {
            let parts = signature.parameters.iter().chain([&signature.result]);
            parts.for_each(|&part| hash_type(program, part, depth, hasher));
        }
        _ => {}
    }
}
