//! The globals that a suite defines, and those that it puts back before each test.

use std::collections::{BTreeMap, HashMap};

use ir::*;

use crate::{Block, Writer};

/// The size of a global whose declaration gives none, unless a test needs more.
const UNKNOWN_SIZE: u64 = 64;

#[derive(Default)]
pub struct Globals {
    pub definitions: String,
    /// Statements.
    pub restoring: Vec<String>,
}

/// What code does with a global, other than to read it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// Something may store to it through a pointer, or code outside the source does.
    Exposed,
    /// The source stores to it by name, and so has a whole declaration of it.
    Stored,
}

fn uses(program: &Program) -> HashMap<GlobalId, Use> {
    let mut uses = HashMap::new();
    let mut note = |constant: Constant, how: Use| {
        if let Constant::Global { global, .. } = constant {
            uses.entry(global).and_modify(|known| *known = how.max(*known)).or_insert(how);
        }
    };
    let pointers = program.globals.iter().flat_map(|global| &global.pointers);
    pointers.for_each(|&(_, pointer)| note(pointer, Use::Exposed));
    for function in program.functions.iter() {
        let Some(code) = function.code() else { continue };
        for inst in &code.insts {
            let place = match *inst {
                Inst::Load { .. } => continue,
                Inst::Store { address, .. }
                | Inst::Zero { address, .. }
                | Inst::CopyObject { to: address, .. }
                | Inst::Offset { base: address, .. } => Some(address),
                _ => None,
            };
            let place = place.filter(|_| function.provenance == Provenance::Subject);
            for operand in code.operands(inst) {
                if let Source::Constant(id) = operand.source() {
                    let how = if place == Some(operand) { Use::Stored } else { Use::Exposed };
                    note(program.constants[id], how);
                }
            }
        }
    }
    uses
}

impl Writer<'_> {
    pub(super) fn globals(&self, blocks: &[&Block], linked: bool) -> Globals {
        let mut needed: BTreeMap<&str, u64> = BTreeMap::new();
        for (name, &size) in blocks.iter().flat_map(|block| &block.globals) {
            let largest = needed.entry(name).or_default();
            *largest = size.max(*largest);
        }
        let visible =
            self.program.globals.entries().filter(|(_, it)| it.storage != Storage::Hidden);
        let mut visible: Vec<_> = visible.collect();
        visible.sort_by_key(|(_, global)| &global.name);
        let (mut globals, uses) =
            (Globals::default(), self.uses.get_or_init(|| uses(self.program)));
        for (id, global) in visible {
            let size = needed.get(global.name.as_str()).copied();
            // A test that was kept through an edit does not know all that its call now writes.
            let may_change = match global.storage {
                _ if size.is_some() => true,
                Storage::Library => false,
                Storage::Public if linked => uses.get(&id) == Some(&Use::Stored),
                _ => !global.read_only && uses.contains_key(&id),
            };
            let is_undefined = global.storage == Storage::Undefined;
            if is_undefined {
                globals.definitions += &self.define(global, size.unwrap_or(0).max(UNKNOWN_SIZE));
            } else if linked && may_change && global.storage == Storage::Public {
                let declaration = self.declare_qualified(global.ty, &global.name);
                let declaration = declaration.filter(|text| !text.contains("__typeof__"));
                globals.definitions.extend(declaration.map(|text| format!("extern {text};\n")));
            }
            let is_writable =
                is_undefined || (!global.read_only && self.program.types[global.ty].size > 0);
            if may_change && is_writable && global.name != "errno" {
                globals.restoring.push(format!("RESTORE({});", self.global_name(global)));
            }
        }
        globals
    }

    fn define(&self, global: &Global, bytes: u64) -> String {
        let (types, own_name, name) = (&self.program.types, &global.name, self.global_name(global));
        let (label, aligned) = (self.names.spell("CW_SYMBOL"), self.names.spell("ALIGNED"));
        let (ty, declarator, example) = match types[global.ty].kind {
            TypeKind::Array { element, length: None } => {
                let count = bytes.div_ceil(types[element].size.max(1));
                (element, format!("{name}[{count}]"), format!("{own_name}[0]"))
            }
            _ if types[global.ty].size == 0 => {
                return format!(
                    "char {name}[{bytes}] {label}(\"{own_name}\") {aligned} = {{ 0 }};\n"
                );
            }
            _ => (global.ty, name, own_name.clone()),
        };
        let by_example = || format!("__typeof__({example}) {declarator}");
        if self.is_stood_in(global) {
            let declaration = self.declare(ty, &declarator).unwrap_or_else(by_example);
            format!("{declaration} {label}(\"{own_name}\") = {{ 0 }};\n")
        } else {
            self.declare_qualified(ty, &declarator).unwrap_or_else(by_example) + ";\n"
        }
    }
}
