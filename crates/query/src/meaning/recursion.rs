//! Recursive common tables.

use super::{Domain, Machine, Row};
use crate::plan::{Query, Recursion};

/// A recursion that makes more rows is taken for one that never ends.
const MOST_ROWS: usize = 2_000;

type Rows<D> = Vec<(<D as Domain>::Bool, Row<D>)>;

impl<D: Domain> Machine<D> {
    /// `start`, and all that `step` makes of it. One that does not end counts as an error.
    pub(super) fn recur(&mut self, how: Recursion, start: Rows<D>, step: &Query) -> Rows<D> {
        let outer = std::mem::take(&mut self.latest);
        let (mut all, mut new, mut uncertain_steps) = (Rows::<D>::new(), start, 0);
        loop {
            let known = all.len();
            for (mut present, row) in new {
                for earlier in all.iter().filter(|_| how == Recursion::Distinct) {
                    let repeats = self.alike(earlier.0, &step.outputs, &earlier.1, &row);
                    present = self.domain.and(present, self.domain.not(repeats));
                }
                all.extend((present != D::FALSE).then_some((present, row)));
            }
            self.latest = all[known..].to_vec();
            uncertain_steps += usize::from(self.latest.iter().all(|row| row.0 != D::TRUE));
            let too_far = uncertain_steps > self.domain.deepest() || all.len() > MOST_ROWS;
            if too_far || self.domain.exhausted() {
                let goes_on =
                    self.latest.iter().fold(D::FALSE, |any, row| self.domain.or(any, row.0));
                self.domain.fail(self.domain.and(self.reached, goes_on));
                all.truncate(known);
                break;
            }
            new = self.query(step);
        }
        self.latest = outer;
        all
    }
}
