//! The initial contents of objects with static storage.

use std::collections::BTreeMap;

use clang::Cursor;
use ir::*;

use super::Reader;
use crate::ast::*;

#[derive(Default)]
struct Image {
    bytes: Vec<u8>,
    pointers: BTreeMap<u64, Constant>,
}

impl Image {
    fn span(&mut self, offset: u64, size: u64) -> &mut [u8] {
        let (start, end) = (offset as usize, (offset + size) as usize);
        self.bytes.resize(self.bytes.len().max(end), 0);
        &mut self.bytes[start..end]
    }

    fn put(&mut self, write: &Write, size: u64, word: Word) {
        self.pointers.remove(&write.offset);
        let Some(bits) = write.bits else {
            return self
                .span(write.offset, size)
                .copy_from_slice(&word.to_le_bytes()[..size as usize]);
        };
        let bytes = self.span(write.offset, bits.bytes());
        for bit in 0..usize::from(bits.width) {
            let at = bit + usize::from(bits.shift);
            bytes[at / 8] =
                bytes[at / 8] & !(1 << (at % 8)) | ((word >> bit) as u8 & 1) << (at % 8);
        }
    }
}

impl<'tu> Reader<'_, 'tu> {
    /// Returns the value, if the object is one number.
    pub(super) fn initialise_global(
        &mut self,
        global: GlobalId,
        ty: TypeId,
        cursor: Cursor<'tu>,
    ) -> Option<Word> {
        let (initialiser, mut image) = (self.initialiser(ty, cursor), Image::default());
        let mut numbers_of_the_build: Vec<&Write> = Vec::new();
        for write in &initialiser.writes {
            let value = &initialiser.values[write.value];
            if self.draw(&mut image, write, value).is_none() {
                self.linker.unreadable.insert(global);
            } else if self.depends_on_build(value) {
                self.linker.varying.insert(global);
                let is_number = matches!(
                    self.linker.types[value.ty].scalar(),
                    Some(Scalar::Int(_) | Scalar::Float(_))
                );
                numbers_of_the_build.extend(is_number.then_some(write));
            }
        }
        let global = &mut self.linker.program.globals[global];
        for write in numbers_of_the_build {
            let bit = write.offset as usize * 8 + write.bits.map_or(0, |bits| bits.shift.into());
            global.elsewhere.get_or_insert_with(|| image.bytes.clone())[bit / 8] ^= 1 << (bit % 8);
        }
        (global.bytes, global.pointers) = (image.bytes, image.pointers.into_iter().collect());
        self.linker.types[ty].scalar().and(initialiser.values.first()?.constant())
    }

    fn draw(&mut self, image: &mut Image, write: &Write, value: &Expr) -> Option<()> {
        let size = self.linker.types[value.ty].size;
        if let (Kind::Load(place), true) = (&value.kind, self.linker.types.is_aggregate(value.ty)) {
            if let Kind::Text(bytes) = &place.kind {
                image.span(write.offset, size).copy_from_slice(bytes);
                return Some(());
            }
            let Constant::Global { global, offset } = self.static_address(place)? else {
                return None;
            };
            (!self.linker.unreadable.contains(&global)).then_some(())?;
            let (from, start) = (&self.linker.program.globals[global], u64::try_from(offset).ok()?);
            let bytes = from.bytes.iter().skip(start as usize).chain(std::iter::repeat(&0));
            image.span(write.offset, size).iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
            let inside = from.pointers.iter().filter(|(at, _)| (start..start + size).contains(at));
            image
                .pointers
                .extend(inside.map(|&(at, pointer)| (at - start + write.offset, pointer)));
            return Some(());
        }
        match self.static_value(value)? {
            Constant::Word(_, word) => image.put(write, size, word),
            pointer if size == u64::from(self.linker.types.target.pointer_bytes) => {
                image.put(write, size, 0);
                image.pointers.insert(write.offset, pointer);
            }
            _ => return None,
        }
        Some(())
    }

    fn static_value(&mut self, value: &Expr) -> Option<Constant> {
        let scalar = self.linker.types[value.ty].scalar()?;
        match &value.kind {
            Kind::Constant(word) => Some(Constant::Word(scalar, *word)),
            Kind::Address(place) => self.static_address(place),
            Kind::Convert(inner) => match self.static_value(inner)? {
                Constant::Word(from, word) => {
                    Some(Constant::Word(scalar, self.linker.types.convert(from, scalar, word)?))
                }
                _ if scalar == Scalar::Int(Int::BOOL) => Some(Constant::Word(scalar, 1)),
                pointer => Some(pointer),
            },
            Kind::Offset { pointer, index, stride } => {
                moved(self.static_value(pointer)?, index.constant()? * Word::from(*stride))
            }
            Kind::Conditional { test, then: Some(then), otherwise, .. }
                if test.constant().is_some() =>
            {
                self.static_value(if self.linker.types.truth(test)? { then } else { otherwise })
            }
            Kind::Load(place) if scalar == Scalar::Pointer => {
                let Constant::Global { global, offset } = self.static_address(place)? else {
                    return None;
                };
                let pointers = &self.linker.program.globals[global].pointers;
                pointers.iter().find(|&&(at, _)| at as i64 == offset).map(|&(_, pointer)| pointer)
            }
            // The language requires a constant here, so whatever clang folds it to is right.
            _ => match (self.evaluated(self.frame.cursors[value.node as usize]), &value.kind) {
                (Some(folded), _) => {
                    let folded = self.convert(folded, value.ty);
                    Some(Constant::Word(scalar, folded.constant()?))
                }
                (None, Kind::Binary(op @ (Op::Add | Op::Sub), address, distance)) => moved(
                    self.static_value(address)?,
                    distance.constant()? * if *op == Op::Add { 1 } else { -1 },
                ),
                _ => None,
            },
        }
    }

    fn static_address(&mut self, place: &Expr) -> Option<Constant> {
        match &place.kind {
            Kind::Global(global) => Some(Constant::Global { global: *global, offset: 0 }),
            Kind::Function(function) => Some(Constant::Function(*function)),
            Kind::Text(bytes) => {
                Some(Constant::Global { global: self.linker.literal(bytes, place.ty), offset: 0 })
            }
            Kind::Deref(pointer) => self.static_value(pointer),
            Kind::Member { record, offset, .. } => {
                moved(self.static_address(record)?, (*offset).into())
            }
            Kind::Element { array, index, .. } => moved(
                self.static_address(array)?,
                index.constant()? * Word::from(self.linker.types[place.ty].size),
            ),
            _ => None,
        }
    }
}

fn moved(address: Constant, distance: Word) -> Option<Constant> {
    match address {
        Constant::Global { global, offset } => {
            Some(Constant::Global { global, offset: offset.wrapping_add(distance as i64) })
        }
        Constant::Word(scalar, word) => Some(Constant::Word(scalar, word.wrapping_add(distance))),
        Constant::Function(_) => (distance == 0).then_some(address),
    }
}
