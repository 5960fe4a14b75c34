//! What every backend starts from, and what each must end with.

use anyhow::{Result, ensure};
use copycost_common::HostBuffer;
use nalgebra::Vector3;

use crate::{
    body::Body,
    leapfrog::{Leapfrog, Settings},
    real::{Precision, Quad, Real, mass_of, narrow, widen},
    sampled::SampledBodies,
};

/// The bodies before the first step, in the precision of the run.
pub struct System<R> {
    pub positions: HostBuffer<Quad<R>>,
    pub velocities: HostBuffer<Quad<R>>,
    pub leapfrog: Leapfrog<R>,
    pub sampled: SampledBodies,
}

impl<R: Real> System<R> {
    pub fn new(bodies: &[Body], settings: Settings) -> Result<Self> {
        check_range::<R>(bodies, settings)?;
        let buffer = |name, quad_of: fn(&Body) -> Quad<R>| {
            HostBuffer::new(name, bodies.len(), |quads| {
                for (quad, body) in quads.iter_mut().zip(bodies) {
                    *quad = quad_of(body);
                }
            })
        };
        let leapfrog = Leapfrog::new(settings);
        Ok(Self {
            positions: buffer("given positions", |body| narrow(body.position, body.mass))?,
            velocities: buffer("given velocities", |body| narrow(body.velocity, 0.0))?,
            leapfrog,
            sampled: SampledBodies::new(bodies.len(), leapfrog.steps),
        })
    }

    pub fn count(&self) -> usize {
        self.positions.len()
    }

    pub fn log_length(&self) -> usize {
        self.sampled.count * self.leapfrog.steps
    }

    pub fn bodies(&self) -> Vec<Body> {
        bodies_of(&self.positions, &self.velocities)
    }
}

/// Refuses units in which a pair's arithmetic would overflow or vanish.
fn check_range<R: Real>(bodies: &[Body], settings: Settings) -> Result<()> {
    let largest = |size: fn(&Body) -> f64| bodies.iter().map(size).fold(0.0, f64::max);
    let (heaviest, fastest) = (largest(|body| body.mass), largest(|b| b.velocity.amax()));
    let farthest = largest(|body| body.position.amax());
    let (near, far) = (settings.softening, settings.softening + 4.0 * farthest);
    let (weighs, moves) = (heaviest > 0.0, settings.dt != 0.0);
    let scales = [
        (true, "the softening cubed", near.powi(3)),
        (true, "the greatest distance cubed", far.powi(3)),
        (weighs, "the greatest mass", heaviest),
        (weighs, "mass over softening cubed", heaviest / near.powi(3)),
        (weighs, "mass over distance cubed", heaviest / far.powi(3)),
        (fastest > 1.0, "the greatest speed", fastest),
        (moves, "dt", settings.dt.abs()),
        (moves, "G times dt", settings.gravity * settings.dt.abs()),
    ];
    for (applies, name, scale) in scales {
        ensure!(
            !applies || (R::SMALLEST_NORMAL..1.0 / R::SMALLEST_NORMAL).contains(&scale),
            "{name} ({scale:.1e}) is outside the range of {}",
            range_and_remedy::<R>()
        );
    }
    Ok(())
}

/// The end of a message about a number that does not fit.
pub fn range_and_remedy<R: Real>() -> &'static str {
    match R::PRECISION {
        Precision::F32 => "f32: use --precision f64, or other units",
        Precision::F64 => "f64: use other units",
    }
}

/// The bodies after the last step, and the evidence of how they got there.
#[derive(Clone, PartialEq)]
pub struct Outcome {
    pub(crate) bodies: Vec<Body>,
    /// For each sampled body in turn, its acceleration at each step.
    pub(crate) log: Vec<Vector3<f64>>,
}

impl Outcome {
    pub(crate) fn new<R: Real>(
        positions: &[Quad<R>],
        velocities: &[Quad<R>],
        log: &[Quad<R>],
    ) -> Self {
        Self {
            bodies: bodies_of(positions, velocities),
            log: log.iter().map(widen).collect(),
        }
    }
}

fn bodies_of<R: Real>(positions: &[Quad<R>], velocities: &[Quad<R>]) -> Vec<Body> {
    let body = |(position, velocity)| Body {
        mass: mass_of(position),
        position: widen(position),
        velocity: widen(velocity),
    };
    positions.iter().zip(velocities).map(body).collect()
}
