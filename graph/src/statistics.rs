//! Statistics of a graph in CSR form, from its offsets and a sample of its arcs, for the cost model.

use copycost_common::InPlace;

use crate::storage::span;

const SAMPLED_ARCS: usize = 256;
const SAMPLED_VERTICES: usize = 1024;
/// Up to this length, one thread reads a row alone.
const SHORT_ROW: u64 = 16;
/// The vertices whose data a core's cache holds.
const CACHED_VERTICES: f64 = 65_536.0;

/// A graph's size and shape, as real numbers to compute with.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct GraphStatistics {
    /// The number of vertices.
    pub vertices: f64,
    /// The number of arcs.
    pub arcs: f64,
    /// The number of vertices that have an arc.
    pub rows: f64,
    /// The most arcs that one vertex has.
    pub longest_row: f64,
    /// The length of the row that an arc is in, on average. Hubs make it large.
    pub typical_row: f64,
    /// The share of rows whose length is not that of the one before, which makes a branch mispredict.
    pub raggedness: f64,
    /// The share of sampled arcs that lead so far from their own vertex that a cache miss is likely.
    pub scatter: f64,
    pub(crate) long_rows: f64,
    pub(crate) arcs_of_short_rows: f64,
    /// The vertices whose first arc leads to a later one, from a sample.
    pub(crate) local_minima: f64,
}

impl GraphStatistics {
    /// Measures the graph with these CSR arrays.
    pub fn of(offsets: &[u64], targets: &[u32]) -> Self {
        let (vertices, arcs) = (offsets.len() - 1, targets.len());
        let is_far = |arc: usize| {
            let from = offsets.partition_point(|&offset| offset <= arc as u64) - 1;
            from.abs_diff(targets[arc] as usize) > 2 * offsets.len().isqrt()
        };
        let is_minimum = |vertex: usize| {
            let first = targets[span(offsets, vertex as u32)].first();
            first.is_some_and(|&first| first as usize > vertex)
        };
        let mut graph = Self {
            vertices: vertices as f64,
            arcs: arcs as f64,
            scatter: share_of(arcs, SAMPLED_ARCS, is_far),
            local_minima: vertices as f64 * share_of(vertices, SAMPLED_VERTICES, is_minimum),
            ..Self::default()
        };
        let (mut before, mut changes, mut squares) = (offsets.get(1).copied(), 0.0, 0.0);
        for length in offsets.windows(2).map(|ends| ends[1] - ends[0]) {
            let arcs = length as f64;
            graph.rows += f64::from(length > 0);
            graph.longest_row = graph.longest_row.max(arcs);
            graph.long_rows += f64::from(length > SHORT_ROW);
            graph.arcs_of_short_rows += arcs * f64::from(length <= SHORT_ROW);
            changes += f64::from(before.replace(length) != Some(length));
            squares += arcs * arcs;
        }
        graph.raggedness = changes / graph.vertices.max(1.0);
        graph.typical_row = (squares / graph.arcs.max(1.0)).max(1.0);
        graph
    }

    pub(crate) fn mean_row(&self) -> f64 {
        self.arcs / self.rows.max(1.0)
    }

    /// 1 if all rows are of a length, and near 0 if hubs have most of the arcs.
    pub(crate) fn evenness(&self) -> f64 {
        self.mean_row() / self.typical_row
    }

    /// The zero-copy traffic of reading `bytes_each` for each of `arcs`, from rows taken in no order.
    pub fn row_reads(&self, arcs: f64, bytes_each: f64) -> InPlace {
        InPlace::streaming(arcs * bytes_each).by((bytes_each * self.mean_row()).min(128.0))
    }

    /// Arcs, weighed by how many doublings past a core's cache their targets' data spreads.
    pub fn misses(&self) -> f64 {
        self.arcs * self.scatter * (self.vertices / CACHED_VERTICES).log2().max(0.0)
    }
}

/// The share of `0..count` that passes, by sampling. The stride is odd, or it could hit one place in every row.
fn share_of(count: usize, samples: usize, passes: impl Fn(usize) -> bool) -> f64 {
    let sampled = (0..count).step_by((count / samples) | 1);
    sampled.clone().filter(|&one| passes(one)).count() as f64 / sampled.len().max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::GraphArgs;

    #[test]
    fn a_star_is_uneven_and_only_a_mesh_is_regular_and_local() {
        let star = GraphStatistics::of(&[0, 4, 5, 6, 7, 8, 8], &[1, 2, 3, 4, 0, 0, 0, 0]);
        assert_eq!(
            [star.rows, star.longest_row, star.typical_row],
            [5.0, 4.0, 2.5]
        );
        assert_eq!([star.raggedness, star.local_minima], [2.0 / 6.0, 1.0]);

        let [mesh, world] = ["grid:400", "random:20000:160000"].map(|spec| {
            let graph = GraphArgs::generated(spec, 1).unwrap().load().unwrap();
            let csr = graph.csr().unwrap();
            GraphStatistics::of(&csr.offsets, &csr.targets)
        });
        assert!(mesh.scatter == 0.0 && mesh.raggedness < 0.01, "{mesh:?}");
        assert!(world.scatter > 0.9 && world.raggedness > 0.8, "{world:?}");
    }
}
