//! Finding, reading and writing objects.

use ir::*;

use super::assemble::Item;
use super::{Home, Lowering};
use crate::ast::*;

#[derive(Clone, Copy)]
pub(super) enum Place {
    Register(Reg),
    Memory(Memory),
}

#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub base: Operand,
    offset: i64,
    ty: TypeId,
    /// What the declarations promise that the address is a multiple of.
    align: u32,
    bits: Option<Bits>,
    within: Option<(TypeId, u32)>,
    /// The same promise for the start of that record.
    record_align: u32,
    is_pointee: bool,
    /// The pointer that it is a member or an element through, with the alignment that this must have.
    through: Option<(Operand, u32)>,
}

/// The VM's objects start at multiples of this.
const MOST_ALIGNED: u32 = 16;

/// The alignment at `offset` bytes into something with alignment `align`.
fn aligned(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align.max(1)) | offset).trailing_zeros()
}

impl Lowering<'_> {
    fn object(&self, base: Operand, ty: TypeId) -> Memory {
        let align = self.linker.types[ty].align;
        Memory {
            base,
            offset: 0,
            ty,
            align,
            bits: None,
            within: None,
            record_align: align,
            is_pointee: false,
            through: None,
        }
    }

    pub(super) fn variable(&mut self, variable: VariableId) -> Place {
        let base = match self.home(variable) {
            Home::Register(reg) => return Place::Register(reg),
            Home::Passed(reg) => reg.into(),
            Home::Local(local) => self.compute(Scalar::Pointer, |to| Inst::Local { to, local }),
        };
        Place::Memory(self.object(base, self.definition.variables[variable].ty))
    }

    pub(super) fn place(&mut self, expr: &Expr) -> Place {
        match expr.kind {
            Kind::Variable(variable) => self.variable(variable),
            _ => Place::Memory(self.memory(expr, 0)),
        }
    }

    /// `slack` is one where the element just past an array will do.
    pub(super) fn memory(&mut self, expr: &Expr, slack: u32) -> Memory {
        let base = match &expr.kind {
            Kind::Variable(variable) => match self.variable(*variable) {
                Place::Memory(memory) => return memory,
                Place::Register(_) => unreachable!("a variable whose address is used is in memory"),
            },
            Kind::Global(global) => {
                if self.linker.unreadable.contains(global) {
                    let name = &self.linker.program.globals[*global].name;
                    self.unsupported(format!("the initialiser of `{name}`"));
                }
                self.constant(Constant::Global { global: *global, offset: 0 })
            }
            Kind::Text(bytes) => {
                let global = self.linker.literal(bytes, expr.ty);
                self.constant(Constant::Global { global, offset: 0 })
            }
            Kind::Function(function) => self.constant(Constant::Function(*function)),
            Kind::Deref(pointer) => return self.pointee(pointer, expr.ty),
            Kind::Member { record, offset, bits } => {
                let outer = self.memory(record, 0);
                return self.part(outer, expr.ty, *offset, *bits);
            }
            Kind::Element { array, index, length } => {
                return self.element(expr, array, index, length.map(|n| n + slack));
            }
            _ => {
                let address = self.value(expr);
                self.convert(address, Scalar::Pointer)
            }
        };
        self.object(base, expr.ty)
    }

    fn pointee(&mut self, pointer: &Expr, ty: TypeId) -> Memory {
        let is_element = matches!(pointer.kind, Kind::Offset { .. });
        let (pointer, offset) = match &pointer.kind {
            Kind::Offset { pointer: base, index, stride } => {
                match index.constant().map(i32::try_from) {
                    Some(Ok(index)) => (&**base, i64::from(index) * i64::from(*stride)),
                    _ => (pointer, 0),
                }
            }
            _ => (pointer, 0),
        };
        let base = self.value(pointer);
        Memory {
            offset,
            is_pointee: true,
            through: is_element.then_some((base, 1)),
            ..self.object(base, ty)
        }
    }

    fn part(&self, outer: Memory, ty: TypeId, offset: u64, bits: Option<Bits>) -> Memory {
        let is_record = self.linker.types[outer.ty].is_record();
        let within = outer.within.or(is_record.then_some((outer.ty, 0)));
        Memory {
            base: outer.base,
            offset: outer.offset + offset as i64,
            ty,
            align: aligned(outer.align, offset),
            bits,
            within: within.map(|(record, start)| (record, start + offset as u32)),
            record_align: if outer.within.is_some() { outer.record_align } else { outer.align },
            is_pointee: false,
            through: (outer.is_pointee && is_record)
                .then_some((outer.base, outer.align))
                .or(outer.through),
        }
    }

    fn element(&mut self, expr: &Expr, array: &Expr, index: &Expr, length: Option<u32>) -> Memory {
        let (mut outer, mut position) = (None, None);
        self.unsequenced(&[array, index], &mut |lowering, which| match which {
            0 => outer = Some(lowering.memory(array, 0)),
            _ => position = Some(lowering.operand(lowering.narrowest(index))),
        });
        let (outer, index) = outer.zip(position).expect("both operands were lowered");
        self.location = self.definition.locations[expr.node as usize];
        let stride = self.linker.types[expr.ty].size;
        let known = self.as_word(index).and_then(|index| i32::try_from(index).ok());
        if let Some(length) =
            length.filter(|&length| known.is_none_or(|index| index as u32 >= length))
        {
            self.emit(Inst::CheckIndex { index, length });
        }
        let (base, offset) = match known {
            Some(index) => (outer.base, outer.offset + i64::from(index) * stride as i64),
            None => (self.offset(outer.base, index, stride as i32), outer.offset),
        };
        Memory {
            base,
            offset,
            ty: expr.ty,
            align: aligned(outer.align, stride),
            bits: None,
            within: None,
            is_pointee: false,
            ..outer
        }
    }

    pub(super) fn offset(&mut self, base: Operand, index: Operand, stride: i32) -> Operand {
        let distance = self.as_word(index).map(|index| (index as i64).wrapping_mul(stride.into()));
        match (self.as_constant(base), distance) {
            (_, Some(0)) => base,
            (Some(Constant::Global { global, offset }), Some(distance)) => {
                self.constant(Constant::Global { global, offset: offset.wrapping_add(distance) })
            }
            _ => self.compute(Scalar::Pointer, |to| Inst::Offset { to, base, index, stride }),
        }
    }

    pub(super) fn check_pointer(&mut self, pointer: Operand, align: u32) {
        if !matches!(
            self.as_constant(pointer),
            Some(Constant::Global { .. } | Constant::Function(_))
        ) {
            self.emit(Inst::CheckPointer { pointer, align: align.clamp(1, MOST_ALIGNED) });
        }
    }

    /// Not even the first member of a record may be named through a null or misaligned pointer.
    fn check_member(&mut self, memory: Memory) {
        if let Some((pointer, align)) = memory.through {
            self.check_pointer(pointer, align);
        }
    }

    pub(super) fn address(&mut self, memory: Memory) -> Operand {
        self.check_member(memory);
        let distance = self.word(Scalar::Int(Int::I64), memory.offset.into());
        self.offset(memory.base, distance, 1)
    }

    /// The address, offset and description for a load or a store; `None` for an aggregate.
    fn access(&mut self, memory: Memory) -> Option<(Operand, i32, AccessId)> {
        let Memory { ty, bits, within, .. } = memory;
        // As with a volatile, no proof may assume that two reads of an atomic agree.
        let is_atomic = self.linker.types.atomic.contains(&ty);
        let ty = self.linker.types.qualified(ty, false, is_atomic);
        let declared = &self.linker.types[ty];
        let (size, scalar) = (bits.map_or(declared.size, Bits::bytes) as u8, declared.scalar()?);
        let (align, inside) = match within {
            Some((_, inside)) => (memory.record_align, inside),
            None => (declared.align.min(memory.align), 0),
        };
        let align = align.clamp(1, MOST_ALIGNED);
        if within.is_none() && memory.through.is_some_and(|through| through.1 > align) {
            self.check_member(memory);
        }
        let (align, phase) = (align as u8, (inside % align) as u8);
        let access = Access { ty, scalar, size, align, phase, bits, within };
        let add = || self.linker.program.accesses.add(access);
        let access = *self.pools.accesses.entry(access).or_insert_with(add);
        Some(match i32::try_from(memory.offset) {
            Ok(offset) => (memory.base, offset, access),
            Err(_) => (self.address(memory), 0, access),
        })
    }

    /// An aggregate's value is its address.
    pub(super) fn load(&mut self, place: &Place) -> Operand {
        let memory = match *place {
            Place::Register(reg) => return reg.into(),
            Place::Memory(memory) => memory,
        };
        let is_atomic = self.linker.types.atomic.contains(&memory.ty);
        if is_atomic {
            self.barrier();
        }
        if let Some((address, offset, access)) = self.access(memory) {
            let ty = self.linker.types.register(memory.ty);
            return self.compute(ty, |to| Inst::Load { to, address, offset, access });
        }
        let from = self.address(memory);
        if !is_atomic && !self.linker.types[memory.ty].is_volatile {
            return from;
        }
        // Whoever takes the value copies it by another type, which would hide that it is volatile.
        let (to, ty) =
            (self.scratch(memory.ty), self.linker.types.qualified(memory.ty, false, true));
        self.emit(Inst::CopyObject { to, from, ty });
        to
    }

    /// Returns an operand that has the value, which `value` itself may no longer have.
    pub(super) fn store(&mut self, place: &Place, value: Operand) -> Operand {
        match *place {
            Place::Register(reg) => {
                self.copy(reg, value);
                return reg.into();
            }
            Place::Memory(memory) => match self.access(memory) {
                Some((address, offset, access)) => {
                    self.emit(Inst::Store { value, address, offset, access })
                }
                None => {
                    let to = self.address(memory);
                    self.emit(Inst::CopyObject { to, from: value, ty: memory.ty });
                }
            },
        }
        value
    }

    /// What a bit-field keeps of a value that is stored in it.
    pub(super) fn kept(&mut self, place: &Place, value: Operand) -> Operand {
        match (place, self.scalar_of(value)) {
            (Place::Memory(Memory { bits: Some(bits), .. }), whole @ Scalar::Int(int))
                if bits.width < int.bits =>
            {
                let (signed, spare) =
                    (int.signed, self.word(whole, (int.bits - bits.width).into()));
                let unsigned = Int { signed: false, ..int };
                let left = self.convert(value, Scalar::Int(unsigned));
                let high = self.compute(Scalar::Int(unsigned), |to| Inst::Int {
                    op: IntOp::Shl,
                    ty: unsigned,
                    to,
                    left,
                    right: spare,
                });
                let left = if signed { self.convert(high, whole) } else { high };
                self.compute(whole, |to| Inst::Int {
                    op: IntOp::Shr,
                    ty: int,
                    to,
                    left,
                    right: spare,
                })
            }
            _ => value,
        }
    }

    /// Moves `from`, which is not used again, into `to`. If the last instruction has just
    /// computed it, that one writes `to` instead.
    pub(super) fn copy(&mut self, to: Reg, from: Operand) {
        let newest = Reg::new(self.code.registers.len() - 1);
        let is_temporary = from == newest.into()
            && self.code.registers[newest].name.is_none()
            && !self
                .homes
                .iter()
                .any(|home| matches!(home, Some(Home::Register(reg)) if *reg == newest));
        if let (true, Some(Item::Inst(inst, _))) = (is_temporary, self.items.last_mut())
            && let Some(target) = match inst {
                Inst::Call { call } => self.code.calls[*call].result.as_mut(),
                other => other.result_mut(),
            }
            .filter(|target| **target == newest)
        {
            *target = to;
            self.code.registers.pop();
        } else {
            self.emit(Inst::Copy { to, from });
        }
    }

    pub(super) fn forget(&mut self, variable: VariableId) {
        match self.home(variable) {
            Home::Register(reg) => self.items.push(Item::Undefine(reg)),
            Home::Local(local) if self.repeats => self.emit(Inst::Forget { local }),
            _ => {}
        }
    }

    pub(super) fn initialise(&mut self, variable: VariableId, initialiser: &Initialiser) {
        let Place::Memory(whole) = self.variable(variable) else { return };
        self.emit(Inst::Zero { address: whole.base, ty: whole.ty });
        let mut values = vec![None; initialiser.values.len()];
        let all: Vec<&Expr> = initialiser.values.iter().collect();
        let entangled = self.entangled(&all);
        let operands: Vec<&Expr> = entangled.iter().map(|&index| all[index]).collect();
        self.unsequenced(&operands, &mut |lowering, which| {
            values[entangled[which]] = Some(lowering.operand(operands[which]));
        });
        // Nothing from here on has been written since it was zeroed.
        let mut clean = 0;
        for write in &initialiser.writes {
            let expr = &initialiser.values[write.value];
            let value = *values[write.value].get_or_insert_with(|| self.value(expr));
            let is_new = clean <= write.offset;
            clean = clean.max(write.offset + self.linker.types[expr.ty].size);
            if !is_new || expr.constant() != Some(0) {
                let part = self.part(whole, expr.ty, write.offset, write.bits);
                self.store(&Place::Memory(part), value);
            }
        }
    }
}
