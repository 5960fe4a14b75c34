//! What a run shows, to programs and to people.

use std::fmt;

use serde_json::{Value, json};

use crate::{conserved::energy_drift, leapfrog::Settings, sampled::SampledBodies};

pub struct Report {
    pub bodies: usize,
    pub settings: Settings,
    pub sampled: SampledBodies,
    /// Before the first step and after the last.
    pub energies: Option<(f64, f64)>,
    pub momentum_drift: f64,
}

impl Report {
    pub fn json(&self) -> Value {
        let (settings, energies) = (self.settings, self.energies);
        json!({
            "bodies": self.bodies,
            "steps": settings.steps,
            "dt": settings.dt,
            "softening": settings.softening,
            "gravity": settings.gravity,
            "precision": settings.precision.to_string(),
            "pairs": self.pairs(),
            "initial_energy": energies.map(|(before, _)| before),
            "final_energy": energies.map(|(_, after)| after),
            "energy_drift": energies.map(|(before, after)| energy_drift(before, after)),
            "momentum_drift": self.momentum_drift,
            "bodies_checked": self.sampled.count,
        })
    }

    fn pairs(&self) -> u128 {
        (self.bodies as u128).pow(2) * u128::from(self.settings.steps)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Settings {
            steps,
            dt,
            precision,
            ..
        } = self.settings;
        writeln!(f, "bodies   {}, in {precision}", self.bodies)?;
        writeln!(f, "steps    {steps} of {dt:?}; {:.2e} pairs", self.pairs())?;
        if let Some((before, after)) = self.energies {
            let drift = energy_drift(before, after);
            writeln!(f, "energy   {before:.6e} to {after:.6e}; drift {drift:.1e}")?;
        }
        writeln!(f, "momentum drift {:.1e}", self.momentum_drift)?;
        if self.sampled.are_all_bodies() {
            write!(f, "checked  every body, at every step")
        } else {
            let sample = self.sampled.count;
            write!(
                f,
                "checked  a sample of {sample}: their paths, and their accelerations at the first and last steps"
            )
        }
    }
}
