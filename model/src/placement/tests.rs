//! Launches whose counts are written by hand, priced with the bundled profile.

use copycost_common::Profile;
use copycost_trace::traffic::LaunchTraffic;

use super::*;

#[test]
fn kernels_that_may_reload_or_race_are_named_and_a_reloaded_buffer_keeps_its_copy() {
    let placement = |is_doubtful: bool| {
        let table = Buffer {
            uploads: [(1 << 20, 1)].into(),
            reloading_kernel: is_doubtful.then(|| "filter".into()),
            ..Buffer::default()
        };
        let launch = LaunchTraffic {
            kernel: "link".into(),
            resident_warps: 1.0,
            may_race: is_doubtful,
            ..LaunchTraffic::default()
        };
        let traffic = Traffic {
            buffers: vec![table],
            launches: vec![launch],
            ..Traffic::default()
        };
        let costs = AccessCosts::of(&Profile::bundled()).unwrap();
        Placement::of(&traffic, &costs, &[], Room::UNLIMITED)
    };
    let [plain, doubtful] = [false, true].map(placement);
    assert_eq!(
        (plain.buffers[0].place, plain.doubts.len()),
        (Backend::ZeroCopy, 0)
    );
    assert_eq!(doubtful.buffers[0].place, Backend::Copy);
    assert!(
        doubtful.buffers[0]
            .reason
            .starts_with("filter ran out of registers")
    );
    assert!(doubtful.doubts[0].contains("for filter: ptxas"));
    assert!(doubtful.doubts[1].contains("for link: threads"));
}

/// The zero-copy time of a launch that reads and writes so many lines of one buffer.
fn mapped_seconds(
    [line_reads, line_writes]: [f64; 2],
    congested_writes: f64,
    store_steps: f64,
) -> f64 {
    let accesses = Accesses {
        line_reads,
        line_writes,
        congested_writes,
        ..Accesses::default()
    };
    let traffic = Traffic {
        buffers: vec![Buffer {
            uploads: [(1, 1)].into(),
            ..Buffer::default()
        }],
        launches: vec![LaunchTraffic {
            resident_warps: 1.0,
            store_steps,
            buffers: [(0, accesses)].into(),
            ..LaunchTraffic::default()
        }],
        ..Traffic::default()
    };
    let costs = AccessCosts::of(&Profile::bundled()).unwrap();
    Placement::of(&traffic, &costs, &[], Room::UNLIMITED).kernels[0].zero_copy_seconds
}

#[test]
fn reads_overlap_writes_only_if_stores_come_in_several_steps() {
    let reading = mapped_seconds([1e6, 0.0], 0.0, 1.0);
    let [once, often] = [1.0, 100.0].map(|steps| mapped_seconds([1e6; 2], 0.0, steps) / reading);
    assert!(once > 1.7 && often < 1.5, "{once} {often}");
}

#[test]
fn stores_stop_merging_only_in_a_long_launch_that_mapped_reads_do_not_pace() {
    let slowdown = |lines: [f64; 2]| {
        mapped_seconds(lines, 30.0 * lines[1], 100.0) / mapped_seconds(lines, 0.0, 100.0)
    };
    assert_eq!([slowdown([0.0, 1e3]), slowdown([2e6, 1e6])], [1.0; 2]);
    assert!(slowdown([0.0, 1e6]) > 10.0);
}
