//! From code with symbolic labels to the finished body.

use ir::*;

use super::Lowering;

pub enum Item {
    Inst(Inst, Location),
    Label(Label),
    /// The variable in this register is declared without a value.
    Undefine(Reg),
}

/// The labels that an instruction may jump to, for changing them.
pub fn targets<'a>(
    tables: &'a mut Table<TableId, JumpTable>,
    inst: &'a mut Inst,
) -> Vec<&'a mut Label> {
    match inst {
        Inst::Jump { target } | Inst::JumpIfReversed { target } => vec![target],
        Inst::Branch { targets, .. } => targets.iter_mut().collect(),
        Inst::Switch { table, .. } => {
            let table = &mut tables[*table];
            table.arms.iter_mut().map(|arm| &mut arm.target).chain([&mut table.default]).collect()
        }
        _ => Vec::new(),
    }
}

impl Lowering<'_> {
    /// For each label, the index of its item.
    pub(super) fn positions(&self) -> Vec<usize> {
        let mut positions = vec![0; self.labels as usize];
        for (index, item) in self.items.iter().enumerate() {
            if let Item::Label(label) = item {
                positions[*label as usize] = index;
            }
        }
        positions
    }

    /// Sends each jump to a forward jump straight on, and returns which labels are then in use.
    /// Backward jumps stay, so that a loop is closed in few places.
    fn thread_jumps(&mut self) -> Vec<bool> {
        let positions = self.positions();
        let mut onward: Vec<Label> = (0..self.labels).collect();
        let mut next = None;
        for (index, item) in self.items.iter().enumerate().rev() {
            match *item {
                Item::Inst(Inst::Jump { target }, _) if positions[target as usize] > index => {
                    next = Some(onward[target as usize]);
                }
                Item::Inst(..) => next = None,
                Item::Label(label) => onward[label as usize] = next.unwrap_or(label),
                Item::Undefine(_) => {}
            }
        }
        let mut used = vec![false; onward.len()];
        for item in &mut self.items {
            let Item::Inst(inst, _) = item else { continue };
            for target in targets(&mut self.code.tables, inst) {
                *target = onward[*target as usize];
                used[*target as usize] = true;
            }
        }
        used
    }

    pub(super) fn assemble(mut self) -> Code {
        let used = self.thread_jumps();
        let (mut code, mut reachable) = (self.code, true);
        let mut positions = vec![0; used.len()];
        let mut here: Vec<Label> = Vec::new();
        for item in self.items {
            match item {
                Item::Label(label) if used[label as usize] => {
                    if code.insts.pop_if(|last| *last == Inst::Jump { target: label }).is_some() {
                        code.locations.pop();
                    }
                    here.push(label);
                    reachable = true;
                }
                Item::Inst(Inst::Jump { .. } | Inst::Return { value: None }, _) if !reachable => {}
                Item::Inst(inst, location) => {
                    here.drain(..)
                        .for_each(|label| positions[label as usize] = code.insts.len() as Label);
                    code.insts.push(inst);
                    code.locations.push(location);
                    reachable = inst.falls_through();
                }
                _ => {}
            }
        }
        for inst in &mut code.insts {
            targets(&mut code.tables, inst)
                .into_iter()
                .for_each(|label| *label = positions[*label as usize]);
        }
        code
    }
}
