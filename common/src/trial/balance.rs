//! `--split auto`: trying shares until every device is busy for as long as the others.
//!
//! Each attempt moves work from the busier devices to the idler, in proportion to the gap. That is exact
//! at once for even work on unequal devices. Where the work is uneven it can overshoot, and then the
//! next move starts again from the best balance so far, and is half as large.

use anyhow::Result;

use crate::device::Shares;

const MOST_TRIES: usize = 12;
/// The busiest device's time over the mean, at which to stop.
const BALANCED: f64 = 1.005;

/// What a run with some shares took.
pub(super) struct Attempt {
    pub seconds: f64,
    pub busy_seconds: Vec<f64>,
}

/// The quickest of the shares that were tried.
pub(super) fn balance(
    first: Shares,
    mut run: impl FnMut(&Shares) -> Result<Attempt>,
) -> Result<Shares> {
    let mut quickest = (f64::INFINITY, first.clone());
    let mut evenest = (f64::INFINITY, first.clone(), Vec::new());
    let (mut shares, mut step) = (first, 1.0);
    for _ in 0..MOST_TRIES {
        let Attempt {
            seconds,
            busy_seconds: busy,
        } = run(&shares)?;
        if seconds < quickest.0 {
            quickest = (seconds, shares.clone());
        }
        let imbalance =
            busy.iter().copied().fold(0.0, f64::max) * busy.len() as f64 / busy.iter().sum::<f64>();
        // A device with nothing to do shows nothing of its speed.
        if imbalance <= BALANCED || busy.contains(&0.0) {
            break;
        }
        if imbalance - 1.0 > 0.75 * (evenest.0 - 1.0) {
            step /= 2.0;
        }
        if imbalance < evenest.0 {
            evenest = (imbalance, shares, busy);
        }
        let (_, Shares(from), busy) = &evenest;
        shares = Shares::in_proportion(
            from.iter()
                .zip(busy)
                .map(|(share, busy)| share / busy.powf(step)),
        );
    }
    Ok(quickest.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time with the shares found, over the ideal, and the number of tries.
    fn outcome(speeds: &[f64], cost: impl Fn(f64) -> f64) -> (f64, usize) {
        const ITEMS: usize = 10_000;
        let work = |items: std::ops::Range<usize>| {
            items
                .map(|item| cost(item as f64 / ITEMS as f64))
                .sum::<f64>()
        };
        let simulate = |shares: &Shares| {
            let busy: Vec<_> = shares
                .ranges(ITEMS)
                .into_iter()
                .zip(speeds)
                .map(|(items, speed)| work(items) / speed)
                .collect();
            Attempt {
                seconds: busy.iter().copied().fold(0.0, f64::max),
                busy_seconds: busy,
            }
        };
        let mut tries = 0;
        let found = balance(Shares::in_proportion(vec![1.0; speeds.len()]), |shares| {
            tries += 1;
            Ok(simulate(shares))
        });
        (
            simulate(&found.unwrap()).seconds / (work(0..ITEMS) / speeds.iter().sum::<f64>()),
            tries,
        )
    }

    #[test]
    fn even_work_on_unequal_devices_takes_one_correction() {
        let (excess, tries) = outcome(&[5.0, 1.0, 2.0], |_| 1.0);
        assert!(excess < 1.001 && tries == 2, "{excess} after {tries}");
    }

    #[test]
    fn uneven_work_is_balanced_too() {
        let hump = |at: f64| 1.0 + 30.0 * (-((at - 0.5) / 0.12).powi(2)).exp();
        let ramp = |at: f64| 0.01 + at.powi(3);
        for speeds in [
            &[2.0, 1.0][..],
            &[1.0, 4.0],
            &[1.0, 1.0, 1.0],
            &[3.0, 1.0, 2.0, 1.0],
        ] {
            for (excess, _) in [outcome(speeds, hump), outcome(speeds, ramp)] {
                assert!(excess < 1.05, "{speeds:?}: {excess}");
            }
        }
    }

    #[test]
    fn an_idle_device_ends_the_search() {
        assert_eq!(outcome(&[1.0, 1.0], |at| f64::from(at < 0.5)).1, 1);
    }
}
