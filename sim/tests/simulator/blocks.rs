//! Barriers, shared memory, grids and the order in which they run.

use bytemuck::bytes_of;
use copycost_sim::Launch;

use crate::rig::{BLOCKS, Rig, assert_fails};

fn up_to(end: u32) -> Vec<u32> {
    (0..end).collect()
}

fn seeded_rigs() -> impl Iterator<Item = Rig> {
    (0..5).map(|seed| Rig::with(|config| config.seed = seed))
}

fn cooperative(blocks: u32, threads: u32) -> Launch {
    let mut launch = Launch::new(blocks, threads);
    launch.cooperative = true;
    launch
}

#[test]
fn every_thread_of_a_three_dimensional_grid_runs() {
    let mut launch = Launch::new(1, 1);
    (launch.blocks, launch.threads) = ([6, 5, 4], [5, 3, 3]);
    for mut rig in seeded_rigs() {
        assert_eq!(
            rig.apply((BLOCKS, "coordinates"), launch, &[0; 5400])
                .unwrap(),
            up_to(5400)
        );
    }
}

#[test]
fn the_seed_alone_decides_the_order_of_blocks_and_warps() {
    for launch in [Launch::new(1, 1024), Launch::new(32, 32)] {
        let order = |seed| {
            let mut rig = Rig::with(|config| config.seed = seed);
            rig.apply((BLOCKS, "roll_call"), launch, &[0; 33])
                .unwrap()
                .split_off(1)
        };
        assert_eq!(order(1), order(1));
        assert_ne!(order(1), order(2));
        let mut warps = order(1);
        warps.sort();
        assert_eq!(warps, up_to(32));
    }
}

#[test]
fn dynamic_shared_memory_follows_the_static() {
    let mut launch = Launch::new(1, 100);
    launch.shared_bytes = 400;
    let reversed = Rig::new().apply((BLOCKS, "reverse"), launch, &up_to(100));
    assert!(reversed.unwrap().into_iter().eq((0..100).rev()));

    launch.shared_bytes = 396;
    assert_fails(
        Rig::new().apply((BLOCKS, "reverse"), launch, &up_to(100)),
        700,
        "shared memory",
    );
}

#[test]
fn barriers_count_the_votes_of_threads_that_remain() {
    for mut rig in seeded_rigs() {
        assert_eq!(
            rig.apply((BLOCKS, "barrier_votes"), Launch::new(1, 160), &[9; 3])
                .unwrap(),
            [7, 1, 0]
        );
    }
}

#[test]
fn a_named_barrier_joins_only_some_warps() {
    for mut rig in seeded_rigs() {
        let squares = rig.apply((BLOCKS, "hand_over"), Launch::new(1, 128), &[0; 32]);
        assert!(
            squares
                .unwrap()
                .into_iter()
                .eq((0..32).map(|lane| lane * lane))
        );
    }
}

#[test]
fn cub_sorts_and_scans() {
    let keys: Vec<u32> = (0..256u32)
        .map(|index| index.wrapping_mul(2_654_435_761) >> 9)
        .collect();
    let mut sums = keys.clone();
    sums.sort();
    (1..256).for_each(|index| sums[index] += sums[index - 1]);
    for mut rig in seeded_rigs() {
        assert_eq!(
            rig.apply((BLOCKS, "sort_and_sum"), Launch::new(1, 128), &keys)
                .unwrap(),
            sums
        );
    }
}

#[test]
fn a_cooperative_grid_synchronises() {
    let mut rotated = up_to(16 * 256);
    rotated.rotate_left(3 * 256);
    for mut rig in seeded_rigs() {
        let values = rig.upload(0, &up_to(16 * 256));
        for rounds in [1u32, 2] {
            rig.launch(
                0,
                (BLOCKS, "rotate"),
                cooperative(16, 256),
                &[bytes_of(&values), bytes_of(&rounds)],
            )
            .unwrap();
        }
        assert_eq!(rig.download::<u32>(0, values, 16 * 256).unwrap(), rotated);
    }
}

#[test]
fn a_grid_synchronises_only_if_it_is_cooperative_and_fits() {
    let mut rig = Rig::new();
    let values = rig.upload(0, &up_to(17 * 256));
    let arguments = [bytes_of(&values), bytes_of(&1u32)];
    assert_fails(
        rig.launch(0, (BLOCKS, "rotate"), cooperative(17, 256), &arguments),
        720,
        "holds 16",
    );

    rig.launch(0, (BLOCKS, "rotate"), Launch::new(2, 256), &arguments)
        .unwrap();
    assert_fails(rig.machine.wait(0), 719, "not cooperative");
}

#[test]
fn residency_follows_block_size_and_launch_bounds() {
    let machine = Rig::with(|config| config.multiprocessors = 3).machine;
    let resident =
        |entry, threads| machine.resident_blocks(&machine.load(BLOCKS, entry).unwrap(), threads);
    assert_eq!(
        [0, 1, 65, 1024, 1025].map(|threads| resident("rotate", threads)),
        [0, 96, 63, 6, 0]
    );
    assert_eq!(resident("sort_and_sum", 256), 0);
}

#[test]
fn launches_past_the_limits_are_refused() {
    let refuses = |entry, change: fn(&mut Launch), words| {
        let mut launch = Launch::new(1, 32);
        change(&mut launch);
        assert_fails(Rig::new().apply((BLOCKS, entry), launch, &[0]), 1, words);
    };
    refuses(
        "reverse",
        |launch| launch.blocks[0] = 0,
        "a grid of [0, 1, 1]",
    );
    refuses(
        "reverse",
        |launch| launch.blocks[1] = 65_536,
        "a grid of [1, 65536, 1]",
    );
    refuses(
        "reverse",
        |launch| launch.threads = [1, 1, 65],
        "a block of [1, 1, 65]",
    );
    refuses("reverse", |launch| launch.threads[1] = 33, "1056 threads");
    refuses(
        "reverse",
        |launch| launch.shared_bytes = 48 << 10,
        "49168 bytes of shared memory",
    );
    refuses(
        "sort_and_sum",
        |launch| launch.threads[0] = 129,
        "the limit is 128",
    );
}

#[test]
fn arguments_must_match_the_parameters() {
    let launch = |arguments: &[&[u8]]| {
        Rig::new().launch(0, (BLOCKS, "rotate"), Launch::new(1, 1), arguments)
    };
    assert_fails(launch(&[&[0; 8]]), 1, "1 arguments for 2 parameters");
    assert_fails(launch(&[&[0; 8], &[0; 8]]), 1, "argument 1 has 8 bytes");
}
