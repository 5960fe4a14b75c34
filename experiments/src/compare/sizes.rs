//! The sizes of a sweep.

use std::str::FromStr;

#[derive(Clone, Debug, PartialEq)]
pub struct Sizes(Vec<u64>);

impl Sizes {
    pub fn iter(&self) -> impl Iterator<Item = u64> {
        self.0.iter().copied()
    }
}

impl FromStr for Sizes {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let sizes: Option<Vec<_>> = text.split(',').map(doublings).collect();
        sizes
            .map(|sizes| Self(sizes.concat()))
            .ok_or("expected sizes above zero, such as 256,1000 or 256..65536")
    }
}

/// `first..last` doubles from the first and ends with the last. One size stands for itself.
fn doublings(text: &str) -> Option<Vec<u64>> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let (first, last): (u64, u64) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
    let next = |&size: &u64| (size < last).then(|| size.saturating_mul(2).min(last));
    (1..=last)
        .contains(&first)
        .then(|| std::iter::successors(Some(first), next).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_double_and_end_on_their_last() {
        assert_eq!(
            "7, 256..1500".parse(),
            Ok(Sizes(vec![7, 256, 512, 1024, 1500]))
        );
    }

    #[test]
    fn empty_and_backward_ranges_are_refused() {
        for text in ["", "0", "0..8", "8..4", "4..", "big"] {
            assert!(text.parse::<Sizes>().is_err(), "{text}");
        }
    }
}
