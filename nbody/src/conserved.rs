//! Energy and momentum, which exact motion conserves.

use nalgebra::Vector3;

use crate::{
    body::Body,
    cpu,
    leapfrog::Settings,
    real::{Precision, Real, narrow},
};

/// Kinetic and softened potential energy. Pairs are taken in the run's precision, and summed in f64.
pub fn energy(bodies: &[Body], settings: Settings) -> f64 {
    let kinetic = |body: &Body| body.mass * body.velocity.norm_squared() / 2.0;
    let binding = match settings.precision {
        Precision::F32 => binding::<f32>,
        Precision::F64 => binding::<f64>,
    };
    bodies.iter().map(kinetic).sum::<f64>() - settings.gravity * binding(bodies, settings.softening)
}

fn binding<R: Real>(bodies: &[Body], softening: f64) -> f64 {
    let position = |body: &Body| narrow(body.position, body.mass);
    let positions: Vec<_> = bodies.iter().map(position).collect();
    cpu::binding(&positions, R::of(softening * softening))
}

/// The change, over the size of what there was at first.
pub fn energy_drift(before: f64, after: f64) -> f64 {
    relative(after - before, before.abs())
}

/// The change in the total, over the sum of the bodies' own momenta, since the total is often zero.
pub fn momentum_drift(before: &[Body], after: &[Body]) -> f64 {
    let total = |bodies: &[Body]| bodies.iter().map(Body::momentum).sum::<Vector3<f64>>();
    let scale = |bodies: &[Body]| bodies.iter().map(|b| b.momentum().norm()).sum::<f64>();
    let change = (total(after) - total(before)).norm();
    relative(change, scale(before).max(scale(after)))
}

fn relative(change: f64, scale: f64) -> f64 {
    if change == 0.0 { 0.0 } else { change / scale }
}
