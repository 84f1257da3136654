//! C types with the target's layout. Every target is little-endian.

use serde::{Deserialize, Serialize};

use crate::{FunctionId, TypeId};

/// `_Bool` is one unsigned bit, stored in a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Int {
    pub bits: u8,
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Float {
    Single,
    Double,
    /// A `long double` wider than `double`. It is computed and stored as a double, so results
    /// are approximate and no proof may rest on them.
    Extended,
}

/// What a register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scalar {
    Int(Int),
    Float(Float),
    Pointer,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub kind: TypeKind,
    /// In bytes; zero for `void`, functions and incomplete types.
    pub size: u64,
    pub align: u32,
    /// The type's name as the user wrote it, without top-level qualifiers, if that name is valid
    /// at the end of the file: `uint8_t`, `struct frame`, `int (*)(void *)`.
    pub spelling: Option<String>,
    pub is_const: bool,
    pub is_volatile: bool,
    /// The same type without typedefs and top-level qualifiers.
    pub canonical: TypeId,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    Void,
    Int(Int),
    /// Plain `char`, which usually holds text.
    Char(Int),
    /// `names` holds only the enumerators that are in scope at the end of the file.
    Enum {
        int: Int,
        names: Vec<(String, i128)>,
    },
    Float(Float),
    Pointer(TypeId),
    /// `length` is `None` for flexible, incomplete and variable-length arrays.
    Array {
        element: TypeId,
        length: Option<u64>,
    },
    /// An incomplete record has no fields and size zero.
    Record {
        is_union: bool,
        fields: Vec<Field>,
    },
    Function(Signature),
    /// A `va_list`, or what one decays to as a parameter. No test can pass one.
    VaList,
    /// Vectors, complex numbers and the like.
    Unsupported,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Empty for an anonymous struct or union. Unnamed bit-fields are left out.
    pub name: String,
    pub ty: TypeId,
    /// In bytes. For a bit-field, the byte that holds its lowest bit.
    pub offset: u64,
    pub bits: Option<Bits>,
}

/// A bit-field: `width` bits, starting `shift` (0 to 7) bits into its first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Bits {
    pub shift: u8,
    pub width: u8,
}

impl Bits {
    /// How many bytes the field touches.
    pub fn bytes(self) -> u64 {
        (u64::from(self.shift) + u64::from(self.width)).div_ceil(8)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub result: TypeId,
    /// After array and function decay.
    pub parameters: Vec<TypeId>,
    pub variadic: bool,
    /// The stub that an input pointer to this function type points to by default.
    pub stand_in: Option<FunctionId>,
}

impl Type {
    pub fn scalar(&self) -> Option<Scalar> {
        match self.kind {
            TypeKind::Int(int) | TypeKind::Char(int) | TypeKind::Enum { int, .. } => {
                Some(Scalar::Int(int))
            }
            TypeKind::Float(float) => Some(Scalar::Float(float)),
            TypeKind::Pointer(_) => Some(Scalar::Pointer),
            _ => None,
        }
    }

    pub fn pointee(&self) -> Option<TypeId> {
        match self.kind {
            TypeKind::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    pub fn signature(&self) -> Option<&Signature> {
        match &self.kind {
            TypeKind::Function(signature) => Some(signature),
            _ => None,
        }
    }

    /// Whether a value of it is held in memory, and passed as the address of a copy.
    pub fn is_aggregate(&self) -> bool {
        self.scalar().is_none() && self.kind != TypeKind::Void
    }

    pub fn is_record(&self) -> bool {
        matches!(self.kind, TypeKind::Record { .. })
    }
}
