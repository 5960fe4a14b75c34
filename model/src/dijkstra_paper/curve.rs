//! A backend's time against the size: straight lines between measured sizes, on log-log axes.

use copycost_common::Backend;
use statrs::statistics::Statistics;

use super::model::{FittedPoint, Model};

pub struct Curve {
    pub backend: Backend,
    /// By size.
    pub knots: Vec<Knot>,
}

/// The times at a measured size: geometric means, where it has several inputs.
pub struct Knot {
    pub size: u64,
    pub fitted_seconds: f64,
    pub measured_seconds: f64,
}

impl Curve {
    /// It keeps only the inputs that every rival with their size ran too, so that like is compared with like.
    pub fn of(model: &Model, rivals: &[Model]) -> Self {
        let is_shared = |ours: &&FittedPoint| {
            rivals.iter().all(|rival| {
                let points = rival.points.iter().map(|theirs| &theirs.point);
                let mut alike = points
                    .filter(|theirs| theirs.size == ours.point.size)
                    .peekable();
                alike.peek().is_none() || alike.any(|theirs| theirs.input == ours.point.input)
            })
        };
        let knot = |inputs: &[&FittedPoint]| {
            let mean = |time: fn(&&FittedPoint) -> f64| inputs.iter().map(time).geometric_mean();
            Knot {
                size: inputs[0].point.size,
                fitted_seconds: mean(|input| input.fitted_seconds),
                measured_seconds: mean(|input| input.point.measured_seconds),
            }
        };
        let shared: Vec<_> = model.points.iter().filter(is_shared).collect();
        let by_size = shared.chunk_by(|a, b| a.point.size == b.point.size);
        Self {
            backend: model.backend,
            knots: by_size.map(knot).collect(),
        }
    }

    pub fn knot(&self, size: u64) -> Option<&Knot> {
        self.knots.iter().find(|knot| knot.size == size)
    }

    /// The fitted time between two sizes that have no knot between them. `None` outside its range.
    pub fn line(&self, [from, to]: [u64; 2]) -> Option<Line> {
        let left = self.knots.iter().rfind(|knot| knot.size <= from)?;
        let right = self.knots.iter().find(|knot| knot.size >= to)?;
        let slope = (right.fitted_seconds / left.fitted_seconds).ln()
            / (right.size as f64 / left.size as f64).ln();
        Some(Line {
            backend: self.backend,
            slope,
            intercept: left.fitted_seconds.ln() - slope * (left.size as f64).ln(),
        })
    }
}

/// ln T = intercept + slope · ln N.
pub struct Line {
    pub backend: Backend,
    slope: f64,
    intercept: f64,
}

impl Line {
    pub fn seconds(&self, size: f64) -> f64 {
        (self.intercept + self.slope * size.ln()).exp()
    }

    /// The size at which they meet. Parallel lines give zero, infinity or NaN.
    pub fn crossing(&self, other: &Self) -> f64 {
        ((other.intercept - self.intercept) / (self.slope - other.slope)).exp()
    }
}
