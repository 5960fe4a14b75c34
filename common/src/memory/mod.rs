//! Memory backends: where an array lives, and what moves when someone needs it next.

mod allocation;
mod array;
mod backend;
mod hazards;
mod host;
mod kernels;
mod placed;
mod poison;
mod resident;
mod shared_words;
mod split;
mod staging;
mod valid_copies;
mod view;

use std::{
    collections::HashSet,
    ops::Range,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use serde::Serialize;

pub use array::{Array, Input, Scratch};
pub use backend::Backend;
pub use host::HostBuffer;
pub use kernels::TRANSFER;
pub use poison::poison;
pub use resident::Resident;
pub use shared_words::SharedWords;
pub use split::{SplitInput, SplitView};
pub use view::{ArgumentList, View, ViewMut};

use crate::{
    device::{Devices, Gpu, Pod},
    driver::{Kernel, Traffic},
    error::Result,
};
use allocation::Allocation;
use host::Pages;
use placed::Placed;
use poison::POISON;
use staging::Staging;

/// Where one array lives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Placement {
    /// The algorithm's name for it.
    pub array: &'static str,
    /// Its size.
    pub bytes: u64,
    /// `mapped`, `pinned+device`, `pageable+device`, `staged+device` or `device`.
    pub place: &'static str,
}

impl Placement {
    const MAPPED: &str = "mapped";
    const COPIED: &str = "pinned+device";
    const SCRATCH: &str = "device";

    /// An array's name on the command line, where an apostrophe would need quoting.
    pub(crate) fn short_name(array: &str) -> &str {
        array.strip_prefix("graph's ").unwrap_or(array)
    }

    pub(crate) fn is_scratch(&self) -> bool {
        self.place == Self::SCRATCH
    }
}

/// Makes an algorithm's arrays, under one backend and on one set of devices.
pub struct Memory {
    backend: Backend,
    /// The arrays, by name, that have a backend of their own.
    pub(crate) places: Vec<(String, Backend)>,
    devices: Devices,
    run: Arc<AtomicU64>,
    placements: Mutex<Vec<Placement>>,
    inherited_setup: Mutex<Duration>,
    /// The pages placed so far, by address, so that one pin is charged once.
    placed: Mutex<HashSet<usize>>,
    allocations: Mutex<Vec<Weak<Allocation>>>,
    /// Made for the first array that is large enough to need it.
    staging: Mutex<Option<Arc<Staging>>>,
}

impl Memory {
    /// Fails with [`Unsupported`](crate::Error::Unsupported) and the reason if the backend cannot run on these devices.
    pub fn new(backend: Backend, devices: &Devices) -> Result<Self> {
        backend.prepare(devices)?;
        Ok(Self {
            backend,
            places: Vec::new(),
            devices: devices.clone(),
            run: Arc::default(),
            placements: Mutex::default(),
            inherited_setup: Mutex::default(),
            placed: Mutex::default(),
            allocations: Mutex::default(),
            staging: Mutex::default(),
        })
    }

    /// The devices to launch on.
    pub fn gpus(&self) -> &[Gpu] {
        self.devices.gpus()
    }

    /// Each device's range of `count` items. A range may be empty.
    pub fn shares(&self, count: usize) -> Vec<Range<usize>> {
        self.devices.shares.ranges(count)
    }

    /// The devices whose range of `count` items is not empty, each with its range.
    pub fn busy_shares(&self, count: usize) -> impl Iterator<Item = (&Gpu, Range<usize>)> {
        let shares = self.gpus().iter().zip(self.shares(count));
        shares.filter(|(_, run)| !run.is_empty())
    }

    /// Loads a kernel on every device now, so that its first launch need not.
    pub fn load(&self, kernel: &Kernel) -> Result<()> {
        for gpu in self.gpus() {
            self.inherit(gpu.preload(kernel)?);
        }
        Ok(())
    }

    /// As [`load`](Self::load), for several.
    pub fn load_all(&self, kernels: &[Kernel]) -> Result<()> {
        kernels.iter().try_for_each(|kernel| self.load(kernel))
    }

    /// Lends the devices a buffer where it lies. Each may read its own range, and gets room for no more.
    ///
    /// # Panics
    /// Unless there is one range for each device, within the buffer.
    pub fn input<T: Pod>(
        &self,
        buffer: &HostBuffer<T>,
        ranges: &[Range<usize>],
    ) -> Result<Input<T>> {
        assert_eq!(ranges.len(), self.gpus().len(), "one range for each device");
        let extents = ranges
            .iter()
            .map(|range| array::bytes_of::<T>(range.clone(), buffer.len()));
        let pages = buffer.pages();
        Ok(Input::new(self.place(
            self.backend,
            pages,
            extents.collect(),
            pages.bytes(),
        )?))
    }

    /// Lends one device a range of a buffer, so that each device can have a thread of its own.
    pub fn input_on<T: Pod>(
        &self,
        buffer: &HostBuffer<T>,
        gpu: &Gpu,
        range: Range<usize>,
    ) -> Result<Input<T>> {
        let extent = array::bytes_of::<T>(range, buffer.len());
        Ok(Input::new(self.place_on(
            self.backend,
            buffer.pages(),
            gpu,
            extent,
        )?))
    }

    /// A range of a buffer that one device reads so often that it keeps it, under every backend.
    pub fn resident<T: Pod>(
        &self,
        buffer: &HostBuffer<T>,
        gpu: &Gpu,
        range: Range<usize>,
    ) -> Result<Resident<T>> {
        let mut kept = None;
        if self.backend_of(buffer.pages(), self.backend).maps() {
            self.load(&TRANSFER)?;
            kept = Some(self.scratch(buffer.pages().name(), gpu, range.len())?);
        }
        let input = self.input_on(buffer, gpu, range.clone())?;
        Ok(Resident::new(input, kept, gpu, range, self.run.clone()))
    }

    /// A zeroed array that the host and every device may read and write.
    pub fn array<T: Pod>(&self, name: &'static str, length: usize) -> Result<Array<T>> {
        self.array_under(self.array_backend(), name, length)
    }

    /// As [`array`](Self::array), for one that kernels only write, once and in order. Its bytes cross the
    /// link once wherever it lies, so `hybrid` maps it and leaves the room to the input.
    pub fn output<T: Pod>(&self, name: &'static str, length: usize) -> Result<Array<T>> {
        self.array_under(self.backend, name, length)
    }

    /// As [`array`](Self::array), but placed as another backend would place it.
    pub fn array_under<T: Pod>(
        &self,
        backend: Backend,
        name: &'static str,
        length: usize,
    ) -> Result<Array<T>> {
        let pages = Arc::new(Pages::new(name, length.saturating_mul(size_of::<T>()))?);
        let extents = vec![0..pages.bytes(); self.gpus().len()];
        Ok(Array::new(self.place(
            backend,
            &pages,
            extents,
            pages.bytes(),
        )?))
    }

    /// A zeroed array for the host and one device. The other devices get no room for it.
    pub fn array_on<T: Pod>(
        &self,
        name: &'static str,
        gpu: &Gpu,
        length: usize,
    ) -> Result<Array<T>> {
        let pages = Arc::new(Pages::new(name, length.saturating_mul(size_of::<T>()))?);
        let placed = self.place_on(self.array_backend(), &pages, gpu, 0..pages.bytes())?;
        Ok(Array::new(placed))
    }

    /// An array that stays on one device under every backend. It starts undefined.
    pub fn scratch<T: Pod>(
        &self,
        name: &'static str,
        gpu: &Gpu,
        length: usize,
    ) -> Result<Scratch<T>> {
        let bytes = length.saturating_mul(size_of::<T>());
        let allocation = self.allocate(name, gpu, 0..bytes)?;
        self.note(name, bytes, Placement::SCRATCH);
        Ok(Scratch::new(allocation))
    }

    /// Whether data for another process should be handed over in device memory, and not through the host.
    pub fn hands_over_device_memory(&self) -> bool {
        self.backend == Backend::Peer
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
        self.take_written();
    }

    /// Overwrites the device memory that kernels have written in this run. The devices must be idle.
    pub(crate) fn poison_device_memory(&self) -> Result<()> {
        self.take_written().iter().try_for_each(|allocation| {
            let Allocation { gpu, window, .. } = &**allocation;
            // SAFETY: this is one whole allocation, and the host holds no reference into a device's memory.
            unsafe { (gpu.device()).fill(window.start_address, window.extent.len(), POISON) }
                .map_err(|fault| gpu.failure("poisoning memory", fault))
        })
    }

    fn take_written(&self) -> Vec<Arc<Allocation>> {
        let allocations = self.allocations.lock().unwrap();
        let live = allocations.iter().filter_map(Weak::upgrade);
        live.filter(|one| one.take_written()).collect()
    }

    fn allocate(
        &self,
        name: &'static str,
        gpu: &Gpu,
        extent: Range<usize>,
    ) -> Result<Arc<Allocation>> {
        let allocation = Arc::new(Allocation::new(name, gpu, extent)?);
        (self.allocations.lock().unwrap()).push(Arc::downgrade(&allocation));
        Ok(allocation)
    }

    pub(crate) fn placements(&self) -> Vec<Placement> {
        self.placements.lock().unwrap().clone()
    }

    /// The time that other backends had already spent on pinning and loading what this one uses.
    pub(crate) fn inherited_setup(&self) -> Duration {
        *self.inherited_setup.lock().unwrap()
    }

    /// Kernels may use an array many times over, so under `hybrid` it has device memory before any input does.
    fn array_backend(&self) -> Backend {
        match self.backend {
            Backend::Hybrid => Backend::Copy,
            backend => backend,
        }
    }

    fn backend_of(&self, pages: &Pages, usual: Backend) -> Backend {
        let is_own = |array| Placement::short_name(array) == Placement::short_name(pages.name());
        let own = self.places.iter().find(|(array, _)| is_own(array));
        own.map_or(usual, |&(_, backend)| backend)
    }

    fn place_on(
        &self,
        backend: Backend,
        pages: &Arc<Pages>,
        gpu: &Gpu,
        extent: Range<usize>,
    ) -> Result<Placed> {
        let (mut extents, bytes) = (vec![0..0; self.gpus().len()], extent.len());
        extents[gpu.index()] = extent;
        self.place(backend, pages, extents, bytes)
    }

    fn place(
        &self,
        backend: Backend,
        pages: &Arc<Pages>,
        extents: Vec<Range<usize>>,
        bytes: usize,
    ) -> Result<Placed> {
        let backend = self.backend_of(pages, backend);
        if backend != self.backend {
            backend.prepare(&self.devices)?;
        }
        let (gpus, run) = (self.gpus(), self.run.clone());
        // Device memory first: it is refused at once, where pinning takes seconds.
        let mirror = |(gpu, extent)| self.allocate(pages.name(), gpu, extent);
        let mirrors = match backend {
            _ if backend.maps() => None,
            _ => Some(
                gpus.iter()
                    .zip(extents.iter().cloned())
                    .map(mirror)
                    .collect::<Result<_>>()?,
            ),
        };
        let (pin, earlier_cost) = pages.keep(backend.pins().then_some(&gpus[0]))?;
        if self.placed.lock().unwrap().insert(pages.pointer().addr()) {
            self.inherit(earlier_cost);
        }
        let mut placed = match mirrors {
            Some(mirrors) => Placed::mirrored(pin, gpus, mirrors, backend == Backend::Peer, run),
            None => Placed::mapped(pin, gpus, extents, run)?,
        };
        if backend == Backend::Staged && Staging::suits(bytes) {
            placed = placed.staged(self.staging()?);
        }
        let place = match backend {
            _ if backend.maps() => Placement::MAPPED,
            Backend::Pageable => "pageable+device",
            Backend::Staged => "staged+device",
            _ => Placement::COPIED,
        };
        self.note(pages.name(), bytes, place);
        Ok(placed)
    }

    fn staging(&self) -> Result<Arc<Staging>> {
        Ok(match &mut *self.staging.lock().unwrap() {
            Some(staging) => staging.clone(),
            none => none
                .insert(Arc::new(Staging::new(&self.gpus()[0])?))
                .clone(),
        })
    }

    fn note(&self, array: &'static str, bytes: usize, place: &'static str) {
        self.placements.lock().unwrap().push(Placement {
            array,
            bytes: bytes as u64,
            place,
        });
    }

    /// Notes that kernels find so many bytes of a mapped array in device memory.
    fn note_resident(&self, array: &'static str, bytes: usize) {
        if bytes == 0 {
            return;
        }
        let mut placements = self.placements.lock().unwrap();
        if let Some(mapped) = placements.iter_mut().rfind(|one| one.array == array) {
            mapped.bytes = mapped.bytes.saturating_sub(bytes as u64);
        }
        placements.push(Placement {
            array,
            bytes: bytes as u64,
            place: Placement::COPIED,
        });
        placements.retain(|one| one.array != array || one.bytes > 0);
    }

    fn inherit(&self, cost: Option<Duration>) {
        *self.inherited_setup.lock().unwrap() += cost.unwrap_or_default();
    }
}
