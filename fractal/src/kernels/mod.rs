//! The launcher for paint.cu.

use std::ops::Range;

use copycost_common::{Gpu, Grid, Kernel, Memory, Result, Variant, ViewMut};

use crate::{orbit::Real, plane::Plane};

static PTX: &str = include_str!("paint.ptx");
static TEXTBOOK: [Kernel; 2] = [
    Kernel::new("textbook_f32", PTX),
    Kernel::new("textbook_f64", PTX),
];
static TUNED: [Kernel; 2] = [Kernel::new("tuned_f32", PTX), Kernel::new("tuned_f64", PTX)];

const THREADS: u32 = 128;
/// What a block of the tuned kernel draws.
const TILE_WIDTH: usize = 128;
const TILE_HEIGHT: usize = 4;

/// A kernel, and the picture that it draws.
pub struct Painter<R> {
    kernel: &'static Kernel,
    plane: Plane<R>,
    is_tiled: bool,
    /// Bytes from one row to the next. Tiles need whole lines of 128, however wide the picture.
    pub stride: usize,
}

impl<R: Real> Painter<R> {
    pub fn load(plane: Plane<R>, variant: Variant, memory: &Memory) -> Result<Self> {
        let is_tiled = variant != Variant::Textbook;
        let (kernel, stride) = if is_tiled {
            (&TUNED[R::ENTRY], plane.width.next_multiple_of(TILE_WIDTH))
        } else {
            (&TEXTBOOK[R::ENTRY], plane.width)
        };
        memory.load(kernel)?;
        Ok(Self {
            kernel,
            plane,
            is_tiled,
            stride,
        })
    }

    /// Writes every byte of some rows.
    pub fn paint(&self, gpu: &Gpu, rows: &Range<usize>, shades: ViewMut<u8>) -> Result<()> {
        assert_eq!(shades.len(), rows.len() * self.stride);
        let threads = if self.is_tiled {
            self.stride / TILE_WIDTH * rows.len().div_ceil(TILE_HEIGHT) * THREADS as usize
        } else {
            shades.len()
        };
        let Plane {
            corner,
            pitch,
            depth,
            ..
        } = self.plane;
        let (stride, first_row, rows) = (self.stride as u32, rows.start as u32, rows.len() as u32);
        let arguments = (
            shades, stride, first_row, rows, corner.x, corner.y, pitch, depth,
        );
        // SAFETY: the arguments match paint.cu, whose kernels write `rows` rows of `stride` bytes.
        unsafe {
            gpu.launch(
                self.kernel,
                Grid::covering(threads as u32, THREADS),
                arguments,
            )
        }
    }
}
