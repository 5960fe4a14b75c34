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

/// One device's state in an algorithm, which sends and receives messages.
pub trait Endpoint {
    /// The most messages that a part can send at once.
    fn most_messages(part: &Part, vertices: usize) -> usize;
    fn send(&mut self, outbox: Outbox) -> Result<()>;
    /// Takes one or more messages that another device sent.
    fn receive(&mut self, messages: View<Message>) -> Result<()>;
}

pub struct Border {
    mailboxes: Vec<Mailbox>,
    counts: Array<u32>,
    /// The bytes written by one device or read by another, in this run.
    pub bytes_exchanged: u64,
}

struct Mailbox {
    part: Part,
    /// What the others know of each vertex.
    known: Scratch<u32>,
    count: Scratch<u32>,
    messages: Array<Message>,
}

impl Border {
    /// Returns `None` for a single device, which has no border.
    pub fn new<C: Endpoint>(parts: &Parts, memory: &Memory) -> Result<Option<Self>> {
        if parts.all.len() == 1 {
            return Ok(None);
        }
        memory.load_all(&[MARK_BORDER, HAND_IN_COUNT])?;
        let mailbox = |part: &Part| {
            Ok(Mailbox {
                part: part.clone(),
                known: memory.scratch("announced values", &part.gpu, parts.vertices)?,
                count: memory.scratch("working message count", &part.gpu, 1)?,
                messages: memory.array("messages", C::most_messages(part, parts.vertices))?,
            })
        };
        Ok(Some(Self {
            mailboxes: parts.all.iter().map(mailbox).collect::<Result<_>>()?,
            counts: memory.array("message counts", parts.all.len())?,
            bytes_exchanged: 0,
        }))
    }

    /// Starts a run, in which nothing has been sent yet.
    pub fn begin(&mut self, parts: &mut Parts) -> Result<()> {
        self.bytes_exchanged = 0;
        let (grid, vertices) = (thread_each(parts.vertices), parts.vertices as u32);
        for mailbox in &mut self.mailboxes {
            let (offsets, targets, span, tally) = parts.csr(&mailbox.part)?;
            let (known, count) = (mailbox.known.write(), mailbox.count.write());
            let arguments = (offsets, targets, span, tally, known, count, vertices);
            // SAFETY: the arguments match border.cu, and `known` has an item for each vertex.
            unsafe { mailbox.part.gpu.launch(&MARK_BORDER, grid, arguments) }?;
        }
        Ok(())
    }

    pub fn known(&mut self, part: &Part) -> ViewMut<'_, u32> {
        self.mailboxes[part.index].known.write()
    }

    /// Has every device send its changes, and then receive all the others'. Returns whether there were any.
    pub fn exchange(&mut self, devices: &mut [impl Endpoint]) -> Result<bool> {
        for (mailbox, device) in self.mailboxes.iter_mut().zip(&mut *devices) {
            let Part { gpu, index, .. } = &mailbox.part;
            let messages = mailbox.messages.overwrite(gpu, ..)?;
            device.send((mailbox.known.write(), messages, mailbox.count.write()))?;
            let published = self.counts.overwrite(gpu, index..=index)?;
            let arguments = (mailbox.count.write(), published);
            // SAFETY: the arguments match border.cu.
            unsafe { gpu.launch(&HAND_IN_COUNT, Grid::ONE_THREAD, arguments) }?;
        }

        let gpus: Vec<_> = self.mailboxes.iter().map(|o| o.part.gpu.clone()).collect();
        let counts = self.counts.host(..)?;
        for (mailbox, &count) in self.mailboxes.iter_mut().zip(counts) {
            let receivers = gpus.iter().zip(&mut *devices);
            for (gpu, device) in
                receivers.filter(|(gpu, _)| gpu.index() != mailbox.part.gpu.index())
            {
                if count > 0 {
                    device.receive(mailbox.messages.read(gpu, ..count as usize)?)?;
                }
            }
            let bytes = size_of_val(&count) + count as usize * size_of::<Message>() * gpus.len();
            self.bytes_exchanged += bytes as u64;
        }
        Ok(counts.iter().any(|&count| count > 0))
    }
}
