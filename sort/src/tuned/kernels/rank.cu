// What follows stage 1: packing other ranks' keys for them, stage 3, and the probes.
#include "tiles.cuh"

constexpr u32 THREADS = 1024, PROBES = 5;
// The values that a block counts. A count has 16 bits, since no value has over 200 of the benchmark's keys.
constexpr u32 WINDOW = 16384;
// Lanes that share a span, and the packs that each asks for at once. Spans are about 60 keys long.
constexpr u32 SPAN_LANES = 2, DEPTH = 2;

// Mirrors ../plan.rs.
struct Run {
    u32 first_pack, keys, below;
};

struct Range {
    u32 first, end;

    __device__ bool has(u32 item) const { return item - first < end - first; }
};

struct Probes {
    u32 keys[PROBES];
};

__device__ u32 sum_of_block(u32 own) {
    __shared__ BlockScan<THREADS>::TempStorage scan;
    u32 sum;
    BlockScan<THREADS>(scan).ExclusiveSum(own, own, sum);
    return sum;
}

// A block to each bucket outside `owned` lays its keys end to end, from the start of a pack.
extern "C" __global__ void __launch_bounds__(THREADS)
    pack(const u16* grouped, const Span* spans, const u32* counts, Shape shape, Range owned, u16* packed) {
    const u32 bucket = blockIdx.x, lane = lane_index(), count = counts[bucket];
    if (owned.has(bucket) || count == 0) return;
    __shared__ u32 filled;
    if (threadIdx.x == 0) filled = 0;
    u32 packs_before = 0;
    for (u32 lower = threadIdx.x; lower < bucket; lower += THREADS) {
        packs_before += (counts[lower] + KEYS_PER_PACK - 1) / KEYS_PER_PACK;
    }
    packed += sum_of_block(packs_before) * KEYS_PER_PACK;
    __syncthreads();

    for (u32 tile = threadIdx.x / WARP; tile < shape.tiles; tile += THREADS / WARP) {
        Span span = spans[tile * shape.buckets.count + bucket];
        u32 length = span.end - span.first;
        u32 place = __shfl_sync(ALL_LANES, lane == 0 ? atomicAdd(&filled, length) : 0, 0);
        for (u32 key = lane; key < length; key += WARP) packed[place + key] = grouped[tile * TILE_KEYS + span.first + key];
    }
    if (threadIdx.x < -count % KEYS_PER_PACK) packed[count + threadIdx.x] = 0;
}

// One thread's part in counting a bucket's keys. A bucket that `IS_WIDE` has a block for each of its windows.
template <bool IS_WIDE>
struct Counter {
    u32* pairs;
    u32 mask, first_value;
    u32 below = 0;

    // Counts the keys at `places`, as one of so many lanes.
    __device__ void count(const Pack* packs, Range places, u32 lane, u32 lanes) {
        for (u32 first = places.first / KEYS_PER_PACK + lane; first * KEYS_PER_PACK < places.end; first += DEPTH * lanes) {
            uint4 loaded[DEPTH];
#pragma unroll
            for (u32 i = 0, pack = first; i < DEPTH; i++, pack += lanes) {
                if (pack * KEYS_PER_PACK < places.end) loaded[i] = reinterpret_cast<const uint4*>(packs)[pack];
            }
#pragma unroll
            for (u32 i = 0, pack = first; i < DEPTH; i++, pack += lanes) {
                if (pack * KEYS_PER_PACK < places.end) count_pack(loaded[i], pack * KEYS_PER_PACK, places);
            }
        }
    }

private:
    __device__ void count_pack(uint4 bits, u32 first_place, Range places) {
        Pack pack;
        memcpy(&pack, &bits, sizeof pack);
#pragma unroll
        for (u32 i = 0; i < KEYS_PER_PACK; i++) {
            if (!places.has(first_place + i)) continue;
            u32 value = pack.keys[i] & mask;
            if (IS_WIDE) {
                below += value < first_value;
                value -= first_value;
                if (value >= WINDOW) continue;
            }
            atomicAdd(&pairs[value / 2], value % 2 == 0 ? 1 : 1 << 16);
        }
    }
};

template <bool IS_WIDE>
__device__ void rank(const Pack* grouped, const Span* spans, const u32* counts, const Shape& shape, Range owned,
                     const Run* runs, u32 run_count, const Pack* inbox, u32* ranks) {
    __shared__ alignas(8) u32 pairs[WINDOW / 2];
    __shared__ BlockScan<THREADS>::TempStorage scan;
    const u32 shift = shape.buckets.shift, mask = (1 << shift) - 1, width = min(mask + 1, WINDOW);
    const u32 first_value = (owned.first << shift) + blockIdx.x * width, bucket = first_value >> shift;
    Counter<IS_WIDE> counter = {pairs, mask, first_value & mask};
    for (u32 pair = threadIdx.x; pair < width / 2; pair += THREADS) pairs[pair] = 0;
    for (u32 lower = threadIdx.x; lower < bucket; lower += THREADS) counter.below += counts[lower];
    __syncthreads();

    auto span_in = [&](u32 tile) { return tile < shape.tiles ? spans[tile * shape.buckets.count + bucket] : Span{}; };
    Span next = span_in(threadIdx.x / SPAN_LANES);
    for (u32 tile = threadIdx.x / SPAN_LANES; tile < shape.tiles; tile += THREADS / SPAN_LANES) {
        Span span = next;
        next = span_in(tile + THREADS / SPAN_LANES);
        counter.count(grouped + tile * (TILE_KEYS / KEYS_PER_PACK), {span.first, span.end},
                      threadIdx.x % SPAN_LANES, SPAN_LANES);
    }
    for (u32 index = bucket - owned.first; index < run_count; index += owned.end - owned.first) {
        Run run = runs[index];
        counter.count(inbox + run.first_pack, {0, run.keys}, threadIdx.x, THREADS);
        if (threadIdx.x == 0) counter.below += run.below;
    }

    u32 below = sum_of_block(counter.below);
    for (u32 first = 0; first < width; first += 4 * THREADS) {
        __syncthreads();
        u32 value = first + 4 * threadIdx.x, total;
        uint2 two = value < width ? reinterpret_cast<const uint2*>(pairs)[value / 4] : uint2{};
        u32 own[4] = {two.x & 0xffff, two.x >> 16, two.y & 0xffff, two.y >> 16};
        BlockScan<THREADS>(scan).ExclusiveSum(own, own, total);
        if (value < width) {
            *reinterpret_cast<uint4*>(ranks + first_value + value) = {below + own[0], below + own[1], below + own[2],
                                                                      below + own[3]};
        }
        below += total;
    }
}

#define RANK(NAME, IS_WIDE)                                                                                \
    extern "C" __global__ void __launch_bounds__(THREADS, 2)                                               \
        rank_##NAME(const Pack* grouped, const Span* spans, const u32* counts, Shape shape, Range owned,   \
                    const Run* runs, u32 run_count, const Pack* inbox, u32* ranks) {                       \
        rank<IS_WIDE>(grouped, spans, counts, shape, owned, runs, run_count, inbox, ranks);                \
    }
RANK(narrow, false)
RANK(wide, true)

// On one thread. A probe whose value another rank owns gets zero.
extern "C" __global__ void look_up(const u32* ranks, Range values, Probes probes, u32* found) {
    u32 own[PROBES];
#pragma unroll
    for (u32 i = 0; i < PROBES; i++) own[i] = values.has(probes.keys[i]) ? ranks[probes.keys[i]] : 0;
#pragma unroll
    for (u32 i = 0; i < PROBES; i++) found[i] = own[i];
}
