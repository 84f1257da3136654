//! One revision's calls as a sequence diagram in SVG. Its look is in `page.css`.

use std::fmt::{self, Display, Formatter};

use quick_xml::escape::escape;
use report::style::{count, shorten};
use stale::{Call, Side};

use crate::align::Row;

/// The advance of the page's monospace font at the diagram's size, rounded up.
const CHARACTER: usize = 7;
const HEAD: usize = 34;
const ROW: usize = 28;
const MARGIN: usize = 10;
const NARROWEST_LANE: usize = 90;
const LONGEST_OWNER: usize = 26;
const LONGEST_LABEL: usize = 44;
/// The width of a running function's bar, and how far each nested one is set off.
const BAR: usize = 8;
const DEEPEST_BAR: usize = 6;

pub struct Diagram<'a> {
    calls: &'a [Call],
    rows: &'a [Row],
    side: Side,
    /// For each call, the one that made it.
    callers: Vec<Option<usize>>,
    /// Each lifeline's owner, and its distance from the left.
    lanes: Vec<(&'a str, usize)>,
}

fn width(text: &str) -> usize {
    text.chars().count() * CHARACTER
}

fn label(call: &Call) -> String {
    shorten(&format!("{}({})", call.function, call.arguments), LONGEST_LABEL)
}

fn lane_width(owner: &str) -> usize {
    (width(&shorten(owner, LONGEST_OWNER)) + 2 * MARGIN).max(NARROWEST_LANE)
}

/// The height of the arrow in a row.
fn level(row: usize) -> usize {
    HEAD + row * ROW + ROW * 2 / 3
}

impl<'a> Diagram<'a> {
    pub fn new(calls: &'a [Call], rows: &'a [Row], side: Side) -> Self {
        let mut stack: Vec<usize> = Vec::new();
        let callers = calls.iter().enumerate().map(|(index, call)| {
            while stack.pop_if(|open| calls[*open].depth >= call.depth).is_some() {}
            let caller = stack.last().copied();
            stack.push(index);
            caller
        });
        let mut diagram = Self { calls, rows, side, callers: callers.collect(), lanes: Vec::new() };

        let shown = diagram.shown().map(|(_, index, _)| index);
        let ends: Vec<_> = shown.flat_map(|it| [diagram.callers[it], Some(it)]).flatten().collect();
        let mut left = MARGIN;
        for owner in ends.into_iter().map(|index| calls[index].owner.as_str()) {
            if diagram.lanes.iter().all(|(known, _)| *known != owner) {
                diagram.lanes.push((owner, left + lane_width(owner) / 2));
                left += lane_width(owner) + MARGIN;
            }
        }
        diagram
    }

    /// Each call that is drawn: its row, its index, and whether the other revision makes it too.
    fn shown(&self) -> impl Iterator<Item = (usize, usize, bool)> {
        self.rows.iter().enumerate().filter_map(|(row, kind)| match *kind {
            Row::Calls { index, same } => Some((row, index[self.side]?, same)),
            Row::Gap(_) => None,
        })
    }

    fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.callers[index], |&caller| self.callers[caller])
    }

    /// The middle of a call's bar.
    fn x(&self, index: usize) -> usize {
        let owner = &self.calls[index].owner;
        let nested = self.ancestors(index).filter(|&it| self.calls[it].owner == *owner);
        let lane = self.lanes.iter().find(|(known, _)| known == owner);
        lane.map_or(0, |&(_, x)| x) + nested.take(DEEPEST_BAR).count() * BAR / 2
    }

    /// A call's arrow as a path, its tip as another, and where its label starts.
    fn arrow(&self, index: usize, y: usize) -> (String, String, usize) {
        let (to, half) = (self.x(index), BAR / 2);
        let rightwards = format!("M{} {y}l-7 -4v8z", to - half);
        let leftwards = format!("M{} {y}l7 -4v8z", to + half);
        let Some(caller) = self.callers[index] else {
            return (format!("M{MARGIN} {y}H{}", to - half), rightwards, to + BAR);
        };
        let from = self.x(caller);
        if self.calls[caller].owner == self.calls[index].owner {
            let path = format!("M{} {}H{}V{y}H{}", from + half, y - 10, to + 22, to + half);
            (path, leftwards, to + 28)
        } else if from < to {
            (format!("M{} {y}H{}", from + half, to - half), rightwards, from + BAR + 2)
        } else {
            (format!("M{} {y}H{}", from - half, to + half), leftwards, to + 2 * BAR)
        }
    }

    fn write_lanes(&self, out: &mut Formatter, height: usize) -> fmt::Result {
        self.lanes.iter().try_for_each(|&(owner, x)| {
            let (name, wide) = (shorten(owner, LONGEST_OWNER), lane_width(owner));
            write!(
                out,
                r#"<g class="lane"><title>{}</title><path d="M{x} 26V{height}"/><rect x="{}" y="2" width="{wide}" height="24" rx="4"/><text x="{x}" y="18">{}</text></g>"#,
                escape(owner),
                x - wide / 2,
                escape(name)
            )
        })
    }

    /// A bar runs from a call's row to that of the last call made within it.
    fn write_bars(&self, out: &mut Formatter) -> fmt::Result {
        self.shown().try_for_each(|(row, index, _)| {
            let within = self.shown().filter(|&(_, it, _)| self.ancestors(it).any(|a| a == index));
            let last = within.last().map_or(row, |(last, _, _)| last);
            let (x, y) = (self.x(index) - BAR / 2, level(row) - 3);
            let height = (last - row) * ROW + 11;
            write!(out, r#"<rect class="bar" x="{x}" y="{y}" width="{BAR}" height="{height}"/>"#)
        })
    }

    fn write_calls(&self, out: &mut Formatter) -> fmt::Result {
        self.shown().try_for_each(|(row, index, same)| {
            let call = &self.calls[index];
            let class = match (same, call.changed) {
                (false, _) => " differs",
                (true, true) => " changed",
                (true, false) => "",
            };
            let (path, tip, x) = self.arrow(index, level(row));
            let Call { function, parameters, location, .. } = call;
            write!(
                out,
                r#"<g class="call{class}"><title>{}</title><path d="{path}"/><path class="tip" d="{tip}"/><text x="{x}" y="{}">{}</text></g>"#,
                escape(format!("{function}({}) at {location}", parameters.join(", "))),
                level(row) - 5,
                escape(label(call))
            )
        })
    }
}

impl Display for Diagram<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let labels = self.shown().map(|(row, index, _)| {
            self.arrow(index, level(row)).2 + width(&label(&self.calls[index]))
        });
        let heads = self.lanes.iter().map(|&(owner, x)| x + lane_width(owner) / 2);
        let wide = labels.chain(heads).fold(2 * NARROWEST_LANE, usize::max) + MARGIN;
        let height = HEAD + self.rows.len() * ROW + MARGIN;
        write!(out, r#"<svg width="{wide}" height="{height}">"#)?;
        self.write_lanes(out, height)?;
        self.write_bars(out)?;
        self.write_calls(out)?;
        for (row, kind) in self.rows.iter().enumerate() {
            if let Row::Gap(hidden) = *kind
                && hidden[self.side] > 0
            {
                let (y, calls) = (level(row) - 3, count(hidden[self.side], "call"));
                write!(
                    out,
                    r#"<text class="gap" x="{MARGIN}" y="{y}">⋮ {calls} not shown</text>"#
                )?;
            }
        }
        write!(out, "</svg>")
    }
}
