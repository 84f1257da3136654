//! What a term can be.

/// An index into [`Terms`](crate::Terms). A term's operands always have smaller indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub(crate) u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A value of any sort is held in the low bits of a `u128`; a float as its IEEE bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    /// A bit-vector of 1 to 128 bits.
    Bits(u8),
    Float32,
    Float64,
}

impl Sort {
    #[inline]
    pub fn width(self) -> u8 {
        match self {
            Sort::Bool => 1,
            Sort::Bits(width) => width,
            Sort::Float32 => 32,
            Sort::Float64 => 64,
        }
    }

    /// All of the sort's bits, set.
    #[inline]
    pub fn mask(self) -> u128 {
        mask(self.width())
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Sort::Float32 | Sort::Float64)
    }

    /// Reads `bits` as two's complement.
    #[inline]
    pub fn signed(self, bits: u128) -> i128 {
        signed(self.width(), bits)
    }

    /// Reads `bits` as a float of this sort.
    #[inline]
    pub fn float(self, bits: u128) -> f64 {
        match self {
            Sort::Float32 => f64::from(f32::from_bits(bits as u32)),
            _ => f64::from_bits(bits as u64),
        }
    }

    /// Rounds `value` to a float of this sort.
    #[inline]
    pub fn float_bits(self, value: f64) -> u128 {
        match self {
            Sort::Float32 => u128::from((value as f32).to_bits()),
            _ => u128::from(value.to_bits()),
        }
    }
}

#[inline]
pub(crate) fn mask(width: u8) -> u128 {
    u128::MAX >> (128 - width)
}

#[inline]
pub(crate) fn sign_bit(width: u8) -> u128 {
    1 << (width - 1)
}

#[inline]
pub(crate) fn signed(width: u8, bits: u128) -> i128 {
    ((bits << (128 - width)) as i128) >> (128 - width)
}

/// How many bits `value` takes without its leading zeros.
#[inline]
pub(crate) fn length(value: u128) -> u8 {
    (128 - value.leading_zeros()) as u8
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    NearestEven,
    NearestAway,
}

/// The result's width or precision is that of the term's own sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Of a Boolean or a bit-vector.
    Not,
    ZeroExtend,
    SignExtend,
    /// The bits from this position upwards.
    Extract(u8),
    FloatNeg,
    FloatAbs,
    FloatSqrt,
    /// To a whole number, still a float.
    FloatRound(Rounding),
    IsNan,
    FloatToFloat,
    SignedToFloat,
    UnsignedToFloat,
    /// These two truncate. The result is unspecified if it does not fit.
    FloatToSigned,
    FloatToUnsigned,
    FromBits,
    /// Which bits a computed NaN has is unspecified.
    ToBits,
}

/// Division by zero and long shifts are as in SMT-LIB. Floats round to nearest, ties to even.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// These three take Booleans or bit-vectors.
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    SDiv,
    SRem,
    Shl,
    LShr,
    AShr,
    /// The left operand gives the high bits.
    Concat,
    /// Sameness, for any sort: all NaNs are the same, and the two zeros are not.
    Eq,
    Ult,
    Slt,
    /// These three tell whether the signed operation overflows.
    AddOverflows,
    SubOverflows,
    MulOverflows,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    FloatEq,
    FloatLt,
    FloatLe,
}

impl Binary {
    /// Whether the result is a Boolean whatever the operands are.
    pub fn is_predicate(self) -> bool {
        use Binary::*;
        self.checked().is_some() || matches!(self, Eq | Ult | Slt | FloatEq | FloatLt | FloatLe)
    }

    /// The operation whose overflow this one tests.
    pub fn checked(self) -> Option<Binary> {
        match self {
            Binary::AddOverflows => Some(Binary::Add),
            Binary::SubOverflows => Some(Binary::Sub),
            Binary::MulOverflows => Some(Binary::Mul),
            _ => None,
        }
    }

    pub(crate) fn commutes(self) -> bool {
        use Binary::*;
        matches!(self, And | Or | Xor | Add | Mul | Eq | AddOverflows | MulOverflows | FloatEq)
    }
}

/// Names a constant table: see [`Terms::runs`](crate::Terms::runs).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Table(pub(crate) u32);

/// The entries of a table from `first` up to the next run, or without end, all hold `value`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Run {
    pub first: u128,
    pub value: u128,
}

/// A constant operand of a commutative operation is on the right, and `x - c` is `x + -c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Const(u128),
    Var(u32),
    Unary(Unary, Term),
    Binary(Binary, Term, Term),
    Ite(Term, Term, Term),
    Lookup(Table, Term),
}

impl Node {
    #[inline]
    pub fn operands(self) -> impl DoubleEndedIterator<Item = Term> {
        let (operands, count) = match self {
            Node::Const(_) | Node::Var(_) => ([Term::FALSE; 3], 0),
            Node::Unary(_, a) | Node::Lookup(_, a) => ([a; 3], 1),
            Node::Binary(_, a, b) => ([a, b, b], 2),
            Node::Ite(a, b, c) => ([a, b, c], 3),
        };
        operands.into_iter().take(count)
    }

    /// The same operation on other operands.
    #[inline]
    pub fn map(self, mut replace: impl FnMut(Term) -> Term) -> Node {
        match self {
            Node::Const(_) | Node::Var(_) => self,
            Node::Unary(op, a) => Node::Unary(op, replace(a)),
            Node::Binary(op, a, b) => Node::Binary(op, replace(a), replace(b)),
            Node::Ite(a, b, c) => Node::Ite(replace(a), replace(b), replace(c)),
            Node::Lookup(table, a) => Node::Lookup(table, replace(a)),
        }
    }
}
