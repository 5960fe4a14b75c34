//! A scene in the arithmetic that draws it.

use crate::{
    Scene,
    orbit::{Point, Real},
};

/// Where each pixel lies. That depends on its row and column alone, so on no band or split.
#[derive(Clone, Copy)]
pub struct Plane<R> {
    /// The middle of the top left pixel.
    pub corner: Point<R>,
    pub pitch: R,
    pub width: usize,
    pub height: usize,
    pub depth: u32,
}

impl<R: Real> Plane<R> {
    pub fn new(scene: &Scene) -> Self {
        let half = |side| scene.pitch() * f64::from(side - 1) / 2.0;
        Self {
            corner: Point {
                x: R::of(scene.centre[0] - half(scene.width)),
                y: R::of(scene.centre[1] + half(scene.height)),
            },
            pitch: R::of(scene.pitch()),
            width: scene.width as usize,
            height: scene.height as usize,
            depth: scene.depth,
        }
    }

    #[inline(always)]
    pub fn point(&self, row: usize, column: usize) -> Point<R> {
        // By way of `i32`, which every kind of vector can convert.
        let real = |index| R::of(f64::from(index as i32));
        Point {
            x: real(column).mul_add(self.pitch, self.corner.x),
            y: real(row).mul_add(-self.pitch, self.corner.y),
        }
    }
}
