//! What a search will be made of, for the cost model.

use copycost_common::{Estimate, InPlace, Variant};

use crate::{case::Candidate, kernels::Search};

pub fn on_cpu(numbers: &[u64], variant: Variant, estimate: &mut Estimate) {
    estimate
        .host("run", 1.0)
        .shared_work("addition", additions(numbers, variant), 1e6);
}

pub fn on_device(numbers: &[u64], variant: Variant, estimate: &mut Estimate) {
    let search = Search::new(variant, numbers);
    let (blocks, reports) = (
        search.blocks as f64,
        search.reports_of(&(0..search.blocks)).len(),
    );
    let (bytes, report_bytes) = (
        size_of_val(numbers) as f64,
        (reports * size_of::<Candidate>()) as f64,
    );
    estimate
        .launches(1.0, 1.0)
        .uploads(1.0, bytes)
        .dependent_loads(1.0)
        .overlapped(|link| link.reads(InPlace::streaming(blocks * bytes)))
        .downloads(1.0, report_bytes)
        .writes(InPlace::streaming(report_bytes).by((report_bytes / blocks).min(128.0)))
        .kernel("run", 1.0)
        .kernel("addition", additions(numbers, variant))
        .host("report", reports as f64);
}

/// `textbook` sums each case afresh.
fn additions(numbers: &[u64], variant: Variant) -> f64 {
    let each = if variant == Variant::Textbook {
        numbers.len()
    } else {
        1
    };
    ((each as u64) << numbers.len()) as f64
}
