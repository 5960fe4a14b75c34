//! Copies that are large enough for `staged` to stage.

use copycost_common::{Backend, Devices, HostBuffer, Memory, Profile, Variant, term};
use copycost_dijkstra::Dijkstra;

use crate::{
    graphs::generated,
    kernels::{add, fill},
    setups::Setup,
};

/// More than once round the ring, and ending within a chunk.
const LENGTH: usize = (35 << 20) / 4 + 123;
const SAMPLE: usize = 64;

fn numbered(items: &mut [u32]) {
    (items.iter_mut().zip(0..)).for_each(|(item, number)| *item = number);
}

#[test]
fn every_byte_passes_through_two_devices_in_order_with_their_kernels() {
    Setup::new(Backend::Staged, "70,30").with_devices(0, |devices| {
        let memory = Memory::new(Backend::Staged, devices).unwrap();
        let (mut array, before) = (memory.array("array", LENGTH).unwrap(), memory.traffic());
        numbered(array.host_overwrite(..).unwrap());
        let mut expected = array.host(..).unwrap().to_vec();
        // The first item stays behind, so that no copy starts on a page.
        for (gpu, start) in memory.gpus().iter().zip([1, LENGTH - SAMPLE]) {
            array.write(gpu, 1..).unwrap();
            fill(gpu, array.write(gpu, start..start + SAMPLE).unwrap(), 7);
            expected[start..start + SAMPLE].fill(7);
        }
        // With the host's bytes gone, only a whole download can pass.
        array.host_overwrite(1..).unwrap().fill(0);
        array.overwrite(&memory.gpus()[1], 1..).unwrap();
        assert!(array.host(..).unwrap() == expected);

        let (after, bytes) = (memory.traffic(), 4 * (LENGTH as u64 - 1));
        assert_eq!(after.copies - before.copies, 4);
        assert_eq!(after.bytes_to_device - before.bytes_to_device, 2 * bytes);
        assert_eq!(after.bytes_to_host - before.bytes_to_host, 2 * bytes);
    });
}

#[test]
fn it_pins_one_ring_for_all_arrays_and_nothing_else() {
    let buffer = HostBuffer::new("input", LENGTH, numbered).unwrap();
    let last_items = |pinned_bytes: usize| {
        let devices = Devices::simulated(1, &format!("pinned-bytes={pinned_bytes}"))?;
        let (memory, gpu) = (Memory::new(Backend::Staged, &devices)?, &devices.gpus()[0]);
        let mut input = memory.input_on(&buffer, gpu, 0..LENGTH)?;
        let mut sums = memory.array::<u32>("sums", LENGTH)?;
        input.read(gpu, ..)?;
        let last = input.read(gpu, LENGTH - SAMPLE..)?;
        add(gpu, last, sums.write(gpu, ..SAMPLE)?);
        sums.host(..SAMPLE).map(<[_]>::to_vec)
    };
    assert_eq!(last_items(32 << 20).unwrap(), buffer[LENGTH - SAMPLE..]);
    let refusal = last_items((32 << 20) - 1).unwrap_err().to_string();
    assert!(refusal.contains("staging ring needs 32 MiB"), "{refusal}");
}

#[test]
fn a_profile_without_its_costs_assumes_them_for_large_copies() {
    let mut profile = Profile::bundled();
    let costs = &mut profile.model.costs;
    costs.retain(|name, _| !name.starts_with("staged"));
    let [small, large] = ["complete:64", "complete:2048"]
        .map(|spec| Dijkstra::load(&generated(spec), None, &[], None).unwrap());
    let predict = |profile: &Profile, workload| {
        [Backend::Copy, Backend::Staged, Backend::Pageable]
            .map(|backend| profile.predict(workload, Variant::Tuned, backend).unwrap())
    };
    let [_, staged, pageable] = predict(&profile, &small);
    assert_eq!((staged.seconds, staged.assumed), (pageable.seconds, false));
    let [copy, staged, pageable] = predict(&profile, &large);
    assert!(staged.assumed && copy.seconds < staged.seconds && staged.seconds < pageable.seconds);

    let pinned = profile.model.costs[term::UPLOAD];
    (profile.model.costs).insert(term::STAGED_UPLOAD.into(), pinned);
    let [_, measured, _] = predict(&profile, &large);
    assert!(!measured.assumed && measured.seconds < staged.seconds);
}
