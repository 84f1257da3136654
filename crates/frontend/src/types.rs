//! The program's types, each made once, with names that are valid at the end of the subject file.

use std::ops::Index;

use ir::*;
use rustc_hash::FxHashMap;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Basic(String),
    Alias(String, TypeId),
    Qualified(TypeId, bool, bool),
    Pointer(TypeId),
    Array(TypeId, Option<u64>),
    Function(TypeId, Vec<TypeId>, Arity),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Arity {
    Fixed,
    Variadic,
    /// No prototype.
    Unknown,
}

/// What goes before and after the name in a declaration, qualifiers included.
type Declarator = Option<(String, String)>;

#[derive(Default)]
pub struct Types {
    table: Table<TypeId, Type>,
    declarators: Table<TypeId, Declarator>,
    known: FxHashMap<Key, TypeId>,
    /// `_Atomic` types, under any name or qualifier.
    pub atomic: rustc_hash::FxHashSet<TypeId>,
    pub target: Target,
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.table[id]
    }
}

/// `before`, ready for a word or a bracket to follow.
fn spaced(before: &str) -> String {
    if before.ends_with(['*', ' ']) { before.into() } else { format!("{before} ") }
}

impl Types {
    /// Adds a type that is the same as no other. It is its own canonical type.
    pub fn fresh(&mut self, name: Option<String>, kind: TypeKind, size: u64, align: u32) -> TypeId {
        self.declarators.add(name.clone().map(|name| (name, String::new())));
        let (canonical, is_const, is_volatile) = (TypeId::new(self.table.len()), false, false);
        self.table.add(Type { kind, size, align, spelling: name, is_const, is_volatile, canonical })
    }

    fn derive(&mut self, key: Key, ty: Type, declarator: Declarator) -> TypeId {
        self.declarators.add(declarator);
        let id = self.table.add(ty);
        if matches!(key, Key::Alias(_, base) | Key::Qualified(base, ..) if self.atomic.contains(&base))
        {
            self.atomic.insert(id);
        }
        self.known.insert(key, id);
        id
    }

    /// Adds a pointer, array or function type. `canonical` is `None` if it is that itself.
    fn compose(
        &mut self,
        key: Key,
        (kind, size, align): (TypeKind, u64, u32),
        declarator: Declarator,
        canonical: Option<TypeId>,
    ) -> TypeId {
        let spelling = declarator.as_ref().map(|(before, after)| format!("{before}{after}"));
        let canonical = canonical.unwrap_or(TypeId::new(self.table.len()));
        let (is_const, is_volatile) = match kind {
            TypeKind::Array { element, .. } => (self[element].is_const, self[element].is_volatile),
            _ => (false, false),
        };
        let ty = Type { kind, size, align, spelling, is_const, is_volatile, canonical };
        self.derive(key, ty, declarator)
    }

    pub fn basic(&mut self, name: &str, kind: TypeKind, size: u64, align: u32) -> TypeId {
        let key = Key::Basic(name.into());
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let id = self.fresh(Some(name.into()), kind, size, align);
        self.known.insert(key, id);
        id
    }

    pub fn void(&mut self) -> TypeId {
        self.basic("void", TypeKind::Void, 0, 1)
    }

    /// A standard integer type of this width and signedness.
    pub fn integer(&mut self, int: Int) -> TypeId {
        let name = match int.bits {
            1 => return self.basic("_Bool", TypeKind::Int(int), 1, 1),
            8 if int.signed => "signed char",
            8 => "char",
            bits if bits == self.target.int_bits => "int",
            16 => "short",
            32 => "long",
            64 => "long long",
            _ => "__int128",
        };
        let name = if int.signed { name.into() } else { format!("unsigned {name}") };
        let align = self.target.pointer_bytes.min(int.bits / 8);
        self.basic(&name, TypeKind::Int(int), (int.bits / 8).into(), align.into())
    }

    pub fn int(&mut self) -> TypeId {
        self.integer(Int { bits: self.target.int_bits, signed: true })
    }

    /// The unsigned integer that is as wide as a pointer.
    pub fn address_int(&self) -> Int {
        Int { bits: self.target.pointer_bytes * 8, signed: false }
    }

    /// A typedef. One that is not `in_scope` at the end of the subject file goes by its target's name.
    pub fn alias(&mut self, name: String, in_scope: bool, target: TypeId, align: u32) -> TypeId {
        let key = Key::Alias(name.clone(), target);
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let (mut ty, mut declarator) = (self[target].clone(), self.declarators[target].clone());
        ty.align = align;
        if in_scope {
            if !ty.is_const && !ty.is_volatile || ty.spelling.is_none() {
                ty.spelling = Some(name.clone());
            }
            declarator = Some((name, String::new()));
        }
        self.derive(key, ty, declarator)
    }

    pub fn qualified(&mut self, base: TypeId, is_const: bool, is_volatile: bool) -> TypeId {
        let (is_const, is_volatile) =
            (is_const && !self[base].is_const, is_volatile && !self[base].is_volatile);
        let key = Key::Qualified(base, is_const, is_volatile);
        match (self.known.get(&key), &self[base].kind) {
            _ if !is_const && !is_volatile => return base,
            (Some(&id), _) => return id,
            (_, &TypeKind::Array { element, length: length @ Some(_) }) => {
                let element = self.qualified(element, is_const, is_volatile);
                return self.array(element, length);
            }
            _ => {}
        }
        let mut ty = self[base].clone();
        ty.is_const |= is_const;
        ty.is_volatile |= is_volatile;
        let words = match (is_const, is_volatile) {
            (true, true) => "const volatile",
            (true, false) => "const",
            _ => "volatile",
        };
        let declarator =
            self.declarators[base].clone().map(|(before, after)| match before.contains('*') {
                true => (spaced(&before) + words, after),
                false => (format!("{words} {before}"), after),
            });
        self.derive(key, ty, declarator)
    }

    /// Without typedefs, but with its qualifiers.
    fn plain(&mut self, ty: TypeId) -> TypeId {
        self.qualified(self[ty].canonical, self[ty].is_const, self[ty].is_volatile)
    }

    pub fn pointer(&mut self, pointee: TypeId) -> TypeId {
        if let Some(&id) = self.known.get(&Key::Pointer(pointee)) {
            return id;
        }
        let plain = self.plain(pointee);
        let canonical = (plain != pointee).then(|| self.pointer(plain));
        let declarator = self.declarators[pointee].as_ref().map(|(before, after)| {
            match after.starts_with(['[', '(']) {
                true => (spaced(before) + "(*", format!("){after}")),
                false => (spaced(before) + "*", after.clone()),
            }
        });
        let bytes = self.target.pointer_bytes;
        // AVR aligns nothing.
        let align = if self.target.triple.starts_with("avr") { 1 } else { bytes.into() };
        let layout = (TypeKind::Pointer(pointee), bytes.into(), align);
        self.compose(Key::Pointer(pointee), layout, declarator, canonical)
    }

    pub fn array(&mut self, element: TypeId, length: Option<u64>) -> TypeId {
        let key = Key::Array(element, length);
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let plain = self[element].canonical;
        let canonical = (plain != element).then(|| self.array(plain, length));
        let count = length.map_or(String::new(), |length| length.to_string());
        let declarator = self.declarators[element].clone();
        let declarator = declarator.map(|(before, after)| (before, format!("[{count}]{after}")));
        let size = self[element].size * length.unwrap_or(0);
        let layout = (TypeKind::Array { element, length }, size, self[element].align);
        self.compose(key, layout, declarator, canonical)
    }

    pub fn function(&mut self, result: TypeId, parameters: Vec<TypeId>, arity: Arity) -> TypeId {
        let key = Key::Function(result, parameters.clone(), arity);
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        let plain: Vec<_> = parameters.iter().map(|&ty| self[ty].canonical).collect();
        let is_plain = plain == parameters && self[result].canonical == result;
        let canonical = (!is_plain).then(|| self.function(self[result].canonical, plain, arity));
        let names: Option<Vec<_>> =
            parameters.iter().map(|&ty| self[ty].spelling.clone()).collect();
        let declarator = names.zip(self.declarators[result].as_ref()).map(|(mut names, outer)| {
            match arity {
                Arity::Variadic => names.push("...".into()),
                Arity::Fixed if names.is_empty() => names.push("void".into()),
                _ => {}
            }
            (spaced(&outer.0), format!("({}){}", names.join(", "), outer.1))
        });
        let variadic = arity == Arity::Variadic;
        let signature = Signature { result, parameters, variadic, stand_in: None };
        self.compose(key, (TypeKind::Function(signature), 0, 1), declarator, canonical)
    }

    /// The type of a value that is read from a place of type `ty`.
    pub fn decayed(&mut self, ty: TypeId) -> TypeId {
        match self[ty].kind {
            TypeKind::Array { element, .. } => {
                let element = self.qualified(element, self[ty].is_const, self[ty].is_volatile);
                self.pointer(element)
            }
            TypeKind::Function(_) => self.pointer(ty),
            _ => ty,
        }
    }

    /// The type that a signature shows for a parameter that is declared as `ty`.
    pub fn parameter(&mut self, ty: TypeId) -> TypeId {
        let ty = self.decayed(ty);
        let is_tag =
            |&tag: &TypeId| self[tag].kind == TypeKind::VaList && self[tag].spelling.is_none();
        // Where a `va_list` is an array, its element has no name, not even through a typedef.
        match self[ty].pointee().filter(is_tag) {
            Some(_) => {
                self.basic("__builtin_va_list", TypeKind::VaList, self[ty].size, self[ty].align)
            }
            None => ty,
        }
    }

    /// Whether values of this type are passed around by address.
    pub fn is_aggregate(&self, ty: TypeId) -> bool {
        self[ty].is_aggregate()
    }

    /// What a register holds for a value of this type.
    pub fn register(&self, ty: TypeId) -> Scalar {
        self[ty].scalar().unwrap_or(Scalar::Pointer)
    }

    pub fn as_int(&self, ty: TypeId) -> Option<Int> {
        match self[ty].scalar() {
            Some(Scalar::Int(int)) => Some(int),
            _ => None,
        }
    }

    pub fn fields(&self, record: TypeId) -> &[Field] {
        match &self[self[record].canonical].kind {
            TypeKind::Record { fields, .. } => fields,
            _ => &[],
        }
    }

    pub fn set_fields(&mut self, record: TypeId, all: Vec<Field>) {
        if let TypeKind::Record { fields, .. } = &mut self.table[record].kind {
            *fields = all;
        }
    }

    /// The indices of the fields that lead, through anonymous members, to the one called `name`.
    pub fn path_to(&self, record: TypeId, name: &str) -> Option<Vec<usize>> {
        self.fields(record).iter().enumerate().find_map(|(index, field)| match &*field.name {
            "" => Some([vec![index], self.path_to(field.ty, name)?].concat()),
            own => (own == name).then(|| vec![index]),
        })
    }

    /// The function types that some pointer type points to, one for each canonical type.
    pub fn pointed_functions(&self) -> Vec<TypeId> {
        let pointees = self.table.iter().filter_map(Type::pointee);
        let mut found: Vec<_> = pointees.filter(|&ty| self[ty].signature().is_some()).collect();
        // Of the ways to write one type, keep the first that a suite can spell.
        found.sort_by_key(|&ty| {
            (self[ty].canonical, self[ty].spelling.is_none(), ty == self[ty].canonical)
        });
        found.dedup_by_key(|ty| self[*ty].canonical);
        found
    }

    /// Completes the copies that were made of a record while its fields were being read.
    pub fn finish(mut self, stand_ins: &FxHashMap<TypeId, FunctionId>) -> Table<TypeId, Type> {
        for id in self.table.ids() {
            let canonical = self[id].canonical;
            if self[id].is_record() && id != canonical {
                self.table[id].kind = self[canonical].kind.clone();
            }
            if let TypeKind::Function(signature) = &mut self.table[id].kind {
                signature.stand_in = stand_ins.get(&canonical).copied();
            }
        }
        self.table
    }
}
