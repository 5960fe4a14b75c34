// One device's run of vertices, and their rows of neighbours.
#pragma once

#include "../../../common/include/prelude.cuh"

constexpr u32 THREADS = 256;

// Mirrors `Span` in parts/mod.rs.
struct Span {
    u64 first_arc;
    u32 first, count;

    __device__ bool owns(u32 vertex) const { return vertex - first < count; }
};

// A vertex's neighbours, ascending, with no loop or repeat.
struct Row {
    const u32* neighbours;
    u32 length;

    __device__ u32 operator[](u32 index) const { return __ldg(neighbours + index); }

    __device__ Row of_lane(u32 lane) const {
        return {reinterpret_cast<const u32*>(__shfl_sync(ALL_LANES, reinterpret_cast<u64>(neighbours), lane)),
                __shfl_sync(ALL_LANES, length, lane)};
    }
};

// What a device has done in a run. Mirrors `Tally` in parts/mod.rs.
struct Tally {
    u64 bytes_touched, rounds;

    // The whole block calls it.
    __device__ void add(u64 bytes) {
        __shared__ u64 by_warp[THREADS / WARP];
        for (u32 gap = WARP / 2; gap; gap /= 2) bytes += __shfl_xor_sync(ALL_LANES, bytes, gap);
        if (lane_index() == 0) by_warp[threadIdx.x / WARP] = bytes;
        __syncthreads();
        if (threadIdx.x != 0) return;
        for (u32 warp = 1; warp < THREADS / WARP; ++warp) bytes += by_warp[warp];
        if (bytes) atomicAdd(&bytes_touched, bytes);
    }
};

// The bytes of a row's offset and some of its arcs.
__device__ inline u64 row_bytes(u64 arcs) { return sizeof(u64) + arcs * sizeof(u32); }

// Both arrays start at the span's own part.
struct Csr {
    const u64* offsets;
    const u32* targets;
    Span span;

    __device__ Row operator[](u32 vertex) const {
        const u64 start = __ldg(offsets + (vertex - span.first)), end = __ldg(offsets + (vertex - span.first) + 1);
        return {targets + (start - span.first_arc), static_cast<u32>(end - start)};
    }
};

// A kernel's first arguments.
#define CSR_PART const u64 *offsets, const u32 *targets, Span span, Tally *tally

__device__ inline u32 thread_index() { return blockIdx.x * THREADS + threadIdx.x; }

// The whole warp calls `serve` with each lane that asks, in turn.
template <class Serve> __device__ void for_each_asking_lane(bool asks, Serve serve) {
    for (u32 lanes = __ballot_sync(ALL_LANES, asks); lanes; lanes &= lanes - 1) serve(__ffs(lanes) - 1);
}
