//! Arc weights, singly and in bulk.

/// The weight of an arc. All the arcs of one graph are of the same kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Weight {
    /// Exact, and below `u64::MAX`, which is left free to mean "no arc".
    Integer(u64),
    /// Finite, and possibly negative.
    Real(f64),
}

/// One weight per arc.
#[derive(Debug)]
pub(crate) enum Weights {
    Integer(Vec<u64>),
    Real(Vec<f64>),
}

impl Default for Weights {
    fn default() -> Self {
        Self::Integer(Vec::new())
    }
}

impl Weights {
    /// Appends a weight. The first real one makes all of them real.
    pub fn push(&mut self, weight: Weight) {
        match (&mut *self, weight) {
            (Self::Integer(all), Weight::Integer(weight)) => all.push(weight),
            (Self::Real(all), Weight::Real(weight)) => all.push(weight),
            (Self::Real(all), Weight::Integer(weight)) => all.push(weight as f64),
            (Self::Integer(all), Weight::Real(weight)) => {
                *self = Self::Real(all.iter().map(|&w| w as f64).chain([weight]).collect());
            }
        }
    }

    /// The largest weight, or zero if there is none.
    pub fn heaviest(&self) -> Weight {
        match self {
            Self::Integer(all) => Weight::Integer(all.iter().copied().max().unwrap_or(0)),
            Self::Real(all) => Weight::Real(all.iter().copied().reduce(f64::max).unwrap_or(0.0)),
        }
    }

    /// The position and value of the first weight below zero.
    pub fn first_negative(&self) -> Option<(usize, f64)> {
        match self {
            Self::Integer(_) => None,
            Self::Real(all) => all.iter().copied().enumerate().find(|&(_, w)| w < 0.0),
        }
    }
}
