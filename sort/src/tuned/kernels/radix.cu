// One stable pass of a radix sort, after Satish, Harris and Garland (2009). Each block has a run of the tiles.
#include <cub/block/block_scan.cuh>

#include "../../keys.cuh"

constexpr u32 THREADS = 256, WARPS = THREADS / WARP, KEYS_PER_THREAD = 32, TILE_KEYS = THREADS * KEYS_PER_THREAD;
constexpr u32 DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS;
static_assert(DIGITS == THREADS, "each thread looks after one digit");

struct Digit {
    u32 least, shift;

    __device__ u32 of(u32 key) const { return ((key - least) >> shift) % DIGITS; }
};

// The first key of a block's first tile.
__device__ u32 first_key_of(u32 block, u32 count) {
    unsigned long long tiles = (count + TILE_KEYS - 1) / TILE_KEYS;
    return min(u32(tiles * block / gridDim.x) * TILE_KEYS, count);
}

// The place in a tile of a thread's key. Each warp has a run of them, which it takes in order.
__device__ u32 place_of(u32 turn) { return (threadIdx.x / WARP * KEYS_PER_THREAD + turn) * WARP + lane_index(); }

// Keys past the end have the last digit, so they stay last.
__device__ void load_tile(const u32* keys, u32 first, u32 end, Digit digit, u32 (&own)[KEYS_PER_THREAD]) {
#pragma unroll
    for (u32 i = 0; i < KEYS_PER_THREAD; i++) {
        own[i] = first + place_of(i) < end ? keys[first + place_of(i)] : digit.least - 1;
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) count(const u32* keys, u32 count, Digit digit, u32* tallies) {
    __shared__ u32 counters[DIGITS];
    counters[threadIdx.x] = 0;
    __syncthreads();
    const u32 end = first_key_of(blockIdx.x + 1, count);
    for (u32 first = first_key_of(blockIdx.x, count); first < end; first += TILE_KEYS) {
        u32 own[KEYS_PER_THREAD];
        load_tile(keys, first, end, digit, own);
#pragma unroll
        for (u32 i = 0; i < KEYS_PER_THREAD; i++) {
            if (first + place_of(i) < end) atomicAdd(&counters[digit.of(own[i])], 1);
        }
    }
    __syncthreads();
    tallies[blockIdx.x * DIGITS + threadIdx.x] = counters[threadIdx.x];
}

// Returns the counter as this lane would find it if the lanes added one to theirs in turn.
__device__ u32 take_turn(u32* counters, u32 digit) {
    u32 unlike = 0;
#pragma unroll
    for (u32 bit = 0; bit < DIGIT_BITS; bit++) {
        const int all_if_set = int(digit << (31 - bit)) >> 31;
        unlike |= __ballot_sync(ALL_LANES, all_if_set) ^ all_if_set;
    }
    const u32 alike = ~unlike;
    u32 earlier = __popc(alike & ((1u << threadIdx.x % WARP) - 1));
    u32 first = earlier == 0 ? atomicAdd(&counters[digit], __popc(alike)) : 0;
    return __shfl_sync(ALL_LANES, first, __ffs(alike) - 1) + earlier;
}

extern "C" __global__ void __launch_bounds__(THREADS, 2)
    scatter(const u32* keys, u32 count, Digit digit, const u32* tallies, const u32* counts, u32* sorted) {
    using BlockScan = cub::BlockScan<u32, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ BlockScan::TempStorage scan;
    // For each warp and digit a count, and then the next place in the tile.
    __shared__ u32 counters[WARPS][DIGITS];
    // From a key's place in the tile to its place among all.
    __shared__ u32 offsets[DIGITS];
    __shared__ u32 staged[TILE_KEYS];

    u32 next = counts[threadIdx.x];
    BlockScan(scan).ExclusiveSum(next, next);
    next += tallies[blockIdx.x * DIGITS + threadIdx.x];
    const u32 end = first_key_of(blockIdx.x + 1, count);
    for (u32 first = first_key_of(blockIdx.x, count); first < end; first += TILE_KEYS) {
        u32 own[KEYS_PER_THREAD];
        load_tile(keys, first, end, digit, own);
#pragma unroll
        for (u32 warp = 0; warp < WARPS; warp++) counters[warp][threadIdx.x] = 0;
        __syncthreads();
#pragma unroll
        for (u32 key : own) atomicAdd(&counters[threadIdx.x / WARP][digit.of(key)], 1);
        __syncthreads();

        u32 in_tile = 0, place;
#pragma unroll
        for (u32 warp = 0; warp < WARPS; warp++) in_tile += counters[warp][threadIdx.x];
        BlockScan(scan).ExclusiveSum(in_tile, place);
        offsets[threadIdx.x] = next - place;
        next += in_tile;
#pragma unroll
        for (u32 warp = 0; warp < WARPS; warp++) {
            u32 in_warp = counters[warp][threadIdx.x];
            counters[warp][threadIdx.x] = place;
            place += in_warp;
        }
        __syncthreads();
#pragma unroll
        for (u32 key : own) staged[take_turn(counters[threadIdx.x / WARP], digit.of(key))] = key;
        __syncthreads();

        for (u32 place = threadIdx.x; place < min(end - first, TILE_KEYS); place += THREADS) {
            sorted[offsets[digit.of(staged[place])] + place] = staged[place];
        }
    }
}
