//! The terms that all programs share. Any other term is one workload's own work. Profiles and trial files hold these names.
#![allow(missing_docs)]

pub const LAUNCH: &str = "launch";
pub const WAIT: &str = "wait";
pub const COPY: &str = "copy";
pub const PAGEABLE_COPY: &str = "pageable copy";
pub const PEER_COPY: &str = "peer copy";
/// A request to mapped memory that is spread too widely for its addresses' translations to be cached.
pub const FAR_READ: &str = "far read";
pub const FAR_WRITE: &str = "far write";
/// A read of mapped memory that nothing else hides.
pub const DEPENDENT_LOAD: &str = "dependent load";

pub const UPLOAD: &str = "upload";
pub const DOWNLOAD: &str = "download";
pub const PAGEABLE_UPLOAD: &str = "pageable upload";
pub const PAGEABLE_DOWNLOAD: &str = "pageable download";
/// Past the CPU's caches, which the driver's staging copy passes through.
pub const LARGE_PAGEABLE_UPLOAD: &str = "large pageable upload";
pub const LARGE_PAGEABLE_DOWNLOAD: &str = "large pageable download";
pub const PEER: &str = "peer";
/// Of mapped memory, in requests of so many bytes.
pub const READ_BY_32: &str = "read by 32";
pub const READ_BY_128: &str = "read by 128";
pub const WRITE_BY_32: &str = "write by 32";
pub const WRITE_BY_128: &str = "write by 128";

/// Those that count events.
pub const EVENTS: [&str; 8] = [
    LAUNCH,
    WAIT,
    COPY,
    PAGEABLE_COPY,
    PEER_COPY,
    FAR_READ,
    FAR_WRITE,
    DEPENDENT_LOAD,
];

/// Those that count bytes.
pub const BYTES: [&str; 11] = [
    UPLOAD,
    DOWNLOAD,
    PAGEABLE_UPLOAD,
    PAGEABLE_DOWNLOAD,
    LARGE_PAGEABLE_UPLOAD,
    LARGE_PAGEABLE_DOWNLOAD,
    PEER,
    READ_BY_32,
    READ_BY_128,
    WRITE_BY_32,
    WRITE_BY_128,
];

/// Whether it is one of these.
pub fn is_shared(term: &str) -> bool {
    EVENTS.contains(&term) || BYTES.contains(&term)
}
