//! Mutations that treat an input array as a sequence of elements.

use std::ops::Range;

use ir::*;

use crate::archive::Seed;
use crate::search::{Search, Work};
use crate::values::{element_size, may_be_length};

const MOST_PLACES: usize = 32;

/// Gives a run of elements from `slot` on the same value, or rising ones.
pub fn spread(search: &mut Search, slot: Slot, stride: i64, value: Word, changes: &mut Input) {
    let (most, rising) = (2 << search.rng.u8(..6), search.rng.u8(..4) == 0);
    for index in 0..search.rng.i64(2..=most) {
        let value = match slot.scalar() {
            Scalar::Int(int) if rising => int.wrap(value.wrapping_add(index.into())),
            _ => value,
        };
        changes.push((
            search.machine.inputs().shape.slot(
                slot.region,
                slot.offset + index * stride,
                &slot.access,
            ),
            value,
        ));
    }
    search.spent += 20 * most as Work;
}

/// One input's values for an array.
struct Array {
    members: Vec<(Slot, Word)>,
    region: RegionId,
    size: i64,
    length: i64,
}

impl Array {
    /// The array that `slot` is in.
    fn of(search: &Search, seed: &Seed, slot: &Slot) -> Self {
        let (shape, size) = (search.machine.shape(), element_size(search.program, slot));
        let all = seed.input.iter().map(|&(id, value)| (shape.slots[id], value));
        let members: Vec<_> = all.filter(|member| member.0.region == slot.region).collect();
        let length = members.iter().map(|member| member.0.offset / size + 1).fold(0, i64::max);
        Self { members, region: slot.region, size, length }
    }

    /// Replaces this array of `seed` by `pieces` of arrays. A number that may be its length follows.
    fn rebuild(
        &self,
        search: &mut Search,
        seed: &Seed,
        pieces: &[(&Array, Range<i64>)],
        changes: &mut Input,
    ) {
        let (shape, mut end) = (&mut search.machine.inputs().shape, 0);
        for (array, piece) in pieces {
            let piece = piece.start.max(0)..piece.end.max(piece.start).max(0);
            for (member, value) in array
                .members
                .iter()
                .filter(|member| piece.contains(&member.0.offset.div_euclid(self.size)))
            {
                changes.push((
                    shape.slot(
                        self.region,
                        member.offset + (end - piece.start) * self.size,
                        &member.access,
                    ),
                    *value,
                ));
            }
            end += piece.end - piece.start;
        }
        let is_length = |&&(id, value): &&(SlotId, Word)| {
            shape.slots[id].region != self.region
                && may_be_length(&shape.slots[id], value, self.length)
        };
        changes.extend(seed.input.iter().filter(is_length).map(|&(id, _)| (id, end.into())));
        search.spent += 60 * seed.input.len() as Work;
    }
}

/// Repeats, removes or inserts elements in the array that `slot` is in, or joins the start of
/// another input's to its end.
pub fn splice(search: &mut Search, seed: &Seed, slot: Slot, changes: &mut Input) {
    let known = search.archive.corpus.len();
    let donor =
        search.archive.corpus[search.rng.usize(..known).max(search.rng.usize(..known))].clone();
    let (own, other) = (&Array::of(search, seed, &slot), &Array::of(search, &donor, &slot));
    let (rng, length) = (&mut search.rng, own.length);
    let (here, count) = (slot.offset / own.size + 1, [1, 1, 1, 2, 3, 4][rng.usize(..6)]);
    // What another input does last is often what it was kept for.
    let there = if rng.bool() { other.length - rng.i64(0..2) } else { rng.i64(0..=other.length) };
    let anywhere = rng.i64(0..=length);
    let pieces = match rng.u8(..6) {
        0 => vec![(own, 0..here - count), (own, here..length)],
        1 => vec![(own, 0..anywhere), (other, there - count..there), (own, anywhere..length)],
        2 | 3 => vec![(other, 0..there), (own, anywhere..length)],
        _ => {
            let copies = std::iter::repeat_n((own, here - count..here), rng.usize(1..=3));
            [(own, 0..here)].into_iter().chain(copies).chain([(own, here..length)]).collect()
        }
    };
    own.rebuild(search, seed, &pieces, changes);
}

/// Tries the element of `donor` that holds `slot` at each place in the same array of `seed`, alone
/// and with all that comes before it.
pub fn graft(search: &mut Search, seed: &Seed, donor: &Seed, slot: Slot) {
    let (own, other) = (&Array::of(search, seed, &slot), &Array::of(search, donor, &slot));
    let there = slot.offset / own.size + 1;
    for place in (0..own.length).rev().take(MOST_PLACES) {
        let rest = (own, place..own.length);
        for pieces in [
            &[(own, 0..place), (other, there - 1..there), rest.clone()][..],
            &[(other, 0..there), rest],
        ] {
            let mut changes = Input::new();
            own.rebuild(search, seed, pieces, &mut changes);
            search.attempt(seed, &changes);
        }
    }
}
