//! A traced program's time, with any set of its buffers mapped.

use copycost_trace::traffic::{Buffer, LaunchTraffic, Traffic};

use super::costs::{AccessCosts, Copies};

/// A multiprocessor needs about so many warps to issue at its full rate.
const SATURATING_WARPS: f64 = 16.0;
/// Limits that are about equal cost more than either alone, since a kernel does not meet them evenly. So they are
/// combined as a norm: a power of 1 would add them, and a high one would take the longest.
const OVERLAP_POWER: f64 = 2.0;
/// Each contended atomic is a round trip, which waits behind the link's other traffic.
const ATOMICS_POWER: f64 = 1.3;
/// For the link and the kernel's own work. One wave of blocks loads and computes in step, and many drift apart.
const ONE_WAVE_POWER: f64 = 1.5;
const MANY_WAVES_POWER: f64 = 4.0;

pub struct Times<'a> {
    pub traffic: &'a Traffic,
    pub costs: &'a AccessCosts,
    /// Each launch's time with all its data in device memory.
    resident: Vec<f64>,
    /// The launches that use each buffer.
    users: Vec<Vec<usize>>,
}

/// What can hold up a launch that uses mapped memory, each as a time.
#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub reading: f64,
    pub writing: f64,
    /// The rate of packets to the host, which reads and writes share.
    pub packets: f64,
    pub translating: f64,
    pub dependent_loads: f64,
    pub contended_reads: f64,
    pub contended_atomics: f64,
}

impl<'a> Times<'a> {
    /// `kernel_seconds` is all launches' measured time on resident data. Without it, that is estimated from the trace.
    pub fn new(traffic: &'a Traffic, costs: &'a AccessCosts, kernel_seconds: Option<f64>) -> Self {
        let mut resident: Vec<_> = traffic
            .launches
            .iter()
            .map(|launch| estimate(launch, costs))
            .collect();
        let estimated = resident.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        if let Some(measured) = kernel_seconds {
            resident
                .iter_mut()
                .for_each(|seconds| *seconds = *seconds / estimated * measured);
        }
        let mut users = vec![Vec::new(); traffic.buffers.len()];
        for (index, launch) in traffic.launches.iter().enumerate() {
            launch
                .buffers
                .keys()
                .for_each(|&buffer| users[buffer].push(index));
        }
        Self {
            traffic,
            costs,
            resident,
            users,
        }
    }

    /// From input in pinned memory to result in pinned memory.
    pub fn total(&self, mapped: &[bool]) -> f64 {
        let launches =
            (0..self.resident.len()).map(|launch| self.costs.launch + self.kernel(launch, mapped));
        let copies = (0..mapped.len()).map(|buffer| match mapped[buffer] {
            true => self.device_copies(buffer),
            false => self.host_copies(buffer, &self.costs.pinned),
        });
        launches.chain(copies).sum::<f64>() + self.costs.wait
    }

    /// What mapping a buffer adds to the device's work, with the others placed as in `mapped`.
    pub fn added_by(&self, buffer: usize, mapped: &[bool]) -> f64 {
        let mut mapped = mapped.to_vec();
        let [with, without] = [true, false].map(|is_mapped| {
            mapped[buffer] = is_mapped;
            self.users[buffer]
                .iter()
                .map(|&launch| self.kernel(launch, &mapped))
                .sum::<f64>()
        });
        with - without + self.device_copies(buffer)
    }

    /// Its uploads and downloads.
    pub fn host_copies(&self, buffer: usize, [up, down]: &[Copies; 2]) -> f64 {
        let Buffer {
            uploads, downloads, ..
        } = &self.traffic.buffers[buffer];
        let each = [(uploads, up), (downloads, down)]
            .into_iter()
            .flat_map(|(sizes, times)| {
                sizes
                    .iter()
                    .map(|(&bytes, &count)| count as f64 * times.seconds(bytes as f64))
            });
        each.fold(0.0, |sum, seconds| sum + seconds)
    }

    /// The share of its uploads that fills it once.
    pub fn first_uploads(&self, buffer: usize) -> f64 {
        let Buffer { uploads, bytes, .. } = &self.traffic.buffers[buffer];
        let total = |of: &dyn Fn(f64) -> f64| -> f64 {
            uploads
                .iter()
                .map(|(&size, &count)| count as f64 * of(size as f64))
                .sum()
        };
        let share = *bytes as f64 / total(&|size| size).max(*bytes as f64);
        share * total(&|size| self.costs.pinned[0].seconds(size))
    }

    /// Its memsets and its copies within the device, which cross the link if it is mapped.
    pub fn device_copies(&self, buffer: usize) -> f64 {
        let Buffer {
            bytes_copied_from,
            bytes_copied_to,
            ..
        } = self.traffic.buffers[buffer];
        let each = [bytes_copied_from, bytes_copied_to]
            .into_iter()
            .zip(&self.costs.pinned);
        each.map(|(bytes, times)| {
            if bytes > 0 {
                times.seconds(bytes as f64)
            } else {
                0.0
            }
        })
        .sum()
    }

    pub fn kernel(&self, launch: usize, mapped: &[bool]) -> f64 {
        let limits = self.limits(launch, mapped);
        let both_ways = norm(
            [limits.reading, limits.writing],
            self.costs.mapped.duplex_power,
        );
        let link = both_ways.max(limits.packets).max(limits.translating);
        let waiting = limits.dependent_loads.max(limits.contended_reads);
        let link = norm([link, waiting], OVERLAP_POWER);
        let link = norm([link, limits.contended_atomics], ATOMICS_POWER);
        let waves = self.traffic.launches[launch].waves.max(1.0);
        let power = MANY_WAVES_POWER - (MANY_WAVES_POWER - ONE_WAVE_POWER) / waves;
        // Nothing overlaps the last request.
        let drain = f64::from(link > 0.0) * self.costs.mapped.latency;
        norm([link, self.resident[launch]], power) + drain
    }

    /// Each limit's sum over the launches, with only this buffer mapped.
    pub fn limits_of(&self, buffer: usize) -> Limits {
        let mut mapped = vec![false; self.users.len()];
        mapped[buffer] = true;
        let each = self.users[buffer]
            .iter()
            .map(|&launch| self.limits(launch, &mapped));
        each.fold(Limits::default(), |sum, one| Limits {
            reading: sum.reading + one.reading,
            writing: sum.writing + one.writing,
            packets: sum.packets + one.packets,
            translating: sum.translating + one.translating,
            dependent_loads: sum.dependent_loads + one.dependent_loads,
            contended_reads: sum.contended_reads + one.contended_reads,
            contended_atomics: sum.contended_atomics + one.contended_atomics,
        })
    }

    fn limits(&self, launch: usize, mapped: &[bool]) -> Limits {
        let (launch, requests) = (&self.traffic.launches[launch], &self.costs.mapped);
        let mut limits = Limits::default();
        for (_, accesses) in launch.buffers.iter().filter(|&(&buffer, _)| mapped[buffer]) {
            limits.reading += requests.reading(accesses);
            limits.writing += requests.writing(accesses);
            limits.packets += requests.packets(accesses);
            limits.translating += requests.translating(accesses);
            limits.dependent_loads += accesses.dependent_loads * requests.latency;
            limits.contended_reads =
                (limits.contended_reads).max(accesses.serial_reads * requests.contended_read);
            limits.contended_atomics =
                (limits.contended_atomics).max(accesses.serial_atomics * requests.contended_atomic);
        }
        // A warp can wait for several buffers at once.
        limits.dependent_loads = limits
            .dependent_loads
            .min(launch.dependent_loads * requests.latency);
        limits
    }
}

/// A launch's time with all its data in device memory.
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

fn norm<const N: usize>(times: [f64; N], power: f64) -> f64 {
    let powers = times.map(|time| time.powf(power));
    powers.iter().sum::<f64>().powf(1.0 / power)
}
