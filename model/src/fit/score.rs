//! How well predictions did: their errors, and the backends that they chose.

use copycost_common::{Backend, Variant};
use serde::Serialize;
use statrs::statistics::{Data, OrderStatistics};

use super::cases::Case;

/// A choice is good if it is at most this much slower than the fastest.
const NEAR_ENOUGH: f64 = 1.05;

/// A case and its predicted time.
pub type Predicted<'a> = (&'a Case, f64);

/// The errors of some predictions, and the backends that they chose.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Score {
    pub cases: usize,
    /// Of |predicted − measured| / measured.
    pub median_error: f64,
    /// Nine in ten measured times lie within these multiples of their prediction.
    pub spread: [f64; 2],
    pub by_workload: Vec<(String, f64)>,
    pub by_backend: Vec<(Backend, f64)>,
    pub choices: Choices,
    pub choices_among_gpu_backends: Choices,
}

/// How often the backend predicted to be fastest was within 5% of the fastest.
#[derive(Default, Serialize)]
#[non_exhaustive]
pub struct Choices {
    /// Inputs on which `copy` was compared with another backend.
    pub contests: usize,
    pub good: usize,
    pub good_by_always_copying: usize,
    /// Worst first.
    pub misses: Vec<Miss>,
}

/// A choice that was more than 5% slower than the fastest.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Miss {
    pub workload: String,
    pub input: String,
    pub variant: Variant,
    pub chosen: Backend,
    pub fastest: Backend,
    pub slower_by: f64,
}

impl Score {
    /// `None` if there is nothing to judge.
    pub(super) fn of(mut predictions: Vec<Predicted>) -> Option<Self> {
        predictions.retain(|&(_, predicted)| predicted > 0.0);
        predictions.sort_by_key(|(case, _)| case.comparison());
        let ratio = |(case, predicted): &Predicted| case.seconds / predicted;
        let mut ratios = Data::new(Vec::from_iter(predictions.iter().map(ratio)));
        let mut on_gpu = predictions.clone();
        on_gpu.retain(|(case, _)| case.backend != Backend::Cpu);
        (!predictions.is_empty()).then(|| Self {
            cases: predictions.len(),
            median_error: median_error(&predictions),
            spread: [0.05, 0.95].map(|share| ratios.quantile(share)),
            by_workload: errors_by(&predictions, |case| case.workload.clone()),
            by_backend: errors_by(&predictions, |case| case.backend),
            choices: Choices::of(&predictions),
            choices_among_gpu_backends: Choices::of(&on_gpu),
        })
    }
}

fn median_error(predictions: &[Predicted]) -> f64 {
    let errors = predictions
        .iter()
        .map(|(case, predicted)| (predicted / case.seconds - 1.0).abs());
    Data::new(errors.collect::<Vec<_>>()).median()
}

fn errors_by<Key: Ord>(predictions: &[Predicted], key: fn(&Case) -> Key) -> Vec<(Key, f64)> {
    let mut predictions = predictions.to_vec();
    predictions.sort_by_key(|(case, _)| key(case));
    let groups = predictions.chunk_by(|a, b| key(a.0) == key(b.0));
    groups
        .map(|group| (key(group[0].0), median_error(group)))
        .collect()
}

impl Choices {
    fn of(predictions: &[Predicted]) -> Self {
        let mut choices = Self::default();
        for rivals in predictions
            .chunk_by(|a, b| a.0.comparison() == b.0.comparison())
            .filter(|rivals| rivals.len() > 1)
        {
            let is_copy = |(case, _): &&Predicted| case.backend == Backend::Copy;
            let Some((copy, _)) = rivals.iter().find(is_copy) else {
                continue;
            };
            let least = |time: fn(&Predicted) -> f64| {
                let least = rivals.iter().min_by(|a, b| time(a).total_cmp(&time(b)));
                least.expect("there are rivals").0
            };
            let chosen = least(|&(_, predicted)| predicted);
            let fastest = least(|(case, _)| case.seconds);
            let slower_by = chosen.seconds / fastest.seconds;
            choices.contests += 1;
            choices.good_by_always_copying +=
                usize::from(copy.seconds <= NEAR_ENOUGH * fastest.seconds);
            if slower_by <= NEAR_ENOUGH {
                choices.good += 1;
                continue;
            }
            choices.misses.push(Miss {
                workload: chosen.workload.clone(),
                input: chosen.input.clone(),
                variant: chosen.variant,
                chosen: chosen.backend,
                fastest: fastest.backend,
                slower_by,
            });
        }
        choices
            .misses
            .sort_by(|a, b| b.slower_by.total_cmp(&a.slower_by));
        choices
    }
}
