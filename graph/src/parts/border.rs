//! The tuned exchange: each device packs the shared vertices whose values have changed, for the others.
//!
//! A device shares its own vertices that have a neighbour elsewhere, and whatever it learns of others'.

use bytemuck::{Pod, Zeroable};
use copycost_common::{Array, Grid, Kernel, Memory, Result, Scratch, View, ViewMut};
use cust_core::DeviceCopy;

use super::{Part, Parts, thread_each};

static PTX: &str = include_str!("border.ptx");
static MARK_BORDER: Kernel = Kernel::new("mark_border", PTX);
static HAND_IN_COUNT: Kernel = Kernel::new("hand_in_count", PTX);

#[derive(Clone, Copy, Pod, Zeroable, DeviceCopy)]
#[repr(C, align(8))]
pub struct Message {
    vertex: u32,
    value: u32,
}

/// The arguments that `OUTBOX` stands for in a kernel.
pub type Outbox<'a> = (ViewMut<'a, u32>, ViewMut<'a, Message>, ViewMut<'a, u32>);

/// One device's side of an algorithm.
pub trait Correspondent {
    /// The most messages that a part can post at once.
    fn most_messages(part: &Part, vertices: usize) -> usize;
    fn post(&mut self, outbox: Outbox) -> Result<()>;
    /// Takes one or more messages that another device posted.
    fn hear(&mut self, messages: View<Message>) -> Result<()>;
}

pub struct Border {
    offices: Vec<Office>,
    counts: Array<u32>,
    /// Written by one device or read by another, in this run.
    pub bytes_exchanged: u64,
}

struct Office {
    part: Part,
    /// What the others know of each vertex.
    known: Scratch<u32>,
    count: Scratch<u32>,
    messages: Array<Message>,
}

impl Border {
    /// A lone device has none.
    pub fn new<C: Correspondent>(parts: &Parts, memory: &Memory) -> Result<Option<Self>> {
        if parts.all.len() == 1 {
            return Ok(None);
        }
        memory.load_all(&[MARK_BORDER, HAND_IN_COUNT])?;
        let office = |part: &Part| {
            Ok(Office {
                part: part.clone(),
                known: memory.scratch("announced values", &part.gpu, parts.vertices)?,
                count: memory.scratch("working message count", &part.gpu, 1)?,
                messages: memory.array("messages", C::most_messages(part, parts.vertices))?,
            })
        };
        Ok(Some(Self {
            offices: parts.all.iter().map(office).collect::<Result<_>>()?,
            counts: memory.array("message counts", parts.all.len())?,
            bytes_exchanged: 0,
        }))
    }

    /// Starts a run, in which nothing has been said yet.
    pub fn begin(&mut self, parts: &mut Parts) -> Result<()> {
        self.bytes_exchanged = 0;
        let (grid, vertices) = (thread_each(parts.vertices), parts.vertices as u32);
        for office in &mut self.offices {
            let (offsets, targets, span, tally) = parts.rows(&office.part)?;
            let (known, count) = (office.known.write(), office.count.write());
            let arguments = (offsets, targets, span, tally, known, count, vertices);
            // SAFETY: the arguments match border.cu, and `known` has an item for each vertex.
            unsafe { office.part.gpu.launch(&MARK_BORDER, grid, arguments) }?;
        }
        Ok(())
    }

    pub fn known(&mut self, part: &Part) -> ViewMut<'_, u32> {
        self.offices[part.index].known.write()
    }

    /// Has every device post, and then hear all the others. Returns whether any had news.
    pub fn exchange(&mut self, devices: &mut [impl Correspondent]) -> Result<bool> {
        for (office, device) in self.offices.iter_mut().zip(&mut *devices) {
            let Part { gpu, index, .. } = &office.part;
            let messages = office.messages.overwrite(gpu, ..)?;
            device.post((office.known.write(), messages, office.count.write()))?;
            let published = self.counts.overwrite(gpu, index..=index)?;
            let arguments = (office.count.write(), published);
            // SAFETY: the arguments match border.cu.
            unsafe { gpu.launch(&HAND_IN_COUNT, Grid::ONE_THREAD, arguments) }?;
        }

        let gpus: Vec<_> = self.offices.iter().map(|o| o.part.gpu.clone()).collect();
        let counts = self.counts.host(..)?;
        for (office, &count) in self.offices.iter_mut().zip(counts) {
            let hearers = gpus.iter().zip(&mut *devices);
            for (gpu, device) in hearers.filter(|(gpu, _)| gpu.index() != office.part.gpu.index()) {
                if count > 0 {
                    device.hear(office.messages.read(gpu, ..count as usize)?)?;
                }
            }
            let bytes = size_of_val(&count) + count as usize * size_of::<Message>() * gpus.len();
            self.bytes_exchanged += bytes as u64;
        }
        Ok(counts.iter().any(|&count| count > 0))
    }
}
