//! Turning function trees into register code.

mod assemble;
mod branch;
mod call;
mod expr;
mod order;
mod place;
mod stmt;
mod uninitialised;

use ir::*;
use rustc_hash::FxHashMap;

use self::assemble::Item;
use self::order::Purity;
use crate::ast::{Definition, VariableId};
use crate::link::Linker;

pub use self::assemble::targets;

/// What all functions share.
#[derive(Default)]
struct Pools {
    constants: FxHashMap<Constant, ConstantId>,
    accesses: FxHashMap<Access, AccessId>,
}

/// Where a variable lives.
#[derive(Clone, Copy)]
enum Home {
    Register(Reg),
    Local(LocalId),
    /// A record that was passed by value, with its address in the register.
    Passed(Reg),
}

struct Lowering<'a> {
    linker: &'a mut Linker,
    pools: &'a mut Pools,
    purity: &'a Purity,
    definition: &'a Definition,
    code: Code,
    items: Vec<Item>,
    /// The source's own labels come first.
    labels: Label,
    location: Location,
    homes: Vec<Option<Home>>,
    /// The result's type, and where a record goes.
    result: (TypeId, Option<Reg>),
    /// The targets of `break` and of `continue`.
    exits: [Option<Label>; 2],
    /// A declaration here can be reached twice in one call.
    repeats: bool,
    /// The values of [`crate::ast::Kind::Current`] and [`crate::ast::Kind::Operand`].
    update: Option<[Operand; 2]>,
    yielded: Option<Operand>,
    /// The operand being lowered is one whose order may matter.
    is_entangled: bool,
}

/// Gives each function that has a definition its code.
pub fn lower(linker: &mut Linker, definitions: &[(FunctionId, Definition)]) {
    let (mut pools, purity) = (Pools::default(), Purity::of(linker, definitions));
    for (id, definition) in definitions {
        let mut lowering = Lowering {
            location: linker.program.functions[*id].location,
            result: (linker.signature(*id).result, None),
            linker,
            pools: &mut pools,
            purity: &purity,
            definition,
            code: Code::default(),
            items: Vec::new(),
            labels: definition.labels,
            homes: vec![None; definition.variables.len()],
            exits: [None; 2],
            repeats: definition.labels > 0,
            update: None,
            yielded: None,
            is_entangled: false,
        };
        lowering.function(*id);
        let code = lowering.assemble();
        linker.program.functions[*id].body = Body::Code(code);
    }
}

impl Lowering<'_> {
    fn function(&mut self, id: FunctionId) {
        let Signature { result, parameters, .. } = self.linker.signature(id).clone();
        if self.linker.types.is_aggregate(result) {
            self.result.1 = Some(self.temporary(Scalar::Pointer));
        }
        let arriving: Vec<_> =
            parameters.iter().map(|&ty| self.temporary(self.linker.types.register(ty))).collect();
        let arguments = self.code.registers.len();
        for (variable, reg) in arriving.into_iter().enumerate().take(self.homes.len()) {
            self.receive(variable, reg);
        }
        let definition = self.definition;
        definition.prologue.iter().for_each(|step| self.discard(step));
        self.stmt(&definition.root);
        // Not even `main` returns zero here: a suite calls it under another name.
        self.emit(Inst::Return { value: None });
        self.guard_uninitialised(arguments);
    }

    /// An old-style definition's parameter arrives promoted, so it may need converting.
    fn receive(&mut self, variable: VariableId, reg: Reg) {
        let declared = &self.definition.variables[variable];
        match self.linker.types[declared.ty].scalar() {
            None => self.homes[variable] = Some(Home::Passed(reg)),
            Some(scalar) if scalar == self.code.registers[reg].ty && !declared.in_memory => {
                self.code.registers[reg].name = Some(declared.name.clone());
                self.homes[variable] = Some(Home::Register(reg));
            }
            Some(scalar) => {
                let (value, place) = (self.convert(reg.into(), scalar), self.variable(variable));
                self.store(&place, value);
            }
        }
    }

    fn home(&mut self, variable: VariableId) -> Home {
        let declared = &self.definition.variables[variable];
        *self.homes[variable].get_or_insert_with(|| match self.linker.types[declared.ty].scalar() {
            Some(ty) if !declared.in_memory => {
                let name = Some(declared.name.clone()).filter(|name| !name.is_empty());
                Home::Register(self.code.registers.add(Register { ty, name }))
            }
            _ => Home::Local(
                self.code.locals.add(Local { name: declared.name.clone(), ty: declared.ty }),
            ),
        })
    }

    fn temporary(&mut self, ty: Scalar) -> Reg {
        self.code.registers.add(Register { ty, name: None })
    }

    /// The address of a new unnamed local.
    fn scratch(&mut self, ty: TypeId) -> Operand {
        let local = self.code.locals.add(Local { name: String::new(), ty });
        self.compute(Scalar::Pointer, |to| Inst::Local { to, local })
    }

    fn emit(&mut self, inst: Inst) {
        self.items.push(Item::Inst(inst, self.location));
    }

    fn compute(&mut self, ty: Scalar, inst: impl FnOnce(Reg) -> Inst) -> Operand {
        let to = self.temporary(ty);
        self.emit(inst(to));
        to.into()
    }

    fn label(&mut self) -> Label {
        self.labels += 1;
        self.labels - 1
    }

    fn bind(&mut self, label: Label) {
        self.items.push(Item::Label(label));
    }

    fn jump(&mut self, target: Label) {
        self.emit(Inst::Jump { target });
    }

    fn fault(&mut self, fault: Fault) {
        let holds = self.word(Scalar::Int(Int::BOOL), 0);
        self.emit(Inst::Require { holds, fault });
    }

    fn unsupported(&mut self, what: String) {
        self.code.unsupported.push(what);
        self.emit(Inst::Unsupported { construct: self.code.unsupported.len() as u32 - 1 });
    }

    fn constant(&mut self, constant: Constant) -> Operand {
        let add = || self.linker.program.constants.add(constant);
        (*self.pools.constants.entry(constant).or_insert_with(add)).into()
    }

    fn word(&mut self, scalar: Scalar, word: Word) -> Operand {
        self.constant(Constant::Word(scalar, word))
    }

    fn as_constant(&self, operand: Operand) -> Option<Constant> {
        match operand.source() {
            Source::Constant(id) => Some(self.linker.program.constants[id]),
            Source::Reg(_) => None,
        }
    }

    fn as_word(&self, operand: Operand) -> Option<Word> {
        match self.as_constant(operand)? {
            Constant::Word(_, word) => Some(word),
            _ => None,
        }
    }

    fn scalar_of(&self, operand: Operand) -> Scalar {
        self.linker.program.scalar_of(&self.code, operand)
    }
}
