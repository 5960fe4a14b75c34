//! A simulated GPU that executes PTX and enforces CUDA's rules.
//!
//! A [`Machine`] holds cards with separate memories. Its methods follow the CUDA driver's, and so
//! do its error codes. Launches and copies are queued, and run when the host waits for the card.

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
mod ptx;
mod registers;

pub use config::Config;
pub use error::Error;
pub use kernel::Kernel;
pub use launch::Launch;
pub use link::LinkBytes;
pub use machine::Machine;
