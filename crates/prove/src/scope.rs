//! Which calls of a function a proof has to consider.

use ir::{FunctionId, Program};
use rustc_hash::FxHashSet;

/// How many levels of callers are followed, and from how many functions execution may start.
const MAX_LEVELS: u32 = 3;
const MAX_ROOTS: usize = 8;

#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    /// The function alone, with any arguments and any globals.
    AnyCaller,
    /// Only what these entries lead to, under their preconditions. A function whose address is
    /// taken may still be called from anywhere.
    Entries(&'a [FunctionId]),
}

/// Every call of a function comes from one of the `roots`, by way of the functions on the `route`.
#[derive(Default)]
pub struct Plan {
    /// With whether its preconditions hold.
    pub roots: Vec<(FunctionId, bool)>,
    pub route: FxHashSet<FunctionId>,
}

/// Who calls whom, among the functions that can run.
struct Callers {
    /// Callee, then caller, in order.
    calls: Vec<(FunctionId, FunctionId)>,
}

impl Plan {
    pub fn alone(function: FunctionId) -> Self {
        Self { roots: vec![(function, false)], ..Self::default() }
    }

    /// `None` if the entries say nothing of how `function` is called.
    pub fn from_entries(
        program: &Program,
        function: FunctionId,
        entries: &[FunctionId],
    ) -> Option<Self> {
        let is_open = |id: FunctionId| {
            let function = &program.functions[id];
            function.address_taken || function.preconditions.is_empty() && entries.contains(&id)
        };
        if is_open(function) {
            return None;
        }
        let callers = Callers::new(program, entries)?;
        let plan = |levels: u32| {
            let (mut plan, mut seen) = (Self::default(), FxHashSet::from_iter([function]));
            let mut level = vec![function];
            for depth in 0..=levels {
                for id in std::mem::take(&mut level) {
                    if depth == levels || is_open(id) || callers.of(id).any(|caller| caller == id) {
                        plan.roots.push((id, false));
                        continue;
                    }
                    plan.route.insert(id);
                    plan.roots.extend(entries.contains(&id).then_some((id, true)));
                    level.extend(callers.of(id).filter(|&caller| seen.insert(caller)));
                }
            }
            plan
        };
        let is_useful = |plan: &Self| plan.roots.len() <= MAX_ROOTS && !plan.route.is_empty();
        (1..=MAX_LEVELS).rev().map(plan).find(is_useful)
    }

    /// Every way from `entry` to `function`; `None` if some may be hidden.
    pub fn between(program: &Program, entry: FunctionId, function: FunctionId) -> Option<Self> {
        let mut plan = Self { roots: vec![(entry, true)], ..Self::default() };
        let callers = Callers::new(program, &[entry])?;
        let mut pending = vec![function];
        while let Some(id) = pending.pop() {
            if program.functions[id].address_taken && id != entry {
                return None;
            }
            if plan.route.insert(id) {
                pending.extend(callers.of(id));
            }
        }
        Some(plan)
    }
}

impl Callers {
    /// `None` if a construct that the IR lacks may hide a call.
    fn new(program: &Program, entries: &[FunctionId]) -> Option<Self> {
        let taken = program.functions.ids().filter(|&id| program.functions[id].address_taken);
        let reached = program.reachable(&taken.chain(entries.iter().copied()).collect::<Vec<_>>());
        let mut calls = Vec::new();
        for (id, function) in program.functions.entries().filter(|&(id, _)| reached[id]) {
            let Some(code) = function.code() else { continue };
            if !code.unsupported.is_empty() && function.provenance != ir::Provenance::Library {
                return None;
            }
            calls.extend(code.calls.iter().filter_map(|call| Some((program.callee(call)?, id))));
        }
        calls.sort_unstable();
        calls.dedup();
        Some(Self { calls })
    }

    fn of(&self, callee: FunctionId) -> impl Iterator<Item = FunctionId> {
        let first = self.calls.partition_point(|call| call.0 < callee);
        self.calls[first..].iter().take_while(move |call| call.0 == callee).map(|call| call.1)
    }
}
