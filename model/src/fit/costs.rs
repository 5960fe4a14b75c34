//! The non-negative costs that best give some runs' times.
//!
//! Given which of its two overlapping parts is the longer, a run's time is linear in the costs. So rounds
//! of linear least squares alternate with choosing those parts, and with Huber's weights (1964), which
//! keep a few outliers from bending the rest.

use std::collections::{BTreeMap, BTreeSet};

use copycost_common::{Cost, Quantities};

use crate::least_squares::{self, Observation};

const ROUNDS: usize = 12;
/// A relative error beyond this counts in proportion, and no longer as its square.
const OUTLIER_ERROR: f64 = 0.08;
const MOST_SWEEPS: usize = 3000;
/// Sweeps stop once none moves the fitted times by more than this, in relative terms.
const SETTLED: f64 = 1e-6;

pub struct Fit<'a> {
    names: Vec<&'a str>,
    rows: Vec<Row>,
    costs: Vec<f64>,
}

struct Row {
    /// Each term's column and units: serial, in kernels, and overlapped.
    parts: [Vec<(usize, f64)>; 3],
    /// How much of each part counts.
    shares: [f64; 3],
    seconds: f64,
    /// What its error is divided by.
    scale: f64,
}

impl Row {
    fn terms(&self) -> impl Iterator<Item = (usize, f64)> {
        let parts = self
            .parts
            .iter()
            .zip(self.shares)
            .filter(|&(_, share)| share > 0.0);
        parts.flat_map(|(part, share)| {
            part.iter()
                .map(move |&(column, units)| (column, share * units))
        })
    }

    fn reweigh(&mut self, costs: &[f64]) {
        let time = |part: &Vec<_>| time_of(part.iter().copied(), costs);
        let [serial, kernels, overlapped] = self.parts.each_ref().map(time);
        let is_link_bound = self.parts[1].is_empty() || overlapped > kernels;
        self.shares = [1.0, f64::from(!is_link_bound), f64::from(is_link_bound)];
        // Against the measured time alone, too short a prediction would be the cheaper mistake.
        let ratio = ((serial + kernels.max(overlapped)) / self.seconds).clamp(0.1, 10.0);
        self.scale = self.seconds * (ratio * (ratio.ln().abs() / OUTLIER_ERROR).max(1.0)).sqrt();
    }
}

fn time_of(terms: impl Iterator<Item = (usize, f64)>, costs: &[f64]) -> f64 {
    terms.map(|(column, units)| units * costs[column]).sum()
}

impl<'a> Fit<'a> {
    pub fn of(runs: impl Iterator<Item = (&'a Quantities, f64)> + Clone) -> Self {
        let terms = runs
            .clone()
            .flat_map(|(quantities, _)| quantities.parts())
            .flat_map(BTreeMap::keys);
        let names: Vec<&str> = Vec::from_iter(BTreeSet::from_iter(terms.map(String::as_str)));
        let row = |(quantities, seconds): (&Quantities, f64)| {
            let column = |name: &String| names.partition_point(|known| *known < name.as_str());
            let parts = quantities.parts().map(|part| {
                part.iter()
                    .map(|(name, &units)| (column(name), units))
                    .collect::<Vec<_>>()
            });
            let share = if parts[1].is_empty() || parts[2].is_empty() {
                1.0
            } else {
                0.5
            };
            Row {
                parts,
                shares: [1.0, share, share],
                seconds,
                scale: seconds,
            }
        };
        let mut fit = Self {
            rows: runs.map(row).collect(),
            costs: vec![0.0; names.len()],
            names,
        };
        for _ in 0..ROUNDS {
            fit.descend();
            fit.rows.iter_mut().for_each(|row| row.reweigh(&fit.costs));
        }
        fit
    }

    /// Coordinate descent, since most terms are in few runs.
    fn descend(&mut self) {
        let mut columns = vec![BTreeMap::<usize, f64>::new(); self.costs.len()];
        let mut residuals = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            row.terms().for_each(|(column, units)| {
                *columns[column].entry(index).or_default() += units / row.scale
            });
            residuals.push((row.seconds - time_of(row.terms(), &self.costs)) / row.scale);
        }
        let columns: Vec<Vec<_>> = columns.into_iter().map(Vec::from_iter).collect();
        let squares: Vec<f64> = columns
            .iter()
            .map(|column| column.iter().map(|(_, units)| units * units).sum())
            .collect();
        for _ in 0..MOST_SWEEPS {
            let mut greatest_move = 0f64;
            for ((column, &square), cost) in columns.iter().zip(&squares).zip(&mut self.costs) {
                let gradient: f64 = column
                    .iter()
                    .map(|&(row, units)| units * residuals[row])
                    .sum();
                let step = if square.is_normal() {
                    (gradient / square).max(-*cost)
                } else {
                    0.0
                };
                column
                    .iter()
                    .for_each(|&(row, units)| residuals[row] -= step * units);
                *cost += step;
                greatest_move = greatest_move.max(step.abs() * square.sqrt());
            }
            if greatest_move < SETTLED {
                break;
            }
        }
    }

    pub fn cost(&self, term: &str) -> Option<f64> {
        self.names
            .binary_search(&term)
            .ok()
            .map(|column| self.costs[column])
    }

    /// The intervals are those of the last round's linear problem, without the costs that came out as zero.
    pub fn with_intervals(&self) -> BTreeMap<String, Cost> {
        let positive: Vec<_> = (0..self.costs.len())
            .filter(|&column| self.costs[column] > 0.0)
            .collect();
        let observe = |row: &Row| {
            let mut terms = vec![0.0; positive.len()];
            for (column, units) in row.terms() {
                if let Ok(place) = positive.binary_search(&column) {
                    terms[place] += units;
                }
            }
            Observation {
                terms,
                value: row.seconds,
                scale: row.scale,
            }
        };
        let observations: Vec<_> = self
            .rows
            .iter()
            .filter(|_| !positive.is_empty())
            .map(observe)
            .collect();
        let solution = least_squares::solve(&observations);
        let interval = |column: usize| {
            let [low, high] =
                solution.as_ref()?.coefficients[positive.binary_search(&column).ok()?].interval?;
            let (cost, margin) = (self.costs[column], (high - low) / 2.0);
            Some([(cost - margin).max(0.0), cost + margin])
        };
        let cost = |(column, name): (usize, &&str)| {
            (
                name.to_string(),
                Cost::new(self.costs[column], interval(column)),
            )
        };
        self.names.iter().enumerate().map(cost).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRUTH: [(&str, f64); 3] = [("launch", 5e-6), ("read", 2e-11), ("work", 1e-12)];

    /// Some are bound by their work, and others by their reads.
    fn runs() -> Vec<(Quantities, f64)> {
        let run = |index: u32| {
            let (launches, work, bytes) = (
                1 + index % 7,
                1u64 << (20 + index % 11),
                1u64 << (14 + index % 13),
            );
            let quantities: Quantities = format!("{launches} launch | {work} work | {bytes} read")
                .parse()
                .unwrap();
            let seconds = quantities
                .seconds(|term| BTreeMap::from(TRUTH).get(term).copied())
                .unwrap();
            (quantities, seconds)
        };
        (0..200).map(run).collect()
    }

    fn costs(runs: &[(Quantities, f64)]) -> BTreeMap<String, Cost> {
        Fit::of(
            runs.iter()
                .map(|(quantities, seconds)| (quantities, *seconds)),
        )
        .with_intervals()
    }

    #[test]
    fn true_costs_are_found_through_overlap_noise_and_outliers() {
        let mut runs = runs();
        for (index, (_, seconds)) in runs.iter_mut().enumerate() {
            *seconds *= if index % 50 == 0 {
                8.0
            } else {
                [0.97, 1.0, 1.03][index % 3]
            };
        }
        let costs = costs(&runs);
        for (term, truth) in TRUTH {
            let [low, high] = costs[term].interval.unwrap();
            assert!(
                (low..high).contains(&truth) && high / low < 1.15,
                "{term}: {:?}",
                costs[term]
            );
        }
    }

    #[test]
    fn a_term_that_would_save_time_costs_nothing() {
        let mut runs = runs();
        for (quantities, seconds) in runs.iter_mut().step_by(2) {
            quantities.serial.insert("tailwind".into(), 1.0);
            *seconds -= 1e-6;
        }
        assert_eq!(costs(&runs)["tailwind"], Cost::new(0.0, None));
    }
}
