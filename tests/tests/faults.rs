//! Devices that fail: each failure is named, and leaves nothing allocated or pinned.

use copycost_common::{Backend, Devices, Runner, Variant};
use copycost_dijkstra::Dijkstra;
use copycost_graph::GraphArgs;
use copycost_tests::assert_mentions;

/// The error, if any, from a search of a 256 KiB matrix on a machine with these settings.
fn failure(cards: usize, settings: &str, backend: Backend, variant: Variant) -> Option<String> {
    let workload = Dijkstra::load(
        &GraphArgs::generated("complete:256", 1).unwrap(),
        None,
        &[],
        None,
    )
    .unwrap();
    let devices = Devices::simulated(cards, settings).unwrap();
    let outcome = Runner::set_up(&workload, variant, backend, Some(&devices))
        .and_then(|mut runner| runner.run());
    assert_eq!(
        devices.simulated_bytes_in_use(),
        Some(0),
        "{settings} leaks under {variant} {backend}"
    );
    outcome.err().map(|error| format!("{error:#}"))
}

#[test]
fn a_matrix_larger_than_one_card_fits_on_three_or_in_mapped_memory() {
    for variant in [Variant::Textbook, Variant::Tuned] {
        let on = |cards, backend| failure(cards, "device-bytes=130000", backend, variant);
        assert_mentions!(
            on(1, Backend::Copy).unwrap(),
            "adjacency matrix needs 256 KiB of device memory"
        );
        assert_eq!(
            (on(3, Backend::Peer), on(1, Backend::ZeroCopy)),
            (None, None)
        );
    }
}

#[test]
fn memory_that_runs_out_midway_through_set_up_is_named() {
    let on = |settings, backend| failure(1, settings, backend, Variant::Textbook);
    assert_mentions!(
        on("pinned-bytes=100000", Backend::ZeroCopy).unwrap(),
        "256 KiB of pinned host memory",
        "--backend pageable"
    );
    assert_mentions!(
        on("pinned-bytes=262144", Backend::Copy).unwrap(),
        "distances",
        "pinned host memory"
    );
    assert_mentions!(
        on("device-bytes=262144", Backend::Pageable).unwrap(),
        "distances",
        "device memory"
    );
    assert_eq!(on("pinned-bytes=0", Backend::Pageable), None);
}

#[test]
fn peer_never_takes_a_detour_through_the_host() {
    let on = |cards, backend| failure(cards, "peer-access=false", backend, Variant::Tuned);
    assert_mentions!(on(1, Backend::Peer).unwrap(), "two or more devices");
    assert_mentions!(
        on(2, Backend::Peer).unwrap(),
        "device 0",
        "cannot reach device 1"
    );
    assert_eq!(on(2, Backend::Copy), None);
}

#[test]
fn an_old_driver_or_card_is_told_what_it_has_and_needs() {
    for code in [222, 218] {
        let failure = failure(
            1,
            &format!("module-load-error={code}"),
            Backend::Copy,
            Variant::Tuned,
        )
        .unwrap();
        assert_mentions!(
            failure,
            &format!("CUDA error {code}"),
            "it has compute capability",
            "driver 550"
        );
    }
}

#[test]
fn a_launch_can_fail_at_any_point() {
    for backend in [
        Backend::ZeroCopy,
        Backend::Copy,
        Backend::Pageable,
        Backend::Peer,
    ] {
        for variant in [Variant::Textbook, Variant::Tuned] {
            for launch in 0..6 {
                let failure = failure(2, &format!("failing-launch={launch}"), backend, variant);
                assert_mentions!(failure.unwrap(), "failed on device", "CUDA error 719");
            }
        }
    }
}
