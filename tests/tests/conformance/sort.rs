//! Integer Sort against NPB's published values, and users' keys against the standard library's sort.

use copycost_common::{Backend, Variant};
use copycost_sort::{Class, Sort};
use proptest::prelude::*;

use crate::setups::{Setup, VARIANTS, a_few_setups, every_setup, has_real_cards, seeded};

const CPU: Setup = Setup::alone(Backend::Cpu);

fn keys_in(text: &str) -> Vec<u32> {
    text.lines().map(|line| line.parse().unwrap()).collect()
}

fn assert_sorted(sort: &Sort, keys: &[u32], setups: &[Setup], seed: u64) {
    let mut expected = keys.to_vec();
    expected.sort();
    for setup in setups {
        for variant in VARIANTS {
            let (_, text) = setup.run(sort, variant, seed);
            assert!(keys_in(&text) == expected, "{variant} {setup}");
        }
    }
}

/// Class S after its ten passes' edits, a draw at a time.
fn keys_of_class_s() -> Vec<u32> {
    let mut state = 314_159_265_u128;
    let mut draw = |_| {
        state = state * 1_220_703_125 % (1 << 46);
        state as f64 / (1u64 << 46) as f64
    };
    let key = |_| (512.0 * (0..4).map(&mut draw).sum::<f64>()) as u32;
    let mut keys: Vec<_> = (0..1 << 16).map(key).collect();
    assert_eq!(keys.iter().sum::<u32>(), 67_027_849);
    for pass in 1..=10 {
        (keys[pass], keys[pass + 10]) = (pass as u32, 2048 - pass as u32);
    }
    keys
}

#[test]
fn every_setup_ranks_class_s() {
    let sort = Sort::of_class(Class::S).unwrap();
    assert_sorted(&sort, &keys_of_class_s(), &every_setup(), 0);
}

#[test]
fn the_edited_keys_can_lie_with_two_ranks() {
    let setup = Setup::new(Backend::Copy, "0.02,99.98,0");
    let sort = Sort::of_class(Class::S).unwrap();
    assert_sorted(&sort, &keys_of_class_s(), &[setup], 1);
}

#[test]
fn any_number_of_ranks_on_the_cpu() {
    for ranks in [1, 2, 3, 7, 40] {
        let sort = Sort::of_class(Class::S).unwrap().with_ranks(ranks);
        assert_sorted(&sort, &keys_of_class_s(), &[CPU], 0);
        let keys = [7, 0, 7, 3, 9, 3, 3, 1, 8, 5];
        let sort = Sort::of_keys(&keys).unwrap().with_ranks(ranks);
        assert_sorted(&sort, &keys, &[CPU], 0);
    }
}

#[test]
fn larger_classes_pass_their_published_checks() {
    let (classes, setups): (&[_], _) = match has_real_cards() {
        true => (&[Class::W, Class::A], a_few_setups().into()),
        false => (&[Class::W], vec![CPU]),
    };
    for &class in classes {
        let sort = Sort::of_class(class).unwrap().with_ranks(3);
        for (setup, variant) in setups
            .iter()
            .flat_map(|setup| VARIANTS.map(|variant| (setup, variant)))
        {
            let (record, _) = setup.run(&sort, variant, 0);
            assert_eq!(
                record.result["partial_checks_passed"], 50,
                "{class:?} {variant} {setup}"
            );
        }
    }
}

#[test]
fn textbook_moves_the_keys_in_every_pass_and_tuned_once() {
    const KEYS: u64 = 4 << 16;
    let sort = Sort::of_class(Class::S).unwrap();
    let moved = |variant| {
        let traffic = Setup::alone(Backend::Copy).run(&sort, variant, 0).0.traffic;
        [traffic.bytes_to_device / KEYS, traffic.bytes_to_host / KEYS]
    };
    assert_eq!(VARIANTS.map(moved), [[10, 10], [1, 0]]);
}

#[test]
fn the_exchange_takes_the_backends_route() {
    let keys: Vec<_> = (0..20_000).map(|index| index % 2 * 1000).collect();
    let sort = Sort::of_keys(&keys).unwrap();
    let moved = |backend| {
        let (record, _) = Setup::new(backend, "50,50").run(&sort, Variant::Tuned, 0);
        assert_eq!(record.effort.bytes_exchanged, Some(2 * 40_000));
        let traffic = record.traffic;
        [traffic.bytes_to_device, traffic.bytes_peer].map(|bytes| bytes / 40_000)
    };
    let backends = [Backend::ZeroCopy, Backend::Copy, Backend::Peer];
    assert_eq!(backends.map(moved), [[0, 0], [3, 0], [2, 1]]);
}

#[test]
fn every_setup_sorts_keys_that_fill_several_tiles() {
    let keys: Vec<_> = (0..70_001u32)
        .map(|index| index.wrapping_mul(2_654_435_761))
        .collect();
    assert_sorted(&Sort::of_keys(&keys).unwrap(), &keys, &every_setup(), 2);
}

#[test]
fn keys_of_any_distribution() {
    let crowd_and_outlier = (0..9000).map(|index| if index == 77 { u32::MAX } else { index % 5 });
    let sets = [
        vec![u32::MAX],
        vec![u32::MAX, 0],
        vec![u32::MAX, u32::MAX - 2, u32::MAX - 1],
        vec![7; 70_000],
        (0..9000).rev().collect(),
        crowd_and_outlier.collect(),
    ];
    for keys in sets {
        assert_sorted(&Sort::of_keys(&keys).unwrap(), &keys, &a_few_setups(), 3);
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_keys_sort_as_the_standard_library_does(
        leads in (0..32u32).prop_flat_map(|bits| prop::collection::vec(0..=u32::MAX >> bits, 1..600)),
        least: u32,
        setup in prop::sample::select(every_setup()),
        seed: u64,
    ) {
        let keys: Vec<_> = leads.iter().map(|lead| lead.wrapping_add(least)).collect();
        assert_sorted(&Sort::of_keys(&keys).unwrap(), &keys, &[setup], seed);
    }
}
