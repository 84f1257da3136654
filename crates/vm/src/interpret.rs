//! The instruction loop.

use ir::*;

use crate::memory::{Kind, pointer, split};
use crate::observe::{Scope, Shadow};
use crate::{Comparison, Halt, Machine, Observer, Point};

impl<'p> Machine<'p> {
    #[inline(always)]
    fn compare(
        &mut self,
        relation: Relation,
        ty: Scalar,
        left: Word,
        right: Word,
    ) -> Result<Comparison, Halt> {
        let holds = match ty {
            Scalar::Int(int) => int.compare(relation, left, right),
            Scalar::Float(float) => relation.holds(float.value(left), float.value(right)),
            Scalar::Pointer if matches!(relation, Relation::Eq | Relation::Ne) => {
                relation.holds(left, right)
            }
            Scalar::Pointer => {
                let (left, right) = self.memory.related(left, right)?;
                relation.holds(left, right)
            }
        };
        Ok(Comparison { relation, ty, left, right, holds })
    }

    #[inline(always)]
    fn convert(&mut self, from: Scalar, into: Scalar, value: Word) -> Result<Word, Halt> {
        match (from, into) {
            (Scalar::Int(_), Scalar::Int(into)) => Ok(into.wrap(value)),
            (Scalar::Pointer, Scalar::Pointer) => Ok(value),
            (_, Scalar::Pointer) => Ok(self.memory.pointer_at(value as u64)),
            (Scalar::Pointer, _) => {
                convert(from, into, self.memory.address_of(value).into()).map_err(Halt::Fault)
            }
            _ => convert(from, into, value).map_err(Halt::Fault),
        }
    }

    /// Runs until the outermost frame returns. After [`Halt::OutOfFuel`] it can be called again.
    pub(crate) fn execute<O: Observer, S: Shadow>(
        &mut self,
        observer: &mut O,
        shadow: &mut S,
    ) -> Result<Option<Word>, Halt> {
        let accesses = self.program.accesses.as_slice();
        let mut fuel = self.fuel;
        'frames: loop {
            let frame = self.frames.last().expect("a running function");
            let (function, code, base, mut next) =
                (frame.function, frame.code, frame.base, frame.next as usize);
            let insts = &code.insts[..];

            macro_rules! here {
                () => {
                    Point {
                        function,
                        label: (next as Label).wrapping_sub(1),
                        fuel,
                        reads: self.memory.reads.len() as u32,
                    }
                };
            }
            macro_rules! scope {
                () => {
                    Scope { code, base, at: here!() }
                };
            }
            macro_rules! suspend {
                () => {{
                    (self.at, self.fuel) = (here!(), fuel);
                    self.frames.last_mut().expect("a running function").next = next as Label;
                }};
            }
            macro_rules! check {
                ($result:expr) => {
                    match $result {
                        Ok(value) => value,
                        Err(halt) => {
                            (self.at, self.fuel) = (here!(), fuel);
                            return Err(halt);
                        }
                    }
                };
            }
            macro_rules! get {
                ($operand:expr) => {
                    self.registers[$operand.position(base)]
                };
            }
            macro_rules! set {
                ($reg:expr, $value:expr) => {{
                    let value: Word = $value;
                    self.registers[base + $reg.index()] = value;
                }};
            }
            // Every loop and recursion passes through here.
            macro_rules! go {
                ($target:expr) => {{
                    next = $target as usize;
                    if fuel < self.memory.debt {
                        self.frames.last_mut().expect("a running function").next = next as Label;
                        (self.at, self.fuel) =
                            (Point { function, label: next as Label, fuel, reads: 0 }, fuel);
                        return Err(Halt::OutOfFuel);
                    }
                }};
            }

            loop {
                let inst = &insts[next];
                next += 1;
                fuel -= 1;
                if S::ACTIVE {
                    shadow.before(self, scope!(), inst);
                }
                match *inst {
                    Inst::Copy { to, from } => set!(to, get!(from)),
                    Inst::Int { op, ty, to, left, right } => {
                        set!(
                            to,
                            check!(ty.apply(op, get!(left), get!(right)).map_err(Halt::Fault))
                        );
                    }
                    Inst::Float { op, ty, to, left, right } => {
                        self.inexact |= ty == Float::Extended;
                        set!(to, ty.apply(op, get!(left), get!(right)));
                    }
                    Inst::Compare { relation, ty, to, left, right } => {
                        let comparison =
                            check!(self.compare(relation, ty, get!(left), get!(right)));
                        observer.compared(here!(), None, comparison);
                        set!(to, comparison.holds.into());
                    }
                    Inst::Convert { from, into, to, value } => {
                        set!(to, check!(self.convert(from, into, get!(value))))
                    }
                    Inst::Offset { to, base: start, index, stride } => {
                        set!(to, check!(self.memory.advance(get!(start), get!(index), stride)));
                    }
                    Inst::Difference { to, left, right, stride } => {
                        let (left, right) = check!(self.memory.related(get!(left), get!(right)));
                        set!(to, (left.wrapping_sub(right) / i64::from(stride.max(1))).into());
                    }
                    Inst::CheckIndex { index, length } => {
                        check!(require((get!(index) as u128) < length.into(), Fault::OutOfBounds));
                    }
                    Inst::CheckPointer { pointer, align } => {
                        check!(self.memory.check_pointer(get!(pointer), align));
                    }
                    Inst::Require { holds, fault } => check!(require(get!(holds) != 0, fault)),
                    Inst::Local { to, local } => set!(to, pointer(self.local(code, local), 0)),
                    Inst::Forget { local } => {
                        let handle = self.local(code, local);
                        self.memory.forget(handle);
                    }
                    Inst::Alloca { to, size } => {
                        let size = check!(
                            i32::try_from(get!(size))
                                .ok()
                                .filter(|size| (1..1 << 17).contains(size))
                                .ok_or(Halt::TooLarge)
                        );
                        let handle = self.memory.create(
                            Kind::Local,
                            self.program.byte,
                            0..size.into(),
                            None,
                        );
                        self.locals.push(handle);
                        set!(to, pointer(handle, 0));
                    }
                    Inst::VarArgs { to } => set!(to, self.extra_arguments()),
                    Inst::Load { to, address, offset, access } => {
                        set!(
                            to,
                            check!(
                                self.memory.load(
                                    displace(get!(address), offset),
                                    &accesses[access.index()]
                                )
                            )
                        );
                    }
                    Inst::Store { value, address, offset, access } => {
                        check!(self.memory.store(
                            displace(get!(address), offset),
                            &accesses[access.index()],
                            get!(value)
                        ));
                    }
                    Inst::CopyObject { to, from, ty } => {
                        check!(self.memory.copy(
                            get!(to),
                            get!(from),
                            self.program.types[ty].size.into(),
                            Some(ty)
                        ));
                    }
                    Inst::Zero { address, ty } => {
                        check!(self.memory.fill(
                            get!(address),
                            0,
                            self.program.types[ty].size.into(),
                            Some(ty)
                        ));
                    }
                    Inst::Jump { target } => go!(target),
                    Inst::Branch { relation, ty, left, right, targets, condition } => {
                        let comparison =
                            check!(self.compare(relation, ty, get!(left), get!(right)));
                        observer.compared(here!(), condition, comparison);
                        go!(targets[usize::from(comparison.holds)]);
                    }
                    Inst::Switch { value, table } => {
                        let (table, value) = (&code.tables[table], get!(value));
                        let after = table.arms.partition_point(|arm| arm.low <= value);
                        let arm = after.checked_sub(1).filter(|&arm| value <= table.arms[arm].high);
                        observer.switched(here!(), table, value, arm);
                        go!(arm.map_or(table.default, |arm| table.arms[arm].target));
                    }
                    Inst::JumpIfReversed { target } => {
                        self.fragile = true;
                        if self.perturbed {
                            next = target as usize;
                        }
                    }
                    Inst::Call { call } => {
                        fuel -= 4;
                        suspend!();
                        if fuel < -LONGEST_STRETCH {
                            return Err(Halt::TooLarge);
                        }
                        self.call(scope!(), &code.calls[call], shadow)?;
                        continue 'frames;
                    }
                    Inst::Return { value } => {
                        self.fuel = fuel;
                        let from = value.map(|value| value.position(base));
                        check!(self.leave(from, shadow));
                        if self.frames.is_empty() {
                            return Ok(from.map(|from| self.registers[from]));
                        }
                        continue 'frames;
                    }
                    Inst::Reach { statement } => observer.statement(statement),
                    Inst::Unsupported { construct } => check!(Err(Halt::Unsupported(construct))),
                }
                if S::ACTIVE {
                    shadow.after(self, scope!(), inst);
                }
            }
        }
    }
}

/// How far calls alone, with no branch between them, may overdraw the fuel.
const LONGEST_STRETCH: i64 = 100_000;

#[inline(always)]
fn require(holds: bool, fault: Fault) -> Result<(), Halt> {
    if holds { Ok(()) } else { Err(Halt::Fault(fault)) }
}

#[inline(always)]
pub(crate) fn displace(address: Word, offset: i32) -> Word {
    let (handle, start) = split(address);
    // A member of null is null, however far in it lies.
    pointer(handle, if address == 0 { 0 } else { start.wrapping_add(offset.into()) })
}
