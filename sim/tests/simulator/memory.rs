//! What kernels find in each memory space.

use bytemuck::bytes_of;
use copycost_sim::Launch;

use crate::rig::{MEMORY, Rig, rows};

#[test]
fn vectors_of_bytes_extend_their_signs() {
    let widened = rows::<[i8; 4], i32, 4>((MEMORY, "widen"), &[[1, -2, 3, -128], [127, 0, -1, 5]]);
    assert_eq!(widened, [[-128, 3, -2, 1], [5, -1, 0, 127]]);
}

#[test]
fn every_atomic_takes_effect() {
    let before = [0, 0, 0, 0, u32::MAX, 0, 0, 0, 0, 0, 0];
    let after = Rig::new().apply((MEMORY, "atomics"), Launch::new(2, 50), &before);
    assert_eq!(
        after.unwrap(),
        [
            4950,
            -49i32 as u32,
            99,
            0xff,
            !0xff,
            100,
            2,
            5,
            0,
            50,
            50f32.to_bits()
        ]
    );
}

#[test]
fn a_modules_variables_persist_on_each_card() {
    let mut rig = Rig::new();
    rig.launch(0, (MEMORY, "note_call"), Launch::new(1, 1), &[])
        .unwrap();
    for (card, expected) in [[22, 33, 55, 77], [20, 30, 50, 70]].into_iter().enumerate() {
        let out = rig.machine.allocate(card, 16).unwrap();
        rig.launch(
            card,
            (MEMORY, "read_variables"),
            Launch::new(1, 4),
            &[bytes_of(&out)],
        )
        .unwrap();
        assert_eq!(rig.download::<u32>(card, out, 4).unwrap(), expected);
    }
}

#[test]
fn calls_reach_local_and_shared_memory_through_generic_addresses() {
    let mut rig = Rig::new();
    let out = rig.machine.allocate(0, 16).unwrap();
    let table = [0u32, 1000, 2000, 3000, 4000];
    rig.launch(
        0,
        (MEMORY, "every_space"),
        Launch::new(1, 4),
        &[bytes_of(&out), &[5], bytes_of(&table)],
    )
    .unwrap();
    assert_eq!(
        rig.download::<u32>(0, out, 4).unwrap(),
        [1005, 2116, 3227, 4338]
    );
}

#[test]
fn a_switch_sends_each_lane_its_own_way() {
    let chosen = Rig::new().apply(
        (MEMORY, "choose"),
        Launch::new(1, 8),
        &[0, 1, 2, 3, 4, 5, 6, 9],
    );
    assert_eq!(chosen.unwrap(), [7, 21, 34, 42, 50, 0, 70, 9]);
}
