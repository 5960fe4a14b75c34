//! A target in each vector lane, and one source at a time for them all.

use std::array;

use multiversion::multiversion;

use crate::real::{Quad, Real, TILE, mass_of};

/// Several vectors' worth, so that one's long chain of dependent steps overlaps another's.
pub const LANES: usize = 64;

/// x, y and z, each by lane.
type Axes<R> = [[R; LANES]; 3];

/// Lanes past the last target repeat it.
fn by_lane<R: Real>(targets: &[Quad<R>]) -> Axes<R> {
    array::from_fn(|axis| array::from_fn(|lane| targets[lane.min(targets.len() - 1)][axis]))
}

/// From a lane's target to a source: the gap, and one over its softened length.
#[inline(always)]
fn separation<R: Real>(
    own: &Axes<R>,
    lane: usize,
    source: &Quad<R>,
    softening_squared: R,
) -> ([R; 3], R) {
    let along = |axis: usize| source[axis] - own[axis][lane];
    let [x, y, z] = [along(0), along(1), along(2)];
    let squared = z.mul_add(z, y.mul_add(y, x.mul_add(x, softening_squared)));
    ([x, y, z], squared.inverse_root())
}

/// The accelerations of up to [`LANES`] targets.
#[multiversion(targets = "simd")]
pub fn accelerations<R: Real>(
    targets: &[Quad<R>],
    sources: &[Quad<R>],
    softening_squared: R,
    accelerations: &mut [Quad<R>],
) {
    let own = by_lane(targets);
    accelerations.fill([R::zero(); 4]);
    for tile in sources.chunks(TILE) {
        let mut sums: Axes<R> = [[R::zero(); LANES]; 3];
        for source @ &[.., mass] in tile {
            for lane in 0..LANES {
                let (gap, inverse) = separation(&own, lane, source, softening_squared);
                let strength = (mass * inverse) * (inverse * inverse);
                for (sums, gap) in sums.iter_mut().zip(gap) {
                    sums[lane] = strength.mul_add(gap, sums[lane]);
                }
            }
        }
        for (lane, acceleration) in accelerations.iter_mut().enumerate() {
            for (total, sums) in acceleration.iter_mut().zip(&sums) {
                *total += sums[lane];
            }
        }
    }
}

/// Mass × mass / softened distance, from each of up to [`LANES`] targets to each source.
#[multiversion(targets = "simd")]
pub fn binding<R: Real>(targets: &[Quad<R>], sources: &[Quad<R>], softening_squared: R) -> f64 {
    let own = by_lane(targets);
    let mut total = 0.0;
    for tile in sources.chunks(TILE) {
        let mut depths = [R::zero(); LANES];
        for source @ &[.., mass] in tile {
            for (lane, depth) in depths.iter_mut().enumerate() {
                let (_, inverse) = separation(&own, lane, source, softening_squared);
                *depth = mass.mul_add(inverse, *depth);
            }
        }
        let weighted = |(target, &depth): (_, &R)| mass_of(target) * depth.into();
        total += targets.iter().zip(&depths).map(weighted).sum::<f64>();
    }
    total
}
