//! The checks. A process checks its own part against all the keys, and trusts no other process.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    iter::zip,
    ops::Range,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use anyhow::{Result, ensure};
use copycost_common::HostBuffer;
use rayon::prelude::*;

use crate::{
    Class,
    answer::Answer,
    class::{PASSES, Probe},
    generator::{Edits, KEYS_PER_TASK, generate},
    keys::Keys,
};

/// `rank` is this process's, in a job.
pub fn verify(keys: &Keys, answer: &Answer, rank: Option<usize>) -> Result<()> {
    let all = answer.values(None);
    let has_no_gap = answer
        .owned
        .windows(2)
        .all(|pair| pair[0].end == pair[1].start);
    let covers = |&key: &u32| all.contains(&key.into());
    ensure!(
        has_no_gap && covers(keys.values.start()) && covers(keys.values.end()),
        "the ranks do not own every value once: {:?}",
        answer.owned
    );
    let values = answer.values(rank);
    let Some(class) = keys.class else {
        return sorted(&keys.held, &values, &answer.words);
    };
    if let Some(failure) = partial_checks(class, answer).flatten().next() {
        anyhow::bail!(failure);
    }
    full(class, &values, &answer.words)
}

/// For each probe in each pass, what is wrong with its rank.
pub fn partial_checks(class: Class, answer: &Answer) -> impl Iterator<Item = Option<String>> {
    let check = |pass, (probe, found): (Probe, u32)| {
        let (index, expected) = (probe.index, probe.rank_in(pass));
        (i64::from(found) != expected)
            .then(|| format!("in pass {pass}, key {index} has rank {found}, not {expected}"))
    };
    zip(1.., answer.probes).flat_map(move |(pass, found)| {
        zip(class.probes(), found).map(move |pair| check(pass, pair))
    })
}

/// NPB's full verification: every key is placed by its rank, and they must then be in order.
fn full(class: Class, values: &Range<u64>, ranks: &[u32]) -> Result<()> {
    let count = values.end - values.start;
    ensure!(
        ranks.len() as u64 == count,
        "{count} values have {} ranks",
        ranks.len()
    );
    let below = count_keys(class, |key| u64::from(key) < values.start);
    let own = count_keys(class, |key| values.contains(&key.into()));
    HostBuffer::<u32>::check_room("full verification", (own + ranks.len()) as u128)?;

    let next_places: Vec<_> = ranks.par_iter().map(|&rank| AtomicU32::new(rank)).collect();
    let placed: Vec<_> = (0..own)
        .into_par_iter()
        .map(|_| AtomicU32::new(u32::MAX))
        .collect();
    let fitted = count_keys(class, |key| {
        let next_place = next_places.get(key.wrapping_sub(values.start as u32) as usize);
        let place = next_place.map(|next| next.fetch_add(1, Relaxed) as usize);
        let place = place.and_then(|place| placed.get(place.checked_sub(below)?));
        place.map(|place| place.store(key, Relaxed)).is_some()
    });
    let placed: Vec<_> = placed.into_iter().map(AtomicU32::into_inner).collect();
    ensure!(
        fitted == own && placed.last() != Some(&u32::MAX) && placed.is_sorted(),
        "the keys are not in order when placed by their ranks"
    );

    // That leaves the ranks of values that no key has.
    let ends = next_places.into_iter().map(AtomicU32::into_inner);
    let expected = [below as u32].into_iter().chain(ends);
    match zip(ranks, expected).position(|(&rank, expected)| rank != expected) {
        Some(wrong) => anyhow::bail!("the rank of {} is wrong", values.start + wrong as u64),
        None => Ok(()),
    }
}

/// The keys of the last pass that `counts` accepts. They are made afresh, since a process may hold only some.
fn count_keys(class: Class, counts: impl Fn(u32) -> bool + Sync) -> usize {
    let count = |first| {
        let (mut keys, mut count) = ([0; KEYS_PER_TASK], 0);
        generate(class, first, &mut keys);
        Edits::new(class, PASSES, first).for_each(&keys, |key| count += usize::from(counts(key)));
        count
    };
    (0..class.keys())
        .into_par_iter()
        .step_by(KEYS_PER_TASK)
        .map(count)
        .sum()
}

/// The keys must ascend, and have the count and the sum of hashes of the input's keys with these values.
fn sorted(input: &[u32], values: &Range<u64>, output: &[u32]) -> Result<()> {
    ensure!(output.is_sorted(), "the keys are not in order");
    let own = input
        .par_iter()
        .filter(|&&key| values.contains(&key.into()));
    ensure!(
        fingerprint(own) == fingerprint(output.par_iter()),
        "the sorted keys are not the input's"
    );
    Ok(())
}

fn fingerprint<'a>(keys: impl ParallelIterator<Item = &'a u32>) -> (usize, u64) {
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    keys.map(|key| (1, hasher.hash_one(key)))
        .reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1.wrapping_add(b.1)))
}

#[cfg(test)]
mod tests {
    use copycost_common::{Backend, Runner, Variant, Workload};

    use super::*;
    use crate::Sort;

    /// Why the answer is refused once `spoil` has changed it.
    fn refusal(sort: &Sort, spoil: impl FnOnce(&mut Answer)) -> String {
        let mut runner = Runner::set_up(sort, Variant::Tuned, Backend::Cpu, None).unwrap();
        runner.run().unwrap();
        let mut answer = runner.answer().unwrap().clone();
        spoil(&mut answer);
        sort.verify(&answer).unwrap_err().to_string()
    }

    #[test]
    fn each_check_of_the_benchmark_can_fail() {
        let sort = Sort::of_class(Class::S).unwrap().with_ranks(3);
        let refusal = |spoil: fn(&mut Answer)| refusal(&sort, spoil);
        assert!(refusal(|answer| answer.owned[1].start += 1).contains("every value once"));
        assert!(refusal(|answer| answer.probes[6][2] += 1).contains("in pass 7, key 23627"));
        assert!(refusal(|answer| answer.words[1000] += 1).contains("not in order"));
        assert!(refusal(|answer| answer.words[1000] -= 1).contains("not in order"));
        assert!(refusal(|answer| answer.words[2047] += 1).contains("not in order"));
        assert!(refusal(|answer| answer.words[20] += 1).contains("the rank of 20"));
        assert!(refusal(|answer| answer.words.truncate(9)).contains("have 9 ranks"));
    }

    #[test]
    fn keys_that_are_out_of_order_lost_or_changed_are_refused() {
        let sort = Sort::of_keys(&[5, 1, 9, 5]).unwrap();
        assert!(refusal(&sort, |answer| answer.words.swap(0, 1)).contains("not in order"));
        assert!(refusal(&sort, |answer| answer.words.dedup()).contains("not the input's"));
        let same_sum = |answer: &mut Answer| answer.words = vec![1, 4, 6, 9];
        assert!(refusal(&sort, same_sum).contains("not the input's"));
    }
}
