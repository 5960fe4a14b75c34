//! How arcs are kept: grouped by the vertex that they leave, in compressed sparse rows.

mod csr;
mod cut;
mod grouping;
mod neighbours;
mod stored;
mod symmetry;

pub(crate) use self::csr::span;
pub use self::csr::{Csr, Weights};
pub use self::neighbours::Neighbours;
pub(crate) use self::{
    cut::parts,
    neighbours::VERTICES_PER_TASK,
    stored::{MOST_ROWS_PER_ENTRY, Stored},
};
