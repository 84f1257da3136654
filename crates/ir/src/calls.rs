//! Which functions can lead to which.

use crate::*;

impl Program {
    /// Marks the functions that `entries` may run, themselves included. Any call through a
    /// pointer may run any function whose address is taken.
    pub fn reachable(&self, entries: &[FunctionId]) -> Table<FunctionId, bool> {
        let mut reached: Table<FunctionId, bool> = self.functions.iter().map(|_| false).collect();
        let (mut pending, mut indirect) = (entries.to_vec(), false);
        while let Some(function) = pending.pop() {
            if std::mem::replace(&mut reached[function], true) {
                continue;
            }
            for call in self.functions[function].code().iter().flat_map(|code| code.calls.iter()) {
                match self.callee(call) {
                    Some(callee) => pending.push(callee),
                    None if std::mem::replace(&mut indirect, true) => {}
                    None => pending.extend(
                        self.functions.ids().filter(|&id| self.functions[id].address_taken),
                    ),
                }
            }
        }
        reached
    }

    /// Marks the functions that may run one of `targets`: the converse of [`Self::reachable`].
    pub fn reaching(&self, targets: &[FunctionId]) -> Table<FunctionId, bool> {
        let mut callers: Table<FunctionId, Vec<FunctionId>> =
            self.functions.iter().map(|_| Vec::new()).collect();
        let mut through_pointers = Vec::new();
        for (id, function) in self.functions.entries() {
            for call in function.code().iter().flat_map(|code| code.calls.iter()) {
                self.callee(call).map_or(&mut through_pointers, |it| &mut callers[it]).push(id);
            }
        }
        let mut marked: Table<FunctionId, bool> = self.functions.iter().map(|_| false).collect();
        let mut pending = targets.to_vec();
        while let Some(function) = pending.pop() {
            if !std::mem::replace(&mut marked[function], true) {
                pending.append(&mut callers[function]);
                if self.functions[function].address_taken {
                    pending.append(&mut through_pointers);
                }
            }
        }
        marked
    }

    /// Marks the functions that a run is about: all that `entries` may run, or that the file's
    /// own may if there are no entries, but for the `excluded`.
    pub fn in_scope(
        &self,
        entries: &[FunctionId],
        excluded: &[FunctionId],
    ) -> Table<FunctionId, bool> {
        let all: Vec<_> = self.subjects().filter(|_| entries.is_empty()).collect();
        let mut marked = self.reachable(&[entries, &all].concat());
        excluded.iter().for_each(|&function| marked[function] = false);
        marked
    }
}
