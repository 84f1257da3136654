//! Types and functions by the names that are valid after the source's last line.

use std::collections::{BTreeSet, HashMap, HashSet};

use ir::*;

use crate::names::Names;
use crate::{Writer, text};

impl Writer<'_> {
    /// A declaration of `name` with no qualifiers of its own; with an empty name, the type alone.
    pub(crate) fn declare(&self, ty: TypeId, name: &str) -> Option<String> {
        self.declarator(ty, name, false)
    }

    pub(crate) fn declare_qualified(&self, ty: TypeId, name: &str) -> Option<String> {
        self.declarator(ty, name, true)
    }

    pub(crate) fn declare_pointer(&self, pointee: TypeId, name: &str) -> String {
        self.pointer(pointee, &format!("*{name}"), false)
    }

    fn pointer(&self, pointee: TypeId, starred: &str, qualified: bool) -> String {
        self.declarator(pointee, starred, qualified).unwrap_or_else(|| format!("void {starred}"))
    }

    fn declarator(&self, id: TypeId, inner: &str, qualified: bool) -> Option<String> {
        let ty = &self.program.types[id];
        let qualifiers = [(ty.is_const, "const "), (ty.is_volatile, "volatile ")];
        let qualifiers: String =
            qualifiers.iter().filter(|(has, _)| *has && qualified).map(|(_, word)| *word).collect();
        let named = |name: &str| Some(format!("{qualifiers}{name} {inner}").trim_end().to_owned());
        if let Some(spelling) = ty.spelling.as_ref().filter(|name| !name.contains(['*', '(', '[']))
        {
            if inner.starts_with('(') && self.names.is_called_macro(spelling) {
                return named(&format!("__typeof__({spelling})"));
            }
            return named(spelling);
        }
        let bound = if inner.starts_with('*') { format!("({inner})") } else { inner.into() };
        match &ty.kind {
            TypeKind::Pointer(pointee) => {
                Some(self.pointer(*pointee, format!("*{qualifiers}{inner}").trim_end(), true))
            }
            TypeKind::Array { element, length } => {
                let length = length.map_or(String::new(), |length| length.to_string());
                self.declarator(*element, &format!("{bound}[{length}]"), qualified)
            }
            TypeKind::Function(signature) => {
                let parameters = self.parameter_list(signature, &[], signature.variadic)?;
                self.declare(signature.result, &format!("{bound}({})", parameters.join(", ")))
            }
            TypeKind::VaList => named("__builtin_va_list"),
            TypeKind::Void => named("void"),
            _ => {
                let canonical = &self.program.types[ty.canonical];
                let spelling = ty.spelling.as_ref().or(canonical.spelling.as_ref());
                match spelling.or(self.nameless.get(&ty.canonical)) {
                    Some(spelling) => named(spelling),
                    None => named(&self.built_in(ty.scalar()?)),
                }
            }
        }
    }

    pub(crate) fn parameter_list(
        &self,
        signature: &Signature,
        names: &[String],
        variadic: bool,
    ) -> Option<Vec<String>> {
        let declared = signature
            .parameters
            .iter()
            .enumerate()
            .map(|(index, &ty)| self.declare(ty, names.get(index).map_or("", String::as_str)));
        let mut list: Vec<String> = declared.collect::<Option<_>>()?;
        match (list.is_empty(), variadic) {
            (true, false) => list.push("void".into()),
            (false, true) => list.push("...".into()),
            _ => {}
        }
        Some(list)
    }

    fn built_in(&self, scalar: Scalar) -> String {
        match scalar {
            Scalar::Int(Int::BOOL) => "_Bool".into(),
            Scalar::Int(Int { bits, signed }) => {
                let base = match bits {
                    _ if bits == self.program.target.int_bits => "int",
                    8 => "char",
                    16 => "short",
                    32 => "long",
                    64 => "long long",
                    _ => "__int128",
                };
                format!("{} {base}", if signed { "signed" } else { "unsigned" })
            }
            Scalar::Float(Float::Single) => "float".into(),
            Scalar::Float(Float::Double) => "double".into(),
            Scalar::Float(Float::Extended) => "long double".into(),
            Scalar::Pointer => "void *".into(),
        }
    }

    pub(crate) fn same_type(&self, one: TypeId, other: TypeId) -> bool {
        self.program.types[one].canonical == self.program.types[other].canonical
    }

    /// The names of a stub's parameters, in its definition and in scripts.
    pub(crate) fn parameter_names(&self, function: FunctionId) -> Vec<String> {
        let declared = &self.program.functions[function].parameters;
        let mut names: Vec<String> = Vec::new();
        for index in 0..self.program.signature(function).parameters.len() {
            let given = declared.get(index).map_or("", |parameter| &parameter.name);
            let wanted = text::identifier(given, &format!("arg{index}"));
            let is_taken = |name: &str| {
                let is_runners = crate::file::is_constant(name);
                is_runners || self.taken.contains(name) || names.iter().any(|other| other == name)
            };
            names.push(text::unique(&wanted, is_taken));
        }
        names
    }
}

/// Names by `__typeof__` for the records that have none, through the globals and fields that do.
pub fn nameless_types(program: &Program) -> HashMap<TypeId, String> {
    let mut pending: Vec<(TypeId, String)> = Vec::new();
    let add_fields = |pending: &mut Vec<_>, record: TypeId, name: &str| {
        let mut records = vec![record];
        while let Some(record) = records.pop() {
            let TypeKind::Record { fields, .. } = &program.types[record].kind else { continue };
            for field in fields {
                match field.name.as_str() {
                    "" => records.push(field.ty),
                    member => pending.push((field.ty, format!("(({name} *)0)->{member}"))),
                }
            }
        }
    };
    let mut named = HashSet::new();
    for (id, ty) in program.types.entries().filter(|(_, ty)| ty.is_record()) {
        if let Some(spelling) = ty.spelling.as_ref().filter(|_| named.insert(ty.canonical)) {
            add_fields(&mut pending, id, spelling);
        }
    }
    let visible = program.globals.iter().filter(|global| global.storage != Storage::Hidden);
    pending.extend(visible.map(|global| (global.ty, global.name.clone())));

    // A record may have a name only by a typedef, which its canonical form lacks.
    let typedefs = program.types.iter().rev().filter(|ty| ty.is_record());
    let mut names: HashMap<_, _> =
        typedefs.filter_map(|ty| Some((ty.canonical, ty.spelling.clone()?))).collect();
    while let Some((id, example)) = pending.pop() {
        let ty = &program.types[id];
        match ty.kind {
            TypeKind::Pointer(inner) | TypeKind::Array { element: inner, .. } => {
                pending.push((inner, format!("{example}[0]")));
            }
            TypeKind::Record { .. } if named.insert(ty.canonical) => {
                let name = format!("__typeof__({example})");
                add_fields(&mut pending, id, &name);
                names.insert(ty.canonical, name);
            }
            _ => {}
        }
    }
    names
}

/// The identifiers that a local must not hide or be replaced by.
pub fn taken_names(program: &Program) -> HashSet<String> {
    let mut taken: HashSet<String> = text::KEYWORDS.split(' ').map(Into::into).collect();
    taken.extend(program.macros.iter().cloned());
    let functions = program.functions.iter().filter(|f| f.provenance != Provenance::Synthetic);
    taken.extend(functions.map(|function| function.name.clone()));
    let visible = program.globals.iter().filter(|global| global.storage != Storage::Hidden);
    taken.extend(visible.map(|global| global.name.clone()));
    for ty in program.types.iter() {
        taken.extend(ty.spelling.clone());
        if let TypeKind::Enum { names, .. } = &ty.kind {
            taken.extend(names.iter().map(|(name, _)| name.clone()));
        }
    }
    taken
}

/// The fields, parameters and globals that may point to each stand-in, which serves a whole type.
fn holders(program: &Program) -> HashMap<FunctionId, BTreeSet<&str>> {
    let fields = program.types.iter().flat_map(|ty| match &ty.kind {
        TypeKind::Record { fields, .. } => &fields[..],
        _ => &[],
    });
    let parameters = program.subjects().flat_map(|id| {
        let names = program.functions[id].parameters.iter().map(|parameter| &parameter.name);
        names.zip(program.signature(id).parameters.iter().copied())
    });
    let globals = program.globals.iter().filter(|global| global.storage != Storage::Hidden);
    let named = fields
        .map(|field| (&field.name, field.ty))
        .chain(parameters)
        .chain(globals.map(|global| (&global.name, global.ty)));
    let stand_in = |ty: TypeId| program.types[program.types[ty].pointee()?].signature()?.stand_in;
    let mut holders = HashMap::<_, BTreeSet<_>>::new();
    for (name, ty) in named.filter(|(name, _)| text::identifiers(name).eq([name.as_str()])) {
        if let Some(id) = stand_in(ty) {
            holders.entry(id).or_default().insert(name.as_str());
        }
    }
    holders
}

/// What follows `stub_` and `expect_` for each function that the suite may replace.
pub fn stub_names(program: &Program, source: &Names) -> HashMap<FunctionId, String> {
    let replaced = program.functions.entries().filter(|(_, function)| {
        matches!(function.body, Body::Stub | Body::Intrinsic(Intrinsic::Exit | Intrinsic::Longjmp))
    });
    let mut taken: HashSet<String> = HashSet::new();
    for name in source.all() {
        let rest = ["stub_", "expect_"].iter().find_map(|start| name.strip_prefix(start));
        taken.extend(rest.map(Into::into));
    }
    let mut replaced: Vec<_> = replaced.collect();
    replaced.sort_by_key(|(_, function)| function.provenance == Provenance::Synthetic);
    let (mut names, holders) = (HashMap::new(), holders(program));
    for (id, function) in replaced {
        let wanted = match function.provenance {
            Provenance::Synthetic => match holders.get(&id).filter(|names| names.len() <= 2) {
                Some(names) => Vec::from_iter(names.iter().copied()).join("_or_"),
                None => text::identifier(&function.name, "callback"),
            },
            _ => function.name.clone(),
        };
        let name = text::unique(&wanted, |name| taken.contains(name));
        taken.insert(name.clone());
        names.insert(id, name);
    }
    names
}
