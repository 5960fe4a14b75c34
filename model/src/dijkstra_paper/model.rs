//! T = α·launches + Te·iterations + B/λ, fitted to one series.

use anyhow::{Context, Result, ensure};
use copycost_common::Backend;
use serde::Serialize;

use super::{
    growth::Growth,
    series::{Point, Series},
};
use crate::least_squares::{self, Estimate, Observation};

/// Two coefficients, and a size to spare for their intervals.
const FEWEST_SIZES: usize = 3;

pub const HOW_TO_SWEEP: &str =
    "take more by adding a sweep such as `--sizes 256..4096` to `copycost compare`";

/// One backend's fit.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Model {
    pub backend: Backend,
    /// α, as measured. `None` if nothing is launched.
    pub launch_seconds: Option<f64>,
    /// Te.
    pub iteration_seconds: Coefficient,
    /// λ.
    pub bytes_per_second: Coefficient,
    /// B(N).
    pub bytes: Growth,
    pub iterations: Growth,
    /// By size.
    pub points: Vec<FittedPoint>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct FittedPoint {
    #[serde(flatten)]
    pub point: Point,
    /// Above zero.
    pub fitted_seconds: f64,
    /// (measured − fitted) / measured.
    pub residual: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Coefficient {
    Determined { fitted: f64, interval: [f64; 2] },
    NotDetermined { not_determined: Undetermined },
}

/// Why the trials do not determine a coefficient.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Undetermined {
    Singular,
    Negative,
    IncludesZero,
}

impl Coefficient {
    fn of(estimate: &Estimate) -> Self {
        let not_determined = match estimate.interval {
            None => Undetermined::Singular,
            Some([_, high]) if high < 0.0 => Undetermined::Negative,
            Some([low, _]) if low <= 0.0 => Undetermined::IncludesZero,
            Some(interval) => {
                let fitted = estimate.value;
                return Self::Determined { fitted, interval };
            }
        };
        Self::NotDetermined { not_determined }
    }

    fn reciprocal(self) -> Self {
        match self {
            Self::Determined {
                fitted,
                interval: [low, high],
            } => Self::Determined {
                fitted: fitted.recip(),
                interval: [high.recip(), low.recip()],
            },
            doubtful => doubtful,
        }
    }
}

impl Model {
    /// An error says why this series cannot be fitted.
    pub(super) fn fit(series: &Series) -> Result<Self> {
        let (points, sizes) = (&series.points, series.sizes());
        ensure!(
            sizes >= FEWEST_SIZES,
            "a fit needs {FEWEST_SIZES} sizes and it has {sizes}; {HOW_TO_SWEEP}"
        );
        ensure!(
            series.launch_seconds.is_some() || points.iter().all(|point| point.launches == 0.0),
            "it launches kernels, but none of its rows has `launch_seconds`"
        );
        let launching = |point: &Point| series.launch_seconds.unwrap_or(0.0) * point.launches;
        let observe = |point: &Point| Observation {
            terms: vec![point.iterations, point.bytes],
            value: point.measured_seconds - launching(point),
            scale: point.measured_seconds,
        };
        let solution = least_squares::solve(&points.iter().map(observe).collect::<Vec<_>>())
            .context("its times are too small to compute with")?;

        let with_fit = |(point, rest): (&Point, &f64)| {
            let fitted_seconds = launching(point) + rest;
            ensure!(
                fitted_seconds > 0.0,
                "the model does not describe it, and gives {} no positive time",
                point.input
            );
            Ok(FittedPoint {
                point: point.clone(),
                fitted_seconds,
                residual: 1.0 - fitted_seconds / point.measured_seconds,
            })
        };
        let growth = |counter: fn(&Point) -> f64| {
            let counts = points.iter().map(|point| (point.size, counter(point)));
            Growth::of(&counts.collect::<Vec<_>>()).context("its counts are too large")
        };
        Ok(Self {
            backend: series.backend,
            launch_seconds: series.launch_seconds,
            iteration_seconds: Coefficient::of(&solution.coefficients[0]),
            bytes_per_second: Coefficient::of(&solution.coefficients[1]).reciprocal(),
            bytes: growth(|point| point.bytes)?,
            iterations: growth(|point| point.iterations)?,
            points: (points.iter().zip(&solution.fitted))
                .map(with_fit)
                .collect::<Result<_>>()?,
        })
    }

    pub fn worst_residual(&self) -> f64 {
        let residuals = self.points.iter().map(|point| point.residual.abs());
        residuals.fold(0.0, f64::max)
    }
}

#[cfg(test)]
mod tests {
    use rand::{SeedableRng, distr::Distribution, distr::Open01};
    use rand_chacha::ChaCha8Rng;
    use statrs::distribution::{ContinuousCDF, Normal};

    use super::*;

    const ALPHA: f64 = 5e-6;
    const TE: f64 = 8e-6;
    const LAMBDA: f64 = 25e9;

    /// Sizes 256 to 65,536, with N iterations of two launches each.
    fn fit(bytes: fn(f64) -> f64, mut seconds: impl FnMut(f64, f64) -> f64) -> Model {
        let point = |size: u64| Point {
            input: format!("complete:{size}"),
            size,
            runs: 1,
            launches: 2.0 * size as f64,
            iterations: size as f64,
            bytes: bytes(size as f64),
            measured_seconds: seconds(size as f64, bytes(size as f64)),
        };
        let series = Series {
            backend: Backend::Copy,
            launch_seconds: Some(ALPHA),
            points: (8..=16).map(|power| 1 << power).map(point).collect(),
        };
        Model::fit(&series).unwrap()
    }

    fn quadratic(n: f64) -> f64 {
        12.0 * n * n
    }

    fn true_seconds(n: f64, bytes: f64) -> f64 {
        (2.0 * ALPHA + TE) * n + bytes / LAMBDA
    }

    fn covers(coefficient: Coefficient, truth: f64) -> bool {
        matches!(coefficient, Coefficient::Determined { interval: [low, high], .. }
            if (low..=high).contains(&truth))
    }

    fn doubtful(not_determined: Undetermined) -> Coefficient {
        Coefficient::NotDetermined { not_determined }
    }

    #[test]
    fn under_noise_95_intervals_in_100_hold_the_truth() {
        let (mut random, noise) = (
            ChaCha8Rng::seed_from_u64(1),
            Normal::new(1.0, 0.03).unwrap(),
        );
        let models: Vec<_> = (0..1000)
            .map(|_| {
                fit(quadratic, |n, bytes| {
                    true_seconds(n, bytes) * noise.inverse_cdf(Open01.sample(&mut random))
                })
            })
            .collect();
        let count = |holds: fn(&&Model) -> bool| models.iter().filter(holds).count();
        for covered in [
            count(|model| covers(model.iteration_seconds, TE)),
            count(|model| covers(model.bytes_per_second, LAMBDA)),
        ] {
            assert!((930..=970).contains(&covered), "{covered} of 1000");
        }
    }

    #[test]
    fn bytes_in_step_with_iterations_give_times_but_no_coefficients() {
        let model = fit(|n| 4096.0 * n, true_seconds);
        assert_eq!(model.iteration_seconds, doubtful(Undetermined::Singular));
        assert_eq!(model.bytes_per_second, doubtful(Undetermined::Singular));
        assert!(model.worst_residual() < 1e-12);
    }

    #[test]
    fn bytes_that_cost_nothing_or_less_give_no_bandwidth() {
        let free = fit(quadratic, |n, _| true_seconds(n, 0.0));
        assert_eq!(free.bytes_per_second, doubtful(Undetermined::IncludesZero));
        assert!(covers(free.iteration_seconds, TE));

        let gainful = fit(quadratic, |n, bytes| true_seconds(n, -0.1 * bytes));
        assert_eq!(gainful.bytes_per_second, doubtful(Undetermined::Negative));
    }

    #[test]
    fn launches_cheaper_than_alpha_spoil_te_but_not_the_bandwidth() {
        let model = fit(quadratic, |n, bytes| ALPHA * n + bytes / LAMBDA);
        assert_eq!(model.iteration_seconds, doubtful(Undetermined::Negative));
        assert!(covers(model.bytes_per_second, LAMBDA));
    }
}
