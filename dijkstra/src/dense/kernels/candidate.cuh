// Mirrors Candidate in mod.rs.
#pragma once

#include "../../cell.cuh"

// A vertex and a distance. Ties go to the smaller vertex, so no result depends on timing.
struct alignas(16) Candidate {
    u64 distance;
    u32 vertex;
    u32 padding;

    __device__ static Candidate none() { return {UNREACHED, NO_VERTEX, 0}; }

    __device__ bool operator<(const Candidate& other) const {
        return distance < other.distance || (distance == other.distance && vertex < other.vertex);
    }
};
