//! What to draw, and its limits.

use std::fmt;

use anyhow::{Result, ensure};

/// The textbook kernel numbers its pixels in 32 bits.
const LONGEST_SIDE: u32 = 65_535;
const GREATEST_DEPTH: u32 = 1_000_000;
/// Far beyond the set, and far within the range of `f32`.
const FARTHEST: f64 = 1e9;

/// The arithmetic of an orbit.
#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Single precision
    F32,
    /// Double precision
    F64,
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
        })
    }
}

/// A region of the complex plane, cut into square pixels.
#[derive(Clone, Copy, Debug)]
pub struct Scene {
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
    /// The most steps of an orbit.
    pub depth: u32,
    /// The real and imaginary parts of the middle.
    pub centre: [f64; 2],
    /// The width on the real axis.
    pub span: f64,
    /// `None` for the narrowest that tells the pixels apart.
    pub precision: Option<Precision>,
}

impl Scene {
    /// The default. Its lowest rows are over three times the work of its highest.
    pub const SEAHORSE_VALLEY: Self = Self {
        width: 4096,
        height: 4096,
        depth: 256,
        centre: [-0.75, 0.2],
        span: 0.25,
        precision: None,
    };

    pub(crate) fn pixels(&self) -> usize {
        self.width as usize * self.height as usize
    }

    /// The side of a pixel.
    pub(crate) fn pitch(&self) -> f64 {
        self.span / f64::from(self.width)
    }

    /// Refuses what cannot be drawn, and settles the precision.
    pub(crate) fn check(&self) -> Result<Precision> {
        for (name, value, most) in [
            ("width", self.width, LONGEST_SIDE),
            ("height", self.height, LONGEST_SIDE),
            ("depth", self.depth, GREATEST_DEPTH),
        ] {
            ensure!(
                (1..=most).contains(&value),
                "the {name} must be 1 to {most}, not {value}"
            );
        }
        ensure!(
            self.span > 0.0,
            "the span must be above 0, not {}",
            self.span
        );
        let edge = |middle: f64, side| middle.abs() + self.pitch() * f64::from(side) / 2.0;
        let (across, down) = (
            edge(self.centre[0], self.width),
            edge(self.centre[1], self.height),
        );
        ensure!(
            across <= FARTHEST && down <= FARTHEST,
            "the region must lie within {FARTHEST:e} of both axes"
        );

        // Orbits come near 1 in size even where the region does not.
        let (pitch, magnitude) = (self.pitch(), across.max(down).max(1.0));
        let narrowest = match pitch / magnitude {
            relative if relative >= f32::EPSILON.into() => Precision::F32,
            relative if relative >= f64::EPSILON => Precision::F64,
            _ => anyhow::bail!("not even f64 can tell pixels {pitch:.1e} apart; widen --span"),
        };
        ensure!(
            (self.precision, narrowest) != (Some(Precision::F32), Precision::F64),
            "f32 cannot tell pixels {pitch:.1e} apart; use --precision f64"
        );
        Ok(self.precision.unwrap_or(narrowest))
    }
}
