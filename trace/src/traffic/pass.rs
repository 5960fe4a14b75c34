//! One pass over a trace, which follows the buffers and gathers each launch's records.

use std::{collections::HashMap, io::Read, ops::Range};

use anyhow::Result;
use rangemap::RangeMap;

use super::{
    Buffer, Caches, Traffic,
    replay::{Allocation, Sample},
};
use crate::{
    access::Tally,
    file::{Ending, Event, Frame, Reader, count_of, period_from},
};

/// Of one launch, held at once: 512 MiB. A longer launch is sampled further.
pub const MOST_RECORDS: usize = 1 << 25;

pub fn read(trace: impl Read, caches: Caches, most_records: usize) -> Result<Traffic> {
    let mut reader = Reader::new(trace)?;
    let Frame::Heading(_) = reader.frame()? else {
        return Err(reader.damage());
    };
    let (mut pass, mut running) = (Pass::default(), None::<Sample>);
    loop {
        running = match (reader.frame()?, running) {
            (Frame::Event(Event::Launch(launch)), None) if count_of(launch.blocks).is_some() => {
                pass.traffic.is_sampled |= launch.period.get() > 1;
                Some(Sample {
                    period: launch.period.get(),
                    launch,
                    records: Vec::new(),
                })
            }
            (Frame::Event(event), None) => {
                pass.event(event).ok_or_else(|| reader.damage())?;
                None
            }
            (Frame::Accesses(accesses), Some(mut sample)) => {
                let kept = accesses
                    .into_iter()
                    .filter(|access| access.block.is_multiple_of(sample.period));
                sample.records.extend(kept);
                thin(&mut sample, most_records);
                Some(sample)
            }
            (Frame::Tally(tally), Some(sample)) => {
                pass.launch(sample, tally, caches);
                None
            }
            (Frame::Ending(Ending { omissions, .. }), None) => {
                return Ok(Traffic {
                    omissions,
                    ..pass.traffic
                });
            }
            _ => return Err(reader.damage()),
        };
    }
}

/// Drops whole blocks until the records fit. Of a single block it drops the last records.
fn thin(sample: &mut Sample, most_records: usize) {
    while sample.records.len() > most_records && sample.blocks() > 1 {
        let period = sample
            .period
            .saturating_mul(period_from(3, sample.launch.blocks));
        sample
            .records
            .retain(|access| access.block.is_multiple_of(period));
        sample.period = period;
    }
    sample.records.truncate(most_records);
}

#[derive(Default)]
struct Pass {
    traffic: Traffic,
    live: RangeMap<u64, Allocation>,
    live_bytes: u64,
    /// Each name's buffer, and how much of it is allocated.
    names: HashMap<String, (usize, u64)>,
}

impl Pass {
    /// `None` here and below means that the event makes no sense.
    fn event(&mut self, event: Event) -> Option<()> {
        match event {
            Event::Allocate {
                array,
                address,
                bytes,
            } if bytes > 0 => {
                self.allocate(array, address..address.checked_add(bytes)?);
            }
            Event::Free { address } => {
                let freed = *self.live.get(&address)?;
                self.live_bytes = self.live_bytes.saturating_sub(freed.bytes);
                self.live.remove(freed.start..freed.start + freed.bytes);
                self.names
                    .get_mut(&self.traffic.buffers[freed.buffer].name)?
                    .1 -= freed.bytes;
            }
            Event::Upload { bytes: 0, .. }
            | Event::Download { bytes: 0, .. }
            | Event::Copy { bytes: 0, .. } => {}
            Event::Upload { to, bytes } => *self.buffer(to)?.uploads.entry(bytes).or_default() += 1,
            Event::Download { from, bytes } => {
                *self.buffer(from)?.downloads.entry(bytes).or_default() += 1
            }
            Event::Copy { from, to, bytes } => {
                let source = self.buffer(from)?;
                source.bytes_copied_from = source.bytes_copied_from.checked_add(bytes)?;
                self.event(Event::Memset { to, bytes })?;
            }
            Event::Memset { to, bytes } => {
                let target = self.buffer(to)?;
                target.bytes_copied_to = target.bytes_copied_to.checked_add(bytes)?;
            }
            Event::Untraced { kernel, .. } => {
                for (_, allocation) in self.live.iter() {
                    let buffer = &mut self.traffic.buffers[allocation.buffer];
                    buffer.untraced_kernel.get_or_insert_with(|| kernel.clone());
                }
            }
            Event::Allocate { .. } | Event::Launch(_) => return None,
        }
        Some(())
    }

    fn launch(&mut self, sample: Sample, tally: Tally, caches: Caches) {
        let may_repeat_loads = (sample.launch.occupancy).is_some_and(|one| one.may_repeat_loads);
        let launch = sample.replay(tally, &self.live, caches);
        for (&buffer, accesses) in &launch.buffers {
            if may_repeat_loads && accesses.sectors_read > 0.0 {
                self.traffic.buffers[buffer].reloading_kernel = Some(launch.kernel.clone());
            }
        }
        self.traffic.launches.push(launch);
    }

    fn allocate(&mut self, name: String, addresses: Range<u64>) {
        let buffers = &mut self.traffic.buffers;
        let (buffer, allocated) = self.names.entry(name).or_insert_with_key(|name| {
            buffers.push(Buffer {
                name: name.clone(),
                ..Buffer::default()
            });
            (buffers.len() - 1, 0)
        });
        let (start, bytes, buffer) = (addresses.start, addresses.end - addresses.start, *buffer);
        *allocated = allocated.saturating_add(bytes);
        buffers[buffer].bytes = buffers[buffer].bytes.max(*allocated);
        self.live_bytes = self.live_bytes.saturating_add(bytes);
        self.traffic.peak_bytes = self.traffic.peak_bytes.max(self.live_bytes);
        self.live.insert(
            addresses,
            Allocation {
                buffer,
                start,
                bytes,
            },
        );
    }

    fn buffer(&mut self, address: u64) -> Option<&mut Buffer> {
        Some(&mut self.traffic.buffers[self.live.get(&address)?.buffer])
    }
}
