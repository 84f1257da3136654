//! Objects, and where their bytes lie.
//!
//! A pointer is an object's number in the upper half of a word and an offset in the lower. Only a
//! window of each object has bytes in the arena, so a large buffer costs what is used of it.

use std::ops::Range;

use ir::*;
use rustc_hash::FxHashMap;

use crate::lazy::Clobber;
use crate::{Halt, Inputs, Read, Statics};

pub(crate) type Handle = u32;

/// What is known about a byte.
pub(crate) mod byte {
    pub const READY: u8 = 0;
    pub const UNINITIALISED: u8 = 1;
    /// An input that has not been read yet.
    pub const LAZY: u8 = 2;
    /// A copy of a lazy byte; its note is where that one now lives.
    pub const FORWARD: u8 = 3;
    /// The first byte of a pointer; its note is the object.
    pub const POINTER: u8 = 4;
    pub const POINTER_REST: u8 = 5;
    /// Its note marks the bits that are initialised.
    pub const PARTIAL: u8 = 6;
    /// Added to another state: a stub may have changed the byte.
    pub const CLOBBERED: u8 = 8;
}

/// How far an input object can grow each way, and how far a pointer may stray from any object.
pub(crate) const REACH: i64 = 300_000;
const LARGEST_ARENA: usize = 4 << 20;
/// A host cannot map memory below this, so no test could replay a register there.
const LOWEST_REGISTER: u64 = 0x1_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Null, fixed addresses and the C library's streams.
    Nothing,
    Function(FunctionId),
    Global(GlobalId),
    Input,
    Local,
    Heap {
        zeroed: bool,
    },
    Returned,
    Freed,
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub window: Range<i64>,
    /// The arena position of offset zero.
    pub base: i64,
    pub writable: bool,
    pub kind: Kind,
    pub bounds: Range<i64>,
    /// Set if its bytes start as inputs.
    pub region: Option<RegionId>,
    pub ty: TypeId,
}

impl Object {
    /// Whether nothing gives its size, so that it grows as it is used.
    pub fn is_elastic(&self) -> bool {
        self.bounds.start == -REACH || self.bounds.end == REACH
    }
}

/// What a shadow needs to know about an operation that is no plain load or store.
#[derive(Clone, Debug)]
pub(crate) enum Effect {
    Supplied { read: usize, position: usize },
    Moved { to: usize, from: usize, length: usize },
    Cleared(Range<usize>),
    Spanned { object: Handle, range: Range<i64>, written: bool, ty: Option<TypeId> },
}

#[inline(always)]
pub(crate) fn pointer(object: Handle, offset: i64) -> Word {
    Word::from(object) << 64 | Word::from(offset as u64)
}

#[inline(always)]
pub(crate) fn split(pointer: Word) -> (Handle, i64) {
    ((pointer >> 64) as Handle, pointer as i64)
}

pub(crate) struct Memory<'p> {
    pub program: &'p Program,
    pub objects: Vec<Object>,
    pub data: Vec<u8>,
    pub state: Vec<u8>,
    pub notes: Vec<u32>,
    /// The arena is in use up to here.
    pub top: usize,
    /// Read-only globals stay below this from run to run.
    resident: usize,
    resident_pending: Vec<GlobalId>,
    pub touched_globals: Vec<GlobalId>,

    pub inputs: Inputs,
    pub reads: Vec<Read>,
    pub region_objects: Vec<Handle>,
    pub clobbers: Vec<Clobber>,
    /// Where lazy bytes went when they were copied: arena position and object, ascending.
    pub ghosts: Vec<(usize, Handle)>,
    pub groups: FxHashMap<Access, Vec<(i64, Access)>>,
    pub statics: Statics,
    /// Slots that the input leaves out are as a written test leaves them.
    pub exact: bool,

    /// The addresses given to objects that the code turned into integers.
    pub addresses: Vec<(u64, Handle)>,
    pub perturbed: bool,
    register_pages: Vec<u64>,
    /// The objects that the last fault was about.
    pub culprits: [Handle; 2],
    /// Steps owed for bulk work.
    pub debt: i64,
    pub effects: Option<Vec<Effect>>,
    pub byte_access: Access,
}

impl<'p> Memory<'p> {
    pub fn new(program: &'p Program, inputs: Inputs) -> Self {
        let fixed = |kind, size: i64, ty| Object {
            window: 0..0,
            base: 0,
            writable: false,
            kind,
            bounds: 0..size,
            region: None,
            ty,
        };
        let mut objects = vec![fixed(Kind::Nothing, 0, program.byte); 2];
        objects.extend(program.globals.entries().map(|(id, global)| {
            let size = program.types[global.ty].size.max(global.bytes.len() as u64) as i64;
            fixed(Kind::Global(id), if size == 0 { REACH } else { size }, global.ty)
        }));
        objects
            .extend(program.functions.entries().map(|(id, f)| fixed(Kind::Function(id), 0, f.ty)));
        let register_pages = program.constants.iter().filter_map(|constant| match constant {
            Constant::Word(Scalar::Pointer, address) => Some(*address as u64 / LOWEST_REGISTER),
            _ => None,
        });
        Self {
            program,
            objects,
            data: Vec::new(),
            state: Vec::new(),
            notes: Vec::new(),
            top: 0,
            resident: 0,
            resident_pending: Vec::new(),
            touched_globals: Vec::new(),
            inputs,
            reads: Vec::new(),
            region_objects: Vec::new(),
            clobbers: Vec::new(),
            ghosts: Vec::new(),
            groups: FxHashMap::default(),
            statics: Statics::default(),
            exact: false,
            addresses: Vec::new(),
            perturbed: false,
            register_pages: register_pages.collect(),
            culprits: [0; 2],
            debt: 0,
            effects: None,
            byte_access: Access::whole(program, program.byte).expect("a byte is a scalar"),
        }
    }

    /// What `stdin`, `stdout` and `stderr` point to.
    pub const STREAM: Handle = 1;

    pub fn global_handle(global: GlobalId) -> Handle {
        2 + global.0
    }

    pub fn constant(&self, constant: Constant) -> Word {
        match constant {
            Constant::Word(_, word) => word,
            Constant::Global { global, offset } => pointer(Self::global_handle(global), offset),
            Constant::Function(id) => pointer(2 + self.program.globals.len() as u32 + id.0, 0),
        }
    }

    #[inline]
    pub fn reset(&mut self) {
        let fixed = 2 + self.program.globals.len() + self.program.functions.len();
        for object in self.objects.drain(fixed..) {
            if let Some(entry) = object.region.and_then(|r| self.region_objects.get_mut(r.index()))
            {
                *entry = 0;
            }
        }
        for global in self.touched_globals.drain(..) {
            self.objects[Self::global_handle(global) as usize].window = 0..0;
        }
        self.top = self.resident;
        while let Some(global) = self.resident_pending.pop() {
            let handle = Self::global_handle(global);
            if self.widen(handle, self.objects[handle as usize].bounds.clone()).is_ok() {
                self.resident = self.top;
            }
        }
        self.reads.clear();
        self.clobbers.clear();
        self.ghosts.clear();
        self.addresses.clear();
        self.culprits = [0; 2];
        self.debt = 0;
    }

    pub fn create(
        &mut self,
        kind: Kind,
        ty: TypeId,
        bounds: Range<i64>,
        region: Option<RegionId>,
    ) -> Handle {
        self.objects.push(Object {
            window: 0..0,
            base: 0,
            writable: true,
            kind,
            bounds,
            region,
            ty,
        });
        self.objects.len() as Handle - 1
    }

    pub fn log(&mut self, effect: Effect) {
        if let Some(effects) = &mut self.effects {
            effects.push(effect);
        }
    }

    pub fn blame(&mut self, fault: Fault, objects: [Handle; 2]) -> Halt {
        self.culprits = objects;
        Halt::Fault(fault)
    }

    /// Moves the object's window to the top of the arena, wide enough for `wanted`.
    fn widen(&mut self, handle: Handle, wanted: Range<i64>) -> Result<(), Halt> {
        let Object { window: old, base: old_base, bounds, ty, .. } =
            self.objects[handle as usize].clone();
        let new = if old.is_empty() && bounds.end - bounds.start <= 512 {
            bounds
        } else if old.is_empty() {
            let usual = (self.program.types[ty].size as i64).clamp(64, 1024);
            let start = if (0..1024).contains(&wanted.start) { 0 } else { wanted.start - 64 };
            start.max(bounds.start)..(wanted.end + 32).max(start + usual).min(bounds.end)
        } else {
            let spare = old.end - old.start;
            let start = if wanted.start < old.start { wanted.start - spare } else { old.start };
            let end = if wanted.end > old.end { wanted.end + spare } else { old.end };
            start.max(bounds.start)..end.min(bounds.end)
        };
        let (start, length) = (self.top, (new.end - new.start) as usize);
        if start + length > self.resident + LARGEST_ARENA {
            return Err(Halt::TooLarge);
        }
        self.top += length;
        self.debt += length as i64 / 64;
        if self.data.len() < self.top + 16 {
            let size = (self.top + 16).next_power_of_two();
            self.data.resize(size, 0);
            self.state.resize(size, 0);
            self.notes.resize(size, 0);
        }
        let object = &mut self.objects[handle as usize];
        (object.base, object.window) = (start as i64 - new.start, new.clone());
        self.initialise(handle, old.is_empty());
        if !old.is_empty() {
            let to = start + (old.start - new.start) as usize;
            self.move_bytes(to, (old_base + old.start) as usize, (old.end - old.start) as usize);
        }
        Ok(())
    }

    /// Gives a whole window the contents that its object starts with.
    fn initialise(&mut self, handle: Handle, first: bool) {
        let Object { window, base, kind, mut region, .. } = self.objects[handle as usize].clone();
        let bytes = (base + window.start) as usize..(base + window.end) as usize;
        if let Kind::Global(id) = kind {
            region = self.is_input(id).then(|| self.inputs.shape.region(Origin::Global(id)));
            let constant = self.is_constant(id);
            let object = &mut self.objects[handle as usize];
            (object.region, object.writable) = (region, !self.program.globals[id].read_only);
            if first && constant && bytes.start > self.resident && object.bounds.end <= REACH {
                self.resident_pending.push(id);
            }
            if first && !(constant && bytes.start == self.resident && window == object.bounds) {
                self.touched_globals.push(id);
            } else if first {
                self.resident = self.top;
            }
        }
        self.data[bytes.clone()].fill(0);
        self.state[bytes.clone()].fill(match kind {
            _ if region.is_some() => byte::LAZY,
            Kind::Global(_) | Kind::Heap { zeroed: true } => byte::READY,
            _ => byte::UNINITIALISED,
        });
        self.log(Effect::Cleared(bytes));
        match (kind, region.map(|region| self.inputs.shape.regions[region].origin)) {
            (Kind::Global(global), _) | (_, Some(Origin::Global(global))) => {
                self.initialise_global(handle, global)
            }
            _ => {}
        }
    }

    pub fn move_bytes(&mut self, to: usize, from: usize, length: usize) {
        self.data.copy_within(from..from + length, to);
        self.state.copy_within(from..from + length, to);
        self.notes.copy_within(from..from + length, to);
        self.debt += length as i64 / 32;
        self.log(Effect::Moved { to, from, length });
    }

    /// The object that a fixed address falls in, or else the pointer as it is.
    pub fn resolve(&mut self, address: Word, volatile: bool) -> Result<(Handle, i64), Halt> {
        match split(address) {
            (0, near) if near.unsigned_abs() < PAGE => {
                Err(self.blame(Fault::NullDereference, [0; 2]))
            }
            (0, address) => {
                let address = address as u64;
                let named = volatile || self.register_pages.contains(&(address / LOWEST_REGISTER));
                if !named || address > u64::from(u32::MAX) {
                    return Err(self.blame(Fault::NullDereference, [0; 2]));
                } else if address < LOWEST_REGISTER {
                    return Err(Halt::LowAddress);
                }
                let region = self.inputs.shape.region(Origin::Page(address - address % PAGE));
                Ok((self.object_of(region), (address % PAGE) as i64))
            }
            place => Ok(place),
        }
    }

    /// Checks that `length` bytes exist there, and returns their position in the arena.
    pub fn locate(
        &mut self,
        handle: Handle,
        offset: i64,
        length: i64,
        write: bool,
    ) -> Result<usize, Halt> {
        let object = &self.objects[handle as usize];
        if matches!(object.kind, Kind::Returned | Kind::Freed) {
            return Err(self.blame(Fault::UseAfterFree, [handle, 0]));
        } else if offset < object.bounds.start || offset > object.bounds.end - length {
            return Err(self.blame(Fault::OutOfBounds, [handle, 0]));
        } else if offset < object.window.start || offset + length > object.window.end {
            self.widen(handle, offset..offset + length)?;
        }
        let object = &self.objects[handle as usize];
        if write && !object.writable {
            return Err(self.blame(Fault::WriteToConstant, [handle, 0]));
        }
        Ok((object.base + offset) as usize)
    }
}
