//! Telling faults that valid inputs cause from those that rest on a guess about pointers or state.

use std::collections::BTreeMap;

use ir::*;
use rustc_hash::FxHashSet;
use vm::{Halt, Machine, Read, Setting};

use crate::atlas::{Member, member};
use crate::ledger::Ledger;
use crate::replay::Replayer;
use crate::search::Search;
use crate::simplify::Simplifier;

/// A place, and what goes wrong there. A contract is told by the function that checks it.
pub type Sighting = (Location, Fault, Option<FunctionId>);

/// The input with the fewest guesses so far for each fault, and how many it has.
#[derive(Default)]
pub struct Suspects(pub BTreeMap<Sighting, (usize, Input)>);

/// The members that the file itself sets. They are its state, which callers cannot choose freely.
#[derive(Default)]
pub struct State(FxHashSet<Member>);

impl State {
    pub fn of(program: &Program) -> Self {
        let code = program.subjects().filter_map(|function| program.functions[function].code());
        let stored = code.flat_map(|code| &code.insts).filter_map(|inst| match *inst {
            Inst::Store { access, .. } => member(program, &program.accesses[access]),
            _ => None,
        });
        Self(stored.collect())
    }

    /// How much of the last run's input is state that nothing shows the file can get into. One
    /// number, such as a count that has grown, is taken on trust.
    fn guesses(&self, program: &Program, machine: &Machine) -> usize {
        let (shape, mut counts) = (machine.shape(), [0_usize; 2]);
        for read in machine.reads().iter().filter(|read| !read.latent && read.value != 0) {
            let slot = &shape.slots[read.slot];
            if matches!(shape.regions[slot.region].origin, Origin::Pointee(_))
                && member(program, &slot.access).is_some_and(|member| self.0.contains(&member))
            {
                counts[usize::from(slot.scalar() == Scalar::Pointer)] += 1;
            }
        }
        counts[0].saturating_sub(1) + counts[1]
    }
}

const ENDLESS_FUEL: i64 = 20_000;

pub fn sighting(machine: &Machine, fault: Fault) -> Sighting {
    (machine.halted_at().1, fault, machine.broken_contract().map(|contract| contract.check))
}

/// Whether `member` is read as part of a record that the pointer to it does not declare.
fn is_opaque(program: &Program, pointer: &Slot, member: &Slot) -> bool {
    let declared = program.types[pointer.access.ty].pointee().map(|ty| &program.types[ty]);
    declared.zip(member.access.within).is_some_and(|(declared, (record, _))| {
        declared.is_record() && declared.size < program.types[record].size
    })
}

/// Whether a value is one that the function's real callers and callees may never give it.
fn is_guess(program: &Program, shape: &Shape, read: &Read) -> bool {
    let slot = &shape.slots[read.slot];
    let own_object = matches!(Aim::of(read.value), Aim::Into(region, 0) if shape.regions[region].origin == Origin::Pointee(read.slot));
    match shape.regions[slot.region].origin {
        _ if read.latent => false,
        Origin::StubResult(call)
            if program.functions[call.function].provenance == Provenance::Library =>
        {
            false
        }
        Origin::Global(global) if program.globals[global].storage == Storage::Private => {
            let bytes = program.globals[global]
                .bytes
                .iter()
                .skip(slot.offset as usize)
                .take(slot.access.size.into());
            let initial = bytes.rfold(0, |all, &byte| all << 8 | Word::from(byte))
                >> slot.access.bits.map_or(0, |bits| bits.shift);
            match slot.scalar() {
                Scalar::Int(int) => int.wrap(initial) != read.value,
                _ => initial != read.value,
            }
        }
        Origin::StubOutput(call, _) | Origin::StubEffect(call, _)
            if program.functions[call.function].provenance != Provenance::Library
                && slot.access.within.is_some() =>
        {
            read.value != 0
        }
        // Callers cannot set what lies behind a handle that the code must cast first.
        Origin::Pointee(parent) if is_opaque(program, &shape.slots[parent], slot) => true,
        _ if slot.scalar() != Scalar::Pointer => false,
        // A null that the code tests for ends a list; one that it uses is told by the fault.
        _ => !own_object && !matches!(Aim::of(read.value), Aim::Function(_)) && read.value != 0,
    }
}

/// How many guesses the last run's fault may rest on; `None` if it surely rests on one.
fn guesses(ledger: &Ledger, machine: &Machine, fault: Fault) -> Option<usize> {
    let (program, shape) = (ledger.program, machine.shape());
    let origin = |read: &Read| shape.regions[shape.slots[read.slot].region].origin;
    let from_library = |read: &Read| matches!(origin(read), Origin::StubResult(call) if program.functions[call.function].provenance == Provenance::Library);
    let nulls = || {
        machine
            .reads()
            .iter()
            .filter(|read| read.value == 0 && shape.slots[read.slot].scalar() == Scalar::Pointer)
    };
    let failed = nulls().any(from_library)
        || machine
            .reads()
            .iter()
            .any(|read| origin(read) == Origin::Allocations && read.value != 0);
    let guessed_nulls = match fault {
        Fault::UnrelatedPointers | Fault::Misaligned | Fault::BadCall | Fault::BadValue => {
            return None;
        }
        _ if machine.fault_is_about_a_guess() => return None,
        Fault::NullDereference if !failed => return None,
        Fault::NullDereference => nulls().filter(|read| !from_library(read)).count(),
        Fault::FailedAssertion => {
            nulls().filter(|read| matches!(origin(read), Origin::Parameter(_))).count()
        }
        _ => 0,
    };
    // A contract states for itself which states it is about.
    let is_promised = fault == Fault::BrokenPostcondition;
    Some(
        guessed_nulls
            + if is_promised { 0 } else { ledger.state.guesses(program, machine) }
            + machine.reads().iter().filter(|read| is_guess(program, shape, read)).count(),
    )
}

impl Search<'_> {
    /// Notes the fault of the last run.
    pub(crate) fn suspect(&mut self, fault: Fault) {
        if !self.context.is_public(self.entry) && fault != Fault::BrokenPostcondition {
            return;
        }
        let key = sighting(&self.machine, fault);
        let known = self.lore.suspects.0.get(&key).map_or(usize::MAX, |known| known.0);
        if let Some(count) = (known > 0)
            .then(|| guesses(self.ledger, &self.machine, fault))
            .flatten()
            .filter(|&count| count < known)
        {
            self.lore.suspects.0.insert(key, (count, self.machine.input()));
        }
    }
}

/// The finding, if the fault remains once the input is as plain as it can be and free of guesses.
pub fn confirm(
    ledger: &Ledger,
    replayer: &mut Replayer,
    wanted: Sighting,
    input: Input,
) -> Option<Finding> {
    let (_, fault, _) = wanted;
    let setting = Setting { fuel: ENDLESS_FUEL, exact: true, perturbed: false };
    let endless = fault == Fault::EndlessLoop;
    if endless && !replayer.machine.loops_forever(&input, setting) {
        return None;
    }
    let input = Simplifier::new(replayer, input, |replayer, run, input| match run.end {
        Err(Halt::OutOfFuel) if endless => replayer.machine.loops_forever(input, setting),
        Err(Halt::Fault(other)) => sighting(&replayer.machine, other) == wanted,
        _ => false,
    })?
    .plain();
    let run = replayer.run(&input);
    guesses(ledger, &replayer.machine, fault).filter(|&count| count == 0 && !run.completed())?;
    let ((function, location), contract) =
        (replayer.machine.halted_at(), replayer.machine.broken_contract().cloned());
    let reproducer = replayer.test(&input)?;
    Some(Finding { fault, function, location, contract, preparation: Vec::new(), reproducer })
}
