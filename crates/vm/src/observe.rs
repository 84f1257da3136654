//! The two ways to watch a run: observers see control flow, shadows follow values.

use ir::*;

use crate::Machine;

/// An instruction in the program, and a moment in the run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    pub function: FunctionId,
    pub label: Label,
    /// How many steps the run had left.
    pub fuel: i64,
    /// How many slots the run had read.
    pub reads: u32,
}

/// Two values that were compared. Pointers are in the machine's form: see [`Machine::aim`].
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub relation: Relation,
    pub ty: Scalar,
    pub left: Word,
    pub right: Word,
    pub holds: bool,
}

impl Comparison {
    /// How far the operands are from giving the other result; always above zero.
    #[inline]
    pub fn distance(&self) -> f64 {
        let now = if self.holds { self.relation } else { self.relation.negated() };
        let (gap, step) = match self.ty {
            Scalar::Float(float) => {
                ((float.value(self.left) - float.value(self.right)).abs(), f64::MIN_POSITIVE)
            }
            Scalar::Pointer if self.left >> 64 != self.right >> 64 => return 1.0,
            Scalar::Pointer => ((self.left as i64).abs_diff(self.right as i64) as f64, 1.0),
            Scalar::Int(_) => match self.left.abs_diff(self.right) {
                gap if gap >> 63 == 0 => (gap as i64 as f64, 1.0),
                gap => (gap as f64, 1.0),
            },
        };
        match now {
            _ if !gap.is_finite() => f64::MAX,
            Relation::Eq => 1.0,
            Relation::Ne | Relation::Lt | Relation::Gt => gap.max(step),
            Relation::Le | Relation::Ge => gap + step,
        }
    }
}

pub trait Observer {
    fn statement(&mut self, _statement: StatementId) {}
    /// A branch or a computed comparison; `condition` is set if it is an obligation.
    fn compared(&mut self, _at: Point, _condition: Option<ConditionId>, _comparison: Comparison) {}
    /// `arm` is `None` for the default.
    fn switched(&mut self, _at: Point, _table: &JumpTable, _value: Word, _arm: Option<usize>) {}
}

impl Observer for () {}

/// Watches a contract. Its comparisons guide a search, but no test makes its calls, so they cover nothing.
pub(crate) struct Aside<'o>(pub &'o mut dyn Observer);

impl Observer for Aside<'_> {
    fn compared(&mut self, at: Point, _: Option<ConditionId>, comparison: Comparison) {
        self.0.compared(at, None, comparison);
    }
}

/// The running function, as a shadow sees it.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'p> {
    pub code: &'p Code,
    pub base: usize,
    pub at: Point,
}

/// Registers are named by their position in the machine's register file.
pub(crate) trait Shadow {
    /// Whether the hooks do anything, and so whether memory must log its effects.
    const ACTIVE: bool = true;

    fn before(&mut self, _machine: &mut Machine, _scope: Scope, _inst: &Inst) {}
    /// Follows each load, store and bulk operation that succeeded.
    fn after(&mut self, _machine: &mut Machine, _scope: Scope, _inst: &Inst) {}
    /// A register receives another's value, or one that depends on no input.
    fn assigned(&mut self, _to: usize, _from: Option<usize>) {}
    /// A register receives the slot that was read last.
    fn supplied(&mut self, _machine: &mut Machine, _to: usize) {}
    /// An extra argument of a variadic call was stored.
    fn spilled(&mut self, _machine: &mut Machine, _from: usize, _address: Word, _access: &Access) {}
    /// An intrinsic has run, and its result is not assigned yet.
    fn intrinsic(
        &mut self,
        _machine: &mut Machine,
        _scope: Scope,
        _which: Intrinsic,
        _call: &Call,
        _result: Word,
    ) {
    }
    /// The run goes on only if this register is nonzero.
    fn assumed(&mut self, _machine: &mut Machine, _register: usize) {}
}

impl Shadow for () {
    const ACTIVE: bool = false;
}
