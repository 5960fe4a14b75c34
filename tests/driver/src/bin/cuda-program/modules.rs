//! Programs that load their kernels in each of the ways that a tracer must follow.

use crate::cuda::{THREADS, checksum, pattern};

const PTX: &str = concat!(include_str!("scale.ptx"), "\0");
const BLOCKS: usize = 64;
const WORDS: usize = BLOCKS * THREADS;
const BYTES: usize = 4 * WORDS;
const NON_BLOCKING: usize = 1;

/// Sets a constant anew between launches, and reads back a variable that they add to.
pub fn variables() {
    let module = cu_new!(cuModuleLoadData(PTX.as_ptr()));
    let [scale, count] =
        [c"scale", c"count"].map(|name| cu_new!(cuModuleGetFunction(module, name.as_ptr())));
    let [factor, total] = [c"factor", c"total"].map(|name| {
        cu_new!(cuModuleGetGlobal_v2(
            [0usize].as_mut_ptr(),
            module,
            name.as_ptr()
        ))
    });
    let (from, to) = (uploaded(), cu_new!(cuMemAlloc_v2(BYTES)));
    for value in [3u32, 5] {
        cu!(cuMemcpyHtoD_v2(factor, &raw const value, 4));
        launch(scale, to, from, 0);
    }
    cu!(cuMemsetD8Async(to, 0, 4, 0));
    (0..2).for_each(|_| launch(count, to, from, 0));
    println!("{} {}", downloaded(to, WORDS), downloaded(total, 1));
}

/// As the CUDA runtime does: a library, from a fat binary in a wrapper. Its cubin is for `sm_70`.
pub fn library(ptx_architecture: Option<u32>) {
    let mut entries = entry(2, 70, &format!("\x7fELF\0{PTX}"));
    entries.extend(
        ptx_architecture
            .iter()
            .flat_map(|&architecture| entry(1, architecture, PTX)),
    );
    let mut fatbin = [0x0010_0001_ba55_ed50, entries.len() as u64]
        .map(u64::to_le_bytes)
        .concat();
    fatbin.extend(entries);
    let wrapper = [0x1_4662_43b1, fatbin.as_ptr().expose_provenance(), 0];
    let library = cu_new!(cuLibraryLoadData(wrapper.as_ptr(), 0, 0, 0, 0, 0, 0));
    let buffer = uploaded();
    launch(
        cu_new!(cuLibraryGetKernel(library, c"scale".as_ptr())),
        buffer,
        buffer,
        0,
    );
    println!("{}", downloaded(buffer, WORDS));
}

/// Launches on two streams with another module unloaded in between, and waits for the later launch first.
pub fn streams() {
    let (scale, buffers) = (
        load_scale(),
        [uploaded(), cu_new!(cuMemAlloc_v2(2 * BYTES))],
    );
    let streams = buffers.map(|_| cu_new!(cuStreamCreate(NON_BLOCKING)));
    launch(scale, buffers[0], buffers[0], streams[0]);
    cu!(cuModuleUnload(cu_new!(cuModuleLoadData(PTX.as_ptr()))));
    launch(scale, buffers[1], buffers[1], streams[1]);
    cu!(cuStreamSynchronize(streams[1]));
    cu!(cuStreamSynchronize(streams[0]));
}

/// Writes past a small buffer, into whatever the driver allocates next. A real card lets that pass.
pub fn overrun() {
    let (scale, from, to) = (load_scale(), uploaded(), cu_new!(cuMemAlloc_v2(BYTES)));
    (0..4).for_each(|_| launch(scale, to + 4, from, 0));
    println!("{}", downloaded(to + 4, WORDS - 1));
}

/// The stand-in driver never runs a launch that nothing waits for.
pub fn unfinished() {
    let buffer = uploaded();
    launch(load_scale(), buffer, buffer, 0);
}

fn load_scale() -> usize {
    cu_new!(cuModuleGetFunction(
        cu_new!(cuModuleLoadData(PTX.as_ptr())),
        c"scale".as_ptr()
    ))
}

fn entry(kind: u32, architecture: u32, payload: &str) -> Vec<u8> {
    let mut header = [0; 16];
    (header[0], header[1], header[2], header[7]) = (kind, 64, payload.len() as u32, architecture);
    [
        header.map(u32::to_le_bytes).as_flattened(),
        payload.as_bytes(),
    ]
    .concat()
}

fn launch(kernel: usize, to: usize, from: usize, stream: usize) {
    let arguments = [&to, &from];
    cu!(cuLaunchKernel(
        kernel,
        BLOCKS,
        1,
        1,
        THREADS,
        1,
        1,
        0,
        stream,
        arguments.as_ptr(),
        0
    ));
}

fn uploaded() -> usize {
    let (buffer, host) = (cu_new!(cuMemAlloc_v2(BYTES)), pattern(WORDS, 1));
    cu!(cuMemcpyHtoD_v2(buffer, host.as_ptr(), BYTES));
    buffer
}

fn downloaded(buffer: usize, words: usize) -> u32 {
    let mut host = vec![0; words];
    cu!(cuMemcpyDtoH_v2(host.as_mut_ptr(), buffer, 4 * words));
    checksum(&host)
}
