//! Tells a loop that waits for another thread from one that works.
//!
//! A loop spins if a trip polls the same values at the same addresses as the trip before.

/// Lanes that wait for the host keep their turn for so many trips, so that a slow host seldom changes
/// the order of warps.
const HOST_PATIENCE: u32 = 10_000;

#[derive(Default)]
pub struct Watch {
    /// A hash of what the present trip has polled; 0 if nothing.
    seen: u64,
    /// Spinning trips since the warp last stored or saw anything new.
    pub spins: u32,
    /// Whether the present trip has polled memory that a thread of the host may change.
    has_polled_host: bool,
    trips_for_host: u32,
}

impl Watch {
    #[inline(always)]
    pub fn polled(&mut self, address: u64, value: u64) {
        const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix = |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(MIXER);
        self.seen = mix(mix(self.seen, address), value) | 1;
    }

    pub fn polled_host(&mut self) {
        self.has_polled_host = true;
    }

    #[inline(always)]
    pub fn stored(&mut self) {
        (self.spins, self.trips_for_host) = (0, 0);
    }

    /// Ends a trip that has polled the host, by letting the host run. Tells whether other lanes should
    /// too, since the host may be waiting for them.
    pub fn yield_to_host(&mut self) -> Option<bool> {
        std::mem::take(&mut self.has_polled_host).then(|| {
            std::thread::yield_now();
            (self.spins, self.trips_for_host) = (0, self.trips_for_host.saturating_add(1));
            self.trips_for_host > HOST_PATIENCE
        })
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
