//! The C text that goes around each obligation.

use std::cmp::Reverse;
use std::fmt::Write;
use std::ops::Range;

use ir::*;

use crate::ast::NodeId;
use crate::obligations::{Decided, Marks, Switched};

/// As `runtime.c` defines them.
const DECLARATIONS: &str = "\
#ifndef CASEWRIGHT_RUNTIME
void casewright_probe_hit(unsigned long, int, unsigned long);
int casewright_probe_branch(unsigned long, unsigned long, unsigned char *, int);
void casewright_probe_begin(unsigned char *, int);
void casewright_probe_vector(unsigned long, unsigned long, const unsigned char *, int);
#endif
";

/// What clang's `stdatomic.h` expands to, in GCC's terms.
const ATOMICS: &str = "\
#ifndef __clang__
#define __c11_atomic_init(p, v) __atomic_store_n(p, v, 0)
#define __c11_atomic_load __atomic_load_n
#define __c11_atomic_store __atomic_store_n
#define __c11_atomic_exchange __atomic_exchange_n
#define __c11_atomic_compare_exchange_strong(p, e, v, s, f) __atomic_compare_exchange_n(p, e, v, 0, s, f)
#define __c11_atomic_compare_exchange_weak __c11_atomic_compare_exchange_strong
#define __c11_atomic_fetch_add __atomic_fetch_add
#define __c11_atomic_fetch_sub __atomic_fetch_sub
#define __c11_atomic_fetch_and __atomic_fetch_and
#define __c11_atomic_fetch_or __atomic_fetch_or
#define __c11_atomic_fetch_xor __atomic_fetch_xor
#define __c11_atomic_thread_fence __atomic_thread_fence
#define __c11_atomic_signal_fence __atomic_signal_fence
#endif
";

pub struct Wrap {
    span: Range<usize>,
    /// Of two wraps with one span, the greater goes outside.
    rank: (NodeId, u8),
    before: Vec<u8>,
    after: Vec<u8>,
}

/// Adds the wraps for one function.
pub struct Prober<'a> {
    pub program: &'a Program,
    pub key: usize,
    pub text: &'a [u8],
    pub spans: &'a [Range<usize>],
    pub wraps: &'a mut Vec<Wrap>,
}

impl Prober<'_> {
    fn wrap(
        &mut self,
        node: NodeId,
        layer: u8,
        before: impl Into<Vec<u8>>,
        after: impl Into<Vec<u8>>,
    ) {
        let span = self.spans[node as usize].clone();
        self.wraps.push(Wrap {
            span,
            rank: (node, layer),
            before: before.into(),
            after: after.into(),
        });
    }

    fn hit(&self, kind: char, id: u32) -> String {
        format!("casewright_probe_hit({}ul, '{kind}', {id})", self.key)
    }

    pub fn function(&mut self, marks: &Marks) {
        for (&node, reached) in &marks.statements {
            let hit = self.hit('s', reached.id.0);
            let before = if reached.in_block {
                format!("{hit}; ")
            } else {
                format!("if ({hit}, 0) {{}} else ")
            };
            // A statement's span may leave out its end, so this wrap is only an insertion.
            let start = self.spans[node as usize].start;
            self.wraps.push(Wrap {
                span: start..usize::MAX,
                rank: (node, 0),
                before: before.into(),
                after: Vec::new(),
            });
        }
        marks.switches.iter().for_each(|(&node, switched)| self.switch(node, switched));
        // Each call keeps its own vectors, so recursion and `longjmp` do them no harm.
        let mut vectors = String::new();
        for decided in marks.decisions.values() {
            self.decision(decided);
            if decided.leaves.len() > 1 {
                _ = write!(
                    vectors,
                    "unsigned char casewright_vector_{}[{}]; ",
                    decided.id.0,
                    decided.leaves.len()
                );
            }
        }
        if !vectors.is_empty() {
            self.wrap(marks.root, 0, format!("{{ {vectors}"), " }");
        }
    }

    fn switch(&mut self, node: NodeId, switched: &Switched) {
        let mut after = String::from("); switch (casewright_value) { ");
        for &(range, case) in &switched.cases {
            let Some((low, high)) = range.filter(|(low, high)| low <= high) else { continue };
            let [low, high] = [low, high]
                .map(|bound| format!("(__typeof__(casewright_value)){}ull", bound as u64));
            _ = write!(after, "case {low} ... {high}: {}; break; ", self.hit('c', case.0));
        }
        _ = write!(
            after,
            "default: {}; }} casewright_value; }})",
            self.hit('c', switched.default.0)
        );
        self.wrap(node, 3, "__extension__ ({ __auto_type casewright_value = +(", after);
    }

    fn decision(&mut self, decided: &Decided) {
        let (key, id, count) = (self.key, decided.id.0, decided.leaves.len());
        let decision = &self.program.decisions[decided.id];
        let vector = format!("casewright_vector_{id}");
        let branch = |index: usize| {
            let slot = if count > 1 { format!("{vector} + {index}") } else { "0".into() };
            format!(
                "casewright_probe_branch({key}ul, {}, {slot}, !!(",
                decision.conditions[index].0
            )
        };
        // Evaluates the held conditions before `end` that have been skipped.
        let catch_up = |prober: &Self, end: usize| {
            let mut text = Vec::new();
            for index in (1..end).filter(|&index| decision.logic.is_held(index)) {
                text.extend(
                    format!("(void)({vector}[{index}] || ({vector}[{index}] = 1 + !!(").bytes(),
                );
                text.extend(&prober.text[prober.spans[decided.leaves[index] as usize].clone()]);
                text.extend(b"))), ");
            }
            text
        };
        if decided.keeps_value {
            let after = format!(")); {}casewright_kept)); casewright_kept; }})", branch(0));
            return self.wrap(
                decided.leaves[0],
                1,
                "__extension__ ({ __auto_type casewright_kept = ((void)0, (",
                after,
            );
        }
        for (index, &leaf) in decided.leaves.iter().enumerate() {
            self.wrap(
                leaf,
                1,
                [&b"("[..], &catch_up(self, index), branch(index).as_bytes()].concat(),
                ")))",
            );
        }
        if count == 1 {
            return;
        }
        let mut done = catch_up(self, count);
        done.extend(format!("casewright_probe_vector({key}ul, {id}, {vector}, {count}), ").bytes());
        for (position, &part) in decided.parts.iter().enumerate() {
            let begin = if position == 0 {
                format!("casewright_probe_begin({vector}, {count}), ")
            } else {
                String::new()
            };
            let on_true = if position + 1 == decided.parts.len() { &done[..] } else { &[] };
            self.wrap(
                part,
                2,
                format!("({begin}("),
                [b") ? (", on_true, b"1) : (", &done, b"0))"].concat(),
            );
        }
    }
}

pub fn apply(text: &[u8], mut wraps: Vec<Wrap>) -> Vec<u8> {
    wraps.sort_by_key(|wrap| (wrap.span.start, Reverse(wrap.span.end), Reverse(wrap.rank)));
    let (mut result, mut copied) = ([DECLARATIONS, ATOMICS].concat().into_bytes(), 0);
    let mut insert = |at: usize, added: &[u8]| {
        result.extend(&text[copied.min(at)..at]);
        result.extend(added);
        copied = copied.max(at);
    };
    let mut open: Vec<Wrap> = Vec::new();
    for wrap in wraps {
        while let Some(closed) = open.pop_if(|inner| inner.span.end <= wrap.span.start) {
            insert(closed.span.end, &closed.after);
        }
        insert(wrap.span.start, &wrap.before);
        open.extend(Some(wrap).filter(|wrap| !wrap.after.is_empty()));
    }
    open.iter().rev().for_each(|closed| insert(closed.span.end, &closed.after));
    insert(text.len(), b"");
    result
}
