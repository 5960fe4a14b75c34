//! A sampled traversal: the start of a search, run on one core and extrapolated for the cost model.

use rustc_hash::FxHashMap;

use crate::{GraphStatistics, storage::span};

/// The sample takes no further step once it has read so many arcs, and no further row after twice that.
const MOST_ARCS: usize = 1 << 18;
/// A search that meets so many vertices in fewer steps is in a small-world graph, not a mesh.
const FEWEST_STEPS_OF_A_MESH: f64 = 16.0;
/// In a small-world graph, a whole search takes this many times the steps that meeting every vertex does.
const SMALL_WORLD_TAIL: f64 = 2.2;

/// What a whole search is likely to take. It is exact if the search ends within the sample.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SampledTraversal {
    /// The number of steps, each of which reads the rows of all the vertices that are near.
    pub steps: f64,
    /// One more than the arcs of the longest path.
    pub depth: f64,
    /// The share of the arcs that it reaches.
    pub reach: f64,
    /// The sum over its steps of the longest row that each reads.
    pub longest_rows: f64,
}

#[derive(Clone, Copy, Default)]
struct Label {
    distance: f64,
    hops: u32,
    is_pending: bool,
}

impl SampledTraversal {
    /// Samples a search in which every step is a level.
    pub(crate) fn breadth_first(
        graph: &GraphStatistics,
        rows: (&[u64], &[u32]),
        source: u32,
    ) -> Self {
        Self::near_far(graph, rows, source, |_| 1.0, f64::INFINITY)
    }

    /// Samples a search in which a vertex is near if its lead over the nearest, times its arcs, is within `window`.
    pub fn near_far(
        graph: &GraphStatistics,
        (offsets, targets): (&[u64], &[u32]),
        source: u32,
        weight_of: impl Fn(usize) -> f64,
        window: f64,
    ) -> Self {
        let row = |vertex| span(offsets, vertex);
        let mut labels = FxHashMap::from_iter([(source, Label::default())]);
        let (mut pending, mut met) = (vec![source], vec![1.0]);
        let (mut arcs_read, mut longest_rows) = (0, 0);
        while !pending.is_empty() && arcs_read < MOST_ARCS {
            let distance = |vertex: &u32| labels[vertex].distance;
            let nearest = pending.iter().map(distance).fold(f64::MAX, f64::min);
            let is_far =
                |vertex: &u32| (distance(vertex) - nearest) * row(*vertex).len() as f64 > window;
            let near: Vec<_> = pending.extract_if(.., |vertex| !is_far(vertex)).collect();
            let lengths = near.iter().map(|&vertex| row(vertex).len());
            longest_rows += lengths.max().unwrap_or_default();
            // Scanning the far vertices counts as work too, or a narrow window could go on for ever.
            arcs_read += pending.len() / 16;

            let take = |vertex| {
                let label = labels.get_mut(&vertex).expect("it was met");
                label.is_pending = false;
                (vertex, *label)
            };
            for (vertex, own) in near.into_iter().map(take).collect::<Vec<_>>() {
                for arc in row(vertex).take((2 * MOST_ARCS).saturating_sub(arcs_read)) {
                    let offer = Label {
                        distance: own.distance + weight_of(arc),
                        hops: own.hops + 1,
                        is_pending: true,
                    };
                    let known = labels.get(&targets[arc]);
                    if known.is_none_or(|known| offer.distance < known.distance) {
                        let earlier = labels.insert(targets[arc], offer);
                        let is_listed = earlier.is_some_and(|earlier| earlier.is_pending);
                        pending.extend((!is_listed).then_some(targets[arc]));
                    }
                    arcs_read += 1;
                }
            }
            met.push(labels.len() as f64);
        }

        let steps = (met.len() - 1) as f64;
        let hops = labels.values().map(|label| label.hops).max();
        let (stretch, reach) = if pending.is_empty() {
            let reached: usize = labels.keys().map(|&vertex| row(vertex).len()).sum();
            (1.0, reached as f64 / graph.arcs.max(1.0))
        } else {
            (stretch(&met, graph.rows), 1.0)
        };
        Self {
            steps: stretch * steps,
            depth: stretch * steps.min(f64::from(hops.unwrap_or_default() + 1)),
            reach,
            longest_rows: stretch * longest_rows as f64,
        }
    }
}

/// How many times as long a whole search is as one that had `met` so many vertices, step by step.
fn stretch(met: &[f64], reachable: f64) -> f64 {
    let size = met[met.len() - 1].max(2.0);
    let to_go = (reachable / size).max(1.0);
    let dimensions = (size / met[met.len() / 2]).log2();
    if dimensions > 3.0 || (met.len() as f64) <= FEWEST_STEPS_OF_A_MESH {
        return SMALL_WORLD_TAIL * (1.0 + to_go.log(size));
    }
    // The far corners of a mesh or a map lie beyond the circle that would hold it.
    let corners = 1.0 + (2f64.sqrt() - 1.0) * (1.0 - 1.0 / to_go);
    corners * to_go.powf(1.0 / dimensions.clamp(1.0, 2.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::GraphArgs;

    fn depth_of(spec: &str) -> f64 {
        let graph = GraphArgs::generated(spec, 1).unwrap().load().unwrap();
        let csr = graph.csr().unwrap();
        let statistics = GraphStatistics::of(&csr.offsets, &csr.targets);
        SampledTraversal::breadth_first(&statistics, (&csr.offsets, &csr.targets), 0).depth
    }

    #[test]
    fn depth_is_exact_in_a_small_mesh_near_in_a_large_one_and_small_in_a_small_world() {
        assert_eq!(depth_of("grid:20"), 39.0);
        assert!((depth_of("grid:800") / 1599.0 - 1.0).abs() < 0.1);
        assert!((6.0..20.0).contains(&depth_of("random:100000:800000")));
    }

    #[test]
    fn a_narrow_window_takes_more_steps_and_what_lies_apart_is_not_reached() {
        // 0 leads to 1 and 2, and both lead to 3. Nothing leads to 4.
        let rows: (&[u64], &[u32]) = (&[0, 2, 3, 4, 4, 8], &[1, 2, 3, 3, 0, 1, 2, 3]);
        let weight_of = |arc| if arc == 1 { 9.0 } else { 1.0 };
        let graph = GraphStatistics::of(rows.0, rows.1);
        let wide = SampledTraversal::near_far(&graph, rows, 0, weight_of, 99.0);
        assert_eq!([wide.steps, wide.depth, wide.reach], [3.0, 3.0, 0.5]);
        let narrow = SampledTraversal::near_far(&graph, rows, 0, weight_of, 1.0);
        assert_eq!([narrow.steps, narrow.depth], [4.0, 3.0]);
    }
}
