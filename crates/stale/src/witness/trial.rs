//! A sequence of calls, and simpler forms of it.

use super::menu::Operation;
use super::value::{Value, smaller};

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub operation: usize,
    pub repeats: i64,
    pub arguments: Vec<Value>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trial {
    pub steps: Vec<Step>,
    /// In basic blocks.
    pub budget: i64,
}

/// Appends what `fill` does, after a word that counts it and itself.
fn counted(words: &mut Vec<i64>, fill: impl FnOnce(&mut Vec<i64>)) {
    let start = words.len();
    words.push(0);
    fill(words);
    words[start] = (words.len() - start) as i64;
}

impl Trial {
    pub fn encode(&self, words: &mut Vec<i64>) {
        counted(words, |words| {
            words.push(self.budget);
            for step in &self.steps {
                counted(words, |words| {
                    words.extend([step.operation as i64, step.repeats]);
                    step.arguments.iter().for_each(|argument| argument.encode(words));
                });
            }
        });
    }

    /// Calls `visit` with each argument and each part of one.
    pub fn each_value(&self, mut visit: impl FnMut(&Value)) {
        self.steps.iter().flat_map(|step| &step.arguments).for_each(|own| own.each(&mut visit));
    }

    fn sizes(&self) -> Vec<u128> {
        let mut sizes: Vec<_> = self.steps.iter().map(|step| step.repeats as u128 - 1).collect();
        self.each_value(|value| sizes.push(value.size()));
        sizes
    }

    /// How hard it is to read.
    pub fn cost(&self) -> (usize, usize, u128) {
        let sizes = self.sizes();
        (self.steps.len(), sizes.len(), sizes.into_iter().fold(0, u128::saturating_add))
    }

    /// The size of its largest value or repetition.
    pub fn size(&self) -> u128 {
        self.sizes().into_iter().max().unwrap_or(0)
    }

    /// Whether each struct that needs setting up gets that first.
    fn is_set_up(&self, operations: &[Operation]) -> bool {
        self.steps.iter().enumerate().all(|(index, step)| {
            let starters = &operations[step.operation].starters;
            let first = self.steps.iter().find(|own| own.arguments.contains(&Value::Object(index)));
            starters.is_empty() || first.is_some_and(|own| starters.contains(&own.operation))
        })
    }

    /// Variants that cost less, one of which may still show the difference. The cheapest are first.
    pub fn simpler(&self, operations: &[Operation]) -> Vec<Self> {
        let mut found: Vec<_> =
            (0..self.steps.len()).filter_map(|index| self.without(index)).collect();
        for (index, step) in self.steps.iter().enumerate() {
            let mut vary = |change: &dyn Fn(&mut Step)| {
                let mut trial = self.clone();
                change(&mut trial.steps[index]);
                found.push(trial);
            };
            for repeats in smaller(step.repeats.into()).filter(|&repeats| repeats > 0) {
                vary(&|step| step.repeats = repeats as i64);
            }
            let parameters = &operations[step.operation].parameters;
            for (position, argument) in step.arguments.iter().enumerate() {
                for value in argument.simpler(&parameters[position].shape) {
                    vary(&|step| step.replace(position, value.clone()));
                }
            }
        }
        let cost = self.cost();
        found.retain(|trial| trial.cost() < cost && trial.is_set_up(operations));
        found.sort_by_cached_key(Self::cost);
        found
    }

    /// Without step `index`, and without those that need what it makes.
    fn without(&self, index: usize) -> Option<Self> {
        let (mut steps, mut places) = (Vec::new(), Vec::new());
        for (own, step) in self.steps.iter().enumerate() {
            let arguments = step.arguments.iter().map(|argument| argument.moved(&places));
            let arguments = arguments.collect::<Option<Vec<_>>>().filter(|_| own != index);
            places.push(arguments.is_some().then_some(steps.len()));
            steps.extend(arguments.map(|arguments| Step { arguments, ..*step }));
        }
        (!steps.is_empty()).then_some(Self { steps, ..*self })
    }
}

impl Step {
    /// Replaces an argument, and the next if that was its length.
    pub fn replace(&mut self, position: usize, value: Value) {
        let length = |value: &Value| Some(Value::Integer(value.length()? as i128));
        let lengths = length(&self.arguments[position]).zip(length(&value));
        if let Some(((old, new), next)) = lengths.zip(self.arguments.get_mut(position + 1))
            && *next == old
        {
            *next = new;
        }
        self.arguments[position] = value;
    }
}
