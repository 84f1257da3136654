//! Operations on whole stretches of memory, and the heap.

use ir::*;

use crate::Halt;
use crate::memory::{Effect, Handle, Kind, Memory, byte, pointer, split};

/// More than any run could move.
const LONGEST: Word = 1 << 40;

impl Memory<'_> {
    /// Checks a stretch, and returns its object and offset.
    pub fn span(
        &mut self,
        address: Word,
        length: Word,
        written: bool,
        ty: Option<TypeId>,
    ) -> Result<(Handle, i64), Halt> {
        let (object, offset) = self.resolve(address, false)?;
        let length = length.min(LONGEST) as i64;
        self.locate(object, offset, length, written)?;
        self.log(Effect::Spanned { object, range: offset..offset + length, written, ty });
        Ok((object, offset))
    }

    pub fn position(&self, (object, offset): (Handle, i64)) -> usize {
        (self.objects[object as usize].base + offset) as usize
    }

    pub fn copy(
        &mut self,
        to: Word,
        from: Word,
        length: Word,
        ty: Option<TypeId>,
    ) -> Result<(), Halt> {
        let source = self.span(from, length, false, ty)?;
        let target = self.span(to, length, true, ty)?;
        if length > 0 {
            self.detach(source.0, source.1..source.1 + length as i64)?;
            let (to, length) = (self.position(target), length as usize);
            self.move_bytes(to, self.position(source), length);
            self.state[to..to + length].iter_mut().for_each(|state| *state &= !byte::CLOBBERED);
        }
        Ok(())
    }

    pub fn fill(
        &mut self,
        address: Word,
        value: u8,
        length: Word,
        ty: Option<TypeId>,
    ) -> Result<(), Halt> {
        let target = self.span(address, length, true, ty)?;
        if length > 0 {
            self.overwrite(self.position(target), length as usize, value, byte::READY);
        }
        Ok(())
    }

    fn overwrite(&mut self, start: usize, length: usize, value: u8, state: u8) {
        self.data[start..start + length].fill(value);
        self.state[start..start + length].fill(state);
        self.debt += length as i64 / 64;
        self.log(Effect::Cleared(start..start + length));
    }

    /// Makes a local uninitialised again.
    pub fn forget(&mut self, handle: Handle) {
        let window = self.objects[handle as usize].window.clone();
        if !window.is_empty() {
            let start = self.position((handle, window.start));
            self.overwrite(start, (window.end - window.start) as usize, 0, byte::UNINITIALISED);
        }
    }

    /// Ends a local's life, and takes its bytes back if they were the last to be given out.
    pub fn release(&mut self, handle: Handle) {
        let window = self.objects[handle as usize].window.clone();
        if !window.is_empty() && self.position((handle, window.end)) == self.top {
            self.top = self.position((handle, window.start));
        }
        self.end_lifetime(handle, Kind::Returned);
    }

    pub fn end_lifetime(&mut self, handle: Handle, kind: Kind) {
        let object = &mut self.objects[handle as usize];
        (object.kind, object.window) = (kind, 0..0);
    }

    /// Checks that `address` may be freed. An input object may, since a test can allocate it.
    pub fn allocation(&mut self, address: Word) -> Result<Handle, Halt> {
        let (handle, offset) = split(address);
        let freeable = match self.objects[handle as usize].kind {
            Kind::Heap { .. } => true,
            Kind::Input => self.aim(address).is_some(),
            _ => false,
        };
        if freeable && offset == 0 {
            Ok(handle)
        } else {
            Err(self.blame(Fault::BadFree, [handle, 0]))
        }
    }

    pub fn load_byte(&mut self, start: Word, index: i64) -> Result<u8, Halt> {
        let (handle, offset) = split(start);
        self.debt += 2;
        Ok(self.load(pointer(handle, offset.wrapping_add(index)), &{ self.byte_access })? as u8)
    }

    /// Up to `limit` bytes of a string, without its terminator.
    pub fn load_text(&mut self, start: Word, limit: i64) -> Result<Vec<u8>, Halt> {
        let bytes = (0..limit).map(|index| self.load_byte(start, index));
        bytes.take_while(|byte| *byte != Ok(0)).collect()
    }
}
