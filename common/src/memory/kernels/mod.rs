//! The launcher for copy.cu.

use crate::{
    device::Gpu,
    driver::{Grid, Kernel},
    error::Result,
    memory::{View, ViewMut},
};

const THREADS: u32 = 256;
const THREADS_PER_MULTIPROCESSOR: u32 = 2048;

/// What [`Gpu::transfer`] launches, for [`Memory::load`](crate::Memory::load).
pub static TRANSFER: Kernel = Kernel::new("copy_words", include_str!("copy.ptx"));

impl Gpu {
    /// Has a kernel copy one view to another, wherever their arrays live. That is how scratch is written out.
    ///
    /// # Panics
    /// If their lengths differ.
    pub fn transfer<T>(&self, from: View<T>, to: ViewMut<T>) -> Result<()> {
        const { assert!(size_of::<T>().is_multiple_of(4)) };
        assert_eq!(from.len(), to.len());
        let words = from.len() * size_of::<T>() / 4;
        if words == 0 {
            return Ok(());
        }
        let most = self.card().multiprocessors * THREADS_PER_MULTIPROCESSOR;
        let grid = Grid::covering(words.div_ceil(4).min(most as usize) as u32, THREADS);
        // SAFETY: the arguments match copy.cu, and both views hold so many words.
        unsafe { self.launch(&TRANSFER, grid, (from, to, words as u64)) }
    }
}
