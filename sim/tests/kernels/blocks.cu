// Barriers, shared memory and whole grids.
#include <cooperative_groups.h>

#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

using u32 = unsigned int;

extern "C" __global__ void coordinates(u32* out) {
    u32 block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    u32 thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    u32 index = block * blockDim.x * blockDim.y * blockDim.z + thread;
    out[index] = index;
}

// out[0] counts the warps, and the rest lists them in the order that they ran.
extern "C" __global__ void roll_call(u32* out) {
    if (threadIdx.x % 32 == 0) out[1 + atomicAdd(out, 1)] = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
}

extern "C" __global__ void reverse(u32* values) {
    extern __shared__ u32 staged[];
    __shared__ char odd_size[3];
    if (threadIdx.x < 3) odd_size[threadIdx.x] = 0;
    staged[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x] + odd_size[threadIdx.x % 3];
}

extern "C" __global__ void barrier_votes(u32* out) {
    if (threadIdx.x >= 70) return;
    u32 count = __syncthreads_count(threadIdx.x % 10 == 0);
    u32 all = __syncthreads_and(threadIdx.x < 70), any = __syncthreads_or(threadIdx.x > 70);
    if (threadIdx.x == 69) out[0] = count, out[1] = all, out[2] = any;
}

// Warp 0 hands values to warp 1 at a barrier that the other warps never see.
extern "C" __global__ void hand_over(u32* out) {
    __shared__ u32 values[32];
    if (threadIdx.x < 32) {
        values[threadIdx.x] = threadIdx.x * threadIdx.x;
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (threadIdx.x < 64) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        out[threadIdx.x - 32] = values[threadIdx.x - 32];
    }
}

extern "C" __global__ void __launch_bounds__(128) sort_and_sum(u32* values) {
    using Sort = cub::BlockRadixSort<u32, 128, 2>;
    using Scan = cub::BlockScan<u32, 128>;
    __shared__ Sort::TempStorage sort_storage;
    __shared__ Scan::TempStorage scan_storage;
    u32 own[] = {values[2 * threadIdx.x], values[2 * threadIdx.x + 1]};
    Sort(sort_storage).Sort(own);
    Scan(scan_storage).InclusiveSum(own, own);
    values[2 * threadIdx.x] = own[0];
    values[2 * threadIdx.x + 1] = own[1];
}

// Each round moves every value one block along.
extern "C" __global__ void rotate(u32* values, u32 rounds) {
    auto grid = cooperative_groups::this_grid();
    u32 thread = blockIdx.x * blockDim.x + threadIdx.x;
    for (u32 round = 0; round < rounds; round++) {
        u32 next = values[(thread + blockDim.x) % (gridDim.x * blockDim.x)];
        grid.sync();
        values[thread] = next;
        grid.sync();
    }
}
