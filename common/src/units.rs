//! Sizes and times as people read them.

use std::fmt;

use serde::Serialize;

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

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let format = humansize::BINARY.decimal_places(1);
        f.pad(&humansize::format_size_i(self.0 as f64, format))
    }
}

/// A time, shown to three or four figures in the unit that suits it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seconds(pub f64);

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
