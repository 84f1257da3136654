//! Running an input as its written test would run, and keeping only what any compiler would give.

use ir::*;
use vm::{Inputs, Machine, Run, Setting};

use crate::feedback::{Feedback, Miss};
use crate::ledger::Ledger;
use crate::search::{Work, cost};

/// No test runs for more steps.
pub const MOST_FUEL: i64 = 600_000;

fn exactly(fuel: i64, perturbed: bool) -> Setting {
    Setting { fuel, exact: true, perturbed }
}

/// Whether a run that depended on addresses or on the order of evaluation would also complete
/// elsewhere. Afterwards the machine and the feedback describe the ordinary run.
pub fn is_portable(
    machine: &mut Machine,
    feedback: &mut Feedback,
    input: &[(SlotId, Word)],
    steps: i64,
) -> bool {
    let [other, ordinary] = [true, false].map(|perturbed| {
        feedback.clear();
        let run = machine.run(&[input], exactly(2 * steps + 1000, perturbed), feedback);
        let mut path = if machine.saw_addresses() { feedback.hit.clone() } else { Vec::new() };
        path.sort_unstable();
        run.completed().then(|| (run.end.is_ok(), machine.call_counts(), path))
    });
    ordinary.is_some() && other == ordinary
}

pub struct Replayer<'a> {
    pub program: &'a Program,
    pub machine: Machine<'a>,
    pub feedback: Feedback<'a>,
    pub fuel: i64,
    pub spent: Work,
}

impl<'a> Replayer<'a> {
    pub fn new(ledger: &'a Ledger<'a>, entry: FunctionId, inputs: Inputs) -> Self {
        let machine = Machine::new(ledger.program, entry, inputs);
        Self {
            program: ledger.program,
            machine,
            feedback: Feedback::new(ledger, true),
            fuel: MOST_FUEL,
            spent: 0,
        }
    }

    pub fn run(&mut self, input: &[(SlotId, Word)]) -> Run {
        self.feedback.clear();
        let run = self.machine.run(&[input], exactly(self.fuel, false), &mut self.feedback);
        self.spent += cost(&run, &self.machine);
        run
    }

    /// Runs an input, and returns every miss in order.
    pub fn misses(&mut self, input: &[(SlotId, Word)]) -> (Run, Vec<Miss>) {
        self.feedback.log = Some(Vec::new());
        (self.run(input), self.feedback.log.take().unwrap_or_default())
    }

    /// What the last run covered.
    pub fn coverage(&self) -> Coverage {
        self.feedback.events().map(|(_, event)| event).collect()
    }

    /// The test for an input that completes, or the reproducer for one that faults.
    pub fn test(&mut self, input: &[(SlotId, Word)]) -> Option<Test> {
        let run = self.run(input);
        let portable = !run.fragile
            || !run.completed()
            || is_portable(&mut self.machine, &mut self.feedback, input, run.steps);
        let coverage = self.coverage();
        let mut test = self
            .machine
            .record(input, exactly(self.fuel, false), &mut ())
            .1
            .filter(|_| portable)?;
        if run.fragile && run.completed() {
            keep_agreed(
                &mut test,
                &self.machine.record(input, exactly(self.fuel, true), &mut ()).1?,
            );
        }
        Some(Test { coverage, ..test })
    }
}

/// Drops each expectation of `test` that the same input does not meet in `other`.
fn keep_agreed(test: &mut Test, other: &Test) {
    let identity = |object: &Object| (object.home, object.name.clone());
    let comparable = test.objects.iter().map(identity).eq(other.objects.iter().map(identity));
    let agree = |ours: &Value, theirs: &Value| match (ours, theirs) {
        (Value::Float(ours), Value::Float(theirs)) => ours.to_bits() == theirs.to_bits(),
        (Value::Pointer { .. }, _) => comparable && ours == theirs,
        _ => ours == theirs,
    };
    if let (Ending::Returned(Some(ours)), Ending::Returned(Some(theirs))) =
        (&mut test.ending, &other.ending)
        && !agree(ours, theirs)
    {
        *ours = Value::Unknown;
    }
    for object in test.objects.iter_mut() {
        let twins: Vec<&Object> =
            other.objects.iter().filter(|twin| identity(twin) == identity(object)).collect();
        let same = |cell: &Cell, twin: &Cell| {
            (cell.offset, cell.bits) == (twin.offset, twin.bits) && agree(&cell.value, &twin.value)
        };
        object.after.retain(|cell| {
            twins.iter().any(|twin| twin.after.iter().any(|other| same(cell, other)))
        });
        for twin in twins.iter().filter(|_| object.home == Home::Test) {
            object.extent =
                object.extent.start.min(twin.extent.start)..object.extent.end.max(twin.extent.end);
        }
    }
    test.unordered = !test
        .stub_calls
        .iter()
        .map(|call| call.function)
        .eq(other.stub_calls.iter().map(|call| call.function));
    let mut theirs: Vec<&StubCall> = other.stub_calls.iter().collect();
    for call in &mut test.stub_calls {
        let twin = theirs
            .iter()
            .position(|twin| twin.function == call.function)
            .map(|index| theirs.remove(index));
        for (index, argument) in call.arguments.iter_mut().enumerate() {
            if !twin.is_some_and(|twin| agree(argument, &twin.arguments[index])) {
                *argument = Value::Unknown;
            }
        }
    }
}
