//! The statements that give a test's objects their contents.

use std::collections::{BTreeMap, HashSet};

use ir::*;

use super::path::{self, Step};
use super::place::{self, Form, Item, Place};
use super::storage::Creation;
use super::{Draft, Run, runs};
use crate::literal::LONG_RUN;
use crate::text;

impl Draft<'_> {
    pub(super) fn set_up(&mut self) -> Vec<String> {
        let test = self.test;
        let (mut declarations, mut assignments) = (Vec::new(), Vec::new());
        let mut undeclared: HashSet<ObjectId> =
            test.objects.ids().filter(|&id| self.creations[id].is_some()).collect();
        for id in self.pointees_first() {
            let object = &test.objects[id];
            let Some(place) = self.places[id].clone() else { continue };
            if self.library_stream(object).is_some() {
                continue;
            }
            let starts_zero = !matches!(object.home, Home::Global(_));
            let mut items = self.writer.items(&place, &object.before, starts_zero);
            if starts_zero {
                items.retain(|item| !(is_zero(item.value) && self.is_bulk(item, object)));
            }
            undeclared.remove(&id);
            match self.creations[id].take() {
                Some(Creation::Declared(declaration)) => {
                    let is_ready = |item: &Item| match item.value {
                        Value::Pointer { object, .. } if undeclared.contains(&object) => false,
                        _ => item.is_member && self.is_within(&place, item),
                    };
                    let initial: Vec<Item>;
                    (initial, items) = items.into_iter().partition(is_ready);
                    declarations.push(self.initialised(&declaration, &place, &initial));
                }
                Some(Creation::Allocated(statement)) => declarations.push(statement),
                None => {}
            }
            if let Home::Page(page) = object.home {
                assignments.push(format!("MAP_REGISTERS(0x{page:X});"));
            }
            assignments.push(self.assign(&items).join("\n"));
        }
        assignments.retain(|text| !text.is_empty());
        declarations.append(&mut assignments);
        declarations
    }

    /// A zero in a large array says little, where one in a member shows what the code looks at.
    fn is_bulk(&self, item: &Item, object: &Object) -> bool {
        let indexed = item.path.steps.iter().any(|step| matches!(step, Step::Index(_)));
        (indexed || !item.is_member) && object.before.len() > 48 || object.before.len() > 200
    }

    /// An open-ended array may have cells in its record's padding, which no initialiser reaches.
    fn is_within(&self, place: &Place, item: &Item) -> bool {
        let indexed = item.path.steps.iter().any(|step| matches!(step, Step::Index(_)));
        !(indexed && path::is_open_ended(self.program, place.ty))
    }

    /// Every object, after those that it points to where no cycle prevents that.
    fn pointees_first(&self) -> Vec<ObjectId> {
        let objects = &self.test.objects;
        let (mut order, mut seen) = (Vec::new(), HashSet::new());
        let mut pending: Vec<(ObjectId, bool)> =
            objects.ids().rev().map(|id| (id, false)).collect();
        while let Some((id, is_ready)) = pending.pop() {
            if is_ready {
                order.push(id);
            } else if seen.insert(id) {
                pending.push((id, true));
                for cell in objects[id].before.iter().rev() {
                    if let Value::Pointer { object, .. } = cell.value {
                        pending.push((object, false));
                    }
                }
            }
        }
        order
    }

    fn initialised(&mut self, declaration: &str, place: &Place, items: &[Item]) -> String {
        let is_array = place.form == Form::Array;
        let is_scalar = !is_array && self.program.types[place.ty].scalar().is_some();
        match items {
            [] if is_scalar => format!("{declaration} = {};", self.nothing(place.ty)),
            [] if !matches!(self.program.types[place.ty].kind, TypeKind::Char(_)) => {
                format!("{declaration} = {{ 0 }};")
            }
            [] => format!("{} = \"\";", declaration.replace("[1]", "[]")),
            _ => {
                if let Some(text) = self.whole_text(items, 0).filter(|_| is_array) {
                    let sized = format!("[{}]", text.len() + 1);
                    return format!(
                        "{} = {};",
                        declaration.replace(&sized, "[]"),
                        text::string(&text)
                    );
                }
                self.initialiser(&format!("{declaration} = "), items, 0) + ";"
            }
        }
    }

    /// `head`, then the initialiser of what the first `depth` steps of the items' paths lead to.
    fn initialiser(&mut self, head: &str, items: &[Item], depth: usize) -> String {
        let Some(first_step) = items[0].path.steps.get(depth) else {
            let Item { path, value, .. } = &items[0];
            return match (path.steps.last(), *value) {
                (Some(Step::Index(_)), Value::Int(value)) => {
                    head.to_owned() + &self.writer.element(path.ty, value)
                }
                _ => head.to_owned() + &self.input(path.ty, *value),
            };
        };
        if let Some(text) = self.whole_text(items, depth) {
            return format!("{head}{}", text::string(&text));
        }
        let parts: Vec<&[Item]> =
            items.chunk_by(|one, next| one.path.steps[depth] == next.path.steps[depth]).collect();
        if let (Step::Field(name), [_], Some(outer)) =
            (first_step, &parts[..], head.strip_suffix(" = "))
            && outer.starts_with('.')
        {
            return self.initialiser(&format!("{outer}.{name} = "), items, depth + 1);
        }
        let is_leaf = |part: &[Item]| part[0].path.steps.len() == depth + 1;
        let is_repeat = |one: &&[Item], next: &&[Item]| {
            is_leaf(one) && one[0].precedes(&next[0]) && one[0].value == next[0].value
        };
        let (mut entries, mut next_index) = (Vec::new(), 0);
        for equal in parts.chunk_by(is_repeat) {
            let (shown, span) = if equal.len() >= LONG_RUN {
                (&equal[..1], equal.len() as i64)
            } else {
                (equal, 1)
            };
            for part in shown {
                let head = match &part[0].path.steps[depth] {
                    Step::Field(name) => format!(".{name} = "),
                    &Step::Index(index) => match std::mem::replace(&mut next_index, index + span) {
                        _ if span > 1 => format!("[{index} ... {}] = ", index + span - 1),
                        expected if expected == index => String::new(),
                        _ => format!("[{index}] = "),
                    },
                };
                entries.push(self.initialiser(&head, part, depth + 1));
            }
        }
        text::list(&format!("{head}{{"), &entries, "}")
    }

    /// The string in an array whose elements are the items, if it reads best as one.
    fn whole_text(&self, items: &[Item], depth: usize) -> Option<Vec<u8>> {
        let element = |item: &Item| match (&item.path.steps[depth..], item.value) {
            (&[Step::Index(index)], Value::Int(value)) => Some((index, value)),
            _ => None,
        };
        let elements: BTreeMap<i64, Word> = items.iter().map(element).collect::<Option<_>>()?;
        let length =
            elements.iter().rfind(|(_, value)| **value != 0).map_or(0, |(last, _)| last + 1);
        let values: Vec<Word> =
            (0..length).map(|at| elements.get(&at).copied().unwrap_or(0)).collect();
        let is_monotonous = values.chunk_by(|one, next| one == next).any(|run| run.len() > 64);
        self.writer.as_text(items[0].path.ty, &values).filter(|_| !is_monotonous)
    }

    fn assign(&mut self, items: &[Item]) -> Vec<String> {
        let mut statements = Vec::new();
        for run in runs(items) {
            let start = run[0].address();
            match self.writer.run(run) {
                Some(Run::Same(value)) => {
                    statements
                        .push(text::statement("SET_EACH", &[start, run.len().to_string(), value]));
                }
                Some(Run::Text(text)) => {
                    statements.push(text::statement("SET_BYTES", &[start, text::string(&text)]));
                }
                Some(Run::Numbers(values)) => {
                    statements.push(text::statement("SET_ARRAY", &[vec![start], values].concat()));
                }
                None => {
                    for item in run {
                        let value = self.input(item.path.ty, item.value);
                        statements.push(format!("{} = {value};", self.writable(item)));
                    }
                }
            }
        }
        statements
    }

    pub(super) fn writable(&self, item: &Item) -> String {
        match self.writer.declare(item.path.ty, "") {
            Some(ty) if item.path.is_const && item.path.bits.is_none() => {
                format!("AT({ty}, {})", place::address(&item.root, item.form, &item.path.steps))
            }
            _ => item.lvalue(),
        }
    }
}

pub fn is_zero(value: Value) -> bool {
    match value {
        Value::Int(0) | Value::Address(0) => true,
        Value::Float(value) => value.to_bits() == 0,
        _ => false,
    }
}
