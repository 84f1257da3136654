//! A finished test: everything to set up, call and assert, with no trace of the machine.

use std::ops::Range;

use crate::*;

/// One call of an entry function.
///
/// It starts with every global that a test can name at its initial value, `errno` zero, and all
/// memory of its own objects zero; the objects' `before` cells are then set.
#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    pub function: FunctionId,
    /// The declared parameters, then any extra ones of a variadic function.
    pub arguments: Vec<Argument>,
    pub objects: Table<ObjectId, Object>,
    /// Every call of a stub, in order.
    pub stub_calls: Vec<StubCall>,
    /// Which calls of `malloc`, `calloc` and `realloc` fail, counted together from zero.
    pub failing_allocations: Vec<u32>,
    pub ending: Ending,
    /// Floats came from `long double` or from a library function that is not exactly rounded.
    pub inexact: bool,
    /// The number and order of stub calls depend on the order of evaluation: assert neither.
    pub unordered: bool,
    /// The call uses static locals. All such tests of a suite run as the steps of one scenario,
    /// in order and once, and no other test touches that state.
    pub stateful: bool,
    /// How often the whole test runs in a row; above one only if `stateful`. What it asserts is
    /// about the last time.
    pub repeat: u32,
    pub coverage: Coverage,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Argument {
    pub ty: TypeId,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Int(Word),
    Float(f64),
    /// Null is address zero.
    Address(u64),
    Pointer {
        object: ObjectId,
        offset: i64,
    },
    Function(FunctionId),
    /// A record that is passed or returned by value: the contents of this object.
    Record(ObjectId),
    /// A pointer to something that a test cannot name, such as a local.
    NonNull,
    /// Nothing may be asserted.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub home: Home,
    /// A name for it, from the parameter, field or stub that leads here. Not unique.
    pub name: String,
    /// The element type by the pointer's declaration. It may be `void` or incomplete.
    pub ty: TypeId,
    /// The records that the code took it to hold, by byte offset.
    pub views: Vec<(i64, TypeId)>,
    /// The bytes that must exist. It includes offset zero and may start below it.
    pub extent: Range<i64>,
    /// The code looked at its address, which must then be a multiple of 16 at offset zero.
    pub address_observed: bool,
    /// What the code reads, by ascending offset.
    pub before: Vec<Cell>,
    /// What the code wrote, by ascending offset.
    pub after: Vec<Cell>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// The test owns it.
    Test,
    /// The test allocates it, and the code frees or reallocates it.
    Heap,
    /// A test may name it unless it is [`Storage::Hidden`]. Then it is only ever pointed to by
    /// results, and `after` holds its text if it is a string.
    Global(GlobalId),
    /// The [`PAGE`] bytes of fixed addresses that start here.
    Page(u64),
    /// The code made it: an allocation or a returned record. It has only `after` cells, and a
    /// test gets to it through the result or through another object's `after` cells.
    Made,
}

/// One scalar in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    pub offset: i64,
    pub ty: TypeId,
    pub bits: Option<Bits>,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StubCall {
    pub function: FunctionId,
    /// What the declared parameters received.
    pub arguments: Vec<Value>,
    /// The types of a variadic stub's extra arguments.
    pub extra: Vec<Scalar>,
    /// What the stub returns; `None` if it is `void` or the code ignores it.
    pub result: Option<Value>,
    pub writes: Vec<StubWrite>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StubWrite {
    pub target: WriteTarget,
    /// Never a bit-field. Its offset counts from the start of the target.
    pub cell: Cell,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteTarget {
    /// Something that the test can name.
    Object(ObjectId),
    /// Whatever the stub's nth argument points to. It may be one of a variadic stub's extra
    /// arguments, whose types are in [`StubCall::extra`].
    Argument(u32),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// `None` for a `void` function.
    Returned(Option<Value>),
    /// It called `exit`, `abort`, `longjmp` to a buffer that the run did not set, or a stub that
    /// never returns. That call is the last of `stub_calls`.
    Left,
    /// Only in the reproducer of a [`Finding`].
    Faulted,
}

/// A fault that valid inputs cause.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub fault: Fault,
    pub function: FunctionId,
    pub location: Location,
    /// The postcondition that broke, for [`Fault::BrokenPostcondition`].
    pub contract: Option<Contract>,
    /// The calls that bring static locals to the state in which `reproducer` fails.
    pub preparation: Vec<Test>,
    pub reproducer: Test,
}
