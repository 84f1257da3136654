//! The concolic shadow: a term beside each value that depends on an input.
//!
//! A pointer's term is its offset; which object it points into stays concrete. Addresses are not
//! pinned, so a solution may leave the path. Running it settles that.

use ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smt::{Binary, Model, Sort, Term, Terms};

use crate::byte_terms::ByteTerms;
use crate::interpret::displace;
use crate::memory::{REACH, split};
use crate::observe::{Scope, Shadow};
use crate::{Machine, Observer, Point, Read, Run, Setting};

/// Past this, values are no longer followed.
const MOST_TERMS: usize = 60_000;
const LONGEST_COMPARISON: i64 = 256;
const OFFSET: Scalar = Scalar::Int(Int::I64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fork {
    Branch(Option<ConditionId>),
    Switch {
        value: Term,
        table: TableId,
    },
    /// Otherwise the operation faults.
    Guard(Fault),
    /// A precondition or an assumption.
    Assumption,
}

#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    /// True on the path that was taken.
    pub holds: Term,
    pub fork: Fork,
    pub at: Point,
}

/// The path condition of one run. A variable's key is its slot.
#[derive(Default)]
pub struct Trace {
    pub terms: Terms,
    pub constraints: Vec<Constraint>,
    pub start: Model,
    /// A pointer's variable counts elements of this size from where the pointer was.
    pointers: FxHashMap<SlotId, (RegionId, i64, i64)>,
}

impl Trace {
    /// The changes to the traced input that a model asks for.
    pub fn changes(&self, shape: &Shape, model: &Model) -> Input {
        let changed = model.iter().filter(|&(key, bits)| self.start.get(key) != Some(bits));
        let change = |(key, bits): (u32, u128)| match self.pointers.get(&SlotId(key)) {
            Some(&(region, offset, size)) => {
                (SlotId(key), Aim::Into(region, offset + i64::from(bits as i16) * size).word())
            }
            None => (SlotId(key), formula::word(shape.slots[SlotId(key)].scalar(), bits)),
        };
        changed.map(change).collect()
    }

    /// That a switch on `value` takes `arm`, or the default.
    pub fn takes(&mut self, table: &JumpTable, value: Term, arm: Option<usize>) -> Term {
        let (terms, ty) = (&mut self.terms, Scalar::Int(table.ty));
        let mut matches = |arm: &Arm| {
            let [low, high] = [arm.low, arm.high].map(|end| formula::constant(terms, ty, end));
            if low == high {
                return terms.eq(value, low);
            }
            let above = formula::compare(terms, Relation::Ge, ty, value, low);
            let below = formula::compare(terms, Relation::Le, ty, value, high);
            terms.and(above, below)
        };
        if let Some(arm) = arm {
            return matches(&table.arms[arm]);
        }
        let arms: Vec<Term> = table.arms.iter().map(matches).collect();
        let any = self.terms.any(arms);
        self.terms.not(any)
    }

    /// The term for a slot's value, if solving can change it.
    pub(crate) fn variable(&mut self, machine: &Machine, read: Read) -> Option<Term> {
        let (shape, types) = (machine.shape(), &machine.program.types);
        let slot = &shape.slots[read.slot];
        if slot.scalar() != Scalar::Pointer {
            self.start.set(read.slot.0, formula::bits(slot.scalar(), read.value));
            return Some(self.terms.var(read.slot.0, formula::sort(slot.scalar())));
        }
        let Aim::Into(region, offset) = Aim::of(read.value) else { return None };
        if offset == 0 && shape.regions[region].origin == Origin::Pointee(read.slot) {
            return None;
        }
        let size = types[slot.access.ty].pointee().map_or(1, |pointee| types[pointee].size.max(1));
        self.pointers.insert(read.slot, (region, offset, size as i64));
        self.start.set(read.slot.0, 0);
        let steps = self.terms.var(read.slot.0, Sort::Bits(16));
        let offset = self.terms.bits(64, offset as u128);
        Some(self.stride(offset, steps, true, size as i64))
    }

    fn stride(&mut self, start: Term, index: Term, signed: bool, stride: i64) -> Term {
        let (index, stride) =
            (self.terms.resize(index, 64, signed), self.terms.bits(64, stride as u128));
        let distance = self.terms.mul(index, stride);
        self.terms.add(start, distance)
    }
}

#[derive(Default)]
struct Symbolic {
    trace: Trace,
    registers: Vec<Option<Term>>,
    byte_terms: ByteTerms,
    guards: FxHashSet<Term>,
    /// The address of the load or store that is under way, and its term.
    address: (Word, Option<Term>),
}

impl Machine<'_> {
    /// Runs the entry and records its path condition.
    pub fn trace(
        &mut self,
        input: &[&[(SlotId, Word)]],
        setting: Setting,
        observer: &mut impl Observer,
    ) -> (Run, Trace) {
        let mut shadow = Symbolic::default();
        (self.run_shadowed(input, setting, observer, &mut shadow), shadow.trace)
    }
}

impl Symbolic {
    fn known(&self, register: usize) -> Option<Term> {
        self.registers
            .get(register)
            .copied()
            .flatten()
            .filter(|_| self.trace.terms.count() < MOST_TERMS)
    }

    fn set(&mut self, register: usize, term: Option<Term>) {
        if self.registers.len() <= register {
            self.registers.resize(register + 64, None);
        }
        self.registers[register] = term.filter(|&term| self.trace.terms.as_const(term).is_none());
    }

    /// The operands' terms, unless all are concrete.
    fn terms<const N: usize>(
        &mut self,
        machine: &Machine,
        scope: Scope,
        operands: [Operand; N],
    ) -> Option<[Term; N]> {
        operands.iter().find_map(|operand| self.known(operand.position(scope.base)))?;
        Some(operands.map(|operand| {
            let (register, ty) =
                (operand.position(scope.base), machine.program.scalar_of(scope.code, operand));
            let fitting = self
                .known(register)
                .filter(|&term| self.trace.terms.sort(term) == formula::sort(ty));
            fitting.unwrap_or_else(|| {
                formula::constant(&mut self.trace.terms, ty, machine.registers[register])
            })
        }))
    }

    fn fork(&mut self, fork: Fork, condition: Term, holds: bool, at: Point) {
        let holds = if holds { condition } else { self.trace.terms.not(condition) };
        let repeated = matches!(fork, Fork::Guard(_)) && !self.guards.insert(holds);
        if !repeated && self.trace.terms.as_const(holds).is_none() {
            self.trace.constraints.push(Constraint { holds, fork, at });
        }
    }

    fn compare(
        &mut self,
        machine: &Machine,
        scope: Scope,
        relation: Relation,
        ty: Scalar,
        operands: [Operand; 2],
    ) -> Option<(Term, bool)> {
        let [left, right] = operands.map(|operand| machine.registers[operand.position(scope.base)]);
        let (ty, holds) = match ty {
            Scalar::Pointer if split(left).0 != split(right).0 => return None,
            Scalar::Pointer => (OFFSET, relation.holds(split(left).1, split(right).1)),
            Scalar::Int(int) => (ty, int.compare(relation, left, right)),
            Scalar::Float(float) => (ty, relation.holds(float.value(left), float.value(right))),
        };
        let [left, right] = self.terms(machine, scope, operands)?;
        Some((formula::compare(&mut self.trace.terms, relation, ty, left, right), holds))
    }

    /// Guards that a 64-bit term, now `value`, lies in `low..=high`.
    fn bounded(&mut self, term: Term, value: Word, low: i64, high: i64, at: Point) {
        let terms = &mut self.trace.terms;
        let [below, above] = [low, high].map(|end| terms.bits(64, end as u128));
        let guards = [
            (terms.sle(below, term), value >= low.into()),
            (terms.sle(term, above), value <= high.into()),
        ];
        for (guard, holds) in guards {
            self.fork(Fork::Guard(Fault::OutOfBounds), guard, holds, at);
            if !holds {
                break;
            }
        }
    }

    fn approach(
        &mut self,
        machine: &Machine,
        scope: Scope,
        address: Operand,
        offset: i32,
        access: AccessId,
    ) {
        let word = displace(machine.registers[address.position(scope.base)], offset);
        let term =
            self.known(address.position(scope.base)).filter(|_| split(word).0 != 0).map(|start| {
                let offset = self.trace.terms.bits(64, offset as u128);
                self.trace.terms.add(start, offset)
            });
        let bounds = &machine.memory.objects[split(word).0 as usize].bounds;
        if let Some(term) = term.filter(|_| bounds.start != -REACH) {
            let last = bounds.end - i64::from(machine.program.accesses[access].size);
            self.bounded(term, split(word).1.into(), bounds.start, last, scope.at);
        }
        self.address = (word, term);
    }

    /// The term that `inst` gives its register, for instructions that only compute.
    fn compute(&mut self, machine: &Machine, scope: Scope, inst: &Inst) -> Option<Term> {
        let value = |operand: Operand| machine.registers[operand.position(scope.base)];
        let int = |operand| match machine.program.scalar_of(scope.code, operand) {
            Scalar::Int(int) => int,
            _ => Int::I64,
        };
        match *inst {
            Inst::Copy { from, .. } => self.known(from.position(scope.base)),
            Inst::Int { op, ty, left, right, .. } => {
                let [a, b] = self.terms(machine, scope, [left, right])?;
                let (term, defined) =
                    formula::int_op(&mut self.trace.terms, op, ty, a, b, int(right));
                let fault = match op {
                    IntOp::Div | IntOp::Rem => Fault::DivisionByZero,
                    IntOp::Shl | IntOp::Shr => Fault::BadShift,
                    _ => Fault::SignedOverflow,
                };
                self.fork(
                    Fork::Guard(fault),
                    defined,
                    ty.apply(op, value(left), value(right)).is_ok(),
                    scope.at,
                );
                Some(term)
            }
            Inst::Float { op, left, right, .. } => {
                let [left, right] = self.terms(machine, scope, [left, right])?;
                Some(formula::float_op(&mut self.trace.terms, op, left, right))
            }
            Inst::Compare { relation, ty, left, right, .. } => {
                let (term, _) = self.compare(machine, scope, relation, ty, [left, right])?;
                Some(self.trace.terms.flag(term, 1))
            }
            Inst::Convert { from, into, value: operand, .. } => {
                let [term] = self.terms(machine, scope, [operand])?;
                if into == Scalar::Pointer && from != into
                    || from == Scalar::Pointer && from != into && split(value(operand)).0 != 0
                {
                    return None;
                }
                let (term, defined) = formula::convert(&mut self.trace.terms, from, into, term);
                self.fork(
                    Fork::Guard(Fault::BadConversion),
                    defined,
                    convert(from, into, value(operand)).is_ok(),
                    scope.at,
                );
                Some(term)
            }
            Inst::Offset { base, index, stride, .. } => {
                let [start, steps] = self.terms(machine, scope, [base, index])?;
                if self.trace.terms.as_const(steps).is_none() {
                    let wide = self.trace.terms.resize(steps, 64, int(index).signed);
                    let most = (REACH - 4096) / i64::from(stride).abs().max(1);
                    self.bounded(wide, (value(index) as i64).into(), -most, most, scope.at);
                }
                Some(self.trace.stride(start, steps, int(index).signed, stride.into()))
            }
            Inst::Difference { to, left, right, stride } => {
                let [left, right] = self.terms(machine, scope, [left, right])?;
                let terms = &mut self.trace.terms;
                let (op, by) = match stride.is_power_of_two() {
                    true => (Binary::AShr, stride.ilog2()),
                    false => (Binary::SDiv, stride),
                };
                let (bytes, by) = (terms.sub(left, right), terms.bits(64, by.into()));
                let elements = terms.binary(op, bytes, by);
                Some(terms.resize(elements, int(to.into()).bits, true))
            }
            _ => None,
        }
    }

    /// Orders two strings or blocks, as far as the shorter one now goes.
    fn compare_bytes(
        &mut self,
        machine: &mut Machine,
        sides: [Word; 2],
        limit: Word,
        text: bool,
        now: Word,
    ) -> Option<Term> {
        let mut pairs = Vec::new();
        let mut ended = [false; 2];
        for index in 0..limit.min(LONGEST_COMPARISON.into()) as i64 {
            let Ok(bytes) = sides
                .iter()
                .map(|&side| machine.memory.load_byte(side, index))
                .collect::<Result<Vec<u8>, _>>()
            else {
                break;
            };
            self.byte_terms.absorb(machine, &mut self.trace);
            let access = machine.memory.byte_access;
            let terms = sides.map(|side| {
                self.byte_terms.load(
                    machine,
                    &mut self.trace.terms,
                    displace(side, index as i32),
                    &access,
                )
            });
            pairs.push([0, 1].map(|side| {
                terms[side].unwrap_or_else(|| self.trace.terms.bits(8, bytes[side].into()))
            }));
            let fixed_end = (0..2).any(|side| bytes[side] == 0 && terms[side].is_none());
            (0..2).for_each(|side| ended[side] |= bytes[side] == 0);
            if text && (fixed_end || ended == [true; 2]) {
                break;
            }
        }
        let terms = &mut self.trace.terms;
        let (mut same, mut less) = (Term::TRUE, terms.bool(now < 0));
        for &[left, right] in pairs.iter().rev() {
            let (equal, below) = (terms.eq(left, right), terms.ult(left, right));
            (same, less) = (terms.and(equal, same), terms.ite(equal, less, below));
        }
        let width = machine.program.target.int_bits;
        let [zero, one, minus_one] = [0, 1, u128::MAX].map(|bits| terms.bits(width, bits));
        let sign = terms.ite(less, minus_one, one);
        Some(terms.ite(same, zero, sign))
    }
}

impl Shadow for Symbolic {
    fn before(&mut self, machine: &mut Machine, scope: Scope, inst: &Inst) {
        self.byte_terms.absorb(machine, &mut self.trace);
        let value = |operand: Operand| machine.registers[operand.position(scope.base)];
        match *inst {
            Inst::CheckIndex { index, length } => {
                if let Some([term]) = self.terms(machine, scope, [index]) {
                    let signed = matches!(machine.program.scalar_of(scope.code, index), Scalar::Int(int) if int.signed);
                    let term = self.trace.terms.resize(term, 64, signed);
                    self.bounded(
                        term,
                        (value(index) as i64).into(),
                        0,
                        i64::from(length) - 1,
                        scope.at,
                    );
                }
            }
            Inst::Require { holds, fault } => {
                if let Some([term]) = self.terms(machine, scope, [holds]) {
                    let term = self.trace.terms.nonzero(term);
                    self.fork(Fork::Guard(fault), term, value(holds) != 0, scope.at);
                }
            }
            Inst::Load { address, offset, access, .. }
            | Inst::Store { address, offset, access, .. } => {
                self.approach(machine, scope, address, offset, access);
            }
            Inst::Branch { relation, ty, left, right, condition, .. } => {
                if let Some((term, holds)) =
                    self.compare(machine, scope, relation, ty, [left, right])
                {
                    self.fork(Fork::Branch(condition), term, holds, scope.at);
                }
            }
            Inst::Switch { value: operand, table } => {
                if let Some([term]) = self.terms(machine, scope, [operand]) {
                    let (arms, now) = (&scope.code.tables[table], value(operand));
                    let arm = arms.arms.iter().position(|arm| (arm.low..=arm.high).contains(&now));
                    let taken = self.trace.takes(arms, term, arm);
                    self.fork(Fork::Switch { value: term, table }, taken, true, scope.at);
                }
            }
            mut other => {
                if let Some(&mut to) = other.result_mut() {
                    let term = self.compute(machine, scope, inst);
                    self.set(scope.base + to.index(), term);
                }
            }
        }
    }

    fn after(&mut self, machine: &mut Machine, scope: Scope, inst: &Inst) {
        self.byte_terms.absorb(machine, &mut self.trace);
        let (address, index) = self.address;
        match *inst {
            Inst::Load { to, access, .. } => {
                let (access, terms) = (&machine.program.accesses[access], &mut self.trace.terms);
                let chosen = index.and_then(|index| {
                    self.byte_terms.select(machine, terms, address, index, access)
                });
                let term = chosen.or_else(|| self.byte_terms.load(machine, terms, address, access));
                self.set(scope.base + to.index(), term);
            }
            Inst::Store { value, access, .. } => self.spilled(
                machine,
                value.position(scope.base),
                address,
                &machine.program.accesses[access],
            ),
            _ => {}
        }
    }

    fn assigned(&mut self, to: usize, from: Option<usize>) {
        self.set(to, from.and_then(|from| self.known(from)));
    }

    fn supplied(&mut self, machine: &mut Machine, to: usize) {
        let read = *machine.reads().last().expect("a slot was just read");
        let term = self.trace.variable(machine, read);
        self.set(to, term);
    }

    fn spilled(&mut self, machine: &mut Machine, from: usize, address: Word, access: &Access) {
        self.byte_terms.absorb(machine, &mut self.trace);
        if let Ok(place) = machine.memory.resolve(address, true) {
            let (term, position) = (self.known(from), machine.memory.position(place));
            self.byte_terms.store(machine, &mut self.trace.terms, position, access, term);
        }
    }

    fn intrinsic(
        &mut self,
        machine: &mut Machine,
        scope: Scope,
        which: Intrinsic,
        call: &Call,
        result: Word,
    ) {
        let Some(to) = call.result else { return };
        let values: Vec<Word> =
            call.arguments.iter().map(|a| machine.registers[a.position(scope.base)]).collect();
        let term = match (which, &call.arguments[..]) {
            _ if self.trace.terms.count() >= MOST_TERMS => None,
            (Intrinsic::Strcmp, _) => {
                self.compare_bytes(machine, [values[0], values[1]], Word::MAX, true, result)
            }
            (Intrinsic::Strncmp | Intrinsic::Memcmp, _) => self.compare_bytes(
                machine,
                [values[0], values[1]],
                values[2],
                which == Intrinsic::Strncmp,
                result,
            ),
            (Intrinsic::Math(name), &[x]) => self
                .terms(machine, scope, [x])
                .and_then(|x| formula::math(&mut self.trace.terms, name, &x)),
            (Intrinsic::Math(name), &[x, y]) => self
                .terms(machine, scope, [x, y])
                .and_then(|xy| formula::math(&mut self.trace.terms, name, &xy)),
            _ => None,
        };
        self.set(scope.base + to.index(), term);
    }

    fn assumed(&mut self, machine: &mut Machine, register: usize) {
        if let Some(term) = self.known(register) {
            let term = self.trace.terms.nonzero(term);
            self.fork(Fork::Assumption, term, machine.registers[register] != 0, machine.at);
        }
    }
}
