//! How work is divided among devices.

use std::{fmt, ops::Range, str::FromStr};

use crate::{Error, Result};

/// Each device's share of the work, in per cent: `60,40`.
#[derive(Clone, Debug, PartialEq)]
pub struct Split(Vec<f64>);

impl Split {
    pub(crate) fn even(devices: usize) -> Self {
        Self(vec![100.0 / devices as f64; devices])
    }

    pub(crate) fn devices(&self) -> usize {
        self.0.len()
    }

    /// Cuts `0..count` into one run for each share. A run may be empty.
    pub(crate) fn ranges(&self, count: usize) -> Vec<Range<usize>> {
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

impl FromStr for Split {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let share = |word: &str| word.trim().parse().ok().filter(|&share: &f64| share >= 0.0);
        let shares: Option<Vec<f64>> = text.split(',').map(share).collect();
        let shares = shares.ok_or_else(|| {
            Error::Setting("expected a share for each device, such as 60,40".into())
        })?;
        let total: f64 = shares.iter().sum();
        // Thirds cannot be written exactly.
        if (total - 100.0).abs() > 0.11 {
            return Err(Error::Setting(format!(
                "the shares must sum to 100, not {total}"
            )));
        }
        Ok(Self(shares))
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shares: Vec<_> = self
            .0
            .iter()
            .map(|share| ((share * 100.0).round() / 100.0).to_string())
            .collect();
        f.pad(&shares.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_follow_the_shares_and_leave_no_gap() {
        let ranges = |text: &str, count| text.parse::<Split>().unwrap().ranges(count);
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
