//! Access to the host's and other cards' memory, and the traffic that it makes.

use copycost_sim::LinkBytes;

use crate::rig::{Rig, assert_fails};

#[test]
fn a_warp_pays_once_for_each_sector_it_touches() {
    for (first_byte, stride, sectors) in [
        (0, 0, 1),
        (0, 1, 4),
        (4, 1, 5),
        (0, 2, 8),
        (0, 8, 32),
        (0, 9, 32),
    ] {
        let mut rig = Rig::new();
        let (from, to) = (rig.pin(&[1; 320]).unwrap(), rig.pin(&[0; 32]).unwrap());
        rig.gather(0, from.address + first_byte, to.address, stride);
        rig.machine.wait(0).unwrap();
        let expected = LinkBytes {
            host_read: 32 * sectors,
            host_written: 128,
            ..LinkBytes::default()
        };
        assert_eq!(rig.machine.link_bytes(0), expected, "stride {stride}");
    }
}

#[test]
fn copies_and_a_cards_own_memory_are_not_counted() {
    let mut rig = Rig::new();
    let (own, other) = (rig.upload(0, &[1u32; 32]), rig.upload(1, &[2u32; 32]));
    rig.machine.copy_between(0, own, other, 128).unwrap();
    rig.count(0, own);
    assert_eq!(rig.download::<u32>(0, own, 2).unwrap(), [34, 2]);
    assert_eq!(rig.machine.link_bytes(0), LinkBytes::default());
}

#[test]
fn peer_access_is_granted_one_way_and_counted() {
    let mut rig = Rig::new();
    let (on_0, on_1) = (rig.upload(0, &[1u32; 32]), rig.upload(1, &[2u32; 32]));
    rig.machine.enable_peer_access(0, 1).unwrap();
    rig.gather(0, on_1, on_0, 0);
    rig.gather(0, on_0, on_1, 1);
    assert_eq!(rig.download::<u32>(0, on_0, 32).unwrap(), [2; 32]);
    assert_eq!(
        rig.machine.link_bytes(0),
        LinkBytes {
            peer_read: 32,
            peer_written: 128,
            ..LinkBytes::default()
        }
    );

    rig.gather(1, on_0, on_1, 1);
    assert_fails(
        rig.machine.wait(1),
        700,
        "card 1 touches the memory of card 0 without peer access",
    );
    assert_fails(rig.machine.enable_peer_access(0, 1), 704, "already");
}

#[test]
fn peer_access_may_be_missing() {
    let capable = Rig::new().machine;
    assert_eq!(
        [0, 1, 2].map(|peer| capable.can_reach(0, peer)),
        [false, true, false]
    );

    let mut machine = Rig::with(|config| config.peer_access = false).machine;
    assert!(!machine.can_reach(0, 1));
    assert_fails(machine.enable_peer_access(0, 1), 217, "no peer access");
}

#[test]
fn atomics_on_a_peer_need_a_link_that_carries_them() {
    let count_on_peer = |peer_atomics| {
        let mut rig = Rig::with(|config| config.peer_atomics = peer_atomics);
        let counter = rig.upload(1, &[0u32]);
        rig.machine.enable_peer_access(0, 1).unwrap();
        rig.count(0, counter);
        rig.download::<u32>(0, counter, 1)
    };
    assert_eq!(count_on_peer(true).unwrap(), [32]);
    assert_fails(count_on_peer(false), 717, "a link without atomics");
}

#[test]
fn two_cards_may_not_share_an_atomic_in_host_memory() {
    for [first, second] in [[0, 1], [1, 0]] {
        let mut rig = Rig::new();
        let counter = rig.pin(&[0]).unwrap();
        rig.count(0, counter.address);
        rig.count(1, counter.address);
        rig.machine.wait(first).unwrap();
        assert_fails(
            rig.machine.wait(second),
            717,
            "both use atomics on one address",
        );
    }
}

#[test]
fn cards_may_take_turns_at_an_atomic_or_keep_to_their_own() {
    let mut rig = Rig::new();
    let counters = rig.pin(&[0, 0]).unwrap();
    rig.count(0, counters.address);
    rig.count(1, counters.address + 4);
    rig.machine.wait(0).unwrap();
    rig.count(1, counters.address);
    rig.machine.wait(1).unwrap();
    assert_eq!(rig.host_values(counters), [64, 32]);
    assert_eq!(
        rig.machine.link_bytes(0),
        LinkBytes {
            host_read: 32,
            host_written: 32,
            ..LinkBytes::default()
        }
    );
}
