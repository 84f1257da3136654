//! Why an event cannot happen, in the words of the source.

use ir::{Code, Event, FunctionId, Inst, Label, Location, Program, Relation};

use crate::execute::{Mark, Trace};
use crate::goal::{Way, mark_of};
use crate::guard::Cause;
use crate::intervals::Intervals;
use crate::range::{Range, is_tracked};

/// How many causes a reason lists.
const MAX_LISTED: usize = 5;

/// Where in `function` the event is noted.
pub fn label_of(program: &Program, function: FunctionId, event: &Event) -> Option<Label> {
    let (code, (mark, _)) = (program.functions[function].code()?, mark_of(program, event)?);
    let notes = |inst: &Inst| match (*inst, mark) {
        (Inst::Reach { statement }, Mark::Statement(wanted)) => statement == wanted,
        (Inst::Branch { condition, .. }, Mark::Condition(wanted)) => condition == Some(wanted),
        (Inst::Switch { table, .. }, Mark::Case(wanted)) => {
            code.tables[table].exits().any(|exit| exit.1 == Some(wanted))
        }
        _ => false,
    };
    code.insts.iter().position(notes).map(|label| label as Label)
}

/// The literals that have the causes in `core` rule out each of `ways`.
pub struct Refutation<'a> {
    pub program: &'a Program,
    pub trace: &'a Trace,
    pub event: &'a Event,
    pub ways: &'a [Way],
    pub core: &'a [Cause],
}

impl Refutation<'_> {
    pub fn preconditions(&self) -> Vec<String> {
        let mut texts = Vec::new();
        for cause in self.core {
            if let Cause::Precondition(start, number) = *cause {
                let text = &self.trace.starts[start].preconditions[number].1;
                texts.extend((!texts.contains(text)).then(|| text.clone()));
            }
        }
        texts
    }

    pub fn reason(&self) -> String {
        let Some((&last, others)) = self.core.split_last().filter(|_| !self.ways.is_empty()) else {
            return self.dead_end();
        };
        let outcome = match (last, mark_of(self.program, self.event)) {
            (Cause::Condition(condition, value), _) => Some((condition, value)),
            (Cause::Goal, Some((Mark::Condition(condition), value))) => Some((condition, value)),
            _ => None,
        };
        let premises = self.list(others);
        let claim = match (outcome, self.event) {
            (Some((condition, value)), _) => {
                let text = &self.program.conditions[condition].site.text;
                match value {
                    _ if others.is_empty() => self.never(condition, value),
                    true => format!("{text} contradicts {premises}"),
                    false => format!("{text} follows from {premises}"),
                }
            }
            (None, Event::Case(case)) if last == Cause::Goal => {
                let given =
                    if others.is_empty() { String::new() } else { format!(", given {premises}") };
                if self.program.is_derived(self.event) {
                    return format!("no input leads a call this way{given}");
                }
                format!(
                    "the switch's value never selects {}{given}",
                    self.program.cases[*case].text
                )
            }
            _ if others.is_empty() => format!("{} cannot hold", self.cause(last)),
            _ => format!("{} contradicts {premises}", self.cause(last)),
        };
        let is_own = |(condition, _): (ir::ConditionId, bool)| matches!(self.event, Event::Vector(decision, _) if self.program.conditions[condition].decision == *decision);
        if last == Cause::Goal || outcome.is_some_and(is_own) {
            claim
        } else {
            format!("never reached: {claim}")
        }
    }

    fn list(&self, causes: &[Cause]) -> String {
        let mut texts: Vec<String> = Vec::new();
        for text in causes.iter().map(|&cause| self.cause(cause)) {
            texts.extend((!texts.contains(&text)).then_some(text));
        }
        if texts.len() > MAX_LISTED {
            let more = texts.len() - MAX_LISTED + 1;
            texts.splice(..more, [format!("{more} earlier conditions")]);
        }
        texts.join(", and ")
    }

    fn cause(&self, cause: Cause) -> String {
        match cause {
            Cause::Condition(condition, value) => {
                let ir::Site { text, location, .. } = &self.program.conditions[condition].site;
                format!(
                    "{}, {}",
                    if value { text.clone() } else { negation(text) },
                    self.line(*location)
                )
            }
            Cause::Switch(location) => {
                format!("the case taken by the switch, {}", self.line(location))
            }
            Cause::Test(location) => format!("the test at {}", self.line(location)),
            Cause::Paths(location) => format!("the conditions from {} on", self.line(location)),
            Cause::Precondition(start, number) => {
                format!("the precondition {}", self.trace.starts[start].preconditions[number].1)
            }
            Cause::Goal | Cause::Given => self.program.site(self.event).text.clone(),
        }
    }

    fn line(&self, location: Location) -> String {
        match self.program.files[location.file].file_name() {
            Some(name) if location.file.0 > 0 => {
                format!("line {} of {}", location.line, name.display())
            }
            _ => format!("line {}", location.line),
        }
    }

    /// For a condition that cannot have `value`, however it is reached.
    fn never(&self, condition: ir::ConditionId, value: bool) -> String {
        let text = &self.program.conditions[condition].site.text;
        let because = self.deciding_range(condition, value).map(|range| format!("{range}, so "));
        format!("{}{text} is never {value}", because.unwrap_or_default())
    }

    /// "mode lies in [0, 3]", if that is why a comparison with a constant cannot have `value`.
    fn deciding_range(&self, condition: ir::ConditionId, value: bool) -> Option<String> {
        let (graph, mut all) = (&self.trace.graph, Range::EMPTY);
        let mut name = None;
        for occurrence in
            self.trace.occurrences.iter().filter(|it| it.mark == Mark::Condition(condition))
        {
            let (relation, left, right) = occurrence.comparison?;
            let [a, b] = [left, right].map(|side| Intervals::new(graph).range(side));
            let decided =
                Range::compare(relation, graph.ty(left), a, b) == Range::only((!value).into());
            let sides = sides_of(&self.program.conditions[condition].site.text, relation)?;
            let (side, range) =
                if graph.value(right).is_some() { (sides.0, a) } else { (sides.1, b) };
            let is_number = side.starts_with(|letter: char| letter.is_ascii_digit());
            let has_constant = graph.value(left).or(graph.value(right)).is_some();
            if !decided
                || !has_constant
                || is_number
                || !is_tracked(graph.ty(left))
                || *name.get_or_insert(side) != side
            {
                return None;
            }
            all = all.hull(range);
        }
        Some(match all.value() {
            Some(only) => format!("{} is always {only}", name?),
            None => format!("{} lies in [{}, {}]", name?, all.low, all.high),
        })
    }

    /// For an event that no path even approaches: what stops the nearest one.
    fn dead_end(&self) -> String {
        let id = self.program.site(self.event).function;
        let function = &self.program.functions[id];
        if self.trace.reached.is_empty() {
            return format!("never reached: the entries never call {}", function.name);
        }
        let stop = function.code().zip(label_of(self.program, id, self.event));
        let why = stop.and_then(|(code, label)| {
            let (from, to) = self.frontier(code, label)?;
            let line = self.line(code.locations[from as usize]);
            Some(match code.insts[from as usize] {
                Inst::Branch { condition: Some(condition), targets, .. } => {
                    format!("{}, {line}", self.never(condition, targets[1] == to))
                }
                Inst::Call { call } => {
                    let callee = self.program.callee(&code.calls[call])?;
                    format!("{} does not return, {line}", self.program.functions[callee].name)
                }
                Inst::Switch { .. } => format!("the switch's value never leads here, {line}"),
                _ => format!("the test at {line} always goes the other way"),
            })
        });
        format!("never reached: {}", why.unwrap_or_else(|| "no path leads here".into()))
    }

    /// The nearest step towards `label` from an instruction that is reached to one that is not.
    fn frontier(&self, code: &Code, label: Label) -> Option<(Label, Label)> {
        let mut before = code.predecessors();
        let mut pending = std::collections::VecDeque::from([label]);
        while let Some(to) = pending.pop_front() {
            for from in std::mem::take(&mut before[to as usize]) {
                if self.trace.reached.contains(&from) {
                    return Some((from, to));
                }
                pending.push_back(from);
            }
        }
        None
    }
}

/// The text on each side of a condition's only comparison, which must be `relation`.
fn sides_of(text: &str, relation: Relation) -> Option<(&str, &str)> {
    let operator = match relation {
        Relation::Eq => " == ",
        Relation::Ne => " != ",
        Relation::Lt => " < ",
        Relation::Le => " <= ",
        Relation::Gt => " > ",
        Relation::Ge => " >= ",
    };
    // A condition from a macro ends in the macro's name.
    let text = text.rsplit_once(" (in ").map_or(text, |(condition, _)| condition);
    let (left, right) = text.split_once(operator)?;
    let is_whole = left.matches('(').count() == left.matches(')').count();
    (is_whole && !right.contains(operator)).then_some((left, right))
}

fn negation(text: &str) -> String {
    let is_name = |text: &str| {
        text.replace("->", ".")
            .chars()
            .all(|letter| letter.is_alphanumeric() || "_.".contains(letter))
    };
    match text.strip_prefix('!') {
        Some(name) if is_name(name) => name.into(),
        _ if is_name(text) => format!("!{text}"),
        _ => format!("!({text})"),
    }
}
