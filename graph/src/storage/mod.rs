//! How arcs are kept: grouped by the vertex that they leave, in compressed sparse rows.

mod cut;
mod grouping;
mod neighbours;
mod rows;
mod stored;
mod symmetry;

pub use self::neighbours::Neighbours;
pub(crate) use self::rows::span;
pub use self::rows::{Rows, Weights};
pub(crate) use self::{
    cut::parts,
    neighbours::VERTICES_PER_TASK,
    stored::{MOST_ROWS_PER_ENTRY, Stored},
};
