// Additions and minima on registers alone, with as many independent chains as the best level has.
#include "../../src/min_plus/kernels/patch.cuh"

// A trip is two add-mins on each chain.
extern "C" __global__ void ceiling(u32* cells, u32 trips) {
    u32 best[8][8], firsts[8][2];
#pragma unroll
    for (u32 cell = 0; cell < 64; ++cell) best[cell / 8][cell % 8] = cells[cell];
#pragma unroll
    for (u32 i = 0; i < 16; ++i) firsts[i / 2][i % 2] = cells[threadIdx.x + i];

#pragma unroll 4
    for (u32 trip = 0; trip < trips; ++trip) {
        // Each sum takes in another chain, so that none can be hoisted out of the loop.
#pragma unroll
        for (u32 cell = 0; cell < 64; ++cell) {
            const u32 i = cell / 8, j = cell % 8, seconds[] = {best[(i + 3) % 8][j], best[(i + 5) % 8][j]};
            best[i][j] = add_min(add_min(best[i][j], firsts[i][0], seconds[0]), firsts[i][1], seconds[1]);
        }
    }

    u32 total = 0;
#pragma unroll
    for (u32 cell = 0; cell < 64; ++cell) total += best[cell / 8][cell % 8];
    // Never true of the cells given, which the compiler cannot know.
    if (total == 0) cells[0] = total;
}
