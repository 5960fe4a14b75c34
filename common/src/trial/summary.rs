//! Statistics of repeated times.

use serde::Serialize;
use statrs::{
    distribution::{ContinuousCDF, StudentsT},
    statistics::{Data, Median, Statistics},
};

/// Times in seconds, summarised.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The middle one.
    pub median: f64,
    /// Their mean.
    pub mean: f64,
    /// The shortest.
    pub min: f64,
    /// The longest.
    pub max: f64,
    /// The sample standard deviation; `None` for one time.
    pub deviation: Option<f64>,
    /// Student's 95% interval for the mean; `None` for one time.
    pub interval: Option<[f64; 2]>,
    /// All of them, in the order that they were taken.
    pub samples: Vec<f64>,
}

impl Summary {
    /// `None` if there are no times.
    pub fn of(times: impl IntoIterator<Item = f64>) -> Option<Self> {
        let samples: Vec<f64> = times.into_iter().collect();
        samples.first()?;
        let (count, mean) = (samples.len() as f64, samples.iter().mean());
        let student = StudentsT::new(0.0, 1.0, count - 1.0).ok();
        let deviation = student.map(|_| samples.iter().std_dev());
        let margin = student
            .zip(deviation)
            .map(|(t, deviation)| t.inverse_cdf(0.975) * deviation / count.sqrt());
        Some(Self {
            median: Data::new(samples.clone()).median(),
            mean,
            min: Statistics::min(samples.iter()),
            max: Statistics::max(samples.iter()),
            deviation,
            interval: margin.map(|margin| [mean - margin, mean + margin]),
            samples,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_students() {
        let summary = Summary::of([9.0, 1.0, 2.0, 4.0]).unwrap();
        assert_eq!(
            (summary.median, summary.mean, summary.min, summary.max),
            (3.0, 4.0, 1.0, 9.0)
        );
        // t(0.975, 3) = 3.1824, and the variance is 38/3.
        let margin = 3.1824 * (38.0f64 / 3.0).sqrt() / 2.0;
        let [low, high] = summary.interval.unwrap();
        assert!((low - (4.0 - margin)).abs() < 1e-3 && (high - (4.0 + margin)).abs() < 1e-3);
    }

    #[test]
    fn one_time_has_no_interval_and_none_has_no_summary() {
        assert_eq!(
            Summary::of([2.0]).map(|one| (one.median, one.interval)),
            Some((2.0, None))
        );
        assert_eq!(Summary::of([]), None);
    }
}
