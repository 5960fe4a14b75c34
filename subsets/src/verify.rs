//! The best sum by meeting in the middle, which shares nothing with the searches.

/// The greatest sum of some of the numbers that is at most half their total.
pub fn best_lighter_sum(numbers: &[u64]) -> u64 {
    let half = numbers.iter().sum::<u64>() / 2;
    let (left, right) = numbers.split_at(numbers.len() / 2);
    let mut partners = every_sum(right);
    partners.sort_unstable();
    let completed = |sum: u64| {
        let room = half.checked_sub(sum)?;
        let fitting = &partners[..partners.partition_point(|&partner| partner <= room)];
        Some(sum + fitting.last()?)
    };
    every_sum(left)
        .into_iter()
        .filter_map(completed)
        .fold(0, u64::max)
}

fn every_sum(numbers: &[u64]) -> Vec<u64> {
    numbers.iter().fold(vec![0], |sums, number| {
        sums.iter().flat_map(|&sum| [sum, sum + number]).collect()
    })
}
