// What every kernel knows of keys and buckets.
#pragma once

#include "../../common/include/prelude.cuh"

// Mirrors generator.rs.
struct Edits {
    static constexpr u32 PASSES = 10;

    u32 first_index, passes, key_limit;

    __device__ bool reach(u32 place) const { return first_index + place <= 2 * PASSES; }

    // The key at a place in the rank's share, as it now is.
    __device__ u32 apply(u32 place, u32 key) const {
        u32 index = first_index + place, mirrored = index - PASSES;
        return index - 1 < passes ? index : mirrored - 1 < passes ? key_limit - mirrored : key;
    }
};

// Mirrors buckets.rs.
struct Buckets {
    u32 least, shift, count;

    __device__ u32 of(u32 key) const { return (key - least) >> shift; }
};
