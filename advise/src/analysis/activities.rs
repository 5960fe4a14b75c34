//! Where the time went.

use copycost_recording::{Action, Direction};
use serde::Serialize;

use super::{
    costs::{Cost, Costs},
    evidence::Evidence,
    finding::grouped,
    intervals::{seconds, union},
};
use crate::site::function_name;

/// The host's time in one kind of call.
#[derive(Serialize)]
pub struct Activity {
    /// Such as `uploads`.
    pub name: &'static str,
    /// How many calls there were.
    pub calls: usize,
    /// What they copied, allocated or filled.
    pub bytes: u64,
    /// Wall time, in which calls that overlap count once.
    pub seconds: f64,
}

/// The device's time in one kernel.
#[derive(Serialize)]
pub struct KernelTime {
    /// Without its template arguments.
    pub name: String,
    /// How often it was launched.
    pub launches: usize,
    /// How many of those were timed. The rest count as their median.
    pub timed_launches: usize,
    /// The sum for all launches.
    pub seconds: f64,
}

pub fn on_host(evidence: &Evidence) -> Vec<Activity> {
    let costs = &evidence.timing.costs;
    let activity = |cost: &&Cost| match cost.call.action {
        Action::Setup | Action::Captured => (0, "start-up, loading and teardown"),
        Action::Allocate { .. } | Action::Free { .. } => (1, "allocating and freeing"),
        Action::Copy(copy) if copy.direction == Direction::Upload => (2, "uploads"),
        Action::Copy(copy) if copy.direction == Direction::Download => (3, "downloads"),
        Action::Copy(_) | Action::Memset { .. } => (4, "other copies and memsets"),
        Action::Launch { .. } => (5, "launches"),
        Action::Synchronize => (6, WAITING),
    };
    const WAITING: &str = "waiting for the GPU";
    let mut groups = grouped(costs, activity);
    let waiting = union(costs.iter().map(Cost::waiting));
    if !waiting.is_empty() {
        groups.entry((6, WAITING)).or_default();
    }
    let mut activities: Vec<_> = (groups.into_iter())
        .map(|((_, name), costs)| Activity {
            name,
            calls: costs.len(),
            bytes: costs
                .iter()
                .fold(0, |sum, cost| sum.saturating_add(cost.bytes())),
            seconds: seconds(if name == WAITING {
                waiting.clone()
            } else {
                union(costs.iter().map(|cost| cost.own.clone()))
            }),
        })
        .collect();
    let in_calls = seconds(union(
        costs.iter().map(|cost| cost.call.start..cost.call.end),
    ));
    activities.push(Activity {
        name: "outside these calls",
        calls: 0,
        bytes: 0,
        seconds: (evidence.seconds - in_calls).max(0.0),
    });
    activities
}

pub fn kernels(timing: &Costs) -> Vec<KernelTime> {
    let by_id = grouped(timing.launches(), |&(cost, kernel, _)| {
        (cost.process, kernel)
    });
    let name = |(process, kernel): (usize, u32)| {
        timing.run.processes[process]
            .kernels
            .get(&kernel)
            .map(|name| function_name(name))
    };
    let mut kernels: Vec<_> = (grouped(by_id, |(id, _)| name(*id)).into_iter())
        .map(|(name, groups)| {
            let launches = || groups.iter().flat_map(|(_, launches)| launches);
            KernelTime {
                name: name.unwrap_or_else(|| "an unnamed kernel".into()),
                launches: launches().count(),
                timed_launches: launches()
                    .filter(|(cost, ..)| cost.on_device.is_some())
                    .count(),
                seconds: launches().map(|(_, _, time)| time).sum(),
            }
        })
        .collect();
    kernels.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    kernels
}
