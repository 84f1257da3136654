//! Window functions.

use super::{Binding, Domain, Machine};
use crate::plan::{Comparison, Frame, Window};

impl<D: Domain> Machine<D> {
    /// The window's value for each of `rows`.
    pub(super) fn window(&mut self, rows: &[Binding<D>], window: &Window) -> Vec<D::Value> {
        let parts = self.columns(rows, &window.partition);
        let keys = self.columns(rows, window.order.iter().map(|sort| &sort.key));
        let arguments = self.columns(rows, window.aggregate.iter().map(|how| &how.argument));
        let together = |machine: &mut Self, a: usize, b: usize| {
            machine.alike(rows[a].present, &window.partition, &parts[a], &parts[b])
        };
        let precedes =
            |machine: &mut Self, a: usize, b: usize, tie: bool| match together(machine, a, b) {
                near if near == D::FALSE => near,
                near => {
                    let before = machine.before(&window.order, &keys[a], &keys[b], tie);
                    machine.domain.and(near, before)
                }
            };
        let mut places = Vec::new();
        if matches!(window.frame, Frame::Rows(..) | Frame::Place(_)) {
            for index in 0..rows.len() {
                let earlier: Vec<_> = (0..rows.len())
                    .map(|other| precedes(self, other, index, other < index))
                    .collect();
                places.push(self.domain.fraction(&self.count(earlier.into_iter())).0);
            }
        }
        let value = |index: usize| {
            let member = |other: usize| {
                let (origin, from, to) = match window.frame {
                    Frame::Before => return precedes(self, other, index, false),
                    Frame::UpToPeers => return precedes(self, other, index, true),
                    Frame::UpToRow => return precedes(self, other, index, other <= index),
                    Frame::Rows(from, to) => (places[index], from, to),
                    Frame::Place(place) => (self.domain.int(place), Some(0), Some(0)),
                };
                let (near, domain) = (together(self, other, index), &self.domain);
                let at = |offset| domain.sum(&[origin, domain.int(offset)]);
                let less = |a, b| domain.compare(Comparison::Less, a, b);
                let early = from.map_or(D::FALSE, |from| less(places[other], at(from)));
                let late = to.map_or(D::FALSE, |to| less(at(to), places[other]));
                domain.and(near, domain.not(domain.or(early, late)))
            };
            let members: Vec<_> = (0..rows.len()).map(member).collect();
            match &window.aggregate {
                Some(how) => self.aggregate(how, &members, &arguments),
                None => self.count(members.into_iter()),
            }
        };
        (0..rows.len()).map(value).collect()
    }
}
