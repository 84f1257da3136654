//! Mending guesses about pointers: one that must not be null, two that must share a buffer; and
//! about sequences, which must end.

use ir::*;
use rustc_hash::FxHashMap;
use vm::{Halt, Read, Run};

use crate::search::Search;

const MOST_REPAIRS: usize = 10;
/// A run that reads this many values of a sequence that the input does not give is adrift in it.
const ADRIFT: usize = 6;
const MOST_TERMINATORS: usize = 8;

/// Slots that a loop may read one after another: a member of an array's elements, or a stub's results.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sequence {
    Elements(RegionId, u32),
    Results(FunctionId),
}

fn sequence(shape: &Shape, read: &Read) -> Option<Sequence> {
    let slot = &shape.slots[read.slot];
    match shape.regions[slot.region].origin {
        _ if read.latent || slot.access.scalar == Scalar::Pointer => None,
        Origin::StubResult(call) => Some(Sequence::Results(call.function)),
        Origin::Pointee(_) => {
            Some(Sequence::Elements(slot.region, slot.access.within.map_or(0, |within| within.1)))
        }
        _ => None,
    }
}

impl Search<'_> {
    /// Changes the pointers of a run that faulted on them until it gets past, and returns the last run.
    pub(crate) fn repair(
        &mut self,
        mut run: Run,
        base: &[(SlotId, Word)],
        changes: &[(SlotId, Word)],
        fuel: i64,
    ) -> Run {
        let mut mended = Input::new();
        let mut fruitless = 0;
        for _ in 0..MOST_REPAIRS {
            let Err(Halt::Fault(Fault::NullDereference | Fault::UnrelatedPointers)) = run.end
            else {
                break;
            };
            let fixes = match self.machine.culprits() {
                [Some(Aim::Into(first, _)), Some(Aim::Into(second, _))] => self.join(first, second),
                // No test can point into what the code made.
                [None, _] | [_, None] => break,
                _ => self.fill_null(changes),
            };
            let Some(&(slot, aim)) = fixes.first() else { break };
            mended.extend(fixes);
            let next = self.run(&[base, changes, &mended], fuel);
            if next.at.fuel != run.at.fuel || next.end != run.end {
                self.machine.inputs().set_default(slot, Aim::of(aim));
            } else {
                fruitless += 1;
            }
            run = next;
            if fruitless == 2 {
                break;
            }
        }
        run
    }

    /// Learns from the last run, which completed, how sequences end.
    pub(crate) fn note_terminators(&mut self) {
        let shape = self.machine.shape();
        let lasts: FxHashMap<Sequence, Word> = self
            .machine
            .reads()
            .iter()
            .filter_map(|read| Some((sequence(shape, read)?, read.value)))
            .collect();
        for (sequence, value) in lasts.into_iter().filter(|last| last.1 != 0) {
            let known = self.lore.terminators.entry(sequence).or_default();
            if known.len() < MOST_TERMINATORS {
                known.push(value);
            }
        }
    }

    /// Ends the sequences that a run without end is adrift in, as other runs ended them.
    pub(crate) fn terminate(&mut self, run: Run, fuel: i64) -> Run {
        let (shape, mut adrift) =
            (self.machine.shape(), FxHashMap::<Sequence, Vec<SlotId>>::default());
        let mut order = Vec::new();
        for read in self.machine.reads().iter().filter(|read| !read.explicit) {
            if let Some(sequence) = sequence(shape, read)
                .filter(|sequence| self.lore.terminators.contains_key(sequence))
            {
                let slots = adrift.entry(sequence).or_default();
                slots.push(read.slot);
                order.extend((slots.len() == ADRIFT).then_some(sequence));
            }
        }
        if order.is_empty() {
            return run;
        }
        let given = self.machine.reads().iter().filter(|read| read.explicit);
        let mut input: Input = given.map(|read| (read.slot, read.value)).collect();
        for sequence in order {
            let known = &self.lore.terminators[&sequence];
            let value = known[self.rng.usize(..known.len())];
            input.extend(adrift[&sequence][..ADRIFT].iter().map(|&slot| (slot, value)));
        }
        let run = self.run(&[&input], fuel);
        self.repair(run, &input, &[], fuel)
    }

    /// Gives an object to the last null pointer that was read, unless being null is the experiment.
    fn fill_null(&mut self, changes: &[(SlotId, Word)]) -> Input {
        let shape = self.machine.shape();
        let culprit = self.machine.reads().iter().rfind(|read| {
            read.value == 0 && shape.slots[read.slot].access.scalar == Scalar::Pointer
        });
        let culprit = culprit.map(|read| read.slot).filter(|slot| !changes.contains(&(*slot, 0)));
        culprit
            .map(|slot| (slot, self.machine.inputs().own_target(self.program, slot).word()))
            .into_iter()
            .collect()
    }

    /// Moves the younger of two input objects into the older, with its contents.
    fn join(&mut self, first: RegionId, second: RegionId) -> Input {
        let shape = self.machine.shape();
        let owner = |region: RegionId| match shape.regions[region].origin {
            Origin::Pointee(slot) => Some(slot),
            _ => None,
        };
        let position =
            |region| self.machine.reads().iter().position(|read| Some(read.slot) == owner(region));
        let (host, guest) =
            if position(first) < position(second) { (first, second) } else { (second, first) };
        let Some(owner) = owner(guest) else { return Input::new() };
        let types = &self.program.types;
        let size = types[shape.slots[owner].access.ty]
            .pointee()
            .map_or(1, |pointee| types[pointee].size.max(1));
        let shift = size as i64 * [1, 2, 4, 8, -1, -4][self.rng.usize(..6)];

        let moved = |word: Word| match Aim::of(word) {
            Aim::Into(region, offset) if region == guest => Aim::Into(host, offset + shift).word(),
            _ => word,
        };
        let mut fixes = vec![(owner, Aim::Into(host, shift).word())];
        for (id, value) in self.machine.input() {
            let shape = &mut self.machine.inputs().shape;
            let slot = shape.slots[id];
            let new = if slot.access.scalar == Scalar::Pointer { moved(value) } else { value };
            if slot.region == guest {
                fixes.push((shape.slot(host, slot.offset + shift, &slot.access), new));
            } else if new != value {
                fixes.push((id, new));
            }
        }
        fixes
    }
}
