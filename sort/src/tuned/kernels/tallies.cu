#include "../../keys.cuh"

// A thread to each bucket replaces every block's tally by the sum of those before it.
extern "C" __global__ void add_up(u32* tallies, u32 blocks, u32 buckets, u32* counts) {
    constexpr u32 BATCH = 16;
    u32 bucket = thread_in_grid(), count = 0;
    if (bucket >= buckets) return;
    for (u32 first = 0; first < blocks; first += BATCH) {
        u32* column = tallies + first * buckets + bucket;
        u32 batch[BATCH];
#pragma unroll
        for (u32 i = 0; i < BATCH; i++) batch[i] = first + i < blocks ? column[i * buckets] : 0;
#pragma unroll
        for (u32 i = 0; i < BATCH; i++) {
            if (first + i < blocks) column[i * buckets] = count;
            count += batch[i];
        }
    }
    counts[bucket] = count;
}
