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
    layout::{Searchable, Searches, one_by_one},
    tree::Query,
};
use matrix::Matrix;
use textbook::Textbook;
use tuned::{Tuned, batch_goal};

/// Refuses a number of vertices for which even the narrowest matrix cannot fit.
pub fn check_room(vertices: u64) -> Result<()> {
    Matrix::<u32>::check_room(vertices)
}

/// In the narrowest cells that hold every weight exactly.
pub fn lay_out(graph: &Graph) -> Result<Arc<dyn Searchable>> {
    match graph.heaviest() {
        Weight::Integer(weight) if weight < u32::NO_ARC.into() => in_cells::<u32>(graph),
        Weight::Integer(_) => in_cells::<u64>(graph),
        Weight::Real(_) => in_cells::<f64>(graph),
    }
}

fn in_cells<C: Cell>(graph: &Graph) -> Result<Arc<dyn Searchable>> {
    Ok(Arc::new(Dense {
        matrix: Matrix::<C>::new(graph)?,
        batch_goal: batch_goal(graph),
    }))
}

struct Dense<C> {
    matrix: Matrix<C>,
    batch_goal: usize,
}

impl<C: Cell> Searchable for Dense<C> {
    fn bytes(&self) -> u64 {
        (self.matrix.shape.vertices * self.matrix.shape.row_bytes) as u64
    }

    fn on_cpu<'a>(&'a self, variant: Variant, queries: &'a [Query]) -> Searches<'a> {
        one_by_one(queries, move |query| {
            Ok(match variant {
                Variant::Textbook => cpu::textbook::search(&self.matrix, query),
                _ => cpu::tuned::search(&self.matrix, query, self.batch_goal),
            })
        })
    }

    fn estimate_on_cpu(&self, variant: Variant, queries: &[Query], estimate: &mut Estimate) {
        estimate::on_cpu(
            self.matrix.shape,
            self.batch_goal,
            variant,
            queries.len() as f64,
            estimate.form("dense"),
        );
    }

    fn estimate_on_device(&self, variant: Variant, queries: &[Query], estimate: &mut Estimate) {
        estimate::on_device(
            self.matrix.shape,
            self.batch_goal,
            variant,
            queries.len() as f64,
            estimate.form("dense"),
        );
    }

    fn on_devices<'a>(
        &'a self,
        variant: Variant,
        queries: &'a [Query],
        memory: &Memory,
    ) -> Result<Searches<'a>> {
        Ok(if variant == Variant::Textbook {
            let mut textbook = Textbook::new(&self.matrix, memory)?;
            one_by_one(queries, move |query| textbook.search(query))
        } else {
            let mut tuned = Tuned::new(&self.matrix, memory)?;
            one_by_one(queries, move |query| tuned.search(query, self.batch_goal))
        })
    }
}
