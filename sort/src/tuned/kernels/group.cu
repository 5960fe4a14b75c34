// Stage 1: a counting sort of each tile by bucket, in shared memory.
//
// Sending keys straight to their buckets would write a few bytes here and there, which takes three
// times as long as writing each tile back whole.
#include "tiles.cuh"

constexpr u32 THREADS = 512, KEYS_PER_THREAD = TILE_KEYS / THREADS;

// Keys past the last are padding, which falls in a bucket after all others.
__device__ void load_tile(const u32* keys, u32 tile, const Shape& shape, Edits edits, u32 (&own)[KEYS_PER_THREAD]) {
    u32 first = tile * TILE_KEYS;
    if (first + TILE_KEYS <= shape.keys && !edits.reach(first)) {
#pragma unroll
        for (u32 i = 0; i < KEYS_PER_THREAD / 4; i++) {
            uint4 quad = __ldcs(reinterpret_cast<const uint4*>(keys + first) + i * THREADS + threadIdx.x);
            memcpy(own + 4 * i, &quad, sizeof quad);
        }
        return;
    }
#pragma unroll
    for (u32 i = 0; i < KEYS_PER_THREAD; i++) {
        u32 place = first + i * THREADS + threadIdx.x;
        own[i] = place < shape.keys ? edits.apply(place, keys[place]) : edits.key_limit;
    }
}

template <u32 MOST_BUCKETS>
__device__ void group(const u32* keys, const Shape& shape, Edits edits, Pack* grouped, Span* spans, u32* tallies) {
    constexpr u32 OWN_BUCKETS = MOST_BUCKETS / THREADS;
    __shared__ BlockScan<THREADS>::TempStorage scan;
    // A bucket's count, and then its first place.
    __shared__ u32 counters[MOST_BUCKETS + 1];
    __shared__ alignas(Pack) u16 staged[TILE_KEYS];

    const u32 first_bucket = threadIdx.x * OWN_BUCKETS, shift = shape.buckets.shift, buckets = shape.buckets.count;
    u32 own[KEYS_PER_THREAD], tally[OWN_BUCKETS] = {};
    load_tile(keys, blockIdx.x, shape, edits, own);
    for (u32 tile = blockIdx.x; tile < shape.tiles; tile += gridDim.x) {
        for (u32 bucket = threadIdx.x; bucket <= MOST_BUCKETS; bucket += THREADS) counters[bucket] = 0;
        __syncthreads();
        u32 turns[KEYS_PER_THREAD];
#pragma unroll
        for (u32 i = 0; i < KEYS_PER_THREAD; i++) turns[i] = atomicAdd(&counters[own[i] >> shift], 1);
        __syncthreads();

        u32 counts[OWN_BUCKETS], firsts[OWN_BUCKETS], total;
        memcpy(counts, counters + first_bucket, sizeof counts);
        BlockScan<THREADS>(scan).ExclusiveSum(counts, firsts, total);
#pragma unroll
        for (u32 i = 0, bucket = first_bucket; i < OWN_BUCKETS; i++, bucket++) {
            counters[bucket] = firsts[i];
            tally[i] += counts[i];
            if (bucket < buckets) spans[tile * buckets + bucket] = {u16(firsts[i]), u16(firsts[i] + counts[i])};
        }
        if (threadIdx.x == 0) counters[MOST_BUCKETS] = total;
        __syncthreads();

#pragma unroll
        for (u32 i = 0; i < KEYS_PER_THREAD; i++) staged[counters[own[i] >> shift] + turns[i]] = own[i];
        // The next tile is on its way while this one leaves.
        if (tile + gridDim.x < shape.tiles) load_tile(keys, tile + gridDim.x, shape, edits, own);
        __syncthreads();
#pragma unroll
        for (u32 i = 0; i < KEYS_PER_THREAD / KEYS_PER_PACK; i++) {
            u32 pack = i * THREADS + threadIdx.x;
            reinterpret_cast<uint4*>(grouped)[tile * (TILE_KEYS / KEYS_PER_PACK) + pack] =
                reinterpret_cast<const uint4*>(staged)[pack];
        }
    }
#pragma unroll
    for (u32 i = 0, bucket = first_bucket; i < OWN_BUCKETS; i++, bucket++) {
        if (bucket < buckets) tallies[blockIdx.x * buckets + bucket] = tally[i];
    }
}

#define GROUP(MOST_BUCKETS)                                                                                     \
    extern "C" __global__ void __launch_bounds__(THREADS, 1)                                                    \
        group_##MOST_BUCKETS(const u32* keys, Shape shape, Edits edits, Pack* grouped, Span* spans, u32* tallies) { \
        group<MOST_BUCKETS>(keys, shape, edits, grouped, spans, tallies);                                       \
    }
GROUP(512)
GROUP(2048)
