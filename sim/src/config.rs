//! What a simulated machine has, and how it is to fail.

/// The shape of a [`Machine`](crate::Machine). Start from the default and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// The number of cards. Default: 1.
    pub cards: usize,
    /// Decides the order of blocks and warps. Equal seeds give equal runs. Default: 0.
    pub seed: u64,
    /// Multiprocessors on each card, which bound the blocks resident at once. Default: 2.
    pub multiprocessors: u32,
    /// Memory on each card. The host backs only the pages in use. Default: 1 GiB.
    pub device_bytes: u64,
    /// The most host memory that can be pinned at once. Default: no limit.
    pub pinned_bytes: u64,
    /// Whether cards can be given access to each other's memory. Default: true.
    pub peer_access: bool,
    /// Whether the link between cards carries atomics. Default: false, as on PCIe.
    pub peer_atomics: bool,
    /// Makes one launch fail when it is waited for. Launches count from 0, over all cards.
    pub failing_launch: Option<u64>,
    /// Makes one launch do nothing, and report no failure.
    pub skipped_launch: Option<u64>,
    /// Makes every load fail with this driver code.
    pub module_load_error: Option<i32>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            cards: 1,
            seed: 0,
            multiprocessors: 2,
            device_bytes: 1 << 30,
            pinned_bytes: u64::MAX,
            peer_access: true,
            peer_atomics: false,
            failing_launch: None,
            skipped_launch: None,
            module_load_error: None,
        }
    }
}
