// Additions and minima on registers alone, with as many independent chains as the best rung has.
#include <cstdint>

extern "C" __global__ void ceiling(uint32_t* cells, uint32_t trips) {
    uint32_t best[8][8], first[8];
#pragma unroll
    for (int cell = 0; cell < 64; ++cell) best[cell / 8][cell % 8] = cells[cell];
#pragma unroll
    for (int i = 0; i < 8; ++i) first[i] = cells[threadIdx.x + i];

#pragma unroll 8
    for (uint32_t trip = 0; trip < trips; ++trip) {
        // Each sum takes in another chain, so that none can be hoisted out of the loop.
#pragma unroll
        for (int cell = 0; cell < 64; ++cell) {
            const int i = cell / 8, j = cell % 8;
            best[i][j] = min(best[i][j], first[i] + best[(i + 4) % 8][j]);
        }
    }

    uint32_t total = 0;
#pragma unroll
    for (int cell = 0; cell < 64; ++cell) total += best[cell / 8][cell % 8];
    // Never true of the cells given, which the compiler cannot know.
    if (total == 0) cells[0] = total;
}
