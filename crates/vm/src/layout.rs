//! Where the scalars of a type lie.

use std::ops::Range;

use ir::*;

/// The scalars of `ty`, placed at offset `start`, that lie wholly in `range`. Of a union, those of
/// every member if `all_members`, and otherwise none. Stops once `found` holds `limit`.
pub(crate) struct Leaves<'p> {
    pub program: &'p Program,
    pub range: Range<i64>,
    pub all_members: bool,
    pub limit: usize,
    pub found: Vec<(i64, Access)>,
}

impl Leaves<'_> {
    pub fn collect(&mut self, ty: TypeId, start: i64, bits: Option<Bits>) {
        let declared = &self.program.types[ty];
        match &declared.kind {
            _ if self.found.len() >= self.limit || start >= self.range.end => {}
            TypeKind::Array { element, length } => {
                self.repeat(*element, start, 0..length.map_or(i64::MAX, |n| n as i64))
            }
            TypeKind::Record { is_union, fields } if self.all_members || !is_union => {
                fields.iter().for_each(|f| self.collect(f.ty, start + f.offset as i64, f.bits));
            }
            _ => {
                let Some(mut access) = Access::whole(self.program, ty) else { return };
                access.align = 1;
                if let Some(bits) = bits {
                    access = Access { bits: Some(bits), size: bits.bytes() as u8, ..access };
                }
                if start >= self.range.start && start + i64::from(access.size) <= self.range.end {
                    self.found.push((start, access));
                }
            }
        }
    }

    /// Collects from the elements `indices` of an array whose element zero is at `start`.
    pub fn repeat(&mut self, element: TypeId, start: i64, indices: Range<i64>) {
        let size = self.program.types[element].size as i64;
        if size > 0 {
            let first = (self.range.start - start).div_euclid(size).max(indices.start);
            let past = ((self.range.end - start).div_euclid(size) + 1).min(indices.end);
            for index in (first..past).take(self.limit) {
                self.collect(element, start + index * size, None);
            }
        }
    }
}

/// The bit-fields that share bytes with `field`, directly or through others, itself included, by
/// their offset from it. They become inputs together, so that no byte is ever half an input.
pub(crate) fn bit_field_group(program: &Program, field: &Access) -> Vec<(i64, Access)> {
    let alone = vec![(0, *field)];
    let Some((record, offset)) = field.within else { return alone };
    let mut leaves =
        Leaves { program, range: -64..64, all_members: true, limit: 1024, found: Vec::new() };
    leaves.collect(record, -i64::from(offset), None);
    let span = |(at, access): &(i64, Access)| {
        access
            .bits
            .map(|b| at * 8 + i64::from(b.shift))
            .map(|s| s..s + i64::from(access.bits.map_or(0, |b| b.width)))
    };
    let overlap = |a: &Range<i64>, b: &Range<i64>| a.start < b.end && b.start < a.end;
    let (mut group, mut bytes) = (alone, 0..i64::from(field.size));
    loop {
        let joins = |leaf: &&(i64, Access)| {
            let free =
                |bits: Range<i64>| !group.iter().filter_map(span).any(|used| overlap(&used, &bits));
            overlap(&bytes, &(leaf.0..leaf.0 + i64::from(leaf.1.size)))
                && span(leaf).is_some_and(free)
        };
        let Some(&(at, access)) = leaves.found.iter().find(joins) else { return group };
        bytes = bytes.start.min(at)..bytes.end.max(at + i64::from(access.size));
        group.push((
            at,
            Access { within: Some((record, (i64::from(offset) + at) as u32)), ..access },
        ));
    }
}
