//! The library functions that the machine runs itself.

use std::ffi::CString;

use ir::*;

use crate::memory::{Kind, Memory, pointer, split};
use crate::observe::{Scope, Shadow};
use crate::{Halt, Machine};

/// A test makes larger allocations fail, so that it does not depend on the machine's memory.
const LARGEST_ALLOCATION: Word = 1 << 24;

impl<'p> Machine<'p> {
    pub(crate) fn intrinsic(
        &mut self,
        scope: Scope<'p>,
        which: Intrinsic,
        call: &Call,
        callee: FunctionId,
        shadow: &mut impl Shadow,
    ) -> Result<Word, Halt> {
        let argument = |index: usize| {
            call.arguments.get(index).map_or(0, |a| self.registers[a.position(scope.base)])
        };
        let [first, second, third, fourth] = [0, 1, 2, 3].map(argument);
        match which {
            Intrinsic::Malloc => Ok(self.allocate(first, false)),
            Intrinsic::Calloc => Ok(self.allocate(first.saturating_mul(second), true)),
            Intrinsic::Realloc if first == 0 => Ok(self.allocate(second, false)),
            Intrinsic::Realloc => self.reallocate(first, second),
            Intrinsic::Free if first == 0 => Ok(0),
            Intrinsic::Free => self.free(first),
            Intrinsic::Memcpy if overlap(first, second, third) => {
                Err(self.memory.blame(Fault::OverlappingCopy, [split(first).0, 0]))
            }
            Intrinsic::Memcpy | Intrinsic::Memmove => {
                self.memory.copy(first, second, third, None).and(Ok(first))
            }
            Intrinsic::Memset => self.memory.fill(first, second as u8, third, None).and(Ok(first)),
            Intrinsic::Memcmp => {
                self.memory.span(first, third, false, None)?;
                self.memory.span(second, third, false, None)?;
                self.compare_bytes(first, second, third, false)
            }
            Intrinsic::Strcmp => self.compare_bytes(first, second, Word::MAX, true),
            Intrinsic::Strncmp => self.compare_bytes(first, second, third, true),
            Intrinsic::AssertFail => Err(Halt::Fault(Fault::FailedAssertion)),
            Intrinsic::Assume => {
                shadow.assumed(self, call.arguments[0].position(scope.base));
                if first == 0 { Err(Halt::Rejected) } else { Ok(0) }
            }
            Intrinsic::Barrier => Ok(0),
            Intrinsic::Math(name) => {
                let Some(Scalar::Float(ty)) =
                    self.program.types[self.program.signature(callee).result].scalar()
                else {
                    return Err(Halt::Fault(Fault::BadCall));
                };
                let arguments = [first, second, third].map(|word| ty.value(word));
                let (value, exact) = math(name, arguments);
                if let Some(code) = math_error(name, arguments, ty.value(ty.word(value))) {
                    self.set_errno(code)?;
                }
                self.inexact |= !exact || ty == Float::Extended;
                self.memory.debt += 8;
                Ok(ty.word(value))
            }
            Intrinsic::FormatFloat => {
                self.format_float(first, second, third, Float::Double.value(fourth))
            }
            Intrinsic::ParseFloat => {
                let text = CString::new(self.memory.load_text(first, second.min(4096) as i64)?)
                    .unwrap_or_default();
                // SAFETY: the text is terminated, and the end pointer may be null.
                Ok(Float::Double.word(unsafe { libc::strtod(text.as_ptr(), std::ptr::null_mut()) }))
            }
            Intrinsic::Exit | Intrinsic::Setjmp | Intrinsic::Longjmp => {
                unreachable!("these change control flow")
            }
        }
    }

    /// A program that never names `errno` has none.
    fn set_errno(&mut self, code: Word) -> Result<(), Halt> {
        let globals = &self.program.globals;
        let errno = globals.entries().find(|(_, global)| global.is_errno());
        match errno.and_then(|(id, global)| Some((id, Access::whole(self.program, global.ty)?))) {
            Some((id, access)) => {
                self.memory.store(pointer(Memory::global_handle(id), 0), &access, code)
            }
            None => Ok(()),
        }
    }

    fn allocate(&mut self, size: Word, zeroed: bool) -> Word {
        let shape = &mut self.memory.inputs.shape;
        let region = shape.region(Origin::Allocations);
        let flag = Access { scalar: Scalar::Int(Int::BOOL), ..self.memory.byte_access };
        let slot = shape.slot(region, self.allocations.len() as i64, &flag);
        let fails = self.memory.supply(slot, 0) != 0 || size > LARGEST_ALLOCATION;
        self.allocations.push(fails);
        if fails {
            0
        } else {
            pointer(
                self.memory.create(Kind::Heap { zeroed }, self.program.byte, 0..size as i64, None),
                0,
            )
        }
    }

    fn free(&mut self, address: Word) -> Result<Word, Halt> {
        let handle = self.memory.allocation(address)?;
        self.memory.end_lifetime(handle, Kind::Freed);
        Ok(0)
    }

    fn reallocate(&mut self, old: Word, size: Word) -> Result<Word, Halt> {
        let handle = self.memory.allocation(old)? as usize;
        if size == 0 {
            // What this does is up to the C library.
            return Err(Halt::Rejected);
        }
        let new = self.allocate(size, false);
        if new != 0 {
            let kept = size.min(self.memory.objects[handle].bounds.end.into());
            self.memory.copy(new, old, kept, None)?;
            self.free(old)?;
        }
        Ok(new)
    }

    /// Only the sign of the result is portable.
    fn compare_bytes(
        &mut self,
        left: Word,
        right: Word,
        limit: Word,
        text: bool,
    ) -> Result<Word, Halt> {
        for index in 0..limit.min(i64::MAX.into()) as i64 {
            let (left, right) =
                (self.memory.load_byte(left, index)?, self.memory.load_byte(right, index)?);
            if left != right {
                self.fragile = true;
                return Ok(left.cmp(&right) as Word * if self.perturbed { 7 } else { 1 });
            } else if text && left == 0 {
                break;
            } else if self.memory.debt > self.fuel {
                return Err(Halt::TooLarge);
            }
        }
        Ok(0)
    }

    fn format_float(
        &mut self,
        out: Word,
        size: Word,
        format: Word,
        value: f64,
    ) -> Result<Word, Halt> {
        let format = self.memory.load_text(format, 32)?;
        let is_modifier = |byte: &u8| byte.is_ascii_digit() || b"+-# .".contains(byte);
        let longest_number = format.split(|byte| !byte.is_ascii_digit()).map(<[u8]>::len).max();
        match &format[..] {
            [b'%', between @ .., kind]
                if b"aAeEfFgG".contains(kind)
                    && between.iter().all(is_modifier)
                    && longest_number <= Some(3) => {}
            _ => return Err(Halt::Rejected),
        }
        let (format, mut text) = (CString::new(format).unwrap_or_default(), [0u8; 2048]);
        // SAFETY: the format takes exactly one double, as checked above.
        let length =
            unsafe { libc::snprintf(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), value) };
        let kept = (length as usize).min(text.len() - 1).min((size as usize).saturating_sub(1));
        text[kept] = 0;
        for (index, &byte) in (0..size).zip(&text[..=kept]) {
            let address = self.memory.advance(out, index, 1)?;
            self.memory.fill(address, byte, 1, None)?;
        }
        Ok(length.into())
    }
}

fn overlap(to: Word, from: Word, length: Word) -> bool {
    let (to, from) = (split(to), split(from));
    to.0 == from.0 && to.0 != 0 && Word::from(to.1.abs_diff(from.1)) < length
}

/// The result, and whether every C library gives exactly that.
fn math(name: &str, [x, y, z]: [f64; 3]) -> (f64, bool) {
    let exact = match name {
        "ceil" => x.ceil(),
        "copysign" => x.copysign(y),
        "fabs" => x.abs(),
        "floor" => x.floor(),
        "fmax" => x.max(y),
        "fmin" => x.min(y),
        "fmod" => x % y,
        "nearbyint" | "rint" => x.round_ties_even(),
        "round" => x.round(),
        "sqrt" => x.sqrt(),
        "trunc" => x.trunc(),
        _ => return (approximate(name, x, y, z), false),
    };
    (exact, true)
}

fn approximate(name: &str, x: f64, y: f64, z: f64) -> f64 {
    match name {
        "acos" => x.acos(),
        "acosh" => x.acosh(),
        "asin" => x.asin(),
        "asinh" => x.asinh(),
        "atan" => x.atan(),
        "atan2" => x.atan2(y),
        "atanh" => x.atanh(),
        "cbrt" => x.cbrt(),
        "cos" => x.cos(),
        "cosh" => x.cosh(),
        "exp" => x.exp(),
        "exp2" => x.exp2(),
        "expm1" => x.exp_m1(),
        "fma" => x.mul_add(y, z),
        "hypot" => x.hypot(y),
        "log" => x.ln(),
        "log10" => x.log10(),
        "log1p" => x.ln_1p(),
        "log2" => x.log2(),
        "pow" => x.powf(y),
        "sin" => x.sin(),
        "sinh" => x.sinh(),
        "tan" => x.tan(),
        "tanh" => x.tanh(),
        _ => unreachable!("{name} is not in MATH_FUNCTIONS"),
    }
}

/// What glibc puts in `errno` for this result. Absent arguments are zero.
fn math_error(name: &str, arguments: [f64; 3], result: f64) -> Option<Word> {
    let underflows =
        result == 0.0 && (matches!(name, "exp" | "exp2") || name == "pow" && arguments[0] != 0.0);
    match name {
        "fma" => None,
        _ if result.is_nan() && !arguments.iter().any(|x| x.is_nan()) => Some(libc::EDOM.into()),
        _ if !arguments.iter().all(|x| x.is_finite()) => None,
        _ => (result.is_infinite() || underflows).then_some(libc::ERANGE.into()),
    }
}
