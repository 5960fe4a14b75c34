//! The program's command, with the signal dispositions that copycost itself was given.

use std::{
    ffi::OsString,
    os::unix::process::CommandExt,
    process::Command,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

/// Rust ignores `SIGPIPE` before `main`, and resets it for a child. A service, which inherits it ignored, would then die
/// of a closed socket. So it is read before Rust's runtime starts.
static INHERITED_SIGPIPE: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);

#[used]
#[unsafe(link_section = ".init_array")]
static READ_SIGPIPE: extern "C" fn() = {
    extern "C" fn read() {
        // SAFETY: the structure is plain data, and nothing is changed.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(libc::SIGPIPE, std::ptr::null(), &mut action);
            INHERITED_SIGPIPE.store(action.sa_sigaction, Relaxed);
        }
    }
    read
};

pub fn command(program: &OsString, arguments: &[OsString]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments);
    if INHERITED_SIGPIPE.load(Relaxed) == libc::SIG_IGN {
        // SAFETY: `signal` is async-signal-safe.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGPIPE, libc::SIG_IGN);
                Ok(())
            })
        };
    }
    command
}
