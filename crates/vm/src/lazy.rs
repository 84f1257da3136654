//! Giving inputs their values when they are first read, with the type that the read has.

use std::ops::Range;

use ir::*;

use crate::layout::bit_field_group;
use crate::memory::{Effect, Handle, Kind, Memory, REACH, byte, pointer, split};
use crate::{Halt, Read};

/// Bytes that a stub may have written.
#[derive(Clone, Debug)]
pub(crate) struct Clobber {
    pub object: Handle,
    pub range: Range<i64>,
    pub origin: Origin,
    /// The object's offset that the origin counts from.
    pub zero: i64,
}

impl Memory<'_> {
    /// The object that holds a region in this run.
    pub fn object_of(&mut self, region: RegionId) -> Handle {
        if let Some(&handle) =
            self.region_objects.get(region.index()).filter(|&&handle| handle != 0)
        {
            return handle;
        }
        let (ty, bounds) = match self.inputs.shape.regions[region].origin {
            Origin::Global(global) => return Self::global_handle(global),
            Origin::Pointee(slot) => {
                let declared = &self.program.types[self.inputs.shape.slots[slot].access.ty];
                let ty = declared.pointee().unwrap_or(self.program.byte);
                (ty, -REACH..REACH + self.program.types[ty].size as i64)
            }
            Origin::Page(_) => (self.program.byte, 0..PAGE as i64),
            _ => (self.program.byte, 0..REACH),
        };
        self.create_input(region, ty, bounds)
    }

    pub fn create_input(&mut self, region: RegionId, ty: TypeId, bounds: Range<i64>) -> Handle {
        let handle = self.create(Kind::Input, ty, bounds, Some(region));
        if self.region_objects.len() <= region.index() {
            self.region_objects.resize(self.inputs.shape.regions.len(), 0);
        }
        self.region_objects[region.index()] = handle;
        handle
    }

    /// The value that a pointer slot needs in order to hold `word`, if a test can write it.
    pub fn aim(&mut self, word: Word) -> Option<Aim> {
        let (handle, offset) = split(word);
        let object = self.objects.get(handle as usize)?;
        match (object.kind, object.region) {
            _ if handle == 0 => Some(Aim::Address(offset as u64)),
            (Kind::Function(id), _) => {
                let function = &self.program.functions[id];
                let out_of_reach = function.is_static && function.provenance == Provenance::Library;
                (!out_of_reach).then_some(Aim::Function(id))
            }
            (Kind::Global(id), _) if self.is_nameable(id) => {
                Some(Aim::Into(self.inputs.shape.region(Origin::Global(id)), offset))
            }
            (Kind::Input | Kind::Freed, Some(region)) => {
                let own = matches!(self.inputs.shape.regions[region].origin, Origin::Pointee(_));
                own.then_some(Aim::Into(region, offset))
            }
            _ => None,
        }
    }

    /// The value of a slot in this run, in the machine's form.
    #[inline]
    pub fn supply(&mut self, slot: SlotId, unset: Word) -> Word {
        let given = self.inputs.given(slot);
        let ty = self.inputs.shape.slots[slot].scalar();
        if ty != Scalar::Pointer {
            let value = given.unwrap_or(unset);
            let value = if let Scalar::Int(int) = ty { int.wrap(value) } else { value };
            self.reads.push(Read { slot, value, explicit: given.is_some(), latent: false });
            return value;
        }
        let aim = match given {
            Some(value) => Aim::of(value),
            None if unset != 0 => {
                self.note_latent(slot, unset);
                return unset;
            }
            None if self.exact => Aim::NULL,
            None => self.inputs.default_pointer(self.program, slot),
        };
        let aim = match aim {
            Aim::Into(region, offset) if offset != 0 => {
                let types = &self.program.types;
                let pointee = types[self.inputs.shape.slots[slot].access.ty].pointee();
                // Even to name a member through a misaligned pointer is undefined.
                let align = pointee.map_or(1, |pointee| types[pointee].align.max(1));
                Aim::Into(region, offset - offset.rem_euclid(align.into()))
            }
            other => other,
        };
        self.reads.push(Read { slot, value: aim.word(), explicit: given.is_some(), latent: false });
        match aim {
            Aim::Address(address) => address.into(),
            Aim::Into(region, offset) => pointer(self.object_of(region), offset),
            Aim::Function(function) => self.constant(Constant::Function(function)),
        }
    }

    fn note_latent(&mut self, slot: SlotId, word: Word) {
        let is_pointer = self.inputs.shape.slots[slot].access.scalar == Scalar::Pointer;
        let value = if is_pointer { self.aim(word).map(Aim::word) } else { Some(word) };
        self.reads.extend(value.map(|value| Read { slot, value, explicit: false, latent: true }));
    }

    fn supply_at(&mut self, slot: SlotId, position: usize, access: &Access, unset: Word) {
        let read = self.reads.len();
        let value = self.supply(slot, unset);
        self.encode(position, access, value);
        if self.reads.get(read).is_some_and(|read| !read.latent) {
            self.log(Effect::Supplied { read, position });
        }
    }

    /// Makes the bytes of a scalar definite, as far as inputs can.
    pub fn settle(&mut self, handle: Handle, offset: i64, access: &Access) -> Result<(), Halt> {
        let position = (self.objects[handle as usize].base + offset) as usize;
        let bytes = position..position + usize::from(access.size);
        if self.state[bytes.clone()].iter().any(|state| state & byte::CLOBBERED != 0) {
            self.settle_clobbered(handle, offset, access)?;
        }
        if !self.state[bytes].iter().any(|&state| state == byte::LAZY || state == byte::FORWARD) {
            return Ok(());
        }
        if access.scalar == Scalar::Pointer {
            self.note_tag(handle, offset, access);
        } else if !self.inputs.tagged.is_empty() {
            self.settle_tagged(handle, offset)?;
        }
        if access.bits.is_none() {
            return self.settle_fields(handle, offset, &[(0, *access)]);
        }
        let group = self
            .groups
            .entry(*access)
            .or_insert_with(|| bit_field_group(self.program, access))
            .clone();
        self.settle_fields(handle, offset, &group)
    }

    /// The input that a byte has yet to get its value from.
    fn source(&self, handle: Handle, offset: i64) -> Option<(RegionId, i64)> {
        let position = self.position((handle, offset));
        match self.state[position] {
            byte::LAZY => Some((self.objects[handle as usize].region?, offset)),
            byte::FORWARD => {
                let from = self.notes[position] as usize;
                let ghost = self.ghost_at(from);
                self.source(ghost, from as i64 - self.objects[ghost as usize].base)
            }
            _ => None,
        }
    }

    /// If a pointer's first byte has been read as a number, this run cannot point it anywhere.
    /// It is shown as a null that a later input may change.
    fn note_tag(&mut self, handle: Handle, offset: i64, access: &Access) {
        let last = i64::from(access.size) - 1;
        if let (None, Some((region, end))) =
            (self.source(handle, offset), self.source(handle, offset + last))
        {
            let slot = self.inputs.shape.slot(region, end - last, access);
            self.inputs.tagged.insert((region, end - last), slot);
            self.note_latent(slot, 0);
        }
    }

    /// Settles the pointer that starts at this byte, if the input points it somewhere.
    fn settle_tagged(&mut self, handle: Handle, offset: i64) -> Result<(), Halt> {
        let tagged = self.source(handle, offset).and_then(|source| self.inputs.tagged.get(&source));
        let pointer = tagged.filter(|&&slot| self.inputs.given(slot).is_some_and(|aim| aim != 0));
        let Some(access) = pointer.map(|&slot| self.inputs.shape.slots[slot].access) else {
            return Ok(());
        };
        let fits = offset + i64::from(access.size) <= self.objects[handle as usize].bounds.end;
        if fits { self.settle_fields(handle, offset, &[(0, access)]) } else { Ok(()) }
    }

    fn settle_fields(
        &mut self,
        handle: Handle,
        offset: i64,
        fields: &[(i64, Access)],
    ) -> Result<(), Halt> {
        let low = fields.iter().map(|field| field.0).min().unwrap_or(0);
        let length =
            fields.iter().map(|(at, access)| at + i64::from(access.size)).max().unwrap_or(0) - low;
        let start = self.locate(handle, offset + low, length, false)?;
        let bytes = start..start + length as usize;
        let all = |wanted: u8| self.state[bytes.clone()].iter().all(|&state| state == wanted);
        if let Some(region) = self.objects[handle as usize].region.filter(|_| all(byte::LAZY)) {
            self.state[bytes].fill(byte::READY);
            for (at, access) in fields {
                let position = start + (at - low) as usize;
                let unset = self.initial_value(region, offset + at, position, access);
                let slot = self.inputs.shape.slot(region, offset + at, access);
                self.supply_at(slot, position, access, unset);
            }
        } else if all(byte::FORWARD) && self.forwarded_together(bytes.clone()) {
            let from = self.notes[start] as usize;
            let ghost = self.ghost_at(from);
            let there = from as i64 - self.objects[ghost as usize].base - low;
            for (at, access) in fields {
                if self.state[from + (at - low) as usize] & byte::CLOBBERED != 0 {
                    self.settle_clobbered(ghost, there + at, access)?;
                }
            }
            self.settle_fields(ghost, there, fields)?;
            self.move_bytes(start, from, bytes.len());
        } else if length > 1 {
            for index in 0..length {
                self.settle_fields(handle, offset + low + index, &[(0, self.byte_access)])?;
            }
        }
        Ok(())
    }

    fn ghost_at(&self, position: usize) -> Handle {
        self.ghosts[self.ghosts.partition_point(|ghost| ghost.0 <= position) - 1].1
    }

    fn forwarded_together(&self, bytes: Range<usize>) -> bool {
        let notes = &self.notes[bytes];
        notes.windows(2).all(|pair| pair[1] == pair[0] + 1)
            && self.ghost_at(notes[0] as usize) == self.ghost_at(notes[notes.len() - 1] as usize)
    }

    /// What a place holds if the input leaves it alone: nonzero only in a global.
    fn initial_value(
        &mut self,
        region: RegionId,
        offset: i64,
        position: usize,
        access: &Access,
    ) -> Word {
        let Origin::Global(global) = self.inputs.shape.regions[region].origin else { return 0 };
        let pointers = &self.program.globals[global].pointers;
        match pointers.iter().find(|pointer| pointer.0 as i64 == offset) {
            Some(&(_, target)) if access.scalar == Scalar::Pointer => self.constant(target),
            _ => self.decode(position, access).unwrap_or(0),
        }
    }

    /// Lets a stub write to `range`. Bytes that are still lazy need no second input.
    pub fn clobber(&mut self, object: Handle, range: Range<i64>, origin: Origin) {
        let Ok(start) = self.locate(object, range.start, range.end - range.start, true) else {
            return;
        };
        for state in &mut self.state[start..start + (range.end - range.start) as usize] {
            *state |= if *state == byte::LAZY { 0 } else { byte::CLOBBERED };
        }
        self.debt += (range.end - range.start) / 64;
        let zero = if matches!(origin, Origin::StubEffect(..)) { 0 } else { range.start };
        self.clobbers.push(Clobber { object, range, origin, zero });
    }

    /// Makes `range` an input, whatever it held.
    pub fn make_input(
        &mut self,
        object: Handle,
        range: Range<i64>,
        origin: Origin,
    ) -> Result<(), Halt> {
        let length = range.end - range.start;
        let start = self.locate(object, range.start, length, true)?;
        let bytes = start..start + length as usize;
        self.state[bytes.clone()].fill(byte::UNINITIALISED);
        self.log(Effect::Cleared(bytes));
        self.clobber(object, range, origin);
        Ok(())
    }

    /// Where the last stub to see a byte would have written it, and the offset that this counts from.
    fn clobberer(&self, handle: Handle, offset: i64) -> Option<(Origin, i64)> {
        let clobber =
            self.clobbers.iter().rfind(|c| c.object == handle && c.range.contains(&offset))?;
        Some((clobber.origin, clobber.zero))
    }

    fn settle_clobbered(
        &mut self,
        handle: Handle,
        offset: i64,
        access: &Access,
    ) -> Result<(), Halt> {
        let position = (self.objects[handle as usize].base + offset) as usize;
        if access.bits.is_some() {
            // A test can only script a stub to write whole bytes.
            for index in 0..access.size {
                if self.state[position + usize::from(index)] & byte::CLOBBERED != 0 {
                    self.settle_clobbered(handle, offset + i64::from(index), &{
                        self.byte_access
                    })?;
                }
            }
            return Ok(());
        }
        let states = &mut self.state[position..position + usize::from(access.size)];
        let whole = states.iter().all(|state| state & byte::CLOBBERED != 0);
        states.iter_mut().for_each(|state| *state &= !byte::CLOBBERED);
        let (blank, forwarded) =
            (states.contains(&byte::UNINITIALISED), states.contains(&byte::FORWARD));
        let Some((clobber, zero)) = self.clobberer(handle, offset).filter(|_| whole) else {
            return Ok(());
        };
        let region = self.inputs.shape.region(clobber);
        let slot = self.inputs.shape.slot(region, offset - zero, access);
        if self.inputs.given(slot).is_some() || blank && !self.exact {
            self.supply_at(slot, position, access, 0);
            return Ok(());
        } else if forwarded {
            self.settle_fields(handle, offset, &[(0, *access)])?;
        }
        if let Ok(value) = self.decode(position, access) {
            self.note_latent(slot, value);
        }
        Ok(())
    }

    /// Prepares bytes for being copied. Those that an input has yet to decide move to an object of
    /// their own, so that original and copy get the same values, whichever is read first.
    pub fn detach(&mut self, handle: Handle, range: Range<i64>) -> Result<(), Halt> {
        const STUB_FILLED: u8 = byte::UNINITIALISED | byte::CLOBBERED;
        let is_undecided = |state: u8| {
            state == byte::LAZY
                || [byte::UNINITIALISED, byte::READY, byte::FORWARD]
                    .contains(&(state ^ byte::CLOBBERED))
        };
        let base = self.objects[handle as usize].base;
        let mut offset = range.start;
        while offset < range.end {
            let rest = &self.state[(base + offset) as usize..(base + range.end) as usize];
            let Some(skip) = rest.iter().position(|&state| is_undecided(state)) else { break };
            let state = rest[skip];
            let length = rest[skip..].iter().take_while(|&&other| other == state).count() as i64;
            offset += skip as i64;
            let bytes = (base + offset) as usize..(base + offset + length) as usize;
            let clobber = (state != byte::LAZY).then(|| self.clobberer(handle, offset)).flatten();
            let (first, region) = match clobber {
                Some((origin, zero)) => (
                    offset - zero,
                    (state == STUB_FILLED).then(|| self.inputs.shape.region(origin)),
                ),
                None => (offset, self.objects[handle as usize].region),
            };
            offset += length;
            if clobber.is_none() && (state != byte::LAZY || region.is_none()) {
                continue;
            }
            let ghost = self.create(Kind::Input, self.program.byte, first..first + length, region);
            let home = self.locate(ghost, first, length, false)?;
            if let (Some((origin, _)), None) = (clobber, region) {
                // The stub may also have left these bytes as they were.
                self.move_bytes(home, bytes.start, bytes.len());
                self.clobbers.push(Clobber {
                    object: ghost,
                    range: first..first + length,
                    origin,
                    zero: 0,
                });
            }
            self.ghosts.push((home, ghost));
            self.state[bytes.clone()].fill(byte::FORWARD);
            self.notes[bytes].iter_mut().zip(home as u32..).for_each(|(note, at)| *note = at);
            self.debt += length / 16;
        }
        Ok(())
    }
}
