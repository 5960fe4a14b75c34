//! Waiting for a stream inside a call that CUDA would let return at once.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use copycost_libcuda::{Driver, Status, Stream};

const PATIENCE: Duration = Duration::from_millis(500);
const SPINNING: Duration = Duration::from_millis(20);

/// Whether the stream's work has finished.
///
/// That work may be waiting for something that this thread does only after the call. So the wait has a bound, and a
/// process that has once reached it waits only briefly from then on.
pub fn drain(driver: &Driver, stream: Stream) -> bool {
    static HAS_TIMED_OUT: AtomicBool = AtomicBool::new(false);
    let Ok(event) = driver.untimed_event() else {
        return false;
    };
    let patience = if HAS_TIMED_OUT.load(Relaxed) {
        PATIENCE / 2000
    } else {
        PATIENCE
    };
    let start = Instant::now();
    // An event on the legacy stream also follows the work of every blocking stream.
    let outcome = driver.cuEventRecord(event, stream).and_then(|()| {
        loop {
            match driver.outside_captures(|| driver.cuEventQuery(event)) {
                Err(Status::NOT_READY) if start.elapsed() < SPINNING.min(patience) => {
                    thread::yield_now()
                }
                Err(Status::NOT_READY) if start.elapsed() < patience => {
                    thread::sleep(Duration::from_micros(50))
                }
                outcome => break outcome,
            }
        }
    });
    HAS_TIMED_OUT.fetch_or(outcome == Err(Status::NOT_READY), Relaxed);
    _ = driver.cuEventDestroy_v2(event);
    outcome.is_ok()
}
