//! IEEE 754's rounding directions on a host that only rounds to nearest.
//!
//! A result is computed to nearest, and moved by one place if its exact error has the wrong sign.

use crate::syntax::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

impl Rounding {
    /// The bits of the rounded result. `error` has the sign of the exact result minus `nearest`.
    pub fn adjust(self, ty: Type, nearest: f64, error: f64) -> u64 {
        let (may_rise, may_fall) = match self {
            Self::Nearest => (false, false),
            Self::Zero => (nearest < 0.0, nearest > 0.0),
            Self::Down => (false, true),
            Self::Up => (true, false),
        };
        ty.float_bits(
            match (ty.bits, may_rise && error > 0.0, may_fall && error < 0.0) {
                (32, true, _) => (nearest as f32).next_up().into(),
                (32, _, true) => (nearest as f32).next_down().into(),
                (_, true, _) => nearest.next_up(),
                (_, _, true) => nearest.next_down(),
                _ => nearest,
            },
        )
    }

    pub fn to_whole(self, number: f64) -> f64 {
        match self {
            Self::Nearest => number.round_ties_even(),
            Self::Zero => number.trunc(),
            Self::Down => number.floor(),
            Self::Up => number.ceil(),
        }
    }
}

/// `a * b + c - nearest`, with the right sign unless doubles overflow or underflow on the way.
/// This is Boldo and Muller's error-free transformation of a fused multiply-add.
pub fn fma_error(a: f64, b: f64, c: f64, nearest: f64) -> f64 {
    let product = a * b;
    let (small_sum, smallest) = two_sum(c, a.mul_add(b, -product));
    let (large_sum, small) = two_sum(product, small_sum);
    (large_sum - nearest) + small + smallest
}

/// A rounded sum and its exact error.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_share = sum - a;
    (sum, (a - (sum - b_share)) + (b - b_share))
}
