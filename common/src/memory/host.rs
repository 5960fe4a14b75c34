//! Host memory that can be pinned where it lies.

use std::{
    marker::PhantomData,
    ops::{Deref, Range},
    ptr,
    sync::{Arc, Mutex, Weak},
    time::{Duration, Instant},
};

use memmap2::{MmapMut, MmapRaw};
use sysinfo::System;

use crate::{
    device::{Gpu, Pod, diagnosis},
    error::{Error, Result},
    units::Bytes,
};

/// Asking the system what is free takes longer than a smaller allocation does.
const CHECKED_FROM_BYTES: usize = 64 << 20;

/// An algorithm's input: written once, then lent to any number of backends without being copied.
#[derive(Clone)]
pub struct HostBuffer<T> {
    pages: Arc<Pages>,
    items: PhantomData<T>,
}

impl<T: Pod> HostBuffer<T> {
    /// Has `fill` write `length` items, which start as zeros. What cannot fit is refused before it is touched.
    pub fn new(name: &'static str, length: usize, fill: impl FnOnce(&mut [T])) -> Result<Self> {
        Ok(Self::on(
            Pages::new(name, length.saturating_mul(size_of::<T>()))?,
            fill,
        ))
    }

    /// As [`new`](Self::new), but in the small pages that most programs get, which are slower to pin.
    pub fn in_small_pages(
        name: &'static str,
        length: usize,
        fill: impl FnOnce(&mut [T]),
    ) -> Result<Self> {
        let pages = Pages::new(name, length.saturating_mul(size_of::<T>()))?;
        #[cfg(target_os = "linux")]
        let _ = pages.map.advise(memmap2::Advice::NoHugePage);
        Ok(Self::on(pages, fill))
    }

    fn on(pages: Pages, fill: impl FnOnce(&mut [T])) -> Self {
        // SAFETY: nobody else has the pages yet.
        fill(unsafe { pages.items_mut(0..pages.bytes) });
        Self {
            pages: Arc::new(pages),
            items: PhantomData,
        }
    }

    /// Fails as [`new`](Self::new) would if `length` items cannot fit now.
    pub fn check_room(name: &'static str, length: u128) -> Result<()> {
        check_room(name, length.saturating_mul(size_of::<T>() as u128))
    }

    pub(super) fn pages(&self) -> &Arc<Pages> {
        &self.pages
    }
}

impl<T: Pod> Deref for HostBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: after `new`, the host and the devices only read these pages.
        unsafe { self.pages.items(0..self.pages.bytes) }
    }
}

fn check_room(array: &'static str, bytes: u128) -> Result<()> {
    if bytes < CHECKED_FROM_BYTES as u128 {
        return Ok(());
    }
    // Where the system cannot say what is free, the allocation itself decides.
    let Ok(mut system) = System::new() else {
        return Ok(());
    };
    system.refresh_memory();
    // A container's own count of free memory leaves out the file cache, which gives way.
    let in_container = system
        .cgroup_limits()
        .map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let available = system
        .available_memory()
        .min(in_container.unwrap_or(u64::MAX));
    if bytes <= available.into() {
        return Ok(());
    }
    Err(Error::OutOfMemory {
        array,
        needed: Bytes(bytes),
        memory: "host memory".into(),
        shortfall: format!("and {} is available", Bytes::from(available)),
    })
}

/// Whole pages of their own, since the driver pins by the page and refuses to pin one twice.
pub(super) struct Pages {
    name: &'static str,
    map: MmapRaw,
    bytes: usize,
    guard: Mutex<Weak<PinGuard>>,
}

impl Pages {
    pub fn new(name: &'static str, bytes: usize) -> Result<Self> {
        check_room(name, bytes as u128)?;
        let map = MmapMut::map_anon(bytes.max(1)).map_err(|cause| Error::OutOfMemory {
            array: name,
            needed: bytes.into(),
            memory: "host memory".into(),
            shortfall: format!("and the system refused: {cause}"),
        })?;
        // Large pages are filled and pinned sooner. It is only advice, so a refusal does no harm.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self {
            name,
            map: map.into(),
            bytes,
            guard: Mutex::default(),
        })
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn pointer(&self) -> *mut u8 {
        self.map.as_mut_ptr()
    }

    /// # Safety
    /// Nothing writes these bytes while the slice lives.
    pub unsafe fn items<T: Pod>(&self, bytes: Range<usize>) -> &[T] {
        // SAFETY: the bytes lie in the map, and the caller rules out writers.
        bytemuck::cast_slice(unsafe { &*self.part(bytes) })
    }

    /// # Safety
    /// Nothing else reads or writes these bytes while the slice lives.
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn items_mut<T: Pod>(&self, bytes: Range<usize>) -> &mut [T] {
        // SAFETY: the bytes lie in the map, and the caller rules out other users.
        bytemuck::cast_slice_mut(unsafe { &mut *self.part(bytes) })
    }

    fn part(&self, bytes: Range<usize>) -> *mut [u8] {
        assert!(bytes.end <= self.bytes);
        ptr::slice_from_raw_parts_mut(self.pointer().wrapping_add(bytes.start), bytes.len())
    }

    /// Keeps the pages pinned by `pinner`, or keeps them pageable if there is none. Where they are
    /// kept so already, shares that guard and also returns what pinning had cost.
    pub fn keep(
        self: &Arc<Self>,
        pinner: Option<&Gpu>,
    ) -> Result<(Arc<PinGuard>, Option<Duration>)> {
        let mut present = self.guard.lock().unwrap();
        let Some(guard) = present.upgrade() else {
            let pin = pinner.map(|gpu| self.pin(gpu)).transpose()?;
            let guard = Arc::new(PinGuard {
                pages: self.clone(),
                pin,
            });
            *present = Arc::downgrade(&guard);
            return Ok((guard, None));
        };
        let conflict = match (&guard.pin, pinner) {
            (None, None) => return Ok((guard, None)),
            (Some(pin), Some(gpu)) if pin.gpu.is(gpu) => {
                return Ok((guard.clone(), Some(pin.cost)));
            }
            (Some(_), Some(_)) => "is pinned for other devices",
            _ => "cannot be pinned and pageable at once",
        };
        Err(Error::Unsupported(format!("the {} {conflict}", self.name)))
    }

    fn pin(&self, gpu: &Gpu) -> Result<Pin> {
        let start = Instant::now();
        // SAFETY: the guard that takes this pin keeps the pages until it has unpinned them.
        let pinned = unsafe { gpu.device().pin(self.pointer(), self.map.len()) };
        pinned.map_err(|fault| Error::OutOfMemory {
            array: self.name,
            needed: self.bytes.into(),
            memory: "pinned host memory".into(),
            shortfall: diagnosis::of_pinning(gpu.card(), &fault),
        })?;
        Ok(Pin {
            gpu: gpu.clone(),
            cost: start.elapsed(),
        })
    }
}

struct Pin {
    gpu: Gpu,
    cost: Duration,
}

/// Keeps pages as they are, pinned or pageable, for every array that shares it.
pub(super) struct PinGuard {
    pub pages: Arc<Pages>,
    pin: Option<Pin>,
}

impl PinGuard {
    pub fn is_pinned(&self) -> bool {
        self.pin.is_some()
    }
}

impl Drop for PinGuard {
    fn drop(&mut self) {
        if let Some(pin) = &self.pin {
            // SAFETY: every array over these pages shared this guard, and waited for its users before
            // letting go. Only a lost context fails to unpin, and its pins are lost with it.
            let _ = unsafe { pin.gpu.device().unpin(self.pages.pointer()) };
        }
    }
}
