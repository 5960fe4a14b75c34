//! N-body, against a plain leapfrog in f64 and against Kepler's closed form.

use std::{array, collections::HashMap, f64::consts::TAU};

use copycost_common::{Backend, Devices, Record, Runner, Variant};
use copycost_nbody::{Args, NBody};
use proptest::prelude::*;

use crate::setups::{Setup, VARIANTS, a_few_setups, every_setup, gpu_setups, seeded, workload};

/// Each precision, with the error allowed it where the numbers are near 1.
const PRECISIONS: [(&str, f64); 2] = [("f32", 2e-5), ("f64", 1e-12)];

/// Mass, position and velocity.
type Body = [f64; 7];

fn load(flags: &str) -> NBody {
    workload::<Args>(flags)
}

fn load_bodies(bodies: &[Body], flags: &str) -> NBody {
    let row = |body: &Body| body.map(|number| number.to_string()).join(",") + "\n";
    let rows: String = bodies.iter().map(row).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("mass,x,y,z,vx,vy,vz\n{rows}")).unwrap();
    load(&format!("{} {flags}", file.path().display()))
}

fn bodies_in(csv: &str) -> Vec<Body> {
    let body = |row: &str| {
        let mut numbers = row.split(',').map(|number| number.parse().unwrap());
        array::from_fn(|_| numbers.next().unwrap())
    };
    csv.lines().skip(1).map(body).collect()
}

fn leapfrog(bodies: &[Body], steps: u32, dt: f64, softening: f64, gravity: f64) -> Vec<Body> {
    let mut bodies = bodies.to_vec();
    let half_drift = |body: &mut Body| (1..4).for_each(|x| body[x] += body[x + 3] * dt / 2.0);
    for _ in 0..steps {
        bodies.iter_mut().for_each(half_drift);
        for other in bodies.clone() {
            for body in &mut bodies {
                let distance = (1..4).fold(softening, |sum, x| sum.hypot(other[x] - body[x]));
                for x in 1..4 {
                    body[x + 3] +=
                        dt * gravity * other[0] * (other[x] - body[x]) / distance.powi(3);
                }
            }
        }
        bodies.iter_mut().for_each(half_drift);
    }
    bodies
}

/// The error is relative for numbers above 1.
fn assert_near(csv: &str, expected: &[Body], tolerance: f64, case: &str) {
    let found = bodies_in(csv);
    assert_eq!(found.len(), expected.len(), "{case}");
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs().max(1.0);
        assert!(
            found.iter().zip(expected).all(is_near),
            "{case}: body {index} is {found:?}, not {expected:?}"
        );
    }
}

/// Unequal masses that sum to about 1, scattered over a cube.
fn scattered(count: usize) -> Vec<Body> {
    let body = |index: usize| {
        let mut body: Body = array::from_fn(|part| ((7 * index + part + 1).pow(2) as f64).sin());
        body[0] = (1.0 + body[0]) / count as f64;
        body
    };
    (0..count).map(body).collect()
}

#[test]
fn every_setup_follows_the_reference() {
    for count in [1, 2, 301] {
        let bodies = scattered(count);
        let expected = leapfrog(&bodies, 2, 0.125, 0.25, 1.5);
        for (precision, tolerance) in PRECISIONS {
            let flags = "--steps 2 --dt 0.125 --softening 0.25 --gravity 1.5";
            let workload = load_bodies(&bodies, &format!("{flags} --precision {precision}"));
            for variant in VARIANTS {
                let mut by_split = HashMap::new();
                for setup in every_setup() {
                    let (_, csv) = setup.run(&workload, variant, 0);
                    let case = format!("{count} in {precision}, {variant} {setup}");
                    assert_near(&csv, &expected, tolerance, &case);
                    if setup.backend != Backend::Cpu {
                        let first = by_split.entry(setup.split).or_insert_with(|| csv.clone());
                        assert!(*first == csv, "{case}: some bits depend on the backend");
                    }
                }
            }
        }
    }
}

#[test]
fn the_body_after_the_last_whole_block_is_a_source_and_a_target() {
    let mut bodies = vec![[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]; 1025];
    bodies[1024][1] = 1.0;
    for precision in ["f32", "f64"] {
        // From rest, one step of length 1 leaves each velocity equal to the acceleration.
        let flags = format!("--steps 1 --dt 1 --softening 0.1 --precision {precision}");
        let workload = load_bodies(&bodies, &flags);
        let mut expected = vec![[1.0, 0.985185 / 2.0, 0.0, 0.0, 0.985185, 0.0, 0.0]; 1025];
        expected[1024] = [1.0, 1.0 - 1008.830 / 2.0, 0.0, 0.0, -1008.830, 0.0, 0.0];
        let tolerance = if precision == "f32" { 5e-6 } else { 5e-7 };
        for setup in a_few_setups() {
            for variant in VARIANTS {
                let (_, csv) = setup.run(&workload, variant, 0);
                let case = format!("{precision} {variant} {setup}");
                assert_near(&csv, &expected, tolerance, &case);
            }
        }
    }
}

/// Masses of 3/4 and 1/4 on an ellipse of period 2π, some time after they were farthest apart.
fn kepler(time: f64) -> [Body; 2] {
    let (eccentricity, minor_axis) = (0.6, 0.8);
    let mean_anomaly = TAU / 2.0 + time;
    let improve = |anomaly: f64, _| mean_anomaly + eccentricity * anomaly.sin();
    let (sine, cosine) = (0..100).fold(mean_anomaly, improve).sin_cos();
    let rate = 1.0 / (1.0 - eccentricity * cosine);
    let (x, y) = (cosine - eccentricity, minor_axis * sine);
    let (vx, vy) = (-sine * rate, minor_axis * cosine * rate);
    [(0.75, -0.25), (0.25, 0.75)].map(|(mass, share)| {
        let [x, y, vx, vy] = [x, y, vx, vy].map(|relative| share * relative);
        // The orbit is tilted, so that all three axes take part.
        [mass, x, 0.6 * y, 0.8 * y, vx, 0.6 * vy, 0.8 * vy]
    })
}

fn orbit(steps: u32, precision: &str) -> NBody {
    let dt = 5.0 / f64::from(steps);
    let flags = format!("--steps {steps} --dt {dt} --softening 1e-6 --precision {precision}");
    load_bodies(&kepler(0.0), &flags)
}

#[test]
fn two_bodies_follow_keplers_ellipse() {
    for (precision, _) in PRECISIONS {
        let workload = orbit(800, precision);
        for setup in a_few_setups() {
            for variant in VARIANTS {
                let (record, csv) = setup.run(&workload, variant, 0);
                let case = format!("{precision} {variant} {setup}");
                assert_near(&csv, &kepler(5.0), 3e-4, &case);
                let figure = |key: &str| record.result[key].as_f64().unwrap();
                assert!((figure("initial_energy") + 0.09375).abs() < 1e-7, "{case}");
                assert!(figure("energy_drift").abs() < 1e-4, "{case}");
                assert!(figure("momentum_drift") < 1e-5, "{case}");
            }
        }
    }
}

#[test]
fn half_the_step_gives_a_quarter_of_the_error() {
    let error = |steps| {
        let (_, csv) = Setup::alone(Backend::Cpu).run(&orbit(steps, "f64"), Variant::Tuned, 0);
        bodies_in(&csv)[1][2] - kepler(5.0)[1][2]
    };
    let ratio = error(500) / error(1000);
    assert!((ratio - 4.0).abs() < 0.01, "{ratio}");
}

#[test]
fn tuned_moves_positions_and_partial_sums_only_between_devices() {
    let workload = load("--bodies 100 --steps 3");
    let (array, log) = (100 * 16, 3 * 100 * 16);
    for setup in gpu_setups() {
        let traffic = setup.run(&workload, Variant::Tuned, 0).0.traffic;
        let busy = setup.split.split(',').filter(|&share| share != "0").count() as u64;
        let (positions, sums) = (3 * array * u64::from(busy > 1), 3 * array * (busy - 1));
        let (sent, received) = (positions + sums, positions * (busy - 1) + sums);
        let expected = match setup.backend {
            Backend::ZeroCopy => [0; 3],
            Backend::Peer => [2 * array, 2 * array + log, received],
            _ => [2 * array + received, 2 * array + log + sent, 0],
        };
        let (up, down) = (traffic.bytes_to_device, traffic.bytes_to_host);
        assert_eq!([up, down, traffic.bytes_peer], expected, "{setup}");
    }
}

#[test]
fn the_work_counters_are_what_zero_copy_moves() {
    // Shares of whole warps, so that the simulator counts no half-used sector.
    let workload = load("--bodies 320 --steps 2");
    for variant in VARIANTS {
        for split in ["100", "0,20,80"] {
            let backend = Backend::ZeroCopy;
            let (record, _) = Setup { backend, split }.run(&workload, variant, 0);
            let claimed = record.effort.bytes_touched;
            assert!(claimed >= 4 * 320 * 16 && record.effort.iterations == 2);
            if let Some(counted) = record.traffic.by_kernels {
                let counted = counted.host_read + counted.host_written;
                assert!(
                    claimed.abs_diff(counted) <= counted / 100,
                    "{variant} {split}: {claimed} claimed, {counted} counted"
                );
            }
        }
    }
}

fn assert_any_split_agrees_with_the_cpu(bodies: usize, precision: &str, tolerance: f64) {
    let flags = format!("--steps 1 --dt 1 --no-energy --precision {precision}");
    let workload = load_bodies(&scattered(bodies), &flags);
    let [alone, several, cpu] = a_few_setups();
    let run = |setup: Setup| setup.run(&workload, Variant::Tuned, 0).1;
    let expected = bodies_in(&run(cpu));
    for setup in [alone, several] {
        assert_near(&run(setup), &expected, tolerance, &format!("{setup}"));
    }
}

#[test]
fn large_tiles_are_paired_once_each() {
    // Just enough for one simulated card to take them: nine tiles in f64, the last of one body.
    assert_any_split_agrees_with_the_cpu(4097, "f64", 1e-12);
}

/// One verified run of `tuned`, on a simulated card with these settings.
fn on_card(workload: &NBody, settings: &str) -> Record {
    let devices = Devices::simulated(1, settings).unwrap();
    let set_up = Runner::set_up(workload, Variant::Tuned, Backend::Copy, Some(&devices));
    let mut runner = set_up.unwrap();
    runner.run().unwrap();
    runner.record().unwrap()
}

#[test]
fn large_tiles_in_f32_pass_the_check() {
    // Enough for a card of one multiprocessor to take them.
    let workload = load("--bodies 5121 --steps 1 --no-energy");
    let placement = on_card(&workload, "multiprocessors=1").placement;
    // Six tiles of 1,024 make 21 pairs.
    assert!(
        placement
            .iter()
            .any(|array| array.bytes == 21 * 2 * 1024 * 16)
    );
}

#[test]
fn a_small_card_takes_the_tile_pairs_in_batches() {
    let workload = load("--bodies 800 --steps 1");
    let run = |settings| on_card(&workload, settings).traffic.launches;
    // Ten tile pairs, three at a time, and each run is verified.
    assert_eq!(run("device-bytes=400000"), run("seed=0") + 2 * 3);
}

#[test]
#[ignore = "too many pairs for the simulator, so for a real card"]
fn large_tiles_in_batches_agree_with_the_cpu() {
    for (precision, tolerance) in PRECISIONS {
        assert_any_split_agrees_with_the_cpu(210_001, precision, tolerance);
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_bodies_follow_the_reference(
        count in prop_oneof![1..70usize, 255..259usize, 511..515usize, 767..771usize],
        steps in 1..3u32,
        dt in -0.2..0.2,
        softening in 0.1..1.0,
        (precision, tolerance) in prop::sample::select(&PRECISIONS[..]),
        variant in prop::sample::select(&VARIANTS[..]),
        setup in prop::sample::select(every_setup()),
        seed in 0..1000u64,
    ) {
        let bodies = scattered(count);
        let flags = format!("--steps {steps} --dt {dt} --softening {softening} --precision {precision}");
        let (_, csv) = setup.run(&load_bodies(&bodies, &flags), variant, seed);
        assert_near(&csv, &leapfrog(&bodies, steps, dt, softening, 1.0), tolerance, &flags);
    }
}
