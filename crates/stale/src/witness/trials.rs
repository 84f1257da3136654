//! Sequences of calls: making them, and making them simpler.

use fastrand::Rng;

use super::menu::{Form, Holding, Operation};
use super::shape::{Shape, Value};
use super::values::Pool;
use crate::code::Code;
use crate::names::without_arguments;

const TRIALS: usize = 6000;
const MOST_STEPS: usize = 40;
const MOST_REPEATS: i128 = 70_000;

/// In basic blocks. Most trials get little, so that slow inputs do not starve the rest.
const SHORT_BUDGET: i64 = 30_000;
const LONG_BUDGET: i64 = 1_000_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub operation: usize,
    pub repeats: i64,
    pub arguments: Vec<Value>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trial {
    pub steps: Vec<Step>,
    pub budget: i64,
}

impl Trial {
    pub fn encode(&self, words: &mut Vec<i64>) {
        let start = words.len();
        words.extend([0, self.budget]);
        for step in &self.steps {
            words.extend([step.operation as i64, step.repeats, step.arguments.len() as i64]);
            step.arguments.iter().for_each(|argument| argument.encode(words));
        }
        words[start] = (words.len() - start) as i64;
    }

    fn sizes(&self) -> impl Iterator<Item = u128> {
        self.steps.iter().flat_map(|step| {
            step.arguments.iter().map(Value::size).chain([step.repeats as u128 - 1])
        })
    }

    /// How hard it is to read.
    pub fn cost(&self) -> (usize, u128) {
        (self.steps.len(), self.sizes().fold(0, u128::saturating_add))
    }

    /// No sensible code needs much time or stack for it.
    pub fn is_small(&self) -> bool {
        self.sizes().all(|size| size <= 300)
    }

    /// Variants that cost less, one of which may still show the difference.
    pub fn simpler(&self, operations: &[Operation]) -> Vec<Self> {
        let mut found: Vec<_> =
            (0..self.steps.len()).filter_map(|index| self.without(index)).collect();
        let smaller = |number: i128| {
            (0..8).map(move |shift| number - (number >> shift)).chain([
                number / 10,
                number / 1000,
                1,
                number - number.signum(),
            ])
        };
        for (index, step) in self.steps.iter().enumerate() {
            let mut vary = |step: Step| {
                found.push(self.clone());
                found.last_mut().expect("it was just added").steps[index] = step;
            };
            smaller(step.repeats.into())
                .filter(|&repeats| repeats > 0)
                .for_each(|repeats| vary(Step { repeats: repeats as i64, ..step.clone() }));
            for (position, argument) in step.arguments.iter().enumerate() {
                let values =
                    match (argument, &operations[step.operation].parameters[position].shape) {
                        (Value::Integer(number), Shape::Integer { .. }) => {
                            smaller(*number).map(Value::Integer).collect()
                        }
                        (Value::Real(number), _) => {
                            vec![Value::Real(number.trunc()), Value::Real(number / 2.0)]
                        }
                        (Value::List(items), _) if !items.is_empty() => {
                            let parts =
                                [&items[..items.len() / 2], &items[1..], &items[..items.len() - 1]];
                            parts.map(|part| Value::List(part.to_vec())).to_vec()
                        }
                        _ => Vec::new(),
                    };
                for value in values {
                    let mut step = step.clone();
                    step.arguments[position] = value;
                    vary(step);
                }
            }
        }
        found.retain(|trial| trial.cost() < self.cost());
        found
    }

    /// Without step `index`, and without those that need what it makes.
    fn without(&self, index: usize) -> Option<Self> {
        let (mut steps, mut places) = (Vec::new(), Vec::new());
        for (own, step) in self.steps.iter().enumerate() {
            let moved = |argument: &Value| {
                match argument {
                    Value::Object(maker) => places[*maker],
                    _ => Some(0),
                }
                .map(|place| {
                    if matches!(argument, Value::Object(_)) {
                        Value::Object(place)
                    } else {
                        argument.clone()
                    }
                })
            };
            let arguments = step
                .arguments
                .iter()
                .map(moved)
                .collect::<Option<Vec<_>>>()
                .filter(|_| own != index);
            places.push(arguments.is_some().then_some(steps.len()));
            steps.extend(arguments.map(|arguments| Step { arguments, ..*step }));
        }
        (!steps.is_empty()).then_some(Self { steps, ..*self })
    }
}

pub struct Planner<'a> {
    pub code: &'a Code,
    pub operations: &'a [Operation],
    /// The indices of those that compile.
    pub usable: Vec<usize>,
    pub pool: &'a Pool,
    pub random: Rng,
}

impl Planner<'_> {
    /// Sweeps of one argument at a time, mixed with random sequences. The same every time.
    pub fn plan(&mut self) -> Vec<Trial> {
        let mut sweeps = Vec::new();
        for &operation in &self.usable {
            let own = &self.operations[operation];
            for (position, parameter) in own.parameters.iter().enumerate() {
                let values = self.pool.sweep(&parameter.shape).into_iter().enumerate();
                sweeps.extend(values.map(|(rank, value)| {
                    (rank * if own.is_entry { 1 } else { 3 }, operation, position, value)
                }));
            }
        }
        sweeps.sort_by_key(|(rank, ..)| *rank);
        let mut sweeps = sweeps.into_iter();
        let mut trials = Vec::new();
        for index in 0..TRIALS {
            let mut trial = Trial {
                steps: Vec::new(),
                budget: if self.random.u32(..16) == 0 { LONG_BUDGET } else { SHORT_BUDGET },
            };
            match (index % 2 == 0).then(|| sweeps.next()).flatten() {
                Some((rank, operation, position, value)) => {
                    if self.add(&mut trial, operation, true, 0).is_some() {
                        trial.steps.last_mut().expect("it was just added").arguments[position] =
                            value;
                    }
                    trial.budget = if rank < 60 { LONG_BUDGET } else { trial.budget };
                    self.use_objects(&mut trial, index % 4);
                }
                None => self.sequence(&mut trial),
            }
            self.finish(&mut trial);
            trials.extend((!trial.steps.is_empty()).then_some(trial));
        }
        trials
    }

    fn pick(&mut self, fits: impl Fn(&Operation) -> bool) -> Option<usize> {
        let fitting = self.usable.iter().filter(|&&index| fits(&self.operations[index]));
        let weighted = fitting.flat_map(|&index| {
            std::iter::repeat_n(index, if self.operations[index].is_entry { 3 } else { 1 })
        });
        self.random.choice(weighted.collect::<Vec<_>>())
    }

    /// Whether an object of class `made` can be passed as a `wanted`. Only a first base is known
    /// to have the address of the whole.
    fn serves(code: &Code, made: &str, wanted: &str) -> bool {
        let first_base = |class: &String| code.classes.get(class)?.bases.first().cloned();
        let bases = std::iter::successors(first_base(&without_arguments(made)), first_base);
        let is_virtual = |class: &str| {
            code.classes
                .get(class)
                .is_some_and(|class| class.methods.iter().any(|own| own.is_virtual))
        };
        made == wanted || bases.take(16).any(|base| base == wanted && is_virtual(&base))
    }

    fn object(
        &mut self,
        trial: &mut Trial,
        class: &str,
        as_tested: bool,
        depth: usize,
    ) -> Option<Value> {
        let code = self.code;
        let makes = |operation: &Operation| {
            operation.makes.as_ref().is_some_and(|(made, _)| Self::serves(code, made, class))
        };
        let made: Vec<_> = (0..trial.steps.len())
            .filter(|&step| makes(&self.operations[trial.steps[step].operation]))
            .collect();
        if !made.is_empty() && (depth > 0 || self.random.u32(..8) > 0) {
            return self.random.choice(made).map(Value::Object);
        }
        let is_plain = |operation: &Operation| {
            !operation.parameters.iter().any(|own| matches!(own.shape, Shape::Object(_)))
        };
        let maker =
            self.pick(|operation| makes(operation) && (depth < 2 || is_plain(operation)))?;
        let as_tested = as_tested || self.random.bool();
        self.add(trial, maker, as_tested, depth + 1)?;
        Some(Value::Object(trial.steps.len() - 1))
    }

    /// Appends a call, after the steps that make its objects.
    fn add(
        &mut self,
        trial: &mut Trial,
        operation: usize,
        as_tested: bool,
        depth: usize,
    ) -> Option<()> {
        let own = &self.operations[operation];
        let seen = self.random.choice(&own.seen);
        let numbers = |values: &[Value]| {
            values
                .iter()
                .filter_map(
                    |value| if let Value::Integer(number) = value { Some(*number) } else { None },
                )
                .collect::<Vec<_>>()
        };
        let mut used: Vec<_> =
            trial.steps.iter().flat_map(|step| numbers(&step.arguments)).collect();
        let mut arguments: Vec<Value> = Vec::new();
        for (position, parameter) in own.parameters.iter().enumerate() {
            let tested = seen
                .and_then(|seen| seen.get(position)?.clone())
                .filter(|value| *value != Value::Null);
            let after_pointer = position > 0 && own.parameters[position - 1].is_pointer();
            let value = match (&parameter.shape, arguments.last(), tested) {
                (Shape::Object(class), ..) => self.object(trial, class, as_tested, depth)?,
                (shape @ Shape::Integer { .. }, Some(Value::List(items)), _)
                    if after_pointer && self.random.u32(..4) > 0 =>
                {
                    shape.fit(items.len() as i128)
                }
                (.., Some(tested)) if self.random.u32(..10) < if as_tested { 7 } else { 2 } => {
                    tested
                }
                (shape, ..) => self.pool.value(shape, &mut self.random, &used),
            };
            used.extend(numbers(std::slice::from_ref(&value)));
            arguments.push(value);
        }
        trial.steps.push(Step { operation, repeats: 1, arguments });
        Some(())
    }

    fn sequence(&mut self, trial: &mut Trial) {
        let longest = [1, 3, 6, 14][self.random.usize(..4)];
        let Some(first) = self.pick(|operation| operation.form != Form::Destructor) else { return };
        self.add(trial, first, false, 0);
        for _ in 0..self.random.usize(..longest) {
            if self.random.u32(..6) == 0 {
                self.repeat_last(trial);
            }
            if self.random.u32(..4) > 0 && self.use_objects(trial, 1) {
                continue;
            }
            if let Some(next) = self
                .pick(|operation| operation.form != Form::Destructor)
                .filter(|_| trial.steps.len() < MOST_STEPS)
            {
                self.add(trial, next, false, 0);
            }
        }
    }

    /// Repeats a method up to about one of the code's constants, or a limit of a small type.
    fn repeat_last(&mut self, trial: &mut Trial) {
        let limit = match self.random.u32(..40) {
            0 => [1 << 15, 1 << 16][self.random.usize(..2)],
            1..5 => [128, 256, 1024][self.random.usize(..3)],
            5..24 => self.random.choice(&self.pool.integers).copied().unwrap_or(2),
            _ => self.random.i128(2..20),
        };
        let repeats = limit + self.random.i128(-1..3);
        let is_repeatable = |step: &&mut Step| {
            let own = &self.operations[step.operation];
            own.makes.is_none() && !own.is_observer && (2..MOST_REPEATS).contains(&repeats)
        };
        if let Some(step) = trial.steps.last_mut().filter(is_repeatable) {
            step.repeats = repeats as i64;
            let is_method = matches!(self.operations[step.operation].form, Form::Method(_));
            step.repeats = if is_method { step.repeats } else { step.repeats.min(20) };
            trial.budget += step.repeats * 40;
        }
    }

    /// Calls methods of the objects that the trial has. Returns whether there were any.
    fn use_objects(&mut self, trial: &mut Trial, calls: usize) -> bool {
        let (code, operations) = (self.code, self.operations);
        let made: Vec<_> = trial
            .steps
            .iter()
            .filter_map(|step| operations[step.operation].makes.as_ref())
            .collect();
        let applies = |operation: &Operation| match (
            &operation.form,
            operation.parameters.first().map(|own| &own.shape),
        ) {
            (Form::Method(_), Some(Shape::Object(class))) => {
                made.iter().any(|(made, _)| Self::serves(code, made, class))
            }
            _ => false,
        };
        (0..calls).all(|_| {
            self.pick(applies).and_then(|method| self.add(trial, method, false, 0)).is_some()
        })
    }

    /// Asks each object for its state, and destroys it.
    fn finish(&mut self, trial: &mut Trial) {
        let (mut observers, mut destructors) = (Vec::new(), Vec::new());
        for (index, step) in trial.steps.iter().enumerate().rev() {
            let Some((class, holding)) = &self.operations[step.operation].makes else { continue };
            for &operation in &self.usable {
                let own = &self.operations[operation];
                let step = || Step { operation, repeats: 1, arguments: vec![Value::Object(index)] };
                match own.parameters.first().map(|own| &own.shape) {
                    Some(Shape::Object(taken)) if taken == class && own.is_observer => {
                        observers.push(step())
                    }
                    Some(Shape::Object(taken))
                        if taken == class
                            && own.form == Form::Destructor
                            && *holding == Holding::Value =>
                    {
                        destructors.push(step())
                    }
                    _ => {}
                }
            }
        }
        // One that fails in the old code hides those after it.
        self.random.shuffle(&mut observers);
        trial.steps.extend(observers.into_iter().take(12).chain(destructors));
    }
}
