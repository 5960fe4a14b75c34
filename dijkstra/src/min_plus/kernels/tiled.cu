// The two highest levels: a block for each tile of the result, and 8 x 8 cells for each thread.
//
// Both factors have a row for each vertex that a path may pass through: `to_via` holds the costs of
// reaching it, and `from_via` those of going on.
#include "patch.cuh"

// Mirrors tiled.rs.
struct Layout {
    uint64_t to_start, from_start;
    u32 to_stride, side, rows, vias, one, unused;
};

// Where one block's work lies.
template <class C, u32 SIDE> struct Tile {
    const C *to_via, *from_via;
    C* result;
    u32 rows;

    __device__ Tile(const C* to, const C* from, C* whole, const Layout& layout) {
        const u32 across = layout.side / SIDE, top = blockIdx.x / across * SIDE, left = blockIdx.x % across * SIDE;
        to_via = to + layout.to_start + top;
        from_via = from + layout.from_start + left;
        result = whole + size_t{top} * layout.side + left;
        rows = layout.rows - top;
    }
};

template <class C> __device__ void registers(Tile<C, TILE / 2> tile, const Layout& layout) {
    Patch<C, TILE / 2> patch;
#pragma unroll 2
    for (size_t via = 0; via < layout.vias; ++via) {
        patch.relax(tile.to_via + via * layout.to_stride, tile.from_via + via * layout.side);
    }
    patch.store(tile.result, layout.side, tile.rows);
}

// Rows of the factors pass through shared memory a slab at a time. While one slab is in use the next
// is on its way to registers, and two buffers leave one barrier to a slab.
template <class C, bool MERGES> __device__ void shared_memory(Tile<C, TILE> tile, const Layout& layout) {
    // A warp loads each row of a slab.
    constexpr u32 SLAB = Patch<C, TILE>::THREADS / 32;
    alignas(16) __shared__ C to_slabs[2][SLAB][TILE], from_slabs[2][SLAB][TILE];

    const u32 warp = threadIdx.x / 32, column = threadIdx.x % 32 * 4;
    const C* to_via = tile.to_via + warp * layout.to_stride + column;
    const C* from_via = tile.from_via + warp * layout.side + column;
    Quad<C> next_to, next_from;
    const auto fetch = [&] {
        next_to = quad(to_via), next_from = quad(from_via);
        to_via += SLAB * layout.to_stride, from_via += SLAB * layout.side;
    };

    Patch<C, TILE> patch;
    fetch();
    for (u32 end = SLAB, buffer = 0; end <= layout.vias; end += SLAB, buffer ^= 1) {
        quad(&to_slabs[buffer][warp][column]) = next_to;
        quad(&from_slabs[buffer][warp][column]) = next_from;
        __syncthreads();
        if (end < layout.vias) fetch();
        // Unrolled, doubles take twice as long to compile.
#pragma unroll(sizeof(C) == sizeof(u32) ? SLAB / 2 : 1)
        for (u32 via = 0; via < SLAB; via += 2) {
            patch.relax_twice(to_slabs[buffer][via], from_slabs[buffer][via], layout.one);
        }
    }
    if (MERGES) {
        patch.merge(tile.result, layout.side);
    } else {
        patch.store(tile.result, layout.side, tile.rows);
    }
}

// Two blocks of integers fit a multiprocessor's registers, and each hides the other's barriers.
#define ENTRY(NAME, C, SIDE, ...)                                                                        \
    extern "C" __global__ __launch_bounds__((SIDE) * (SIDE) / 64, 8 / sizeof(C)) void NAME(                  \
        const C* __restrict__ to_via, const C* __restrict__ from_via, C* __restrict__ result, Layout layout) { \
        __VA_ARGS__({to_via, from_via, result, layout}, layout);                                         \
    }
#define DEFINE(NAME, C)                                           \
    ENTRY(registers_##NAME, C, TILE / 2, registers<C>)            \
    ENTRY(shared_memory_##NAME, C, TILE, shared_memory<C, false>) \
    ENTRY(merging_##NAME, C, TILE, shared_memory<C, true>)
FOR_EACH_CELL(DEFINE)
