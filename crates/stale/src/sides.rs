//! Doing the same for both revisions.

use std::ops::Index;

use crate::{Side, Sides};

impl<T> Sides<T> {
    pub(crate) fn of(mut make: impl FnMut(Side) -> T) -> Self {
        Self { before: make(Side::Before), after: make(Side::After) }
    }

    pub(crate) fn in_parallel(make: impl Fn(Side) -> T + Sync) -> Self
    where
        T: Send,
    {
        let (before, after) = rayon::join(|| make(Side::Before), || make(Side::After));
        Self { before, after }
    }
}

impl<T, E> Sides<Result<T, E>> {
    /// The new revision's error comes first: it is the one that the user can mend.
    pub(crate) fn both(self) -> Result<Sides<T>, E> {
        let after = self.after?;
        Ok(Sides { before: self.before?, after })
    }
}

impl<T> Index<Side> for Sides<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Before => &self.before,
            Side::After => &self.after,
        }
    }
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Before, Self::After];

    pub(crate) fn other(self) -> Self {
        if self == Self::Before { Self::After } else { Self::Before }
    }
}
