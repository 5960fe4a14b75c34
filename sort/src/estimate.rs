//! What a run will be made of, for the cost model.

use copycost_common::{Estimate, InPlace, Variant};

use crate::keys::Keys;

pub fn on_cpu(keys: &Keys, ranks: f64, estimate: &mut Estimate) {
    // `meeting` is the profile's name for one rank's collective calls in a pass.
    let (passes, each) = (keys.passes() as f64, keys.total as f64 / ranks);
    estimate
        .form(form(keys))
        .host("meeting", passes * ranks)
        .host("key", passes * each);
}

pub fn on_device(keys: &Keys, variant: Variant, estimate: &mut Estimate) {
    let (passes, count) = (keys.passes() as f64, keys.total as f64);
    let bytes = 4.0 * count;
    estimate
        .form(form(keys))
        .kernel("pass", passes)
        .kernel("key", passes * count);
    match (variant, keys.class) {
        (Variant::Textbook, _) => estimate
            .launches(5.0 * passes, 6.0 * passes)
            .uploads(2.0 * passes, passes * bytes)
            .downloads(3.0 * passes, passes * bytes)
            .reads(InPlace::streaming(2.0 * passes * bytes))
            .writes(InPlace::streaming(passes * bytes).by(4.0))
            .host("key", passes * count),
        (_, Some(class)) => estimate
            .launches(2.0 * passes, passes + 2.0)
            .input(bytes)
            .downloads(passes + 1.0, 0.0)
            .output(f64::from(4 << class.key_bits())),
        (_, None) => estimate.launches(4.0, 3.0).input(bytes).output(bytes),
    };
}

fn form(keys: &Keys) -> &'static str {
    if keys.class.is_some() {
        "class"
    } else {
        "file"
    }
}
