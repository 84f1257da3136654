//! Entering and leaving functions.

use std::ops::Range;

use ir::*;

use crate::memory::{Handle, Kind, pointer, split};
use crate::observe::{Scope, Shadow};
use crate::{Halt, Machine, Observer};

const DEEPEST_CALL: usize = 260;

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
            + usize::from(self.program.has_hidden_result(callee));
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
        let arguments = &call.arguments[usize::from(self.program.has_hidden_result(callee))..];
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
}
