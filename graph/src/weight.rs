//! The weight of an arc.

use std::fmt;

/// The weight of an arc. All the arcs of one graph are of the same kind.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Weight {
    /// Exact, and below `u64::MAX`, which is left free to mean "no arc".
    Integer(u64),
    /// Finite, and possibly negative.
    Real(f64),
}

impl Weight {
    /// Its value, if that is an integer. Reals count only while they can tell integers apart.
    pub(crate) fn whole(self) -> Option<i128> {
        const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        match self {
            Self::Integer(weight) => Some(weight.into()),
            Self::Real(weight) => {
                (weight.fract() == 0.0 && weight.abs() <= EXACT).then_some(weight as i128)
            }
        }
    }
}

/// A real weight always shows a point or an exponent, and every digit needed to read it back.
impl fmt::Display for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(weight) => write!(f, "{weight}"),
            Self::Real(weight) => write!(f, "{weight:?}"),
        }
    }
}
