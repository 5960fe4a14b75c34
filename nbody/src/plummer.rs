//! A star cluster in equilibrium: Plummer's model, drawn as Aarseth, Hénon and Wielen (1974) do.
//!
//! With G = 1 its mass is 1 and its energy about −1/4. Its centre of mass rests at the origin.

use std::f64::consts::{PI, TAU};

use nalgebra::Vector3;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::body::Body;

const SCALE_RADIUS: f64 = 3.0 * PI / 16.0;

/// The model has no edge, and its outermost thousandth would lie arbitrarily far out.
const MASS_DRAWN: f64 = 0.999;

pub fn model(count: usize, seed: u64) -> Vec<Body> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mass = 1.0 / count as f64;
    let mut bodies: Vec<_> = (0..count).map(|_| star(&mut random, mass)).collect();

    let centre: Vector3<f64> = bodies.iter().map(|body| mass * body.position).sum();
    let motion: Vector3<f64> = bodies.iter().map(Body::momentum).sum();
    for body in &mut bodies {
        body.position -= centre;
        body.velocity -= motion;
    }
    bodies
}

fn star(random: &mut ChaCha8Rng, mass: f64) -> Body {
    let mass_within = MASS_DRAWN * random.random::<f64>();
    let radius = SCALE_RADIUS / (mass_within.powf(-2.0 / 3.0) - 1.0).sqrt();
    let escape_speed = (2.0 / radius.hypot(SCALE_RADIUS)).sqrt();
    Body {
        mass,
        position: radius * direction(random),
        velocity: escape_speed * share_of_escape_speed(random) * direction(random),
    }
}

/// Its density is q²(1 − q²)^(7/2), which stays below 0.1.
fn share_of_escape_speed(random: &mut ChaCha8Rng) -> f64 {
    loop {
        let (share, height): (f64, f64) = random.random();
        if 0.1 * height < share.powi(2) * (1.0 - share.powi(2)).powf(3.5) {
            return share;
        }
    }
}

fn direction(random: &mut ChaCha8Rng) -> Vector3<f64> {
    let z = 2.0 * random.random::<f64>() - 1.0;
    let (sine, cosine) = (TAU * random.random::<f64>()).sin_cos();
    let ring = (1.0 - z * z).sqrt();
    Vector3::new(ring * cosine, ring * sine, z)
}
