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
    let workload = args.load().unwrap();
    [Backend::ZeroCopy, Backend::Copy, Backend::Pageable].map(|backend| {
        let two_runs = |settings: &str| {
            let devices = Devices::simulated(cards, settings).unwrap();
            let mut runner = Runner::set_up(&workload, variant, backend, Some(&devices)).unwrap();
            (runner.run().unwrap(), runner.run())
        };
        let (first, second) = two_runs("");
        let launches = first.traffic.launches + second.unwrap().traffic.launches;
        let (_, second) = two_runs(&format!("skipped-launch={}", launches - 1));
        let failure = second.expect_err(&format!("{flags}: {variant} {backend}"));
        format!("{failure:#}")
    })
}

#[test]
fn a_skipped_strip_of_the_fractal_is_caught() {
    for variant in [Variant::Textbook, Variant::Tuned] {
        for failure in failures::<copycost_fractal::Args>("32 --height 24", variant, 2) {
            assert_mentions!(failure, "cannot be certified", "the pixel in row 12");
        }
    }
}
