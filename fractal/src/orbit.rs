//! The definition of a pixel. kernels/orbit.cuh repeats it, rounding for rounding.
//!
//! The orbit of c is z₁ = c, zₖ₊₁ = zₖ² + c. Its escape time is the first k with |zₖ| > 2, or the
//! depth if that comes sooner.

use copycost_common::Pod;
use num_traits::Float;

/// `f32` or `f64`.
pub trait Real: Float + Pod {
    /// Its place in a kernel's list of entry points.
    const ENTRY: usize;

    /// Rounds to the nearest.
    fn of(value: f64) -> Self;
}

impl Real for f32 {
    const ENTRY: usize = 0;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const ENTRY: usize = 1;

    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }
}

/// A complex number.
#[derive(Clone, Copy)]
pub struct Point<R> {
    pub x: R,
    pub y: R,
}

impl<R: Real> Point<R> {
    /// z² + c, in three fused multiply-adds and a product.
    #[inline(always)]
    pub fn step(self, c: Self) -> Self {
        let Self { x, y } = self;
        Self {
            x: x.mul_add(x, y.mul_add(-y, c.x)),
            y: (x * y).mul_add(R::of(2.0), c.y),
        }
    }

    /// Whether |z| ≤ 2, which an orbit that has overflowed is not.
    #[inline(always)]
    pub fn is_near(self) -> bool {
        self.norm() <= R::of(4.0)
    }

    /// Whether this c's orbit, once past 2, stays there despite rounding: |z² + c| > 4 − √3.9 > 2.02.
    /// Such an orbit can leap many steps between tests.
    #[inline(always)]
    pub fn may_leap(self) -> bool {
        self.norm() <= R::of(3.9)
    }

    #[inline(always)]
    fn norm(self) -> R {
        self.x.mul_add(self.x, self.y * self.y)
    }
}

#[inline(always)]
pub fn escape_time<R: Real>(c: Point<R>, depth: u32) -> u32 {
    let (mut z, mut time) = (c, 1);
    while time < depth && z.is_near() {
        (z, time) = (z.step(c), time + 1);
    }
    time
}

/// Black at the depth. Otherwise white at time 1 and darker with each step, starting again after 255.
#[inline(always)]
pub fn shade(time: u32, depth: u32) -> u8 {
    if time < depth {
        255 - ((time - 1) % 255) as u8
    } else {
        0
    }
}
