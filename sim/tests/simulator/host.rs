//! Allocation, pinning, copies, queues and injected failures.

use copycost_sim::{Kernel, Machine};

use crate::rig::{Rig, assert_fails};

const _: () = {
    const fn is_send<T: Send>() {}
    const fn is_shareable<T: Clone + Send + Sync>() {}
    is_send::<Machine>();
    is_shareable::<Kernel>();
};

#[test]
fn a_kernel_runs_only_when_its_own_card_is_awaited() {
    let mut rig = Rig::new();
    let counter = rig.pin(&[0]).unwrap();
    rig.count(0, counter.address);
    rig.machine.wait(1).unwrap();
    assert_eq!(rig.host_values(counter), [0]);
    rig.machine.wait(0).unwrap();
    assert_eq!(rig.host_values(counter), [32]);
}

#[test]
fn copies_of_pinned_memory_are_deferred_too() {
    let mut rig = Rig::new();
    let (array, device) = (
        rig.pin(&[1, 2]).unwrap(),
        rig.machine.allocate(0, 4).unwrap(),
    );
    // SAFETY: the rig keeps the array's eight bytes alive, and nothing else uses them meanwhile.
    unsafe {
        rig.machine
            .copy_to_device(0, device, array.host, 4)
            .unwrap();
        rig.machine
            .copy_to_host(0, array.host.add(4), device, 4)
            .unwrap();
        array.host.write(7);
    }
    assert_eq!(rig.host_values(array), [7, 2]);
    rig.machine.wait(0).unwrap();
    assert_eq!(rig.host_values(array), [7, 7]);
}

#[test]
fn an_upload_takes_unpinned_memory_at_once_and_keeps_its_place_in_the_queue() {
    let mut rig = Rig::new();
    let (device, mut value) = (rig.upload(0, &[0u32]), vec![5u32]);
    rig.count(0, device);
    // SAFETY: the vector has four bytes.
    unsafe {
        rig.machine
            .copy_to_device(0, device, value.as_ptr().cast(), 4)
    }
    .unwrap();
    value[0] = 6;
    assert_eq!(rig.download::<u32>(0, device, 1).unwrap(), [5]);
}

#[test]
fn unwritten_bytes_may_move_between_cards_but_not_to_the_host() {
    let mut rig = Rig::new();
    let (ones, partial) = (
        rig.upload(0, &[1u8; 10]),
        rig.machine.allocate(0, 100).unwrap(),
    );
    let other = rig.upload(1, &[2u8; 105]);
    rig.machine.copy_between(0, partial + 60, ones, 10).unwrap();
    rig.machine
        .copy_between(0, other + 5, partial, 100)
        .unwrap();
    assert_eq!(rig.download::<u8>(0, other + 65, 10).unwrap(), [1; 10]);
    assert_fails(rig.download::<u8>(0, other, 6), 700, "byte 5 of");
    assert_fails(rig.download::<u8>(0, other + 65, 11), 700, "byte 75 of");

    let pinned = rig.pin(&[0]).unwrap();
    // SAFETY: the rig keeps the array's four bytes alive.
    unsafe { rig.machine.copy_to_host(0, pinned.host, partial, 4) }.unwrap();
    assert_fails(rig.machine.wait(0), 700, "never written");
}

#[test]
fn releasing_memory_that_queued_work_uses_fails_that_work() {
    let mut rig = Rig::new();
    let (device, pinned) = (rig.upload(0, &[0u32]), rig.pin(&[0]).unwrap());
    rig.count(0, device);
    rig.count(1, pinned.address);
    rig.machine.free(device).unwrap();
    rig.machine.unpin(pinned.host).unwrap();
    for card in [0, 1] {
        assert_fails(rig.machine.wait(card), 700, "freed or unpinned");
    }
    assert_eq!(rig.host_values(pinned), [0]);
}

#[test]
fn bad_calls_are_refused() {
    let mut rig = Rig::new();
    let (device, pinned) = (rig.upload(0, &[0u32; 2]), rig.pin(&[0; 2]).unwrap());
    assert_fails(rig.download::<u32>(0, device, 3), 1, "copy: out of bounds");
    let machine = &mut rig.machine;
    assert_fails(machine.allocate(2, 4), 101, "no card 2");
    assert_fails(machine.allocate(0, 0), 1, "0 bytes");
    assert_fails(machine.free(device + 4), 1, "no allocation starts");
    assert_fails(machine.free(pinned.address), 1, "no allocation starts");
    assert_fails(
        machine.unpin(pinned.host.wrapping_add(4)),
        713,
        "no pinned range starts",
    );
    // SAFETY: these are the last four of the array's bytes, which the rig keeps alive.
    assert_fails(
        unsafe { machine.pin(pinned.host.add(4), 4) },
        712,
        "already pinned",
    );
    machine.free(device).unwrap();
    assert_fails(machine.free(device), 1, "no allocation starts");
}

#[test]
fn memory_runs_out_and_comes_back() {
    let mut rig = Rig::with(|config| (config.device_bytes, config.pinned_bytes) = (100, 8));
    let devices = [0, 1].map(|card| rig.machine.allocate(card, 60).unwrap());
    let pinned = rig.pin(&[0]).unwrap();
    assert_fails(
        rig.machine.allocate(0, 41),
        2,
        "out of device memory: 41 bytes",
    );
    assert_fails(rig.pin(&[0; 2]), 2, "out of pinned host memory: 8 bytes");
    assert_eq!(rig.machine.bytes_in_use(), 124);

    devices
        .into_iter()
        .for_each(|device| rig.machine.free(device).unwrap());
    rig.machine.unpin(pinned.host).unwrap();
    assert_eq!(rig.machine.bytes_in_use(), 0);
    assert!(rig.machine.allocate(0, 100).is_ok() && rig.pin(&[0; 2]).is_ok());
}

#[test]
fn a_failing_launch_keeps_earlier_work_and_discards_later() {
    let mut rig = Rig::with(|config| config.failing_launch = Some(1));
    let counter = rig.pin(&[0]).unwrap();
    (0..3).for_each(|_| rig.count(0, counter.address));
    assert_fails(rig.machine.wait(0), 719, "launch 1 fails");
    assert_eq!(rig.host_values(counter), [32]);

    rig.count(0, counter.address);
    rig.machine.wait(0).unwrap();
    assert_eq!(rig.host_values(counter), [64]);
}
