//! One multiprocessor's L1, and the requests that get past it.
//!
//! It allocates lines of 128 bytes and fills them by sectors of 32. Writes go through it, and only those that follow each
//! other closely are merged.

use std::{
    collections::{BTreeMap, HashMap},
    mem::replace,
    num::NonZeroUsize,
};

use lru::LruCache;
use rangemap::RangeMap;

use super::{Accesses, Caches, contention::Requests, replay::Allocation};
use crate::access::{Access, Kind};

const LINE_BYTES: u64 = 128;
const NEARBY_LINES: u64 = 512;
const PAGE_BYTES: u64 = 2 << 20;
/// A warp's successive stores can merge while they touch no more lines than this.
const MERGING_LINES: usize = 16;
/// The share of those that merge, by the lines that they touch. The more there are, the likelier it is that other warps'
/// stores come between them.
const MERGED_SHARES: [f64; 5] = [0.98, 0.98, 0.85, 0.5, 0.35];
/// The share of stores that merge with a neighbouring warp's, when they continue its bytes within a half line.
const CONTINUED_SHARE: f64 = 0.75;

pub struct L1<'a> {
    live: &'a RangeMap<u64, Allocation>,
    tlb_bytes: u64,
    lines: LruCache<u64, Line>,
    /// By buffer.
    histories: HashMap<usize, History>,
    /// The present instruction's lines, each with a bit for every byte that is accessed, and the threads that repeat
    /// an address.
    touched: Vec<(u64, u128, u32)>,
    /// The loads of one step arrive before the next.
    pub step: u32,
    pub accesses: BTreeMap<usize, Accesses>,
    pub requests: Vec<Requests>,
}

#[derive(Default)]
struct Line {
    /// A bit for each sector.
    valid: u8,
    last_fetch: u32,
}

#[derive(Default)]
struct History {
    last_line: u64,
    last_read: Request,
    last_write: Request,
    /// Each buffer has its own, since only the mapped ones share the real one.
    tlb: Option<LruCache<u64, ()>>,
    last_missed_page: u64,
}

#[derive(Clone, Copy, Default)]
struct Request {
    line: u64,
    bytes: u128,
    step: u32,
}

impl Request {
    /// Whether it directly follows another within one half line, so that the link can carry them as one.
    fn joins(self, last: Self) -> bool {
        let sectors = sectors_with(self.bytes | last.bytes, |bits| bits != 0);
        (self.line, self.step) == (last.line, last.step) && halves_of(sectors) == 1
    }
}

impl History {
    /// Gives the number of requests.
    fn read(&mut self, read: Request, missing: u8, counts: &mut Accesses) -> u32 {
        counts.sectors_read += f64::from(missing.count_ones());
        if missing == 0 || read.joins(replace(&mut self.last_read, read)) {
            return 0;
        }
        count_read(counts, missing)
    }

    fn write(&mut self, write: Request, share: f64, counts: &mut Accesses) {
        let last = replace(&mut self.last_write, write);
        // As when many warps set one flag.
        if share == 1.0 && (write.line, write.bytes) == (last.line, last.bytes) {
            return;
        }
        let sectors = sectors_with(write.bytes, |bits| bits != 0);
        counts.sectors_written += share * f64::from(sectors.count_ones());
        let continues = share == 1.0 && write.joins(last) && runs(write.bytes | last.bytes) == 1;
        let unmerged = if continues {
            1.0 - CONTINUED_SHARE
        } else {
            1.0
        };
        count_write(counts, write.bytes, share * unmerged);
    }

    /// Gives the TLB misses. All multiprocessors share the real TLB, so pages that they sweep in order miss too seldom to count.
    fn translate(&mut self, page: u64, tlb_bytes: u64) -> f64 {
        let tlb = (self.tlb).get_or_insert_with(|| LruCache::new(entries(tlb_bytes / PAGE_BYTES)));
        match tlb.put(page, ()) {
            Some(()) => 0.0,
            None => scatter(&mut self.last_missed_page, page, 0),
        }
    }
}

impl<'a> L1<'a> {
    pub fn new(live: &'a RangeMap<u64, Allocation>, caches: Caches) -> Self {
        let mut lines = LruCache::unbounded();
        lines.resize(entries(caches.l1_bytes / LINE_BYTES));
        Self {
            live,
            tlb_bytes: caches.tlb_bytes,
            lines,
            histories: HashMap::new(),
            touched: Vec::new(),
            step: 0,
            accesses: BTreeMap::new(),
            requests: Vec::new(),
        }
    }

    /// Runs a warp's next instruction, or its next few if they are stores that can merge. Adds the buffers whose data
    /// it then has to wait for, and gives what it has left to run.
    pub fn run<'w>(&mut self, warp: &'w [Access], awaited: &mut Vec<usize>) -> &'w [Access] {
        let mut length = 0;
        self.touched.clear();
        for store in instructions(warp).take_while(|next| next[0].shape.kind() == Kind::Store) {
            let is_known = self
                .touched
                .iter()
                .any(|known| known.0 == store[0].address / LINE_BYTES);
            if length > 0 && !(is_known && self.touched.len() <= MERGING_LINES) {
                break;
            }
            self.coalesce(store);
            length += store.len();
        }
        let first = instructions(warp).next().expect("the warp has more to run");
        if length <= first.len() {
            self.request(first, 1.0, awaited);
            return &warp[first.len()..];
        }
        let (stores, later) = warp.split_at(length);
        let merged = MERGED_SHARES[self.touched.len().clamp(1, MERGED_SHARES.len()) - 1];
        for store in instructions(stores) {
            self.request(store, 1.0 - merged, awaited);
        }
        self.request(stores, merged, awaited);
        later
    }

    /// `share` weighs the counts of writes.
    fn request(&mut self, instruction: &[Access], share: f64, awaited: &mut Vec<usize>) {
        let Access { shape, block, .. } = instruction[0];
        self.touched.clear();
        self.coalesce(instruction);
        for index in 0..self.touched.len() {
            let (line, bytes, repeats) = self.touched[index];
            let first_byte = line * LINE_BYTES + u64::from(bytes.trailing_zeros());
            let Some(&allocation) = self.live.get(&first_byte) else {
                continue;
            };
            let counts = self.accesses.entry(allocation.buffer).or_default();
            let history = self.histories.entry(allocation.buffer).or_default();
            let (sectors, mut is_awaited) = (sectors_with(bytes, |bits| bits != 0), true);
            let step = self.step;
            let request = Request { line, bytes, step };
            let count = match shape.kind() {
                Kind::Load if shape.bypasses_l1() => {
                    counts.sectors_read += f64::from(sectors.count_ones());
                    count_read(counts, sectors)
                }
                Kind::Load => {
                    let cached = self.lines.get_or_insert_mut(line, Line::default);
                    let missing = sectors & !cached.valid;
                    if missing != 0 {
                        (cached.valid, cached.last_fetch) = (cached.valid | sectors, self.step);
                    }
                    is_awaited = cached.last_fetch == self.step;
                    history.read(request, missing, counts)
                }
                Kind::Store => {
                    self.lines.get_or_insert_mut(line, Line::default).valid |=
                        sectors_with(bytes, |bits| bits == !0);
                    is_awaited = false;
                    history.write(request, share, counts);
                    1
                }
                Kind::Atomic => {
                    let is_aggregated = shape.is_aggregatable()
                        && instruction.len() == 1
                        && shape.bytes() == shape.thread_bytes();
                    let count = halves_of(sectors) + if is_aggregated { 0 } else { repeats };
                    counts.atomics += f64::from(count);
                    count
                }
            };
            if is_awaited {
                awaited.push(allocation.buffer);
            }
            if count == 0 {
                continue;
            }
            if shape.kind() != Kind::Store {
                self.requests.push(Requests {
                    line,
                    step: self.step,
                    buffer: allocation.buffer as u32,
                    block,
                    count: count as u16,
                    is_atomic: shape.kind() == Kind::Atomic,
                });
            }
            counts.scattered_lines += scatter(&mut history.last_line, line, NEARBY_LINES);
            if allocation.bytes > self.tlb_bytes {
                counts.tlb_misses += history.translate(first_byte / PAGE_BYTES, self.tlb_bytes);
            }
        }
    }

    /// Adds to the lines that are touched.
    fn coalesce(&mut self, instruction: &[Access]) {
        for &Access { address, shape, .. } in instruction {
            let (mut start, end) = (address, address.saturating_add(shape.bytes()));
            let mut repeats = (shape.threads() - shape.bytes() / shape.thread_bytes()) as u32;
            while start < end {
                let (line, offset) = (start / LINE_BYTES, start % LINE_BYTES);
                let length = (end - start).min(LINE_BYTES - offset);
                let bytes = u128::MAX >> (LINE_BYTES - length) << offset;
                match self.touched.iter_mut().rfind(|known| known.0 == line) {
                    Some(known) => {
                        *known = (
                            line,
                            known.1 | bytes,
                            known.2 + repeats + u32::from(known.1 & bytes != 0),
                        )
                    }
                    None => self.touched.push((line, bytes, repeats)),
                }
                (start, repeats) = (start + length, 0);
            }
        }
    }
}

/// Counts scattered places, but none of a sweep: of scattered places, half lie well below the one before.
fn scatter(last: &mut u64, place: u64, nearby: u64) -> f64 {
    2.0 * f64::from(place + nearby < replace(last, place))
}

fn instructions(accesses: &[Access]) -> impl Iterator<Item = &[Access]> {
    accesses.chunk_by(|_, next| !next.shape.begins_instruction())
}

fn entries(count: u64) -> NonZeroUsize {
    NonZeroUsize::new(count as usize).unwrap_or(NonZeroUsize::MIN)
}

/// A bit for each sector whose 32 bits of `bytes` pass a test.
fn sectors_with(bytes: u128, test: impl Fn(u32) -> bool) -> u8 {
    (0..4)
        .map(|sector| u8::from(test((bytes >> (32 * sector)) as u32)) << sector)
        .sum()
}

fn halves_of(sectors: u8) -> u32 {
    u32::from(sectors & 0b0011 != 0) + u32::from(sectors & 0b1100 != 0)
}

/// Gives the number of requests.
fn count_read(counts: &mut Accesses, sectors: u8) -> u32 {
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
    for half in [bytes as u64, (bytes >> 64) as u64] {
        match packets(half) {
            1 => counts.half_line_writes += share,
            several => counts.partial_writes += share * f64::from(several),
        }
    }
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
