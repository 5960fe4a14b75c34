//! Groups arcs into sorted rows, on every core.
//!
//! Sending each arc straight to its row would miss the cache every time. So arcs are first scattered
//! into bands of consecutive rows, within the finished buffers, and each band is then sorted alone.

use std::slice::IterMut;

use copycost_common::HostBuffer;
use rayon::prelude::*;

use super::cut::{filled, pieces};
use crate::Error;

/// A band of this many arcs is sorted within one core's cache.
const ARCS_PER_BAND: usize = 1 << 14;
/// Scattering slows once the cache lines that it writes, one for each band, no longer fit in the cache.
const MOST_BANDS: usize = 1 << 10;

/// A row's number within its band.
type RowInBand = u16;

/// What an arc carries besides its ends.
pub(crate) trait Payload: Copy + Send + Sync {
    /// A target with its payload, ordered by the target first.
    type Packed: Copy + Default + Ord + Send;

    fn pack(self, target: u32) -> Self::Packed;
    fn unpack(packed: Self::Packed) -> (u32, Self);
}

impl Payload for () {
    type Packed = u32;

    fn pack(self, target: u32) -> u32 {
        target
    }

    fn unpack(target: u32) -> (u32, ()) {
        (target, ())
    }
}

impl Payload for u32 {
    type Packed = u64;

    fn pack(self, target: u32) -> u64 {
        u64::from(target) << 32 | u64::from(self)
    }

    fn unpack(packed: u64) -> (u32, u32) {
        ((packed >> 32) as u32, packed as u32)
    }
}

impl Payload for u64 {
    type Packed = (u32, u64);

    fn pack(self, target: u32) -> (u32, u64) {
        (target, self)
    }

    fn unpack(packed: (u32, u64)) -> (u32, u64) {
        packed
    }
}

impl Payload for f64 {
    type Packed = (u32, u64);

    fn pack(self, target: u32) -> (u32, u64) {
        (target, self.to_bits())
    }

    fn unpack((target, bits): (u32, u64)) -> (u32, f64) {
        (target, f64::from_bits(bits))
    }
}

/// Arcs that have been counted. Each part yields `(from, to, payload)`, and is walked twice.
pub(super) struct Grouping<Part> {
    parts: Vec<Part>,
    mirrored: bool,
    rows: usize,
    /// A band has two to this power of rows.
    band_bits: u32,
    /// How many arcs each part gives each band.
    counts: Vec<Vec<usize>>,
    band_sizes: Vec<usize>,
}

impl<L: Payload, Part: Iterator<Item = (u32, u32, L)> + Clone + Sync> Grouping<Part> {
    /// If `mirrored`, each of the `entries` that is no loop also stands for its reverse.
    pub fn count(rows: usize, entries: usize, parts: Vec<Part>, mirrored: bool) -> Self {
        let wanted_bands = (entries / ARCS_PER_BAND).clamp(1, MOST_BANDS);
        let rows_per_band = rows.div_ceil(wanted_bands).next_power_of_two();
        let band_bits = rows_per_band.ilog2().min(RowInBand::BITS);
        let bands = rows.div_ceil(1 << band_bits);
        let count = |part: &Part| {
            let mut counts = vec![0; bands];
            walk(part, mirrored, |from, _, _| {
                counts[(from >> band_bits) as usize] += 1;
            });
            counts
        };
        let counts: Vec<_> = parts.par_iter().map(count).collect();
        let band_sizes = (0..bands)
            .map(|band| counts.iter().map(|counts| counts[band]).sum())
            .collect();
        Self {
            parts,
            mirrored,
            rows,
            band_bits,
            counts,
            band_sizes,
        }
    }

    pub fn arcs(&self) -> usize {
        self.band_sizes.iter().sum()
    }

    /// Writes the payloads in the order of the rows, and returns the offsets and the targets.
    pub fn finish(&self, payloads: &mut [L]) -> Result<(HostBuffer<u64>, HostBuffer<u32>), Error> {
        // Fresh pages do not count as used, so the buffers cannot each be checked alone.
        let per_arc = size_of::<u32>() + size_of::<L>() + size_of::<RowInBand>();
        let bytes = self.arcs() * per_arc + self.rows * size_of::<u64>();
        HostBuffer::<u8>::check_room("graph", bytes as u128)?;

        let (offsets, (targets, _)) = filled("graph's offsets", self.rows + 1, |offsets| {
            filled("graph's targets", self.arcs(), |targets| {
                filled("graph", self.arcs(), |rows| {
                    self.scatter(rows, targets, payloads);
                    self.sort_bands(rows, targets, payloads, &mut offsets[1..]);
                    Ok(())
                })
            })
        })?;
        Ok((offsets, targets))
    }

    fn scatter(&self, rows: &mut [RowInBand], targets: &mut [u32], payloads: &mut [L]) {
        let lengths = || {
            (0..self.band_sizes.len())
                .flat_map(|band| self.counts.iter().map(move |counts| counts[band]))
        };
        let places = pieces(rows, lengths())
            .zip(pieces(targets, lengths()))
            .zip(pieces(payloads, lengths()));
        let mut by_part: Vec<Vec<Places<L>>> = self.parts.iter().map(|_| Vec::new()).collect();
        for (((rows, targets), payloads), part) in places.zip((0..self.parts.len()).cycle()) {
            by_part[part].push(Places(
                rows.iter_mut(),
                targets.iter_mut(),
                payloads.iter_mut(),
            ));
        }

        let (band_bits, row_mask) = (self.band_bits, (1 << self.band_bits) - 1);
        (&self.parts, by_part)
            .into_par_iter()
            .for_each(|(part, mut by_band)| {
                walk(part, self.mirrored, |from, to, payload| {
                    by_band[(from >> band_bits) as usize].put((from & row_mask) as _, to, payload);
                });
            });
    }

    fn sort_bands(
        &self,
        rows: &mut [RowInBand],
        targets: &mut [u32],
        payloads: &mut [L],
        row_ends: &mut [u64],
    ) {
        let sizes = || self.band_sizes.iter().copied();
        let starts = sizes().scan(0, |next, size| Some(std::mem::replace(next, *next + size)));
        let bands: Vec<_> = (pieces(rows, sizes()).zip(pieces(targets, sizes())))
            .zip(pieces(payloads, sizes()))
            .zip(row_ends.chunks_mut(1 << self.band_bits).zip(starts))
            .collect();
        bands.into_par_iter().for_each_init(
            Vec::new,
            |spare, (((rows, targets), payloads), (row_ends, start))| {
                sort_band(rows, targets, payloads, row_ends, spare);
                row_ends.iter_mut().for_each(|end| *end += start as u64);
            },
        );
    }
}

#[inline(always)]
fn walk<L: Payload>(
    part: &(impl Iterator<Item = (u32, u32, L)> + Clone),
    mirrored: bool,
    mut visit: impl FnMut(u32, u32, L),
) {
    part.clone().for_each(|(from, to, payload)| {
        visit(from, to, payload);
        if mirrored && from != to {
            visit(to, from, payload);
        }
    });
}

/// Where one part's arcs go in one band.
struct Places<'a, L>(IterMut<'a, RowInBand>, IterMut<'a, u32>, IterMut<'a, L>);

impl<L> Places<'_, L> {
    #[inline(always)]
    fn put(&mut self, row: RowInBand, target: u32, payload: L) {
        let (Some(a), Some(b), Some(c)) = (self.0.next(), self.1.next(), self.2.next()) else {
            unreachable!("every arc was counted");
        };
        (*a, *b, *c) = (row, target, payload);
    }
}

/// A counting sort by row, then a sort of each row. `row_ends` start as zeros.
fn sort_band<L: Payload>(
    rows: &[RowInBand],
    targets: &mut [u32],
    payloads: &mut [L],
    row_ends: &mut [u64],
    spare: &mut Vec<L::Packed>,
) {
    for &row in rows {
        row_ends[usize::from(row)] += 1;
    }
    // Each end begins at its row's start, and moves up as the row fills.
    let mut start = 0;
    for end in row_ends.iter_mut() {
        start += std::mem::replace(end, start);
    }
    spare.resize(rows.len(), L::Packed::default());
    for ((&row, &target), payload) in rows.iter().zip(&*targets).zip(&*payloads) {
        let end = &mut row_ends[usize::from(row)];
        spare[*end as usize] = payload.pack(target);
        *end += 1;
    }

    let mut start = 0;
    for &end in &*row_ends {
        spare[start..end as usize].sort_unstable();
        start = end as usize;
    }
    for ((target, payload), &packed) in targets.iter_mut().zip(payloads).zip(&*spare) {
        (*target, *payload) = L::unpack(packed);
    }
}
