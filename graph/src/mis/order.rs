//! The order in which vertices get to join the set: by degree, and then by a hash. Mirrors order.cuh.

/// A status is one of these, or the class of an undecided vertex's degree, which lies between them.
pub const IN: u8 = 0;
pub const OUT: u8 = 255;

pub fn is_undecided(status: u8) -> bool {
    status != IN && status != OUT
}

/// Keeps a degree's five leading bits. A vertex with no neighbour is in from the start.
pub fn first_status(degree: usize) -> u8 {
    let dropped = (usize::BITS - degree.leading_zeros()).saturating_sub(5) as usize;
    (dropped * 16 + (degree >> dropped)).min(usize::from(OUT - 1)) as u8
}

/// Breaks ties between vertices of one class, by a seeded hash.
#[derive(Clone, Copy)]
pub struct Order {
    pub salt: u32,
}

impl Order {
    pub fn new(seed: u64) -> Self {
        let salt = (seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32;
        Self { salt }
    }

    /// A vertex's place in the order. The lower comes first, and no two vertices have the same.
    pub fn priority(self, vertex: u32, status: u8) -> u64 {
        let bits = vertex.wrapping_add(self.salt).wrapping_mul(0x9e37_79b1);
        let bits = (bits ^ bits >> 15).wrapping_mul(0x85eb_ca6b);
        let hash = (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35);
        u64::from(status) << 32 | u64::from(hash)
    }
}
