//! Sizes and times as flags give them.

use std::str::FromStr;

use crate::{
    error::{Error, Result},
    units::{Bytes, Seconds},
};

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
