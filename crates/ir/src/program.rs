//! One C file, with everything that it calls and every obligation in it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub target: Target,
    /// The first is the file under test.
    pub files: Table<FileId, PathBuf>,
    pub types: Table<TypeId, Type>,
    /// `unsigned char`, for memory that has no other type.
    pub byte: TypeId,
    pub constants: Table<ConstantId, Constant>,
    pub accesses: Table<AccessId, Access>,
    pub globals: Table<GlobalId, Global>,
    pub functions: Table<FunctionId, Function>,
    pub decisions: Table<DecisionId, Decision>,
    pub conditions: Table<ConditionId, Condition>,
    /// Operands of `&&` and `||` that a constant keeps from ever being evaluated. They have no code.
    pub switched_off: Vec<Site>,
    pub cases: Table<CaseId, Site>,
    /// How many of the last `cases` are not in the source, but stand for def-use pairs or paths.
    pub derived_cases: usize,
    pub statements: Table<StatementId, Site>,
    /// The name of every macro that the file or its headers define, so that a suite can avoid them.
    pub macros: Vec<String>,
    /// The functions that the file or its headers define `inline` and not `static`. Such a
    /// definition may give the linker nothing.
    pub inline_functions: Vec<FunctionId>,
    pub has_assembly: bool,
    /// A constant such as `1 << 31` was read as GCC defines it, though sanitizers object.
    pub shifts_into_sign: bool,
    /// The `main` of a program that marks its own inputs. Its globals start at their initial values.
    pub whole: Option<FunctionId>,
    /// Weak symbols and aliases: the linker may bind them to something else than is seen here.
    pub unbound_functions: Vec<FunctionId>,
    pub unbound_globals: Vec<GlobalId>,
}

#[derive(Clone, Debug, Default)]
pub struct Target {
    pub triple: String,
    pub pointer_bytes: u8,
    pub int_bits: u8,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Location {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

/// A piece of the file under test that an obligation is about.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub function: FunctionId,
    pub location: Location,
    /// As the user wrote it, on one line: `a > b`, `case IDLE`, `default`.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    pub site: Site,
    pub logic: logic::Decision,
    /// In the order that `logic` numbers them; never empty.
    pub conditions: Vec<ConditionId>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub site: Site,
    pub decision: DecisionId,
    /// Its number within the decision.
    pub index: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    pub name: String,
    /// A string literal's type is a `const` array.
    pub ty: TypeId,
    pub storage: Storage,
    /// Whether the object may not be written: it, or each of its elements, is `const`.
    pub read_only: bool,
    /// The initial contents; zero from the end of this on.
    pub bytes: Vec<u8>,
    /// For a constant that depends on the build, such as `__FILE__`, the contents in another one.
    pub elsewhere: Option<Vec<u8>>,
    /// Pointers to globals and functions among the initial contents, by byte offset.
    pub pointers: Vec<(u64, Constant)>,
}

impl Global {
    /// Whether it is the one that the models of the C library set.
    pub fn is_errno(&self) -> bool {
        self.storage == Storage::Hidden && self.name == "errno"
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Defined here or in a linked file, with external linkage.
    Public,
    /// Declared `static` at file scope in the file under test.
    Private,
    /// Only declared. The suite defines it, so it is an input even if it is `const`.
    Undefined,
    /// Only declared, and the C library defines it: `stderr`, `optarg`.
    Library,
    /// Out of a test's reach: a static local, a literal, or private to a model or a linked file.
    Hidden,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: String,
    /// The name that the linker sees, where an `asm` label or a header's redirection changes it.
    pub symbol: String,
    /// A [`TypeKind::Function`].
    pub ty: TypeId,
    pub parameters: Vec<Parameter>,
    pub location: Location,
    pub provenance: Provenance,
    pub is_static: bool,
    pub never_returns: bool,
    /// It may be called other than by its name: through a pointer, an alias or the start-up code.
    pub address_taken: bool,
    pub body: Body,
    pub preconditions: Vec<Contract>,
    pub postconditions: Vec<Contract>,
    /// An integer result type as an enumeration of the enumerators that the function returns by name.
    pub named_result: Option<TypeId>,
    /// Changes when the function's meaning may have, and not when it only moves in the file.
    pub fingerprint: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameter {
    pub name: String,
    /// The length in `const uint8_t line[48]`.
    pub declared_length: Option<u64>,
    /// Computes, from the same arguments, how many elements the user says this points to.
    pub stated_length: Option<FunctionId>,
    /// Declared `nonnull`, or as `[static N]`.
    pub never_null: bool,
}

/// A C expression that the user stated, compiled as a function that returns `_Bool`. It takes
/// the same arguments as its subject; a postcondition also takes the result, if any, last.
#[derive(Clone, Debug, PartialEq)]
pub struct Contract {
    pub text: String,
    pub requirement: Option<String>,
    pub check: FunctionId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// Defined in the file under test. Only these have obligations.
    Subject,
    /// Declared or defined in the user's headers or linked files, or only declared in the file.
    Project,
    /// Declared in a system header, or built into the compiler.
    Library,
    /// Made up: a stand-in for a function pointer, a contract, a model's helper.
    Synthetic,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Code(Code),
    Intrinsic(Intrinsic),
    /// What it returns and writes is input.
    Stub,
}

/// Library functions that the machine runs itself, with their C signatures. The other pure ones
/// are modelled in C and arrive as [`Body::Code`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Malloc,
    Calloc,
    Realloc,
    Free,
    Memcpy,
    Memmove,
    Memset,
    Memcmp,
    Strcmp,
    Strncmp,
    /// `exit`, `_exit`, `_Exit`, `quick_exit` and `abort`: the run ends, and a test observes it.
    Exit,
    /// `__assert_fail` and its kin.
    AssertFail,
    Setjmp,
    Longjmp,
    /// `void (int)`: the input is invalid unless the argument is nonzero.
    Assume,
    /// `void (void)`: from here on, what other threads and interrupts have written may be seen.
    Barrier,
    /// A function of `math.h` from floats to a float of the same type, named by its `double` form.
    Math(&'static str),
    /// `int (char *out, size_t size, const char *format, double value)`: `snprintf` of one number.
    FormatFloat,
    /// `double (const char *text, size_t length)`: the value of a well-formed number.
    ParseFloat,
}

/// The names that [`Intrinsic::Math`] takes.
pub const MATH_FUNCTIONS: &[&str] = &[
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "ceil",
    "copysign",
    "cos",
    "cosh",
    "exp",
    "exp2",
    "expm1",
    "fabs",
    "floor",
    "fma",
    "fmax",
    "fmin",
    "fmod",
    "hypot",
    "log",
    "log10",
    "log1p",
    "log2",
    "nearbyint",
    "pow",
    "rint",
    "round",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "trunc",
];

impl Function {
    /// A function of which nothing is known but its name and type.
    pub fn stub(
        name: String,
        ty: TypeId,
        parameters: Vec<Parameter>,
        provenance: Provenance,
    ) -> Self {
        Self {
            symbol: name.clone(),
            name,
            ty,
            parameters,
            location: Location::default(),
            provenance,
            is_static: false,
            never_returns: false,
            address_taken: false,
            body: Body::Stub,
            preconditions: Vec::new(),
            postconditions: Vec::new(),
            named_result: None,
            fingerprint: 0,
        }
    }

    /// Whether this is a stub by which a program for CREST, KLEE or Test-Comp asks for a value.
    pub fn returns_input(&self) -> bool {
        self.body == Body::Stub
            && (self.name.starts_with("__VERIFIER_nondet_")
                || ["klee_int", "klee_range"].contains(&self.name.as_str()))
    }

    /// Whether this is a stub by which such a program has its first argument's target filled.
    pub fn fills_input(&self) -> bool {
        self.body == Body::Stub
            && (self.name.starts_with("__Crest") || self.name == "klee_make_symbolic")
    }

    pub fn code(&self) -> Option<&Code> {
        match &self.body {
            Body::Code(code) => Some(code),
            _ => None,
        }
    }
}

impl Program {
    pub fn signature(&self, function: FunctionId) -> &Signature {
        let ty = &self.types[self.functions[function].ty];
        ty.signature().expect("a function has a function type")
    }

    /// Whether it takes the place for its result before its declared parameters.
    pub fn has_hidden_result(&self, function: FunctionId) -> bool {
        self.types[self.signature(function).result].is_aggregate()
    }

    /// The type to show a function's result in.
    pub fn shown_result(&self, function: FunctionId) -> TypeId {
        self.functions[function].named_result.unwrap_or(self.signature(function).result)
    }

    /// The functions that the file under test defines.
    pub fn subjects(&self) -> impl Iterator<Item = FunctionId> + Clone {
        self.functions.ids().filter(|&id| self.functions[id].provenance == Provenance::Subject)
    }

    pub fn scalar_of(&self, code: &Code, operand: Operand) -> Scalar {
        match operand.source() {
            Source::Reg(reg) => code.registers[reg].ty,
            Source::Constant(constant) => match self.constants[constant] {
                Constant::Word(scalar, _) => scalar,
                Constant::Global { .. } | Constant::Function(_) => Scalar::Pointer,
            },
        }
    }

    /// The function that `call` names; `None` for a call through a pointer.
    pub fn callee(&self, call: &Call) -> Option<FunctionId> {
        let Source::Constant(constant) = call.callee.source() else { return None };
        match self.constants[constant] {
            Constant::Function(function) => Some(function),
            _ => None,
        }
    }
}
