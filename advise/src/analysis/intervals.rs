//! Sets of times, in nanoseconds.

use std::ops::Range;

use rangemap::RangeSet;

pub fn union(ranges: impl IntoIterator<Item = Range<u64>>) -> RangeSet<u64> {
    ranges
        .into_iter()
        .filter(|range| !range.is_empty())
        .collect()
}

pub fn seconds(ranges: impl IntoIterator<Item = Range<u64>>) -> f64 {
    ranges
        .into_iter()
        .map(|range| range.end.saturating_sub(range.start) as f64)
        .fold(0.0, |sum, length| sum + length / 1e9)
}

/// The parts of a range that are not in the set.
pub fn outside(range: Range<u64>, set: &RangeSet<u64>) -> Vec<Range<u64>> {
    if range.is_empty() {
        Vec::new()
    } else {
        set.gaps(&range).collect()
    }
}

/// The wall time that some processes' times come to. Of those that ran at once, only the longest counts.
pub fn wall_time(mut times: Vec<(Range<u64>, f64)>) -> f64 {
    times.sort_by_key(|(lifetime, _)| lifetime.start);
    let mut groups: Vec<(u64, f64)> = Vec::new();
    for (lifetime, time) in times {
        match groups.last_mut() {
            Some((end, longest)) if lifetime.start < *end => {
                (*end, *longest) = (lifetime.end.max(*end), time.max(*longest))
            }
            _ => groups.push((lifetime.end, time)),
        }
    }
    groups.iter().fold(0.0, |sum, (_, time)| sum + time)
}
