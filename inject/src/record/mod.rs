//! Recording calls, with their stacks, their times on the device and the hashes of what they copy.

mod contents;
mod kernels;
mod log;
mod native_stack;
mod python_stack;
mod stacks;
mod timers;

use std::{
    cell::Cell,
    env,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

use copycost_libcuda::Driver;
use copycost_recording::{
    Call, Device, Event, MOST_CALLS, Process, Recording, monotonic_nanoseconds,
};
use rustc_hash::FxHashSet;

pub use contents::{hash_device, hash_host};
pub use kernels::Kernels;
pub use stacks::Stacks;
pub use timers::Timers;

/// A panic aborts the process, so no lock is ever seen poisoned.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One process's recording.
pub struct Recorder {
    pub plan: Recording,
    pub kernels: Kernels,
    pub stacks: Stacks,
    log: Mutex<log::Log>,
    hashes: Mutex<FxHashSet<u64>>,
    calls: AtomicU32,
    threads: AtomicU32,
}

thread_local!(static THREAD: Cell<Option<u32>> = const { Cell::new(None) });

impl Recorder {
    pub fn new(plan: Recording) -> Self {
        let pid = std::process::id();
        // The time orders the files, and tells a process from the one that it replaced by `exec`.
        let name = format!("{:020}-{pid}", monotonic_nanoseconds());
        let recorder = Self {
            log: Mutex::new(log::Log::new(plan.folder.join(name))),
            plan,
            kernels: Kernels::default(),
            stacks: Stacks::default(),
            hashes: Mutex::default(),
            calls: AtomicU32::new(0),
            threads: AtomicU32::new(0),
        };
        let executable = env::current_exe().unwrap_or_default();
        recorder.write(&Event::Process(Process {
            pid,
            program: executable
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            rank: ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "RANK", "SLURM_PROCID"]
                .into_iter()
                .find_map(|name| env::var(name).ok()?.parse().ok()),
        }));
        // A forked child's one thread may have had a number in its parent.
        THREAD.set(None);
        recorder
    }

    pub fn now(&self) -> u64 {
        monotonic_nanoseconds().saturating_sub(self.plan.epoch)
    }

    /// A call with its id and thread, or `None` once the recording is full.
    pub fn begin(&self) -> Option<Call> {
        let next = |calls| (calls < MOST_CALLS).then_some(calls + 1);
        let Ok(id) = self.calls.fetch_update(Relaxed, Relaxed, next) else {
            lock(&self.log).truncate();
            return None;
        };
        let thread = THREAD
            .get()
            .unwrap_or_else(|| self.threads.fetch_add(1, Relaxed));
        THREAD.set(Some(thread));
        Some(Call {
            id,
            thread,
            ..Call::default()
        })
    }

    /// Whether bytes with this hash have been copied before. From now on they have.
    pub fn has_seen(&self, hash: u64) -> bool {
        !lock(&self.hashes).insert(hash)
    }

    pub fn write(&self, event: &Event) {
        lock(&self.log).write(event);
    }

    pub fn write_device(&self, driver: &Driver, ordinal: i32) {
        let [name, pci] = driver.identity(ordinal).unwrap_or_default();
        let bytes = driver.get(|driver, bytes| driver.cuDeviceTotalMem_v2(bytes, ordinal));
        let bytes = bytes.unwrap_or(0) as u64;
        self.write(&Event::Device(Device {
            ordinal,
            name,
            pci,
            bytes,
        }));
    }
}
