//! Obligations about the way that a call goes: def-use pairs and paths.
//!
//! A function gets registers that remember its way so far, and switches on them whose cases are
//! the obligations. To the search and the prover these are cases like any other.

mod paths;
mod uses;
mod weave;

use ir::*;

use self::weave::Weave;

pub use self::paths::MOST_PATHS;

/// Adds the def-use pairs of `function` as derived cases.
pub fn add_uses(program: &mut Program, function: FunctionId) {
    let Some(mut weave) = Weave::new(program, function) else { return };
    uses::add(&mut weave);
    weave.finish();
}

/// Adds the paths of `function` as derived cases. Returns false, and adds none, if there are more
/// than [`MOST_PATHS`].
pub fn add_paths(program: &mut Program, function: FunctionId, loop_bound: u32) -> bool {
    let Some(mut weave) = Weave::new(program, function) else { return true };
    let Some(paths) = paths::list(&weave, loop_bound) else { return false };
    paths::add(&mut weave, &paths, loop_bound);
    weave.finish();
    true
}

/// An instruction, and which of its [`Weave::exits`] is taken.
type Edge = (usize, usize);

/// One way on from an instruction.
struct Exit {
    target: usize,
    /// The branch or case of the source that it is.
    event: Option<Event>,
}

impl Weave<'_> {
    fn callee(&self, at: usize) -> Option<&Function> {
        let Inst::Call { call } = self.code.insts[at] else { return None };
        Some(&self.program.functions[self.program.callee(&self.code.calls[call])?])
    }

    /// The ways on, with operands evaluated left to right.
    fn exits(&self, at: usize) -> Vec<Exit> {
        let exit = |target: Label, event| Exit { target: target as usize, event };
        match self.code.insts[at] {
            Inst::Jump { target } => vec![exit(target, None)],
            Inst::Branch { targets, condition, .. } => [false, true]
                .map(|v| exit(targets[usize::from(v)], condition.map(|c| Event::Branch(c, v))))
                .into(),
            Inst::Switch { table, .. } => {
                let all = self.code.tables[table].exits();
                all.map(|(target, case)| exit(target, case.map(Event::Case))).collect()
            }
            _ if self.callee(at).is_some_and(|callee| callee.never_returns) => Vec::new(),
            ref inst if inst.falls_through() && at + 1 < self.code.insts.len() => {
                vec![Exit { target: at + 1, event: None }]
            }
            _ => Vec::new(),
        }
    }

    /// "a > b", "!(a > b)" or "case 3".
    fn describe(&self, event: &Event) -> String {
        let text = &self.program.site(event).text;
        if matches!(event, Event::Branch(_, false)) { format!("!({text})") } else { text.clone() }
    }
}
