// Divergence and the operations of a warp. Each kernel runs as one block.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;
using u32 = unsigned int;
constexpr u32 WHOLE_WARP = ~0u;

extern "C" __global__ void shuffles(u32* out) {
    u32 lane = threadIdx.x, own = 100 + lane;
    out[lane] = __shfl_sync(WHOLE_WARP, own, 11, 8);
    out[32 + lane] = __shfl_up_sync(WHOLE_WARP, own, 3, 16);
    out[64 + lane] = __shfl_down_sync(WHOLE_WARP, own, 5);
    out[96 + lane] = __shfl_xor_sync(WHOLE_WARP, own, 6);
}

extern "C" __global__ void votes(u32* out) {
    u32 lane = threadIdx.x;
    int same;
    out[lane] = __ballot_sync(WHOLE_WARP, lane % 4 == 0);
    out[32 + lane] = __all_sync(WHOLE_WARP, lane < 31) + 2 * __any_sync(WHOLE_WARP, lane == 31) +
                     4 * __uni_sync(WHOLE_WARP, lane > 40);
    out[64 + lane] = __match_any_sync(WHOLE_WARP, (unsigned long long)(lane / 8) << 32);
    out[96 + lane] = __match_all_sync(lane < 16 ? 0xffff : 0xffff0000, lane / 24, &same);
    out[128 + lane] = same;
}

// The halves of a warp trade values from different instructions.
extern "C" __global__ void trade_across_branches(u32* out) {
    u32 lane = threadIdx.x;
    if (lane < 16) {
        out[lane] = __shfl_xor_sync(WHOLE_WARP, lane, 16);
    } else {
        atomicExch(&out[lane], __shfl_xor_sync(WHOLE_WARP, 2 * lane, 16));
    }
}

extern "C" __global__ void vote_after_exits(u32* out) {
    if (threadIdx.x >= 5) return;
    out[threadIdx.x] = __ballot_sync(WHOLE_WARP, true);
}

// Lanes leave the loop at different times, and should all be together after it.
extern "C" __global__ void collatz(u32* out) {
    u32 steps = 0;
    for (u32 n = threadIdx.x + 1; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    out[threadIdx.x] = steps;
    out[32 + threadIdx.x] = __activemask();
}

extern "C" __global__ void groups(u32* out) {
    u32 lane = threadIdx.x;
    out[lane] = cg::reduce(cg::tiled_partition<8>(cg::this_thread_block()), lane, cg::plus<u32>());
    out[32 + lane] = 0;
    if (lane % 3 == 0) {
        auto active = cg::coalesced_threads();
        out[32 + lane] = active.shfl(lane, (active.thread_rank() + 1) % active.size());
    }
}

// Lanes of one warp compete for the lock, so the holder must get a turn while the others spin.
extern "C" __global__ void count_under_lock(u32* lock_and_count) {
    while (atomicCAS(&lock_and_count[0], 0, 1) != 0) __nanosleep(20);
    volatile u32* count = &lock_and_count[1];
    *count = *count + 1;
    __threadfence();
    atomicExch(&lock_and_count[0], 0);
}
