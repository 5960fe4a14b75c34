//! A block: its warps, shared memory and barriers.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::transfer::{Spaces, poisoned};
use super::warp::{Arrival, Pause, Warp};
use super::{Job, Scheduler};
use crate::error::{Result, bail};
use crate::link::Link;
use crate::registers::{Registers, WARP};

const BARRIERS: usize = 16;

/// A warp's turn lasts a random number of loop trips, up to this.
const LONGEST_TURN: u32 = 32;

pub struct Block {
    /// Those that have not exited, each with the barrier that holds it.
    warps: Vec<(Warp, Option<usize>)>,
    shared: Vec<u8>,
    barriers: [Tally; BARRIERS],
}

/// Who has arrived at a barrier since it last opened.
#[derive(Clone, Copy, Default)]
struct Tally {
    warps: usize,
    expected_warps: Option<usize>,
    threads: u32,
    ayes: u32,
}

impl Block {
    pub fn new(job: &Job, number: u64, spare_registers: &mut Vec<Registers>) -> Self {
        let warps = 0..(job.launch.threads_per_block() as usize).div_ceil(WARP);
        let new_warp = |index| {
            Warp::new(
                job,
                number,
                index,
                spare_registers.pop().unwrap_or_default(),
            )
        };
        Self {
            warps: warps.map(new_warp).map(|warp| (warp, None)).collect(),
            shared: poisoned(job.launch.shared_per_block(job.kernel.program()) as usize),
            barriers: Default::default(),
        }
    }

    pub fn is_finished(&self) -> bool {
        self.warps.is_empty()
    }

    /// Gives each warp a turn, and tells whether any did more than spin in vain.
    pub fn take_turn(
        &mut self,
        job: &Job,
        link: &mut Link,
        scheduler: &mut Scheduler,
    ) -> Result<bool> {
        self.warps.shuffle(&mut scheduler.random);
        let mut advanced = false;
        // Backwards, so that removing a warp skips no other.
        for index in (0..self.warps.len()).rev() {
            let (warp, None) = &mut self.warps[index] else {
                continue;
            };
            let trips = scheduler.random.random_range(1..=LONGEST_TURN);
            let mut spaces = Spaces {
                link,
                shared: &mut self.shared,
                parameters: &job.parameters,
            };
            let pause = warp.take_turn(job, &mut spaces, trips)?;
            advanced |= !matches!(pause, Pause::Stuck);
            match pause {
                Pause::Yielded | Pause::Stuck => {}
                Pause::AtBarrier(arrival) => self.arrive(job, index, &arrival)?,
                Pause::Exited => {
                    let (warp, _) = self.warps.swap_remove(index);
                    scheduler.spare_registers.push(warp.into_registers());
                    (0..BARRIERS).for_each(|id| self.open_if_complete(job, id));
                }
            }
        }
        if let Some((warp, Some(id))) = self.warps.first()
            && self.warps.iter().all(|(_, barrier)| barrier.is_some())
        {
            bail!(
                LAUNCH_TIMEOUT,
                "{}: deadlock: barrier {id} waits for threads that never come",
                warp.place(job)
            );
        }
        Ok(advanced)
    }

    /// Describes a thread that no barrier holds.
    pub fn spinning_place(&self, job: &Job) -> String {
        let mut free = self.warps.iter().filter(|(_, barrier)| barrier.is_none());
        free.next()
            .map(|(warp, _)| warp.place(job))
            .unwrap_or_default()
    }

    fn arrive(&mut self, job: &Job, index: usize, arrival: &Arrival) -> Result<()> {
        let ((warp, held_at), id) = (&mut self.warps[index], arrival.id);
        let Some(tally) = self.barriers.get_mut(id) else {
            bail!(
                ILLEGAL_INSTRUCTION,
                "{}: there is no barrier {id}",
                warp.place(job)
            );
        };
        tally.warps += 1;
        tally.expected_warps = arrival
            .expected_threads
            .map(|threads| threads.div_ceil(WARP));
        tally.threads += arrival.threads;
        tally.ayes += arrival.ayes;
        if arrival.waits {
            *held_at = Some(id);
        } else {
            warp.pass_barrier(job, 0, 0);
        }
        self.open_if_complete(job, id);
        Ok(())
    }

    fn open_if_complete(&mut self, job: &Job, id: usize) {
        let tally = self.barriers[id];
        if tally.warps < tally.expected_warps.unwrap_or(self.warps.len()) {
            return;
        }
        self.barriers[id] = Tally::default();
        for (warp, held_at) in &mut self.warps {
            if held_at.take_if(|held_at| *held_at == id).is_some() {
                warp.pass_barrier(job, tally.ayes, tally.threads);
            }
        }
    }
}
