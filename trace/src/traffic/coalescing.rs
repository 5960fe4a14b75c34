//! The lines that a warp's instructions touch.

use std::iter::from_fn;

use crate::access::{Access, Kind};

pub const LINE_BYTES: u64 = 128;
const WARP_THREADS: usize = 32;
/// A warp's successive stores can merge while they touch no more lines than this.
const MERGING_LINES: usize = 16;

#[derive(Default)]
pub struct Touched {
    pub lines: Vec<TouchedLine>,
}

#[derive(Clone, Copy)]
pub struct TouchedLine {
    pub line: u64,
    /// A bit for each byte that is accessed.
    pub bytes: u128,
    /// The threads that repeat another's address.
    pub repeats: u32,
}

impl Touched {
    pub fn add(&mut self, instruction: &[Access]) {
        for &Access { address, shape, .. } in instruction {
            let (mut start, end) = (address, address.saturating_add(shape.bytes()));
            let mut repeats = (shape.threads() - shape.bytes() / shape.thread_bytes()) as u32;
            while start < end {
                let (line, offset) = (start / LINE_BYTES, start % LINE_BYTES);
                let length = (end - start).min(LINE_BYTES - offset);
                let bytes = u128::MAX >> (LINE_BYTES - length) << offset;
                match self.lines.iter_mut().rfind(|known| known.line == line) {
                    Some(known) => {
                        known.repeats += repeats + u32::from(known.bytes & bytes != 0);
                        known.bytes |= bytes;
                    }
                    None => self.lines.push(TouchedLine {
                        line,
                        bytes,
                        repeats,
                    }),
                }
                (start, repeats) = (start + length, 0);
            }
        }
    }

    /// How many of a warp's next records are stores that can merge, with the loads that ptxas moves up from between them,
    /// and how many lines the stores touch.
    pub fn mergeable(&mut self, warp: &[Access]) -> (usize, usize) {
        let (mut length, mut seen) = (0, 0);
        self.lines.clear();
        for next in instructions(warp) {
            let Access { address, shape, .. } = next[0];
            seen += next.len();
            if length > 0 && shape.kind() == Kind::Load && !shape.is_dependent() {
                continue;
            }
            let is_known = (self.lines.iter()).any(|known| known.line == address / LINE_BYTES);
            let may_merge =
                !shape.is_first_store() && is_known && self.lines.len() <= MERGING_LINES;
            if !is_store(next) || length > 0 && !may_merge {
                break;
            }
            self.add(next);
            length = seen;
        }
        (length, self.lines.len())
    }
}

/// None has more records than a warp has lanes, whatever a damaged trace says.
pub fn instructions(mut accesses: &[Access]) -> impl Iterator<Item = &[Access]> {
    from_fn(move || {
        let others = accesses.iter().take(WARP_THREADS).skip(1);
        let length = 1 + others
            .take_while(|next| !next.shape.begins_instruction())
            .count();
        accesses.split_off(..length)
    })
}

pub fn is_store(instruction: &[Access]) -> bool {
    instruction[0].shape.kind() == Kind::Store
}

/// An atomic passes over a line once for each thread that shares its busiest address.
pub fn passes(instruction: &[Access], line: u64) -> u32 {
    let threads_at = |address: u64| -> u64 {
        let sharing = instruction
            .iter()
            .filter(|run| address.wrapping_sub(run.address) < run.shape.bytes());
        sharing
            .map(|Access { shape, .. }| {
                (shape.threads() * shape.thread_bytes()).div_ceil(shape.bytes())
            })
            .sum()
    };
    let starts = instruction
        .iter()
        .map(|run| run.address.max(line * LINE_BYTES));
    let within = starts.filter(|start| start / LINE_BYTES == line);
    within.map(threads_at).fold(1, u64::max) as u32
}
