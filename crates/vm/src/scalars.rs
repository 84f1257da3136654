//! Checked loads and stores of scalars.

use ir::*;

use crate::Halt;
use crate::memory::{Handle, Memory, byte, pointer, split};

const POINTER_STATES: u64 = 0x0505_0505_0505_0504;

#[inline(always)]
fn eight(bytes: &[u8], position: usize) -> u64 {
    u64::from_le_bytes(bytes[position..position + 8].try_into().expect("eight bytes"))
}

#[inline(always)]
fn blend(bytes: &mut [u8], position: usize, value: u64, mask: u64) {
    let mixed = eight(bytes, position) & !mask | value & mask;
    bytes[position..position + 8].copy_from_slice(&mixed.to_le_bytes());
}

impl Memory<'_> {
    pub fn place(
        &mut self,
        address: Word,
        access: &Access,
        write: bool,
    ) -> Result<(Handle, i64, usize), Halt> {
        let (handle, offset) = self.resolve(address, self.program.types[access.ty].is_volatile)?;
        if !is_aligned(offset, access) {
            return Err(self.blame(Fault::Misaligned, [handle, 0]));
        }
        Ok((handle, offset, self.locate(handle, offset, access.size.into(), write)?))
    }

    /// The position and byte mask of an ordinary scalar that lies in its object's window.
    #[inline(always)]
    fn quick(&self, address: Word, access: &Access, write: bool) -> Option<(usize, u64)> {
        let (handle, offset) = split(address);
        let object = &self.objects[handle as usize];
        let inside =
            offset >= object.window.start && offset <= object.window.end - i64::from(access.size);
        let plain = access.size <= 8 && access.bits.is_none() && is_aligned(offset, access);
        (inside && plain && (object.writable || !write)).then(|| {
            ((object.base + offset) as usize, u64::MAX >> (64 - 8 * u32::from(access.size)))
        })
    }

    #[inline(always)]
    pub fn load(&mut self, address: Word, access: &Access) -> Result<Word, Halt> {
        if let Some((position, mask)) = self.quick(address, access, false) {
            let (states, raw) =
                (eight(&self.state, position) & mask, eight(&self.data, position) & mask);
            match access.scalar {
                Scalar::Int(int) if states == 0 && (int.bits > 1 || raw < 2) => {
                    return Ok(int.wrap(raw.into()));
                }
                Scalar::Float(_) if states == 0 => return Ok(raw.into()),
                Scalar::Pointer if states == POINTER_STATES & mask => {
                    return Ok(self.stored_pointer(position));
                }
                Scalar::Pointer if states | raw == 0 => return Ok(0),
                _ => {}
            }
        }
        self.load_slowly(address, access)
    }

    #[inline(never)]
    fn load_slowly(&mut self, address: Word, access: &Access) -> Result<Word, Halt> {
        let (handle, offset, _) = self.place(address, access, false)?;
        self.settle(handle, offset, access)?;
        self.decode((self.objects[handle as usize].base + offset) as usize, access)
    }

    #[inline(always)]
    pub fn stored_pointer(&self, position: usize) -> Word {
        let spare = 64 - 8 * u32::from(self.program.target.pointer_bytes);
        pointer(self.notes[position], (eight(&self.data, position) << spare) as i64 >> spare)
    }

    /// The value of bytes that are no longer lazy.
    pub fn decode(&mut self, position: usize, access: &Access) -> Result<Word, Halt> {
        let (size, width) =
            (usize::from(access.size), usize::from(self.program.target.pointer_bytes));
        let states = &self.state[position..position + size];
        if access.scalar == Scalar::Pointer && states == &POINTER_STATES.to_le_bytes()[..size] {
            return Ok(self.stored_pointer(position));
        }
        let wanted = bit_mask(access);
        let mut raw = 0u128;
        for (index, at) in (position..position + size.min(16)).enumerate() {
            let value = match self.state[at] {
                byte::READY => self.data[at],
                byte::PARTIAL if (wanted >> (8 * index)) as u8 & !self.notes[at] as u8 == 0 => {
                    self.data[at]
                }
                byte::POINTER | byte::POINTER_REST => {
                    let head = (at.saturating_sub(width - 1)..=at)
                        .rfind(|&p| self.state[p] == byte::POINTER);
                    let head = head.ok_or(Halt::Fault(Fault::UninitialisedRead))?;
                    (self.address_of(self.stored_pointer(head)) >> (8 * (at - head))) as u8
                }
                _ => return Err(Halt::Fault(Fault::UninitialisedRead)),
            };
            raw |= u128::from(value) << (8 * index);
        }
        match (access.scalar, access.bits) {
            (Scalar::Int(int), Some(bits)) => {
                Ok(Int { bits: bits.width, ..int }.wrap((raw >> bits.shift) as Word))
            }
            (Scalar::Int(Int::BOOL), _) if raw > 1 => Err(Halt::Fault(Fault::BadValue)),
            (Scalar::Int(int), _) => Ok(int.wrap(raw as Word)),
            (Scalar::Float(_), _) => Ok(Word::from(raw as u64)),
            (Scalar::Pointer, _) => Ok(self.pointer_at(raw as u64)),
        }
    }

    #[inline(always)]
    pub fn store(&mut self, address: Word, access: &Access, value: Word) -> Result<(), Halt> {
        match self.quick(address, access, true) {
            Some((position, mask)) => self.put(position, mask, access, value),
            None => self.store_slowly(address, access, value)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn put(&mut self, position: usize, mask: u64, access: &Access, value: Word) {
        let into_object = access.scalar == Scalar::Pointer && value >> 64 != 0;
        blend(&mut self.data, position, value as u64, mask);
        blend(&mut self.state, position, if into_object { POINTER_STATES } else { 0 }, mask);
        if into_object {
            self.notes[position] = split(value).0;
        }
    }

    #[inline(never)]
    fn store_slowly(&mut self, address: Word, access: &Access, value: Word) -> Result<(), Halt> {
        let (handle, offset, _) = self.place(address, access, true)?;
        if access.bits.is_some() {
            self.settle(handle, offset, access)?;
        }
        self.encode((self.objects[handle as usize].base + offset) as usize, access, value);
        Ok(())
    }

    pub fn encode(&mut self, position: usize, access: &Access, value: Word) {
        if access.size <= 8 && access.bits.is_none() {
            return self.put(
                position,
                u64::MAX >> (64 - 8 * u32::from(access.size)),
                access,
                value,
            );
        }
        let (raw, wanted) =
            ((value as u128) << access.bits.map_or(0, |bits| bits.shift), bit_mask(access));
        for (index, at) in (position..position + usize::from(access.size).min(16)).enumerate() {
            let mask = (wanted >> (8 * index)) as u8;
            self.data[at] = self.data[at] & !mask | (raw >> (8 * index)) as u8 & mask;
            let known = match self.state[at] {
                byte::UNINITIALISED => mask,
                byte::PARTIAL => mask | self.notes[at] as u8,
                _ => u8::MAX,
            };
            self.notes[at] = known.into();
            self.state[at] = if known == u8::MAX { byte::READY } else { byte::PARTIAL };
        }
    }
}

#[inline(always)]
fn is_aligned(offset: i64, access: &Access) -> bool {
    (offset as u8).wrapping_sub(access.phase) & (access.align - 1) == 0
}

fn bit_mask(access: &Access) -> u128 {
    access.bits.map_or(u128::MAX, |bits| u128::MAX >> (128 - bits.width) << bits.shift)
}
