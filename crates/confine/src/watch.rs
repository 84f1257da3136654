//! The limits on time and output.

use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::{OUTPUT_LIMIT, Output};

/// How often the caller is asked whether to stop.
const POLL: Duration = Duration::from_millis(100);

pub fn watch(
    command: &mut Command,
    timeout: Duration,
    stop: &dyn Fn() -> bool,
) -> io::Result<Output> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let mut child = command.spawn()?;
    let group = child.id() as libc::pid_t;
    let stdout = child.stdout.take().expect("it is piped");
    let stderr = child.stderr.take().expect("it is piped");
    thread::scope(|scope| {
        let (stdout, stderr) = (scope.spawn(|| capture(stdout)), scope.spawn(|| capture(stderr)));
        let (ended, end) = mpsc::channel();
        scope.spawn(move || {
            await_end(group);
            ended.send(())
        });
        let start = Instant::now();
        let on_time = loop {
            let left = timeout.saturating_sub(start.elapsed());
            let has_ended = end.recv_timeout(left.min(POLL)).is_ok();
            if has_ended || left <= POLL || stop() {
                break has_ended;
            }
        };
        // SAFETY: the child is not reaped yet, so the group's id is still its own.
        unsafe { libc::killpg(group, libc::SIGKILL) };
        let status = child.wait()?;
        Ok(Output {
            status: on_time.then_some(status),
            stdout: stdout.join().expect("reading does not panic")?,
            stderr: stderr.join().expect("reading does not panic")?,
        })
    })
}

/// Waits for the process to end, and leaves it to be reaped.
fn await_end(process: libc::pid_t) {
    let mut info = std::mem::MaybeUninit::uninit();
    let options = libc::WEXITED | libc::WNOWAIT;
    // SAFETY: `info` has room for what the kernel writes.
    while unsafe { libc::waitid(libc::P_PID, process as _, info.as_mut_ptr(), options) } != 0
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
}

fn capture(mut stream: impl Read) -> io::Result<Vec<u8>> {
    let mut kept = Vec::new();
    stream.by_ref().take(OUTPUT_LIMIT as u64).read_to_end(&mut kept)?;
    io::copy(&mut stream, &mut io::sink())?;
    Ok(kept)
}
