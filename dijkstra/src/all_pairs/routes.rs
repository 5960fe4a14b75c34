//! The paths behind a table of distances, which also prove it right.
//!
//! An arc heavier than the distance between its ends is on no shortest path, and few others remain.
//! A row is right if none of those improves it, and if the ones that it makes tight lead from the
//! source to all that it reaches. Once every row is right, the heavier arcs can improve nothing either.

use anyhow::{Result, bail, ensure};
use copycost_graph::{Graph, Label, Weight};
use rayon::prelude::*;

use crate::min_plus::{
    arcs::{Arc, Arcs, check_rows},
    cell::Cell,
    table::Table,
};

pub struct Routes<'a> {
    graph: &'a Graph,
    table: &'a Table,
    arcs: Arcs,
    /// The ratio within which two lengths count as equal: real sums depend on their order.
    slack: f64,
}

impl<'a> Routes<'a> {
    pub fn new(graph: &'a Graph, table: &'a Table) -> Self {
        let slack = match graph.heaviest() {
            Weight::Integer(_) => 1.0,
            Weight::Real(_) => 1.0 + 2.0 * f64::from(graph.vertices()) * f64::EPSILON,
        };
        let filter_for = |from| {
            let distances = table.row(from);
            move |arc: Arc| arc.weight <= distances[arc.to] * slack
        };
        Self {
            graph,
            table,
            arcs: Arcs::new(graph, filter_for),
            slack,
        }
    }

    pub fn certify(&self) -> Result<()> {
        let farthest_of = |row: Vec<f64>| {
            let distances = row.into_iter().filter(|distance| distance.is_finite());
            distances.fold(0.0, f64::max)
        };
        let farthest = self.table.rows().map(farthest_of).reduce(|| 0.0, f64::max);
        self.table.check_fits(self.graph, farthest)?;
        // Where a length may have outgrown its cell, no row goes unchecked.
        let one_arc_more = farthest + f64::of(self.graph.heaviest());
        let steps = match self.table.check_fits(self.graph, one_arc_more) {
            Ok(()) => self.arcs.count() * u64::from(self.graph.vertices()),
            Err(_) => 0,
        };
        check_rows(self.graph, steps, |source| {
            self.predecessors(source).map(drop)
        })
    }

    /// The vertex before each on a shortest path from `source`. Fails if the source's row is wrong.
    pub fn predecessors(&self, source: usize) -> Result<Vec<Option<u32>>> {
        let distances = self.table.row(source);
        let id = |vertex| self.graph.label_of(vertex as u32);
        let pair = |to| format!("from {} to {} it has {}", id(source), id(to), distances[to]);
        ensure!(distances[source] == 0.0, pair(source));

        // Breadth first, so that arcs of no weight cannot close a cycle.
        let (mut predecessors, mut reached) = (vec![None; distances.len()], vec![source]);
        let mut visited = 0;
        while let Some(&from) = reached.get(visited) {
            visited += 1;
            for &Arc { to, weight } in self.arcs.leaving(from) {
                let (offer, distance) = (distances[from] + weight, distances[to]);
                if distance == f64::INFINITY || offer * self.slack < distance {
                    self.table.check_fits(self.graph, offer)?;
                    bail!("{}, but {offer} through {}", pair(to), id(from));
                }
                if offer <= distance * self.slack && to != source && predecessors[to].is_none() {
                    predecessors[to] = Some(from as u32);
                    reached.push(to);
                }
            }
        }
        let is_unfounded = |&to: &usize| {
            to != source && distances[to] != f64::INFINITY && predecessors[to].is_none()
        };
        match (0..distances.len()).find(is_unfounded) {
            Some(to) => bail!("{}, but no path is that short", pair(to)),
            None => Ok(predecessors),
        }
    }

    /// The vertices along a shortest path, if there is one.
    pub fn path(&self, source: u32, target: u32) -> Result<Option<Vec<Label<'a>>>> {
        let predecessors = self.predecessors(source as usize)?;
        let before = |&vertex: &u32| predecessors[vertex as usize];
        let backwards: Vec<_> = std::iter::successors(Some(target), before).collect();
        let path = backwards
            .iter()
            .rev()
            .map(|&vertex| self.graph.label_of(vertex));
        Ok(backwards.ends_with(&[source]).then(|| path.collect()))
    }
}

#[cfg(test)]
mod tests {
    use copycost_common::Variant;
    use copycost_graph::GraphArgs;

    use super::*;
    use crate::{
        all_pairs::cpu::Cpu,
        min_plus::{cell::Cells, square::Loaded},
    };

    #[test]
    fn any_one_wrong_distance_is_found() {
        for spec in ["complete:9", "random:9:14"] {
            let loaded = Loaded::new(&GraphArgs::generated(spec, 1).unwrap(), None).unwrap();
            let Cells::Wide(square) = &loaded.square else {
                panic!("wide cells were asked for");
            };
            let mut cpu = Cpu::new(square, Variant::Textbook);
            cpu.run();
            for cell in (0..81).map(|pair| pair / 9 * square.shape.side + pair % 9) {
                let right = cpu.distances[cell];
                for claim in [right, right - 1.0, right + 1.0, f64::INFINITY, f64::NAN] {
                    let mut cells = cpu.distances.clone();
                    cells[cell] = claim;
                    let table = Table::new(&cells, square.shape);
                    let passes = Routes::new(&loaded.graph, &table).certify().is_ok();
                    assert_eq!(passes, claim == right, "{spec}: {claim} for {right}");
                }
            }
        }
    }

    #[test]
    fn a_path_that_outgrows_narrow_cells_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "p sp 3 2\na 1 2 2147483646\na 2 3 1\n").unwrap();
        let loaded = Loaded::new(&GraphArgs::file(file.path()), Some(1)).unwrap();
        let Cells::Narrow(square) = &loaded.square else {
            panic!("one arc fits a narrow cell");
        };
        let mut cpu = Cpu::new(square, Variant::Tuned);
        cpu.run();
        let table = Table::new(&cpu.distances, square.shape);
        let refusal = Routes::new(&loaded.graph, &table).certify().unwrap_err();
        assert!(refusal.to_string().contains("--wide"), "{refusal}");
    }
}
