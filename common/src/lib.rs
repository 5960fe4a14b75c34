//! What every copycost workload stands on: devices, memory backends and the trial loop.
//!
//! An algorithm is written once. It takes its arrays from a [`Memory`] and says who needs each
//! one next; the [`Backend`] decides what moves, what is waited for, and counts both.
//! A [`Workload`] wraps such an algorithm, and a [`Contender`] times and verifies it.

mod choice;
mod command;
mod device;
mod device_list;
mod devices;
mod error;
mod gpu;
mod kernel;
mod kernels;
mod memory;
mod model;
mod output;
mod split;
pub mod spreadsheet;
mod survey;
mod table;
mod team;
mod text;
mod traffic;
mod trial;
mod units;

pub use command::{Command, exit_status};
pub use device::{
    Card,
    observed::{Event, Observer},
};
pub use device_list::DeviceList;
pub use devices::Devices;
pub use error::{Error, Result};
pub use gpu::Gpu;
pub use kernel::{Argument, ArgumentList, Arguments, Grid, Kernel, Plain};
pub use kernels::TRANSFER;
pub use memory::{
    Array, Backend, HostBuffer, Input, Memory, Placement, Resident, Scratch, SharedWords, View,
    ViewMut,
};
pub use model::{
    Cost, Estimate, InPlace, Machine, Measurement, Model, Prediction, Profile, ProfileArgs,
    Quantities, term,
};
pub use output::Output;
pub use split::Split;
pub use survey::Survey;
pub use table::table;
pub use team::Team;
pub use text::{joined, print, read_text, read_toml};
pub use traffic::{KernelTraffic, Traffic};
pub use trial::{
    Contender, Effort, Handler, Problem, Record, Sample, Solver, Summary, Timers, Variant,
    Workload, WorkloadArgs,
};
pub use units::{Bytes, Seconds};
