//! A function as a typed tree, with every conversion spelled out and constants folded.
//!
//! It holds nothing of libclang, so it outlives the parse. A *place* is an expression that names
//! an object; only [`Kind::Load`] reads one.

use ir::*;

use crate::obligations::Marks;

/// Numbers the nodes of one function, operands before their operator.
pub type NodeId = u32;
pub type VariableId = usize;
pub type LabelId = u32;

pub struct Definition {
    /// The parameters come first.
    pub variables: Vec<Variable>,
    /// Computes the sizes in variably modified parameter types.
    pub prologue: Vec<Expr>,
    pub root: Stmt,
    /// For each node.
    pub locations: Vec<Location>,
    pub labels: LabelId,
    /// The labels whose addresses are taken. Each address is [`label_address`].
    pub computed_labels: Vec<LabelId>,
    /// Each `&&` and `||` that a constant has taken the place of.
    pub folded: Vec<Expr>,
    /// Signed arithmetic wraps.
    pub wraps: bool,
    pub marks: Marks,
}

pub fn label_address(label: LabelId) -> Word {
    Word::from(label) + 1
}

pub struct Variable {
    /// Empty for one that the source does not name.
    pub name: String,
    pub ty: TypeId,
    pub in_memory: bool,
    /// It is a parameter, or is declared with a value.
    pub initialised: bool,
    /// The value of a `const` variable with a constant initialiser.
    pub constant: Option<Word>,
}

pub struct Expr {
    pub kind: Kind,
    pub ty: TypeId,
    pub node: NodeId,
    /// Evaluating it may call or write.
    pub acts: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

pub enum Kind {
    Variable(VariableId),
    Global(GlobalId),
    Function(FunctionId),
    /// A string literal, as the bytes of the whole array.
    Text(Vec<u8>),
    Deref(Box<Expr>),
    /// `record` is a place or a value.
    Member {
        record: Box<Expr>,
        offset: u64,
        bits: Option<Bits>,
    },
    /// `length` is the bound to check, if the array has a real one.
    Element {
        array: Box<Expr>,
        index: Box<Expr>,
        length: Option<u32>,
    },

    Constant(Word),
    Load(Box<Expr>),
    Address(Box<Expr>),
    /// To a scalar or to `void`.
    Convert(Box<Expr>),
    Not(Box<Expr>),
    Binary(Op, Box<Expr>, Box<Expr>),
    Compare(Relation, Box<Expr>, Box<Expr>),
    Offset {
        pointer: Box<Expr>,
        index: Box<Expr>,
        stride: i32,
    },
    Difference {
        left: Box<Expr>,
        right: Box<Expr>,
        stride: u32,
    },
    /// Here and below, `counted` says that the user wrote it, not a system header or this crate.
    Logical {
        is_and: bool,
        left: Box<Expr>,
        right: Box<Expr>,
        counted: bool,
    },
    /// Without `then`, the value of `test` is the result.
    Conditional {
        test: Box<Expr>,
        then: Option<Box<Expr>>,
        otherwise: Box<Expr>,
        counted: bool,
    },
    /// Evaluates each in turn, and has the value of the last.
    Sequence(Vec<Expr>),
    Assign(Box<Expr>, Box<Expr>),
    /// Stores `result`, which is in terms of [`Kind::Current`] and [`Kind::Operand`].
    Update {
        place: Box<Expr>,
        operand: Box<Expr>,
        result: Box<Expr>,
        yields_old: bool,
    },
    Current,
    Operand,
    Call {
        callee: Box<Expr>,
        arguments: Vec<Expr>,
    },
    /// A statement expression. Its value is that of the [`StmtKind::Yield`] at its end.
    Block(Box<Stmt>),

    /// A declaration without a value.
    Forget(VariableId),
    Initialise(VariableId, Box<Initialiser>),
    Require(Box<Expr>, Fault),
    /// See [`Intrinsic::Barrier`].
    Barrier,
    Alloca(Box<Expr>),
    VarArgs,
    /// The operands are kept for the obligations in them.
    Unsupported(String, Vec<Expr>),
}

/// What a braced list puts into an object that is otherwise zero.
#[derive(Default)]
pub struct Initialiser {
    pub values: Vec<Expr>,
    pub writes: Vec<Write>,
}

#[derive(Clone, Copy)]
pub struct Write {
    pub offset: u64,
    pub bits: Option<Bits>,
    /// An index into [`Initialiser::values`], whose type says how much is written.
    pub value: usize,
}

pub struct Stmt {
    pub kind: StmtKind,
    pub node: NodeId,
    /// Its first token is not from a system header's macro.
    pub counted: bool,
}

pub enum StmtKind {
    Empty,
    Expr(Expr),
    Yield(Expr),
    Declare(Vec<Expr>),
    Block(Vec<Stmt>),
    If {
        test: Expr,
        then: Box<Stmt>,
        otherwise: Option<Box<Stmt>>,
    },
    /// `for` and `while`.
    Loop {
        start: Option<Box<Stmt>>,
        test: Option<Expr>,
        step: Option<Expr>,
        body: Box<Stmt>,
    },
    DoWhile {
        body: Box<Stmt>,
        test: Expr,
    },
    Switch {
        value: Expr,
        cases: Vec<Case>,
        body: Box<Stmt>,
    },
    /// A label of any kind.
    Labelled(LabelId, Box<Stmt>),
    Goto(LabelId),
    ComputedGoto(Expr),
    Break,
    Continue,
    Return(Option<Expr>),
}

pub struct Case {
    /// `None` for `default`.
    pub range: Option<(Word, Word)>,
    pub label: LabelId,
    pub node: NodeId,
}

impl Kind {
    /// Visits the direct operands, and for a statement expression the outermost expressions in it.
    pub fn each_operand<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        use Kind::*;
        match self {
            Variable(_) | Global(_) | Function(_) | Text(_) | Constant(_) => {}
            Current | Operand | Forget(_) | Barrier | VarArgs => {}
            Deref(one) | Load(one) | Address(one) | Convert(one) | Not(one) => visit(one),
            Member { record: one, .. } | Require(one, _) | Alloca(one) => visit(one),
            Element { array: left, index: right, .. }
            | Binary(_, left, right)
            | Compare(_, left, right)
            | Offset { pointer: left, index: right, .. }
            | Difference { left, right, .. }
            | Logical { left, right, .. }
            | Assign(left, right)
            | Update { place: left, operand: right, .. } => {
                visit(left);
                visit(right);
            }
            Conditional { test, then, otherwise, .. } => {
                [test].into_iter().chain(then).chain([otherwise]).for_each(|part| visit(part));
            }
            Call { callee, arguments } => {
                visit(callee);
                arguments.iter().for_each(visit);
            }
            Sequence(all) | Unsupported(_, all) => all.iter().for_each(visit),
            Initialise(_, initialiser) => initialiser.values.iter().for_each(visit),
            Block(block) => block.each_expr(visit),
        }
    }
}

impl Expr {
    pub fn constant(&self) -> Option<Word> {
        match self.kind {
            Kind::Constant(word) => Some(word),
            _ => None,
        }
    }

    pub fn is_place(&self) -> bool {
        use Kind::*;
        let whole = matches!(self.kind, Variable(_) | Global(_) | Function(_) | Text(_));
        whole || matches!(self.kind, Deref(_) | Member { .. } | Element { .. })
    }

    /// The object that this place is part of.
    pub fn whole(&self) -> &Expr {
        match &self.kind {
            Kind::Member { record: outer, .. } | Kind::Element { array: outer, .. } => {
                outer.whole()
            }
            _ => self,
        }
    }

    /// The function that this callee names.
    pub fn function(&self) -> Option<FunctionId> {
        match &self.kind {
            Kind::Address(inner) => inner.function(),
            Kind::Function(function) => Some(*function),
            _ => None,
        }
    }

    /// Whether it is a counted `&&` or `||`, perhaps under `!`.
    pub fn is_decision(&self) -> bool {
        match &self.kind {
            Kind::Not(inner) => inner.is_decision(),
            Kind::Logical { counted, .. } => *counted,
            _ => false,
        }
    }
}

impl Stmt {
    /// Visits the statements and the expressions that are directly in this statement.
    fn each_part<'a>(&'a self, stmt: &mut dyn FnMut(&'a Stmt), expr: &mut dyn FnMut(&'a Expr)) {
        use StmtKind::*;
        match &self.kind {
            Empty | Goto(_) | Break | Continue => {}
            Expr(one) | Yield(one) | ComputedGoto(one) => expr(one),
            Return(value) => value.iter().for_each(expr),
            Declare(all) => all.iter().for_each(expr),
            Block(all) => all.iter().for_each(stmt),
            Labelled(_, body) => stmt(body),
            DoWhile { body, test: one } | Switch { value: one, body, .. } => {
                expr(one);
                stmt(body);
            }
            If { test, then, otherwise } => {
                expr(test);
                [then].into_iter().chain(otherwise).for_each(|arm| stmt(arm));
            }
            Loop { start, test, step, body } => {
                test.iter().chain(step).for_each(expr);
                start.iter().chain([body]).for_each(|part| stmt(part));
            }
        }
    }

    /// Visits the outermost expressions in this statement and in those within it.
    pub fn each_expr<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        let mut pending = vec![self];
        while let Some(stmt) = pending.pop() {
            stmt.each_part(&mut |inner| pending.push(inner), visit);
        }
    }

    /// The labels in it that something outside can jump to.
    pub fn entrances(&self) -> Vec<LabelId> {
        let mut labels = Vec::new();
        self.each_part(&mut |inner| labels.extend(inner.entrances()), &mut |_| ());
        match &self.kind {
            StmtKind::Labelled(label, _) => labels.push(*label),
            StmtKind::Switch { cases, .. } => {
                labels.retain(|&label| cases.iter().all(|case| case.label != label));
            }
            _ => {}
        }
        labels
    }

    pub fn has_label(&self) -> bool {
        let mut found = matches!(self.kind, StmtKind::Labelled(..));
        self.each_part(&mut |inner| found = found || inner.has_label(), &mut |_| ());
        found
    }

    /// The test and body of an `if` without `else`, which may stand alone in braces.
    pub fn as_lone_if(&self) -> Option<(&Expr, &Stmt)> {
        match &self.kind {
            StmtKind::Block(all) if all.len() == 1 => all[0].as_lone_if(),
            StmtKind::If { test, then, otherwise: None } if self.counted => Some((test, then)),
            _ => None,
        }
    }
}
