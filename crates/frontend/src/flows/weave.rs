//! Weaving bookkeeping into a function's code, which otherwise does what it did.

use ir::*;
use rustc_hash::FxHashMap;

use super::Edge;
use crate::lower::targets;

const MARK: Int = Int::I64;

/// What a register holds once [`Probe::Step`] has no move for it.
const ASTRAY: usize = i32::MAX as usize;

/// Lists are sorted by the value that the register holds.
pub enum Probe {
    Set(Reg, usize),
    Copy {
        to: Reg,
        from: Reg,
    },
    /// Replaces each of the first values by the second.
    Step(Reg, Vec<(usize, usize)>),
    /// Counts one more round, or sends `state` astray if there have been `most`.
    Round {
        rounds: Reg,
        most: usize,
        state: Reg,
    },
    /// Reports the case that the register's value stands for.
    Report(Reg, Vec<(usize, CaseId)>),
}

pub struct Weave<'p> {
    pub program: &'p mut Program,
    pub function: FunctionId,
    /// The instructions keep their places until [`Weave::finish`].
    pub code: Code,
    pub on_entry: Vec<Probe>,
    pub before: FxHashMap<usize, Vec<Probe>>,
    pub on_edge: FxHashMap<Edge, Vec<Probe>>,
    numbers: FxHashMap<usize, ConstantId>,
}

impl<'p> Weave<'p> {
    pub fn new(program: &'p mut Program, function: FunctionId) -> Option<Self> {
        let code = program.functions[function].code()?.clone();
        let (on_entry, before, on_edge, numbers) = Default::default();
        Some(Self { program, function, code, on_entry, before, on_edge, numbers })
    }

    /// A new register, which starts each call as `value`.
    pub fn register(&mut self, value: usize) -> Reg {
        let reg = self.code.registers.add(Register { ty: Scalar::Int(MARK), name: None });
        self.on_entry.push(Probe::Set(reg, value));
        reg
    }

    pub fn case(&mut self, location: Location, text: String) -> CaseId {
        self.program.derived_cases += 1;
        self.program.cases.add(Site { function: self.function, location, text })
    }

    pub fn finish(mut self) {
        let insts = std::mem::take(&mut self.code.insts);
        let locations = std::mem::take(&mut self.code.locations);
        let on_entry = std::mem::take(&mut self.on_entry);
        self.probes(on_entry, self.program.functions[self.function].location);
        // Where each old instruction starts, and the jumps that still name old places.
        let (mut starts, mut unresolved) = (Vec::new(), Vec::new());
        for (at, (mut inst, location)) in insts.into_iter().zip(locations).enumerate() {
            starts.push(self.here());
            let before = self.before.remove(&at).unwrap_or_default();
            self.probes(before, location);
            let own = self.emit(inst, location);
            let old: Vec<Label> =
                targets(&mut self.code.tables, &mut inst).into_iter().map(|to| *to).collect();
            if old.is_empty() {
                let after = self.on_edge.remove(&(at, 0)).unwrap_or_default();
                self.probes(after, location);
            }
            for (exit, target) in old.into_iter().enumerate() {
                let Some(probes) = self.on_edge.remove(&(at, exit)) else {
                    unresolved.push(((own, exit), target));
                    continue;
                };
                self.aim((own, exit), self.here());
                self.probes(probes, location);
                unresolved.push(((self.emit(Inst::Jump { target }, location), 0), target));
            }
        }
        for (edge, target) in unresolved {
            self.aim(edge, starts[target as usize]);
        }
        self.program.functions[self.function].body = Body::Code(self.code);
    }

    fn here(&self) -> Label {
        self.code.insts.len() as Label
    }

    fn aim(&mut self, (at, exit): Edge, target: Label) {
        *targets(&mut self.code.tables, &mut self.code.insts[at])[exit] = target;
    }

    fn emit(&mut self, inst: Inst, location: Location) -> usize {
        self.code.insts.push(inst);
        self.code.locations.push(location);
        self.code.insts.len() - 1
    }

    fn number(&mut self, value: usize) -> Operand {
        let add = || self.program.constants.add(Constant::Word(Scalar::Int(MARK), value as Word));
        (*self.numbers.entry(value).or_insert_with(add)).into()
    }

    fn set(&mut self, to: Reg, value: usize, location: Location) {
        let from = self.number(value);
        self.emit(Inst::Copy { to, from }, location);
    }

    fn switch(&mut self, reg: Reg, arms: Vec<Arm>, default: Label, location: Location) {
        let table = self.code.tables.add(JumpTable { ty: MARK, arms, default, default_case: None });
        self.emit(Inst::Switch { value: reg.into(), table }, location);
    }

    fn probes(&mut self, probes: Vec<Probe>, location: Location) {
        let arm = |value: usize, target, case| Arm {
            low: value as Word,
            high: value as Word,
            target,
            case,
        };
        for probe in probes {
            let next = self.here() + 1;
            match probe {
                Probe::Set(to, value) => self.set(to, value, location),
                Probe::Copy { to, from } => {
                    self.emit(Inst::Copy { to, from: from.into() }, location);
                }
                Probe::Round { rounds, most, state } => {
                    let (ty, left, targets) = (Scalar::Int(MARK), rounds.into(), [next, next + 2]);
                    let (relation, right) = (Relation::Lt, self.number(most));
                    self.emit(
                        Inst::Branch { relation, ty, left, right, targets, condition: None },
                        location,
                    );
                    self.set(state, ASTRAY, location);
                    self.emit(Inst::Jump { target: next + 3 }, location);
                    let right = self.number(1);
                    self.emit(
                        Inst::Int { op: IntOp::Add, ty: MARK, to: rounds, left, right },
                        location,
                    );
                }
                Probe::Report(reg, cases) => {
                    let arms = cases.iter().map(|&(value, case)| arm(value, next, Some(case)));
                    self.switch(reg, arms.collect(), next, location);
                }
                Probe::Step(reg, moves) => {
                    let places = (next..).step_by(2);
                    let arms = moves.iter().zip(places).map(|(&(from, _), at)| arm(from, at, None));
                    let default = next + 2 * moves.len() as Label;
                    self.switch(reg, arms.collect(), default, location);
                    for (_, to) in moves {
                        self.set(reg, to, location);
                        self.emit(Inst::Jump { target: default + 1 }, location);
                    }
                    self.set(reg, ASTRAY, location);
                }
            }
        }
    }
}
