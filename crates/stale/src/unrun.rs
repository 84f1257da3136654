//! Stand-ins for a build and for traces, made from the source alone.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::build::log::{Invocation, is_code, is_source};
use crate::build::plain::include_flags;
use crate::build::tools::STANDARD;
use crate::code::{Code, Function, Kind};
use crate::copy::Revision;
use crate::names::unqualified;
use crate::run::symbols::Symbol;
use crate::run::trace::{Edge, Event, Trace};
use crate::run::{Instance, Suite};

const MOST_EVENTS: usize = 400;

/// A likely command for each source. A header belongs to those that name it, directly or not.
pub fn invocations(revision: &Revision) -> Vec<Invocation> {
    let code = revision.files.iter().filter(|file| is_code(file));
    let code: Vec<_> = code.filter(|file| !file.iter().any(|part| part == "googletest")).collect();
    let included: Vec<Vec<usize>> = (code.iter())
        .map(|file| {
            let text = revision.read(file);
            let lines = text
                .lines()
                .filter(|line| line.trim_start().starts_with('#') && line.contains("include"));
            let names: Vec<_> = lines
                .filter_map(|line| line.split(['"', '<', '>']).nth(1))
                .map(|name| name.trim_start_matches("../"))
                .collect();
            (0..code.len())
                .filter(|&other| names.iter().any(|name| code[other].ends_with(name)))
                .collect()
        })
        .collect();
    let flags = include_flags(revision);
    let invocation = |index: usize| {
        let (mut found, mut open) = (BTreeSet::new(), vec![index]);
        while let Some(next) = open.pop() {
            open.extend(included[next].iter().filter(|&&header| found.insert(header)));
        }
        let source = revision.root.join(code[index]).display().to_string();
        Invocation {
            folder: revision.project.clone(),
            is_cxx: true,
            arguments: flags
                .iter()
                .cloned()
                .chain([STANDARD.into(), "-ferror-limit=0".into(), source])
                .collect(),
            output: PathBuf::new(),
            headers: found.into_iter().map(|header| revision.root.join(code[header])).collect(),
        }
    };
    (0..code.len()).filter(|&index| is_source(code[index])).map(invocation).collect()
}

/// Each test, with all calls that its text and its fixture's may lead to.
pub fn suite(code: &Code) -> Suite {
    let symbol = |function: &Function| {
        let own = &function.declaration;
        let name = format!("{}({})", own.qualified(), own.parameters.join(", "));
        Symbol { name, file: function.location().file.clone(), line: function.span.start.0 }
    };
    let targets: Vec<Vec<_>> = (code.functions.iter())
        .map(|function| {
            function
                .body
                .calls
                .iter()
                .flat_map(|call| code.targets(call).into_iter().map(|target| (call.point, target)))
                .collect()
        })
        .collect();
    let instance = |(index, body): (usize, &Function)| {
        let (_, arguments) =
            body.excerpt.text.split_once('(').filter(|_| body.declaration.name == "TestBody")?;
        let (suite, name) = arguments.split_once(')')?.0.split_once(',')?;
        let test = format!("{}.{}", suite.trim(), name.trim());
        let prepares = |&other: &usize| {
            let own = &code.functions[other].declaration;
            let is_fixture = own.scope != body.declaration.scope
                && code.is_a(&body.declaration.scope, &own.scope);
            is_fixture && (own.kind == Kind::Constructor || own.name.starts_with("SetUp"))
                || unqualified(&own.scope) == suite.trim() && own.name == "SetUp"
        };
        let roots = (0..code.functions.len()).filter(prepares).chain([index]);
        let (mut trace, mut seen) = (Trace::default(), BTreeSet::new());
        let mut open: Vec<_> = roots
            .rev()
            .map(|root| (0, Edge { caller: None, site: None, callee: root, at_start: false }))
            .collect();
        while let Some((depth, edge)) = open.pop() {
            trace.edges.push(edge);
            if trace.events.len() < MOST_EVENTS {
                trace.events.push(Event { depth, function: edge.callee, registers: Vec::new() });
            }
            let call = |&(site, callee)| {
                (
                    depth + 1,
                    Edge { caller: Some(edge.callee), site: Some(site), callee, at_start: false },
                )
            };
            if seen.insert(edge.callee) {
                open.extend(targets[edge.callee].iter().rev().map(call));
            }
        }
        Some(Instance { name: test.clone(), test, trace, ..Instance::default() })
    };
    Suite {
        symbols: code.functions.iter().map(symbol).collect(),
        instances: code.functions.iter().enumerate().filter_map(instance).collect(),
    }
}
