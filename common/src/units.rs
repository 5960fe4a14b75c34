//! Sizes and times as people read them.

use std::{fmt, str::FromStr};

use serde::Serialize;

use crate::{Error, Result};

/// A size, shown in binary units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Bytes(pub(crate) u128);

impl Bytes {
    /// As a number, or the greatest if it is past that.
    pub fn count(self) -> u64 {
        self.0.try_into().unwrap_or(u64::MAX)
    }
}

impl From<u64> for Bytes {
    fn from(bytes: u64) -> Self {
        Self(bytes.into())
    }
}

impl From<usize> for Bytes {
    fn from(bytes: usize) -> Self {
        Self(bytes as u128)
    }
}

/// From bytes (`4096`), or binary or decimal units (`2GiB`, `1.5 GB`).
impl FromStr for Bytes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refusal = |_| Error::Setting("expected a size, such as 512MiB or 2GB".into());
        parse_size::parse_size(text)
            .map(Self::from)
            .map_err(refusal)
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let format = humansize::BINARY.decimal_places(1);
        f.pad(&humansize::format_size_i(self.0 as f64, format))
    }
}

/// A time, shown to three or four figures in the unit that suits it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seconds(pub f64);

/// From a number and a unit, such as `2.5ms`.
impl FromStr for Seconds {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().to_lowercase();
        let units = [
            ("ns", 1e-9),
            ("us", 1e-6),
            ("µs", 1e-6),
            ("μs", 1e-6),
            ("ms", 1e-3),
            ("s", 1.0),
        ];
        let in_unit = |(unit, seconds): (&str, f64)| {
            Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * seconds)
        };
        let seconds = units
            .into_iter()
            .find_map(in_unit)
            .or((text == "0").then_some(0.0));
        let seconds = seconds.filter(|seconds| (0.0..1e9).contains(seconds));
        seconds.map(Self).ok_or_else(|| {
            Error::Setting("expected a time with its unit, such as 250us, 2.5ms or 1s".into())
        })
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (value, unit) = match self.0.abs() {
            1.0.. => (self.0, "s"),
            1e-3.. => (self.0 * 1e3, "ms"),
            1e-6.. => (self.0 * 1e6, "µs"),
            _ => (self.0 * 1e9, "ns"),
        };
        let decimals = if value.abs() < 10.0 { 2 } else { 1 };
        f.pad(&format!("{value:.decimals$} {unit}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_time_gets_the_unit_that_suits_it() {
        let shown = [6.744, 0.3162, 4.9e-6, 7e-8, -2e-3].map(|time| Seconds(time).to_string());
        assert_eq!(
            shown,
            ["6.74 s", "316.2 ms", "4.90 µs", "70.0 ns", "-2.00 ms"]
        );
    }
}
