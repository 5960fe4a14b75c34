// Floyd and Warshall's steps: one pivot for a whole band of rows, or every pivot of one tile.
#include "../../min_plus/kernels/patch.cuh"

template <class C> __device__ void relax(C* band, const C* pivot_row, u32 side, u32 cells, u32 pivot) {
    const u32 cell = thread_in_grid();
    if (cell >= cells) return;
    const u32 column = cell % side;
    const C offer = band[cell - column + pivot] + pivot_row[column];
    // The pivot's own column is never improved, so is never written while others read it.
    if (offer < band[cell]) band[cell] = offer;
}

// The tile stays in registers. For each pivot, the threads that hold its column and its row publish them.
template <class C> __device__ void close(C* tile, u32 stride) {
    using Own = Patch<C, TILE>;
    alignas(16) __shared__ C columns[2][TILE], rows[2][TILE];
    Own patch;
    patch.load(tile, stride);
    for (u32 holder = 0; holder < Own::HALF; holder += 4) {
        // Unrolled, doubles take four times as long to compile.
#pragma unroll(sizeof(C) == sizeof(u32) ? 8 : 1)
        for (u32 pivot = 0; pivot < 8; ++pivot) {
            C *column = columns[pivot % 2], *row = rows[pivot % 2];
            // Registers cannot be indexed at run time.
#pragma unroll
            for (u32 fixed = 0; fixed < 8; ++fixed) {
                if (fixed != pivot) continue;
#pragma unroll
                for (u32 other = 0; other < 8; ++other) {
                    if (patch.left == holder) column[patch.row(other)] = patch.cells[other][fixed];
                    if (patch.top == holder) row[patch.column(other)] = patch.cells[fixed][other];
                }
            }
            __syncthreads();
            patch.relax(column, row);
        }
    }
    patch.store(tile, stride, TILE);
}

#define DEFINE(NAME, C)                                                                                     \
    extern "C" __global__ void relax_##NAME(C* band, const C* pivot_row, u32 side, u32 cells, u32 pivot) {  \
        relax(band, pivot_row, side, cells, pivot);                                                         \
    }                                                                                                       \
    extern "C" __global__ __launch_bounds__(TILE * TILE / 64) void close_##NAME(C* cells, u32 start,        \
                                                                                u32 stride) {               \
        close(cells + start, stride);                                                                       \
    }
FOR_EACH_CELL(DEFINE)
