//! Event sequences: for a comparison that went the wrong way, the other definitions that could
//! feed it, each with the uses that would carry its value there.

use ir::*;
use rustc_hash::FxHashSet;

use super::course::{Place, Waypoint};
use crate::atlas::{Atlas, Holder, UNREACHABLE};
use crate::feedback::Miss;
use crate::search::Work;

/// How much of what a comparison depends on is looked at, nearest first.
const MOST_LINKS: usize = 48;
const MOST_PLANS: usize = 96;

pub struct Plan {
    pub definition: (FunctionId, Label),
    /// How likely it looks to work.
    pub promise: f64,
    /// The start of the call in which `labels` lead to the definition.
    pub start: Place,
    labels: Vec<Label>,
    /// The definition that reached the use instead.
    replaced: Option<Place>,
    link: usize,
}

/// A step whose value flows into the comparison.
struct Link {
    place: Place,
    /// The link that uses its value.
    user: Option<usize>,
    /// The operand of the comparison that the value becomes, if it is only copied on the way.
    operand: Option<usize>,
    hops: u32,
}

struct Planner<'p, 'a> {
    program: &'a Program,
    atlas: &'p mut Atlas<'a>,
    miss: Miss,
    links: Vec<Link>,
    pub plans: Vec<Plan>,
}

/// The steps whose values flow into a comparison.
pub struct Slice {
    links: Vec<Link>,
}

impl Slice {
    /// The definition, then each use up to the comparison itself.
    pub fn waypoints(&self, plan: &Plan) -> Vec<Waypoint> {
        let depth = plan.start.call().depth;
        let mut waypoints = vec![Waypoint { depth, labels: plan.labels.clone(), avoided: None }];
        let mut from = &plan.start;
        for link in std::iter::successors(Some(plan.link), |&link| self.links[link].user) {
            waypoints.push(self.links[link].place.way_from(from));
            from = &self.links[link].place;
        }
        let level = plan.replaced.as_ref().and_then(|place| place.at_depth(waypoints[1].depth));
        let passed = [plan.labels[0], waypoints[1].labels[0]];
        waypoints[1].avoided = level
            .filter(|place| place.record().call == plan.start.record().call)
            .map(|place| place.record().label)
            .filter(|label| !passed.contains(label));
        waypoints
    }
}

pub fn plan<'a>(
    program: &'a Program,
    atlas: &mut Atlas<'a>,
    place: &Place,
    miss: &Miss,
) -> (Slice, Vec<Plan>) {
    let links = vec![Link { place: place.clone(), user: None, operand: None, hops: 0 }];
    let mut planner = Planner { program, atlas, miss: *miss, links, plans: Vec::new() };
    let mut seen = FxHashSet::default();
    for link in 0..MOST_LINKS {
        if link == planner.links.len() || planner.plans.len() >= MOST_PLANS {
            break;
        }
        planner.follow(link, &mut seen);
    }
    planner.atlas.unpaid += 1_200 * (planner.links.len() + planner.plans.len()) as Work;
    (Slice { links: planner.links }, planner.plans)
}

impl<'a> Planner<'_, 'a> {
    fn inst(&self, (function, label): (FunctionId, Label)) -> &'a Inst {
        &self.atlas.code(function).insts[label as usize]
    }

    /// Adds the makers of what a link reads, and plans for each that could take their place.
    fn follow(&mut self, link: usize, seen: &mut FxHashSet<(u32, Label)>) {
        let Link { ref place, operand, hops, .. } = self.links[link];
        let (place, code) = (place.clone(), self.atlas.code(place.call().function));
        let inst = self.inst(place.site());
        let mut read: Vec<Option<Holder>> = code
            .operands(inst)
            .map(|operand| match operand.source() {
                Source::Reg(reg) => Some(Holder::Register(reg)),
                Source::Constant(_) => None,
            })
            .collect();
        let makers = place.record().sources.map(|step| step.map(|step| place.course.at(step)));
        let copied = match inst {
            Inst::Call { .. } => return,
            Inst::Load { .. } => {
                // An address matters where it is computed, as in a table.
                let computed =
                    |maker: &Place| matches!(self.inst(maker.site()), Inst::Offset { .. });
                read[0] = read[0].filter(|_| makers[0].as_ref().is_some_and(computed));
                read.push(self.atlas.memory(inst));
                Some(1)
            }
            Inst::Store { .. } => {
                read.truncate(1);
                Some(0)
            }
            Inst::Copy { .. } | Inst::Convert { .. } | Inst::Return { .. } => Some(0),
            _ => None,
        };
        for (index, (holder, maker)) in read.into_iter().zip(makers).enumerate() {
            let Some(holder) = holder else { continue };
            let operand =
                if link == 0 { Some(index) } else { operand.filter(|_| copied == Some(index)) };
            let known = self.plans.len();
            self.replace(link, holder, maker.as_ref());
            for index in known..self.plans.len() {
                let promise = self.promise(&self.plans[index], operand);
                self.plans[index].promise *= promise / (1.0 + 0.15 * f64::from(hops));
            }
            self.plans.retain(|plan| plan.promise > 0.0);
            let is_new = |maker: &Place| seen.insert((maker.record().call, maker.record().label));
            let next = |place| Link { place, user: Some(link), operand, hops: hops + 1 };
            self.links.extend(maker.filter(is_new).map(next));
        }
    }

    /// Plans the other definitions of `holder`, which `maker` defined for a link.
    fn replace(&mut self, link: usize, holder: Holder, maker: Option<&Place>) {
        let user = self.links[link].place.clone();
        let Holder::Register(_) = holder else { return self.replace_store(link, holder, maker) };
        self.add(link, &user, holder, maker);
        let Some(maker) = maker.filter(|maker| maker.record().call != user.record().call) else {
            return;
        };
        // It came as a result, or as an argument.
        let holder = match self.inst(maker.site()) {
            Inst::Return { .. } => Some(Holder::Result),
            inst => self.atlas.code(maker.call().function).written(inst).map(Holder::Register),
        };
        holder.into_iter().for_each(|holder| self.add(link, maker, holder, Some(maker)));
    }

    /// A store may be in the latest call of any function that has run, or in one that those call.
    fn replace_store(&mut self, link: usize, holder: Holder, maker: Option<&Place>) {
        let user = self.links[link].place.clone();
        let stored =
            maker.and_then(|maker| Some((maker, self.atlas.memory(self.inst(maker.site()))?)));
        let mut functions = FxHashSet::default();
        let holder = match (holder, stored) {
            (Holder::Pointee(_), Some((_, written))) => written,
            _ => holder,
        };
        if let Some((maker, holder)) = stored {
            functions.insert(maker.call().function);
            self.add(link, maker, holder, Some(maker));
        }
        let calls = user.course.history.calls.iter().rev().filter(|call| call.steps[0] < user.step);
        let starts = user.stack().take(1).chain(calls.map(|call| user.course.at(call.steps[0])));
        let starts: Vec<Place> =
            starts.filter(|start| functions.insert(start.call().function)).collect();
        self.atlas.unpaid += 20 * user.course.history.calls.len() as Work;
        let known = self.plans.len();
        for start in &starts {
            self.add(link, start, holder, maker);
        }
        // A scalar behind a pointer may be anything, so most stores of its type are to something else.
        if let Holder::Pointee(_) = holder {
            let count = self.plans.len() - known;
            return self.plans[known..].iter_mut().for_each(|plan| plan.promise /= count as f64);
        }
        for caller in user.stack() {
            let (code, start) = (self.atlas.code(caller.call().function), caller.call().steps[0]);
            self.atlas.unpaid += 2 * code.insts.len() as Work;
            for (call, inst) in (0..).zip(&code.insts) {
                let Inst::Call { call: id } = *inst else { continue };
                let callee = self.program.callee(&code.calls[id]).filter(|&callee| {
                    self.program.functions[callee].code().is_some() && !functions.contains(&callee)
                });
                let Some(callee) = callee else { continue };
                self.plans.extend(self.atlas.writers(callee, holder).into_iter().map(|store| {
                    Plan {
                        definition: (callee, store),
                        promise: 0.5,
                        start: user.course.at(start),
                        labels: vec![call, store],
                        replaced: maker.cloned(),
                        link,
                    }
                }));
            }
        }
    }

    /// Plans each definition of `holder` in the call that `within` is part of.
    fn add(&mut self, link: usize, within: &Place, holder: Holder, maker: Option<&Place>) {
        let (call, user) = (within.call(), &self.links[link].place);
        let own = |place: &Place| {
            place.at_depth(call.depth).filter(|place| place.record().call == within.record().call)
        };
        let (replaced, used) = (maker.and_then(own).map(|place| place.site().1), own(user));
        for label in self.atlas.writers(call.function, holder) {
            // In the call that has the use, a way must lead there that does not undo the definition.
            let arrives = |used: &Place| {
                let avoided = replaced.filter(|&replaced| replaced != used.site().1);
                self.atlas.distances(call.function, used.site().1, avoided)[label as usize + 1]
                    != UNREACHABLE
            };
            if Some(label) != replaced && used.as_ref().is_none_or(arrives) {
                self.plans.push(Plan {
                    definition: (call.function, label),
                    promise: 1.0,
                    start: within.course.at(call.steps[0]),
                    labels: vec![label],
                    replaced: maker.cloned(),
                    link,
                });
            }
        }
    }

    /// The operand that a definition merely passes on.
    fn passed(&self, site: (FunctionId, Label)) -> Option<Operand> {
        match *self.inst(site) {
            Inst::Copy { from: value, .. }
            | Inst::Store { value, .. }
            | Inst::Return { value: Some(value) } => Some(value),
            _ => None,
        }
    }

    fn promise(&self, plan: &Plan, operand: Option<usize>) -> f64 {
        let Some(value) = self.passed(plan.definition) else { return 1.0 };
        let Source::Constant(id) = value.source() else {
            // `if (error) return error;` hands on a failure, of which the run has its own.
            let (function, label) = plan.definition;
            let before = self.atlas.code(function).insts[..label as usize].iter().rev();
            let is_tested = before
                .take(6)
                .any(|inst| matches!(*inst, Inst::Branch { left, .. } if left == value));
            return if is_tested && matches!(self.inst(plan.definition), Inst::Return { .. }) {
                0.2
            } else {
                1.0
            };
        };
        let vm::Comparison { relation, ty, left, right, holds } = self.miss.comparison;
        match (self.program.constants[id], ty, operand) {
            _ if plan.replaced.as_ref().and_then(|place| self.passed(place.site()))
                == Some(value) =>
            {
                0.0
            }
            (Constant::Word(_, word), Scalar::Int(int), Some(side))
                if self.miss.arm != Some(None) =>
            {
                let mut operands = [left, right];
                operands[side] = int.wrap(word);
                if int.compare(relation, operands[0], operands[1]) == holds { 0.0 } else { 4.0 }
            }
            _ => 1.0,
        }
    }
}
