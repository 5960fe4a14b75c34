//! One pair at a time, as the formulas are written.

use nalgebra::Vector3;

use crate::real::{Quad, Real, TILE, mass_of, widen};

pub fn accelerations<R: Real>(
    targets: &[Quad<R>],
    sources: &[Quad<R>],
    softening_squared: R,
    accelerations: &mut [Quad<R>],
) {
    for (&[x, y, z, _], acceleration) in targets.iter().zip(accelerations) {
        let own = Vector3::new(x, y, z);
        let pair = |&[x, y, z, mass]: &Quad<R>| {
            let gap = Vector3::new(x, y, z) - own;
            let squared = gap.norm_squared() + softening_squared;
            gap * (mass / squared.sqrt() / squared)
        };
        let tile = |tile: &[Quad<R>]| tile.iter().map(pair).sum::<Vector3<R>>();
        let total: Vector3<R> = sources.chunks(TILE).map(tile).sum();
        *acceleration = total.push(R::zero()).into();
    }
}

/// Mass × mass / softened distance, over the pairs within a group.
pub fn binding<R: Real>(group: &[Quad<R>], softening_squared: R) -> f64 {
    let mut sum = 0.0;
    for (index, own) in group.iter().enumerate() {
        for other in &group[..index] {
            let squared = (widen(other) - widen(own)).norm_squared() + softening_squared.into();
            sum += mass_of(own) * (mass_of(other) / squared.sqrt());
        }
    }
    sum
}
