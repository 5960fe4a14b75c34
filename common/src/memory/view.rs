//! What a kernel gets: a range of an array, ready on its device and good for one launch.

use std::marker::PhantomData;

use super::hazards::{Access, Hazards};
use crate::device::{
    Gpu,
    sealed::{self, Argument as _},
};

/// Borrows an array until the launch, then leaves it a hazard to wait on.
pub(super) struct Loan<'a> {
    pub gpu: &'a Gpu,
    pub address: u64,
    pub bytes: usize,
    /// None for scratch, which one queue alone uses.
    pub tracked: Option<(&'a mut Hazards, Access)>,
}

impl Loan<'_> {
    pub fn queued(self) {
        if let Some((hazards, access)) = self.tracked {
            hazards.note(self.gpu, access);
        }
    }
}

macro_rules! view {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        pub struct $name<'a, T>(Loan<'a>, PhantomData<T>);

        impl<'a, T> $name<'a, T> {
            pub(super) fn new(loan: Loan<'a>) -> Self {
                Self(loan, PhantomData)
            }

            /// The number of items.
            pub fn len(&self) -> usize {
                self.0.bytes / size_of::<T>()
            }

            /// Whether there are none.
            pub fn is_empty(&self) -> bool {
                self.0.bytes == 0
            }
        }

        impl<T> sealed::Argument for $name<'_, T> {
            fn bytes_for(&self, gpu: &Gpu) -> &[u8] {
                assert!(self.0.gpu.is(gpu), "the view was taken for another device");
                bytemuck::bytes_of(&self.0.address)
            }

            fn queued(self) {
                self.0.queued();
            }
        }
    };
}

view! {
    /// A kernel's `const T*`.
    View
}

view! {
    /// A kernel's `T*`.
    ViewMut
}

impl<T> ViewMut<'_, T> {
    /// Where a kernel finds the first item, in the launch that this view is given to.
    pub fn address(&self) -> u64 {
        self.0.address
    }
}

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
            // This checks that the view is of this launch's device.
            view.bytes_for(gpu);
        }
        let outcome = launch(&self.values.iter().map(Vec::as_slice).collect::<Vec<_>>());
        self.views.into_iter().for_each(sealed::Argument::queued);
        outcome
    }
}
