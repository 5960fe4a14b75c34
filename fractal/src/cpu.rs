//! The fractal in plain Rust: rows on every core, and a run of pixels in the vector lanes.

use copycost_common::{Solver, Variant, WorkCounters, poison};
use multiversion::multiversion;
use rayon::prelude::*;

use crate::{
    Image,
    orbit::{Point, Real, shade},
    plane::Plane,
};

/// Four of the widest vectors of `f32`, which hides the latency of a step.
const LANES: usize = 64;
/// A leap is so many steps of the tuned variant with no test for escape.
const LEAP: u32 = 8;

pub fn solver<'a, R: Real>(plane: Plane<R>, variant: Variant) -> Solver<'a, Image> {
    let (width, pixels) = (plane.width, plane.width * plane.height);
    let draw = move |shades: &mut Vec<u8>| {
        let rows = shades.par_chunks_mut(width).enumerate();
        rows.for_each(|(row, shades)| draw_row(&plane, row, shades, variant));
        Ok(WorkCounters::new(pixels as u64, pixels as u64))
    };
    Solver::in_place(vec![0; pixels], draw, move |shades| {
        let image = Image::from_rows(shades, width, width);
        poison(shades);
        image
    })
}

#[multiversion(targets = "simd")]
fn draw_row<R: Real>(plane: &Plane<R>, row: usize, shades: &mut [u8], variant: Variant) {
    for (run, shades) in shades.chunks_mut(LANES).enumerate() {
        let mut orbits = Orbits::start(plane, row, run * LANES);
        if variant != Variant::Textbook && orbits.may_leap() {
            while orbits.leap() {}
        }
        while orbits.step() {}
        for (pixel, &time) in shades.iter_mut().zip(&orbits.times) {
            *pixel = shade(time, plane.depth);
        }
    }
}

/// The orbits of some neighbours in a row. Each stops where it is when it can go no further.
struct Orbits<R> {
    cx: [R; LANES],
    cy: R,
    x: [R; LANES],
    y: [R; LANES],
    times: [u32; LANES],
    depth: u32,
}

// Every method is inlined, so that it takes on the vector instructions of its caller.
impl<R: Real> Orbits<R> {
    #[inline(always)]
    fn start(plane: &Plane<R>, row: usize, first_column: usize) -> Self {
        let Point { x, y: cy } = plane.point(row, first_column);
        let mut cx = [x; LANES];
        for (lane, x) in cx.iter_mut().enumerate() {
            *x = plane.point(row, first_column + lane).x;
        }
        Self {
            cx,
            cy,
            x: cx,
            y: [cy; LANES],
            times: [1; LANES],
            depth: plane.depth,
        }
    }

    /// The points that may leap form a disc, so the two ends decide for all between.
    #[inline(always)]
    fn may_leap(&self) -> bool {
        self.c(0).may_leap() && self.c(LANES - 1).may_leap()
    }

    /// Takes a step in every orbit that has not ended. Returns whether any did.
    #[inline(always)]
    fn step(&mut self) -> bool {
        let mut any = false;
        for lane in 0..LANES {
            let z = self.z(lane);
            any |= self.advance(lane, z.is_near(), z.step(self.c(lane)), 1);
        }
        any
    }

    /// Takes many steps in every orbit that is still near after them. Returns whether any was.
    #[inline(always)]
    fn leap(&mut self) -> bool {
        let (mut x, mut y) = (self.x, self.y);
        for _ in 0..LEAP {
            for (lane, (x, y)) in x.iter_mut().zip(&mut y).enumerate() {
                Point { x: *x, y: *y } = Point { x: *x, y: *y }.step(self.c(lane));
            }
        }
        let mut any = false;
        for (lane, (&x, &y)) in x.iter().zip(&y).enumerate() {
            let z = Point { x, y };
            any |= self.advance(lane, z.is_near(), z, LEAP);
        }
        any
    }

    /// With selections in place of a branch, so that it vectorises.
    #[inline(always)]
    fn advance(&mut self, lane: usize, allowed: bool, to: Point<R>, steps: u32) -> bool {
        let goes = allowed & (self.times[lane] < self.depth);
        self.x[lane] = if goes { to.x } else { self.x[lane] };
        self.y[lane] = if goes { to.y } else { self.y[lane] };
        self.times[lane] += if goes { steps } else { 0 };
        goes
    }

    #[inline(always)]
    fn c(&self, lane: usize) -> Point<R> {
        let (x, y) = (self.cx[lane], self.cy);
        Point { x, y }
    }

    #[inline(always)]
    fn z(&self, lane: usize) -> Point<R> {
        let (x, y) = (self.x[lane], self.y[lane]);
        Point { x, y }
    }
}
