//! A test's trace as the calls of a sequence diagram.

use std::path::Path;

use crate::diff::Status;
use crate::names::{familiar, without_arguments};
use crate::run::trace::Event;
use crate::study::{Case, Study};
use crate::witness::registers::arguments;
use crate::witness::value::Value;
use crate::{Call, Side};

const CALLS_SHOWN: usize = 120;

pub fn sequence(study: &Study, side: Side, case: &Case) -> Vec<Call> {
    let mut in_glue = false;
    let calls = case.instances[side].trace.events.iter().filter_map(|event| {
        // The class that a test's macro declares has nothing of its own to build.
        let entity = &study.entities[study.symbols[side][event.function].0];
        let is_glue = entity.is_glue() && event.depth == 0;
        in_glue = is_glue || in_glue && event.depth > 0;
        (!is_glue).then(|| call(study, side, case, event, event.depth - usize::from(in_glue)))
    });
    calls.take(CALLS_SHOWN).collect()
}

fn call(study: &Study, side: Side, case: &Case, event: &Event, depth: usize) -> Call {
    let (number, name) = &study.symbols[side][event.function];
    let entity = &study.entities[*number];
    let location = entity.location(side).clone();
    let function = entity.functions[side].filter(|_| !name.is_local());
    let known = function.map(|own| arguments(&event.registers, name, &own.declaration));
    let argument = |(index, ty): (usize, &String)| match known
        .as_ref()
        .and_then(|known| known[index].as_ref())
    {
        Some(Value::Integer(value)) if ty == "bool" => (*value != 0).to_string(),
        Some(Value::Integer(value)) => value.to_string(),
        Some(Value::Real(value)) => format!("{value:?}"),
        Some(Value::Null) => "nullptr".into(),
        _ => without_arguments(&familiar(ty)),
    };
    let owner = if entity.is_harness {
        "test".to_owned()
    } else if study.code(side).class(&name.scope).is_some() {
        name.scope.clone()
    } else {
        Path::new(&location.file).file_name().unwrap_or_default().to_string_lossy().into_owned()
    };
    Call {
        depth,
        owner,
        function: name.name.clone(),
        arguments: name.parameters.iter().enumerate().map(argument).collect::<Vec<_>>().join(", "),
        parameters: name.parameters.clone(),
        location,
        changed: entity.status != Status::Same || !case.paths[side.other()].ran.contains(number),
    }
}
