//! The shape of one function's code: its loops, and which registers are live where.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use ir::{Code, Inst, Label, Reg, Source};

/// A stretch of code that jumps back into itself. Loops that overlap without nesting are one loop
/// with several heads, so any tangle of `goto`s has this form.
pub struct Loop {
    pub span: RangeInclusive<Label>,
    pub heads: Vec<Label>,
    pub inner: Vec<Loop>,
}

#[derive(Clone, PartialEq)]
pub struct Registers(Vec<u64>);

impl Registers {
    pub fn contains(&self, index: usize) -> bool {
        self.0.get(index / 64).is_none_or(|word| word >> (index % 64) & 1 == 1)
    }

    fn set(&mut self, reg: Reg, present: bool) {
        let (word, bit) = (&mut self.0[reg.0 as usize / 64], reg.0 % 64);
        *word = *word & !(1 << bit) | u64::from(present) << bit;
    }
}

pub struct Flow {
    pub loops: Vec<Loop>,
    /// For each place that is jumped to, the registers that may be read before they are written.
    live: Vec<Option<Registers>>,
}

impl Flow {
    pub fn new(code: &Code) -> Self {
        let mut ends = BTreeMap::new();
        let none = Registers(vec![0; code.registers.len() / 64 + 1]);
        let mut live = vec![None; code.insts.len() + 1];
        for (label, inst) in (0..).zip(&code.insts) {
            for target in code.targets(inst) {
                live[target as usize] = Some(none.clone());
                if target <= label && !matches!(inst, Inst::JumpIfReversed { .. }) {
                    ends.insert(target, label);
                }
            }
        }
        while sweep_liveness(code, &mut live, &none) {}
        Self { loops: nest(ends.into_iter().collect()), live }
    }

    /// `None` where no jump leads.
    pub fn live(&self, label: Label) -> Option<&Registers> {
        self.live.get(label as usize)?.as_ref()
    }
}

/// Takes the first and last label of each loop, in order of the first.
fn nest(spans: Vec<(Label, Label)>) -> Vec<Loop> {
    let (mut loops, mut spans) = (Vec::new(), spans.into_iter().peekable());
    while let Some((start, mut end)) = spans.next() {
        let (mut heads, mut inner) = (vec![start], Vec::new());
        while let Some((head, last)) = spans.next_if(|span| span.0 <= end) {
            if last > end {
                heads.push(head);
                end = last;
            } else {
                inner.push((head, last));
            }
        }
        loops.push(Loop { span: start..=end, heads, inner: nest(inner) });
    }
    loops
}

/// One backward pass; true if anything changed.
fn sweep_liveness(code: &Code, live: &mut [Option<Registers>], none: &Registers) -> bool {
    let (mut now, mut changed) = (none.clone(), false);
    for (label, inst) in code.insts.iter().enumerate().rev() {
        if !inst.falls_through() {
            now.0.fill(0);
        }
        for there in code.targets(inst).into_iter().filter_map(|at| live[at as usize].as_ref()) {
            now.0.iter_mut().zip(&there.0).for_each(|(word, more)| *word |= more);
        }
        if let Some(reg) = code.written(inst) {
            now.set(reg, false);
        }
        for operand in code.operands(inst) {
            if let Source::Reg(reg) = operand.source() {
                now.set(reg, true);
            }
        }
        if let Some(before) = live[label].as_mut().filter(|before| **before != now) {
            before.clone_from(&now);
            changed = true;
        }
    }
    changed
}
