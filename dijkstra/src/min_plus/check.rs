//! Checks a table by walking pairs of the graph's own arcs.
//!
//! A path longer than all that a row claims cannot improve any of it, so only light arcs are walked.

use anyhow::{Result, ensure};
use copycost_graph::Graph;
use rayon::prelude::*;

use super::{
    arcs::{Arc, Arcs, check_rows},
    table::Table,
};

pub fn check(graph: &Graph, table: &Table) -> Result<()> {
    let longest = table.rows().map(|row| longest_of(&row));
    let longest = longest.reduce(|| 0.0, f64::max);
    let arcs = Arcs::new(graph, |_| |arc: Arc| arc.weight <= longest);
    let steps = arcs.count().pow(2) / u64::from(graph.vertices());
    check_rows(graph, steps, |from| {
        let claimed = table.row(from);
        let walked = walk(&arcs, from, claimed.len(), longest_of(&claimed));
        for (to, (claimed, walked)) in claimed.into_iter().zip(walked).enumerate() {
            let (from, to) = (graph.label_of(from as u32), graph.label_of(to as u32));
            ensure!(
                claimed == walked,
                "from {from} to {to} it has {claimed}, but the arcs give {walked}"
            );
        }
        Ok(())
    })
}

fn longest_of(row: &[f64]) -> f64 {
    row.iter().copied().fold(0.0, f64::max)
}

/// The cheapest paths of at most two arcs, among those no longer than `bound`.
fn walk(arcs: &Arcs, from: usize, vertices: usize, bound: f64) -> Vec<f64> {
    let mut best = vec![f64::INFINITY; vertices];
    best[from] = 0.0;
    for first in arcs.leaving(from) {
        best[first.to] = best[first.to].min(first.weight);
        for second in arcs.leaving(first.to) {
            let length = first.weight + second.weight;
            if length > bound {
                break;
            }
            best[second.to] = best[second.to].min(length);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use copycost_graph::GraphArgs;

    use super::*;
    use crate::min_plus::{Level, cell::Cells, cpu::OnCpu, square::Loaded};

    #[test]
    fn any_one_wrong_cell_is_found() {
        for spec in ["complete:9", "random:9:14"] {
            let loaded = Loaded::new(&GraphArgs::generated(spec, 1).unwrap(), None).unwrap();
            let Cells::Wide(square) = &loaded.square else {
                panic!("wide cells were asked for");
            };
            let mut state = OnCpu::new(square, Level::Naive);
            state.run();
            let passes =
                |cells: &[f64]| check(&loaded.graph, &Table::new(cells, square.shape)).is_ok();
            assert!(passes(&state.result));

            for cell in (0..81).map(|pair| pair / 9 * square.shape.side + pair % 9) {
                let right = state.result[cell];
                for wrong in [right - 1.0, right + 1.0, 7.0, f64::INFINITY, f64::NAN] {
                    let mut cells = state.result.clone();
                    cells[cell] = wrong;
                    assert_eq!(
                        passes(&cells),
                        wrong == right,
                        "{spec}: {wrong} for {right}"
                    );
                }
            }
        }
    }
}
