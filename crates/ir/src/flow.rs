//! What an instruction reads and writes, and where control can go from it.

use crate::*;

impl Inst {
    /// The register that it writes, unless it is a call.
    pub fn result_mut(&mut self) -> Option<&mut Reg> {
        match self {
            Inst::Copy { to, .. }
            | Inst::Int { to, .. }
            | Inst::Float { to, .. }
            | Inst::Compare { to, .. }
            | Inst::Convert { to, .. }
            | Inst::Offset { to, .. }
            | Inst::Difference { to, .. }
            | Inst::Local { to, .. }
            | Inst::Alloca { to, .. }
            | Inst::VarArgs { to }
            | Inst::Load { to, .. } => Some(to),
            Inst::Call { .. }
            | Inst::CheckIndex { .. }
            | Inst::CheckPointer { .. }
            | Inst::Require { .. }
            | Inst::Forget { .. }
            | Inst::Store { .. }
            | Inst::CopyObject { .. }
            | Inst::Zero { .. }
            | Inst::Jump { .. }
            | Inst::Branch { .. }
            | Inst::Switch { .. }
            | Inst::JumpIfReversed { .. }
            | Inst::Return { .. }
            | Inst::Reach { .. }
            | Inst::Unsupported { .. } => None,
        }
    }

    pub fn falls_through(&self) -> bool {
        !matches!(
            self,
            Inst::Jump { .. } | Inst::Branch { .. } | Inst::Switch { .. } | Inst::Return { .. }
        )
    }
}

impl Code {
    pub fn written(&self, inst: &Inst) -> Option<Reg> {
        match *inst {
            Inst::Call { call } => self.calls[call].result,
            mut other => other.result_mut().copied(),
        }
    }

    /// What it reads. A store's value comes before its address, and a callee before the arguments.
    pub fn operands<'c>(&'c self, inst: &Inst) -> impl Iterator<Item = Operand> + use<'c> {
        let (direct, arguments): (_, &[Operand]) = match *inst {
            Inst::Copy { from: a, .. }
            | Inst::Convert { value: a, .. }
            | Inst::CheckIndex { index: a, .. }
            | Inst::CheckPointer { pointer: a, .. }
            | Inst::Require { holds: a, .. }
            | Inst::Alloca { size: a, .. }
            | Inst::Load { address: a, .. }
            | Inst::Zero { address: a, .. }
            | Inst::Switch { value: a, .. } => ([Some(a), None], &[]),
            Inst::Int { left: a, right: b, .. }
            | Inst::Float { left: a, right: b, .. }
            | Inst::Compare { left: a, right: b, .. }
            | Inst::Offset { base: a, index: b, .. }
            | Inst::Difference { left: a, right: b, .. }
            | Inst::Store { value: a, address: b, .. }
            | Inst::CopyObject { to: a, from: b, .. }
            | Inst::Branch { left: a, right: b, .. } => ([Some(a), Some(b)], &[]),
            Inst::Return { value } => ([value, None], &[]),
            Inst::Call { call } => {
                ([Some(self.calls[call].callee), None], &self.calls[call].arguments)
            }
            Inst::Local { .. }
            | Inst::Forget { .. }
            | Inst::VarArgs { .. }
            | Inst::Jump { .. }
            | Inst::JumpIfReversed { .. }
            | Inst::Reach { .. }
            | Inst::Unsupported { .. } => ([None; 2], &[]),
        };
        direct.into_iter().flatten().chain(arguments.iter().copied())
    }

    /// The labels that it may jump to.
    pub fn targets(&self, inst: &Inst) -> Vec<Label> {
        match *inst {
            Inst::Jump { target } | Inst::JumpIfReversed { target } => vec![target],
            Inst::Branch { targets, .. } => targets.to_vec(),
            Inst::Switch { table, .. } => self.tables[table].exits().map(|exit| exit.0).collect(),
            _ => Vec::new(),
        }
    }

    /// Where control can go after `label`.
    pub fn successors(&self, label: Label) -> Vec<Label> {
        let inst = &self.insts[label as usize];
        let mut next = self.targets(inst);
        next.extend(inst.falls_through().then_some(label + 1));
        next
    }

    /// For each label, the instructions that control can come from.
    pub fn predecessors(&self) -> Vec<Vec<Label>> {
        let mut before = vec![Vec::new(); self.insts.len() + 1];
        for from in 0..self.insts.len() as Label {
            self.successors(from).into_iter().for_each(|to| before[to as usize].push(from));
        }
        before
    }
}
