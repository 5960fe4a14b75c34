//! Launches, memsets and synchronisations.

use copycost_libcuda::{Status, Stream};

/// The start of a `CUlaunchConfig`.
#[repr(C)]
struct LaunchConfig {
    grid_block_and_shared_memory: [u32; 7],
    stream: Stream,
}

const DEFAULT: Stream = Stream::DEFAULT;

hooks! { hook;
    cuLaunchKernel | cuLaunchKernel_ptsz: (
        kernel: usize, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Stream, arguments: usize, extra: usize
    ) => hook.launch_kernel(kernel, stream);
    cuLaunchCooperativeKernel | cuLaunchCooperativeKernel_ptsz: (
        kernel: usize, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        shared_bytes: u32, stream: Stream, arguments: usize
    ) => hook.launch_kernel(kernel, stream);
    cuLaunchKernelEx | cuLaunchKernelEx_ptsz: (config: Option<&LaunchConfig>, kernel: usize, arguments: usize, extra: usize)
        => config.map_or_else(|| hook.real(), |config| hook.launch_kernel(kernel, config.stream));
    cuGraphLaunch | cuGraphLaunch_ptsz: (graph: usize, stream: Stream)
        => hook.launch(graph, stream, || Some("a graph".into()));
    cuLaunchHostFunc | cuLaunchHostFunc_ptsz: (stream: Stream, function: usize, data: usize)
        => hook.launch(function, stream, || Some("a host function".into()));

    cuCtxSynchronize: () => hook.synchronize_context();
    cuCtxSynchronize_v2: (context: usize) => hook.synchronize_context();
    cuEventSynchronize: (event: usize) => hook.synchronize(None);
    cuStreamSynchronize | cuStreamSynchronize_ptsz: (stream: Stream) => hook.synchronize(Some(stream));

    cuMemsetD8_v2 | cuMemsetD8_v2_ptds: (to: usize, value: u8, count: usize) => hook.memset(count, DEFAULT);
    cuMemsetD16_v2 | cuMemsetD16_v2_ptds: (to: usize, value: u16, count: usize) => hook.memset(2 * count, DEFAULT);
    cuMemsetD32_v2 | cuMemsetD32_v2_ptds: (to: usize, value: u32, count: usize) => hook.memset(4 * count, DEFAULT);
    cuMemsetD8Async | cuMemsetD8Async_ptsz: (to: usize, value: u8, count: usize, stream: Stream)
        => hook.memset(count, stream);
    cuMemsetD16Async | cuMemsetD16Async_ptsz: (to: usize, value: u16, count: usize, stream: Stream)
        => hook.memset(2 * count, stream);
    cuMemsetD32Async | cuMemsetD32Async_ptsz: (to: usize, value: u32, count: usize, stream: Stream)
        => hook.memset(4 * count, stream);
    cuMemsetD2D8_v2 | cuMemsetD2D8_v2_ptds: (to: usize, pitch: usize, value: u8, width: usize, height: usize)
        => hook.memset(width * height, DEFAULT);
    cuMemsetD2D16_v2 | cuMemsetD2D16_v2_ptds: (to: usize, pitch: usize, value: u16, width: usize, height: usize)
        => hook.memset(2 * width * height, DEFAULT);
    cuMemsetD2D32_v2 | cuMemsetD2D32_v2_ptds: (to: usize, pitch: usize, value: u32, width: usize, height: usize)
        => hook.memset(4 * width * height, DEFAULT);
    cuMemsetD2D8Async | cuMemsetD2D8Async_ptsz:
        (to: usize, pitch: usize, value: u8, width: usize, height: usize, stream: Stream)
        => hook.memset(width * height, stream);
    cuMemsetD2D16Async | cuMemsetD2D16Async_ptsz:
        (to: usize, pitch: usize, value: u16, width: usize, height: usize, stream: Stream)
        => hook.memset(2 * width * height, stream);
    cuMemsetD2D32Async | cuMemsetD2D32Async_ptsz:
        (to: usize, pitch: usize, value: u32, width: usize, height: usize, stream: Stream)
        => hook.memset(4 * width * height, stream);
}
