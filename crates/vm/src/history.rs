//! The shadow that notes every step of a run, and which earlier steps made the values that it read.

use ir::*;

use crate::interpret::displace;
use crate::memory::Effect;
use crate::observe::{Scope, Shadow};
use crate::{Machine, Observer, Run, Setting};

/// One instruction, as it ran once.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// An index into [`History::calls`].
    pub call: u32,
    pub label: Label,
    /// As in [`Point`](crate::Point).
    pub fuel: i64,
    /// The steps that made its first two operands. For a load, the second made what it loaded.
    pub sources: [Option<u32>; 2],
}

/// One call of a function that has code.
#[derive(Clone, Debug)]
pub struct Activation {
    pub function: FunctionId,
    /// The step that made the call; `None` for the entry and its contracts.
    pub caller: Option<u32>,
    pub depth: u32,
    /// Its own steps, without those of its callees.
    pub steps: Vec<u32>,
}

#[derive(Default)]
pub struct History {
    pub steps: Vec<Step>,
    pub calls: Vec<Activation>,
}

#[derive(Default)]
struct Historian {
    history: History,
    running: Vec<u32>,
    /// The step that last wrote each register, and each byte of the arena.
    registers: Vec<Option<u32>>,
    bytes: Vec<Option<u32>>,
    address: Word,
}

impl Machine<'_> {
    /// Runs the entry and records its history.
    pub fn narrate(
        &mut self,
        input: &[&[(SlotId, Word)]],
        setting: Setting,
        observer: &mut impl Observer,
    ) -> (Run, History) {
        let mut shadow = Historian::default();
        (self.run_shadowed(input, setting, observer, &mut shadow), shadow.history)
    }
}

impl Historian {
    fn last_step(&self) -> Option<u32> {
        self.history.steps.len().checked_sub(1).map(|step| step as u32)
    }

    fn maker(&self, register: usize) -> Option<u32> {
        self.registers.get(register).copied().flatten()
    }

    fn set(&mut self, register: usize, step: Option<u32>) {
        if self.registers.len() <= register {
            self.registers.resize(register + 64, None);
        }
        self.registers[register] = step;
    }

    fn absorb(&mut self, machine: &mut Machine) {
        self.bytes.resize(self.bytes.len().max(machine.memory.data.len()), None);
        for effect in machine.memory.effects.iter_mut().flat_map(|effects| effects.drain(..)) {
            match effect {
                Effect::Cleared(range) => self.bytes[range].fill(None),
                Effect::Moved { to, from, length } => {
                    self.bytes.copy_within(from..from + length, to)
                }
                Effect::Supplied { position, .. } => self.bytes[position] = None,
                Effect::Spanned { .. } => {}
            }
        }
    }
}

impl Shadow for Historian {
    fn before(&mut self, machine: &mut Machine, scope: Scope, inst: &Inst) {
        self.running.truncate(machine.frames.len());
        if self.running.len() < machine.frames.len() {
            let caller = self.last_step().filter(|_| !self.running.is_empty());
            let (function, depth) = (scope.at.function, self.running.len() as u32);
            self.running.push(self.history.calls.len() as u32);
            self.history.calls.push(Activation { function, caller, depth, steps: Vec::new() });
        }
        let (call, step) = (self.running[self.running.len() - 1], self.history.steps.len() as u32);
        let mut makers =
            scope.code.operands(inst).map(|operand| self.maker(operand.position(scope.base)));
        let sources = [makers.next().flatten(), makers.next().flatten()];
        self.history.steps.push(Step { call, label: scope.at.label, fuel: scope.at.fuel, sources });
        self.history.calls[call as usize].steps.push(step);

        if let Some(to) = scope.code.written(inst) {
            self.set(scope.base + to.index(), Some(step));
        }
        match *inst {
            Inst::Load { address, offset, .. } | Inst::Store { address, offset, .. } => {
                self.address = displace(machine.registers[address.position(scope.base)], offset);
            }
            Inst::Return { .. } => _ = self.running.pop(),
            _ => {}
        }
    }

    fn after(&mut self, machine: &mut Machine, _scope: Scope, inst: &Inst) {
        let (Inst::Load { access, .. } | Inst::Store { access, .. }) = *inst else { return };
        let Ok(place) = machine.memory.resolve(self.address, true) else { return };
        self.absorb(machine);
        let (position, step) = (machine.memory.position(place), self.last_step());
        if let Inst::Store { .. } = inst {
            self.bytes[position..][..machine.program.accesses[access].size.into()].fill(step);
        } else if let Some(load) = self.history.steps.last_mut() {
            load.sources[1] = self.bytes[position];
        }
    }

    fn assigned(&mut self, to: usize, from: Option<usize>) {
        // An argument keeps its maker; a result is made by the return, which has just ended its call.
        let returned =
            self.history.steps.last().is_some_and(|step| self.running.last() != Some(&step.call));
        match from {
            Some(from) if !returned || self.running.is_empty() => self.set(to, self.maker(from)),
            _ => self.set(to, self.last_step()),
        }
    }
}
