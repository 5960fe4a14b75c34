//! Runs the program to its end, and passes on to it the signals that would have ended copycost.

use std::{
    ffi::{c_int, c_void},
    io, mem,
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Command, ExitStatus, Stdio},
    ptr::{null, null_mut},
    sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst},
    thread,
    time::{Duration, Instant},
};

use super::input::Input;
use crate::stored::Ending;

const SIGNALS: [c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];
/// Between `SIGTERM` and `SIGKILL`, for `mpirun` to end its ranks.
const GRACE: Duration = Duration::from_secs(3);

/// The running child's id, the negated id of its process group, or 0.
static TARGET: AtomicI32 = AtomicI32::new(0);
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// While this lives, a signal interrupts the program and leaves copycost to save its recording.
pub struct Supervisor {
    previous: [libc::sigaction; SIGNALS.len()],
    input: Input,
}

impl Supervisor {
    pub fn new() -> Self {
        // SAFETY: the structures are plain data, and the handler is async-signal-safe.
        let previous = SIGNALS.map(|signal| unsafe {
            let (mut action, mut previous): (libc::sigaction, libc::sigaction) =
                (mem::zeroed(), mem::zeroed());
            (action.sa_sigaction, action.sa_flags) = (
                pass_on as *const () as usize,
                libc::SA_SIGINFO | libc::SA_RESTART,
            );
            libc::sigaction(signal, null(), &mut previous);
            // Under `nohup`, the program must go on ignoring the signal.
            if previous.sa_sigaction != libc::SIG_IGN {
                libc::sigaction(signal, &action, null_mut());
            }
            previous
        });
        Self {
            previous,
            input: Input::Live,
        }
    }

    pub fn is_interrupted(&self) -> bool {
        IS_INTERRUPTED.load(SeqCst)
    }

    /// With copycost's own streams and terminal, and for as long as it takes.
    pub fn run(&mut self, command: &mut Command, will_rerun: bool) -> io::Result<Ending> {
        if will_rerun {
            let (input, first) = Input::open()?;
            self.input = input;
            command.stdin(first);
        }
        let mut child = command.spawn()?;
        TARGET.store(child.id() as i32, SeqCst);
        let status = child.wait();
        TARGET.store(0, SeqCst);
        Ok(self.ending(status?))
    }

    /// Silently, and in a process group of its own, which is ended at the time limit.
    pub fn rerun(&mut self, command: &mut Command, limit: Duration) -> io::Result<Ending> {
        command.stdin(self.input.again()?);
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let (group, start, mut stopped) = (-(child.id() as i32), Instant::now(), None);
        TARGET.store(group, SeqCst);
        let status = loop {
            if let Some(status) = child.try_wait().transpose() {
                break status;
            }
            match stopped {
                None if start.elapsed() > limit || self.is_interrupted() => {
                    send(group, libc::SIGTERM);
                    stopped = Some(Instant::now());
                }
                Some(time) if time.elapsed() > GRACE => send(group, libc::SIGKILL),
                _ => {}
            }
            thread::sleep(Duration::from_millis(1));
        };
        TARGET.store(0, SeqCst);
        if stopped.is_some() {
            send(group, libc::SIGKILL);
        }
        Ok(if stopped.is_some() && !self.is_interrupted() {
            Ending::TimedOut
        } else {
            self.ending(status?)
        })
    }

    fn ending(&self, status: ExitStatus) -> Ending {
        match status.signal() {
            _ if self.is_interrupted() => Ending::Interrupted,
            Some(signal) => Ending::Killed(signal),
            None => Ending::Exited(status.code().unwrap_or(1)),
        }
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        for (signal, previous) in SIGNALS.iter().zip(&self.previous) {
            // SAFETY: puts back what was there.
            unsafe { libc::sigaction(*signal, previous, null_mut()) };
        }
    }
}

extern "C" fn pass_on(signal: c_int, about: &libc::siginfo_t, _: *mut c_void) {
    IS_INTERRUPTED.store(true, SeqCst);
    let target = TARGET.load(SeqCst);
    // The terminal signals all of copycost's process group itself.
    if target < 0 || (target > 0 && about.si_code != libc::SI_KERNEL) {
        send(target, signal);
    }
}

fn send(target: i32, signal: c_int) {
    // SAFETY: takes only numbers. The target is a child of ours, or its group.
    unsafe { libc::kill(target, signal) };
}
