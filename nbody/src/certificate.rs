//! Checks a run without repeating it.
//!
//! Orbits are chaotic, so a second run proves nothing by differing. Instead, each sampled body is
//! integrated again from its logged accelerations, and must arrive at the run's result to the last bit.
//! Those accelerations must match direct sums in f64 at each step where all positions are known: the
//! first, the last, and every step if every body is sampled. Other bodies need only be finite and keep
//! their masses.

use anyhow::{Result, ensure};
use nalgebra::Vector3;
use rayon::prelude::*;

use crate::{
    body::Body,
    real::{Quad, Real, TILE, mass_of, narrow, plus, widen},
    system::{Outcome, System, range_and_remedy},
};

/// Covers the roundings within one pair's term.
const ROUNDINGS_PER_PAIR: usize = 16;

/// The most terms that any kernel adds up before it starts a fresh sum.
const LONGEST_SUM: usize = 1024;

/// A body at the time of a kick.
struct Source {
    mass: f64,
    position: Vector3<f64>,
    /// How far the run's own position can be from this one.
    uncertainty: f64,
}

impl Source {
    fn exactly<R: Real>(position: &Quad<R>) -> Self {
        Self {
            mass: mass_of(position),
            position: widen(position),
            uncertainty: 0.0,
        }
    }

    /// Undoes the last drift, all but its rounding.
    fn before_last_drift<R: Real>(body: &Body, drift: R) -> Self {
        let position = body.position - drift.into() * body.velocity;
        Self {
            mass: body.mass,
            position,
            uncertainty: R::EPSILON * (body.position.norm() + position.norm()),
        }
    }
}

pub fn check<R: Real>(system: &System<R>, outcome: &Outcome) -> Result<()> {
    ensure!(
        outcome.bodies.len() == system.count() && outcome.log.len() == system.log_length(),
        "other bodies were moved"
    );
    for (number, (body, given)) in (1..).zip(outcome.bodies.iter().zip(&*system.positions)) {
        ensure!(
            body.numbers().iter().all(|number| number.is_finite()),
            "body {number} has left the range of {}",
            R::PRECISION
        );
        ensure!(body.mass == mass_of(given), "body {number} changed mass");
    }
    reintegrate(system, outcome)
}

fn reintegrate<R: Real>(system: &System<R>, outcome: &Outcome) -> Result<()> {
    let (leapfrog, sampled) = (system.leapfrog, system.sampled);
    let drift = leapfrog.half_drift;
    let at_first_kick = |body: usize| plus(system.positions[body], drift, system.velocities[body]);
    let bodies: Vec<_> = (0..sampled.count).map(|w| sampled.body(w)).collect();
    let mut states: Vec<_> = bodies
        .iter()
        .map(|&body| (at_first_kick(body), system.velocities[body]))
        .collect();

    for step in 0..leapfrog.steps {
        let logged = |sample: usize| outcome.log[sample * leapfrog.steps + step];
        let sources: Option<Vec<_>> = if sampled.are_all_bodies() {
            Some(states.iter().map(|(at, _)| Source::exactly(at)).collect())
        } else if step == 0 {
            let source = |body| Source::exactly(&at_first_kick(body));
            Some((0..system.count()).map(source).collect())
        } else if step + 1 == leapfrog.steps {
            let source = |body| Source::before_last_drift(body, drift);
            Some(outcome.bodies.iter().map(source).collect())
        } else {
            None
        };
        if let Some(sources) = sources {
            let is_wrong = |&(sample, &body): &(usize, &usize)| {
                !matches_direct_sum(logged(sample), body, &sources, leapfrog.softening_squared)
            };
            let per_task = (1 << 14) / sources.len();
            let checks = bodies.par_iter().enumerate().with_min_len(per_task);
            if let Some((_, &body)) = checks.find_first(is_wrong) {
                let underflows = underflows(&sources[body], &sources, leapfrog.softening_squared);
                let (body, step) = (body + 1, step + 1);
                ensure!(
                    !underflows,
                    "an acceleration of body {body} in step {step} is too small for the range of {}",
                    range_and_remedy::<R>()
                );
                anyhow::bail!(
                    "the acceleration of body {body} in step {step} is not the sum of its pairs"
                );
            }
        }
        for (sample, (position, velocity)) in states.iter_mut().enumerate() {
            *velocity = plus(*velocity, leapfrog.kick, narrow(logged(sample), 0.0));
            *position = plus(*position, leapfrog.drift_after(step), *velocity);
        }
    }

    for (body, (position, velocity)) in bodies.into_iter().zip(&states) {
        let found = outcome.bodies[body];
        ensure!(
            (found.position, found.velocity) == (widen(position), widen(velocity)),
            "body {} is not where its accelerations lead",
            body + 1
        );
    }
    Ok(())
}

/// Whether `claim` is the direct sum, to within the most that rounding could explain.
fn matches_direct_sum<R: Real>(
    claim: Vector3<f64>,
    target: usize,
    sources: &[Source],
    softening_squared: R,
) -> bool {
    let own = &sources[target];
    let (mut total, mut sizes, mut uncertainty) = (Vector3::zeros(), 0.0, R::SMALLEST_NORMAL);
    for tile in sources.chunks(TILE) {
        let mut sum = Vector3::zeros();
        for other in tile.iter().filter(|&other| !std::ptr::eq(other, own)) {
            let gap = other.position - own.position;
            let squared = gap.norm_squared() + softening_squared.into();
            let strength = other.mass / squared / squared.sqrt();
            sum += strength * gap;
            sizes += strength * gap.amax();
            uncertainty += 2.0 * strength * (own.uncertainty + other.uncertainty);
        }
        total += sum;
    }
    let additions = sources.len().min(LONGEST_SUM) + sources.len().div_ceil(TILE);
    let allowed = (additions + ROUNDINGS_PER_PAIR) as f64 * R::EPSILON * sizes + uncertainty;
    (claim - total).iter().all(|error| error.abs() <= allowed)
}

/// Whether some pair's arithmetic passes through a number too small to keep its digits.
fn underflows<R: Real>(own: &Source, sources: &[Source], softening_squared: R) -> bool {
    sources
        .iter()
        .filter(|other| other.mass > 0.0)
        .any(|other| {
            let squared = (other.position - own.position).norm_squared() + softening_squared.into();
            other.mass.min(1.0) / squared.powf(1.5) < R::SMALLEST_NORMAL
        })
}

#[cfg(test)]
mod tests {
    use copycost_common::Variant;

    use super::*;
    use crate::{cpu, leapfrog::Settings, plummer, real::Precision};

    fn system(bodies: &[Body], softening: f64) -> System<f32> {
        let settings = Settings {
            steps: 3,
            dt: 0.01,
            softening,
            gravity: 1.0,
            precision: Precision::F32,
        };
        System::new(bodies, settings).unwrap()
    }

    fn outcome(system: &System<f32>) -> Outcome {
        cpu::simulate(system, Variant::Tuned).outcome()
    }

    fn complaint(count: usize, spoil: impl FnOnce(&mut Outcome)) -> String {
        let system = system(&plummer::model(count, 1), 0.05);
        let mut outcome = outcome(&system);
        check(&system, &outcome).unwrap();
        spoil(&mut outcome);
        check(&system, &outcome).unwrap_err().to_string()
    }

    #[test]
    fn any_body_must_be_finite_and_keep_its_mass() {
        let lost = complaint(600, |run| run.bodies[0].velocity.y = f64::NAN);
        assert_eq!(lost, "body 1 has left the range of f32");
        let lighter = complaint(600, |run| run.bodies[1].mass = 0.0);
        assert_eq!(lighter, "body 2 changed mass");
    }

    #[test]
    fn a_sampled_body_must_arrive_exactly() {
        let astray = complaint(600, |run| run.bodies[599].velocity.x *= 1.000_000_2);
        assert_eq!(astray, "body 600 is not where its accelerations lead");
    }

    #[test]
    fn an_acceleration_that_is_a_thousandth_out_is_found() {
        for (count, step, body) in [(600, 1, 3), (600, 3, 3), (200, 2, 1)] {
            assert_eq!(
                complaint(count, |run| run.log[step - 1] *= 1.001),
                format!(
                    "the acceleration of body {body} in step {step} is not the sum of its pairs"
                )
            );
        }
        assert!(complaint(600, |run| run.log[0].x = f64::NAN).contains("step 1"));
    }

    #[test]
    fn a_run_under_another_law_is_refused() {
        let bodies = plummer::model(600, 1);
        let softer = outcome(&system(&bodies, 0.051));
        assert!(check(&system(&bodies, 0.05), &softer).is_err());
    }
}
