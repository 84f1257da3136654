//! Telling a loop that never ends from one that is only long.

use ir::*;

use crate::journal::Journal;
use crate::{Halt, Machine, Setting};

/// How many branches a loop may take for one turn and still be recognised.
const LONGEST_TURN: usize = 64;

impl Machine<'_> {
    /// Whether the run comes back to a state that it was in, with no outside event that could
    /// ever change that.
    pub fn loops_forever(&mut self, input: &[(SlotId, Word)], setting: Setting) -> bool {
        if self.run(&[input], setting, &mut ()).end != Err(Halt::OutOfFuel) {
            return false;
        }
        let state = |machine: &Self| {
            let frames: Vec<_> =
                machine.frames.iter().map(|frame| (frame.function, frame.next)).collect();
            let end =
                machine.frames.last().map_or(0, |frame| frame.base + frame.code.registers.len());
            let registers = machine.registers[machine.first_argument()..end].to_vec();
            let events =
                (machine.stub_calls.len(), machine.allocations.len(), machine.reads().len());
            (frames, registers, events, machine.memory.data[..machine.memory.top].to_vec())
        };
        let (first, mut journal) = (state(self), Journal::default());
        (0..LONGEST_TURN)
            .map_while(|_| {
                self.fuel = 0;
                let running = self.execute(&mut (), &mut journal) == Err(Halt::OutOfFuel);
                (running && !journal.read_volatile).then(|| state(self) == first)
            })
            .any(|repeated| repeated)
    }
}
