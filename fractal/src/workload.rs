//! The fractal as a workload: a scene, the ways to draw it, and its reports.

use std::io;

use anyhow::Result;
use copycost_common::{Estimate, HostBuffer, Memory, Problem, Solver, Variant, Workload};
use serde_json::json;

use crate::{Image, Precision, Scene, cpu, gpu, plane::Plane, verify};

/// A scene that can be drawn.
pub struct Fractal {
    scene: Scene,
    precision: Precision,
}

impl Fractal {
    /// Refuses a scene that is past the limits, or that host memory cannot hold.
    pub fn new(scene: Scene) -> Result<Self> {
        let precision = scene.check()?;
        // One is drawn, one is taken from the run, and one was verified before.
        let name = "image, with the two copies that check it,";
        HostBuffer::<u8>::check_room(name, 3 * scene.pixels() as u128)?;
        Ok(Self { scene, precision })
    }

    /// All that names the scene but its size.
    fn setting(&self) -> String {
        let Scene {
            depth,
            centre: [x, y],
            span,
            ..
        } = self.scene;
        format!(
            "depth {depth} at {x:?}{y:+?}i span {span:?} in {}",
            self.precision
        )
    }

    fn verified_pixels(&self) -> usize {
        let (width, height) = (self.scene.width as usize, self.scene.height as usize);
        height * verify::samples_per_row(width, height, self.scene.depth)
    }
}

fn black_pixels(image: &Image) -> u64 {
    image.total(|shade| (shade == 0).into())
}

impl Workload for Fractal {
    const NAME: &'static str = "fractal";

    type Answer = Image;

    fn problem(&self) -> Problem {
        let Scene { width, height, .. } = self.scene;
        let shape = f64::from(height) / f64::from(width);
        Problem::new(
            format!("{width}x{height} {}", self.setting()),
            format!("1x{shape:.1} {}", self.setting()),
            width.into(),
            self.scene.pixels() as u64,
        )
    }

    fn on_cpu(&self, variant: Variant) -> Result<Solver<'_, Image>> {
        Ok(match self.precision {
            Precision::F32 => cpu::solver(Plane::<f32>::new(&self.scene), variant),
            Precision::F64 => cpu::solver(Plane::<f64>::new(&self.scene), variant),
        })
    }

    fn on_devices(&self, variant: Variant, memory: &Memory) -> Result<Solver<'_, Image>> {
        Ok(match self.precision {
            Precision::F32 => gpu::solver(Plane::<f32>::new(&self.scene), variant, memory)?,
            Precision::F64 => gpu::solver(Plane::<f64>::new(&self.scene), variant, memory)?,
        })
    }

    fn estimate_on_cpu(&self, _: Variant, estimate: &mut Estimate) {
        crate::estimate::on_cpu(&self.scene, estimate.form(&self.precision.to_string()));
    }

    fn estimate_on_device(&self, variant: Variant, estimate: &mut Estimate) {
        crate::estimate::on_device(
            &self.scene,
            variant,
            estimate.form(&self.precision.to_string()),
        );
    }

    fn verify(&self, image: &Image) -> Result<()> {
        match self.precision {
            Precision::F32 => verify::check(&Plane::<f32>::new(&self.scene), image),
            Precision::F64 => verify::check(&Plane::<f64>::new(&self.scene), image),
        }
    }

    fn result(&self, image: &Image) -> serde_json::Value {
        let scene = &self.scene;
        json!({
            "width": scene.width,
            "height": scene.height,
            "depth": scene.depth,
            "centre": scene.centre,
            "span": scene.span,
            "precision": self.precision.to_string(),
            "black_pixels": black_pixels(image),
            "shade_sum": image.total(u32::from),
            "verified_pixels": self.verified_pixels(),
        })
    }

    fn describe(&self, image: &Image) -> String {
        let (pixels, verified) = (self.scene.pixels(), self.verified_pixels());
        let (input, black) = (self.problem().input, black_pixels(image));
        let mut text = format!("{input}: {black} of {pixels} pixels are black");
        if verified < pixels {
            text += &format!("\nverification samples {verified} pixels, from every row");
        }
        text
    }

    fn write(&self, image: &Image, file: &mut dyn io::Write) -> Result<()> {
        image.write_png(file)
    }
}
