//! Making sequences of calls.

use fastrand::Rng;

use super::menu::{Form, Holding, Menu, Operation};
use super::pool::{Dice, Pool};
use super::shape::{Parameter, Passing, Shape};
use super::trial::{Step, Trial};
use super::value::Value;

const TRIALS: usize = 6000;
const VARIATIONS: usize = 5000;
const MOST_REPEATS: i128 = 70_000;
const MOST_OBSERVERS: usize = 12;
const FEW_OTHERS: usize = 8;
const ENTRY_WEIGHT: usize = 3;

/// A trial gets no more calls after this many. With those that end it, the driver has room for it.
const MOST_STEPS: usize = 60;

/// In basic blocks. Most trials get little, so that slow inputs do not starve the rest.
const SHORT_BUDGET: i64 = 30_000;
const LONG_BUDGET: i64 = 1_000_000;

pub struct Planner<'a> {
    menu: &'a Menu,
    /// The indices of the operations that compile.
    usable: Vec<usize>,
    pool: &'a Pool,
    dice: Dice,
    /// The one being made, and those of its objects that a call has taken over.
    trial: Trial,
    given: Vec<usize>,
}

/// How the arguments of a call are chosen.
#[derive(Clone, Copy, Default)]
struct Manner {
    /// Mostly as a test did.
    as_tested: bool,
    /// The number of calls that wait for what this one makes.
    depth: usize,
}

impl<'a> Planner<'a> {
    pub fn new(menu: &'a Menu, usable: Vec<usize>, pool: &'a Pool) -> Self {
        let dice = Dice { random: Rng::with_seed(1), is_narrow: false, used: Vec::new() };
        Self { menu, usable, pool, dice, trial: Trial::default(), given: Vec::new() }
    }

    /// Sweeps of one argument at a time, mixed with random sequences. The same every time.
    pub fn plan(&mut self) -> Vec<Trial> {
        let mut sweeps = Vec::new();
        for &operation in &self.usable {
            let own = self.operation(operation);
            let delay = self.heaviest() / self.weight(operation);
            for (position, parameter) in own.parameters.iter().enumerate() {
                let values = self.pool.sweep(&parameter.shape).into_iter().enumerate();
                sweeps
                    .extend(values.map(|(rank, value)| (rank * delay, operation, position, value)));
            }
        }
        sweeps.sort_by_key(|(rank, ..)| *rank);
        let mut sweeps = sweeps.into_iter();
        let mut trials = Vec::new();
        for index in 0..TRIALS {
            self.trial.budget = if self.one_in(16) { LONG_BUDGET } else { SHORT_BUDGET };
            self.dice.is_narrow = index % 8 == 1 || index % 8 == 5 && self.one_in(2);
            match (index % 2 == 0).then(|| sweeps.next()).flatten() {
                Some((rank, operation, position, value)) => {
                    let manner = Manner { as_tested: true, depth: 0 };
                    if let Some(step) = self.add(operation, manner) {
                        self.trial.steps[step].replace(position, value);
                    }
                    self.trial.budget = if rank < 60 { LONG_BUDGET } else { self.trial.budget };
                    for _ in 0..index % 4 {
                        self.use_object();
                    }
                }
                None => self.sequence(),
            }
            trials.extend(self.finish());
        }
        trials
    }

    /// Trials that each differ a little from one of `parents`.
    pub fn vary(&mut self, parents: &[Trial]) -> Vec<Trial> {
        let mut trials = Vec::new();
        for parent in parents.iter().cycle().take(VARIATIONS) {
            self.reopen(parent);
            self.dice.is_narrow = self.one_in(8);
            for _ in 0..=self.dice.random.usize(..3) {
                match self.dice.random.u32(..12) {
                    0 => self.repeat_last(),
                    1..4 if self.trial.steps.len() < MOST_STEPS && self.use_object() => {}
                    _ => drop(self.vary_argument(0)),
                }
            }
            trials.extend(self.finish());
        }
        trials
    }

    /// Undoes [`Self::finish`].
    fn reopen(&mut self, trial: &Trial) {
        self.trial = Trial { budget: trial.budget.min(LONG_BUDGET / 4), ..trial.clone() };
        let menu = self.menu;
        let is_ending = |step: &mut Step| {
            let own = &menu.operations[step.operation];
            own.is_observer && own.subject().is_some() || own.form == Form::Destructor
        };
        while self.trial.steps.pop_if(is_ending).is_some() {}
        for step in &self.trial.steps {
            let parameters = &menu.operations[step.operation].parameters;
            for (parameter, argument) in parameters.iter().zip(&step.arguments) {
                match (&parameter.shape, argument) {
                    (Shape::Object(_, Passing::Unique), Value::Object(own)) => {
                        self.given.push(*own)
                    }
                    _ => self.dice.used.push(argument.clone()),
                }
            }
        }
    }

    /// Changes one argument of a step from `first` on.
    fn vary_argument(&mut self, first: usize) -> Option<()> {
        let steps = self.trial.steps.iter().enumerate().skip(first);
        let places = steps.flat_map(|(index, step)| {
            let parameters = self.operation(step.operation).parameters.iter().enumerate();
            let free = parameters.filter(|(_, own)| own.shape.classes().is_empty());
            free.map(move |(position, own)| (index, position, own))
        });
        let (index, position, parameter) = self.dice.random.choice(places.collect::<Vec<_>>())?;
        let mut value = self.trial.steps[index].arguments[position].clone();
        self.nudge(&mut value, parameter)?;
        self.trial.steps[index].replace(position, value);
        Some(())
    }

    /// Changes one part of a value that holds no object.
    fn nudge(&mut self, value: &mut Value, parameter: &Parameter) -> Option<()> {
        let (choice, manner) = (self.dice.random.u32(..4), Manner { as_tested: false, depth: 2 });
        match (&mut *value, &parameter.shape) {
            (Value::Integer(number), shape @ Shape::Integer { .. }) if choice == 0 => {
                *value = Value::fitted(*number + self.dice.random.i128(-3..=3), shape);
            }
            (Value::Text(text), _) if choice > 0 => self.pool.edit(text, &mut self.dice),
            (Value::Tuple(parts), Shape::Tuple(shapes)) => {
                let index = self.dice.random.choice(0..parts.len())?;
                self.nudge(&mut parts[index], &shapes[index])?;
            }
            (Value::List(items), Shape::List(own) | Shape::Buffer(own) | Shape::Iterator(own))
                if !items.is_empty() =>
            {
                let [index, other] = [(); 2].map(|()| self.dice.random.usize(..items.len()));
                match choice {
                    0 if self.one_in(2) => drop(items.remove(index)),
                    0 => items.insert(other, items[index].clone()),
                    1 => items.insert(index + other % 2, self.value(own, manner)?),
                    _ => self.nudge(&mut items[index], own)?,
                }
            }
            _ => *value = self.value(parameter, manner)?,
        }
        Some(())
    }

    fn operation(&self, index: usize) -> &'a Operation {
        &self.menu.operations[index]
    }

    /// The weight of a way to changed code. However many the other operations are, they must not
    /// crowd those out.
    fn heaviest(&self) -> usize {
        let others = self.usable.len().saturating_sub(self.menu.approaches);
        ENTRY_WEIGHT * (others / self.menu.approaches.max(FEW_OTHERS)).max(1)
    }

    /// How often an operation is tried, in proportion.
    fn weight(&self, index: usize) -> usize {
        match self.operation(index).is_entry {
            true if index < self.menu.approaches => self.heaviest(),
            true => ENTRY_WEIGHT,
            false => 1,
        }
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.dice.random.u32(..chances) == 0
    }

    fn pick(&mut self, fits: impl Fn(&Operation) -> bool) -> Option<usize> {
        let fitting = self.usable.iter().filter(|&&index| fits(self.operation(index)));
        let weighted = fitting.flat_map(|&index| std::iter::repeat_n(index, self.weight(index)));
        self.dice.random.choice(weighted.collect::<Vec<_>>())
    }

    /// The steps whose objects the trial can still use, with their classes.
    fn objects(&self) -> Vec<(usize, &'a (String, Holding))> {
        let steps = self.trial.steps.iter().enumerate().filter(|(at, _)| !self.given.contains(at));
        steps
            .filter_map(|(at, step)| Some((at, self.operation(step.operation).makes.as_ref()?)))
            .collect()
    }

    fn object(&mut self, class: &str, passing: Passing, manner: Manner) -> Option<Value> {
        let menu = self.menu;
        let made = self.objects().into_iter().filter(|(_, (made, _))| menu.serves(made, class));
        let made: Vec<_> = made.map(|(step, _)| step).collect();
        let is_full = self.trial.steps.len() >= MOST_STEPS;
        let may_share = passing != Passing::Unique && !made.is_empty();
        if may_share && (is_full || !self.one_in(if manner.depth > 0 { 3 } else { 8 })) {
            return self.dice.random.choice(made).map(Value::Object);
        }
        let maker = self.pick(|own| {
            let needs = own.parameters.iter().flat_map(|own| own.shape.classes()).count();
            own.makes.as_ref().is_some_and(|(made, _)| menu.serves(made, class))
                && (manner.depth < 3 || needs == 0)
                && !is_full
        })?;
        let as_tested = manner.as_tested || self.one_in(2);
        let step = self.add(maker, Manner { as_tested, depth: manner.depth + 1 })?;
        self.given.extend((passing == Passing::Unique).then_some(step));
        Some(Value::Object(step))
    }

    /// An object that is made as that of step `original` was, but for one argument. Comparisons
    /// go wrong on objects that are nearly equal, and chance seldom makes those.
    fn twin(&mut self, original: usize) -> Option<Value> {
        let (steps, place) = (&self.trial.steps, self.trial.steps.len());
        let mut copies = vec![steps[original].clone()];
        if !self.operation(steps[original].operation).starters.is_empty() {
            let object = Value::Object(original);
            let mut starter = steps.iter().find(|own| own.arguments.contains(&object))?.clone();
            let passed = starter.arguments.iter_mut().filter(|own| **own == object);
            passed.for_each(|own| *own = Value::Object(place));
            copies.push(starter);
        }
        let mut is_possible = place < MOST_STEPS && !self.given.contains(&original);
        for argument in copies.iter().flat_map(|step| &step.arguments) {
            argument.each(&mut |part| {
                is_possible &= !matches!(part, Value::Object(step) if self.given.contains(step));
            });
        }
        is_possible.then(|| {
            self.trial.steps.extend(copies);
            self.vary_argument(place);
            Value::Object(place)
        })
    }

    fn value(&mut self, parameter: &Parameter, manner: Manner) -> Option<Value> {
        let inner = Manner { depth: manner.depth + 1, ..manner };
        let (element, length) = match &parameter.shape {
            Shape::Object(class, passing) => return self.object(class, *passing, manner),
            Shape::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.value(part, inner));
                return parts.collect::<Option<_>>().map(Value::Tuple);
            }
            Shape::Optional(part) => (part, usize::from(!self.one_in(4))),
            Shape::Buffer(part) if part.shape == Shape::Null => (part, 1),
            Shape::List(part) | Shape::Buffer(part) | Shape::Iterator(part) => {
                let longest = if manner.depth < 2 && self.one_in(8) { 70 } else { 6 };
                (part, self.dice.random.usize(..longest))
            }
            shape => return Some(self.pool.value(shape, &mut self.dice)),
        };
        let mut items: Vec<_> = (0..length).map_while(|_| self.value(element, inner)).collect();
        if self.one_in(3) {
            items.sort_by_key(|item| if let Value::Integer(number) = item { *number } else { 0 });
        }
        Some(Value::List(items))
    }

    /// Appends a call, after the steps that make its objects. Returns its place.
    fn add(&mut self, operation: usize, manner: Manner) -> Option<usize> {
        let step = self.add_with(operation, None, manner)?;
        let starters = &self.operation(operation).starters;
        let starters: Vec<_> = starters.iter().filter(|own| self.usable.contains(own)).collect();
        if let Some(&starter) = self.dice.random.choice(starters)
            && self.add_with(starter, Some(step), manner).is_none()
        {
            self.given.push(step);
            return None;
        }
        Some(step)
    }

    /// The object that step `unstarted` made goes to the first parameter that can set it up.
    fn add_with(
        &mut self,
        operation: usize,
        mut unstarted: Option<usize>,
        manner: Manner,
    ) -> Option<usize> {
        let own = self.operation(operation);
        let seen = self.dice.random.choice(&own.seen);
        let made =
            unstarted.and_then(|step| self.operation(self.trial.steps[step].operation).made());
        let (hidden, mut arguments) = (unstarted, Vec::<Value>::new());
        self.given.extend(hidden);
        for (position, parameter) in own.parameters.iter().enumerate() {
            let tested = seen.and_then(|seen| seen.get(position)?.clone());
            let length = arguments.last().and_then(Value::length).filter(|_| {
                own.parameters[position - 1].is_pointer()
                    && matches!(parameter.shape, Shape::Integer { .. })
            });
            let is_start = parameter.is_mutable() && parameter.class() == made;
            let value = match (unstarted.take_if(|_| is_start), length, tested) {
                (Some(step), ..) => Value::Object(step),
                (_, Some(length), _) if !self.one_in(4) => {
                    Value::fitted(length as i128, &parameter.shape)
                }
                (.., Some(tested))
                    if tested != Value::Null
                        && !self.dice.is_narrow
                        && self.dice.random.u32(..10) < if manner.as_tested { 7 } else { 2 } =>
                {
                    tested
                }
                _ => {
                    let mut earlier = own.parameters.iter().zip(&arguments);
                    let like = earlier.find(|(other, _)| other.shape == parameter.shape);
                    let twin = match like {
                        Some((_, &Value::Object(step))) if manner.depth == 0 && self.one_in(3) => {
                            self.twin(step)
                        }
                        _ => None,
                    };
                    twin.or_else(|| self.value(parameter, manner))?
                }
            };
            arguments.push(value);
        }
        self.given.retain(|&step| Some(step) != hidden);
        self.dice.used.extend(arguments.iter().cloned());
        self.trial.steps.push(Step { operation, repeats: 1, arguments });
        Some(self.trial.steps.len() - 1)
    }

    fn sequence(&mut self) {
        let lengths = if self.dice.is_narrow { [2, 6, 14, 30] } else { [1, 3, 6, 14] };
        let longest = lengths[self.dice.random.usize(..4)];
        for _ in 0..=self.dice.random.usize(..longest) {
            if self.trial.steps.len() >= MOST_STEPS {
                break;
            }
            if self.one_in(if self.dice.is_narrow { 12 } else { 4 }) || !self.use_object() {
                let next = self.pick(|operation| operation.form != Form::Destructor);
                next.and_then(|next| self.add(next, Manner::default()));
            }
            if !self.dice.is_narrow && self.one_in(7) {
                self.repeat_last();
            }
        }
    }

    /// Repeats a call up to about one of the code's constants, or a limit of a small type.
    fn repeat_last(&mut self) {
        let random = &mut self.dice.random;
        let limit = match random.u32(..40) {
            0 => [1 << 15, 1 << 16][random.usize(..2)],
            1..5 => [128, 256, 1024][random.usize(..3)],
            5..24 => random.choice(&self.pool.integers).copied().unwrap_or(2),
            _ => random.i128(2..20),
        };
        let repeats = limit + random.i128(-1..3);
        let Some(step) = self.trial.steps.last_mut() else { return };
        let own = &self.menu.operations[step.operation];
        if own.makes.is_none() && !own.is_observer && (2..MOST_REPEATS).contains(&repeats) {
            // A function of values alone seldom remembers anything.
            let has_state = own.parameters.is_empty() || own.subject().is_some();
            step.repeats = if has_state { repeats } else { repeats.min(20) } as i64;
            self.trial.budget += step.repeats * 40;
        }
    }

    /// Calls something on one of the trial's objects. Returns whether there was anything to call.
    fn use_object(&mut self) -> bool {
        let (menu, objects) = (self.menu, self.objects());
        let applies = |own: &Operation| {
            let is_there = |class| objects.iter().any(|(_, (made, _))| menu.serves(made, class));
            own.form != Form::Destructor
                && own.makes.is_none()
                && own.subject().is_some_and(is_there)
        };
        self.pick(applies).and_then(|next| self.add(next, Manner::default())).is_some()
    }

    /// Asks each object for its state, destroys it, and hands the trial over.
    fn finish(&mut self) -> Option<Trial> {
        let (mut observers, mut destructors) = (Vec::new(), Vec::new());
        for (index, (class, holding)) in self.objects().into_iter().rev() {
            for &operation in &self.usable {
                let own = self.operation(operation);
                let step = || Step { operation, repeats: 1, arguments: vec![Value::Object(index)] };
                if own.subject() != Some(class) {
                    continue;
                } else if own.is_observer {
                    observers.push(step());
                } else if own.form == Form::Destructor && *holding == Holding::Value {
                    destructors.push(step());
                }
            }
        }
        // One that fails in the old code hides those after it.
        self.dice.random.shuffle(&mut observers);
        self.trial.steps.extend(observers.into_iter().take(MOST_OBSERVERS).chain(destructors));
        self.given.clear();
        self.dice.used.clear();
        Some(std::mem::take(&mut self.trial)).filter(|trial| !trial.steps.is_empty())
    }
}
