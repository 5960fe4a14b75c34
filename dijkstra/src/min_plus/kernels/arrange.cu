// Brings cells to where the tiled kernels want them.
#include "patch.cuh"

constexpr u32 SQUARE = 32, WARPS = 8;

template <class C> __device__ void copy(const C* from, C* to, u32 quads) {
    const size_t index = thread_in_grid();
    if (index < quads) quad(to + 4 * index) = quad(from + 4 * index);
}

// A square goes through shared memory, so that both the reads and the writes run along rows.
template <class C> __device__ void transpose(const C* from, C* to, u32 from_stride, u32 rows, u32 to_stride) {
    __shared__ C square[SQUARE][SQUARE + 1];
    const u32 down = to_stride / SQUARE, lane = threadIdx.x % SQUARE, warp = threadIdx.x / SQUARE;
    const size_t top = blockIdx.x % down * SQUARE, left = blockIdx.x / down * SQUARE;
#pragma unroll
    for (u32 step = 0; step < SQUARE; step += WARPS) {
        const size_t row = top + step + warp;
        square[step + warp][lane] = row < rows ? from[row * from_stride + left + lane] : NO_PATH<C>;
    }
    __syncthreads();
#pragma unroll
    for (u32 step = 0; step < SQUARE; step += WARPS) {
        to[(left + step + warp) * to_stride + top + lane] = square[lane][step + warp];
    }
}

#define DEFINE(NAME, C)                                                                                   \
    extern "C" __global__ void copy_##NAME(const C* from, C* to, u32 quads) { copy(from, to, quads); }    \
    extern "C" __global__ void transpose_##NAME(const C* from, C* to, uint64_t start, u32 from_stride,    \
                                                u32 rows, u32 to_stride) {                                \
        transpose(from + start, to, from_stride, rows, to_stride);                                        \
    }
FOR_EACH_CELL(DEFINE)
