//! Initialisers. libclang shows a braced list as it was written, so designators and elided
//! braces are worked out here.

use clang::Cursor;
use clang::sys::*;
use ir::*;

use super::Reader;
use super::types::member_name;
use crate::ast::*;
use crate::lex;

/// The string literal that `cursor` is, brackets aside.
pub(super) fn string_in(cursor: Cursor) -> Option<Cursor> {
    match (cursor.kind(), &cursor.operands()[..]) {
        (CXCursor_StringLiteral, _) => Some(cursor),
        (CXCursor_ParenExpr, &[inner]) => string_in(inner),
        (CXCursor_UnaryOperator, &[inner])
            if cursor.unary_operator() == CXUnaryOperator_Extension =>
        {
            string_in(inner)
        }
        _ => None,
    }
}

/// An object, or a part of one.
#[derive(Clone, Copy)]
struct Part {
    ty: TypeId,
    offset: u64,
    bits: Option<Bits>,
}

/// An aggregate that is being filled, and which of its parts is next.
struct Level {
    part: Part,
    index: u64,
}

#[derive(Default)]
struct Filling {
    result: Initialiser,
    /// No write starts at or past this offset.
    reach: u64,
    /// The member that each union holds, by the union's type and offset.
    members: rustc_hash::FxHashMap<(TypeId, u64), u64>,
}

impl Filling {
    fn clear(&mut self, offset: u64, size: u64) {
        if offset < self.reach {
            self.result.writes.retain(|write| !(offset..offset + size).contains(&write.offset));
        }
    }

    fn write(&mut self, write: Write) {
        self.reach = self.reach.max(write.offset + 1);
        self.result.writes.push(write);
    }

    fn put(&mut self, part: Part, value: Expr) {
        self.write(Write { offset: part.offset, bits: part.bits, value: self.result.values.len() });
        self.result.values.push(value);
    }
}

impl<'tu> Reader<'_, 'tu> {
    pub(super) fn initialiser(&mut self, ty: TypeId, cursor: Cursor<'tu>) -> Initialiser {
        let (mut filling, whole) = (Filling::default(), Part { ty, offset: 0, bits: None });
        self.fill(&mut filling, whole, cursor);
        filling.result
    }

    /// Initialises all of `part` from `cursor`.
    fn fill(&mut self, filling: &mut Filling, part: Part, cursor: Cursor<'tu>) {
        if self.linker.types.is_aggregate(part.ty) {
            filling.clear(part.offset, self.linker.types[part.ty].size);
        }
        if cursor.kind() == CXCursor_InitListExpr {
            return self.fill_from_list(filling, part, cursor);
        }
        let value = match (self.text_for(part.ty, cursor), &self.linker.types[part.ty].kind) {
            (Some(text), _) => text,
            (None, TypeKind::Array { .. }) => {
                let array = self.expr(cursor);
                self.make(Kind::Load(array.into()), part.ty)
            }
            _ => {
                let value = self.value(cursor);
                self.convert(value, part.ty)
            }
        };
        filling.put(part, value);
    }

    fn takes_text(
        &self,
        ty: TypeId,
        cursor: Cursor<'tu>,
    ) -> Option<(TypeId, Option<u64>, Cursor<'tu>)> {
        match self.linker.types[ty].kind {
            TypeKind::Array { element, length } if self.linker.types.as_int(element).is_some() => {
                Some((element, length, string_in(cursor)?))
            }
            _ => None,
        }
    }

    /// As much of a string literal as fits, if `cursor` is one and `ty` an array of characters.
    fn text_for(&mut self, ty: TypeId, cursor: Cursor<'tu>) -> Option<Expr> {
        let (element, length, literal) = self.takes_text(ty, cursor)?;
        let width = self.linker.types[element].size as usize;
        let mut bytes = lex::string_bytes(&literal.spelling(), width);
        let length = length.unwrap_or(u64::MAX).min((bytes.len() / width) as u64 + 1);
        bytes.resize(length as usize * width, 0);
        let ty = self.linker.types.array(element, Some(length));
        let text = self.make(Kind::Text(bytes), ty);
        Some(self.make(Kind::Load(text.into()), ty))
    }

    fn part_of(&self, level: &Level) -> Option<Part> {
        let (types, Level { part, index }) = (&self.linker.types, level);
        match types[part.ty].kind {
            TypeKind::Array { element, length } => {
                (*index < length.unwrap_or(u64::MAX)).then(|| Part {
                    ty: element,
                    offset: part.offset + index * types[element].size,
                    bits: None,
                })
            }
            _ => (types.fields(part.ty).get(*index as usize)).map(|field| Part {
                ty: field.ty,
                offset: part.offset + field.offset,
                bits: field.bits,
            }),
        }
    }

    fn is_union(&self, ty: TypeId) -> bool {
        matches!(self.linker.types[ty].kind, TypeKind::Record { is_union: true, .. })
    }

    fn advance(&self, level: &mut Level) {
        level.index = if self.is_union(level.part.ty) { u64::MAX } else { level.index + 1 };
    }

    fn has_parts(&self, ty: TypeId) -> bool {
        matches!(self.linker.types[ty].kind, TypeKind::Array { .. } | TypeKind::Record { .. })
    }

    fn fill_from_list(&mut self, filling: &mut Filling, whole: Part, list: Cursor<'tu>) {
        let items = list.operands();
        let first = items.first().copied();
        if self.linker.types[whole.ty].kind == TypeKind::Unsupported {
            let values = self.values(&items);
            return filling.put(whole, self.unsupported_type(values, whole.ty, whole.ty));
        }
        if !self.has_parts(whole.ty)
            || first.is_some_and(|first| self.takes_text(whole.ty, first).is_some())
        {
            return match first {
                Some(first) => self.fill(filling, whole, first),
                None if self.linker.types.is_aggregate(whole.ty) => {}
                None => filling.put(whole, self.number(0, whole.ty)),
            };
        }
        let mut levels = vec![Level { part: whole, index: 0 }];
        for mut item in items {
            let mut ranges = Vec::new();
            if item.kind() == CXCursor_UnexposedExpr && item.ty().kind() == CXType_Void {
                let children = item.children();
                let Some((&value, designators)) = children.split_last() else { continue };
                levels.truncate(1);
                if self.designate(&mut levels, designators, &mut ranges).is_none() {
                    return filling
                        .put(whole, self.unsupported("this designator", Vec::new(), whole.ty));
                }
                item = value;
            }
            // What is left over is dropped, with a warning.
            let Some(part) = self.next_part(&mut levels, item) else { continue };
            for level in levels.iter().filter(|level| self.is_union(level.part.ty)) {
                let Part { ty, offset, .. } = level.part;
                if filling
                    .members
                    .insert((ty, offset), level.index)
                    .is_some_and(|held| held != level.index)
                {
                    filling.clear(offset, self.linker.types[ty].size);
                }
            }
            if ranges.is_empty() {
                self.fill(filling, part, item);
            } else {
                self.fill_ranges(filling, part, item, &ranges);
            }
            if let Some(level) = levels.last_mut() {
                self.advance(level);
            }
        }
    }

    /// Fills `part`, the last of some ranges, and the same part of each earlier element.
    fn fill_ranges(
        &mut self,
        filling: &mut Filling,
        part: Part,
        item: Cursor<'tu>,
        ranges: &[(u64, u64)],
    ) {
        let mut once = Filling::default();
        once.result.values = std::mem::take(&mut filling.result.values);
        self.fill(&mut once, part, item);
        filling.result.values = once.result.values;
        let distances = ranges.iter().fold(vec![0], |all, &(count, stride)| {
            all.iter()
                .flat_map(|outer| (0..count).rev().map(move |step| outer + step * stride))
                .collect()
        });
        for distance in distances {
            if self.linker.types.is_aggregate(part.ty) {
                filling.clear(part.offset - distance, self.linker.types[part.ty].size);
            }
            for write in &once.result.writes {
                filling.write(Write { offset: write.offset - distance, ..*write });
            }
        }
    }

    /// Leaves full aggregates, and enters those whose braces are elided.
    fn next_part(&mut self, levels: &mut Vec<Level>, item: Cursor<'tu>) -> Option<Part> {
        loop {
            let Some(part) = self.part_of(levels.last()?) else {
                if levels.len() == 1 {
                    return None;
                }
                levels.pop();
                self.advance(levels.last_mut()?);
                continue;
            };
            if item.kind() == CXCursor_InitListExpr
                || !self.has_parts(part.ty)
                || self.takes_text(part.ty, item).is_some()
            {
                return Some(part);
            }
            let (given, types) = (self.ty(item.ty()), &self.linker.types);
            if types[part.ty].is_record() && types[given].canonical == types[part.ty].canonical {
                return Some(part);
            }
            levels.push(Level { part, index: 0 });
        }
    }

    /// Moves to the designated part. Each range adds its count and stride to `ranges`.
    fn designate(
        &mut self,
        levels: &mut Vec<Level>,
        designators: &[Cursor<'tu>],
        ranges: &mut Vec<(u64, u64)>,
    ) -> Option<()> {
        let mut part = levels.pop()?.part;
        let mut designators = designators.iter().copied().peekable();
        while let Some(designator) = designators.next() {
            let path = match self.linker.types[part.ty].kind {
                TypeKind::Array { element, .. } => {
                    let first = self.whole_number(designator)? as u64;
                    let is_nested =
                        matches!(self.linker.types[element].kind, TypeKind::Array { .. });
                    let end = designators.next_if(|&next| {
                        next.is_expression() && (!is_nested || self.ends_range(next))
                    });
                    let last = end.map_or(Some(first.into()), |end| self.whole_number(end))? as u64;
                    ranges.extend(end.map(|_| {
                        (last.saturating_sub(first) + 1, self.linker.types[element].size)
                    }));
                    vec![last as usize]
                }
                _ if member_name(designator).is_empty() => continue,
                _ => self.linker.types.path_to(part.ty, &member_name(designator))?,
            };
            for index in path {
                levels.push(Level { part, index: index as u64 });
                part = self.part_of(levels.last()?)?;
            }
        }
        Some(())
    }

    /// Tells `[a ... b]` from `[a][b]`.
    fn ends_range(&mut self, index: Cursor<'tu>) -> bool {
        let start = index.extent().0;
        [start.spelled(), start.written()]
            .into_iter()
            .flatten()
            .any(|at| lex::ends_with(self.source.split(at).0, "..."))
    }
}
