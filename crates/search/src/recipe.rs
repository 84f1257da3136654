//! Inputs that one entry hands to another.
//!
//! Functions of a library share their context object, their globals and their stubs, so what got
//! one of them through a common callee is a good start for the rest.

use ir::*;
use rustc_hash::FxHashMap;

/// An input that closed a goal, with just the part of its entry's shape that it needs.
pub struct Recipe {
    pub entry: FunctionId,
    /// The functions that its run entered, in order of number.
    pub functions: Vec<FunctionId>,
    shape: Shape,
    input: Input,
}

impl Recipe {
    pub fn new(
        program: &Program,
        entry: FunctionId,
        shape: &Shape,
        input: &Input,
        coverage: &Coverage,
    ) -> Self {
        let mut functions: Vec<FunctionId> =
            coverage.iter().map(|event| program.site(event).function).collect();
        functions.sort_unstable();
        functions.dedup();
        let mut own = Shape::default();
        let input = Translator {
            from: shape,
            to: &mut own,
            parameter: &Some,
            regions: FxHashMap::default(),
        }
        .input(input);
        Self { entry, functions, shape: own, input }
    }

    pub fn len(&self) -> usize {
        self.input.len()
    }

    /// The same input for `entry`. An argument goes to the parameter of its type that has its name,
    /// or if it is a pointer, to the first of its type.
    pub fn serve(&self, program: &Program, entry: FunctionId, shape: &mut Shape) -> Input {
        let describe = |function: FunctionId, index: usize| {
            let ty = &program.types[program.signature(function).parameters[index]];
            let pointee = ty.pointee().map(|pointee| program.types[pointee].canonical);
            (
                (pointee.is_some(), pointee.unwrap_or(ty.canonical)),
                program.functions[function].parameters.get(index).map(|p| &p.name),
            )
        };
        let parameter = |index: u32| {
            let (ty, name) = describe(self.entry, index as usize);
            let mut alike = (0..program.signature(entry).parameters.len())
                .filter(|&other| describe(entry, other).0 == ty);
            let namesake = alike.clone().find(|&other| describe(entry, other).1 == name);
            namesake.or(alike.next().filter(|_| ty.0)).map(|index| index as u32)
        };
        Translator {
            from: &self.shape,
            to: shape,
            parameter: &parameter,
            regions: FxHashMap::default(),
        }
        .input(&self.input)
    }
}

struct Translator<'a> {
    from: &'a Shape,
    to: &'a mut Shape,
    parameter: &'a dyn Fn(u32) -> Option<u32>,
    regions: FxHashMap<RegionId, Option<RegionId>>,
}

impl Translator<'_> {
    fn input(&mut self, input: &Input) -> Input {
        let entry = |&(slot, value): &(SlotId, Word)| {
            let value = match (self.from.slots[slot].access.scalar, Aim::of(value)) {
                (Scalar::Pointer, Aim::Into(region, offset)) => {
                    Aim::Into(self.region(region)?, offset).word()
                }
                _ => value,
            };
            Some((self.slot(slot)?, value))
        };
        input.iter().filter_map(entry).collect()
    }

    fn slot(&mut self, slot: SlotId) -> Option<SlotId> {
        let Slot { region, offset, access } = self.from.slots[slot];
        let region = self.region(region)?;
        Some(self.to.slot(region, offset, &access))
    }

    fn region(&mut self, region: RegionId) -> Option<RegionId> {
        if let Some(&known) = self.regions.get(&region) {
            return known;
        }
        let origin = match self.from.regions[region].origin {
            Origin::Parameter(index) => (self.parameter)(index).map(Origin::Parameter),
            Origin::Pointee(slot) => self.slot(slot).map(Origin::Pointee),
            shared => Some(shared),
        };
        let translated = origin.map(|origin| self.to.region(origin));
        self.regions.insert(region, translated);
        translated
    }
}
