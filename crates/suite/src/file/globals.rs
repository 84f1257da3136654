//! The globals that a suite defines, and those that it puts back before each test.

use std::collections::BTreeMap;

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

impl Writer<'_> {
    pub(super) fn globals(&self, blocks: &[&Block], linked: bool) -> Globals {
        let mut needed: BTreeMap<&str, u64> = BTreeMap::new();
        for (name, &size) in blocks.iter().flat_map(|block| &block.globals) {
            let largest = needed.entry(name).or_default();
            *largest = size.max(*largest);
        }
        let mut visible: Vec<&Global> = self
            .program
            .globals
            .iter()
            .filter(|global| global.storage != Storage::Hidden)
            .collect();
        visible.sort_by_key(|global| &global.name);
        let mut globals = Globals::default();
        for global in visible {
            let size = needed.get(global.name.as_str()).copied();
            let is_undefined = global.storage == Storage::Undefined;
            if is_undefined {
                globals.definitions += &self.define(global, size.unwrap_or(0).max(UNKNOWN_SIZE));
            } else if linked && size.is_some() && global.storage == Storage::Public {
                let declaration = self.declare_qualified(global.ty, &global.name);
                let declaration = declaration.filter(|text| !text.contains("__typeof__"));
                globals.definitions.extend(declaration.map(|text| format!("extern {text};\n")));
            }
            let is_writable =
                is_undefined || (!global.read_only && self.program.types[global.ty].size > 0);
            if size.is_some() && is_writable && global.name != "errno" {
                globals.restoring.push(format!("RESTORE({});", self.global_name(global)));
            }
        }
        globals
    }

    fn define(&self, global: &Global, bytes: u64) -> String {
        let (types, own_name, name) = (&self.program.types, &global.name, self.global_name(global));
        let (ty, declarator, example) = match types[global.ty].kind {
            TypeKind::Array { element, length: None } => {
                let count = bytes.div_ceil(types[element].size.max(1));
                (element, format!("{name}[{count}]"), format!("{own_name}[0]"))
            }
            _ if types[global.ty].size == 0 => {
                return format!(
                    "char {name}[{bytes}] CW_SYMBOL(\"{own_name}\") ALIGNED = {{ 0 }};\n"
                );
            }
            _ => (global.ty, name, own_name.clone()),
        };
        let by_example = || format!("__typeof__({example}) {declarator}");
        if self.is_stood_in(global) {
            let declaration = self.declare(ty, &declarator).unwrap_or_else(by_example);
            format!("{declaration} CW_SYMBOL(\"{own_name}\") = {{ 0 }};\n")
        } else {
            self.declare_qualified(ty, &declarator).unwrap_or_else(by_example) + ";\n"
        }
    }
}
