//! Entering and leaving functions, and standing in for those that are stubs.

use std::ops::Range;

use ir::*;

use crate::memory::{Handle, Kind, Memory, pointer, split};
use crate::observe::{Scope, Shadow};
use crate::{Halt, Machine, Observer};

const DEEPEST_CALL: usize = 260;
/// A test that scripts more is of no use to a reader.
const MOST_STUB_CALLS: usize = 160;
/// A whole program takes all of its inputs from stubs.
const MOST_STUB_CALLS_OF_PROGRAM: usize = 4096;
/// How much of a buffer of unknown length a stub may fill.
const LONGEST_OUTPUT: i64 = 1024;

pub(crate) struct Frame<'p> {
    pub function: FunctionId,
    pub code: &'p Code,
    pub next: Label,
    /// Where its registers and its locals start.
    pub base: usize,
    locals: usize,
    /// The register that waits for its result.
    result: Option<usize>,
    extra: Handle,
}

/// Where a `longjmp` to `buffer` resumes.
pub(crate) struct Landing {
    buffer: Word,
    depth: usize,
    next: Label,
    result: Option<usize>,
}

pub(crate) struct StubRecord<'p> {
    pub id: StubCallId,
    pub code: &'p Code,
    pub call: &'p Call,
    /// Where its arguments start in the machine's list.
    pub first_argument: usize,
}

impl<'p> Machine<'p> {
    #[inline]
    fn push_frame(
        &mut self,
        function: FunctionId,
        code: &'p Code,
        base: usize,
        result: Option<usize>,
    ) {
        if self.registers.len() < base + code.registers.len() {
            self.registers.resize(base + code.registers.len(), 0);
        }
        let locals = self.locals.len();
        self.locals.resize(locals + code.locals.len(), 0);
        self.frames.push(Frame { function, code, next: 0, base, locals, result, extra: 0 });
    }

    /// Runs the entry or one of its contracts on the arguments in these registers.
    pub(crate) fn call_outermost(
        &mut self,
        function: FunctionId,
        arguments: Range<usize>,
        observer: &mut impl Observer,
        shadow: &mut impl Shadow,
    ) -> Result<Option<Word>, Halt> {
        let code = self.program.functions[function].code().ok_or(Halt::Rejected)?;
        let base = self.check_register() + 1;
        let result =
            if function == self.entry { self.result_register() } else { self.check_register() };
        self.push_frame(function, code, base, Some(result));
        for (to, from) in (base..base + code.registers.len()).zip(arguments) {
            self.registers[to] = self.registers[from];
            shadow.assigned(to, Some(from));
        }
        self.execute(observer, shadow)
    }

    #[inline]
    pub(crate) fn local(&mut self, code: &Code, local: LocalId) -> Handle {
        let index = self.frames.last().expect("a running function").locals + local.index();
        if self.locals[index] == 0 {
            let ty = code.locals[local].ty;
            self.locals[index] =
                self.memory.create(Kind::Local, ty, 0..self.program.types[ty].size as i64, None);
        }
        self.locals[index]
    }

    pub(crate) fn extra_arguments(&mut self) -> Word {
        if self.frames.len() == 1 {
            let region = self.memory.inputs.shape.region(Origin::VarArgs);
            return pointer(self.memory.object_of(region), 0);
        }
        pointer(self.frames.last().expect("a running function").extra, 0)
    }

    fn pop_frame(&mut self) -> Frame<'p> {
        let frame = self.frames.pop().expect("a running function");
        while self.locals.len() > frame.locals {
            if let Some(handle @ 1..) = self.locals.pop() {
                self.memory.release(handle);
            }
        }
        while self.landings.last().is_some_and(|landing| landing.depth > self.frames.len()) {
            self.landings.pop();
        }
        frame
    }

    #[inline]
    pub(crate) fn leave(
        &mut self,
        value: Option<usize>,
        shadow: &mut impl Shadow,
    ) -> Result<(), Halt> {
        match (self.pop_frame().result, value) {
            (Some(to), Some(from)) => {
                self.registers[to] = self.registers[from];
                shadow.assigned(to, Some(from));
            }
            (Some(_), None) if !self.frames.is_empty() => {
                return Err(Halt::Fault(Fault::UninitialisedRead));
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn call(
        &mut self,
        scope: Scope<'p>,
        call: &'p Call,
        shadow: &mut impl Shadow,
    ) -> Result<(), Halt> {
        let target = self.registers[call.callee.position(scope.base)];
        let Kind::Function(callee) = self.memory.objects[split(target).0 as usize].kind else {
            let fault = if target == 0 { Fault::NullDereference } else { Fault::BadCall };
            return Err(self.memory.blame(fault, [split(target).0, 0]));
        };
        let result = call.result.map(|reg| scope.base + reg.index());
        let declared = self.program.signature(callee).parameters.len()
            + usize::from(self.returns_record(callee));
        let indirect = matches!(call.callee.source(), Source::Reg(_));
        if call.arguments.len() < declared || indirect && !self.fits(scope.code, call, callee) {
            return Err(Halt::Fault(Fault::BadCall));
        }
        match &self.program.functions[callee].body {
            Body::Code(_) if self.frames.len() == DEEPEST_CALL => Err(Halt::TooLarge),
            Body::Code(code) => {
                let base = scope.base + scope.code.registers.len();
                self.push_frame(callee, code, base, result);
                for (to, argument) in (base..).zip(&call.arguments[..declared]) {
                    self.registers[to] = self.registers[argument.position(scope.base)];
                    shadow.assigned(to, Some(argument.position(scope.base)));
                }
                match self.program.signature(callee).variadic {
                    true => self.spill(scope, &call.arguments[declared..], shadow),
                    false => Ok(()),
                }
            }
            Body::Intrinsic(Intrinsic::Setjmp) => {
                let buffer = self.registers[call.arguments[0].position(scope.base)];
                self.landings.push(Landing {
                    buffer,
                    depth: self.frames.len(),
                    next: scope.at.label + 1,
                    result,
                });
                self.deliver(result, 0, shadow);
                Ok(())
            }
            Body::Intrinsic(Intrinsic::Longjmp) => self.long_jump(scope, call, callee, shadow),
            Body::Intrinsic(Intrinsic::Exit) => {
                self.note_stub_call(scope, call, callee).and(Err(Halt::Left))
            }
            &Body::Intrinsic(which) => {
                let value = self.intrinsic(scope, which, call, callee, shadow)?;
                result.inspect(|&to| shadow.assigned(to, None));
                shadow.intrinsic(self, scope, which, call, value);
                result.inspect(|&to| self.registers[to] = value);
                Ok(())
            }
            Body::Stub => self.stub(scope, call, callee, shadow),
        }
    }

    fn deliver(&mut self, result: Option<usize>, value: Word, shadow: &mut impl Shadow) {
        if let Some(to) = result {
            self.registers[to] = value;
            shadow.assigned(to, None);
        }
    }

    /// Whether a call through a pointer passes and expects what the callee does.
    fn fits(&self, code: &Code, call: &Call, callee: FunctionId) -> bool {
        let (types, signature) = (&self.program.types, self.program.signature(callee));
        let arguments = &call.arguments[usize::from(self.returns_record(callee))..];
        let passed = |(&argument, &ty): (&Operand, &TypeId)| {
            self.program.scalar_of(code, argument) == types[ty].scalar().unwrap_or(Scalar::Pointer)
        };
        (signature.variadic || arguments.len() == signature.parameters.len())
            && arguments.iter().zip(&signature.parameters).all(passed)
            && call
                .result
                .is_none_or(|reg| Some(code.registers[reg].ty) == types[signature.result].scalar())
    }

    /// Lays out the extra arguments of the call that was just entered.
    fn spill(
        &mut self,
        caller: Scope,
        extra: &[Operand],
        shadow: &mut impl Shadow,
    ) -> Result<(), Halt> {
        let handle = self.memory.create(
            Kind::Local,
            self.program.byte,
            0..extra.len() as i64 * ARGUMENT_STRIDE,
            None,
        );
        self.locals.push(handle);
        self.frames.last_mut().expect("a running function").extra = handle;
        for (index, &argument) in (0..).zip(extra) {
            let scalar = self.program.scalar_of(caller.code, argument);
            let size = match scalar {
                Scalar::Int(int) => int.bits.div_ceil(8),
                Scalar::Float(Float::Single) => 4,
                Scalar::Float(Float::Double) => 8,
                Scalar::Float(Float::Extended) => 16,
                Scalar::Pointer => self.program.target.pointer_bytes,
            };
            let access = Access { scalar, size, ..self.memory.byte_access };
            let (from, address) =
                (argument.position(caller.base), pointer(handle, index * ARGUMENT_STRIDE));
            self.memory.store(address, &access, self.registers[from])?;
            shadow.spilled(self, from, address, &access);
        }
        Ok(())
    }

    fn long_jump(
        &mut self,
        scope: Scope<'p>,
        call: &'p Call,
        callee: FunctionId,
        shadow: &mut impl Shadow,
    ) -> Result<(), Halt> {
        let [buffer, value] =
            [0, 1].map(|index| self.registers[call.arguments[index].position(scope.base)]);
        let Some(&Landing { depth, next, result, .. }) =
            self.landings.iter().rfind(|l| l.buffer == buffer)
        else {
            return self.note_stub_call(scope, call, callee).and(Err(Halt::Left));
        };
        while self.frames.len() > depth {
            self.pop_frame();
        }
        self.frames[depth - 1].next = next;
        self.deliver(result, if value == 0 { 1 } else { value }, shadow);
        Ok(())
    }

    fn note_stub_call(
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

    fn stub(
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
        let hidden = usize::from(self.returns_record(callee));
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
