//! `copycost run`: starts a user's program with faster pageable copies and allocations.

use std::{ffi::OsString, io::ErrorKind, process};

use anyhow::Result;
use copycost_advise::Injection;
use copycost_common::{exit_status, note};

#[derive(clap::Args)]
pub struct Args {
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let injection =
            Injection::prepare().inspect_err(|error| note!("the program runs as it is: {error:#}"));
        let (program, arguments) = (&self.command[0], &self.command[1..]);
        let failure = copycost_advise::run(program, arguments, injection.ok().as_ref());
        // As a shell does, so that a script can tell this from the program's own failure.
        let status = if failure.kind() == ErrorKind::NotFound {
            127
        } else {
            126
        };
        exit_status(Err(
            anyhow::Error::new(failure).context(format!("cannot run {}", program.display()))
        ));
        process::exit(status)
    }
}
