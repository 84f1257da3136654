//! Chooses a C type and a kind of storage for each object.

use ir::*;

use super::path;
use super::place::{Form, Place};
use crate::Writer;

/// Larger objects are static, as a board's stack is small.
const STACK_LIMIT: i64 = 4096;

/// The alignment of memory that has no declared type.
const ALIGNMENT: i64 = 16;

/// How a test brings one of its own objects into being.
pub enum Creation {
    /// A declaration, without the initialiser that it takes.
    Declared(String),
    /// A whole statement that points the root at zeroed memory.
    Allocated(String),
}

impl Writer<'_> {
    /// The object as the type that names most of its cells, through a pointer called `name`.
    pub(super) fn typed(&self, object: &Object, name: &str) -> Place {
        let program = self.program;
        let cells = || object.before.iter().chain(&object.after).take(256);
        let declared = &program.types[object.ty];
        let mut candidates = vec![(0, object.ty)];
        candidates.extend(&object.views);
        if declared.size == 0 {
            candidates.extend(
                cells().take(8).filter(|cell| cell.bits.is_none()).map(|cell| (0, cell.ty)),
            );
        }
        let places = candidates.into_iter().filter_map(|(start, ty)| {
            let size = program.types[ty].size as i64;
            if size == 0 || start > 0 || start + size <= 0 || self.declare(ty, "").is_none() {
                return None;
            }
            let is_one = start <= object.extent.start && object.extent.end <= start + size;
            let is_byte = size == 1 && !program.types[ty].is_record() && ty == object.ty;
            let single = (is_one && !is_byte) || start < 0 || path::is_open_ended(program, ty);
            let form = if single { Form::Pointer } else { Form::Array };
            Some(Place { start, ..Place::new(name.into(), form, ty) })
        });
        let merit = |place: &Place| {
            let named = cells().filter(|cell| place.member(program, cell).is_some()).count();
            let is_record = program.types[place.ty].is_record();
            (is_record && named > 0, named)
        };
        let best = places.rev().max_by_key(merit);
        let opaque = || Place::new(name.into(), Form::Pointer, object.ty);
        Place { views: object.views.clone(), ..best.unwrap_or_else(opaque) }
    }

    pub(super) fn owned(&self, object: &Object, name: &str) -> (Place, Creation) {
        let types = &self.program.types;
        let mut place = self.typed(object, name);
        let size = types[place.ty].size as i64;
        let (mut low, mut high) = (object.extent.start, object.extent.end.max(1));
        for &(start, ty) in object.views.iter().chain([&(place.start, place.ty)]) {
            (low, high) = (low.min(start), high.max(start + types[ty].size as i64));
        }
        let used_types = object.before.iter().chain(&object.after).map(|cell| cell.ty);
        let used_types =
            used_types.chain(object.views.iter().map(|view| view.1)).chain([object.ty]);
        let needs_aligning = object.address_observed
            || used_types.into_iter().any(|ty| types[ty].align > types[place.ty].align);

        let (start, count) = match place.form {
            Form::Array => {
                let stride = if needs_aligning && ALIGNMENT % size == 0 { ALIGNMENT } else { size };
                let start = low.div_euclid(stride) * stride;
                (start, (high - start + size - 1) / size)
            }
            _ => (place.start, 1),
        };
        let bytes = count * size;
        // An initialiser may leave all of a union but one member undefined.
        let can_declare = object.home == Home::Test
            && start <= low
            && high <= start + bytes
            && bytes <= STACK_LIMIT
            && !(needs_aligning && start % ALIGNMENT != 0)
            && !path::holds_a_union(self.program, place.ty);
        if can_declare {
            let is_array = place.form == Form::Array;
            let declarator = if is_array { format!("{name}[{count}]") } else { name.into() };
            let mut declaration = self.declare(place.ty, &declarator).expect("the type has a name");
            if needs_aligning {
                declaration += &self.names.respell(" ALIGNED");
            }
            let form = if is_array { Form::Array } else { Form::Variable };
            return (
                Place { form, start, size: Some(bytes), ..place },
                Creation::Declared(declaration),
            );
        }

        if place.form == Form::Array && size > 0 {
            high = (high + size - 1) / size * size;
        }
        let below = if object.home == Home::Heap {
            -low
        } else {
            (ALIGNMENT - 1 - low) / ALIGNMENT * ALIGNMENT
        };
        let (skipped, total) = (below + place.start, below + high);
        let amount = match total.checked_div(size) {
            Some(1) if total == size => format!("sizeof *{name}"),
            Some(count) if total % size == 0 && size > 1 && place.form == Form::Array => {
                format!("{count} * sizeof *{name}")
            }
            _ => total.to_string(),
        };
        let source = match object.home {
            Home::Heap => "HEAP_MEMORY",
            _ if total > STACK_LIMIT => "STATIC_MEMORY",
            _ => "MEMORY",
        };
        let memory = match skipped {
            0 => format!("{source}({amount})"),
            _ => format!("(void *)((char *){source}({amount}) + {skipped})"),
        };
        if types[place.ty].signature().is_some() || self.declare(place.ty, "").is_none() {
            (place.ty, place.form) = (self.program.byte, Form::Array);
        }
        let statement = format!("{} = {memory};", self.declare_pointer(place.ty, name));
        (place, Creation::Allocated(statement))
    }

    pub(super) fn global_place(&self, id: GlobalId, object: &Object) -> Place {
        let global = &self.program.globals[id];
        let ty = &self.program.types[global.ty];
        let stood_in = self.is_stood_in(global);
        Place {
            size: (ty.size > 0 && !path::is_open_ended(self.program, global.ty))
                .then_some(ty.size as i64),
            is_const: global.read_only && !stood_in,
            is_volatile: ty.is_volatile && !stood_in,
            views: object.views.clone(),
            ..Place::new(
                self.global_name(global),
                Form::Variable,
                if stood_in { ty.canonical } else { global.ty },
            )
        }
    }

    /// Whether the suite defines the global under another name, since the source's declaration
    /// allows no definition that a test could set.
    pub(crate) fn is_stood_in(&self, global: &Global) -> bool {
        let ty = &self.program.types[global.ty];
        let is_opaque = ty.size == 0 && !matches!(ty.kind, TypeKind::Array { .. });
        let element_is_const = matches!(ty.kind, TypeKind::Array { element, .. } if self.program.types[element].is_const);
        global.storage == Storage::Undefined
            && (global.read_only || ty.is_const || element_is_const || is_opaque)
    }

    pub(crate) fn global_name(&self, global: &Global) -> String {
        let prefix = if self.is_stood_in(global) { "stub_" } else { "" };
        format!("{prefix}{}", global.name)
    }
}
