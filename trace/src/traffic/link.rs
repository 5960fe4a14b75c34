//! What becomes of the requests that get past L1: how they merge, and the packets that carry them over the link.

use std::{mem::replace, num::NonZeroUsize};

use lru::LruCache;

use super::Accesses;
use crate::access::Shape;

const NEARBY_LINES: u64 = 512;
const PAGE_BYTES: u64 = 2 << 20;
/// The share of stores that merge with the store before, when they continue its bytes within a half line.
const CONTINUED_SHARE: f64 = 0.75;

/// The share of a warp's successive stores that fail to merge even while nothing holds them up.
const LEAST_UNMERGED_SHARE: f64 = 0.01;
/// That of single bytes. They often come from conversions, whose results arrive one by one.
const UNMERGED_BYTES_SHARE: f64 = 0.16;

/// The weight of a write in the counts, which is below 1 for stores that merge only some of the time.
#[derive(Clone, Copy, PartialEq)]
pub struct Shares {
    always: f64,
    /// What is added to that weight while writes queue for the link.
    congested: f64,
}

impl Shares {
    pub const WHOLE: Self = Self {
        always: 1.0,
        congested: 0.0,
    };

    /// For each of a warp's successive stores, and for the one that they may merge into. They merge unless another
    /// warp's come between them, which happens only when several warps are waiting to store.
    pub fn of_stores(first: Shape, count: usize, lines: usize) -> [Self; 2] {
        let interleaved = match (count, lines) {
            (..=2, ..=2) => 0.03,
            (_, ..=3) => 0.3,
            _ => 0.85,
        };
        let (always, congested) = if first.thread_bytes() == 1 {
            (f64::min(interleaved, UNMERGED_BYTES_SHARE), 0.0)
        } else if first.follows_barrier() {
            (interleaved, 0.0)
        } else {
            (LEAST_UNMERGED_SHARE, interleaved)
        };
        [(always, congested), (1.0 - always, -congested)]
            .map(|(always, congested)| Self { always, congested })
    }
}

/// One multiprocessor's latest requests to one buffer.
#[derive(Default)]
pub struct History {
    last_line: u64,
    last_read: Request,
    last_write: Request,
    /// Each buffer has its own, since only the mapped ones share the real one.
    tlb: Option<LruCache<u64, ()>>,
    last_missed_page: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Request {
    pub line: u64,
    /// A bit for each byte of the line.
    pub bytes: u128,
    /// The warp's block, and its index in the block.
    pub warp: (u32, usize),
    pub step: u32,
    pub may_merge: bool,
}

impl Request {
    /// Whether it directly follows another within one half line, so that the link can carry them as one.
    fn joins(self, last: Self) -> bool {
        let sectors = sectors_with(self.bytes | last.bytes, |bits| bits != 0);
        self.may_merge
            && (self.line, self.step) == (last.line, last.step)
            && halves_of(sectors) == 1
    }
}

impl History {
    /// Notes a read that misses L1, and says whether it merges with the one before.
    pub fn merges_read(&mut self, read: Request) -> bool {
        read.joins(replace(&mut self.last_read, read))
    }

    pub fn write(&mut self, write: Request, shares: Shares, counts: &mut Accesses) {
        let (last, share) = (replace(&mut self.last_write, write), shares.always);
        // As when many warps set one flag.
        let is_repeat = (write.line, write.bytes) == (last.line, last.bytes);
        if shares == Shares::WHOLE && is_repeat && write.warp != last.warp {
            return;
        }
        let sectors = sectors_with(write.bytes, |bits| bits != 0);
        counts.sectors_written += share * f64::from(sectors.count_ones());
        let continues =
            shares == Shares::WHOLE && write.joins(last) && runs(write.bytes | last.bytes) == 1;
        let unmerged = if continues {
            1.0 - CONTINUED_SHARE
        } else {
            1.0
        };
        count_write(counts, write.bytes, share * unmerged);
        if shares.congested != 0.0 {
            counts.congested_writes += shares.congested * f64::from(packets_of(write.bytes));
        }
    }

    /// Gives the scattered lines.
    pub fn scatter(&mut self, line: u64) -> f64 {
        scatter(&mut self.last_line, line, NEARBY_LINES)
    }

    /// Gives the TLB misses. All multiprocessors share the real TLB, so pages that they sweep in order miss too seldom to count.
    pub fn translate(&mut self, address: u64, tlb_bytes: u64) -> f64 {
        let page = address / PAGE_BYTES;
        let tlb = (self.tlb).get_or_insert_with(|| LruCache::new(entries(tlb_bytes / PAGE_BYTES)));
        match tlb.put(page, ()) {
            Some(()) => 0.0,
            None => scatter(&mut self.last_missed_page, page, 0),
        }
    }
}

/// Counts scattered places, but none of a sweep: of scattered places, half lie well below the one before.
fn scatter(last: &mut u64, place: u64, nearby: u64) -> f64 {
    2.0 * f64::from(place + nearby < replace(last, place))
}

pub fn entries(count: u64) -> NonZeroUsize {
    NonZeroUsize::new(count as usize).unwrap_or(NonZeroUsize::MIN)
}

/// A bit for each sector whose 32 bits of `bytes` pass a test.
pub fn sectors_with(bytes: u128, test: impl Fn(u32) -> bool) -> u8 {
    (0..4)
        .map(|sector| u8::from(test((bytes >> (32 * sector)) as u32)) << sector)
        .sum()
}

fn halves_of(sectors: u8) -> u32 {
    u32::from(sectors & 0b0011 != 0) + u32::from(sectors & 0b1100 != 0)
}

/// Gives the number of requests.
pub fn count_read(counts: &mut Accesses, sectors: u8, is_merged: bool) -> u32 {
    counts.sectors_read += f64::from(sectors.count_ones());
    if sectors == 0 || is_merged {
        return 0;
    }
    match halves_of(sectors) {
        1 => counts.half_line_reads += 1.0,
        _ => counts.line_reads += 1.0,
    }
    1
}

fn count_write(counts: &mut Accesses, bytes: u128, share: f64) {
    if bytes == u128::MAX {
        counts.line_writes += share;
        return;
    }
    for half in halves(bytes) {
        match packets(half) {
            1 => counts.half_line_writes += share,
            several => counts.partial_writes += share * f64::from(several),
        }
    }
}

pub fn packets_of(bytes: u128) -> u32 {
    halves(bytes).map(packets).iter().sum()
}

fn halves(bytes: u128) -> [u64; 2] {
    [bytes as u64, (bytes >> 64) as u64]
}

fn runs(bytes: u128) -> u32 {
    (bytes & !(bytes << 1)).count_ones()
}

/// A PCIe write holds one run of bytes, or any of the bytes of an aligned 8-byte word.
fn packets(half_line: u64) -> u32 {
    let mut is_open = false;
    let begins_packet = |&word: &u8| {
        let is_one_run = runs(word.into()) == 1;
        let continues = replace(&mut is_open, is_one_run && word >= 0x80);
        word != 0 && !(continues && is_one_run && word & 1 == 1)
    };
    half_line
        .to_le_bytes()
        .into_iter()
        .filter(begins_packet)
        .count() as u32
}
