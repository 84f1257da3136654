//! The call, and the assertions on what it returned and wrote.

use std::collections::VecDeque;

use ir::*;

use super::place::{self, Form, Place};
use super::{Draft, Run, runs};
use crate::block::Line;
use crate::text;

/// More assertions than these hide the point of a test.
const CHECKS_OF_AN_OBJECT: usize = 24;
const CHECKS_OF_A_TEST: usize = 48;
const ELEMENTS_OF_A_RUN: usize = 64;

/// A longer way to an object that the code made gets a variable.
const LONGEST_ROOT: usize = 24;

#[derive(Default)]
struct Checks {
    lines: Vec<Line>,
    pending: VecDeque<ObjectId>,
}

impl Checks {
    fn add(&mut self, check: String) {
        self.lines.push(Line::Check { check, without: None });
    }
}

impl Draft<'_> {
    pub(super) fn call_and_check(&mut self) -> (Line, Vec<Line>) {
        let test = self.test;
        let mut checks = Checks::default();
        let named: Vec<_> = test.objects.ids().filter(|&id| self.places[id].is_some()).collect();
        let call = self.call();
        let call = match test.ending {
            Ending::Returned(Some(value)) => self.check_result(call, value, &mut checks),
            Ending::Left => Line::Plain(text::statement("CHECK_NO_RETURN", &[call])),
            Ending::Returned(None) | Ending::Faulted => Line::Plain(call + ";"),
        };
        checks.pending.extend(named);
        while let Some(object) = checks.pending.pop_front() {
            self.check_object(object, &mut checks);
        }
        if !test.stub_calls.is_empty() && !test.unordered {
            checks.lines.push(Line::Plain("CHECK_ALL_CALLS_MADE();".into()));
        }
        (call, checks.lines)
    }

    fn check_result(&mut self, call: String, value: Value, checks: &mut Checks) -> Line {
        let ty = self.program.shown_result(self.test.function);
        let needs_variable = matches!(value, Value::Record(_)) || self.unexplored(value).is_some();
        if !needs_variable && !call.contains('\n') {
            return match self.assertion(&call, ty, value) {
                Some(check) => Line::Check { check, without: Some(call + ";") },
                None => Line::Plain(call + ";"),
            };
        }
        let result = self.local("result");
        let declared = self.writer.declare(ty, &result).unwrap_or(format!("__auto_type {result}"));
        if let Value::Record(object) = value {
            let views = self.test.objects[object].views.clone();
            self.places[object] = Some(Place { views, ..Place::new(result, Form::Variable, ty) });
            checks.pending.push_back(object);
        } else {
            self.check_scalar(&result, ty, value, checks);
        }
        Line::Plain(format!("{declared} = {call};"))
    }

    fn check_object(&mut self, id: ObjectId, checks: &mut Checks) {
        let place = self.places[id].as_ref().expect("only objects with names are checked");
        let items = self.writer.items(place, &self.test.objects[id].after, false);
        let limit = CHECKS_OF_A_TEST.min(checks.lines.len() + CHECKS_OF_AN_OBJECT);
        for run in runs(&items) {
            let (start, count) = (run[0].address(), run.len().to_string());
            match self.writer.run(run) {
                _ if checks.lines.len() >= limit => return,
                Some(Run::Same(value)) => {
                    checks.add(text::statement("CHECK_EACH", &[value, start, count]))
                }
                Some(Run::Text(bytes)) => {
                    let bytes = &bytes[..bytes.len().min(4 * ELEMENTS_OF_A_RUN)];
                    let (helper, expected) = match bytes.split_last() {
                        Some((0, string)) if !string.contains(&0) => ("CHECK_STRING", string),
                        _ => ("CHECK_BYTES", bytes),
                    };
                    checks.add(text::statement(helper, &[text::string(expected), start]));
                }
                Some(Run::Numbers(mut values)) => {
                    values.truncate(ELEMENTS_OF_A_RUN);
                    checks.add(text::statement("CHECK_ARRAY", &[vec![start], values].concat()));
                }
                None => {
                    for item in run {
                        self.check_scalar(&item.lvalue(), item.path.ty, item.value, checks);
                    }
                }
            }
        }
    }

    /// The object that the code made and `value` points to, if it has yet to be checked.
    fn unexplored(&self, value: Value) -> Option<(ObjectId, i64)> {
        let Value::Pointer { object: id, offset } = value else { return None };
        let object = &self.test.objects[id];
        let is_new = object.home == Home::Made && self.places[id].is_none();
        (is_new && object.after.iter().any(|cell| cell.value != Value::Unknown))
            .then_some((id, offset))
    }

    fn check_scalar(&mut self, actual: &str, ty: TypeId, value: Value, checks: &mut Checks) {
        let Some((id, offset)) = self.unexplored(value) else {
            if let Some(check) = self.assertion(actual, ty, value) {
                checks.add(check);
            }
            return;
        };
        let object = &self.test.objects[id];
        let mut place = self.writer.typed(object, actual);
        checks.lines.push(Line::Plain(format!("REQUIRE_NOT_NULL({actual});")));
        let pointee = self.program.types[ty].pointee();
        let as_it_is =
            offset == place.start && pointee.is_some_and(|ty| self.writer.same_type(ty, place.ty));
        if !as_it_is || actual.len() > LONGEST_ROOT || actual.starts_with('*') {
            let last = text::identifiers(actual).last().unwrap_or(&object.name);
            place.root = self.local(&format!("new_{last}"));
            let start = match offset - place.start {
                0 => actual.into(),
                distance => format!("(char *){actual} - {distance}"),
            };
            let declared = self.writer.declare_pointer(place.ty, &place.root);
            checks
                .lines
                .push(Line::Plain(format!("{declared} = {};", place::cast("void *", &start))));
        }
        self.places[id] = Some(place);
        checks.pending.push_front(id);
    }

    fn assertion(&mut self, actual: &str, ty: TypeId, value: Value) -> Option<String> {
        let hidden_text = self.hidden_text(value).map(|text| text::string(&text));
        let expected = hidden_text.clone().or_else(|| self.expression(ty, value));
        let (helper, expected) = match (self.program.types[ty].scalar()?, value) {
            (_, Value::Unknown) => return None,
            (Scalar::Int(Int::BOOL), Value::Int(0)) => ("CHECK_FALSE", None),
            (Scalar::Int(Int::BOOL), _) => ("CHECK_TRUE", None),
            (Scalar::Int(int), _) => {
                let helper = match expected.as_deref()? {
                    _ if int.bits > 64 => "CHECK_WIDE",
                    hex if hex.starts_with("0x") => "CHECK_HEX",
                    _ if int.signed || int.bits < 32 => "CHECK_INT",
                    _ => "CHECK_UINT",
                };
                (helper, expected)
            }
            (Scalar::Float(float), _) => match float {
                Float::Single if self.test.inexact => ("CHECK_CLOSE_FLOAT", Some(expected?)),
                _ if self.test.inexact || float == Float::Extended => {
                    ("CHECK_CLOSE", Some(expected?))
                }
                _ => ("CHECK_DOUBLE", Some(expected?)),
            },
            (Scalar::Pointer, Value::Address(0)) => ("CHECK_NULL", None),
            (Scalar::Pointer, _) if hidden_text.is_some() => ("CHECK_STRING", expected),
            (Scalar::Pointer, _) => match expected {
                Some(pointer) if matches!(value, Value::Address(_)) => {
                    ("CHECK_POINTER", Some(pointer))
                }
                Some(pointer) => {
                    let uncast =
                        pointer.strip_prefix("(void *)").filter(|rest| !rest.starts_with("0x"));
                    ("CHECK_POINTER", Some(uncast.unwrap_or(&pointer).to_owned()))
                }
                None => ("CHECK_NOT_NULL", None),
            },
        };
        let arguments: Vec<String> = expected.into_iter().chain([actual.to_owned()]).collect();
        Some(text::statement(helper, &arguments))
    }
}
