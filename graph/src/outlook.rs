//! What a quick look tells of the work that a graph will be, for the cost model.

use std::collections::HashSet;

use copycost_common::InPlace;

use crate::storage::span;

/// A search for the depth stops once it has met so many vertices or arcs.
const MOST_VERTICES: usize = 1 << 12;
const MOST_ARCS: usize = 1 << 18;

/// A graph's size and shape, as real numbers to compute with.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Outlook {
    /// All of them.
    pub vertices: f64,
    /// Those in its rows.
    pub arcs: f64,
    /// The most arcs that one vertex has.
    pub longest_row: f64,
    /// The vertices that have any.
    pub rows: f64,
    /// The levels that a breadth-first search is likely to have.
    pub depth: f64,
    /// The share of the arcs that it reaches. That is taken to be all, unless it ends within the look.
    pub reach: f64,
    /// The share of sampled arcs that lead so far from their own vertex that no cache has the way.
    pub scatter: f64,
}

impl Outlook {
    /// Of these rows, searched from `source`. It reads the offsets, and a bounded number of arcs.
    pub fn of(offsets: &[u64], targets: &[u32], source: u32) -> Self {
        let lengths = || offsets.windows(2).map(|ends| ends[1] - ends[0]);
        let row = |vertex| &targets[span(offsets, vertex)];
        let rows = lengths().filter(|&length| length > 0).count() as f64;
        let sampled = (0..targets.len()).step_by((targets.len() / 256) | 1);
        let is_far = |&arc: &usize| {
            let from = offsets.partition_point(|&offset| offset <= arc as u64) - 1;
            from.abs_diff(targets[arc] as usize) > 2 * offsets.len().isqrt()
        };
        let (depth, arcs_reached) = explore(row, source, rows);
        Self {
            vertices: lengths().len() as f64,
            arcs: targets.len() as f64,
            longest_row: lengths().fold(0, u64::max) as f64,
            rows,
            depth,
            reach: arcs_reached.map_or(1.0, |arcs| arcs as f64 / targets.len().max(1) as f64),
            scatter: sampled.clone().filter(is_far).count() as f64 / sampled.len().max(1) as f64,
        }
    }

    /// Reading so many arcs' `bytes_each` from rows that are taken in no order.
    pub fn row_reads(&self, arcs: f64, bytes_each: f64) -> InPlace {
        let row_bytes = bytes_each * self.arcs / self.rows.max(1.0);
        InPlace::streaming(arcs * bytes_each).by(row_bytes.min(128.0))
    }

    /// Arcs, weighed by how many doublings past a core's cache their targets' data spreads.
    pub fn misses(&self) -> f64 {
        self.arcs * self.scatter * (self.vertices / 65_536.0).log2().max(0.0)
    }
}

/// Searches a little way, and carries on the growth that it has seen. Returns the depth, and the arcs if it met all.
fn explore<'a>(
    row: impl Fn(u32) -> &'a [u32],
    source: u32,
    reachable: f64,
) -> (f64, Option<usize>) {
    let (mut seen, mut frontier) = (HashSet::from([source]), vec![source]);
    let (mut sizes, mut arcs) = (vec![1.0], 0);
    while seen.len() < MOST_VERTICES && arcs < MOST_ARCS {
        let targets = frontier
            .iter()
            .flat_map(|&vertex| row(vertex))
            .take(MOST_ARCS)
            .inspect(|_| arcs += 1);
        frontier = targets
            .copied()
            .filter(|&target| seen.insert(target))
            .collect();
        if frontier.is_empty() {
            return (sizes.len() as f64, Some(arcs));
        }
        sizes.push(seen.len() as f64);
    }
    let (levels, size) = (sizes.len() as f64, sizes[sizes.len() - 1]);
    let (to_go, growth) = ((reachable / size).max(1.0), size / sizes[sizes.len() - 2]);
    let depth = match growth > 1.5 {
        // As in a social network. The last vertices take a few levels more.
        true => levels + to_go.log(growth) + 2.0,
        // As in a mesh or a map, whose far corners lie beyond the circle that would hold it.
        false => {
            levels
                * to_go.powf(1.0 / (size / sizes[sizes.len() / 2]).log2().clamp(1.0, 2.0))
                * (1.0 + (2f64.sqrt() - 1.0) * (1.0 - 1.0 / to_go))
        }
    };
    (depth, None)
}

#[cfg(test)]
mod tests {
    use crate::GraphArgs;

    use super::*;

    #[test]
    fn a_meshs_depth_is_foreseen_and_a_small_worlds_is_small() {
        let outlook = |spec| {
            let rows = GraphArgs::generated(spec, 1)
                .unwrap()
                .load()
                .unwrap()
                .rows()
                .unwrap();
            Outlook::of(&rows.offsets, &rows.targets, 0)
        };
        assert_eq!(outlook("grid:20").depth, 39.0);
        assert_eq!(Outlook::of(&[0, 1, 1, 4], &[1, 0, 1, 2], 0).reach, 0.25);
        let (mesh, world) = (outlook("grid:400"), outlook("random:20000:160000"));
        assert!(
            (mesh.depth / 799.0 - 1.0).abs() < 0.1 && (6.0..10.0).contains(&world.depth),
            "{mesh:?} {world:?}"
        );
        assert!(mesh.scatter == 0.0 && world.scatter > 0.9);
    }
}
