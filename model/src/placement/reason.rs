//! Why a buffer gets its place.

use copycost_common::{Backend, Bytes};
use copycost_libcuda::SMALL_COPY_BYTES;

use super::{BufferPlace, times::Times};

const SECTOR_BYTES: f64 = 32.0;

/// `gain` is that of mapping it, and `host_left` the room beside the buffers that are mapped.
pub fn of(times: &Times, index: usize, place: &BufferPlace, gain: f64, host_left: f64) -> String {
    let (buffer, accesses) = (&times.traffic.buffers[index], &place.accesses);
    let sizes = || buffer.uploads.iter().chain(&buffer.downloads);
    let copies: f64 = sizes().map(|(_, &count)| count as f64).sum();
    let copied: f64 = sizes()
        .map(|(&bytes, &count)| bytes as f64 * count as f64)
        .sum();
    let in_place = SECTOR_BYTES * (accesses.sectors_read + accesses.sectors_written);
    let [copied_size, in_place_size] = [copied, in_place].map(|bytes| Bytes::from(bytes as u64));

    if copies == 0.0 {
        return "the host never copies it, so it stays on the device".into();
    }
    if let Some(kernel) = &buffer.untraced_kernel {
        return format!("{kernel} ran untraced, and may use it");
    }
    if let Some(kernel) = &buffer.reloading_kernel {
        return format!(
            "{kernel} ran out of registers, and may read it more often than the trace shows"
        );
    }
    if place.place == Backend::ZeroCopy {
        return match () {
            () if gain < 0.0 => "the device has too little memory to hold it as well".into(),
            () if in_place < 0.8 * copied => {
                format!("kernels need only {in_place_size} of the {copied_size} that is copied")
            }
            () if copied / copies <= SMALL_COPY_BYTES as f64 => {
                "its copies are small, so their time is mostly latency".into()
            }
            () => "its traffic overlaps the kernels' other work".into(),
        };
    }
    if gain > 0.0 && buffer.bytes as f64 > host_left {
        return "the host has too little memory to map it".into();
    }
    if place.saving_seconds < 0.1 * place.copy_seconds {
        return "mapping it would gain too little to be sure of".into();
    }
    let limits = times.limits_of(index);
    let link = match () {
        () if accesses.atomics > accesses.half_line_reads + accesses.line_reads => {
            format!(
                "its {:.0} atomics would each cross the link twice",
                accesses.atomics
            )
        }
        () if in_place > 1.1 * copied => format!(
            "kernels would move {in_place_size} over the link, against {copied_size} in copies"
        ),
        () if accesses.partial_writes + accesses.half_line_reads
            > accesses.line_writes + accesses.line_reads =>
        {
            "its accesses are not coalesced, and small requests waste the link".into()
        }
        () => "a copy moves it as quickly".into(),
    };
    let causes = [
        (limits.reading + limits.writing, link),
        (
            limits.translating,
            "its accesses are scattered so widely that they would miss the TLB".into(),
        ),
        (
            limits.dependent_loads,
            format!(
                "kernels would wait for {:.0} dependent loads, one after another",
                accesses.dependent_loads
            ),
        ),
        (
            limits.contended_reads,
            "many multiprocessors would take turns to read the same cache lines over the link"
                .into(),
        ),
        (
            limits.contended_atomics,
            format!(
                "its {} would take turns on the same cache lines over the link",
                if accesses.atomics > 0.0 {
                    "atomics"
                } else {
                    "volatile loads"
                }
            ),
        ),
        (
            times.device_copies(index),
            "its memsets and device-to-device copies would cross the link".into(),
        ),
    ];
    causes
        .into_iter()
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .expect("there are causes")
        .1
}
