//! Stubs, and what makes the source's calls reach them.

use std::collections::{BTreeSet, HashSet};

use ir::*;

use crate::{Writer, text};

/// GCC turns calls of these into calls of others whatever their symbols are.
const REWRITTEN_BY_GCC: &[&str] = &[
    "printf",
    "vprintf",
    "fprintf",
    "vfprintf",
    "fputs",
    "printf_unlocked",
    "fprintf_unlocked",
    "fputs_unlocked",
];

/// Where no header declares one of these, clang declares it itself and ignores the pragma.
const KNOWN_TO_CLANG: &[&str] = &[
    "exit", "_exit", "_Exit", "abort", "vfork", "scanf", "vscanf", "fscanf", "fopen", "fread",
    "fwrite",
];

/// The GNU C library sends calls of these to `NAME64` under `-D_FILE_OFFSET_BITS=64`.
const LARGE_FILE_FUNCTIONS: &[&str] =
    &["fopen", "freopen", "tmpfile", "open", "openat", "creat", "mkstemp", "truncate", "ftruncate"];

/// Functions that can fail for lack of memory: name, parameters, and what does the work.
const ALLOCATORS: &[(&str, &str, &str)] = &[
    ("malloc", "cw_size cw_bytes", "cw_malloc(cw_bytes)"),
    ("calloc", "cw_size cw_count, cw_size cw_bytes", "cw_calloc(cw_count, cw_bytes)"),
    ("realloc", "void *cw_old, cw_size cw_bytes", "cw_realloc(cw_old, cw_bytes)"),
    ("strdup", "const char *cw_text", "cw_strdup(cw_text)"),
    ("strndup", "const char *cw_text, cw_size cw_bytes", "cw_strndup(cw_text, cw_bytes)"),
];

#[derive(Default)]
pub struct Stubs {
    /// What comes before the source.
    pub bindings: String,
    /// What comes after it.
    pub definitions: String,
    /// The names that `bindings` makes macros, which must stay so.
    pub renamed: Vec<&'static str>,
}

/// What the suite's tests ask of stubs.
pub struct Demand<'a> {
    pub scripted: BTreeSet<&'a str>,
    /// The stubs that write something in some test.
    pub writing: HashSet<&'a str>,
    pub writes_extras: bool,
    pub allocations_fail: bool,
    pub linked: bool,
}

impl Writer<'_> {
    pub(super) fn stubs(&self, demand: &Demand) -> Stubs {
        let (mut stubs, cw) = (Stubs::default(), &self.names.lower);
        let (mut unused, mut aliases) = (String::new(), BTreeSet::new());
        let shared = if demand.linked { self.used_by_linked_files() } else { HashSet::new() };
        let mut functions: Vec<_> = self.stubs.iter().map(|(&id, name)| (name, id)).collect();
        functions.sort();
        for (name, id) in functions {
            let function = &self.program.functions[id];
            let is_scripted = demand.scripted.contains(name.as_str());
            let is_stand_in = function.provenance == Provenance::Synthetic;
            let is_optional = is_stand_in || function.body == Body::Intrinsic(Intrinsic::Longjmp);
            if (is_optional && !is_scripted) || function.name.starts_with("__builtin_") {
                continue;
            }
            let (declared, symbol) = (&function.name, &function.symbol);
            let mut stub =
                Stub { id, name, defined: format!("stub_{name}"), storage: "", symbol: None };
            if is_stand_in {
                stub.storage = "static ";
            } else if function.is_static {
                (stub.storage, stub.defined) = ("static ", self.names.shield(declared));
            } else if shared.contains(&id) && function.body != Body::Intrinsic(Intrinsic::Longjmp) {
                stub.symbol = Some(symbol);
            } else if symbol != declared {
                // The pragma would conflict with the header's own label.
                aliases.extend([(declared.clone(), name), (symbol.clone(), name)]);
            } else {
                let is_library = function.provenance == Provenance::Library;
                let has_header = is_library && function.location.file != FileId::default();
                let undeclared = KNOWN_TO_CLANG.iter().filter(|_| !has_header);
                let mut built_in = REWRITTEN_BY_GCC.iter().chain(undeclared);
                match built_in.find(|&other| other == declared) {
                    Some(built_in) => stubs.renamed.push(built_in),
                    None => {
                        stubs.bindings +=
                            &format!("#pragma redefine_extname {declared} stub_{name}\n")
                    }
                }
                if is_library && LARGE_FILE_FUNCTIONS.contains(&declared.as_str()) {
                    aliases.insert((format!("{declared}64"), name));
                }
            }
            let is_short = !is_scripted && stub.storage.is_empty() && stub.symbol.is_none();
            match self.definition(&stub, is_scripted, demand).filter(|_| !is_short) {
                Some(definition) => stubs.definitions += &definition,
                None => {
                    unused +=
                        &format!("void stub_{name}(void) {{ {cw}unexpected(\"{declared}\"); }}\n")
                }
            }
        }
        if !unused.is_empty() {
            stubs.definitions += &format!("\n/* No test expects a call of these. */\n{unused}");
        }
        self.assumptions(&mut stubs);
        if !aliases.is_empty() {
            stubs.definitions += "\n/* Headers may send calls to these symbols, which in this file are the stubs too. */\n";
            for (symbol, name) in aliases {
                stubs.definitions += &format!("__asm__(\".set {symbol}, stub_{name}\");\n");
            }
        }
        if demand.allocations_fail {
            self.allocators(&mut stubs);
        }
        if !stubs.renamed.is_empty() {
            stubs.bindings +=
                "/* Compilers know these by name, and would go around the stubs. */\n";
            stubs.bindings += &self.ignoring(&["format", "ignored-attributes"]);
            for name in &stubs.renamed {
                stubs.bindings += &format!(
                    "#pragma redefine_extname {cw}{name} stub_{name}\n#define {name} {cw}{name}\n"
                );
            }
        }
        stubs
    }

    /// Defines `klee_assume` and its kin.
    fn assumptions(&self, stubs: &mut Stubs) {
        let is_assumption = |function: &&Function| {
            function.body == Body::Intrinsic(Intrinsic::Assume)
                && !function.name.starts_with("casewright_")
        };
        for Function { name, .. } in self.program.functions.iter().filter(is_assumption) {
            stubs.bindings += &format!("#pragma redefine_extname {name} stub_{name}\n");
            let body = format!("if (!cw_holds) cw_unexpected(\"{name}(0)\");");
            let ty = if name == "klee_assume" { "cw_size" } else { "int" };
            let code = definition(&format!("void stub_{name}({ty} cw_holds)"), &[body]);
            stubs.definitions += &self.names.respell(&code);
        }
    }

    /// The stubs that code outside the suite's own translation unit may call.
    fn used_by_linked_files(&self) -> HashSet<FunctionId> {
        let program = self.program;
        let of_project = |id: &FunctionId| program.functions[*id].provenance == Provenance::Project;
        let code = program
            .functions
            .ids()
            .filter(of_project)
            .filter_map(|id| program.functions[id].code());
        let called =
            code.flat_map(|code| code.calls.iter()).filter_map(|call| program.callee(call));
        let pointed_to = program.functions.ids().filter(|&id| program.functions[id].address_taken);
        called.chain(pointed_to).chain(program.functions.ids().filter(of_project)).collect()
    }

    fn allocators(&self, stubs: &mut Stubs) {
        let is_used = |name: &str| {
            let mut functions = self.program.functions.iter();
            functions
                .any(|function| function.name == name && function.provenance == Provenance::Library)
        };
        // Compilers turn one of the first three into another.
        let used =
            ALLOCATORS.iter().enumerate().filter(|(index, (name, ..))| *index < 3 || is_used(name));
        for (_, (name, parameters, real)) in used {
            stubs.bindings += &format!("#pragma redefine_extname {name} stub_{name}\n");
            stubs.definitions += &self.names.respell(&format!(
                "\nvoid *stub_{name}({parameters})\n{{\n    return cw_allocation_fails() ? 0 : {real};\n}}\n"
            ));
        }
    }

    /// A stub, and the function by which a test scripts it; `None` if a type has no name.
    fn definition(&self, stub: &Stub, is_scripted: bool, demand: &Demand) -> Option<String> {
        let Stub { id, name, defined, storage, symbol } = stub;
        let (function, signature) = (&self.program.functions[*id], self.program.signature(*id));
        let (cw, label) = (&self.names.lower, self.names.spell("CW_SYMBOL"));
        let names = self.parameter_names(*id);
        let parameters = self.parameter_list(signature, &names, signature.variadic)?;
        let head = self.declare(signature.result, &text::call(defined, &parameters))?;
        let returns = self.program.types[signature.result].kind != TypeKind::Void;
        let (mut before, mut body) = (String::new(), Vec::new());

        let mut forward = |condition: &str, callee: &str, arguments: &[String]| {
            let call = text::call(callee, arguments);
            let leave =
                if returns { format!("return {call};") } else { format!("{call};\nreturn;") };
            let mut block = leave;
            if let Some(last) = names.last().filter(|_| signature.variadic) {
                block = format!("{cw}size {cw}words[4];\nEXTRAS({last}, {cw}words);\n{block}");
            }
            body.push(format!("if ({condition}) {{\n{}\n}}", text::indent(&block)));
        };
        if let Some(symbol) = symbol {
            before = format!("\n{head} {label}(\"{symbol}\");\n");
        }
        if let Some(symbol) = symbol.filter(|_| function.provenance == Provenance::Library) {
            let words = (0..4).map(|index| format!("{cw}words[{index}]"));
            let extras = words.filter(|_| signature.variadic && !names.is_empty());
            let arguments: Vec<String> = names.iter().cloned().chain(extras).collect();
            forward(
                &format!("!{cw}running"),
                &format!("REAL({defined}, \"{symbol}\")"),
                &arguments,
            );
        }
        if function.body == Body::Intrinsic(Intrinsic::Longjmp) {
            before = format!("\nvoid {cw}real_{name}(void *, int) {label}(\"{name}\");\n");
            forward(
                &format!("{cw}was_set({})", names.first()?),
                &format!("{cw}real_{name}"),
                &names,
            );
        }
        if !is_scripted {
            body.push(format!("{cw}unexpected(\"{}\");", function.name));
            return Some(before + &definition(&format!("{storage}{head}"), &body));
        }

        let (mut declared, mut passed, mut compared) = (Vec::new(), Vec::new(), Vec::new());
        body.push(format!("CALLED({name});"));
        let writes = demand.writing.contains(name);
        body.extend(writes.then(|| "WRITES();".into()));
        for (&ty, parameter) in signature.parameters.iter().zip(&names) {
            let helper = match self.program.types[ty].scalar() {
                Some(Scalar::Int(_)) => "INT_ARGUMENT",
                Some(Scalar::Float(_)) => "FLOAT_ARGUMENT",
                Some(Scalar::Pointer) => "POINTER_ARGUMENT",
                None => continue,
            };
            declared.push(self.declare(ty, parameter)?);
            passed.push(parameter.clone());
            compared.push(format!("{helper}({parameter});"));
            let pointee =
                self.program.types[ty].pointee().map(|pointee| &self.program.types[pointee]);
            if writes && pointee.is_some_and(|pointee| pointee.signature().is_none()) {
                body.push(format!("WRITES_THROUGH({parameter});"));
            }
        }
        if let Some(last) =
            names.last().filter(|_| writes && signature.variadic && demand.writes_extras)
        {
            body.push(format!("WRITES_THROUGH_EXTRAS({last});"));
        }
        let expect = format!("expect_{name}");
        let answer = text::call(&expect, &passed);
        if function.never_returns || function.body != Body::Stub {
            body.extend([answer + ";", self.names.respell("cw_longjmp(cw_left);")]);
        } else {
            body.push(if returns { format!("return *{answer};") } else { answer + ";" });
        }
        declared.extend(declared.is_empty().then(|| "void".into()));
        let expect = text::call(&expect, &declared);
        let expect = if returns {
            compared.push("return RESULT();".into());
            self.declare_pointer(signature.result, &expect)
        } else {
            format!("void {expect}")
        };
        before += &definition(&format!("static {expect}"), &compared);
        Some(before + &definition(&format!("{storage}{head}"), &body))
    }
}

struct Stub<'a> {
    id: FunctionId,
    /// As scripts call it.
    name: &'a str,
    /// The name of its C function.
    defined: String,
    storage: &'static str,
    /// The real function's symbol, if the stub takes that over for the whole program.
    symbol: Option<&'a String>,
}

/// A function's definition, after a blank line.
pub fn definition(head: &str, body: &[String]) -> String {
    let body: String = body.iter().map(|statement| text::indent(statement) + "\n").collect();
    format!("\n{head}\n{{\n{body}}}\n")
}
