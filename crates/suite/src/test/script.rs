//! The statements that tell the stubs what calls to expect and how to answer them.

use ir::*;

use super::{Draft, path, runs};
use crate::text;

impl Draft<'_> {
    pub(super) fn script(&mut self) -> Vec<String> {
        let test = self.test;
        let mut lines = Vec::new();
        if test.unordered && !test.stub_calls.is_empty() {
            lines.push("ALLOW_ANY_CALLS(); /* their order is the compiler's choice */".into());
        }
        let calls: Vec<_> = test.stub_calls.iter().map(|call| self.expectation(call)).collect();
        for same in calls.chunk_by(|one, next| one == next) {
            let (expectation, details) = &same[0];
            lines.push(match same.len() {
                1 => expectation.clone(),
                times => format!("{expectation} TIMES({times});"),
            });
            lines.extend(details.iter().map(|detail| text::indent(detail)));
        }
        lines.extend(
            test.failing_allocations.iter().map(|nth| format!("FAIL_ALLOCATION({});", nth + 1)),
        );
        lines
    }

    /// The statement that expects `call`, and those that add to it.
    fn expectation(&mut self, call: &StubCall) -> (String, Vec<String>) {
        let signature = self.program.signature(call.function);
        let names = self.writer.parameter_names(call.function);
        let (mut arguments, mut details) = (Vec::new(), Vec::new());
        for (index, &ty) in signature.parameters.iter().enumerate() {
            let value = call.arguments.get(index).copied().unwrap_or(Value::Unknown);
            let Some(scalar) = self.program.types[ty].scalar() else { continue };
            let text =
                self.hidden_text(value).map(|text| format!("SAME_TEXT({})", text::string(&text)));
            arguments.push(match (text.or_else(|| self.expression(ty, value)), scalar, value) {
                (Some(expression), ..) => expression,
                (None, Scalar::Pointer, Value::Unknown) => self.writer.names.spell("ANY_POINTER"),
                (None, Scalar::Pointer, _) => self.writer.names.spell("NOT_NULL"),
                (None, ..) => {
                    details.push(format!("IGNORE_ARGUMENT({});", names[index]));
                    "0".into()
                }
            });
        }
        for writes in call.writes.chunk_by(|one, next| one.target == next.target) {
            let cells: Vec<Cell> = writes.iter().map(|write| write.cell).collect();
            match writes[0].target {
                WriteTarget::Object(object) => self.write_object(object, &cells, &mut details),
                WriteTarget::Argument(index) => {
                    self.write_through(call, index as usize, &cells, &mut details);
                }
            }
        }

        let declared = &self.program.functions[call.function].name;
        let name = self.writer.stubs.get(&call.function).unwrap_or(declared);
        self.block.stubs.insert(name.clone());
        let called = text::call(name, &arguments);
        let expectation = match call.result.filter(|&result| result != Value::Unknown) {
            Some(result) => {
                let result = self.input(signature.result, result);
                text::statement("EXPECT_AND_RETURN", &[called, result])
            }
            None => text::statement("EXPECT_CALL", &[called]),
        };
        (expectation, details)
    }

    fn write_object(&mut self, object: ObjectId, cells: &[Cell], details: &mut Vec<String>) {
        let Some(place) = &self.places[object] else { return };
        for run in runs(&self.writer.items(place, cells, false)) {
            let values = run.iter().map(|item| self.input(item.path.ty, item.value));
            let values: Vec<String> = values.collect();
            details.push(text::statement("THEN_SET", &[vec![run[0].lvalue()], values].concat()));
        }
    }

    fn write_through(
        &mut self,
        call: &StubCall,
        index: usize,
        cells: &[Cell],
        details: &mut Vec<String>,
    ) {
        let (program, writer) = (self.program, self.writer);
        let parameters = &program.signature(call.function).parameters;
        let pointee = parameters.get(index).and_then(|&ty| program.types[ty].pointee());
        let record = pointee.filter(|&ty| program.types[ty].is_record());
        let name = writer.parameter_names(call.function).get(index).cloned();
        let field = |cell: &Cell| {
            let path = path::member(program, record?, cell.offset, cell)?;
            Some((writer.declare(record?, "")?, path))
        };
        let adjacent = |one: &Cell, next: &Cell| {
            let follows = one.offset + program.types[one.ty].size as i64 == next.offset;
            follows && one.ty == next.ty && record.is_none()
        };
        for run in cells.chunk_by(adjacent) {
            let first = &run[0];
            if let (Some(name), Some((record, path))) = (&name, field(first)) {
                let member = path::designator(&path.steps)[1..].to_owned();
                let value = self.input(path.ty, first.value);
                details.push(text::statement(
                    "THEN_WRITE_FIELD",
                    &[name.clone(), record, member, value],
                ));
                continue;
            }
            let Some(ty) = writer.declare(first.ty, "") else { continue };
            let (helper, mut arguments) = match (&name, first.offset) {
                (Some(name), 0) => ("THEN_WRITE", vec![name.clone(), ty]),
                (Some(name), offset) => {
                    ("THEN_WRITE_AT", vec![name.clone(), offset.to_string(), ty])
                }
                (None, offset) => {
                    let before = call.extra.iter().take(index - parameters.len());
                    let kinds: String = before.map(|&scalar| self.kind_letter(scalar)).collect();
                    ("THEN_WRITE_EXTRA", vec![format!("\"{kinds}\""), offset.to_string(), ty])
                }
            };
            arguments.extend(run.iter().map(|cell| self.input(cell.ty, cell.value)));
            details.push(text::statement(helper, &arguments));
        }
    }

    /// How `THEN_WRITE_EXTRA` names the type of an argument to skip.
    fn kind_letter(&self, scalar: Scalar) -> char {
        match scalar {
            Scalar::Int(int) if int.bits <= self.program.target.int_bits => 'i',
            Scalar::Int(int) if int.bits <= 32 => 'l',
            Scalar::Int(_) => 'q',
            Scalar::Float(Float::Extended) => 'L',
            Scalar::Float(_) => 'f',
            Scalar::Pointer => 'p',
        }
    }
}
