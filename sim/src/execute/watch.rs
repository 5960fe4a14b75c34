//! Tells a loop that waits for another thread from one that works.
//!
//! A loop spins if a trip polls the same values at the same addresses as the trip before.

#[derive(Default)]
pub struct Watch {
    /// A hash of what the present trip has polled; 0 if nothing.
    seen: u64,
    /// Spinning trips since the warp last stored or saw anything new.
    pub spins: u32,
}

impl Watch {
    #[inline(always)]
    pub fn polled(&mut self, address: u64, value: u64) {
        const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix = |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(MIXER);
        self.seen = mix(mix(self.seen, address), value) | 1;
    }

    #[inline(always)]
    pub fn stored(&mut self) {
        self.spins = 0;
    }

    /// Ends a trip, given what the one before saw.
    pub fn is_spinning(&mut self, last_seen: &mut u64) -> bool {
        let seen = std::mem::take(&mut self.seen);
        if seen == 0 {
            return false;
        }
        let is_spinning = std::mem::replace(last_seen, seen) == seen;
        self.spins = if is_spinning {
            self.spins.saturating_add(1)
        } else {
            0
        };
        is_spinning
    }
}
