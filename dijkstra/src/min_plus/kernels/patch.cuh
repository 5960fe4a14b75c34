// What a thread keeps in registers, and the add-min that every kernel here is made of.
#pragma once

#include <cstdint>

#include "../../../../common/include/prelude.cuh"

// Mirrors cell.rs. Two of these still add up without overflow.
template <class C> constexpr C NO_PATH = 0x7fffffff;
template <> constexpr double NO_PATH<double> = __builtin_huge_val();

#define FOR_EACH_CELL(DEFINE) DEFINE(u32, u32) DEFINE(f64, double)

// A matrix's side is a multiple of this.
constexpr u32 TILE = 128;

// No cell is NaN, which `fmin` would spend instructions on.
template <class C> __device__ C lesser(C a, C b) { return b < a ? b : a; }

// For integers, compute capability 9.0 assembles this into one instruction.
template <class C> __device__ C add_min(C best, C first, C second) { return lesser(best, first + second); }

// Two add-mins for one of a patch's eight columns. Every other column adds on the multiplier, which would
// otherwise idle, and takes one minimum of three. The assembler must not know that `one` is 1.
__device__ inline u32 add_min_twice(u32 column, u32 best, const u32 (&firsts)[2], const u32 (&seconds)[2], u32 one) {
    if (column % 2 == 1) return add_min(add_min(best, firsts[0], seconds[0]), firsts[1], seconds[1]);
    return min(best, min(firsts[0] * one + seconds[0], firsts[1] * one + seconds[1]));
}

// Four adjacent cells, moved by the widest loads and stores.
template <class C> struct alignas(16) Quad {
    C at[4];
};

template <class C> __device__ Quad<C>& quad(C* cells) { return *reinterpret_cast<Quad<C>*>(cells); }
template <class C> __device__ const Quad<C>& quad(const C* cells) { return *reinterpret_cast<const Quad<C>*>(cells); }

// One thread's 8 x 8 cells of a tile of SIDE x SIDE. They lie in four squares, half a tile apart,
// so that neighbouring threads read neighbouring quads.
template <class C, u32 SIDE> struct Patch {
    static constexpr u32 HALF = SIDE / 2;
    static constexpr u32 THREADS = SIDE * SIDE / 64;

    C cells[8][8];
    // The tile's row and column of cells[0][0].
    u32 top, left;

    // A warp covers 4 x 8 patches, which keeps each of its loads within 128 bytes of integers.
    __device__ Patch() {
        const u32 warp = threadIdx.x / 32, lane = threadIdx.x % 32, warps_across = HALF / 32;
        top = warp / warps_across * 16 + lane / 8 * 4;
        left = warp % warps_across * 32 + lane % 8 * 4;
#pragma unroll
        for (u32 cell = 0; cell < 64; ++cell) cells[cell / 8][cell % 8] = NO_PATH<C>;
    }

    __device__ u32 row(u32 i) const { return top + i / 4 * HALF + i % 4; }
    __device__ u32 column(u32 j) const { return left + j / 4 * HALF + j % 4; }

    // Offers the paths through one vertex: the costs to it from the tile's rows, and on to its columns.
    __device__ void relax(const C* to_via, const C* from_via) {
        const Quad<C> firsts[] = {quad(to_via + row(0)), quad(to_via + row(4))};
        const Quad<C> seconds[] = {quad(from_via + column(0)), quad(from_via + column(4))};
#pragma unroll
        for (u32 cell = 0; cell < 64; ++cell) {
            const u32 i = cell / 8, j = cell % 8;
            cells[i][j] = add_min(cells[i][j], firsts[i / 4].at[i % 4], seconds[j / 4].at[j % 4]);
        }
    }

    // Offers the paths through two vertices, whose rows lie a tile apart.
    __device__ void relax_twice(const C* to_via, const C* from_via, u32 one) {
        if constexpr (sizeof(C) == sizeof(u32)) {
            Quad<C> from[2][2];
#pragma unroll
            for (u32 part = 0; part < 4; ++part) {
                from[part / 2][part % 2] = quad(from_via + part % 2 * TILE + column(part / 2 * 4));
            }
#pragma unroll
            for (u32 half = 0; half < 2; ++half) {
                const Quad<C> to[] = {quad(to_via + row(half * 4)), quad(to_via + TILE + row(half * 4))};
#pragma unroll
                for (u32 cell = 0; cell < 32; ++cell) {
                    const u32 i = cell / 8, j = cell % 8;
                    const C firsts[] = {to[0].at[i], to[1].at[i]};
                    const C seconds[] = {from[j / 4][0].at[j % 4], from[j / 4][1].at[j % 4]};
                    cells[half * 4 + i][j] = add_min_twice(j, cells[half * 4 + i][j], firsts, seconds, one);
                }
            }
        } else {
            relax(to_via, from_via);
            relax(to_via + TILE, from_via + TILE);
        }
    }

    // Calls `visit` with four cells and their place in memory, for those in the tile's first `rows` rows.
    template <class Visit> __device__ void for_each_quad(C* tile, u32 stride, u32 rows, Visit visit) {
#pragma unroll
        for (u32 part = 0; part < 16; ++part) {
            const u32 i = part / 2, j = part % 2 * 4;
            if (rows >= SIDE || row(i) < rows) visit(&cells[i][j], quad(tile + size_t{row(i)} * stride + column(j)));
        }
    }

    __device__ void load(C* tile, u32 stride) {
        for_each_quad(tile, stride, SIDE, [](C* own, Quad<C> stored) {
#pragma unroll
            for (u32 j = 0; j < 4; ++j) own[j] = stored.at[j];
        });
    }

    __device__ void store(C* tile, u32 stride, u32 rows) {
        for_each_quad(tile, stride, rows, [](C* own, Quad<C>& stored) { stored = {own[0], own[1], own[2], own[3]}; });
    }

    // Lowers the cells of a whole tile in memory.
    __device__ void merge(C* tile, u32 stride) {
        for_each_quad(tile, stride, SIDE, [](C* own, Quad<C>& stored) {
            Quad<C> best = stored;
#pragma unroll
            for (u32 j = 0; j < 4; ++j) best.at[j] = lesser(best.at[j], own[j]);
            stored = best;
        });
    }
};
