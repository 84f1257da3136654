//! Turning a run into a test: what to set up, and what to assert.

use std::collections::BTreeMap;

use ir::*;

use crate::journal::{Journal, Usage, Write};
use crate::layout::Leaves;
use crate::memory::{Handle, Kind, Memory, byte, pointer, split};
use crate::naming::{length_parameter, region_name};
use crate::{Halt, Machine, Observer, Read, Run, Setting};

/// A reader gains nothing from assertions past these.
const MOST_CELLS: usize = 320;
const MOST_OBJECTS_MADE: usize = 12;
/// An object with more inputs than this lists only those that differ from zero.
const FEW_CELLS: usize = 12;
const LONGEST_BUFFER: Word = 4096;

impl Machine<'_> {
    /// Runs the entry and describes the run as a test, whose coverage is left empty. There is none
    /// if no test could set the run up.
    pub fn record(
        &mut self,
        input: &[(SlotId, Word)],
        setting: Setting,
        observer: &mut impl Observer,
    ) -> (Run, Option<Test>) {
        let mut journal = Journal::default();
        let run = self.run_shadowed(&[input], setting, observer, &mut journal);
        journal.absorb(self);
        let observed = self.memory.addresses.iter().map(|entry| entry.1).collect();
        let recorder = Recorder {
            machine: self,
            usage: journal.usage,
            observed,
            objects: Table::default(),
            handles: Vec::new(),
        };
        (run, recorder.finish(run))
    }

    /// The postcondition that the last run broke.
    pub fn broken_contract(&self) -> Option<&Contract> {
        self.broken
    }
}

struct Recorder<'m, 'p> {
    machine: &'m mut Machine<'p>,
    usage: BTreeMap<Handle, Usage>,
    observed: Vec<Handle>,
    objects: Table<ObjectId, Object>,
    handles: Vec<Handle>,
}

impl Recorder<'_, '_> {
    fn finish(mut self, run: Run) -> Option<Test> {
        let (program, function) = (self.machine.program, self.machine.entry);
        let signature = program.signature(function);
        let first = self.machine.result_register() - signature.parameters.len();
        let mut arguments: Vec<Argument> = (first..)
            .zip(&signature.parameters)
            .map(|(register, &ty)| Argument {
                ty,
                value: self.value(self.machine.registers[register], ty, false),
            })
            .collect();
        let ending = match run.end {
            Ok(_) if program.types[signature.result].kind == TypeKind::Void => {
                Ending::Returned(None)
            }
            Ok(word) => Ending::Returned(Some(
                word.map_or(Value::Unknown, |word| self.value(word, signature.result, true)),
            )),
            Err(Halt::Left) => Ending::Left,
            Err(_) => Ending::Faulted,
        };
        let mut stub_calls = self.stub_calls();

        // Reading results back can settle inputs that were only copied, so it comes first.
        let written: Vec<Handle> = self
            .usage
            .iter()
            .filter(|(_, usage)| !usage.writes.is_empty())
            .map(|(&handle, _)| handle)
            .collect();
        for handle in written {
            if self.is_nameable(handle) {
                self.object(handle, program.byte);
            }
        }
        let mut next = 0;
        while next < self.objects.len() && ending != Ending::Faulted {
            self.objects[ObjectId::new(next)].after = self.after(ObjectId::new(next));
            next += 1;
        }

        let mut extra = BTreeMap::new();
        let mut before: BTreeMap<ObjectId, Vec<(Cell, bool)>> = BTreeMap::new();
        for read in self.machine.reads().to_vec().into_iter().filter(|read| !read.latent) {
            let slot = self.machine.shape().slots[read.slot];
            let cell = Cell {
                offset: slot.offset,
                ty: slot.access.ty,
                bits: slot.access.bits,
                value: self.input_value(read)?,
            };
            match self.machine.shape().regions[slot.region].origin {
                Origin::Allocations => {}
                Origin::VarArgs => {
                    extra.insert(slot.offset, Argument { ty: cell.ty, value: cell.value });
                }
                Origin::Parameter(index)
                    if !program.types[signature.parameters[index as usize]].is_record() => {}
                Origin::StubResult(id) if !self.machine.program.has_hidden_result(id.function) => {
                    stub_calls[self.stub_index(id)?].result = Some(cell.value);
                }
                Origin::StubOutput(id, argument) => {
                    let index = self.stub_index(id)?;
                    let write = self.stub_output(index, argument, cell)?;
                    stub_calls[index].writes.push(write);
                }
                Origin::StubEffect(id, global) => {
                    let target =
                        WriteTarget::Object(self.object(Memory::global_handle(global), cell.ty));
                    stub_calls[self.stub_index(id)?].writes.push(StubWrite { target, cell });
                }
                _ => {
                    let handle = self.machine.memory.object_of(slot.region);
                    self.usage
                        .entry(handle)
                        .or_default()
                        .include(slot.offset..slot.offset + i64::from(slot.access.size));
                    let is_global = matches!(
                        self.machine.memory.objects[handle as usize].kind,
                        Kind::Global(_)
                    );
                    let matters = read.explicit && (read.value != 0 || is_global);
                    before.entry(self.object(handle, cell.ty)).or_default().push((cell, matters));
                }
            }
        }
        for (id, mut cells) in before {
            let few = cells.len() <= FEW_CELLS;
            cells.retain(|&(_, matters)| matters || few);
            cells.sort_by_key(|(cell, _)| (cell.offset, cell.bits));
            self.objects[id].before = cells.into_iter().map(|(cell, _)| cell).collect();
        }
        if !extra.keys().copied().eq((0..extra.len() as i64).map(|index| index * ARGUMENT_STRIDE)) {
            return None;
        }
        arguments.extend(extra.into_values());
        self.measure(&arguments)?;

        let failing = (0..).zip(&self.machine.allocations).filter(|&(_, &failed)| failed);
        Some(Test {
            function,
            arguments,
            failing_allocations: failing.map(|(index, _)| index).collect(),
            objects: self.objects,
            stub_calls,
            ending,
            inexact: self.machine.inexact,
            unordered: false,
            stateful: run.stateful,
            repeat: 1,
            coverage: Coverage::new(),
        })
    }

    /// Gives each object the size that the run needs and that its length argument promises.
    fn measure(&mut self, arguments: &[Argument]) -> Option<()> {
        let (program, entry) = (self.machine.program, self.machine.entry);
        for (index, argument) in arguments.iter().enumerate() {
            let length = length_parameter(program, entry, index, self.machine.shape())
                .map(|length| arguments[length].value);
            if let (
                Value::Pointer { object, offset },
                Some(Value::Int(count @ 1..=LONGEST_BUFFER)),
            ) = (argument.value, length)
            {
                let size = program.types[program.types[argument.ty].pointee()?].size.max(1) as i64;
                self.usage
                    .entry(self.handles[object.index()])
                    .or_default()
                    .include(offset..offset + count as i64 * size);
            }
        }
        for (object, handle) in self.objects.iter_mut().zip(&self.handles) {
            let (mut usage, source) = (
                self.usage.remove(handle).unwrap_or_default(),
                &self.machine.memory.objects[*handle as usize],
            );
            let declared = &program.types[object.ty];
            usage.include(0..declared.size.max(1) as i64);
            if let (TypeKind::Char(_), Some(last)) =
                (&declared.kind, object.before.iter().rfind(|cell| cell.value != Value::Int(0)))
            {
                usage.include(0..last.offset + 2);
            }
            object.extent = if source.is_elastic() { usage.extent } else { source.bounds.clone() };
            object.views = usage.views.into_iter().collect();
            if object.home == Home::Heap && object.extent.start < 0 {
                return None;
            }
        }
        Some(())
    }

    fn stub_calls(&mut self) -> Vec<StubCall> {
        let program = self.machine.program;
        (0..self.machine.stub_calls.len())
            .map(|index| {
                let record = &self.machine.stub_calls[index];
                let (id, code, call) = (record.id, record.code, record.call);
                let (signature, hidden) = (
                    program.signature(id.function),
                    usize::from(self.machine.program.has_hidden_result(id.function)),
                );
                let first = record.first_argument + hidden;
                let argument = |(at, &ty): (usize, &TypeId)| match program.types[ty].scalar() {
                    Some(_) => self.value(self.machine.stub_arguments[at], ty, false),
                    None => Value::Unknown,
                };
                let arguments = (first..).zip(&signature.parameters).map(argument).collect();
                let extra = call.arguments[hidden + signature.parameters.len()..]
                    .iter()
                    .map(|&a| program.scalar_of(code, a))
                    .collect();
                let result =
                    (hidden == 1 && !program.functions[id.function].never_returns).then(|| {
                        let region = self.machine.inputs().shape.region(Origin::StubResult(id));
                        let handle = self.machine.memory.object_of(region);
                        Value::Record(self.object(handle, signature.result))
                    });
                StubCall { function: id.function, arguments, extra, result, writes: Vec::new() }
            })
            .collect()
    }

    fn stub_index(&self, id: StubCallId) -> Option<usize> {
        self.machine.stub_calls.iter().position(|record| record.id == id)
    }

    fn stub_output(&mut self, index: usize, argument: u32, cell: Cell) -> Option<StubWrite> {
        let record = &self.machine.stub_calls[index];
        let at = record.first_argument
            + usize::from(self.machine.program.has_hidden_result(record.id.function))
            + argument as usize;
        let (handle, offset) = split(self.machine.stub_arguments[at]);
        if !self.is_nameable(handle) {
            return cell
                .bits
                .is_none()
                .then_some(StubWrite { target: WriteTarget::Argument(argument), cell });
        }
        let target = WriteTarget::Object(self.object(handle, cell.ty));
        cell.bits
            .is_none()
            .then_some(StubWrite { target, cell: Cell { offset: offset + cell.offset, ..cell } })
    }

    /// Whether a test can refer to the object before and after the call.
    fn is_nameable(&mut self, handle: Handle) -> bool {
        let memory = &mut self.machine.memory;
        let origin = memory.objects[handle as usize]
            .region
            .map(|region| memory.inputs.shape.regions[region].origin);
        matches!(origin, Some(Origin::Page(_)))
            || matches!(memory.aim(pointer(handle, 0)), Some(Aim::Into(..)))
    }

    /// `ty` is what the object is taken to hold if nothing declares that.
    fn object(&mut self, handle: Handle, ty: TypeId) -> ObjectId {
        if let Some(known) = self.handles.iter().position(|&other| other == handle) {
            return ObjectId::new(known);
        }
        let (program, shape) = (self.machine.program, self.machine.shape());
        let source = &self.machine.memory.objects[handle as usize];
        let origin = source.region.map(|region| shape.regions[region].origin);
        let (home, name, ty) = match (source.kind, origin) {
            (Kind::Global(id), _) => {
                (Home::Global(id), program.globals[id].name.clone(), source.ty)
            }
            (_, Some(Origin::Page(start))) => (Home::Page(start), "registers".into(), source.ty),
            (kind, Some(origin)) => {
                let home = if kind == Kind::Freed { Home::Heap } else { Home::Test };
                (home, region_name(program, self.machine.entry, shape, origin), source.ty)
            }
            _ => (Home::Made, "made".into(), ty),
        };
        self.handles.push(handle);
        let (address_observed, views, before, after) =
            (self.observed.contains(&handle), Vec::new(), Vec::new(), Vec::new());
        self.objects.add(Object {
            home,
            name,
            ty,
            views,
            extent: 0..0,
            address_observed,
            before,
            after,
        })
    }

    fn input_value(&mut self, read: Read) -> Option<Value> {
        let access = self.machine.shape().slots[read.slot].access;
        Some(match (access.scalar, Aim::of(read.value)) {
            (Scalar::Int(_), _) => Value::Int(read.value),
            (Scalar::Float(float), _) => Value::Float(float.value(read.value)),
            (_, Aim::Address(address)) => Value::Address(address),
            (_, Aim::Function(function)) => Value::Function(function),
            (_, Aim::Into(region, offset)) => {
                let handle = self.machine.memory.object_of(region);
                self.usage.entry(handle).or_default().include(offset..offset);
                Value::Pointer { object: self.object(handle, access.ty), offset }
            }
        })
    }

    /// A value of the run. Only a `result` may lead to what the code made.
    fn value(&mut self, word: Word, ty: TypeId, result: bool) -> Value {
        let (declared, (handle, offset)) = (&self.machine.program.types[ty], split(word));
        match declared.scalar() {
            Some(Scalar::Int(_)) => return Value::Int(word),
            Some(Scalar::Float(float)) => return Value::Float(float.value(word)),
            None if declared.is_record() => return Value::Record(self.object(handle, ty)),
            None => return Value::Unknown,
            Some(Scalar::Pointer) => {}
        }
        let made = self.objects.iter().filter(|object| object.home == Home::Made).count();
        let kind = self.machine.memory.objects[handle as usize].kind;
        let followed = match kind {
            _ if handle == 0 => return Value::Address(offset as u64),
            Kind::Function(id) if self.machine.memory.aim(word).is_some() => {
                return Value::Function(id);
            }
            Kind::Returned | Kind::Freed if result => return Value::Unknown,
            Kind::Heap { .. } => {
                result && (made < MOST_OBJECTS_MADE || self.handles.contains(&handle))
            }
            Kind::Global(id) => self.machine.memory.is_nameable(id) || self.text(id).is_some(),
            _ => self.is_nameable(handle),
        };
        if !followed {
            return Value::NonNull;
        }
        self.usage.entry(handle).or_default().include(offset..offset);
        Value::Pointer { object: self.object(handle, declared.pointee().unwrap_or(ty)), offset }
    }

    /// The cells of a constant string.
    fn text(&self, id: GlobalId) -> Option<Vec<Cell>> {
        let (types, global) = (&self.machine.program.types, &self.machine.program.globals[id]);
        let TypeKind::Array { element, length: Some(length) } = types[global.ty].kind else {
            return None;
        };
        let TypeKind::Char(int) = types[element].kind else { return None };
        let cell = |index: u64| {
            let value = Value::Int(
                int.wrap(global.bytes.get(index as usize).map_or(0, |&byte| byte.into())),
            );
            Cell { offset: index as i64, ty: element, bits: None, value }
        };
        (global.read_only && global.elsewhere.is_none() && length as usize <= MOST_CELLS)
            .then(|| (0..length).map(cell).collect())
    }

    /// The last value written to each place of an object.
    fn after(&mut self, id: ObjectId) -> Vec<Cell> {
        let (program, handle) = (self.machine.program, self.handles[id.index()]);
        let home = self.objects[id].home;
        match home {
            Home::Global(global) if !self.machine.memory.is_nameable(global) => {
                return self.text(global).unwrap_or_default();
            }
            Home::Test if !self.is_nameable(handle) => return Vec::new(),
            _ => {}
        }
        let usage = self.usage.get(&handle).cloned().unwrap_or_default();
        let declared = Some(self.objects[id].ty).filter(|&ty| program.types[ty].size > 0);
        let element = declared
            .or(usage.views.iter().find(|view| view.0 == 0).map(|view| view.1))
            .unwrap_or(program.byte);
        // By first bit, the scalars written so far, with the bit at which each ends.
        let mut latest: BTreeMap<i64, (i64, i64, Access)> = BTreeMap::new();
        for write in usage.writes.iter().rev() {
            let mut leaves = Leaves {
                program,
                range: 0..0,
                all_members: false,
                limit: MOST_CELLS,
                found: Vec::new(),
            };
            match write {
                Write::Scalar(offset, access) => leaves.found.push((*offset, *access)),
                Write::Stretch(range, ty) => {
                    leaves.range = range.clone();
                    leaves.repeat(
                        ty.unwrap_or(element),
                        ty.map_or(0, |_| range.start),
                        i64::MIN..i64::MAX,
                    );
                }
            }
            for (offset, access) in leaves.found {
                let start = 8 * offset + access.bits.map_or(0, |bits| bits.shift.into());
                let end = start
                    + access.bits.map_or(8 * i64::from(access.size), |bits| bits.width.into());
                if latest.range(..end).next_back().is_none_or(|(_, earlier)| earlier.0 <= start) {
                    latest.insert(start, (end, offset, access));
                }
            }
        }
        latest
            .into_values()
            .filter_map(|(_, offset, access)| self.cell(handle, offset, &access))
            .take(MOST_CELLS)
            .collect()
    }

    fn cell(&mut self, handle: Handle, offset: i64, access: &Access) -> Option<Cell> {
        let memory = &mut self.machine.memory;
        let word = memory.load(pointer(handle, offset), access).ok()?;
        let states = &memory.state[memory.position((handle, offset))..][..access.size.into()];
        let holds_address =
            states.iter().any(|&state| state == byte::POINTER || state == byte::POINTER_REST);
        let value = self.value(word, access.ty, true);
        let portable =
            value != Value::Unknown && (!holds_address || access.scalar == Scalar::Pointer);
        portable.then_some(Cell { offset, ty: access.ty, bits: access.bits, value })
    }
}
