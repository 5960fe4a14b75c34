//! One device's union-find forest, and the launchers for tuned.cu.
//!
//! Each launch is safe for the same reason: `parents` has an item for every vertex of the graph, and
//! from `plant` on, each item is a vertex.

use copycost_common::{Gpu, Grid, Kernel, Memory, Result, Scratch, View, ViewMut};

use crate::parts::{
    Part, Parts, THREADS,
    border::{Endpoint, Message, Outbox},
    thread_each,
};

static PTX: &str = include_str!("tuned.ptx");
static PLANT: Kernel = Kernel::new("plant", PTX);
static LINK: Kernel = Kernel::new("link", PTX);
static ELECT: Kernel = Kernel::new("elect", PTX);
static PASS_ON: Kernel = Kernel::new("pass_on", PTX);
static FINISH: Kernel = Kernel::new("finish", PTX);
static LABEL: Kernel = Kernel::new("label", PTX);
static POST: Kernel = Kernel::new("post", PTX);
static HEAR: Kernel = Kernel::new("hear", PTX);
static REMEMBER: Kernel = Kernel::new("remember", PTX);

pub fn load(memory: &Memory) -> Result<()> {
    memory.load_all(&[
        PLANT, LINK, ELECT, PASS_ON, FINISH, LABEL, POST, HEAR, REMEMBER,
    ])
}

pub struct Forest {
    pub part: Part,
    vertices: usize,
    parents: Scratch<u32>,
    seconds: Scratch<u32>,
    /// A vertex of the component whose rows are skipped.
    giant: Scratch<u32>,
}

impl Forest {
    pub fn new(part: &Part, vertices: usize, memory: &Memory) -> Result<Self> {
        Ok(Self {
            part: part.clone(),
            vertices,
            parents: memory.scratch("parents", &part.gpu, vertices)?,
            seconds: memory.scratch("second neighbours", &part.gpu, part.vertices.len())?,
            giant: memory.scratch("working giant", &part.gpu, 1)?,
        })
    }

    /// Starts afresh, and joins each vertex to its first two neighbours.
    pub fn sample(&mut self, parts: &mut Parts) -> Result<()> {
        let (part, vertices) = (&self.part, self.vertices as u32);
        let (offsets, targets, span, tally) = parts.csr(part)?;
        let (parents, seconds) = (self.parents.write(), self.seconds.write());
        let arguments = (offsets, targets, span, tally, parents, seconds, vertices);
        // SAFETY: the arguments match tuned.cu, and `seconds` has an item for each own vertex.
        unsafe {
            part.gpu
                .launch(&PLANT, thread_each(self.vertices), arguments)
        }?;
        let arguments = (span, self.seconds.read(), self.parents.write());
        // SAFETY: as above.
        unsafe { part.gpu.launch(&LINK, linking_grid(part), arguments) }
    }

    pub fn find_giant(&mut self) -> Result<()> {
        let arguments = (self.part.span(), self.parents.write(), self.giant.write());
        // SAFETY: the arguments match tuned.cu, which takes one block.
        unsafe { (self.part.gpu).launch(&ELECT, thread_each(THREADS as usize), arguments) }
    }

    pub fn publish_giant(&self, published: ViewMut<u32>) -> Result<()> {
        copy_vertex(&self.part.gpu, self.giant.read(), published)
    }

    /// Takes the vertex that another forest published.
    pub fn adopt_giant(&mut self, published: View<u32>) -> Result<()> {
        copy_vertex(&self.part.gpu, published, self.giant.write())
    }

    /// Follows all arcs of the vertices outside the giant.
    pub fn finish(&mut self, parts: &mut Parts) -> Result<()> {
        let (offsets, targets, span, tally) = parts.csr(&self.part)?;
        let (parents, giant) = (self.parents.write(), self.giant.read());
        let arguments = (offsets, targets, span, tally, parents, giant);
        // SAFETY: the arguments match tuned.cu.
        unsafe { self.part.gpu.launch(&FINISH, self.part.grid(), arguments) }
    }

    /// Writes the root of each of its own vertices.
    pub fn label(&mut self, labels: ViewMut<u32>) -> Result<()> {
        assert_eq!(labels.len(), self.part.vertices.len());
        let arguments = (self.part.span(), self.parents.write(), labels);
        // SAFETY: the arguments match tuned.cu.
        unsafe { self.part.gpu.launch(&LABEL, self.part.grid(), arguments) }
    }

    /// Notes the present roots as known to all.
    pub fn remember(&mut self, known: ViewMut<u32>) -> Result<()> {
        assert_eq!(known.len(), self.vertices);
        let arguments = (known, self.parents.write(), self.vertices as u32);
        // SAFETY: the arguments match tuned.cu.
        unsafe { (self.part.gpu).launch(&REMEMBER, thread_each(self.vertices), arguments) }
    }
}

/// Threads that start together all contend for the few roots that become the giant's, while those that come later find
/// it formed. So a graph that would take only a few waves gets fewer threads, which each take several vertices.
fn linking_grid(part: &Part) -> Grid {
    /// Contention grows with the threads, and latency with the vertices of each, so the best count grows as √vertices.
    const THREADS_PER_SQRT_VERTICES: usize = 128;
    const RESIDENT_THREADS_PER_SM: usize = 1536;
    let vertices = part.vertices.len();
    let fewer = THREADS_PER_SQRT_VERTICES * vertices.isqrt();
    let is_one_wave = fewer <= RESIDENT_THREADS_PER_SM * part.gpu.card().multiprocessors as usize;
    thread_each(if is_one_wave {
        fewer.min(vertices)
    } else {
        vertices
    })
}

fn copy_vertex(gpu: &Gpu, from: View<u32>, to: ViewMut<u32>) -> Result<()> {
    assert_eq!([from.len(), to.len()], [1; 2]);
    // SAFETY: the arguments match tuned.cu.
    unsafe { gpu.launch(&PASS_ON, Grid::ONE_THREAD, (from, to)) }
}

/// A message is a vertex and its root.
impl Endpoint for Forest {
    fn most_messages(_: &Part, vertices: usize) -> usize {
        vertices
    }

    fn send(&mut self, (known, messages, count): Outbox) -> Result<()> {
        assert_eq!([known.len(), messages.len()], [self.vertices; 2]);
        let vertices = self.vertices as u32;
        let arguments = (known, messages, count, self.parents.write(), vertices);
        // SAFETY: the arguments match tuned.cu, and a vertex sends at most once.
        unsafe { (self.part.gpu).launch(&POST, thread_each(self.vertices), arguments) }
    }

    fn receive(&mut self, messages: View<Message>) -> Result<()> {
        let count = messages.len();
        let arguments = (messages, count as u32, self.parents.write());
        // SAFETY: the arguments match tuned.cu, and both halves of a message are vertices.
        unsafe { self.part.gpu.launch(&HEAR, thread_each(count), arguments) }
    }
}
