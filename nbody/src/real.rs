//! The two precisions, and the groups of four numbers that arrays hold.

use std::fmt;

use copycost_common::Pod;
use nalgebra::{RealField, Vector3};

/// Accelerations are summed by the tile, and then the tiles, which keeps rounding errors from piling up.
pub const TILE: usize = 256;

#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq)]
pub enum Precision {
    #[default]
    F32,
    F64,
}

impl Precision {
    pub fn bytes_per_body(self) -> u64 {
        match self {
            Self::F32 => 2 * size_of::<Quad<f32>>() as u64,
            Self::F64 => 2 * size_of::<Quad<f64>>() as u64,
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
        })
    }
}

pub trait Real: RealField + Pod + Into<f64> {
    const PRECISION: Precision;
    const EPSILON: f64;
    const SMALLEST_NORMAL: f64;
    /// How many of Newton's steps bring the rough root to full precision.
    const NEWTON_STEPS: u32;

    /// The nearest number.
    fn of(value: f64) -> Self;

    /// 1/√x to within 3.5%, by halving and negating the exponent (Lomont's constant, and Robertson's).
    fn rough_inverse_root(self) -> Self;

    /// 1/√x of a normal number, by multiplications alone, since vector units divide slowly.
    #[inline(always)]
    fn inverse_root(self) -> Self {
        let half = Self::of(0.5) * self;
        let mut root = self.rough_inverse_root();
        for _ in 0..Self::NEWTON_STEPS {
            root = root.mul_add((-half * root).mul_add(root, Self::of(0.5)), root);
        }
        root
    }
}

macro_rules! real {
    ($float:ident, $precision:ident, $newton_steps:literal, $root_constant:literal) => {
        impl Real for $float {
            const PRECISION: Precision = Precision::$precision;
            const EPSILON: f64 = $float::EPSILON as f64;
            const SMALLEST_NORMAL: f64 = $float::MIN_POSITIVE as f64;
            const NEWTON_STEPS: u32 = $newton_steps;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn rough_inverse_root(self) -> Self {
                Self::from_bits($root_constant.wrapping_sub(self.to_bits() >> 1))
            }
        }
    };
}

real!(f32, F32, 3, 0x5f37_5a86_u32);
real!(f64, F64, 4, 0x5fe6_eb50_c7b5_37a9_u64);

/// A position and its mass, or a velocity or an acceleration and a zero.
pub type Quad<R> = [R; 4];

pub fn narrow<R: Real>(vector: Vector3<f64>, mass: f64) -> Quad<R> {
    [vector.x, vector.y, vector.z, mass].map(R::of)
}

pub fn widen<R: Real>(&[x, y, z, _]: &Quad<R>) -> Vector3<f64> {
    Vector3::new(x.into(), y.into(), z.into())
}

pub fn mass_of<R: Real>(&[.., mass]: &Quad<R>) -> f64 {
    mass.into()
}

/// `quad + factor × other` with the mass kept, rounded exactly as the kernels round it.
#[inline(always)]
pub fn plus<R: Real>(quad: Quad<R>, factor: R, other: Quad<R>) -> Quad<R> {
    let axis = |axis: usize| factor.mul_add(other[axis], quad[axis]);
    [axis(0), axis(1), axis(2), quad[3]]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn worst_error_in_epsilons<R: Real>() -> f64 {
        let error = |step| {
            let number = R::of(1.001_f64.powi(step));
            let root: f64 = number.inverse_root().into();
            (root * number.into().sqrt() - 1.0).abs() / R::EPSILON
        };
        (-80_000..80_000).map(error).fold(0.0, f64::max)
    }

    #[test]
    fn inverse_roots_are_good_to_the_last_bits() {
        assert!(worst_error_in_epsilons::<f32>() <= 1.0);
        assert!(worst_error_in_epsilons::<f64>() <= 2.0);
    }
}
