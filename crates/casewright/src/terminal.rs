//! Printing, the progress bar and Ctrl-C. Styles reach only a terminal, and none if NO_COLOR is set.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use report::style::{ERROR, paint};

use crate::commands::Exit;

/// Writes results to standard output. A reader that has had enough, as `head` has, is no error.
pub fn print(text: impl Display) -> Result<()> {
    match anstream::stdout().write_all(text.to_string().as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn error(message: impl Display) {
    // There is nowhere left to report a failure to do this.
    let _ = writeln!(anstream::stderr(), "{} {message}", paint(ERROR, "error:"));
}

/// A flag that the first Ctrl-C or SIGTERM sets. The second ends the process.
pub fn interruption() -> Result<&'static AtomicBool> {
    static INTERRUPTED: AtomicBool = AtomicBool::new(false);
    ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(Exit::Interrupted as i32);
        }
    })?;
    Ok(&INTERRUPTED)
}

/// A bar on standard error, if that is a terminal. It is cleared when dropped.
pub struct Progress(Option<ProgressBar>);

impl Progress {
    const STEPS: u64 = 1000;

    pub fn start() -> Self {
        Self(io::stderr().is_terminal().then(|| {
            let style =
                ProgressStyle::with_template("{bar:30} {percent:>3}% {elapsed:>3} {wide_msg}");
            let bar = ProgressBar::new(Self::STEPS)
                .with_style(style.expect("the template is well formed"))
                .with_finish(ProgressFinish::AndClear);
            bar.enable_steady_tick(Duration::from_millis(250));
            bar
        }))
    }

    pub fn show(&self, message: impl Display, fraction: f64) {
        if let Some(bar) = &self.0 {
            bar.set_position((fraction * Self::STEPS as f64) as u64);
            bar.set_message(message.to_string());
        }
    }
}
