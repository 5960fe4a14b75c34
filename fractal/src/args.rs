//! The flags of `copycost fractal`.

use anyhow::{Context, Result, bail};
use copycost_common::{Split, WorkloadArgs};

use crate::{Fractal, Precision, Scene};

const USUAL: Scene = Scene::SEAHORSE_VALLEY;

/// The Mandelbrot set, in shades of grey
#[derive(clap::Args, Clone, Debug)]
#[command(allow_negative_numbers = true)]
#[command(after_help = "Example:\n  copycost fractal 4096 256 --output valley.png")]
pub struct Args {
    /// Pixels across
    #[arg(default_value_t = USUAL.width)]
    width: u32,

    /// The most steps of an orbit
    #[arg(default_value_t = USUAL.depth)]
    depth: u32,

    /// Each device's share of the rows (60 40), in place of --split
    #[arg(value_name = "SHARE")]
    shares: Vec<String>,

    /// Pixels down [default: the width]
    #[arg(long)]
    height: Option<u32>,

    /// The point in the middle of the image [default: -0.75,0.2]
    #[arg(long, alias = "center", value_name = "RE,IM", value_parser = point, allow_hyphen_values = true)]
    centre: Option<[f64; 2]>,

    /// The image's width on the real axis
    #[arg(long, default_value_t = USUAL.span)]
    span: f64,

    /// The arithmetic [default: f32, or f64 where f32 cannot tell the pixels apart]
    #[arg(long, ignore_case = true)]
    precision: Option<Precision>,
}

fn point(text: &str) -> Result<[f64; 2]> {
    let parts: Vec<_> = text.split(',').map(|part| part.trim().parse()).collect();
    match parts[..] {
        [Ok(real), Ok(imaginary)] => Ok([real, imaginary]),
        _ => bail!("expected a real and an imaginary part, such as -0.75,0.2"),
    }
}

impl WorkloadArgs for Args {
    type Workload = Fractal;

    fn load(&self) -> Result<Fractal> {
        Fractal::new(Scene {
            width: self.width,
            height: self.height.unwrap_or(self.width),
            depth: self.depth,
            centre: self.centre.unwrap_or(USUAL.centre),
            span: self.span,
            precision: self.precision,
        })
    }

    fn split(&self) -> Result<Option<Split>> {
        let given = (!self.shares.is_empty()).then(|| self.shares.join(","));
        Ok(given.map(|shares| shares.parse()).transpose()?)
    }

    fn resized(&self, width: u64) -> Result<Self> {
        let scale = width as f64 / f64::from(self.width);
        let scaled = |height| (f64::from(height) * scale).ceil() as u32;
        Ok(Self {
            width: width.try_into().context("the width is too large")?,
            height: self.height.map(scaled),
            ..self.clone()
        })
    }
}
