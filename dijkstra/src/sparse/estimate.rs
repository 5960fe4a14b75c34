//! What searches of a CSR graph will be made of, for the cost model. Each is taken to go as far as it can.

use copycost_common::{Estimate, InPlace, Variant};
use copycost_graph::{GraphStatistics, SampledTraversal};

use super::{cost::Cost, cpu::tuned::cores_for, lists::Lists, tuned::USUAL_REACH};
use crate::tree::Query;

/// At most this many searches are sampled, and their mean stands for all.
const MOST_SAMPLED: usize = 4;

/// Totals over all the searches.
struct ExpectedWork {
    graph: GraphStatistics,
    searches: f64,
    steps: f64,
    depth: f64,
    longest_rows: f64,
    /// The rows and the arcs that the searches reach.
    rows: f64,
    arcs: f64,
    /// 1 if a vertex can be improved after it is first met, and otherwise 0.
    weighted: f64,
}

impl ExpectedWork {
    fn of<W: Cost>(lists: &Lists<W>, queries: &[Query]) -> Self {
        let (graph, searches) = (
            GraphStatistics::of(&lists.offsets, &lists.targets),
            queries.len() as f64,
        );
        let traverse = |query: &Query| {
            SampledTraversal::near_far(
                &graph,
                (&lists.offsets, &lists.targets),
                query.source,
                |arc| W::to_f64(lists.weights[arc].follow(0)),
                USUAL_REACH * lists.typical_weight(),
            )
        };
        let stride = queries.len().div_ceil(MOST_SAMPLED);
        let sample: Vec<_> = queries.iter().step_by(stride).map(traverse).collect();
        let total = |part: fn(&SampledTraversal) -> f64| {
            searches * sample.iter().map(part).sum::<f64>() / sample.len() as f64
        };
        Self {
            graph,
            searches,
            steps: total(|search| search.steps),
            depth: total(|search| search.depth),
            longest_rows: total(|search| search.longest_rows * search.depth / search.steps),
            rows: total(|search| search.reach) * graph.rows,
            arcs: total(|search| search.reach) * graph.arcs,
            weighted: f64::from(lists.weights_differ()),
        }
    }
}

pub fn on_cpu<W: Cost>(
    lists: &Lists<W>,
    variant: Variant,
    queries: &[Query],
    estimate: &mut Estimate,
) {
    let ExpectedWork {
        graph,
        searches,
        steps,
        rows,
        arcs,
        weighted,
        ..
    } = ExpectedWork::of(lists, queries);
    let cores = cores_for(lists.targets.len(), estimate.threads as usize) as f64;
    let misses = graph.misses() * arcs / graph.arcs.max(1.0);
    if variant == Variant::Textbook {
        let sifts = rows * (2.0 + rows / steps).log2();
        estimate
            .host("vertex", searches * graph.vertices)
            .host("ragged row", rows * graph.raggedness)
            .host("sift", sifts)
            .host("weighted sift", weighted * sifts)
            .host("arc", arcs)
            .host("weighted arc", weighted * arcs)
            .host("scattered arc", arcs * graph.scatter)
            .host("miss", misses);
    } else if cores == 1.0 {
        estimate
            .host("search", searches)
            .host("row", rows)
            .host("weighted row", weighted * rows)
            .host("arc", arcs)
            .host("weighted arc", weighted * arcs);
    } else {
        // A mesh's frontier is too narrow to keep many cores busy.
        estimate
            .form("shared")
            .host("search", searches)
            .host("core", searches * cores)
            .host("step", steps)
            .host("row", rows)
            .host("row of a mesh", rows * (1.0 - graph.scatter))
            .host("arc", arcs / cores)
            .host("weighted arc", weighted * arcs / cores);
    }
}

pub fn on_device<W: Cost>(
    lists: &Lists<W>,
    variant: Variant,
    queries: &[Query],
    estimate: &mut Estimate,
) {
    let expected = ExpectedWork::of(lists, queries);
    let ExpectedWork {
        graph, searches, ..
    } = expected;
    let weight_bytes = size_of::<W>() as f64;
    estimate
        .uploads(1.0, 8.0 * graph.vertices)
        .uploads(1.0, 4.0 * graph.arcs)
        .uploads(1.0, weight_bytes * graph.arcs)
        .downloads(2.0 * searches, searches * 12.0 * graph.vertices);
    match variant {
        Variant::Textbook => expected.textbook(estimate),
        _ => expected.tuned(weight_bytes, estimate),
    }
}

impl ExpectedWork {
    fn textbook(&self, estimate: &mut Estimate) {
        let (graph, rounds) = (&self.graph, self.depth);
        let vertices = self.searches * graph.vertices;
        // With weights, a vertex is improved again and again.
        let rereads = self.weighted * self.arcs * rounds / self.searches;
        let longest_reread = self.weighted * self.searches * graph.longest_row;
        let offers = InPlace::streaming(16.0 * self.arcs * (1.0 + 2.0 * self.weighted)).by(16.0);
        estimate
            .launches(2.0 * rounds, rounds)
            .uploads(rounds + 4.0, 29.0 * vertices)
            .downloads(rounds, 16.0 * rounds)
            .reads(InPlace::streaming(rounds * 25.0 * graph.vertices))
            .reads(offers.scattered_over(16.0 * graph.vertices))
            .host("vertex", vertices)
            .kernel("doubling of a round", rounds * graph.typical_row.log2())
            .kernel("arc of the longest row", rounds * graph.longest_row)
            .kernel("reread of the longest row", longest_reread)
            .kernel("scattered row", self.rows * graph.scatter)
            .kernel("reread", rereads)
            .stalls("round", rounds)
            .stalls("row", self.rows)
            .stalls("root of a round's arcs", (rounds * self.arcs).sqrt())
            .stalls("arc of a round's longest row", self.longest_rows)
            .stalls("reread of the longest row", longest_reread)
            .stalls("reread", rereads);
    }

    fn tuned(&self, weight_bytes: f64, estimate: &mut Estimate) {
        let Self {
            graph,
            searches,
            steps,
            arcs,
            weighted,
            ..
        } = *self;
        let vertices = searches * graph.vertices;
        estimate
            .launches(3.0 * searches, 2.0 * searches)
            .downloads(searches, searches * 64.0)
            .reads(InPlace::streaming(8.0 * vertices))
            .reads(graph.row_reads(arcs, 4.0))
            .reads(graph.row_reads(arcs, weight_bytes))
            .writes(InPlace::streaming(12.0 * vertices))
            .kernel("search", searches)
            .kernel("step", steps)
            .kernel("ragged step", steps * graph.raggedness)
            .kernel("doubling of a step", steps * graph.typical_row.log2())
            .kernel("vertex", vertices)
            .kernel("arc", arcs)
            .kernel("root of the arcs", (searches * arcs).sqrt())
            .stalls("step", steps)
            .stalls("weighted step", weighted * steps)
            .stalls("weighted row", weighted * self.rows)
            .stalls("root of a step's arcs", (steps * arcs).sqrt());
    }
}
