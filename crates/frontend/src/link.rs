//! Joining the subject, linked files and models into one program.

use std::ffi::OsString;

use ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::Definition;
use crate::library;
use crate::types::{Arity, Types};

/// Tells a struct, union or enum from others: its name, its size, and its file's name and offset.
pub type TagIdentity = (String, u64, Option<(OsString, usize)>);

#[derive(Default)]
pub struct Linker {
    pub program: Program,
    pub types: Types,
    /// The functions with external linkage, by name.
    pub functions: FxHashMap<String, FunctionId>,
    pub definitions: Vec<(FunctionId, Definition)>,
    pub tagged: FxHashMap<TagIdentity, TypeId>,
    /// Globals whose initial value could not be worked out.
    pub unreadable: FxHashSet<GlobalId>,
    /// Constants whose values come from the date, the time or the source's path.
    pub varying: FxHashSet<GlobalId>,
    /// The names that have a weak definition and, in a linked file, a strong one.
    pub overridden: FxHashSet<String>,
    defined: FxHashSet<FunctionId>,
    /// Functions without a prototype that have taken their parameters from a call.
    inferred: FxHashSet<FunctionId>,
    globals: FxHashMap<String, GlobalId>,
    initialised: FxHashSet<GlobalId>,
    literals: FxHashMap<(Vec<u8>, TypeId), GlobalId>,
}

impl Linker {
    pub fn signature(&self, function: FunctionId) -> &Signature {
        self.types[self.program.functions[function].ty]
            .signature()
            .expect("a function has a function type")
    }

    /// Gives a function its definition, and returns false if it has one. `described` is what the
    /// definition says of a function that was declared earlier.
    pub fn define(&mut self, id: FunctionId, described: Option<Function>, is_model: bool) -> bool {
        if self.defined.contains(&id) {
            return false;
        }
        if let Some(described) = described {
            // The classes of the result and the parameters: integer, float, pointer or other.
            let shape = |ty: TypeId| -> Vec<_> {
                let signature = self.types[ty].signature().into_iter();
                let parts = signature.flat_map(|s| s.parameters.iter().chain([&s.result]));
                parts.map(|&part| std::mem::discriminant(&self.types.register(part))).collect()
            };
            let agrees = shape(self.program.functions[id].ty) == shape(described.ty);
            let declared = &mut self.program.functions[id];
            match is_model {
                // The user means something else by this name.
                true if !agrees => return false,
                true => declared.provenance = Provenance::Library,
                false => {
                    let ty = if agrees { declared.ty } else { described.ty };
                    let never_returns = declared.never_returns || described.never_returns;
                    *declared = Function {
                        ty,
                        never_returns,
                        address_taken: declared.address_taken || described.address_taken,
                        ..described
                    };
                }
            }
        }
        self.defined.insert(id)
    }

    /// A function that is only declared, and without a prototype, takes what its first call passes.
    pub fn infer_signature(&mut self, id: FunctionId, arguments: Vec<TypeId>) {
        let Signature { result, ref parameters, .. } = *self.signature(id);
        if parameters.is_empty() && !self.defined.contains(&id) && self.inferred.insert(id) {
            let function = &mut self.program.functions[id];
            function.parameters = vec![Parameter::default(); arguments.len()];
            function.ty = self.types.function(result, arguments, Arity::Fixed);
        }
    }

    fn add_stub(&mut self, name: String, ty: TypeId, provenance: Provenance) -> FunctionId {
        let count = self.types[ty].signature().map_or(0, |signature| signature.parameters.len());
        let parameters = vec![Parameter::default(); count];
        self.program.functions.add(Function::stub(name, ty, parameters, provenance))
    }

    /// The library function that a builtin stands for.
    pub fn library_function(&mut self, name: &str, ty: TypeId) -> FunctionId {
        if let Some(&id) = self.functions.get(name) {
            return id;
        }
        let id = self.add_stub(name.into(), ty, Provenance::Library);
        self.functions.insert(name.into(), id);
        id
    }

    /// Whether nothing defines the function.
    pub fn is_undefined(&self, id: FunctionId) -> bool {
        !self.defined.contains(&id)
    }

    /// From here on, a name means the C library's function even if the user has defined it too.
    pub fn hide_definitions(&mut self) {
        self.functions.retain(|_, id| !self.defined.contains(id));
    }

    /// The functions that nothing defines so far, in order.
    pub fn undefined(&self) -> Vec<FunctionId> {
        self.program.functions.ids().filter(|id| !self.defined.contains(id)).collect()
    }

    pub fn bind_intrinsics(&mut self) {
        for id in self.undefined() {
            let signature = self.signature(id);
            let parameters: Vec<_> =
                signature.parameters.iter().map(|&ty| self.types.register(ty)).collect();
            let result = self.types.register(signature.result);
            let function = &mut self.program.functions[id];
            if let Some(intrinsic) = library::intrinsic(&function.name, &parameters, result) {
                function.body = Body::Intrinsic(intrinsic);
                function.provenance = Provenance::Library;
                function.never_returns |= matches!(
                    intrinsic,
                    Intrinsic::Exit | Intrinsic::AssertFail | Intrinsic::Longjmp
                );
            }
        }
    }

    /// What points to an unreadable global is no better known, as code could read through it.
    pub fn spread_unreadable(&mut self) {
        while !self.unreadable.is_empty() {
            let is_unreadable = |(_, to): &(u64, Constant)| matches!(to, Constant::Global { global, .. } if self.unreadable.contains(global));
            let globals = self.program.globals.entries();
            let more = globals.filter(|(id, it)| {
                !self.unreadable.contains(id) && it.pointers.iter().any(is_unreadable)
            });
            let more: Vec<GlobalId> = more.map(|(id, _)| id).collect();
            if more.is_empty() {
                break;
            }
            self.unreadable.extend(more);
        }
    }

    pub fn new_global(&self, name: String, ty: TypeId, storage: Storage) -> Global {
        let read_only = self.types[ty].is_const;
        Global {
            name,
            ty,
            storage,
            read_only,
            bytes: Vec::new(),
            elsewhere: None,
            pointers: Vec::new(),
        }
    }

    /// Adds a global, or merges it with an earlier one of the same external name. Also returns
    /// whether this declaration is the one that initialises it.
    pub fn declare(
        &mut self,
        global: Global,
        is_public: bool,
        has_value: bool,
    ) -> (GlobalId, bool) {
        let id = match self.globals.get(&global.name).copied().filter(|_| is_public) {
            Some(id) => {
                let earlier = &mut self.program.globals[id];
                if global.storage == Storage::Public && earlier.storage != Storage::Public {
                    let is_complete = self.types[earlier.ty].size == self.types[global.ty].size;
                    *earlier =
                        Global { ty: if is_complete { earlier.ty } else { global.ty }, ..global };
                }
                id
            }
            None => self.program.globals.add(global),
        };
        if is_public {
            self.globals.insert(self.program.globals[id].name.clone(), id);
        }
        (id, has_value && self.initialised.insert(id))
    }

    /// The object of a string literal.
    pub fn literal(&mut self, bytes: &[u8], ty: TypeId) -> GlobalId {
        let ty = self.types.qualified(self.types[ty].canonical, true, false);
        let global = self.new_global("a string literal".into(), ty, Storage::Hidden);
        let add = || self.program.globals.add(Global { bytes: bytes.to_vec(), ..global });
        *self.literals.entry((bytes.to_vec(), ty)).or_insert_with(add)
    }

    /// A constant that holds one value of `__LINE__`.
    pub fn line_number(&mut self, line: Word, ty: TypeId) -> GlobalId {
        let bytes = |line: Word| line.to_le_bytes()[..self.types[ty].size as usize].to_vec();
        let (usual, elsewhere) = (bytes(line), bytes(line + 1));
        let global = self.literal(&usual, ty);
        self.program.globals[global].elsewhere = Some(elsewhere);
        global
    }

    pub fn finish(mut self) -> Program {
        let mut stand_ins = FxHashMap::default();
        for ty in self.types.pointed_functions() {
            let id = self.add_stub(
                format!("callback_{}", stand_ins.len() + 1),
                ty,
                Provenance::Synthetic,
            );
            self.program.functions[id].address_taken = true;
            stand_ins.insert(self.types[ty].canonical, id);
        }
        let functions = &self.program.functions;
        let marks_inputs = functions.iter().any(|it| it.returns_input() || it.fills_input());
        let main = self.program.subjects().find(|&id| functions[id].name == "main");
        self.program.whole = main.filter(|_| marks_inputs);
        self.program.byte = self.types.integer(Int::U8);
        self.program.target = self.types.target.clone();
        self.program.types = self.types.finish(&stand_ins);
        crate::build_facts::vary(&mut self.program);
        self.program
    }
}
