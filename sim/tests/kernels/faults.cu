// Planted faults. Each kernel is wrong in the way that its name says.
#include <cassert>

using u32 = unsigned int;

extern "C" __global__ void stores_past_the_end(u32* out) { out[threadIdx.x + 1] = 0; }

extern "C" __global__ void stores_before_the_start(u32* out) { out[int(threadIdx.x) - 1] = 0; }

extern "C" __global__ void stores_misaligned(u32* out) { *reinterpret_cast<uint4*>(out + 1) = {1, 2, 3, 4}; }

extern "C" __global__ void overruns_shared_memory(u32* out) {
    __shared__ u32 values[32];
    values[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = values[threadIdx.x ^ 1];
}

extern "C" __global__ void overruns_local_memory(u32* out) {
    volatile u32 values[8] = {};
    out[threadIdx.x] = values[threadIdx.x];
}

extern "C" __global__ void omits_a_barrier(u32* out) {
    __shared__ u32 values[64];
    values[threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = values[threadIdx.x ^ 32];
}

extern "C" __global__ void waits_at_two_barriers(u32*) {
    if (threadIdx.x < 32) {
        asm volatile("bar.sync 1;");
    } else {
        asm volatile("bar.sync 2;");
    }
}

extern "C" __global__ void shuffles_with_absent_lanes(u32* out) {
    if (threadIdx.x < 16) out[threadIdx.x] = __shfl_xor_sync(~0u, threadIdx.x, 1);
    __syncthreads();
    out[threadIdx.x]++;
}

extern "C" __global__ void votes_outside_its_mask(u32* out) { out[threadIdx.x] = __ballot_sync(0xffff, true); }

extern "C" __global__ void spins_for_ever(volatile u32* flag) {
    if (threadIdx.x == 0) {
        while (*flag == 0) {
        }
    }
    __syncthreads();
}

extern "C" __global__ void fails_an_assertion(u32*) { assert(threadIdx.x != 40); }
