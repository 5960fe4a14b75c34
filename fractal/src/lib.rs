//! The Mandelbrot set in shades of grey, over every memory backend.
//!
//! `orbit` defines a pixel, down to each rounding. `gpu` and `cpu` reach the same pixels faster,
//! and `verify` holds them to the definition.

mod args;
mod cpu;
mod estimate;
mod gpu;
mod image;
mod kernels;
mod orbit;
mod plane;
mod scene;
mod verify;
mod workload;

pub use args::Args;
pub use image::Image;
pub use scene::{Precision, Scene};
pub use workload::Fractal;
