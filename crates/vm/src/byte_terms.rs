//! The terms that bytes of memory hold in a concolic run.

use ir::*;
use smt::{Binary, Term, Terms};

use crate::memory::{Effect, byte, split};
use crate::{Machine, Trace};

/// The most entries to choose among by a symbolic index: of concrete values, and of any.
const LARGEST_TABLE: i64 = 2048;
const LARGEST_CHOICE: i64 = 24;

/// For each arena position, a bit-vector term and which of its bytes lies there.
#[derive(Default)]
pub(crate) struct ByteTerms(Vec<Option<(Term, u8)>>);

impl ByteTerms {
    /// Catches up with what memory has done besides plain loads and stores.
    #[inline]
    pub fn absorb(&mut self, machine: &mut Machine, trace: &mut Trace) {
        let Some(effects) = machine.memory.effects.take_if(|effects| !effects.is_empty()) else {
            return;
        };
        self.0.resize(self.0.len().max(machine.memory.top + 16), None);
        for effect in effects {
            match effect {
                Effect::Cleared(range) => self.0[range].fill(None),
                Effect::Moved { to, from, length } => self.0.copy_within(from..from + length, to),
                Effect::Supplied { read, position } => {
                    let read = machine.reads()[read];
                    let (term, access) =
                        (trace.variable(machine, read), machine.shape().slots[read.slot].access);
                    self.store(machine, &mut trace.terms, position, &access, term);
                }
                Effect::Spanned { .. } => {}
            }
        }
        machine.memory.effects = Some(Vec::new());
    }

    fn bytes(&self, position: usize, size: usize) -> &[Option<(Term, u8)>] {
        self.0.get(position..position + size).unwrap_or_default()
    }

    /// The bytes at `position` as one bit-vector.
    fn gather(&self, machine: &Machine, terms: &mut Terms, position: usize, size: usize) -> Term {
        let byte_terms = self.bytes(position, size);
        let whole = byte_terms.first().copied().flatten().map(|label| label.0);
        let intact = |term: &Term| {
            usize::from(terms.width(*term)) == 8 * size
                && (0..).zip(byte_terms).all(|(i, label)| *label == Some((*term, i)))
        };
        if let Some(term) = whole.filter(intact) {
            return term;
        }
        let mut joined = None;
        for index in 0..size {
            let byte = match byte_terms.get(index).copied().flatten() {
                Some((term, part)) => terms.extract(term, 8 * part, 8),
                None => terms.bits(8, machine.memory.data[position + index].into()),
            };
            joined = Some(joined.map_or(byte, |low| terms.concat(byte, low)));
        }
        joined.expect("a scalar has bytes")
    }

    pub fn load(
        &self,
        machine: &mut Machine,
        terms: &mut Terms,
        address: Word,
        access: &Access,
    ) -> Option<Term> {
        let place = machine.memory.resolve(address, true).ok()?;
        let (position, size) = (machine.memory.position(place), stored_size(access));
        self.bytes(position, size).iter().flatten().next()?;
        if (access.scalar == Scalar::Pointer)
            != (machine.memory.state[position] & !byte::CLOBBERED == byte::POINTER)
        {
            return None;
        }
        let raw = self.gather(machine, terms, position, size);
        Some(match (access.scalar, access.bits) {
            (Scalar::Int(int), Some(bits)) => {
                let field = terms.extract(raw, bits.shift, bits.width);
                terms.resize(field, int.bits, int.signed)
            }
            (Scalar::Int(int), None) => terms.resize(raw, int.bits, false),
            (Scalar::Float(_), _) => formula::float_from_bits(terms, raw),
            (Scalar::Pointer, _) => terms.resize(raw, 64, true),
        })
    }

    /// Follows a store that memory has already made.
    pub fn store(
        &mut self,
        machine: &Machine,
        terms: &mut Terms,
        position: usize,
        access: &Access,
        value: Option<Term>,
    ) {
        let size = stored_size(access);
        let width = 8 * size as u8;
        let raw = match (value, access.bits) {
            (None, Some(_)) if self.bytes(position, size).iter().all(Option::is_none) => None,
            (_, Some(bits)) => {
                let stored = machine.memory.data[position..position + size]
                    .iter()
                    .rfold(0, |all, &byte| all << 8 | u128::from(byte));
                let old = self.gather(machine, terms, position, size);
                let mut raw = match value {
                    Some(value) => terms.resize(value, bits.width, false),
                    None => terms.bits(bits.width, stored >> bits.shift),
                };
                if bits.shift > 0 {
                    let below = terms.extract(old, 0, bits.shift);
                    raw = terms.concat(raw, below);
                }
                if let Some(rest @ 1..) = width.checked_sub(bits.shift + bits.width) {
                    let above = terms.extract(old, width - rest, rest);
                    raw = terms.concat(above, raw);
                }
                Some(raw)
            }
            (Some(value), None) if terms.sort(value).is_float() => {
                Some(formula::float_to_bits(terms, value))
            }
            (value, None) => value.map(|value| terms.resize(value, width, false)),
        };
        self.0.resize(self.0.len().max(position + size), None);
        for (part, label) in (0..).zip(&mut self.0[position..position + size]) {
            *label = raw.map(|raw| (raw, part));
        }
    }

    /// An integer loaded at a symbolic `offset` from a small object of known size.
    pub fn select(
        &self,
        machine: &Machine,
        terms: &mut Terms,
        address: Word,
        offset: Term,
        access: &Access,
    ) -> Option<Term> {
        let int = match (access.scalar, access.bits) {
            (Scalar::Int(int), None) => int,
            // A table of byte_terms or of fixed addresses.
            (Scalar::Pointer, _)
                if machine.memory.state[machine.memory.position(split(address))] == byte::READY
                    && machine.memory.objects[split(address).0 as usize].region.is_none() =>
            {
                Int::I64
            }
            _ => return None,
        };
        let (object, size) =
            (&machine.memory.objects[split(address).0 as usize], i64::from(access.size));
        let count = object.bounds.end / size;
        if object.window != (0..object.bounds.end)
            || count > LARGEST_TABLE
            || split(address).1 % size != 0
        {
            return None;
        }
        let shift = terms.bits(64, size.ilog2().into());
        let index = terms.binary(Binary::LShr, offset, shift);
        let (start, size) = (object.base as usize, size as usize);
        if self.bytes(start, count as usize * size).iter().all(Option::is_none) {
            let entries = machine.memory.data[start..][..count as usize * size].chunks(size);
            let values = entries
                .map(|bytes| bytes.iter().rfold(0, |all, &byte| all << 8 | u128::from(byte)));
            return Some(terms.lookup(formula::sort(Scalar::Int(int)), values, index));
        }
        let now = split(address).1 as usize / size;
        let mut chosen = self.gather(machine, terms, start + now * size, size);
        for entry in (0..count as usize).filter(|&entry| count <= LARGEST_CHOICE && entry != now) {
            let (value, number) = (
                self.gather(machine, terms, start + entry * size, size),
                terms.bits(64, entry as u128),
            );
            let here = terms.eq(index, number);
            chosen = terms.ite(here, value, chosen);
        }
        Some(terms.resize(chosen, int.bits, false))
    }
}

fn stored_size(access: &Access) -> usize {
    if access.scalar == Scalar::Float(Float::Extended) {
        8
    } else {
        usize::from(access.size).min(16)
    }
}
