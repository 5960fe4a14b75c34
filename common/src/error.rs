//! Everything that can go wrong between an algorithm and its devices, each as one line.

use crate::units::Bytes;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a device or a backend could not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no driver, or it shows no card.
    #[error("no GPU: {0}")]
    NoGpu(String),
    /// The backend cannot run on these devices.
    #[error("{0}")]
    Unsupported(String),
    /// A flag or setting makes no sense.
    #[error("{0}")]
    Setting(String),
    /// Host, pinned or device memory ran out.
    #[error("the {array} needs {needed} of {memory}, {shortfall}")]
    #[non_exhaustive]
    OutOfMemory {
        /// The array that did not fit.
        array: &'static str,
        /// Its size.
        needed: Bytes,
        /// The kind of memory.
        memory: String,
        /// What there is instead.
        shortfall: String,
    },
    /// The driver or the card is too old for the kernels.
    #[error("{0}")]
    TooOld(String),
    /// A call to the device failed.
    #[error("{0}")]
    Device(String),
}
