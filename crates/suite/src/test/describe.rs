//! A test's inputs and outputs in a few words, for reports.

use ir::*;

use super::{Draft, Run, runs};
use crate::{Description, Writer, text};

impl Writer<'_> {
    pub fn describe(&self, test: &Test) -> Description {
        let mut draft = Draft::new(self, test);
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        let parameters = &self.program.functions[test.function].parameters;
        for (index, value) in draft.arguments().into_iter().enumerate() {
            let name = parameters.get(index).map_or("...", |parameter| &parameter.name);
            if value.trim_start_matches(['&', '*']) != name {
                inputs.push(format!("{name} = {value}"));
            }
        }
        for (id, object) in test.objects.entries() {
            if draft.library_stream(object).is_none() {
                inputs.extend(draft.contents(id, &object.before));
            }
        }
        for call in &test.stub_calls {
            let function = &self.program.functions[call.function];
            let result_type = self.program.signature(call.function).result;
            let result = call.result.and_then(|result| draft.expression(result_type, result));
            inputs.extend(result.map(|result| format!("{}() returns {result}", function.name)));
            let names = self.parameter_names(call.function);
            for write in &call.writes {
                let written = match write.target {
                    WriteTarget::Object(object) => draft.contents(object, &[write.cell]).join(", "),
                    WriteTarget::Argument(index) => {
                        let name = names.get(index as usize).map_or("...", String::as_str);
                        let value = draft.input(write.cell.ty, write.cell.value);
                        match write.cell.offset {
                            0 => format!("*{name} = {value}"),
                            offset => format!("{value} at byte {offset} of {name}"),
                        }
                    }
                };
                inputs.push(format!("{}() sets {written}", function.name));
            }
        }
        inputs.extend(
            test.failing_allocations.iter().map(|nth| format!("allocation {} fails", nth + 1)),
        );

        // Checking gives names to the objects that the code made.
        draft.call_and_check();
        match (&test.ending, test.stub_calls.last()) {
            (&Ending::Returned(Some(value)), _)
                if !matches!(value, Value::Record(_) | Value::Unknown) =>
            {
                let ty = self.program.shown_result(test.function);
                outputs.push(format!("returns {}", draft.shown(ty, value)));
            }
            (Ending::Left, Some(last)) => {
                outputs.push(format!("ends in {}()", self.program.functions[last.function].name));
            }
            _ => {}
        }
        for (id, object) in test.objects.entries() {
            outputs.extend(draft.contents(id, &object.after));
        }
        Description { inputs, outputs }
    }
}

impl Draft<'_> {
    fn shown(&mut self, ty: TypeId, value: Value) -> String {
        let text = self.hidden_text(value).map(|text| text::string(&text));
        text.or_else(|| self.expression(ty, value)).unwrap_or("a pointer".into())
    }

    fn contents(&mut self, object: ObjectId, cells: &[Cell]) -> Vec<String> {
        let Some(place) = &self.places[object] else { return Vec::new() };
        let mut facts = Vec::new();
        for run in runs(&self.writer.items(place, cells, false)) {
            let values = match self.writer.run(run) {
                Some(Run::Same(value)) => format!("{} times {value}", run.len()),
                Some(Run::Text(bytes)) => {
                    text::string(bytes.strip_suffix(&[0]).unwrap_or(&bytes)).replace("\"\n\"", "")
                }
                Some(Run::Numbers(values)) => format!("{{{}}}", values.join(", ")),
                None => {
                    for item in run {
                        facts.push(format!(
                            "{} = {}",
                            item.lvalue(),
                            self.shown(item.path.ty, item.value)
                        ));
                    }
                    continue;
                }
            };
            let start = run[0].address();
            facts.push(match start.strip_prefix('&') {
                Some(element) => format!("{element}... = {values}"),
                None => format!("{start} = {values}"),
            });
        }
        facts
    }
}
