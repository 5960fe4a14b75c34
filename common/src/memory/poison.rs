//! Overwriting a run's results, so that the next run cannot pass on them.

/// Neither zero nor all ones, which are often right answers. As a float it is huge, so no sum hides it.
pub(super) const POISON: u8 = 0xfe;

/// Overwrites an answer that has been copied out.
pub fn poison<T: bytemuck::Pod>(items: &mut [T]) {
    bytemuck::cast_slice_mut(items).fill(POISON);
}
