//! How work is divided among devices.

use std::{fmt, ops::Range, str::FromStr};

use crate::{
    error::{Error, Result},
    io::joined,
};

/// What `--split` asks for: each device's share in per cent (`60,40`), or `auto`.
#[derive(Clone, Debug, PartialEq)]
pub struct Split(pub(crate) Option<Shares>);

impl Split {
    /// How many devices it is for; `None` for `auto`, which suits any number.
    pub fn devices(&self) -> Option<usize> {
        self.0.as_ref().map(|shares| shares.0.len())
    }

    /// The split from a workload's own arguments or from `--split`, which may not both give one.
    pub fn either(own: Option<Self>, flag: Option<&Self>) -> Result<Option<Self>> {
        match (own, flag) {
            (Some(own), Some(flag)) => Err(Error::Setting(format!(
                "give the shares {own} or --split {flag}, not both"
            ))),
            (own, flag) => Ok(own.or(flag.cloned())),
        }
    }
}

impl FromStr for Split {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.eq_ignore_ascii_case("auto") {
            return Ok(Self(None));
        }
        let share = |word: &str| word.trim().parse().ok().filter(|&share: &f64| share >= 0.0);
        let shares: Option<Vec<f64>> = text.split(',').map(share).collect();
        let expected = "expected a share for each device, such as 60,40, or auto";
        let shares = shares.ok_or_else(|| Error::Setting(expected.into()))?;
        let total: f64 = shares.iter().sum();
        // Thirds cannot be written exactly.
        if (total - 100.0).abs() > 0.11 {
            let total = (total * 1e6).round() / 1e6;
            return Err(Error::Setting(format!(
                "the shares must sum to 100, not {total}"
            )));
        }
        Ok(Self(Some(Shares(shares))))
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(shares) = &self.0 else {
            return f.pad("auto");
        };
        f.pad(&joined(shares.rounded(), ","))
    }
}

/// Per cent of the work for each device.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Shares(pub Vec<f64>);

impl Shares {
    pub fn in_proportion(weights: impl IntoIterator<Item = f64>) -> Self {
        let weights: Vec<_> = weights.into_iter().collect();
        let total: f64 = weights.iter().sum();
        Self(
            weights
                .iter()
                .map(|weight| 100.0 * weight / total)
                .collect(),
        )
    }

    pub fn rounded(&self) -> Vec<f64> {
        self.0
            .iter()
            .map(|share| (share * 100.0).round() / 100.0)
            .collect()
    }

    /// Cuts `0..count` into one run for each share. A run may be empty.
    pub fn ranges(&self, count: usize) -> Vec<Range<usize>> {
        let total: f64 = self.0.iter().sum();
        let (mut through, mut start) = (0.0, 0);
        let next = |share: &f64| {
            through += share;
            let end = (through / total * count as f64).round() as usize;
            std::mem::replace(&mut start, end)..end
        };
        self.0.iter().map(next).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_follow_the_shares_and_leave_no_gap() {
        let ranges = |text: &str, count| text.parse::<Split>().unwrap().0.unwrap().ranges(count);
        assert_eq!(ranges("60,40", 10), [0..6, 6..10]);
        assert_eq!(ranges("33.3,33.3,33.3", 100), [0..33, 33..67, 67..100]);
        assert_eq!(ranges("50,0,50", 1), [0..1, 1..1, 1..1]);
    }

    #[test]
    fn shares_that_miss_a_hundred_are_refused() {
        for text in ["", "0,0", "-1,101", "3,2", "inf,1", "nan", "half"] {
            assert!(text.parse::<Split>().is_err(), "{text}");
        }
    }
}
