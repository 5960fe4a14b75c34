//! Launching a kernel, and what its arguments may be.

use super::{Gpu, diagnosis};
use crate::{
    driver::{Grid, Kernel},
    error::Result,
};

impl Gpu {
    /// Queues a kernel. The arrays that it views wait for it before anyone else may use them.
    ///
    /// # Safety
    /// The arguments are those that the kernel declares, in its order. It stays within each view, and
    /// writes only through a [`ViewMut`](crate::ViewMut).
    ///
    /// # Panics
    /// If a view was taken for another device.
    pub unsafe fn launch(
        &self,
        kernel: &Kernel,
        grid: Grid,
        arguments: impl Arguments,
    ) -> Result<()> {
        let function = self.function(kernel)?;
        let launched = arguments.lend_to(self, |arguments| {
            // SAFETY: the caller vouches for the arguments, and each view's array takes a fence next.
            let launched = unsafe { self.device().launch(function, grid, arguments) };
            self.count(|traffic| traffic.launches += 1);
            launched
        });
        launched.map_err(|fault| {
            self.failure(
                &diagnosis::of_launch(self.card(), kernel.entry, grid),
                fault,
            )
        })
    }
}

/// Data that means the same on the host and on a device, and for which any bits are valid.
pub trait Pod: bytemuck::Pod + cust_core::DeviceCopy + Send + Sync {}

impl<T: bytemuck::Pod + cust_core::DeviceCopy + Send + Sync> Pod for T {}

pub(crate) mod sealed {
    use super::Gpu;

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

/// One argument of a kernel: a [`Pod`] value, a [`View`](crate::View) or a [`ViewMut`](crate::ViewMut).
pub trait Argument: sealed::Argument {}

impl<T: sealed::Argument> Argument for T {}

impl<T: Pod> sealed::Argument for T {
    fn bytes_for(&self, _: &Gpu) -> &[u8] {
        bytemuck::bytes_of(self)
    }
}

/// A tuple of up to twelve [`Argument`]s, in the kernel's order, or an [`ArgumentList`].
pub trait Arguments: sealed::Arguments {}

impl<T: sealed::Arguments> Arguments for T {}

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
