//! Both variants in plain Rust, with vector instructions chosen at run time.

pub mod textbook;
mod tile;
pub mod tuned;
