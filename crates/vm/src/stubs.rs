//! Standing in for the functions that nothing defines.

use std::ops::Range;

use ir::*;

use crate::memory::{Kind, Memory, pointer, split};
use crate::observe::{Scope, Shadow};
use crate::{Halt, Machine};

/// A test that scripts more is of no use to a reader.
const MOST_STUB_CALLS: usize = 160;
/// A whole program takes all of its inputs from stubs.
const MOST_STUB_CALLS_OF_PROGRAM: usize = 4096;
/// How much of a buffer of unknown length a stub may fill.
const LONGEST_OUTPUT: i64 = 1024;

pub(crate) struct StubRecord<'p> {
    pub id: StubCallId,
    pub code: &'p Code,
    pub call: &'p Call,
    /// Where its arguments start in the machine's list.
    pub first_argument: usize,
}

impl<'p> Machine<'p> {
    pub(crate) fn note_stub_call(
        &mut self,
        scope: Scope<'p>,
        call: &'p Call,
        function: FunctionId,
    ) -> Result<StubCallId, Halt> {
        let most = self.program.whole.map_or(MOST_STUB_CALLS, |_| MOST_STUB_CALLS_OF_PROGRAM);
        if self.stub_calls.len() == most {
            return Err(Halt::TooLarge);
        }
        let id = StubCallId { function, call: self.stub_counts[function.index()] };
        self.stub_counts[function.index()] += 1;
        self.stub_calls.push(StubRecord {
            id,
            code: scope.code,
            call,
            first_argument: self.stub_arguments.len(),
        });
        self.stub_arguments
            .extend(call.arguments.iter().map(|a| self.registers[a.position(scope.base)]));
        self.memory.debt += 20;
        Ok(id)
    }

    pub(crate) fn stub(
        &mut self,
        scope: Scope<'p>,
        call: &'p Call,
        callee: FunctionId,
        shadow: &mut impl Shadow,
    ) -> Result<(), Halt> {
        let program = self.program;
        let id = self.note_stub_call(scope, call, callee)?;
        if program.functions[callee].never_returns {
            return Err(Halt::Left);
        }
        let signature = program.signature(callee);
        let hidden = usize::from(self.program.has_hidden_result(callee));
        for (index, &argument) in call.arguments[hidden..].iter().enumerate() {
            if program.scalar_of(scope.code, argument) == Scalar::Pointer {
                let value = self.registers[argument.position(scope.base)];
                if index == 0 && program.whole.is_some() && program.functions[callee].fills_input()
                {
                    self.fill_input(scope, call, id)?;
                } else if let Some(range) =
                    self.output_range(value, signature.parameters.get(index).copied())
                {
                    self.memory.clobber(
                        split(value).0,
                        range,
                        Origin::StubOutput(id, index as u32),
                    );
                }
            }
        }
        self.clobber_globals(id);

        if hidden == 1 {
            let region = self.memory.inputs.shape.region(Origin::StubResult(id));
            let size = program.types[signature.result].size;
            let source = self.memory.create_input(region, signature.result, 0..size as i64);
            let place = self.registers[call.arguments[0].position(scope.base)];
            self.memory.copy(place, pointer(source, 0), size.into(), Some(signature.result))?;
        } else if let Some((to, access)) = call.result.zip(Access::whole(program, signature.result))
        {
            let shape = &mut self.memory.inputs.shape;
            let region = shape.region(Origin::StubResult(id));
            let slot = shape.slot(region, 0, &access);
            self.registers[scope.base + to.index()] = self.memory.supply(slot, 0);
            shadow.supplied(self, scope.base + to.index());
        }
        Ok(())
    }

    /// `klee_make_symbolic` is told the size, and CREST's functions have it from their types.
    fn fill_input(&mut self, scope: Scope, call: &Call, id: StubCallId) -> Result<(), Halt> {
        let argument =
            |index: usize| Some(self.registers[call.arguments.get(index)?.position(scope.base)]);
        let types = &self.program.types;
        let declared = self.program.signature(id.function).parameters.first();
        let pointee = declared.and_then(|&ty| types[ty].pointee()).map(|ty| types[ty].size.into());
        let size = argument(1).or(pointee).unwrap_or(0).clamp(0, i32::MAX.into()) as i64;
        let (handle, offset) = split(argument(0).unwrap_or(0));
        self.memory.make_input(handle, offset..offset + size, Origin::StubOutput(id, 0))
    }

    /// The bytes that a stub may write through an argument of the declared type, if it has one.
    fn output_range(&self, argument: Word, declared: Option<TypeId>) -> Option<Range<i64>> {
        let (types, (handle, offset)) = (&self.program.types, split(argument));
        let object = &self.memory.objects[handle as usize];
        let pointee = match declared {
            Some(ty) => Some(&types[types[ty].pointee()?]),
            None if object.kind == Kind::Local => None,
            None => return None,
        };
        let end = match object.kind {
            _ if pointee.is_some_and(|pointee| pointee.is_const) => return None,
            Kind::Local | Kind::Heap { .. } | Kind::Global(_) => object.bounds.end,
            Kind::Input if offset >= object.window.start => object.window.end,
            _ => return None,
        };
        let in_array = !types[object.ty].is_record();
        let size = pointee
            .filter(|p| p.size > 1 && (p.is_record() || !in_array))
            .map_or(LONGEST_OUTPUT, |p| p.size as i64);
        Some(offset..end.min(offset + size)).filter(|range| !range.is_empty())
    }

    /// A stub can name the project's shared globals, and an interrupt may change volatile ones meanwhile.
    fn clobber_globals(&mut self, id: StubCallId) {
        let from_library = self.program.functions[id.function].provenance == Provenance::Library;
        for index in 0..self.memory.touched_globals.len() {
            let global_id = self.memory.touched_globals[index];
            let global = &self.program.globals[global_id];
            let changeable = match global.storage {
                _ if !self.memory.is_input(global_id) || global.read_only => false,
                _ if self.program.types[global.ty].is_volatile => true,
                Storage::Public | Storage::Undefined => !from_library,
                Storage::Private => false,
                Storage::Library | Storage::Hidden => true,
            };
            if changeable {
                let handle = Memory::global_handle(global_id);
                let window = self.memory.objects[handle as usize].window.clone();
                self.memory.clobber(handle, window, Origin::StubEffect(id, global_id));
            }
        }
    }
}
