//! How a counter grows with the size: a·N² + b·N + c.

use std::{collections::BTreeSet, fmt};

use serde::Serialize;

use crate::least_squares::{self, Observation};

/// The powers of N that a formula may use, the simplest formulas first.
const FORMS: [&[usize]; 6] = [&[0], &[1], &[2], &[1, 0], &[2, 1], &[2, 0]];
const QUADRATIC: &[usize] = &[2, 1, 0];
/// A smaller relative residual is rounding error.
const EXACT: f64 = 1e-12;

#[derive(Debug, Serialize)]
pub struct Growth {
    /// a, b and c.
    coefficients: [f64; 3],
    /// Whether it gives every count, at more sizes than it has terms.
    exact: bool,
    /// `None` where it has a term for each size, and so would pass through any counts.
    worst_residual: Option<f64>,
}

impl Growth {
    /// From (size, count) pairs: the simplest exact formula, or else the best quadratic.
    pub(super) fn of(counts: &[(u64, f64)]) -> Option<Self> {
        FORMS
            .iter()
            .filter_map(|powers| Self::fit(powers, counts))
            .find(|growth| growth.exact)
            .or_else(|| Self::fit(QUADRATIC, counts))
    }

    fn fit(powers: &[usize], counts: &[(u64, f64)]) -> Option<Self> {
        let observe = |&(size, count): &(u64, f64)| Observation {
            terms: powers
                .iter()
                .map(|&power| (size as f64).powi(power as i32))
                .collect(),
            value: count,
            scale: count.max(1.0),
        };
        let observations: Vec<_> = counts.iter().map(observe).collect();
        let solution = least_squares::solve(&observations)?;

        let mut coefficients = [0.0; 3];
        for (power, estimate) in powers.iter().zip(&solution.coefficients) {
            coefficients[2 - power] = rounded(estimate.value, 10);
        }
        let worst = (observations.iter().zip(&solution.fitted))
            .map(|(observed, fitted)| (fitted - observed.value).abs() / observed.scale)
            .fold(0.0, f64::max);
        let sizes: BTreeSet<_> = counts.iter().map(|&(size, _)| size).collect();
        let is_tested = sizes.len() > powers.len();
        let exact = is_tested && worst < EXACT;
        Some(Self {
            coefficients,
            exact,
            worst_residual: is_tested.then_some(if exact { 0.0 } else { worst }),
        })
    }
}

fn rounded(value: f64, figures: usize) -> f64 {
    let decimals = figures - 1;
    format!("{value:.decimals$e}").parse().unwrap_or(value)
}

impl fmt::Display for Growth {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let figures = if self.exact { 10 } else { 4 };
        let mut formula = String::new();
        for (coefficient, power) in self.coefficients.into_iter().zip(["N²", "N", ""]) {
            if coefficient == 0.0 {
                continue;
            }
            formula += match (formula.is_empty(), coefficient < 0.0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            formula += &match rounded(coefficient.abs(), figures) {
                1.0 if !power.is_empty() => power.into(),
                tiny @ ..1e-3 => format!("{tiny:e}{power}"),
                factor => format!("{factor}{power}"),
            };
        }
        match self.worst_residual {
            _ if formula.is_empty() => write!(f, "0"),
            _ if self.exact => write!(f, "{formula}"),
            Some(worst) => write!(f, "{formula} (fitted, ±{:.1}%)", 100.0 * worst),
            None => write!(f, "{formula} (fitted, untested)"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn formula(sizes: &[u64], count: fn(f64) -> f64) -> String {
        let counts: Vec<_> = sizes.iter().map(|&n| (n, count(n as f64))).collect();
        Growth::of(&counts).unwrap().to_string()
    }

    #[test]
    fn an_exact_formula_has_only_the_terms_that_it_needs() {
        let sizes = [256, 1024, 4096, 65536];
        assert_eq!(formula(&sizes, |_| 0.0), "0");
        assert_eq!(formula(&sizes, |_| 1.0), "1");
        assert_eq!(formula(&sizes, |n| n - 1.0), "N - 1");
        assert_eq!(
            formula(&sizes[..3], |n| 12.0625 * n * n + 28.0 * n),
            "12.0625N² + 28N"
        );
        assert_eq!(
            formula(&sizes, |n| 4.0 * n * n + 16.0 * n + 16.0),
            "4N² + 16N + 16"
        );
    }

    #[test]
    fn any_other_formula_is_labelled_as_fitted() {
        assert!(formula(&[4, 16, 64, 256], f64::sqrt).ends_with("%)"));
        assert!(formula(&[4, 16, 64], f64::sqrt).ends_with("(fitted, untested)"));
    }
}
