//! Inputs from one constraint system for a whole call, with no path chosen first.

use ir::{Aim, Event, FunctionId, Input, Origin, Program, Scalar, Shape, SlotId};
use smt::{Answer, Effort, Model, Solver, Term};

use crate::encode::Encoder;
use crate::execute::{Executor, InputRead, Mode, Region};
use crate::goal::Goals;
use crate::graph::Node;
use crate::intervals::Intervals;

/// How many of an event's occurrences intervals try to rule out before the solver is asked.
const MAX_SCREENED: usize = 64;
/// The in-process search that comes before the solver gets a few milliseconds.
const GUESSWORK: u64 = 300_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// How often a loop whose length depends on the input may repeat. Counted loops run in full.
    pub unroll: u32,
    /// The work, in instructions and nodes, after which loops are cut short and calls skipped.
    pub size: usize,
}

impl Default for Bounds {
    fn default() -> Self {
        Self { unroll: 24, size: 100_000 }
    }
}

/// The runs of one entry within some bounds. An answer is a good guess: a run must confirm it.
pub struct Bounded<'p> {
    program: &'p Program,
    goals: Goals,
    encoder: Encoder,
}

impl<'p> Bounded<'p> {
    pub fn new(program: &'p Program, entry: FunctionId, bounds: Bounds) -> Self {
        let mut executor =
            Executor::new(program, Mode::Witness { unroll: bounds.unroll }, bounds.size);
        executor.run(entry, true);
        Self { program, goals: Goals::new(executor.trace), encoder: Encoder::new(false) }
    }

    /// Seeks an input that causes `event`, in the entry or anything that it calls, and has no
    /// undefined behaviour. Only the slots of the answer are added to `shape`.
    pub fn solve(
        &mut self,
        event: &Event,
        shape: &mut Shape,
        solver: &mut Solver,
        effort: Effort,
    ) -> Option<Input> {
        let ways = self.goals.ways(self.program, event)?;
        let (trace, encoder) = (&self.goals.trace, &mut self.encoder);
        let mut open = Vec::new();
        for (index, way) in ways.iter().enumerate() {
            let (literals, intervals) = (way.nodes(), Intervals::new(&trace.graph));
            let is_screened = || {
                index < MAX_SCREENED && !intervals.without_undefined_behaviour().assume(&literals)
            };
            if !literals.contains(&Node::FALSE) && !is_screened() {
                open.push((literals, trace.occurrences[way.occurrence].requirements));
            }
        }
        let safe = encoder.all(&trace.graph, &trace.requirements);
        // The first rounds of a loop make a far smaller formula, which often suffices.
        let early = Some(open.len() / 4).filter(|&count| count > 1);
        for count in early.into_iter().chain([open.len()]) {
            let each: Vec<Term> =
                open[..count].iter().map(|way| encoder.all(&trace.graph, &way.0)).collect();
            let goal = encoder.terms.any(each);
            let so_far = match count < open.len() {
                true => encoder.all(&trace.graph, &trace.requirements[..open[count - 1].1]),
                false => safe,
            };
            let found = encoder.guess(&[so_far, goal], GUESSWORK).map(Answer::Sat);
            let answer =
                found.unwrap_or_else(|| solver.check(&encoder.terms, &[so_far, goal], effort));
            if let Answer::Sat(model) = answer
                && encoder.terms.eval(safe, &model) == 1
            {
                return Some(self.input(&model, shape));
            }
        }
        None
    }

    fn input(&self, model: &Model, shape: &mut Shape) -> Input {
        let trace = &self.goals.trace;
        let value = |read: &InputRead| {
            let word = Encoder::value(&trace.graph, model, read.variable)?;
            let slot = self.slot(read, shape);
            let types = &self.program.types;
            let signature = types[read.access.ty].pointee().and_then(|ty| types[ty].signature());
            let aim = match signature.and_then(|signature| signature.stand_in) {
                _ if read.access.scalar != Scalar::Pointer => return Some((slot, word)),
                _ if word == 1 => Aim::NULL,
                Some(stand_in) => Aim::Function(stand_in),
                None => Aim::Into(shape.region(Origin::Pointee(slot)), 0),
            };
            Some((slot, aim.word()))
        };
        trace.inputs.iter().filter_map(value).collect()
    }

    fn slot(&self, read: &InputRead, shape: &mut Shape) -> SlotId {
        let origin = match read.region {
            Region::Root(origin) => origin,
            Region::Pointee(index) => {
                Origin::Pointee(self.slot(&self.goals.trace.inputs[index], shape))
            }
        };
        let region = shape.region(origin);
        shape.slot(region, read.offset, &read.access)
    }
}
