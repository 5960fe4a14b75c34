//! Several counts of partitions at once. Their boundaries cut an order of blocks into cells, so that a
//! cell lies within one partition at every count.

use smallvec::SmallVec;

pub type Cell = u16;

/// Sorted, and with none twice.
pub type CellSet = SmallVec<[Cell; 8]>;

/// The paper's greatest count.
const USUAL_PARTITIONS: usize = 16;

pub struct Cells {
    /// Where each begins, as a fraction of the order.
    starts: Vec<(u64, u64)>,
    /// Doublings, and the count that was asked for.
    pub levels: Vec<Level>,
    /// That count's place among them.
    pub chosen: usize,
}

pub struct Level {
    pub partitions: usize,
    pub partition_of: Vec<usize>,
}

impl Cells {
    pub fn new(chosen: usize) -> Self {
        let doublings = (1..=chosen.max(USUAL_PARTITIONS).ilog2()).map(|power| 1 << power);
        let mut counts: Vec<_> = doublings.chain([chosen]).collect();
        counts.sort_unstable();
        counts.dedup();

        let fractions = |&count: &usize| (0..count as u64).map(move |part| (part, count as u64));
        let order = |a: &(u64, u64), b: &(u64, u64)| (a.0 * b.1).cmp(&(b.0 * a.1));
        let mut starts: Vec<_> = counts.iter().flat_map(fractions).collect();
        starts.sort_by(order);
        starts.dedup_by(|a, b| order(a, b).is_eq());

        let level = |&partitions: &usize| Level {
            partitions,
            partition_of: starts
                .iter()
                .map(|(part, of)| (part * partitions as u64 / of) as usize)
                .collect(),
        };
        Self {
            levels: counts.iter().map(level).collect(),
            chosen: counts.partition_point(|&count| count < chosen),
            starts,
        }
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// The rank of each cell's first block, among so many.
    pub fn firsts(&self, blocks: u32) -> Vec<u32> {
        let first = |&(part, of): &(u64, u64)| (part * u64::from(blocks)).div_ceil(of) as u32;
        self.starts.iter().map(first).collect()
    }
}
