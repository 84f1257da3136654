//! From byte offsets to members and elements.

use ir::*;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Field(String),
    Index(i64),
}

/// A member or element at any depth, or the whole.
#[derive(Clone, Debug)]
pub struct Path {
    pub steps: Vec<Step>,
    pub ty: TypeId,
    pub bits: Option<Bits>,
    /// Where it starts, from the start of the whole.
    pub offset: i64,
    /// Some member on the way is `const`, or `volatile`.
    pub is_const: bool,
    pub is_volatile: bool,
}

pub fn designator(steps: &[Step]) -> String {
    let step = |step: &Step| match step {
        Step::Field(name) => format!(".{name}"),
        Step::Index(index) => format!("[{index}]"),
    };
    steps.iter().map(step).collect()
}

/// Whether the type ends in an array that code may run past.
pub fn is_open_ended(program: &Program, ty: TypeId) -> bool {
    match &program.types[ty].kind {
        TypeKind::Array { length, .. } => length.is_none_or(|length| length <= 1),
        TypeKind::Record { is_union, fields } => {
            let skipped = if *is_union { 0 } else { fields.len().saturating_sub(1) };
            fields[skipped..].iter().any(|field| is_open_ended(program, field.ty))
        }
        _ => false,
    }
}

pub fn holds_a_union(program: &Program, ty: TypeId) -> bool {
    match &program.types[ty].kind {
        TypeKind::Array { element, .. } => holds_a_union(program, *element),
        TypeKind::Record { is_union, fields } => {
            *is_union || fields.iter().any(|field| holds_a_union(program, field.ty))
        }
        _ => false,
    }
}

/// Every part of a `ty` that holds the byte at `offset`, outer ones first.
pub fn paths(program: &Program, ty: TypeId, offset: i64) -> Vec<Path> {
    let whole =
        Path { steps: Vec::new(), ty, bits: None, offset: 0, is_const: false, is_volatile: false };
    let mut found = Vec::new();
    descend(program, whole, offset, true, true, &mut found);
    found
}

fn descend(program: &Program, path: Path, at: i64, last: bool, named: bool, found: &mut Vec<Path>) {
    let ty = &program.types[path.ty];
    let inside = at - path.offset;
    let size = path.bits.map_or(ty.size, Bits::bytes) as i64;
    if inside < 0 || (inside >= size && !(last && is_open_ended(program, path.ty))) {
        return;
    }
    if named {
        found.push(path.clone());
    }
    let child = |step: Option<Step>, ty: TypeId, offset: i64, bits| Path {
        steps: path.steps.iter().cloned().chain(step).collect(),
        ty,
        bits,
        offset: path.offset + offset,
        is_const: path.is_const || program.types[ty].is_const,
        is_volatile: path.is_volatile || program.types[ty].is_volatile,
    };
    match &ty.kind {
        TypeKind::Array { element, .. } => {
            let stride = program.types[*element].size as i64;
            if let Some(index) = inside.checked_div(stride) {
                let element = child(Some(Step::Index(index)), *element, index * stride, None);
                descend(program, element, at, false, true, found);
            }
        }
        TypeKind::Record { is_union, fields } => {
            for (index, field) in fields.iter().enumerate() {
                let last = last && (*is_union || index + 1 == fields.len());
                let start = field.offset as i64;
                if start > inside || (!last && inside > start + program.types[field.ty].size as i64)
                {
                    continue;
                }
                let named = !field.name.is_empty();
                let step = named.then(|| Step::Field(field.name.clone()));
                descend(program, child(step, field.ty, start, field.bits), at, last, named, found);
            }
        }
        _ => {}
    }
}

/// The part of a `ty` that is `cell`, which lies `offset` bytes into it.
pub fn member(program: &Program, ty: TypeId, offset: i64, cell: &Cell) -> Option<Path> {
    let wanted = &program.types[cell.ty];
    let likeness = |path: &Path| {
        let found = &program.types[path.ty];
        match (found.scalar()?, wanted.scalar()?) {
            _ if path.offset != offset || path.bits != cell.bits => None,
            _ if path.ty == cell.ty => Some(4),
            _ if found.canonical == wanted.canonical => Some(3),
            (found, wanted) if found == wanted => Some(2),
            (Scalar::Int(found), Scalar::Int(wanted)) if found.bits == wanted.bits => Some(1),
            _ => None,
        }
    };
    let fitting = paths(program, ty, offset).into_iter().rev();
    let scored = fitting.filter_map(|path| Some((likeness(&path)?, path)));
    scored.max_by_key(|(likeness, _)| *likeness).map(|(_, path)| path)
}
