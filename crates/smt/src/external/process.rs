//! A child process that answers in S-expressions, and can be given up on at any moment.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

const MEMORY_CAP: libc::rlim_t = 2 << 30;
const REPLY_CAP: usize = 64 << 20;
/// How often the interrupt flag is looked at while waiting.
const TICK_MS: libc::c_int = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Failure {
    /// By the clock or the user.
    Stopped,
    /// The solver died, or said something that it should not have.
    Broken,
}

#[derive(Clone, Copy)]
pub(super) struct Patience<'a> {
    pub deadline: Instant,
    pub interrupted: &'a AtomicBool,
}

impl Patience<'_> {
    pub fn is_over(self) -> bool {
        self.interrupted.load(Ordering::Relaxed) || Instant::now() >= self.deadline
    }
}

pub(super) struct Process {
    child: Child,
    input: ChildStdin,
    output: ChildStdout,
}

impl Process {
    pub fn start(mut command: Command) -> io::Result<Self> {
        // In a group of its own, it is spared the terminal's Ctrl-C and can be killed with all
        // that a wrapper script started.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0);
        // SAFETY: the hook makes only system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(|| {
                let cap = |bytes| libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
                libc::setrlimit(libc::RLIMIT_AS, &cap(MEMORY_CAP));
                libc::setrlimit(libc::RLIMIT_CORE, &cap(0));
                #[cfg(target_os = "linux")]
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            });
        }
        let mut child = command.spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (input, output) = pipes.expect("both are piped");
        for pipe in [input.as_raw_fd(), output.as_raw_fd()] {
            // SAFETY: the descriptor is open, and ours.
            unsafe { libc::fcntl(pipe, libc::F_SETFL, libc::O_NONBLOCK) };
        }
        Ok(Self { child, input, output })
    }

    /// Sends a few bytes that need no reply, without waiting. The pipe must be empty.
    pub fn tell(&mut self, commands: &str) -> Result<(), Failure> {
        self.input.write_all(commands.as_bytes()).map_err(|_| Failure::Broken)
    }

    /// Sends commands of which exactly one has a reply, and returns that. After a failure the
    /// process is of no further use.
    pub fn ask(&mut self, commands: &str, patience: Patience) -> Result<String, Failure> {
        let mut unsent = commands.as_bytes();
        let mut reply = Vec::new();
        let mut depth = 0isize;
        loop {
            if !unsent.is_empty() {
                unsent = &unsent[progress(self.input.write(unsent))?..];
            }
            let mut chunk = [0; 4096];
            let count = progress(self.output.read(&mut chunk))?;
            for &byte in &chunk[..count] {
                depth += isize::from(byte == b'(') - isize::from(byte == b')');
            }
            reply.extend_from_slice(&chunk[..count]);
            let text = reply.trim_ascii_start();
            if text.starts_with(b"(error") || reply.len() > REPLY_CAP {
                return Err(Failure::Broken);
            }
            if depth <= 0 && text.ends_with(b"\n") && unsent.is_empty() {
                return Ok(String::from_utf8_lossy(text.trim_ascii_end()).into_owned());
            }
            if patience.is_over() {
                return Err(Failure::Stopped);
            }
            let watch = |fd, events| libc::pollfd { fd, events, revents: 0 };
            let mut pipes = [
                watch(self.output.as_raw_fd(), libc::POLLIN),
                watch(self.input.as_raw_fd(), libc::POLLOUT),
            ];
            // SAFETY: the count is no more than the array's length.
            unsafe {
                libc::poll(pipes.as_mut_ptr(), if unsent.is_empty() { 1 } else { 2 }, TICK_MS)
            };
        }
    }
}

/// How many bytes a read or write moved.
fn progress(result: io::Result<usize>) -> Result<usize, Failure> {
    match result {
        Ok(count @ 1..) => Ok(count),
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
            Ok(0)
        }
        _ => Err(Failure::Broken),
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // SAFETY: the child is not yet waited for, so its number still names its group.
        unsafe { libc::kill(-(self.child.id() as libc::pid_t), libc::SIGKILL) };
        let _ = self.child.wait();
    }
}
