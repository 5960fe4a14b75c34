//! Kernels, their grids and their arguments.

use crate::{Gpu, ViewMut, kernel::sealed::Argument as _};

/// Data that means the same on the host and on a device, and for which any bits are valid.
pub trait Plain: bytemuck::Pod + cust_core::DeviceCopy + Send + Sync {}

impl<T: bytemuck::Pod + cust_core::DeviceCopy + Send + Sync> Plain for T {}

/// An entry point in embedded PTX.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub(crate) entry: &'static str,
    pub(crate) ptx: &'static str,
}

impl Kernel {
    /// Kernels of one file share a module if they name the same `static` text.
    pub const fn new(entry: &'static str, ptx: &'static str) -> Self {
        Self { entry, ptx }
    }

    /// The entry point's name.
    pub fn entry(&self) -> &'static str {
        self.entry
    }

    /// The whole module.
    pub fn ptx(&self) -> &'static str {
        self.ptx
    }
}

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub(crate) blocks: [u32; 3],
    pub(crate) threads: [u32; 3],
    pub(crate) shared_bytes: u32,
    pub(crate) cooperative: bool,
}

impl Grid {
    /// For a kernel that does one small thing.
    pub const ONE_THREAD: Self = Self::of_blocks(1, 1);

    /// Blocks, and the threads of each, along x, y and z.
    pub const fn new(blocks: [u32; 3], threads: [u32; 3]) -> Self {
        Self {
            blocks,
            threads,
            shared_bytes: 0,
            cooperative: false,
        }
    }

    /// So many blocks of `threads`, along x alone.
    pub const fn of_blocks(blocks: u32, threads: u32) -> Self {
        Self::new([blocks, 1, 1], [threads, 1, 1])
    }

    /// Enough blocks of `threads` for a thread to each of `count` items.
    pub fn covering(count: u32, threads: u32) -> Self {
        Self::of_blocks(count.div_ceil(threads), threads)
    }

    /// Blocks that may wait for each other: at most [`Gpu::resident_blocks`] of them.
    pub fn cooperative(blocks: u32, threads: u32) -> Self {
        Self::of_blocks(blocks, threads).cooperating(true)
    }

    /// The same grid, as a cooperative launch or not.
    pub fn cooperating(self, cooperative: bool) -> Self {
        Self {
            cooperative,
            ..self
        }
    }

    /// With so much dynamic shared memory for each block.
    pub fn sharing(self, shared_bytes: u32) -> Self {
        Self {
            shared_bytes,
            ..self
        }
    }
}

pub(crate) mod sealed {
    use crate::Gpu;

    pub trait Argument: Sized {
        /// What a kernel on `gpu` receives.
        fn bytes_for(&self, gpu: &Gpu) -> &[u8];

        /// Notes that the work just queued uses whatever this points to.
        fn queued(self) {}
    }

    pub trait Arguments {
        fn lend_to<R>(self, gpu: &Gpu, launch: impl FnOnce(&[&[u8]]) -> R) -> R;
    }
}

/// One argument of a kernel: a [`Plain`] value, a [`View`](crate::View) or a [`ViewMut`](crate::ViewMut).
pub trait Argument: sealed::Argument {}

impl<T: sealed::Argument> Argument for T {}

impl<T: Plain> sealed::Argument for T {
    fn bytes_for(&self, _: &Gpu) -> &[u8] {
        bytemuck::bytes_of(self)
    }
}

/// A tuple of up to twelve [`Argument`]s, in the kernel's order, or an [`ArgumentList`].
pub trait Arguments: sealed::Arguments {}

impl<T: sealed::Arguments> Arguments for T {}

/// Arguments that are known only at run time.
pub struct ArgumentList<'a> {
    /// Every array that the kernel may use.
    pub views: Vec<ViewMut<'a, u8>>,
    /// The bytes of each parameter, which may hold those views' [addresses](ViewMut::address).
    pub values: Vec<Vec<u8>>,
}

impl sealed::Arguments for ArgumentList<'_> {
    fn lend_to<R>(self, gpu: &Gpu, launch: impl FnOnce(&[&[u8]]) -> R) -> R {
        for view in &self.views {
            // This checks its device.
            view.bytes_for(gpu);
        }
        let outcome = launch(&self.values.iter().map(Vec::as_slice).collect::<Vec<_>>());
        self.views.into_iter().for_each(ViewMut::queued);
        outcome
    }
}

macro_rules! tuples {
    () => {
        tuples!(@one);
    };
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
    (@one $($name:ident)*) => {
        #[allow(non_snake_case, unused_variables)]
        impl<$($name: Argument),*> sealed::Arguments for ($($name,)*) {
            fn lend_to<R>(self, gpu: &Gpu, launch: impl FnOnce(&[&[u8]]) -> R) -> R {
                let ($($name,)*) = self;
                let outcome = launch(&[$($name.bytes_for(gpu)),*]);
                $($name.queued();)*
                outcome
            }
        }
    };
}

tuples!(A B C D E F G H I J K L);
