//! A run with its history, and places in it that can be found again in another run.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;
use std::sync::Arc;

use ir::*;
use vm::{Activation, Halt, History, Step};

use crate::archive::Seed;
use crate::feedback::Miss;
use crate::search::Search;
use crate::strategy::traced::Traced;

pub struct Course {
    pub seed: Arc<Seed>,
    pub history: History,
    /// Why it did not complete.
    pub end: Option<Halt>,
    /// Every way that the run did not take, in order.
    pub misses: Vec<Miss>,
    traced: RefCell<Option<Traced>>,
}

impl Course {
    pub fn new(search: &mut Search, seed: Seed) -> Rc<Self> {
        let (run, history, mut misses) = search.narrate(&seed);
        misses.retain(|miss| !search.feedback.is_vector(miss.goal));
        let (end, traced) = (run.end.err().filter(|_| !run.completed()), RefCell::default());
        Rc::new(Self { seed: Arc::new(seed), history, end, misses, traced })
    }

    /// A run that newly reads what nothing wrote has had a stub claim a success that it did not
    /// have, or the like. Whatever it reaches, it leads nowhere.
    pub fn is_as_sound_as(&self, earlier: &Course) -> bool {
        self.end != Some(Halt::Fault(Fault::UninitialisedRead)) || earlier.end == self.end
    }

    /// The path condition, which is traced when it is first needed.
    pub fn traced(&self, search: &mut Search) -> RefMut<'_, Traced> {
        RefMut::map(self.traced.borrow_mut(), |traced| {
            traced.get_or_insert_with(|| Traced::new(search, &self.seed, true))
        })
    }

    pub fn at(self: &Rc<Self>, step: u32) -> Place {
        Place { course: self.clone(), step }
    }

    pub fn place_of(self: &Rc<Self>, miss: &Miss) -> Place {
        let after = self.history.steps.partition_point(|step| step.fuel >= miss.at.fuel);
        self.at(after.saturating_sub(1) as u32)
    }

    /// The last step that this run shares with another.
    pub fn parting(self: &Rc<Self>, other: &Course) -> Place {
        let pairs = self.history.steps.iter().zip(&other.history.steps);
        let shared = pairs.take_while(|(a, b)| (a.call, a.label) == (b.call, b.label)).count();
        self.at(shared.saturating_sub(1) as u32)
    }
}

/// A comparison, with the arm of a switch that it missed or the result that it had.
pub type Way = ((FunctionId, Label), Option<Option<usize>>, bool);

#[derive(Clone)]
pub struct Place {
    pub course: Rc<Course>,
    pub step: u32,
}

/// Where to go from a place: out to its enclosing call at `depth`, there to the first label, into
/// the call at that label, and so on.
#[derive(Clone)]
pub struct Waypoint {
    pub depth: u32,
    pub labels: Vec<Label>,
    /// A definition on the way to the first label that must not run.
    pub avoided: Option<Label>,
}

impl Place {
    pub fn record(&self) -> &Step {
        &self.course.history.steps[self.step as usize]
    }

    pub fn call(&self) -> &Activation {
        &self.course.history.calls[self.record().call as usize]
    }

    pub fn site(&self) -> (FunctionId, Label) {
        (self.call().function, self.record().label)
    }

    /// This step, then the calls that it is inside, from the innermost.
    pub fn stack(&self) -> impl Iterator<Item = Place> + use<> {
        std::iter::successors(Some(self.clone()), |place| {
            place.call().caller.map(|step| place.course.at(step))
        })
    }

    pub fn at_depth(&self, depth: u32) -> Option<Place> {
        self.stack().find(|place| place.call().depth == depth)
    }

    /// The first step of the call that this step makes.
    pub fn inside(&self) -> Option<Place> {
        let next = self.course.at(self.step + 1);
        let exists = (next.step as usize) < self.course.history.steps.len();
        (exists && next.call().caller == Some(self.step)).then_some(next)
    }

    /// This step and the later ones of its own call.
    pub fn onwards(&self) -> &[u32] {
        let steps = &self.call().steps;
        &steps[steps.partition_point(|&step| step < self.step)..]
    }

    pub fn misses(&self) -> &[Miss] {
        let (all, fuel) = (&self.course.misses, self.record().fuel);
        let later = &all[all.partition_point(|miss| miss.at.fuel > fuel)..];
        &later[..later.partition_point(|miss| miss.at.fuel == fuel)]
    }

    /// The miss at this step of the way that `wanted` missed at the same instruction.
    pub fn still_misses(&self, wanted: &Miss) -> Option<Miss> {
        self.misses().iter().copied().find(|miss| self.way(miss) == self.way(wanted))
    }

    pub fn way(&self, miss: &Miss) -> Way {
        (self.site(), miss.arm, miss.comparison.holds)
    }

    /// The way here from an earlier place of the same run.
    pub fn way_from(&self, earlier: &Place) -> Waypoint {
        let shared: Vec<u32> = earlier.stack().map(|place| place.record().call).collect();
        let (mut labels, mut depth) = (Vec::new(), 0);
        for place in self.stack() {
            labels.push(place.record().label);
            depth = place.call().depth;
            if shared.contains(&place.record().call) {
                break;
            }
        }
        labels.reverse();
        Waypoint { depth, labels, avoided: None }
    }

    /// The same turn of the same instruction, under the same calls, in another run.
    pub fn counterpart(&self, other: &Rc<Course>) -> Option<Place> {
        let stack: Vec<Place> = self.stack().collect();
        let function = stack.last()?.call().function;
        let root =
            other.history.calls.iter().find(|call| (call.depth, call.function) == (0, function));
        let mut found = other.at(*root?.steps.first()?);
        for (level, ours) in stack.iter().rev().enumerate() {
            if level > 0 {
                found =
                    found.inside().filter(|start| start.call().function == ours.call().function)?;
            }
            let is_it = |course: &Course, step: u32| {
                course.history.steps[step as usize].label == ours.record().label
            };
            let earlier = ours.call().steps.iter().take_while(|&&step| step < ours.step);
            let turn = earlier.filter(|&&step| is_it(&ours.course, step)).count();
            found =
                other.at(*found.onwards().iter().filter(|&&step| is_it(other, step)).nth(turn)?);
        }
        Some(found)
    }
}
