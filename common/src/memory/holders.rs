//! Who holds the present contents of each part of an array.

use std::ops::Range;

/// The host's memory, or a device's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Host,
    Device(usize),
}

/// A set of places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Places(u64);

impl Places {
    fn only(place: Place) -> Self {
        Self(match place {
            Place::Host => 1,
            Place::Device(index) => 2 << index,
        })
    }

    fn has(self, place: Place) -> bool {
        self.0 & Self::only(place).0 != 0
    }

    pub fn first_device(self) -> Option<usize> {
        (self.0 > 1).then(|| (self.0 >> 1).trailing_zeros() as usize)
    }
}

/// Runs of bytes that cover an array in order. Neighbours differ in their holders.
pub(super) struct Holders(Vec<(Range<usize>, Places)>);

impl Holders {
    pub fn on_host(bytes: usize) -> Self {
        Self(vec![(0..bytes, Places::only(Place::Host))])
    }

    /// The runs within `range` that `place` lacks, and who has each.
    pub fn missing(&self, place: Place, range: &Range<usize>) -> Vec<(Range<usize>, Places)> {
        let lacking = self.0.iter().filter(|(_, holders)| !holders.has(place));
        let within = lacking.map(|(run, holders)| (overlap(run, range), *holders));
        within.filter(|(run, _)| !run.is_empty()).collect()
    }

    /// Notes that `place` has received `range`.
    pub fn share(&mut self, place: Place, range: &Range<usize>) {
        self.change(range, |holders| Places(holders.0 | Places::only(place).0));
    }

    /// Notes that `place` writes `range`, which makes every other copy stale.
    pub fn claim(&mut self, place: Place, range: &Range<usize>) {
        self.change(range, |_| Places::only(place));
    }

    fn change(&mut self, range: &Range<usize>, change: impl Fn(Places) -> Places) {
        let mut runs: Vec<(Range<usize>, Places)> = Vec::with_capacity(self.0.len() + 2);
        for (run, holders) in &self.0 {
            let parts = [
                (overlap(run, &(0..range.start)), *holders),
                (overlap(run, range), change(*holders)),
                (overlap(run, &(range.end..usize::MAX)), *holders),
            ];
            for (part, holders) in parts.into_iter().filter(|(part, _)| !part.is_empty()) {
                match runs.last_mut() {
                    Some((last, theirs)) if *theirs == holders => last.end = part.end,
                    _ => runs.push((part, holders)),
                }
            }
        }
        self.0 = runs;
    }
}

pub(super) fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

#[cfg(test)]
mod tests {
    use super::{Place::*, *};

    fn gaps(holders: &Holders, place: Place) -> Vec<(Range<usize>, Option<usize>)> {
        let missing = holders.missing(place, &(0..100)).into_iter();
        missing
            .map(|(run, places)| (run, places.first_device()))
            .collect()
    }

    #[test]
    fn a_write_makes_only_its_own_range_stale_elsewhere() {
        let mut holders = Holders::on_host(100);
        holders.share(Device(0), &(0..100));
        holders.claim(Device(62), &(10..20));
        assert_eq!(gaps(&holders, Host), [(10..20, Some(62))]);
        assert_eq!(gaps(&holders, Device(0)), [(10..20, Some(62))]);
        assert_eq!(
            gaps(&holders, Device(62)),
            [(0..10, Some(0)), (20..100, Some(0))]
        );
    }

    #[test]
    fn neighbours_with_the_same_holders_need_one_copy() {
        let mut holders = Holders::on_host(100);
        holders.claim(Device(1), &(50..100));
        holders.claim(Device(1), &(0..50));
        assert_eq!(gaps(&holders, Host), [(0..100, Some(1))]);
    }
}
