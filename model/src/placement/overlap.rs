//! How limits on a launch's time combine.

/// Limits that are about equal cost more than either alone, since a kernel does not meet them evenly. So they are
/// combined as a norm: a power of 1 would add them, and a high one would take the longest.
pub const OVERLAP_POWER: f64 = 2.0;

pub fn norm<const N: usize>(times: [f64; N], power: f64) -> f64 {
    let powers = times.map(|time| time.powf(power));
    powers.iter().sum::<f64>().powf(1.0 / power)
}
