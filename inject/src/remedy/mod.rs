//! The changes that a plan can ask for.

mod drain;
mod mapped;
mod reuse;
mod stage;

pub use drain::drain;
pub use mapped::Mapped;
pub use reuse::Reuse;
pub use stage::Staging;
