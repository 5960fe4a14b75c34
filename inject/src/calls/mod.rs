//! What happens in each kind of call.

mod contexts;
mod copy;
mod hook;
mod memory;
mod work;

pub use copy::{End, Request};
pub use hook::Hook;
