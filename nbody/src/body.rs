//! A body as the host sees it, whatever the precision of the run.

use nalgebra::Vector3;

/// A step of this many is 10^14 pairs, and the kernels' 32-bit indices still have room.
pub const MOST_BODIES: usize = 10_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    pub mass: f64,
    pub position: Vector3<f64>,
    pub velocity: Vector3<f64>,
}

impl Body {
    /// The names of [`numbers`](Self::numbers).
    pub const COLUMNS: [&str; 7] = ["mass", "x", "y", "z", "vx", "vy", "vz"];

    pub fn from_numbers([mass, x, y, z, vx, vy, vz]: [f64; 7]) -> Self {
        Self {
            mass,
            position: Vector3::new(x, y, z),
            velocity: Vector3::new(vx, vy, vz),
        }
    }

    pub fn numbers(&self) -> [f64; 7] {
        let ([x, y, z], [vx, vy, vz]) = (self.position.into(), self.velocity.into());
        [self.mass, x, y, z, vx, vy, vz]
    }

    pub fn momentum(&self) -> Vector3<f64> {
        self.mass * self.velocity
    }
}
