//! Arithmetic on pointers, and the numbers that they turn into.

use ir::*;

use crate::Halt;
use crate::memory::{Memory, REACH, pointer, split};

impl Memory<'_> {
    /// A made-up address that differs between settings. An object starts at a multiple of 16 in
    /// both, and of more in only one, so that no test depends on that.
    pub fn address_of(&mut self, pointer: Word) -> u64 {
        let (handle, offset) = split(pointer);
        if handle == 0 {
            return offset as u64;
        }
        let known = self.addresses.iter().find(|entry| entry.1 == handle).map(|entry| entry.0);
        let start = known.unwrap_or_else(|| {
            let (rank, spacing) = (self.addresses.len() as u64, self.address_spacing());
            let usual = 0x55e1_6324_1100 + rank * spacing;
            // The other differs in every byte that can differ, and in the order of objects.
            let start = self.fit_address(usual ^ if self.perturbed { 0x7fff_ffff_fff0 } else { 0 });
            self.addresses.push((start, handle));
            start
        });
        self.fit_address(start.wrapping_add_signed(offset))
    }

    fn address_spacing(&self) -> u64 {
        if self.program.target.pointer_bytes > 2 { 0x10_0300 } else { 0x300 }
    }

    fn fit_address(&self, address: u64) -> u64 {
        address & u64::MAX >> (64 - 8 * u32::from(self.program.target.pointer_bytes))
    }

    pub fn pointer_at(&self, address: u64) -> Word {
        let address = self.fit_address(address);
        let near = self
            .addresses
            .iter()
            .find(|entry| entry.0.abs_diff(address) < self.address_spacing() / 2);
        near.map_or(address.into(), |&(start, handle)| {
            pointer(handle, address.wrapping_sub(start) as i64)
        })
    }

    /// Pointer arithmetic. Even adding zero to null is undefined.
    #[inline(always)]
    pub fn advance(&mut self, base: Word, index: Word, stride: i32) -> Result<Word, Halt> {
        let (handle, offset) = split(base);
        let moved =
            (index as i64).checked_mul(stride.into()).and_then(|delta| offset.checked_add(delta));
        match moved.filter(|_| Word::from(index as i64) == index) {
            _ if base == 0 => Err(self.blame(Fault::NullDereference, [0; 2])),
            Some(moved) if handle == 0 || moved.unsigned_abs() < REACH as u64 => {
                Ok(pointer(handle, moved))
            }
            Some(moved) if (0..=self.objects[handle as usize].bounds.end).contains(&moved) => {
                Ok(pointer(handle, moved))
            }
            _ => Err(self.blame(Fault::OutOfBounds, [handle, 0])),
        }
    }

    pub fn check_pointer(&mut self, pointer: Word, align: u32) -> Result<(), Halt> {
        match split(pointer) {
            (0, 0) => Err(self.blame(Fault::NullDereference, [0; 2])),
            (handle, offset) if offset % i64::from(align) != 0 => {
                Err(self.blame(Fault::Misaligned, [handle, 0]))
            }
            _ => Ok(()),
        }
    }

    /// The offsets of two pointers that must be into one object.
    #[inline(always)]
    pub fn related(&mut self, left: Word, right: Word) -> Result<(i64, i64), Halt> {
        let (left, right) = (split(left), split(right));
        if left.0 == right.0 {
            Ok((left.1, right.1))
        } else {
            Err(self.blame(Fault::UnrelatedPointers, [left.0, right.0]))
        }
    }
}
