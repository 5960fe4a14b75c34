//! A repeated run that skips work must fail, although the run before it left the right answer in its arrays.

use clap::Parser;
use copycost_common::{Backend, Devices, Runner, Variant, WorkloadArgs};
use copycost_tests::assert_mentions;

#[derive(Parser)]
struct Flags<A: clap::Args> {
    #[command(flatten)]
    args: A,
}

/// Under each backend, why the second run fails when its last launch silently does nothing.
fn failures<A: WorkloadArgs>(flags: &str, variant: Variant, cards: usize) -> [String; 3] {
    let args = Flags::<A>::parse_from(["test"].into_iter().chain(flags.split(' '))).args;
    failures_before(0, &args.load().unwrap(), variant, cards)
}

/// The same for the launch that has `later` others after it.
fn failures_before<W: copycost_common::Workload>(
    later: u64,
    workload: &W,
    variant: Variant,
    cards: usize,
) -> [String; 3] {
    [Backend::ZeroCopy, Backend::Copy, Backend::Pageable].map(|backend| {
        let two_runs = |settings: &str| {
            let devices = Devices::simulated(cards, settings).unwrap();
            let mut runner = Runner::set_up(workload, variant, backend, Some(&devices)).unwrap();
            (runner.run().unwrap(), runner.run())
        };
        let (first, second) = two_runs("");
        let launches = first.traffic.launches + second.unwrap().traffic.launches;
        let (_, second) = two_runs(&format!("skipped-launch={}", launches - 1 - later));
        let failure = second.expect_err(&format!("{}: {variant} {backend}", W::NAME));
        format!("{failure:#}")
    })
}

#[test]
fn skipped_subsets_are_caught() {
    for variant in [Variant::Textbook, Variant::Tuned] {
        for failure in failures::<copycost_subsets::Args>("--powers 12", variant, 1) {
            assert_mentions!(failure, "cannot be certified", "the lighter part");
        }
    }
}

#[test]
fn bodies_that_a_run_did_not_deliver_are_caught() {
    for cards in [1, 2] {
        for failure in
            failures::<copycost_nbody::Args>("--bodies 40 --steps 1", Variant::Tuned, cards)
        {
            assert_mentions!(failure, "cannot be certified", "in step 1");
        }
    }
}

#[test]
fn skipped_ranks_and_a_skipped_digit_of_a_sort_are_caught() {
    let keys = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&keys, "7 0 9 3").unwrap();
    for (flags, cause) in [
        ("--class S", "not in order"),
        (keys.path().to_str().unwrap(), "not the input's"),
    ] {
        for failure in failures::<copycost_sort::Args>(flags, Variant::Tuned, 1) {
            assert_mentions!(failure, "cannot be certified", cause);
        }
    }
}

#[test]
fn a_skipped_strip_of_the_fractal_is_caught() {
    for variant in [Variant::Textbook, Variant::Tuned] {
        for failure in failures::<copycost_fractal::Args>("32 --height 24", variant, 2) {
            assert_mentions!(failure, "cannot be certified", "the pixel in row 12");
        }
    }
}

#[test]
fn skipped_shortest_paths_are_caught() {
    use copycost_dijkstra::{Args, all_pairs, min_plus};
    let flags = "--generate grid:4";
    let all = [
        failures::<Args>(flags, Variant::Tuned, 2),
        failures::<Args>("--generate complete:1", Variant::Textbook, 1),
        failures::<min_plus::Args>(flags, Variant::Textbook, 2),
        failures::<min_plus::Args>(flags, Variant::Tuned, 2),
        failures::<all_pairs::Args>(flags, Variant::Tuned, 1),
    ];
    for failure in all.as_flattened() {
        assert_mentions!(failure, "cannot be certified");
    }
}

#[test]
fn a_skipped_answer_of_a_graph_workload_is_caught() {
    use copycost_graph::{Components, GraphArgs, IndependentSet, flow};
    let grid = GraphArgs::generated("grid:4", 1).unwrap();
    let flags = "--generate grid:4";
    // The last launch of components and of mis only publishes their work counters.
    let all = [
        failures_before(1, &Components::load(&grid).unwrap(), Variant::Tuned, 1),
        failures_before(1, &IndependentSet::load(&grid).unwrap(), Variant::Tuned, 1),
        failures::<flow::Args>(flags, Variant::Textbook, 1),
        failures::<flow::Args>(flags, Variant::Tuned, 1),
    ];
    for failure in all.as_flattened() {
        assert_mentions!(failure, "cannot be certified");
    }
}
