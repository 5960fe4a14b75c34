//! How well predictions did: their errors, and the backends that they chose.

use copycost_common::{Backend, Variant};
use serde::Serialize;
use statrs::statistics::{Data, OrderStatistics};

use super::cases::Case;

/// A choice is good if it is at most this much slower than the fastest.
const NEAR_ENOUGH: f64 = 1.05;

/// A case and its predicted time.
pub type Guess<'a> = (&'a Case, f64);

#[derive(Serialize)]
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

#[derive(Serialize)]
pub struct Choices {
    /// Inputs on which `copy` had a rival.
    pub contests: usize,
    pub good: usize,
    pub good_by_always_copying: usize,
    /// Worst first.
    pub misses: Vec<Miss>,
}

#[derive(Serialize)]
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
    pub fn of(mut guesses: Vec<Guess>) -> Option<Self> {
        guesses.retain(|&(_, predicted)| predicted > 0.0);
        guesses.sort_by_key(|(case, _)| case.contest());
        let mut ratios = Data::new(
            guesses
                .iter()
                .map(|(case, predicted)| case.seconds / predicted)
                .collect::<Vec<_>>(),
        );
        let on_gpu: Vec<_> = guesses
            .iter()
            .copied()
            .filter(|(case, _)| case.backend != Backend::Cpu)
            .collect();
        (!guesses.is_empty()).then(|| Self {
            cases: guesses.len(),
            median_error: median_error(&guesses),
            spread: [0.05, 0.95].map(|share| ratios.quantile(share)),
            by_workload: errors_by(&guesses, |case| case.workload.clone()),
            by_backend: errors_by(&guesses, |case| case.backend),
            choices: Choices::of(&guesses),
            choices_among_gpu_backends: Choices::of(&on_gpu),
        })
    }
}

fn median_error(guesses: &[Guess]) -> f64 {
    let errors = guesses
        .iter()
        .map(|(case, predicted)| (predicted / case.seconds - 1.0).abs());
    Data::new(errors.collect::<Vec<_>>()).median()
}

fn errors_by<Key: Ord>(guesses: &[Guess], key: fn(&Case) -> Key) -> Vec<(Key, f64)> {
    let mut guesses = guesses.to_vec();
    guesses.sort_by_key(|(case, _)| key(case));
    let groups = guesses.chunk_by(|a, b| key(a.0) == key(b.0));
    groups
        .map(|group| (key(group[0].0), median_error(group)))
        .collect()
}

impl Choices {
    fn of(guesses: &[Guess]) -> Self {
        let mut choices = Self {
            contests: 0,
            good: 0,
            good_by_always_copying: 0,
            misses: Vec::new(),
        };
        for rivals in guesses
            .chunk_by(|a, b| a.0.contest() == b.0.contest())
            .filter(|rivals| rivals.len() > 1)
        {
            let Some((copy, _)) = rivals
                .iter()
                .find(|(case, _)| case.backend == Backend::Copy)
            else {
                continue;
            };
            let least = |time: fn(&Guess) -> f64| {
                rivals
                    .iter()
                    .min_by(|a, b| time(a).total_cmp(&time(b)))
                    .expect("there are rivals")
                    .0
            };
            let (chosen, fastest) = (least(|guess| guess.1), least(|guess| guess.0.seconds));
            let slower_by = chosen.seconds / fastest.seconds;
            choices.contests += 1;
            choices.good_by_always_copying +=
                usize::from(copy.seconds <= NEAR_ENOUGH * fastest.seconds);
            if slower_by <= NEAR_ENOUGH {
                choices.good += 1;
                continue;
            }
            let Case {
                workload,
                input,
                variant,
                backend,
                ..
            } = chosen.clone();
            choices.misses.push(Miss {
                workload,
                input,
                variant,
                chosen: backend,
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
