//! Capacities as whole units, in which every method computes exactly.
//!
//! A whole capacity is its own number of units. A real one is rounded up to a multiple of a power
//! of two, which is made finer until it is a tiny part of the flow.

use crate::Weights;

/// The most units that a capacity counts for. Below this flow, no minimum cut has so wide an arc.
pub const CEILING: u64 = u64::MAX >> 1;

/// A flow through real capacities is at least 2 to this power of units.
pub const PRECISION_BITS: i32 = 50;

/// A bound on the flow is scaled to below 2 to this power of units.
const ROOM_BITS: i32 = 62;

/// The units in a capacity of 1, as a power of two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale(i32);

impl Scale {
    /// The scale of whole capacities.
    pub const EXACT: Self = Self(0);

    const FINEST: Self = Self(f64::MAX_EXP - 1);

    /// The scale for a flow through at most `arcs` real capacities, none above `widest`.
    pub fn holding(arcs: usize, widest: f64) -> Self {
        let bits = |number: f64| number.max(f64::MIN_POSITIVE).log2().ceil() as i32;
        Self::at_most_finest(ROOM_BITS - bits(arcs.max(1) as f64) - bits(widest))
    }

    /// The scale to try next, if `units` of flow through real capacities are too few to be precise.
    pub fn refined(self, units: u64) -> Option<Self> {
        // Rounding up closes no arc and lowers no flow, so zero is exact, and `units` is a bound.
        let bits = units.checked_ilog2()? as i32;
        (bits < PRECISION_BITS && self != Self::FINEST)
            .then(|| Self::at_most_finest(self.0 + ROOM_BITS - (bits + 1)))
    }

    fn at_most_finest(exponent: i32) -> Self {
        Self(exponent.min(Self::FINEST.0))
    }

    /// The units in a capacity of 1.
    pub fn factor(self) -> f64 {
        2f64.powi(self.0)
    }

    /// An arc's capacity in units. This agrees with kernels/network.cu.
    #[inline]
    pub fn units(self, capacities: &Weights, arc: usize) -> u64 {
        match capacities {
            Weights::Narrow(all) => all[arc].into(),
            Weights::Wide(all) => all[arc].min(CEILING),
            Weights::Real(all) if all[arc] > 0.0 => {
                ((all[arc] * self.factor()).ceil() as u64).clamp(1, CEILING)
            }
            Weights::Real(_) => 0,
        }
    }

    /// The real amount that some units stand for.
    pub fn real(self, units: u64) -> f64 {
        units as f64 / self.factor()
    }
}
