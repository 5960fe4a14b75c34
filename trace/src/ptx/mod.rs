//! Reading and rewriting PTX. Only what matters to a trace is understood, and the rest passes through.

mod outline;
mod rewrite;

pub use outline::{Outline, Parameter};
pub use rewrite::rewrite;

/// The size of a type such as `u32`, `f16x2` or `b128`.
fn bytes_of(name: &str) -> Option<u32> {
    let bits = name
        .strip_prefix("bf")
        .or(name.strip_prefix(['b', 'u', 's', 'f']))?;
    let (bits, count) = bits.strip_suffix("x2").map_or((bits, 1), |bits| (bits, 2));
    let bits = bits
        .parse()
        .ok()
        .filter(|bits| [8, 16, 32, 64, 128].contains(bits));
    bits.map(|bits: u32| bits / 8 * count)
}
