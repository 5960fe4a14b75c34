//! Both searches in plain Rust, on every core.

use std::array;

use multiversion::multiversion;
use rayon::prelude::*;

use crate::case::{Candidate, GROUP, best_near, chosen_sum, half_of};

/// Adds up every case afresh.
pub fn textbook(numbers: &[u64]) -> u64 {
    let half = half_of(numbers);
    search(numbers, |first| least_afresh(numbers, half, first))
}

/// Adds up each group's high bits once, and looks up its low bits.
pub fn tuned(numbers: &[u64]) -> u64 {
    let half = half_of(numbers);
    let low_sums = array::from_fn(|low| chosen_sum(numbers, low as u64));
    search(numbers, |first| {
        least_by_table(numbers, half, first, &low_sums)
    })
}

/// `least_from` gives the least shortfall in the group that starts at a case.
fn search(numbers: &[u64], least_from: impl Fn(u64) -> u64 + Sync) -> u64 {
    let groups = (1u64 << numbers.len()).div_ceil(GROUP);
    let firsts = (0..groups).into_par_iter().map(|group| group * GROUP);
    let best = firsts.map(|first| (least_from(first), first)).min();
    best_near(numbers, best.expect("there is a group").1)
}

#[multiversion(targets = "simd")]
fn least_afresh(numbers: &[u64], half: u64, first: u64) -> u64 {
    (first..first + GROUP).fold(u64::MAX, |least, case| {
        least.min(Candidate::new(numbers, half, case).shortfall)
    })
}

#[multiversion(targets = "simd")]
fn least_by_table(numbers: &[u64], half: u64, first: u64, low_sums: &[u64; GROUP as usize]) -> u64 {
    let room = Candidate::new(numbers, half, first).shortfall;
    let shortfalls = low_sums.iter().map(|&sum| room.wrapping_sub(sum));
    shortfalls.fold(u64::MAX, u64::min)
}
