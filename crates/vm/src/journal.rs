//! The shadow that notes how each object was used, and the check for endless loops.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ir::*;

use crate::interpret::displace;
use crate::memory::{Effect, Handle};
use crate::observe::{Scope, Shadow};
use crate::{Halt, Machine, Setting};

#[derive(Clone, Debug)]
pub(crate) enum Write {
    Scalar(i64, Access),
    Stretch(Range<i64>, Option<TypeId>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Usage {
    pub extent: Range<i64>,
    pub views: BTreeSet<(i64, TypeId)>,
    pub writes: Vec<Write>,
}

impl Usage {
    pub fn include(&mut self, range: Range<i64>) {
        self.extent = self.extent.start.min(range.start)..self.extent.end.max(range.end);
    }

    fn view(&mut self, program: &Program, offset: i64, record: TypeId) {
        self.views.insert((offset, program.types[record].canonical));
        self.include(offset..offset + program.types[record].size as i64);
    }
}

#[derive(Default)]
pub(crate) struct Journal {
    pub usage: BTreeMap<Handle, Usage>,
    read_volatile: bool,
}

impl Journal {
    pub fn absorb(&mut self, machine: &mut Machine) {
        for effect in machine.memory.effects.iter_mut().flat_map(|effects| effects.drain(..)) {
            if let Effect::Spanned { object, range, written, ty } = effect {
                let usage = self.usage.entry(object).or_default();
                usage.include(range.clone());
                if let Some(record) = ty.filter(|&ty| machine.program.types[ty].is_record()) {
                    usage.view(machine.program, range.start, record);
                }
                usage.writes.extend(written.then_some(Write::Stretch(range, ty)));
            }
        }
    }
}

impl Shadow for Journal {
    fn before(&mut self, machine: &mut Machine, scope: Scope, inst: &Inst) {
        self.absorb(machine);
        let (Inst::Load { address, offset, access, .. }
        | Inst::Store { address, offset, access, .. }) = *inst
        else {
            return;
        };
        let (program, address) =
            (machine.program, displace(machine.registers[address.position(scope.base)], offset));
        let access = &program.accesses[access];
        let volatile = program.types[access.ty].is_volatile;
        let Ok((object, offset)) = machine.memory.resolve(address, volatile) else { return };
        if machine.memory.locate(object, offset, access.size.into(), false).is_err() {
            return;
        }
        let usage = self.usage.entry(object).or_default();
        usage.include(offset..offset + i64::from(access.size));
        if let Some((record, inside)) = access.within {
            usage.view(program, offset - i64::from(inside), record);
        }
        match inst {
            Inst::Store { .. } => usage.writes.push(Write::Scalar(offset, *access)),
            _ => self.read_volatile |= volatile,
        }
    }

    fn after(&mut self, machine: &mut Machine, scope: Scope, inst: &Inst) {
        if let Inst::Offset { to, .. } = *inst {
            let (object, offset) = crate::memory::split(machine.registers[scope.base + to.index()]);
            self.usage.entry(object).or_default().include(offset..offset);
        }
    }
}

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
