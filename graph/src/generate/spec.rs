//! A generator and its sizes, as written after `--generate`.

use std::fmt;

/// Keeps every index within 32 bits, and the arc count of a mirrored complete graph within 64.
const MOST_VERTICES: u64 = 1 << 31;

/// Parsing and resizing only give specs with 1 to [`MOST_VERTICES`] vertices.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Spec {
    Complete { vertices: u64 },
    Random { vertices: u64, arcs: u64 },
    Rmat { scale: u64 },
    Grid { side: u64 },
}

impl Spec {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        let parts: Vec<&str> = text.split(':').map(str::trim).collect();
        let size = |part: &str| {
            part.parse()
                .map_err(|_| format!("{part:?} is not a whole number below 2^64"))
        };
        let spec = match parts[..] {
            ["complete", vertices] => Self::Complete {
                vertices: size(vertices)?,
            },
            ["random", vertices, arcs] => Self::Random {
                vertices: size(vertices)?,
                arcs: size(arcs)?,
            },
            ["rmat", scale] => Self::Rmat {
                scale: size(scale)?,
            },
            ["grid", side] => Self::Grid { side: size(side)? },
            _ => return Err("expected complete:N, random:N:M, rmat:SCALE or grid:SIDE".to_owned()),
        };
        check_size(spec.vertices())?;
        Ok(spec)
    }

    pub fn resized(self, vertices: u64) -> Result<Self, String> {
        check_size(vertices)?;
        let wanted = vertices as f64;
        Ok(match self {
            Self::Complete { .. } => Self::Complete { vertices },
            Self::Random {
                vertices: before,
                arcs,
            } => Self::Random {
                vertices,
                arcs: (arcs as f64 * wanted / before as f64).round() as u64,
            },
            Self::Rmat { .. } => Self::Rmat {
                scale: wanted.log2().round() as u64,
            },
            Self::Grid { .. } => Self::Grid {
                side: (wanted.sqrt().round() as u64).min(MOST_VERTICES.isqrt()),
            },
        })
    }

    pub fn vertices(self) -> u64 {
        match self {
            Self::Complete { vertices } | Self::Random { vertices, .. } => vertices,
            Self::Rmat { scale } => 2_u64.saturating_pow(scale.try_into().unwrap_or(u32::MAX)),
            Self::Grid { side } => side.saturating_mul(side),
        }
    }

    pub fn family(self) -> &'static str {
        match self {
            Self::Complete { .. } => "complete",
            Self::Random { .. } => "random",
            Self::Rmat { .. } => "rmat",
            Self::Grid { .. } => "grid",
        }
    }
}

fn check_size(vertices: u64) -> Result<(), String> {
    if (1..=MOST_VERTICES).contains(&vertices) {
        Ok(())
    } else {
        Err(format!(
            "a generated graph has 1 to {MOST_VERTICES} vertices"
        ))
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let family = self.family();
        match self {
            Self::Complete { vertices } => write!(f, "{family}:{vertices}"),
            Self::Random { vertices, arcs } => write!(f, "{family}:{vertices}:{arcs}"),
            Self::Rmat { scale } => write!(f, "{family}:{scale}"),
            Self::Grid { side } => write!(f, "{family}:{side}"),
        }
    }
}
