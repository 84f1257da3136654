//! Guarding each read of a register variable that may have no value.

use std::collections::hash_map::Entry;

use fixedbitset::FixedBitSet;
use ir::*;
use rustc_hash::FxHashMap;

use super::assemble::Item;
use super::{Home, Lowering};

impl Lowering<'_> {
    /// The first `arguments` registers always have values.
    pub(super) fn guard_uninitialised(&mut self, arguments: usize) {
        let variables = self.homes.iter().filter_map(|home| match *home {
            Some(Home::Register(reg)) if reg.index() >= arguments => Some(reg),
            _ => None,
        });
        let bits: FxHashMap<Reg, usize> = variables.zip(0..).collect();
        let mut doubtful = self.doubtful_reads(&bits);
        if doubtful.is_empty() {
            return;
        }
        let bool = Scalar::Int(Int::BOOL);
        let [unset, set] = [0, 1].map(|value| self.word(bool, value));
        let (items, mut flags) = (std::mem::take(&mut self.items), FxHashMap::default());
        for &(_, reg) in &doubtful {
            if let Entry::Vacant(entry) = flags.entry(reg) {
                let (flag, zero) =
                    (self.temporary(bool), self.word(self.code.registers[reg].ty, 0));
                self.emit(Inst::Copy { to: flag, from: unset });
                self.emit(Inst::Copy { to: reg, from: zero });
                entry.insert(flag);
            }
        }
        doubtful.reverse();
        for (index, item) in items.into_iter().enumerate() {
            let change = match item {
                Item::Inst(inst, location) => {
                    self.location = location;
                    while let Some((_, reg)) = doubtful.pop_if(|(at, _)| *at == index) {
                        self.emit(Inst::Require {
                            holds: flags[&reg].into(),
                            fault: Fault::UninitialisedRead,
                        });
                    }
                    self.code.written(&inst).map(|reg| (reg, set))
                }
                Item::Undefine(reg) => Some((reg, unset)),
                Item::Label(_) => None,
            };
            self.items.push(item);
            if let Some((&to, from)) = change.and_then(|(reg, from)| Some((flags.get(&reg)?, from)))
            {
                self.emit(Inst::Copy { to, from });
            }
        }
    }

    /// The items, in order, that read a variable which some path leaves without a value.
    fn doubtful_reads(&mut self, bits: &FxHashMap<Reg, usize>) -> Vec<(usize, Reg)> {
        let positions = self.positions();
        // For each label that is reached, the variables that may have no value there.
        let mut states: Vec<Option<FixedBitSet>> = vec![None; positions.len()];
        let mut start = FixedBitSet::with_capacity(bits.len());
        start.insert_range(..);
        loop {
            let (mut state, mut found, mut again) = (Some(start.clone()), Vec::new(), false);
            for index in 0..self.items.len() {
                let mut merge = |label: Label, state: &FixedBitSet| {
                    let there = &mut states[label as usize];
                    let grows = there.as_ref().is_none_or(|there| !state.is_subset(there));
                    there.get_or_insert_default().union_with(state);
                    again |= grows && positions[label as usize] < index;
                };
                match (&self.items[index], &mut state) {
                    (&Item::Label(label), _) => {
                        state.iter().for_each(|state| merge(label, state));
                        state.clone_from(&states[label as usize]);
                    }
                    (Item::Undefine(reg), Some(state)) => state.extend(bits.get(reg).copied()),
                    (Item::Inst(Inst::JumpIfReversed { .. }, _), _) | (_, None) => {}
                    (&Item::Inst(inst, _), Some(unset)) => {
                        for operand in self.code.operands(&inst) {
                            let Source::Reg(reg) = operand.source() else { continue };
                            if let Some(&bit) = bits.get(&reg).filter(|&&bit| unset.contains(bit)) {
                                found.push((index, reg));
                                unset.remove(bit);
                            }
                        }
                        let defined = self.code.written(&inst).and_then(|reg| bits.get(&reg));
                        defined.into_iter().for_each(|&bit| unset.remove(bit));
                        self.code.targets(&inst).into_iter().for_each(|label| merge(label, unset));
                        let faults = matches!(inst, Inst::Require { holds, .. } if self.as_word(holds) == Some(0));
                        state = state.filter(|_| inst.falls_through() && !faults);
                    }
                }
            }
            if !again {
                return found;
            }
        }
    }
}
