//! Searches of an adjacency matrix.
//!
//! `textbook` and `tuned` are the GPU algorithms, each written once; `cpu` has their plain Rust
//! counterparts.

mod cpu;
mod estimate;
mod kernels;
mod matrix;
mod textbook;
mod tuned;

use std::sync::Arc;

use copycost_common::{Estimate, Memory, Result, Variant};
use copycost_graph::{Graph, Weight};

use crate::{
    cell::Cell,
    layout::{self, Searchable, Searches, one_by_one},
    tree::Query,
};
use matrix::Matrix;
use textbook::Textbook;
use tuned::Tuned;

/// Refuses a number of vertices for which even the narrowest matrix cannot fit.
pub fn check_room(vertices: u64) -> Result<()> {
    Matrix::<u32>::check_room(vertices)
}

/// In the narrowest cells that hold every weight exactly.
pub fn lay_out(graph: &Graph) -> Result<Arc<dyn Searchable>> {
    Ok(match graph.heaviest() {
        Weight::Integer(weight) if weight < u32::NO_ARC.into() => {
            Arc::new(Matrix::<u32>::new(graph)?)
        }
        Weight::Integer(_) => Arc::new(Matrix::<u64>::new(graph)?),
        Weight::Real(_) => Arc::new(Matrix::<f64>::new(graph)?),
    })
}

impl<C: Cell> Searchable for Matrix<C> {
    fn bytes(&self) -> u64 {
        (self.shape.vertices * self.shape.row_bytes) as u64
    }

    fn on_cpu<'a>(&'a self, variant: Variant, queries: &'a [Query]) -> Searches<'a> {
        match variant {
            Variant::Textbook => layout::on_cpu(queries, self, cpu::textbook::search),
            _ => layout::on_cpu(queries, self, cpu::tuned::search),
        }
    }

    fn estimate_on_cpu(&self, variant: Variant, queries: &[Query], estimate: &mut Estimate) {
        estimate::on_cpu(self.shape, variant, queries.len(), estimate.form("dense"));
    }

    fn estimate_on_device(&self, variant: Variant, queries: &[Query], estimate: &mut Estimate) {
        estimate::on_device(self.shape, variant, queries.len(), estimate.form("dense"));
    }

    fn on_devices<'a>(
        &'a self,
        variant: Variant,
        queries: &'a [Query],
        memory: &Memory,
    ) -> Result<Searches<'a>> {
        Ok(if variant == Variant::Textbook {
            let textbook = Textbook::new(self, memory)?;
            one_by_one(queries, textbook, Textbook::search, Textbook::poison)
        } else {
            let tuned = Tuned::new(self, memory)?;
            one_by_one(queries, tuned, Tuned::search, Tuned::poison)
        })
    }
}
