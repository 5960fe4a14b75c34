//! Programs that each lose time in one way, and some that only seem to. Tests find their lines by the comments.

use std::{env, process};

use crate::cuda::{Add, THREADS, checksum, pattern, pinned};

const WORDS: usize = 1 << 19;
const BYTES: usize = 4 * WORDS;
const STEPS: usize = 8;

pub fn copies(add: Add) {
    let [table, field] = [cu_new!(cuMemAlloc_v2(BYTES)), cu_new!(cuMemAlloc_v2(BYTES))];
    let (constants, mut values) = (pattern(WORDS, 1), pattern(WORDS, 2));
    for step in 1..=STEPS {
        cu!(cuMemcpyHtoD_v2(table, constants.as_ptr(), BYTES)); // duplicate-copy
        cu!(cuMemcpyHtoD_v2(field, values.as_ptr(), BYTES)); // round-trip
        add.in_place(field, WORDS, step, 0);
        cu!(cuMemcpyDtoH_v2(values.as_mut_ptr(), field, BYTES)); // pageable-copy
    }
    println!("{}", checksum(&values));
}

pub fn allocations(add: Add) {
    for _ in 0..4 * STEPS {
        let scratch = cu_new!(cuMemAlloc_v2(4 * THREADS)); // repeated-allocation
        add.in_place(scratch, THREADS, 1, 0);
        cu!(cuMemFree_v2(scratch));
    }
}

/// `CUDA_PROGRAM_RESULT` makes the result depend on where the table is, or on the process.
pub fn lookup(add: Add) {
    let table = cu_new!(cuMemAlloc_v2(4 * BYTES)); // zero-copy
    let (result, (host, _)) = (cu_new!(cuMemAlloc_v2(4 * THREADS)), pinned(4 * WORDS));
    let (mut memory_type, mut found) = (0u64, [0; THREADS]);
    cu!(cuPointerGetAttributes(
        1,
        [2].as_ptr(),
        [&raw mut memory_type].as_ptr(),
        table
    ));
    let value = match env::var("CUDA_PROGRAM_RESULT").as_deref() {
        Ok("place") => memory_type as usize,
        Ok("process") => process::id() as usize,
        _ => 0,
    };
    for step in 0..2 * STEPS {
        host[0] = step as u32;
        cu!(cuMemcpyHtoD_v2(table, host.as_ptr(), 4 * BYTES));
        add.launch((result, 1), (table, WORDS / THREADS), value, 0);
        cu!(cuMemcpyDtoH_v2(found.as_mut_ptr(), result, 4 * THREADS));
    }
    println!("{}", checksum(&found));
}

pub fn tidy(add: Add) {
    let (buffer, (host, _)) = (cu_new!(cuMemAlloc_v2(4 * THREADS)), pinned(THREADS));
    cu!(cuMemcpyHtoD_v2(buffer, host.as_ptr(), 4 * THREADS));
    (0..STEPS).for_each(|step| add.in_place(buffer, THREADS, step, 0));
    cu!(cuMemcpyDtoH_v2(host.as_mut_ptr(), buffer, 4 * THREADS));
    println!("{}", checksum(host));
}
