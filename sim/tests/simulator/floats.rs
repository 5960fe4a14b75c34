//! Floating-point instructions against Rust's own arithmetic.

use std::ops::Range;

use proptest::prelude::*;

use crate::rig::{FLOATS, rows};

fn triples<T: std::fmt::Debug>(
    number: impl Strategy<Value = T>,
) -> impl Strategy<Value = Vec<[T; 3]>> {
    prop::collection::vec(prop::array::uniform3(number), 1..70)
}

/// Exponents, positive bases, and angles large enough for the slow reduction.
fn library_inputs() -> impl Strategy<Value = Vec<[f64; 3]>> {
    let triple = (-8.0..8.0, 0.01..100.0, prop_oneof![-9.0..9.0, 1e10..1e15]);
    prop::collection::vec(triple.prop_map(<[f64; 3]>::from), 1..70)
}

macro_rules! for_each_precision {
    ($($F:ident: $exact:ident, $library:ident;)+) => {proptest! {
        #![proptest_config(ProptestConfig::with_cases(24))]
        $(
            #[test]
            fn $exact(inputs in triples(prop_oneof![prop::num::$F::ANY, -9.0..9.0 as $F])) {
                let found = rows::<_, $F, 18>((FLOATS, stringify!($exact)), &inputs);
                for (row, [a, b, c]) in found.into_iter().zip(inputs) {
                    let not_at_least = a < c || a.is_nan() || c.is_nan();
                    let expected = [
                        a + b, a - b, a * b, a / b, a.mul_add(b, c), a.sqrt(), a.recip(),
                        -a.abs(), a.min(b), a.max(b), a.copysign(b),
                        a.floor(), a.ceil(), a.trunc(), a.round_ties_even(),
                        (a < b).into(), not_at_least.into(), (a != b).into(),
                    ];
                    for (x, y) in row.into_iter().zip(expected) {
                        prop_assert!(x == y || x.is_nan() && y.is_nan(), "{} is not {}", x, y);
                    }
                }
            }

            #[test]
            fn $library(doubles in library_inputs()) {
                let inputs: Vec<_> = doubles.iter().map(|input| input.map(|x| x as $F)).collect();
                let found = rows::<_, $F, 6>((FLOATS, stringify!($library)), &inputs);
                for (row, [a, b, c]) in found.into_iter().zip(inputs) {
                    let rsqrt = b.sqrt().recip();
                    let expected = [a.exp(), b.ln(), b.powf(a), rsqrt, a.atan2(b), c.sin()];
                    for (x, y) in row.into_iter().zip(expected) {
                        let tolerance = 8.0 * $F::EPSILON * y.abs();
                        prop_assert!((x - y).abs() <= tolerance, "{} is not {}", x, y);
                    }
                }
            }
        )+
    }};
}

for_each_precision! {
    f32: exact_f32, library_f32;
    f64: exact_f64, library_f64;
}

/// A whole number rounded down, up and towards zero, to this many significant bits.
fn directions(exact: i128, bits: u32) -> [f64; 3] {
    let step = 1 << (128 - exact.abs().leading_zeros()).saturating_sub(bits);
    let down = exact.div_euclid(step) * step;
    let up = if down == exact { down } else { down + step };
    [down, up, exact / step * step].map(|rounded| rounded as f64)
}

/// Whole numbers that this many bits hold exactly, whose sums and products they mostly do not.
fn whole_numbers(bits: u32, shifts: Range<u32>) -> impl Strategy<Value = i128> {
    (1..1i128 << bits, shifts, prop_oneof![Just(1), Just(-1)])
        .prop_map(|(digits, shift, sign)| sign * (digits << shift))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn directed_singles(inputs in triples(whole_numbers(24, 0..20))) {
        let singles: Vec<_> = inputs.iter().map(|input| input.map(|x| x as f32)).collect();
        let found = rows::<_, [f32; 3], 5>((FLOATS, "directed_f32"), &singles);
        for (row, [a, b, c]) in found.into_iter().zip(inputs) {
            let [sum, product, fused, quotient, root] = row.map(|results| results.map(f64::from));
            let rounded = [a + b, a * b, a * b + c].map(|exact| directions(exact, 24));
            prop_assert_eq!([sum, product, fused], rounded);

            let (a, b) = (a as f64, b as f64);
            for ([down, up, towards_zero], close) in [(quotient, a / b), (root, a.abs().sqrt())] {
                prop_assert!(down <= close && close <= up && up <= (down as f32).next_up().into());
                prop_assert_eq!(towards_zero, if close < 0.0 { up } else { down });
            }
        }
    }

    #[test]
    fn directed_doubles(inputs in triples(whole_numbers(53, 0..10))) {
        let doubles: Vec<_> = inputs.iter().map(|input| input.map(|x| x as f64)).collect();
        let found = rows::<_, [f64; 3], 3>((FLOATS, "directed_f64"), &doubles);
        for (row, [a, b, c]) in found.into_iter().zip(inputs) {
            prop_assert_eq!(row, [a + b, a * b, a * b + c].map(|exact| directions(exact, 53)));
        }
    }

    #[test]
    fn from_integers(inputs in prop::collection::vec(any::<i64>(), 1..70)) {
        let found = rows::<_, f32, 7>((FLOATS, "from_integers"), &inputs);
        for (row, a) in found.into_iter().zip(inputs) {
            let row = row.map(f64::from);
            prop_assert_eq!(&row[..3], directions(a.into(), 24));
            prop_assert_eq!(row[3], f64::from(a as f32));
            prop_assert_eq!(&row[4..], directions((a as i32).into(), 24));
        }
    }
}

#[test]
fn conversions_to_integers_round_and_saturate() {
    let inputs = [2.5, -2.5, 3.5, -0.3, 3e9, -3e9, 1e30, f64::NEG_INFINITY];
    let found = rows::<_, i64, 6>((FLOATS, "to_integers"), &inputs);
    for (row, a) in found.into_iter().zip(inputs) {
        let rounded = [a.floor(), a.ceil(), a.trunc(), a.round_ties_even()];
        assert_eq!(row[..4], rounded.map(|whole| i64::from(whole as i32)));
        assert_eq!(row[4..], [i64::from(a as f32 as u32), a as i64]);
    }
}

#[test]
fn modifiers_flush_and_saturate() {
    let found = rows::<f32, f32, 2>((FLOATS, "modifiers"), &[1e-38, 0.25, 7.0, -1.0]);
    assert_eq!(found, [[0.0, 1e-38], [0.5, 0.25], [14.0, 1.0], [-2.0, 0.0]]);
}
