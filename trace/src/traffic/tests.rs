//! Access patterns whose requests can be counted by hand.

use std::num::NonZeroU32;

use super::{Accesses, Caches, Traffic, pass};
use crate::{
    access::{Access, Kind, Shape, Tally},
    file::{Ending, Event, Heading, Launch, Occupancy, Writer},
};

const CACHES: Caches = Caches {
    multiprocessors: 4,
    l1_bytes: 32 << 10,
    tlb_bytes: 8 << 20,
};

/// One instruction of a warp, whose lanes each access an item `stride` bytes after the last.
fn instruction(block: u32, shape: Shape, first: u64, stride: u64) -> Vec<Access> {
    let record = |lane: u64, threads: u32, repeats: u32| Access {
        address: first + lane * stride,
        block,
        shape: Shape(shape.0 | u32::from(lane == 0) << 5 | (32 - threads) << 6 | repeats << 11),
    };
    match stride {
        0 => vec![record(0, 32, 31)],
        _ if stride == shape.thread_bytes() => vec![record(0, 32, 0)],
        _ => (0..32).map(|lane| record(lane, 1, 0)).collect(),
    }
}

fn word(kind: Kind) -> Shape {
    Shape::of(kind, 4)
}

/// Of one launch on one buffer of 1 GiB.
fn trace(
    blocks: u32,
    most_blocks: Option<u32>,
    of_block: impl Fn(u32) -> Vec<Vec<Access>>,
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = Writer::new(&mut file, &Heading::default());
    let (array, address, bytes) = ("buffer".into(), 0, 1 << 30);
    writer.event(&Event::Allocate {
        array,
        address,
        bytes,
    });
    let launch = Launch::new(
        "kernel".into(),
        [blocks, 1, 1],
        most_blocks.and_then(NonZeroU32::new),
    )
    .unwrap();
    let traced = (0..blocks).step_by(launch.period.get() as usize);
    writer.event(&Event::Launch(launch));
    // Backwards, since the order of blocks in a trace must not matter.
    (traced.rev().flat_map(of_block).flatten()).for_each(|access| writer.access(access));
    writer.tally(&Tally::default());
    writer.finish(&Ending::default()).unwrap();
    file
}

fn accesses(blocks: u32, of_block: impl Fn(u32) -> Vec<Vec<Access>>) -> Accesses {
    Traffic::of(&*trace(blocks, None, of_block), CACHES)
        .unwrap()
        .launches[0]
        .buffers[&0]
}

#[test]
fn l1_serves_a_multiprocessors_own_reads_again_but_not_anothers() {
    let nine_taps = |block| {
        (0..9)
            .map(|tap| instruction(block, word(Kind::Load), 4 * tap, 4))
            .collect()
    };
    let one = accesses(1, nine_taps);
    assert_eq!(
        (one.sectors_read, one.line_reads, one.half_line_reads),
        (5.0, 1.0, 1.0)
    );
    assert_eq!(accesses(40, nine_taps).sectors_read, 4.0 * 5.0);
}

#[test]
fn l1_serves_no_read_that_bypasses_it_or_exceeds_it() {
    let twice = |lines: u64, shape| {
        let pass = || (0..lines).map(move |line| instruction(0, shape, 128 * line, 4));
        accesses(1, |_| pass().chain(pass()).collect()).line_reads
    };
    assert_eq!(twice(256, word(Kind::Load)), 256.0);
    assert_eq!(twice(257, word(Kind::Load)), 514.0);
    assert_eq!(twice(1, word(Kind::Load).bypassing_l1(true)), 2.0);
}

#[test]
fn each_run_of_written_bytes_is_a_request_and_a_whole_sector_can_be_read_back() {
    let written = |first, stride| {
        let both = [Kind::Store, Kind::Load].map(|kind| instruction(0, word(kind), first, stride));
        let counts = accesses(1, |_| both.to_vec());
        [
            counts.line_writes,
            counts.half_line_writes,
            counts.partial_writes,
            counts.sectors_read,
        ]
    };
    assert_eq!(written(0, 4), [1.0, 0.0, 0.0, 0.0]);
    assert_eq!(written(4, 4), [0.0, 3.0, 0.0, 2.0]);
    assert_eq!(written(0, 8), [0.0, 0.0, 32.0, 8.0]);
}

#[test]
fn only_dependent_loads_that_miss_make_a_chain_and_waves_add_up() {
    let chain = |blocks, is_dependent, step: u64| {
        let shape = word(Kind::Load).dependent(is_dependent);
        let loads = |block| {
            (0..10)
                .map(|hop| instruction(block, shape, u64::from(block) * 2048 + step * hop, 0))
                .collect()
        };
        accesses(blocks, loads).dependent_loads
    };
    assert_eq!(
        [chain(1, true, 128), chain(1, false, 128), chain(1, true, 0)],
        [10.0, 1.0, 1.0]
    );
    // Four multiprocessors hold 32 blocks each.
    assert_eq!(chain(3 * 128, true, 128), 30.0);
}

#[test]
fn scattered_rows_miss_the_tlb_and_a_stream_does_not() {
    let misses = |line_of: fn(u32) -> u32| {
        let load = |block| {
            vec![instruction(
                block,
                word(Kind::Load),
                128 * u64::from(line_of(block)),
                4,
            )]
        };
        accesses(4096, load).tlb_misses / 4096.0
    };
    assert_eq!(misses(|block| 1024 * block), 0.0);
    let scattered = misses(|block| scrambled(block) >> 9);
    assert!((0.9..1.1).contains(&scattered), "{scattered}");
}

fn scrambled(number: u32) -> u32 {
    let mixed = number.wrapping_mul(0x9e37_79b1);
    (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b)
}

#[test]
fn atomics_take_turns_only_on_one_line_and_by_the_thread_unless_aggregated() {
    let turns = |step: u64, is_aggregatable| {
        let shape = word(Kind::Atomic).aggregatable(is_aggregatable);
        let counts = accesses(100, |block| {
            vec![instruction(block, shape, step * u64::from(block), 0)]
        });
        [counts.atomics, counts.serial_atomics]
    };
    assert_eq!(turns(0, true), [100.0, 100.0]);
    assert_eq!(turns(128, true), [100.0, 1.0]);
    assert_eq!(turns(0, false), [3200.0, 3200.0]);
}

#[test]
fn an_atomic_takes_a_turn_for_each_thread_on_its_busiest_address() {
    let counts = |word_of: fn(u64) -> u64| {
        let lane = |lane| Access {
            address: 4 * word_of(lane),
            ..instruction(0, word(Kind::Atomic), 0, 8)[lane as usize]
        };
        let counts = accesses(1, |_| vec![(0..32).map(lane).collect()]);
        [counts.atomics, counts.serial_atomics]
    };
    assert_eq!(counts(|lane| lane), [2.0, 1.0]);
    assert_eq!(counts(|lane| lane % 16), [2.0, 2.0]);
    assert_eq!(counts(|lane| lane % 16 * 2), [32.0, 2.0]);
    assert_eq!(counts(|lane| lane.min(7)), [4.0, 25.0]);
}

#[test]
fn volatile_loads_take_turns_as_atomics_do_and_a_waves_steps_overlap() {
    let turns = |blocks, lines: u64, is_volatile| {
        let shape = word(Kind::Load).bypassing_l1(true).volatile(is_volatile);
        let load = |block, line| instruction(block, shape.dependent(true), 128 * line, 0);
        let sweep = |block| (0..lines).map(|line| load(block, line)).collect();
        accesses(blocks, sweep).serial_atomics
    };
    assert_eq!([turns(100, 1, true), turns(100, 1, false)], [100.0, 0.0]);
    // Many busy lines take twice as long as one. Four multiprocessors hold 32 blocks each.
    assert_eq!([turns(128, 64, true), turns(256, 64, true)], [255.0, 510.0]);
}

#[test]
fn a_block_that_stores_only_at_its_end_has_one_such_step_for_each_wave() {
    let store_steps = |blocks, stores_each_hop: bool| {
        let hop = |block: u32, hop: u64| {
            let line = 128 * (10 * u64::from(block) + hop);
            let load = instruction(block, word(Kind::Load).dependent(true), line, 4);
            let store = instruction(block, word(Kind::Store), line, 4);
            [load]
                .into_iter()
                .chain((stores_each_hop || hop == 9).then_some(store))
        };
        let file = trace(blocks, None, |block| {
            (0..10).flat_map(|index| hop(block, index)).collect()
        });
        Traffic::of(&*file, CACHES).unwrap().launches[0].store_steps
    };
    assert_eq!(
        [
            store_steps(128, false),
            store_steps(384, false),
            store_steps(128, true)
        ],
        [1.0, 3.0, 10.0]
    );
}

#[test]
fn the_first_wave_goes_on_to_an_atomic_that_a_load_of_one_word_guards() {
    let atomics = |blocks, stride| {
        let guard = word(Kind::Load).guarding_atomic();
        accesses(blocks, |block| vec![instruction(block, guard, 0, stride)]).serial_atomics
    };
    // Four multiprocessors hold 32 blocks each.
    assert_eq!(
        [atomics(100, 0), atomics(1000, 0), atomics(100, 4)],
        [3200.0, 4096.0, 0.0]
    );
}

#[test]
fn multiprocessors_take_turns_on_each_line_that_they_read_together() {
    let turns = |step: u64| {
        let shape = word(Kind::Load).dependent(true);
        let line = |block, hop| 128 * (step * u64::from(block) + hop);
        let loads = |block| {
            (0..10)
                .map(|hop| instruction(block, shape, line(block, hop), 4))
                .collect()
        };
        accesses(100, loads).serial_reads
    };
    // Each of the four reads a line once, and its L1 serves its other blocks. A step of one line has half turns.
    assert_eq!([turns(0), turns(10)], [20.0, 10.0]);

    let polls = |block| {
        vec![instruction(
            block,
            word(Kind::Load).bypassing_l1(true),
            0,
            0,
        )]
    };
    assert_eq!(accesses(100, polls).serial_reads, 200.0);
}

#[test]
fn requests_that_follow_each_other_within_a_half_line_merge() {
    let sectors = |kind, order: [u64; 4]| {
        let bytes = |sector| instruction(0, Shape::of(kind, 1), 32 * sector, 1);
        let by_warp = |(warp, sector): (u32, u64)| {
            let mut records = bytes(sector);
            records.iter_mut().for_each(|one| one.shape.0 |= warp << 23);
            records
        };
        let counts = accesses(1, |_| (0..).zip(order).map(by_warp).collect());
        counts.half_line_reads + counts.half_line_writes
    };
    let [in_order, apart] = [[0, 1, 2, 3], [0, 2, 1, 3]];
    assert_eq!(
        [in_order, apart].map(|order| sectors(Kind::Load, order)),
        [2.0, 4.0]
    );
    assert_eq!(
        [in_order, apart].map(|order| sectors(Kind::Store, order)),
        [2.5, 4.0]
    );
}

#[test]
fn sectors_merge_only_while_a_block_is_young() {
    let hop = |hop: u64| {
        let bytes = Shape::of(Kind::Load, 1);
        [(bytes.dependent(true), 0), (bytes, 32)]
            .map(|(shape, offset)| instruction(0, shape, 128 * hop + offset, 1))
    };
    let counts = accesses(1, |_| (0..10).flat_map(hop).collect());
    assert_eq!(counts.half_line_reads, 4.0 + 2.0 * 6.0);
}

#[test]
fn scattered_bytes_of_one_aligned_word_are_one_write() {
    let writes = |stride| {
        let bytes = |block| vec![instruction(block, Shape::of(Kind::Store, 1), 0, stride)];
        accesses(1, bytes).partial_writes
    };
    assert_eq!([writes(2), writes(8)], [8.0, 32.0]);
}

/// Two stores to neighbouring fields. Gives the packets, and the further ones under congestion.
fn field_writes(store: Shape, stride: u64, between: Option<Shape>) -> [f64; 2] {
    let field = |offset| {
        let load = between.map(|shape| instruction(0, shape, 1 << 20, 4));
        [instruction(0, store, offset, stride)]
            .into_iter()
            .chain(load)
    };
    let offsets = [0, store.thread_bytes()];
    let counts = accesses(1, |_| offsets.into_iter().flat_map(field).collect());
    let packets = counts.line_writes + counts.half_line_writes + counts.partial_writes;
    [packets, counts.congested_writes].map(|count| (100.0 * count).round() / 100.0)
}

#[test]
fn stores_over_more_lines_merge_less_once_writes_queue_and_at_once_after_a_barrier() {
    let store = word(Kind::Store);
    // Merged, they are 2 whole lines or 32 packets. Apart they are 64 packets.
    assert_eq!(field_writes(store, 8, None), [2.62, 1.8]);
    assert_eq!(field_writes(store, 16, None), [32.32, 27.2]);
    assert_eq!(
        field_writes(store.following_barrier(true), 16, None),
        [59.2, 0.0]
    );
}

#[test]
fn successive_stores_merge_unless_a_wait_a_branch_or_many_lines_come_between() {
    let (store, load) = (word(Kind::Store), word(Kind::Load));
    assert_eq!(
        field_writes(store, 8, Some(load)),
        field_writes(store, 8, None)
    );
    assert_eq!(
        field_writes(store, 8, Some(load.dependent(true))),
        [64.0, 0.0]
    );
    assert_eq!(field_writes(store, 128, None), [64.0, 0.0]);

    let apart = |_| {
        [0, 4]
            .map(|first| instruction(0, word(Kind::Store).first_store(true), first, 8))
            .into()
    };
    assert_eq!(accesses(1, apart).partial_writes, 64.0);

    let flag = accesses(100, |block| {
        vec![instruction(block, word(Kind::Store), 0, 0)]
    });
    assert_eq!(flag.half_line_writes, 4.0);
    let one_warps_loop = accesses(1, |_| {
        vec![instruction(0, store.first_store(true), 0, 4); 100]
    });
    assert_eq!(one_warps_loop.line_writes, 100.0);
}

#[test]
fn a_sample_stands_for_its_whole_launch() {
    let stream = |block| {
        vec![instruction(
            block,
            word(Kind::Load).dependent(true),
            128 * u64::from(block),
            4,
        )]
    };
    let whole = accesses(12_800, stream);
    for (most_blocks, most_records) in [(Some(1000), usize::MAX), (None, 1000)] {
        let traffic =
            pass::read(&*trace(12_800, most_blocks, stream), CACHES, most_records).unwrap();
        let sampled = traffic.launches[0].buffers[&0];
        assert!((sampled.line_reads - whole.line_reads).abs() < 1e-6);
        assert!((sampled.dependent_loads - whole.dependent_loads).abs() < 1e-6);
    }
}

#[test]
fn a_sparse_sample_still_shows_all_turns_on_one_counter() {
    let add = |block| {
        vec![instruction(
            block,
            word(Kind::Atomic).aggregatable(true),
            0,
            0,
        )]
    };
    for most_blocks in [16, 256, 4096] {
        let traffic = Traffic::of(&*trace(1 << 20, Some(most_blocks), add), CACHES).unwrap();
        let share = traffic.launches[0].buffers[&0].serial_atomics / f64::from(1 << 20);
        assert!((0.99..1.01).contains(&share), "{most_blocks}: {share}");
    }
}

#[test]
fn a_kernel_that_may_repeat_loads_keeps_only_what_it_reads_from_being_mapped() {
    let may_be_mapped = |may_repeat_loads, kind| {
        let mut file = Vec::new();
        let mut writer = Writer::new(&mut file, &Heading::default());
        let (array, address, bytes) = ("buffer".into(), 0, 128);
        writer.event(&Event::Allocate {
            array,
            address,
            bytes,
        });
        writer.event(&Event::Upload { to: address, bytes });
        let mut launch = Launch::new("kernel".into(), [1; 3], None).unwrap();
        launch.occupancy = Some(Occupancy {
            blocks_per_multiprocessor: 1,
            shared_bytes: 0,
            may_repeat_loads,
        });
        writer.event(&Event::Launch(launch));
        writer.access(instruction(0, word(kind), 0, 4)[0]);
        writer.tally(&Tally::default());
        writer.finish(&Ending::default()).unwrap();
        Traffic::of(&*file, CACHES).unwrap().buffers[0].may_be_mapped()
    };
    assert!(!may_be_mapped(true, Kind::Load));
    assert!(may_be_mapped(true, Kind::Store) && may_be_mapped(false, Kind::Load));
}

#[test]
fn a_launch_may_race_if_it_polls_what_it_writes_or_loads_what_its_atomics_change() {
    let may_race = |shapes: [Shape; 2]| {
        let file = trace(2, None, |block| {
            shapes.map(|shape| instruction(block, shape, 0, 4)).into()
        });
        Traffic::of(&*file, CACHES).unwrap().launches[0].may_race
    };
    let [load, store, atomic] = [Kind::Load, Kind::Store, Kind::Atomic].map(word);
    let poll = load.bypassing_l1(true);
    assert_eq!(
        [
            [poll, store],
            [load, atomic],
            [load, store],
            [poll, load],
            [atomic, store]
        ]
        .map(may_race),
        [true, true, false, false, false]
    );
}
