//! One test as the body of a C function: set up, script the stubs, call, check.

mod checks;
mod describe;
mod path;
mod place;
mod script;
mod setup;
mod storage;

use std::collections::HashSet;

use ir::*;
use place::{Form, Item, Place};
use storage::Creation;

use crate::block::{Line, RESET};
use crate::literal::LONG_RUN;
use crate::{Block, Writer, text};

/// A test on its way to being text.
struct Draft<'a> {
    writer: &'a Writer<'a>,
    program: &'a Program,
    test: &'a Test,
    /// `None` for what the test has no way to name, or not yet.
    places: Table<ObjectId, Option<Place>>,
    creations: Table<ObjectId, Option<Creation>>,
    locals: HashSet<String>,
    block: Block,
}

impl Writer<'_> {
    pub fn block(&self, name: &str, comment: &[String], test: &Test) -> Block {
        let mut draft = Draft::new(self, test);
        let (objects, script) = (draft.set_up(), draft.script());
        let (call, checks) = draft.call_and_check();
        let mut prepared = objects;
        if !prepared.is_empty() && !script.is_empty() {
            prepared.push(String::new());
        }
        prepared.extend(script);
        let lines = draft.arrange(prepared, call, checks);
        Block { name: name.into(), comment: comment.into(), lines, ..draft.block }
    }

    /// The reproducer of a finding: it only makes the call, or checks the broken postcondition.
    pub(crate) fn faulting_block(&self, finding: &Finding) -> Block {
        let mut draft = Draft::new(self, &finding.reproducer);
        let mut prepared = draft.set_up();
        prepared.extend(draft.script());
        let call = match &finding.contract {
            Some(contract) => draft.check_contract(contract),
            None => draft.call() + ";",
        };
        let lines = draft.arrange(prepared, Line::Plain(call), Vec::new());
        Block { name: "reproduce".into(), lines, stateful: false, ..draft.block }
    }
}

impl<'a> Draft<'a> {
    fn new(writer: &'a Writer<'a>, test: &'a Test) -> Self {
        let program = writer.program;
        let mut draft = Self {
            writer,
            program,
            test,
            places: test.objects.iter().map(|_| None).collect(),
            creations: test.objects.iter().map(|_| None).collect(),
            locals: HashSet::new(),
            block: Block { stateful: test.stateful, ..Block::default() },
        };
        for (id, object) in test.objects.entries() {
            let Home::Global(global_id) = object.home else { continue };
            let global = &program.globals[global_id];
            let is_errno = global.name == "errno" && writer.has_errno;
            if global.storage == Storage::Hidden && !is_errno {
                continue;
            }
            draft.places[id] = Some(writer.global_place(global_id, object));
            draft.block.globals.insert(global.name.clone(), object.extent.end.max(1) as u64);
            if let Some(stream) = draft.library_stream(object) {
                let place = Place::new(global.name.clone(), Form::Pointer, test.objects[stream].ty);
                draft.places[stream] = Some(place);
                draft.block.globals.remove(&global.name);
            }
        }
        for (id, object) in test.objects.entries() {
            match object.home {
                Home::Test | Home::Heap if draft.places[id].is_none() => {
                    let is_inside = object.extent.start < 0 && writer.typed(object, "").start < 0;
                    let name = draft.local(&format!(
                        "{}{}",
                        object.name,
                        if is_inside { "_owner" } else { "" }
                    ));
                    let (place, creation) = writer.owned(object, &name);
                    (draft.places[id], draft.creations[id]) = (Some(place), Some(creation));
                }
                Home::Page(page) => {
                    // No cell is a member of a function, so each is named by a view or its address.
                    let nothing = program.functions[test.function].ty;
                    let place = Place::new(format!("0x{page:X}"), Form::Pointer, nothing);
                    draft.places[id] = Some(Place { views: object.views.clone(), ..place });
                }
                _ => {}
            }
        }
        draft
    }

    /// What a global such as `stderr` points to, if that is only passed on. It is then left alone.
    fn library_stream(&self, global: &Object) -> Option<ObjectId> {
        let Home::Global(id) = global.home else { return None };
        let [Cell { value: Value::Pointer { object, offset: 0 }, .. }] = global.before[..] else {
            return None;
        };
        let stream = &self.test.objects[object];
        let untouched =
            stream.before.is_empty() && stream.after.is_empty() && global.after.is_empty();
        let is_stream = self.program.globals[id].storage == Storage::Library
            && self.program.types[stream.ty].is_record();
        (is_stream && untouched && stream.home == Home::Test).then_some(object)
    }

    fn local(&mut self, wanted: &str) -> String {
        let mut wanted = text::identifier(wanted, "object");
        if self.writer.taken.contains(&wanted) || crate::file::is_helper(&wanted) {
            wanted = format!("the_{wanted}");
        }
        let is_taken = |name: &str| self.writer.taken.contains(name) || self.locals.contains(name);
        let name = text::unique(&wanted, is_taken);
        self.locals.insert(name.clone());
        name
    }

    /// `value` as an expression that converts to `ty`; `None` if the test cannot name it.
    fn expression(&mut self, ty: TypeId, value: Value) -> Option<String> {
        let declared = &self.program.types[ty];
        Some(match value {
            Value::Int(value) => self.writer.int(ty, value),
            Value::Float(value) => match declared.kind {
                TypeKind::Float(float) => self.writer.float(float, value),
                _ => self.writer.float(Float::Double, value),
            },
            Value::Address(0) => self.writer.names.spell("NULL"),
            Value::Address(address) => format!("(void *)0x{address:X}"),
            Value::Pointer { object, offset } => {
                self.writer.pointer_into(self.places[object].as_ref()?, offset, declared.pointee())
            }
            Value::Function(function) => {
                let name = self.function_name(function)?;
                let own = self.program.functions[function].ty;
                match declared.pointee() {
                    Some(wanted) if self.writer.same_type(wanted, own) => name,
                    _ => format!("(void *){name}"),
                }
            }
            Value::Record(object) => {
                let place = self.places[object].as_ref()?;
                if place.form == Form::Variable && self.writer.same_type(place.ty, ty) {
                    return Some(place.root.clone());
                }
                let pointer = self.writer.pointer_into(place, 0, Some(ty));
                match pointer.strip_prefix("(void *)") {
                    Some(other) => format!("*({}){other}", self.writer.declare(ty, "*")?),
                    None => format!("*{pointer}"),
                }
            }
            Value::NonNull | Value::Unknown => return None,
        })
    }

    /// An expression for a value that the test must supply, so that it cannot do without one.
    fn input(&mut self, ty: TypeId, value: Value) -> String {
        let text = self.hidden_text(value).map(|text| format!("(void *){}", text::string(&text)));
        self.expression(ty, value).or(text).unwrap_or_else(|| self.nothing(ty))
    }

    /// Some value of the type.
    fn nothing(&self, ty: TypeId) -> String {
        match (&self.program.types[ty].kind, self.writer.declare(ty, "")) {
            (TypeKind::Record { .. }, Some(name)) => format!("({name}){{0}}"),
            (TypeKind::Pointer(_), _) => self.writer.names.spell("NULL"),
            _ => "0".into(),
        }
    }

    fn function_name(&mut self, id: FunctionId) -> Option<String> {
        let function = &self.program.functions[id];
        match function.provenance {
            Provenance::Synthetic => {
                let name = self.writer.stubs.get(&id)?;
                self.block.stubs.insert(name.clone());
                Some(format!("stub_{name}"))
            }
            _ if function.name == "main" => Some(self.writer.source_main()),
            _ => Some(self.writer.names.shield(&function.name)),
        }
    }

    /// The string at a pointer into something that has no name, such as a literal.
    fn hidden_text(&self, value: Value) -> Option<Vec<u8>> {
        let Value::Pointer { object, offset } = value else { return None };
        let object = &self.test.objects[object];
        let Home::Global(global) = object.home else { return None };
        if self.program.globals[global].storage != Storage::Hidden {
            return None;
        }
        let mut text = Vec::new();
        for cell in object.after.iter().skip_while(|cell| cell.offset < offset) {
            let is_next = cell.offset == offset + text.len() as i64;
            match cell.value {
                _ if !is_next || self.program.types[cell.ty].size != 1 => return None,
                Value::Int(0) => return Some(text),
                Value::Int(byte) => text.push(byte as u8),
                _ => return None,
            }
        }
        None
    }

    fn arguments(&mut self) -> Vec<String> {
        let declared = self.program.signature(self.test.function).parameters.len();
        let arguments = self.test.arguments.iter().enumerate().map(|(index, argument)| {
            let value = self.input(argument.ty, argument.value);
            let is_int = self.program.types[argument.ty].spelling.as_deref() == Some("int");
            match self.writer.declare(argument.ty, "") {
                Some(ty) if index >= declared && !is_int => place::cast(&ty, &value),
                _ => value,
            }
        });
        arguments.collect()
    }

    fn call(&mut self) -> String {
        let parameters = &self.program.functions[self.test.function].parameters;
        let mut arguments = self.arguments();
        let is_bare = |index: usize| {
            let value = self.test.arguments[index].value;
            let is_literal = matches!(value, Value::Int(_) | Value::Float(_) | Value::Address(_));
            is_literal && parameters.get(index).is_some_and(|parameter| parameter.name.len() > 1)
        };
        let bare: Vec<usize> = (0..arguments.len()).filter(|&index| is_bare(index)).collect();
        for &index in bare.iter().filter(|_| bare.len() > 1) {
            arguments[index] = format!("/* {} */ {}", parameters[index].name, arguments[index]);
        }
        let name = self.function_name(self.test.function).expect("an entry has a name");
        text::call(&name, &arguments)
    }

    /// The call, and then `contract` as a function that stands where the source's macros still hold.
    fn check_contract(&mut self, contract: &Contract) -> String {
        let writer = self.writer;
        let function = &self.program.functions[self.test.function];
        let declare = |ty, name: &str| writer.declare(ty, name).unwrap_or_default();
        let (mut lines, mut parameters, mut passed) = (Vec::new(), Vec::new(), Vec::new());
        let typed = function.parameters.iter().zip(&self.test.arguments);
        for ((parameter, argument), value) in typed.zip(self.arguments()) {
            let copy = self.local(&parameter.name);
            lines.push(format!("{} = {value};", declare(argument.ty, &copy)));
            parameters.push(declare(argument.ty, &parameter.name));
            passed.push(copy);
        }
        let call = text::call(&self.function_name(self.test.function).unwrap_or_default(), &passed);
        let result = self.program.signature(self.test.function).result;
        if self.program.types[result].size > 0 {
            let is_taken = function.parameters.iter().any(|parameter| parameter.name == "result");
            let copy = self.local("result");
            lines.push(format!("{} = {call};", declare(result, &copy)));
            parameters.push(declare(result, if is_taken { "return_value" } else { "result" }));
            passed.push(copy);
        } else {
            lines.push(call + ";");
        }
        parameters.extend(parameters.is_empty().then(|| "void".into()));
        let holds = text::call("static int casewright_postcondition", &parameters);
        // On lines of its own, as it may end in a `//` comment.
        let body = format!("return !!(\n{}\n);", text::indent(&contract.text));
        self.block.preamble = crate::file::definition(&holds, &[body]);
        lines.push(format!("CHECK_TRUE({});", text::call("casewright_postcondition", &passed)));
        lines.join("\n")
    }

    /// The three parts as paragraphs, in a loop if the test repeats.
    fn arrange(&mut self, prepared: Vec<String>, call: Line, checks: Vec<Line>) -> Vec<Line> {
        let (simple, rounds) = (prepared.is_empty(), self.test.repeat);
        let mut lines: Vec<Line> = prepared.into_iter().map(Line::Plain).collect();
        if rounds <= 1 {
            lines.extend((!simple).then(|| Line::Plain(String::new())));
            return lines.into_iter().chain([call]).chain(checks).collect();
        }
        let round = self.local("round");
        let early_call = match self.test.ending {
            Ending::Left => format!("CHECK_NO_RETURN({});", self.call()),
            _ => self.call() + ";",
        };
        let plain = |text: String| Line::Plain(text);
        let counter = [plain(format!("long {round};")), plain(String::new())];
        if simple && self.block.globals.is_empty() {
            let head = format!("for ({round} = 1; {round} < {rounds}; {round}++)");
            let early = plain(format!("{head}\n{}", text::indent(&early_call)));
            return counter.into_iter().chain([early, call]).chain(checks).collect();
        }
        lines.insert(0, plain(RESET.into()));
        let early = text::indent(&format!("ALLOW_ANY_CALLS();\n{early_call}\ncontinue;"));
        lines.push(plain(format!("if ({round} < {rounds}) {{\n{early}\n}}")));
        let body = lines.into_iter().chain([call]).chain(checks).map(Line::indented);
        let head = plain(format!("for ({round} = 1; {round} <= {rounds}; {round}++) {{"));
        counter.into_iter().chain([head]).chain(body).chain([plain("}".into())]).collect()
    }
}

/// Splits items into single ones and runs of array elements. A long run of one value stands alone.
fn runs(items: &[Item]) -> Vec<&[Item]> {
    let mut runs = Vec::new();
    for adjacent in items.chunk_by(Item::precedes) {
        let (mut start, mut end) = (0, 0);
        for equal in adjacent.chunk_by(|one, next| one.value == next.value) {
            if equal.len() >= LONG_RUN {
                runs.extend([&adjacent[start..end], equal]);
                start = end + equal.len();
            }
            end += equal.len();
        }
        runs.push(&adjacent[start..]);
    }
    runs.retain(|run| !run.is_empty());
    runs
}

/// What a run of array elements holds.
enum Run {
    Same(String),
    Text(Vec<u8>),
    Numbers(Vec<String>),
}

impl Writer<'_> {
    /// `None` if the items are too few to gain from being written as one.
    fn run(&self, items: &[Item]) -> Option<Run> {
        let word = |item: &Item| if let Value::Int(word) = item.value { Some(word) } else { None };
        let words: Vec<Word> = items.iter().map(word).collect::<Option<_>>()?;
        let ty = items[0].path.ty;
        if words.len() < 2 || items[0].path.is_const {
            return None;
        }
        if words.len() >= 4 && words.iter().all(|&word| word == words[0]) {
            return Some(Run::Same(self.int(ty, words[0])));
        }
        let numbers = || Run::Numbers(words.iter().map(|&word| self.element(ty, word)).collect());
        self.as_text(ty, &words).map(Run::Text).or_else(|| (words.len() >= 3).then(numbers))
    }
}
