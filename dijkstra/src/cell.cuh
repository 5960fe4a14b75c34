// The matrix's cell types, and how each lengthens a distance. Mirrors cell.rs.
//
// Every distance is an unsigned 64-bit key. For real weights it holds a double's bits, which order
// like the non-negative doubles themselves, so only `extend` depends on the cell type.
#pragma once

#include "../../common/include/prelude.cuh"

constexpr u64 UNREACHED = ~0ull;
constexpr u32 NO_VERTEX = ~0u;

// The distance at the far end of an arc; UNREACHED where there is no arc or the sum overflows.
__device__ inline u64 extend(u64 distance, u32 cell) {
    return cell == ~0u ? UNREACHED : distance + cell;
}

__device__ inline u64 extend(u64 distance, u64 cell) {
    return distance + min(cell, UNREACHED - distance);
}

__device__ inline u64 extend(u64 distance, double cell) {
    double sum = __longlong_as_double(distance) + cell;
    return isinf(sum) ? UNREACHED : __double_as_longlong(sum);
}

// Declares one entry point for each cell type.
#define FOR_EACH_CELL(ENTRY) ENTRY(u32, u32) ENTRY(u64, u64) ENTRY(f64, double)
