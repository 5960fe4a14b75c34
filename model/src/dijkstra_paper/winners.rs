//! Who wins at each size by the fitted times, and where that changes.

use std::collections::BTreeSet;

use copycost_common::Backend;
use serde::Serialize;

use super::curve::{Curve, Knot, Line};
use crate::LEAST_LEAD;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Question {
    AmongGpuBackends,
    GpuOrCpu,
}

impl Question {
    /// The name under which a backend's win counts, if this question concerns it.
    fn side(self, backend: Backend) -> Option<String> {
        match (self, backend) {
            (Self::AmongGpuBackends, Backend::Cpu) => None,
            (Self::AmongGpuBackends, _) | (_, Backend::Cpu) => Some(backend.to_string()),
            (Self::GpuOrCpu, _) => Some("gpu".into()),
        }
    }

    /// The side of the shortest time, and how many times as fast it is as the next side.
    /// `None` without two sides.
    fn judge(self, times: impl Iterator<Item = (Backend, f64)>) -> Option<(String, f64)> {
        let mut ranked: Vec<_> = times
            .filter_map(|(backend, seconds)| Some((self.side(backend)?, seconds)))
            .collect();
        ranked.sort_by(|(_, a), (_, b)| a.total_cmp(b));
        let (winner, best) = ranked.first()?;
        let (_, next) = ranked.iter().find(|(side, _)| side != winner)?;
        Some((winner.clone(), next / best))
    }
}

/// A question, answered over a range of sizes in which the same backends were measured.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Winners {
    pub question: Question,
    pub backends: Vec<Backend>,
    pub sizes: [u64; 2],
    /// At the first size.
    pub fitted_winner: String,
    pub fitted_changes: Vec<Change>,
    pub disagreements: Vec<Disagreement>,
    /// Sizes at which the fitted or the measured lead is too small to mean anything.
    pub too_close: Vec<u64>,
    /// Whether the fit and the medians agree on a clear winner at any size.
    pub decided: bool,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    pub size: f64,
    /// From that size on.
    pub winner: String,
}

/// A size at which the measured medians have another winner than the fitted times.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Disagreement {
    pub size: u64,
    pub fitted_winner: String,
    pub measured_winner: String,
    pub measured_lead: f64,
}

/// The sizes between two neighbouring measured ones, and the backends whose range holds them.
struct Span {
    sizes: [u64; 2],
    lines: Vec<Line>,
}

impl Winners {
    /// One answer, unless the backends were measured over different ranges.
    pub(super) fn all(question: Question, curves: &[Curve]) -> Vec<Self> {
        let takes_part = |curve: &&Curve| question.side(curve.backend).is_some();
        let curves: Vec<_> = curves.iter().filter(takes_part).collect();
        let knots = curves.iter().flat_map(|curve| &curve.knots);
        let sizes: BTreeSet<_> = knots.map(|knot| knot.size).collect();
        let span = |(&from, &to)| Span {
            sizes: [from, to],
            lines: (curves.iter().filter_map(|curve| curve.line([from, to]))).collect(),
        };
        let spans: Vec<_> = sizes.iter().zip(sizes.iter().skip(1)).map(span).collect();
        spans
            .chunk_by(|a, b| a.backends() == b.backends())
            .filter_map(|spans| Self::over(spans, question, &curves))
            .collect()
    }

    fn over(spans: &[Span], question: Question, curves: &[&Curve]) -> Option<Self> {
        let (first, last) = (spans.first()?, spans.last()?);
        let mut winners: Vec<_> = spans
            .iter()
            .flat_map(|span| span.winners(question))
            .collect();
        winners.dedup_by(|later, earlier| later.winner == earlier.winner);
        let mut winners = winners.into_iter();

        let backends = first.backends();
        let mut compared = curves.to_vec();
        compared.retain(|curve| backends.contains(&curve.backend));
        let (mut disagreements, mut too_close, mut decided) = (Vec::new(), Vec::new(), false);
        for size in spans
            .iter()
            .map(|span| span.sizes[0])
            .chain([last.sizes[1]])
        {
            match Agreement::at(size, question, &compared) {
                Some(Agreement::Clear) => decided = true,
                Some(Agreement::TooClose) => too_close.push(size),
                Some(Agreement::Split(disagreement)) => disagreements.push(disagreement),
                None => {}
            }
        }
        Some(Self {
            question,
            backends,
            sizes: [first.sizes[0], last.sizes[1]],
            fitted_winner: winners.next()?.winner,
            fitted_changes: winners.collect(),
            disagreements,
            too_close,
            decided,
        })
    }
}

impl Span {
    fn backends(&self) -> Vec<Backend> {
        self.lines.iter().map(|line| line.backend).collect()
    }

    /// The winner from its start, and from each crossing of two lines: it can change nowhere else.
    fn winners(&self, question: Question) -> Vec<Change> {
        let [from, to] = self.sizes.map(|size| size as f64);
        let crossings =
            self.lines.iter().enumerate().flat_map(|(index, line)| {
                self.lines[..index].iter().map(|other| line.crossing(other))
            });
        let mut cuts: Vec<_> = crossings
            .filter(|size| (from..to).contains(size))
            .chain([from, to])
            .collect();
        cuts.sort_by(f64::total_cmp);

        let winner_between = |ends: &[f64]| {
            let middle = ends[0].midpoint(ends[1]);
            let times = (self.lines.iter()).map(|line| (line.backend, line.seconds(middle)));
            Some(Change {
                size: ends[0],
                winner: question.judge(times)?.0,
            })
        };
        cuts.windows(2).filter_map(winner_between).collect()
    }
}

/// How the fitted times and the measured medians compare at one size.
enum Agreement {
    Clear,
    TooClose,
    Split(Disagreement),
}

impl Agreement {
    fn at(size: u64, question: Question, curves: &[&Curve]) -> Option<Self> {
        let judge = |time: fn(&Knot) -> f64| {
            let timed = |curve: &&Curve| Some((curve.backend, time(curve.knot(size)?)));
            question.judge(curves.iter().filter_map(timed))
        };
        let (fitted_winner, fitted_lead) = judge(|knot| knot.fitted_seconds)?;
        let (measured_winner, measured_lead) = judge(|knot| knot.measured_seconds)?;
        Some(
            if fitted_winner != measured_winner && measured_lead >= LEAST_LEAD {
                Self::Split(Disagreement {
                    size,
                    fitted_winner,
                    measured_winner,
                    measured_lead,
                })
            } else if fitted_lead.min(measured_lead) < LEAST_LEAD {
                Self::TooClose
            } else {
                Self::Clear
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::{Backend::*, Question::*, *};

    fn curve(backend: Backend, sizes: &[u64], seconds: fn(f64) -> f64) -> Curve {
        let knot = |&size: &u64| Knot {
            size,
            fitted_seconds: seconds(size as f64),
            measured_seconds: seconds(size as f64),
        };
        Curve {
            backend,
            knots: sizes.iter().map(knot).collect(),
        }
    }

    /// Each answer as its first size, its winners with the sizes between them, and its last size.
    fn outline(question: Question, curves: &[Curve]) -> Vec<String> {
        let outline = |answer: &Winners| {
            let changes: String = (answer.fitted_changes.iter())
                .map(|change| format!(" {:.0} {}", change.size, change.winner))
                .collect();
            let [from, to] = answer.sizes;
            format!("{from} {}{changes} {to}", answer.fitted_winner)
        };
        Winners::all(question, curves).iter().map(outline).collect()
    }

    #[test]
    fn the_winner_can_change_twice_between_two_sizes() {
        let curves = [
            curve(ZeroCopy, &[1, 1000], |n| n * n),
            curve(Copy, &[1, 1000], |_| 3000.0),
            curve(Pageable, &[1, 1000], |n| 30.0 * n),
            curve(Cpu, &[1, 1000], |n| n * n * n / 7.0),
        ];
        assert_eq!(
            outline(AmongGpuBackends, &curves),
            ["1 zero-copy 30 pageable 100 copy 1000"]
        );
        assert_eq!(outline(GpuOrCpu, &curves), ["1 cpu 7 gpu 1000"]);
    }

    #[test]
    fn a_lead_under_two_per_cent_decides_nothing() {
        let against = |seconds| {
            let curves = [
                curve(ZeroCopy, &[10, 100], |n| n),
                curve(Copy, &[10, 100], seconds),
            ];
            let answer = Winners::all(AmongGpuBackends, &curves).remove(0);
            (answer.decided, answer.too_close)
        };
        assert_eq!(against(|n| 1.01 * n), (false, vec![10, 100]));
        assert_eq!(against(|n| n + 1.0), (true, vec![100]));
    }

    #[test]
    fn no_backend_is_judged_outside_its_own_range() {
        let curves = [
            curve(ZeroCopy, &[10, 100, 1000, 10000], |n| n),
            curve(Copy, &[10, 20, 100], |_| 200.0),
            curve(Pageable, &[10, 1000], |_| 500.0),
        ];
        assert_eq!(
            outline(AmongGpuBackends, &curves),
            ["10 zero-copy 100", "100 zero-copy 500 pageable 1000"]
        );
        assert!(outline(GpuOrCpu, &curves).is_empty());
    }
}
