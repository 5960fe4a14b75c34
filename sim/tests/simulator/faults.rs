//! Planted faults in kernels, each of which must be caught and named.

use copycost_sim::{Error, Launch};

use crate::rig::{FAULTS, Rig, assert_fails};

fn run(entry: &str) -> Result<Vec<u32>, Error> {
    Rig::new().apply((FAULTS, entry), Launch::new(1, 64), &[0; 64])
}

#[test]
fn a_fault_names_its_kernel_line_and_thread() {
    let kernel_onwards = FAULTS
        .lines()
        .zip(1..)
        .skip_while(|(text, _)| !text.contains(".entry stores_past_the_end"));
    let mut stores = kernel_onwards.filter(|(text, _)| text.contains("st.global"));
    let (_, line) = stores.next().unwrap();
    assert_eq!(
        run("stores_past_the_end").unwrap_err().to_string(),
        format!(
            "kernel `stores_past_the_end`: PTX line {line}, block [0, 0, 0], thread [63, 0, 0]: \
             out of bounds: 4 bytes at offset 256 of an allocation of 256 bytes on card 0"
        )
    );
}

#[test]
fn stray_accesses() {
    assert_fails(run("stores_before_the_start"), 700, "at offset -4");
    assert_fails(run("stores_misaligned"), 716, "misaligned: 16 bytes");
    assert_fails(
        run("overruns_shared_memory"),
        700,
        "offset 128 of 128 bytes of shared memory",
    );
    assert_fails(
        run("overruns_local_memory"),
        700,
        "of 32 bytes of local memory",
    );
}

#[test]
fn a_missing_barrier_gives_a_wrong_answer() {
    assert!(
        run("omits_a_barrier")
            .unwrap()
            .into_iter()
            .ne((0..64).map(|thread| thread ^ 32))
    );
}

#[test]
fn deadlocks() {
    assert_fails(
        run("waits_at_two_barriers"),
        702,
        "waits for threads that never come",
    );
    assert_fails(
        run("shuffles_with_absent_lanes"),
        702,
        "lanes of one warp wait for each other",
    );
    assert_fails(
        run("spins_for_ever"),
        702,
        "thread [0, 0, 0]: deadlock: it spins",
    );
}

#[test]
fn a_lane_outside_its_member_mask() {
    assert_fails(
        run("votes_outside_its_mask"),
        715,
        "lane 16 is not in its own member mask",
    );
}

#[test]
fn a_failed_assertion() {
    assert_fails(run("fails_an_assertion"), 710, "thread [40, 0, 0]");
}

#[test]
fn a_read_of_memory_never_written() {
    let mut rig = Rig::new();
    let [half_written, out] = [256, 128].map(|bytes| rig.machine.allocate(0, bytes).unwrap());
    let ones = rig.upload(0, &[1u32; 32]);
    rig.gather(0, ones, half_written, 1);
    rig.gather(0, half_written, out, 2);
    assert_fails(
        rig.machine.wait(0),
        700,
        "byte 128 of an allocation of 256 bytes on card 0 is read but was never written",
    );
}

#[test]
fn a_pointer_to_host_memory_that_is_not_pinned() {
    let (mut rig, values) = (Rig::new(), [0u32; 32]);
    for address in [values.as_ptr().addr() as u64, 0] {
        rig.count(0, address);
        assert_fails(
            rig.machine.wait(0),
            700,
            "nor the mapping of pinned host memory",
        );
    }
}
