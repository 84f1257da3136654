//! All uses: each definition of a register variable with each use that it may reach. A second
//! register holds the number of the variable's latest definition.

use std::collections::{BTreeMap, BTreeSet};

use ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Exit;
use super::weave::{Probe, Weave};

/// Definitions are numbered by their instructions, after these two.
const UNDEFINED: usize = 0;
const ON_ENTRY: usize = 1;
const FIRST: usize = 2;

/// What does not depend on the variable.
struct Flow {
    exits: Vec<Vec<Exit>>,
    reads: Vec<BTreeSet<Reg>>,
    writes: Vec<Option<Reg>>,
    /// For an instruction that computes part of a condition, the branch or switch that tests it.
    tested_at: FxHashMap<usize, usize>,
}

impl Flow {
    fn new(weave: &mut Weave) -> Self {
        let exits: Vec<_> = (0..weave.code.insts.len()).map(|at| weave.exits(at)).collect();
        let code = &weave.code;
        let register = |operand: Operand| match operand.source() {
            Source::Reg(reg) => Some(reg),
            Source::Constant(_) => None,
        };
        let read = |inst| code.operands(inst).filter_map(register).collect();
        let reads = code.insts.iter().map(read).collect();
        let mut writes: Vec<_> = code.insts.iter().map(|inst| code.written(inst)).collect();
        // Before the first statement, constants fill variables that may be read with no value.
        let fills =
            |inst: &&Inst| matches!(inst, Inst::Copy { from, .. } if register(*from).is_none());
        writes[..code.insts.iter().take_while(fills).count()].fill(None);
        let mut flow = Self { exits, reads, writes, tested_at: FxHashMap::default() };
        flow.find_conditions(code);
        flow
    }

    /// Follows the temporaries of each test back through the straight code before it.
    fn find_conditions(&mut self, code: &Code) {
        let jumps = self.exits.iter().enumerate().flat_map(|(at, exits)| {
            exits.iter().filter(move |exit| exits.len() > 1 || exit.target != at + 1)
        });
        let joins: FxHashSet<usize> = jumps.map(|exit| exit.target).collect();
        let is_test = |at: &usize| self.exits[*at].iter().any(|exit| exit.event.is_some());
        for test in (0..code.insts.len()).filter(is_test) {
            let mut needed = self.reads[test].clone();
            self.tested_at.insert(test, test);
            for at in (0..test).rev().take_while(|at| !joins.contains(&(at + 1))) {
                let feeds = |reg: Reg| code.registers[reg].name.is_none() && needed.remove(&reg);
                if self.writes[at].is_some_and(feeds) {
                    needed.extend(&self.reads[at]);
                    self.tested_at.insert(at, test);
                }
            }
        }
    }

    /// The instructions that may read `variable` from `start` on, before it is written again.
    fn uses(&self, variable: Reg, start: usize) -> Vec<usize> {
        let (mut seen, mut pending) = (vec![false; self.exits.len()], vec![start]);
        let mut uses = Vec::new();
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut seen[at], true) {
                uses.extend(self.reads[at].contains(&variable).then_some(at));
                if self.writes[at] != Some(variable) {
                    pending.extend(self.exits[at].iter().map(|exit| exit.target));
                }
            }
        }
        uses
    }
}

pub fn add(weave: &mut Weave) {
    let flow = Flow::new(weave);
    let signature = weave.program.signature(weave.function);
    let hidden = weave.program.has_hidden_result(weave.function);
    let arguments = signature.parameters.len() + usize::from(hidden);
    let named =
        weave.code.registers.entries().filter_map(|(reg, it)| Some((reg, it.name.clone()?)));
    for (variable, name) in named.collect::<Vec<_>>() {
        add_variable(weave, &flow, variable, &name, variable.index() < arguments);
    }
}

/// "line 3", with the column if another of `all` is on that line.
fn place(Location { line, column, .. }: Location, all: &BTreeSet<Location>) -> String {
    match all.iter().filter(|other| other.line == line).count() {
        1 => format!("line {line}"),
        _ => format!("line {line}:{column}"),
    }
}

fn add_variable(weave: &mut Weave, flow: &Flow, variable: Reg, name: &str, is_argument: bool) {
    let latest = weave.register(if is_argument { ON_ENTRY } else { UNDEFINED });
    let writers = (0..flow.writes.len()).filter(|&at| flow.writes[at] == Some(variable));
    let places: BTreeSet<Location> = writers.clone().map(|at| weave.code.locations[at]).collect();
    // Each with where its value starts out, and its name.
    let mut definitions = BTreeMap::new();
    definitions.extend(is_argument.then(|| (ON_ENTRY, (0, format!("{name} as passed")))));
    for at in writers {
        let text = format!("{name} from {}", place(weave.code.locations[at], &places));
        definitions.extend(flow.exits[at].first().map(|next| (FIRST + at, (next.target, text))));
        weave.on_edge.entry((at, 0)).or_default().push(Probe::Set(latest, FIRST + at));
    }
    let mut reaching = BTreeMap::<usize, Vec<usize>>::new();
    for (&number, &(start, _)) in &definitions {
        for at in flow.uses(variable, start) {
            reaching.entry(at).or_default().push(number);
        }
    }

    let computations = reaching.keys().filter(|at| !flow.tested_at.contains_key(at));
    let places: BTreeSet<Location> = computations.map(|&at| weave.code.locations[at]).collect();
    // One use in the source may be several instructions.
    let mut cases = FxHashMap::default();
    for (at, numbers) in reaching {
        let mut report = |weave: &mut Weave, reg: Reg, location: Location, usage: &str| {
            let case = |&number: &usize| {
                let text = format!("{} to {usage}", definitions[&number].1);
                let known = cases.entry((location, text.clone()));
                (number, *known.or_insert_with(|| weave.case(location, text)))
            };
            Probe::Report(reg, numbers.iter().map(case).collect())
        };
        let Some(&test) = flow.tested_at.get(&at) else {
            let location = weave.code.locations[at];
            let probe = report(weave, latest, location, &place(location, &places));
            weave.before.entry(at).or_default().push(probe);
            continue;
        };
        // The condition may change the variable before it is decided.
        let used = weave.register(UNDEFINED);
        weave.before.entry(at).or_default().push(Probe::Copy { to: used, from: latest });
        for (index, exit) in flow.exits[test].iter().enumerate() {
            let Some(event) = &exit.event else { continue };
            let (location, usage) = (weave.code.locations[test], weave.describe(event));
            let probe = report(weave, used, location, &usage);
            weave.on_edge.entry((test, index)).or_default().push(probe);
        }
    }
}
