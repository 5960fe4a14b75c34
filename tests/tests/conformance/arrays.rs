//! Under every backend, arrays behave like plain vectors, and move no more than they must.

use std::ops::Range;

use copycost_common::{Backend, Devices, HostBuffer, Memory};
use proptest::prelude::*;

use crate::{
    kernels::{add, fill},
    setups::{Setup, gpu_setups, seeded},
};

const LENGTH: usize = 70;

#[derive(Clone, Debug)]
enum Action {
    AddOtherArray { device: usize },
    Fill { device: usize, value: u32 },
    SendToHost,
    HostRead,
    HostIncrement,
    HostFill(u32),
}

/// An action on a range of one of two arrays.
fn step() -> impl Strategy<Value = (Action, bool, Range<usize>)> {
    let action = prop_oneof![
        4 => (0..6usize).prop_map(|device| Action::AddOtherArray { device }),
        1 => (0..6usize, any::<u32>()).prop_map(|(device, value)| Action::Fill { device, value }),
        2 => Just(Action::SendToHost),
        1 => Just(Action::HostRead),
        1 => Just(Action::HostIncrement),
        1 => any::<u32>().prop_map(Action::HostFill),
    ];
    let range = (0..LENGTH, 0..LENGTH).prop_map(|(a, b)| a.min(b)..a.max(b) + 1);
    (action, any::<bool>(), range)
}

fn follow(steps: &[(Action, bool, Range<usize>)], memory: &Memory) {
    let mut pairs = ["first", "second"].map(|name| {
        (
            memory.array::<u32>(name, LENGTH).unwrap(),
            vec![0u32; LENGTH],
        )
    });
    let gpu = |device: usize| &memory.gpus()[device % memory.gpus().len()];
    for (action, swap, range) in steps {
        pairs.swap(0, usize::from(*swap));
        let [(array, model), (other, other_model)] = &mut pairs;
        let (model, range) = (&mut model[range.clone()], || range.clone());
        match *action {
            Action::AddOtherArray { device } => {
                let gpu = gpu(device);
                add(
                    gpu,
                    other.read(gpu, range()).unwrap(),
                    array.write(gpu, range()).unwrap(),
                );
                model
                    .iter_mut()
                    .zip(&other_model[range()])
                    .for_each(|(to, from)| *to = to.wrapping_add(*from));
            }
            Action::Fill { device, value } => {
                fill(
                    gpu(device),
                    array.overwrite(gpu(device), range()).unwrap(),
                    value,
                );
                model.fill(value);
            }
            Action::SendToHost => array.send_to_host(range()).unwrap(),
            Action::HostRead => assert_eq!(array.host(range()).unwrap(), model),
            Action::HostIncrement => {
                let items = array.host_mut(range()).unwrap().iter_mut().chain(model);
                items.for_each(|item| *item = item.wrapping_add(1));
            }
            Action::HostFill(value) => {
                array.host_overwrite(range()).unwrap().fill(value);
                model.fill(value);
            }
        }
    }
    for (array, model) in &mut pairs {
        assert_eq!(array.host(..).unwrap(), model);
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_sequence_of_users_sees_what_a_vector_would_hold(steps in prop::collection::vec(step(), 1..40), seed: u64) {
        for setup in gpu_setups() {
            setup.with_devices(seed, |devices| follow(&steps, &Memory::new(setup.backend, devices).unwrap()));
        }
    }
}

#[test]
fn only_stale_ranges_move_and_each_by_its_backends_route() {
    // Bytes to a device, to the host, and between devices.
    let expected = [
        (Backend::ZeroCopy, [0, 0, 0]),
        (Backend::Copy, [80, 80, 0]),
        (Backend::Peer, [40, 40, 40]),
    ];
    for (backend, moved) in expected {
        Setup::new(backend, "50,50").with_devices(0, |devices| {
            let memory = Memory::new(backend, devices).unwrap();
            let [first, second] = memory.gpus() else {
                unreachable!()
            };
            let [mut from, mut to] =
                ["from", "to"].map(|name| memory.array::<u32>(name, LENGTH).unwrap());
            let totals = || {
                let traffic = memory.traffic();
                [
                    traffic.bytes_to_device,
                    traffic.bytes_to_host,
                    traffic.bytes_peer,
                ]
            };
            let before = totals();

            fill(first, from.overwrite(first, ..).unwrap(), 7);
            for _ in 0..2 {
                add(
                    second,
                    from.read(second, 20..30).unwrap(),
                    to.write(second, 0..10).unwrap(),
                );
            }
            assert_eq!(to.host(9..11).unwrap(), [14, 0]);
            to.host(..).unwrap();

            let after = totals();
            assert_eq!(
                [0, 1, 2].map(|way| after[way] - before[way]),
                moved,
                "{backend}"
            );
        });
    }
}

#[test]
fn memory_outlives_the_kernels_that_use_it() {
    for setup in gpu_setups() {
        setup.with_devices(0, |devices| {
            let memory = Memory::new(setup.backend, devices).unwrap();
            let gpu = memory.gpus().last().unwrap();
            let mut sums = memory.array::<u32>("sums", LENGTH).unwrap();
            {
                let buffer = HostBuffer::new("fives", LENGTH, |items| items.fill(5)).unwrap();
                let mut input = memory
                    .input(&buffer, &vec![0..LENGTH; setup.devices()])
                    .unwrap();
                let mut scratch = memory.scratch("twos", gpu, LENGTH).unwrap();
                fill(gpu, scratch.write(), 2);
                add(gpu, scratch.read(), sums.write(gpu, ..).unwrap());
                drop(scratch);
                add(
                    gpu,
                    input.read(gpu, ..).unwrap(),
                    sums.write(gpu, ..).unwrap(),
                );
            }
            assert_eq!(sums.host(..).unwrap(), [7; LENGTH], "{setup}");
        });
    }
}

#[test]
fn an_input_is_never_pinned_and_pageable_at_once() {
    Setup::alone(Backend::Copy).with_devices(0, |devices| {
        let buffer = HostBuffer::<u32>::new("input", LENGTH, |_| {}).unwrap();
        let lend = |backend| {
            Memory::new(backend, devices)
                .unwrap()
                .input(&buffer, &vec![0..LENGTH; 1])
        };
        let pinned = [Backend::Copy, Backend::ZeroCopy].map(|backend| lend(backend).unwrap());
        assert!(lend(Backend::Pageable).is_err());
        drop(pinned);
        let _pageable = lend(Backend::Pageable).unwrap();
        assert!(lend(Backend::Copy).is_err());
    });
}

#[test]
fn a_failure_that_a_drop_waited_for_is_still_reported() {
    for backend in [Backend::ZeroCopy, Backend::Copy] {
        let memory =
            Memory::new(backend, &Devices::simulated(1, "failing-launch=0").unwrap()).unwrap();
        let (gpu, mut array) = (
            &memory.gpus()[0],
            memory.array::<u32>("array", LENGTH).unwrap(),
        );
        fill(gpu, array.write(gpu, ..).unwrap(), 7);
        drop(memory.scratch::<u32>("scratch", gpu, 1));
        assert!(array.host(..).is_err() && gpu.wait().is_err(), "{backend}");
    }
}

#[test]
fn a_resident_input_is_fetched_by_its_first_read() {
    let buffer = HostBuffer::new("input", LENGTH, |items| items.fill(7u32)).unwrap();
    for setup in gpu_setups() {
        setup.with_devices(0, |devices| {
            let (memory, gpu) = (
                Memory::new(setup.backend, devices).unwrap(),
                &devices.gpus()[0],
            );
            let mut resident = memory.resident(&buffer, gpu, 0..LENGTH).unwrap();
            let mut sums = memory.array::<u32>("sums", LENGTH).unwrap();
            add(gpu, resident.read().unwrap(), sums.write(gpu, ..).unwrap());
            assert_eq!(sums.host(..).unwrap(), [7; LENGTH], "{setup}");
        });
    }
}
