//! The one trial loop: set up, warm up, time, verify, record.

mod balance;
mod contender;
mod record;
mod solver;
mod summary;
mod timers;
mod workload;

pub use contender::{Contender, Sample};
pub use record::Record;
pub use solver::Solver;
pub use summary::Summary;
pub use timers::Timers;
pub use workload::{Effort, Handler, Problem, Variant, Workload, WorkloadArgs};
