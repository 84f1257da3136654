//! From register code to the control flow that a report draws, in the user's own terms.

use ir::{Code, Event, Function, Inst, Label, Program, StatementId};
use report::listing::{Flow, Node, Shape};
use report::style::shorten;
use report::{Kind, Obligation};
use rustc_hash::{FxHashMap, FxHashSet};

const TEXT_LIMIT: usize = 60;

/// The flow of each function that has obligations.
pub fn flows(program: &Program, obligations: &[Obligation]) -> Vec<Flow> {
    let numbers = numbers(program, obligations);
    let counted: FxHashSet<&str> = obligations.iter().map(|o| o.function.as_str()).collect();
    let functions = program.subjects().map(|id| &program.functions[id]);
    functions
        .filter(|function| counted.contains(function.name.as_str()))
        .filter_map(|function| {
            let drawing = Drawing { program, code: function.code()?, numbers: &numbers };
            Some(Flow { function: function.name.clone(), nodes: drawing.nodes(function) })
        })
        .collect()
}

/// The position of each event's obligation. A macro can put several alike in one place, and
/// those are listed in the order of their events.
fn numbers(program: &Program, obligations: &[Obligation]) -> FxHashMap<Event, usize> {
    let mut places = FxHashMap::<_, Vec<usize>>::default();
    for (number, o) in obligations.iter().enumerate().rev() {
        let place = (o.kind, o.value, &o.function, o.line, o.column, &o.text);
        places.entry(place).or_default().push(number);
    }
    let number = |event: Event| {
        let (kind, value) = match event {
            Event::Statement(_) => (Kind::Statement, None),
            Event::Branch(_, value) => (Kind::Branch, Some(value)),
            _ => (Kind::Branch, None),
        };
        let ir::Site { function, location, text } = program.site(&event);
        let function = &program.functions[*function].name;
        let place = (kind, value, function, location.line, location.column, text);
        Some((event, places.get_mut(&place)?.pop()?))
    };
    crate::assess::events(program).filter_map(number).collect()
}

/// Where a node stands in the code. A case comes before the instruction that it leads to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Entry,
    At(Label, Part),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Case(ir::CaseId),
    Instruction,
}

struct Drawing<'a> {
    program: &'a Program,
    code: &'a Code,
    numbers: &'a FxHashMap<Event, usize>,
}

impl Drawing<'_> {
    fn nodes(&self, function: &Function) -> Vec<Node> {
        let entry = node(Shape::Entry, function.location.line, &function.name);
        let mut placed = vec![(Place::Entry, entry)];
        for label in 0..self.code.insts.len() as Label {
            placed.extend(self.node_at(label).map(|n| (Place::At(label, Part::Instruction), n)));
        }
        for (target, case) in self.code.tables.iter().flat_map(ir::JumpTable::exits) {
            placed.extend(case.map(|case| {
                (Place::At(target, Part::Case(case)), self.shown(Shape::Case, &[Event::Case(case)]))
            }));
        }
        placed.sort_by_key(|(place, _)| *place);
        placed.dedup_by_key(|(place, _)| *place);
        let (places, mut nodes): (Vec<_>, Vec<_>) = placed.into_iter().unzip();
        for (place, node) in places.iter().zip(&mut nodes) {
            let from = |starts| self.first_nodes(starts, &places);
            match *place {
                Place::Entry => node.next = from(vec![0]),
                Place::At(label, Part::Case(_)) => node.next = from(vec![label]),
                Place::At(label, Part::Instruction) => match self.code.insts[label as usize] {
                    Inst::Branch { targets: [no, yes], .. } => {
                        (node.next, node.otherwise) = (from(vec![yes]), from(vec![no]));
                    }
                    Inst::Switch { table, .. } => {
                        for (target, case) in self.code.tables[table].exits() {
                            let at = |case| places.binary_search(&Place::At(target, case)).ok();
                            match case.map(Part::Case).and_then(at) {
                                Some(case) => node.next.push(case),
                                None => node.next.extend(from(vec![target])),
                            }
                        }
                        node.next.sort_unstable();
                        node.next.dedup();
                    }
                    _ => node.next = from(self.successors(label)),
                },
            }
        }
        nodes
    }

    fn node_at(&self, label: Label) -> Option<Node> {
        let line = self.code.locations[label as usize].line;
        match self.code.insts[label as usize] {
            // The condition or switch that follows a heading stands for it.
            Inst::Reach { statement } => {
                let is_heading = matches!(self.keyword(statement), "if" | "while" | "switch");
                (!is_heading).then(|| self.shown(Shape::Statement, &[Event::Statement(statement)]))
            }
            Inst::Branch { condition: Some(id), .. } => {
                Some(self.shown(Shape::Condition, &[true, false].map(|v| Event::Branch(id, v))))
            }
            Inst::Switch { .. } => Some(match self.statement_of(label, "switch") {
                Some(statement) => self.shown(Shape::Switch, &[Event::Statement(statement)]),
                None => node(Shape::Switch, line, "switch"),
            }),
            Inst::Return { .. } if self.statement_of(label, "return").is_none() => {
                Some(node(Shape::Return, line, "return"))
            }
            _ => None,
        }
    }

    fn keyword(&self, statement: StatementId) -> &str {
        let text = &self.program.statements[statement].text;
        text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
    }

    /// The statement that runs straight into `label`, if it starts with `keyword`.
    fn statement_of(&self, label: Label, keyword: &str) -> Option<StatementId> {
        for inst in self.code.insts[..label as usize].iter().rev() {
            match *inst {
                Inst::Reach { statement } => {
                    return (self.keyword(statement) == keyword).then_some(statement);
                }
                Inst::Branch { .. } | Inst::Jump { .. } | Inst::Return { .. } => break,
                _ => {}
            }
        }
        None
    }

    fn shown(&self, shape: Shape, events: &[Event]) -> Node {
        let site = self.program.site(&events[0]);
        let obligations = events.iter().filter_map(|e| self.numbers.get(e).copied()).collect();
        Node { obligations, ..node(shape, site.location.line, &site.text) }
    }

    fn successors(&self, label: Label) -> Vec<Label> {
        match self.code.insts.get(label as usize) {
            None => Vec::new(),
            // Only the order of evaluation that the source suggests is drawn.
            Some(Inst::JumpIfReversed { .. }) => vec![label + 1],
            Some(Inst::Call { call })
                if (self.program.callee(&self.code.calls[*call]))
                    .is_some_and(|callee| self.program.functions[callee].never_returns) =>
            {
                Vec::new()
            }
            Some(_) => self.code.successors(label),
        }
    }

    /// The nodes that control meets first when it goes on from `pending`.
    fn first_nodes(&self, mut pending: Vec<Label>, places: &[Place]) -> Vec<usize> {
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(label) = pending.pop() {
            if seen.insert(label) {
                match places.binary_search(&Place::At(label, Part::Instruction)) {
                    Ok(node) => found.push(node),
                    Err(_) => pending.extend(self.successors(label)),
                }
            }
        }
        found.sort_unstable();
        found
    }
}

fn node(shape: Shape, line: u32, text: &str) -> Node {
    let text = shorten(text, TEXT_LIMIT);
    Node { shape, line, text, obligations: Vec::new(), next: Vec::new(), otherwise: Vec::new() }
}
