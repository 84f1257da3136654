//! The inputs of one entry function.
//!
//! Nothing is allocated ahead. The first time that a run reads a scalar which the caller
//! controls, that place becomes a *slot*, named by the way that leads to it. A slot means the same
//! in every run of the entry, so it serves as gene, solver variable and line of the test alike.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::*;

/// The `call`th call of a stub in a run, counted from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StubCallId {
    pub function: FunctionId,
    pub call: u32,
}

/// A stretch of memory, or of values, that the caller controls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// A declared parameter: a scalar at offset zero, or a record's contents.
    Parameter(u32),
    /// The extra arguments of a variadic entry, one every [`ARGUMENT_STRIDE`] bytes.
    VarArgs,
    /// What a pointer slot points to by default. It grows in both directions as it is used.
    Pointee(SlotId),
    Global(GlobalId),
    /// The [`PAGE`] bytes of fixed addresses that start here.
    Page(u64),
    /// What a stub returns: a scalar at offset zero, or a record's contents.
    StubResult(StubCallId),
    /// What a stub leaves behind its nth argument; offsets count from that pointer.
    StubOutput(StubCallId, u32),
    /// What a stub leaves in a global.
    StubEffect(StubCallId, GlobalId),
    /// The byte at offset n is odd if the nth allocation fails.
    Allocations,
}

pub const PAGE: u64 = 4096;

#[derive(Clone, Debug)]
pub struct Region {
    pub origin: Origin,
    /// How many pointers lead here from a root.
    pub depth: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub region: RegionId,
    pub offset: i64,
    /// As the first read saw it.
    pub access: Access,
}

impl Slot {
    /// The type of the values that fit, which for a bit-field is narrower than declared.
    pub fn scalar(&self) -> Scalar {
        match (self.access.scalar, self.access.bits) {
            (Scalar::Int(int), Some(bits)) => Scalar::Int(Int { bits: bits.width, ..int }),
            (scalar, _) => scalar,
        }
    }
}

/// The value of a pointer slot, which is stored as a [`Word`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    /// Null is address zero.
    Address(u64),
    Into(RegionId, i64),
    Function(FunctionId),
}

impl Aim {
    pub const NULL: Aim = Aim::Address(0);

    pub fn word(self) -> Word {
        let (kind, id, low) = match self {
            Aim::Address(address) => (0, 0, address),
            Aim::Into(region, offset) => (1, region.0, offset as u64),
            Aim::Function(function) => (2, function.0, 0),
        };
        kind << 96 | Word::from(id) << 64 | Word::from(low)
    }

    pub fn of(word: Word) -> Self {
        let id = (word >> 64) as u32;
        match word >> 96 {
            1 => Aim::Into(RegionId(id), word as i64),
            2 => Aim::Function(FunctionId(id)),
            _ => Aim::Address(word as u64),
        }
    }
}

/// Values for some slots. The rest take defaults: zero, a global's initial value, an object of
/// its own for a pointer, and no change for what a stub may write.
pub type Input = Vec<(SlotId, Word)>;

/// Every region and slot of one entry that has been met so far.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub regions: Table<RegionId, Region>,
    pub slots: Table<SlotId, Slot>,
    by_origin: FxHashMap<Origin, RegionId>,
    by_place: FxHashMap<(RegionId, i64, Scalar, Option<Bits>), SlotId>,
}

impl Shape {
    pub fn region(&mut self, origin: Origin) -> RegionId {
        *self.by_origin.entry(origin).or_insert_with(|| {
            let depth = match origin {
                Origin::Pointee(slot) => self.regions[self.slots[slot].region].depth + 1,
                _ => 0,
            };
            self.regions.add(Region { origin, depth })
        })
    }

    #[inline]
    pub fn slot(&mut self, region: RegionId, offset: i64, access: &Access) -> SlotId {
        // The same bytes are often read as `char` in one run and as `unsigned char` in another.
        let scalar = match access.scalar {
            Scalar::Int(int) => Scalar::Int(Int { signed: false, ..int }),
            other => other,
        };
        let place = (region, offset, scalar, access.bits);
        let new = || self.slots.add(Slot { region, offset, access: *access });
        *self.by_place.entry(place).or_insert_with(new)
    }

    /// The slot of the entry's scalar parameter number `index`.
    pub fn parameter(
        &mut self,
        program: &Program,
        entry: FunctionId,
        index: usize,
    ) -> Option<SlotId> {
        let access = Access::whole(program, program.signature(entry).parameters[index])?;
        let region = self.region(Origin::Parameter(index as u32));
        Some(self.slot(region, 0, &access))
    }
}

impl Access {
    /// A plain access to a scalar of type `ty`; `None` if that is no scalar.
    pub fn whole(program: &Program, ty: TypeId) -> Option<Self> {
        let declared = &program.types[ty];
        let (size, align) = (declared.size as u8, declared.align as u8);
        Some(Self {
            ty,
            scalar: declared.scalar()?,
            size,
            align,
            phase: 0,
            bits: None,
            within: None,
        })
    }
}
