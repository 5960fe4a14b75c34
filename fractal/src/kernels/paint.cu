// Both kernels draw `rows` rows of `stride` bytes, starting at the picture's `first_row`.
#include "orbit.cuh"

constexpr u32 THREADS = 128;
constexpr u32 TILE_WIDTH = 128, TILE_HEIGHT = THREADS / WARP;
constexpr u32 PATCH_WIDTH = WARP / TILE_HEIGHT;
constexpr u32 LEAP = 8;

// A thread for each pixel, which tests its orbit at every step.
template <class Real>
__device__ void textbook(u8* shades, u32 stride, u32 first_row, u32 rows, Plane<Real> plane) {
    u32 pixel = blockIdx.x * THREADS + threadIdx.x;
    if (pixel >= rows * stride) return;
    Point<Real> c = plane.point(first_row + pixel / stride, pixel % stride);
    shades[pixel] = shade(escape_time(c, plane.depth), plane.depth);
}

// Testing and counting cost as much as the step, so this tests once a leap. The leap's points stay in
// registers, and only the last leap's are looked at. The time may pass the depth.
template <class Real>
__device__ u32 escape_time_by_leaps(Point<Real> c, u32 depth) {
    Point<Real> z = c, passed[LEAP];
    u32 time = 1;
    do {
#pragma unroll
        for (u32 index = 0; index < LEAP; ++index) passed[index] = z = z.step(c);
        time += LEAP;
    } while (z.is_near() && time < depth);

    if (z.is_near()) return time;
#pragma unroll
    for (u32 index = 0; index < LEAP - 1; ++index) time -= !passed[index].is_near();
    return time;
}

// A block for each tile. A warp draws patches of 8 by 4, whose orbits are more alike than a row's,
// and then stores one row of the tile as a whole line, which is what a link carries best.
template <class Real>
__device__ void tuned(u8* shades, u32 stride, u32 first_row, u32 rows, Plane<Real> plane) {
    __shared__ alignas(4) u8 tile[TILE_HEIGHT][TILE_WIDTH];
    u32 tiles_across = stride / TILE_WIDTH;
    u32 top = blockIdx.x / tiles_across * TILE_HEIGHT, left = blockIdx.x % tiles_across * TILE_WIDTH;
    u32 warp = threadIdx.x / WARP, lane = lane_index();

    u32 row = lane / PATCH_WIDTH;
#pragma unroll 1
    for (u32 column = warp * PATCH_WIDTH + lane % PATCH_WIDTH; column < TILE_WIDTH; column += WARP) {
        Point<Real> c = plane.point(first_row + top + row, left + column);
        u32 time = c.may_leap() ? escape_time_by_leaps(c, plane.depth) : escape_time(c, plane.depth);
        tile[row][column] = shade(time, plane.depth);
    }
    __syncthreads();

    if (top + warp >= rows) return;
    u8* line = shades + size_t(top + warp) * stride + left;
    reinterpret_cast<u32*>(line)[lane] = reinterpret_cast<u32*>(tile[warp])[lane];
}

#define ENTRY(KERNEL, NAME, REAL)                                                                  \
    extern "C" __global__ void __launch_bounds__(THREADS) KERNEL##_##NAME(                         \
        u8* shades, u32 stride, u32 first_row, u32 rows, REAL x, REAL y, REAL pitch, u32 depth) {  \
        KERNEL<REAL>(shades, stride, first_row, rows, {{x, y}, pitch, depth});                     \
    }
ENTRY(textbook, f32, float)
ENTRY(textbook, f64, double)
ENTRY(tuned, f32, float)
ENTRY(tuned, f64, double)
