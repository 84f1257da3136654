//! Making an input one that a person would have written: few values, small and plain, and on the
//! boundary of the comparisons that the test is about.

use ir::*;
use vm::Run;

use crate::ledger::Goal;
use crate::replay::{MOST_FUEL, Replayer};
use crate::search::{MILLISECOND, Work};
use crate::values::{boundaries, element_size, may_be_length, transfers};

const BUDGET: Work = 8 * MILLISECOND;
/// Slow runs get this many tries whatever they cost.
const FEWEST_TRIES: usize = 24;
const LONGEST_SHORTENED: usize = 48;

pub struct Simplifier<'r, 'a, Keeps> {
    program: &'a Program,
    replayer: &'r mut Replayer<'a>,
    /// Always the values that the run reads, and no others.
    input: Input,
    /// Whether the run just made still does what the input is kept for.
    keeps: Keeps,
    end: Work,
    tries: usize,
}

impl<'r, 'a, Keeps: FnMut(&mut Replayer<'a>, &Run, &[(SlotId, Word)]) -> bool>
    Simplifier<'r, 'a, Keeps>
{
    /// `None` if the input itself does not do what is asked.
    pub fn new(replayer: &'r mut Replayer<'a>, input: Input, keeps: Keeps) -> Option<Self> {
        let steps = replayer.run(&input).steps;
        replayer.fuel = (2 * steps + 500).min(MOST_FUEL);
        let (program, end) = (replayer.program, replayer.spent + BUDGET);
        let mut simplifier = Self { program, replayer, input: Input::new(), keeps, end, tries: 0 };
        let works = simplifier.accept(input);
        if !works {
            simplifier.replayer.fuel = MOST_FUEL;
        }
        works.then_some(simplifier)
    }

    fn accept(&mut self, candidate: Input) -> bool {
        if self.replayer.spent > self.end && self.tries > FEWEST_TRIES {
            return false;
        }
        self.tries += 1;
        let run = self.replayer.run(&candidate);
        let given: Input = self
            .replayer
            .machine
            .reads()
            .iter()
            .filter(|read| read.explicit)
            .map(|read| (read.slot, read.value))
            .collect();
        let kept = (self.keeps)(self.replayer, &run, &candidate);
        if kept {
            self.input = given;
        }
        kept
    }

    fn set(&mut self, slot: SlotId, value: Word) -> bool {
        let changed =
            self.input.iter().copied().filter(|entry| entry.0 != slot).chain([(slot, value)]);
        self.accept(changed.collect())
    }

    fn value(&self, slot: SlotId) -> Option<Word> {
        self.input.iter().find(|entry| entry.0 == slot).map(|entry| entry.1)
    }

    fn origin(&self, slot: SlotId) -> Origin {
        let shape = self.replayer.machine.shape();
        shape.regions[shape.slots[slot].region].origin
    }

    fn is_pointer(&self, slot: SlotId) -> bool {
        self.replayer.machine.shape().slots[slot].scalar() == Scalar::Pointer
    }

    /// Leaves out as many of `slots` as possible, halving those that cannot all go.
    fn omit(&mut self, slots: &[SlotId]) {
        let rest: Input =
            self.input.iter().copied().filter(|entry| !slots.contains(&entry.0)).collect();
        if rest.len() < self.input.len() && !self.accept(rest) && slots.len() > 1 {
            let (early, late) = slots.split_at(slots.len() / 2);
            self.omit(late);
            self.omit(early);
        }
    }

    fn reduce(&mut self) {
        let slots = |wanted: &dyn Fn(SlotId, Word) -> bool, input: &Input| -> Vec<SlotId> {
            input.iter().filter(|entry| wanted(entry.0, entry.1)).map(|entry| entry.0).collect()
        };
        let by_stub =
            |slot| matches!(self.origin(slot), Origin::StubOutput(..) | Origin::StubEffect(..));
        let zeros = slots(
            &|slot, value| {
                value == 0 && !by_stub(slot) && !matches!(self.origin(slot), Origin::Global(_))
            },
            &self.input,
        );
        let writes = slots(&|slot, _| by_stub(slot), &self.input);
        let numbers = slots(&|slot, _| !self.is_pointer(slot), &self.input);
        let pointers = slots(&|slot, _| self.is_pointer(slot), &self.input);
        self.input.retain(|entry| !zeros.contains(&entry.0));
        self.omit(&writes);
        self.omit(
            &numbers.into_iter().filter(|&slot| self.value(slot).is_some()).collect::<Vec<_>>(),
        );

        // An argument is null, or the same as another, only where the test is about that.
        for slot in pointers {
            let own = self.replayer.machine.inputs().own_target(self.program, slot).word();
            let is_argument = matches!(self.origin(slot), Origin::Parameter(_));
            if !is_argument {
                self.omit(&[slot]);
            }
            if self.value(slot).map_or(is_argument, |value| value != own) {
                self.set(slot, own);
            }
        }
        self.shorten();
        for _ in 0..3 {
            let before = self.input.clone();
            before.iter().for_each(|&(slot, _)| self.shrink(slot));
            if self.input == before {
                break;
            }
        }
    }

    /// Takes single elements out of arrays, the last first.
    fn shorten(&mut self) {
        let (program, shape) = (self.program, self.replayer.machine.shape());
        let elements = self.input.iter().map(|entry| shape.slots[entry.0]);
        let elements =
            elements.filter(|slot| matches!(shape.regions[slot.region].origin, Origin::Pointee(_)));
        let mut elements: Vec<(RegionId, i64, i64)> = elements
            .map(|slot| {
                (
                    slot.region,
                    element_size(program, &slot),
                    slot.offset / element_size(program, &slot),
                )
            })
            .collect();
        elements.sort_unstable();
        elements.dedup();
        for &(region, size, index) in elements.iter().rev().take(LONGEST_SHORTENED) {
            let shape = &mut self.replayer.machine.inputs().shape;
            let members = self
                .input
                .iter()
                .map(|entry| shape.slots[entry.0])
                .filter(|slot| slot.region == region);
            let length = members.map(|slot| slot.offset / size + 1).max().unwrap_or(0);
            let moved = |&(id, value): &(SlotId, Word)| {
                let slot = shape.slots[id];
                match slot.offset / size {
                    _ if slot.region != region => {
                        Some((id, value - Word::from(may_be_length(&slot, value, length))))
                    }
                    at if at > index => {
                        Some((shape.slot(region, slot.offset - size, &slot.access), value))
                    }
                    at => (at < index).then_some((id, value)),
                }
            };
            if (0..length - 1).contains(&index) {
                let candidate = self.input.iter().filter_map(moved).collect();
                self.accept(candidate);
            }
        }
    }

    fn shrink(&mut self, id: SlotId) {
        let (slot, Some(now)) = (self.replayer.machine.shape().slots[id], self.value(id)) else {
            return;
        };
        let first_of = |this: &mut Self, candidates: &[Word]| {
            candidates.iter().any(|&value| value == now || this.set(id, value))
        };
        match (slot.scalar(), &self.program.types[slot.access.ty].kind) {
            (Scalar::Pointer, _) => {}
            (Scalar::Float(float), _) => {
                let value = float.value(now);
                let rounded = (0..8).flat_map(|digits| {
                    let unit =
                        10f64.powi((value.abs().log10().floor() as i32).saturating_sub(digits));
                    [(value / unit).floor(), (value / unit).ceil()].map(|whole| {
                        format!("{:.*e}", digits as usize + 1, whole * unit)
                            .parse()
                            .unwrap_or(value)
                    })
                });
                let candidates: Vec<f64> =
                    [0.0, 1.0, -1.0, 2.0, 10.0, 100.0, 1000.0].into_iter().chain(rounded).collect();
                first_of(
                    self,
                    &candidates.into_iter().map(|value| float.word(value)).collect::<Vec<_>>(),
                );
            }
            (Scalar::Int(int), TypeKind::Enum { names, .. })
                if first_of(
                    self,
                    &names.iter().map(|name| int.wrap(name.1)).take(32).collect::<Vec<_>>(),
                ) => {}
            (Scalar::Int(_), TypeKind::Char(_))
                if first_of(self, &[0, b'a'.into(), b'0'.into()]) || (32..127).contains(&now) => {}
            (Scalar::Int(int), _) => {
                let small: Vec<Word> = [0, 1, 2, -1, 3, now.wrapping_abs()]
                    .into_iter()
                    .filter(|&value| int.wrap(value) == value)
                    .collect();
                if !first_of(self, &small)
                    || self.value(id).is_some_and(|value| value.unsigned_abs() > 3)
                {
                    self.bisect(id);
                }
            }
        }
    }

    /// Moves a value towards zero as far as the run allows, which ends on a boundary.
    fn bisect(&mut self, slot: SlotId) {
        let Some(mut good) = self.value(slot) else { return };
        // A value that cannot move by a little or by half is a key, and has no neighbours to find.
        let Some(moved) =
            [good / 2, good - good.signum()].into_iter().find(|&value| self.set(slot, value))
        else {
            return;
        };
        let mut bad: Word = 0;
        good = moved;
        while good.abs_diff(bad) > 1 {
            let magnitudes = good.unsigned_abs().ilog2() - bad.unsigned_abs().max(1).ilog2();
            let middle =
                if magnitudes > 2 { good >> (magnitudes / 2) } else { bad + (good - bad) / 2 };
            *(if self.set(slot, middle) { &mut good } else { &mut bad }) = middle;
        }
    }

    /// Puts the comparisons that decide `branches` on their boundaries, the first ones first.
    fn align(&mut self, branches: &[Goal]) {
        let nearest = |misses: &[crate::feedback::Miss], branch: Goal| {
            misses
                .iter()
                .filter(|miss| miss.goal == branch ^ 1)
                .min_by(|a, b| a.distance.total_cmp(&b.distance))
                .copied()
        };
        let mut misses = self.replayer.misses(&self.input).1;
        for (done, &branch) in branches.iter().enumerate() {
            let Some(miss) = nearest(&misses, branch) else { continue };
            let vm::Comparison { relation, ty, holds, .. } = miss.comparison;
            let strict = matches!(
                if holds { relation } else { relation.negated() },
                Relation::Lt | Relation::Gt
            );
            let movable = match ty {
                Scalar::Int(_) => miss.distance > 1.0,
                // The float next to a bound is no value that a person would write.
                Scalar::Float(_) => !strict && miss.comparison.left != miss.comparison.right,
                Scalar::Pointer => false,
            };
            if !movable || matches!(relation, Relation::Eq | Relation::Ne) {
                continue;
            }
            self.replayer.run(&self.input);
            let (reads, shape) = (self.replayer.machine.reads(), self.replayer.machine.shape());
            let reads: Vec<vm::Read> = reads
                .iter()
                .take(miss.at.reads as usize)
                .filter(|read| !read.latent)
                .copied()
                .collect();
            let sides =
                boundaries(&miss.comparison, holds).map(|side| transfers(shape, &reads, ty, side));
            let changes: Input = sides
                .into_iter()
                .flat_map(|[copies, followers]| copies.take(8).chain(followers.take(4)))
                .collect();
            for change in changes {
                let candidate: Input = self
                    .input
                    .iter()
                    .copied()
                    .filter(|entry| entry.0 != change.0)
                    .chain([change])
                    .collect();
                let after = self.replayer.misses(&candidate).1;
                let distance = |misses: &[_], branch| {
                    nearest(misses, branch).map_or(f64::INFINITY, |miss| miss.distance)
                };
                let arrived =
                    distance(&after, branch) < miss.distance && distance(&after, branch) <= 1.0;
                let holding = branches[..done].iter().all(|&earlier| {
                    distance(&after, earlier) <= distance(&misses, earlier).max(1.0)
                });
                if arrived && holding && self.accept(candidate) {
                    misses = after;
                    break;
                }
            }
        }
    }

    pub fn plain(self) -> Input {
        self.on_boundaries(&[])
    }

    pub fn on_boundaries(mut self, branches: &[Goal]) -> Input {
        self.reduce();
        if !branches.is_empty() {
            (self.end, self.tries) = (self.replayer.spent + BUDGET / 2, 0);
            self.align(&branches[..branches.len().min(12)]);
        }
        self.replayer.fuel = MOST_FUEL;
        self.input
    }
}
