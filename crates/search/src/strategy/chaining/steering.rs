//! Steering a run: to an instruction by turning the branches that lead away from it, and round a
//! branch by solving for it or by steering to another definition of what it compares.

use std::rc::Rc;

use ir::*;
use smt::{Answer, Term};
use vm::Fork;

use super::Means;
use super::course::{Course, Place, Way, Waypoint};
use super::plans;
use crate::archive::Seed;
use crate::atlas::{Atlas, UNREACHABLE};
use crate::feedback::Miss;
use crate::ledger::Goal;
use crate::search::{Search, Work};
use crate::strategy::operands;
use crate::strategy::traced::QUICK;

/// How many branches may be turned on the way to one instruction.
const MOST_TURNS: usize = 24;
/// How many choices are tried before going back to an earlier one.
const BREADTH: usize = 3;

pub struct Steering<'s, 'a> {
    pub search: &'s mut Search<'a>,
    pub atlas: &'s mut Atlas<'a>,
    pub goal: Goal,
    /// When it must give up.
    pub end: Work,
    /// The turns that wait for the one in hand.
    pub pending: Vec<Way>,
}

impl Steering<'_, '_> {
    fn is_over(&mut self) -> bool {
        self.search.spent += std::mem::take(&mut self.atlas.unpaid);
        self.search.spent >= self.end
            || !self.search.feedback.is_open(self.goal)
            || self.search.exhausted()
    }

    /// Orders choices at random, those with more weight sooner.
    fn draw<T>(&mut self, choices: impl IntoIterator<Item = (f64, T)>) -> Vec<T> {
        let rng = &mut self.search.rng;
        let mut drawn: Vec<(f64, T)> = choices
            .into_iter()
            .map(|(weight, choice)| (-rng.f64().ln() / weight, choice))
            .collect();
        drawn.sort_by(|a, b| a.0.total_cmp(&b.0));
        drawn.into_iter().map(|drawn| drawn.1).collect()
    }

    /// The place at which a run takes the way that this one missed. Steps before `settled` are
    /// best left as they are; `depth` limits how many definitions may wait on each other.
    pub fn turn(&mut self, place: &Place, miss: &Miss, settled: u32, depth: u32) -> Option<Place> {
        let way = place.way(miss);
        let trusted = self.search.rng.f64() < 2.0 * self.search.credit((way, Means::Solve));
        if trusted && let Some(turned) = self.solve(place, miss) {
            let is_sound = turned.course.is_as_sound_as(&place.course);
            self.search.learn((way, Means::Solve), is_sound);
            if is_sound {
                return Some(turned);
            }
        }
        if depth == 0 || self.pending.contains(&way) || self.is_over() {
            return None;
        }

        let (slice, plans) = plans::plan(self.search.program, self.atlas, place, miss);
        let mut choices = Vec::new();
        for plan in &plans {
            let undoes = plan.start.call().steps.last().is_some_and(|&last| last < settled);
            let weight = plan.promise * if undoes { 0.3 } else { 1.0 };
            choices.push((weight, (Means::Define(plan.definition), Some(plan))));
        }
        let is_input = place.course.traced(self.search).turn(self.search.program, miss).is_some();
        choices.extend(is_input.then_some((10.0, (Means::Force, None))));
        for outer in place.stack() {
            let (function, label) = outer.site();
            let after = self.atlas.code(function).successors(label);
            let distances = self.atlas.distances(function, label, None);
            let repeats = after.into_iter().any(|next| distances[next as usize] != UNREACHABLE);
            choices.extend(repeats.then_some((0.7, (Means::Repeat(outer.call().depth), None))));
        }
        choices.extend((!trusted).then_some((1.0, (Means::Solve, None))));
        for (weight, (means, _)) in &mut choices {
            *weight *= self.search.credit((way, *means)).powi(4);
        }
        for (means, plan) in self.draw(choices).into_iter().take(BREADTH) {
            // A choice that has never worked may not use up what its rivals need.
            let is_proven = self.search.credit((way, means)) > 0.5;
            let reserve = if is_proven || plans.len() == 1 {
                0
            } else {
                self.end.saturating_sub(self.search.spent) / 3
            };
            self.end -= reserve;
            self.pending.push(way);
            let arrived = match (means, plan) {
                (_, Some(plan)) => {
                    let own = plan.start.onwards().iter().find(|&&step| step >= settled);
                    let start = own.map_or(plan.start.clone(), |&step| place.course.at(step));
                    self.follow(start, &slice.waypoints(plan), depth - 1)
                }
                (Means::Repeat(level), _) => self.repeat(place, level, depth - 1),
                (Means::Force, _) => self.force(place, miss, depth - 1),
                _ => self.solve(place, miss),
            };
            self.pending.pop();
            let turned = arrived.filter(|end| end.site() == place.site()).and_then(|end| match end
                .still_misses(miss)
            {
                _ if Rc::ptr_eq(&end.course, &place.course) => None,
                None => Some(end),
                Some(again) => {
                    let settled = end.course.parting(&place.course).step + 1;
                    self.turn(&end, &again, settled, depth / 2)
                }
            });
            let turned = turned.filter(|end| end.course.is_as_sound_as(&place.course));
            self.end += reserve;
            if turned.is_some() || depth > 1 {
                self.search.learn((way, means), turned.is_some());
            }
            if turned.is_some() || self.is_over() {
                return turned;
            }
        }
        None
    }

    fn follow(&mut self, mut place: Place, waypoints: &[Waypoint], depth: u32) -> Option<Place> {
        for (index, waypoint) in waypoints.iter().enumerate() {
            for (level, &label) in waypoint.labels.iter().enumerate() {
                place = match level {
                    0 => self.arrive(
                        &place,
                        waypoint.depth,
                        label,
                        waypoint.avoided,
                        index > 0,
                        depth,
                    )?,
                    _ => {
                        let start = place.inside()?;
                        self.arrive(&start, start.call().depth, label, None, false, depth)?
                    }
                };
            }
        }
        Some(place)
    }

    /// Steers to the same place in the next round of the loop that the call at `level` is in.
    fn repeat(&mut self, place: &Place, level: u32, depth: u32) -> Option<Place> {
        let outer = place.at_depth(level)?;
        let here = Waypoint { depth: level, labels: vec![outer.record().label], avoided: None };
        self.follow(outer.clone(), &[here, place.way_from(&outer)], depth)
    }

    /// Steers the call at `level` that encloses `from` to `label`, leaving `from` first if `later`.
    fn arrive(
        &mut self,
        from: &Place,
        level: u32,
        label: Label,
        avoided: Option<Label>,
        mut later: bool,
        depth: u32,
    ) -> Option<Place> {
        let mut from = from.clone();
        for _ in 0..MOST_TURNS {
            let (own, course) = (from.at_depth(level)?, from.course.clone());
            let label_of = |step: u32| course.history.steps[step as usize].label;
            let trail = own.onwards();
            let end = trail[1..].iter().position(|&step| Some(label_of(step)) == avoided);
            let trail = &trail[..end.map_or(trail.len(), |end| end + 2)];
            self.search.spent += 5 * trail.len() as u64;
            if let Some(&step) =
                trail[usize::from(later)..].iter().find(|&&step| label_of(step) == label)
            {
                return Some(course.at(step));
            } else if label as usize >= self.atlas.code(own.call().function).insts.len() {
                // A pointer led to another function this time.
                return None;
            }
            let turns = self.turns_towards(&from, &own, trail, label, avoided);
            let settled = from.step + 1;
            from = self.draw(turns).into_iter().take(BREADTH).find_map(|(place, miss)| {
                (!self.is_over()).then_some(())?;
                match miss {
                    Some(miss) => {
                        let turned = self.turn(&place, &miss, settled, depth);
                        self.search.learn((place.way(&miss), Means::Any), turned.is_some());
                        turned
                    }
                    None => self.avert(&place),
                }
            })?;
            later = false;
        }
        None
    }

    /// The branches of a trail that had a shorter way to `label`; and if the run halted on its way,
    /// what led to that.
    fn turns_towards(
        &mut self,
        from: &Place,
        own: &Place,
        trail: &[u32],
        label: Label,
        avoided: Option<Label>,
    ) -> Vec<(f64, (Place, Option<Miss>))> {
        let (function, course) = (own.call().function, &own.course);
        let (code, distances) =
            (self.atlas.code(function), self.atlas.distances(function, label, avoided));
        let label_of = |step: u32| course.history.steps[step as usize].label;
        let distance = |step: u32| distances[label_of(step) as usize];
        let mut turns = Vec::new();
        for (index, pair) in trail.windows(2).enumerate().filter(|(_, pair)| pair[0] > from.step) {
            let place = course.at(pair[0]);
            for miss in place.misses() {
                let target = match (code.insts[place.record().label as usize], miss.arm) {
                    (Inst::Branch { targets, .. }, _) => {
                        targets[usize::from(!miss.comparison.holds)]
                    }
                    (Inst::Switch { table, .. }, Some(arm)) => arm
                        .map_or(code.tables[table].default, |arm| {
                            code.tables[table].arms[arm].target
                        }),
                    _ => continue,
                };
                let left = distances[target as usize];
                if left < distance(pair[1]) {
                    let is_final = distance(pair[1]) == UNREACHABLE;
                    // Leaving a loop sooner seldom helps a run that leaves it anyway.
                    let comes_anyway =
                        trail[index + 1..].iter().take(400).any(|&step| label_of(step) == target);
                    let weight = if is_final {
                        4.0
                    } else if comes_anyway {
                        0.2
                    } else {
                        1.0
                    } / f64::from(1 + left).powi(2);
                    let weight = weight * self.search.credit((place.way(miss), Means::Any));
                    turns.push((weight, (place.clone(), Some(*miss))));
                }
            }
        }
        let end = course.at(course.history.steps.len() as u32 - 1);
        let halted_on_its_way = course.end.is_some()
            && end.at_depth(own.call().depth).is_some_and(|last| {
                trail.last() == Some(&last.step) && distance(last.step) != UNREACHABLE
            });
        if halted_on_its_way {
            turns.push((8.0, (end, None)));
            let recent =
                course.misses.iter().rev().take(6).map(|miss| (course.place_of(miss), *miss));
            let recent = recent.filter(|(place, _)| place.step > from.step);
            turns.extend(
                (1..)
                    .zip(recent)
                    .map(|(age, (place, miss))| (4.0 / f64::from(age), (place, Some(miss)))),
            );
        }
        turns
    }

    /// Runs a course with changes that take effect at `turned`.
    fn run(&mut self, turned: &Place, changes: &[(SlotId, Word)]) -> Rc<Course> {
        let (seed, shape) = (&turned.course.seed, self.search.machine.shape());
        // What stubs answered on the old path may be an error that the new one does not need.
        let kept = turned.misses().first().filter(|_| self.search.rng.bool());
        let kept = kept.map_or(usize::MAX, |miss| miss.at.reads as usize);
        let is_result = |slot: SlotId| {
            matches!(shape.regions[shape.slots[slot].region].origin, Origin::StubResult(_))
        };
        let reads = seed.reads.iter().enumerate();
        let reads =
            reads.filter(|(at, read)| !read.latent && (*at < kept || !is_result(read.slot)));
        let input = reads.map(|(_, read)| (read.slot, read.value)).collect();
        let steps = turned.course.history.steps.len() as i64 + 2_000;
        let parent = Seed { input, steps, ..Seed::default() };
        self.search.attempt(&parent, changes);
        let seed = self.search.last_seed(&parent);
        Course::new(self.search, seed)
    }

    fn run_solution(&mut self, place: &Place, prefix: usize, goals: &[Term]) -> Option<Rc<Course>> {
        let mut traced = place.course.traced(self.search);
        let Answer::Sat(model) = traced.query(self.search, prefix, goals, QUICK) else {
            return None;
        };
        let mut changes = traced.trace.changes(self.search.machine.shape(), &model);
        // A size that is only just enough stops the run at the next step.
        if let ([(slot, value @ 1..=256)], [miss]) = (&mut changes[..], place.misses())
            && !matches!(miss.comparison.relation, Relation::Eq | Relation::Ne)
            && matches!(
                self.search.machine.shape().slots[*slot].scalar(),
                Scalar::Int(Int { bits: 16.., .. })
            )
            && traced.trace.start.get(slot.0).is_some_and(|old| old < *value as u128)
            && self.search.rng.bool()
        {
            *value = ((*value as u128).next_power_of_two() << 5) as Word;
        }
        Some(self.run(place, &changes))
    }

    /// Turns a branch by its inputs, keeping to the path before it.
    fn solve(&mut self, place: &Place, miss: &Miss) -> Option<Place> {
        let turn = place.course.traced(self.search).turn(self.search.program, miss);
        let course = match turn {
            Some((prefix, turn)) => self.run_solution(place, prefix, &[turn])?,
            None if miss.comparison.ty == Scalar::Pointer => {
                operands::flip(self.search, &place.course.seed, miss).then_some(())?;
                self.run(place, &self.search.machine.input())
            }
            None => return None,
        };
        place.counterpart(&course).filter(|place| place.still_misses(miss).is_none())
    }

    /// Solves for a branch without regard to most of the path, and steers back to it from where that strays.
    fn force(&mut self, place: &Place, miss: &Miss, depth: u32) -> Option<Place> {
        let mut traced = place.course.traced(self.search);
        let (prefix, turn) = traced.turn(self.search.program, miss)?;
        let before = traced.trace.constraints[..prefix].iter().rev();
        let nearby = before.filter(|constraint| constraint.at.function == miss.at.function);
        let goals: Vec<Term> =
            nearby.take(12).map(|constraint| constraint.holds).chain([turn]).collect();
        drop(traced);
        let course = [&goals[..], &[turn]]
            .into_iter()
            .find_map(|goals| self.run_solution(place, 0, goals))?;
        place.counterpart(&course).or_else(|| {
            let parting = course.parting(&place.course);
            let way = place.way_from(&place.course.at(parting.step.min(place.step)));
            self.follow(parting.course.at(parting.step.checked_sub(1)?), &[way], depth)
        })
    }

    /// Makes the operation at which a run halted a valid one.
    fn avert(&mut self, end: &Place) -> Option<Place> {
        let mut traced = end.course.traced(self.search);
        let last = traced.trace.constraints.len().checked_sub(1)?;
        let guard = traced.trace.constraints[last];
        (matches!(guard.fork, Fork::Guard(_)) && guard.at.fuel == end.record().fuel)
            .then_some(())?;
        let turn = traced.negation(last);
        drop(traced);
        end.counterpart(&self.run_solution(end, last, &[turn])?)
    }
}
