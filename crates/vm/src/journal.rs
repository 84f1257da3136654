//! The shadow that notes how each object was used.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ir::*;

use crate::Machine;
use crate::interpret::displace;
use crate::memory::{Effect, Handle};
use crate::observe::{Scope, Shadow};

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
    pub read_volatile: bool,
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
