// The words that every crate's kernels use.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

constexpr u32 WARP = 32, ALL_LANES = ~0u;

__device__ inline u32 lane_index() { return threadIdx.x % WARP; }

// For a grid of one dimension, with fewer than 2^32 threads.
__device__ inline u32 thread_in_grid() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline u32 threads_in_grid() { return gridDim.x * blockDim.x; }

// The whole warp calls it, and every lane gets the answer.
__device__ inline u64 least_of_warp(u64 own) {
#pragma unroll
    for (u32 lanes = WARP / 2; lanes > 0; lanes /= 2) own = min(own, __shfl_xor_sync(ALL_LANES, own, lanes));
    return own;
}
