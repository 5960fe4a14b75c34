// A block takes one pair of tiles of bodies, and computes each pair of bodies once for both of them.
//
// In f32 that is sixteen arithmetic instructions and a reciprocal root for two accelerations, where one
// by itself takes twelve and a root. The rate at which a multiprocessor issues them is the limit.
#include "quad.cuh"

constexpr u32 WARPS = 4, THREADS = WARP * WARPS;

// Mirrors tuned.rs. Pair number `gap * tiles + tile` has `tile` as its targets, and the tile `gap` after it as its sources.
struct Batch {
    u64 first_pair;
    u32 pairs, tiles, tile_size, bodies;
};

__device__ float inverse_cube(float squared) {
    float inverse = inverse_root(squared);
    return inverse * inverse * inverse;
}

// The card's estimate has some 20 good bits. The series of (1 - error)^(-3/2) mends its cube directly.
__device__ double inverse_cube(double squared) {
    double inverse;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(squared));
    double inverse_squared = inverse * inverse;
    double error = fma(-squared, inverse_squared, 1.0);
    double estimate = inverse * inverse_squared;
    return fma(estimate, error * fma(error, 1.875, 1.5), estimate);
}

// The last tile is filled out with bodies that have no mass.
template <class Real>
__device__ Quad<Real> body_or_padding(const Quad<Real>* positions, u32 body, u32 bodies) {
    Quad<Real> found = positions[min(body, bodies - 1)];
    if (body >= bodies) found.mass = 0;
    return found;
}

// A warp's own bodies, HELD in each lane's registers, and their accelerations so far.
template <class Real, u32 HELD>
struct Targets {
    Quad<Real> own[HELD], sums[HELD] = {};

    // Interacts with a ring of 32 sources, and returns the acceleration of the lane's own source. Each lane has
    // another source at each turn, so a source's sum can follow it round the lanes with no reduction.
    __device__ Quad<Real> interact(const Quad<Real>* ring_from_lane, Real softening_squared) {
        Quad<Real> source_sum = {};
#pragma unroll 4
        for (u32 turn = 0; turn < WARP; turn++) {
            const Quad<Real> source = ring_from_lane[turn];
#pragma unroll
            for (u32 held = 0; held < HELD; held++) {
                Quad<Real> gap = {source.x - own[held].x, source.y - own[held].y, source.z - own[held].z};
                Real squared = fma(gap.z, gap.z, fma(gap.y, gap.y, fma(gap.x, gap.x, softening_squared)));
                Real inverse_cubed = inverse_cube(squared);
                sums[held] = sums[held].plus(source.mass * inverse_cubed, gap);
                source_sum = source_sum.plus(-own[held].mass * inverse_cubed, gap);
            }
            const auto from_next_lane = [](Real sum) { return __shfl_sync(ALL_LANES, sum, threadIdx.x + 1); };
            source_sum = {from_next_lane(source_sum.x), from_next_lane(source_sum.y), from_next_lane(source_sum.z)};
        }
        return source_sum;
    }
};

// `partials` gets two tiles of partial sums for each pair: those of its targets, and then of its sources.
template <class Real, u32 HELD>
__device__ void meet(const Quad<Real>* positions, Quad<Real>* partials, Batch batch, Real softening_squared) {
    constexpr u32 TILE = THREADS * HELD;
    // Each ring is stored twice over, so that no turn has to wrap an index. `on_guests` has the sources' sums.
    __shared__ Quad<Real> rings[WARPS][2 * WARP], on_guests[WARPS][WARP];

    const u64 pair = batch.first_pair + blockIdx.x;
    const u32 target_tile = pair % batch.tiles, source_tile = (target_tile + pair / batch.tiles) % batch.tiles;
    const u32 warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    Quad<Real>* out = partials + u64{blockIdx.x} * 2 * TILE + threadIdx.x;

    Targets<Real, HELD> targets;
#pragma unroll
    for (u32 held = 0; held < HELD; held++) {
        targets.own[held] = body_or_padding(positions, target_tile * TILE + held * THREADS + threadIdx.x, batch.bodies);
    }
#pragma unroll 1
    for (u32 start = 0; start < TILE; start += THREADS) {
        const Quad<Real> source = body_or_padding(positions, source_tile * TILE + start + threadIdx.x, batch.bodies);
        rings[warp][lane] = rings[warp][WARP + lane] = source;
        on_guests[warp][lane] = {};
        __syncthreads();
        // The warps take the rings in different orders, so each has one to itself. Padding alone is skipped.
#pragma unroll 1
        for (u32 visit = 0; visit < WARPS; visit++) {
            const u32 ring = (warp + visit) % WARPS;
            const u32 latest = max(target_tile * TILE + warp * WARP, source_tile * TILE + start + ring * WARP);
            // The vote tells the assembler that the lanes stay together.
            if (__any_sync(ALL_LANES, latest < batch.bodies)) {
                on_guests[ring][lane] += targets.interact(&rings[ring][lane], softening_squared);
            }
            __syncthreads();
        }
        out[TILE + start] = on_guests[warp][lane];
    }
#pragma unroll
    for (u32 held = 0; held < HELD; held++) out[held * THREADS] = targets.sums[held];
}

// Adds a batch's partial sums for each body to its total, in a fixed order.
template <class Real>
__device__ void gather(const Quad<Real>* partials, Quad<Real>* totals, Batch batch, bool is_first) {
    const u32 body = thread_in_grid();
    if (body >= batch.bodies) return;

    const u32 tile = body / batch.tile_size;
    Quad<Real> total = is_first ? Quad<Real>{} : totals[body];
    const auto add = [&](u32 gap, u32 target_tile, u32 half) {
        const u64 place = u64{gap} * batch.tiles + target_tile - batch.first_pair;
        if (place < batch.pairs) total += partials[(2 * place + half) * batch.tile_size + body % batch.tile_size];
    };
    const u32 end = (batch.first_pair + batch.pairs + batch.tiles - 1) / batch.tiles;
    for (u32 gap = batch.first_pair / batch.tiles; gap < end; gap++) {
        add(gap, tile, 0);
        // A tile that is paired with itself has had all its terms as the targets.
        if (gap > 0) add(gap, (tile + batch.tiles - gap) % batch.tiles, 1);
    }
    totals[body] = total;
}

#define MEET(NAME, REAL, HELD)                                                                                  \
    extern "C" __global__ void __launch_bounds__(THREADS)                                                       \
        NAME(const Quad<REAL>* positions, Quad<REAL>* partials, Batch batch, REAL softening_squared) {          \
        meet<REAL, HELD>(positions, partials, batch, softening_squared);                                        \
    }
#define ENTRIES(NAME, REAL)                                                                                     \
    MEET(meet_small_##NAME, REAL, 2)                                                                            \
    MEET(meet_large_##NAME, REAL, 32 / sizeof(REAL))                                                            \
    extern "C" __global__ void gather_##NAME(const Quad<REAL>* partials, Quad<REAL>* totals, Batch batch,       \
                                             u32 is_first) {                                                    \
        gather(partials, totals, batch, is_first);                                                              \
    }
FOR_EACH_REAL(ENTRIES)
