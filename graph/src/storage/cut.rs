//! Buffers and ranges, cut into pieces that threads work on side by side.

use std::ops::Range;

use copycost_common::{HostBuffer, Pod};
use rayon::prelude::*;

use crate::Error;

/// Less than this is not worth a task of its own.
const SMALLEST_PART: usize = 1 << 14;

/// A new buffer, and whatever `fill` returns. Calls nest, to fill several buffers in one pass.
pub(super) fn filled<T: Pod, R>(
    name: &'static str,
    length: usize,
    fill: impl FnOnce(&mut [T]) -> Result<R, Error>,
) -> Result<(HostBuffer<T>, R), Error> {
    let mut outcome = None;
    let buffer = HostBuffer::new(name, length, |items| outcome = Some(fill(items)))?;
    Ok((buffer, outcome.expect("a new buffer is filled")?))
}

/// Ranges that cover `0..length` in order: a few for each thread, so that none waits long.
pub(crate) fn parts(length: usize) -> impl Iterator<Item = Range<usize>> {
    let size = length
        .div_ceil(4 * rayon::current_num_threads())
        .max(SMALLEST_PART);
    (0..length)
        .step_by(size)
        .map(move |start| start..length.min(start + size))
}

/// The front of `items`, in pieces of these lengths.
pub(super) fn pieces<T>(
    mut items: &mut [T],
    lengths: impl Iterator<Item = usize>,
) -> impl Iterator<Item = &mut [T]> {
    lengths.map(move |length| items.split_off_mut(..length).expect("the pieces fit"))
}

/// Has `fill` write each row of `items`, in parallel.
pub(super) fn rows_mut<T: Send>(
    offsets: &[u64],
    items: &mut [T],
    fill: impl Fn(u32, &mut [T]) + Sync,
) {
    let length = |rows: Range<usize>| (offsets[rows.end] - offsets[rows.start]) as usize;
    let rows = offsets.len() - 1;
    let shares: Vec<_> = parts(rows)
        .zip(pieces(items, parts(rows).map(length)))
        .collect();
    shares.into_par_iter().for_each(|(rows, share)| {
        let lengths = rows.clone().map(|row| length(row..row + 1));
        for (row, items) in rows.zip(pieces(share, lengths)) {
            fill(row as u32, items);
        }
    });
}
