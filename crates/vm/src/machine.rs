//! One run of an entry function, from inputs to its end.

use ir::*;

use crate::calls::{Frame, Landing};
use crate::memory::{Handle, Kind, Memory, REACH, pointer, split};
use crate::observe::{Aside, Shadow};
use crate::stubs::StubRecord;
use crate::{Inputs, Observer, Point, Read, Statics};

/// A test that sets up more is of no use to a reader.
const MOST_OBJECTS: usize = 400;

/// Why a run did not return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// It left through `exit` or the like, which a test can observe.
    Left,
    Fault(Fault),
    /// The input breaks a precondition or an assumption.
    Rejected,
    OutOfFuel,
    /// It needs more memory, objects, call depth or stub calls than a test should.
    TooLarge,
    /// It uses a fixed address that no host can map.
    LowAddress,
    /// An index into the running function's [`Code::unsupported`].
    Unsupported(u32),
}

/// What a C implementation is free to choose, and how long to wait.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// The most steps to run.
    pub fuel: i64,
    /// Slots that the input leaves out are as a written test leaves them, so pointers are null.
    pub exact: bool,
    /// Evaluate operands right to left, lay memory out differently, and build somewhere else.
    pub perturbed: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The returned value, in the machine's form.
    pub end: Result<Option<Word>, Halt>,
    /// Where it halted.
    pub at: Point,
    pub steps: i64,
    /// It depended on something that [`Setting::perturbed`] changes.
    pub fragile: bool,
    /// It used static locals.
    pub stateful: bool,
}

impl Run {
    /// Whether a test can repeat this run.
    pub fn completed(&self) -> bool {
        matches!(self.end, Ok(_) | Err(Halt::Left))
    }
}

pub struct Machine<'p> {
    pub(crate) program: &'p Program,
    pub(crate) entry: FunctionId,
    pub(crate) memory: Memory<'p>,
    /// The constants, then each frame's registers.
    pub(crate) registers: Vec<Word>,
    pub(crate) frames: Vec<Frame<'p>>,
    /// Each frame's local objects, zero until used, then its `alloca`s.
    pub(crate) locals: Vec<Handle>,
    pub(crate) landings: Vec<Landing>,
    pub(crate) stub_calls: Vec<StubRecord<'p>>,
    pub(crate) stub_arguments: Vec<Word>,
    pub(crate) stub_counts: Vec<u32>,
    /// Whether each allocation so far failed.
    pub(crate) allocations: Vec<bool>,
    pub(crate) fuel: i64,
    pub(crate) at: Point,
    pub(crate) perturbed: bool,
    pub(crate) fragile: bool,
    pub(crate) inexact: bool,
    /// The slot of each scalar parameter.
    parameters: Vec<Option<SlotId>>,
    /// How many of the entry's arguments wait in the registers just above the constants.
    pub(crate) arguments: usize,
    pub(crate) broken: Option<&'p Contract>,
}

impl<'p> Machine<'p> {
    pub fn new(program: &'p Program, entry: FunctionId, mut inputs: Inputs) -> Self {
        let count = program.signature(entry).parameters.len();
        let parameters =
            (0..count).map(|index| inputs.shape.parameter(program, entry, index)).collect();
        let memory = Memory::new(program, inputs);
        let mut registers: Vec<Word> =
            program.constants.iter().map(|c| memory.constant(*c)).collect();
        registers.resize(registers.len() + count + 2, 0);
        Self {
            program,
            entry,
            memory,
            registers,
            frames: Vec::new(),
            locals: Vec::new(),
            landings: Vec::new(),
            stub_calls: Vec::new(),
            stub_arguments: Vec::new(),
            stub_counts: vec![0; program.functions.len()],
            allocations: Vec::new(),
            fuel: 0,
            at: Point::default(),
            perturbed: false,
            fragile: false,
            inexact: false,
            parameters,
            arguments: 0,
            broken: None,
        }
    }

    pub fn inputs(&mut self) -> &mut Inputs {
        &mut self.memory.inputs
    }

    pub fn shape(&self) -> &Shape {
        &self.memory.inputs.shape
    }

    pub fn into_inputs(self) -> Inputs {
        self.memory.inputs
    }

    /// The slots that the last run read, in order.
    pub fn reads(&self) -> &[Read] {
        &self.memory.reads
    }

    /// The input that repeats the last run without help from defaults.
    pub fn input(&self) -> Input {
        self.reads()
            .iter()
            .filter(|read| !read.latent)
            .map(|read| (read.slot, read.value))
            .collect()
    }

    /// The value that a slot needs in order to hold a pointer of the last run, if a test can write it.
    pub fn aim(&mut self, pointer: Word) -> Option<Aim> {
        self.memory.aim(pointer)
    }

    /// The input regions that the last run's fault was about.
    pub fn culprits(&mut self) -> [Option<Aim>; 2] {
        self.memory.culprits.map(|handle| self.memory.aim(pointer(handle, 0)))
    }

    /// Whether the last run's fault was about an object whose size or lifetime is only a guess.
    pub fn fault_is_about_a_guess(&self) -> bool {
        self.memory.culprits.iter().any(|&handle| {
            let object = &self.memory.objects[handle as usize];
            handle == Memory::STREAM || object.is_elastic()
        })
    }

    /// Where the last run halted, or else the call in the file under test that led there.
    pub fn halted_at(&self) -> (FunctionId, Location) {
        let callers =
            self.frames.iter().rev().skip(1).map(|frame| (frame.function, frame.next - 1));
        let mut places = std::iter::once((self.at.function, self.at.label)).chain(callers);
        let own = |place: &(FunctionId, Label)| {
            self.program.functions[place.0].provenance == Provenance::Subject
        };
        let (id, label) = places.find(own).unwrap_or((self.entry, 0));
        let function = &self.program.functions[id];
        let location = function.code().and_then(|code| code.locations.get(label as usize));
        (id, *location.filter(|_| self.broken.is_none()).unwrap_or(&function.location))
    }

    /// How often the last run called each stub, and allocated.
    pub fn call_counts(&self) -> Vec<Option<FunctionId>> {
        let stubs = self.stub_calls.iter().map(|record| Some(record.id.function));
        let mut calls: Vec<_> = stubs.chain(self.allocations.iter().map(|_| None)).collect();
        calls.sort_unstable();
        calls
    }

    /// Whether the last run turned a pointer into a number.
    pub fn saw_addresses(&self) -> bool {
        !self.memory.addresses.is_empty()
    }

    /// Sets what static locals hold when each later run starts.
    pub fn set_statics(&mut self, statics: Statics) {
        self.memory.statics = statics;
    }

    pub fn statics_left(&mut self) -> Statics {
        self.memory.statics_left()
    }

    /// Runs the entry. Later layers of the input override earlier ones.
    #[inline]
    pub fn run(
        &mut self,
        input: &[&[(SlotId, Word)]],
        setting: Setting,
        observer: &mut impl Observer,
    ) -> Run {
        self.run_shadowed(input, setting, observer, &mut ())
    }

    pub(crate) fn run_shadowed<S: Shadow>(
        &mut self,
        input: &[&[(SlotId, Word)]],
        setting: Setting,
        observer: &mut impl Observer,
        shadow: &mut S,
    ) -> Run {
        self.memory.effects = None;
        self.memory.reset();
        self.memory.inputs.load(input);
        self.memory.effects = S::ACTIVE.then(Vec::new);
        (self.memory.exact, self.memory.perturbed) = (setting.exact, setting.perturbed);
        self.stub_calls
            .drain(..)
            .for_each(|record| self.stub_counts[record.id.function.index()] = 0);
        self.stub_arguments.clear();
        self.frames.clear();
        self.locals.clear();
        self.landings.clear();
        self.allocations.clear();
        (self.fuel, self.perturbed) = (setting.fuel, setting.perturbed);
        (self.fragile, self.inexact, self.broken) = (false, false, None);
        self.at = Point { function: self.entry, ..Point::default() };

        let mut end = self.call_entry(observer, shadow);
        if matches!(end, Ok(_) | Err(Halt::Left)) && self.has_too_many_objects() {
            end = Err(Halt::TooLarge);
        }
        Run {
            end,
            at: self.at,
            steps: setting.fuel - self.fuel + self.memory.debt,
            fragile: self.fragile || self.saw_addresses() || self.memory.touched_build_facts(),
            stateful: self.memory.touched_statics(),
        }
    }

    fn has_too_many_objects(&self) -> bool {
        let inputs = self.memory.objects.iter().filter(|object| object.kind == Kind::Input);
        // Each was reached through a slot, which spares most runs the count.
        self.reads().len() > MOST_OBJECTS && inputs.count() > MOST_OBJECTS
    }

    /// The register of the entry's first argument.
    pub(crate) fn first_argument(&self) -> usize {
        self.program.constants.len()
    }

    fn call_entry(
        &mut self,
        observer: &mut impl Observer,
        shadow: &mut impl Shadow,
    ) -> Result<Option<Word>, Halt> {
        let program = self.program;
        let (function, signature) = (&program.functions[self.entry], program.signature(self.entry));
        let hidden = usize::from(self.program.has_hidden_result(self.entry));
        let first = self.first_argument();
        let size = |ty: TypeId| 0..program.types[ty].size as i64;
        if hidden == 1 {
            let place = self.memory.create(
                Kind::Heap { zeroed: false },
                signature.result,
                size(signature.result),
                None,
            );
            self.registers[first] = pointer(place, 0);
        }
        self.arguments = hidden + self.parameters.len();
        for (index, &ty) in signature.parameters.iter().enumerate() {
            let register = first + hidden + index;
            if let Some(slot) = self.parameters[index] {
                self.registers[register] = self.memory.supply(slot, 0);
                shadow.supplied(self, register);
            } else {
                let region = self.memory.inputs.shape.region(Origin::Parameter(index as u32));
                self.registers[register] =
                    pointer(self.memory.create_input(region, ty, size(ty)), 0);
            }
        }

        let declared = first + hidden..first + self.arguments;
        for (parameter, register) in function.parameters.iter().zip(declared.clone()) {
            if parameter.never_null && self.registers[register] == 0 {
                return Err(Halt::Rejected);
            }
            let length = match parameter.stated_length {
                Some(length) => {
                    self.call_outermost(length, declared.clone(), &mut Aside(observer), shadow)?
                }
                None => parameter.declared_length.filter(|&length| length > 1).map(Word::from),
            };
            if let Some(length) = length {
                self.bound(self.registers[register], length)?;
            }
        }
        for contract in &function.preconditions {
            if !self.holds(contract, declared.clone(), observer, shadow)? {
                return Err(Halt::Rejected);
            }
        }

        let result = self.call_outermost(self.entry, first..declared.end, observer, shadow)?;
        let result = if hidden == 1 { Some(self.registers[first]) } else { result };
        for contract in &function.postconditions {
            self.registers[declared.end] = result.unwrap_or(0);
            if !self.holds(
                contract,
                declared.start..declared.end + usize::from(result.is_some()),
                observer,
                shadow,
            )? {
                self.broken = Some(contract);
                self.at = Point { function: self.entry, label: 0, ..self.at };
                return Err(Halt::Fault(Fault::BrokenPostcondition));
            }
        }
        Ok(result)
    }

    fn holds(
        &mut self,
        contract: &Contract,
        arguments: std::ops::Range<usize>,
        observer: &mut impl Observer,
        shadow: &mut impl Shadow,
    ) -> Result<bool, Halt> {
        let result = self.call_outermost(contract.check, arguments, &mut Aside(observer), shadow);
        // A contract that cannot be evaluated says nothing about the code.
        let result =
            result.map_err(|halt| if let Halt::Fault(_) = halt { Halt::Rejected } else { halt })?;
        shadow.assumed(self, self.check_register());
        Ok(result != Some(0))
    }

    /// Where the entry's result goes, just after its arguments.
    pub(crate) fn result_register(&self) -> usize {
        self.first_argument() + self.arguments
    }

    /// Where a contract's result goes.
    pub(crate) fn check_register(&self) -> usize {
        self.result_register() + 1
    }

    /// Gives an argument's object a known number of elements.
    fn bound(&mut self, argument: Word, length: Word) -> Result<(), Halt> {
        let (handle, offset) = split(argument);
        let object = &mut self.memory.objects[handle as usize];
        if object.kind == Kind::Input {
            let bytes = length * Word::from(self.program.types[object.ty].size.max(1));
            if offset != 0 || !(0..Word::from(REACH)).contains(&bytes) || object.bounds.start == 0 {
                return Err(Halt::Rejected);
            }
            object.bounds = 0..bytes as i64;
            object.window = object.window.start.max(0)..object.window.end.min(bytes as i64);
        }
        Ok(())
    }
}
