//! Values worth trying in a slot.

use ir::*;
use vm::{Comparison, Read};

use crate::search::Search;

/// The number that a word stands for, if it is a number.
pub fn number(ty: Scalar, word: Word) -> Option<f64> {
    match ty {
        Scalar::Int(_) => Some(word as f64),
        Scalar::Float(float) => Some(float.value(word)),
        Scalar::Pointer => None,
    }
}

/// A value of one arithmetic type as a value of another, wrapped or rounded.
pub fn recast(from: Scalar, into: Scalar, word: Word) -> Option<Word> {
    (from != Scalar::Pointer && into != Scalar::Pointer).then(|| convert(from, into, word).ok())?
}

/// The size of the array element that a slot is, or is a member of.
pub fn element_size(program: &Program, slot: &Slot) -> i64 {
    slot.access.within.map_or(slot.access.size.into(), |within| program.types[within.0].size).max(1)
        as i64
}

/// Whether a slot's value may be there to give the `length` of an array.
pub fn may_be_length(slot: &Slot, value: Word, length: i64) -> bool {
    value == length.into() && matches!(slot.scalar(), Scalar::Int(Int { bits: 8.., .. }))
}

/// The next value up or down.
pub fn neighbour(ty: Scalar, word: Word, up: bool) -> Word {
    match ty {
        Scalar::Int(int) => int.wrap(word.wrapping_add(if up { 1 } else { -1 })),
        Scalar::Float(Float::Single) => {
            let value = f32::from_bits(word as u32);
            Word::from((if up { value.next_up() } else { value.next_down() }).to_bits())
        }
        Scalar::Float(float) => {
            float.word(if up { float.value(word).next_up() } else { float.value(word).next_down() })
        }
        Scalar::Pointer => word,
    }
}

/// For the left operand and then the right: its value, and the nearest one that would give the
/// comparison the result `wanted`.
pub fn boundaries(comparison: &Comparison, wanted: bool) -> [(Word, Word); 2] {
    let Comparison { relation, ty, left, right, .. } = *comparison;
    let [for_left, for_right] = match if wanted { relation } else { relation.negated() } {
        Relation::Eq | Relation::Le | Relation::Ge => [right, left],
        Relation::Lt => [neighbour(ty, right, false), neighbour(ty, left, true)],
        Relation::Gt => [neighbour(ty, right, true), neighbour(ty, left, false)],
        Relation::Ne => [neighbour(ty, right, true), neighbour(ty, left, true)],
    };
    [(left, for_left), (right, for_right)]
}

/// The changes to single slots that would move an operand from `now` to `wanted`: first for slots
/// that hold the operand's value, latest first, then for any that it may follow one for one.
pub fn transfers<'r>(
    shape: &'r Shape,
    reads: &'r [Read],
    ty: Scalar,
    (now, wanted): (Word, Word),
) -> [impl Iterator<Item = (SlotId, Word)> + 'r; 2] {
    [true, false].map(move |copies| {
        reads.iter().rev().filter_map(move |read| {
            let own = shape.slots[read.slot].scalar();
            let value = match (own, ty) {
                _ if (recast(own, ty, read.value)? == now) != copies => return None,
                _ if copies => recast(ty, own, wanted)?,
                (Scalar::Int(own), Scalar::Int(_)) => {
                    own.wrap(read.value.wrapping_add(wanted.wrapping_sub(now)))
                }
                (Scalar::Float(float), _) => {
                    float.word(float.value(read.value) + number(ty, wanted)? - number(ty, now)?)
                }
                _ => return None,
            };
            (value != read.value).then_some((read.slot, value))
        })
    })
}

const SPECIAL_FLOATS: [f64; 10] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    f64::NAN,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::MAX,
    f64::MIN_POSITIVE,
];

impl Search<'_> {
    /// Any new value for a slot that now holds `now`. `dictionary` has operands seen in comparisons.
    pub(crate) fn random_value(
        &mut self,
        read: Read,
        others: &[Read],
        dictionary: &[(Scalar, Word)],
    ) -> Word {
        let slot = self.machine.shape().slots[read.slot];
        let (ty, rng) = (slot.scalar(), &mut self.rng);
        if ty == Scalar::Pointer {
            let aims = self.other_aims(read, others);
            return self.rng.choice(aims).map_or(read.value, Aim::word);
        }
        let borrowed = match rng.u8(..10) {
            0..=2 => rng.choice(dictionary).copied(),
            3 => rng
                .choice(others)
                .map(|other| (self.machine.shape().slots[other.slot].scalar(), other.value)),
            _ => None,
        };
        if let Some(value) = borrowed.and_then(|(from, word)| recast(from, ty, word)) {
            return if rng.u8(..3) == 0 { neighbour(ty, value, rng.bool()) } else { value };
        }
        match (ty, &self.program.types[slot.access.ty].kind) {
            (Scalar::Int(Int { bits: 1, .. }), _) => {
                Word::from(read.value == 0)
                    * if slot.scalar() == Scalar::Int(Int::BOOL) { 1 } else { -1 }
            }
            (Scalar::Int(int), TypeKind::Enum { names, .. })
                if !names.is_empty() && rng.u8(..8) > 0 =>
            {
                int.wrap(names[rng.usize(..names.len())].1)
            }
            (Scalar::Int(int), TypeKind::Char(_)) if rng.bool() => {
                int.wrap(rng.u8(b' '..=b'~').into())
            }
            (Scalar::Int(int), _) => int.wrap(match rng.u8(..12) {
                0 => 0,
                1 | 2 => rng.i128(1..=8),
                3 => rng.i128(-2..=70),
                4..=6 => read.value.wrapping_add(rng.i128(-4..=4)),
                7 => read.value ^ 1 << rng.u8(..int.bits),
                8 => [int.min(), int.max(), -1][rng.usize(..3)],
                9 => [read.value.wrapping_neg(), read.value.wrapping_mul(2), read.value / 2]
                    [rng.usize(..3)],
                10 => read.value.wrapping_add(rng.i128(..) >> (127 - rng.u8(..int.bits.min(20)))),
                _ => rng.i128(..) >> (127 - rng.u8(..int.bits)),
            }),
            (Scalar::Float(float), _) => {
                let (now, step) =
                    (float.value(read.value), (rng.f64() - 0.5) * 10f64.powi(rng.i32(-3..5)));
                float.word(match rng.u8(..8) {
                    0 => SPECIAL_FLOATS[rng.usize(..SPECIAL_FLOATS.len())],
                    1 => rng.i32(-10..100).into(),
                    2 => now * [-1.0, 2.0, 0.5, 10.0][rng.usize(..4)],
                    3 => step,
                    _ => now + step,
                })
            }
            (Scalar::Pointer, _) => read.value,
        }
    }

    /// Where else a pointer could point: nowhere, to an object of its own, a step along, or to
    /// something else of its type.
    pub(crate) fn other_aims(&mut self, read: Read, others: &[Read]) -> Vec<Aim> {
        let (program, types) = (self.program, &self.program.types);
        let mut aims = vec![Aim::NULL, self.machine.inputs().own_target(program, read.slot)];
        let shape = self.machine.shape();
        let pointee = |slot: SlotId| {
            types[shape.slots[slot].access.ty].pointee().map(|ty| types[ty].canonical)
        };
        let Some(ty) = pointee(read.slot) else { return aims };
        if types[ty].signature().is_some() {
            let fits = |&id: &FunctionId| {
                types[program.functions[id].ty].canonical == ty
                    && program.functions[id].address_taken
            };
            aims.extend(program.subjects().filter(fits).map(Aim::Function));
        } else {
            let alike = others
                .iter()
                .rev()
                .filter(|other| other.value != 0 && pointee(other.slot) == Some(ty));
            aims.extend(alike.take(8).map(|other| Aim::of(other.value)));
            if let Aim::Into(region, offset) = Aim::of(read.value)
                && shape.regions[region].origin != Origin::Pointee(read.slot)
            {
                aims.extend(
                    [-1, 1].map(|step| {
                        Aim::Into(region, offset + step * types[ty].size.max(1) as i64)
                    }),
                );
            }
        }
        self.spent += 200 + 5 * others.len() as u64;
        aims.retain(|aim| aim.word() != read.value);
        aims
    }
}
