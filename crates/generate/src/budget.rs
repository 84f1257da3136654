//! Shares `--total-time` between files by size. What one leaves unused goes to those after it.

use std::sync::Mutex;
use std::time::{Duration, Instant};

/// What building and running a suite takes: so much at least, and so much for each source byte.
const CONFIRM_BASE: Duration = Duration::from_secs(1);
const CONFIRM_PER_BYTE: Duration = Duration::from_micros(25);

/// What assessing a suite and writing it and its report take.
const WRITE_PER_BYTE: Duration = Duration::from_micros(2);

pub struct Budget {
    end: Option<Instant>,
    state: Mutex<State>,
}

struct State {
    waiting_bytes: u64,
    /// When each worker is due to finish its file.
    due: Vec<Instant>,
}

/// The time that one file has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowance {
    pub search_until: Option<Instant>,
    /// When compilers and suites are stopped.
    pub confirm_until: Option<Instant>,
}

impl Allowance {
    pub fn run_is_over(self) -> bool {
        self.confirm_until.is_some_and(|end| Instant::now() >= end)
    }
}

impl Budget {
    pub fn new(total: Option<Duration>, bytes: u64, workers: usize) -> Self {
        let now = Instant::now();
        let state = Mutex::new(State { waiting_bytes: bytes, due: vec![now; workers] });
        Self { end: total.and_then(|total| now.checked_add(total)), state }
    }

    /// Called as `worker` starts a file of this size.
    pub fn allow(&self, worker: usize, bytes: u64, confirm: bool) -> Allowance {
        let Some(end) = self.end else { return Allowance::default() };
        let (now, mut state) = (Instant::now(), self.state.lock().expect("holders do not panic"));
        state.due[worker] = now;
        let free = state.due.iter().map(|&due| end.saturating_duration_since(due.max(now)));
        let fraction = bytes as f64 / state.waiting_bytes as f64;
        let share =
            free.sum::<Duration>().mul_f64(fraction).min(end.saturating_duration_since(now));
        state.waiting_bytes -= bytes;
        state.due[worker] = now + share;

        let to_confirm = CONFIRM_BASE + CONFIRM_PER_BYTE.mul_f64(bytes as f64);
        let reserve = match confirm {
            true => to_confirm.clamp(share.mul_f64(0.2), share.mul_f64(0.5)),
            false => share.mul_f64(0.1),
        };
        Allowance {
            search_until: Some(now + share - reserve),
            confirm_until: Some(end - WRITE_PER_BYTE.mul_f64(bytes as f64).min(share / 20)),
        }
    }
}
