//! A finished picture.

use std::io::Write;

use anyhow::Result;
use copycost_common::HostBuffer;
use rayon::prelude::*;

/// A byte for each pixel, by rows from the top.
pub struct Image {
    width: usize,
    shades: HostBuffer<u8>,
}

impl Image {
    /// Copies the first `width` pixels from each row of `stride`.
    pub fn from_rows(rows: &[u8], width: usize, stride: usize) -> Result<Self> {
        let copy = |shades: &mut [u8]| {
            let pairs = shades.par_chunks_mut(width).zip(rows.par_chunks(stride));
            pairs.for_each(|(to, from)| to.copy_from_slice(&from[..width]));
        };
        let shades = HostBuffer::new("image", rows.len() / stride * width, copy)?;
        Ok(Self { width, shades })
    }

    /// Every pixel.
    pub fn shades(&self) -> &[u8] {
        &self.shades
    }

    pub(crate) fn rows(&self) -> impl IndexedParallelIterator<Item = &[u8]> {
        self.shades.par_chunks(self.width)
    }

    /// The sum of some measure of each pixel.
    pub(crate) fn total(&self, measure: impl Fn(u8) -> u32 + Sync) -> u64 {
        let of_row = |row: &[u8]| row.iter().map(|&shade| measure(shade)).sum::<u32>();
        self.rows().map(|row| u64::from(of_row(row))).sum()
    }

    pub(crate) fn write_png(&self, file: &mut dyn Write) -> Result<()> {
        let height = self.shades.len() / self.width;
        let mut encoder = png::Encoder::new(file, self.width as u32, height as u32);
        encoder.set_color(png::ColorType::Grayscale);
        encoder.set_compression(png::Compression::Fast);
        let mut png = encoder.write_header()?;
        let mut rows = png.stream_writer_with_size(1 << 20)?;
        rows.write_all(&self.shades)?;
        rows.finish()?;
        Ok(png.finish()?)
    }
}

impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        let same_shape = (self.width, self.shades.len()) == (other.width, other.shades.len());
        same_shape && self.rows().zip(other.rows()).all(|(own, its)| own == its)
    }
}
