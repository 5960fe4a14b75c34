//! Where the valid copies of each part of an array are.

use std::ops::Range;

use rangemap::RangeMap;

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

/// The places that have a valid copy of each byte of an array.
pub(super) struct ValidCopies(RangeMap<usize, Places>);

impl ValidCopies {
    pub fn on_host() -> Self {
        Self([(0..usize::MAX, Places::only(Place::Host))].into())
    }

    /// The parts of `range` that are stale in `place`, and where each is valid.
    pub fn missing(&self, place: Place, range: &Range<usize>) -> Vec<(Range<usize>, Places)> {
        let stale = (self.0.overlapping(range)).filter(|(_, valid)| !valid.has(place));
        let within = stale.map(|(part, &valid)| (overlap(part, range), valid));
        within.filter(|(part, _)| !part.is_empty()).collect()
    }

    /// Notes that `place` has received `range`.
    pub fn share(&mut self, place: Place, range: &Range<usize>) {
        for (part, valid) in self.missing(place, range) {
            self.0.insert(part, Places(valid.0 | Places::only(place).0));
        }
    }

    /// Notes that `place` writes `range`, which makes every other copy stale.
    pub fn claim(&mut self, place: Place, range: &Range<usize>) {
        if !range.is_empty() {
            self.0.insert(range.clone(), Places::only(place));
        }
    }
}

pub(super) fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

#[cfg(test)]
mod tests {
    use super::{Place::*, *};

    fn gaps(valid_copies: &ValidCopies, place: Place) -> Vec<(Range<usize>, Option<usize>)> {
        let missing = valid_copies.missing(place, &(0..100)).into_iter();
        missing
            .map(|(run, places)| (run, places.first_device()))
            .collect()
    }

    #[test]
    fn a_write_makes_only_its_own_range_stale_elsewhere() {
        let mut valid_copies = ValidCopies::on_host();
        valid_copies.share(Device(0), &(0..100));
        valid_copies.claim(Device(62), &(10..20));
        assert_eq!(gaps(&valid_copies, Host), [(10..20, Some(62))]);
        assert_eq!(gaps(&valid_copies, Device(0)), [(10..20, Some(62))]);
        assert_eq!(
            gaps(&valid_copies, Device(62)),
            [(0..10, Some(0)), (20..100, Some(0))]
        );
    }

    #[test]
    fn neighbours_that_are_valid_in_the_same_places_need_one_copy() {
        let mut valid_copies = ValidCopies::on_host();
        valid_copies.claim(Device(1), &(50..100));
        valid_copies.claim(Device(1), &(0..50));
        assert_eq!(gaps(&valid_copies, Host), [(0..100, Some(1))]);
    }
}
