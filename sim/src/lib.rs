//! A simulated GPU that executes PTX and enforces CUDA's rules.
//!
//! A [`Machine`] holds cards with separate memories. Its methods follow the CUDA driver's, and so
//! do its error codes. Launches and copies are queued, and run when the host waits for the card.
//!
//! ```
//! use copycost_sim::{Config, Launch, Machine};
//!
//! // `count` has every thread add 1 to a counter.
//! let mut machine = Machine::new(Config::default());
//! let kernel = machine.load(include_str!("../tests/kernels/memory.ptx"), "count")?;
//!
//! let mut counter = 0u32;
//! let host = (&raw mut counter).cast();
//! // SAFETY: the counter is left alone until it is unpinned.
//! let mapped = unsafe { machine.pin(host, 4) }?;
//! machine.launch(0, &kernel, Launch::new(2, 64), &[&mapped.to_le_bytes()])?;
//! machine.wait(0)?;
//! machine.unpin(host)?;
//!
//! assert_eq!(counter, 128);
//! assert_eq!(machine.link_bytes(0).host_written, 4 * 32); // One sector for each warp.
//! # Ok::<(), copycost_sim::Error>(())
//! ```

mod compile;
mod config;
mod error;
mod execute;
mod kernel;
mod launch;
mod link;
mod machine;
mod memory;
mod operations;
mod program;
mod registers;
mod syntax;

pub use config::Config;
#[doc(hidden)]
pub use copycost_ptx::{Token, tokens};
pub use error::Error;
pub use kernel::Kernel;
pub use launch::Launch;
pub use link::LinkBytes;
pub use machine::Machine;
