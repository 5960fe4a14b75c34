//! Which bytes of an allocation have been written.

use std::ops::Range;

/// One bit for each byte.
pub struct Written(Vec<u64>);

impl Written {
    pub fn nothing(bytes: usize) -> Self {
        Self(vec![0; bytes.div_ceil(64)])
    }

    #[inline(always)]
    pub fn insert(&mut self, bytes: Range<usize>) {
        for (word, bits) in words(bytes) {
            self.0[word] |= bits;
        }
    }

    pub fn remove(&mut self, bytes: Range<usize>) {
        for (word, bits) in words(bytes) {
            self.0[word] &= !bits;
        }
    }

    /// The first of these bytes that was never written.
    #[inline(always)]
    pub fn first_gap(&self, bytes: Range<usize>) -> Option<usize> {
        for (word, bits) in words(bytes) {
            let missing = bits & !self.0[word];
            if missing != 0 {
                return Some(word * 64 + missing.trailing_zeros() as usize);
            }
        }
        None
    }
}

/// The words that a range touches, each with the range's bits in it.
#[inline(always)]
fn words(mut rest: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    std::iter::from_fn(move || {
        let (word, first) = (rest.start / 64, rest.start % 64);
        let count = rest.len().min(64 - first);
        rest.start += count;
        (count > 0).then(|| (word, u64::MAX >> (64 - count) << first))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn agrees_with_a_flag_for_each_byte(
            edits in prop::collection::vec((any::<bool>(), 0..150usize, 0..150usize), 0..8),
            (start, length) in (0..150usize, 0..150usize),
        ) {
            let (mut written, mut flags) = (Written::nothing(300), [false; 300]);
            for (insert, start, length) in edits {
                let edit = if insert { Written::insert } else { Written::remove };
                edit(&mut written, start..start + length);
                flags[start..start + length].fill(insert);
            }
            let expected = (start..start + length).find(|&byte| !flags[byte]);
            prop_assert_eq!(written.first_gap(start..start + length), expected);
        }
    }
}
