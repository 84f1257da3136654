//! Saying why a goal is still open.

use std::collections::BTreeMap;

use ir::*;
use vm::Halt;

use crate::archive::{Score, Witness};
use crate::campaign::is_callable;
use crate::ledger::{Ledger, plain_event};

/// The nearest that any entry came to each goal, in words.
#[derive(Default)]
pub struct Misses(BTreeMap<Event, (Score, String)>);

fn describe(program: &Program, witness: &Witness) -> String {
    if let Some(vm::Comparison { ty, left, right, .. }) = witness.comparison {
        return match ty {
            Scalar::Int(_) => format!("nearest miss: compared {left} with {right}"),
            Scalar::Float(float) => format!(
                "nearest miss: compared {:?} with {:?}",
                float.value(left),
                float.value(right)
            ),
            Scalar::Pointer => {
                "nearest miss: no arrangement of the pointers that was tried turns this comparison"
                    .into()
            }
        };
    }
    let Some((halt, at)) = witness.seed.failure else {
        return "reached only by runs that a test cannot repeat".into();
    };
    let function = &program.functions[at.function];
    let code = function.code();
    let place = match code.and_then(|code| code.locations.get(at.label as usize)) {
        Some(location) if function.provenance == Provenance::Subject => {
            format!("line {}", location.line)
        }
        _ => format!("in {}", function.name),
    };
    let then = match halt {
        Halt::Fault(fault) => format!("end in a fault ({}, {place})", fault.name()),
        Halt::Unsupported(construct) => {
            format!(
                "meet an unsupported construct ({}, {place})",
                code.map_or("", |code| &code.unsupported[construct as usize])
            )
        }
        Halt::OutOfFuel => format!("do not end ({place})"),
        Halt::TooLarge => {
            format!("need more memory, depth or stub calls than a test may ({place})")
        }
        Halt::LowAddress => format!("use a fixed address that a host cannot map ({place})"),
        Halt::Rejected | Halt::Left => {
            "break a precondition, or depend on addresses or the order of evaluation".into()
        }
    };
    format!("reached only by runs that then {then}")
}

impl Misses {
    pub fn note(&mut self, program: &Program, event: Event, witness: &Witness) {
        if self.0.get(&event).is_none_or(|known| witness.score < known.0) {
            self.0.insert(event, (witness.score, describe(program, witness)));
        }
    }

    pub fn merge(&mut self, other: Misses) {
        for (event, miss) in other.0 {
            if self.0.get(&event).is_none_or(|known| miss.0 < known.0) {
                self.0.insert(event, miss);
            }
        }
    }

    /// A reason for each open statement, branch and case.
    pub fn explain(self, ledger: &Ledger) -> BTreeMap<Event, String> {
        let program = ledger.program;
        let place = |event: &Event| (program.site(event).function, program.site(event).location);
        let open = (0..ledger.open.len())
            .filter(|&goal| ledger.open[goal])
            .map(|goal| plain_event(program, goal));
        let frontier = self
            .0
            .keys()
            .filter(|event| ledger.wants(event) && !matches!(event, Event::Statement(_)));
        let frontier: BTreeMap<_, &Event> = frontier.map(|event| (place(event), event)).collect();
        let unreached = |event: &Event| {
            let (function, location) = place(event);
            let unsupported =
                program.functions[function].code().and_then(|code| code.unsupported.first());
            match (
                unsupported,
                frontier.range((function, Location::default())..=(function, location)).next_back(),
            ) {
                (_, None) if !is_callable(program, function) => {
                    "not reached; no test can call the function, for the type of a parameter or of its result".into()
                }
                (Some(construct), _) => {
                    format!("not reached; the function uses an unsupported construct ({construct})")
                }
                (_, Some((_, gap))) => {
                    let site = program.site(gap);
                    format!(
                        "not reached; the nearest gap before it is `{}`, line {}",
                        site.text, site.location.line
                    )
                }
                _ => "not reached by any input that was tried".into(),
            }
        };
        let reason = |event: Event| {
            let reason =
                self.0.get(&event).map_or_else(|| unreached(&event), |miss| miss.1.clone());
            (event, reason)
        };
        open.map(reason).collect()
    }
}
