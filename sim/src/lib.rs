//! A simulated GPU that executes PTX and enforces CUDA's rules.
//!
//! A [`Machine`] holds cards with separate memories. Its methods follow the CUDA driver's, and so
//! do its error codes. Launches and copies are queued, and run when the host waits for the card.

#![allow(dead_code)]

mod config;
mod error;
mod execute;
mod kernel;
mod launch;
mod link;
mod machine;
mod memory;

pub use config::Config;
pub use error::Error;
pub use kernel::Kernel;
pub use launch::Launch;
pub use link::LinkBytes;
pub use machine::Machine;
