//! Mending guesses about pointers: one that must not be null, two that must share a buffer.

use ir::*;
use vm::{Halt, Run};

use crate::search::Search;

const MOST_REPAIRS: usize = 10;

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
