//! Programs whose output depends on CUDA's rules of ordering and completion.

use std::thread;

use crate::cuda::{Add, THREADS, checksum, pattern, pinned};

/// More than the staging slots hold, and no multiple of their size.
const WORDS: usize = 10_600_001;
const BYTES: usize = 4 * WORDS;
const NON_BLOCKING: usize = 1;

pub fn ordering(add: Add) {
    on_stream(add, 0, 1);
    let stream = cu_new!(cuStreamCreate(NON_BLOCKING));
    thread::scope(|scope| {
        let other = scope.spawn(|| {
            cu!(cuCtxSetCurrent(add.context));
            on_stream(add, stream, 2)
        });
        println!("{:?} {:?}", on_stream(add, 0, 3), other.join().unwrap());
    });

    let (buffer, mut host) = (cu_new!(cuMemAlloc_v2(BYTES)), pattern(WORDS + 1, 4));
    cu!(cuMemcpyHtoD_v2(buffer, host[1..].as_ptr(), BYTES));
    add.in_place(buffer, WORDS, 5, 0);
    cu!(cuMemcpyDtoH_v2(host.as_mut_ptr(), buffer, BYTES));
    let too_long = try_cu!(cuMemcpyDtoH_v2(host.as_mut_ptr(), buffer + 4, BYTES));
    println!("{} {too_long}", checksum(&host));
}

fn on_stream(add: Add, stream: usize, seed: u32) -> [u32; 2] {
    let (buffer, sample) = (
        cu_new!(cuMemAlloc_v2(BYTES)),
        cu_new!(cuMemAlloc_v2(4 * THREADS)),
    );
    let (mut host, mut sampled) = (pattern(WORDS, seed), [0; THREADS]);
    cu!(cuMemcpyHtoDAsync_v2(buffer, host.as_ptr(), BYTES, stream));
    // The source is free at once, the kernel must see the first upload, and the download must see the last kernel.
    host.reverse();
    add.launch((sample, 1), (buffer, WORDS / THREADS), 1, stream);
    cu!(cuMemcpyHtoDAsync_v2(buffer, host.as_ptr(), BYTES, stream));
    host.fill(0);
    add.in_place(buffer, WORDS, 7, stream);
    cu!(cuMemcpyDtoHAsync_v2(
        host.as_mut_ptr(),
        buffer,
        BYTES,
        stream
    ));
    cu!(cuMemcpyDtoHAsync_v2(
        sampled.as_mut_ptr(),
        sample,
        4 * THREADS,
        stream
    ));
    [checksum(&host), checksum(&sampled)]
}

/// An asynchronous upload behind work that waits for the host.
pub fn held_stream(add: Add) {
    let (stream, buffer) = (
        cu_new!(cuStreamCreate(NON_BLOCKING)),
        cu_new!(cuMemAlloc_v2(BYTES)),
    );
    let ((flag, on_device), mut host) = (pinned(1), pattern(WORDS, 1));
    cu!(cuStreamWaitValue32_v2(stream, on_device, 1, 0));
    cu!(cuMemcpyHtoDAsync_v2(buffer, host.as_ptr(), BYTES, stream));
    flag[0] = 1;
    add.in_place(buffer, WORDS, 1, stream);
    cu!(cuMemcpyDtoHAsync_v2(
        host.as_mut_ptr(),
        buffer,
        BYTES,
        stream
    ));
    println!("{}", checksum(&host));
}

/// A captured upload reads its source when the graph runs.
pub fn capture(add: Add) {
    let (stream, buffer) = (
        cu_new!(cuStreamCreate(NON_BLOCKING)),
        cu_new!(cuMemAlloc_v2(BYTES)),
    );
    let (mut host, mut graph) = (pattern(WORDS, 1), 0usize);
    cu!(cuStreamBeginCapture_v2(stream, 0));
    cu!(cuMemcpyHtoDAsync_v2(buffer, host.as_ptr(), BYTES, stream));
    add.in_place(buffer, WORDS, 1, stream);
    cu!(cuStreamEndCapture(stream, &raw mut graph));
    host.reverse();
    cu!(cuGraphLaunch(
        cu_new!(cuGraphInstantiateWithFlags(graph, 0)),
        stream
    ));
    cu!(cuStreamSynchronize(stream));
    cu!(cuMemcpyDtoH_v2(host.as_mut_ptr(), buffer, BYTES));
    println!("{}", checksum(&host));
}

/// Relies on what `cuMemAlloc`, `cuMemFree` and `cuMemGetInfo` do in practice, before and after a reset.
pub fn allocations(mut add: Add) {
    const WORDS: usize = 1 << 20;
    for _ in 0..2 {
        let free_bytes = || cu_new!(cuMemGetInfo_v2([0usize].as_mut_ptr()));
        let (stream, (seen, on_device)) = (cu_new!(cuStreamCreate(NON_BLOCKING)), pinned(THREADS));
        let (mut before, mut buffer) = (0, 0);
        for round in 1..=6 {
            buffer = cu_new!(cuMemAlloc_v2(4 * WORDS));
            add.in_place(buffer, WORDS, round, stream);
            add.launch((on_device, 1), (buffer, WORDS / THREADS), 0, stream);
            cu!(cuMemFree_v2(buffer));
            print!("{} ", checksum(seen));
            before = if round == 1 { free_bytes() } else { before };
        }
        println!("freeing twice gives {}", try_cu!(cuMemFree_v2(buffer)));
        add.launch((on_device, 1), (on_device, 1), 0, stream);
        let after = free_bytes();
        println!(
            "{} blocks are missing",
            before.abs_diff(after) / (4 * WORDS)
        );
        if before < 2 << 30 {
            println!(
                "taking all gives {}",
                try_cu!(cuMemAlloc_v2(&raw mut buffer, after))
            );
        }
        cu!(cuDevicePrimaryCtxReset_v2(0));
        add = Add::load();
    }
}
