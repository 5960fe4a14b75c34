// A thread group shares one vertex's row: a few lanes, a warp or a block.
//
// The groups of a warp move in lockstep, so every lane of the warp (or block) makes every call.
#pragma once

#include "network.cuh"

constexpr u32 THREADS = 1024;

// Sums over the earlier members of a group, and over all. They stop at CEILING.
struct Sums {
    u64 before, total;
};

inline __device__ u64 capped_sum(u64 one, u64 other) { return min(one + other, CEILING); }

template <u32 LANES>
struct Lanes {
    static constexpr u32 SIZE = LANES;
    static constexpr u32 IN_STEP = WARP;

    __device__ static u32 rank() { return threadIdx.x % SIZE; }

    __device__ static bool any_in_step(bool vote) { return __any_sync(ALL_LANES, vote); }

    __device__ static bool any(bool vote) {
        u32 first_lane = threadIdx.x % WARP - rank();
        return __ballot_sync(ALL_LANES, vote) >> first_lane & ALL_LANES >> (WARP - SIZE);
    }

    template <class T>
    __device__ static T from_first(T value) {
        return __shfl_sync(ALL_LANES, value, 0, SIZE);
    }

    __device__ static Sums add_up(u64 value) {
        for (u32 reach = 1; reach < SIZE; reach *= 2) {
            u64 earlier = __shfl_up_sync(ALL_LANES, value, reach, SIZE);
            if (rank() >= reach) value = capped_sum(value, earlier);
        }
        u64 before = __shfl_up_sync(ALL_LANES, value, 1, SIZE);
        return {rank() ? before : 0, __shfl_sync(ALL_LANES, value, SIZE - 1, SIZE)};
    }
};

// A vote must come between two calls of `add_up`, or of `from_first` for one type, since they reuse shared memory.
struct Block {
    static constexpr u32 SIZE = THREADS;
    static constexpr u32 IN_STEP = THREADS;
    static_assert(THREADS == WARP * WARP, "one warp adds up the warps' sums");

    __device__ static u32 rank() { return threadIdx.x; }

    __device__ static bool any_in_step(bool vote) { return __syncthreads_or(vote); }

    __device__ static bool any(bool vote) { return any_in_step(vote); }

    template <class T>
    __device__ static T from_first(T value) {
        __shared__ T first;
        if (rank() == 0) first = value;
        __syncthreads();
        return first;
    }

    __device__ static Sums add_up(u64 value) {
        __shared__ u64 of_warp[WARP];
        u32 warp = rank() / WARP, lane = rank() % WARP;
        Sums lanes = Lanes<WARP>::add_up(value);
        if (lane == 0) of_warp[warp] = lanes.total;
        __syncthreads();
        Sums warps = Lanes<WARP>::add_up(of_warp[lane]);
        return {capped_sum(__shfl_sync(ALL_LANES, warps.before, warp), lanes.before), warps.total};
    }
};
