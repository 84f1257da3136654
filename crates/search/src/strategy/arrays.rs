//! Mutations that treat an input array as a sequence of elements.

use std::ops::Range;

use ir::*;

use crate::archive::Seed;
use crate::search::{Search, Work};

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

/// Rebuilds the array that `slot` is in from pieces of itself and of another input's: it repeats,
/// removes or inserts elements there, or joins another start to its end. A number that may be
/// the array's length follows.
pub fn splice(search: &mut Search, seed: &Seed, slot: Slot, changes: &mut Input) {
    let size = slot
        .access
        .within
        .map_or(slot.access.size.into(), |within| search.program.types[within.0].size)
        .max(1) as i64;
    let rng = &mut search.rng;
    let donor = &search.archive.corpus
        [rng.usize(..search.archive.corpus.len()).max(rng.usize(..search.archive.corpus.len()))];
    let shape = &mut search.machine.inputs().shape;
    let [own, other] = [seed, &**donor].map(|seed| -> Vec<(Slot, Word)> {
        seed.input
            .iter()
            .map(|&(id, value)| (shape.slots[id], value))
            .filter(|member| member.0.region == slot.region)
            .collect()
    });
    let [length, other_length] = [&own, &other].map(|members| {
        members.iter().map(|member| member.0.offset / size + 1).max().unwrap_or(0).max(0)
    });
    let (here, count) = (slot.offset / size + 1, [1, 1, 1, 2, 3, 4][rng.usize(..6)]);
    // What another input does last is often what it was kept for.
    let there = if rng.bool() { other_length - rng.i64(0..2) } else { rng.i64(0..=other_length) };
    let anywhere = rng.i64(0..=length);
    let pieces: Vec<(&[(Slot, Word)], Range<i64>)> = match rng.u8(..6) {
        0 => vec![(&own, 0..here - count), (&own, here..length)],
        1 => vec![(&own, 0..anywhere), (&other, there - count..there), (&own, anywhere..length)],
        2 | 3 => vec![(&other, 0..there), (&own, anywhere..length)],
        _ => {
            let copies = std::iter::repeat_n((&own[..], here - count..here), rng.usize(1..=3));
            [(&own[..], 0..here)]
                .into_iter()
                .chain(copies)
                .chain([(&own[..], here..length)])
                .collect()
        }
    };
    let mut end = 0;
    for (members, piece) in pieces {
        let piece = piece.start.max(0)..piece.end.max(piece.start).max(0);
        for (member, value) in
            members.iter().filter(|member| piece.contains(&member.0.offset.div_euclid(size)))
        {
            changes.push((
                shape.slot(slot.region, member.offset + (end - piece.start) * size, &member.access),
                *value,
            ));
        }
        end += piece.end - piece.start;
    }
    let is_length = |&&(id, value): &&(SlotId, Word)| {
        let elsewhere = shape.slots[id].region != slot.region;
        elsewhere
            && value == length.into()
            && matches!(shape.slots[id].scalar(), Scalar::Int(Int { bits: 8.., .. }))
    };
    changes.extend(seed.input.iter().filter(is_length).map(|&(id, _)| (id, end.into())));
    search.spent += 40 * (seed.input.len() + other.len()) as Work;
}
