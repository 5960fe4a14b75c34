//! Weighted linear least squares, by singular value decomposition.

use nalgebra::{DMatrix, DVector};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// A singular value below this is rounding error, given columns of length one.
const NEGLIGIBLE: f64 = 1e-9;
/// No fit is credited with less scatter than arithmetic itself leaves.
const LEAST_SCATTER: f64 = 1e-12;

/// `value` ≈ the sum of `terms`, each times its coefficient.
pub struct Observation {
    pub terms: Vec<f64>,
    pub value: f64,
    /// What its error is relative to. Above zero.
    pub scale: f64,
}

pub struct Estimate {
    pub value: f64,
    /// Student's, at 95%. `None` if other values fit as well, or if no observation is to spare.
    pub interval: Option<[f64; 2]>,
}

pub struct Solution {
    /// One for each term.
    pub coefficients: Vec<Estimate>,
    /// One for each observation. These are unique even where the coefficients are not.
    pub fitted: Vec<f64>,
}

/// Minimises the sum of the squared relative errors. `None` if they overflow.
pub fn solve(observations: &[Observation]) -> Option<Solution> {
    let (rows, columns) = (observations.len(), observations.first()?.terms.len());
    let values = DVector::from_fn(rows, |row, _| {
        observations[row].value / observations[row].scale
    });
    let mut design = DMatrix::from_fn(rows, columns, |row, column| {
        observations[row].terms[column] / observations[row].scale
    });
    if !(design.norm() + values.norm()).is_finite() {
        return None;
    }
    // Bytes outnumber iterations a millionfold, and units must not decide the rank.
    let lengths: Vec<f64> = design
        .column_iter_mut()
        .map(|mut column| column.try_normalize_mut(0.0).unwrap_or(1.0))
        .collect();

    let decomposition = design.clone().svd(true, true);
    let freedom = (rows - decomposition.rank(NEGLIGIBLE)) as f64;
    let inverse = decomposition.pseudo_inverse(NEGLIGIBLE).ok()?;
    let solution = &inverse * &values;
    let fitted = &design * &solution;

    let scatter = ((&fitted - &values).norm() / freedom.sqrt()).max(LEAST_SCATTER);
    let student = StudentsT::new(0.0, 1.0, freedom).ok();
    // Its diagonal is one for just those coefficients that the design tells from the others.
    let resolution = &inverse * &design;
    let estimate = |column: usize| {
        let value = solution[column] / lengths[column];
        let error = scatter * inverse.row(column).norm() / lengths[column];
        let margin = student
            .filter(|_| resolution[(column, column)] > 0.999)
            .map(|student| student.inverse_cdf(0.975) * error);
        Estimate {
            value,
            interval: margin.map(|margin| [value - margin, value + margin]),
        }
    };
    Some(Solution {
        coefficients: (0..columns).map(estimate).collect(),
        fitted: (0..rows)
            .map(|row| fitted[row] * observations[row].scale)
            .collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unweighted(rows: &[([f64; 2], f64)]) -> Solution {
        let observe = |&(terms, value): &([f64; 2], f64)| Observation {
            terms: terms.into(),
            value,
            scale: 1.0,
        };
        solve(&rows.iter().map(observe).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn a_line_has_the_textbook_slope_and_interval() {
        let points = [(1.0, 1.0), (2.0, 3.0), (3.0, 2.0), (4.0, 5.0)];
        let slope = &unweighted(&points.map(|(x, y)| ([1.0, x], y))).coefficients[1];
        // t(0.975, 2) = 4.3027, the squared residuals add up to 2.7, and Σ(x − x̄)² = 5.
        let margin = 4.3027 * (2.7f64 / 2.0 / 5.0).sqrt();
        assert!((slope.value - 1.1).abs() < 1e-12);
        assert!((slope.interval.unwrap()[1] - (1.1 + margin)).abs() < 1e-3);
    }

    #[test]
    fn an_empty_column_spoils_only_its_own_coefficient() {
        let solution = unweighted(&[1.0, 2.0, 3.0].map(|x| ([0.0, x], 2.0 * x)));
        assert_eq!(solution.coefficients[0].interval, None);
        assert!((solution.coefficients[1].interval.unwrap()[0] - 2.0).abs() < 1e-9);
    }
}
