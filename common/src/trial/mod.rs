//! The one trial loop: set up, warm up, time, verify, record.

mod contender;
mod record;
mod summary;
mod workload;

pub use contender::{Contender, Sample};
pub use record::Record;
pub use summary::Summary;
pub use workload::{Effort, Problem, Solver, Variant, Workload, WorkloadArgs};
