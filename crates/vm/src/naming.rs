//! What the source calls an input, and what its names suggest.

use ir::*;

/// The member path to the scalar at `offset` in `ty`, such as `.port.send` or `.data[3]`.
pub fn member_path(program: &Program, ty: TypeId, offset: i64, access: &Access) -> Option<String> {
    match &program.types[ty].kind {
        TypeKind::Array { element, .. } => {
            let size = program.types[*element].size.max(1) as i64;
            let rest = member_path(program, *element, offset.rem_euclid(size), access)?;
            Some(format!("[{}]{rest}", offset.div_euclid(size)))
        }
        TypeKind::Record { fields, .. } => {
            fields.iter().rev().filter(|field| field.offset as i64 <= offset).find_map(|field| {
                let inside = offset - field.offset as i64;
                let size = program.types[field.ty].size as i64;
                let is_scalar = program.types[field.ty].scalar().is_some();
                let fits =
                    (inside < size || size == 0) && (!is_scalar || field.bits == access.bits);
                let rest = member_path(program, field.ty, inside, access).filter(|_| fits)?;
                Some(if field.name.is_empty() { rest } else { format!(".{}{rest}", field.name) })
            })
        }
        _ => (offset == 0 && program.types[ty].scalar() == Some(access.scalar)).then(String::new),
    }
}

/// A slot as a C expression, such as `frame->data[3]`.
pub fn slot_name(program: &Program, entry: FunctionId, shape: &Shape, id: SlotId) -> String {
    let slot = &shape.slots[id];
    let call = |id: StubCallId| format!("{}#{}", program.functions[id.function].name, id.call + 1);
    let member = |name: String, ty| {
        name + &member_path(program, ty, slot.offset, &slot.access).unwrap_or_default()
    };
    match shape.regions[slot.region].origin {
        Origin::Parameter(index) => member(
            parameter_name(program, entry, index),
            program.signature(entry).parameters[index as usize],
        ),
        Origin::Global(global) => {
            member(program.globals[global].name.clone(), program.globals[global].ty)
        }
        Origin::StubResult(id) => member(call(id), program.signature(id.function).result),
        Origin::StubEffect(id, global) => member(
            format!("{}:{}", call(id), program.globals[global].name),
            program.globals[global].ty,
        ),
        Origin::StubOutput(id, argument) => format!(
            "{}:argument{}[{}]",
            call(id),
            argument + 1,
            slot.offset / i64::from(slot.access.size)
        ),
        Origin::VarArgs => format!("extra[{}]", slot.offset / ARGUMENT_STRIDE),
        Origin::Page(start) => format!("*{:#x}", start + slot.offset as u64),
        Origin::Allocations => format!("allocation_fails[{}]", slot.offset),
        Origin::Pointee(parent) => {
            let pointer = slot_name(program, entry, shape, parent);
            let declared = program.types[shape.slots[parent].access.ty]
                .pointee()
                .filter(|&ty| program.types[ty].size > 0);
            let element =
                declared.or(slot.access.within.map(|within| within.0)).unwrap_or(slot.access.ty);
            let size = program.types[element].size.max(1) as i64;
            let path = member_path(program, element, slot.offset.rem_euclid(size), &slot.access)
                .unwrap_or_default();
            match (slot.offset.div_euclid(size), path.strip_prefix('.')) {
                (0, Some(member)) => format!("{pointer}->{member}"),
                (index, _) => format!("{pointer}[{index}]{path}"),
            }
        }
    }
}

fn parameter_name(program: &Program, entry: FunctionId, index: u32) -> String {
    let declared =
        program.functions[entry].parameters.get(index as usize).filter(|p| !p.name.is_empty());
    declared.map_or_else(|| format!("argument{}", index + 1), |parameter| parameter.name.clone())
}

/// An identifier for the object that holds a region.
pub(crate) fn region_name(
    program: &Program,
    entry: FunctionId,
    shape: &Shape,
    origin: Origin,
) -> String {
    match origin {
        Origin::Parameter(index) => parameter_name(program, entry, index),
        Origin::Global(global) | Origin::StubEffect(_, global) => {
            format!("{}_target", program.globals[global].name)
        }
        Origin::StubResult(id) | Origin::StubOutput(id, _) => {
            format!("{}_result", program.functions[id.function].name)
        }
        Origin::Pointee(slot) => {
            let Slot { region, access, .. } = &shape.slots[slot];
            let path = access
                .within
                .and_then(|(record, offset)| member_path(program, record, offset.into(), access));
            // A one-letter member says less than the one that holds it.
            let field = path.as_deref().and_then(|path| {
                path.rsplit(['.', '[']).find(|part| part.len() > 1 && !part.ends_with(']'))
            });
            field.map_or_else(
                || region_name(program, entry, shape, shape.regions[*region].origin),
                String::from,
            )
        }
        Origin::VarArgs | Origin::Page(_) | Origin::Allocations => "extra".into(),
    }
}

/// The parameter that, by its name and place, counts the elements of pointer parameter `index`.
pub(crate) fn length_parameter(
    program: &Program,
    entry: FunctionId,
    index: usize,
    shape: &Shape,
) -> Option<usize> {
    let types = &program.signature(entry).parameters;
    let pointee = &program.types[program.types[*types.get(index)?].pointee()?];
    let after =
        (index + 1..types.len()).find(|&next| program.types[types[next]].pointee().is_none())?;
    let name = parameter_name(program, entry, after as u32).to_lowercase();
    let counts = name == "n"
        || ["len", "size", "count", "num", "cnt", "nbytes", "nmemb"]
            .iter()
            .any(|word| name.contains(word));
    // A pointer to a record is an array only if some run went past the first element.
    let is_this = |slot: SlotId| {
        shape.regions[shape.slots[slot].region].origin == Origin::Parameter(index as u32)
    };
    let indexed = |slot: &Slot| {
        slot.offset >= pointee.size as i64
            && matches!(shape.regions[slot.region].origin, Origin::Pointee(parent) if is_this(parent))
    };
    (counts && (!pointee.is_record() || after == index + 1 && shape.slots.iter().any(indexed)))
        .then_some(after)
}
