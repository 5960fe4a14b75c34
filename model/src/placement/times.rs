//! A traced program's time, with any set of its buffers mapped.

use copycost_trace::traffic::{Accesses, Buffer, Traffic};

use super::{
    KernelTime,
    costs::{AccessCosts, Copies},
    overlap::{OVERLAP_POWER, norm},
    resident,
};

/// The power for contended atomics. Each is a round trip, which waits behind the link's other traffic.
const ATOMICS_POWER: f64 = 1.3;
/// For the link and the kernel's own work. One wave of blocks loads and computes in step, and many drift apart.
const ONE_WAVE_POWER: f64 = 1.25;
const MANY_WAVES_POWER: f64 = 4.0;
/// A contended read's cost in a real kernel, over its cost in `calibrate`'s kernel, which does nothing else.
const TURN_FACTOR: f64 = 1.3;
/// The share of their sum that reading and writing take if all reads come first.
const UNOVERLAPPED_SHARE: f64 = 0.9;
/// Writes begin to queue for the link once their backlog is this many round trips.
const QUEUED_ROUND_TRIPS: f64 = 10.0;
/// A kernel that waits for mapped reads stores more slowly, so this share of their time comes off the backlog.
const PACING_SHARE: f64 = 0.9;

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
    /// With volatile loads, which take turns in the same way.
    pub contended_atomics: f64,
}

impl<'a> Times<'a> {
    pub fn new(traffic: &'a Traffic, costs: &'a AccessCosts, measured: &[KernelTime]) -> Self {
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
            resident: resident::launch_seconds(traffic, costs, measured),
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
        let duplex = norm(
            [limits.reading, limits.writing],
            self.costs.mapped.duplex_power,
        );
        // The first reads have no writes to overlap, nor the last writes any reads.
        let unoverlapped = duplex.max(UNOVERLAPPED_SHARE * (limits.reading + limits.writing));
        let store_steps = self.traffic.launches[launch].store_steps.max(1.0);
        let both_ways = duplex + (unoverlapped - duplex) / store_steps;
        let link = both_ways.max(limits.packets).max(limits.translating);
        let waiting = limits.dependent_loads + limits.contended_reads;
        let link = norm([link, waiting], OVERLAP_POWER);
        let link = norm([link, limits.contended_atomics], ATOMICS_POWER);
        let waves = self.traffic.launches[launch].waves.max(1.0);
        let power = MANY_WAVES_POWER - (MANY_WAVES_POWER - ONE_WAVE_POWER) / waves;
        // Nothing overlaps the last request.
        let drain = f64::from(link > 0.0) * self.costs.mapped.round_trip;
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
        let each = || {
            launch
                .buffers
                .iter()
                .filter_map(|(&buffer, accesses)| mapped[buffer].then_some(accesses))
        };
        let sum = |of: &dyn Fn(&Accesses) -> f64| each().fold(0.0, |sum, one| sum + of(one));
        let most = |of: &dyn Fn(&Accesses) -> f64| each().map(of).fold(0.0, f64::max);

        let reading = sum(&|one| requests.reading(one));
        let backlog = sum(&|one| requests.writing(one, 0.0)) - PACING_SHARE * reading;
        let queue = QUEUED_ROUND_TRIPS * requests.round_trip;
        let congestion = if backlog > queue {
            1.0 - queue / backlog
        } else {
            0.0
        };
        // A warp can wait for several buffers at once.
        let dependent_loads = sum(&|one| one.dependent_loads).min(launch.dependent_loads);
        Limits {
            reading,
            writing: sum(&|one| requests.writing(one, congestion)),
            packets: sum(&|one| requests.packets(one, congestion)),
            translating: sum(&|one| requests.translating(one)),
            dependent_loads: dependent_loads * most(&|one| requests.latency(one)),
            contended_reads: most(&|one| one.serial_reads) * TURN_FACTOR * requests.contended_read,
            contended_atomics: most(&|one| one.serial_atomics) * requests.round_trip,
        }
    }
}
