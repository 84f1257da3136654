//! Random mutation of the archive's inputs.

use ir::*;
use rustc_hash::FxHashSet;
use vm::Read;

use super::Tactic;
use super::arrays::{splice, spread};
use crate::archive::Seed;
use crate::search::{Search, Work};

const BATCH: Work = 40_000;
const LARGEST_DICTIONARY: usize = 512;

#[derive(Default)]
pub struct Havoc {
    mutator: Mutator,
}

#[derive(Default)]
pub struct Mutator {
    /// Constants of the code that the entry reaches.
    dictionary: Vec<(Scalar, Word)>,
    texts: Vec<Vec<u8>>,
    prepared: bool,
}

impl Tactic<'_> for Havoc {
    fn step(&mut self, search: &mut Search) -> bool {
        let aimed = if search.rng.u8(..3) > 0 { search.pick_witness() } else { None };
        let (mut seed, horizon) = match aimed {
            Some((_, witness)) => (witness.seed, witness.reads),
            None => {
                // The later of two picks: new inputs have had less attention.
                let count = search.archive.corpus.len();
                (
                    search.archive.corpus[search.rng.usize(..count).max(search.rng.usize(..count))]
                        .clone(),
                    usize::MAX,
                )
            }
        };
        if seed.reads.is_empty() {
            return search.archive.corpus.iter().any(|seed| !seed.reads.is_empty());
        }
        let (end, mut changes) = (search.spent + BATCH, Input::new());
        while search.spent < end && !seed.reads.is_empty() {
            changes.clear();
            for _ in 0..[1, 1, 1, 2, 2, 3, 5, 8][search.rng.usize(..8)] {
                self.mutator.mutate(search, &seed, horizon, &mut changes);
            }
            if let Some(better) =
                search.attempt(&seed, &changes).filter(|better| better.failure.is_none())
            {
                seed = better;
            }
        }
        true
    }
}

impl Mutator {
    fn prepare(&mut self, search: &mut Search) {
        let program = search.program;
        let (mut pending, mut seen, mut constants) =
            (vec![search.entry], FxHashSet::default(), FxHashSet::default());
        let mut next = 0;
        while next < pending.len() && self.dictionary.len() < LARGEST_DICTIONARY && next < 64 {
            let code = program.functions[pending[next]].code();
            next += 1;
            let Some(code) = code else { continue };
            pending.extend(
                code.calls
                    .iter()
                    .filter_map(|call| program.callee(call))
                    .filter(|&callee| seen.insert(callee)),
            );
            let compared = code.insts.iter().filter_map(|inst| match *inst {
                Inst::Branch { left, right, .. }
                | Inst::Compare { left, right, .. }
                | Inst::Int { op: IntOp::And, left, right, .. } => Some([left, right]),
                _ => None,
            });
            for operand in compared
                .flatten()
                .chain(code.calls.iter().flat_map(|call| call.arguments.iter().copied()))
            {
                match operand.source() {
                    Source::Constant(id) if constants.insert(id) => {
                        self.learn(program, program.constants[id])
                    }
                    _ => {}
                }
            }
            self.dictionary.extend(
                code.tables.iter().flat_map(|table| {
                    table.arms.iter().map(|arm| (Scalar::Int(table.ty), arm.low))
                }),
            );
            search.spent += 5 * code.insts.len() as Work;
        }
    }

    fn learn(&mut self, program: &Program, constant: Constant) {
        match constant {
            Constant::Word(Scalar::Pointer, _) | Constant::Function(_) => {}
            Constant::Word(ty, word) => self.dictionary.push((ty, word)),
            Constant::Global { global, .. } => {
                let global = &program.globals[global];
                let text: Vec<u8> =
                    global.bytes.iter().copied().take_while(|&byte| byte != 0).collect();
                if global.read_only && (1..40).contains(&text.len()) && text.is_ascii() {
                    self.texts.push(text);
                }
            }
        }
    }

    /// Adds a random change to one of the first `horizon` places that `seed` reads.
    pub fn mutate(
        &mut self,
        search: &mut Search,
        seed: &Seed,
        horizon: usize,
        changes: &mut Input,
    ) {
        if !std::mem::replace(&mut self.prepared, true) {
            self.prepare(search);
        }
        if seed.reads.is_empty() {
            return;
        }
        let index = pick_read(search, &seed.reads[..horizon.clamp(1, seed.reads.len())]);
        let read = seed.reads[index];
        let slot = search.machine.shape().slots[read.slot];
        let in_array = slot.access.bits.is_none()
            && matches!(
                search.machine.shape().regions[slot.region].origin,
                Origin::Pointee(_) | Origin::Global(_)
            );
        // A member of a record is taken for part of an element only past the first record.
        let is_element = slot.access.within.is_none_or(|(_, inside)| slot.offset > inside.into());
        match search.rng.u8(..20) {
            0 if in_array && slot.access.size == 1 && !self.texts.is_empty() => {
                let text = &self.texts[search.rng.usize(..self.texts.len())];
                let terminator = search.rng.bool().then_some(0);
                for (at, byte) in (slot.offset..).zip(text.iter().copied().chain(terminator)) {
                    let value =
                        if slot.scalar() == Scalar::Int(Int::BOOL) { byte & 1 } else { byte };
                    changes.push((
                        search.machine.inputs().shape.slot(slot.region, at, &slot.access),
                        value.into(),
                    ));
                }
            }
            1 | 2 if in_array && slot.scalar() != Scalar::Pointer => {
                let value = if search.rng.bool() {
                    read.value
                } else {
                    search.random_value(read, &seed.reads, &self.dictionary)
                };
                let stride = match slot.access.within {
                    Some((record, _)) if search.rng.bool() => {
                        search.program.types[record].size as i64
                    }
                    _ => i64::from(slot.access.size) * [1, 1, 1, 2][search.rng.usize(..4)],
                };
                spread(search, slot, stride, value, changes);
            }
            4..=7 if in_array && slot.offset >= 0 && is_element => {
                splice(search, seed, slot, changes)
            }
            3 => {
                let donor =
                    &search.archive.corpus[search.rng.usize(..search.archive.corpus.len())].input;
                let start = search.rng.usize(..=donor.len());
                changes.extend(&donor[start..search.rng.usize(start..=donor.len())]);
            }
            _ => {
                changes.push((read.slot, search.random_value(read, &seed.reads, &self.dictionary)))
            }
        }
    }
}

/// Often one of the last few reads, and less often a place that a stub merely might change.
fn pick_read(search: &mut Search, reads: &[Read]) -> usize {
    let mut pick = || match search.rng.u8(..3) {
        0 => reads.len() - 1 - search.rng.usize(..reads.len().min(4)),
        _ => search.rng.usize(..reads.len()),
    };
    Some(pick()).filter(|&index| !reads[index].latent).unwrap_or_else(pick)
}
