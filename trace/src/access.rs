//! A record: adjacent bytes that one instruction of one warp accessed.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Load,
    Store,
    Atomic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Access {
    pub address: u64,
    /// Counted with x varying fastest.
    pub block: u32,
    pub shape: Shape,
}

/// Mirrors collect/probe.cu. From the lowest bit: the kind (2 bits), the logarithm of one thread's bytes (3),
/// whether it is its instruction's first record (1), 32 less its threads (5), the threads that repeat their
/// neighbour's address (5), and the instruction's replays (5). So a whole, coalesced warp needs one byte.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shape(pub u32);

impl Shape {
    /// One thread's part of it, which the rewritten PTX hands to the probe.
    pub fn of(kind: Kind, bytes: u32) -> Self {
        Self(kind as u32 | bytes.ilog2() << 2)
    }

    pub fn kind(self) -> Kind {
        match self.bits(0, 2) {
            0 => Kind::Load,
            1 => Kind::Store,
            _ => Kind::Atomic,
        }
    }

    pub fn begins_instruction(self) -> bool {
        self.bits(5, 1) == 1
    }

    pub fn threads(self) -> u64 {
        32 - self.bits(6, 5)
    }

    pub fn bytes(self) -> u64 {
        self.threads().saturating_sub(self.bits(11, 5)) << self.bits(2, 3)
    }

    pub fn replays(self) -> u64 {
        self.bits(16, 5)
    }

    fn bits(self, first: u32, count: u32) -> u64 {
        (self.0 >> first & !(!0 << count)).into()
    }
}

/// What a launch's warps counted besides their accesses.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Tally {
    pub executed_instructions: u64,
    pub divergent_branches: u64,
}
