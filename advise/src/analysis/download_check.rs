//! Whether a program downloads the same bytes with some of its buffers mapped.

use std::collections::HashMap;

use copycost_recording::Direction;

use super::{
    costs::{Cost, Costs, Key},
    evidence::Evidence,
};
use crate::stored::{Conditions, Run};

pub struct DownloadCheck {
    /// The buffers that were mapped.
    pub mapped: Vec<u64>,
    pub compared: usize,
    /// Those that differ between two unchanged runs, or have no hash.
    pub unchecked: usize,
    pub changed: usize,
}

impl Evidence<'_> {
    pub fn has_changed_downloads(&self) -> bool {
        self.download_check().is_some_and(|check| check.changed > 0)
    }

    pub(super) fn download_check(&self) -> Option<DownloadCheck> {
        let runs = &self.recording.runs;
        let is_check =
            |run: &&Run| run.outcome.conditions.hashed && !run.outcome.conditions.mapped.is_empty();
        let checked = runs
            .iter()
            .find(is_check)
            .filter(|run| run.repeats(&runs[0]))?;
        let hashed = Conditions::hashing();
        let mut unmapped = self.recording.runs_with(&hashed).map(downloads);
        let (expected, again, found) = (unmapped.next()?, unmapped.next(), downloads(checked));
        let is_steady = |key, hash: &Option<u64>| {
            hash.is_some()
                && found.get(key) != Some(&None)
                && again
                    .as_ref()
                    .is_none_or(|again| again.get(key) == Some(hash))
        };
        let steady: Vec<_> = expected
            .iter()
            .filter(|&(key, hash)| is_steady(key, hash))
            .collect();
        Some(DownloadCheck {
            mapped: checked.outcome.conditions.mapped.clone(),
            compared: steady.len(),
            unchecked: expected.len() - steady.len(),
            changed: steady
                .iter()
                .filter(|&&(key, hash)| found.get(key) != Some(hash))
                .count(),
        })
    }
}

fn downloads(run: &Run) -> HashMap<Key, Option<u64>> {
    let download = |cost: &Cost| {
        cost.transfer()
            .filter(|copy| copy.direction == Direction::Download)
    };
    let hash = |cost: &Cost| Some((cost.key, download(cost)?.hashes.map(|hashes| hashes.copied)));
    Costs::of(run).costs.iter().filter_map(hash).collect()
}
