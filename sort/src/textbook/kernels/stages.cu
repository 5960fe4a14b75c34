// The kernels of Clay's report: two that add to global counters atomically, and two serial loops.
#include "../../keys.cuh"

extern "C" __global__ void clear(u32* counters, Buckets buckets) {
    if (thread_in_grid() < buckets.count) counters[thread_in_grid()] = 0;
}

extern "C" __global__ void count_keys(const u32* keys, u32 count, Edits edits, Buckets buckets, u32* counters) {
    for (u32 place = thread_in_grid(); place < count; place += threads_in_grid()) {
        atomicAdd(&counters[buckets.of(edits.apply(place, keys[place]))], 1);
    }
}

// Leaves each counter at the place of its bucket's first key.
extern "C" __global__ void find_starts(u32* counters, Buckets buckets, u32* counts) {
    constexpr u32 MOST_BUCKETS = 1024;
    __shared__ u32 starts[MOST_BUCKETS];
    for (u32 bucket = threadIdx.x; bucket < buckets.count; bucket += blockDim.x) {
        starts[bucket] = counts[bucket] = counters[bucket];
    }
    __syncthreads();
    for (u32 bucket = 0, start = 0; threadIdx.x == 0 && bucket < buckets.count; bucket++) {
        u32 count = starts[bucket];
        starts[bucket] = start;
        start += count;
    }
    __syncthreads();
    for (u32 bucket = threadIdx.x; bucket < buckets.count; bucket += blockDim.x) counters[bucket] = starts[bucket];
}

extern "C" __global__ void place_keys(const u32* keys, u32 count, Edits edits, Buckets buckets, u32* counters,
                                      u32* grouped) {
    for (u32 place = thread_in_grid(); place < count; place += threads_in_grid()) {
        u32 key = edits.apply(place, keys[place]);
        grouped[atomicAdd(&counters[buckets.of(key)], 1)] = key;
    }
}

// Assigns the buckets to ranks, as `assign` in buckets.rs does, on one thread.
extern "C" __global__ void deal(const u32* totals, Buckets buckets, const u32* share_ends, u32 ranks,
                                u32* owned_ends) {
    u32 next = 0, assigned = 0;
    for (u32 rank = 0; rank + 1 < ranks; rank++) {
        for (u32 end = share_ends[rank]; next < buckets.count && assigned < end;) assigned += totals[next++];
        owned_ends[rank] = next;
    }
    owned_ends[ranks - 1] = buckets.count;
}
