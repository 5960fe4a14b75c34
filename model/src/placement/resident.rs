//! Each launch's time with all its data in device memory.

use copycost_trace::traffic::{LaunchTraffic, Traffic};

use super::{
    KernelTime,
    costs::AccessCosts,
    overlap::{OVERLAP_POWER, norm},
};

/// A multiprocessor needs about so many warps to issue at its full rate.
const SATURATING_WARPS: f64 = 16.0;

/// A measured time is shared out by the launches' estimates, which stand alone where there is none.
pub fn launch_seconds(traffic: &Traffic, costs: &AccessCosts, measured: &[KernelTime]) -> Vec<f64> {
    let mut seconds = Vec::from_iter(traffic.launches.iter().map(|one| estimate(one, costs)));
    let named = |kernel: &String| {
        measured
            .iter()
            .find_map(|time| time.kernel.as_ref().filter(|&name| name == kernel))
    };
    let names = Vec::from_iter(traffic.launches.iter().map(|launch| named(&launch.kernel)));
    for time in measured.iter().filter(|time| time.seconds > 0.0) {
        let launches = seconds.iter_mut().zip(&names);
        let own: Vec<_> = launches
            .filter_map(|(seconds, &name)| (name == time.kernel.as_ref()).then_some(seconds))
            .collect();
        // Even a launch with no work takes this long.
        let least = costs.launch.min(time.seconds / own.len() as f64);
        let work = time.seconds - least * own.len() as f64;
        let estimated = own
            .iter()
            .map(|one| **one)
            .sum::<f64>()
            .max(f64::MIN_POSITIVE);
        own.into_iter()
            .for_each(|one| *one = least + *one / estimated * work);
    }
    seconds
}

fn estimate(launch: &LaunchTraffic, costs: &AccessCosts) -> f64 {
    let saturating = SATURATING_WARPS * f64::from(costs.caches.multiprocessors);
    let issuing =
        launch.instructions * costs.instruction * (saturating / launch.resident_warps).max(1.0);
    let each = || launch.buffers.values();
    let serial_atomics = each().map(|one| one.serial_atomics).fold(0.0, f64::max);
    let sectors: f64 = each()
        .map(|one| one.sectors_read + one.sectors_written + one.atomics)
        .sum();
    let limits = [
        issuing,
        sectors * costs.sector,
        launch.dependent_loads * costs.device_latency,
        serial_atomics * costs.device_contended_atomic,
    ];
    norm(limits, OVERLAP_POWER)
}
