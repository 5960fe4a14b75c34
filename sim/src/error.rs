//! Failures, each with the code that the CUDA driver gives for it.

use std::fmt::Display;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A refused call or a fault in queued work, described in one line.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    code: i32,
    message: Box<str>,
    is_configured: bool,
}

impl Error {
    /// The CUDA driver's code (`CUresult`) for this kind of failure.
    pub fn code(&self) -> i32 {
        self.code
    }

    /// Whether the machine's [`Config`](crate::Config) asked for this failure, to stand for a driver's.
    pub fn is_configured(&self) -> bool {
        self.is_configured
    }

    #[cold]
    pub(crate) fn new(code: i32, message: impl Display) -> Self {
        let message = message.to_string().into();
        Self {
            code,
            message,
            is_configured: false,
        }
    }

    /// A failure that the machine's configuration asks for.
    pub(crate) fn configured(code: i32, action: impl Display) -> Self {
        Self {
            is_configured: true,
            ..Self::new(code, format_args!("{action} fails, as configured"))
        }
    }

    /// Puts the place of the failure before its message.
    pub(crate) fn within(self, place: impl Display) -> Self {
        let message = format!("{place}: {self}").into();
        Self { message, ..self }
    }
}

/// `CUresult` values, under the driver's names.
pub(crate) mod code {
    pub const INVALID_VALUE: i32 = 1;
    pub const OUT_OF_MEMORY: i32 = 2;
    pub const INVALID_DEVICE: i32 = 101;
    pub const PEER_ACCESS_UNSUPPORTED: i32 = 217;
    pub const INVALID_PTX: i32 = 218;
    pub const NOT_FOUND: i32 = 500;
    pub const ILLEGAL_ADDRESS: i32 = 700;
    pub const LAUNCH_TIMEOUT: i32 = 702;
    pub const PEER_ACCESS_ALREADY_ENABLED: i32 = 704;
    pub const ASSERT: i32 = 710;
    pub const HOST_MEMORY_ALREADY_REGISTERED: i32 = 712;
    pub const HOST_MEMORY_NOT_REGISTERED: i32 = 713;
    pub const ILLEGAL_INSTRUCTION: i32 = 715;
    pub const MISALIGNED_ADDRESS: i32 = 716;
    pub const INVALID_ADDRESS_SPACE: i32 = 717;
    pub const LAUNCH_FAILED: i32 = 719;
    pub const COOPERATIVE_LAUNCH_TOO_LARGE: i32 = 720;
}

/// Builds an [`Error`] from the name of a code and a format string.
macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::code::$code, format_args!($($message)+))
    };
}

/// Returns such an error.
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::error::error!($($error)+))
    };
}

pub(crate) use {bail, error};
