//! Holds an image to the definition, one pixel and one step at a time.

use anyhow::{Result, bail, ensure};
use multiversion::multiversion;
use rayon::prelude::*;

use crate::{
    Image,
    orbit::{Real, escape_time, shade},
    plane::Plane,
};

/// About a second of one core. An image that may take more steps is sampled, in every row.
const MOST_STEPS: usize = 1 << 29;

/// How many pixels of each row are checked.
pub fn samples_per_row(width: usize, height: usize, depth: u32) -> usize {
    (MOST_STEPS / depth as usize / height).clamp(1, width)
}

pub fn check<R: Real>(plane: &Plane<R>, image: &Image) -> Result<()> {
    ensure!(
        (image.rows().len(), image.shades().len()) == (plane.height, plane.height * plane.width),
        "the image has another size"
    );
    let rows = image.rows().enumerate();
    rows.try_for_each(|(row, shades)| check_row(plane, row, shades))
}

#[multiversion(targets = "simd")]
fn check_row<R: Real>(plane: &Plane<R>, row: usize, shades: &[u8]) -> Result<()> {
    let samples = samples_per_row(plane.width, plane.height, plane.depth);
    for sample in 0..samples {
        // Each row's samples lie one column on from the last row's, so all columns take their turn.
        let column = (sample * plane.width / samples + row) % plane.width;
        let time = escape_time(plane.point(row, column), plane.depth);
        let (found, expected) = (shades[column], shade(time, plane.depth));
        if found != expected {
            bail!("the pixel in row {row}, column {column} is {found}, not {expected}");
        }
    }
    Ok(())
}
