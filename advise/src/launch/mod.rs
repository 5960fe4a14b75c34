//! Starting a user's program behind the injected library.

mod child;
mod command;
mod injection;
mod input;

use std::{ffi::OsString, io, os::unix::process::CommandExt};

use copycost_recording::Plan;

pub use child::Supervisor;
pub use command::command;
pub use injection::Injection;

/// Replaces this process with the program, which so keeps its id, streams, signals and exit status.
/// Without an injection the program runs as it is. Returns only if the program cannot be started.
pub fn run(program: &OsString, arguments: &[OsString], injection: Option<&Injection>) -> io::Error {
    let mut command = command(program, arguments);
    if let Some(injection) = injection {
        injection.apply(
            &mut command,
            &Plan {
                recording: None,
                remedies: Some(injection.remedies),
            },
        );
    }
    command.exec()
}
