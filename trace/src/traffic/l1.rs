//! One multiprocessor's L1, and the requests that get past it.
//!
//! It allocates lines of 128 bytes and fills them by sectors of 32. Writes go through it, and only those that follow each
//! other closely are merged.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    mem::replace,
};

use lru::LruCache;
use rangemap::RangeMap;

use super::{
    Accesses, Caches,
    coalescing::{LINE_BYTES, Touched, TouchedLine, instructions, is_store, passes},
    contention::Requests,
    link::{History, Request, Shares, count_read, entries, packets_of, sectors_with},
    replay::Allocation,
};
use crate::access::{Access, Kind};

/// After so many waits, a block's warps have drifted too far apart for their requests to merge.
const STEPS_TOGETHER: u32 = 4;

pub struct L1<'a> {
    live: &'a RangeMap<u64, Allocation>,
    tlb_bytes: u64,
    lines: LruCache<u64, Line>,
    /// By buffer.
    histories: HashMap<usize, History>,
    touched: Touched,
    /// The loads of one step arrive before the next.
    pub step: u32,
    /// The step in which the running block began.
    pub block_start: u32,
    /// The step in which a warp first loaded a single word to decide on an atomic.
    first_guard: Option<u32>,
    last_store: u32,
    /// The steps that have had a store.
    pub store_steps: u32,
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
            touched: Touched::default(),
            step: 0,
            block_start: 0,
            first_guard: None,
            last_store: 0,
            store_steps: 0,
            accesses: BTreeMap::new(),
            requests: Vec::new(),
            uncached: BTreeSet::new(),
        }
    }

    /// Runs a warp's next instruction, or its next few if they are stores that can merge. Adds the buffers whose data
    /// it then has to wait for, and gives what it has left to run.
    pub fn run<'w>(&mut self, warp: &'w [Access], awaited: &mut Vec<usize>) -> &'w [Access] {
        let first = instructions(warp).next().expect("the warp has more to run");
        let (length, lines) = self.touched.mergeable(warp);
        let (group, later) = warp.split_at(length);
        if group.len() <= first.len() {
            self.request([first], Shares::WHOLE, awaited);
            return &warp[first.len()..];
        }
        let stores = || instructions(group).filter(|one| is_store(one));
        let [apart, merged] = Shares::of_stores(first[0].shape, stores().count(), lines);
        for one in instructions(group) {
            self.request(
                [one],
                if is_store(one) { apart } else { Shares::WHOLE },
                awaited,
            );
        }
        self.request(stores(), merged, awaited);
        later
    }

    /// Of one instruction, or of several that have merged.
    fn request<'w>(
        &mut self,
        merged: impl IntoIterator<Item = &'w [Access]>,
        shares: Shares,
        awaited: &mut Vec<usize>,
    ) {
        self.touched.lines.clear();
        let last = merged
            .into_iter()
            .inspect(|one| self.touched.add(one))
            .last();
        let instruction = last.expect("there is an instruction");
        let Access { shape, block, .. } = instruction[0];
        let is_uniform = instruction.len() == 1 && shape.bytes() == shape.thread_bytes();
        // Untraced, the first wave all sees the initial value and goes on to the atomic. The trace misses that, since
        // traced threads are slow and find the value already updated.
        let is_race = shape.guards_atomic()
            && is_uniform
            && *self.first_guard.get_or_insert(self.step) == self.step;
        let kind = if is_race { Kind::Atomic } else { shape.kind() };
        for index in 0..self.touched.lines.len() {
            let TouchedLine {
                line,
                bytes,
                repeats,
            } = self.touched.lines[index];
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
                warp: (block, shape.warp()),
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
                    history.write(request, shares, counts);
                    self.store_steps +=
                        u32::from(replace(&mut self.last_store, self.step) != self.step);
                    1
                }
                Kind::Atomic => {
                    let is_aggregated = shape.is_aggregatable() && is_uniform;
                    let repeats = if is_aggregated { 0 } else { repeats };
                    let words = bytes.count_ones().div_ceil(shape.thread_bytes() as u32);
                    let repeated = f64::from(repeats) / f64::from(words);
                    counts.atomics += f64::from(packets_of(bytes)) * (1.0 + repeated);
                    counts.sectors_read += f64::from(is_race);
                    match repeats {
                        0 => 1,
                        _ => passes(instruction, line),
                    }
                }
            };
            if is_awaited {
                awaited.push(allocation.buffer);
            }
            if count == 0 {
                continue;
            }
            if kind != Kind::Store {
                let unit = if shape.is_volatile() {
                    LINE_BYTES / 2
                } else {
                    LINE_BYTES
                };
                self.requests.push(Requests {
                    address: first_byte / unit * unit,
                    step: self.step,
                    buffer: allocation.buffer as u32,
                    block,
                    count: count as u16,
                    is_exclusive: kind == Kind::Atomic || shape.is_volatile(),
                });
            }
            counts.scattered_lines += history.scatter(line);
            if allocation.bytes > self.tlb_bytes {
                counts.tlb_misses += history.translate(first_byte, self.tlb_bytes);
            }
        }
    }
}
