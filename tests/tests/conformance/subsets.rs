//! The even split, against a plain walk through the cases.

use copycost_common::{Backend, Variant, Workload};
use copycost_subsets::Subsets;
use proptest::prelude::*;
use serde_json::json;

use crate::setups::{Setup, every_setup, seeded};

/// The first case with the greatest sum that is no more than the rest, as `--output` writes it.
fn plain_search(numbers: &[u64]) -> String {
    let mut sums = vec![0];
    for number in numbers {
        sums.extend(sums.clone().iter().map(|sum| sum + number));
    }
    let total = sums[sums.len() - 1];
    let best = sums.iter().filter(|&&sum| sum <= total - sum).max();
    let case = sums.iter().position(|sum| Some(sum) == best).unwrap();
    let row = |(bit, number)| format!("{number},{}\n", [2, 1][case >> bit & 1]);
    let rows: String = numbers.iter().enumerate().map(row).collect();
    format!("number,part\n{rows}")
}

fn assert_split(numbers: &[u64], setups: &[Setup], seed: u64) {
    let (workload, expected) = (Subsets::of(numbers).unwrap(), plain_search(numbers));
    for setup in setups {
        for variant in [Variant::Textbook, Variant::Tuned] {
            let (_, csv) = setup.run(&workload, variant, seed);
            assert_eq!(csv, expected, "{variant} {setup}");
        }
    }
}

#[test]
fn every_setup_finds_the_same_case() {
    let powers: Vec<_> = (1..=18u64).map(|base| base.pow(5)).collect();
    assert_split(&powers, &every_setup(), 0);
}

#[test]
fn a_tie_between_devices_goes_to_the_first_case() {
    assert_split(&[7; 17], &every_setup(), 1);
}

#[test]
fn numbers_at_the_limits() {
    let sets: [&[u64]; 5] = [
        &[0],
        &[u64::MAX],
        &[1 << 63, (1 << 63) - 1],
        &[0, 0, 0],
        &[1, 2, 4, 1 << 40],
    ];
    let setups = [Backend::Copy, Backend::Cpu].map(Setup::alone);
    for numbers in sets {
        assert_split(numbers, &setups, 0);
    }
}

#[test]
fn the_courses_thirty_powers_give_its_sums() {
    let workload = Subsets::of_powers(30).unwrap();
    let (record, _) = Setup::alone(Backend::ZeroCopy).run(&workload, Variant::Tuned, 0);
    assert_eq!(record.result["sums"], json!([66993712, 66993713]));
}

#[test]
fn a_worse_split_is_not_certified() {
    let workload = Subsets::of(&[3, 1, 4, 2]).unwrap();
    assert!(workload.verify(&0b0110).is_ok());
    for case in [0, 0b0100, 0b0101] {
        assert!(workload.verify(&case).is_err(), "{case:b}");
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_numbers_split_as_the_plain_search_does(
        numbers in (0..60u32).prop_flat_map(|bits| prop::collection::vec(0..=1u64 << bits, 1..=18)),
        setup in prop::sample::select(every_setup()),
        seed: u64,
    ) {
        assert_split(&numbers, &[setup], seed);
    }
}
