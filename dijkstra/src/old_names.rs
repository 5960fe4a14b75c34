//! Names that earlier releases used. Programs written against them must keep working.

pub use crate::min_plus::Level as Rung;
