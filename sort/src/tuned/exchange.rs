//! The all-to-all exchange of items between the ranks' devices.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use copycost_common::{Array, Gpu, Memory, Pod, Scratch, TRANSFER, View, poison};

use super::plan::Route;
use crate::{
    clock::Phase,
    collectives::{all_to_all_v, in_bytes, job::Job},
    keys::Part,
    rank::Context,
};

pub struct Exchange<T> {
    pub gpu: Gpu,
    rank: usize,
    transport: Transport<T>,
}

enum Transport<T> {
    /// Ranks in one process write to each other's inboxes, and the backend does the rest.
    Shared(Arc<[Mutex<Array<T>>]>),
    /// Through the host's memory, and MPI: an outbox and an inbox.
    Staged(Box<[Array<T>; 2]>),
    /// MPI takes the device's memory itself.
    Direct(&'static dyn Job, Scratch<T>),
}

impl<T: Pod> Exchange<T> {
    /// One for each of this process's ranks. Rank `r` has `own(r)` items, and is sent at most `room(r)`.
    pub fn open(
        parts: &[Part],
        own: impl Fn(usize) -> usize,
        room: impl Fn(usize) -> usize,
        memory: &Memory,
        job: Option<&'static dyn Job>,
    ) -> copycost_common::Result<Vec<Self>> {
        memory.load(&TRANSFER)?;
        let is_alone = parts[0].shares.len() == 1;
        let room = |rank| if is_alone { 0 } else { room(rank) };
        let exchange = |gpu: &Gpu, rank, transport| Self {
            gpu: gpu.clone(),
            rank,
            transport,
        };
        let Some(job) = job else {
            let inbox = |part: &Part| memory.array("inbox", room(part.rank)).map(Mutex::new);
            let inboxes: Arc<[_]> = parts.iter().map(inbox).collect::<Result<_, _>>()?;
            let shared = |gpu: &Gpu| exchange(gpu, gpu.index(), Transport::Shared(inboxes.clone()));
            return Ok(memory.gpus().iter().map(shared).collect());
        };
        let (gpu, rank) = (&memory.gpus()[0], job.index());
        let transport = match memory.hands_over_device_memory() {
            true => Transport::Direct(job, memory.scratch("inbox", gpu, room(rank))?),
            false => Transport::Staged(Box::new([
                memory.array("outbox", own(rank))?,
                memory.array("inbox", room(rank))?,
            ])),
        };
        Ok(vec![exchange(gpu, rank, transport)])
    }

    /// Sends the others their parts of `own`, and has `read` queue a kernel on what they have sent.
    pub fn run(
        &mut self,
        own: &Scratch<T>,
        route: &Route,
        Context { comm, clock, .. }: &mut Context,
        read: impl FnOnce(View<T>) -> copycost_common::Result<()>,
    ) -> Result<()> {
        let (gpu, received) = (&self.gpu, ..route.received());
        // Each rank starts with the next, so that they do not all queue for one inbox.
        let others = (self.rank + 1..comm.ranks()).chain(0..self.rank);
        let parts = others.map(|to| (to, route.sends[to].clone()));
        clock.lap_after(gpu, Phase::Kernel)?;

        let mut locked;
        let inbox = match &mut self.transport {
            Transport::Shared(inboxes) => {
                for (to, part) in parts {
                    let slot = route.slots[to]..route.slots[to] + part.len();
                    let mut inbox = inboxes[to].lock().unwrap();
                    gpu.transfer(own.read_part(part), inbox.overwrite(gpu, slot.clone())?)?;
                    inbox.send_to_peer(slot)?;
                }
                clock.lap_after(gpu, Phase::Transfer)?;
                comm.barrier()?;
                clock.lap(Phase::Communication);
                locked = inboxes[self.rank].lock().unwrap();
                locked.read(gpu, received)?
            }
            Transport::Staged(boxes) => {
                let [outbox, inbox] = &mut **boxes;
                for (_, part) in parts {
                    gpu.transfer(own.read_part(part.clone()), outbox.overwrite(gpu, part)?)?;
                }
                let (from, to) = (outbox.host(..)?, inbox.host_overwrite(received)?);
                clock.lap(Phase::Transfer);
                all_to_all_v(*comm, from, &route.sends, to, &route.receives)?;
                clock.lap(Phase::Communication);
                inbox.read(gpu, received)?
            }
            Transport::Direct(job, inbox) => {
                let (sends, receives) =
                    (in_bytes::<T>(&route.sends), in_bytes::<T>(&route.receives));
                // SAFETY: only such a job gets this transport, and the device has just been waited for.
                unsafe {
                    job.exchange_on_device(own.addresses(), &sends, inbox.addresses(), &receives)
                };
                clock.lap(Phase::Communication);
                inbox.read_part(received)
            }
        };
        clock.lap_after(gpu, Phase::Transfer)?;
        Ok(read(inbox)?)
    }

    /// Poisons what the exchange left in host memory, between runs.
    pub fn poison(&mut self) -> Result<()> {
        let poison = |array: &mut Array<T>| Ok(array.host_overwrite(..).map(poison)?);
        match &mut self.transport {
            Transport::Shared(inboxes) => poison(&mut inboxes[self.rank].lock().unwrap()),
            Transport::Staged(boxes) => boxes.iter_mut().try_for_each(poison),
            Transport::Direct(..) => Ok(()),
        }
    }
}
