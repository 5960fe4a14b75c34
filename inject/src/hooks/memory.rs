//! Allocations of every kind.

use copycost_libcuda::{Status, Stream};
use copycost_recording::Memory::{Array, Device, Managed, Physical, Pinned, Pool, Registered};

/// An output of the driver's.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Output(*mut usize);

impl Output {
    /// Only for after a success.
    fn get(self) -> usize {
        // SAFETY: the driver has just written there.
        unsafe { self.0.as_ref() }.copied().unwrap_or(0)
    }
}

hooks! { hook;
    cuMemAlloc_v2: (address: *mut usize, bytes: usize) => hook.allocate_device(address, bytes);
    cuMemAllocPitch_v2: (address: Output, pitch: Output, width: usize, height: usize, element: u32)
        => hook.allocate(Device, None, || (address.get(), pitch.get() * height));
    cuMemAllocManaged: (address: Output, bytes: usize, flags: u32)
        => hook.allocate(Managed, None, || (address.get(), bytes));
    cuMemFree_v2: (address: usize) => hook.free_device(address);
    cuMemGetInfo_v2: (free: *mut usize, total: usize) => hook.report_memory(free);
    cuIpcGetMemHandle: (handle: usize, address: usize) => {
        hook.process.reuse.exclude(address);
        hook.real()
    };

    cuMemAllocAsync | cuMemAllocAsync_ptsz: (address: Output, bytes: usize, stream: Stream)
        => hook.allocate(Pool, Some(stream), || (address.get(), bytes));
    cuMemAllocFromPoolAsync | cuMemAllocFromPoolAsync_ptsz: (address: Output, bytes: usize, pool: usize, stream: Stream)
        => hook.allocate(Pool, Some(stream), || (address.get(), bytes));
    cuMemFreeAsync | cuMemFreeAsync_ptsz: (address: usize, stream: Stream) => hook.release(address, Some(stream));

    cuMemCreate: (handle: Output, bytes: usize, properties: usize, flags: u64)
        => hook.allocate(Physical, None, || (handle.get(), bytes));
    cuArrayCreate_v2 | cuArray3DCreate_v2: (handle: Output, descriptor: usize)
        => hook.allocate(Array, None, || (handle.get(), 0));
    cuMipmappedArrayCreate: (handle: Output, descriptor: usize, levels: u32)
        => hook.allocate(Array, None, || (handle.get(), 0));
    cuMemRelease | cuArrayDestroy | cuMipmappedArrayDestroy | cuMemHostUnregister: (handle: usize)
        => hook.release(handle, None);

    cuMemAllocHost_v2: (host: Output, bytes: usize) => hook.allocate(Pinned, None, || (host.get(), bytes));
    cuMemHostAlloc: (host: Output, bytes: usize, flags: u32) => hook.allocate(Pinned, None, || (host.get(), bytes));
    cuMemHostRegister_v2: (host: usize, bytes: usize, flags: u32) => hook.allocate(Registered, None, || (host, bytes));
    cuMemFreeHost: (host: usize) => hook.free_host(host);
}
