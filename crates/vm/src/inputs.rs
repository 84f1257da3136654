//! The values of an entry's slots in the current run, and their defaults.

use ir::*;
use rustc_hash::FxHashMap;

/// One slot that a run read.
#[derive(Clone, Copy, Debug)]
pub struct Read {
    pub slot: SlotId,
    pub value: Word,
    /// The input gave the value, and not a default.
    pub explicit: bool,
    /// A stub could have changed this place and left it as it was.
    pub latent: bool,
}

/// What is known about the inputs of one entry. It outlives machines.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub shape: Shape,
    /// The value of each slot, and the run that it was given for.
    values: Vec<(u64, Word)>,
    run: u64,
    pointer_defaults: Vec<Option<Aim>>,
    /// Pointers of which the code first reads a part as something else, as it does with a tag bit.
    pub(crate) tagged: FxHashMap<(RegionId, i64), SlotId>,
}

/// Lists and trees end here unless the input says otherwise.
const DEEPEST_DEFAULT: u32 = 8;
/// So that a loop over a stub's results ends.
const STUB_RESULTS_WITH_OBJECT: u32 = 3;

impl Inputs {
    #[inline]
    pub(crate) fn load(&mut self, layers: &[&[(SlotId, Word)]]) {
        self.run += 1;
        self.values.resize(self.shape.slots.len(), (0, 0));
        for &(slot, value) in layers.iter().copied().flatten() {
            self.values[slot.index()] = (self.run, value);
        }
    }

    #[inline]
    pub(crate) fn given(&self, slot: SlotId) -> Option<Word> {
        self.values.get(slot.index()).filter(|given| given.0 == self.run).map(|given| given.1)
    }

    /// A pointer to an object or a stub that this slot has to itself.
    pub fn own_target(&mut self, program: &Program, slot: SlotId) -> Aim {
        let pointee = program.types[self.shape.slots[slot].access.ty].pointee();
        match pointee.and_then(|pointee| program.types[pointee].signature()) {
            Some(signature) => signature.stand_in.map_or(Aim::NULL, Aim::Function),
            None => Aim::Into(self.shape.region(Origin::Pointee(slot)), 0),
        }
    }

    /// From now on, a pointer slot that the input leaves out has this value.
    pub fn set_default(&mut self, slot: SlotId, aim: Aim) {
        if self.pointer_defaults.len() <= slot.index() {
            self.pointer_defaults.resize(slot.index() + 1, None);
        }
        self.pointer_defaults[slot.index()] = Some(aim);
    }

    pub(crate) fn default_pointer(&mut self, program: &Program, slot: SlotId) -> Aim {
        if let Some(Some(aim)) = self.pointer_defaults.get(slot.index()) {
            return *aim;
        }
        let aim = if self.starts_null(program, slot) {
            Aim::NULL
        } else {
            self.own_target(program, slot)
        };
        self.set_default(slot, aim);
        aim
    }

    fn starts_null(&self, program: &Program, id: SlotId) -> bool {
        let record = |slot: &Slot| {
            let pointee = &program.types[program.types[slot.access.ty].pointee()?];
            pointee.is_record().then_some(pointee.canonical)
        };
        let slot = &self.shape.slots[id];
        let region = &self.shape.regions[slot.region];
        let mut ancestors = std::iter::successors(Some(slot), |slot| {
            match self.shape.regions[slot.region].origin {
                Origin::Pointee(parent) => Some(&self.shape.slots[parent]),
                _ => None,
            }
        });
        ancestors.next();
        match region.origin {
            Origin::Global(global) => program.globals[global].storage != Storage::Undefined,
            Origin::StubResult(call) | Origin::StubOutput(call, _) => {
                call.call >= STUB_RESULTS_WITH_OBJECT
            }
            // An array of pointers often ends at the first null.
            Origin::Pointee(_) if slot.access.within.is_none() && slot.offset > 8 => true,
            _ => {
                region.depth >= DEEPEST_DEFAULT
                    || record(slot).is_some() && ancestors.any(|a| record(a) == record(slot))
            }
        }
    }
}
