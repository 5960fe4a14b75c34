//! The integrator: drift half a step, kick a whole one, drift half.
//!
//! One step's last drift and the next one's first are taken as one, and each step sums the accelerations once.

use anyhow::{Result, ensure};

use crate::real::{Precision, Real};

const MOST_STEPS: u64 = 1_000_000;

#[derive(clap::Args, Clone, Copy, Debug)]
pub struct Settings {
    /// Leapfrog steps
    #[arg(long, default_value_t = 10)]
    pub steps: u64,

    /// The length of a step; below zero, time runs backwards
    #[arg(long, default_value_t = 0.01, allow_hyphen_values = true)]
    pub dt: f64,

    /// Bodies attract as if their squared distance were greater by the square of this length
    #[arg(
        long,
        value_name = "LENGTH",
        default_value_t = 0.05,
        allow_negative_numbers = true
    )]
    pub softening: f64,

    /// The gravitational constant, in the units of the input
    #[arg(
        long,
        value_name = "G",
        default_value_t = 1.0,
        allow_negative_numbers = true
    )]
    pub gravity: f64,

    /// The numbers that the run computes with
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub precision: Precision,
}

impl Settings {
    pub fn check(&self) -> Result<()> {
        let Self { steps, dt, .. } = *self;
        ensure!(
            (1..=MOST_STEPS).contains(&steps),
            "--steps must be from 1 to {MOST_STEPS}, not {steps}"
        );
        ensure!(dt.is_finite(), "--dt must be finite, not {dt}");
        for (flag, value) in [("softening", self.softening), ("gravity", self.gravity)] {
            ensure!(
                value > 0.0 && value.is_finite(),
                "--{flag} must be finite and above zero, not {value}"
            );
        }
        Ok(())
    }
}

/// The settings, rounded once for every backend.
#[derive(Clone, Copy)]
pub struct Leapfrog<R> {
    pub steps: usize,
    pub softening_squared: R,
    /// What an acceleration adds to a velocity: G × dt.
    pub kick: R,
    pub half_drift: R,
}

impl<R: Real> Leapfrog<R> {
    pub fn new(settings: Settings) -> Self {
        Self {
            steps: settings.steps as usize,
            softening_squared: R::of(settings.softening.powi(2)),
            kick: R::of(settings.gravity * settings.dt),
            half_drift: R::of(settings.dt / 2.0),
        }
    }

    /// The time from a step's kick to the next kick, or to the end.
    pub fn drift_after(&self, step: usize) -> R {
        if step + 1 == self.steps {
            self.half_drift
        } else {
            self.half_drift + self.half_drift
        }
    }
}
