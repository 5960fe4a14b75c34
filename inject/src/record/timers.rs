//! Times work on the device with a pair of CUDA events, and never waits for it.

use std::{collections::VecDeque, sync::Mutex};

use copycost_libcuda::{Driver, Event, Result, Status, Stream};

use super::lock;

/// Work goes untimed while this much is unfinished.
const MOST_PENDING: usize = 4096;
/// The most that the device's clock is taken to gain on the host's.
const DRIFT: f64 = 1e-4;

/// One context's events.
#[derive(Default)]
pub struct Timers(Mutex<State>);

#[derive(Default)]
struct State {
    spare: Vec<Event>,
    pending: VecDeque<Timer>,
    /// The first event of the work that was last collected, and its time on the host's clock.
    reference: Option<(Event, u64)>,
}

pub struct Timer {
    pub call: u32,
    pub kernel: Option<u32>,
    queued: u64,
    events: [Event; 2],
}

impl Timers {
    pub fn start(
        &self,
        driver: &Driver,
        stream: Stream,
        call: u32,
        kernel: Option<u32>,
        now: u64,
    ) -> Option<Timer> {
        let mut state = lock(&self.0);
        (state.pending.len() < MOST_PENDING).then_some(())?;
        let spare = [state.spare.pop(), state.spare.pop()];
        drop(state);
        let [start, end] = spare.map(|event| {
            event.or_else(|| {
                driver
                    .get(|driver, event| driver.cuEventCreate(event, 0))
                    .ok()
            })
        });
        let events = [start?, end?];
        if driver.cuEventRecord(events[0], stream).is_err() {
            lock(&self.0).spare.extend(events);
            return None;
        }
        Some(Timer {
            call,
            kernel,
            queued: now,
            events,
        })
    }

    /// Tells how much work is pending.
    pub fn stop(&self, driver: &Driver, stream: Stream, timer: Timer) -> usize {
        let recorded = driver.cuEventRecord(timer.events[1], stream);
        let mut state = lock(&self.0);
        match recorded {
            Ok(()) => state.pending.push_back(timer),
            Err(_) => state.spare.extend(timer.events),
        }
        state.pending.len()
    }

    /// Reports the start and end, on the host's clock, of the work that has finished.
    pub fn collect(&self, driver: &Driver, mut report: impl FnMut(&Timer, u64, u64)) {
        let State {
            spare,
            pending,
            reference,
        } = &mut *lock(&self.0);
        if pending.is_empty() {
            return;
        }
        let elapsed = |from, to| -> Result<f64> {
            Ok(1e6
                * f64::from(driver.get(|driver, time| driver.cuEventElapsedTime(time, from, to))?))
        };
        driver.outside_captures(|| {
            while let Some(timer) = pending.front() {
                let [start, end] = timer.events;
                match elapsed(start, end) {
                    Err(Status::NOT_READY) => break,
                    Err(_) => spare.push(start),
                    Ok(duration) => {
                        // Events have no absolute time. Work cannot start before it is queued, and starts right
                        // then on an idle stream, so that bound keeps the two clocks together.
                        let by_reference = reference.and_then(|(event, time)| {
                            let gap = elapsed(event, start).ok()?;
                            Some((time as f64 + gap - DRIFT * gap.abs()) as u64)
                        });
                        let time = by_reference.unwrap_or(0).max(timer.queued);
                        report(timer, time, time + duration as u64);
                        spare.extend(reference.replace((start, time)).map(|(event, _)| event));
                    }
                }
                spare.push(end);
                pending.pop_front();
            }
        });
    }
}
