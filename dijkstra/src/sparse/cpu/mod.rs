//! Both variants in plain Rust.

mod buckets;
pub mod textbook;
pub mod tuned;
