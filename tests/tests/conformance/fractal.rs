//! The fractal, against the documented arithmetic written out afresh, and against known orbits.

use copycost_common::{Backend, Record, Variant, Workload};
use copycost_fractal::{Fractal, Image, Precision, Scene};
use proptest::prelude::*;

use crate::setups::{Setup, VARIANTS, every_setup, seeded};

const PRECISIONS: [Precision; 2] = [Precision::F32, Precision::F64];

fn scene([width, height]: [u32; 2], depth: u32, centre: [f64; 2], span: f64) -> Scene {
    Scene {
        width,
        height,
        depth,
        centre,
        span,
        precision: None,
    }
}

macro_rules! plain_pixel {
    ($real:ty, $scene:expr, $row:expr, $column:expr) => {{
        let Scene {
            width,
            height,
            depth,
            centre,
            span,
            ..
        } = $scene;
        let pitch = span / f64::from(width);
        let left = centre[0] - pitch * f64::from(width - 1) / 2.0;
        let top = centre[1] + pitch * f64::from(height - 1) / 2.0;
        let a = ($column as $real).mul_add(pitch as $real, left as $real);
        let b = (-($row as $real)).mul_add(pitch as $real, top as $real);
        let (mut x, mut y): ($real, $real) = (0.0, 0.0);
        let mut shades = (1..=255u8).rev().cycle().take(depth as usize - 1);
        let escapes = |_: &u8| {
            (x, y) = (x.mul_add(x, (-y).mul_add(y, a)), 2.0 * (x * y) + b);
            x.mul_add(x, y * y) > 4.0
        };
        shades.find(escapes).unwrap_or(0)
    }};
}

fn plain_picture(scene: Scene) -> Vec<u8> {
    let pixel = |index: u32| {
        let (row, column) = (index / scene.width, index % scene.width);
        match scene.precision {
            Some(Precision::F64) => plain_pixel!(f64, scene, row, column),
            _ => plain_pixel!(f32, scene, row, column),
        }
    };
    (0..scene.width * scene.height).map(pixel).collect()
}

fn draw(scene: Scene, variant: Variant, setup: Setup, seed: u64) -> (Record, Vec<u8>) {
    let fractal = Fractal::new(scene).unwrap();
    setup.run_with(&fractal, variant, seed, |image| image.shades().to_vec())
}

fn assert_picture(scene: Scene, setups: &[Setup], seed: u64) {
    let expected = plain_picture(scene);
    for &setup in setups {
        for variant in VARIANTS {
            let (_, shades) = draw(scene, variant, setup, seed);
            assert!(shades == expected, "{variant} {setup} {scene:?}");
        }
    }
}

fn assert_both_precisions(mut scene: Scene, setups: &[Setup]) {
    for precision in PRECISIONS {
        scene.precision = Some(precision);
        assert_picture(scene, setups, 0);
    }
}

fn one_of_each_kind() -> [Setup; 2] {
    [Backend::Copy, Backend::Cpu].map(Setup::alone)
}

#[test]
fn every_setup_draws_the_same_pixels() {
    let filaments = scene([131, 23], 256, [-0.747, 0.116], 0.006);
    assert_both_precisions(filaments, &every_setup());
    assert_both_precisions(scene([1, 1], 9, [0.5, 0.0], 1.0), &every_setup());
}

#[test]
fn known_orbits_get_their_shades() {
    // From -2.5 to 2.5 by halves. 2 is on the circle, and 0.5 runs 0.5, 0.75, 1.06, 1.63, 3.15.
    let axis = scene([11, 1], 256, [0.0, 0.0], 5.5);
    let expected = [255, 0, 0, 0, 0, 0, 251, 253, 254, 254, 255];
    // 3i, 2i, i and 0, from the top. The orbit of i falls into a cycle.
    let upright = scene([1, 4], 256, [0.0, 1.5], 1.0);
    for setup in one_of_each_kind() {
        for variant in VARIANTS {
            assert_eq!(draw(axis, variant, setup, 0).1, expected);
            assert_eq!(draw(upright, variant, setup, 0).1, [255, 254, 0, 0]);
        }
    }
}

#[test]
fn every_depth_about_a_leap_or_a_cycle_of_shades() {
    for depth in [
        1, 2, 3, 8, 9, 10, 15, 16, 17, 18, 33, 34, 255, 257, 258, 1000,
    ] {
        assert_picture(
            scene([70, 5], depth, [0.3, 0.0], 0.102),
            &one_of_each_kind(),
            0,
        );
    }
}

#[test]
fn orbits_that_graze_the_circle_or_overflow() {
    for region in [
        scene([257, 9], 300, [-2.0, 0.0], 1e-4),
        scene([257, 3], 300, [-1.975, 0.0], 0.01),
        scene([65, 65], 40, [0.0, 0.0], 6.0),
        scene([9, 9], 40, [0.0, 0.0], 1e9),
    ] {
        assert_both_precisions(region, &one_of_each_kind());
    }
}

#[test]
fn a_large_band_travels_in_strips_with_no_byte_twice() {
    let large = scene([4093, 3075], 3, [0.0, 0.3], 5.0);
    let setup = Setup::new(Backend::Copy, "70,30");
    let (record, shades) = draw(large, Variant::Tuned, setup, 0);
    assert!(shades == plain_picture(large));
    assert_eq!((record.traffic.launches, record.traffic.copies), (3, 3));
    assert_eq!(record.traffic.bytes_to_device, 0);
    assert_eq!(record.traffic.bytes_to_host, 4096 * 3075);
}

#[test]
fn one_wrong_pixel_is_not_certified() {
    let small = scene([30, 20], 100, [-0.75, 0.0], 3.0);
    let (fractal, mut shades) = (Fractal::new(small).unwrap(), plain_picture(small));
    let verdict = |shades: &[u8]| fractal.verify(&Image::from_rows(shades, 30, 30).unwrap());
    assert!(verdict(&shades).is_ok());
    assert!(verdict(&shades[..570]).is_err());
    shades[599] ^= 1;
    let complaint = verdict(&shades).unwrap_err().to_string();
    assert!(complaint.contains("row 19, column 29"), "{complaint}");
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_region_matches_the_plain_picture(
        width in prop::sample::select(vec![1, 2, 7, 31, 63, 64, 65, 127, 128, 129, 257]),
        height in 1..14u32,
        depth in 1..400u32,
        (x, y, zoom) in (-2.1..0.6, -1.2..1.2, -3.0..1.0),
        precision in prop::sample::select(PRECISIONS.map(Some).to_vec()),
        setup in prop::sample::select(every_setup()),
        seed: u64,
    ) {
        let region = scene([width, height], depth, [x, y], 10f64.powf(zoom));
        assert_picture(Scene { precision, ..region }, &[setup], seed);
    }
}
