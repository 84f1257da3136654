//! What steering a run needs to know about the code: how far one instruction is from another, and
//! which instructions can write a variable or a member.

use std::collections::VecDeque;
use std::rc::Rc;

use ir::*;
use rustc_hash::FxHashMap;

use crate::search::Work;

pub const UNREACHABLE: u32 = u32::MAX;

/// The innermost record that holds a scalar, and its byte offset there.
pub type Member = (TypeId, u64);

pub fn member(program: &Program, access: &Access) -> Option<Member> {
    let inner = |&(record, offset): &Member| {
        let TypeKind::Record { fields, .. } = &program.types[record].kind else { return None };
        let field = fields.iter().rfind(|field| field.offset <= offset)?;
        let ty = &program.types[field.ty];
        ty.is_record().then(|| (ty.canonical, offset - field.offset))
    };
    let outermost =
        access.within.map(|(record, offset)| (program.types[record].canonical, offset.into()));
    std::iter::successors(outermost, inner).last()
}

/// What an instruction may define, as far as its text tells.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Holder {
    Register(Reg),
    Result,
    Global(GlobalId),
    Member(Member),
    Pointee(Scalar),
}

struct Map {
    predecessors: Vec<Vec<Label>>,
    writers: FxHashMap<Holder, Vec<Label>>,
    distances: FxHashMap<(Label, Option<Label>), Rc<[u32]>>,
}

pub struct Atlas<'a> {
    program: &'a Program,
    maps: FxHashMap<FunctionId, Map>,
    /// Effort that the search has not been charged for yet.
    pub unpaid: Work,
}

impl<'a> Atlas<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { program, maps: FxHashMap::default(), unpaid: 0 }
    }

    pub fn code(&self, function: FunctionId) -> &'a Code {
        self.program.functions[function].code().expect("a function that runs has code")
    }

    /// The memory that a load or store touches.
    pub fn memory(&self, inst: &Inst) -> Option<Holder> {
        let (Inst::Load { address, access, .. } | Inst::Store { address, access, .. }) = *inst
        else {
            return None;
        };
        let (program, access) = (self.program, &self.program.accesses[access]);
        Some(match (member(program, access), address.source()) {
            (Some(member), _) => Holder::Member(member),
            (_, Source::Constant(id)) => match program.constants[id] {
                Constant::Global { global, .. } => Holder::Global(global),
                _ => Holder::Pointee(access.scalar),
            },
            _ => Holder::Pointee(access.scalar),
        })
    }

    fn map(&mut self, function: FunctionId) -> &mut Map {
        if !self.maps.contains_key(&function) {
            let (code, mut writers) = (self.code(function), FxHashMap::<_, Vec<_>>::default());
            for (label, inst) in (0..).zip(&code.insts) {
                let holder = match inst {
                    Inst::Return { .. } => Some(Holder::Result),
                    Inst::Store { .. } => self.memory(inst),
                    _ => code.written(inst).map(Holder::Register),
                };
                holder
                    .into_iter()
                    .for_each(|holder| writers.entry(holder).or_default().push(label));
            }
            self.unpaid += 120 * code.insts.len() as Work;
            let map =
                Map { predecessors: code.predecessors(), writers, distances: FxHashMap::default() };
            self.maps.insert(function, map);
        }
        self.maps.get_mut(&function).expect("it was just drawn")
    }

    pub fn writers(&mut self, function: FunctionId, holder: Holder) -> Vec<Label> {
        self.map(function).writers.get(&holder).cloned().unwrap_or_default()
    }

    /// For each label, the fewest branches on a way from it to `target` that does not pass `avoided`.
    pub fn distances(
        &mut self,
        function: FunctionId,
        target: Label,
        avoided: Option<Label>,
    ) -> Rc<[u32]> {
        let code = self.code(function);
        let Map { predecessors, distances, .. } = self.map(function);
        if let Some(known) = distances.get(&(target, avoided)) {
            return known.clone();
        }
        let mut found = vec![UNREACHABLE; predecessors.len()];
        found[target as usize] = 0;
        let mut pending = VecDeque::from([target]);
        while let Some(label) = pending.pop_front() {
            for &before in &predecessors[label as usize] {
                let forks = matches!(
                    code.insts[before as usize],
                    Inst::Branch { .. } | Inst::Switch { .. }
                );
                let distance = found[label as usize] + u32::from(forks);
                if Some(before) != avoided && distance < found[before as usize] {
                    found[before as usize] = distance;
                    if forks { pending.push_back(before) } else { pending.push_front(before) }
                }
            }
        }
        let found = distances.entry((target, avoided)).or_insert(found.into()).clone();
        self.unpaid += 10 * code.insts.len() as Work;
        found
    }
}
