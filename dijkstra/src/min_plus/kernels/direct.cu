// The two lowest levels: a thread for each cell of the result, reading the matrix where it lies.
#include "patch.cuh"

constexpr u32 BLOCK_SIDE = 16;

// The levels differ only in whether neighbouring threads take neighbouring rows or columns.
template <class C, bool COALESCED>
__device__ void direct(const C* matrix, C* result, u32 side, u32 vertices, u32 first_row, u32 rows) {
    const u32 across = side / BLOCK_SIDE, fast = threadIdx.x % BLOCK_SIDE, slow = threadIdx.x / BLOCK_SIDE;
    const size_t row = blockIdx.x / across * BLOCK_SIDE + (COALESCED ? slow : fast);
    const size_t column = blockIdx.x % across * BLOCK_SIDE + (COALESCED ? fast : slow);
    if (row >= rows) return;

    C best = NO_PATH<C>;
    for (size_t via = 0; via < vertices; ++via) {
        best = add_min(best, matrix[(first_row + row) * side + via], matrix[via * side + column]);
    }
    result[row * side + column] = best;
}

#define DEFINE(NAME, C)                                                                                 \
    extern "C" __global__ void naive_##NAME(const C* matrix, C* result, u32 side, u32 vertices,         \
                                            u32 first_row, u32 rows) {                                  \
        direct<C, false>(matrix, result, side, vertices, first_row, rows);                              \
    }                                                                                                   \
    extern "C" __global__ void coalesced_##NAME(const C* matrix, C* result, u32 side, u32 vertices,     \
                                                u32 first_row, u32 rows) {                              \
        direct<C, true>(matrix, result, side, vertices, first_row, rows);                               \
    }
FOR_EACH_CELL(DEFINE)
