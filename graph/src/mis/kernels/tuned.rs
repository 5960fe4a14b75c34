//! One device's statuses, and the launchers for tuned.cu.
//!
//! Each launch is safe for the same reason: `statuses` has an item for every vertex of the graph.

use copycost_common::{Array, Grid, Kernel, Memory, Result, Scratch, View};

use crate::{
    mis::order::Order,
    parts::{
        Part, Parts, THREADS,
        border::{Endpoint, Message, Outbox},
        thread_each,
    },
};

static PTX: &str = include_str!("tuned.ptx");
static CLASSIFY: Kernel = Kernel::new("classify", PTX);
static SETTLE: Kernel = Kernel::new("settle", PTX);
static PACK: Kernel = Kernel::new("pack", PTX);
static POST: Kernel = Kernel::new("post", PTX);
static HEAR: Kernel = Kernel::new("hear", PTX);

/// The vertices that a block of `settle` takes at a time.
const VERTICES_PER_BLOCK: usize = 8 * THREADS as usize;

pub fn load(memory: &Memory) -> Result<()> {
    memory.load_all(&[CLASSIFY, SETTLE, PACK, POST, HEAR])
}

pub struct Shard {
    part: Part,
    statuses: Scratch<u8>,
    resident: Grid,
    /// A bit for each of its own vertices.
    pub members: Array<u32>,
}

impl Shard {
    pub fn new(part: &Part, vertices: usize, memory: &Memory) -> Result<Self> {
        let useful = part.vertices.len().div_ceil(VERTICES_PER_BLOCK) as u32;
        let blocks = part.gpu.resident_blocks(&SETTLE, THREADS)?.min(useful);
        Ok(Self {
            part: part.clone(),
            statuses: memory.scratch("statuses", &part.gpu, vertices)?,
            resident: Grid::cooperative(blocks, THREADS),
            members: memory.array("members", part.vertices.len().div_ceil(32))?,
        })
    }

    /// Starts afresh. The statuses of others' vertices must be received before it settles.
    pub fn classify(&mut self, parts: &mut Parts) -> Result<()> {
        let (offsets, targets, span, tally) = parts.csr(&self.part)?;
        let arguments = (offsets, targets, span, tally, self.statuses.write());
        // SAFETY: the arguments match tuned.cu.
        unsafe { self.part.gpu.launch(&CLASSIFY, self.part.grid(), arguments) }
    }

    /// Decides every vertex that need not wait for another device.
    pub fn settle(&mut self, parts: &mut Parts, order: Order) -> Result<()> {
        let (offsets, targets, span, tally) = parts.csr(&self.part)?;
        let statuses = self.statuses.write();
        let arguments = (offsets, targets, span, tally, statuses, order.salt);
        // SAFETY: the arguments match tuned.cu.
        unsafe { self.part.gpu.launch(&SETTLE, self.resident, arguments) }
    }

    pub fn send_members(&mut self) -> Result<()> {
        let members = self.members.overwrite(&self.part.gpu, ..)?;
        let grid = thread_each(members.len());
        let arguments = (self.part.span(), self.statuses.read(), members);
        // SAFETY: the arguments match tuned.cu, and `members` has a bit for each own vertex.
        unsafe { self.part.gpu.launch(&PACK, grid, arguments) }?;
        self.members.send_to_host(..)
    }

    /// Appends whether each of its vertices is in the set, and poisons the bits that said so.
    pub fn take_members(&mut self, all: &mut Vec<bool>) -> Result<()> {
        let bits = 0..self.part.vertices.len();
        let unpack =
            |words: &[u32]| all.extend(bits.map(|bit| words[bit / 32] >> (bit % 32) & 1 == 1));
        self.members.take(unpack)
    }
}

/// A message is one of the sender's own vertices, and its status.
impl Endpoint for Shard {
    fn most_messages(part: &Part, _: usize) -> usize {
        part.vertices.len()
    }

    fn send(&mut self, (known, messages, count): Outbox) -> Result<()> {
        let own = &self.part.vertices;
        assert!(known.len() >= own.end && messages.len() >= own.len());
        let (span, statuses) = (self.part.span(), self.statuses.read());
        let arguments = (known, messages, count, span, statuses);
        // SAFETY: the arguments match tuned.cu, and a vertex sends at most once.
        unsafe { self.part.gpu.launch(&POST, self.part.grid(), arguments) }
    }

    fn receive(&mut self, messages: View<Message>) -> Result<()> {
        let count = messages.len();
        let arguments = (messages, count as u32, self.statuses.write());
        // SAFETY: the arguments match tuned.cu, and a message names a vertex.
        unsafe { self.part.gpu.launch(&HEAR, thread_each(count), arguments) }
    }
}
