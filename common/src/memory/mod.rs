//! The memory seam: where an array lives, and what moves when someone needs it next.

mod allocation;
mod array;
mod backend;
mod hazards;
mod holders;
mod host;
mod placed;
mod view;

use std::{
    ops::Range,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use serde::Serialize;

pub use array::{Array, Input, Scratch};
pub use backend::Backend;
pub use host::HostBuffer;
pub use view::{View, ViewMut};

use crate::{Devices, Gpu, Kernel, Plain, Result, Traffic};
use allocation::Allocation;
use host::Pages;
use placed::Placed;

/// Where one array lives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Placement {
    /// The algorithm's name for it.
    pub array: &'static str,
    /// Its size.
    pub bytes: u64,
    /// `mapped`, `pinned+device`, `pageable+device` or `device`.
    pub place: &'static str,
}

/// Makes an algorithm's arrays, under one backend and on one set of devices.
pub struct Memory {
    backend: Backend,
    devices: Devices,
    run: Arc<AtomicU64>,
    placements: Mutex<Vec<Placement>>,
    inherited_setup: Mutex<Duration>,
}

impl Memory {
    /// Fails with [`Unsupported`](crate::Error::Unsupported) and the reason if the backend cannot run on these devices.
    pub fn new(backend: Backend, devices: &Devices) -> Result<Self> {
        backend.prepare(devices)?;
        Ok(Self {
            backend,
            devices: devices.clone(),
            run: Arc::default(),
            placements: Mutex::default(),
            inherited_setup: Mutex::default(),
        })
    }

    /// The devices to launch on.
    pub fn gpus(&self) -> &[Gpu] {
        self.devices.gpus()
    }

    /// Each device's run of `count` items. A run may be empty.
    pub fn shares(&self, count: usize) -> Vec<Range<usize>> {
        self.devices.shares.ranges(count)
    }

    /// Loads a kernel on every device now, so that its first launch need not.
    pub fn load(&self, kernel: &Kernel) -> Result<()> {
        for gpu in self.gpus() {
            self.inherit(gpu.preload(kernel)?);
        }
        Ok(())
    }

    /// Lends the devices a buffer where it lies. Each may read its own range, and gets room for no more.
    ///
    /// # Panics
    /// Unless there is one range for each device, within the buffer.
    pub fn input<T: Plain>(
        &self,
        buffer: &HostBuffer<T>,
        ranges: &[Range<usize>],
    ) -> Result<Input<T>> {
        assert_eq!(ranges.len(), self.gpus().len(), "one range for each device");
        let extents = ranges
            .iter()
            .map(|range| array::bytes_of::<T>(range.clone(), buffer.len()));
        Ok(Input::new(self.place(buffer.pages(), extents.collect())?))
    }

    /// A zeroed array that the host and every device may read and write.
    pub fn array<T: Plain>(&self, name: &'static str, length: usize) -> Result<Array<T>> {
        let pages = Arc::new(Pages::new(name, length.saturating_mul(size_of::<T>()))?);
        Ok(Array::new(self.place(
            &pages,
            vec![0..pages.bytes(); self.gpus().len()],
        )?))
    }

    /// An array that stays on one device under every backend. It starts undefined.
    pub fn scratch<T: Plain>(
        &self,
        name: &'static str,
        gpu: &Gpu,
        length: usize,
    ) -> Result<Scratch<T>> {
        let bytes = length.saturating_mul(size_of::<T>());
        let allocation = Allocation::new(name, gpu, 0..bytes)?;
        self.note(name, bytes, "device");
        Ok(Scratch::new(allocation))
    }

    /// Everything that the devices have done since they were opened.
    pub fn traffic(&self) -> Traffic {
        self.gpus()
            .iter()
            .map(Gpu::traffic)
            .reduce(Traffic::plus)
            .unwrap_or_default()
    }

    /// Has every array forget its copies on devices, so that a run pays for all its transfers.
    pub(crate) fn begin_run(&self) {
        self.run.fetch_add(1, Ordering::Relaxed);
    }

    pub(crate) fn placements(&self) -> Vec<Placement> {
        self.placements.lock().unwrap().clone()
    }

    /// What the pins and kernels that were found ready had cost whoever made them.
    pub(crate) fn inherited_setup(&self) -> Duration {
        *self.inherited_setup.lock().unwrap()
    }

    fn place(&self, pages: &Arc<Pages>, extents: Vec<Range<usize>>) -> Result<Placed> {
        let (gpus, run) = (self.gpus(), self.run.clone());
        // Device memory first: it is refused at once, where pinning takes seconds.
        let mirror = |(gpu, extent)| Allocation::new(pages.name(), gpu, extent);
        let mirrors = match self.backend {
            Backend::ZeroCopy => None,
            _ => Some(
                gpus.iter()
                    .zip(extents.iter().cloned())
                    .map(mirror)
                    .collect::<Result<_>>()?,
            ),
        };
        let (hold, earlier_cost) = pages.hold(self.backend.pins().then_some(&gpus[0]))?;
        self.inherit(earlier_cost);
        let placed = match mirrors {
            Some(mirrors) => {
                Placed::mirrored(hold, gpus, mirrors, self.backend == Backend::Peer, run)
            }
            None => Placed::mapped(hold, gpus, extents, run)?,
        };
        let place = match self.backend {
            Backend::ZeroCopy => "mapped",
            Backend::Pageable => "pageable+device",
            _ => "pinned+device",
        };
        self.note(pages.name(), pages.bytes(), place);
        Ok(placed)
    }

    fn note(&self, array: &'static str, bytes: usize, place: &'static str) {
        self.placements.lock().unwrap().push(Placement {
            array,
            bytes: bytes as u64,
            place,
        });
    }

    fn inherit(&self, cost: Option<Duration>) {
        *self.inherited_setup.lock().unwrap() += cost.unwrap_or_default();
    }
}
