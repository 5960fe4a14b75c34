//! A sweep of splits, from all on the first device to none.

use std::iter;

use anyhow::{Result, ensure};
use copycost_common::{Record, Seconds, Split, joined, table};

use super::comparison::Comparison;

/// The other devices share evenly what the first gives up.
pub fn sweep(step: u8, devices: usize) -> Result<Vec<Split>> {
    ensure!(devices > 1, "--split-step needs two or more devices");
    let others = devices - 1;
    let split = |given_up: u8| {
        let each = format!(",{}", f64::from(given_up) / others as f64);
        Ok(format!("{}{}", 100 - given_up, each.repeat(others)).parse()?)
    };
    (0..100)
        .step_by(step.into())
        .chain([100])
        .map(split)
        .collect()
}

/// A row for each split and a column for each backend, then each backend's best.
pub fn summary(splits: &[Split], comparisons: &[Comparison]) -> String {
    let records = || {
        comparisons
            .iter()
            .flat_map(|comparison| &comparison.records)
    };
    let mut backends: Vec<_> = records()
        .filter(|record| record.split.is_some())
        .map(|record| record.backend)
        .collect();
    backends.sort();
    backends.dedup();

    let cell = |record: &Record| match (median(record), &record.busy_seconds) {
        (Some(median), Some(busy)) => {
            let busy = busy
                .iter()
                .map(|busy| format!("{:.0}%", 100.0 * busy / median));
            format!("{} ({})", Seconds(median), joined(busy, ", "))
        }
        _ => "verified".into(),
    };
    let row = |(split, comparison): (&Split, &Comparison)| {
        let of = |&backend| {
            comparison
                .records
                .iter()
                .find(|record| record.backend == backend)
        };
        let cells: Vec<_> = backends
            .iter()
            .map(|backend| of(backend).map_or("skipped".into(), cell))
            .collect();
        iter::once(split.to_string()).chain(cells)
    };
    let names: Vec<_> = backends.iter().map(ToString::to_string).collect();
    let header: Vec<_> = iter::once("split")
        .chain(names.iter().map(String::as_str))
        .collect();

    let best = |&backend| {
        let timed = records()
            .filter(|record| record.backend == backend)
            .filter_map(|record| Some((median(record)?, record)));
        let (_, best) = timed.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(format!("\nQuickest under {backend}: {}", best.shares()?))
    };
    let bests: String = backends.iter().filter_map(best).collect();
    let legend = if bests.is_empty() {
        ""
    } else {
        "\nMedians, with the part of each for which each device was busy."
    };
    let table = table(&header, splits.iter().zip(comparisons).map(row));
    format!("{}\n\n{table}\n{legend}{bests}", comparisons[0].title())
}

fn median(record: &Record) -> Option<f64> {
    record.seconds.as_ref().map(|seconds| seconds.median)
}
