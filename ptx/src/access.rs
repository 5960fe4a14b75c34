//! How rewritten PTX and the tracer's probe describe an access to global memory.

/// What an instruction does to memory.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum AccessKind {
    Load,
    Store,
    Atomic,
}

/// Mirrors tracer/src/probe.cu. From the lowest bit: the kind (2 bits), the logarithm of one thread's bytes (3),
/// whether it is its instruction's first record (1), 32 less its threads (5), the threads that repeat their
/// neighbour's address (5), the instruction's replays (5), whether it bypasses L1 (1), whether it is a dependent
/// load (1), its warp's index in the block (5), whether it is an atomic that can be aggregated (1), whether it is a
/// load that guards an atomic (1), in which case the bit before is that atomic's, whether it is a store that
/// cannot merge with the one before (1), and whether it is a volatile load or a store that follows a barrier (1).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AccessShape(pub u32);

#[allow(missing_docs)]
impl AccessShape {
    /// One thread's part of it, which the rewritten PTX hands to the probe.
    pub fn of(kind: AccessKind, bytes: u32) -> Self {
        Self(kind as u32 | bytes.ilog2() << 2)
    }

    pub fn bypassing_l1(self, bypasses: bool) -> Self {
        Self(self.0 | u32::from(bypasses) << 21)
    }

    pub fn dependent(self, is_dependent: bool) -> Self {
        Self(self.0 | u32::from(is_dependent) << 22)
    }

    pub fn aggregatable(self, is_aggregatable: bool) -> Self {
        Self(self.0 | u32::from(is_aggregatable) << 28)
    }

    pub fn guarding_atomic(self) -> Self {
        Self(self.0 | 1 << 29)
    }

    pub fn first_store(self, is_first: bool) -> Self {
        Self(self.0 | u32::from(is_first) << 30)
    }

    pub fn volatile(self, is_volatile: bool) -> Self {
        Self(self.0 | u32::from(is_volatile && self.kind() == AccessKind::Load) << 31)
    }

    pub fn following_barrier(self, follows: bool) -> Self {
        Self(self.0 | u32::from(follows && self.kind() == AccessKind::Store) << 31)
    }

    pub fn kind(self) -> AccessKind {
        match self.bits(0, 2) {
            0 => AccessKind::Load,
            1 => AccessKind::Store,
            _ => AccessKind::Atomic,
        }
    }

    pub fn begins_instruction(self) -> bool {
        self.bits(5, 1) == 1
    }

    pub fn threads(self) -> u64 {
        32 - self.bits(6, 5)
    }

    pub fn thread_bytes(self) -> u64 {
        1 << self.bits(2, 3)
    }

    pub fn bytes(self) -> u64 {
        self.threads().saturating_sub(self.bits(11, 5)) * self.thread_bytes()
    }

    pub fn replays(self) -> u64 {
        self.bits(16, 5)
    }

    pub fn bypasses_l1(self) -> bool {
        self.bits(21, 1) == 1
    }

    /// Whether the warp issues it only once its earlier loads have arrived.
    pub fn is_dependent(self) -> bool {
        self.bits(22, 1) == 1
    }

    pub fn warp(self) -> usize {
        self.bits(23, 5) as usize
    }

    /// Whether the assembler makes one atomic of a warp's, if they share an address.
    pub fn is_aggregatable(self) -> bool {
        self.bits(28, 1) == 1
    }

    /// Whether it loads the address of a later atomic, as in a compare-and-swap loop or `if (x > *most) atomicMax(most, x)`.
    pub fn guards_atomic(self) -> bool {
        self.bits(29, 1) == 1
    }

    /// Whether it is the first store since a branch, a fence, a wait or much work in the machine code, and so too late to merge with the one before.
    pub fn is_first_store(self) -> bool {
        self.bits(30, 1) == 1
    }

    /// Whether it is a load that not even L2 may combine with another, as a volatile one or one of system scope.
    pub fn is_volatile(self) -> bool {
        self.kind() == AccessKind::Load && self.bits(31, 1) == 1
    }

    /// Whether it is a store with no load since a barrier, so that a block's warps all issue it at once.
    pub fn follows_barrier(self) -> bool {
        self.kind() == AccessKind::Store && self.bits(31, 1) == 1
    }

    fn bits(self, first: u32, count: u32) -> u64 {
        (self.0 >> first & !(!0 << count)).into()
    }
}
