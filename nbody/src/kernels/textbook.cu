// A thread to each body, and the sources a tile at a time through shared memory.
#include "quad.cuh"

// Accelerations are summed by the tile, and then the tiles, which keeps rounding errors from piling up. Mirrors real.rs.
constexpr u32 TILE = 256;

// Writes the acceleration of each target to `sums`.
template <class Real>
__device__ void pull(const Quad<Real>* positions, Quad<Real>* sums, u32 bodies, u32 first, u32 targets,
                     Real softening_squared) {
    __shared__ Quad<Real> tile[TILE];

    // A thread past the last target still loads its part of each tile.
    u32 target = blockIdx.x * TILE + threadIdx.x;
    Quad<Real> own = positions[first + min(target, targets - 1)];
    Quad<Real> total = {};
    for (u32 start = 0; start < bodies; start += TILE) {
        u32 source = start + threadIdx.x;
        tile[threadIdx.x] = source < bodies ? positions[source] : Quad<Real>{};
        __syncthreads();

        Quad<Real> sum = {};
        u32 count = min(TILE, bodies - start);
#pragma unroll 32
        for (u32 index = 0; index < count; index++) {
            Quad<Real> other = tile[index];
            Quad<Real> gap = {other.x - own.x, other.y - own.y, other.z - own.z};
            Real inverse = inverse_root(softening_squared + gap.x * gap.x + gap.y * gap.y + gap.z * gap.z);
            sum = sum.plus(other.mass * inverse * inverse * inverse, gap);
        }
        total += sum;
        __syncthreads();
    }
    if (target < targets) sums[target] = total;
}

#define PULL(NAME, REAL)                                                                                \
    extern "C" __global__ void __launch_bounds__(TILE)                                                  \
        pull_##NAME(const Quad<REAL>* positions, Quad<REAL>* sums, u32 bodies, u32 first, u32 targets,  \
                    REAL softening_squared) {                                                           \
        pull(positions, sums, bodies, first, targets, softening_squared);                               \
    }
FOR_EACH_REAL(PULL)
