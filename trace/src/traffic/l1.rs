//! One multiprocessor's L1, and the requests that get past it.
//!
//! It allocates lines of 128 bytes and fills them by sectors of 32. Writes go through it, and only those that follow each
//! other closely are merged.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use lru::LruCache;
use rangemap::RangeMap;

use super::{
    Accesses, Caches,
    contention::Requests,
    link::{History, Request, count_read, entries, halves_of, sectors_with},
    replay::Allocation,
};
use crate::access::{Access, Kind};

const LINE_BYTES: u64 = 128;
/// A warp's successive stores can merge while they touch no more lines than this.
const MERGING_LINES: usize = 16;
/// The share of those that merge, by the lines that they touch. The more there are, the likelier it is that other warps'
/// stores come between them.
const MERGED_SHARES: [f64; 5] = [0.98, 0.8, 0.65, 0.5, 0.2];
/// After so many waits, a block's warps have drifted too far apart for their requests to merge.
const STEPS_TOGETHER: u32 = 4;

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
    /// The step in which the running block began.
    pub block_start: u32,
    /// The step in which a warp first loaded a single word to decide on an atomic.
    first_guard: Option<u32>,
    pub accesses: BTreeMap<usize, Accesses>,
    pub requests: Vec<Requests>,
    /// The buffers that are read past L1, as by volatile or `.cg` loads.
    pub uncached: BTreeSet<usize>,
}

#[derive(Default)]
struct Line {
    /// A bit for each sector.
    valid: u8,
    last_fetch: u32,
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
            block_start: 0,
            first_guard: None,
            accesses: BTreeMap::new(),
            requests: Vec::new(),
            uncached: BTreeSet::new(),
        }
    }

    /// Runs a warp's next instruction, or its next few if they are stores that can merge. Adds the buffers whose data
    /// it then has to wait for, and gives what it has left to run.
    pub fn run<'w>(&mut self, warp: &'w [Access], awaited: &mut Vec<usize>) -> &'w [Access] {
        let first = instructions(warp).next().expect("the warp has more to run");
        let mut length = 0;
        self.touched.clear();
        for store in instructions(warp).take_while(|next| next[0].shape.kind() == Kind::Store) {
            let is_known =
                (self.touched.iter()).any(|known| known.0 == store[0].address / LINE_BYTES);
            let may_merge =
                !store[0].shape.is_first_store() && is_known && self.touched.len() <= MERGING_LINES;
            if length > 0 && !may_merge {
                break;
            }
            self.coalesce(store);
            length += store.len();
        }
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
        let is_uniform = instruction.len() == 1 && shape.bytes() == shape.thread_bytes();
        // Untraced, the first wave all sees the initial value and goes on to the atomic. The trace misses that, since
        // traced threads are slow and find the value already updated.
        let is_race = shape.guards_atomic()
            && is_uniform
            && *self.first_guard.get_or_insert(self.step) == self.step;
        let kind = if is_race { Kind::Atomic } else { shape.kind() };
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
            let request = Request {
                line,
                bytes,
                step: self.step,
                may_merge: self.step - self.block_start < STEPS_TOGETHER,
            };
            let count = match kind {
                Kind::Load if shape.bypasses_l1() => {
                    self.uncached.insert(allocation.buffer);
                    count_read(counts, sectors, false)
                }
                Kind::Load => {
                    let cached = self.lines.get_or_insert_mut(line, Line::default);
                    let missing = sectors & !cached.valid;
                    if missing != 0 {
                        (cached.valid, cached.last_fetch) = (cached.valid | sectors, self.step);
                    }
                    is_awaited = cached.last_fetch == self.step;
                    count_read(
                        counts,
                        missing,
                        missing != 0 && history.merges_read(request),
                    )
                }
                Kind::Store => {
                    self.lines.get_or_insert_mut(line, Line::default).valid |=
                        sectors_with(bytes, |bits| bits == !0);
                    is_awaited = false;
                    history.write(request, share, counts);
                    1
                }
                Kind::Atomic => {
                    let is_aggregated = shape.is_aggregatable() && is_uniform;
                    let count = halves_of(sectors) + if is_aggregated { 0 } else { repeats };
                    counts.atomics += f64::from(count);
                    counts.sectors_read += f64::from(is_race);
                    count
                }
            };
            if is_awaited {
                awaited.push(allocation.buffer);
            }
            if count == 0 {
                continue;
            }
            if kind != Kind::Store {
                self.requests.push(Requests {
                    line,
                    step: self.step,
                    buffer: allocation.buffer as u32,
                    block,
                    count: count as u16,
                    is_atomic: kind == Kind::Atomic,
                });
            }
            counts.scattered_lines += history.scatter(line);
            if allocation.bytes > self.tlb_bytes {
                counts.tlb_misses += history.translate(first_byte, self.tlb_bytes);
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

fn instructions(accesses: &[Access]) -> impl Iterator<Item = &[Access]> {
    accesses.chunk_by(|_, next| !next.shape.begins_instruction())
}
