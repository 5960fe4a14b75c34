//! Divergence, shuffles, votes and matches.

use copycost_sim::Launch;

use crate::rig::{Rig, WARPS};

/// Runs one warp, and gives its rows of 32 results.
fn run<const ROWS: usize>(entry: &str) -> [[u32; 32]; ROWS] {
    let results = Rig::new().apply((WARPS, entry), Launch::new(1, 32), &vec![0; 32 * ROWS]);
    results.unwrap().as_chunks().0.try_into().unwrap()
}

fn by_lane(value: impl Fn(u32) -> u32) -> [u32; 32] {
    std::array::from_fn(|lane| value(lane as u32))
}

#[test]
fn shuffles_keep_to_their_segments() {
    let [index, up, down, butterfly] = run("shuffles");
    assert_eq!(index, by_lane(|lane| 100 + lane / 8 * 8 + 3));
    assert_eq!(
        up,
        by_lane(|lane| 100 + if lane % 16 < 3 { lane } else { lane - 3 })
    );
    assert_eq!(
        down,
        by_lane(|lane| 100 + if lane < 27 { lane + 5 } else { lane })
    );
    assert_eq!(butterfly, by_lane(|lane| 100 + (lane ^ 6)));
}

#[test]
fn votes_and_matches_see_their_members() {
    let [ballot, verdicts, match_any, match_all, all_same] = run("votes");
    assert_eq!(ballot, [0x1111_1111; 32]);
    assert_eq!(verdicts, [0b110; 32]);
    assert_eq!(match_any, by_lane(|lane| 0xff << (lane / 8 * 8)));
    assert_eq!(
        match_all,
        by_lane(|lane| if lane < 16 { 0xffff } else { 0 })
    );
    assert_eq!(all_same, by_lane(|lane| (lane < 16).into()));
}

#[test]
fn a_shuffle_waits_for_members_in_another_branch() {
    let traded = by_lane(|lane| {
        if lane < 16 {
            2 * (lane + 16)
        } else {
            lane - 16
        }
    });
    assert_eq!(run("trade_across_branches"), [traded]);
}

#[test]
fn a_vote_does_not_wait_for_exited_lanes() {
    assert_eq!(
        run("vote_after_exits"),
        [by_lane(|lane| if lane < 5 { 0b11111 } else { 0 })]
    );
}

#[test]
fn lanes_rejoin_after_a_loop() {
    let next = |&n: &u32| (n != 1).then_some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
    let steps = by_lane(|lane| std::iter::successors(Some(lane + 1), next).count() as u32 - 1);
    assert_eq!(run("collatz"), [steps, [u32::MAX; 32]]);
}

#[test]
fn cooperative_groups_partition_a_warp() {
    let [tile_sums, next_active] = run("groups");
    assert_eq!(tile_sums, by_lane(|lane| lane / 8 * 64 + 28));
    assert_eq!(
        next_active,
        by_lane(|lane| if lane % 3 == 0 { (lane + 3) % 33 } else { 0 })
    );
}

#[test]
fn a_lock_is_fair_within_and_between_warps() {
    let found = Rig::new().apply((WARPS, "count_under_lock"), Launch::new(3, 70), &[0, 0]);
    assert_eq!(found.unwrap(), [0, 210]);
}
