//! Function bodies as register code.
//!
//! A register keeps one scalar type for the whole function and is written before it is read.
//! Scalar locals whose address is never taken live in registers; all else lives in objects.
//! Code is laid out in source order, so a jump to an earlier or the same place is a loop.
//!
//! A record is passed as a pointer to a copy that the caller made. A function that returns a
//! record takes a pointer to the place for it before its declared parameters, and returns nothing.

use serde::{Deserialize, Serialize};

use crate::*;

/// An index into [`Code::insts`].
pub type Label = u32;

/// A register or a constant, packed so that fetching either needs no branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Reg(Reg),
    Constant(ConstantId),
}

impl Operand {
    #[inline(always)]
    pub fn source(self) -> Source {
        let index = self.0 >> 1;
        if self.0 & 1 == 1 { Source::Reg(Reg(index)) } else { Source::Constant(ConstantId(index)) }
    }

    /// The position in a register file that starts with the constants and has this frame at `base`.
    #[inline(always)]
    pub fn position(self, base: usize) -> usize {
        (self.0 >> 1) as usize + (base & ((self.0 & 1) as usize).wrapping_neg())
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self(reg.0 << 1 | 1)
    }
}

impl From<ConstantId> for Operand {
    fn from(constant: ConstantId) -> Self {
        Self(constant.0 << 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// A number, a null pointer or a fixed address.
    Word(Scalar, Word),
    Global {
        global: GlobalId,
        offset: i64,
    },
    Function(FunctionId),
}

/// How the source reaches the scalar that a load or store touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The declared type of the scalar, with `volatile` if any enclosing type has it.
    pub ty: TypeId,
    pub scalar: Scalar,
    /// In bytes; for a bit-field, those that it touches.
    pub size: u8,
    /// The address, less `phase`, must be a multiple of `align`: for a member, that of its record.
    pub align: u8,
    pub phase: u8,
    pub bits: Option<Bits>,
    /// The record whose member this is, and the scalar's byte offset in it: the outermost record
    /// that is reached without an index or a pointer, so `*p` for `p->a.b`. For a bit-field this
    /// is always set. It gives a type to what a `void *` or an opaque handle points to.
    pub within: Option<(TypeId, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Inst {
    Copy {
        to: Reg,
        from: Operand,
    },
    Int {
        op: IntOp,
        ty: Int,
        to: Reg,
        left: Operand,
        right: Operand,
    },
    Float {
        op: FloatOp,
        ty: Float,
        to: Reg,
        left: Operand,
        right: Operand,
    },
    /// `to` is an [`Int::BOOL`]. Conversion to `_Bool` is a comparison with zero.
    Compare {
        relation: Relation,
        ty: Scalar,
        to: Reg,
        left: Operand,
        right: Operand,
    },
    Convert {
        from: Scalar,
        into: Scalar,
        to: Reg,
        value: Operand,
    },

    /// `base + index * stride` bytes. The index has any integer type.
    Offset {
        to: Reg,
        base: Operand,
        index: Operand,
        stride: i32,
    },
    /// `(left - right) / stride`, as the type of `to`.
    Difference {
        to: Reg,
        left: Operand,
        right: Operand,
        stride: u32,
    },
    /// Faults unless `0 <= index < length`. It guards arrays of fixed length.
    CheckIndex {
        index: Operand,
        length: u32,
    },
    /// Faults if `pointer` is null or no multiple of `align`. It guards members that are only named.
    CheckPointer {
        pointer: Operand,
        align: u32,
    },
    /// Faults if the integer `holds` is zero.
    Require {
        holds: Operand,
        fault: Fault,
    },

    /// The address of a local object. Each call has its own, which starts uninitialised.
    Local {
        to: Reg,
        local: LocalId,
    },
    /// A declaration is reached again: the local's contents are indeterminate once more.
    Forget {
        local: LocalId,
    },
    /// A new object that lives until the function returns: `alloca`, a variable-length array.
    Alloca {
        to: Reg,
        size: Operand,
    },
    /// A pointer to this call's extra arguments, one every [`ARGUMENT_STRIDE`] bytes.
    VarArgs {
        to: Reg,
    },
    /// `offset` is added to the address, in bytes.
    Load {
        to: Reg,
        address: Operand,
        offset: i32,
        access: AccessId,
    },
    Store {
        value: Operand,
        address: Operand,
        offset: i32,
        access: AccessId,
    },
    /// Copies a whole record or array of type `ty`, uninitialised parts included.
    CopyObject {
        to: Operand,
        from: Operand,
        ty: TypeId,
    },
    Zero {
        address: Operand,
        ty: TypeId,
    },

    Jump {
        target: Label,
    },
    /// `targets` are for false, then true. With a `condition`, the comparison is true exactly
    /// when that source condition is, and the conditions of a decision report in order.
    Branch {
        relation: Relation,
        ty: Scalar,
        left: Operand,
        right: Operand,
        targets: [Label; 2],
        condition: Option<ConditionId>,
    },
    Switch {
        value: Operand,
        table: TableId,
    },
    /// Taken only by a machine that evaluates unsequenced operands right to left. It never
    /// forms a loop, though it may lead backwards.
    JumpIfReversed {
        target: Label,
    },
    Call {
        call: CallId,
    },
    /// A function that should return a value and does not is followed, in a caller that uses the
    /// value, by [`Fault::UninitialisedRead`].
    Return {
        value: Option<Operand>,
    },

    /// A run of statements begins.
    Reach {
        statement: StatementId,
    },
    /// A construct that the IR lacks, named in [`Code::unsupported`]. A run stops here; a proof
    /// must assume that anything can follow.
    Unsupported {
        construct: u32,
    },
}

/// The distance in bytes between arguments that are laid out in memory.
pub const ARGUMENT_STRIDE: i64 = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// A [`Constant::Function`], or a register for an indirect call.
    pub callee: Operand,
    /// Converted to the parameters' types; extra ones are promoted.
    pub arguments: Vec<Operand>,
    /// `None` if the value is not used.
    pub result: Option<Reg>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JumpTable {
    pub ty: Int,
    /// Sorted by value, and disjoint.
    pub arms: Vec<Arm>,
    pub default: Label,
    pub default_case: Option<CaseId>,
}

impl JumpTable {
    /// Where each arm leads and then the default, with the case that it stands for.
    pub fn exits(&self) -> impl Iterator<Item = (Label, Option<CaseId>)> {
        let arms = self.arms.iter().map(|arm| (arm.target, arm.case));
        arms.chain([(self.default, self.default_case)])
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    pub low: Word,
    pub high: Word,
    pub target: Label,
    pub case: Option<CaseId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Register {
    pub ty: Scalar,
    /// The variable that lives here; `None` for a temporary.
    pub name: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Local {
    pub name: String,
    pub ty: TypeId,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    pub insts: Vec<Inst>,
    /// One for each instruction: where the user wrote it, or the macro that expands to it.
    pub locations: Vec<Location>,
    /// Arguments arrive in the first registers.
    pub registers: Table<Reg, Register>,
    pub locals: Table<LocalId, Local>,
    pub calls: Table<CallId, Call>,
    pub tables: Table<TableId, JumpTable>,
    pub unsupported: Vec<String>,
}

/// Undefined behaviour, or another way for a run to go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    DivisionByZero,
    SignedOverflow,
    BadShift,
    /// A float that does not fit the integer type.
    BadConversion,
    OutOfBounds,
    NullDereference,
    UninitialisedRead,
    UseAfterFree,
    BadFree,
    Misaligned,
    WriteToConstant,
    /// Pointers into different objects are ordered or subtracted.
    UnrelatedPointers,
    OverlappingCopy,
    /// A `_Bool` that holds neither 0 nor 1.
    BadValue,
    BadCall,
    FailedAssertion,
    Unreachable,
    EndlessLoop,
    /// A postcondition that the user stated does not hold.
    BrokenPostcondition,
}

impl Fault {
    /// The name that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Fault::DivisionByZero => "division-by-zero",
            Fault::SignedOverflow => "signed-overflow",
            Fault::BadShift => "bad-shift",
            Fault::BadConversion => "bad-conversion",
            Fault::OutOfBounds => "out-of-bounds",
            Fault::NullDereference => "null-dereference",
            Fault::UninitialisedRead => "uninitialised-read",
            Fault::UseAfterFree => "use-after-free",
            Fault::BadFree => "bad-free",
            Fault::Misaligned => "misaligned",
            Fault::WriteToConstant => "write-to-constant",
            Fault::UnrelatedPointers => "unrelated-pointers",
            Fault::OverlappingCopy => "overlapping-copy",
            Fault::BadValue => "bad-value",
            Fault::BadCall => "bad-call",
            Fault::FailedAssertion => "failed-assertion",
            Fault::Unreachable => "unreachable",
            Fault::EndlessLoop => "endless-loop",
            Fault::BrokenPostcondition => "broken-postcondition",
        }
    }
}
